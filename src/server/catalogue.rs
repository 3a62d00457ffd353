//! What the server has on offer: worlds, brains and maps.

use std::convert::Infallible;

use actix_web::body::SizedStream;
use actix_web::http::header;
use actix_web::{HttpResponse, web};
use bytes::Bytes;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Shared;
use super::error::{ApiError, ApiResult};
use super::page::{Page, Paging};
use crate::services::{BrainOffer, Visitor};
use crate::sim::Json;
use crate::worlds::WORLDS;

const CHUNK_BYTES: usize = 64 << 10;

pub fn routes(config: &mut web::ServiceConfig) {
    config
        .route("/health", web::get().to(health))
        .route("/worlds", web::get().to(worlds))
        .route("/brains", web::get().to(brains))
        .route("/maps", web::get().to(maps))
        .route("/scenery/{sha256}", web::get().to(scenery));
}

async fn health(services: Shared) -> HttpResponse {
    let (version, sessions) = (env!("CARGO_PKG_VERSION"), services.metrics.sessions.get());
    let mut health = json!({ "status": "ok", "version": version, "sessions": sessions });
    if let Some(reason) = services.store.trouble() {
        (health["status"], health["reason"]) = ("degraded".into(), reason.into());
    }
    HttpResponse::Ok().json(health)
}

fn whole_list(items: impl Iterator<Item = Value>) -> HttpResponse {
    HttpResponse::Ok().json(Page { items: items.collect(), next: None })
}

async fn worlds(services: Shared) -> HttpResponse {
    let settings = services.settings();
    whole_list(WORLDS.iter().map(|kind| kind.info()).map(|world| {
        let default_map = std::path::Path::new(&settings.world(world).map).file_stem();
        let default_map = default_map.unwrap_or_default().to_string_lossy();
        json!({ "id": world.name, "title": world.title, "summary": world.summary, "default_map": default_map })
    }))
}

async fn brains(services: Shared, visitor: Visitor) -> HttpResponse {
    whole_list(services.brain_offers(&visitor).into_iter().map(|BrainOffer { name, kind, unavailable, sign_in_for, paid }| {
        json!({ "id": name, "name": name, "kind": kind, "unavailable": unavailable, "sign_in_for": sign_in_for, "paid": paid })
    }))
}

#[derive(Deserialize)]
struct OfWorld {
    world: Option<String>,
}

async fn maps(services: Shared, paging: web::Query<Paging>, query: web::Query<OfWorld>) -> ApiResult {
    let (limit, wanted) = (paging.limit(1000)?, query.world.as_deref().filter(|world| !world.is_empty()));
    let mut maps = web::block(move || services.catalogue.list()).await?;
    maps.retain(|map| wanted.zip(map.world).is_none_or(|(wanted, world)| wanted.eq_ignore_ascii_case(world)));
    maps.retain(|map| paging.after().is_none_or(|after| map.id.to_lowercase() > after.to_lowercase()));
    Ok(HttpResponse::Ok().json(Page::new(maps, limit, |map| map.id.clone())))
}

async fn scenery(services: Shared, sha256: web::Path<String>) -> ApiResult {
    let map = services.catalogue.loaded(&sha256).ok_or_else(|| ApiError::not_found("loaded map", &sha256))?;
    let scenery = Bytes::from_owner(SharedText(web::block(move || map.scenery()).await?));
    // Each client is given slices of the one copy, so those that do not read take no memory.
    let (bytes, starts) = (scenery.len(), (0..scenery.len()).step_by(CHUNK_BYTES));
    let chunks = starts.map(move |start| Ok::<_, Infallible>(scenery.slice(start..bytes.min(start + CHUNK_BYTES))));
    let body = SizedStream::new(bytes as u64, futures_util::stream::iter(chunks));
    Ok(HttpResponse::Ok().insert_header(header::ContentType::json()).body(body))
}

struct SharedText(Json);

impl AsRef<[u8]> for SharedText {
    fn as_ref(&self) -> &[u8] {
        self.0.text().as_bytes()
    }
}
