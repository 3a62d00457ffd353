//! Scenario files of sessions and records, and the words that a model is given for a situation.

use actix_web::http::header;
use actix_web::{HttpResponse, web};
use serde::Deserialize;
use tokio::sync::oneshot;

use super::error::{ApiError, ApiResult};
use super::heavy::Heavy;
use super::records::{map_of, unusable_record};
use super::sessions::open_session;
use super::{Sessions, Shared};
use crate::actors::ToSession;
use crate::eval::{MAX_SNAPSHOT_BYTES, scenario_toml};
use crate::input::one_line;
use crate::records::Record;
use crate::services::{Services, Visitor};
use crate::sim::{Json, Latency, MAX_EVENTS, MAX_INSTRUCTION_CHARS, Scenario, check_instructions};
use crate::worlds::world_named;

pub fn routes(config: &mut web::ServiceConfig) {
    let unreadable = |error, _: &_| bad_situation(error).into();
    let body = web::JsonConfig::default().limit(MAX_SNAPSHOT_BYTES).error_handler(unreadable);
    config
        .route("/sessions/{id}/scenario.toml", web::get().to(of_session))
        .route("/records/{id}/scenario.toml", web::get().to(of_stored_record))
        .service(web::resource("/prompt").app_data(body).route(web::post().to(prompt)));
}

/// A record's conditions, with its commands and changes of instructions as events.
pub fn of_record(services: &Services, record: &Record) -> ApiResult<Scenario> {
    let events = record.inputs.iter().filter(|timed| timed.input.is_event()).take(MAX_EVENTS + 1).cloned().collect();
    within_limits(Scenario::of_run(
        map_of(services, record).map_err(unusable_record)?,
        &record.header.setup,
        events,
        Latency::NONE,
    ))
}

fn within_limits(scenario: Scenario) -> ApiResult<Scenario> {
    let message = format!("This run had over {MAX_EVENTS} commands, which is more than a scenario holds.");
    if scenario.events.len() > MAX_EVENTS {
        Err(ApiError::bad_request("too_many_commands", message))
    } else {
        Ok(scenario)
    }
}

fn as_file(scenario: &Scenario) -> ApiResult {
    let name = header::ContentDisposition::attachment(format!("{}-scenario.toml", scenario.world().name));
    let text = scenario_toml(scenario)
        .map_err(|problem| ApiError::bad_request("bad_scenario", format!("It has no scenario file: {problem}.")))?;
    Ok(HttpResponse::Ok().content_type("application/toml").insert_header(name).body(text))
}

async fn of_stored_record(services: Shared, heavy: Heavy, id: web::Path<String>) -> ApiResult {
    as_file(&heavy.with_record(&services, &id, |services, record| of_record(services, &record)).await?)
}

async fn of_session(sessions: Sessions, visitor: Visitor, id: web::Path<String>) -> ApiResult {
    let (sender, scenario) = oneshot::channel();
    open_session(&sessions, &visitor, &id)?.do_send(ToSession::Describe(sender));
    as_file(&within_limits(scenario.await.map_err(|_| ApiError::not_found("open session", &id))?)?)
}

#[derive(Deserialize)]
struct Asked {
    world: String,
    situation: Json,
    #[serde(default)]
    instructions: String,
}

fn bad_situation(cause: impl std::fmt::Display) -> ApiError {
    ApiError::bad_request(
        "bad_situation",
        format!("Send a decision's `world` and `situation`: {}", one_line(&cause.to_string(), 300)),
    )
}

/// In the server's present wording, with the options in their written order.
async fn prompt(services: Shared, asked: web::Json<Asked>) -> ApiResult {
    let (kind, settings) = (world_named(&asked.world).map_err(bad_situation)?, services.settings());
    check_instructions(&asked.instructions, MAX_INSTRUCTION_CHARS).map_err(bad_situation)?;
    let ask = move || {
        kind.question(&asked.situation.value(), &settings.world(kind.info()).wording, &asked.instructions)
            .map(|saved| saved.prompt)
    };
    Ok(HttpResponse::Ok().json(web::block(ask).await?.map_err(bad_situation)?))
}
