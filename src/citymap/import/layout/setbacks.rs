//! A first guess at how far each junction reaches, and which nodes are one junction.

use super::{Layout, MAX_BRANCHES, Role, curves};
use crate::citymap::import::network::Flow;
use crate::citymap::{Path, turn_angle};

/// From the edge of a crossing street to the stop line: room for a turn round the kerb, and for a crosswalk.
const CORNER_ROOM_M: f64 = 3.6;
const TURNING_LOOP_M: f64 = 8.0;
const FARTHEST_M: f64 = 70.0;
/// Signals with less room than this between them cannot hold a queue, so they share a controller.
const SIGNAL_QUEUE_M: f64 = 16.0;
const MAX_SIGNAL_SPREAD_M: f64 = 60.0;

impl Layout<'_> {
    /// Makes one junction of the two loose ends of a dual carriageway.
    pub(super) fn join_turning_places(&mut self) {
        for nodes in &self.network.turning_places {
            let [leaving, returning] = nodes.map(|node| self.network.arms[&node][0]);
            self.return_flows.insert(leaving.reversed(), returning);
            self.clusters.union(self.node_numbers[&nodes[0]], self.node_numbers[&nodes[1]]);
            for arm in [leaving, returning] {
                self.streets[arm.link].setback_m[arm.direction] = 1.0;
            }
        }
    }

    pub(super) fn set_back(&mut self) {
        for arms in self.network.arms.values() {
            let near_parts: Vec<Option<Path>> = arms.iter().map(|&arm| self.near_part(arm)).collect();
            for (index, &arm) in arms.iter().enumerate() {
                let others = arms.iter().zip(&near_parts).enumerate().filter(|(other, _)| *other != index);
                let setback_m = match arms[..] {
                    [_] if self.network.lanes(arm) > 0 && self.network.lanes(arm.reversed()) > 0 => TURNING_LOOP_M,
                    [_] => 0.0,
                    [a, b] => self.joint_setback_m(a, b),
                    _ => {
                        let clear =
                            others.filter_map(|(_, (&other, line))| Some(self.clear_of_m(arm, other, line.as_ref()?)));
                        clear.fold(0.0, f64::max) + CORNER_ROOM_M
                    }
                };
                self.streets[arm.link].setback_m[arm.direction] = setback_m;
            }
        }
    }

    fn near_part(&self, arm: Flow) -> Option<Path> {
        let length_m = self.streets[arm.link].centre.as_ref()?.length_m();
        let [first, last] = self.ends(arm.link);
        let reach_m = (if first == last { length_m / 3.0 } else { length_m }).min(FARTHEST_M);
        let poses = (0..=12).filter_map(|n| self.centre_pose(arm, reach_m * f64::from(n) / 12.0));
        curves::flat(poses.map(|pose| pose.position))
    }

    /// How far along `arm` its whole width has left the street `other`, whose middle is `line`.
    fn clear_of_m(&self, arm: Flow, other: Flow, line: &Path) -> f64 {
        let [own_m, their_m] = [arm, other].map(|flow| self.network.profile(flow).half_width_m());
        let is_clear = |along_m: &f64| {
            self.centre_pose(arm, *along_m).is_none_or(|pose| {
                let nearest = line.project(pose.position);
                let slant = pose.direction.dot(&line.pose_at(nearest.along_m).direction);
                let beyond = nearest.along_m >= line.length_m() && nearest.distance_m > nearest.left_m.abs() + 1.0;
                slant < -0.7 || beyond || nearest.distance_m >= their_m + (own_m - 0.5) * slant.max(0.0)
            })
        };
        (0..2 * FARTHEST_M as u32).map(|n| f64::from(n) / 2.0).find(is_clear).unwrap_or(FARTHEST_M)
    }

    /// Room for lanes to shift sideways, and to round a bend, where one street goes on as another.
    fn joint_setback_m(&self, a: Flow, b: Flow) -> f64 {
        let [a_m, b_m] = [a, b].map(|flow| self.network.profile(flow).half_width_m());
        let (Some(a_pose), Some(b_pose)) = (self.centre_pose(a, 0.0), self.centre_pose(b, 0.0)) else { return 2.0 };
        let bend = turn_angle(-a_pose.direction, b_pose.direction).abs().min(2.2);
        let same_lanes = self.network.lanes(a) == self.network.lanes(b.reversed()) && a_m == b_m;
        let taper_m = if same_lanes { 2.0 } else { 5.0 + (a_m - b_m).abs() };
        taper_m.max((curves::DESIGN_RADIUS_M + a_m.max(b_m)) * libm::tan(bend / 2.0))
    }

    /// Makes one junction of signalled nodes that lie close, as where dual carriageways cross.
    pub(super) fn merge_signalled_neighbours(&mut self) {
        let signalled = &self.network.signs.signalled;
        let mut spreads: Vec<_> = self.network.arms.keys().map(|&node| [self.network.place(node); 2]).collect();
        let mut links: Vec<usize> =
            (0..self.streets.len()).filter(|&link| self.room_m(link) < SIGNAL_QUEUE_M).collect();
        links.sort_by(|&a, &b| self.room_m(a).total_cmp(&self.room_m(b)));
        for link in links {
            let ends = self.ends(link);
            let spread = crate::citymap::bounds_of(ends.iter().flat_map(|&node| spreads[self.junction_of(node)]));
            if ends.iter().all(|node| signalled.contains(node))
                && self.branches_if_merged(link) <= MAX_BRANCHES
                && (spread[1] - spread[0]).norm() <= MAX_SIGNAL_SPREAD_M
            {
                self.retire(link, Role::Inner);
                spreads[self.junction_of(ends[0])] = spread;
            }
        }
    }
}
