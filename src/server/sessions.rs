//! The list of sessions, their logs, and pausing or ending one from outside its tab.

use actix::Recipient;
use actix_web::{HttpResponse, web};
use serde::Deserialize;
use serde_json::json;

use super::error::{ApiError, ApiResult};
use super::page::{Page, Paging, bad_cursor};
use super::{Sessions, Shared};
use crate::actors::{Closure, ToSession};
use crate::records::SessionRow;
use crate::services::Visitor;

pub fn routes(config: &mut web::ServiceConfig) {
    config
        .route("/sessions", web::get().to(list))
        .route("/sessions/{id}/logs", web::get().to(logs))
        .route("/sessions/{id}/pause", web::post().to(pause))
        .route("/sessions/{id}", web::delete().to(end));
}

#[derive(Deserialize)]
struct Which {
    /// Lists the sessions that have ended, in place of the open ones.
    #[serde(default)]
    closed: bool,
}

async fn list(
    (services, sessions, visitor): (Shared, Sessions, Visitor),
    paging: web::Query<Paging>,
    which: web::Query<Which>,
) -> ApiResult {
    let limit = paging.limit(1000)?;
    let rows = if which.closed {
        services.store.catch_up().await;
        let stored = move || {
            let rows = services.store.db.sessions(paging.after());
            let is_listed =
                |row: &SessionRow| visitor.controls(row.owner.as_deref()) && sessions.find(&row.id).is_none();
            rows.filter(|row| row.as_ref().map_or(true, is_listed)).take(limit + 1).collect::<anyhow::Result<_>>()
        };
        web::block(stored).await??
    } else {
        sessions.rows(&visitor, paging.after(), limit + 1)
    };
    Ok(HttpResponse::Ok().json(Page::new(rows, limit, |row| row.id.clone())))
}

async fn logs(
    (services, sessions, visitor): (Shared, Sessions, Visitor),
    id: web::Path<String>,
    paging: web::Query<Paging>,
) -> ApiResult {
    let (limit, after) = (paging.limit(1000)?, paging.after().map_or(Ok(0), str::parse).map_err(|_| bad_cursor())?);
    let open = open_session(&sessions, &visitor, &id).ok();
    if let Some(session) = &open {
        // A session that has just gone wrote its log as it went.
        let _ = session.send(ToSession::WriteLog).await;
    }
    services.store.catch_up().await;
    let read = move || {
        let row = services.store.db.session(&id)?.filter(|row| visitor.controls(row.owner.as_deref()));
        row.ok_or_else(|| ApiError::not_found("session", &id))?;
        Ok::<_, ApiError>(services.store.db.log(&id, after, limit + 1)?)
    };
    let Page { items, next } = Page::new(web::block(read).await??, limit, |line| line.id.to_string());
    Ok(HttpResponse::Ok().json(json!({ "items": items, "next": next, "live": open.is_some() })))
}

pub fn open_session(sessions: &Sessions, visitor: &Visitor, id: &str) -> ApiResult<Recipient<ToSession>> {
    let found = sessions.find(id).filter(|(_, row)| visitor.controls(row.owner.as_deref()));
    Ok(found.ok_or_else(|| ApiError::not_found("open session", id))?.0)
}

async fn pause(sessions: Sessions, visitor: Visitor, id: web::Path<String>) -> ApiResult {
    open_session(&sessions, &visitor, &id)?.do_send(ToSession::Pause(visitor.owner().unwrap_or("the operator").into()));
    Ok(HttpResponse::Accepted().finish())
}

async fn end(sessions: Sessions, visitor: Visitor, id: web::Path<String>) -> ApiResult {
    open_session(&sessions, &visitor, &id)?.do_send(ToSession::Close(Closure::EndedFromOutside));
    Ok(HttpResponse::Accepted().finish())
}
