//! All of a shared server's troubles at once: a class on a rate-limited model, one account that takes all it can, and a
//! disk that fills and empties. It is short in a test run; docs/operating.md says how to run it at full size.

use std::io::Write;
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tungstenite::{ClientRequestBuilder, HandshakeError, WebSocket};

use crate::support::*;

/// What the scripted model's 1,000 tokens cost.
const USD_PER_REQUEST: f64 = 0.000_042;
const TIGHT_BUDGET_USD: f64 = 0.0004;

/// How many of each there are.
struct Size {
    pupils: usize,
    heavy_drives: usize,
    forks: usize,
    unread_exports: usize,
    playbacks: usize,
    /// Each phase of the disk lasts until a light flight has had this many frames.
    frames_per_phase: usize,
}

/// Sets the flag when it is dropped, so that a failed assertion ends the other threads too.
struct SetOnDrop<'a>(&'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}

/// A socket of the heavy account's, unless it is over its share.
fn heavy_socket(server: &Server, target: &str) -> Option<WebSocket<TcpStream>> {
    let request = ClientRequestBuilder::new(format!("ws://{}/ws/{target}", server.address).parse().unwrap());
    let request = request.with_header("Authorization", format!("Bearer {}", token("heavy")));
    match tungstenite::client(request, TcpStream::connect(&server.address).unwrap()) {
        Ok((socket, _)) => Some(socket),
        Err(HandshakeError::Failure(tungstenite::Error::Http(refusal)))
            if [429, 503].contains(&refusal.status().as_u16()) =>
        {
            None
        }
        Err(error) => panic!("{error}"),
    }
}

fn unread_export(server: &Server, record: &str) -> TcpStream {
    let mut client = TcpStream::connect(&server.address).unwrap();
    let headers = format!("Host: localhost\r\nAuthorization: Bearer {}", token("heavy"));
    write!(client, "GET /api/records/{record} HTTP/1.1\r\n{headers}\r\n\r\n").unwrap();
    client
}

/// Reads until told to stop, then ends the run.
fn attend(tab: &mut Tab, is_over: &AtomicBool) -> Value {
    tab.say("start").until(|message| message["type"] == "ended" || is_over.load(Relaxed));
    tab.all("ended").pop().cloned().unwrap_or_else(|| tab.say("stop").next("ended"))
}

/// Begins a flight, and gives the rate of its first frames.
fn frames_a_second(tab: &mut Tab, count: usize) -> f64 {
    tab.say("reset").next("reset");
    tab.say("start").status("running");
    let began = Instant::now();
    (0..count).for_each(|_| _ = tab.status("running"));
    count as f64 / began.elapsed().as_secs_f64()
}

#[test]
fn light_users_lose_nothing_beside_a_heavy_account_and_a_disk_that_fills() {
    let size = match std::env::var("SHARING_FULL_SIZE") {
        Ok(_) => {
            Size { pupils: 60, heavy_drives: 180, forks: 40, unread_exports: 100, playbacks: 30, frames_per_phase: 200 }
        }
        Err(_) => {
            Size { pupils: 6, heavy_drives: 180, forks: 4, unread_exports: 6, playbacks: 2, frames_per_phase: 15 }
        }
    };
    let model = Model::start(|request| {
        std::thread::sleep(Duration::from_millis(130));
        by_words(request)
    });
    let (sandbox, pupils) =
        (Sandbox::new(), (0..size.pupils).map(|number| format!("pupil{number}")).collect::<Vec<_>>());
    let users = pupils.iter().map(|name| user(name, "")).collect::<Vec<_>>().concat()
        + &team()
        + &user("heavy", "max_sessions = 200")
        + &user("poor", &format!("daily_usd = {TIGHT_BUDGET_USD}"));
    let limits = format!(
        "--set models.mock.requests_per_minute={} --set storage.max_size_mb={} --set server.workers={}",
        size.pupils * 20,
        size.pupils * 2,
        size.pupils.div_ceil(30)
    );
    let server = Server::with_settings(&sandbox, &users, &format!("{} {limits}", model.settings()));
    let (heavy, root, oldest) = (server.user("heavy"), server.user("root"), server.user("bob").record());

    let import = |record: &Value| heavy.send("POST", "/api/records", record.to_string().as_bytes()).status;
    let imports =
        (0..).take_while(|number| import(&record_with_map(&format!("large{number}"), size.pupils * 400_000)) == 201);
    let large = format!("large{}", imports.last().unwrap());
    sandbox.json("run drive --map grid --record drive.json");
    let drive = sandbox.read_json("drive.json");
    assert_eq!(import(&drive), 201);
    let (drive_id, last_seq) = (drive["id"].as_str().unwrap(), drive["decisions"].as_array().unwrap().len());

    let mut drives: Vec<_> = (0..size.heavy_drives)
        .flat_map(|seed| heavy_socket(&server, &format!("drive?brain=rules&seed={seed}")))
        .collect();
    let mut class: Vec<Tab> = pupils.iter().map(|name| server.user(name).tab("drive?map=grid&brain=mock")).collect();
    let (mut poor, mut light) =
        (server.user("poor").tab("flight?brain=mock"), server.user("ada").tab("flight?map=towers&brain=rules"));
    let (is_over, slowed) = (AtomicBool::new(false), AtomicUsize::new(0));
    let (endings, rates) = std::thread::scope(|scope| {
        let over = SetOnDrop(&is_over);
        for socket in &mut drives {
            scope.spawn(|| {
                let crowd = json!({ "type": "set_conditions", "cars": 2000 });
                let orders = [crowd, json!({ "type": "set_speed", "speed": 4 }), json!({ "type": "start" })];
                let give = |socket: &mut WebSocket<_>| {
                    orders.iter().for_each(|order| _ = socket.send(order.to_string().into()))
                };
                give(socket);
                while let Some(text) =
                    socket.read().ok().and_then(|message| message.into_text().ok()).filter(|_| !is_over.load(Relaxed))
                {
                    slowed.fetch_add(text.contains(r#""code":"slowed""#).into(), Relaxed);
                }
            });
        }
        scope.spawn(|| {
            let exports: Vec<_> = (0..size.unread_exports).map(|_| unread_export(&server, &large)).collect();
            let target = format!("drive?fork={drive_id}&at={last_seq}");
            let going = (0..size.forks).take_while(|_| !is_over.load(Relaxed));
            let mut forks: Vec<_> = going.flat_map(|_| heavy_socket(&server, &target)).collect();
            forks.iter_mut().for_each(|fork| _ = fork.send(r#"{"type":"start"}"#.into()));
            while !is_over.load(Relaxed) {
                std::thread::sleep(Duration::from_millis(20));
            }
            drop(exports);
        });
        for _ in 0..size.playbacks {
            scope.spawn(|| heavy.ask("GET", &format!("/api/records/{drive_id}/playback")));
        }
        let pupils: Vec<_> = class.iter_mut().map(|tab| scope.spawn(|| attend(tab, &is_over))).collect();
        assert_says(poor.start_fast().until(|message| message["code"] == "out_of_budget"), &["users.poor.daily_usd"]);
        eventually("the heavy account is slowed", || (slowed.load(Relaxed) > 0).then_some(()));

        let before = frames_a_second(&mut light, size.frames_per_phase);
        assert_eq!(server.user("bob").json(&format!("/api/records/{oldest}/playback"))["verified"], true);
        server.fill_disk();
        let during = frames_a_second(&mut light, size.frames_per_phase);
        let of_the_outage = server.user("bob").record();
        server.health_becomes("degraded");
        server.empty_disk();
        let after = frames_a_second(&mut light, size.frames_per_phase);
        server.health_becomes("ok");
        eventually("bob has both", || {
            (server.user("bob").ids("/api/records") == [&*of_the_outage, &oldest]).then_some(())
        });
        println!(
            "{}",
            root.ask("GET", "/metrics").text().lines().find(|line| line.starts_with("jevsim_resident")).unwrap()
        );
        drop(over);
        (pupils.into_iter().map(|pupil| pupil.join().unwrap()).collect::<Vec<_>>(), [before, during, after])
    });
    drop(drives);

    let (mut requests, mut used) = (0, 0);
    for ((name, tab), ended) in pupils.iter().zip(&class).zip(endings) {
        let record = server.user(name).json(&format!("/api/records/{}", ended["record"].as_str().unwrap()));
        assert_eq!(record["decisions"].as_array().unwrap().len(), tab.all("decision").len());
        assert_eq!((&ended["result"]["fallbacks"], &ended["saved"]), (&json!(0), &json!(true)));
        assert!(tab.all("frame").iter().all(|frame| frame["status"] != "paused"));
        // The question that was open when the run was stopped is thrown away by its user.
        let settled = tab.all("decision").into_iter().filter(|decision| decision["reason"] != "the run ended");
        for decision in settled.filter(|decision| decision["source"] == "model") {
            requests += decision["requests"].as_u64().unwrap();
            used += u64::from(decision["choice"].is_string());
        }
    }
    println!("{used} of {requests} requests used; frames a second before, in and after the outage: {rates:.1?}");
    assert!(used > 0 && used * 100 >= requests * 95);
    assert!(class.iter().chain([&light]).flat_map(|tab| tab.all("error")).all(|error| error["code"] == "unsaved"));
    let flights = model.requests().iter().filter(|request| request.text.contains("checkpoint")).count();
    assert!(flights > 0 && flights as f64 * USD_PER_REQUEST <= TIGHT_BUDGET_USD);
}
