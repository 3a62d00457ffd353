//! A situation put into words. Memory is summarised and a map's text is clipped, so a request's size is bounded.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde_json::{Value, json};

use super::costs::{CARGO_SLOTS, COLLECT_STEPS, seconds};
use super::grid::{Cell, Compass};
use super::knowledge::{RoverAction, RoverSample, RoverSampleStatus, RoverTrigger};
use super::options::{RoverOption, RoverRisk};
use super::situation::RoverSituation;
use crate::sim::{Briefing, Prompt, Question, Wording};

pub const ACTION_QUESTION: &str = "action";
const MAX_NAME_BYTES: usize = 32;
const MAX_PROPERTIES_BYTES: usize = 240;
const LISTED_SAMPLES: usize = 4;
/// Where options do not repeat what was found, the state must list every sample that has one.
const LISTED_SAMPLES_WITHOUT_ADVICE: usize = 8;
const LISTED_DELIVERIES: usize = 2;
/// With less than this to spare, the battery or the clock is called tight.
const TIGHT_UNITS: f64 = 16.0;
const TIGHT_S: f64 = 20.0;

struct Writer<'a> {
    situation: &'a RoverSituation,
    wording: &'a Wording,
}

pub fn prompt(situation: &RoverSituation, wording: &Wording, instructions: &str) -> Prompt {
    let writer = Writer { situation, wording };
    let (mut state, mut ask) = (writer.state(), wording.text("action.question").to_owned());
    if !instructions.trim().is_empty() {
        state["mission_instructions"] = instructions.into();
        ask = format!("{ask} {}", wording.text("action.with_instructions"));
    }
    let offered = situation.options.iter().filter(|option| option.offered);
    let describe = if situation.briefing.is_advice() { Writer::consequences } else { Writer::without_verdict };
    let options = offered.map(|option| (option.id.clone(), describe(&writer, option)));
    Prompt::new(state, [(ACTION_QUESTION, Question::choice(ask, options))])
}

/// Cuts a text to at most `max_bytes` as written in JSON, and marks the cut with an ellipsis.
fn clipped(text: &str, max_bytes: usize) -> String {
    let mut bytes = 0;
    let is_past_limit = |c: char| {
        bytes += c.len_utf8() + usize::from(matches!(c, '"' | '\\'));
        bytes > max_bytes
    };
    text.find(is_past_limit).map_or_else(|| text.into(), |end| format!("{}…", &text[..end]))
}

fn whole(value: f64) -> String {
    format!("{value:.0}")
}

impl Writer<'_> {
    fn state(&self) -> Value {
        let Self { situation, wording } = *self;
        let reasons: Vec<&str> = situation.triggers.iter().map(|&trigger| wording.text(trigger_key(trigger))).collect();
        let known_cells = situation.ground_seen_s.len();
        let base = self.place(situation.base);
        let mut state = json!({
            "objective": wording.text(&format!("objective.{}", situation.objective.name())),
            "asked_because": reasons.join(" "),
            "time": wording.fill("state.time", &[("seconds", &whole(situation.remaining_s))]),
            "battery": wording.fill("state.battery", &[("units", &whole(situation.battery))]),
            "base": wording.fill("state.base", &[("place", &base)]),
            "explored": wording.fill("state.explored", &[("cells", &known_cells), ("range", &situation.sensor_cells)]),
            "cargo": self.cargo(),
            "delivered": self.deliveries(),
            "samples_on_the_ground": self.samples_on_the_ground(),
            "storm": self.storm(),
        });
        if let Some(previous) = &situation.previous {
            let key = if previous.completed { "state.finished" } else { "state.interrupted" };
            state["previous_action"] = wording.fill(key, &[("action", &clipped(&previous.label, 80))]).into();
        }
        if !situation.briefing.is_advice() {
            (state["costs"], state["ways"]) = (wording.text("scene.costs").into(), self.ways().into());
        }
        state
    }

    /// The way to each place that an option goes to, by name, so that their order hints at nothing.
    fn ways(&self) -> Vec<String> {
        let Self { situation, wording } = *self;
        let way = |option: &RoverOption| {
            let to = match option.sample.and_then(|index| situation.samples.get(index)) {
                Some(sample) => self.about("scene.to.sample", sample, &[]),
                None if option.action == RoverAction::Return => wording.text("scene.to.base").into(),
                None => wording.fill("scene.to.ground", &[("place", &self.place(option.target))]),
            };
            let (out, back, storm) =
                (whole(option.travel_s), whole(option.home_s), format!("{:.1}", option.storm_cells));
            let key = if option.detour { "scene.way.detour" } else { "scene.way.direct" };
            let way = wording.fill(key, &[("to", &to), ("seconds", &out), ("home_seconds", &back)]);
            match option.storm_cells > 0.0 {
                true => format!("{way} {}", wording.fill("scene.way.storm", &[("cells", &storm)])),
                false => way,
            }
        };
        let going = situation.options.iter().filter(|option| option.offered && option.distance_cells > 0);
        going.map(way).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn without_verdict(&self, option: &RoverOption) -> String {
        let Self { situation, wording } = *self;
        let key = format!("scene.actions.{}", json!(option.action).as_str().unwrap_or_default());
        let mut parts = vec![match option.sample.and_then(|index| situation.samples.get(index)) {
            Some(sample) => self.about(&key, sample, &[]),
            None => wording.fill(&key, &[("place", &self.place(option.target))]),
        }];
        parts.extend(option.detour.then(|| wording.text("route.detour").into()));
        if situation.briefing == Briefing::Forecast {
            let figures =
                [option.travel_s + option.work_s, option.energy, option.home_s, option.home_energy].map(whole);
            let slots = ["seconds", "units", "home_seconds", "home_units"].into_iter().zip(&figures);
            parts.push(
                wording.fill("forecast.outcome", &slots.map(|(name, figure)| (name, figure as _)).collect::<Vec<_>>()),
            );
        }
        parts.join(" ")
    }

    fn place(&self, cell: Cell) -> String {
        let Some(direction) = Compass::towards(self.situation.cell, cell) else {
            return self.wording.text("place.here").into();
        };
        let cells = whole((cell.point() - self.situation.cell.point()).norm());
        self.wording.fill("place.away", &[("cells", &cells), ("direction", &direction.name())])
    }

    /// Fills a text about one sample.
    fn about(&self, key: &str, sample: &RoverSample, more: &[(&str, &dyn Display)]) -> String {
        let findings = match &sample.properties {
            None => self.wording.text("sample.uninspected").into(),
            Some(properties) if properties.is_empty() => self.wording.text("sample.featureless").into(),
            Some(properties) => {
                let properties = clipped(&properties.join("; "), MAX_PROPERTIES_BYTES);
                self.wording.fill("sample.inspected", &[("properties", &properties)])
            }
        };
        let (name, place) = (clipped(&sample.name, MAX_NAME_BYTES), self.place(sample.cell));
        let slots: [(&str, &dyn Display); 3] = [("name", &name), ("place", &place), ("findings", &findings)];
        self.wording.fill(key, &[&slots, more].concat())
    }

    fn cargo(&self) -> Vec<String> {
        let aboard = self.situation.samples_that_are(RoverSampleStatus::Aboard);
        let mut lines: Vec<String> = aboard.map(|sample| self.about("cargo.sample", sample, &[])).collect();
        let summary = match lines.len() {
            0 => "cargo.empty",
            CARGO_SLOTS.. => "cargo.full",
            _ => "cargo.room",
        };
        lines.insert(0, self.wording.text(summary).into());
        lines
    }

    fn deliveries(&self) -> Vec<String> {
        let delivered = || self.situation.samples_that_are(RoverSampleStatus::Delivered);
        let points = |sample: &RoverSample| u64::from(sample.points.unwrap_or_default());
        let (count, total) = (delivered().count(), delivered().map(points).sum::<u64>());
        let lines = delivered().rev().take(LISTED_DELIVERIES);
        let lines = lines.map(|sample| self.about("delivered.sample", sample, &[("points", &points(sample))]));
        [self.wording.fill("delivered.total", &[("count", &count), ("points", &total)])]
            .into_iter()
            .chain(lines)
            .collect()
    }

    fn samples_on_the_ground(&self) -> Vec<String> {
        let situation = self.situation;
        let lying = situation.samples.iter().zip(&situation.samples_seen_s);
        let mut lying: Vec<_> = lying.filter(|(sample, _)| sample.status == RoverSampleStatus::OnGround).collect();
        lying.sort_by_key(|(sample, _)| (sample.cell.point() - situation.cell.point()).norm_squared() as u64);
        let line = |&(sample, &seen_s): &(&RoverSample, &f64)| {
            let key = if seen_s < situation.time_s { "ground.remembered" } else { "ground.in_view" };
            self.about(key, sample, &[("seconds", &whole(situation.time_s - seen_s))])
        };
        let listed = if situation.briefing.is_advice() { LISTED_SAMPLES } else { LISTED_SAMPLES_WITHOUT_ADVICE };
        let mut lines: Vec<String> = lying.iter().take(listed).map(line).collect();
        match lying.len() {
            0 => lines.push(self.wording.text("ground.none").into()),
            count if count <= listed => {}
            count => lines.push(self.wording.fill("ground.more", &[("count", &(count - listed))])),
        }
        lines
    }

    fn storm(&self) -> String {
        let Some(storm) = self.situation.storm else { return self.wording.text("storm.unknown").into() };
        let key = match () {
            _ if storm.remaining_s <= 0.0 => "storm.over",
            _ if storm.rover_inside => "storm.inside",
            _ => "storm.outside",
        };
        let (place, left) = (self.place(storm.center), whole(storm.remaining_s.ceil()));
        self.wording.fill(key, &[("place", &place), ("radius", &storm.radius_cells), ("seconds", &left)])
    }

    fn consequences(&self, option: &RoverOption) -> String {
        let Self { situation, wording } = *self;
        let has_cargo = situation.samples_that_are(RoverSampleStatus::Aboard).next().is_some();
        let key = match option.action {
            RoverAction::Explore => "actions.explore",
            RoverAction::Inspect => "actions.inspect",
            RoverAction::Collect => "actions.collect",
            RoverAction::Return if has_cargo => "actions.deliver",
            RoverAction::Return => "actions.return",
            RoverAction::Recharge => "actions.recharge",
            RoverAction::Wait => "actions.wait",
        };
        let duration = whole((option.travel_s + option.work_s).ceil());
        let mut parts = vec![match option.sample.and_then(|index| situation.samples.get(index)) {
            Some(sample) => self.about(key, sample, &[]),
            None => {
                let (place, cells) = (self.place(option.target), option.reveals_cells);
                wording.fill(key, &[("place", &place), ("cells", &cells), ("seconds", &duration)])
            }
        }];
        if !matches!(option.action, RoverAction::Recharge | RoverAction::Wait) {
            parts.push(wording.fill("route.cost", &[("seconds", &duration), ("units", &whole(option.energy))]));
            parts.extend(option.detour.then(|| wording.text("route.detour").into()));
            let storm_cells = format!("{:.1}", option.storm_cells);
            parts.extend((option.storm_cells > 0.0).then(|| wording.fill("route.storm", &[("cells", &storm_cells)])));
            parts.push(wording.text(self.battery_verdict(option)).into());
        }
        parts.extend(self.time_verdict(option, has_cargo).map(|key| wording.text(key).into()));
        parts.join(" ")
    }

    fn battery_verdict(&self, option: &RoverOption) -> &'static str {
        let spare_units = self.situation.battery - option.energy - option.home_energy;
        match option.risk {
            Some(RoverRisk::Strands) => "battery.strands",
            Some(RoverRisk::NoReturn) => "battery.no_return",
            _ if option.action == RoverAction::Return => "battery.reaches_base",
            _ if spare_units < TIGHT_UNITS => "battery.tight",
            _ => "battery.ample",
        }
    }

    fn time_verdict(&self, option: &RoverOption, has_cargo: bool) -> Option<&'static str> {
        let collecting_s = if option.action == RoverAction::Inspect { seconds(COLLECT_STEPS) } else { 0.0 };
        match self.situation.spare_s(option, collecting_s) {
            ..0.0 if has_cargo => Some("time.loses_cargo"),
            ..0.0 => Some("time.too_late"),
            ..TIGHT_S => Some("time.tight"),
            _ => None,
        }
    }
}

fn trigger_key(trigger: RoverTrigger) -> &'static str {
    match trigger {
        RoverTrigger::Start => "because.start",
        RoverTrigger::ActionDone => "because.action_done",
        RoverTrigger::NewTerrain => "because.new_terrain",
        RoverTrigger::NewSample => "because.new_sample",
        RoverTrigger::StormDetected => "because.storm_detected",
        RoverTrigger::StormEnded => "because.storm_ended",
        RoverTrigger::NewOrders => "because.new_orders",
    }
}
