//! What every map must satisfy, checked with none of the importer's own geometry.

use geo::{Intersects, Polygon};
use petgraph::graphmap::DiGraphMap;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use super::sketch::Sketch;
use crate::citymap::import::{ImportError, Options, generate_grid};
use crate::citymap::*;

pub fn assert_sound(map: &CityMap) {
    assert_paths_can_be_driven(map);
    assert_cars_touch_only_in_conflicts(map);
    for junction in &map.junctions {
        assert_signals_are_fair_and_safe(map, junction);
        let mut waits = DiGraphMap::<ConnectorId, ()>::new();
        for &id in &junction.connectors {
            map[id]
                .conflicts
                .iter()
                .filter(|c| c.yields)
                .for_each(|conflict| _ = waits.add_edge(id, conflict.other, ()));
        }
        let circular = petgraph::algo::is_cyclic_directed(&waits);
        assert!(!circular || junction.kind == JunctionKind::Roundabout, "node {} can deadlock", junction.osm_node);
    }
}

fn assert_paths_can_be_driven(map: &CityMap) {
    for lane in &map.lanes {
        let way = map[lane.road].osm_way;
        assert!(lane.path.length_m() >= MIN_LANE_M, "way {way} has a short lane");
        assert!(lane.path.tightest_radius_m() >= MIN_RADIUS_M, "way {way} bends too tightly");
        assert!(!lane.drivable || lane.exits.iter().any(|&exit| map[exit].drivable), "way {way} is a trap");
    }
    for connector in &map.connectors {
        let node = map[connector.junction].osm_node;
        assert!(connector.path.tightest_radius_m() >= MIN_RADIUS_M, "a turn at node {node} is too tight");
        for (before, after) in
            [(&map[connector.from].path, &connector.path), (&connector.path, &map[connector.to].path)]
        {
            let (end, start) = (before.end(), after.start());
            assert!((end.beside(0.0) - start.beside(0.0)).norm() < 0.01, "a connector at node {node} misses its lane");
            assert!(turn_angle(end.direction, start.direction).abs() < 0.15, "a connector at node {node} has a kink");
        }
    }
}

fn body(pose: Pose) -> Polygon {
    let corner = |(ahead, left): (f64, f64)| {
        let point = pose.beside(left * CAR_WIDTH_M / 2.0).xy() + pose.direction * ahead * CAR_LENGTH_M / 2.0;
        (point.x, point.y)
    };
    Polygon::new([(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)].map(corner).to_vec().into(), Vec::new())
}

fn assert_cars_touch_only_in_conflicts(map: &CityMap) {
    const STEP_M: f64 = 1.7;
    let lanes = map.drivable_lanes().iter().map(|&id| (Track::Lane(id), CAR_LENGTH_M / 2.0));
    let connectors = map.connector_ids().filter(|&id| map[id].drivable).map(|id| (Track::Connector(id), 0.0));
    let mut cars = Vec::new();
    for (track, inset_m) in lanes.chain(connectors) {
        let path = map.path(track);
        let places = (0..).map(|n| inset_m + STEP_M * f64::from(n)).take_while(|&m| m <= path.length_m() - inset_m);
        cars.extend(places.map(|along_m| (track, along_m, path.pose_at(along_m))));
    }
    let points = cars.iter().enumerate().map(|(n, car)| GeomWithData::<[f64; 2], _>::new(car.2.position.into(), n));
    let tree = RTree::bulk_load(points.collect());
    let within = |span: Span, along_m: f64| (span.start_m - 0.02..=span.end_m + 0.02).contains(&along_m);
    for (index, &(track, along_m, pose)) in cars.iter().enumerate() {
        let near = tree.locate_within_distance(pose.position.into(), CAR_LENGTH_M.powi(2) + CAR_WIDTH_M.powi(2));
        for &(other, other_m, other_pose) in near.filter(|found| found.data > index).map(|found| &cars[found.data]) {
            let covered = match (track, other) {
                _ if track == other || (pose.z - other_pose.z).abs() >= LEVEL_M => true,
                (Track::Lane(lane), Track::Connector(id)) => [map[id].from, map[id].to].contains(&lane),
                (Track::Connector(a), Track::Connector(b)) => {
                    let mut conflicts = map[a].conflicts.iter().filter(|conflict| conflict.other == b);
                    conflicts.any(|conflict| within(conflict.own, along_m) && within(conflict.theirs, other_m))
                }
                _ => false,
            };
            assert!(covered || !body(pose).intersects(&body(other_pose)), "{track:?} touches {other:?} at {pose:?}");
        }
    }
}

fn assert_signals_are_fair_and_safe(map: &CityMap, junction: &Junction) {
    let Some(plan) = &junction.signals else { return };
    let moments = || (0..plan.cycle_s() as u32).map(f64::from);
    let shows = |lane: LaneId, time_s: f64| map.signal(lane, time_s).expect("every approach has a light").light;
    for lane in junction.incoming.iter().flat_map(|&road| &map[road].lanes) {
        assert!(moments().any(|time_s| shows(*lane, time_s) == Light::Green), "node {} starves", junction.osm_node);
    }
    let through = |id: &ConnectorId| map[*id].turn == Turn::Straight;
    for own in junction.connectors.iter().copied().filter(through) {
        for other in map[own].conflicts.iter().map(|conflict| conflict.other).filter(through) {
            let lanes = [own, other].map(|id| map[id].from);
            let together = moments().any(|time_s| lanes.iter().all(|&lane| shows(lane, time_s) != Light::Red));
            assert!(
                !together || map[lanes[0]].road == map[lanes[1]].road,
                "node {} has crossing greens",
                junction.osm_node
            );
        }
    }
}

#[test]
fn generated_towns_are_sound_and_wholly_drivable() {
    for (size, side) in [("1", Side::Right), ("4x3", Side::Right), ("2x5", Side::Left)] {
        let town = generate_grid(size.parse().unwrap(), Some(side)).unwrap();
        assert_sound(&town.map);
        assert!(size == "1" || town.report.drivable_km == town.report.lane_km, "{size}");
        assert!(size == "1" || (town.report.signals > 0 && town.report.stops > 0), "{size}");
    }
}

#[test]
fn the_bundled_maps_are_sound_and_the_grid_is_what_its_command_builds() {
    let [grid, helsinki] =
        [&include_bytes!("../../../maps/grid.citymap")[..], include_bytes!("../../../maps/helsinki.citymap")]
            .map(|pack| CityMap::from_pack(pack).unwrap());
    assert_sound(&grid);
    assert_sound(&helsinki);
    assert!(helsinki.credit.contains("OpenStreetMap contributors"));
    let built = generate_grid("8x8".parse().unwrap(), None).unwrap().map;
    assert!(postcard::to_stdvec(&*built).unwrap() == postcard::to_stdvec(&*grid).unwrap());
}

/// Streets thrown down at random, which overlap, cross and fold as no real ones do.
#[test]
fn tangles_of_streets_give_a_sound_map_or_say_that_there_is_no_loop() {
    let ways =
        ["", "", "oneway=yes", "lanes=4", "oneway=-1 lanes=3", "bridge=yes", "tunnel=yes", "junction=roundabout"];
    let marks = ["", "", "", "highway=traffic_signals", "highway=stop", "highway=give_way", "highway=crossing"];
    let mut built = 0;
    for seed in (0..40).chain([214]) {
        let mut rng = crate::sim::seeded_rng(seed, 0);
        let size = rng.random_range(30..400);
        let places: Vec<_> =
            (0..rng.random_range(3..14)).map(|_| (rng.random_range(0..size), rng.random_range(0..size))).collect();
        let mut sketch = Sketch::default();
        places.iter().for_each(|&place| _ = sketch.node(place, marks.choose(&mut rng).unwrap()));
        for _ in 0..rng.random_range(1..8) {
            let line: Vec<_> = (0..rng.random_range(2..5)).map(|_| *places.choose(&mut rng).unwrap()).collect();
            let class = ["residential", "primary", "service"].choose(&mut rng).unwrap();
            sketch.way(&line, &format!("highway={class} {}", ways.choose(&mut rng).unwrap()));
        }
        println!("seed {seed}");
        match sketch.import_with(Options::default()) {
            Ok(_) => built += 1,
            Err(error) => assert!(matches!(error, ImportError::NoLoop | ImportError::NoRoads), "{error}"),
        }
    }
    assert!(built >= 20, "only {built} tangles became maps");
}
