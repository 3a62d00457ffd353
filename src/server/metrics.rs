//! `/metrics`.

use actix_web::HttpResponse;

use super::Shared;
use super::error::ApiResult;

pub async fn report(services: Shared) -> ApiResult {
    let metrics = &services.metrics;
    metrics.sessions.set(services.sessions.count() as i64);
    metrics.spent_today_usd.set(services.purse.spent_usd());
    metrics.writer_queue_bytes.set(services.store.queued_bytes() as i64);
    metrics.cpu_s.set(cpu_time::ProcessTime::now().as_duration().as_secs_f64());
    metrics.resident_bytes.set(memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem as i64));
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &metrics.registry).map_err(anyhow::Error::from)?;
    Ok(HttpResponse::Ok().content_type("application/openmetrics-text; version=1.0.0; charset=utf-8").body(text))
}
