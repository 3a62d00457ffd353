//! The binary, used as people and programs use it: its commands, sockets, routes and database.

mod access;
mod drive;
mod durability;
mod headless;
mod limits;
mod maps;
mod models;
mod proxy;
mod records;
mod rover;
mod sessions;
mod settings;
mod soak;
mod support;
