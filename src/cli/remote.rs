//! Asking a running server, which is the only process that can open its database.

use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};
use awc::http::Method;
use bytes::Bytes;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::{Context, Failed};
use crate::http::Request;
use crate::records::MAX_RECORD_BYTES;

const DEADLINE: Duration = Duration::from_secs(180);

#[derive(clap::Args)]
pub struct ServerArg {
    /// The server's address [default: from server.host and server.port]
    #[arg(long, global = true, value_name = "URL", env = "JEVSIM_URL")]
    server: Option<String>,
    /// Your token, for a server with users; others on this machine can see a flag, but not the variable
    #[arg(long, global = true, env = "JEVSIM_TOKEN", hide_env_values = true)]
    token: Option<String>,
}

#[derive(Deserialize, serde::Serialize)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}

pub type Query<'a> = &'a [(&'a str, Option<&'a str>)];

pub struct Remote {
    url: Url,
    token: Option<String>,
}

impl Remote {
    pub fn new(arg: &ServerArg, context: &Context) -> Result<Self> {
        let server = &context.settings.server;
        let host = match server.host.trim_matches(['[', ']']) {
            "0.0.0.0" | "::" => "127.0.0.1".into(),
            host if host.contains(':') => format!("[{host}]"),
            host => host.into(),
        };
        let token = arg.token.as_deref().map(str::trim).filter(|token| !token.is_empty()).map(String::from);
        ensure!(
            token.iter().all(|token| token.bytes().all(|byte| byte.is_ascii_graphic())),
            "the token has spaces or odd characters in it; paste it again"
        );
        Ok(Self { token, ..Self::at(&arg.server.clone().unwrap_or(format!("{host}:{}", server.port)))? })
    }

    pub fn at(address: &str) -> Result<Self> {
        let url = Url::parse(&if address.contains("://") { address.into() } else { format!("http://{address}") });
        let url = url.ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        Ok(Self { url: url.context("--server takes an address such as http://127.0.0.1:8322")?, token: None })
    }

    /// Gives the status and the body of a success.
    pub async fn send(&self, method: Method, path: &[&str], query: Query<'_>, body: Vec<u8>) -> Result<(u16, Bytes)> {
        let mut url = self.url.clone();
        url.path_segments_mut().map_err(|()| anyhow!("--server is not an address"))?.pop_if_empty().extend(path);
        url.query_pairs_mut().extend_pairs(query.iter().filter_map(|&(name, value)| Some((name, value?))));
        let exchange = async {
            let request = Request::new(method, url.as_str(), body).header("Content-Type", "application/json");
            let mut response = request.bearer(self.token.as_deref()).send().await?;
            anyhow::Ok((response.status(), response.body(2 * MAX_RECORD_BYTES).await?))
        };
        let answered = tokio::time::timeout(DEADLINE, exchange).await.unwrap_or_else(|_| Err(anyhow!("no answer")));
        let origin = self.url.origin().ascii_serialization();
        let (status, body) = answered.map_err(|cause| {
            Failed::because(format!("cannot reach a server at {origin} ({cause}); start `jevsim`, or give --server"))
        })?;
        if status.is_success() {
            return Ok((status.as_u16(), body));
        }
        let error: Value = serde_json::from_slice(&body).unwrap_or_default();
        match error["error"]["message"].as_str() {
            Some(message) if status.is_client_error() => Err(anyhow!(message.to_owned())),
            Some(message) => Err(Failed::because(message)),
            None => Err(Failed::because(format!("{origin} answered {status}; is it a jevsim server?"))),
        }
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &[&str], query: Query<'_>) -> Result<T> {
        let (_, body) = self.send(Method::GET, path, query, Vec::new()).await?;
        serde_json::from_slice(&body)
            .map_err(|error| Failed::because(format!("that is not a jevsim server's answer: {error}")))
    }

    /// Follows a list's pages, up to `limit` items.
    pub async fn list<T: DeserializeOwned>(&self, path: &[&str], query: Query<'_>, limit: usize) -> Result<Page<T>> {
        let mut all = Page { items: Vec::new(), next: None };
        loop {
            let wanted = (limit - all.items.len()).min(1000).to_string();
            let paging = [("limit", Some(wanted.as_str())), ("after", all.next.as_deref())];
            let page: Page<T> = self.get(path, &[query, &paging].concat()).await?;
            all.items.extend(page.items);
            all.next = page.next;
            if all.next.is_none() || all.items.len() >= limit {
                return Ok(all);
            }
        }
    }
}

/// As `2026-01-31 12:00:00`, in UTC.
pub fn utc(at_ms: u64) -> String {
    jiff::Timestamp::from_millisecond(at_ms as i64).unwrap_or_default().strftime("%F %T").to_string()
}
