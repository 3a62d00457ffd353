//! `/api/evaluations`: starting jobs, and reading what they found.

use std::collections::BTreeMap;
use std::io::Read;
use std::time::Duration;

use actix_web::http::{StatusCode, header};
use actix_web::{HttpResponse, web};
use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::timeout;

use super::archive::{self, MAX_ARCHIVE_BYTES};
use super::list::{Entry, Jobs};
use super::order::{MAX_RUNS, Order, Task, Work};
use super::stored::{State, StoredJob};
use crate::eval::{Estimate, Folder, GAUNTLET_VERSION, Leaderboard, Shard, Suite, Summary};
use crate::fair::in_background;
use crate::input::one_line;
use crate::records::{Imported, Record};
use crate::server::Shared;
use crate::server::error::{ApiError, ApiResult};
use crate::server::page::{Page, Paging};
use crate::services::{Services, Sharable, Visitor, sha256_hex};
use crate::sim::Json;

const MAX_ORDER_BYTES: usize = 256 << 10;
const QUEUE_LIMIT: Duration = Duration::from_secs(120);
const UPLOAD_LIMIT: Duration = Duration::from_secs(120);

type Asked = (Shared, web::Data<Jobs>, Visitor);
type Id = web::Path<String>;

pub fn routes(config: &mut web::ServiceConfig) {
    config
        .route("/suites", web::get().to(suites))
        .route("/leaderboard", web::get().to(leaderboard))
        .route("/evaluation-estimate", web::post().to(estimate))
        .route("/evaluation-import", web::post().to(import))
        .route("/evaluations", web::get().to(list))
        .route("/evaluations", web::post().to(start))
        .route("/evaluations/{id}", web::get().to(show))
        .route("/evaluations/{id}", web::delete().to(delete))
        .route("/evaluations/{id}/stop", web::post().to(stop))
        .route("/evaluations/{id}/resume", web::post().to(resume))
        .route("/evaluations/{id}/folder.tar.gz", web::get().to(download))
        .route("/evaluations/{id}/compare/{other}", web::get().to(compare))
        .route("/evaluations/{id}/runs/{run}/record", web::post().to(keep_record));
}

/// Someone else's job looks the same as none.
fn find(jobs: &Jobs, visitor: &Visitor, id: &str) -> ApiResult<Entry> {
    let found = jobs.find(id).filter(|entry| visitor.may_see(Sharable::Evaluation, id, entry.job.owner.as_deref()));
    found.ok_or_else(|| ApiError::not_found("evaluation", id))
}

/// Does `work` in its account's turn, off the sessions' threads. Its error is the visitor's to mend.
async fn in_turn<T: Send + 'static>(
    (services, jobs, visitor): &Asked,
    work: impl FnOnce(&Services, &Jobs) -> Result<T> + Send + 'static,
) -> ApiResult<T> {
    let busy = |_| {
        ApiError::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "busy",
            "The server is busy with other evaluations. Try again soon.",
        )
    };
    let turn = timeout(QUEUE_LIMIT, jobs.reading.wait(visitor.account())).await.map_err(busy)?;
    let (services, shared) = (services.clone(), jobs.clone());
    let outcome = in_background(move || {
        let _held_until_done = turn;
        work(&services, &shared)
    });
    let outcome = outcome.await.context("work on an evaluation panicked")?;
    outcome.map_err(|error| {
        ApiError::bad_request("bad_evaluation", format!("That cannot be done: {}.", jobs.without_paths(&error)))
    })
}

fn row(Entry { job, progress, spent_usd, .. }: &Entry) -> Value {
    let StoredJob { id, owner, created_at_ms, title, order, state, message, brains, .. } = job;
    json!({
        "id": id, "owner": owner, "created_at_ms": created_at_ms, "title": title, "order": order, "state": state,
        "message": message, "brains": brains, "runs_done": progress.runs_done, "runs": progress.runs,
        "cost_usd": job.cost_usd + if state.is_active() { *spent_usd } else { 0.0 },
    })
}

async fn suites() -> HttpResponse {
    let suites = Suite::bundled_names().into_iter().filter_map(|name| Suite::bundled(&name).ok());
    let items = suites.map(|suite| json!({ "id": suite.name, "title": suite.title, "world": suite.world.info().name, "brains": suite.brains }));
    HttpResponse::Ok().json(Page { items: items.collect(), next: None })
}

/// Each brain's latest whole gauntlet of this version that ran here. The latest, as the best of many would flatter.
async fn leaderboard((_, jobs, visitor): Asked) -> HttpResponse {
    let mut latest = BTreeMap::new();
    for Entry { job, .. } in jobs.all().into_iter().rev() {
        for mut standing in
            job.standings.into_iter().filter(|standing| standing["edition"]["version"] == GAUNTLET_VERSION)
        {
            standing["evaluation"] = json!(visitor.controls(job.owner.as_deref()).then_some(&job.id));
            latest.insert(standing["brain"].to_string(), standing);
        }
    }
    let mut items: Vec<Value> = latest.into_values().collect();
    items.sort_by(|a, b| b["index"].as_f64().unwrap_or(0.0).total_cmp(&a["index"].as_f64().unwrap_or(0.0)));
    HttpResponse::Ok().json(json!({ "version": GAUNTLET_VERSION, "items": items, "next": null }))
}

async fn list((_, jobs, visitor): Asked, paging: web::Query<Paging>) -> ApiResult {
    let is_listed = |entry: &&Entry| {
        visitor.controls(entry.job.owner.as_deref()) && paging.after().is_none_or(|after| *entry.job.id < *after)
    };
    let (limit, all) = (paging.limit(100)?, jobs.all());
    let rows = all.iter().filter(is_listed).take(limit + 1).map(row).collect();
    Ok(HttpResponse::Ok().json(Page::new(rows, limit, |row| row["id"].as_str().unwrap_or_default().into())))
}

async fn show((_, jobs, visitor): Asked, id: Id) -> ApiResult {
    let (entry, folder) = (find(&jobs, &visitor, &id)?, jobs.folder(&id));
    let result = match entry.interim.clone() {
        None => web::block(move || folder.result()).await?,
        interim => interim,
    };
    // The result is passed on as text, which keeps its brains in their order.
    let body = format!(r#"{{"evaluation":{},"result":{}}}"#, row(&entry), result.as_ref().map_or("null", Json::text));
    Ok(HttpResponse::Ok().insert_header(header::ContentType::json()).body(body))
}

async fn body_of(body: web::Payload, max_bytes: usize) -> ApiResult<Bytes> {
    match timeout(UPLOAD_LIMIT, body.to_bytes_limited(max_bytes)).await {
        Ok(Ok(Ok(bytes))) => Ok(bytes),
        Ok(Err(_)) => Err(ApiError::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "too_large",
            format!("It may have up to {}.", bytesize::ByteSize(max_bytes as u64)),
        )),
        _ => Err(ApiError::bad_request("bad_evaluation", "The upload broke off or took too long. Try again.")),
    }
}

/// Reads an order, and finds all that is wrong with it.
async fn checked(asked: &Asked, body: web::Payload) -> ApiResult<(Order, String, Estimate)> {
    let (bytes, account) = (body_of(body, MAX_ORDER_BYTES).await?, asked.2.account().to_owned());
    let unreadable = |error: serde_json::Error| {
        ApiError::bad_request(
            "bad_evaluation",
            format!("Send an order as JSON: {}.", one_line(&error.to_string(), 300)),
        )
    };
    let order: Order = serde_json::from_slice(&bytes).map_err(unreadable)?;
    in_turn(asked, move |services, jobs| {
        let (folder, stop) = (&jobs.folder("none").out(), &watch::Sender::new(false));
        let work = Work {
            order: &order,
            services,
            account: &account,
            folder,
            stop,
            on_progress: &|_, _| {},
            on_interim: &drop,
        };
        let (title, estimate) = work.estimate()?;
        Ok((order, title, estimate))
    })
    .await
}

async fn estimate(asked: Asked, body: web::Payload) -> ApiResult {
    let ((_, title, estimate), (services, _, visitor)) = (checked(&asked, body).await?, &asked);
    let budgets = services.budget_of(visitor.account()).into_iter().chain([services.budget.clone()]);
    let left_usd = budgets.map(|budget| budget.limit_usd() - budget.spent_usd()).fold(f64::MAX, f64::min);
    Ok(HttpResponse::Ok().json(json!({ "title": title, "estimate": estimate, "left_usd": left_usd.max(0.0) })))
}

async fn start(asked: Asked, body: web::Payload) -> ApiResult {
    let ((order, title, estimate), (services, jobs, visitor)) = (checked(&asked, body).await?, asked);
    let brains: Vec<String> = estimate.brains.into_keys().collect();
    brains
        .iter()
        .try_for_each(|name| services.brain_named(&visitor, name.split('/').next().unwrap_or_default()).map(drop))?;
    let job = jobs.draft(visitor.owner(), title, order, brains)?;
    let id = job.id.clone();
    jobs.add(job)?;
    if let Err(refusal) = jobs.enqueue(&id, services.into_inner()) {
        jobs.delete(&id)?;
        return Err(refusal.into());
    }
    Ok(HttpResponse::Created().json(row(&find(&jobs, &visitor, &id)?)))
}

async fn stop((_, jobs, visitor): Asked, id: Id) -> ApiResult {
    find(&jobs, &visitor, &id)?;
    jobs.stop_where(|job| job.id == *id);
    Ok(HttpResponse::Accepted().finish())
}

async fn resume((services, jobs, visitor): Asked, id: Id) -> ApiResult {
    // Its owner pays, and one who has gone has no budget to hold it to.
    let owner = find(&jobs, &visitor, &id)?.job.owner;
    if owner.is_some_and(|owner| !services.settings().users.contains_key(&owner)) {
        return Err(ApiError::bad_request("bad_evaluation", "Its owner is no longer a user here. Start a new one."));
    }
    jobs.enqueue(&id, services.into_inner())?;
    Ok(HttpResponse::Accepted().finish())
}

async fn delete((_, jobs, visitor): Asked, id: Id) -> ApiResult {
    find(&jobs, &visitor, &id)?;
    match web::block(move || jobs.delete(&id)).await?? {
        true => Ok(HttpResponse::NoContent().finish()),
        false => Err(ApiError::new(StatusCode::CONFLICT, "conflict", "It is still running. Stop it first.")),
    }
}

async fn download(asked: Asked, id: Id) -> ApiResult {
    find(&asked.1, &asked.2, &id)?;
    let (id, name) = (id.clone(), format!("jevsim-evaluation-{id}"));
    let attachment = header::ContentDisposition::attachment(format!("{name}.tar.gz"));
    let file =
        in_turn(&asked, move |_, jobs| archive::pack(&jobs.folder(&id).out(), &name).context("it has no files yet"))
            .await?;
    let chunks = futures_util::stream::try_unfold(file, async |mut file| {
        let mut chunk = Vec::new();
        let bytes = file.by_ref().take(64 << 10).read_to_end(&mut chunk)?;
        Ok::<_, std::io::Error>((bytes > 0).then(|| (Bytes::from(chunk), file)))
    });
    let mut response = HttpResponse::Ok();
    response
        .content_type("application/gzip")
        .insert_header(attachment)
        .insert_header(header::ContentEncoding::Identity);
    Ok(response.streaming(chunks))
}

/// Its figures are worked out again from its journal. Its runs are not run again, so it stays off the leaderboard.
async fn import(asked: Asked, body: web::Payload) -> ApiResult {
    let order = Order { task: Task::Imported, brains: Vec::new(), max_usd: None, runs_at_once: None };
    let mut job = asked.1.draft(asked.2.owner(), String::new(), order, Vec::new())?;
    let (id, folder) = (job.id.clone(), asked.1.folder(&job.id));
    let bytes = {
        let _turn = asked.1.reading.wait(asked.2.account()).await;
        body_of(body, MAX_ARCHIVE_BYTES).await?
    };
    let imported = in_turn(&asked, move |services, jobs| {
        let folder = jobs.folder(&job.id);
        archive::unpack(&bytes, &folder.out())?;
        let Folder { plan, mut journal, .. } = Folder::read(&folder.out(), &services.catalogue)?;
        ensure!(plan.size() <= MAX_RUNS, "it has over {MAX_RUNS} runs");
        let summary = Summary::new(&plan, Shard::WHOLE, &mut journal)?;
        folder.write_result(&Json::of(&summary))?;
        job.note_result(&Json::of(&summary).value());
        let (title, brains) = (one_line(&summary.title, 200), summary.brains.into_keys().collect());
        jobs.add(StoredJob { title, brains, state: State::Done, standings: Vec::new(), bytes: folder.bytes(), ..job })
    });
    imported.await.inspect_err(|_| drop(std::fs::remove_dir_all(folder.0)))?;
    Ok(HttpResponse::Created().json(row(&find(&asked.1, &asked.2, &id)?)))
}

async fn compare(asked: Asked, ids: web::Path<(String, String)>) -> ApiResult {
    let ids = <[String; 2]>::from(ids.into_inner());
    ids.iter().try_for_each(|id| find(&asked.1, &asked.2, id).map(drop))?;
    let board = in_turn(&asked, move |services, jobs| {
        ensure!(ids[0] != ids[1], "pick two different evaluations");
        let read = |(id, name): (&String, &str)| {
            Ok(Folder { path: name.into(), ..Folder::read(&jobs.folder(id).out(), &services.catalogue)? })
        };
        Leaderboard::new(&mut ids.iter().zip(["before", "after"]).map(read).collect::<Result<Vec<_>>>()?)
            .map(|board| Json::of(&board))
    });
    Ok(HttpResponse::Ok().json(board.await?))
}

/// Makes an ordinary record of one of a job's runs, or of a hunt's find by its number.
async fn keep_record(asked: Asked, path: web::Path<(String, u64)>) -> ApiResult {
    let ((id, run), (services, jobs, visitor)) = (path.into_inner(), &asked);
    let is_hunt = matches!(find(jobs, visitor, &id)?.job.order.task, Task::Hunt { .. });
    // The same id every time, so that looking twice keeps one record.
    let record_id = sha256_hex(&format!("{}/{id}/{run}", visitor.account()))[..32].to_owned();
    let wanted = record_id.clone();
    let record = in_turn(&asked, move |services, jobs| {
        let out = jobs.folder(&id).out();
        let record = match is_hunt {
            true => Record::parse(
                &std::fs::read(out.join(format!("records/find-{run}.json"))).context("it has no such find")?,
            )?,
            false => Folder::read(&out, &services.catalogue)?.record(run)?,
        };
        Ok(Record { id: wanted, ..record })
    });
    let record = record.await?;
    let world = record.header.world.clone();
    match services.store.import(record, visitor.owner().map(String::from), &services.settings().storage).await? {
        Imported::OverShare { .. } => {
            let message =
                "Your records take all of your share of the storage. Delete some, or ask the operator for more room.";
            Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "over_share", message))
        }
        _ => Ok(HttpResponse::Ok().json(json!({ "record": record_id, "world": world }))),
    }
}
