//! Fetches a box from Overpass mirrors or, failing those, the OSM API: one request at a time, and with a cache.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use actix::clock::{sleep, timeout};
use awc::http::StatusCode;
use bytes::Bytes;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use url::Url;

use crate::citymap::import::{Bbox, Extract, MAX_EXPANDED_BYTES, Neighbourhood};
use crate::config::OsmSettings;
use crate::http::{self, Request};
use crate::input::{one_line, read_limited};

pub const PRESETS: [(&str, [f64; 4]); 2] =
    [("kitsilano", [-123.17, 49.26, -123.15, 49.27]), ("mount_pleasant", [-123.112, 49.257, -123.094, 49.268])];
/// The wait that Overpass asks for, which is used when a busy server names none.
const DEFAULT_WAIT: Duration = Duration::from_secs(30);

pub fn preset(name: &str) -> Option<Bbox> {
    PRESETS.iter().find(|preset| preset.0.eq_ignore_ascii_case(name.trim()))?.1.try_into().ok()
}

#[derive(Debug, thiserror::Error)]
#[error("cannot download the map: {0}. Try again later, or export the area from openstreetmap.org and import the file")]
pub struct DownloadError(String);

pub struct Download {
    pub extract: Extract,
    /// The server's answer and the path to cache it at, or `None` if it came from the cache.
    fresh: Option<(Bytes, PathBuf)>,
}

impl Download {
    /// Caches the answer. Call it once the import has worked, so that a failed one leaves nothing behind.
    pub fn keep(&self) {
        let Some((body, path)) = &self.fresh else { return };
        let write = || -> std::io::Result<()> {
            let folder = path.parent().unwrap_or(path);
            std::fs::create_dir_all(folder)?;
            let draft = tempfile::NamedTempFile::new_in(folder)?;
            let mut packer = flate2::write::GzEncoder::new(draft, flate2::Compression::fast());
            packer.write_all(body)?;
            packer.finish()?.persist(path).map(drop).map_err(|failure| failure.error)
        };
        if let Err(error) = write() {
            tracing::warn!("cannot cache the download as {}: {error}", path.display());
        }
    }
}

enum Server {
    Overpass(Url),
    Api(Url),
}

struct Failure {
    cause: String,
    /// How long to leave the server alone, if it is only busy.
    wait: Option<Duration>,
}

impl<E: ToString> From<E> for Failure {
    fn from(cause: E) -> Self {
        Self { cause: one_line(&cause.to_string(), 300), wait: None }
    }
}

pub async fn download(area: Neighbourhood, settings: &OsmSettings, cache: &Path) -> Result<Download, DownloadError> {
    let path = cache.join(format!("{}.gz", area.name()));
    if let Some(extract) = cached(&path, settings.cache_days) {
        tracing::info!("using the download cached in {}", path.display());
        return Ok(Download { extract, fresh: None });
    }
    let mirrors = settings.overpass_urls.iter().filter_map(|url| url.parse().ok()).map(Server::Overpass);
    let servers: Vec<Server> = mirrors.chain(settings.api_url.parse().map(Server::Api)).collect();
    let mut causes = vec![String::new(); servers.len()];
    // Every server is asked once, and then those that were busy are asked once more.
    let mut turns: std::collections::VecDeque<(usize, Option<Instant>)> =
        (0..servers.len()).map(|n| (n, None)).collect();
    while let Some((index, not_before)) = turns.pop_front() {
        let server = &servers[index];
        if let Some(wait) = not_before.map(|then| then.saturating_duration_since(Instant::now())) {
            tracing::info!("waiting {:.0} s, as {} is busy", wait.as_secs_f64(), server.host());
            sleep(wait).await;
        }
        tracing::info!("downloading {} from {}", area.bbox(), server.host());
        let answer = timeout(Duration::from_secs_f64(settings.timeout_s), server.fetch(area.bbox(), settings)).await;
        let late = |_| Err(format!("no full answer in {} s (`osm.timeout_s`)", settings.timeout_s).into());
        match answer.unwrap_or_else(late).and_then(|body| Ok((Extract::read(&body)?, body))) {
            Ok((extract, body)) => return Ok(Download { extract, fresh: Some((body, path)) }),
            Err(Failure { cause, wait }) => {
                causes[index] = format!("{}: {cause}", server.host());
                tracing::warn!("{}", causes[index]);
                let wait = wait.filter(|wait| not_before.is_none() && wait.as_secs_f64() <= settings.max_wait_s);
                turns.extend(wait.map(|wait| (index, Some(Instant::now() + wait))));
            }
        }
    }
    let none = "`osm.overpass_urls` and `osm.api_url` name no server";
    Err(DownloadError(if causes.is_empty() { none.into() } else { causes.join("; ") }))
}

fn cached(path: &Path, max_age_days: f64) -> Option<Extract> {
    let age = path.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default();
    (age.as_secs_f64() < max_age_days * 86_400.0).then_some(())?;
    Extract::read(&read_limited(path, MAX_EXPANDED_BYTES as u64).ok()?).ok()
}

impl Server {
    /// The host and port for messages. The rest of the address is left out, because private mirrors put keys there.
    fn host(&self) -> &str {
        let (Server::Overpass(url) | Server::Api(url)) = self;
        &url[url::Position::BeforeHost..url::Position::AfterPort]
    }

    async fn fetch(&self, bbox: Bbox, settings: &OsmSettings) -> Result<Bytes, Failure> {
        let style = ProgressStyle::with_template("{spinner} {bytes} in {elapsed}").expect("the template is valid");
        let progress = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        progress.enable_steady_tick(Duration::from_millis(100));
        let request = match self {
            Server::Overpass(url) => {
                let mut form = url::form_urlencoded::Serializer::new(String::new());
                let form = form.append_pair("data", &overpass_query(bbox, settings.timeout_s)).finish();
                Request::post(url.as_str(), "application/x-www-form-urlencoded", form)
            }
            Server::Api(url) => Request::get(&format!("{}/map?bbox={bbox}", url.as_str().trim_end_matches('/'))),
        };
        let mut response = request.send().await?;
        if response.status() != StatusCode::OK {
            let status = response.status().as_u16();
            let usual_wait = DEFAULT_WAIT.min(Duration::from_secs_f64(settings.max_wait_s));
            // Overpass says with a 504 that it has no room for the query just now.
            let wait = matches!(status, 429 | 503 | 504 | 509).then(|| response.retry_after().unwrap_or(usual_wait));
            let meaning = match (status, self) {
                (429 | 509, _) => "too many downloads from this address".into(),
                (502..=504, _) => "the server is too busy".into(),
                (403 | 406, _) => "the server refuses this client".into(),
                (300..400, _) => "the server has moved, so correct its address under [osm]".into(),
                (400, Server::Api(_)) => {
                    let reason = response.body(4096).await.unwrap_or_default();
                    format!("choose a smaller box ({})", one_line(String::from_utf8_lossy(&reason).trim(), 200))
                }
                _ => "the server refused the request".into(),
            };
            return Err(Failure { cause: format!("status {status}, {meaning}"), wait });
        }
        // The length is known only for an answer that is neither streamed nor compressed.
        let header = |name: &str| response.headers().get(name)?.to_str().ok();
        if let Some(length) = header("content-length").filter(|_| header("content-encoding").is_none()) {
            let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}");
            progress.set_style(style.expect("the template is valid"));
            progress.set_length(length.parse().unwrap_or(0));
        }
        match response.body_with_progress(MAX_EXPANDED_BYTES, |bytes| progress.set_position(bytes as u64)).await {
            Err(http::Error::TooLarge) => {
                Err(format!("the answer is over {} MiB, so choose a smaller box", MAX_EXPANDED_BYTES >> 20).into())
            }
            body => Ok(body?),
        }
    }
}

/// Asks for everything that the importer reads. Members come with their tags, which hold the signs and signals.
fn overpass_query(bbox: Bbox, timeout_s: f64) -> String {
    let [[west, south], [east, north]] = bbox.corners();
    format!(
        "[out:xml][timeout:{timeout_s}][bbox:{south},{west},{north},{east}];\
         (way[highway~\"^(motorway|trunk|primary|secondary|tertiary|unclassified|residential|living_street|service|road)\"];\
         wr[building];relation[type~\"^restriction\"];wr[natural~\"^(water|wood|scrub|grassland)$\"];wr[waterway=riverbank];\
         wr[leisure~\"^(park|garden|pitch|playground|golf_course|common)$\"];\
         wr[landuse~\"^(forest|grass|meadow|village_green|recreation_ground|cemetery|reservoir|basin)$\"];);\
         (._;>;);out body qt;",
        timeout_s = timeout_s.ceil()
    )
}
