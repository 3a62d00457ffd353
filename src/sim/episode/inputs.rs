//! The lifecycle: which inputs an episode takes in which phase, and what they do.

use super::{Episode, Phase, check_instructions};
use crate::input::{one_line, typed};
use crate::sim::{Brain, Input, Json, OnFailure, Outcome, Output, PauseReason, Refusal, RefusalCode, World};

/// Half an hour of manual driving stays under this.
const MAX_COMMANDS: u32 = 60_000;
const MAX_COMMAND_BYTES: usize = 8 << 20;

impl<W: World> Episode<W> {
    /// False for an input that would change nothing, such as an answer to a question that is no longer open.
    pub(super) fn takes_effect(&self, input: &Input) -> Result<bool, Refusal> {
        let wrong_time = |message| Err(Refusal::new(RefusalCode::WrongStatus, message));
        Ok(match (input, &self.phase) {
            (Input::Answer { ticket, .. } | Input::Failure { ticket, .. } | Input::GiveUp { ticket, .. }, _) => {
                self.is_open(*ticket)
            }
            (Input::Attempt { .. }, phase) => matches!(phase, Phase::Running | Phase::Paused(_)),
            (Input::Pause | Input::PauseBy(_), phase) => matches!(phase, Phase::Running),
            (Input::Disconnect, phase) => matches!(phase, Phase::Running) || self.outstanding.is_some(),
            (_, Phase::Ended(_)) => return wrong_time("The run has ended. Reset to begin another."),
            (Input::Stop(_), Phase::Idle) => {
                return wrong_time("The run has not started, so there is nothing to stop.");
            }
            (Input::ClearSpending, _) => self.tally.requests > 0,
            (Input::Start, phase) => !matches!(phase, Phase::Running),
            (Input::SetBrain(brain), _) => *brain != self.setup.brain,
            (Input::SetInstructions(text), _) => *text != self.setup.instructions,
            _ => true,
        })
    }

    pub(super) fn take(&mut self, input: Input, out: &mut Vec<Output>) -> Result<(), Refusal> {
        let added_bytes = self.command_size(&input)?;
        match input {
            Input::Start => self.start(out),
            Input::Pause => self.pause_for(PauseReason::User, "Paused."),
            Input::PauseBy(who) => self.pause_for(PauseReason::Outside, format!("Paused by {}.", one_line(&who, 80))),
            Input::Disconnect => {
                self.void_question("the connection dropped", out);
                self.pause_for(PauseReason::Disconnected, "Paused because the connection dropped.");
            }
            Input::Stop(reason) => self.effects.end(Outcome::Stopped(reason)),
            Input::SetBrain(brain) => {
                self.void_question("the brain changed", out);
                self.world.reconsider();
                self.hand_over(brain, out);
            }
            Input::SetInstructions(text) => self.instruct(text, out)?,
            Input::Command(command) => self.command(&command)?,
            Input::Fork(brain) => {
                self.withdraw_question(out)?;
                let message = format!("Forked before decision {}.", self.last_seq + 1);
                self.event("forked", message.clone(), out);
                self.pause_for(PauseReason::Forked, message);
                self.hand_over(brain, out);
            }
            Input::ClearSpending => self.clear_spending(),
            Input::Choose(choice) => self.choose_by_hand(choice, out)?,
            Input::Attempt { ticket, reserved_nano_usd, request } => {
                self.count_attempt(ticket, reserved_nano_usd, request)
            }
            Input::Answer { reply, .. } => self.take_answer(reply, out),
            Input::Failure { failure, .. } => self.take_failure(failure, W::INFO.on_failure, out),
            Input::GiveUp { failure, .. } => self.take_failure(failure, OnFailure::Pause, out),
        }
        if let Some(bytes) = added_bytes {
            self.commands += 1;
            self.command_bytes += bytes;
        }
        Ok(())
    }

    /// What a person's input adds to the run's history, which is bounded. Stopping is always possible.
    fn command_size(&self, input: &Input) -> Result<Option<usize>, Refusal> {
        let bytes = match input {
            Input::SetInstructions(text) => text.len(),
            Input::Command(command) => command.text().len(),
            Input::Start | Input::SetBrain(_) | Input::Fork(_) | Input::Choose(_) => 0,
            _ => return Ok(None),
        };
        if self.commands >= MAX_COMMANDS || self.command_bytes + bytes > MAX_COMMAND_BYTES {
            let limits = format!("{MAX_COMMANDS} commands or {} MiB of them", MAX_COMMAND_BYTES >> 20);
            return Err(Refusal::new(
                RefusalCode::TooManyCommands,
                format!("A run takes {limits}. Reset to begin another."),
            ));
        }
        Ok(Some(bytes))
    }

    fn start(&mut self, out: &mut Vec<Output>) {
        match std::mem::replace(&mut self.phase, Phase::Running) {
            Phase::Idle => self.mark_time(out),
            Phase::Paused(pause) if matches!(pause.reason, PauseReason::ModelFailed | PauseReason::OutOfBudget) => {
                self.event("retry", format!("Going on with {}.", self.setup.brain.name), out);
            }
            _ => {}
        }
    }

    fn hand_over(&mut self, brain: Brain, out: &mut Vec<Output>) {
        if !matches!(self.phase, Phase::Idle) && brain != self.setup.brain {
            self.event("brain", format!("{} takes over from {}.", brain.name, self.setup.brain.name), out);
        }
        self.setup.brain = brain;
    }

    pub(super) fn check_length(instructions: &str) -> Result<(), Refusal> {
        check_instructions(instructions, W::INFO.max_instruction_chars)
            .map_err(|problem| Refusal::new(RefusalCode::InstructionsTooLong, problem))
    }

    fn instruct(&mut self, text: String, out: &mut Vec<Output>) -> Result<(), Refusal> {
        Self::check_length(&text)?;
        self.void_question("the instructions changed", out);
        self.world.reconsider();
        self.instructions_version += 1;
        let message = format!("Instructions, version {}: \"{}\"", self.instructions_version, one_line(&text, 120));
        self.event("instructions", message, out);
        self.setup.instructions = text;
        Ok(())
    }

    pub(super) fn read_command(command: &Json) -> Result<W::Command, Refusal> {
        typed(&command.value()).map_err(|problem| {
            let cause = one_line(&problem.to_string(), 300);
            Refusal::new(RefusalCode::BadMessage, format!("That is not a message that {} takes: {cause}", W::INFO.name))
        })
    }

    fn command(&mut self, command: &Json) -> Result<(), Refusal> {
        let command = Self::read_command(command)?;
        let started = !matches!(self.phase, Phase::Idle);
        self.world
            .command(command, started, &mut self.effects)
            .map_err(|reason| Refusal::new(RefusalCode::Refused, reason))?;
        if let Some(settings) = self.world.changed_settings() {
            self.setup.settings = Json::of(&settings).value().into();
        }
        Ok(())
    }
}
