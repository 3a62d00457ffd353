//! Read-only links to a live session or a record. Each has one at most.

use actix_web::http::{Method, StatusCode};
use actix_web::{HttpResponse, web};
use serde_json::json;

use super::error::{ApiError, ApiResult};
use super::{Sessions, Shared};
use crate::services::{Sharable, ShareKey, Visitor};

pub fn routes(config: &mut web::ServiceConfig) {
    for (path, kind) in [("/sessions/{id}/share", Sharable::Session), ("/records/{id}/share", Sharable::Record)] {
        for method in [Method::GET, Method::POST, Method::DELETE] {
            config.route(path, web::method(method).to(move |asked| share(kind, asked)));
        }
    }
}

async fn kept_key(kind: Sharable, id: &str, services: &Shared, sessions: &Sessions) -> ApiResult<Option<ShareKey>> {
    let (db, id) = (services.store.db.clone(), id.to_owned());
    Ok(match kind {
        Sharable::Session => sessions.share(&id),
        Sharable::Record => web::block(move || db.share_key(&id)).await??.map(ShareKey),
    })
}

pub async fn holder_of(key: ShareKey, services: &Shared, sessions: &Sessions) -> ApiResult<Visitor> {
    for kind in [Sharable::Session, Sharable::Record] {
        if key.opens(kept_key(kind, key.id(), services, sessions).await?.as_ref(), &services.settings()) {
            return Ok(Visitor::ShareHolder(kind, key));
        }
    }
    let message = "This link no longer works: it was revoked, or its session or record is gone. Ask for a new one.";
    Err(ApiError::new(StatusCode::NOT_FOUND, "link_gone", message))
}

/// The page that shows it, if the visitor is the one to share it.
async fn page_of(
    kind: Sharable,
    id: &str,
    services: &Shared,
    sessions: &Sessions,
    visitor: &Visitor,
) -> ApiResult<String> {
    let (db, wanted) = (services.store.db.clone(), id.to_owned());
    let (found, noun, parameter) = match kind {
        Sharable::Session => (sessions.find(id).map(|(_, row)| (row.owner, row.world)), "open session", "watch"),
        Sharable::Record => {
            let summary = web::block(move || db.summary(&wanted)).await??;
            (summary.map(|summary| (summary.owner, summary.result.world)), "record", "record")
        }
    };
    let (_, world) =
        found.filter(|(owner, _)| visitor.controls(owner.as_deref())).ok_or_else(|| ApiError::not_found(noun, id))?;
    // An imported result may say anything. Any world's page leads on to the record's own.
    let world = crate::worlds::world_named(&world).unwrap_or(crate::worlds::WORLDS[0]).info().name;
    Ok(format!("/{world}?{parameter}={id}"))
}

/// GET gives the link or null, POST makes one if there is none, and DELETE revokes it.
async fn share(
    kind: Sharable,
    (services, sessions, visitor, method, id): (Shared, Sessions, Visitor, Method, web::Path<String>),
) -> ApiResult {
    let page = page_of(kind, &id, &services, &sessions, &visitor).await?;
    let kept = kept_key(kind, &id, &services, &sessions).await?;
    let working = kept.clone().filter(|key| key.opens(Some(key), &services.settings()));
    let key = match method {
        Method::GET => working,
        Method::POST => working.or_else(|| Some(ShareKey::new(&visitor, &id))),
        _ => None,
    };
    match kind {
        _ if key == kept || method == Method::GET => {}
        Sharable::Session => sessions.set_share(&id, key.clone()),
        Sharable::Record => services.store.set_share_key(id.clone(), key.clone().map(|key| key.0)).await?,
    }
    let key = key.map(|key| key.0);
    Ok(HttpResponse::Ok().json(json!({ "path": key.as_ref().map(|key| format!("{page}&share={key}")), "key": key })))
}
