//! A session's life with no clock and no network: late, lost, repeated and malformed answers, mixed with every command,
//! disconnects and failed writes. The seed decides everything.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::mutation::mutated;
use super::replies::{MODELS, valid_reply};
use super::{Dice, STAGES, from_env, model, world_command};
use crate::brain::{Budget, Reservation, Spending, answer_by_code, request_bytes};
use crate::records::{Header, Record, Tape, verify};
use crate::sim::{
    Ask, Assist, Brain, DecisionStatus, Failure, FailureKind, Input, Json, Map, ModelReply, Output, Reply, RequestCap,
    Run, Setup, Source, Status, StopReason, Ticket, Usage, seeded_rng, usd_from_nano,
};

const EVENTS_PER_EPISODE: u32 = 30;
const NANO_USD_PER_TOKEN: u64 = 42;

/// How often each thing happened, to show that the trial reaches it.
type Counts = BTreeMap<&'static str, u64>;

/// An answer on its way. It may be delivered at any later time, more than once, or never.
struct Letter {
    ticket: Ticket,
    input: Input,
    /// What to settle when it arrives, unless its call was cancelled.
    bill: Option<(Reservation, u64)>,
}

struct Trial<'a> {
    dice: Dice,
    map: &'a dyn Map,
    run: Box<dyn Run>,
    /// The open question, as told by the outputs alone.
    open: Option<Ask>,
    letters: Vec<Letter>,
    budget: Arc<Budget>,
    spending: Spending,
    /// What the provider has really charged.
    billed_nano_usd: u64,
    tape: Tape,
    stored: Vec<u8>,
    disk_failed: bool,
    /// Stands in for an episode with no ticket check, by putting the open ticket on every answer.
    forges_tickets: bool,
    counts: &'a mut Counts,
}

impl<'a> Trial<'a> {
    fn new(seed: u64, forges_tickets: bool, counts: &'a mut Counts) -> Self {
        let (mut dice, (map, setup)) = (seeded_rng(seed, 0), &STAGES[seed as usize % STAGES.len()]);
        let assist = *[Assist::Guarded, Assist::Open].choose(&mut dice).unwrap();
        let setup = Setup { seed: dice.random_range(0..1000), assist, ..setup.clone() };
        let budget = Arc::new(Budget::once(dice.random_range(0.0..0.002), "budget"));
        let cap = RequestCap { limit: dice.random_range(2..30), key: "cap", cleared_by_reset: dice.random() };
        let mut tape = Tape::default();
        tape.add_header(&Header::new(&**map, setup.clone(), None));
        Self {
            run: map.episode(setup, true).unwrap(),
            map: &**map,
            open: None,
            letters: Vec::new(),
            spending: Spending::new(vec![budget.clone()], cap),
            billed_nano_usd: 0,
            stored: Vec::new(),
            disk_failed: false,
            dice,
            budget,
            tape,
            forges_tickets,
            counts,
        }
    }

    fn count(&mut self, what: &'static str) {
        *self.counts.entry(what).or_default() += 1;
    }

    fn play(mut self) {
        for _ in 0..EVENTS_PER_EPISODE {
            match self.dice.random_range(0..100) {
                0..50 if matches!(self.run.status(), Status::Idle | Status::Paused) => _ = self.feed(Input::Start),
                0..25 => self.let_time_pass(),
                25..65 => self.deliver(),
                65..92 => self.command(),
                92..98 => self.write(),
                _ => self.reset(),
            }
            let (billed, spent) = (usd_from_nano(self.billed_nano_usd), self.budget.spent_usd());
            assert!(billed <= spent && spent <= self.budget.limit_usd(), "overspent: {billed}, and {spent} counted");
            assert!(self.spending.requests() <= self.spending.cap.limit, "over the request cap");
        }
        self.seal();
    }

    fn let_time_pass(&mut self) {
        for _ in 0..self.dice.random_range(1..=self.run.world().steps_per_second) {
            let mut outputs = Vec::new();
            self.run.step(&mut outputs);
            self.take(outputs);
        }
    }

    fn command(&mut self) {
        let dice = &mut self.dice;
        let brain = [model(), model(), Brain::rules(), Brain::random()].choose(dice).unwrap().clone();
        let candidate = self.open.as_ref().and_then(|ask| ask.candidates.choose(dice)).map(|move_| move_.id.clone());
        let input = match dice.random_range(0..30) {
            0..2 => Input::Pause,
            2..5 => Input::Disconnect,
            5..8 => Input::SetBrain(brain),
            8..11 => Input::SetInstructions(format!("Rule {}.", dice.random_range(0..3))),
            11..13 => Input::Choose(candidate.unwrap_or_default()),
            13 => Input::Fork(brain),
            14 => Input::Stop(StopReason::Stopped),
            15 => Input::Start,
            _ => Input::Command(Json::of(&world_command(dice))),
        };
        let voids = !matches!(input, Input::Pause | Input::Start | Input::Command(_));
        let before = self.run.outstanding();
        if self.feed(input) && voids && before.is_some() {
            assert_ne!(self.run.outstanding(), before, "a question outlived what voids it");
        }
    }

    /// True if it took effect.
    fn feed(&mut self, input: Input) -> bool {
        let (mut outputs, is_fork) = (Vec::new(), matches!(input, Input::Fork(_)));
        let refused = self.run.feed(input, &mut outputs).is_err();
        assert!(!refused || outputs.is_empty(), "a refused input had an effect");
        let took_effect = !outputs.is_empty();
        // A fork takes its question back, unless a request has left for it, which makes it stale.
        let is_settled = outputs.iter().any(|output| matches!(output, Output::Decided(_)));
        self.open.take_if(|_| is_fork && took_effect && !is_settled);
        self.take(outputs);
        took_effect
    }

    fn take(&mut self, outputs: Vec<Output>) {
        let mut asked = None;
        for output in outputs {
            self.tape.add(&output);
            match output {
                Output::Ask(ask) => {
                    assert!(self.open.replace(ask.clone()).is_none(), "two questions are outstanding");
                    asked = Some(ask);
                }
                Output::Decided(decision) => {
                    let settled = self.open.take().map(|ask| ask.ticket.seq);
                    assert_eq!(settled, (decision.source != Source::Hand).then_some(decision.seq), "nobody asked");
                    let offered =
                        decision.candidates.iter().any(|c| c.offered && Some(&c.id) == decision.choice.as_ref());
                    assert!(offered || decision.status != DecisionStatus::Applied, "a move was not on offer");
                    self.count(decision.status.name());
                }
                _ => {}
            }
        }
        assert_eq!(self.open.as_ref().map(|ask| ask.ticket), self.run.outstanding().map(|(ticket, _)| ticket));
        if let Some(ask) = asked {
            let (input, bill) = self.answer(&ask);
            self.letters.push(Letter { ticket: ask.ticket, input, bill });
        }
    }

    fn answer(&mut self, ask: &Ask) -> (Input, Option<(Reservation, u64)>) {
        let Some(prompt) = &ask.prompt else { return (answer_by_code(ask), None) };
        let (ticket, most_tokens) = (ask.ticket, request_bytes(prompt) as u64);
        let failure = |kind, usage| Input::Failure { ticket, failure: Failure { usage, ..Failure::new(kind, "No.") } };
        let reserved =
            self.spending.check_cap(1).and_then(|()| self.spending.reserve(most_tokens * NANO_USD_PER_TOKEN));
        let reservation = match reserved {
            Ok(reservation) => reservation,
            Err((kind, _)) => {
                self.count("requests refused by a budget");
                return (failure(kind, Usage::default()), None);
            }
        };
        self.feed(Input::Attempt { ticket, reserved_nano_usd: reservation.nano_usd, request: Some(Json::of(prompt)) });
        let input_tokens = self.dice.random_range(1..=most_tokens);
        let usage = Usage { input_tokens, nano_usd: input_tokens * NANO_USD_PER_TOKEN, ..Usage::default() };
        self.billed_nano_usd += usage.nano_usd;
        let model = MODELS.choose(&mut self.dice).unwrap();
        let reply = model.read_replies(prompt, |part| {
            let body = valid_reply(model, part, input_tokens, &mut self.dice);
            (200, if self.dice.random_bool(0.15) { mutated(&body, &mut self.dice) } else { body })
        });
        let from_model =
            |answers| Reply::Model(ModelReply { model: "m".into(), answers, usage, ..Default::default() }.into());
        let input = match (self.dice.random_range(0..25), reply) {
            (0, _) => failure(FailureKind::Timeout, usage),
            (1, _) => failure(FailureKind::BadKey, usage),
            (2, _) => Input::Answer { ticket, reply: Reply::Control(ask.rules_choice.clone()) },
            (3, _) => Input::Answer { ticket, reply: from_model(BTreeMap::new()) },
            (_, Some(reply)) => Input::Answer { ticket, reply: from_model(reply.answers) },
            (_, None) => {
                self.count("malformed replies");
                failure(FailureKind::BrokenReply, usage)
            }
        };
        (input, Some((reservation, usage.nano_usd)))
    }

    /// A letter stays after it is delivered, so it may come again.
    fn deliver(&mut self) {
        let Some(newest) = self.letters.len().checked_sub(1) else { return };
        let index = if self.dice.random_bool(0.7) { newest } else { self.dice.random_range(0..=newest) };
        if self.dice.random_bool(0.05) {
            self.letters.remove(index);
            return self.count("lost answers");
        }
        let (letter, open) = (&mut self.letters[index], self.open.as_ref().map(|ask| ask.ticket));
        let (is_awaited, mut input) = (open == Some(letter.ticket), letter.input.clone());
        if let Some((reservation, nano_usd)) = letter.bill.take().filter(|_| is_awaited) {
            self.spending.settle(reservation, nano_usd);
        }
        if let (Input::Answer { ticket, .. }, Some(open), true) = (&mut input, open, self.forges_tickets) {
            *ticket = open;
        }
        let took_effect = self.feed(input);
        assert!(is_awaited || !took_effect, "a stale answer was applied");
        assert!(took_effect || !is_awaited, "the awaited answer was ignored");
        if !is_awaited {
            self.count("late or repeated answers");
        }
    }

    /// As in the store, nothing more is written once a piece is lost.
    fn write(&mut self) {
        if self.run.status() != Status::Idle {
            self.disk_failed |= !self.stored.is_empty() && self.dice.random_bool(0.2);
            let piece = self.tape.take();
            self.stored.extend(piece.iter().filter(|_| !self.disk_failed));
        }
    }

    fn seal(&mut self) {
        if self.run.status() == Status::Idle {
            return;
        }
        self.feed(Input::Stop(StopReason::Abandoned));
        self.write();
        let record = Record::from_tape("trial", &self.stored, &self.map.source().bytes).unwrap();
        let replayed =
            verify(&record, self.map).unwrap_or_else(|mismatch| panic!("a record does not replay: {mismatch}"));
        assert!(self.disk_failed || *replayed == self.run.result(), "a record has another result than its run");
        self.count(if self.disk_failed { "records cut short and replayed" } else { "whole records replayed" });
    }

    /// The old run's letters are still on their way.
    fn reset(&mut self) {
        self.seal();
        let setup = Setup { epoch: self.run.setup().epoch + 1, ..self.run.setup().clone() };
        (self.tape, self.stored, self.disk_failed) = Default::default();
        self.tape.add_header(&Header::new(self.map, setup.clone(), None));
        self.run = self.map.episode(setup, true).unwrap();
        self.spending.note_reset();
    }
}

#[test]
fn no_mix_of_faults_applies_a_stale_answer_overspends_or_spoils_a_record() {
    let (first, episodes) = (from_env("FAULT_SEED").unwrap_or(0), from_env("FAULT_EPISODES").unwrap_or(300));
    let (mut counts, mut failed) = (Counts::new(), Vec::new());
    for seed in first..first + episodes {
        if catch_unwind(AssertUnwindSafe(|| Trial::new(seed, false, &mut counts).play())).is_err() {
            println!("to see this again, set FAULT_SEED={seed} FAULT_EPISODES=1");
            failed.push(seed);
            assert!(failed.len() < 10, "these seeds failed: {failed:?}");
        }
        if (seed + 1 - first).is_multiple_of(10_000) {
            println!("{} episodes so far", seed + 1 - first);
        }
    }
    println!("{episodes} episodes: {counts:#?}");
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
    assert!(episodes < 300 || counts.len() == 10, "some kind of fault or decision never came up");
}

#[test]
#[should_panic = "a stale answer was applied"]
fn the_trial_notices_when_tickets_go_unchecked() {
    (0..30).for_each(|seed| Trial::new(seed, true, &mut Counts::new()).play());
}
