use std::net::TcpStream;
use std::time::Instant;

use serde_json::{Value, json};
use tungstenite::{ClientRequestBuilder, Message, WebSocket};

use super::PATIENCE;

/// A WebSocket client. Dropping it drops the connection; `close` says goodbye first.
pub struct Tab {
    pub socket: WebSocket<TcpStream>,
    pub hello: Value,
    /// Every message read so far.
    pub seen: Vec<Value>,
}

impl Tab {
    pub fn open(address: &str, target: &str, headers: &[(&str, &str)]) -> Self {
        let stream = TcpStream::connect(address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let request = ClientRequestBuilder::new(format!("ws://{address}/ws/{target}").parse().unwrap());
        let request = headers.iter().fold(request, |request, &(name, value)| request.with_header(name, value));
        let socket = tungstenite::client(request, stream).unwrap().0;
        let mut tab = Self { socket, hello: Value::Null, seen: Vec::new() };
        tab.hello = tab.read().unwrap();
        let frame = tab.read().unwrap();
        assert_eq!([&tab.hello["type"], &frame["type"]], ["hello", "frame"]);
        tab
    }

    pub fn session(&self) -> &str {
        self.hello["session"].as_str().unwrap()
    }

    pub fn send(&mut self, message: Value) -> &mut Self {
        self.socket.send(Message::text(message.to_string())).unwrap();
        self
    }

    /// Sends a message that has only a type.
    pub fn say(&mut self, kind: &str) -> &mut Self {
        self.send(json!({ "type": kind }))
    }

    pub fn start_fast(&mut self) -> &mut Self {
        self.send(json!({ "type": "set_speed", "speed": 4 })).say("start")
    }

    /// `None` once the connection has ended.
    pub fn read(&mut self) -> Option<Value> {
        loop {
            if let Message::Text(text) = self.socket.read().ok()? {
                self.seen.push(serde_json::from_str(&text).unwrap());
                return self.seen.last().cloned();
            }
        }
    }

    #[track_caller]
    pub fn until(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        let began = Instant::now();
        while let Some(message) = self.read().filter(|_| began.elapsed() < PATIENCE) {
            if wanted(&message) {
                return message;
            }
        }
        let last: Vec<String> =
            self.seen.iter().rev().take(5).map(|message| format!("{:.300}", message.to_string())).collect();
        panic!("the message never came; the last were {last:#?}");
    }

    #[track_caller]
    pub fn next(&mut self, kind: &str) -> Value {
        self.until(|message| message["type"] == kind)
    }

    #[track_caller]
    pub fn status(&mut self, status: &str) -> Value {
        self.until(|message| message["type"] == "frame" && message["status"] == status)
    }

    pub fn all(&self, kind: &str) -> Vec<&Value> {
        self.seen.iter().filter(|message| message["type"] == kind).collect()
    }

    pub fn read_to_end(&mut self) {
        while self.read().is_some() {}
    }

    pub fn close(mut self) {
        self.socket.close(None).unwrap();
        self.read_to_end();
    }
}
