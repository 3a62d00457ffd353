//! Reads what came back from one request: answers, or a fault.

use serde_json::Value;

use super::complaint::Complaint;
use super::dialect::{Answers, ReportedUsage, Request, Unanswered};
use super::failures::{Addressee, Fault};
use super::model::Model;
use super::transport::{NoResponse, Response};
use crate::input::one_line;
use crate::sim::{Json, Prompt};

/// A longer or deeper reply is used, but only its answers are recorded.
const MAX_KEPT_BYTES: usize = 16 << 10;
const MAX_KEPT_DEPTH: usize = 32;

/// A request that has been sent.
pub struct Asked<'a> {
    pub model: &'a Model,
    pub addressee: Addressee<'a>,
    pub prompt: &'a Prompt,
    pub request: &'a Request,
}

/// What came of a request.
pub struct Received {
    pub outcome: Result<Answered, Fault>,
    pub usage: ReportedUsage,
}

impl Received {
    fn failed(fault: Fault) -> Self {
        Self { outcome: Err(fault), usage: ReportedUsage::default() }
    }
}

pub struct Answered {
    pub answers: Answers,
    /// The model's version, in the server's words.
    pub model: String,
    /// The reply, if it is fit to keep in a record.
    pub body: Option<Json>,
}

impl Asked<'_> {
    pub fn receive(&self, response: Result<Response, NoResponse>) -> Received {
        let body = self.addressee.body_of(response, self.model.key());
        let mut received = body.map_or_else(Received::failed, |body| self.read(&body));
        if let Err(fault) = &mut received.outcome
            && let Some(complaint) = fault.complaint.as_ref().filter(|_| fault.may_be_about_a_field())
        {
            fault.resend = self.model.dialect.learn_from_rejection(self.request, &complaint.searchable);
        }
        received
    }

    fn read(&self, body: &[u8]) -> Received {
        let Ok(whole) = serde_json::from_slice::<Value>(body) else {
            let fault = self.addressee.broken("it is not JSON").quoting(Complaint::read(body, self.model.key()));
            return Received::failed(fault);
        };
        // Cloudflare wraps every reply.
        let reply = whole.get("result").filter(|result| result.is_object() && whole.get("answers").is_none());
        let reply = reply.unwrap_or(&whole);
        let outcome = self.answers(reply).map(|answers| {
            let shows_key = |text: &str| self.model.key().is_some_and(|key| text.contains(key));
            let has_escaped_key = || self.model.key().is_some() && shows_key(&whole.to_string());
            let is_fit = body.len() <= MAX_KEPT_BYTES && depth(&whole) <= MAX_KEPT_DEPTH && !has_escaped_key();
            let body = is_fit.then(|| serde_json::from_slice::<Json>(body).ok()).flatten();
            let model = reply["model"].as_str().filter(|model| !shows_key(model)).unwrap_or("unnamed");
            Answered { answers, model: one_line(model, 100), body: body.filter(|body| !shows_key(body.text())) }
        });
        Received { outcome, usage: ReportedUsage::of(reply) }
    }

    fn answers(&self, reply: &Value) -> Result<Answers, Fault> {
        let (model, to) = (self.model, &self.addressee);
        let holds_error =
            |part: &&Value| part["error"].is_object() || part["error"].as_str().is_some_and(|text| !text.is_empty());
        if let Some(failed) = [reply, &reply["choices"][0]].into_iter().find(holds_error) {
            return Err(to.error_in_reply(Complaint::of(failed, model.key())));
        }
        model.dialect.read(&model.settings, self.prompt, reply).map_err(|unanswered| {
            let fault = match unanswered {
                Unanswered::Broken(why) => to.broken(&why),
                Unanswered::Refused => to.refused(),
                Unanswered::OutputCut => Fault {
                    resend: model.dialect.learn_from_cut_output(&model.settings, self.request),
                    ..to.output_cut(self.request.max_output_tokens)
                },
            };
            fault.quoting(Complaint::of(reply, model.key()))
        })
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(table) => 1 + table.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
