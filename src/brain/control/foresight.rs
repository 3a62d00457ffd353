//! Tries moves on copies of an episode, and plays each out. The oracle, `explain` and the gauntlet's draw all use it.
//!
//! A playout is Rules, steered clear of the scenario's limits. The search starts from one, and changes it: it holds
//! another move for a while at some decision, plays on, and keeps the change if the run then ends better.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use crate::sim::{Ask, Candidate, Digest, Prospect, Stepper, Turn, seeded_rng};

/// Keeps the search's streams apart from Random's and the worlds' own.
const SEARCH_STREAMS: u64 = 1 << 41;
/// A line keeps a copy of the episode at one decision in this many.
const SAVE_EVERY: usize = 12;
/// For how many decisions a change may hold its move.
const HOLDS: [u32; 9] = [1, 1, 2, 3, 4, 8, 16, 64, u32::MAX];
/// A change that gains less is no better.
const LEAST_GAIN: f64 = 0.002;
/// Of two runs that get as far, the one that is not lost is this much better.
const LOSS: f64 = 0.02;
/// The work spent on a higher score, once a run succeeds, in a world where successes differ.
const POLISH_DECISIONS: u64 = 4000;

/// Counts the decisions that it simulates, so that its work is bounded and the same on every machine.
pub struct Foresight {
    decisions_left: u64,
}

/// A way from one question to the end of the run, or to where the run is lost.
pub struct Line {
    steps: Vec<Step>,
    pub end: Prospect,
    merit: f64,
}

struct Step {
    state_key: Digest,
    choice: String,
    saved: Option<Stepper>,
}

/// A move that a playout begins with, and picks again for as long as it can.
struct Held {
    candidate: Candidate,
    decisions: u32,
}

impl Line {
    pub fn decisions(&self) -> usize {
        self.steps.len()
    }

    /// Each move, with the state that it is made in.
    pub fn into_moves(self) -> impl Iterator<Item = (Digest, String)> {
        self.steps.into_iter().map(|step| (step.state_key, step.choice))
    }

    fn stepper_at(&self, index: usize) -> Stepper {
        let saved =
            self.steps[..=index].iter().enumerate().rev().find_map(|(at, step)| Some((at, step.saved.clone()?)));
        let (from, mut stepper) = saved.expect("a line's first step is saved");
        for step in &self.steps[from..index] {
            make(&mut stepper, &step.choice);
        }
        stepper
    }
}

impl Foresight {
    /// The most that the oracle tries at one decision, besides finishing the playout that it is in.
    pub const ORACLE_DECISIONS: u64 = 60_000;

    pub fn new(decisions: u64) -> Self {
        Self { decisions_left: decisions }
    }

    /// How the run stands at `last_tick`, or at its end, if `first` is picked now and Rules goes on.
    pub fn try_move(stepper: &Stepper, first: &str, last_tick: u32) -> Prospect {
        let mut stepper = stepper.clone();
        make(&mut stepper, first);
        Self::new(0).play(&mut stepper, None, last_tick, |_, _| {});
        stepper.run().prospect()
    }

    /// The best line that it finds from `first` on.
    pub fn search_after(&mut self, stepper: &Stepper, first: &str) -> Line {
        let mut stepper = stepper.clone();
        make(&mut stepper, first);
        self.search(stepper, false)
    }

    /// The best line that it finds. It stops at the first success, unless it is to `polish` that.
    pub fn search(&mut self, stepper: Stepper, polish: bool) -> Line {
        let (setup, seq) = (stepper.run().setup(), stepper.question().map_or(0, |ask| ask.ticket.seq));
        let (mut rng, polish) =
            (seeded_rng(setup.seed, SEARCH_STREAMS + u64::from(seq)), polish && setup.expect.is_empty());
        let mut best = self.line(stepper, None);
        while self.decisions_left > 0 && !best.steps.is_empty() {
            if best.end.is_won {
                if !polish || best.end.progress >= 1.0 {
                    break;
                }
                self.decisions_left = self.decisions_left.min(POLISH_DECISIONS);
            }
            let index = place_to_change(&best, &mut rng);
            let stepper = best.stepper_at(index);
            let ask = stepper.question().expect("a step is at a question");
            let offered: Vec<_> = ask.candidates.iter().filter(|candidate| candidate.offered).collect();
            let candidate = (*offered.choose(&mut rng).expect("a move is on offer")).clone();
            let held = Held { candidate, decisions: *HOLDS.choose(&mut rng).expect("there are holds") };
            self.spend(&stepper, SAVE_EVERY as u64 / 2);
            let change = self.line(stepper, Some(held));
            if change.merit > best.merit + LEAST_GAIN {
                best.steps.truncate(index);
                best.steps.extend(change.steps);
                (best.end, best.merit) = (change.end, change.merit);
            }
        }
        best
    }

    fn spend(&mut self, stepper: &Stepper, decisions: u64) {
        self.decisions_left = self.decisions_left.saturating_sub(decisions * u64::from(stepper.run().effort()));
    }

    fn line(&mut self, mut stepper: Stepper, held: Option<Held>) -> Line {
        let mut steps = Vec::new();
        self.play(&mut stepper, held, u32::MAX, |stepper, choice| {
            let saved = steps.len().is_multiple_of(SAVE_EVERY).then(|| stepper.clone());
            steps.push(Step { state_key: stepper.run().state_key(), choice: choice.into(), saved });
        });
        let (run, end) = (stepper.run(), stepper.run().prospect());
        let merit = match end {
            Prospect { is_won: true, .. } => 2.0 + end.progress,
            // With no goal to get nearer to, lasting longer is the only way to get better.
            Prospect { is_lost: true, .. } if run.setup().waives_success => {
                end.progress - end.shortfall - LOSS + LEAST_GAIN * run.world().seconds(run.tick())
            }
            _ => end.progress - end.shortfall - if end.is_lost { LOSS } else { 0.0 },
        };
        Line { steps, end, merit }
    }

    /// Plays on until the run ends, is lost or reaches `last_tick`. `note` sees each question with its answer.
    fn play(
        &mut self,
        stepper: &mut Stepper,
        mut held: Option<Held>,
        last_tick: u32,
        mut note: impl FnMut(&Stepper, &str),
    ) {
        let run = stepper.run();
        let has_limits =
            run.setup().expect.iter().any(|bound| bound.is_limit(run.world()) && bound.figure != "sim_seconds");
        while let Turn::Question(ask) = stepper.advance(|_| {})
            && stepper.run().tick() < last_tick
            && !stepper.run().is_lost()
        {
            self.spend(stepper, 1);
            let forced = held.as_mut().and_then(|held| held.pick(&ask));
            if forced.is_none()
                && has_limits
                && let Some((choice, after)) = self.within_limits(stepper, &ask)
            {
                note(stepper, choice);
                *stepper = after;
                continue;
            }
            let choice = forced.unwrap_or(&ask.rules_choice);
            note(stepper, choice);
            make(stepper, choice);
        }
    }

    /// The move most like Rules' that does not lose the run by the next question, and the run at that question.
    fn within_limits<'a>(&mut self, stepper: &Stepper, ask: &'a Ask) -> Option<(&'a str, Stepper)> {
        let wanted = ask.candidates.iter().find(|candidate| candidate.id == ask.rules_choice)?;
        let mut moves: Vec<_> = ask.candidates.iter().filter(|candidate| candidate.offered).collect();
        moves.sort_by_key(|candidate| {
            (candidate.id != wanted.id, candidate.risk.is_some(), apart_cm(candidate, wanted))
        });
        moves.into_iter().find_map(|candidate| {
            let mut after = stepper.clone();
            make(&mut after, &candidate.id);
            self.spend(stepper, 1);
            (!after.run().is_lost()).then_some((&*candidate.id, after))
        })
    }
}

impl Held {
    /// A move that is no longer on offer passes to the nearest of its kind, as one `explore_…` does to the next.
    fn pick<'a>(&mut self, ask: &'a Ask) -> Option<&'a str> {
        self.decisions = self.decisions.checked_sub(1)?;
        let kind = |candidate: &Candidate| candidate.id.split('_').next().map(str::to_owned);
        let alike = ask.candidates.iter().filter(|other| other.offered && kind(other) == kind(&self.candidate));
        let Some(next) = alike.min_by_key(|other| (other.id != self.candidate.id, apart_cm(other, &self.candidate)))
        else {
            self.decisions = 0;
            return None;
        };
        self.candidate = next.clone();
        Some(&next.id)
    }
}

/// Answers the open question, and goes on to the next.
fn make(stepper: &mut Stepper, choice: &str) {
    stepper.answer(choice).expect("the move is on offer");
    stepper.advance(|_| {});
}

/// How far apart two moves end.
fn apart_cm(a: &Candidate, b: &Candidate) -> u64 {
    let ends = a.path.last().zip(b.path.last());
    ends.map_or(0, |(a, b)| ((0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum::<f64>().sqrt() * 100.0) as u64)
}

/// A lost run mostly went wrong just before it was lost. Any other may have gone wrong anywhere.
fn place_to_change(line: &Line, rng: &mut ChaCha8Rng) -> usize {
    let count = line.steps.len();
    let reach = match rng.random_bool(if line.end.is_lost { 0.8 } else { 0.2 }) {
        true => count.min(1 << rng.random_range(0..7u32)),
        false => count,
    };
    count - 1 - rng.random_range(0..reach as u32) as usize
}
