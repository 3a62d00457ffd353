//! The expected figures come from SciPy 1.17, statsmodels 0.15 and NumPy, by the calls named beside them.

use std::collections::BTreeMap;

use super::calibration::{Calibration, MoveCalibration};
use super::contest::{Comparison, Contest, Gate, Mark, Measure, Verdict};
use super::intervals::{CONFIDENCE, Interval, Sample, percentile, wilson};
use crate::eval::scenario::Evidence;

#[track_caller]
fn assert_close(found: Interval, expected: Interval) {
    assert!((0..2).all(|end| (found[end] - expected[end]).abs() < 1e-8), "{found:?} is not {expected:?}");
}

fn mark(success: bool, score: f64, seconds: f64) -> Mark {
    Mark { success, score, seconds }
}

fn contest(pairs: impl IntoIterator<Item = [Mark; 2]>) -> Contest {
    let mut contest = Contest::default();
    pairs.into_iter().for_each(|pair| contest.add_trial(&[pair]));
    contest
}

fn of_successes(wins: u32, losses: u32, pairs: u32) -> Contest {
    let successes = |pair: u32| [pair < wins || pair >= wins + losses, pair >= wins];
    contest((0..pairs).map(|pair| successes(pair).map(|success| mark(success, 0.0, 30.0))))
}

fn of_scores(differences: impl IntoIterator<Item = f64>) -> Comparison {
    contest(differences.into_iter().map(|score| [mark(true, score, 30.0), mark(true, 0.0, 30.0)])).comparison("", "")
}

/// `binomtest(k, n).proportion_ci(method="wilson")`, and `proportion_confint(7.5, 10, method="wilson")`
#[test]
fn wilson_intervals_are_scipys() {
    assert_close(wilson(0.0, 20.0), [0.0, 0.161125158]);
    assert_close(wilson(1.0, 20.0), [0.838874842, 1.0]);
    assert_close(wilson(0.35, 20.0), [0.181191824, 0.567145723]);
    assert_close(wilson(0.9871, 10_000.0), [0.984693796, 0.989132113]);
    assert_close(wilson(0.75, 10.0), [0.442181424, 0.919052176]);
    assert_eq!(wilson(0.0, 0.0), [0.0, 1.0]);
}

/// `ttest_1samp(differences, 0).confidence_interval()`
#[test]
fn score_intervals_are_scipys() {
    let few = of_scores([25.0, 0.0, 50.0, -25.0, 75.0, 0.0, 25.0, 100.0, 12.5, -10.0]).score;
    assert_close(few.ci.unwrap(), [-2.843511737, 53.343511737]);
    assert_close(of_scores([1.0, 4.0]).score.ci.unwrap(), [-16.559307104, 21.559307104]);
    let many = of_scores((0..5000).map(|i| f64::from(i * 37 % 101 - 48))).score;
    assert_close(many.ci.unwrap(), [1.188130383, 2.805069617]);
    assert_eq!((few.verdict, many.verdict), (Verdict::Unclear, Verdict::Better));
    assert_eq!(of_scores([3.0]).score.ci, None);
}

/// `OLS(scores, ones).fit(cov_type="cluster", cov_kwds={"groups": seeds}, use_t=True).conf_int()`
#[test]
fn an_interval_over_conditions_is_statsmodels_cluster_robust_one() {
    let seeds: [&[f64]; 6] =
        [&[100.0, 75.0], &[0.0], &[50.0, 50.0, 25.0], &[100.0; 2], &[25.0, 0.0, 0.0, 75.0], &[60.0]];
    let mut sample = Sample::default();
    seeds.into_iter().for_each(|scores| sample.add_group(scores));
    assert_close(sample.interval(CONFIDENCE).unwrap(), [13.80272822, 87.73573332]);
}

/// `mcnemar(table, exact=True).pvalue`, and Tango's score statistic with its likelihood and its ends solved by `brentq`
#[test]
fn success_differences_are_scipys() {
    let cases = [
        (8, 1, 20, 0.0390625, [0.0659901, 0.58453189], Verdict::Better),
        (7, 1, 20, 0.0703125, [0.02716133, 0.53729566], Verdict::Unclear),
        (5, 0, 5, 0.0625, [0.13103507, 1.0], Verdict::Unclear),
        (0, 4, 4, 0.125, [-1.0, -0.02021833], Verdict::Unclear),
        (0, 0, 20, 1.0, [-0.16112516, 0.16112516], Verdict::Unclear),
        (480, 560, 10_000, 0.014259079, [-0.01433806, -0.00168218], Verdict::Worse),
    ];
    for (wins, losses, pairs, p, ci, verdict) in cases {
        let found = of_successes(wins, losses, pairs).comparison("", "").success;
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

/// `mannwhitneyu(harmless, harmful).statistic / (80 * 15)`
#[test]
fn the_area_under_the_curve_is_scipys() {
    let mut evidence = Evidence::default();
    (0..80).for_each(|i| evidence.add_pick(f64::from(i * 37 % 61 + 40) / 100.0, false));
    (0..15).for_each(|i| evidence.add_pick(f64::from(i * 13 % 47 + 25) / 100.0, true));
    let moves = MoveCalibration::new(&evidence).unwrap();
    assert_close([moves.auc.unwrap(), moves.mean_probability_harmful.unwrap()], [0.82375, 0.470666667]);
    assert_eq!(moves.low_probability_foretells_harm, Some(true));
}

#[test]
fn the_brier_score_is_the_mean_squared_error() {
    let mut evidence = Evidence::default();
    for (probability, truth) in [(1.0, true), (0.9, false), (0.2, false), (0.25, false)] {
        evidence.add_yes_no(probability, truth);
    }
    let calibration = Calibration::new(&evidence).unwrap();
    assert_close([calibration.brier, calibration.base_rate_brier], [(0.81 + 0.04 + 0.0625) / 4.0, 0.1875]);
    let bins: Vec<_> = calibration.bins.iter().map(|bin| (bin.mean_probability, bin.true_rate)).collect();
    assert_eq!(bins, [(0.225, 0.0), (0.95, 0.5)]);
}

#[test]
fn thin_evidence_is_inconclusive_and_the_pairs_that_it_asks_for_settle_it() {
    let gate = |contest: &Contest| contest.not_worse_than(0.1).0;
    for (losses, pairs, settled) in
        [(4, 4, Gate::NotMet), (0, 20, Gate::Met), (1, 40, Gate::Met), (4, 20, Gate::NotMet)]
    {
        let thin = of_successes(0, losses, pairs);
        assert_eq!(gate(&thin), Gate::Inconclusive, "{losses} of {pairs}");
        let growth = thin.growth_to_settle(gate).unwrap().ceil() as u32;
        assert_eq!(gate(&of_successes(0, losses * growth, pairs * growth)), settled, "{losses} of {pairs}");
    }
    assert_eq!([34, 35].map(|pairs| gate(&of_successes(0, 0, pairs))), [Gate::Inconclusive, Gate::Met]);
    assert_eq!(of_successes(0, 0, 20).growth_to_settle(Contest::better_than), None);
}

#[test]
fn time_breaks_a_tie_but_makes_up_for_no_failure() {
    let race = |seconds: f64, failures: u32| {
        contest((0..40).map(|i| [mark(i >= failures, 100.0, seconds + f64::from(i % 3)), mark(true, 100.0, 31.0)]))
    };
    assert_eq!(race(90.0, 0).verdict(), (Verdict::Worse, Some(Measure::Time)));
    assert_eq!(race(20.0, 0).verdict(), (Verdict::Better, Some(Measure::Time)));
    assert_eq!([race(20.0, 2), race(32.0, 0)].map(|race| race.verdict().0), [Verdict::Unclear; 2]);
    assert_eq!([90.0, 32.0].map(|seconds| race(seconds, 0).not_worse_than(0.1).0), [Gate::NotMet, Gate::Met]);
}
