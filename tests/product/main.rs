//! The binary, used as people and programs use it: its commands, sockets, routes and database.

mod drive;
mod durability;
mod headless;
mod models;
mod records;
mod rover;
mod sessions;
mod settings;
mod support;
