//! Plays an episode by hand, for the worlds' tests.

use std::sync::Arc;

use serde_json::Value;

use crate::sim::{
    Ask, Assist, Brain, BrainKind, Decision, Input, Json, Latency, Map, ModelReply, Output, Reading, Refusal, Reply,
    Run, Setup, Source, Status, Stepper, Turn, WorldKind,
};

/// A brain whose questions are put into requests. The test answers them.
pub fn scripted_model() -> Brain {
    Brain { name: "script".into(), kind: BrainKind::Model, model: Some("script-1".into()) }
}

pub fn setup(kind: &dyn WorldKind, settings: Value, seed: u64, assist: Assist) -> Setup {
    Setup {
        seed,
        assist,
        brain: Brain::rules(),
        instructions: String::new(),
        settings: Arc::new(settings),
        wording: Arc::new(kind.default_wording()),
        epoch: 0,
        shuffle_seed: None,
        briefing: Default::default(),
        expect: Vec::new(),
        waives_success: false,
    }
}

/// `choice` as the asked brain would send it.
pub fn answer(ask: &Ask, choice: &str) -> Input {
    let reply = if ask.source == Source::Model {
        let probabilities = [(choice.to_owned(), 1.0)].into();
        let reading = Reading::Choice { choice: choice.into(), probabilities, confidence: 1.0 };
        let questions = ask.prompt.iter().flat_map(|prompt| &prompt.questions);
        let asked = questions.filter(|(_, question)| question.options.contains_key(choice));
        let answers = asked.map(|(&id, _)| (id.to_owned(), reading.clone())).collect();
        Reply::Model(Box::new(ModelReply { model: "script-1".into(), answers, ..Default::default() }))
    } else {
        Reply::Control(choice.into())
    };
    Input::Answer { ticket: ask.ticket, reply }
}

pub struct Table {
    pub run: Box<dyn Run>,
    /// All that the episode has put out.
    pub out: Vec<Output>,
}

impl Table {
    pub fn idle(map: &dyn Map, setup: Setup, observed: bool) -> Self {
        Self { run: map.episode(setup, observed).unwrap(), out: Vec::new() }
    }

    pub fn started(map: &dyn Map, setup: Setup, observed: bool) -> Self {
        let mut table = Self::idle(map, setup, observed);
        table.feed(Input::Start).unwrap();
        table
    }

    pub fn feed(&mut self, input: Input) -> Result<(), Refusal> {
        self.run.feed(input, &mut self.out)
    }

    pub fn command(&mut self, command: Value) -> Result<(), Refusal> {
        self.feed(Input::Command(Json::of(&command)))
    }

    pub fn step(&mut self) -> bool {
        self.run.step(&mut self.out)
    }

    pub fn open_question(&self) -> Option<Ask> {
        self.run.outstanding()?;
        self.out.iter().rev().find_map(|output| if let Output::Ask(ask) = output { Some(ask.clone()) } else { None })
    }

    /// Lets time pass until a question is open. None if the run ends or pauses first.
    pub fn next_question(&mut self) -> Option<Ask> {
        while self.run.outstanding().is_none() && self.step() {}
        self.open_question()
    }

    /// Answers every question at once, until `last_tick` or the end.
    pub fn play_until(&mut self, last_tick: u32, mut pick: impl FnMut(&Ask) -> String) {
        let mut stepper = Stepper::resume(self.run.clone(), self.open_question(), Latency::NONE);
        let is_under_way = |run: &dyn Run| matches!(run.status(), Status::Running | Status::Deciding);
        while let Some(Turn::Question(ask)) = stepper.advance_until(last_tick, |output| self.out.push(output.clone()))
            && stepper.run().tick() < last_tick
            && is_under_way(stepper.run())
        {
            stepper.deliver(vec![answer(&ask, &pick(&ask))]);
        }
        self.run = stepper.run().cloned();
    }

    pub fn play(&mut self, pick: impl FnMut(&Ask) -> String) {
        self.play_until(u32::MAX, pick);
    }

    pub fn decisions(&self) -> impl Iterator<Item = &Decision> {
        self.out
            .iter()
            .filter_map(|output| if let Output::Decided(decision) = output { Some(&**decision) } else { None })
    }

    /// The ticks of the events of one kind.
    pub fn events(&self, kind: &str) -> Vec<u32> {
        let events = self.out.iter().filter_map(|output| if let Output::Event(e) = output { Some(e) } else { None });
        events.filter(|event| event.kind == kind).map(|event| event.tick).collect()
    }
}

pub fn by_rules(ask: &Ask) -> String {
    ask.rules_choice.clone()
}

/// A seeded pick among the candidates on offer.
pub fn at_random(seed: u64) -> impl FnMut(&Ask) -> String {
    use rand::seq::IndexedRandom;
    let mut rng = crate::sim::seeded_rng(seed, 99);
    move |ask| {
        let offered: Vec<_> = ask.candidates.iter().filter(|candidate| candidate.offered).collect();
        offered.choose(&mut rng).expect("a candidate is on offer").id.clone()
    }
}
