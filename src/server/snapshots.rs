//! Saving a decision as a snapshot, for `jevsim check`.

use actix_web::http::StatusCode;
use actix_web::{HttpResponse, web};
use bytesize::ByteSize;
use serde::Deserialize;
use serde_json::json;

use super::Shared;
use super::error::{ApiError, ApiResult};
use crate::eval::{Draft, MAX_SNAPSHOT_BYTES, SaveError, Snapshot};
use crate::input::one_line;

#[derive(Deserialize)]
struct Named {
    name: String,
}

pub fn routes(config: &mut web::ServiceConfig) {
    let unreadable = |error, _: &_| {
        let (limit, cause) = (ByteSize(MAX_SNAPSHOT_BYTES as u64), one_line(&format!("{error}"), 300));
        ApiError::bad_request("bad_snapshot", format!("Send a snapshot as JSON of at most {limit}: {cause}")).into()
    };
    let body = web::JsonConfig::default().limit(MAX_SNAPSHOT_BYTES).error_handler(unreadable);
    config.service(web::resource("/snapshots").app_data(body).route(web::post().to(save)));
}

async fn save(services: Shared, named: web::Query<Named>, draft: web::Json<Draft>) -> ApiResult {
    match web::block(move || Snapshot::save(&named.name, draft.0, &services.settings())).await? {
        Ok(path) => Ok(HttpResponse::Created().json(json!({ "name": path.file_stem().map(|s| s.to_string_lossy()) }))),
        Err(SaveError::Invalid(problem)) => {
            Err(ApiError::bad_request("bad_snapshot", one_line(&problem.to_string(), 1500)))
        }
        Err(taken @ SaveError::Taken(_)) => Err(ApiError::new(StatusCode::CONFLICT, "name_taken", taken)),
        Err(disk) => Err(anyhow::Error::from(disk).into()),
    }
}
