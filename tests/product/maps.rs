//! `map import`, and downloads from a stand-in for Overpass and the OSM API on loopback.

use std::sync::{Arc, Mutex};

use crate::support::{Reply, Sandbox, Scripted, Server, assert_says};

const BOX: &str = "-123.17,49.26,-123.15,49.27";

/// A signalled crossroads inside `BOX`, with arms of about 300 m.
pub const TOWN: &str = "<osm><node id='1' lon='-123.16' lat='49.265'><tag k='highway' v='traffic_signals'/></node>
    <node id='2' lon='-123.164' lat='49.265'/><node id='3' lon='-123.156' lat='49.265'/>
    <node id='4' lon='-123.16' lat='49.262'/><node id='5' lon='-123.16' lat='49.268'/>
    <way id='7'><nd ref='2'/><nd ref='1'/><nd ref='3'/><tag k='highway' v='primary'/><tag k='maxspeed' v='fast'/></way>
    <way id='8'><nd ref='4'/><nd ref='1'/><nd ref='5'/><tag k='highway' v='residential'/></way></osm>";

/// Two mirrors and the API, which give these replies in order. A request past the last is never answered.
struct Osm {
    server: Scripted,
    /// Each as its method, path, user agent and decoded body.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Osm {
    fn start(replies: impl Into<Vec<Reply>>) -> Self {
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let (seen, replies) = (requests.clone(), Mutex::new(replies.into().into_iter()));
        let server = Scripted::start(move |request| {
            let form = url::form_urlencoded::parse(request.text.as_bytes());
            let (body, agent) =
                (form.map(|(k, v)| format!("{k}={v}")).collect::<String>(), request.header("user-agent"));
            seen.lock().unwrap().push(format!("{} {} {} {body}", request.method, request.path, agent.unwrap()));
            replies.lock().unwrap().next()
        });
        Self { server, requests }
    }

    fn sandbox(&self) -> Sandbox {
        let url = &self.server.url;
        let mirrors = format!("{url}/first,{url}/second");
        Sandbox::new()
            .with_env("JEVSIM_OSM__OVERPASS_URLS", &mirrors)
            .with_env("JEVSIM_OSM__API_URL", &format!("{url}/api"))
    }

    fn paths(&self) -> Vec<String> {
        self.requests.lock().unwrap().iter().map(|line| line.split([' ', '?']).nth(1).unwrap().into()).collect()
    }
}

#[test]
fn an_imported_file_is_reported_drawn_listed_and_driven() {
    let sandbox = Sandbox::new();
    sandbox.write("town.osm", TOWN);
    let report = sandbox.json("map import town.osm --name Town --side LEFT --preview town.svg");
    assert!(report["name"] == "Town" && report["side"] == "left" && report["signals"] == 1 && report["lanes"] == 8);
    assert_says(&report["warnings"], &["way/7: maxspeed"]);
    assert_says(&report["guessed"]["signal phases and timings"], &["node/1"]);
    assert_says(std::fs::read_to_string(sandbox.path("town.svg")).unwrap(), &["<svg", "OpenStreetMap contributors"]);
    assert_eq!(sandbox.json("run drive --map town --set drive.cars=0")["success"], true);

    assert_eq!(sandbox.json("map import --grid 2x3 --name town")["junctions"], 12);
    assert_eq!(sandbox.path("data/maps").read_dir().unwrap().count(), 1, "a name in another case replaces the map");
    assert_says(sandbox.run("map list").stdout, &["Town", "imported"]);
}

#[test]
fn a_refused_import_names_the_fix_and_changes_nothing() {
    let osm = Osm::start([]);
    let sandbox = osm.sandbox();
    sandbox.write("town.osm", TOWN);
    sandbox.write("cut.osm", &TOWN[..200]);
    sandbox.json("map import town.osm --name town");
    let before = std::fs::read(sandbox.path("data/maps/town.citymap")).unwrap();
    for (arguments, fix) in [
        ("cut.osm --name town --preview town.svg", "cut short"),
        ("missing.osm --name town", "kitsilano"),
        ("town.osm", "--name"),
        ("town.osm --name ../town", "not a plain name"),
        ("town.osm --name town --bbox 10,10,10.01,10.01", "the roads lie within"),
        ("town.osm --name town --side left --preview nowhere/town.svg", "cannot write"),
        ("--bbox -123.15,49.26,-123.17,49.27 --name town", "west must be less than east"),
        ("--bbox -124,49,-123,50 --name town", "too large"),
        ("--grid 0x900 --name town", "from 1 to"),
    ] {
        assert_says(sandbox.run(&format!("map import {arguments}")).exited(2).stderr, &[fix]);
    }
    assert!(std::fs::read(sandbox.path("data/maps/town.citymap")).unwrap() == before);
    assert_eq!(sandbox.path("data/maps").read_dir().unwrap().count(), 1);
    assert!(!sandbox.path("town.svg").exists() && osm.paths().is_empty());
}

#[test]
fn a_download_asks_the_mirrors_before_the_api_and_is_then_cached() {
    let partial = TOWN.replace("</osm>", "<remark>runtime error: Query timed out</remark></osm>");
    let osm =
        Osm::start([Reply::new(504, "<html>"), Reply::new(200, partial), Reply::new(200, TOWN), Reply::new(200, TOWN)]);
    let sandbox = osm.sandbox();
    assert_eq!(sandbox.json(&format!("map import --bbox {BOX} --name home"))["signals"], 1);
    let requests = osm.requests.lock().unwrap().clone();
    assert_says(&requests[0], &["POST /first jevsim/", "data=[out:xml]", "[bbox:49.26,-123.17,49.27,-123.15]"]);
    assert_says(&requests[2], &[&format!("GET /api/map?bbox={BOX} jevsim/")]);

    assert_eq!(sandbox.json("map import kitsilano")["name"], "kitsilano");
    assert_eq!(osm.paths(), ["/first", "/second", "/api/map"]);
    sandbox.json("map import kitsilano --set osm.cache_days=0");
    assert_eq!(osm.paths().len(), 4);
}

#[test]
fn when_every_server_fails_each_cause_is_given_and_nothing_is_kept() {
    let too_many = "You requested too many nodes (limit is 50000).";
    let remark = r#"{"elements": [], "remark": "runtime error: out of memory"}"#;
    let later = |status| Reply::new(status, "").with_header("Retry-After", "3600");
    let cases: [(Vec<Reply>, &[&str]); 4] = [
        (
            vec![Reply::new(406, "<html>"), Reply::new(200, remark), Reply::new(400, too_many)],
            &["406", "out of memory", "50000"],
        ),
        (vec![Reply::new(400, "<html>"), later(429), later(509)], &["400", "429, too many", "509, too many"]),
        (
            vec![Reply::new(200, "<html/>"), Reply::new(200, &TOWN[..90]), Reply::new(301, "")],
            &["not OpenStreetMap", "cut short", "moved"],
        ),
        (vec![], &["osm.timeout_s"]),
    ];
    for (replies, causes) in cases {
        let timeout_s = if replies.is_empty() { 0.3 } else { 60.0 };
        let osm = Osm::start(replies);
        let sandbox = osm.sandbox();
        let failed = sandbox.run(&format!("map import kitsilano --json --set osm.timeout_s={timeout_s}")).exited(1);
        assert_says(&failed.json()["error"]["message"], causes);
        assert!(osm.paths().len() <= 3 && !sandbox.path("data").exists());
    }
}

#[test]
fn a_busy_server_is_tried_once_more_after_a_wait() {
    let broken = || Reply::new(502, "");
    let osm =
        Osm::start([Reply::new(429, "").with_header("Retry-After", "1"), broken(), broken(), Reply::new(200, TOWN)]);
    let began = std::time::Instant::now();
    osm.sandbox().json("map import kitsilano");
    assert!(began.elapsed().as_secs() >= 1);
    assert_eq!(osm.paths(), ["/first", "/second", "/api/map", "/first"]);

    let osm = Osm::start([broken(), Reply::new(504, "<html>"), broken(), Reply::new(200, TOWN)]);
    osm.sandbox().json("map import kitsilano --set osm.max_wait_s=0.1");
    assert_eq!(osm.paths(), ["/first", "/second", "/api/map", "/second"]);
}

#[test]
fn a_box_in_the_settings_is_downloaded_once_on_first_use() {
    let osm = Osm::start([Reply::new(200, TOWN)]);
    let sandbox = osm.sandbox().with_env("JEVSIM_DRIVE__BBOX", BOX);
    let map = Server::start(&sandbox, "").tab("drive").hello["map"].clone();
    assert_says(&map, &["area-"]);
    assert_eq!(sandbox.json("run drive --set drive.cars=0 --set osm.cache_days=0")["map"], map);
    assert_eq!(osm.paths(), ["/first"]);
    assert_says(sandbox.run("config --set drive.bbox=[3,2,1,4]").exited(2).stderr, &["drive.bbox", "reversed"]);
}

#[test]
fn with_no_download_the_server_says_that_it_uses_the_grid_and_a_measured_run_refuses() {
    let osm = Osm::start([(); 12].map(|()| Reply::new(504, "")));
    let sandbox = osm.sandbox().with_env("JEVSIM_DRIVE__MAP", "mount_pleasant").with_env("JEVSIM_OSM__MAX_WAIT_S", "0");
    let server = Server::start(&sandbox, "");
    let tab = server.tab("drive");
    assert_eq!(tab.hello["map"], "grid");
    assert_says(&tab.hello["notices"], &["grid in place of mount_pleasant", "504"]);
    assert_says(std::fs::read_to_string(sandbox.path("server.log")).unwrap(), &["grid in place of mount_pleasant"]);
    assert!(!server.tab("drive?map=helsinki").hello["notices"].to_string().contains("in place of"));
    assert_says(sandbox.run("run drive").exited(1).stderr, &["cannot download"]);
}
