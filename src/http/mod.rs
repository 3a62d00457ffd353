//! Outgoing HTTP, for model calls, map downloads and the command line.
//!
//! Nothing here has a deadline, because awc's does not cover the body: callers set their own. No redirect is followed,
//! because that would hand the request's body to another host.

mod connection;
mod error;
mod proxy;
mod request;
mod route;
#[cfg(test)]
mod tests;

pub use error::Error;
pub use request::{Request, Response};
