//! Who answers questions: the controls, and models with their limiter and budgets.

mod budget;
mod call;
mod complaint;
mod control;
mod dialect;
mod failures;
mod limiter;
mod model;
mod probe;
mod reply;
mod stopwatch;
#[cfg(test)]
mod testing;
mod transport;

use std::collections::BTreeMap;
use std::sync::Arc;

#[cfg(test)]
pub use budget::Reservation;
pub use budget::{Budget, Spending};
pub use call::Progress;
pub use control::{Control, Example, Foresight, Matcher, answer_by_code};
pub use model::Model;
pub use probe::TestReport;
pub use stopwatch::Stopwatch;

use crate::config::{ModelSettings, Settings};
use crate::input::one_line;
use crate::sim::{Brain, Prompt, Refusal, RefusalCode};

const DEFAULT_MODEL: &str = "jev";

/// Every brain that the settings name.
pub struct Brains {
    models: BTreeMap<String, Arc<Model>>,
}

impl Brains {
    pub fn new(settings: &Settings) -> Self {
        Self { models: BTreeMap::new() }.reloaded(settings)
    }

    /// A model whose settings are the same keeps its rate limiter.
    pub fn reloaded(&self, settings: &Settings) -> Self {
        let models = settings.models.iter().map(|(name, wanted)| {
            let kept = self.models.get(name).filter(|model| model.settings == *wanted).cloned();
            (name.clone(), kept.unwrap_or_else(|| Model::new(name, wanted).into()))
        });
        Self { models: models.collect() }
    }

    /// The same brains with one model added or replaced, or with `None`, removed.
    pub fn with_model(&self, name: &str, settings: Option<&ModelSettings>) -> Self {
        let mut models = self.models.clone();
        models.remove(name);
        models.extend(settings.map(|settings| (name.into(), Model::new(name, settings).into())));
        Self { models }
    }

    /// Each brain, with why it cannot be used if that is so.
    pub fn all(&self) -> impl Iterator<Item = (Brain, Option<&str>)> {
        let models = self.models.values().map(|model| (model.brain(), model.unavailable()));
        // A user's model may have been given a name that a newer control has.
        let controls = Brain::controls().into_iter().filter(|control| !self.models.contains_key(&control.name));
        models.chain(controls.map(|control| (control, None)))
    }

    pub fn named(&self, name: &str) -> Result<Brain, Refusal> {
        match self.all().find(|(brain, _)| brain.name.eq_ignore_ascii_case(name.trim())) {
            Some((brain, None)) => Ok(brain),
            Some((_, Some(why))) => Err(Refusal::new(RefusalCode::BrainUnavailable, why)),
            None => {
                let names = self.all().map(|(brain, _)| brain.name).collect::<Vec<_>>().join(", ");
                let message = format!("There is no brain \"{}\". Use one of {names}.", one_line(name, 64));
                Err(Refusal::new(RefusalCode::UnknownBrain, message))
            }
        }
    }

    /// What a session starts on, and a notice if that is not Jev.
    pub fn starting(&self) -> (Brain, Option<String>) {
        match self.named(DEFAULT_MODEL) {
            Ok(jev) => (jev, None),
            Err(why) => {
                (Brain::rules(), Some(format!("This session is on Rules, which is plain code and not a model. {why}")))
            }
        }
    }

    pub fn model(&self, name: &str) -> Option<&Arc<Model>> {
        self.models.get(name)
    }
}

/// The size of a prompt as a System One request.
pub fn request_bytes(prompt: &Prompt) -> usize {
    dialect::systemone::body("", prompt, false).text().len()
}
