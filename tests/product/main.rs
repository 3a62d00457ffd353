//! The binary, used as people and programs use it: its commands, sockets, routes and database.

mod access;
mod accounts;
mod causes;
mod connect;
mod damage;
mod dialects;
mod docs;
mod drive;
mod durability;
mod evaluation;
mod headless;
mod history;
mod layers;
mod limits;
mod maps;
mod model_time;
mod models;
#[cfg(target_os = "linux")]
mod outages;
mod outgoing;
mod pins;
mod policies;
mod proxy;
mod records;
mod rover;
mod sessions;
mod settings;
mod sharing;
mod snapshots;
mod soak;
mod storage;
mod support;
mod upgrade;
mod verdicts;
