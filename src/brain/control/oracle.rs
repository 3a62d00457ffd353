//! The oracle: it finds a way to the end on copies of the episode, and follows it for as long as the world does.

use std::collections::VecDeque;

use super::foresight::Foresight;
use crate::sim::{Digest, Run, Stepper};

#[derive(Default)]
pub struct Oracle {
    /// Each move, with the state that it is meant for.
    plan: VecDeque<(Digest, String)>,
}

impl Oracle {
    /// `None` if the run has left the plan, as it does after a person's command.
    pub fn planned(&mut self, run: &dyn Run) -> Option<String> {
        let key = run.state_key();
        self.plan.pop_front_if(|(meant_for, _)| *meant_for == key).map(|(_, choice)| choice)
    }

    pub fn plan(&mut self, stepper: &Stepper) {
        self.plan = Foresight::new(Foresight::ORACLE_DECISIONS).search(stepper.branch(), true).into_moves().collect();
    }
}
