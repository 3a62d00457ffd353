//! Servers that bend HTTP, written byte by byte on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use futures_util::FutureExt;

use super::proxy::Proxy;
use super::{Error, Request};

const OK: &str = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";

/// Each connection answers its requests with one list of replies, and then closes. An empty reply reads the request
/// and says nothing. The receiver gets the number of the connection on which each request came.
fn server(connections: &[&[&str]]) -> (String, mpsc::Receiver<usize>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (url, (seen, requests)) = (format!("http://{}/", listener.local_addr().unwrap()), mpsc::channel());
    let scripts: Vec<Vec<String>> = connections.iter().map(|all| all.iter().map(|&one| one.into()).collect()).collect();
    std::thread::spawn(move || {
        for (number, (replies, socket)) in scripts.into_iter().zip(listener.incoming()).enumerate() {
            let (mut socket, seen) = (BufReader::new(socket.unwrap()), seen.clone());
            std::thread::spawn(move || {
                for reply in replies {
                    if !socket.by_ref().lines().map_while(Result::ok).any(|line| line == "question") {
                        return;
                    }
                    seen.send(number).ok();
                    // Small pieces make heads arrive in parts.
                    reply.as_bytes().chunks(7).for_each(|piece| _ = socket.get_mut().write_all(piece));
                }
            });
        }
    });
    (url, requests)
}

fn question(url: &str) -> Request {
    Request::post(url, "text/plain", "question\n")
}

async fn answer(url: &str) -> Result<String, Error> {
    Ok(String::from_utf8(question(url).send().await?.body(100).await?.into()).unwrap())
}

#[actix::test]
async fn a_request_on_a_closing_connection_is_sent_again_on_a_new_one() {
    for farewell in ["", "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n\r\n"] {
        let (url, requests) = server(&[&[OK, OK, farewell], &[OK]]);
        for _ in 0..3 {
            assert_eq!(answer(&url).await.unwrap(), "ok");
        }
        assert_eq!(Vec::from_iter(requests.try_iter()), [0, 0, 0, 1]);
    }
}

#[actix::test]
async fn only_a_kept_connection_that_says_nothing_is_stale() {
    let (url, _) = server(&[&[""], &[OK, "HTTP/1.1 2"], &[OK, ""]]);
    let (request, mut outcomes) = (question(&url), Vec::new());
    for _ in 0..5 {
        outcomes.push(async { request.send_once().await?.body(100).await }.await.err());
        assert!(request.may_have_arrived());
    }
    assert_eq!(outcomes, [Some(Error::CutOff), None, Some(Error::CutOff), None, Some(Error::Stale)]);
}

#[actix::test]
async fn a_request_that_got_no_connection_was_not_sent() {
    // A bound socket that does not listen refuses connections, and keeps its port from other tests.
    let deaf = socket2::Socket::new(socket2::Domain::IPV4, socket2::Type::STREAM, None).unwrap();
    deaf.bind(&std::net::SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
    let request = question(&format!("http://{}/", deaf.local_addr().unwrap().as_socket().unwrap()));
    assert_eq!((request.send().await.err(), request.may_have_arrived()), (Some(Error::Refused), false));

    // Nothing answers the TLS handshake here, so the request is cancelled before it goes out.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let request = question(&format!("https://{}/", silent.local_addr().unwrap()));
    assert!(request.send().now_or_never().is_none() && !request.may_have_arrived());
    assert_eq!(question("ftp://127.0.0.1/").send().await.err(), Some(Error::BadAddress));
}

#[actix::test]
async fn every_lawful_shape_of_answer_is_read_and_no_other() {
    let hinted = format!("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n{OK}");
    for (reply, expected) in [
        (&*hinted, Ok("ok")),
        ("HTTP/1.1 200 OK\r\n\r\nto the end", Ok("to the end")),
        ("HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200\nConnection: keep-alive\n\nto the end", Ok("to the end")),
        ("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n", Ok("ok")),
        ("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nshort", Err(Error::CutOff)),
        ("HTTP/1.1 100 Continue\r\n\r\n", Err(Error::CutOff)),
        (&format!("HTTP/1.1 200 OK\r\n\r\n{}", "x".repeat(101)), Err(Error::TooLarge)),
        ("SSH-2.0-OpenSSH\r\n", Err(Error::NotHttp)),
    ] {
        assert_eq!(answer(&server(&[&[reply]]).0).await, expected.map(String::from), "{reply}");
    }
}

#[actix::test]
async fn a_connection_is_kept_after_100_continue_but_not_after_http_1_0() {
    let (old, continued) = (OK.replace("1.1", "1.0"), format!("HTTP/1.1 100 Continue\r\n\r\n{OK}"));
    let (url, requests) = server(&[&[&continued, &old, ""], &[OK]]);
    for _ in 0..3 {
        assert_eq!(answer(&url).await.unwrap(), "ok");
    }
    assert_eq!(Vec::from_iter(requests.try_iter()), [0, 0, 1]);
}

/// The variable that decides the proxy, or "direct". Nothing is contacted.
fn chosen(url: &str, variables: &[(&str, &str)]) -> String {
    let environment = |name: &str| variables.iter().find(|pair| pair.0 == name).map(|pair| pair.1.to_owned());
    match Proxy::for_url(&url.parse().unwrap(), environment) {
        Ok(proxy) => proxy.map_or("direct".into(), |proxy| proxy.variable),
        Err(error) => error.to_string(),
    }
}

#[test]
fn the_proxy_variables_are_read_as_curl_reads_them() {
    let all =
        [("HTTPS_PROXY", "a:1"), ("https_proxy", " "), ("http_proxy", "b:1"), ("HTTP_PROXY", "c"), ("ALL_PROXY", "d")];
    assert_eq!(chosen("https://api.test", &all), "HTTPS_PROXY");
    assert_eq!(chosen("http://api.test", &all), "http_proxy");
    assert_eq!(chosen("https://api.test", &all[1..]), "ALL_PROXY");
    assert_eq!(chosen("http://api.test", &all[..2]), "direct");
    for host in ["localhost:1", "LOCALHOST.", "a.localhost", "127.8.0.1", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0"] {
        assert_eq!(chosen(&format!("http://{host}"), &all), "direct", "{host}");
    }
    let refusal = chosen("https://api.test", &[("ALL_PROXY", "socks5://me:secret@a:1")]);
    assert!(refusal.contains("ALL_PROXY does not name an HTTP proxy") && !refusal.contains("secret"));
}

#[test]
fn no_proxy_takes_domains_networks_and_ports() {
    let list = "Corp.test, .lab.test,*.home.test one.test:8443,,192.0.2.0/24,198.51.100.7,[2001:db8::1]:443";
    let is_direct =
        |host: &str, list| chosen(&format!("https://{host}"), &[("HTTPS_PROXY", "p"), ("NO_PROXY", list)]) == "direct";
    for host in ["corp.test", "a.corp.test", "lab.test", "a.home.test", "one.test:8443", "192.0.2.9", "[2001:db8::1]"] {
        assert!(is_direct(host, list), "{host}");
    }
    for host in ["notcorp.test", "corp.test.other.test", "one.test", "198.51.100.70", "[2001:db8::2]"] {
        assert!(!is_direct(host, list) && is_direct(host, "*"), "{host}");
    }
}
