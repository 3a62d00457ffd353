//! jevsim: watch, record and measure a decision model at work. `docs/architecture.md` is the map of this crate.

mod actors;
mod brain;
mod citymap;
mod cli;
mod clock;
mod config;
mod eval;
mod http_client;
mod input;
#[cfg(test)]
mod proofs;
mod records;
mod server;
mod sim;
mod worlds;

fn main() -> std::process::ExitCode {
    cli::main()
}
