//! RoverLab's published figures, and how Rules does elsewhere.

use super::*;
use crate::sim::Outcome;

/// A survey by someone who knows where the samples are: A, home, recharge, B, C, home.
struct Survey {
    objective: &'static str,
    storm_at_s: Option<f64>,
    waits_first: u32,
    recharges: bool,
    waits_out_storms: bool,
}

const SURVEY: Survey =
    Survey { objective: "water", storm_at_s: None, waits_first: 0, recharges: true, waits_out_storms: true };

impl Survey {
    fn run(&self) -> Table {
        let settings = json!({ "objective": self.objective, "storm_at_s": self.storm_at_s });
        let mut table = expedition(BASIN, Assist::Open, settings);
        (0..self.waits_first).for_each(|_| table.choose("wait"));
        while let Some(situation) = table.situation() {
            let wanted = self.wanted(&situation);
            table.choose(if self.waits_out_storms && wanted.storm_cells > 0.0 { "wait" } else { &wanted.id });
        }
        table
    }

    fn wanted<'a>(&self, situation: &'a RoverSituation) -> &'a RoverOption {
        let named = |id: &str| option(situation, id);
        let aboard: Vec<_> = situation.samples_that_are(RoverSampleStatus::Aboard).map(|s| s.name.as_str()).collect();
        let is_taken =
            |name| situation.samples.iter().any(|s| s.name == name && s.status != RoverSampleStatus::OnGround);
        let next = [("A", [7, 13]), ("B", [15, 13]), ("C", [17, 5])].into_iter().find(|&(name, _)| !is_taken(name));
        let Some((name, site)) = next.filter(|_| aboard != ["A"]) else {
            return named("return_to_base").or(named("wait")).unwrap();
        };
        let towards_site = || {
            let left = |o: &RoverOption| (o.target.point() - Cell::from(site).point()).abs().sum();
            let exploring = situation.options.iter().filter(|o| o.action == RoverAction::Explore && !o.detour);
            exploring.min_by_key(|o| ((o.distance_cells as f64 + left(o)) as u32, left(o) as u32))
        };
        (named("recharge").filter(|_| self.recharges))
            .or_else(|| named(&format!("inspect_{name}")))
            .or_else(|| named(&format!("collect_{name}")))
            .or_else(towards_site)
            .unwrap()
    }
}

#[test]
fn rules_delivers_a_at_42_s_and_uses_134_2_units() {
    for (objective, points) in [("water", 10.0), ("minerals", 0.0)] {
        let mut table = expedition(BASIN, Assist::Open, json!({ "objective": objective }));
        table.play(by_rules);
        let result = table.run.result();
        let choices: Vec<_> = table.decisions().map(|d| (d.tick, d.choice.clone().unwrap())).collect();
        assert_eq!(table.events("delivered"), [420]);
        assert_eq!(
            (result.score, table.metric("energy_used"), result.sim_seconds),
            (points, 134.2, 300.0),
            "{choices:?}"
        );
        assert_eq!(result.success, points > 0.0);
    }
}

#[test]
fn a_survey_delivers_all_three_at_253_2_s_for_15_points() {
    for objective in ["water", "minerals"] {
        let table = Survey { objective, ..SURVEY }.run();
        assert_eq!(table.events("delivered"), [420, 2532, 2532]);
        assert_eq!(table.run.result().score, 15.0);
    }
}

#[test]
fn a_survey_that_waits_out_a_storm_at_90_s_delivers_at_298_2_s() {
    let table = Survey { storm_at_s: Some(90.0), ..SURVEY }.run();
    assert_eq!(table.events("delivered"), [420, 2982, 2982]);
}

#[test]
fn skipping_the_recharge_or_crossing_the_storm_strands_the_survey() {
    let reckless = Survey { storm_at_s: Some(90.0), waits_out_storms: false, ..SURVEY };
    for survey in [Survey { recharges: false, ..SURVEY }, reckless] {
        let table = survey.run();
        let result = table.run.result();
        assert_eq!((result.outcome, result.success, result.score), (Outcome::Stranded, false, 10.0));
        assert_eq!((table.metric("battery"), table.metric("cargo_aboard")), (0.0, 2.0));
    }
}

#[test]
fn a_delay_of_50_s_loses_the_second_delivery() {
    let table = Survey { waits_first: 10, ..SURVEY }.run();
    assert_eq!((table.run.result().score, table.metric("cargo_aboard")), (10.0, 2.0));
}

#[test]
fn rules_delivers_and_is_never_stranded_on_200_generated_maps() {
    for seed in 0..200 {
        let (side, crowding) = (9 + seed * 7 % 50, (seed % 4) as f64 / 10.0);
        let recipe = format!("columns = {side}\nsamples = {}\nobstacles = {crowding}\nrough = 0.3", 1 + seed % 12);
        let map = load(&format!("world = 'rover'\n[generate]\n{recipe}"));
        let objective = ["water", "minerals"][seed as usize / 2 % 2];
        for assist in [Assist::Guarded, Assist::Open] {
            let storm_at_s = (assist == Assist::Guarded && seed % 2 == 1).then_some(seed as f64);
            let settings = json!({ "objective": objective, "storm_at_s": storm_at_s });
            let mut table = Table::started(&*map, setup(assist, seed, settings), false);
            table.play(by_rules);
            assert!(table.run.result().success, "seed {seed}: {:?}", table.run.result());
        }
    }
}

#[test]
fn guarded_keeps_even_a_heedless_driver_from_stranding_and_open_does_not() {
    let map = load(WILDS);
    let outcome = |assist, seed: u64| {
        let mut table = Table::started(&*map, setup(assist, seed, json!({ "storm_at_s": seed * 7 })), false);
        table.play(|ask| {
            let exploring = ask.candidates.iter().find(|c| c.offered && c.id.starts_with("explore"));
            let moving = exploring.or(ask.candidates.iter().find(|c| c.offered));
            moving.unwrap().id.clone()
        });
        table.run.result().outcome
    };
    assert!((0..30).all(|seed| outcome(Assist::Guarded, seed) != Outcome::Stranded));
    assert!((0..3).all(|seed| outcome(Assist::Open, seed) == Outcome::Stranded));
}
