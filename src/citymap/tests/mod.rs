//! Tests of the whole way from OpenStreetMap text to routes.

mod extracts;
mod junctions;
mod packs;
mod pbf;
mod reading;
mod roads;
mod routes;
mod scenery;
mod sketch;
mod soundness;
mod tags;
