use rand::RngExt;
use rand::seq::IndexedRandom;

use super::sketch::*;
use crate::citymap::import::generate_grid;
use crate::citymap::*;

/// Routes between random places exist, hang together, and complete no banned run.
pub fn assert_routes_are_legal(map: &CityMap) {
    let mut rng = crate::sim::seeded_rng(1, 0);
    let mut place = || {
        let lane = *map.drivable_lanes().choose(&mut rng).unwrap();
        LanePosition { lane, along_m: rng.random_range(0.0..map[lane].path.length_m()) }
    };
    for _ in 0..40 {
        let (from, to) = (place(), place());
        let routes = map.routes(from, to);
        assert!((1..=MAX_ROUTES).contains(&routes.len()), "{from:?} to {to:?}");
        for route in &routes {
            assert_eq!((route.lanes[0], map[route.end.lane].road), (from.lane, map[to.lane].road));
            for (pair, &id) in route.lanes.windows(2).zip(&route.connectors) {
                assert!([map[id].from, map[id].to] == pair && map[id].drivable);
            }
            let roads: Vec<RoadId> = route.lanes.iter().map(|&lane| map[lane].road).collect();
            assert!(map.banned_runs.iter().all(|run| roads.windows(run.len()).all(|driven| driven != run)));
        }
    }
}

fn heading(map: &CityMap, place: Metres, east: f64, north: f64) -> LanePosition {
    map.snap_pose(Pose { position: at(map, place), z: 0.0, direction: Vec2::new(east, north) }, 10.0).unwrap()
}

#[test]
fn a_grid_offers_three_different_routes_with_the_quickest_first() {
    let map = generate_grid("5x5".parse().unwrap(), None).unwrap().map;
    assert_routes_are_legal(&map);
    let routes = map.routes(heading(&map, (60, 0), 1.0, 0.0), heading(&map, (540, 500), 1.0, 0.0));
    assert_eq!(routes.len(), 3);
    assert!(routes.is_sorted_by(|a, b| a.time_s <= b.time_s && a.lanes != b.lanes));
    assert!((930.0..1000.0).contains(&routes[0].length_m), "{}", routes[0].length_m);
}

#[test]
fn a_goal_just_behind_is_reached_round_the_block() {
    let map = generate_grid("2x2".parse().unwrap(), None).unwrap().map;
    let [behind, ahead] = [40, 60].map(|x| heading(&map, (x, 0), 1.0, 0.0));
    assert!((map.route(behind, ahead).unwrap().length_m - 20.0).abs() < 0.1);
    assert!(map.route(ahead, behind).unwrap().length_m > 350.0);
    assert_eq!(map.snap(at(&map, (60, -500)), 100.0), None);
}

#[test]
fn a_ban_across_two_junctions_binds_only_the_whole_sequence() {
    let mut sketch = Sketch::default();
    let mut street = |name: &str, line: &[Metres]| sketch.way(line, &format!("highway=residential name={name}"));
    let from = street("From", &[(0, -100), (0, 0)]);
    let via = street("Via", &[(100, 0), (0, 0)]);
    let to = street("To", &[(100, 0), (100, 100)]);
    street("West", &[(-100, 0), (0, 0)]);
    street("East", &[(100, 0), (200, 0)]);
    sketch.relation(
        &[("way", to, "to"), ("way", via, "via"), ("way", from, "from")],
        "type=restriction restriction=no_left_turn",
    );
    let map = sketch.map();
    let goal = heading(&map, (100, 50), 0.0, 1.0);
    let way_from = |start| streets(&map, &map.route(start, goal).unwrap()).join(" ");
    assert_eq!(way_from(heading(&map, (-50, 0), 1.0, 0.0)), "West Via To");
    let detour = way_from(heading(&map, (0, -50), 0.0, 1.0));
    assert!(["From Via East To", "From West Via To"].contains(&detour.as_str()), "{detour}");
}

#[test]
fn a_one_way_that_leaves_the_map_is_only_scenery() {
    let mut sketch = Sketch::crossroads("highway=residential", "highway=residential");
    sketch.way(&[(0, 150), (0, 400)], "highway=residential oneway=yes name=Out");
    let map = sketch.map();
    assert!(map.lanes.iter().any(|lane| map[lane.road].name == "Out" && !lane.drivable));
    assert_eq!(map.snap(at(&map, (0, 300)), 20.0), None);
}
