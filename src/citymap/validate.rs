//! What a pack must satisfy before anything indexes into it or divides by its numbers.

use std::collections::HashSet;

use super::{JunctionKind, LaneId, MapData, Path, RoadId, TrafficControl};

pub const MAX_LANES_PER_ROAD: usize = 8;
pub const MAX_NAME_CHARS: usize = 120;
pub const MAX_BANNED_RUNS: usize = 10_000;
pub const MAX_BANNED_RUN_ROADS: usize = 12;
const MAX_LANES: usize = 200_000;
const MAX_EXITS_PER_LANE: usize = 128;
/// This limit on the paths' total length bounds the work of anything that walks along all of them.
const MAX_TOTAL_LENGTH_M: f64 = 30_000_000.0;
const MAX_GAP_M: f64 = 0.1;

type Checked = Result<(), &'static str>;

fn ensure(holds: bool, otherwise: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub fn check(map: &MapData) -> Checked {
    ensure(map.origin_deg[0].abs() <= 180.0 && map.origin_deg[1].abs() <= 90.0, "its origin is not on Earth")?;
    ensure(map.credit.len() <= 1000, "its credit is too long")?;
    check_junctions(map)?;
    check_roads(map)?;
    check_lanes(map)?;
    check_connectors(map)?;
    check_conflicts(map)?;
    check_scenery(map)?;
    let paths = map.lanes.iter().map(|lane| &lane.path).chain(map.connectors.iter().map(|connector| &connector.path));
    ensure(paths.map(Path::length_m).sum::<f64>() <= MAX_TOTAL_LENGTH_M, "its roads are too long")
}

fn check_junctions(map: &MapData) -> Checked {
    for junction in &map.junctions {
        ensure(junction.signals.is_some() == (junction.kind == JunctionKind::Signals), "signals lack a plan")?;
        let Some(plan) = &junction.signals else { continue };
        ensure((1..=256).contains(&plan.phases.len()), "a signal has no phases or too many")?;
        let mut times_s = plan.phases.iter().flat_map(|phase| [phase.green_s, phase.yellow_s, phase.all_red_s]);
        ensure(times_s.all(|time_s| (0.5..=300.0).contains(&time_s)), "a signal's timing is out of range")?;
    }
    Ok(())
}

fn check_roads(map: &MapData) -> Checked {
    for (index, road) in map.roads.iter().enumerate() {
        ensure(road.from.max(road.to).index() < map.junctions.len(), "a road ends at a missing junction")?;
        ensure(road.name.chars().count() <= MAX_NAME_CHARS, "a street name is too long")?;
        let returns = |other: RoadId| {
            other.index() != index
                && map.roads.get(other.index()).is_some_and(|o| o.opposite == Some(RoadId::new(index)))
        };
        ensure(road.opposite.is_none_or(returns), "a road's opposite does not match it")?;
        if let TrafficControl::Signal { group } = road.control {
            let plan = map.junctions[road.to.index()].signals.as_ref();
            ensure(plan.is_some_and(|plan| usize::from(group) < plan.phases.len()), "a signal group is missing")?;
        }
    }
    ensure(map.banned_runs.len() <= MAX_BANNED_RUNS, "it has too many restrictions")?;
    for run in &map.banned_runs {
        ensure((3..=MAX_BANNED_RUN_ROADS).contains(&run.len()), "a restriction is too short or too long")?;
        ensure(run.iter().all(|road| road.index() < map.roads.len()), "a restriction names a missing road")?;
    }
    Ok(())
}

fn check_lanes(map: &MapData) -> Checked {
    ensure(map.lanes.len() <= MAX_LANES, "it has too many lanes")?;
    let mut lanes_of_road = vec![0; map.roads.len()];
    for lane in &map.lanes {
        *lanes_of_road.get_mut(lane.road.index()).ok_or("a lane is on a missing road")? += 1;
        ensure((2.0..=10.0).contains(&lane.width_m), "a lane's width is out of range")?;
        ensure((1.0..=60.0).contains(&lane.speed_limit_mps), "a speed limit is out of range")?;
        ensure(lane.path.length_m() >= super::CAR_LENGTH_M, "a lane is shorter than a car")?;
    }
    ensure(lanes_of_road.iter().all(|count| (1..=MAX_LANES_PER_ROAD).contains(count)), "a road has no lane or too many")
}

fn check_connectors(map: &MapData) -> Checked {
    let mut exits = vec![0; map.lanes.len()];
    for connector in &map.connectors {
        let lane = |id: LaneId| map.lanes.get(id.index()).ok_or("a connector joins a missing lane");
        let (from, to) = (lane(connector.from)?, lane(connector.to)?);
        ensure(map.roads[from.road.index()].to == map.roads[to.road.index()].from, "a connector spans two junctions")?;
        let meet = |before: &Path, after: &Path| (before.end().position - after.start().position).norm() <= MAX_GAP_M;
        ensure(meet(&from.path, &connector.path) && meet(&connector.path, &to.path), "a connector misses its lane")?;
        ensure((0.5..=60.0).contains(&connector.speed_mps), "a connector's speed is out of range")?;
        ensure(connector.path.length_m() >= 0.5, "a connector is too short")?;
        exits[connector.from.index()] += 1;
    }
    ensure(exits.iter().all(|&count| count <= MAX_EXITS_PER_LANE), "a lane has too many exits")
}

fn check_conflicts(map: &MapData) -> Checked {
    let mut seen = HashSet::with_capacity(map.conflict_pairs.len());
    for pair in &map.conflict_pairs {
        let [a, b] = pair.connectors;
        ensure(a != b && seen.insert((a.min(b), a.max(b))), "a conflict is listed twice")?;
        let mut junctions = [None; 2];
        for (junction, (id, span)) in junctions.iter_mut().zip(pair.connectors.iter().zip(pair.spans)) {
            let connector = map.connectors.get(id.index()).ok_or("a conflict names a missing connector")?;
            let bounds =
                [-super::CAR_LENGTH_M, span.start_m, span.end_m, connector.path.length_m() + super::CAR_LENGTH_M];
            ensure(bounds.is_sorted(), "a conflict lies off its connector")?;
            *junction = Some(map.roads[map.lanes[connector.from.index()].road.index()].to);
        }
        ensure(junctions[0] == junctions[1], "a conflict spans two junctions")?;
    }
    Ok(())
}

fn check_scenery(map: &MapData) -> Checked {
    for crossing in &map.crossings {
        ensure(crossing.road.index() < map.roads.len(), "a crossing is on a missing road")?;
        ensure(
            crossing.junction.is_none_or(|id| id.index() < map.junctions.len()),
            "a crossing's junction is missing",
        )?;
        ensure(crossing.path.length_m() <= 200.0, "a crossing is too long")?;
    }
    let upright = |building: &super::Building| [0.0, building.base_m, building.height_m, 1000.0].is_sorted();
    ensure(map.buildings.iter().all(upright), "a building's height is out of range")
}
