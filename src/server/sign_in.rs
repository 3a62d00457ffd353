//! Tells who a request is from: by a shared link, a Bearer token, or the cookie that signing in sets.

use std::net::IpAddr;

use actix_web::http::StatusCode;
use actix_web::http::header::{self, HeaderMap, HeaderValue};
use actix_web::{HttpRequest, HttpResponse, web};
use serde_json::json;

use super::Shared;
use super::attempts::Attempts;
use super::error::{ApiError, ApiResult};
use super::shares;
use crate::actors::{ShareKey, Visitor, new_secret, sha256_hex};
use crate::config::{GUESTS, Settings};

/// Holds a user's token or a guest's secret, so it outlasts a restart and is good on every node.
const COOKIE: &str = "jevsim";
const COOKIE_LIFE_S: u32 = 30 * 86_400;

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

/// Also gives the cookie for a new guest.
pub async fn identify(request: &HttpRequest, services: &Shared) -> ApiResult<(Visitor, Option<String>)> {
    let mut query = url::form_urlencoded::parse(request.query_string().as_bytes());
    if let Some((_, key)) = query.find(|(name, key)| name == "share" && !key.is_empty()) {
        return Ok((shares::holder_of(ShareKey(key.into()), services).await?, None));
    }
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
    let is_guest_secret = |secret: &&str| secret.split_once('.').is_some_and(|(account, _)| account == GUESTS);
    if let Some(user) = cookie(request).filter(|value| !is_guest_secret(value)).map(user_with).transpose()?.flatten() {
        return Ok((user, None));
    }
    if !settings.guests.enabled {
        return Err(needed());
    }
    if let Some(secret) = cookie(request).filter(is_guest_secret) {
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

async fn me(services: Shared, visitor: Visitor) -> HttpResponse {
    let role = match &visitor {
        Visitor::Local => json!("operator"),
        Visitor::User { role, .. } => json!(role),
        Visitor::Guest { .. } => json!("guest"),
        Visitor::Link(..) => json!("link"),
    };
    let account = super::metrics::account(&services, visitor.account());
    HttpResponse::Ok().json(json!({ "role": role, "account": account }))
}

/// Turns the Bearer token that got the request this far into a cookie.
async fn sign_in(request: HttpRequest) -> ApiResult {
    let fits_a_cookie = |token: &&str| token.bytes().all(|byte| byte.is_ascii_graphic() && !br#"",;\"#.contains(&byte));
    let message = "Send `Authorization: Bearer TOKEN`, with a token such as `jevsim user add` makes.";
    let token = bearer(&request).filter(fits_a_cookie).ok_or_else(|| ApiError::bad_request("bad_token", message))?;
    Ok(HttpResponse::NoContent()
        .insert_header((header::SET_COOKIE, set_cookie(&request, token, COOKIE_LIFE_S)))
        .finish())
}

async fn sign_out(request: HttpRequest) -> HttpResponse {
    HttpResponse::NoContent().insert_header((header::SET_COOKIE, set_cookie(&request, "", 0))).finish()
}
