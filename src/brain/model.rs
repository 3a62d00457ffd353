//! One model: where it is, its key, its rate limit and its price.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::dialect::{self, Dialect, ReportedUsage, Request};
use super::limiter::Limiter;
use crate::config::{Key, KeySource, ModelSettings};
use crate::sim::{Brain, BrainKind, Prompt};

/// What a provider adds to every request, with room to spare.
const MAX_OVERHEAD_TOKENS: u64 = 300;
/// For estimates: English in JSON, what Jev adds to a request, and a short answer. Providers' tokenizers differ.
const BYTES_PER_TOKEN: f64 = 3.5;
const USUAL_OVERHEAD_TOKENS: f64 = 260.0;
const USUAL_OUTPUT_TOKENS: f64 = 16.0;

pub struct Model {
    pub name: String,
    pub settings: ModelSettings,
    /// `Err` says why there is none, when one is needed.
    key: Result<Option<Key>, String>,
    pub(super) dialect: Box<dyn Dialect>,
    pub(super) limiter: Limiter,
    /// The most that the provider has charged for a request that the price in the settings said would cost less.
    dearest_surprise_nano_usd: AtomicU64,
}

/// What one prompt is likely to take.
#[derive(Clone, Copy, Debug)]
pub struct PromptEstimate {
    pub requests: f64,
    pub input_tokens: f64,
    pub usd: f64,
}

impl Model {
    pub fn new(name: &str, settings: &ModelSettings) -> Self {
        let key = match &settings.key {
            KeySource::None => Ok(None),
            KeySource::Typed(key) => Ok(Some(key.clone())),
            KeySource::Variable(variable) => match std::env::var(variable).unwrap_or_default().trim() {
                "" => Err(format!("{name} needs an API key: put {variable}=... in a file named .env and restart.")),
                text => Key::new(text).map(Some).ok_or_else(|| {
                    format!("{variable} has spaces or odd characters in it. Paste {name}'s key again and restart.")
                }),
            },
        };
        Self {
            name: name.into(),
            settings: settings.clone(),
            key,
            dialect: dialect::of(settings),
            limiter: Limiter::new(settings.requests_per_minute),
            dearest_surprise_nano_usd: 0.into(),
        }
    }

    pub fn brain(&self) -> Brain {
        Brain { name: self.name.clone(), kind: BrainKind::Model, model: Some(self.settings.model_id.clone()) }
    }

    /// Why it cannot be used, with the fix.
    pub fn unavailable(&self) -> Option<&str> {
        self.key.as_ref().err().map(String::as_str)
    }

    pub(super) fn key(&self) -> Option<&str> {
        self.key.as_ref().ok()?.as_ref().map(Key::reveal)
    }

    pub fn estimate(&self, prompt: &Prompt) -> PromptEstimate {
        let parts = self.dialect.split(prompt);
        let bytes: usize = parts.iter().map(|part| self.dialect.request(&self.settings, part).body.text().len()).sum();
        let requests = parts.len() as f64;
        let input_tokens = bytes as f64 / BYTES_PER_TOKEN + requests * USUAL_OVERHEAD_TOKENS;
        PromptEstimate { requests, input_tokens, usd: self.usd(input_tokens, requests * USUAL_OUTPUT_TOKENS) }
    }

    pub fn is_paid(&self) -> bool {
        self.usd(1.0, 1.0) > 0.0
    }

    fn usd(&self, input_tokens: f64, output_tokens: f64) -> f64 {
        let ModelSettings { usd_per_million_tokens, usd_per_million_output_tokens, .. } = self.settings;
        (input_tokens * usd_per_million_tokens + output_tokens * usd_per_million_output_tokens) / 1e6
    }

    /// The price of what was reported, with the most that the request could have used for what was not.
    fn priced_nano_usd(&self, request: &Request, usage: ReportedUsage) -> u64 {
        // A token is never less than a byte.
        let input_tokens = usage.input_tokens.unwrap_or(request.body.text().len() as u64 + MAX_OVERHEAD_TOKENS);
        let output_tokens = usage.output_tokens.unwrap_or(request.max_output_tokens);
        nano_usd(self.usd(input_tokens as f64, output_tokens as f64))
    }

    /// What is reserved for a request before it is sent.
    pub(super) fn most_nano_usd(&self, request: &Request) -> u64 {
        self.priced_nano_usd(request, ReportedUsage::default()).max(self.dearest_surprise_nano_usd.load(Relaxed))
    }

    /// What a request cost, or `None` if its reply does not say. A cost that the provider reports wins.
    pub(super) fn billed_nano_usd(&self, request: &Request, usage: ReportedUsage) -> Option<u64> {
        let by_tokens = usage.input_tokens.map(|_| self.priced_nano_usd(request, usage));
        let billed = usage.usd.map(nano_usd).or(by_tokens)?;
        // Without this, a price that was set too low would let request after request pass a budget.
        if billed > self.priced_nano_usd(request, ReportedUsage::default()) {
            self.dearest_surprise_nano_usd.fetch_max(billed, Relaxed);
        }
        Some(billed)
    }
}

fn nano_usd(usd: f64) -> u64 {
    (usd * 1e9).round() as u64
}
