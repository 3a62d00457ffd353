//! `/ws/{world}`: begins, resumes, forks or watches a session. A refusal comes before the upgrade, as an HTTP error.

use actix_web::http::StatusCode;
use actix_web::{HttpRequest, web};
use serde::Deserialize;

use super::Shared;
use super::access::refuse_links;
use super::error::{ApiError, ApiResult};
use super::heavy::Heavy;
use super::records::{REPLAY_LIMIT, map_of, unusable_record};
use crate::actors::{Connection, Opening, Services, Session, Sharable, Visitor, check_handshake, upgrade};
use crate::records::{Parent, Record, run_until};
use crate::sim::{Brain, Input, MAX_SEED, Scenario, WorldInfo};
use crate::worlds::world_named;

/// A blank value counts as none.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Wanted {
    map: String,
    brain: String,
    seed: String,
    assist: String,
    resume: String,
    watch: String,
    fork: String,
    at: String,
}

fn given(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}

pub async fn connect(
    request: HttpRequest,
    payload: web::Payload,
    (services, heavy, visitor): (Shared, Heavy, Visitor),
    world: web::Path<String>,
    web::Query(wanted): web::Query<Wanted>,
) -> actix_web::Result<actix_web::HttpResponse> {
    let unknown = |problem| ApiError::new(StatusCode::NOT_FOUND, "not_found", format!("Cannot begin: {problem}."));
    let world = world_named(&world).map_err(unknown)?.info();
    // Checked last, because a page asks with a plain GET why its socket was refused.
    let is_socket = || {
        let no_files =
            ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "overloaded", "Out of open files. Try again soon.");
        request.conn_data::<Connection>().ok_or(no_files)?;
        let refusal = ApiError::new(StatusCode::UPGRADE_REQUIRED, "upgrade_required", "Open this as a WebSocket.");
        check_handshake(&request).then_some(()).ok_or(refusal)
    };
    let gone = |message| ApiError::new(StatusCode::NOT_FOUND, "session_gone", message);
    if let Some(id) = given(&wanted.watch) {
        let found =
            services.sessions.find(id).filter(|(_, row)| visitor.may_see(Sharable::Session, id, row.owner.as_deref()));
        let (session, _) = found.ok_or_else(|| gone("There is no such session to watch. It may have ended."))?;
        is_socket()?;
        return upgrade(&request, payload, session, Some(visitor), &services);
    }
    refuse_links(&visitor)?;
    let session = if let Some(secret) = given(&wanted.resume) {
        let message = "That session has ended. A run that had started is in Records; reload to begin another.";
        let session = services.sessions.resumable(secret, &visitor).ok_or_else(|| gone(message))?;
        is_socket().map(|()| session)?
    } else {
        services.check_room(&visitor).map_err(ApiError::from)?;
        let opening = prepare(&services, &heavy, visitor, world, wanted).await?;
        is_socket()?;
        services.catalogue.note_loaded(&opening.map);
        Session::open(services.clone().into_inner(), opening).map_err(ApiError::from)?
    };
    upgrade(&request, payload, session, None, &services)
}

async fn prepare(
    services: &Shared,
    heavy: &Heavy,
    visitor: Visitor,
    world: &'static WorldInfo,
    wanted: Wanted,
) -> ApiResult<Opening> {
    let (brain, notice) = match given(&wanted.brain) {
        Some(name) => (services.brain_named(&visitor, name)?, None),
        None => services.starting_brain(&visitor)?,
    };
    let mut opening = if let Some(id) = given(&wanted.fork) {
        let seq = wanted.at.trim().parse().map_err(|_| ApiError::bad_query("`at` must be a decision's `seq`."))?;
        heavy
            .with_record(services, id, move |services, record| fork(services, world, &record, seq, brain, visitor))
            .await?
    } else {
        let services = services.clone();
        web::block(move || begin(&services, world, &wanted, brain, visitor)).await??
    };
    opening.notices.extend(notice);
    Ok(opening)
}

fn begin(
    services: &Services,
    world: &WorldInfo,
    wanted: &Wanted,
    brain: Brain,
    visitor: Visitor,
) -> ApiResult<Opening> {
    let settings = services.settings();
    let config = settings.world(world);
    let seed = given(&wanted.seed).map_or(Some(0), |text| text.parse().ok().filter(|&seed| seed <= MAX_SEED));
    let seed =
        seed.ok_or_else(|| ApiError::bad_query(format!("`seed` must be a whole number from 0 to {MAX_SEED}.")))?;
    let assist = given(&wanted.assist).map_or(Ok(config.assist), str::parse);
    let assist = assist.map_err(|_| ApiError::bad_query("`assist` must be guarded or open."))?;
    // Only the operator's own settings may name a file.
    let default_stem = std::path::Path::new(&config.map).file_stem().unwrap_or_default();
    let map = match given(&wanted.map).filter(|&name| name != default_stem) {
        Some(name) => services.catalogue.find(Some(world), name),
        None => services.catalogue.find_or_read(Some(world), &config.map),
    };
    let bad_map = |problem| ApiError::bad_request("bad_map", format!("Cannot begin: {problem}."));
    let map = map.map_err(bad_map)?;
    let scenario = Scenario { seed, assist, ..config.scenario(map.clone()) };
    let (setup, run) = (scenario.setup(brain.clone()), scenario.episode(brain, true).map_err(bad_map)?);
    let notices = config.map_notice.iter().filter(|_| map.source().name == config.map).cloned().collect();
    Ok(Opening { map, setup, run, history: Vec::new(), parent: None, visitor, notices })
}

fn fork(
    services: &Services,
    world: &WorldInfo,
    record: &Record,
    seq: u32,
    brain: Brain,
    visitor: Visitor,
) -> ApiResult<Opening> {
    if record.header.world != world.name {
        return Err(ApiError::bad_query(format!("That record is of the {} world.", record.header.world)));
    }
    let map = map_of(services, record).map_err(unusable_record)?;
    let (mut run, mut history) = run_until(record, &*map, seq, REPLAY_LIMIT).map_err(unusable_record)?;
    run.feed(Input::Fork(brain), &mut history)?;
    let (setup, parent) = (record.header.setup.clone(), Some(Parent { record: record.id.clone(), seq }));
    Ok(Opening { map, setup, run, history, parent, visitor, notices: Vec::new() })
}
