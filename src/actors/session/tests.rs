//! A panic in each kind of actor, on a real server whose sessions all share one thread.

use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix::{Actor, Handler, Message};
use serde_json::{Value, json};
use tungstenite::WebSocket;

use super::Session;
use crate::actors::clock::Clock;
use crate::actors::connection::ToSocket;
use crate::actors::decision::Decider;
use crate::actors::world::WorldActor;
use crate::actors::{Registry, ToSession};
use crate::records::{Filter, verify};
use crate::server;
use crate::services::Services;

const PATIENCE: Duration = Duration::from_secs(120);
const KINDS: [&str; 5] = ["session", "world", "clock", "decision", "socket"];

/// Only tests have handlers for this.
#[derive(Message)]
#[rtype("()")]
struct Panic(&'static str);

macro_rules! can_panic {
    ($($actor:ty),*) => {$(
        impl Handler<Panic> for $actor {
            type Result = ();

            fn handle(&mut self, Panic(kind): Panic, _: &mut <Self as Actor>::Context) {
                panic!("the test makes a {kind} actor panic");
            }
        }
    )*};
}
can_panic!(WorldActor, Clock, Decider);

impl Session {
    pub(super) fn panic_in(&self, kind: &'static str) {
        match kind {
            "world" => self.sim.children.world.do_send(Panic(kind)),
            "clock" => self.sim.children.clock.do_send(Panic(kind)),
            "decision" => self.sim.children.decider.do_send(Panic(kind)),
            "socket" => self.clients.tab.as_ref().unwrap().socket.do_send(ToSocket::Panic),
            _ => panic!("the test makes a session actor panic"),
        }
    }
}

struct Tab(WebSocket<TcpStream>);

impl Tab {
    fn open(address: SocketAddr) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        Self(tungstenite::client(format!("ws://{address}/ws/flight?brain=rules"), stream).unwrap().0)
    }

    fn say(&mut self, kind: &str) -> &mut Self {
        self.0.send(json!({ "type": kind }).to_string().into()).unwrap();
        self
    }

    /// `None` if the connection ends first.
    fn next(&mut self, kind: &str) -> Option<Value> {
        loop {
            let message: Value = serde_json::from_slice(&self.0.read().ok()?.into_data()).unwrap_or_default();
            if message["type"] == kind {
                return Some(message);
            }
        }
    }
}

fn eventually(what: &str, is_so: impl Fn() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_panic_in_any_actor_ends_that_session_alone_and_its_record_replays() {
    let dir = tempfile::tempdir().unwrap();
    let storage = format!("storage.dir={}", dir.path().display());
    let set = [&storage, "server.workers=1", "server.resume_grace_s=0", "server.max_lateness_ms=0"];
    let services = Arc::new(Services::open(crate::proofs::settings(&set)).unwrap());
    let listener = server::listen(([127, 0, 0, 1], 0).into()).unwrap();
    let (address, sessions) = (listener.local_addr().unwrap(), Registry::new(&services));
    let (served, registry) = (services.clone(), sessions.clone());
    let (stop, stopped) = tokio::sync::oneshot::channel::<()>();
    let serving =
        std::thread::spawn(|| actix::System::new().block_on(server::serve(served, registry, listener, stopped)));

    let mut bystander = Tab::open(address);
    for kind in KINDS {
        bystander.say("reset").say("start").next("reset").unwrap();
        let mut victim = Tab::open(address);
        let id = victim.next("hello").unwrap()["session"].as_str().unwrap().to_owned();
        victim.say("start").next("decision").unwrap();
        sessions.find(&id).unwrap().0.do_send(ToSession::Panic(kind));
        // A socket that has panicked cannot say so.
        let code = victim.next("error").map(|error| error["code"].clone());
        assert_eq!(code, (kind != "socket").then(|| json!("internal")), "{kind}");
        eventually("only the bystander's actors are left", || {
            sessions.count() == 1 && KINDS.iter().all(|kind| services.metrics.actors(kind).get() == 1)
        });
        assert!(bystander.next("decision").is_some(), "{kind}");
    }

    let ended_as = |outcome: &str| {
        let filter = Filter { outcome: Some(outcome.into()), ..Filter::default() };
        services.store.db.list_runs(&filter, None, 100).unwrap()
    };
    eventually("each run is sealed", || (ended_as("interrupted").len(), ended_as("abandoned").len()) == (4, 1));
    for summary in ended_as("") {
        let record = services.store.record(&summary.id).unwrap().unwrap();
        verify(&record, &*record.load_map().unwrap()).unwrap();
    }
    drop(stop);
    serving.join().unwrap().unwrap();
}
