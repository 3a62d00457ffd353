#[cfg(target_os = "linux")]
mod disk;
mod http;
mod model;
mod phrases;
mod record;
mod sandbox;
mod server;
mod suite;
mod tab;
mod users;

use std::time::{Duration, Instant};

pub use http::{Reply, Scripted};
pub use model::{Model, Request, answer, by_words};
pub use phrases::{drives, picking, roves};
pub use record::record_with_map;
pub use sandbox::Sandbox;
pub use server::Server;
pub use suite::{comparison, number, with_suite};
pub use tab::Tab;
pub use users::{team, token, user};

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// A flight of about three seconds.
pub const HOP: &str = "world = 'flight'\nsize_m = [30, 30, 10]\nstart = [-4, 0, 2]\ncheckpoints = [[5, 0, 2]]\n";

/// One good sample, eight seconds from the base, and a storm that a hunt can bring on.
pub const ERRAND: &str = "world = 'rover'\ngrid = '''\n.....\n.....\n..B..\n.....\n.....\n'''\n\
    storm = { center = [2, 0], radius_cells = 1, duration_s = 20 }\n\
    samples = [{ name = 'A', cell = [4, 2], properties = ['clay'], water = 'strong', minerals = 'strong' }]\n";

#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in: {text}");
    }
}

pub fn all_freed(server: &Server) {
    eventually("every actor is freed", || (server.metric("actors") + server.metric("sessions") == 0.0).then_some(()));
}
