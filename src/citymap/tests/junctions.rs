//! One small map for each awkward kind of junction.

use super::sketch::*;
use crate::citymap::import::{ImportError, Imported, Options};
use crate::citymap::*;

const STREET: &str = "highway=residential";

fn controls(map: &CityMap) -> [TrafficControl; 4] {
    ["W", "E", "S", "N"].map(|name| approach(map, junction_near(map, (0, 0)), name).control)
}

fn with_node(place: Metres, tags: &str) -> CityMap {
    let mut sketch = Sketch::crossroads("highway=secondary", STREET);
    sketch.node(place, tags);
    sketch.map()
}

#[test]
fn with_no_signs_the_lesser_road_and_the_turn_across_traffic_yield() {
    for (side, across) in [(Side::Right, "N"), (Side::Left, "S")] {
        let options = Options { side: Some(side), crop: None };
        let map = Sketch::crossroads("highway=primary", STREET).import_with(options).unwrap().map;
        let junction = junction_near(&map, (0, 0));
        assert_eq!((junction.kind, junction.connectors.len()), (JunctionKind::Priority, 12));
        assert!(yields(&map, junction, ["S", "N"], ["W", "E"]));
        assert!(yields(&map, junction, ["S", "N"], ["E", "W"]));
        assert!(yields(&map, junction, ["W", across], ["E", "W"]));
        let eastbound = map[approach(&map, junction, "W").lanes[0]].path.end().position - at(&map, (0, 0));
        assert!(eastbound.y * side.kerb_sign() > 1.0);
    }
}

#[test]
fn the_stem_of_a_t_yields_to_a_road_of_its_own_class() {
    let mut sketch = Sketch::default();
    sketch.way(&[(0, -100), (0, 0)], "highway=residential name=Stem");
    sketch.way(&[(-100, 0), (0, 0), (100, 0)], "highway=residential name=Top");
    let map = sketch.map();
    assert!(yields(&map, junction_near(&map, (0, 0)), ["Stem", "Top"], ["Top", "Top"]));
}

#[test]
fn a_sign_binds_only_the_approach_that_it_faces() {
    use TrafficControl::{Free, GiveWay, Stop};
    for (tags, south) in [
        ("highway=stop", Stop),
        ("highway=stop direction=forward", Stop),
        ("highway=stop direction=S", Stop),
        ("highway=stop direction=175", Stop),
        ("highway=stop direction=backward", Free),
        ("highway=give_way", GiveWay),
    ] {
        assert_eq!(controls(&with_node((0, -15), tags)), [Free, Free, south, Free], "{tags}");
    }
}

#[test]
fn signs_and_lights_for_other_traffic_do_not_bind_cars() {
    for mark in ["highway=stop", "highway=give_way", "highway=traffic_signals"] {
        for (one_way, direction, binds) in [
            ("yes", "forward", true),
            ("yes", "backward", false),
            ("yes", "N", false),
            ("yes", "E", false),
            ("-1", "backward", true),
            ("-1", "forward", false),
        ] {
            let mut sketch = Sketch::chord(STREET);
            let mut line = [(0, -80), (0, -15), (0, 0)];
            line.sort_by_key(|place| if one_way == "yes" { place.1 } else { -place.1 });
            sketch.way(&[(-100, -80), (-50, -40), (0, -80)], STREET);
            sketch.way(&line, &format!("{STREET} name=S oneway={one_way} oneway:bicycle=no"));
            let node = sketch.node((0, -15), &format!("{mark} direction={direction}"));
            let Imported { map, report, .. } = sketch.import();
            let is_bound = map.roads.iter().any(|road| road.control != TrafficControl::Free);
            let is_listed = lists(&report.notes.dropped, "other traffic", &format!("node/{node}"));
            assert_eq!((is_bound, is_listed), (binds, !binds), "{mark} {one_way} {direction}");
        }
    }
    let mut driveway = Sketch::crossroads("highway=secondary", STREET);
    driveway.way(&[(-15, 30), (-15, 0)], "highway=service service=driveway");
    driveway.node((-15, 0), "highway=give_way");
    assert_eq!(controls(&driveway.map()), [TrafficControl::Free; 4]);
}

#[test]
fn at_a_mini_roundabout_everyone_gives_way_to_those_already_going_round() {
    for (side, [upstream, downstream]) in [(Side::Right, ["N", "S"]), (Side::Left, ["S", "N"])] {
        let mut sketch = Sketch::crossroads("highway=primary", STREET);
        sketch.node((0, 0), "highway=mini_roundabout");
        let map = sketch.import_with(Options { side: Some(side), crop: None }).unwrap().map;
        let junction = junction_near(&map, (0, 0));
        assert_eq!(controls(&map), [TrafficControl::GiveWay; 4]);
        assert!(yields(&map, junction, ["W", "E"], [upstream, downstream]));
        assert!(yields(&map, junction, [downstream, upstream], ["W", "E"]));
        assert!(yields(&map, junction, ["E", "W"], ["W", upstream]), "oncoming traffic waits for a turn across it");
    }
}

#[test]
fn a_stop_on_the_junction_binds_everyone_unless_it_is_for_the_minor_road() {
    for map in [with_node((0, 0), "highway=stop"), with_node((0, -15), "highway=stop stop=all")] {
        assert_eq!(
            (controls(&map), junction_near(&map, (0, 0)).kind),
            ([TrafficControl::Stop; 4], JunctionKind::AllWayStop)
        );
    }
    let minor = with_node((0, 0), "highway=stop stop=minor");
    assert_eq!(
        controls(&minor),
        [TrafficControl::Free, TrafficControl::Free, TrafficControl::Stop, TrafficControl::Stop]
    );
}

#[test]
fn both_ways_of_tagging_signals_give_one_controller_with_two_groups() {
    let mut on_approaches = Sketch::crossroads("highway=secondary", STREET);
    for place in [(-15, 0), (15, 0), (0, -15), (0, 15)] {
        on_approaches.node(place, "highway=traffic_signals");
    }
    for map in [with_node((0, 0), "highway=traffic_signals"), on_approaches.map()] {
        assert_eq!(controls(&map), [0, 0, 1, 1].map(|group| TrafficControl::Signal { group }));
        let cycles: Vec<f64> = map.junctions.iter().flat_map(|j| &j.signals).map(SignalPlan::cycle_s).collect();
        assert_eq!(cycles, [48.0]);
    }
    assert_eq!(
        controls(&with_node((0, 0), "highway=traffic_signals traffic_signals=blinker")),
        [TrafficControl::Free; 4]
    );
}

#[test]
fn a_light_between_junctions_stops_both_directions_for_pedestrians() {
    let with_crossing = |tags: &str| {
        let mut sketch = Sketch::default();
        sketch.way(&[(-100, 0), (0, 0), (100, 0)], STREET);
        sketch.node((0, 0), &format!("highway=crossing {tags}"));
        sketch.import()
    };
    for tags in ["crossing=traffic_signals", "crossing=marked crossing:signals=yes", "crossing_ref=pelican"] {
        let map = with_crossing(tags).map;
        let junction = junction_near(&map, (0, 0));
        let controls = Vec::from_iter(junction.incoming.iter().map(|&road| map[road].control));
        assert_eq!(controls, [TrafficControl::Signal { group: 0 }; 2], "{tags}");
        assert_eq!(junction.signals.as_ref().unwrap().phases.len(), 2);
        assert_eq!(Vec::from_iter(map.crossings.iter().map(|crossing| crossing.kind)), [CrossingKind::Signalled]);
    }
    assert_eq!(with_crossing("crossing=marked crossing:signals=no").report.signals, 0);

    // Near a junction with signals it is one of them, and near any other it stands by itself.
    for on_junction in ["highway=traffic_signals", "highway=stop"] {
        let mut sketch = Sketch::default();
        sketch.way(&[(-150, 0), (-40, 0), (0, 0), (150, 0)], STREET);
        sketch.way(&[(0, 0), (0, 150)], STREET);
        sketch.node((-40, 0), "highway=crossing crossing:signals=yes");
        sketch.node((0, 0), on_junction);
        assert_eq!(sketch.import().report.signals, 1, "{on_junction}");
    }
}

/// Two dual carriageways that cross in four nodes. Returns the ways in from the west, across the median, and back west.
fn dual_carriageways(sketch: &mut Sketch, half_median: i32) -> [usize; 3] {
    let (m, tags) = (half_median, "highway=primary oneway=yes lanes=2");
    let mut ids = Vec::new();
    for (quarter_turns, from, to) in [(0, "W", "E"), (1, "S", "N"), (2, "E", "W"), (3, "N", "S")] {
        let place = |x: i32| (0..quarter_turns).fold((x, -m), |(x, y), _| (-y, x));
        for (stretch, name) in [([-200, -m], from), ([-m, m], "Median"), ([m, 200], to)] {
            ids.push(sketch.way(&stretch.map(place), &format!("{tags} name={name}")));
        }
    }
    [ids[1], ids[4], ids[7]]
}

#[test]
fn crossing_dual_carriageways_are_one_junction_with_one_controller() {
    for half_median in [4, 8, 14] {
        let mut sketch = Sketch::default();
        dual_carriageways(&mut sketch, half_median);
        for (x, y) in [(1, 1), (1, -1), (-1, 1), (-1, -1)] {
            sketch.node((x * half_median, y * half_median), "highway=traffic_signals");
        }
        let imported = sketch.import();
        let (map, junction) = (&imported.map, junction_near(&imported.map, (0, 0)));
        assert_eq!((imported.report.signals, junction.incoming.len(), junction.outgoing.len()), (1, 4, 4));
        assert!(["E", "N", "S"].iter().all(|to| !turns(map, junction, "W", to).is_empty()));
        assert_eq!(imported.report.drivable_km, imported.report.lane_km, "cars can turn where the map ends");
    }
}

#[test]
fn a_ban_by_way_of_a_way_survives_the_merging_of_its_junction() {
    let mut sketch = Sketch::default();
    let [from, via, to] = dual_carriageways(&mut sketch, 7);
    let u_turns = |map: &CityMap| turns(map, junction_near(map, (0, 0)), "W", "W").len();
    assert!(u_turns(&sketch.map()) > 0);
    sketch.relation(
        &[("way", from, "from"), ("way", via, "via"), ("way", to, "to")],
        "type=restriction restriction=no_u_turn",
    );
    let map = sketch.map();
    assert_eq!(u_turns(&map), 0);
    assert!(!turns(&map, junction_near(&map, (0, 0)), "W", "N").is_empty());
}

#[test]
fn restrictions_remove_the_turns_that_they_ban_for_cars() {
    for (tags, left) in [
        ("restriction=no_left_turn", "E S"),
        ("restriction=only_left_turn", "N"),
        ("restriction:motorcar=no_left_turn", "E S"),
        ("restriction=no_left_turn except=bicycle;psv", "E S"),
        ("restriction=no_left_turn except=motorcar", "E N S"),
        ("restriction:hgv=no_left_turn", "E N S"),
        ("restriction=no_right_turn_on_red", "E N S"),
    ] {
        let mut sketch = Sketch::crossroads(STREET, STREET);
        let via = sketch.node((0, 0), "");
        sketch.relation(
            &[("way", 1, "from"), ("node", via, "via"), ("way", 4, "to")],
            &format!("type=restriction {tags}"),
        );
        sketch.relation(&[("way", 2, "from"), ("way", 99, "to")], "type=restriction restriction=no_left_turn");
        let map = sketch.map();
        let open =
            ["E", "N", "S"].into_iter().filter(|to| !turns(&map, junction_near(&map, (0, 0)), "W", to).is_empty());
        assert_eq!(open.collect::<Vec<_>>().join(" "), left, "{tags}");
    }
}

#[test]
fn painted_arrows_decide_which_lane_turns() {
    for lanes in [
        "lanes=6 turn:lanes:forward=left|left|through;right",
        "lanes=8 lanes:bus=2 turn:lanes:forward=left|left|through;right|through",
        "lanes=8 bus:lanes:forward=|designated|| turn:lanes:forward=left|through|left|through;right",
    ] {
        let mut sketch = Sketch::crossroads(&format!("highway=primary {lanes}"), STREET);
        sketch.node((0, 0), "highway=traffic_signals");
        let map = sketch.map();
        let junction = junction_near(&map, (0, 0));
        let lanes_to = |to: &str| {
            let used = |lane: &LaneId| turns(&map, junction, "W", to).iter().any(|&id| map[id].from == *lane);
            approach(&map, junction, "W").lanes.iter().map(used).collect::<Vec<_>>()
        };
        let expected = [[false, true, true], [true, false, false], [true, false, false]];
        assert_eq!(["N", "E", "S"].map(lanes_to), expected, "{lanes}");
    }
}

/// A ring of 16 nodes with four arms. The node before each arm has the tags `before_arms`.
fn ring(radius_m: f64, junction: &str, before_arms: &str) -> Imported {
    let place = |step: i32, radius_m: f64| {
        let (sin, cos) = (f64::from(step % 16) * std::f64::consts::TAU / 16.0).sin_cos();
        ((radius_m * cos).round() as i32, (radius_m * sin).round() as i32)
    };
    let mut sketch = Sketch::default();
    let nodes = Vec::from_iter((0..=16).map(|step| place(step, radius_m)));
    sketch.way(&nodes, &format!("highway=tertiary junction={junction}"));
    for step in [4, 8, 12, 16] {
        sketch.way(&[place(step, 150.0), place(step, radius_m)], "highway=primary name=Arm");
        sketch.node(place(step - 1, radius_m), before_arms);
    }
    sketch.import()
}

#[test]
fn where_signs_tell_the_ring_to_give_way_entering_traffic_goes_first() {
    for (radius_m, sign) in [(35.0, "give_way"), (35.0, "stop"), (10.0, "give_way")] {
        let map = ring(radius_m, "circular", &format!("highway={sign}")).map;
        let road = |id: ConnectorId| &map[map[map[id].from].road];
        assert!(map.roads.iter().all(|road| (road.control != TrafficControl::Free) == road.roundabout), "{radius_m}");
        let pairs = map.conflict_pairs.iter().map(|pair| pair.connectors.map(|id| road(id).roundabout));
        assert!(pairs.clone().all(|pair| pair != [false, true]));
        assert!(radius_m < 20.0 || pairs.into_iter().any(|pair| pair == [true, false]));
    }
    let unsigned = ring(35.0, "circular", "").report;
    assert!(unsigned.give_ways == 4 && lists(&unsigned.notes.guessed, "circular", "node/1"));
}

#[test]
fn roundabouts_of_any_size_are_driven_round_and_entering_traffic_gives_way() {
    for radius_m in [8.0, 14.0, 35.0] {
        let imported = ring(radius_m, "roundabout", "");
        let map = &imported.map;
        assert_eq!(
            (imported.report.give_ways, imported.report.drivable_km),
            (4, imported.report.lane_km),
            "{radius_m}"
        );
        for connector in map.connectors.iter().filter(|c| map[c.junction].kind == JunctionKind::Roundabout) {
            let nearest = connector.path.project(at(map, (0, 0)));
            assert!(nearest.distance_m > radius_m - 3.0 && nearest.left_m > 0.0, "{radius_m}: {nearest:?}");
            let on_ring = |id: ConnectorId| map[map[map[id].from].road].roundabout;
            let entering = !map[map[connector.from].road].roundabout;
            assert!(
                connector.conflicts.iter().all(|conflict| !entering || !on_ring(conflict.other) || conflict.yields)
            );
        }
    }
}

#[test]
fn a_staggered_crossroads_with_no_room_between_its_halves_is_one_junction() {
    let mut sketch = Sketch::default();
    sketch.way(&[(-100, 0), (0, 0), (12, 0), (100, 0)], "highway=primary name=Main");
    sketch.way(&[(0, -100), (0, 0)], "highway=residential name=S");
    sketch.way(&[(12, 100), (12, 0)], "highway=residential name=N");
    let map = sketch.map();
    assert!(yields(&map, junction_near(&map, (6, 0)), ["S", "N"], ["Main", "Main"]));
}

#[test]
fn a_maze_of_close_streets_is_not_one_endless_junction_and_a_heap_is_refused() {
    let (mut sketch, spacing_m) = (Sketch::default(), 18);
    for line in 0..12 {
        sketch.way(&(-4..16).map(|step| (step * spacing_m, line * spacing_m)).collect::<Vec<_>>(), STREET);
        sketch.way(&(0..12).map(|step| (line * spacing_m, step * spacing_m)).collect::<Vec<_>>(), STREET);
    }
    assert!(sketch.map().junctions.iter().all(|junction| junction.incoming.len() <= 24));
    let mut heap = Sketch::default();
    (0..100).for_each(|n| _ = heap.way(&[(0, n), (100, 100 - n)], STREET));
    assert!(matches!(heap.import_with(Options::default()), Err(ImportError::Heap(_))));
}

#[test]
fn a_shallow_fork_and_a_street_round_an_island_stay_drivable() {
    let mut fork = Sketch::default();
    fork.way(&[(-150, 0), (0, 0), (250, 0)], STREET);
    fork.way(&[(0, 0), (250, 35)], STREET);
    let mut island = Sketch::default();
    island.way(&[(-100, 0), (0, 0)], STREET);
    island.way(&[(0, 0), (10, -2), (20, -2), (30, 0)], "highway=residential oneway=yes");
    island.way(&[(30, 0), (20, 2), (10, 2), (0, 0)], "highway=residential oneway=yes");
    island.way(&[(30, 0), (130, 0)], STREET);
    for imported in [fork.import(), island.import()] {
        assert_eq!(imported.report.drivable_km, imported.report.lane_km);
        assert!(imported.map.junctions.iter().all(|junction| junction.kind != JunctionKind::Roundabout));
    }
}
