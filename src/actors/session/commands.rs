//! What a session does with its client's messages.

use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;

use super::Session;
use crate::actors::protocol::{ClientMessage, ServerMessage};
use crate::actors::wire::Wire;
use crate::actors::world::{Feed, Order};
use crate::sim::{Input, Json, Refusal, RefusalCode, StopReason};

impl Session {
    fn obey(&mut self, message: ClientMessage, json: &Value) -> Result<(), Refusal> {
        let world = &self.sim.children.world;
        let feed = |input| world.do_send(Feed(input));
        match message {
            ClientMessage::Start | ClientMessage::Retry => feed(Input::Start),
            ClientMessage::Pause => feed(Input::Pause),
            ClientMessage::Stop => feed(Input::Stop(StopReason::Stopped)),
            ClientMessage::Reset => self.services.check_writer(&self.visitor).map(|()| world.do_send(Order::Reset))?,
            ClientMessage::SetBrain { brain } => {
                feed(Input::SetBrain(self.services.brain_named(&self.visitor, &brain)?))
            }
            ClientMessage::SetSpeed { speed } => self.set_speed(speed)?,
            ClientMessage::SetInstructions { text } => feed(Input::SetInstructions(text)),
            ClientMessage::Choose { choice } => feed(Input::Choose(choice)),
            ClientMessage::GetDebugView => world.do_send(Order::ShowDebugView),
            ClientMessage::WorldCommand => feed(Input::Command(Json::of(json))),
        }
        Ok(())
    }

    fn set_speed(&mut self, speed: f64) -> Result<(), Refusal> {
        if ![1.0, 2.0, 4.0].contains(&speed) {
            return Err(Refusal::new(RefusalCode::BadMessage, "`speed` must be 1, 2 or 4."));
        }
        self.sim.view.choices.speed = speed as u32;
        self.set_pace();
        self.show_choices();
        Ok(())
    }

    pub(super) fn refuse(&mut self, refusal: &Refusal) {
        let error = ServerMessage::Error { code: refusal.code.into(), message: &refusal.message };
        self.clients.tab.iter_mut().for_each(|tab| tab.queue(&error));
    }

    pub(super) fn take_message(&mut self, wire: &Arc<Wire>, message: Result<(ClientMessage, Value), Refusal>) {
        let mut watchers = self.clients.watchers.iter_mut().map(|watcher| &mut watcher.connection);
        if let Some(watcher) = watchers.find(|watcher| Arc::ptr_eq(&watcher.wire, wire)) {
            let message = "You are watching this session, and cannot change it.";
            watcher.queue(&ServerMessage::Error { code: "read_only", message });
        } else if self.clients.tab.as_ref().is_some_and(|tab| Arc::ptr_eq(&tab.wire, wire)) && self.leaving.is_none() {
            self.active_at = Instant::now();
            if let Err(refusal) = message.and_then(|(message, json)| self.obey(message, &json)) {
                self.refuse(&refusal);
            }
        }
    }
}
