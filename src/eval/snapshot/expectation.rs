//! What a snapshot expects, such as `motion = stop, p > 0.5; vector != keep_lane_fast`.

use std::str::FromStr;

use crate::input::{Problem, one_line};
use crate::sim::{Bound, Reading, Readings, SavedQuestion, fits};

/// Stands for the move that is made in the end, in any world.
const FINAL_CHOICE: &str = "choice";
const MAX_CHARS: usize = 1000;

pub struct Expectation(Vec<Clause>);

struct Clause {
    question: String,
    /// Any of these will do or, if `negated`, none may be the answer.
    answers: Vec<String>,
    negated: bool,
    /// On the total probability of the answers that will do.
    probability: Option<Bound>,
}

/// What a brain made of a question.
pub struct Answer<'a> {
    pub choice: &'a str,
    /// The id of the Choice among candidates.
    pub choice_question: &'a str,
    /// None from a control.
    pub readings: Option<&'a Readings>,
}

impl FromStr for Expectation {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let clauses = text.split(';').filter(|clause| !clause.trim().is_empty()).map(Clause::parse);
        let clauses = clauses.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty() && text.len() <= MAX_CHARS);
        clauses.map(Self).ok_or_else(|| {
            let form = "write one like \"choice = hold\" or \"motion = stop, p > 0.5\", with p from 0 to 1";
            Problem::new(format!("\"{}\" is not an expectation; {form}", one_line(text, 80)))
        })
    }
}

impl Expectation {
    /// Refuses a question or an answer that the situation does not have, as such a clause could never be tested.
    pub fn validate(&self, saved: &SavedQuestion) -> Result<(), Problem> {
        let questions = &saved.prompt.questions;
        for Clause { question, answers, .. } in &self.0 {
            let options: Vec<&str> = match questions.get(question.as_str()) {
                Some(asked) => asked.options.keys().map(String::as_str).collect(),
                None if question == FINAL_CHOICE => {
                    saved.candidates.iter().filter(|c| c.offered).map(|candidate| candidate.id.as_str()).collect()
                }
                None => {
                    let known = questions.keys().copied().chain([FINAL_CHOICE]).collect::<Vec<_>>().join(", ");
                    return Err(Problem::new(format!("there is no question \"{question}\"; use one of {known}")));
                }
            };
            if let Some(answer) = answers.iter().find(|answer| !options.iter().any(|option| fits(answer, option))) {
                let options = one_line(&options.join(", "), 1000);
                return Err(Problem::new(format!("{question} has no option \"{answer}\" here; use one of {options}")));
            }
        }
        Ok(())
    }

    /// For each clause that the answer bears on: whether it holds, and what was found.
    pub fn judge(&self, answer: &Answer) -> Vec<(bool, String)> {
        self.0.iter().filter_map(|clause| clause.judge(answer)).collect()
    }
}

impl Clause {
    fn parse(text: &str) -> Option<Self> {
        let (claim, bound) = text.split_once(',').map_or((text, None), |(claim, bound)| (claim, Some(bound)));
        let is_testable = |bound: &Bound| bound.figure == "p" && (0.0..=1.0).contains(&bound.limit);
        let probability = match bound {
            Some(bound) => Some(bound.parse().ok().filter(is_testable)?),
            None => None,
        };
        let (sign, (question, answers)) =
            ["!=", "==", "="].into_iter().find_map(|s| Some((s, claim.split_once(s)?)))?;
        let word = |text: &str| Some(one_line(text.trim(), 80).to_lowercase()).filter(|word| !word.is_empty());
        let answers = answers.split('|').map(word).collect::<Option<_>>()?;
        Some(Self { question: word(question)?, answers, negated: sign == "!=", probability })
    }

    fn accepts(&self, option: &str) -> bool {
        self.answers.iter().any(|answer| fits(answer, option)) != self.negated
    }

    /// A control makes a move and nothing else: it answers no other question, and has no probabilities.
    fn judge(&self, answer: &Answer) -> Option<(bool, String)> {
        let is_final = self.question == FINAL_CHOICE;
        let id = if is_final { answer.choice_question } else { &self.question };
        let (given, odds) = match answer.readings.and_then(|readings| readings.get(id)) {
            Some(Reading::Choice { choice, probabilities, .. }) => {
                let odds = probabilities.iter().map(|(option, &p)| (option.as_str(), p)).collect();
                (if is_final { answer.choice } else { choice }, odds)
            }
            Some(&Reading::YesNo { probability }) => (
                if probability > 0.5 { "true" } else { "false" },
                vec![("true", probability), ("false", 1.0 - probability)],
            ),
            Some(Reading::ChoiceOnly { choice }) => (if is_final { answer.choice } else { choice }, Vec::new()),
            None if id == answer.choice_question => (answer.choice, Vec::new()),
            None => return None,
        };
        let found = format!("{} = {given}", self.question);
        if odds.is_empty() {
            return Some((self.accepts(given), found));
        }
        let total = odds.iter().filter(|(option, _)| self.accepts(option)).fold(0.0, |total, (_, p)| total + p);
        let total = (total * 1e9).round() / 1e9;
        let holds = self.accepts(given) && self.probability.as_ref().is_none_or(|bound| bound.holds(Some(total)));
        Some((holds, format!("{found}, p(expected) = {total:.2}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expectation_tests_the_answer_and_its_probability() {
        let choice = |choice: &str, odds: &[(&str, f64)]| Reading::Choice {
            choice: choice.into(),
            probabilities: odds.iter().map(|&(option, p)| (option.into(), p)).collect(),
            confidence: 0.5,
        };
        let readings = Readings::from([
            ("motion".into(), choice("stop", &[("stop", 0.6), ("drive", 0.4)])),
            ("vector".into(), choice("left_1", &[("left_1", 0.4), ("left_0.5", 0.3), ("creep", 0.3)])),
            ("blocked".into(), Reading::YesNo { probability: 0.2 }),
        ]);
        let judge = |text: &str, readings| {
            let answer = Answer { choice: "hard_brake", choice_question: "vector", readings };
            text.parse::<Expectation>().unwrap().judge(&answer).into_iter().map(|(holds, _)| holds).collect::<Vec<_>>()
        };
        let of_model = |text| judge(text, Some(&readings));
        assert_eq!(of_model("motion = stop, p > 0.5; Motion = STOP, p > 0.6; motion = drive"), [true, false, false]);
        assert_eq!(
            of_model("vector = left_*, p >= 0.7; vector != creep | left_1; choice = hard_brake"),
            [true, false, true]
        );
        assert_eq!(of_model("blocked = false, p > 0.75; blocked = true"), [true, false]);
        assert_eq!(judge("motion = drive; vector = hard_brake, p > 0.9", None), [true]);
        let malformed = ["", "stop", "motion =", "motion = stop, q > 0.5", "motion = stop, p > 50"];
        assert!(malformed.iter().all(|text| text.parse::<Expectation>().is_err()));
    }
}
