//! `/ws/{world}`: begins, replaces, resumes, forks or watches a session. A refusal comes before the upgrade, as an
//! HTTP error.

use actix_web::http::StatusCode;
use actix_web::{HttpRequest, web};
use serde::Deserialize;
use tokio::sync::oneshot;

use super::access::refuse_links;
use super::error::{ApiError, ApiResult};
use super::heavy::Heavy;
use super::records::{REPLAY_LIMIT, map_of, unusable_record};
use super::{Sessions, Shared, scenarios, sign_in};
use crate::actors::{Opening, Role, Session, TcpHandle, ToSession, check_handshake, check_share, upgrade};
use crate::eval::ScenarioFile;
use crate::input::{Problem, one_line};
use crate::records::{Parent, Record, run_until};
use crate::services::{Services, Sharable, Visitor};
use crate::sim::{Brain, Input, MAX_EVENTS, MAX_SEED, Output, Refusal, RefusalCode, Scenario, WorldInfo};
use crate::worlds::world_named;

/// A loaded city takes about this many times the size of its pack.
const LOADED_BYTES_PER_MAP_BYTE: u64 = 30;
const MAX_SCENARIO_BYTES: usize = 16 << 10;

/// A blank value counts as none.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct SocketQuery {
    map: String,
    brain: String,
    seed: String,
    assist: String,
    briefing: String,
    /// The text of a scenario file, or the id of a record to take the scenario from.
    scenario: String,
    scenario_of: String,
    resume: String,
    replace: String,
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
    (services, sessions, heavy, visitor): (Shared, Sessions, Heavy, Visitor),
    world: web::Path<String>,
    web::Query(wanted): web::Query<SocketQuery>,
) -> actix_web::Result<actix_web::HttpResponse> {
    let unknown = |problem| ApiError::new(StatusCode::NOT_FOUND, "not_found", format!("Cannot begin: {problem}."));
    let world = world_named(&world).map_err(unknown)?.info();
    // Checked last, because a page asks with a plain GET why its socket was refused.
    let is_socket = || {
        let no_files =
            ApiError::new(StatusCode::SERVICE_UNAVAILABLE, "overloaded", "Out of open files. Try again soon.");
        request.conn_data::<TcpHandle>().ok_or(no_files)?;
        let refusal = ApiError::new(StatusCode::UPGRADE_REQUIRED, "upgrade_required", "Open this as a WebSocket.");
        check_handshake(&request).then_some(()).ok_or(refusal)
    };
    let gone = |message| ApiError::new(StatusCode::NOT_FOUND, "session_gone", message);
    let who = (visitor.clone(), sign_in::of_browser(&request, &services));
    if let Some(id) = given(&wanted.watch) {
        let found = sessions.find(id).filter(|(_, row)| visitor.may_see(Sharable::Session, id, row.owner.as_deref()));
        let (session, _) = found.ok_or_else(|| gone("There is no such session to watch. It may have ended."))?;
        is_socket()?;
        return upgrade(&request, payload, (session, Role::Watcher), who, &services);
    }
    refuse_links(&visitor)?;
    if let Some(secret) = given(&wanted.resume) {
        let message = "That session has ended. A run that had started is in Records; reload to begin another.";
        let session = sessions.resumable(secret, &visitor).ok_or_else(|| gone(message))?;
        is_socket()?;
        return upgrade(&request, payload, (session, Role::Resumer), who, &services);
    }
    services.check_writer(&visitor).map_err(ApiError::from)?;
    let prepared = async || {
        let opening = prepare(&services, &heavy, visitor.clone(), world, wanted.clone()).await?;
        is_socket()?;
        services.catalogue.note_loaded(&opening.map);
        Ok::<_, ApiError>(opening)
    };
    if let Some(session) = given(&wanted.replace).and_then(|secret| sessions.resumable(secret, &visitor)) {
        let (done, replaced) = oneshot::channel();
        session.do_send(ToSession::Replace(prepared().await?.into(), done));
        // If it has closed in the meantime, there is room for a new one.
        if replaced.await.is_ok() {
            return upgrade(&request, payload, (session, Role::Opener), who, &services);
        }
    }
    let account = visitor.account();
    sessions.check_room(account, &services).and_then(|()| check_share(account)).map_err(ApiError::from)?;
    let session = Session::open(services.clone().into_inner(), &sessions, prepared().await?, who.clone());
    upgrade(&request, payload, (session.map_err(ApiError::from)?, Role::Opener), who, &services)
}

async fn prepare(
    services: &Shared,
    heavy: &Heavy,
    visitor: Visitor,
    world: &'static WorldInfo,
    wanted: SocketQuery,
) -> ApiResult<Opening> {
    let brain = given(&wanted.brain).map(|name| services.brain_named(&visitor, name)).transpose()?;
    if let Some(id) = given(&wanted.fork) {
        let seq = wanted.at.trim().parse().map_err(|_| ApiError::bad_query("`at` must be a decision's `seq`."))?;
        let fork = move |services: &Services, record| fork(services, world, &record, seq, brain, &visitor);
        return heavy.with_record(services, id, fork).await;
    }
    let (brain, notice) = brain.map_or_else(|| services.starting_brain(&visitor), |brain| Ok((brain, None)))?;
    if let Some(id) = given(&wanted.scenario_of) {
        let open = move |services: &Services, record: Record| {
            let own_map_bytes = room_for_map(services, world, &record, &visitor)?;
            let opening = open(services, &scenarios::of_record(services, &record)?, brain, &visitor)?;
            Ok(Opening { own_map_bytes, notices: notice.into_iter().collect(), ..opening })
        };
        return heavy.with_record(services, id, open).await;
    }
    let (turn, services) = (services.opening_turns.wait(visitor.account()).await, services.clone());
    let mut opening = web::block(move || {
        let _held_until_done = turn;
        begin(&services, world, &wanted, brain, &visitor)
    })
    .await??;
    opening.notices.extend(notice);
    Ok(opening)
}

fn begin(
    services: &Services,
    world: &WorldInfo,
    wanted: &SocketQuery,
    brain: Brain,
    visitor: &Visitor,
) -> ApiResult<Opening> {
    let settings = services.settings();
    let config = settings.world(world);
    if let Some(text) = given(&wanted.scenario) {
        let bad = |cause: String| {
            ApiError::bad_request(
                "bad_scenario",
                format!("That scenario cannot be opened: {}.", one_line(&cause, 1000)),
            )
        };
        if text.len() > MAX_SCENARIO_BYTES {
            return Err(bad(format!("it is over {MAX_SCENARIO_BYTES} bytes; use `jevsim run --scenario`")));
        }
        let scenario =
            ScenarioFile::uploaded(text.as_bytes()).and_then(|file| file.scenario(&settings, &services.catalogue));
        let scenario = scenario
            .and_then(|scenario| scenario.check().map(|()| scenario))
            .map_err(|problem| bad(problem.to_string()))?;
        if scenario.world().name != world.name {
            return Err(bad(format!("it is of the {} world", scenario.world().name)));
        }
        return open(services, &scenario, brain, visitor);
    }
    let seed = given(&wanted.seed).map_or(Some(0), |text| text.parse().ok().filter(|&seed| seed <= MAX_SEED));
    let seed =
        seed.ok_or_else(|| ApiError::bad_query(format!("`seed` must be a whole number from 0 to {MAX_SEED}.")))?;
    let assist = given(&wanted.assist).map_or(Ok(config.assist), str::parse);
    let assist = assist.map_err(|_| ApiError::bad_query("`assist` must be guarded or open."))?;
    let briefing = given(&wanted.briefing).map_or(Ok(config.briefing), str::parse);
    let briefing = briefing.map_err(|_| ApiError::bad_query("`briefing` must be advice, forecast or scene."))?;
    let map = services.map_for(world, given(&wanted.map)).map_err(bad_map)?;
    let notices = config.map_notice.iter().filter(|_| map.source().name == config.map).cloned().collect();
    Ok(Opening {
        notices,
        ..open(services, &Scenario { seed, assist, briefing, ..config.scenario(map) }, brain, visitor)?
    })
}

fn bad_map(problem: Problem) -> ApiError {
    ApiError::bad_request("bad_map", format!("Cannot begin: {problem}."))
}

fn open(services: &Services, scenario: &Scenario, brain: Brain, visitor: &Visitor) -> ApiResult<Opening> {
    let (map, setup) = (scenario.map.clone(), scenario.setup(brain.clone()));
    let run = scenario.episode(brain, true).map_err(bad_map)?;
    let (recorder, schedule) = (services.recorder(&map, setup.clone(), None, visitor), scenario.events.clone());
    Ok(Opening {
        map,
        setup,
        run,
        recorder,
        parent: None,
        past_events: Vec::new(),
        schedule,
        own_map_bytes: 0,
        notices: Vec::new(),
    })
}

/// The memory that a record's map takes in a session, which is none if the server has that map anyway.
fn room_for_map(services: &Services, world: &WorldInfo, record: &Record, visitor: &Visitor) -> ApiResult<u64> {
    if record.header.world != world.name {
        return Err(ApiError::bad_query(format!("That record is of the {} world.", record.header.world)));
    }
    let listed = services.catalogue.find(Some(world), &record.header.map);
    let is_shared = listed.is_ok_and(|listed| listed.source().sha256 == record.header.map_sha256);
    let map_bytes = if is_shared { 0 } else { record.map_source().map_err(unusable_record)?.bytes.len() as u64 };
    if !services.memory.has_room(visitor.account(), map_bytes * LOADED_BYTES_PER_MAP_BYTE) {
        let message = "Your forks take all of your share of this server's memory. Close some of them.";
        return Err(Refusal::new(RefusalCode::OverShare, message).into());
    }
    Ok(map_bytes * LOADED_BYTES_PER_MAP_BYTE)
}

fn fork(
    services: &Services,
    world: &WorldInfo,
    record: &Record,
    seq: u32,
    brain: Option<Brain>,
    visitor: &Visitor,
) -> ApiResult<Opening> {
    let own_map_bytes = room_for_map(services, world, record, visitor)?;
    let map = map_of(services, record).map_err(unusable_record)?;
    let (mut run, mut history) = run_until(record, &*map, seq, REPLAY_LIMIT).map_err(unusable_record)?;
    let (brain, notices) = match brain.map_or_else(|| services.brain_named(visitor, &run.setup().brain.name), Ok) {
        Ok(brain) => (brain, Vec::new()),
        // Nothing that costs money may take the parent's place unasked.
        Err(why) => (services.brain_named(visitor, "rules")?, vec![format!("This fork is on Rules. {why}")]),
    };
    run.feed(Input::Fork(brain), &mut history)?;
    run.feed(Input::ClearSpending, &mut history)?;
    // It is one less than was asked for if a pick by hand had voided a question that was never sent.
    let seq = history.iter().filter(|output| matches!(output, Output::Decided(_))).count() as u32 + 1;
    let (setup, parent) = (record.header.setup.clone(), Some(Parent { record: record.id.clone(), seq }));
    let mut recorder = services.recorder(&map, setup.clone(), parent.clone(), visitor);
    history.iter().for_each(|output| recorder.add(output));
    let inputs =
        history.into_iter().filter_map(|output| if let Output::Accepted(timed) = output { Some(timed) } else { None });
    let past_events = inputs.filter(|timed| timed.input.is_event()).take(MAX_EVENTS + 1).collect();
    Ok(Opening { map, setup, run, recorder, parent, past_events, schedule: Vec::new(), own_map_bytes, notices })
}
