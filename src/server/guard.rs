//! Keeps other sites out: by Host against DNS rebinding, and by Origin against their scripts.

use actix_web::HttpRequest;
use actix_web::http::{StatusCode, header};
use url::{Host, Url};

use super::error::{ApiError, ApiResult};
use crate::config::Settings;

pub fn keep_other_sites_out(request: &HttpRequest, settings: &Settings) -> ApiResult<()> {
    let text = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let forbid = |code, message| Err(ApiError::new(StatusCode::FORBIDDEN, code, message));
    let host = text(header::HOST).unwrap_or_default();
    if !site(&format!("http://{host}")).is_some_and(|site| is_our_name(&site, settings)) {
        let message = if settings.is_private() {
            "This server answers only to localhost and 127.0.0.1. To share it, add users: see docs/operating.md."
        } else {
            "This server does not answer to that name. Its operator can add it to `server.allowed_hosts`."
        };
        return forbid("bad_host", message);
    }
    if text(header::ORIGIN).is_some_and(|origin| !site(origin).is_some_and(|site| is_our_page(&site, host, settings))) {
        let message = "This server takes requests only from its own pages, and from `server.allowed_origins`.";
        return forbid("bad_origin", message);
    }
    Ok(())
}

fn site(url: &str) -> Option<Url> {
    Url::parse(url).ok().filter(|url| url.username().is_empty() && url.has_host())
}

fn is_loopback(site: &Url) -> bool {
    match site.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        _ => site.domain() == Some("localhost"),
    }
}

/// Rebinding needs a name, so a shared server answers to any address.
fn is_our_name(site: &Url, settings: &Settings) -> bool {
    let mut names = settings.server.allowed_hosts.iter().chain([&settings.server.host]);
    is_loopback(site) || !settings.is_private() && site.domain().is_none_or(|domain| names.any(|name| name == domain))
}

fn is_our_page(page: &Url, host: &str, settings: &Settings) -> bool {
    let is_same = |own: Url| {
        own.origin() == page.origin()
            || is_loopback(&own) && is_loopback(page) && own.port_or_known_default() == page.port_or_known_default()
    };
    site(&format!("{}://{host}", page.scheme())).is_some_and(is_same)
        || settings.server.allowed_origins.contains(&page.origin().ascii_serialization())
}
