//! The published nginx configuration, with only its addresses and paths changed, in front of two nodes.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::sync::Arc;

use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::{Value, json};
use tungstenite::{ClientRequestBuilder, HandshakeError, WebSocket};

use crate::support::*;

type Socket = WebSocket<StreamOwned<ClientConnection, TcpStream>>;

struct Nginx {
    child: Child,
    port: u16,
    tls: Arc<ClientConfig>,
}

impl Nginx {
    fn start(sandbox: &Sandbox, nodes: &[Server; 2]) -> Self {
        let dir = sandbox.path("").display().to_string();
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=sim.test -keyout privkey.pem \
            -out fullchain.pem -addext subjectAltName=DNS:sim.test -addext basicConstraints=CA:FALSE";
        let made = Command::new("openssl").current_dir(&dir).args(request.split(' ')).output().expect("needs openssl");
        assert!(made.status.success(), "{made:?}");
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let site = include_str!("../../config/deploy/nginx.conf")
            .replace("10.0.0.11:8322", &nodes[0].address)
            .replace("10.0.0.12:8322", &nodes[1].address)
            .replace("listen 443", &format!("listen 127.0.0.1:{port}"))
            .replace("/etc/ssl/jevsim/", &dir)
            .replace("/var/log/nginx/", &dir);
        let spools =
            ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {dir};"));
        let main =
            format!("daemon off; master_process off; pid {dir}pid; events {{}} http {{ {}\n{site} }}", spools.concat());
        sandbox.write("nginx.conf", main);
        let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
        let args = ["-c", &format!("{dir}nginx.conf"), "-e", &format!("{dir}error.log")];
        let child = Command::new("nginx").env("PATH", path).args(args).spawn().expect("needs nginx");

        let mut roots = RootCertStore::empty();
        roots.add(CertificateDer::from_pem_file(sandbox.path("fullchain.pem")).unwrap()).unwrap();
        #[allow(deprecated, reason = "ring is the provider that jevsim builds with")]
        let tls = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let tls = tls.with_safe_default_protocol_versions().unwrap();
        let mut nginx = Self { child, port, tls: tls.with_root_certificates(roots).with_no_client_auth().into() };
        eventually("nginx listens", || {
            assert_eq!(nginx.child.try_wait().unwrap(), None, "nginx did not start");
            TcpStream::connect(("127.0.0.1", port)).ok()
        });
        nginx
    }

    fn connect(&self) -> StreamOwned<ClientConnection, TcpStream> {
        let stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        StreamOwned::new(ClientConnection::new(self.tls.clone(), "sim.test".try_into().unwrap()).unwrap(), stream)
    }

    /// Sends the head of a request alone.
    fn status(&self, route: &str, headers: &[(&str, String)]) -> u16 {
        let lines = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect::<Vec<_>>().concat();
        let (mut stream, mut reply) = (self.connect(), [0; 12]);
        write!(stream, "{route} HTTP/1.1\r\nHost: sim.test\r\n{lines}\r\n").unwrap();
        stream.read_exact(&mut reply).unwrap();
        str::from_utf8(&reply[9..]).unwrap().parse().unwrap()
    }

    /// The socket and its `hello`, or the status of the refusal.
    fn open(&self, target: &str, headers: &[(&str, String)]) -> Result<(Socket, Value), u16> {
        let site = format!("sim.test:{}", self.port);
        let request = ClientRequestBuilder::new(format!("wss://{site}/ws/{target}").parse().unwrap());
        let request = request.with_header("Origin", format!("https://{site}"));
        let request = headers.iter().fold(request, |request, (name, value)| request.with_header(*name, value));
        match tungstenite::client(request, self.connect()) {
            Ok((mut socket, _)) => Ok(next(&mut socket, "hello").map(|hello| (socket, hello)).unwrap()),
            Err(HandshakeError::Failure(tungstenite::Error::Http(response))) => Err(response.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }
}

impl Drop for Nginx {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// `None` if the connection ends first.
fn next(socket: &mut Socket, kind: &str) -> Option<Value> {
    loop {
        let message: Value = serde_json::from_slice(&socket.read().ok()?.into_data()).unwrap_or_default();
        if message["type"] == kind {
            return Some(message);
        }
    }
}

#[test]
fn nginx_pins_each_user_to_a_node_and_one_node_outlives_the_other() {
    let names: Vec<String> = (0..30).map(|number| format!("user{number}")).collect();
    let users: String = names.iter().map(|name| user(name, "")).collect();
    let sandboxes = [(); 3].map(|()| Sandbox::new());
    let nodes =
        [0, 1].map(|node| Server::with_settings(&sandboxes[node], &users, "--set server.allowed_hosts=sim.test"));
    let nginx = Nginx::start(&sandboxes[2], &nodes);
    let bearer = |name: &str| ("Authorization", format!("Bearer {}", token(name)));
    let cookie = |name: &str| ("Cookie", format!("jevsim={}", token(name)));
    let counts = |name: &str| nodes.each_ref().map(|node| node.user(name).ids("/api/sessions").len());
    assert_eq!(nginx.open("flight", &[]).err(), Some(401));

    let mut residents = [None, None];
    for name in &names {
        let tabs = [bearer(name), cookie(name)].map(|header| nginx.open("flight?map=hop", &[header]).unwrap());
        let node = counts(name).iter().position(|&count| count == 2).expect("both tabs are on one node");
        residents[node] = Some((name.as_str(), tabs));
    }
    let [(stays, [(mut kept, hello), _]), (goes, [(mut lost, lost_hello), _])] =
        residents.map(|user| user.expect("each node has users"));

    let _mixed = nginx.open("flight", &[bearer(stays), cookie(goes)]).unwrap();
    assert_eq!(nginx.open(&format!("flight?SHARE={goes}.x"), &[bearer(stays)]).err(), Some(401));
    assert_eq!(counts(stays)[1], 0, "a user must not be able to pick their node");
    let session = hello["session"].as_str().unwrap();
    let key = nodes[0].user(stays).share(&format!("sessions/{session}"));
    let (mut watcher, _) = nginx.open(&format!("flight?watch={session}&share={key}"), &[cookie(goes)]).unwrap();

    for socket in [&mut kept, &mut lost] {
        socket.send(json!({ "type": "start" }).to_string().into()).unwrap();
        next(socket, "decision").unwrap();
    }
    nodes[1].signal("KILL");
    assert_eq!(next(&mut lost, "reset"), None);
    assert_eq!(nginx.open("flight", &[bearer(goes)]).err(), Some(502));
    let resume = lost_hello["resume"].as_str().unwrap();
    let (lost_key, referrer) = (format!("{goes}.x.secret"), ("Referer", format!("https://sim.test/?share={key}")));
    assert_eq!(nginx.open(&format!("flight?resume={resume}"), &[cookie(goes), referrer]).err(), Some(502));
    assert_eq!(nginx.open(&format!("flight?watch=x&share={lost_key}"), &[]).err(), Some(502));
    for socket in [&mut kept, &mut watcher] {
        assert_eq!(next(socket, "ended").unwrap()["result"]["outcome"], "completed");
    }
    assert!(nginx.open("flight", &[bearer(stays)]).is_ok());
    let logs = ["jevsim.log", "jevsim.error.log", "error.log"].map(|name| sandboxes[2].path(name));
    let logged = logs.map(|path| std::fs::read_to_string(path).unwrap()).concat();
    assert!(logged.contains(" 502 ") && [&key, resume, &lost_key].iter().all(|secret| !logged.contains(secret)));

    // The node itself takes maps of up to 256 MiB, and needs a guest's cookie when they sign in.
    assert_eq!(nginx.status("POST /api/maps", &[bearer(stays), ("Content-Length", (256 << 20).to_string())]), 403);
    let signed_in = nginx.open("flight", &[cookie(stays)]).unwrap();
    assert_eq!(nginx.status("POST /api/sign-in", &[bearer(stays), cookie(stays)]), 204);
    assert_eq!(next(&mut { signed_in.0 }, "error").unwrap()["code"], "signed_out");
}
