//! Signing in and out, and names that change hands.

use serde_json::{Value, json};

use crate::support::*;

const GUESTS: &str = "[guests]\nenabled = true\n";

/// The cookie of a browser that has signed in, having had `cookie` before.
fn sign_in(server: &Server, token: &str, cookie: &str) -> String {
    let headers = [("Authorization", &*format!("Bearer {token}")), ("Cookie", cookie)];
    let response = server.request("POST", "/api/sign-in", &headers, &[]);
    assert_eq!(response.status, 204, "{}", response.text());
    response.header("set-cookie").split(';').next().unwrap().into()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

#[test]
fn giving_up_a_cookie_ends_every_tab_of_that_browser_and_of_no_other() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    let server = Server::with_settings(&sandbox, &team(), &model.settings());
    let mut elsewhere = server.with_header("Cookie", &sign_in(&server, &token("ada"), "")).tab("flight?map=hop");
    for signs_out in [true, false] {
        let cookie = sign_in(&server, &token("ada"), "");
        let browser = server.with_header("Cookie", &cookie);
        let mut paid = browser.tab("flight?brain=mock");
        let mut watcher = browser.tab(&format!("flight?watch={}", elsewhere.session()));
        paid.say("start").next("decision");
        paid.say("pause").status("paused");
        if signs_out {
            browser.ask("DELETE", "/api/sign-in");
        } else {
            sign_in(&server, &token("bob"), &cookie);
        }
        assert_eq!(paid.next("ended")["result"]["outcome"], "abandoned");
        assert_eq!([&paid.next("error")["code"], &watcher.next("error")["code"]], ["signed_out"; 2]);
    }
    assert_eq!(elsewhere.start_fast().next("ended")["result"]["outcome"], "completed");
}

#[test]
fn a_guest_who_signs_in_keeps_their_runs_logs_and_links() {
    let sandbox = Sandbox::new();
    let server = Server::with_settings(&sandbox, &(team() + GUESTS), "");
    let (guest, ada, other) = (server.guest("one"), server.user("ada"), server.guest("two").record());
    let record = guest.record();
    let shared = format!("/api/records/{record}?share={}", guest.share(&format!("records/{record}")));
    let mut going = guest.tab("flight?map=towers");
    going.say("start").next("decision");

    sign_in(&server, &token("ada"), "jevsim=guest.one");
    assert_eq!(ada.ids("/api/records"), [text(&going.next("ended")["record"]), &record]);
    assert_eq!(ada.ids("/api/sessions?closed=true").len(), 2);
    assert_eq!((guest.ids("/api/records"), server.guest("two").ids("/api/records")), (vec![], vec![other]));
    assert_eq!(server.get(&shared).status, 200);
    ada.ask("DELETE", &format!("/api/records/{record}/share"));
    assert_eq!(server.get(&shared).status, 404);
}

#[test]
fn a_replaced_token_is_asked_to_sign_in_and_does_not_become_a_guest() {
    let sandbox = Sandbox::new();
    let server = Server::with_settings(&sandbox, &(user("ada", "") + GUESTS), "");
    let browser = server.with_header("Cookie", &sign_in(&server, &token("ada"), ""));
    server.reload(&sandbox, &(text(&sandbox.json("user add ada")["toml"]).to_owned() + GUESTS));
    let refusal = browser.ask("GET", "/api/records");
    assert_eq!((refusal.status, &refusal.json()["error"]["code"]), (401, &json!("stale_token")));
}

#[test]
fn a_new_token_changes_nothing_else() {
    let sandbox = Sandbox::new();
    for entry in [user("root", "role = 'operator'\ndaily_usd = 2\nmax_sessions = 3"), user("root", "id = 'x'")] {
        sandbox.write("config/local.toml", &entry);
        let [mut before, mut after] = [&entry, text(&sandbox.json("user add Root")["toml"])].map(|entry| {
            let mut user = toml::from_str::<Value>(entry).unwrap()["users"]["root"].take();
            user["role"] = user.get("role").cloned().unwrap_or(json!("user"));
            user["daily_usd"] = json!(user["daily_usd"].as_f64());
            user
        });
        assert_ne!(before["token_sha256"].take(), after["token_sha256"].take());
        assert_eq!(before, after);
    }
}

#[test]
fn a_name_keeps_its_account_for_the_same_person_and_is_empty_for_a_new_one() {
    let (sandbox, model) = (Sandbox::new(), Model::start(by_words));
    let root = user("root", "role = 'operator'");
    let mut server = Server::with_settings(&sandbox, &(root.clone() + &user("ada", "")), &model.settings());
    let mut token = token("ada");
    // With the entry that the command makes for these settings, or with one typed by hand, which has no id.
    let entry = |settings: &str, by_hand: bool| {
        sandbox.write("config/local.toml", settings);
        let added = sandbox.json("user add ada");
        let lines = text(&added["toml"]).lines().filter(|line| !(by_hand && line.starts_with("id")));
        (root.clone() + &lines.collect::<Vec<_>>().join("\n"), text(&added["token"]).to_owned())
    };
    let mut settings = root.clone() + &user("ada", "");
    let changes = ["new token", "seen to go", "restart", "new token", "swapped", "back again"];
    for (round, change) in changes.into_iter().enumerate() {
        let ada = server.with_header("Authorization", &format!("Bearer {token}"));
        let mut tab = ada.tab("flight?brain=mock");
        tab.say("start").next("decision");
        let record = ada.record();
        let shared = format!("/api/records/{record}?share={}", ada.share(&format!("records/{record}")));
        match change {
            "new token" => (settings, token) = entry(&settings, false),
            "swapped" | "restart" => (settings, token) = entry(&root, false),
            "seen to go" => {
                server.reload(&sandbox, &root);
                (settings, token) = entry(&root, true);
            }
            _ => drop(server.reload(&sandbox, &root)),
        }
        if change == "restart" {
            server.stop();
            server = Server::with_settings(&sandbox, &settings, &model.settings());
        } else {
            server.reload(&sandbox, &settings);
        }
        let (now, is_same) = (
            server.with_header("Authorization", &format!("Bearer {token}")),
            ["new token", "back again"].contains(&change),
        );
        let has = [
            now.ids("/api/records").contains(&record),
            !now.ids("/api/records").is_empty(),
            !now.ids("/api/sessions?closed=true").is_empty(),
            now.json("/api/me")["account"]["today_usd"] != 0.0,
            server.get(&shared).status == 200,
        ];
        assert_eq!(has, [is_same; 5], "{change}");
        let kept = || server.user("root").ids("/api/records").len();
        eventually("the operator has every run", || (kept() == 2 * (round + 1)).then_some(()));
    }
}
