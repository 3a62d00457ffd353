//! Numbers the laid-out roads, lanes, connectors and junctions, and writes them into a map.

use std::collections::{BTreeMap, BTreeSet};

use super::layout::{Layout, Movement, Role};
use super::network::{BACKWARD, FORWARD, Flow};
use super::osm::MADE_UP_NODES;
use super::{Element, Notes, control, scenery};
use crate::citymap::validate::MAX_BANNED_RUN_ROADS;
use crate::citymap::*;

/// The sideways acceleration that a connector's speed allows.
const COMFORT_MPS2: f64 = 2.2;

/// Returns the road that each flow became.
pub fn roads_and_junctions(layout: &Layout, map: &mut MapData, notes: &mut Notes) -> BTreeMap<Flow, RoadId> {
    let network = layout.network;
    let flows = (0..network.links.len()).flat_map(|link| [FORWARD, BACKWARD].map(|direction| Flow { link, direction }));
    let roads: BTreeMap<Flow, RoadId> = flows.filter(|&flow| layout.is_road(flow)).zip((0..).map(RoadId)).collect();
    let used: BTreeSet<usize> = roads
        .keys()
        .flat_map(|&flow| [network.source(flow), network.target(flow)])
        .map(|node| layout.junction_of(node))
        .collect();
    let junctions: BTreeMap<usize, JunctionId> = used.into_iter().zip((0..).map(JunctionId::new)).collect();

    let mut first_lanes = BTreeMap::new();
    for (&flow, &road) in &roads {
        let (link, profile) = (&network.links[flow.link], network.profile(flow));
        let opposite = roads.get(&flow.reversed()).copied();
        let kerb = usize::from((layout.side == Side::Right) == (flow.direction == FORWARD));
        map.roads.push(Road {
            name: profile.name.clone(),
            osm_way: link.way,
            class: profile.class,
            from: junctions[&layout.junction_of(network.source(flow))],
            to: junctions[&layout.junction_of(network.target(flow))],
            opposite,
            control: TrafficControl::Free,
            roundabout: profile.roundabout,
            bridge: link.steps.iter().any(|step| step.level.bridge),
            tunnel: link.steps.iter().any(|step| step.level.tunnel),
            kerbside: profile.sides[kerb],
            offside: if opposite.is_some() { Roadside::default() } else { profile.sides[1 - kerb] },
            lanes: Vec::new(),
        });
        first_lanes.insert(flow, map.lanes.len());
        map.lanes.extend(layout.lanes(flow).iter().map(|lane| Lane {
            road,
            path: lane.path.clone(),
            width_m: profile.lane_width_m(),
            speed_limit_mps: profile.speed_mps[flow.direction],
            left: None,
            right: None,
            exits: Vec::new(),
            entries: Vec::new(),
            drivable: false,
        }));
    }

    for id in junctions.keys() {
        let shape = &layout.junctions[id];
        let rules = control::right_of_way(layout, shape);
        let mapped = shape.nodes.iter().copied().filter(|node| !MADE_UP_NODES.contains(node));
        let node = mapped.max_by_key(|&node| layout.degree(node)).unwrap_or_default();
        note_guesses(layout, &shape.nodes, node, &rules, notes);
        for (entry, &control) in &rules.controls {
            map.roads[roads[entry].index()].control = control;
        }
        let first = map.connectors.len();
        map.conflict_pairs.extend(rules.conflicts.iter().map(|&(pair, spans)| ConflictPair {
            connectors: pair.map(|index| ConnectorId::new(first + index)),
            spans,
        }));
        for connector in &shape.connectors {
            let movement = &shape.movements[connector.movement];
            let [from, to] = [(movement.entry(), 0), (movement.exit(), 1)]
                .map(|(flow, end)| first_lanes[&flow] + connector.lanes[end]);
            let limit_mps = map.lanes[from].speed_limit_mps.min(map.lanes[to].speed_limit_mps);
            map.connectors.push(Connector {
                from: LaneId::new(from),
                to: LaneId::new(to),
                path: connector.path.clone(),
                turn: movement.turn,
                speed_mps: (COMFORT_MPS2 * connector.path.tightest_radius_m()).sqrt().min(limit_mps),
                junction: JunctionId::default(),
                conflicts: Vec::new(),
                drivable: false,
            });
        }
        map.junctions.push(Junction {
            osm_node: node,
            kind: rules.kind,
            signals: rules.signals,
            surfaces: scenery::junction_surfaces(layout, shape),
            incoming: Vec::new(),
            outgoing: Vec::new(),
            connectors: Vec::new(),
        });
    }
    map.banned_runs = banned_runs(layout).iter().map(|run| run.iter().map(|flow| roads[flow]).collect()).collect();
    roads
}

fn note_guesses(layout: &Layout, nodes: &[i64], node: i64, rules: &control::RightOfWay, notes: &mut Notes) {
    let network = layout.network;
    let way = network.links[network.arms[&nodes[0]][0].link].way;
    let element = if node == 0 { Element::Way(way) } else { Element::Node(node) };
    let arms = || nodes.iter().flat_map(|&node| layout.arms(node));
    let is_signed = |arm: Flow| network.signs.approaches.contains_key(&arm.reversed());
    if arms().any(|arm| layout.streets[arm.link].role == Role::Inner) {
        notes.guessed(element, "junctions merged from close nodes");
    }
    match rules.kind {
        JunctionKind::Signals => notes.guessed(element, "signal phases and timings"),
        JunctionKind::TurningLoop => notes.guessed(element, "turning loops at dead ends"),
        JunctionKind::Priority if rules.controls.values().all(|&control| control == TrafficControl::Free) => {
            notes.guessed(element, "priority at junctions with no signs");
        }
        JunctionKind::Roundabout if arms().any(|arm| network.profile(arm).circular) && !arms().any(is_signed) => {
            notes.guessed(element, "priority for the ring at circular junctions with no signs");
        }
        _ => {}
    }
}

/// The bans that reach through more than one junction, as runs of roads.
fn banned_runs(layout: &Layout) -> BTreeSet<Vec<Flow>> {
    let movements_at = |node: i64| layout.junctions[&layout.junction_of(node)].movements.iter();
    let mut runs = BTreeSet::new();
    for ban in &layout.network.bans {
        // Each is the roads so far, and the rest of the ban, starting with the last of those roads.
        let mut begun: Vec<(Vec<Flow>, &[Flow])> = Vec::new();
        for movement in movements_at(layout.network.target(ban[0])) {
            let lengths = 2..=movement.flows.len().min(ban.len() - 1);
            let matching = lengths.filter(|&length| movement.flows.ends_with(&ban[..length]));
            begun.extend(matching.map(|length| (vec![movement.entry(), movement.exit()], &ban[length - 1..])));
        }
        while let Some((roads, rest)) = begun.pop() {
            let longer = |movement: &Movement| [&roads[..], &[movement.exit()]].concat();
            for movement in movements_at(layout.network.target(rest[0])) {
                if movement.flows.starts_with(rest) {
                    runs.insert(longer(movement));
                } else if rest.starts_with(&movement.flows) && roads.len() + 1 < MAX_BANNED_RUN_ROADS {
                    begun.push((longer(movement), &rest[movement.flows.len() - 1..]));
                }
            }
        }
    }
    runs
}
