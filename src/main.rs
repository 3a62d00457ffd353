//! jevsim: watch, record and measure a decision model at work. `docs/architecture.md` is the map of this crate.

#![cfg_attr(all(test, feature = "libfuzzer"), no_main)]

mod actors;
mod brain;
mod citymap;
mod cli;
mod clock;
mod config;
mod eval;
mod fair;
mod http;
mod input;
mod limit;
mod maps;
#[cfg(test)]
mod proofs;
mod records;
mod server;
mod services;
mod sim;
mod worlds;

/// Actors allocate for every message, and the system's allocator took a seventh of a busy server's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cli::main()
}
