//! What every world in the table must do. Each check runs on the world's default map and settings.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use jsonschema::Validator;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::WORLDS;
use super::testing::{Table, answer, at_random, by_rules, scripted_model};
use crate::config::{Overrides, Settings};
use crate::maps::Catalogue;
use crate::records::{Header, Record, Tape, new_id, run_until, verify};
use crate::sim::{
    Ask, Assist, Brain, Decision, DecisionStatus, Input, Latency, Map, ModelReply, Output, QuestionKind, Reading,
    RefusalCode, Reply, Setup, Status, Stepper, StopReason, Ticket, Turn, WorldKind, fits,
};

/// Long enough for several decisions in every world, and short enough for a city.
const PLAYED_SECONDS: u32 = 20;
/// The most that every System One server takes in one Choice.
const MAX_OPTIONS: usize = 26;
const MAX_REQUEST_BYTES: usize = 16_000;

struct Subject {
    kind: &'static dyn WorldKind,
    map: Arc<dyn Map>,
    setup: Setup,
}

fn defaults() -> Settings {
    let config = Some(concat!(env!("CARGO_MANIFEST_DIR"), "/config/default.toml").into());
    Settings::load(&Overrides { config, set: Vec::new() }).unwrap()
}

fn for_each_world(check: impl Fn(&Subject)) {
    let settings = defaults();
    let catalogue = Catalogue::new(&settings);
    for &kind in WORLDS {
        // Shown only if the check fails.
        println!("checking {}", kind.info().name);
        let config = settings.world(kind.info());
        let map = catalogue.find(Some(kind.info()), &config.map).unwrap();
        check(&Subject { kind, setup: config.scenario(map.clone()).setup(Brain::rules()), map });
    }
}

impl Subject {
    fn start(&self, setup: Setup) -> Table {
        Table::started(&*self.map, setup, true)
    }

    fn with_model(&self) -> Setup {
        Setup { brain: scripted_model(), ..self.setup.clone() }
    }

    fn last_tick(&self) -> u32 {
        PLAYED_SECONDS * self.kind.info().steps_per_second
    }

    /// Plays on to the end of the trial, and stops the run if it has not ended by then.
    fn finish(&self, mut table: Table, pick: impl FnMut(&Ask) -> String) -> Table {
        table.play_until(self.last_tick(), pick);
        if table.run.status() != Status::Ended {
            table.feed(Input::Stop(StopReason::Stopped)).unwrap();
        }
        table
    }

    /// Through a file, as an export and an import would take it.
    fn record(&self, setup: Setup, table: &Table) -> Record {
        let mut tape = Tape::default();
        tape.add_header(&Header::new(&*self.map, setup, None));
        table.out.iter().for_each(|output| tape.add(output));
        let record = Record::from_tape(&new_id(), &tape.take(), &self.map.source().bytes).unwrap();
        Record::parse(&serde_json::to_vec(&record).unwrap()).unwrap()
    }

    fn validator(&self, role: &str) -> Validator {
        let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
        let (_, mut schema) = self.kind.schemas(&mut generator).into_iter().find(|(name, _)| *name == role).unwrap();
        schema.insert("$defs".into(), generator.take_definitions(true).into());
        jsonschema::validator_for(schema.as_value()).unwrap()
    }
}

/// A model that is sure of the first option of every Choice.
fn first_options(ask: &Ask) -> Input {
    let Some(prompt) = &ask.prompt else { return answer(ask, &ask.rules_choice) };
    let answers = prompt.questions.iter().map(|(&id, question)| {
        let choice = question.options.keys().next().unwrap().clone();
        let reading = match question.kind {
            QuestionKind::YesNo => Reading::YesNo { probability: 0.5 },
            QuestionKind::Choice => {
                Reading::Choice { probabilities: [(choice.clone(), 1.0)].into(), choice, confidence: 1.0 }
            }
        };
        (id.to_owned(), reading)
    });
    let reply = ModelReply { model: "first".into(), answers: answers.collect(), ..Default::default() };
    Input::Answer { ticket: ask.ticket, reply: Reply::Model(Box::new(reply)) }
}

#[test]
fn equal_seeds_give_equal_digests_watched_or_not_and_other_seeds_do_not() {
    for_each_world(|world| {
        let digest = |seed, observed| {
            let table = Table::started(&*world.map, Setup { seed, ..world.setup.clone() }, observed);
            world.finish(table, by_rules).run.result().digest
        };
        let digests = [0, 1, 2].map(|seed| digest(seed, false));
        assert_eq!(digests[1], digest(1, true));
        assert_eq!(BTreeSet::from(digests).len(), 3);
    });
}

#[test]
fn a_record_replays_and_a_fork_that_chooses_alike_ends_alike() {
    for_each_world(|world| {
        let setup = Setup { seed: 3, ..world.setup.clone() };
        let mut table = world.start(setup.clone());
        table.play_until(1, by_rules);
        table.feed(Input::SetInstructions("Take care.".into())).unwrap();
        let table = world.finish(table, by_rules);
        let record = world.record(setup, &table);
        assert_eq!(*verify(&record, &*record.load_map().unwrap()).unwrap(), table.run.result());

        let had_a_choice = |decision: &&Decision| {
            decision.status == DecisionStatus::Applied && decision.candidates.iter().filter(|c| c.offered).count() > 1
        };
        let seq = record.decisions.iter().rfind(had_a_choice).unwrap().seq;
        let fork = || {
            let (run, out) = run_until(&record, &*world.map, seq, Duration::MAX).unwrap();
            let mut fork = Table { run, out };
            [Input::Fork(Brain::rules()), Input::Start].into_iter().for_each(|input| fork.feed(input).unwrap());
            fork
        };
        assert_eq!(world.finish(fork(), by_rules).run.result(), record.result);
        let otherwise = |ask: &Ask| {
            let other = ask.candidates.iter().find(|candidate| candidate.offered && candidate.id != ask.rules_choice);
            other.map_or(&ask.rules_choice, |other| &other.id).clone()
        };
        assert_ne!(world.finish(fork(), otherwise).run.result().digest, record.result.digest);
    });
}

#[test]
fn a_stepper_and_its_clone_go_their_own_ways() {
    for_each_world(|world| {
        let plain = defaults().world(world.kind.info()).scenario(world.map.clone());
        let scenario = crate::sim::Scenario { latency: Latency::FixedMs(130.0), ..plain };
        let play = |mut stepper: Stepper, last_tick: u32, pick: &mut dyn FnMut(&Ask) -> String| {
            while let Some(Turn::Question(ask)) = stepper.advance_until(last_tick, |_| {}) {
                stepper.answer(&pick(&ask)).unwrap();
            }
            stepper
        };
        let (fresh, last_tick) = (Stepper::new(&scenario, Brain::rules(), false).unwrap(), world.last_tick());
        let mut halfway = play(fresh.clone(), last_tick / 2, &mut by_rules);
        assert_eq!(halfway.answer("no such move").unwrap_err().code, RefusalCode::Refused);
        let astray = play(fresh.clone(), last_tick, &mut at_random(1)).run().result();
        play(halfway.clone(), last_tick, &mut at_random(1));
        let [whole, resumed] = [fresh, halfway].map(|stepper| play(stepper, last_tick, &mut by_rules).run().result());
        assert!(whole == resumed && whole.digest != astray.digest);
    });
}

#[test]
fn stale_answers_change_nothing() {
    for_each_world(|world| {
        let mut table = world.start(world.with_model());
        let voided = table.next_question().unwrap();
        table.feed(Input::SetInstructions("Take care.".into())).unwrap();
        let open = table.next_question().unwrap();
        let unasked = Ask { ticket: Ticket { seq: open.ticket.seq + 1, ..open.ticket }, ..open.clone() };
        let assert_ignored = |table: &mut Table, ask: &Ask| {
            let before = (table.run.frame(), table.run.result(), table.run.outstanding(), table.out.len());
            table.feed(first_options(ask)).unwrap();
            assert_eq!((table.run.frame(), table.run.result(), table.run.outstanding(), table.out.len()), before);
        };
        assert_ignored(&mut table, &voided);
        assert_ignored(&mut table, &unasked);
        table.feed(first_options(&open)).unwrap();
        assert_ignored(&mut table, &open);
        let tally = table.run.result().tally;
        assert_eq!((tally.stale, tally.decisions), (1, 1));
    });
}

#[test]
fn what_the_page_gets_fits_the_schema() {
    for_each_world(|world| {
        let [scenery, layout, frame, situation] =
            ["scenery", "layout", "frame", "situation"].map(|role| world.validator(role));
        let fits = |validator: &Validator, value: Value| validator.validate(&value).map_err(|e| e.to_string()).unwrap();
        fits(&scenery, world.map.scenery().value());
        fits(&frame, Table::idle(&*world.map, world.setup.clone(), true).run.frame().value());
        assert!(!frame.is_valid(&json!({})), "the schema must demand something");
        let table = world.finish(world.start(Setup { assist: Assist::Open, ..world.setup.clone() }), at_random(1));
        let mut last_pose = None;
        for output in &table.out {
            match output {
                Output::Pose(pose) => last_pose = Some(json!([[pose.1, pose.2, pose.3], pose.4])),
                Output::Layout(shown) => fits(&layout, shown.layout.value()),
                Output::Decided(decision) => fits(&situation, decision.situation.as_ref().unwrap().value()),
                Output::Second(second) => {
                    let state = second.state.value();
                    assert_eq!(Some(json!([state["position"], state["heading"]])), last_pose);
                    assert!(second.metrics.value().is_object());
                    fits(&frame, state);
                }
                _ => {}
            }
        }
    });
}

#[test]
fn every_question_is_one_that_any_server_takes_and_its_answers_are_moves() {
    for_each_world(|world| {
        for assist in [Assist::Guarded, Assist::Open] {
            let mut table = world.start(Setup { assist, ..world.with_model() });
            while let Some(ask) = table.next_question().filter(|_| table.run.tick() < world.last_tick()) {
                let ids: BTreeSet<_> = ask.candidates.iter().map(|candidate| &candidate.id).collect();
                assert_eq!(ids.len(), ask.candidates.len(), "ids must differ");
                let is_listed = |id: &&String| world.kind.info().moves.iter().any(|listed| fits(listed, id));
                assert!(ids.iter().all(is_listed), "`INFO.moves` lacks one of {ids:?}");
                assert!(ask.candidates.iter().any(|c| c.offered && c.id == ask.rules_choice));
                assert!(ask.candidates.iter().all(|c| c.offered || c.risk.is_some()), "a rejection needs its reason");
                if let Some(prompt) = &ask.prompt {
                    assert!(
                        crate::sim::Json::of(prompt).text().len() < MAX_REQUEST_BYTES && !prompt.questions.is_empty()
                    );
                    for question in prompt.questions.values() {
                        assert!((2..=MAX_OPTIONS).contains(&question.options.len()));
                        let mut texts = question.options.values().chain([&question.instructions]);
                        assert!(texts.all(|text| !text.is_empty() && !text.contains('{')), "{question:?}");
                    }
                }
                table.feed(first_options(&ask)).unwrap();
            }
            assert!(table.decisions().any(|decision| decision.answers.is_some()));
            assert!(table.decisions().all(|decision| decision.status != DecisionStatus::Failed));
        }
    });
}

#[test]
fn looking_and_refused_commands_change_nothing() {
    for_each_world(|world| {
        let mut table = world.start(world.setup.clone());
        table.play_until(world.last_tick() / 4, by_rules);
        let untouched = Table { run: table.run.cloned(), out: table.out.clone() };
        assert_eq!(table.run.debug_view(), table.run.debug_view());
        assert_eq!(table.command(json!({ "type": "no_such_command" })).unwrap_err().code, RefusalCode::BadMessage);
        assert_eq!(world.finish(table, by_rules).run.result(), world.finish(untouched, by_rules).run.result());
    });
}

#[test]
fn a_damaged_map_is_refused_without_a_panic() {
    for_each_world(|world| {
        let source = world.map.source();
        let load = |bytes: &[u8]| world.kind.load_map(crate::sim::MapSource::new("damaged", bytes));
        assert!(load(b"").is_err() && load(&[0xff; 64]).is_err());
        // A text map that is cut between its tables is still a map, so only a panic is a fault here.
        (1..8).for_each(|eighths| drop(load(&source.bytes[..source.bytes.len() * eighths / 8])));
    });
}

#[test]
fn every_bundled_map_loads() {
    for listing in Catalogue::new(&defaults()).list() {
        assert_eq!(listing.error, None);
    }
}
