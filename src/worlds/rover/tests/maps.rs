//! Map files, seeds and the generator.

use std::collections::BTreeSet;

use super::*;
use crate::sim::Outcome;

fn parsed(text: &str) -> RoverMap {
    RoverMap::parse(text.as_bytes()).unwrap()
}

#[test]
fn a_bad_map_names_the_place_and_the_cause() {
    let wide = format!("B{}", ".".repeat(256));
    let with = |more: &str| map_text("B..", &[]) + more;
    let cases = [
        (map_text("B..\n..\n...", &[]), "ragged at row 1, column 2"),
        (map_text("B..\n....", &[]), "ragged at row 1, column 3"),
        (map_text("B..\n\n...", &[]), "ragged at row 1, column 0"),
        (map_text("B..\n.é.", &[]), "'é' at row 1, column 1"),
        (map_text("...", &[]), "no base"),
        (map_text("B..\n..B", &[]), "row 0, column 0 and another at row 1, column 2"),
        (
            map_text("B..\n..#", &[("A", [2, 1])]),
            "`samples[0].cell`: sample \"A\" is on an obstacle at row 1, column 2",
        ),
        (map_text("B..", &[("A", [-1, 7])]), "row 7, column -1"),
        (map_text("B..", &[("A", [1, 0]), ("C", [1, 0])]), "both at row 0, column 1"),
        (map_text("B..", &[("A", [1, 0]), ("a", [2, 0])]), "another sample is called"),
        (map_text("B..", &[(" ", [1, 0])]), "`samples[0].name`"),
        (map_text("", &[]), "0 columns"),
        (map_text(&wide, &[]), "257 columns"),
        (with("[storm]\ncenter = [3, 0]"), "`storm.center`: row 0, column 3"),
        (with("[storm]\nduration_s = 0"), "`storm.duration_s`"),
        (with("[generate]"), "remove it or them"),
        ("world = 'rover'\n[generate]\nrows = 300".into(), "`generate.rows`"),
        ("world = 'rover'".into(), "missing key `grid`"),
    ];
    for (text, expected) in cases {
        let problem = RoverMap::parse(text.as_bytes()).err().map(|problem| problem.to_string()).unwrap_or_default();
        assert!(problem.contains(expected), "{problem:?} lacks {expected:?}");
    }
}

#[test]
fn a_map_as_people_type_it_reads_like_the_clean_one() {
    let typed = BASIN.replace("...B.", "...b.").replace("\"strong\"", "\" Strong \"").replace("[7, 13]", "[7.0, 13.0]");
    let typed = format!("\u{feff}{}", typed.replace("cell =", "Cell =").replace('\n', "  \r\n\t"));
    assert_eq!(parsed(&typed).site(0), parsed(BASIN).site(0));
}

#[test]
fn seeds_move_samples_a_little_and_keep_them_in_reach() {
    let map = parsed(include_str!("../../../../maps/delta.toml"));
    let (written, mut layouts) = (map.site(0), BTreeSet::new());
    let trips = round_trips(&written.grid);
    for seed in 1..30 {
        let site = map.site(seed);
        assert_eq!((&site, site.samples.len()), (&map.site(seed), written.samples.len()));
        for (cell, sample) in &site.samples {
            let (from, _) = written.samples.iter().find(|(_, written)| *written == sample).unwrap();
            assert!((cell.point() - from.point()).norm() <= 2.0 && trips.contains_key(cell), "seed {seed}: {sample:?}");
        }
        layouts.insert(site.samples.into_keys().collect::<Vec<_>>());
    }
    assert_eq!(layouts.len(), 29);
}

#[test]
fn the_generator_gives_each_seed_its_own_site_with_every_sample_in_reach() {
    let (map, mut grids) = (parsed(WILDS), BTreeSet::new());
    for seed in 0..30 {
        let site = map.site(seed);
        let trips = round_trips(&site.grid);
        assert_eq!((&site, site.samples.len()), (&map.site(seed), 10));
        assert!(site.samples.keys().all(|cell| trips.contains_key(cell)));
        grids.insert(site.grid.rows());
    }
    assert_eq!(grids.len(), 30);
}

#[test]
fn a_map_with_nothing_in_reach_fails_its_check_but_still_runs() {
    let text = map_text("B#.", &[("A", [2, 0])]);
    let check = load(&text).check(&setup(Assist::Guarded, 0, json!({})).settings).unwrap();
    assert!(check.problems[0].starts_with("no sample is in reach"));
    let mut table = expedition(&text, Assist::Guarded, json!({}));
    table.play(by_rules);
    assert_eq!((table.run.result().outcome, table.metric("discovered")), (Outcome::Timeout, 1.0));
}
