mod decisions;
mod figures;
mod knowledge;
mod maps;
mod storms;

use std::sync::Arc;

use serde_json::{Value, json};

use super::grid::Cell;
use super::knowledge::RoverAction;
use super::options::RoverOption;
use super::situation::RoverSituation;
use super::*;
use crate::sim::{Ask, Input, Kind, Map, MapSource, Setup, Status, WorldKind};
use crate::worlds::testing::{self, Table, answer, at_random, by_rules, scripted_model};

const BASIN: &str = include_str!("../../../../maps/basin.toml");
const WILDS: &str = include_str!("../../../../maps/wilds.toml");
const KIND: Kind<Rover> = Kind::NEW;

fn load(text: &str) -> Arc<dyn Map> {
    KIND.load_map(MapSource::new("test", text.as_bytes())).unwrap()
}

fn map_text(grid: &str, samples: &[(&str, [i16; 2])]) -> String {
    samples.iter().fold(format!("world = 'rover'\ngrid = '''\n{grid}\n'''\n"), |text, (name, cell)| {
        let worth = "properties = ['clay']\nwater = 'strong'\nminerals = 'unrelated'";
        format!("{text}[[samples]]\nname = '{name}'\ncell = {cell:?}\n{worth}\n")
    })
}

/// `more` is added to the default settings.
fn setup(assist: Assist, seed: u64, more: Value) -> Setup {
    let mut settings = json!({ "max_attempts": 100, "objective": "water" });
    settings.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    testing::setup(&KIND, settings, seed, assist)
}

fn expedition(text: &str, assist: Assist, more: Value) -> Table {
    Table::started(&*load(text), setup(assist, 0, more), true)
}

impl Table {
    fn metric(&self, name: &str) -> f64 {
        self.run.result().metrics[name].as_f64().unwrap()
    }

    fn state(&self) -> Value {
        self.run.frame().value()
    }

    /// Lets time pass until the next decision, and gives what is known there.
    fn situation(&mut self) -> Option<RoverSituation> {
        self.next_question()?;
        let mut copy = Table { run: self.run.cloned(), out: Vec::new() };
        copy.feed(Input::Disconnect).unwrap();
        serde_json::from_str(copy.decisions().next()?.situation.as_ref()?.text()).ok()
    }

    fn choose(&mut self, choice: &str) {
        let ask = self.next_question().unwrap();
        assert!(ask.candidates.iter().any(|c| c.offered && c.id == choice), "no {choice} in {:?}", ask.candidates);
        self.feed(answer(&ask, choice)).unwrap();
    }

    /// Picks `choice` again each time that the rover stops on the way, until it is done.
    fn carry_out(&mut self, choice: &str) {
        self.choose(choice);
        while self.situation().is_some_and(|situation| !situation.previous.unwrap().completed) {
            self.choose(choice);
        }
    }
}

fn option<'a>(situation: &'a RoverSituation, id: &str) -> Option<&'a RoverOption> {
    situation.options.iter().find(|option| option.id == id)
}
