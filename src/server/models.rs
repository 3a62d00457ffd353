//! The routes behind the page's "Connect a model". They make the server call an address, so they are the operator's.

use actix_web::http::StatusCode;
use actix_web::{HttpResponse, web};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::Shared;
use super::error::{ApiError, ApiResult};
use crate::brain::Model;
use crate::config::{
    Api, ConnectedModel, ConnectedModels, Key, KeySource, ModelSettings, ModelTable, PROVIDERS, Provider, listing_url,
};
use crate::input::Problem;

const MAX_BODY_BYTES: usize = 16 << 10;
/// What a model is called in messages until it has been given a name.
const UNNAMED: &str = "NAME";

/// Each change reads the file and writes it back whole.
static FILE_LOCK: Mutex<()> = Mutex::new(());

pub fn routes(config: &mut web::ServiceConfig) {
    config
        .route("/models", web::get().to(overview))
        .route("/models", web::post().to(connect))
        .route("/models/{name}", web::delete().to(disconnect))
        .route("/model-list", web::post().to(list))
        .route("/model-test", web::post().to(test));
}

/// A model as the dialog describes it. It cannot name an environment variable, which would let it send any to anywhere.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Draft {
    name: String,
    provider: Option<String>,
    base_url: Option<String>,
    api: Option<Api>,
    model: Option<String>,
    key: String,
    usd_per_million_tokens: Option<f64>,
    usd_per_million_output_tokens: Option<f64>,
    simulated_latency_ms: Option<u32>,
}

fn bad_model(problem: Problem) -> ApiError {
    ApiError::bad_request("bad_model", format!("{problem}."))
}

fn conflict(message: String) -> ApiError {
    ApiError::new(StatusCode::CONFLICT, "conflict", message)
}

impl Draft {
    async fn read(body: web::Payload) -> ApiResult<Self> {
        let Ok(Ok(body)) = body.to_bytes_limited(MAX_BODY_BYTES).await else {
            return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", "Send at most 16 KB."));
        };
        // The parser's own message could quote the key.
        let draft = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(&body));
        let mut draft: Self = draft.map_err(|error| {
            let key = Some(error.path().to_string()).filter(|key| key != "." && key.len() < 32).unwrap_or_default();
            bad_model(Problem::at(key, "that is not as docs/brains.md describes; send a JSON object"))
        })?;
        draft.name = draft.name.trim().to_lowercase();
        let address = draft.base_url.as_deref().map(str::trim).filter(|address| !address.is_empty());
        draft.base_url =
            address.map(|address| if address.contains("://") { address.into() } else { format!("http://{address}") });
        Ok(draft)
    }

    fn name(&self) -> &str {
        if self.name.is_empty() { UNNAMED } else { &self.name }
    }

    /// A key that was not typed just now is used only for the address that it was given for.
    fn resolve(&self, services: &Shared) -> ApiResult<(ConnectedModel, ModelSettings)> {
        let mut table = ModelTable {
            provider: self.provider.clone(),
            base_url: self.base_url.clone(),
            api: self.api,
            model: self.model.clone(),
            usd_per_million_tokens: self.usd_per_million_tokens,
            usd_per_million_output_tokens: self.usd_per_million_output_tokens,
            simulated_latency_ms: self.simulated_latency_ms,
            ..ModelTable::default()
        };
        let (provider, (_, url)) =
            (table.known_provider().map_err(bad_model)?, table.endpoint(None).map_err(bad_model)?);
        let is_home =
            |provider: &Provider| Url::parse(&provider.base_url).is_ok_and(|home| home.origin() == url.origin());
        if !provider.is_some_and(is_home) {
            table.key_env = Some(String::new());
        }
        let key = match self.key.trim() {
            "" => services.brains().model(&self.name).and_then(|saved| match &saved.settings.key {
                KeySource::Typed(key) if listing_url(&saved.settings.url) == listing_url(&url) => Some(key.clone()),
                _ => None,
            }),
            typed => Some(
                Key::new(typed).ok_or_else(|| bad_model(Problem::at("key", "has spaces or odd characters in it")))?,
            ),
        };
        let settings = table.resolve(self.name(), key.clone()).map_err(bad_model)?;
        Ok((ConnectedModel { table, key }, settings))
    }
}

async fn overview(services: Shared) -> ApiResult {
    let provider = |provider: &Provider| {
        let has_key =
            provider.key_env.as_ref().is_some_and(|name| std::env::var(name).is_ok_and(|key| !key.trim().is_empty()));
        let Provider { name, title, base_url, key_env, .. } = provider;
        json!({ "name": name, "title": title, "base_url": base_url, "key_env": key_env, "has_key": has_key })
    };
    let model = |(name, ConnectedModel { table, key }): (String, ConnectedModel)| json!({ "name": name, "table": table, "has_key": key.is_some() });
    let connected = web::block(move || ConnectedModels::read(&services.settings().storage.dir)).await??;
    Ok(HttpResponse::Ok().json(json!({
        "providers": PROVIDERS.iter().map(provider).collect::<Value>(),
        "apis": Api::ALL,
        "connected": connected.models.into_iter().map(model).collect::<Value>(),
    })))
}

async fn list(services: Shared, body: web::Payload) -> ApiResult {
    // Listing is free, and is how the prices may be found.
    let draft = Draft {
        usd_per_million_tokens: Some(0.0),
        usd_per_million_output_tokens: Some(0.0),
        ..Draft::read(body).await?
    };
    let (_, settings) = draft.resolve(&services)?;
    Ok(HttpResponse::Ok().json(match Model::new(draft.name(), &settings).list_siblings().await {
        Ok(items) => json!({ "items": items, "error": null }),
        Err(error) => json!({ "items": [], "error": error }),
    }))
}

async fn test(services: Shared, body: web::Payload) -> ApiResult {
    let draft = Draft::read(body).await?;
    let (_, mut settings) = draft.resolve(&services)?;
    // The report is of the model's true speed, which is what the choice of a simulated latency rests on.
    settings.simulated_latency_ms = None;
    Ok(HttpResponse::Ok().json(Model::new(draft.name(), &settings).test(vec![services.budget.clone()]).await))
}

async fn connect(services: Shared, body: web::Payload) -> ApiResult {
    let draft = Draft::read(body).await?;
    let name = draft.name.clone();
    crate::input::plain_name("name", &name).map_err(bad_model)?;
    let (connected, settings) = draft.resolve(&services)?;
    if let Some(why) = Model::new(&name, &settings).unavailable() {
        return Err(ApiError::bad_request("bad_model", why));
    }
    let answer = json!({ "name": name });
    web::block(move || change(&services, &name, Some((connected, settings)))).await??;
    Ok(HttpResponse::Created().json(answer))
}

async fn disconnect(services: Shared, name: web::Path<String>) -> ApiResult {
    web::block(move || change(&services, &name, None)).await??;
    Ok(HttpResponse::NoContent().finish())
}

/// Saves a connected model or removes it, and then puts that into effect.
fn change(services: &Shared, name: &str, model: Option<(ConnectedModel, ModelSettings)>) -> ApiResult<()> {
    let (_only_writer, settings) = (FILE_LOCK.lock(), services.settings());
    let mut saved = ConnectedModels::read(&settings.storage.dir)?;
    let was_connected = saved.models.remove(name).is_some();
    let is_taken = settings.in_force["models"].get(name).is_some()
        || !was_connected && services.brains().all().any(|(brain, _)| brain.name.eq_ignore_ascii_case(name));
    match model {
        Some(_) if is_taken => {
            return Err(conflict(format!("There is a brain called {name} already. Pick another name.")));
        }
        None if !was_connected => return Err(ApiError::not_found("connected model", name)),
        None if !is_taken && settings.guests.may_use(name) => {
            return Err(conflict(format!("`guests.brains` names {name}. Take it out of that list first.")));
        }
        _ => {}
    }
    let (connected, model_settings) = model.unzip();
    saved.models.extend(connected.map(|connected| (name.into(), connected)));
    saved.write(&settings.storage.dir)?;
    if !is_taken {
        services.set_model(name, model_settings.as_ref());
    }
    Ok(())
}
