//! Who goes first at a junction: its kind, the sign or signal on each approach, and who yields in each conflict.

use std::collections::BTreeMap;

use super::layout::{Body, ConnectorShape, JunctionShape, Layout, Role};
use super::network::{Flow, Sign};
use crate::citymap::{JunctionKind, Phase, SignalPlan, Span, TrafficControl, Turn, Vec2, turn_angle};

const GREEN_S: f64 = 20.0;
/// The green is shorter where there are three or more groups, so that the cycle stays bearable.
const SHORT_GREEN_S: f64 = 14.0;
const WALK_S: f64 = 6.0;
const PEDESTRIAN_LIGHT_GREEN_S: f64 = 36.0;

pub struct RightOfWay {
    pub kind: JunctionKind,
    pub signals: Option<SignalPlan>,
    pub controls: BTreeMap<Flow, TrafficControl>,
    /// Each conflict has two indices into the junction's connectors, of which the first yields to the second.
    pub conflicts: Vec<([usize; 2], [Span; 2])>,
}

struct Crossroads<'a> {
    layout: &'a Layout<'a>,
    shape: &'a JunctionShape,
    /// The roads that lead in, with the most important first.
    entries: Vec<Flow>,
}

pub fn right_of_way(layout: &Layout, shape: &JunctionShape) -> RightOfWay {
    let mut entries = layout.entries(&shape.nodes);
    entries
        .sort_by_key(|&entry| std::cmp::Reverse((layout.network.profile(entry).rank(), layout.network.lanes(entry))));
    Crossroads { layout, shape, entries }.right_of_way()
}

impl Crossroads<'_> {
    fn right_of_way(&self) -> RightOfWay {
        let (network, connectors) = (self.layout.network, &self.shape.connectors);
        let mut conflicts = Vec::new();
        for (b, second) in connectors.iter().enumerate() {
            for (a, first) in connectors[..b].iter().enumerate() {
                conflicts.extend(first.sweep.touch(&second.sweep, Body::WITH_MARGIN).map(|spans| ([a, b], spans)));
            }
        }
        let any_node =
            |nodes: &std::collections::BTreeSet<i64>| self.shape.nodes.iter().any(|node| nodes.contains(node));
        let arms: Vec<Flow> = self.shape.nodes.iter().flat_map(|&node| self.layout.arms(node)).collect();
        let streets = arms.iter().filter(|arm| self.layout.streets[arm.link].role == Role::Road).count();
        let major = self.major_entries();
        let (island, ring_gives_way) = (self.mini_roundabout(), self.ring_gives_way(&arms));

        let mut signals = None;
        let mut controls: BTreeMap<Flow, TrafficControl> =
            self.entries.iter().map(|&e| (e, self.sign(e, &major))).collect();
        let kind = if any_node(&network.signs.signalled) && !connectors.is_empty() && streets > 1 {
            let groups = self.signal_groups(&conflicts);
            for (group, members) in groups.iter().enumerate() {
                controls.extend(members.iter().map(|&entry| (entry, TrafficControl::Signal { group: group as u8 })));
            }
            signals = Some(self.signal_plan(&groups));
            JunctionKind::Signals
        } else if streets > 2 && (island.is_some() || arms.iter().any(|&arm| network.profile(arm).roundabout)) {
            let gives_way = |entry: &Flow| !network.profile(*entry).roundabout && !ring_gives_way;
            for (_, control) in controls.iter_mut().filter(|(entry, _)| gives_way(entry)) {
                *control =
                    if *control == TrafficControl::Stop { TrafficControl::Stop } else { TrafficControl::GiveWay };
            }
            JunctionKind::Roundabout
        } else if any_node(&network.signs.all_way_stops)
            || (controls.len() > 1 && controls.values().all(|&control| control == TrafficControl::Stop))
        {
            controls.values_mut().for_each(|control| *control = TrafficControl::Stop);
            JunctionKind::AllWayStop
        } else if !connectors.is_empty() && self.shape.movements.iter().all(|movement| movement.turns_round) {
            JunctionKind::TurningLoop
        } else if streets > 2 || controls.values().any(|&control| control != TrafficControl::Free) {
            JunctionKind::Priority
        } else {
            JunctionKind::Joint
        };

        // All connectors are put in one order, so that yielding cannot run in a circle.
        let precedence = |index: usize| {
            let movement = &self.shape.movements[connectors[index].movement];
            let entry = movement.entry();
            let unsigned = [TrafficControl::Stop, TrafficControl::GiveWay].map(|sign| controls[&entry] != sign);
            let on_major_road = signals.is_none() && major.contains(&entry);
            let manner = (
                movement.turn != Turn::UTurn,
                !movement.turn.is_across(self.layout.side),
                movement.turn == Turn::Straight,
            );
            let place = self.entries.iter().position(|&other| other == entry);
            let [from, to] = connectors[index].lanes;
            (unsigned, on_major_road, manner, std::cmp::Reverse((place, from.abs_diff(to), index)))
        };
        for (pair, spans) in &mut conflicts {
            let on_ring = [0, 1].map(|one| match island {
                Some(island) => self.passes_entry_of(&connectors[pair[one]], &connectors[pair[1 - one]], island),
                None => self.is_on_ring(&connectors[pair[one]], spans[one]),
            });
            let first_goes = match kind {
                JunctionKind::Roundabout if on_ring[0] != on_ring[1] => on_ring[0] != ring_gives_way,
                _ => precedence(pair[0]) > precedence(pair[1]),
            };
            if first_goes {
                pair.reverse();
                spans.reverse();
            }
        }
        RightOfWay { kind, signals, controls, conflicts }
    }

    /// The middle of the junction's mini-roundabout, if it has one.
    fn mini_roundabout(&self) -> Option<Vec2> {
        let network = self.layout.network;
        let nodes = self.shape.nodes.iter().filter(|node| network.signs.mini_roundabouts.contains(node));
        let places: Vec<Vec2> = nodes.map(|&node| network.place(node)).collect();
        (!places.is_empty()).then(|| places.iter().sum::<Vec2>() / places.len() as f64)
    }

    /// Whether a car on its way round a mini-roundabout passes the place where the other one enters.
    fn passes_entry_of(&self, own: &ConnectorShape, other: &ConnectorShape, island: Vec2) -> bool {
        let angle_to = |place: Vec2| {
            let anticlockwise = turn_angle(own.path.start().position - island, place - island);
            (-self.layout.side.kerb_sign() * anticlockwise).rem_euclid(std::f64::consts::TAU)
        };
        let entry = |connector: &ConnectorShape| self.shape.movements[connector.movement].entry();
        entry(own) != entry(other) && angle_to(other.path.start().position) < angle_to(own.path.end().position)
    }

    /// Whether the signs here are on the ring and not on the roads that enter it, as at some circular junctions.
    fn ring_gives_way(&self, arms: &[Flow]) -> bool {
        let network = self.layout.network;
        let signed = arms.iter().map(|arm| arm.reversed()).filter(|flow| network.signs.approaches.contains_key(flow));
        let on_ring: Vec<bool> = signed.map(|flow| network.profile(flow).roundabout).collect();
        on_ring.contains(&true) && !on_ring.contains(&false)
    }

    /// Whether a car is already circling when it reaches a conflict.
    fn is_on_ring(&self, connector: &ConnectorShape, span: Span) -> bool {
        let movement = &self.shape.movements[connector.movement];
        let Some(ring) = movement.flows.iter().position(|&flow| self.layout.network.profile(flow).roundabout) else {
            return false;
        };
        let joins_at = self.layout.network.place(self.layout.network.source(movement.flows[ring]));
        ring == 0 || span.start_m > (joins_at - connector.path.start().position).norm()
    }

    /// The approaches of the road that has priority where nothing is signed: the best-ranked one that goes through.
    fn major_entries(&self) -> Vec<Flow> {
        let network = self.layout.network;
        let unsigned = |entry: &Flow| !network.signs.approaches.contains_key(entry);
        let through = self.shape.movements.iter().filter(|movement| movement.turn != Turn::UTurn);
        let best = through.max_by_key(|movement| {
            let [from, to] = [movement.entry(), movement.exit()].map(|flow| network.profile(flow));
            let rank = from.rank().min(to.rank());
            let lanes = network.lanes(movement.entry());
            (unsigned(&movement.entry()), rank, movement.turn == Turn::Straight, from.name == to.name, lanes)
        });
        let Some(best) = best else { return Vec::new() };
        let onward = self.layout.lanes(best.exit())[0].path.start().direction;
        let facing = |entry: &Flow| self.layout.lanes(*entry)[0].path.end().direction.dot(&onward) < -0.85;
        let oncoming = self.entries.iter().copied().find(|&entry| entry == best.exit().reversed());
        [best.entry()].into_iter().chain(oncoming.or(self.entries.iter().copied().find(facing))).collect()
    }

    fn sign(&self, entry: Flow, major: &[Flow]) -> TrafficControl {
        let signs = &self.layout.network.signs;
        let at_end = |flow: &Flow| {
            let for_minor =
                signs.for_minor_roads.get(&self.layout.network.target(*flow)).filter(|_| !major.contains(&entry));
            signs.approaches.get(flow).max(for_minor).copied()
        };
        // A sign inside a merged junction moves to the stop line if every way through passes it, unless it is on a ring.
        let movements = self.shape.movements.iter().filter(|movement| movement.entry() == entry);
        let off_ring = |flow: &&Flow| !self.layout.network.profile(**flow).roundabout;
        let inside = movements.map(|one| one.inner().iter().filter(off_ring).filter_map(at_end).max()).min().flatten();
        match at_end(&entry).max(inside) {
            Some(Sign::Stop) => TrafficControl::Stop,
            Some(Sign::GiveWay) => TrafficControl::GiveWay,
            None => TrafficControl::Free,
        }
    }

    /// Approaches share a green if they lie along one line and their main streams do not cross.
    fn signal_groups(&self, conflicts: &[([usize; 2], [Span; 2])]) -> Vec<Vec<Flow>> {
        let movement = |index: usize| &self.shape.movements[self.shape.connectors[index].movement];
        let cross = |a: Flow, b: Flow| {
            conflicts.iter().map(|(pair, _)| pair.map(movement)).any(|pair| {
                let entries = pair.map(|movement| movement.entry());
                (entries == [a, b] || entries == [b, a]) && pair.iter().all(|movement| movement.turn == Turn::Straight)
            })
        };
        let meet = |a: Flow, b: Flow| {
            let mut entries = conflicts.iter().map(|(pair, _)| pair.map(|index| movement(index).entry()));
            entries.any(|entries| entries == [a, b] || entries == [b, a])
        };
        let heading = |entry: Flow| self.layout.lanes(entry)[0].path.end().direction;
        let agree = |a: Flow, b: Flow| !meet(a, b) || (heading(a).dot(&heading(b)).abs() > 0.7 && !cross(a, b));
        let mut groups: Vec<Vec<Flow>> = Vec::new();
        for &entry in &self.entries {
            match groups.iter_mut().find(|group| group.iter().all(|&other| agree(entry, other))) {
                Some(group) => group.push(entry),
                None => groups.push(vec![entry]),
            }
        }
        groups
    }

    fn signal_plan(&self, groups: &[Vec<Flow>]) -> SignalPlan {
        const CLEARING_MPS: f64 = 10.0;
        const BRAKING_MPS2: f64 = 3.0;
        let phase = |group: &Vec<Flow>| {
            let speeds = group.iter().map(|entry| self.layout.network.profile(*entry).speed_mps[entry.direction]);
            let own =
                self.shape.connectors.iter().filter(|c| group.contains(&self.shape.movements[c.movement].entry()));
            let longest_m = own.map(|connector| connector.path.length_m()).fold(0.0, f64::max);
            Phase {
                green_s: [PEDESTRIAN_LIGHT_GREEN_S, GREEN_S, SHORT_GREEN_S][groups.len().min(3) - 1],
                yellow_s: (0.6 + speeds.fold(0.0, f64::max) / (2.0 * BRAKING_MPS2)).ceil().clamp(3.0, 6.0),
                all_red_s: (longest_m / CLEARING_MPS - 1.0).round().clamp(1.0, 5.0),
            }
        };
        let mut phases: Vec<Phase> = groups.iter().map(phase).collect();
        if phases.len() == 1 {
            phases.push(Phase { green_s: WALK_S, yellow_s: 1.0, all_red_s: 1.0 });
        }
        let mut plan = SignalPlan { phases, offset_s: 0.0 };
        // The offsets are scattered, so that a town's lights do not all change at once.
        plan.offset_s = (xxhash_rust::xxh3::xxh3_64(&self.shape.nodes[0].to_le_bytes()) % plan.cycle_s() as u64) as f64;
        plan
    }
}
