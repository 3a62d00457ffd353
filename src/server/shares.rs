//! Read-only links to a live session, a record or an evaluation. Each has one at most.

use actix_web::http::{Method, StatusCode};
use actix_web::{HttpResponse, web};
use serde_json::json;

use super::error::{ApiError, ApiResult};
use super::jobs::Jobs;
use super::{Sessions, Shared};
use crate::services::{Sharable, ShareKey, Visitor};

const KINDS: [Sharable; 3] = [Sharable::Session, Sharable::Record, Sharable::Evaluation];

/// Where each kind of thing is kept.
type Keepers<'a> = (&'a Shared, &'a Sessions, &'a Jobs);

pub fn routes(config: &mut web::ServiceConfig) {
    let paths = ["/sessions/{id}/share", "/records/{id}/share", "/evaluations/{id}/share"];
    for (path, kind) in paths.into_iter().zip(KINDS) {
        for method in [Method::GET, Method::POST, Method::DELETE] {
            config.route(path, web::method(method).to(move |asked| share(kind, asked)));
        }
    }
}

async fn kept_key(kind: Sharable, id: &str, (services, sessions, jobs): Keepers<'_>) -> ApiResult<Option<ShareKey>> {
    let (db, id) = (services.store.db.clone(), id.to_owned());
    Ok(match kind {
        Sharable::Session => sessions.share(&id),
        Sharable::Record => web::block(move || db.share_key(&id)).await??.map(ShareKey),
        Sharable::Evaluation => jobs.find(&id).and_then(|entry| entry.job.share_key).map(ShareKey),
    })
}

pub async fn holder_of(key: ShareKey, keepers: Keepers<'_>) -> ApiResult<Visitor> {
    for kind in KINDS {
        if key.opens(kept_key(kind, key.id(), keepers).await?.as_ref(), &keepers.0.settings()) {
            return Ok(Visitor::ShareHolder(kind, key));
        }
    }
    let message = "This link no longer works: it was revoked, or what it showed is gone. Ask for a new one.";
    Err(ApiError::new(StatusCode::NOT_FOUND, "link_gone", message))
}

/// The page that shows it, if the visitor is the one to share it.
async fn page_of(
    kind: Sharable,
    id: &str,
    (services, sessions, jobs): Keepers<'_>,
    visitor: &Visitor,
) -> ApiResult<String> {
    let (db, wanted) = (services.store.db.clone(), id.to_owned());
    let (found, noun, parameter) = match kind {
        Sharable::Session => (sessions.find(id).map(|(_, row)| (row.owner, row.world)), "open session", "watch"),
        Sharable::Record => {
            let summary = web::block(move || db.summary(&wanted)).await??;
            (summary.map(|summary| (summary.owner, summary.result.world)), "record", "record")
        }
        Sharable::Evaluation => {
            let own = jobs.find(id).filter(|entry| visitor.controls(entry.job.owner.as_deref()));
            return own.map(|_| format!("/evaluations?id={id}")).ok_or_else(|| ApiError::not_found("evaluation", id));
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
    (services, sessions, jobs, visitor, method, id): (
        Shared,
        Sessions,
        web::Data<Jobs>,
        Visitor,
        Method,
        web::Path<String>,
    ),
) -> ApiResult {
    let page = page_of(kind, &id, (&services, &sessions, &jobs), &visitor).await?;
    let kept = kept_key(kind, &id, (&services, &sessions, &jobs)).await?;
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
        Sharable::Evaluation => jobs.change(&id, |job| job.share_key = key.clone().map(|key| key.0))?,
    }
    let key = key.map(|key| key.0);
    Ok(HttpResponse::Ok().json(json!({ "path": key.as_ref().map(|key| format!("{page}&share={key}")), "key": key })))
}
