//! The legal ways through a junction, from road to road and then from lane to lane.

use std::collections::VecDeque;
use std::f64::consts::PI;
use std::ops::Range;

use super::shapes::{Layout, Movement, REVERSAL, Role};
use crate::citymap::import::network::{Arrows, Flow};
use crate::citymap::{Side, Turn, turn_angle};

const STRAIGHT: f64 = 35.0 * PI / 180.0;
/// A street that keeps its name may bend this much and still go straight on.
const SAME_STREET: f64 = 55.0 * PI / 180.0;
/// The search for ways through one junction stops after this many walks.
const MAX_WALKS: usize = 2000;

impl Layout<'_> {
    pub(super) fn movements(&self, entries: &[Flow]) -> Vec<Movement> {
        let mut by_entry: Vec<Vec<Movement>> = entries.iter().map(|&entry| self.movements_from(entry)).collect();
        let straights: Vec<(Flow, Flow)> =
            by_entry.iter().flatten().filter(|m| m.turn == Turn::Straight).map(|m| (m.entry(), m.exit())).collect();
        for movements in &mut by_entry {
            let sources = self.source_lanes(movements);
            for (movement, sources) in movements.iter_mut().zip(sources) {
                let targets = self.target_lanes(movement, sources.len(), &straights);
                let pairs = sources.len().max(targets.len());
                let from_kerb = |flow: Flow, from_left: usize| match self.side {
                    Side::Left => from_left,
                    Side::Right => self.network.lanes(flow) - 1 - from_left,
                };
                let pair = |n: usize| {
                    let (source, target) =
                        (sources[n * sources.len() / pairs], targets.start + n * targets.len() / pairs);
                    [from_kerb(movement.entry(), source), from_kerb(movement.exit(), target)]
                };
                movement.lanes = (0..pairs).map(pair).collect();
            }
        }
        by_entry.into_iter().flatten().collect()
    }

    fn is_banned(&self, walk: &[Flow]) -> bool {
        (0..walk.len() - 1).any(|start| self.network.bans.contains(&walk[start..]))
    }

    /// For each road out that can be reached, the legal walk there over the fewest links.
    fn walks(&self, entry: Flow) -> Vec<Vec<Flow>> {
        let network = self.network;
        let mut found: Vec<Vec<Flow>> = Vec::new();
        let mut open = VecDeque::from([vec![entry]]);
        for _ in 0..MAX_WALKS {
            let Some(walk) = open.pop_front() else { break };
            let last = walk[walk.len() - 1];
            for &next in &network.arms[&network.target(last)] {
                let longer = [&walk[..], &[next]].concat();
                if next == last.reversed() || network.lanes(next) == 0 || self.is_banned(&longer) {
                    continue;
                }
                let revisits = walk.iter().any(|&flow| network.target(flow) == network.target(next));
                // Once round a roundabout is the one way to pass a node twice.
                let circles = network.profile(next).roundabout && !walk.contains(&next);
                match self.streets[next.link].role {
                    Role::Road if found.iter().all(|other| other.last() != Some(&next)) => found.push(longer),
                    Role::Inner if !revisits || circles => open.push_back(longer),
                    _ => {}
                }
            }
        }
        found
    }

    /// The movements that start from one road, in order from left to right.
    fn movements_from(&self, entry: Flow) -> Vec<Movement> {
        let mut walks = self.walks(entry);
        let on_roundabout = |walk: &[Flow]| walk.iter().any(|&flow| self.network.profile(flow).roundabout);
        let back = self.return_flows.get(&entry).copied().unwrap_or(entry.reversed());
        let turns_round = walks.iter().all(|walk| walk.last() == Some(&back) && !on_roundabout(walk));
        if turns_round && walks.is_empty() && self.is_road(back) && !self.is_banned(&[entry, back]) {
            walks.push(vec![entry, back]);
        } else if !turns_round {
            walks.retain(|walk| walk.last() != Some(&entry.reversed()) || on_roundabout(walk));
        }
        let from = self.lanes(entry)[0].path.end();
        let movement = |flows: Vec<Flow>| {
            let to = self.lanes(flows[flows.len() - 1])[0].path.start();
            let mut angle = turn_angle(from.direction, to.direction);
            if angle.abs() > REVERSAL {
                angle = angle.abs().copysign(from.direction.perp(&(to.position - from.position)));
            }
            let turn = match angle {
                _ if turns_round || (angle.abs() > REVERSAL && angle * self.side.kerb_sign() < 0.0) => Turn::UTurn,
                0.0.. => Turn::Left,
                _ => Turn::Right,
            };
            Movement { flows, angle, turn, turns_round, lanes: Vec::new() }
        };
        let mut movements: Vec<Movement> = walks.into_iter().map(movement).collect();
        movements.sort_by(|a, b| b.angle.total_cmp(&a.angle));
        let same_name = |m: &Movement| self.network.profile(m.exit()).name == self.network.profile(entry).name;
        let no_choice = self.degree(self.network.target(entry)) == 2 && movements.len() == 1;
        let straightest = movements.iter().map(|m| m.angle.abs()).fold(PI, f64::min);
        for movement in movements.iter_mut().filter(|movement| movement.turn != Turn::UTurn) {
            let stays_on_ring = movement.flows.iter().all(|&flow| self.network.profile(flow).roundabout);
            let limit = if same_name(movement) { SAME_STREET } else { STRAIGHT };
            let is_straightest = movement.angle.abs() <= straightest.min(limit);
            if is_straightest || stays_on_ring || (no_choice && movement.inner().is_empty()) {
                movement.turn = Turn::Straight;
            }
        }
        movements
    }

    /// For each of one road's movements, the lanes that may make it, counted from the left.
    fn source_lanes(&self, movements: &[Movement]) -> Vec<Vec<usize>> {
        let Some(entry) = movements.first().map(Movement::entry) else { return Vec::new() };
        let count = self.network.lanes(entry);
        let straight = movements.iter().position(|movement| movement.turn == Turn::Straight);
        let bearing = |index: usize| match straight {
            Some(straight) => index.cmp(&straight),
            None => 0.0_f64.total_cmp(&movements[index].angle),
        };
        let arrows = &self.network.profile(entry).arrows[entry.direction];
        let painted = |index: usize, arrows: &Arrows| match bearing(index) {
            std::cmp::Ordering::Less => arrows.left,
            std::cmp::Ordering::Equal => arrows.through,
            std::cmp::Ordering::Greater => arrows.right,
        };
        let mut sources: Vec<Vec<usize>> = Vec::new();
        for (index, movement) in movements.iter().enumerate() {
            let marked = (0..count).filter(|&lane| arrows.len() == count && painted(index, &arrows[lane]));
            let mut lanes: Vec<usize> = marked.collect();
            if lanes.is_empty() || movement.reverses() {
                lanes = match bearing(index) {
                    std::cmp::Ordering::Less => vec![0],
                    std::cmp::Ordering::Equal => self.through_lanes(movements, index).collect(),
                    std::cmp::Ordering::Greater => vec![count - 1],
                };
            }
            sources.push(lanes);
        }
        // A lane that is left over does what its nearest neighbour does.
        for lane in 0..count {
            let distance = |index: &usize| {
                let nearest = sources[*index].iter().map(|other| other.abs_diff(lane)).min();
                (movements[*index].reverses(), nearest, Some(*index) != straight)
            };
            if let Some(index) = (0..movements.len()).min_by_key(distance).filter(|&i| !sources[i].contains(&lane)) {
                let taken = (0..movements.len()).any(|i| sources[i].contains(&lane) && !movements[i].reverses());
                if !taken {
                    sources[index].push(lane);
                    sources[index].sort_unstable();
                }
            }
        }
        sources
    }

    /// Lanes that the road ahead has no room for become turning lanes, on the side of oncoming traffic first.
    fn through_lanes(&self, movements: &[Movement], straight: usize) -> Range<usize> {
        let [count, ahead] =
            [movements[straight].entry(), movements[straight].exit()].map(|flow| self.network.lanes(flow));
        let turns = |movements: &[Movement]| movements.iter().any(|movement| !movement.reverses());
        let spare = count.saturating_sub(ahead);
        match (turns(&movements[..straight]), turns(&movements[straight + 1..])) {
            (true, true) => {
                let left = if self.side == Side::Right { spare.div_ceil(2) } else { spare / 2 };
                left..count - (spare - left)
            }
            (true, false) => spare..count,
            (false, true) => 0..count - spare,
            (false, false) => 0..count,
        }
    }

    /// A movement fans out to every lane, so that routes need no lane change. Two that merge each keep to their side.
    fn target_lanes(&self, movement: &Movement, sources: usize, straights: &[(Flow, Flow)]) -> Range<usize> {
        let (entry, exit) = (movement.entry(), movement.exit());
        let count = self.network.lanes(exit);
        let rival = straights.iter().find(|&&(other, to)| to == exit && other != entry);
        let Some(&(rival, _)) = rival.filter(|_| movement.turn == Turn::Straight) else { return 0..count };
        let share = sources.max(count.saturating_sub(self.network.lanes(rival))).min(count);
        let [own, theirs] = [entry, rival].map(|flow| self.lanes(flow)[0].path.end());
        let rival_is_left = (own.direction + theirs.direction).perp(&(theirs.position - own.position)) > 0.0;
        if rival_is_left { count - share..count } else { 0..share }
    }
}
