//! Finds what a car could not drive or could not drive safely, and decides what gives way.

use std::collections::{BTreeMap, BTreeSet};

use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};

use super::curves::{self, DESIGN_RADIUS_M, SWING, WIGGLE};
use super::{Body, ConnectorShape, LaneShape, Layout, Movement, Role, Sweep};
use crate::citymap::import::network::{BACKWARD, FORWARD, Flow};
use crate::citymap::import::{Element, Notes};
use crate::citymap::{CAR_LENGTH_M, MIN_LANE_M, MIN_RADIUS_M, Path, Span};

/// A stop line moves back this often for a turn that does not fit, and this often for any reason.
const RETREATS_FOR_TURNS: u8 = 3;
const MAX_RETREATS: u8 = 8;
/// A fault that begins farther than this from a lane's end cannot be mended by the junction there.
const NEAR_END_M: f64 = 25.0;

#[derive(Clone, Copy, Debug)]
pub enum Repair {
    /// Moves the lanes back from the node that `arm` leaves.
    Retreat {
        arm: Flow,
        by_m: f64,
    },
    Absorb {
        link: usize,
    },
    GiveUp([(Flow, usize); 2]),
    Drop {
        link: usize,
        reason: &'static str,
    },
}

#[derive(Clone, Copy)]
enum Track<'a> {
    Lane(Flow, usize, &'a LaneShape),
    Connector(usize, &'a Movement, &'a ConnectorShape),
}

impl<'a> Track<'a> {
    fn sweep(self) -> &'a Sweep {
        match self {
            Track::Lane(_, _, lane) => &lane.sweep,
            Track::Connector(_, _, connector) => &connector.sweep,
        }
    }
}

fn lanes_of(movement: &Movement, lanes: [usize; 2]) -> [(Flow, usize); 2] {
    [(movement.entry(), lanes[0]), (movement.exit(), lanes[1])]
}

impl Layout<'_> {
    fn retreats(&self, arm: Flow) -> u8 {
        self.streets[arm.link].retreats[arm.direction]
    }

    /// A connector's path, or else the repairs that may make room for one.
    pub(super) fn fit_connector(&self, movement: &Movement, lanes: [usize; 2]) -> Result<Path, Vec<Repair>> {
        if let Some(path) = self.connector_path(movement, lanes, WIGGLE) {
            return Ok(path);
        }
        if movement.reverses() && !movement.turns_round {
            return Err(Vec::new());
        }
        let (from, to) =
            (self.lanes(movement.entry())[lanes[0]].path.end(), self.lanes(movement.exit())[lanes[1]].path.start());
        let needed_m = (DESIGN_RADIUS_M + 0.2) * libm::tan(movement.angle.abs() / 2.0);
        let shortfalls_m = match curves::legs_m(from, to) {
            Some(legs_m) if movement.angle.abs() > 0.6 && legs_m.iter().any(|&leg_m| leg_m < needed_m) => {
                legs_m.map(|leg_m| (needed_m - leg_m).min(12.0))
            }
            _ => [2.0; 2],
        };
        let arms = [movement.entry().reversed(), movement.exit()].into_iter().zip(shortfalls_m);
        let retreats: Vec<Repair> = arms
            .filter(|&(arm, by_m)| by_m > 0.0 && self.retreats(arm) < RETREATS_FOR_TURNS)
            .map(|(arm, by_m)| Repair::Retreat { arm, by_m: by_m + 0.2 })
            .collect();
        if !retreats.is_empty() {
            return Err(retreats);
        }
        self.connector_path(movement, lanes, SWING / 2.0).ok_or(Vec::new())
    }

    /// Checks the new lanes and connectors against everything near them.
    pub(super) fn inspect(&self, new_streets: &[bool], new_junctions: &BTreeSet<usize>) -> Vec<Repair> {
        let mut tracks = Vec::new();
        for (link, &is_new) in new_streets.iter().enumerate() {
            for flow in [FORWARD, BACKWARD].map(|direction| Flow { link, direction }) {
                tracks
                    .extend(self.lanes(flow).iter().enumerate().map(|(n, lane)| (Track::Lane(flow, n, lane), is_new)));
            }
        }
        for (&id, junction) in &self.junctions {
            for shape in &junction.connectors {
                tracks.push((
                    Track::Connector(id, &junction.movements[shape.movement], shape),
                    new_junctions.contains(&id),
                ));
            }
        }
        let boxes = tracks
            .iter()
            .enumerate()
            .map(|(n, (track, _))| GeomWithData::new(Rectangle::from_aabb(track.sweep().bounds), n));
        let tree = RTree::bulk_load(boxes.collect());
        let mut repairs = Vec::new();
        for (index, &(track, _)) in tracks.iter().enumerate().filter(|(_, (_, is_new))| *is_new) {
            if let Track::Lane(flow, _, lane) = track {
                repairs.extend(self.inspect_lane(flow, &lane.path));
            }
            for found in tree.locate_in_envelope_intersecting(track.sweep().bounds) {
                let (other, other_is_new) = tracks[found.data];
                if (!other_is_new || found.data > index)
                    && !may_touch(track, other)
                    && let Some(spans) = touch(track, other)
                {
                    repairs.extend(self.separate([track, other], spans));
                }
            }
        }
        repairs
    }

    fn inspect_lane(&self, flow: Flow, lane: &Path) -> Option<Repair> {
        if lane.length_m() < MIN_LANE_M + 0.05 {
            return Some(Repair::Absorb { link: flow.link });
        }
        let inner = &lane.distances_m()[1..lane.points().len() - 1];
        let &tight_m = inner.iter().find(|&&along_m| lane.curvature_at(along_m).abs() * (MIN_RADIUS_M + 0.05) > 1.0)?;
        let retreat = self.retreat_past(flow, Span { start_m: tight_m, end_m: tight_m }, |_| true);
        retreat.or(Some(Repair::Drop { link: flow.link, reason: "roads that bend too tightly for a car" }))
    }

    /// Takes a stretch near one end of a flow's lanes into the junction there, if `suits` that junction.
    fn retreat_past(&self, flow: Flow, span: Span, suits: impl Fn(usize) -> bool) -> Option<Repair> {
        let length_m = self.room_m(flow.link);
        let ends =
            [(flow, span.start_m, span.end_m), (flow.reversed(), length_m - span.end_m, length_m - span.start_m)];
        let possible = ends.into_iter().filter(|&(arm, near_m, _)| {
            near_m < NEAR_END_M
                && self.retreats(arm) < MAX_RETREATS
                && suits(self.junction_of(self.network.source(arm)))
        });
        let (arm, _, far_m) = possible.min_by(|a, b| a.2.total_cmp(&b.2))?;
        (far_m < 3.0 * NEAR_END_M).then_some(Repair::Retreat { arm, by_m: (far_m - 1.5).max(1.0) })
    }

    fn junctions_of(&self, track: Track) -> [usize; 2] {
        match track {
            Track::Lane(flow, ..) => self.ends(flow.link).map(|node| self.junction_of(node)),
            Track::Connector(id, ..) => [id; 2],
        }
    }

    /// The smallest repairs that keep the cars on two paths apart.
    fn separate(&self, tracks: [Track; 2], spans: [Span; 2]) -> Vec<Repair> {
        let mut repairs = Vec::new();
        for (own, other) in [(0, 1), (1, 0)] {
            if let Track::Connector(_, movement, connector) = tracks[own] {
                let arms = [movement.entry().reversed(), movement.exit()];
                if movement.turns_round && arms.iter().all(|&arm| self.retreats(arm) < MAX_RETREATS) {
                    return arms.map(|arm| Repair::Retreat { arm, by_m: 4.0 }).into();
                } else if movement.reverses() && !self.network.profile(movement.flows[1]).roundabout {
                    return vec![Repair::GiveUp(lanes_of(movement, connector.lanes))];
                }
            } else if let Track::Lane(flow, ..) = tracks[own] {
                repairs
                    .extend(self.retreat_past(flow, spans[own], |id| self.junctions_of(tracks[other]).contains(&id)));
            }
        }
        if !repairs.is_empty() {
            return repairs;
        }
        // Two junctions with only a short street between them get in each other's way, so they become one.
        let [near, far] = tracks.map(|track| self.junctions_of(track));
        let arms = near.iter().flat_map(|id| &self.junctions[id].nodes).flat_map(|&node| self.arms(node));
        let between = arms.filter(|&arm| {
            let beyond = self.junction_of(self.network.target(arm));
            self.streets[arm.link].role == Role::Road && far.contains(&beyond) && !near.contains(&beyond)
        });
        let shortest = between.min_by(|a, b| self.room_m(a.link).total_cmp(&self.room_m(b.link)));
        if let Some(arm) = shortest.filter(|arm| self.room_m(arm.link) < NEAR_END_M) {
            return vec![Repair::Absorb { link: arm.link }];
        }
        let worth = |track: &Track| match *track {
            Track::Lane(flow, ..) => (self.network.profile(flow).rank(), true, flow),
            Track::Connector(_, movement, _) => {
                let ranks = [movement.entry(), movement.exit()].map(|flow| self.network.profile(flow).rank());
                (ranks[0].min(ranks[1]), false, movement.entry())
            }
        };
        vec![match tracks[usize::from(worth(&tracks[1]) < worth(&tracks[0]))] {
            Track::Lane(flow, ..) => Repair::Drop { link: flow.link, reason: "roads that overlap another road" },
            Track::Connector(_, movement, connector) => Repair::GiveUp(lanes_of(movement, connector.lanes)),
        }]
    }

    pub(super) fn repair(&mut self, repairs: Vec<Repair>, notes: &mut Notes) {
        let mut retreats = BTreeMap::<Flow, f64>::new();
        let mut absorbed = BTreeSet::new();
        for repair in repairs {
            match repair {
                Repair::Retreat { arm, by_m } => {
                    let most_m = retreats.entry(arm).or_default();
                    *most_m = by_m.max(*most_m);
                }
                Repair::Absorb { link } => _ = absorbed.insert(link),
                Repair::GiveUp(lanes) => {
                    self.given_up.insert(lanes);
                    self.stale_nodes.insert(self.network.target(lanes[0].0));
                }
                Repair::Drop { link, reason } => self.drop_street(link, reason, notes),
            }
        }
        for link in absorbed {
            if self.streets[link].role == Role::Road {
                self.absorb(link, notes);
            }
        }
        for (arm, by_m) in retreats {
            self.stale_nodes.extend(self.ends(arm.link));
            let street = &mut self.streets[arm.link];
            street.setback_m[arm.direction] += by_m;
            street.retreats[arm.direction] += 1;
            street.stale = true;
        }
    }

    /// Notes the turns that the map allows but that no connector makes.
    pub fn note_missing_turns(&self, notes: &mut Notes) {
        for junction in self.junctions.values() {
            for (index, movement) in junction.movements.iter().enumerate() {
                if !movement.reverses() && junction.connectors.iter().all(|connector| connector.movement != index) {
                    notes.dropped(Element::Node(self.network.target(movement.entry())), "turns with no room for a car");
                }
            }
        }
    }
}

fn touch(a: Track, b: Track) -> Option<[Span; 2]> {
    match (a, b) {
        // A street's lanes are drawn a lane apart, so they can meet only if it folds back on itself.
        (Track::Lane(own, _, lane), Track::Lane(other, ..)) if own.link == other.link => {
            lane.sweep.turns_back().then(|| a.sweep().touch(b.sweep(), Body::EXACT))?
        }
        _ => a.sweep().touch(b.sweep(), Body::WITH_MARGIN).filter(|&[a_span, b_span]| {
            !queue_on_one_lane([a, b], [a_span, b_span]) && !queue_on_one_lane([b, a], [b_span, a_span])
        }),
    }
}

/// Whether two connectors touch only where one car enters a short lane as the car ahead leaves it.
fn queue_on_one_lane(tracks: [Track; 2], spans: [Span; 2]) -> bool {
    let [Track::Connector(_, entering, behind), Track::Connector(_, leaving, ahead)] = tracks else { return false };
    lanes_of(entering, behind.lanes)[1] == lanes_of(leaving, ahead.lanes)[0]
        && spans[0].start_m > behind.path.length_m() - CAR_LENGTH_M
        && spans[1].end_m < CAR_LENGTH_M
}

/// Whether traffic rules already keep the cars apart: they are in one junction, or in one queue.
fn may_touch(a: Track, b: Track) -> bool {
    match (a, b) {
        (Track::Lane(..), Track::Lane(..)) => false,
        (Track::Lane(flow, lane, _), Track::Connector(_, movement, connector))
        | (Track::Connector(_, movement, connector), Track::Lane(flow, lane, _)) => {
            lanes_of(movement, connector.lanes).contains(&(flow, lane))
        }
        (Track::Connector(a_id, ..), Track::Connector(b_id, ..)) => a_id == b_id,
    }
}
