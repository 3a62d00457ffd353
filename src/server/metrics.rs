//! `/metrics` for Prometheus, and `/api/load` for the operator's page.

use std::sync::atomic::Ordering::Relaxed;

use actix_web::HttpResponse;
use serde_json::{Value, json};

use super::error::ApiResult;
use super::{Sessions, Shared};

pub async fn report(services: Shared) -> ApiResult {
    let metrics = &services.metrics;
    metrics.overloaded.set(services.load.is_overloaded().into());
    metrics.spent_today_usd.set(services.budget.spent_usd());
    metrics.writer_queue_bytes.set(services.store.queued_bytes() as i64);
    metrics.stored_bytes.set(services.store.stored_bytes() as i64);
    // The bits of positive floats sort as the floats do, so two scrapes at once cannot make the counter fall.
    metrics.cpu_s.inner().fetch_max(cpu_time::ProcessTime::now().as_duration().as_secs_f64().to_bits(), Relaxed);
    metrics.resident_bytes.set(memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem as i64));
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &metrics.registry).map_err(anyhow::Error::from)?;
    Ok(HttpResponse::Ok().content_type("application/openmetrics-text; version=1.0.0; charset=utf-8").body(text))
}

/// What an account has taken today, and may take. `None` if there is no such account.
pub fn account(services: &Shared, sessions: &Sessions, name: &str) -> Option<Value> {
    let (allowance, budget) = services.settings().allowance(name).zip(services.budget_of(name))?;
    Some(json!({
        "name": name,
        "today_usd": budget.spent_usd(),
        "daily_usd": allowance.daily_usd,
        "sessions": sessions.count_of(name),
        "max_sessions": allowance.max_sessions,
    }))
}

pub async fn load(services: Shared, sessions: Sessions) -> HttpResponse {
    let settings = services.settings();
    let accounts: Vec<Value> =
        settings.allowances().filter_map(|(name, _)| account(&services, &sessions, name)).collect();
    HttpResponse::Ok().json(json!({
        "today_usd": services.budget.spent_usd(),
        "daily_usd": settings.budget.daily_usd,
        "sessions": sessions.count(),
        "max_sessions": settings.server.max_sessions,
        "overloaded": services.load.is_overloaded(),
        "accounts": accounts,
        "samples": services.load.samples(),
    }))
}
