//! Evaluations and hunts that the server runs for its users. Each is a folder under `storage.dir/jobs`.

mod archive;
mod list;
mod order;
mod routes;
mod stored;

pub use list::Jobs;
pub use routes::routes;
