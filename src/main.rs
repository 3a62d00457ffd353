mod citymap;

mod actors;
mod input;
mod records;
mod sim;
mod worlds;

fn main() {}
