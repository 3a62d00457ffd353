//! Outgoing calls through a proxy on loopback. The hosts end in `.test`, and only the proxy ever sees their names.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use crate::maps::TOWN;
use crate::support::{Sandbox, assert_says};

/// Gives each connection the next of `replies`. The receiver gets each request's head, and then the first byte after it.
fn proxy(replies: &[&str]) -> (String, mpsc::Receiver<(String, u8)>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, (seen, requests)) = (listener.local_addr().unwrap().to_string(), mpsc::channel());
    let replies: Vec<String> = replies.iter().map(|&reply| reply.into()).collect();
    std::thread::spawn(move || {
        for (reply, socket) in replies.into_iter().zip(listener.incoming()) {
            let mut socket = BufReader::new(socket.unwrap());
            let head: Vec<_> =
                socket.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            socket.get_mut().write_all(reply.as_bytes()).unwrap();
            socket.get_mut().shutdown(std::net::Shutdown::Write).unwrap();
            let mut rest = Vec::new();
            socket.read_to_end(&mut rest).ok();
            seen.send((head.join("\n").to_lowercase(), rest.first().copied().unwrap_or_default())).ok();
        }
    });
    (address, requests)
}

fn downloading_from(mirror: &str, variable: &str, proxy: &str) -> Sandbox {
    Sandbox::new().with_env("JEVSIM_OSM__OVERPASS_URLS", mirror).with_env(variable, proxy)
}

#[test]
fn a_plain_request_goes_to_the_proxy_with_its_whole_address() {
    let town = format!("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n\r\n{TOWN}");
    let (address, requests) = proxy(&[&town, &town]);
    let sandbox = downloading_from("http://mirror.test/api?key=1", "http_proxy", &format!("me:p%40ss@{address}"));
    assert_eq!(sandbox.json("map import kitsilano")["signals"], 1);
    let expected =
        ["post http://mirror.test/api?key=1 http/1.1", "host: mirror.test", "authorization: basic bwu6cebzcw=="];
    assert_says(requests.recv().unwrap().0, &expected);

    // The same listener, now as a server on loopback, gets the request directly.
    downloading_from(&format!("http://{address}/api"), "http_proxy", "127.0.0.1:0").json("map import kitsilano");
    assert_says(requests.recv().unwrap().0, &["post /api http/1.1"]);
}

#[test]
fn an_encrypted_request_goes_through_a_tunnel_and_a_refusal_names_the_variable() {
    const TLS_HANDSHAKE: u8 = 22;
    let (address, requests) = proxy(&["HTTP/1.1 200 Connection established\r\n\r\n", "HTTP/1.1 407 Who?\r\n\r\n"]);
    let sandbox = downloading_from("https://mirror.test/api", "HTTPS_PROXY", &format!("http://me:secret@{address}"));
    assert_says(sandbox.run("map import kitsilano").exited(1).stderr, &["mirror.test: TLS failed"]);
    let (head, first_byte) = requests.recv().unwrap();
    assert_says(head, &["connect mirror.test:443 http/1.1", "proxy-authorization: basic"]);
    assert_eq!(first_byte, TLS_HANDSHAKE);

    let refused = sandbox.run("map import kitsilano").exited(1).stderr;
    assert_says(&refused, &["the proxy in HTTPS_PROXY", "name and password"]);
    assert!(!refused.contains("secret"));
}
