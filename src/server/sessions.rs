//! The list of sessions, and their logs.

use actix_web::{HttpResponse, web};
use serde::Deserialize;
use serde_json::json;

use super::Shared;
use super::error::{ApiError, ApiResult};
use super::page::{Page, Paging, bad_cursor};
use crate::actors::WriteLog;

pub fn routes(config: &mut web::ServiceConfig) {
    config.route("/sessions", web::get().to(list)).route("/sessions/{id}/logs", web::get().to(logs));
}

#[derive(Deserialize)]
struct Which {
    /// Lists the sessions that have ended, in place of the open ones.
    #[serde(default)]
    closed: bool,
}

async fn list(services: Shared, paging: web::Query<Paging>, which: web::Query<Which>) -> ApiResult {
    let limit = paging.limit(1000)?;
    let rows = if which.closed {
        services.store.catch_up().await;
        let stored = move || {
            let rows = services.store.db.sessions(paging.after());
            let closed = rows.filter(|row| !row.as_ref().is_ok_and(|row| services.sessions.find(&row.id).is_some()));
            closed.take(limit + 1).collect::<anyhow::Result<_>>()
        };
        web::block(stored).await??
    } else {
        services.sessions.rows(paging.after(), limit + 1)
    };
    Ok(HttpResponse::Ok().json(Page::new(rows, limit, |row| row.id.clone())))
}

async fn logs(services: Shared, id: web::Path<String>, paging: web::Query<Paging>) -> ApiResult {
    let (limit, after) = (paging.limit(1000)?, paging.after().map_or(Ok(0), str::parse).map_err(|_| bad_cursor())?);
    let open = services.sessions.find(&id);
    if let Some((session, _)) = &open {
        // A session that has just gone wrote its log as it went.
        let _ = session.send(WriteLog).await;
    }
    services.store.catch_up().await;
    let read = move || {
        services.store.db.session(&id)?.ok_or_else(|| ApiError::not_found("session", &id))?;
        Ok::<_, ApiError>(services.store.db.log(&id, after, limit + 1)?)
    };
    let Page { items, next } = Page::new(web::block(read).await??, limit, |line| line.id.to_string());
    Ok(HttpResponse::Ok().json(json!({ "items": items, "next": next, "live": open.is_some() })))
}
