//! Keeps other sites out of a server on loopback: by Host against DNS rebinding, and by Origin against their scripts.

use actix_web::body::MessageBody;
use actix_web::dev::{ServiceRequest, ServiceResponse};
use actix_web::http::{StatusCode, header};
use actix_web::middleware::Next;
use url::{Host, Url};

use super::error::ApiError;

pub async fn keep_other_sites_out(
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    let text = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let forbid = |code, message| Err(ApiError::new(StatusCode::FORBIDDEN, code, message).into());
    let Some(port) = text(header::HOST).and_then(|host| loopback_port(&format!("http://{host}"))) else {
        return forbid("bad_host", "This server answers only to localhost and 127.0.0.1.");
    };
    if text(header::ORIGIN).is_some_and(|origin| loopback_port(origin) != Some(port)) {
        return forbid("bad_origin", "This server takes requests only from its own pages.");
    }
    next.call(request).await
}

fn loopback_port(url: &str) -> Option<u16> {
    let url = Url::parse(url).ok().filter(|url| url.username().is_empty())?;
    let is_loopback = match url.host()? {
        Host::Domain(name) => name == "localhost",
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    };
    url.port_or_known_default().filter(|_| is_loopback)
}
