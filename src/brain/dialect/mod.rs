//! The APIs that models are served by. Each turns a prompt into requests, and replies into answers.

pub mod systemone;
