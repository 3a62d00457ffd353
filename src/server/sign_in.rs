//! Tells who a request is from: by a shared link, a Bearer token, or the cookie that signing in sets.

use std::net::IpAddr;
use std::time::Duration;

use actix_web::http::StatusCode;
use actix_web::http::header::{self, HeaderMap, HeaderValue};
use actix_web::{HttpRequest, HttpResponse, web};
use serde_json::json;
use tokio::time::{sleep, timeout};

use super::attempts::Attempts;
use super::error::{ApiError, ApiResult};
use super::{Sessions, Shared, shares};
use crate::actors::Closure;
use crate::config::{GUESTS, Settings};
use crate::records::Shares;
use crate::services::{ShareKey, SignIn, Visitor, new_secret, sha256_hex};

/// Holds a user's token or a guest's secret, so it outlasts a restart and is good on every node.
const COOKIE: &str = "jevsim";
const COOKIE_LIFE_S: u32 = 30 * 86_400;
/// In a user's cookie, this comes between the token and a random part that tells their browsers apart.
const BROWSER_MARK: &str = ".browser.";
/// How long a request waits for an account's sessions to close and its records to be moved.
const HAND_OVER_DEADLINE: Duration = Duration::from_secs(15);
const LOOK_EVERY: Duration = Duration::from_millis(20);

pub fn routes(config: &mut web::ServiceConfig) {
    config
        .route("/me", web::get().to(me))
        .route("/sign-in", web::post().to(sign_in))
        .route("/sign-in", web::delete().to(sign_out));
}

pub fn needed() -> ApiError {
    let message =
        "Sign in first. A program sends `Authorization: Bearer TOKEN`, and jevsim's commands read JEVSIM_TOKEN.";
    ApiError::new(StatusCode::UNAUTHORIZED, "unauthorized", message)
}

fn bearer(request: &HttpRequest) -> Option<&str> {
    let (scheme, token) = request.headers().get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

fn cookie(request: &HttpRequest) -> Option<&str> {
    let lines = request.headers().get_all(header::COOKIE).filter_map(|line| str::from_utf8(line.as_bytes()).ok());
    let mut pairs = lines.flat_map(|line| line.split(';')).filter_map(|pair| pair.trim().split_once('='));
    pairs.find(|&(name, value)| name == COOKIE && !value.is_empty()).map(|(_, value)| value)
}

fn set_cookie(request: &HttpRequest, value: &str, life_s: u32) -> String {
    let secure = if request.connection_info().scheme() == "https" { "; Secure" } else { "" };
    format!("{COOKIE}={value}; Path=/; Max-Age={life_s}; HttpOnly; SameSite=Strict{secure}")
}

/// The last address that a trusted proxy did not add for another of its kind.
fn client_address(request: &HttpRequest, settings: &Settings) -> Option<IpAddr> {
    let lines = request.headers().get_all("x-forwarded-for").filter_map(|line| line.to_str().ok());
    let mut forwarded: Vec<&str> = lines.flat_map(|line| line.split(',')).collect();
    let mut address = request.peer_addr()?.ip().to_canonical();
    while settings.server.trusted_proxies.contains(&address)
        && let Some(earlier) = forwarded.pop().and_then(|text| text.trim().parse::<IpAddr>().ok())
    {
        address = earlier.to_canonical();
    }
    Some(address)
}

fn share_key(request: &HttpRequest) -> Option<ShareKey> {
    let mut query = url::form_urlencoded::parse(request.query_string().as_bytes());
    query.find(|(name, key)| name == "share" && !key.is_empty()).map(|(_, key)| ShareKey(key.into()))
}

fn is_guest_secret(cookie: &&str) -> bool {
    cookie.split_once('.').is_some_and(|(account, _)| account == GUESTS)
}

/// The browser's sign-in, if it is the cookie that says who the request is from.
pub fn of_browser(request: &HttpRequest, services: &Shared) -> SignIn {
    let counts = bearer(request).is_none() && share_key(request).is_none() && !services.settings().is_private();
    cookie(request).filter(|_| counts).map(|cookie| services.sign_ins.of(cookie)).unwrap_or_default()
}

fn not_ready(message: &str) -> ApiError {
    ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "busy", message)
}

async fn until_handed_over(account: &str, services: &Shared) -> ApiResult<()> {
    let wait = async {
        while services.is_changing_hands(account) {
            sleep(LOOK_EVERY).await;
        }
    };
    let message = "This account is still being set up, perhaps because the disk is full. Try again soon.";
    timeout(HAND_OVER_DEADLINE, wait).await.map_err(|_| not_ready(message))
}

/// Also gives the cookie for a new guest.
pub async fn identify(
    request: &HttpRequest,
    services: &Shared,
    sessions: &Sessions,
) -> ApiResult<(Visitor, Option<String>)> {
    if let Some(key) = share_key(request) {
        until_handed_over(key.account(), services).await?;
        let jobs = request.app_data::<web::Data<super::jobs::Jobs>>().expect("the app has it");
        return Ok((shares::holder_of(key, (services, sessions, jobs)).await?, None));
    }
    let (visitor, cookie) = identify_person(request, services)?;
    until_handed_over(visitor.account(), services).await?;
    Ok((visitor, cookie))
}

fn identify_person(request: &HttpRequest, services: &Shared) -> ApiResult<(Visitor, Option<String>)> {
    let settings = services.settings();
    if settings.is_private() {
        return Ok((Visitor::Local, None));
    }
    let user_with = |token| {
        let attempts = request.app_data::<web::Data<Attempts>>().expect("the app has it");
        let hash = sha256_hex(token);
        attempts.judge(client_address(request, &settings), &hash, Visitor::with_token_sha256(&hash, &settings))
    };
    if let Some(token) = bearer(request) {
        let message = "That token is not known here. Check it, or ask the operator for a new one.";
        let user = user_with(token)?.ok_or_else(|| ApiError::new(StatusCode::UNAUTHORIZED, "unauthorized", message))?;
        return Ok((user, None));
    }
    if let Some(cookie) = cookie(request).filter(|cookie| !is_guest_secret(cookie)) {
        // To go on as a guest would hide their records from them, with no word of why.
        let message = "Your token no longer works here. Sign in with a new one.";
        let stale = ApiError::new(StatusCode::UNAUTHORIZED, "stale_token", message);
        let user = user_with(cookie.rsplit_once(BROWSER_MARK).map_or(cookie, |(token, _)| token))?;
        return Ok((user.ok_or(if settings.guests.enabled { stale } else { needed() })?, None));
    }
    if !settings.guests.enabled {
        return Err(needed());
    }
    if let Some(secret) = cookie(request) {
        return Ok((Visitor::guest(secret), None));
    }
    let secret = new_secret(GUESTS);
    Ok((Visitor::guest(&secret), Some(set_cookie(request, &secret, COOKIE_LIFE_S))))
}

/// What one visitor was shown must not be kept for the next, by a browser or a proxy.
pub fn finish(headers: &mut HeaderMap, cookie: Option<String>) {
    if !headers.contains_key(header::CACHE_CONTROL) {
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    }
    if let Some(cookie) = cookie.and_then(|cookie| cookie.try_into().ok()) {
        headers.append(header::SET_COOKIE, cookie);
    }
}

async fn me(services: Shared, sessions: Sessions, visitor: Visitor) -> HttpResponse {
    let role = match &visitor {
        Visitor::Local => json!("operator"),
        Visitor::User { role, .. } => json!(role),
        Visitor::Guest { .. } => json!("guest"),
        Visitor::ShareHolder(..) => json!("link"),
    };
    let account = super::metrics::account(&services, &sessions, visitor.account());
    HttpResponse::Ok().json(json!({ "role": role, "account": account }))
}

/// Turns the Bearer token that got the request this far into a cookie.
async fn sign_in(request: HttpRequest, services: Shared, sessions: Sessions, visitor: Visitor) -> ApiResult {
    let fits_a_cookie = |token: &&str| token.bytes().all(|byte| byte.is_ascii_graphic() && !br#"",;\"#.contains(&byte));
    let message = "Send `Authorization: Bearer TOKEN`, with a token such as `jevsim user add` makes.";
    let token = bearer(&request).filter(fits_a_cookie).ok_or_else(|| ApiError::bad_request("bad_token", message))?;
    end_access(&request, &services, &sessions);
    let guest = cookie(&request).filter(is_guest_secret).map(Visitor::guest);
    if let Some((guest, user)) = guest.as_ref().and_then(Visitor::owner).zip(visitor.owner()) {
        // The guest keeps their cookie unless this works, so nothing of theirs is left behind.
        let message = "Your runs as a guest could not be moved yet, perhaps because the disk is full. Try again soon.";
        timeout(HAND_OVER_DEADLINE, sessions.close_all_of(guest, Closure::SignedOut))
            .await
            .map_err(|_| not_ready(message))?;
        services.store.move_owner(guest, user, Shares::Keep).await.map_err(|_| not_ready(message))?;
    }
    let cookie = format!("{token}{BROWSER_MARK}{}", uuid::Uuid::new_v4().simple());
    Ok(HttpResponse::NoContent()
        .insert_header((header::SET_COOKIE, set_cookie(&request, &cookie, COOKIE_LIFE_S)))
        .finish())
}

async fn sign_out(request: HttpRequest, services: Shared, sessions: Sessions) -> HttpResponse {
    end_access(&request, &services, &sessions);
    HttpResponse::NoContent().insert_header((header::SET_COOKIE, set_cookie(&request, "", 0))).finish()
}

/// Closes all that the browser's tabs opened with the cookie that it is giving up.
fn end_access(request: &HttpRequest, services: &Shared, sessions: &Sessions) {
    if cookie(request).is_some_and(|cookie| services.sign_ins.end(cookie)) {
        sessions.recheck_all();
    }
}
