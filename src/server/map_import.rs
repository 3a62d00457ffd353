//! `POST /api/maps`: a city from an uploaded extract or a downloaded box, which can be driven at once.

use std::time::Duration;

use actix_web::http::StatusCode;
use actix_web::{HttpResponse, web};
use anyhow::Context;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;

use super::Shared;
use super::error::{ApiError, ApiResult};
use crate::citymap::Side;
use crate::citymap::import::{Bbox, Extract, ImportError, MAX_EXPANDED_BYTES, Neighbourhood, Options, import};
use crate::input::plain_name;
use crate::maps::{DownloadError, NewCity};
use crate::services::Services;

const UPLOAD_LIMIT: Duration = Duration::from_secs(300);

/// An import can take much memory, and OpenStreetMap's servers ask for one request at a time.
static TURN: Semaphore = Semaphore::const_new(1);

pub fn routes(config: &mut web::ServiceConfig) {
    config.route("/maps", web::post().to(add));
}

#[derive(Deserialize)]
struct Wanted {
    name: String,
    /// Crops the body, or is downloaded if there is none.
    bbox: Option<String>,
    side: Option<Side>,
}

fn refusal(status: StatusCode, code: &'static str, cause: impl std::fmt::Display) -> ApiError {
    ApiError::new(status, code, format!("Not imported: {cause}."))
}

fn bad_map(cause: impl std::fmt::Display) -> ApiError {
    refusal(StatusCode::BAD_REQUEST, "bad_map", cause)
}

async fn add(services: Shared, wanted: web::Query<Wanted>, body: web::Payload) -> ApiResult {
    let name = wanted.name.trim().to_owned();
    plain_name("name", &name).map_err(bad_map)?;
    let crop = wanted.bbox.as_deref().map(str::parse::<Bbox>).transpose().map_err(bad_map)?;
    let options = Options { crop, side: wanted.side };
    let busy =
        |_| refusal(StatusCode::SERVICE_UNAVAILABLE, "busy", "another map is being imported; try again after it");
    let turn = TURN.try_acquire().map_err(busy)?;
    let file = match timeout(UPLOAD_LIMIT, body.to_bytes_limited(MAX_EXPANDED_BYTES)).await {
        Ok(Ok(Ok(file))) => file,
        Ok(Err(_)) => return Err(refusal(StatusCode::PAYLOAD_TOO_LARGE, "too_large", ImportError::TooLarge)),
        _ => return Err(bad_map("the upload broke off or took too long; try again")),
    };
    // A download parses as it goes, so it gets a thread and a runtime of its own, away from the sessions.
    let (done, outcome) = oneshot::channel();
    std::thread::spawn(move || {
        let report = actix::System::new().block_on(build(&services, &name, &file, options));
        drop(turn);
        done.send(report).ok();
    });
    Ok(HttpResponse::Created().json(outcome.await.context("the import of a map failed")??))
}

async fn build(services: &Services, name: &str, file: &[u8], options: Options) -> ApiResult<Value> {
    let settings = services.settings();
    let name_is_free = || -> ApiResult<()> {
        if services.catalogue.list().iter().any(|map| map.name.eq_ignore_ascii_case(name)) {
            return Err(refusal(
                StatusCode::CONFLICT,
                "conflict",
                format!("there is a map {name}; choose another name"),
            ));
        }
        Ok(())
    };
    name_is_free()?;
    let city: NewCity = match options.crop.filter(|_| file.is_empty()) {
        Some(bbox) => {
            let downloaded =
                NewCity::download(Neighbourhood::new(bbox).map_err(bad_map)?, options.side, &settings).await;
            downloaded.map_err(|error| match error.downcast::<DownloadError>() {
                Ok(error) => refusal(StatusCode::BAD_GATEWAY, "download_failed", error),
                Err(error) => bad_map(format!("{error:#}")),
            })?
        }
        None => Extract::read(file).and_then(|extract| import(&extract, options)).map_err(bad_map)?.into(),
    };
    // The command line may have taken the name during a long import.
    name_is_free()?;
    city.save(name, &settings.storage.maps_dir()).context("cannot save an imported map")?;
    let mut report = json!(city.imported.report);
    report["name"] = json!(name);
    Ok(report)
}
