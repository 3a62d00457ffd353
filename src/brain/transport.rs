//! Sends requests to models, on a thread that does nothing else.
//!
//! A thread that also steps worlds would read a reply late when it is busy, and that would count as the model's time.

use std::sync::LazyLock;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::join_all;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::stopwatch::Stopwatch;
use crate::config::Key;
use crate::http;

const MAX_REPLY_BYTES: usize = 1 << 20;

static ROUNDS: LazyLock<mpsc::UnboundedSender<Round>> = LazyLock::new(|| {
    let (rounds, mut incoming) = mpsc::unbounded_channel::<Round>();
    let serve = async move {
        while let Some(round) = incoming.recv().await {
            actix::spawn(round.run());
        }
    };
    let thread = std::thread::Builder::new().name("model-calls".into());
    thread.spawn(|| actix::System::new().block_on(serve)).expect("a thread can be started");
    rounds
});

pub struct Post {
    pub url: String,
    pub key: Option<Key>,
    pub body: String,
    pub needs_new_connection: bool,
}

pub struct Response {
    pub status: u16,
    pub retry_after: Option<Duration>,
    /// OpenAI's `x-should-retry`.
    pub should_retry: Option<bool>,
    pub body: Result<Bytes, http::Error>,
}

pub enum NoResponse {
    Failed(http::Error),
    TimedOut { may_have_arrived: bool },
}

/// Requests that go out together.
struct Round {
    posts: Vec<Post>,
    time_left: Duration,
    stopwatch: Stopwatch,
    done: oneshot::Sender<Vec<Result<Response, NoResponse>>>,
}

/// The stopwatch runs for as long as any of the requests is out. Dropping the future closes their connections.
pub async fn send_all(
    posts: Vec<Post>,
    time_left: Duration,
    stopwatch: &Stopwatch,
) -> Vec<Result<Response, NoResponse>> {
    let (done, responses) = oneshot::channel();
    ROUNDS.send(Round { posts, time_left, stopwatch: stopwatch.clone(), done }).ok();
    responses.await.expect("the thread for model calls never ends")
}

impl Round {
    async fn run(mut self) {
        self.stopwatch.start();
        let responses = tokio::select! {
            biased;
            () = self.done.closed() => return,
            responses = join_all(self.posts.into_iter().map(|post| post.send(self.time_left))) => responses,
        };
        self.stopwatch.stop();
        self.done.send(responses).ok();
    }
}

impl Post {
    async fn send(self, time_left: Duration) -> Result<Response, NoResponse> {
        let request = http::Request::post(&self.url, "application/json", self.body);
        let request = request.header("Accept", "application/json").bearer(self.key.as_ref().map(Key::reveal));
        if self.needs_new_connection {
            request.on_new_connection();
        }
        let fetch = async { Ok(Response::read(request.send_once().await?, MAX_REPLY_BYTES).await) };
        match timeout(time_left, fetch).await {
            Ok(fetched) => fetched.map_err(NoResponse::Failed),
            Err(_) => Err(NoResponse::TimedOut { may_have_arrived: request.may_have_arrived() }),
        }
    }
}

impl Response {
    pub async fn read(mut response: http::Response, max_bytes: usize) -> Self {
        let should_retry = response.headers().get("x-should-retry").and_then(|value| value.to_str().ok()?.parse().ok());
        let (status, retry_after) = (response.status().as_u16(), response.retry_after());
        Self { status, retry_after, should_retry, body: response.body(max_bytes).await }
    }
}
