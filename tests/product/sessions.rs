use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::{Mutex, mpsc};

use serde_json::{Value, json};
use tungstenite::Message;
use tungstenite::protocol::frame::Frame;
use tungstenite::protocol::frame::coding::{Data, OpCode};

use crate::support::*;

#[test]
fn a_live_flight_is_the_headless_flight_and_every_message_fits_the_schema() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let mut tab = server.tab("flight?seed=3");
    assert_eq!([&tab.hello["brain"], &tab.hello["map"], &tab.seen[1]["status"]], ["rules", "yard", "idle"]);
    assert_says(&tab.hello["notices"], &["Rules", "TYPESAFE_API_KEY"]);
    let ended = tab.start_fast().next("ended");
    assert_eq!(ended["result"], sandbox.json("run flight --seed 3"));
    let record = server.json(&format!("/api/records/{}", ended["record"].as_str().unwrap()));
    sandbox.write("live.json", record.to_string());
    assert_eq!(sandbox.json("replay live.json"), ended["result"]);

    let protocol = jsonschema::validator_for(&server.json("/api/schema/protocol")).unwrap();
    for message in &tab.seen {
        protocol.validate(&json!({ "server_message": message })).unwrap();
    }
    assert!(!protocol.is_valid(&json!({ "server_message": { "type": "frame" } })));
    jsonschema::validate(&sandbox.json("schema record"), &record).unwrap();
}

#[test]
fn the_controls_do_what_they_say() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let mut tab = server.tab("flight");
    tab.say("start").until(|message| message["tick"].as_u64() > Some(20));
    let paused = tab.say("pause").status("paused");
    assert_eq!(tab.say("start").status("running")["tick"], paused["tick"]);
    assert_eq!(tab.say("reset").next("ended")["result"]["outcome"], "stopped");
    assert_eq!(tab.status("idle")["state"]["position"], tab.seen[1]["state"]["position"]);
    assert_eq!(tab.say("add_barrier").next("layout")["layout"]["barriers"].as_array().unwrap().len(), 1);
    assert_eq!(tab.send(json!({ "type": "set_brain", "brain": "random" })).next("controls")["brain"], "random");
    let ended = tab.say("start").say("stop").next("ended");
    assert_eq!((&ended["result"]["brain"], &ended["result"]["metrics"]["barriers"]), (&json!("random"), &json!(1)));
    assert_eq!(server.json(&format!("/api/records/{}/playback", ended["record"].as_str().unwrap()))["verified"], true);
    assert_eq!(tab.say("start").next("error")["code"], "wrong_status");
}

#[test]
fn whatever_voids_a_question_keeps_its_answer_from_applying() {
    let voiders = [
        json!({ "type": "add_barrier" }),
        json!({ "type": "set_instructions", "text": "Stay low." }),
        json!({ "type": "set_brain", "brain": "rules" }),
        json!({ "type": "reset" }),
    ];
    for voider in voiders {
        let (release, released) = mpsc::channel::<()>();
        let released = Mutex::new(released);
        let model = Model::start(move |request| {
            if request.number > 0 {
                return by_words(request);
            }
            let _ = released.lock().unwrap().recv();
            answer(request, |id, _| f64::from(id == "climb"))
        });
        let sandbox = Sandbox::new();
        let server = Server::start(&sandbox, &model.settings());
        let mut tab = server.tab("flight?brain=mock");
        tab.say("start");
        eventually("the model is asked", || model.requests().pop());
        let voided = tab.send(voider.clone()).next("decision");
        assert_eq!((&voided["seq"], &voided["status"]), (&json!(1), &json!("stale")), "{voider}");
        assert!(voided["cost_usd"].as_f64() > Some(0.0), "a thrown-away answer is still paid for");
        drop(release);
        tab.start_fast().next("decision");
        tab.next("decision");
        assert!(tab.all("decision").iter().all(|decision| decision["choice"] != "climb"), "{voider}");
    }
}

#[test]
fn closing_a_tab_frees_its_actors_and_cancels_its_request() {
    let (sandbox, listener) = (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let model =
        format!("--set models.m.timeout_s=3600 --set models.m.base_url=http://{}", listener.local_addr().unwrap());
    let server = Server::start(&sandbox, &model);
    let mut tab = server.tab("flight?brain=m");
    tab.say("start");
    let mut call = listener.accept().unwrap().0;
    assert_eq!(server.metric("actors"), 5.0);
    tab.close();
    call.set_read_timeout(Some(PATIENCE)).unwrap();
    call.read_to_end(&mut Vec::new()).expect("the server hangs up on the model");
    all_freed(&server);
    assert_eq!(server.items("/api/records")[0]["outcome"], "abandoned");
}

#[test]
fn a_dropped_connection_pauses_and_can_be_resumed_or_taken_over() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--set server.resume_grace_s=600");
    let mut tab = server.tab("flight");
    tab.say("start").next("decision");
    let (session, resume) =
        (tab.session().to_owned(), format!("flight?resume={}", tab.hello["resume"].as_str().unwrap()));
    drop(tab);
    eventually("it pauses", || (server.items("/api/sessions")[0]["status"] == "paused").then_some(()));
    assert_eq!(server.get(&format!("/ws/flight?resume={session}-0")).status, 404);
    let mut second = server.tab(&resume);
    assert_eq!((second.session(), &second.seen[1]["pause"]["reason"]), (&*session, &json!("disconnected")));
    let mut third = server.tab(&resume);
    assert_eq!(second.next("error")["code"], "taken_over");
    second.read_to_end();
    assert_eq!(third.start_fast().next("ended")["result"]["outcome"], "completed");
}

#[test]
fn a_tab_that_stops_reading_is_cut_off_and_delays_nobody() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--set server.workers=1 --set server.resume_grace_s=0");
    let mut stalled = server.tab("flight");
    stalled.send(json!({ "type": "set_instructions", "text": "\u{1}".repeat(20_000) }));
    // Each change of speed is answered with the controls, instructions included.
    for _ in 0..200 {
        stalled.send(json!({ "type": "set_speed", "speed": 2 }));
    }
    let mut other = server.tab("flight?map=hop");
    assert_eq!(other.start_fast().next("ended")["result"]["outcome"], "completed");
    other.close();
    all_freed(&server);
}

#[test]
fn a_tab_that_falls_behind_gets_every_message_whole_once_it_reads_again() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let (mut slow, text) = (server.tab("flight?map=hop"), "\u{1}".repeat(20_000));
    slow.send(json!({ "type": "set_instructions", "text": text })).next("controls");
    // More than a connection holds, and just under the limit.
    let speeds = [1, 2, 4].repeat(11);
    speeds.iter().for_each(|speed| _ = slow.send(json!({ "type": "set_speed", "speed": speed })));
    slow.say("start");
    eventually("the run is saved", || server.items("/api/records").pop());
    let decisions = slow.next("ended")["result"]["decisions"].clone();
    let controls = &slow.all("controls")[1..];
    assert_eq!(controls.iter().map(|controls| controls["speed"].clone()).collect::<Vec<_>>(), speeds);
    assert!(controls.iter().all(|controls| controls["instructions"] == text));
    assert_eq!(decisions, slow.all("decision").len());
}

#[test]
fn a_bad_message_gets_an_error_and_leaves_the_session_as_it_was() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let mut tab = server.tab("flight?map=hop");
    let too_long = json!({ "type": "set_instructions", "text": "é".repeat(20_001) }).to_string();
    let cases = [
        ("{", "bad_message"),
        ("[]", "bad_message"),
        (&"[".repeat(50_000), "bad_message"),
        (r#"{"type": "introduce_storm"}"#, "bad_message"),
        (r#"{"type": "set_speed", "speed": 3}"#, "bad_message"),
        (r#"{"type": "set_brain", "brain": "jev"}"#, "brain_unavailable"),
        (r#"{"type": "stop"}"#, "wrong_status"),
        (&too_long, "instructions_too_long"),
    ];
    for (text, code) in cases {
        tab.socket.send(Message::text(text)).unwrap();
        assert_eq!(tab.next("error")["code"], code);
    }
    let longest = json!({ "type": "set_instructions", "text": "𝄞".repeat(20_000) }).to_string().into_bytes();
    tab.socket
        .send(Message::Frame(Frame::message(longest[..40_001].to_vec(), OpCode::Data(Data::Text), false)))
        .unwrap();
    tab.socket
        .send(Message::Frame(Frame::message(longest[40_001..].to_vec(), OpCode::Data(Data::Continue), true)))
        .unwrap();
    assert_eq!(tab.next("controls")["instructions_version"], 1);
    assert_eq!(tab.start_fast().next("ended")["result"]["digest"], sandbox.json("run flight --map hop")["digest"]);
}

#[test]
fn flooding_oversized_and_malformed_frames_close_that_tab_alone() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--set server.resume_grace_s=600");
    let mut bystander = server.tab("flight?map=hop");
    let masked = |text: &str| [&[0x81, 0x80 | text.len() as u8, 0, 0, 0, 0], text.as_bytes()].concat();
    let endless = [&[0x81, 0xff, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0], &vec![b' '; 2 << 20][..]].concat();
    for bytes in [masked(r#"{"type":"pause"}"#).repeat(20_000), endless, b"\x81\x02{}".to_vec()] {
        let mut tab = server.tab("flight");
        let _ = tab.socket.get_mut().write_all(&bytes);
        eventually("that session is closed", || (server.metric("sessions") == 1.0).then_some(()));
    }
    assert_eq!(bystander.start_fast().next("ended")["result"]["outcome"], "completed");
}

#[test]
fn a_bad_frame_closes_with_the_code_that_the_standard_gives_it() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let frame = |first_byte: u8, byte: u8| vec![first_byte, 0x81, 0, 0, 0, 0, byte];
    let in_two_parts = [frame(0x01, b'{'), frame(0x80, 0xff)].concat();
    for (bytes, code) in [(frame(0x81, 0xff), 1007), (in_two_parts, 1007), (frame(0xc1, b'1'), 1002)] {
        let mut tab = server.tab("flight");
        tab.socket.get_mut().write_all(&bytes).unwrap();
        assert_eq!(tab.next("error")["code"], "bad_frame");
        let Message::Close(Some(close)) = tab.socket.read().unwrap() else { panic!("no close frame came") };
        assert_eq!(u16::from(close.code), code);
    }
    assert_eq!(server.get("/ws/flight").header("sec-websocket-version"), "13");
    assert_says(server.get("/metrics").text(), &["TYPE jevsim_cpu_seconds counter", "jevsim_cpu_seconds_total "]);
}

#[test]
fn other_sites_are_kept_out_and_refusals_say_why() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "--set server.max_sessions=1");
    let own = format!("http://{}", server.address);
    let foreign = [
        ("Host", "evil.example"),
        ("Host", "localhost.evil.example"),
        ("Origin", "http://evil.example"),
        ("Origin", "null"),
        ("Origin", "http://localhost:1"),
    ];
    for path in ["/", "/api/records", "/metrics", "/ws/flight"] {
        for header in foreign {
            let response = server.request("GET", path, &[header], &[]);
            assert_eq!(
                (response.status, response.json()["error"]["code"].is_string()),
                (403, true),
                "{path} {header:?}"
            );
        }
    }
    let refusals = [
        ("/ws/boat", 404),
        ("/ws/flight?seed=-1", 400),
        ("/ws/flight?brain=x", 400),
        ("/ws/flight", 426),
        ("/api/nothing", 404),
        ("/api/records?limit=x", 400),
    ];
    for (path, status) in refusals {
        let response = server.request("GET", path, &[("Origin", &own)], &[]);
        assert_eq!((response.status, response.json()["error"]["message"].is_string()), (status, true), "{path}");
    }
    let _only = server.tab("flight");
    assert_eq!(server.get("/ws/flight").status, 503);
}

#[test]
fn a_log_can_be_followed_and_is_there_after_its_session_closes() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let mut tab = server.tab("flight?map=hop");
    let (id, at) = (tab.session().to_owned(), format!("--server http://{}", server.address));
    assert_eq!(sandbox.json(&format!("sessions {at}"))["items"][0]["id"], id);
    let followed = std::thread::scope(|scope| {
        let follower = scope.spawn(|| sandbox.run(&format!("logs {id} --follow {at}")).exited(0).stdout);
        tab.send(json!({ "type": "set_instructions", "text": "one\nerror forged \u{1b}[2J" }))
            .start_fast()
            .next("ended");
        tab.close();
        follower.join().unwrap()
    });
    assert_says(&followed, &["decision seq=1 brain=rules status=applied choice=advance", "ended: completed", "closed"]);
    assert!(!followed.contains('\u{1b}') && !followed.contains("\nerror forged"));
    let lines = server.items(&format!("/api/sessions/{id}/logs"));
    assert_eq!(lines.len(), followed.lines().count());
    let second_page = server.items(&format!("/api/sessions/{id}/logs?limit=2&after=2"));
    assert_eq!(second_page, lines[2..4]);
    assert_eq!(server.items("/api/sessions"), Vec::<Value>::new());
    assert_eq!(server.items("/api/sessions?closed=true")[0]["id"], id);
    assert_says(sandbox.run(&format!("logs nobody {at}")).exited(2).stderr, &["no session"]);
    assert_says(std::fs::read_to_string(sandbox.path("server.log")).unwrap(), &[&format!("session{{id=\"{id}\"")]);
}

#[test]
fn sigterm_seals_every_run_and_closes_every_tab() {
    let sandbox = Sandbox::new();
    let mut server = Server::start(&sandbox, "");
    let mut tabs: Vec<Tab> = (0..3).map(|_| server.tab("flight?map=towers")).collect();
    tabs.iter_mut().for_each(|tab| _ = tab.say("start").next("decision"));
    server.signal("TERM");
    for tab in &mut tabs {
        assert_eq!(tab.next("ended")["result"]["outcome"], "shut_down");
        assert_eq!(tab.next("error")["code"], "shutting_down");
    }
    assert!(server.child.wait().unwrap().success());
    assert_eq!(Server::start(&sandbox, "").items("/api/records?outcome=shut_down").len(), 3);
}

#[test]
fn the_session_and_record_benchmarks_measure_a_server_of_their_own() {
    let sandbox = Sandbox::new();
    let sessions = sandbox.json("bench sessions --sessions 5 --seconds 2 --ramp-s 0");
    assert!(sessions["tick_hz"].as_f64() > Some(0.0) && sessions["lateness_p50_ms"].is_number(), "{sessions}");
    assert!(sessions["cpu_us_per_session_second"].as_f64() > Some(0.0), "{sessions}");
    assert!(sandbox.json("bench records --runs 30")["rss_mb"].as_f64() > Some(1.0));
    assert!(!sandbox.path("data").exists());
}
