//! A model's replies with no server behind them, for the trials in `proofs`.

use std::time::Duration;

use super::failures::Addressee;
use super::model::Model;
use super::reply::Asked;
use super::transport::Response;
use crate::sim::{ModelReply, Prompt};

impl Model {
    /// `server` gives the status and the body for each part of the prompt. It is `None` if one of them is of no use.
    pub fn read_replies(
        &self,
        prompt: &Prompt,
        mut server: impl FnMut(&Prompt) -> (u16, Vec<u8>),
    ) -> Option<ModelReply> {
        let addressee =
            Addressee { name: &self.name, key: &self.settings.key, deadline: Duration::ZERO, instruction_chars: 0 };
        let mut reply = ModelReply::default();
        for prompt in &self.dialect.split(prompt) {
            let (request, (status, body)) = (&self.dialect.request(&self.settings, prompt), server(prompt));
            let response = Response { status, retry_after: None, should_retry: None, body: Ok(body.into()) };
            let received = Asked { model: self, addressee, prompt, request }.receive(Ok(response));
            let answered = received.outcome.ok()?;
            reply.model = answered.model;
            reply.answers.extend(answered.answers.readings);
            reply.usage.input_tokens += received.usage.input_tokens.unwrap_or(0);
        }
        Some(reply)
    }
}
