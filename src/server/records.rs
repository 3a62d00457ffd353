//! The library of records.

use std::future::{Ready, ready};
use std::sync::Arc;
use std::time::Duration;

use actix_web::dev::Payload;
use actix_web::http::{StatusCode, header};
use actix_web::{FromRequest, HttpRequest, HttpResponse, web};
use anyhow::Result;
use bytesize::ByteSize;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::Shared;
use super::catalogue::json_body;
use super::error::{ApiError, ApiResult};
use super::page::{Page, Paging, bad_cursor};
use crate::actors::{Services, Sharable, Visitor, sha256_hex};
use crate::input::Problem;
use crate::records::{Comparison, Filter, Imported, MAX_RECORD_BYTES, Playback, Record, decisions_csv, run_mcap};
use crate::sim::{Json, Map};

/// An imported record can ask for the longest run in the busiest city.
pub const REPLAY_LIMIT: Duration = Duration::from_secs(30);
const UPLOAD_LIMIT: Duration = Duration::from_secs(120);
const QUEUE_LIMIT: Duration = Duration::from_secs(60);

/// Whole records are large and replaying them is slow, so only a few are handled at a time.
pub struct HeavyWork {
    reading: Arc<Semaphore>,
    uploading: Arc<Semaphore>,
}

impl Default for HeavyWork {
    fn default() -> Self {
        Self { reading: Semaphore::new(2).into(), uploading: Semaphore::new(3).into() }
    }
}

async fn turn(at: &Arc<Semaphore>) -> ApiResult<OwnedSemaphorePermit> {
    let permit = timeout(QUEUE_LIMIT, at.clone().acquire_owned()).await.ok().and_then(Result::ok);
    let message = "The server is busy with other records. Try again in a moment.";
    permit.ok_or_else(|| ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "busy", message))
}

/// The records as one visitor may read them.
pub struct Heavy {
    work: web::Data<HeavyWork>,
    visitor: Visitor,
}

impl FromRequest for Heavy {
    type Error = ApiError;
    type Future = Ready<ApiResult<Self>>;

    fn from_request(request: &HttpRequest, payload: &mut Payload) -> Self::Future {
        let work = request.app_data::<web::Data<HeavyWork>>().expect("the app has it").clone();
        ready(Visitor::from_request(request, payload).into_inner().map(|visitor| Self { work, visitor }))
    }
}

impl Heavy {
    /// Runs `work` on a record, off the sessions' threads.
    pub async fn with_record<T: Send + 'static>(
        &self,
        services: &Shared,
        id: &str,
        work: impl FnOnce(&Services, Record) -> ApiResult<T> + Send + 'static,
    ) -> ApiResult<T> {
        let (permit, services, id) = (turn(&self.work.reading).await?, services.clone(), id.to_owned());
        let visitor = self.visitor.clone();
        let job = move || {
            let _held_until_done = permit;
            work(&services, find(&services, &visitor, &id)?)
        };
        web::block(job).await?
    }
}

/// Someone else's record looks the same as none.
fn check_visible(services: &Services, visitor: &Visitor, id: &str) -> ApiResult<()> {
    let owner = services.store.owner_of(id)?.filter(|owner| visitor.may_see(Sharable::Record, id, owner.as_deref()));
    owner.map(drop).ok_or_else(|| ApiError::not_found("record", id))
}

fn find(services: &Services, visitor: &Visitor, id: &str) -> ApiResult<Record> {
    check_visible(services, visitor, id)?;
    Ok(services.store.record(id)?.ok_or_else(|| ApiError::not_found("record", id))?.0)
}

/// Shares a map that is loaded already.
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
        .route("/records/{id}", web::get().to(export))
        .route("/records/{id}", web::delete().to(delete))
        .route("/records/{id}/decisions.csv", web::get().to(export_csv))
        .route("/records/{id}/run.mcap", web::get().to(export_mcap))
        .route("/records/{id}/playback", web::get().to(playback))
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

async fn download(
    (services, heavy, id): (Shared, Heavy, Id),
    [extension, content_type]: [&str; 2],
    write: fn(&Record) -> Result<Vec<u8>>,
) -> ApiResult {
    let body = heavy.with_record(&services, &id, move |_, record| Ok(write(&record)?)).await?;
    let name = header::ContentDisposition::attachment(format!("jevsim-{id}.{extension}"));
    Ok(HttpResponse::Ok().content_type(content_type).insert_header(name).body(body))
}

async fn export(asked: (Shared, Heavy, Id)) -> ApiResult {
    download(asked, ["json", "application/json"], |record| Ok(serde_json::to_vec(record)?)).await
}

async fn export_csv(asked: (Shared, Heavy, Id)) -> ApiResult {
    download(asked, ["csv", "text/csv; charset=utf-8"], decisions_csv).await
}

async fn export_mcap(asked: (Shared, Heavy, Id)) -> ApiResult {
    download(asked, ["mcap", "application/octet-stream"], run_mcap).await
}

async fn playback(services: Shared, heavy: Heavy, id: Id) -> ApiResult {
    let play = |services: &Services, record: Record| {
        let map = map_of(services, &record);
        Ok(Json::of(&Playback::new(record, map.as_deref(), REPLAY_LIMIT)))
    };
    Ok(json_body(&heavy.with_record(&services, &id, play).await?))
}

pub fn unusable_record(cause: impl std::fmt::Display) -> ApiError {
    ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, "unusable_record", format!("This record cannot be used: {cause}."))
}

async fn scenery(services: Shared, heavy: Heavy, id: Id) -> ApiResult {
    let draw = |services: &Services, record: Record| Ok(map_of(services, &record).map_err(unusable_record)?.scenery());
    Ok(json_body(&heavy.with_record(&services, &id, draw).await?))
}

async fn compare(services: Shared, heavy: Heavy, ids: web::Path<(String, String)>) -> ApiResult {
    let ((first, second), visitor) = (ids.into_inner(), heavy.visitor.clone());
    let compare =
        move |services: &Services, first: Record| Ok(Comparison::new([&first, &find(services, &visitor, &second)?]));
    Ok(HttpResponse::Ok().json(heavy.with_record(&services, &first, compare).await?))
}

/// Checks the record's shape, and never runs it.
async fn import(services: Shared, heavy: Heavy, request: HttpRequest, body: web::Payload) -> ApiResult {
    let too_large = || {
        let message = format!("A record may have up to {}, and this file has more.", ByteSize(MAX_RECORD_BYTES as u64));
        ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message)
    };
    let length = request.headers().get(header::CONTENT_LENGTH).and_then(|value| value.to_str().ok()?.parse().ok());
    if length.is_some_and(|length: usize| length > MAX_RECORD_BYTES) {
        return Err(too_large());
    }
    let _permit = turn(&heavy.work.uploading).await?;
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
    if web::block(move || store.owner_of(&id)).await??.is_some_and(|owner| !visitor.controls(owner.as_deref())) {
        record.id = sha256_hex(&format!("{}/{}", visitor.account(), record.id))[..32].into();
    }
    let id = record.id.clone();
    match services.store.import(record, visitor.owner().map(String::from)).await? {
        (Imported::New, summary) => Ok(HttpResponse::Created().json(summary)),
        (Imported::AlreadyThere, summary) if visitor.controls(summary.owner.as_deref()) => {
            Ok(HttpResponse::Ok().json(summary))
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
