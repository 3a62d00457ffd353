//! One request, and its answer.

use std::cell::Cell;
use std::convert::Infallible;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use actix_http::encoding::Decoder;
use actix_http::{Payload, body::SizedStream};
use awc::ClientResponse;
use awc::http::header::HeaderMap;
use awc::http::{Method, StatusCode};
use bytes::{Bytes, BytesMut};
use futures_util::{StreamExt, stream};

use super::error::Error;
use super::route::Route;

pub struct Request {
    method: Method,
    url: String,
    headers: Vec<(&'static str, String)>,
    body: Bytes,
    went_out: Rc<Cell<bool>>,
    needs_new_connection: Cell<bool>,
}

impl Request {
    pub fn new(method: Method, url: &str, body: impl Into<Bytes>) -> Self {
        let (went_out, needs_new_connection) = Default::default();
        Self { method, url: url.into(), headers: Vec::new(), body: body.into(), went_out, needs_new_connection }
    }

    pub fn get(url: &str) -> Self {
        Self::new(Method::GET, url, Bytes::new())
    }

    pub fn post(url: &str, content_type: &str, body: impl Into<Bytes>) -> Self {
        Self::new(Method::POST, url, body).header("Content-Type", content_type)
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn bearer(self, key: Option<&str>) -> Self {
        key.iter().fold(self, |request, key| request.header("Authorization", format!("Bearer {key}")))
    }

    /// Keeps every later sending of this request off the connections that were kept alive.
    pub fn on_new_connection(&self) -> &Self {
        self.needs_new_connection.set(true);
        self
    }

    /// False if the latest sending provably sent nothing. That holds for one that was cancelled, too.
    pub fn may_have_arrived(&self) -> bool {
        self.went_out.get()
    }

    /// Sends the request, and sends it again on a new connection if a kept one turns out to be closed.
    pub async fn send(&self) -> Result<Response, Error> {
        match self.send_once().await {
            Err(Error::Stale) => self.on_new_connection().send_once().await,
            outcome => outcome,
        }
    }

    /// For a caller that pays for each sending, and so deals with `Error::Stale` itself.
    pub async fn send_once(&self) -> Result<Response, Error> {
        self.went_out.set(false);
        let route = Route::to(&self.url)?;
        let mut request = route.request(self.method.clone(), !self.needs_new_connection.get())?;
        for (name, value) in &self.headers {
            request = request.insert_header((*name, value.as_str()));
        }
        let sending = if self.body.is_empty() {
            self.went_out.set(true);
            if self.method == Method::GET { request.send() } else { request.send_body(()) }
        } else {
            // awc asks for the body once it has a connection, and writes nothing before then.
            let (went_out, body) = (self.went_out.clone(), self.body.clone());
            let chunks = stream::once(async move {
                went_out.set(true);
                Ok::<_, Infallible>(body)
            });
            request.send_body(SizedStream::new(self.body.len() as u64, chunks))
        };
        let outcome = sending.await.map_err(Error::from).and_then(|response| match route.forwarding_proxy() {
            Some(proxy) if response.status() == StatusCode::PROXY_AUTHENTICATION_REQUIRED => Err(proxy.refused(407)),
            _ => Ok(Response(response)),
        });
        self.went_out.set(!outcome.as_ref().is_err_and(Error::was_unsent));
        outcome
    }
}

pub struct Response(ClientResponse<Decoder<Payload>>);

impl Response {
    pub fn status(&self) -> StatusCode {
        self.0.status()
    }

    pub fn headers(&self) -> &HeaderMap {
        self.0.headers()
    }

    pub fn retry_after(&self) -> Option<Duration> {
        retry_after(self.headers())
    }

    /// The whole body, decompressed.
    pub async fn body(&mut self, max_bytes: usize) -> Result<Bytes, Error> {
        self.body_with_progress(max_bytes, |_| {}).await
    }

    /// Tells `progress` how many bytes have come so far.
    pub async fn body_with_progress(&mut self, max_bytes: usize, progress: impl Fn(usize)) -> Result<Bytes, Error> {
        let mut body = BytesMut::new();
        while let Some(chunk) = self.0.next().await {
            let chunk = chunk.map_err(|_| Error::CutOff)?;
            if body.len() + chunk.len() > max_bytes {
                return Err(Error::TooLarge);
            }
            body.extend_from_slice(&chunk);
            progress(body.len());
        }
        Ok(body.freeze())
    }
}

/// How long the server asks to be left alone.
fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = |text: &str, unit_s: f64| Duration::try_from_secs_f64(text.parse::<f64>().ok()? * unit_s).ok();
    let date =
        |text: &str| Some(httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).unwrap_or_default());
    let precise = header("retry-after-ms").and_then(|text| seconds(text, 0.001));
    precise.or_else(|| header("retry-after").and_then(|text| seconds(text, 1.0).or_else(|| date(text))))
}
