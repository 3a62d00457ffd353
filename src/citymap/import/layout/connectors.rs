//! The path of each movement: one curve where that stays on the mapped roads, and otherwise several that follow them.

use super::curves::{self, DESIGN_RADIUS_M, SWING, WIGGLE};
use super::shapes::{Layout, Movement};
use crate::citymap::import::network::Flow;
use crate::citymap::{MIN_RADIUS_M, Path, Pose, Vec2, turn_angle};

const WAYPOINT_SPACING_M: f64 = 6.0;
/// Within this distance of a node a car may cut the corner, by up to this much.
const CORNER_M: f64 = 10.0;
/// One curve passes at most this many waypoints, unless it is the whole path.
const MAX_SKIPPED: usize = 8;

/// A place that a path should pass within `tolerance_m` of.
struct Waypoint {
    pose: Pose,
    tolerance_m: f64,
}

impl Layout<'_> {
    /// `slack` is the turning that the path may add in order to fit.
    pub(super) fn connector_path(&self, movement: &Movement, lanes: [usize; 2], slack: f64) -> Option<Path> {
        let from = self.lanes(movement.entry())[lanes[0]].path.end();
        let to = self.lanes(movement.exit())[lanes[1]].path.start();
        let waypoints = if movement.turns_round { Vec::new() } else { self.waypoints(movement, lanes) };
        let slack = if movement.turns_round { SWING } else { slack };
        let mut plan = [1.0, 2.0, 4.0].into_iter().find_map(|leeway| thread(from, &waypoints, to, leeway, slack))?;
        // Short end pieces give the path exactly its lanes' headings.
        plan.insert(1, from.position + from.direction * 0.1);
        plan.insert(plan.len() - 1, to.position - to.direction * 0.1);
        plan.dedup_by(|next, kept| (*next - *kept).norm() < 0.09);
        let inside = |point: &Vec2| [from, to].iter().all(|end| (point - end.position).norm() > 0.25);
        let last = plan.len() - 1;
        let plan = plan.iter().enumerate().filter(|(at, point)| *at <= 1 || at + 1 >= last || inside(point));
        let flat = curves::flat(plan.map(|(_, point)| *point))?;
        let climb = (to.z - from.z) / flat.length_m();
        let points = flat.points().iter().zip(flat.distances_m()).map(|(point, m)| point.xy().push(from.z + climb * m));
        let mut points: Vec<_> = points.collect();
        *points.last_mut()? = to.position.push(to.z);
        let path =
            if from.direction.dot(&to.direction) > 0.999 { curves::thinned(&points) } else { Path::new(points) }?;
        (path.length_m() >= 1.0 && path.tightest_radius_m() >= MIN_RADIUS_M + 0.05).then_some(path)
    }

    fn waypoints(&self, movement: &Movement, lanes: [usize; 2]) -> Vec<Waypoint> {
        let last = movement.flows.len() - 1;
        let ring = |index: usize| movement.flows.get(index).is_some_and(|&flow| self.network.profile(flow).roundabout);
        let mut waypoints = Vec::new();
        for (index, &flow) in movement.flows.iter().enumerate() {
            let street = &self.streets[flow.link];
            let Some(length_m) = street.centre.as_ref().map(Path::length_m) else { continue };
            let from_m = if index == 0 { length_m - street.setback_m[1 - flow.direction] } else { 0.0 };
            let to_m = if index == last { street.setback_m[flow.direction] } else { length_m };
            let lane = lanes[usize::from(index == last)].min(self.network.lanes(flow) - 1);
            let count = ((to_m - from_m) / WAYPOINT_SPACING_M).round();
            for along_m in (0..count as u32).map(|n| from_m + (to_m - from_m) * (f64::from(n) + 0.5) / count) {
                let at_start = along_m < CORNER_M && !(ring(index) && ring(index.wrapping_sub(1)));
                let at_end = length_m - along_m < CORNER_M && !(ring(index) && ring(index + 1));
                let tolerance_m = match (at_start || at_end, ring(index)) {
                    (true, false) if index == 0 || index == last => continue,
                    (true, false) => CORNER_M,
                    (true, true) => 1.5 + (CORNER_M - along_m.min(length_m - along_m)) * 0.4,
                    (false, true) => 1.0,
                    (false, false) => 0.5 + self.network.profile(flow).half_width_m(),
                };
                waypoints.extend(self.lane_pose(flow, lane, along_m).map(|pose| Waypoint { pose, tolerance_m }));
            }
        }
        waypoints
    }

    /// The pose in a lane, `along_m` from the node that the flow leaves.
    pub fn lane_pose(&self, flow: Flow, lane: usize, along_m: f64) -> Option<Pose> {
        let (pose, profile) = (self.centre_pose(flow, along_m)?, self.network.profile(flow));
        let to_kerb_m = profile.half_width_m() - (lane as f64 + 0.5) * profile.lane_width_m();
        Some(Pose { position: pose.beside(to_kerb_m * self.side.kerb_sign()).xy(), ..pose })
    }

    pub fn centre_pose(&self, flow: Flow, along_m: f64) -> Option<Pose> {
        let centre = self.streets[flow.link].centre.as_ref()?;
        if flow.direction == 0 {
            return Some(centre.pose_at(along_m));
        }
        let pose = centre.pose_at(centre.length_m() - along_m);
        Some(Pose { direction: -pose.direction, ..pose })
    }
}

/// Joins `from` to `to` with curves that pass near every waypoint, each curve as long as it can be.
fn thread(from: Pose, waypoints: &[Waypoint], to: Pose, leeway: f64, slack: f64) -> Option<Vec<Vec2>> {
    let end = waypoints.len() + 1;
    let pose = |stop: usize| if stop == 0 { from } else { waypoints.get(stop - 1).map_or(to, |point| point.pose) };
    let leg = |start: usize, stop: usize| {
        let turning = turn_angle(pose(start).direction, pose(stop).direction).abs() + slack.max(WIGGLE);
        let points = curves::curve(pose(start), pose(stop), DESIGN_RADIUS_M, turning)?;
        if stop > start + 1 {
            let path = curves::flat(points.iter().copied())?;
            let passed = |point: &Waypoint| path.project(point.pose.position).distance_m <= point.tolerance_m * leeway;
            waypoints[start..stop - 1].iter().all(passed).then_some(())?;
        }
        Some(points)
    };
    // Depth first, farthest stop first. A stop that was reached once and led nowhere is not tried again.
    let mut tried = vec![false; end + 1];
    let mut trail: Vec<(usize, Vec<Vec2>)> = vec![(0, vec![from.position])];
    while let Some(&(start, _)) = trail.last().filter(|(start, _)| *start != end) {
        let stops =
            (start + 1..=end).rev().filter(|&stop| !tried[stop] && (stop == end || stop <= start + 1 + MAX_SKIPPED));
        match { stops }.find_map(|stop| Some((stop, leg(start, stop)?))) {
            Some((stop, points)) => {
                tried[stop] = true;
                trail.push((stop, points[1..].to_vec()));
            }
            None => _ = trail.pop(),
        }
    }
    Some(trail.into_iter().flat_map(|(_, points)| points).collect::<Vec<_>>()).filter(|points| points.len() > 1)
}
