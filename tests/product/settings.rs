use serde_json::json;

use crate::support::*;

#[test]
fn later_layers_win() {
    let sandbox = Sandbox::new().with_env("JEVSIM_FLIGHT__MAX_HOLDS", "3").with_env("JEVSIM_SERVER__PORT", "2");
    sandbox.write("config/local.toml", "[server]\nport = 1\nmax_sessions = 7\n[flight]\nmax_holds = 2");
    sandbox.write(".env", "\u{feff}TYPESAFE_API_KEY=sk-secret\r\n# The model\rTYPESAFE_DEFAULT_MODEL=' 1.14 '\r\n");
    let settings =
        sandbox.json("--set server.port=4 --set flight.map=007 config --set server.port=3 --set maps.dirs=a,b");
    assert_eq!(
        [&settings["server"]["port"], &settings["server"]["max_sessions"], &settings["flight"]["max_holds"]],
        [3, 7, 3]
    );
    assert_eq!([&settings["flight"]["map"], &settings["models"]["jev"]["model"]], ["007", "1.14"]);
    assert_eq!(settings["maps"]["dirs"], json!(["a", "b"]));
    let printed = sandbox.run("config").exited(0).stdout;
    assert!(!printed.contains("sk-secret"));
    sandbox.write("again.toml", &printed);
    assert_eq!(sandbox.run("config --config again.toml").stdout, printed);
}

#[test]
fn a_bad_setting_names_its_file_its_key_and_what_is_allowed() {
    let sandbox = Sandbox::new();
    let cases = [
        ("[server]\nprot = 1", ["`server.prot`", "`port`"]),
        ("[fligth]\nmap = 'x'", ["`fligth`", "`flight`"]),
        ("[flight]\nmpa = 'x'", ["`flight.mpa`", "`map`"]),
        ("[server]\nport = 70000", ["`server.port`", "0 to 65535"]),
        ("[server]\nport = true", ["`server.port`", "whole number"]),
        ("[flight]\nmax_holds = 2.5", ["`flight.max_holds`", "whole number"]),
        ("[flight]\nmin_confidence = 12", ["`flight.min_confidence`", "0 to 1"]),
        ("[flight]\nwording = 'none.toml'", ["`flight.wording`", "none.toml"]),
        ("[models.hand]\nbase_url = 'http://x'", ["`models.hand`", "pick another"]),
        ("[models.mine]\nmodel = 'x'", ["`models.mine.base_url`", "is missing"]),
        ("[models.jev]\nkey_env = 'sk-secret'", ["`models.jev.key_env`", "not the key"]),
        ("[server]\nport =\u{a0}1", ["line 2", "U+00A0"]),
        ("[models.jev]\nkey = sk-secret", ["line 2", "not valid TOML"]),
    ];
    for (text, parts) in cases {
        sandbox.write("mine.toml", text);
        let error = sandbox.run("config --config mine.toml").exited(2).stderr;
        assert_says(&error, &["mine.toml", parts[0], parts[1]]);
        assert!(!error.contains("sk-secret"), "{error}");
    }
    sandbox.write(".env", "TYPESAFE_API_KEY=sk-secret and more");
    assert!(!sandbox.run("config").exited(2).stderr.contains("sk-secret"));
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let sandbox = Sandbox::new();
    let clean = sandbox.json("run flight --map hop");
    let map =
        "\u{feff}World = \" Flight \"\r\nSIZE_M = [30.0, 30, 1e1,]\r\n start=[-4.0,0,2]\r\ncheckpoints = [[5, 0, 2]]";
    sandbox.write("other/hop.TOML", map);
    sandbox
        .write("mine.toml", "\u{feff}[Flight]\r\nMax_Holds = 6.0\r\nassist = 'Guarded '\r\n[maps]\r\ndirs = ['other']");
    assert_eq!(sandbox.json("run flight --map hop --config mine.toml"), clean);
}

#[test]
fn one_bad_map_does_not_stop_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write("maps/bad.toml", HOP.replace("start", "strat"));
    let server = Server::start(&sandbox, "");
    let maps = server.items("/api/maps?world=flight");
    let error = |name: &str| maps.iter().find(|map| map["name"] == name).unwrap()["error"].clone();
    assert_says(error("bad"), &["bad.toml", "`strat`", "`start`"]);
    assert!(error("hop").is_null() && error("yard").is_null());
    assert_says(server.get("/ws/flight?map=bad").text(), &["bad_map", "`strat`"]);
    sandbox.write("maps/bad.toml", format!("title = 'Mended'\n{HOP}"));
    assert_eq!(server.tab("flight?map=bad").hello["map_title"], "Mended");
    assert_eq!(server.get("/ws/flight?map=maps/hop.toml").status, 400, "a socket names maps, never files");
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let port = server.address.rsplit(':').next().unwrap();
    assert_says(sandbox.run(&format!("--set server.port={port}")).exited(1).stderr, &[port, "already in use"]);
    assert_says(sandbox.run("--set server.port=0").exited(1).stderr, &["locked", "storage.dir"]);
    assert_says(sandbox.run("--set server.host=0.0.0.0").exited(2).stderr, &["server.host"]);
    let missing = sandbox.run("--set server.port=0 --set storage.dir=other --set flight.map=moon");
    assert_says(missing.exited(2).stderr, &["flight.map", "moon"]);
    drop(server);
    sandbox.write("data/db/jevsim.version", "99\n");
    let before = std::fs::read(sandbox.path("data/db/db")).unwrap();
    assert_says(sandbox.run("--set server.port=0").exited(1).stderr, &["version 99", "upgrade jevsim"]);
    assert_eq!(std::fs::read(sandbox.path("data/db/db")).unwrap(), before);
}

#[test]
fn init_writes_files_that_work_and_replaces_none() {
    let sandbox = Sandbox::new();
    let defaults = sandbox.json("config");
    sandbox.run("init").exited(0);
    assert_eq!(sandbox.json("config"), defaults);
    assert_eq!(sandbox.json("map check my_course")["ok"], true);
    sandbox.write("config/local.toml", "server.port = 7");
    assert_eq!(sandbox.json("init")["items"][0], json!({ "path": "config/local.toml", "written": false }));
    assert_eq!(sandbox.json("config")["server"]["port"], 7);
    assert_says(sandbox.run("completions bash").exited(0).stdout, &["--max-usd"]);
}
