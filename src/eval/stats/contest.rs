//! One brain against another on the same scenarios: which is better, and whether one is shown to be no worse.

use serde::Serialize;

use super::intervals::{CONFIDENCE, Interval, Sample, sign_test_p, tango};
use crate::eval::suite::DEFAULT_MARGIN;

/// With fewer pairs that differ, no exact test reaches 5%, however narrow the t interval is.
const FEWEST_DIFFERING: f64 = 6.0;
/// Time is a third chance for equal brains to look different, so it is held to more.
const TIME_CONFIDENCE: f64 = 0.99;
const MAX_PAIRS_FORESEEN: f64 = 100_000.0;

/// What counts of one judged run.
#[derive(Clone, Copy)]
pub struct Mark {
    pub success: bool,
    pub score: f64,
    pub seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Better,
    Worse,
    /// Better in success and worse in score, or the other way round.
    Mixed,
    #[serde(rename = "no clear difference")]
    #[strum(to_string = "no clear difference")]
    Unclear,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Measure {
    Success,
    Score,
    Time,
}

/// How a requirement stands, from worst to best. Only `Met` passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Gate {
    #[strum(to_string = "not met")]
    NotMet,
    Inconclusive,
    Met,
}

/// `brain` less `against`, over the maps and seeds on which both were judged.
#[derive(Serialize)]
pub struct Comparison {
    pub brain: String,
    pub against: String,
    pub pairs: u64,
    pub success: Difference,
    pub score: Difference,
    /// Where both succeeded. It is positive if `brain` was quicker.
    pub seconds_saved: Difference,
    pub verdict: Verdict,
    pub decided_by: Option<Measure>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub mean: Option<f64>,
    pub ci: Option<Interval>,
    pub wins: u64,
    pub losses: u64,
    pub sign_test_p: f64,
    pub verdict: Verdict,
}

/// One measure's differences. Those of one map and seed are one pair, however many conditions they come from.
#[derive(Clone, Copy, Default)]
struct Paired {
    differences: Sample,
    wins: f64,
    losses: f64,
}

impl Paired {
    fn add(&mut self, differences: &[f64]) {
        self.differences.add_group(differences);
        let total: f64 = differences.iter().sum();
        self.wins += f64::from(total > 0.0);
        self.losses += f64::from(total < 0.0);
    }

    fn scaled(self, factor: f64) -> Self {
        Self { differences: self.differences.scaled(factor), wins: self.wins * factor, losses: self.losses * factor }
    }

    fn sign_test_p(&self) -> f64 {
        sign_test_p(self.wins.round() as u64, self.losses.round() as u64)
    }

    fn differs_often(&self) -> bool {
        self.wins + self.losses >= FEWEST_DIFFERING
    }

    fn difference(&self, ci: Option<Interval>, has_evidence: bool) -> Difference {
        let verdict = match ci {
            Some([low, _]) if has_evidence && low > 0.0 => Verdict::Better,
            Some([_, high]) if has_evidence && high < 0.0 => Verdict::Worse,
            _ => Verdict::Unclear,
        };
        let (mean, wins, losses) = (self.differences.mean(), self.wins as u64, self.losses as u64);
        Difference { mean, ci, wins, losses, sign_test_p: self.sign_test_p(), verdict }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Contest {
    success: Paired,
    score: Paired,
    seconds_saved: Paired,
    /// For each pair of runs, 1 if only the other brain succeeded.
    lost: Sample,
    /// The other brain's time, where both succeeded.
    other_seconds: Sample,
    top_score: f64,
}

/// The measure that keeps a brain from being shown no worse, and by how much it may be worse, in that measure's unit.
pub struct Doubt {
    pub measure: Measure,
    pub mean_loss: f64,
    pub greatest_loss: f64,
    pub allowed_loss: f64,
}

impl Contest {
    /// The runs of one map and seed: this brain's and the other's, in each condition.
    pub fn add_trial(&mut self, runs: &[[Mark; 2]]) {
        let of_all = |read: fn(&[Mark; 2]) -> f64| runs.iter().map(read).collect::<Vec<_>>();
        let both_succeeded = || runs.iter().filter(|[own, other]| own.success && other.success);
        let of_successes = |read: fn(&[Mark; 2]) -> f64| both_succeeded().map(read).collect::<Vec<_>>();
        self.success.add(&of_all(|[own, other]| f64::from(own.success) - f64::from(other.success)));
        self.lost.add_group(&of_all(|[own, other]| f64::from(other.success && !own.success)));
        self.score.add(&of_all(|[own, other]| own.score - other.score));
        self.seconds_saved.add(&of_successes(|[own, other]| other.seconds - own.seconds));
        self.other_seconds.add_group(&of_successes(|[_, other]| other.seconds));
        self.top_score = runs.iter().flatten().fold(self.top_score, |top, mark| top.max(mark.score.abs()));
    }

    pub fn pairs(&self) -> u64 {
        self.success.differences.groups as u64
    }

    fn success(&self) -> Difference {
        let (differences, lost) = (&self.success.differences, self.lost.mean().unwrap_or_default());
        let ci = differences.mean().map(|mean| tango(mean + lost, lost, differences.effective_size()));
        self.success.difference(ci, self.success.sign_test_p() < 1.0 - CONFIDENCE)
    }

    fn score(&self) -> Difference {
        self.score.difference(self.score.differences.interval(CONFIDENCE), self.score.differs_often())
    }

    /// A difference within the default margin of the slower brain's time is none, however sure it is.
    fn time(&self) -> Difference {
        let (paired, saved_s) = (&self.seconds_saved, self.seconds_saved.differences.mean().unwrap_or_default());
        let slower_s = self.other_seconds.mean().unwrap_or_default() - saved_s.min(0.0);
        let is_sure = paired.differences.interval(TIME_CONFIDENCE).is_some_and(|[low, high]| low > 0.0 || high < 0.0);
        let has_evidence = is_sure && paired.differs_often() && saved_s.abs() > DEFAULT_MARGIN * slower_s;
        paired.difference(paired.differences.interval(CONFIDENCE), has_evidence)
    }

    pub fn verdict(&self) -> (Verdict, Option<Measure>) {
        let (success, score) = (self.success(), self.score());
        let means = [success.mean, score.mean].map(Option::unwrap_or_default);
        match (success.verdict, score.verdict) {
            // Speed must not outweigh failures, even if they are too few to be sure of.
            (Verdict::Unclear, Verdict::Unclear) => match self.time().verdict {
                Verdict::Better if means.iter().all(|&mean| mean >= 0.0) => (Verdict::Better, Some(Measure::Time)),
                Verdict::Worse if means.iter().all(|&mean| mean <= 0.0) => (Verdict::Worse, Some(Measure::Time)),
                _ => (Verdict::Unclear, None),
            },
            (Verdict::Unclear, verdict) => (verdict, Some(Measure::Score)),
            (verdict, by_score) if by_score == verdict || by_score == Verdict::Unclear => {
                (verdict, Some(Measure::Success))
            }
            _ => (Verdict::Mixed, None),
        }
    }

    pub fn comparison(&self, brain: &str, against: &str) -> Comparison {
        let ((verdict, decided_by), pairs) = (self.verdict(), self.pairs());
        let (success, score, seconds_saved) = (self.success(), self.score(), self.time());
        Comparison {
            brain: brain.into(),
            against: against.into(),
            pairs,
            success,
            score,
            seconds_saved,
            verdict,
            decided_by,
        }
    }

    pub fn better_than(&self) -> Gate {
        match self.verdict().0 {
            Verdict::Better => Gate::Met,
            Verdict::Unclear => Gate::Inconclusive,
            Verdict::Worse | Verdict::Mixed => Gate::NotMet,
        }
    }

    /// A test of non-inferiority: it is met only if each measure's interval rules out a loss of more than the margin.
    pub fn not_worse_than(&self, margin: f64) -> (Gate, Option<Doubt>) {
        let (success, score, time) = (self.success(), self.score(), self.time());
        // A t interval knows nothing of a rare large loss until it has seen one, so it is shown one.
        let mut padded_scores = self.score.differences;
        padded_scores.add_group(&vec![-self.top_score; self.score.differences.mean_group_size()]);
        let is_ahead = [&success, &score].iter().any(|difference| difference.verdict == Verdict::Better);
        let measures = [
            Some((Measure::Success, &success, success.ci, 1.0)),
            Some((Measure::Score, &score, padded_scores.interval(CONFIDENCE), self.top_score)),
            self.other_seconds.mean().filter(|_| !is_ahead).map(|seconds| (Measure::Time, &time, time.ci, seconds)),
        ];
        let judge = |(measure, difference, ci, scale): (Measure, &Difference, Option<Interval>, f64)| {
            let greatest_loss = ci.map_or(f64::INFINITY, |[low, _]| -low);
            let (mean_loss, allowed_loss) = (-difference.mean.unwrap_or_default(), margin * scale);
            let gate = match difference.verdict {
                _ if greatest_loss <= allowed_loss => return (Gate::Met, None),
                Verdict::Worse if mean_loss > allowed_loss => Gate::NotMet,
                _ => Gate::Inconclusive,
            };
            (gate, Some(Doubt { measure, mean_loss, greatest_loss, allowed_loss }))
        };
        measures.into_iter().flatten().map(judge).min_by_key(|(gate, _)| *gate).expect("success is always measured")
    }

    /// How many times as many pairs would settle `gate`, if they went as these did.
    pub fn growth_to_settle(&self, gate: impl Fn(&Self) -> Gate) -> Option<f64> {
        let pairs = Some(self.success.differences.groups).filter(|&pairs| pairs > 0.0)?;
        let grow = |pairs: &f64| Some(pairs + (pairs / 40.0).ceil()).filter(|&more| more <= MAX_PAIRS_FORESEEN);
        let mut factors = std::iter::successors(Some(pairs), grow).map(|more| more / pairs);
        factors.find(|&factor| {
            let [success, score, seconds_saved] =
                [self.success, self.score, self.seconds_saved].map(|p| p.scaled(factor));
            gate(&Self { success, score, seconds_saved, ..*self }) != Gate::Inconclusive
        })
    }
}
