mod citymap;

mod actors;
mod config;
mod input;
mod records;
mod sim;
mod worlds;

fn main() {}
