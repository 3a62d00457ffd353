//! Who may call which route. Whose record or session it is, the route then checks for itself.

use std::future::{Ready, ready};

use actix_web::body::MessageBody;
use actix_web::dev::{Payload, ServiceRequest, ServiceResponse};
use actix_web::http::{Method, StatusCode};
use actix_web::middleware::Next;
use actix_web::{FromRequest, HttpMessage, HttpRequest};

use super::error::{ApiError, ApiResult, no_such_route};
use super::{Sessions, Shared, guard, sign_in};
use crate::services::Visitor;

/// Each may do all that those before it may.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Anyone,
    ShareHolder,
    Guest,
    User,
    Operator,
}

/// A route that is not listed is the operator's.
fn rank_needed(method: &Method, pattern: &str) -> Rank {
    match (if method == Method::HEAD { "GET" } else { method.as_str() }, pattern) {
        // The pages are one resource, which goes by its first path.
        ("GET", "/" | "/site/{file:.+}" | "/js/{file:.+}" | "/css/{file:.+}" | "/vendor/{file:.+}")
        | ("GET", "/api/health")
        | ("DELETE", "/api/sign-in") => Rank::Anyone,
        ("GET", "/api/me" | "/api/worlds" | "/api/schema/protocol" | "/api/schema/record")
        | ("GET", "/ws/{world}" | "/api/scenery/{sha256}")
        | ("GET", "/api/records/{id}" | "/api/records/{id}/decisions.csv" | "/api/records/{id}/run.mcap")
        | ("GET", "/api/records/{id}/playback" | "/api/records/{id}/scenery")
        | ("GET", "/api/records/{id}/explanation" | "/api/records/{id}/scenario.toml")
        | ("GET", "/api/evaluations/{id}" | "/api/evaluations/{id}/folder.tar.gz")
        | ("POST", "/api/prompt") => Rank::ShareHolder,
        ("GET", "/api/brains" | "/api/maps" | "/api/sessions" | "/api/sessions/{id}/logs")
        | ("GET", "/api/records" | "/api/records/filters" | "/api/records/{id}/compare/{other}")
        | ("GET", "/api/sessions/{id}/scenario.toml" | "/api/suites" | "/api/leaderboard" | "/api/evaluations")
        | ("POST", "/api/sessions/{id}/pause")
        | ("DELETE", "/api/sessions/{id}" | "/api/records/{id}")
        | (_, "/api/sessions/{id}/share" | "/api/records/{id}/share") => Rank::Guest,
        ("POST", "/api/sign-in" | "/api/records")
        | ("POST", "/api/evaluations" | "/api/evaluation-estimate" | "/api/evaluation-import")
        | (
            "POST",
            "/api/evaluations/{id}/stop" | "/api/evaluations/{id}/resume" | "/api/evaluations/{id}/runs/{run}/record",
        )
        | ("GET", "/api/evaluations/{id}/compare/{other}")
        | ("DELETE", "/api/evaluations/{id}")
        | (_, "/api/evaluations/{id}/share") => Rank::User,
        _ => Rank::Operator,
    }
}

fn rank_of(visitor: &Visitor) -> Rank {
    match visitor {
        _ if visitor.is_operator() => Rank::Operator,
        Visitor::User { .. } => Rank::User,
        Visitor::Guest { .. } => Rank::Guest,
        _ => Rank::ShareHolder,
    }
}

fn check_rank(visitor: &Visitor, needed: Rank) -> ApiResult<()> {
    let message = match (rank_of(visitor), needed) {
        (rank, _) if rank >= needed => return Ok(()),
        (Rank::ShareHolder, _) => "A shared link shows one session or record, and changes nothing.",
        (_, Rank::User) => "Guests cannot do that. Sign in first.",
        _ => "Only an operator may do that.",
    };
    Err(ApiError::new(StatusCode::FORBIDDEN, "forbidden", message))
}

/// For a route that a link opens only in part.
pub fn refuse_links(visitor: &Visitor) -> ApiResult<()> {
    check_rank(visitor, Rank::Guest)
}

pub async fn admit(
    (services, sessions): (Shared, Sessions),
    request: ServiceRequest,
    next: Next<impl MessageBody>,
) -> actix_web::Result<ServiceResponse<impl MessageBody>> {
    guard::keep_other_sites_out(request.request(), &services.settings())?;
    // The path as the router sees it, so that no way of spelling it reaches one route under another's rule.
    let pattern = request.resource_map().match_pattern(request.match_info().as_str());
    let needed = pattern.map(|pattern| rank_needed(request.method(), &pattern));
    if needed == Some(Rank::Anyone) {
        return next.call(request).await;
    }
    let (visitor, cookie) = sign_in::identify(request.request(), &services, &sessions).await?;
    check_rank(&visitor, needed.ok_or_else(|| no_such_route(request.request()))?)?;
    request.extensions_mut().insert(visitor);
    let mut response = next.call(request).await?;
    sign_in::finish(response.headers_mut(), cookie);
    Ok(response)
}

impl FromRequest for Visitor {
    type Error = ApiError;
    type Future = Ready<ApiResult<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        ready(request.extensions().get().cloned().ok_or_else(sign_in::needed))
    }
}
