//! The expected figures come from SciPy 1.17 and NumPy, by the calls named beside them.

use std::collections::BTreeMap;

use super::bound::Bound;
use super::evidence::Evidence;
use super::expectation::{Answer, Expectation};
use super::stats::{Interval, Paired, Verdict, percentile, wilson};
use super::summary::Calibration;
use crate::sim::{Reading, Readings, seeded_rng};

#[track_caller]
fn assert_close(found: Interval, expected: Interval) {
    assert!((0..2).all(|end| (found[end] - expected[end]).abs() < 1e-8), "{found:?} is not {expected:?}");
}

fn paired(differences: impl IntoIterator<Item = f64>) -> Paired {
    let mut paired = Paired::default();
    differences.into_iter().for_each(|difference| paired.add(difference));
    paired
}

/// `binomtest(k, n).proportion_ci(method="wilson")`
#[test]
fn wilson_intervals_are_scipys() {
    assert_close(wilson(0, 20), [0.0, 0.161125158]);
    assert_close(wilson(20, 20), [0.838874842, 1.0]);
    assert_close(wilson(7, 20), [0.181191824, 0.567145723]);
    assert_close(wilson(1, 3), [0.061491945, 0.792340399]);
    assert_close(wilson(9871, 10_000), [0.984693796, 0.989132113]);
    assert_eq!(wilson(0, 0), [0.0, 1.0]);
}

/// `ttest_1samp(differences, 0).confidence_interval()`
#[test]
fn score_intervals_are_scipys() {
    let few = paired([25.0, 0.0, 50.0, -25.0, 75.0, 0.0, 25.0, 100.0, 12.5, -10.0]).of_score();
    assert_close(few.ci.unwrap(), [-2.843511737, 53.343511737]);
    assert_close(paired([1.0, 4.0]).of_score().ci.unwrap(), [-16.559307104, 21.559307104]);
    let many = paired((0..5000).map(|i| f64::from(i * 37 % 101 - 48))).of_score();
    assert_close(many.ci.unwrap(), [1.188130383, 2.805069617]);
    assert_eq!((few.verdict, many.verdict), (Verdict::Unclear, Verdict::Better));
    assert_eq!(paired([3.0]).of_score().ci, None);
}

/// `binomtest(wins, wins + losses).pvalue`, and Bonett and Price's formula with `norm.ppf(0.975)`
#[test]
fn success_differences_are_scipys() {
    let cases = [
        (8, 1, 20, 0.0390625, [0.054310173, 0.582053463], Verdict::Better),
        (7, 1, 20, 0.0703125, [0.015081524, 0.530373022], Verdict::Unclear),
        (5, 0, 5, 0.0625, [0.195835985, 1.0], Verdict::Unclear),
        (0, 0, 20, 1.0, [-0.125991257, 0.125991257], Verdict::Unclear),
        (480, 560, 10_000, 0.014259079, [-0.014321961, -0.001674839], Verdict::Worse),
    ];
    for (wins, losses, pairs, p, ci, verdict) in cases {
        let gap = |pair: u32| if pair < wins { 1.0 } else { -f64::from(pair < wins + losses) };
        let found = paired((0..pairs).map(gap)).of_success();
        assert_close(found.ci.unwrap(), ci);
        assert_close([found.sign_test_p; 2], [p; 2]);
        assert_eq!(found.verdict, verdict, "{wins} wins and {losses} losses");
    }
}

/// `percentile(values, [50, 95, 99], method="inverted_cdf")`
#[test]
fn percentiles_are_numpys() {
    let mut counts = BTreeMap::new();
    (1..334u32).for_each(|i| *counts.entry(i * i % 257).or_default() += 1);
    assert_eq!([50, 95, 99].map(|percent| percentile(&counts, percent)), [128, 246, 255].map(Some));
    assert_eq!(percentile(&BTreeMap::new(), 50), None);
}

#[test]
fn equal_brains_are_told_apart_in_at_most_one_suite_in_twenty() {
    use rand::RngExt;
    let mut rng = seeded_rng(1, 0);
    for (pairs, success_rate) in [(5, 0.5), (20, 0.5), (20, 0.9), (200, 0.3)] {
        let mut is_false_alarm = || {
            let mut succeeds = || f64::from(rng.random_bool(success_rate));
            paired((0..pairs).map(|_| succeeds() - succeeds())).of_success().verdict != Verdict::Unclear
        };
        let false_alarms = (0..2000).filter(|_| is_false_alarm()).count();
        assert!(false_alarms <= 100, "{false_alarms} of 2000 with {pairs} pairs at {success_rate}");
    }
}

#[test]
fn the_brier_score_is_the_mean_squared_error() {
    let mut evidence = Evidence::default();
    for (probability, truth) in [(1.0, true), (0.9, false), (0.2, false), (0.25, false)] {
        evidence.add_noul(probability, truth);
    }
    let calibration = Calibration::new(&evidence).unwrap();
    assert_close([calibration.brier, calibration.base_rate_brier], [(0.81 + 0.04 + 0.0625) / 4.0, 0.1875]);
    let bins: Vec<_> = calibration.bins.iter().map(|bin| (bin.mean_probability, bin.true_rate)).collect();
    assert_eq!(bins, [(0.225, 0.0), (0.95, 0.5)]);
}

#[test]
fn a_bound_reads_every_sign_and_fails_on_what_was_not_measured() {
    let holds = |text: &str| [3.0, 4.0, 5.0].map(|value| u8::from(text.parse::<Bound>().unwrap().holds(Some(value))));
    let found = ["x<4", "x <= 4", " X = 4.0 ", "x == 4", "x != 4", "x >= 4", "x > 4"].map(holds);
    assert_eq!(found, [[1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 1, 0], [1, 0, 1], [0, 1, 1], [0, 0, 1]]);
    assert!(!"x != 4".parse::<Bound>().unwrap().holds(None));
    assert!(["", "x", "< 4", "x < four", "x < nan", "x < 4 m"].iter().all(|text| text.parse::<Bound>().is_err()));
}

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
