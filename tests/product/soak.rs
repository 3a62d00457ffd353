//! The real actors under every kind of fault: commands at random, dropped connections, readers that stall, flaky
//! models in each dialect, and jobs. It is short in a test run; docs/operating.md says how to run it for long.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::net::TcpStream;
use std::time::{Duration, Instant};

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::Deserialize;
use serde_json::json;
use tungstenite::{Error, Message, WebSocket};

use crate::dialects::{THREE_MODELS, in_any_dialect, three_models};
use crate::jobs::varied_order;
use crate::support::*;

const REPLAYED_RECORDS: usize = 100;
const DAILY_USD: f64 = 2.0;

fn from_env(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

fn flaky(request: &Request) -> Reply {
    let mut dice = ChaCha8Rng::seed_from_u64(request.number as u64);
    let late = dice.random_bool(0.03);
    std::thread::sleep(Duration::from_millis(if late { 3000 } else { dice.random_range(20..200) }));
    let mut reply = in_any_dialect(request);
    reply["usage"]["input_tokens"] = (request.text.len() / 4).into();
    match dice.random_range(0..100) {
        0 => Reply::new(429, "{}").with_header("Retry-After-Ms", "50"),
        1..4 => Reply::new(500, "oops"),
        4..7 => Reply::new(200, &reply.to_string()[..40]),
        7..10 => json!({ "answers": {} }).into(),
        _ => reply.into(),
    }
}

#[derive(Default)]
struct Tally {
    counts: BTreeMap<String, u64>,
    /// Records that a tab was told are saved.
    saved: BTreeSet<String>,
}

impl Tally {
    fn count(&mut self, what: impl Into<String>) {
        *self.counts.entry(what.into()).or_default() += 1;
    }
}

/// The few fields that are read, as whole values would cost the client more than the server.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Heard {
    r#type: String,
    status: String,
    code: String,
    resume: String,
    record: String,
    saved: bool,
    seq: u32,
}

struct Client {
    target: String,
    socket: Option<WebSocket<TcpStream>>,
    resume: Option<String>,
    last_seq: u32,
    reads_from: Instant,
    acts_at: Instant,
}

impl Client {
    fn connect(&mut self, address: &str, tally: &mut Tally) {
        let resume = self.resume.take().map(|secret| format!("&resume={secret}"));
        let url = format!("ws://{address}/ws/{}{}", self.target, resume.as_deref().unwrap_or_default());
        match tungstenite::client(url, TcpStream::connect(address).unwrap()) {
            Ok((socket, _)) => {
                socket.get_ref().set_nonblocking(true).unwrap();
                (self.socket, self.last_seq) = (Some(socket), 0);
                tally.count(if resume.is_some() { "sessions resumed" } else { "sessions opened" });
                self.say(json!({ "type": "start" }));
            }
            Err(tungstenite::HandshakeError::Failure(Error::Http(refusal))) => {
                assert!([404, 503].contains(&refusal.status().as_u16()), "{refusal:?}");
                tally.count(format!("refused with {}", refusal.status().as_u16()));
            }
            Err(_) => tally.count("handshakes that broke off"),
        }
    }

    fn say(&mut self, message: serde_json::Value) {
        self.socket.iter_mut().for_each(|socket| _ = socket.send(Message::text(message.to_string())));
    }

    fn read(&mut self, tally: &mut Tally) {
        while let Some(socket) = self.socket.as_mut().filter(|_| self.reads_from <= Instant::now()) {
            match socket.read() {
                Ok(Message::Text(text)) if !text.starts_with(r#"{"type":"frame""#) => {
                    self.hear(serde_json::from_str(&text).unwrap(), tally);
                }
                Ok(_) => {}
                Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => return,
                Err(_) => {
                    self.socket = None;
                    tally.count("connections that the server ended");
                }
            }
        }
    }

    fn hear(&mut self, heard: Heard, tally: &mut Tally) {
        match heard.r#type.as_str() {
            "hello" => self.resume = Some(heard.resume),
            "reset" => self.last_seq = 0,
            "decision" => {
                assert!(self.last_seq == 0 || heard.seq == self.last_seq + 1, "a decision was dropped or repeated");
                self.last_seq = heard.seq;
                tally.count(format!("decisions {}", heard.status));
            }
            "ended" if heard.saved => _ = tally.saved.insert(heard.record),
            "ended" => tally.count("runs unsaved"),
            "error" => assert_ne!(heard.code, "internal"),
            _ => {}
        }
    }

    fn act(&mut self, dice: &mut ChaCha8Rng, stall: Duration, tally: &mut Tally) {
        let commands = [
            json!({ "type": "pause" }),
            json!({ "type": "stop" }),
            json!({ "type": "add_barrier" }),
            json!({ "type": "introduce_storm" }),
            json!({ "type": "set_destination", "x": dice.random_range(-300..300), "y": 0 }),
            json!({ "type": "set_instructions", "text": format!("Rule {}.", dice.random::<u8>()) }),
            json!({ "type": "set_brain", "brain": "random" }),
            json!({ "type": "nonsense" }),
        ];
        match dice.random_range(0..20) {
            0 | 1 => {
                self.socket = None;
                self.resume.take_if(|_| dice.random_bool(0.3));
                tally.count("connections dropped");
            }
            2 => {
                self.socket.take().into_iter().for_each(|mut socket| _ = socket.close(None));
                self.resume = None;
            }
            3 => {
                self.reads_from = Instant::now() + stall;
                tally.count("readers stalled");
            }
            4..10 => ["reset", "start"].into_iter().for_each(|kind| self.say(json!({ "type": kind }))),
            10..13 => self.say(json!({ "type": "start" })),
            _ => self.say(commands.choose(dice).unwrap().clone()),
        }
    }
}

/// One session in 20 is a drive, and the first 50 are on the models.
fn crowd(server: &Server, sessions: u64, length: Duration, mut each_second: impl FnMut()) -> Tally {
    let (mut dice, mut tally, began) =
        (ChaCha8Rng::seed_from_u64(from_env("SOAK_SEED", 0)), Tally::default(), Instant::now());
    let (between_acts, stall) = ((length / 12).min(Duration::from_secs(40)), (length / 4).min(Duration::from_secs(45)));
    let client = |number: u64| {
        let world = if number.is_multiple_of(20) {
            "drive?map=grid"
        } else {
            ["flight?map=yard", "rover?map=basin"][number as usize % 2]
        };
        let brain = if number < 50 { THREE_MODELS[number as usize % 3] } else { "rules" };
        let target = format!("{world}&seed={number}&brain={brain}");
        let acts_at = began + between_acts.mul_f64(number as f64 / sessions as f64);
        Client { target, socket: None, resume: None, last_seq: 0, reads_from: began, acts_at }
    };
    let (mut clients, mut looked_at): (Vec<Client>, _) = ((0..sessions).map(client).collect(), began);
    while began.elapsed() < length {
        // Connecting blocks, and must not keep the others from answering pings.
        let round = Instant::now();
        for client in &mut clients {
            client.read(&mut tally);
            if client.acts_at <= round && client.socket.is_some() {
                client.act(&mut dice, stall, &mut tally);
                let scale = if client.socket.is_some() { 2.0 } else { 0.1 };
                client.acts_at = round + between_acts.mul_f64(dice.random_range(0.0..scale));
            } else if client.acts_at <= round && round.elapsed() < Duration::from_secs(3) {
                client.connect(&server.address, &mut tally);
                client.acts_at = round + between_acts.mul_f64(dice.random());
            }
        }
        if looked_at.elapsed() > Duration::from_secs(1) {
            looked_at = Instant::now();
            each_second();
        }
        std::thread::sleep(Duration::from_millis(sessions.clamp(20, 400)));
    }
    tally
}

/// Memory in MB, and descriptors where the system lists them.
fn footprint(server: &Server) -> (u64, usize) {
    let descriptors = std::fs::read_dir(format!("/proc/{}/fd", server.child.id())).map_or(0, Iterator::count);
    (server.metric("resident_bytes") as u64 >> 20, descriptors)
}

fn start(sandbox: &Sandbox, model: &Model) -> Server {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let own = format!("--set budget.daily_usd={DAILY_USD} --set storage.max_age_days=1 --set server.resume_grace_s=5");
    Server::start(sandbox, &format!("{} {own} --set log.level=error --set drive.cars=10", three_models(model)))
}

/// Keeps one job going, and resumes any that a flaky model stops.
fn tend_jobs(server: &Server) {
    let (anyone, jobs) = (server.stranger(), server.items("/api/evaluations?limit=500"));
    match jobs.first().map(|job| (job["state"].as_str().unwrap(), job["id"].as_str().unwrap())) {
        None | Some(("done", _)) => _ = anyone.order(&varied_order(jobs.len() as u64)),
        Some(("stopped", id)) => _ = anyone.ask("POST", &format!("/api/evaluations/{id}/resume")),
        _ => {}
    }
}

/// Brings a crowd and lets it go. Gives what it heard, and the server's memory in MB afterwards.
fn round(server: &Server, sessions: u64, seconds: u64, most_descriptors: usize) -> (Tally, u64) {
    let mut most = (0, 0);
    let tally = crowd(server, sessions, Duration::from_secs(seconds), || {
        most = (most.0.max(server.metric("sessions") as u64), most.1.max(footprint(server).0));
        tend_jobs(server);
    });
    println!("{seconds} s, up to {} sessions and {} MB: {:?}", most.0, most.1, tally.counts);
    let jobs = server.items("/api/evaluations?limit=500");
    let last = jobs[0]["id"].as_str().unwrap();
    server.stranger().ask("POST", &format!("/api/evaluations/{last}/stop"));
    server.stranger().settled(last);
    all_freed(server);
    // In a small crowd, the store's cache and buffers outweigh the sessions.
    if sessions >= 1000 {
        eventually("the sessions' memory is returned", || (footprint(server).0 < most.1 * 9 / 10).then_some(()));
    }
    let end =
        eventually("the descriptors are closed", || Some(footprint(server)).filter(|end| end.1 <= most_descriptors));
    println!("{} jobs so far. Afterwards, {} MB and {} descriptors", jobs.len(), end.0, end.1);
    (tally, end.0)
}

#[test]
fn a_crowd_of_faulty_clients_leaves_nothing_behind_and_loses_no_record() {
    let (sessions, seconds) = (from_env("SOAK_SESSIONS", 24), from_env("SOAK_SECONDS", 8));
    let (sandbox, model) = (Sandbox::new(), Model::start(flaky));
    let server = start(&sandbox, &model);
    server.items("/api/maps");
    let base = footprint(&server);
    println!("At first, {} MB and {} descriptors", base.0, base.1);
    // A few idle connections to the models are kept for reuse. A chat model is sent two requests at a time.
    let most_descriptors = base.1 + 8 + 2 * sessions.min(50) as usize;
    let (tallies, memory_mb): (Vec<Tally>, Vec<u64>) =
        (0..from_env("SOAK_ROUNDS", 1)).map(|_| round(&server, sessions, seconds, most_descriptors)).unzip();
    // The first round fills the caches.
    if let [_, second, .., last] = memory_mb[..] {
        assert!(last <= second * 11 / 10, "memory grows from round to round: {memory_mb:?} MB");
    }
    let lateness_ms =
        1000.0 * server.metric("tick_lateness_seconds_sum") / server.metric("tick_lateness_seconds_count");
    println!("mean lateness {lateness_ms:.0} ms, server CPU {:.0} s", server.metric("cpu_seconds"));

    assert!(tallies.iter().all(|tally| !tally.counts.contains_key("runs unsaved")));
    let saved: BTreeSet<String> = tallies.into_iter().flat_map(|tally| tally.saved).collect();
    let (mut stored, mut after) = (BTreeSet::new(), Some(String::new()));
    while let Some(cursor) = after {
        let page = server.json(&format!("/api/records?limit=1000&after={cursor}"));
        stored.extend(page["items"].as_array().unwrap().iter().map(|item| item["id"].as_str().unwrap().to_owned()));
        after = page["next"].as_str().map(String::from);
    }
    println!("{} records, of which tabs heard of {}", stored.len(), saved.len());
    assert!(!saved.is_empty() && saved.is_subset(&stored));
    assert_eq!(stored.len() as f64, server.metric("runs"), "each run that ended has one record");
    for id in stored.iter().step_by(stored.len().div_ceil(REPLAYED_RECORDS)) {
        let playback = server.json(&format!("/api/records/{id}/playback"));
        assert_eq!(playback["verified"], true, "{}", playback["problem"]);
    }
    assert!(server.metric("spent_today_usd") <= DAILY_USD);
    assert!(!std::fs::read_to_string(sandbox.path("server.log")).unwrap().contains("panicked"));
}

#[test]
#[cfg(target_os = "linux")]
fn the_same_crowd_on_a_full_disk_is_told_so_and_loses_no_run() {
    let (sandbox, model) = (Sandbox::new(), Model::start(flaky));
    let server = start(&sandbox, &model);
    server.limit_files_to(128 << 10);
    eventually("the disk is full", || {
        crowd(&server, 12, Duration::from_secs(3), || {}).counts.contains_key("runs unsaved").then_some(())
    });
    all_freed(&server);
    let runs = server.metric("runs");
    server.empty_disk();
    server.stop();
    let server = Server::start(&sandbox, "");
    let records = server.items("/api/records?limit=1000");
    assert_eq!(records.len() as f64, runs);
    for record in records {
        assert_eq!(server.json(&format!("/api/records/{}/playback", record["id"].as_str().unwrap()))["verified"], true);
    }
}
