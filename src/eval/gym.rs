//! A batch of episodes that another process steps, one decision at a time. `docs/python.md` has the protocol.

use rand::seq::IndexedRandom;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::eval::scenario::{Cause, Exchange, Player, run_offline};
use crate::input::{Problem, within};
use crate::sim::{
    Ask, Brain, BrainKind, Input, Json, ModelReply, Observation, Outcome, Reading, Reply, RunResult, Scenario, Slots,
    Source, Stepper, Turn, seeded_rng,
};

const PROTOCOL_VERSION: u32 = 1;
const MAX_MEMBERS: usize = 4096;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
enum Request {
    /// Each member resets, steps, or with null is left as it is.
    Step {
        members: Vec<Option<Order>>,
    },
    Prompt {
        member: usize,
    },
    Sketch {
        member: usize,
    },
    Record {
        member: usize,
    },
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Order {
    /// With this seed, or with null the scenario's own.
    Reset(Option<u64>),
    Action(i64),
}

#[derive(Clone, Default, Serialize)]
struct Step {
    /// These two are those of `Slots`.
    observation: Vec<f32>,
    moves: Vec<Option<String>>,
    reward: f64,
    terminated: bool,
    truncated: bool,
    /// The move that was made, and whether it stands in for an action that was not on offer.
    choice: Option<String>,
    illegal: bool,
    sim_seconds: f64,
    /// Only at the end. Its `success` and `score` take the scenario's bounds into account.
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<RunResult>,
}

pub struct Gym {
    scenario: Scenario,
    brain: Brain,
    /// An observation, for the names and the number of its features.
    example: Observation,
    members: Vec<Option<Member>>,
}

struct Member {
    scenario: Scenario,
    stepper: Stepper,
    choices: Vec<Exchange>,
    /// The sum of its rewards so far, which is its progress less that at the start, until the end makes it the score.
    earned: f64,
    progress_at_start: f64,
    last: Step,
}

impl Gym {
    /// `brain` is the name that records give the policy.
    pub fn new(scenario: Scenario, brain: &str) -> Result<Self, Problem> {
        let mut stepper = Stepper::new(&scenario, Brain::rules(), false)?;
        stepper.advance(|_| {});
        let example = stepper.run().observation().filter(|observation| !observation.options.is_empty());
        let example = example.ok_or_else(|| Problem::new("this scenario asks nothing that a learner can be given"))?;
        let brain = Brain { name: brain.into(), kind: BrainKind::Model, model: Some(brain.into()) };
        Ok(Self { scenario, brain, example, members: Vec::new() })
    }

    /// The first line that the other process reads.
    pub fn hello(&self) -> Value {
        let world = self.scenario.world();
        json!({
            "version": PROTOCOL_VERSION,
            "world": world.name,
            "slots": self.example.clone().in_slots(world).moves.len(),
            "moves": world.has_fixed_moves().then_some(world.moves),
            "state_features": self.example.state.names,
            "option_features": self.example.options[0].1.names,
        })
    }

    /// Answers one line of the protocol. A refused request changes nothing.
    pub fn answer(&mut self, line: &[u8]) -> Result<Json, Problem> {
        match serde_json::from_slice(line).map_err(Problem::new)? {
            Request::Step { members } => self.step(&members).map(|steps| Json::of(&steps)),
            Request::Prompt { member } => Ok(Json::of(&self.member(member)?.stepper.run().prompt())),
            Request::Sketch { member } => Ok(Json::of(&self.member(member)?.stepper.run().sketch())),
            Request::Record { member } => {
                let Member { scenario, choices, .. } = self.member(member)?;
                Ok(Json::of(
                    &run_offline(scenario, Player::offline(self.brain.clone(), choices.clone()), true, |_| {})?.record,
                ))
            }
        }
    }

    fn member(&self, index: usize) -> Result<&Member, Problem> {
        let member = self.members.get(index).and_then(Option::as_ref);
        member.ok_or_else(|| Problem::new(format!("member {index} has no episode; reset it first")))
    }

    fn step(&mut self, orders: &[Option<Order>]) -> Result<Vec<Option<&Step>>, Problem> {
        within("members (its length)", orders.len(), 0..=MAX_MEMBERS)?;
        let prepare = |(index, order): (usize, &Option<Order>)| match *order {
            Some(Order::Reset(seed)) => self.begin(seed).map(Some),
            Some(Order::Action(_)) if self.member(index)?.last.result.is_some() => {
                Err(Problem::new(format!("the episode of member {index} has ended; reset it first")))
            }
            _ => Ok(None),
        };
        let fresh = orders.iter().enumerate().map(prepare).collect::<Result<Vec<_>, _>>()?;
        self.members.resize_with(self.members.len().max(orders.len()), || None);
        for ((member, order), fresh) in self.members.iter_mut().zip(orders).zip(fresh) {
            match (order, member) {
                (Some(Order::Action(action)), Some(member)) => member.act(*action, &self.brain),
                (Some(Order::Reset(_)), member) => *member = fresh,
                _ => {}
            }
        }
        Ok(orders
            .iter()
            .zip(&self.members)
            .map(|(order, member)| order.and(member.as_ref()).map(|member| &member.last))
            .collect())
    }

    fn begin(&self, seed: Option<u64>) -> Result<Member, Problem> {
        let scenario = Scenario { seed: seed.unwrap_or(self.scenario.seed), ..self.scenario.clone() };
        let stepper = Stepper::new(&scenario, self.brain.clone(), false)?;
        let Slots { values, moves, .. } = self.example.clone().in_slots(scenario.world());
        let last = Step { observation: vec![0.0; values.len()], moves: vec![None; moves.len()], ..Step::default() };
        let progress_at_start = stepper.run().prospect().progress;
        let mut member = Member { scenario, stepper, choices: Vec::new(), earned: 0.0, progress_at_start, last };
        member.advance();
        (member.earned, member.last.reward) = (0.0, 0.0);
        Ok(member)
    }
}

impl Member {
    fn act(&mut self, action: i64, brain: &Brain) {
        let ask = self.stepper.question().expect("an episode that goes on has a question").clone();
        let wanted = usize::try_from(action).ok().and_then(|slot| self.last.moves.get(slot)?.clone());
        self.last.illegal = wanted.is_none();
        // Rules' move as the stand-in would let a learner pass by never picking a legal one.
        let choice = wanted.unwrap_or_else(|| any_move(&ask));
        let answers =
            [(self.scenario.world().choice_question.into(), Reading::ChoiceOnly { choice: choice.clone() })].into();
        let reply = ModelReply { model: brain.name.clone(), answers, ..ModelReply::default() };
        let exchange = vec![Input::Answer { ticket: ask.ticket, reply: Reply::Model(reply.into()) }];
        self.choices.push(exchange.clone());
        self.stepper.deliver(exchange);
        self.last.choice = Some(choice);
        self.advance();
    }

    /// Goes on to the next decision with two moves or more, or to the end, which keeps the last observation.
    fn advance(&mut self) {
        let earned = loop {
            match self.stepper.advance(|_| {}) {
                Turn::Question(ask) if ask.source == Source::Local => {
                    self.stepper.answer(&ask.rules_choice).expect("it is on offer")
                }
                Turn::Question(_) => {
                    self.observe();
                    break self.stepper.run().prospect().progress - self.progress_at_start;
                }
                Turn::Ended(result) => break self.end(*result) / 100.0,
            }
        };
        self.last.reward = earned - std::mem::replace(&mut self.earned, earned);
        self.last.sim_seconds = self.scenario.world().seconds(self.stepper.run().tick());
    }

    fn observe(&mut self) {
        let observation = self.stepper.run().observation().expect("a question is open");
        let Slots { values, moves, .. } = observation.in_slots(self.scenario.world());
        (self.last.observation, self.last.moves) = (values, moves);
    }

    /// Gives the score.
    fn end(&mut self, result: RunResult) -> f64 {
        let (run, broken) = (self.stepper.run(), self.stepper.run().broken());
        let success = Cause::find(&result, run.failure(), self.scenario.must_succeed, &broken).is_none();
        let score = if broken.is_empty() { result.score } else { 0.0 };
        let is_limit = matches!(result.outcome, Outcome::Timeout | Outcome::Stopped(_)) && !run.world().ends_on_time;
        (self.last.terminated, self.last.truncated) = (!is_limit, is_limit);
        self.last.result = Some(RunResult { success, score, ..result });
        score
    }
}

fn any_move(ask: &Ask) -> String {
    let offered: Vec<_> = ask.candidates.iter().filter(|candidate| candidate.offered).collect();
    offered
        .choose(&mut seeded_rng(ask.seed, u64::MAX - u64::from(ask.ticket.seq)))
        .expect("a move is on offer")
        .id
        .clone()
}
