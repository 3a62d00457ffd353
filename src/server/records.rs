//! The library of records.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use actix_web::http::{StatusCode, header};
use actix_web::{HttpRequest, HttpResponse, web};
use anyhow::Result;
use bytesize::ByteSize;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::Shared;
use super::error::{ApiError, ApiResult};
use super::heavy::{Heavy, check_visible, find};
use super::page::{Page, Paging, bad_cursor};
use crate::eval::Explanation;
use crate::input::{Problem, plain_name};
use crate::records::{Comparison, Filter, Imported, MAX_RECORD_BYTES, Playback, Record, decisions_csv, run_mcap};
use crate::services::{Services, Visitor, sha256_hex};
use crate::sim::Map;
use crate::worlds::world_named;

/// An imported record can ask for the longest run in the busiest city.
pub const REPLAY_LIMIT: Duration = Duration::from_secs(30);
const UPLOAD_LIMIT: Duration = Duration::from_secs(120);

/// The record's map. If the server has the same one loaded, it is not loaded again.
pub fn map_of(services: &Services, record: &Record) -> Result<Arc<dyn Map>, Problem> {
    let header = &record.header;
    let is_same = |map: &Arc<dyn Map>| map.source().name == header.map && map.world().name == header.world;
    services.catalogue.loaded(&header.map_sha256).filter(is_same).map_or_else(|| record.load_map(), Ok)
}

type Id = web::Path<String>;

pub fn routes(config: &mut web::ServiceConfig) {
    config
        .route("/records", web::get().to(list))
        .route("/records", web::post().to(import))
        .route("/records/filters", web::get().to(filters))
        .route("/records/{id}", web::get().to(export))
        .route("/records/{id}", web::delete().to(delete))
        .route("/records/{id}/decisions.csv", web::get().to(export_csv))
        .route("/records/{id}/run.mcap", web::get().to(export_mcap))
        .route("/records/{id}/playback", web::get().to(playback))
        .route("/records/{id}/explanation", web::get().to(explanation))
        .route("/records/{id}/scenery", web::get().to(scenery))
        .route("/records/{id}/compare/{other}", web::get().to(compare));
}

async fn list(
    services: Shared,
    visitor: Visitor,
    paging: web::Query<Paging>,
    mut filter: web::Query<Filter>,
) -> ApiResult {
    if !visitor.is_operator() {
        filter.owner = visitor.owner().map(String::from);
    }
    let limit = paging.limit(50)?;
    let read = move || {
        let db = &services.store.db;
        let before = match paging.after().map(|after| after.split_once('.').ok_or(after)) {
            None => None,
            Some(Ok((started_at_ms, id))) => Some((started_at_ms.parse().map_err(|_| bad_cursor())?, id)),
            Some(Err(id)) => {
                let summary = db.summary(id)?.filter(|summary| visitor.controls(summary.owner.as_deref()));
                Some((summary.ok_or_else(bad_cursor)?.started_at_ms, id))
            }
        };
        Ok::<_, ApiError>(db.list_runs(&filter, before, limit + 1)?)
    };
    let page = Page::new(web::block(read).await??, limit, |run| format!("{}.{}", run.started_at_ms, run.id));
    Ok(HttpResponse::Ok().json(page))
}

/// The values of each filter that match a record of the visitor's.
async fn filters(services: Shared, visitor: Visitor) -> ApiResult {
    let filter =
        Filter { owner: visitor.owner().filter(|_| !visitor.is_operator()).map(String::from), ..Filter::default() };
    let read = move || {
        let choices = services.store.db.choices(&filter)?;
        let titled = |(name, world): (&String, &String)| {
            let map = world_named(world).and_then(|kind| services.catalogue.find(Some(kind.info()), name)).ok();
            let title = map.as_deref().map(Map::title).filter(|title| !title.is_empty());
            json!({ "value": name, "label": title.unwrap_or(name) })
        };
        let [world, brain, outcome, owner] = [choices.worlds, choices.brains, choices.outcomes, choices.owners]
            .map(|values| values.into_iter().map(|value| json!({ "value": value })).collect::<Value>());
        let map: Value = choices.maps.iter().map(titled).collect();
        Ok::<_, ApiError>(json!({ "world": world, "map": map, "brain": brain, "outcome": outcome, "owner": owner }))
    };
    Ok(HttpResponse::Ok().json(web::block(read).await??))
}

async fn download(
    (services, heavy, id): (Shared, Heavy, Id),
    [extension, content_type]: [&str; 2],
    write: fn(&Record, &mut dyn Write) -> Result<()>,
) -> ApiResult {
    let body = heavy.download(&services, &id, move |_, record, file| Ok(write(&record, file)?)).await?;
    let name = header::ContentDisposition::attachment(format!("jevsim-{id}.{extension}"));
    Ok(HttpResponse::Ok().content_type(content_type).insert_header(name).body(body))
}

async fn export(asked: (Shared, Heavy, Id)) -> ApiResult {
    download(asked, ["json", "application/json"], |record, file| Ok(serde_json::to_writer(file, record)?)).await
}

async fn export_csv(asked: (Shared, Heavy, Id)) -> ApiResult {
    download(asked, ["csv", "text/csv; charset=utf-8"], decisions_csv).await
}

async fn export_mcap(asked: (Shared, Heavy, Id)) -> ApiResult {
    download(asked, ["mcap", "application/octet-stream"], run_mcap).await
}

/// Answers with what `make` makes of a record, as JSON.
async fn view<T: Serialize>(
    (services, heavy, id): (&Shared, &Heavy, &str),
    make: impl FnOnce(&Services, Record) -> ApiResult<T> + Send + 'static,
) -> ApiResult {
    let write = |services: &Services, record, body: &mut dyn Write| {
        Ok(serde_json::to_writer(body, &make(services, record)?).map_err(std::io::Error::from)?)
    };
    Ok(HttpResponse::Ok().insert_header(header::ContentType::json()).body(heavy.download(services, id, write).await?))
}

async fn playback(services: Shared, heavy: Heavy, id: Id) -> ApiResult {
    let play = |services: &Services, record: Record| {
        let map = map_of(services, &record);
        Ok(Playback::new(record, map.as_deref(), REPLAY_LIMIT))
    };
    view((&services, &heavy, &id), play).await
}

async fn explanation(services: Shared, heavy: Heavy, id: Id) -> ApiResult {
    let explain = |services: &Services, record: Record| {
        map_of(services, &record)
            .and_then(|map| Explanation::new(&record, &*map, REPLAY_LIMIT))
            .map_err(unusable_record)
    };
    view((&services, &heavy, &id), explain).await
}

pub fn unusable_record(cause: impl std::fmt::Display) -> ApiError {
    ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, "unusable_record", format!("This record cannot be used: {cause}."))
}

async fn scenery(services: Shared, heavy: Heavy, id: Id) -> ApiResult {
    let draw = |services: &Services, record: Record| Ok(map_of(services, &record).map_err(unusable_record)?.scenery());
    view((&services, &heavy, &id), draw).await
}

async fn compare(services: Shared, heavy: Heavy, ids: web::Path<(String, String)>) -> ApiResult {
    let ((first, second), visitor) = (ids.into_inner(), heavy.visitor.clone());
    let compare =
        move |services: &Services, first: Record| Ok(Comparison::new([&first, &find(services, &visitor, &second)?]));
    view((&services, &heavy, &first), compare).await
}

#[derive(Deserialize)]
struct Restore {
    /// Whom an operator imports it for. Blank is nobody, as on a server with no users.
    owner: Option<String>,
}

impl Restore {
    fn owner(self, visitor: &Visitor) -> ApiResult<Option<String>> {
        let Some(owner) = self.owner.filter(|_| visitor.is_operator()) else {
            return Ok(visitor.owner().map(String::from));
        };
        if owner.is_empty() {
            return Ok(None);
        }
        // A guest's name has a dot in it, and that of a user who was replaced a tilde.
        owner.splitn(3, ['.', '~']).try_for_each(|part| plain_name("owner", part)).map_err(ApiError::bad_query)?;
        Ok(Some(owner))
    }
}

/// Checks the record's shape, and never runs it.
async fn import(
    (services, heavy): (Shared, Heavy),
    restore: web::Query<Restore>,
    request: HttpRequest,
    body: web::Payload,
) -> ApiResult {
    let owner = restore.into_inner().owner(&heavy.visitor)?;
    let too_large = || {
        let message = format!("A record may have up to {}, and this file has more.", ByteSize(MAX_RECORD_BYTES as u64));
        ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
    };
    let length = request.headers().get(header::CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
    if length.is_some_and(|length: usize| length > MAX_RECORD_BYTES) {
        return Err(too_large());
    }
    let _turn = heavy.turn_to_upload().await?;
    let file = match timeout(UPLOAD_LIMIT, body.to_bytes_limited(MAX_RECORD_BYTES)).await {
        Ok(Ok(Ok(file))) => file,
        Ok(Err(_)) => return Err(too_large()),
        _ => return Err(ApiError::bad_request("bad_record", "The upload broke off or took too long. Try again.")),
    };
    let record = web::block(move || Record::parse(&file)).await?;
    let mut record =
        record.map_err(|problem| ApiError::bad_request("bad_record", format!("Not imported: {problem}.")))?;
    let (store, id, visitor) = (services.store.clone(), record.id.clone(), &heavy.visitor);
    // A file that a whole class imports gives each a copy of their own, with an id that is the same every time.
    // A record whose id is that of the filters' route gets a new one in the same way.
    let owner_there = web::block(move || store.owner_of(&id)).await??;
    if owner_there.is_some_and(|owner| !visitor.controls(owner.as_deref())) || record.id == "filters" {
        record.id = sha256_hex(&format!("{}/{}", visitor.account(), record.id))[..32].into();
    }
    let id = record.id.clone();
    match services.store.import(record, owner, &services.settings().storage).await? {
        Imported::New(summary) => Ok(HttpResponse::Created().json(summary)),
        Imported::AlreadyThere(summary) if visitor.controls(summary.owner.as_deref()) => {
            Ok(HttpResponse::Ok().json(summary))
        }
        Imported::OverShare { wanted_bytes, share_bytes } => {
            let [wanted, share] = [wanted_bytes, share_bytes].map(|bytes| ByteSize(bytes).display().si());
            let message = format!(
                "Not imported: with its map, it would bring its owner's records and logs to {wanted}, and their share of \
                 the storage is {share}. Delete some records, or ask the operator for more room."
            );
            Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "over_share", message))
        }
        _ => {
            let message =
                format!("Not imported: another record has the id {id}. Delete that one, or change this one's.");
            Err(ApiError::new(StatusCode::CONFLICT, "conflict", message))
        }
    }
}

async fn delete(services: Shared, visitor: Visitor, id: Id) -> ApiResult {
    let (shared, wanted) = (services.clone(), id.clone());
    web::block(move || check_visible(&shared, &visitor, &wanted)).await??;
    if !services.store.delete(id.clone()).await? {
        return Err(ApiError::not_found("record", &id));
    }
    Ok(HttpResponse::NoContent().finish())
}
