//! The lanes beside the ego car: whether it can change to one, and what that would gain.

use super::moves::DriveMove;
use super::state::{Car, Shortcuts};
use super::trip::RouteKind;
use crate::citymap::LanePosition;
use crate::sim::Effects;
use crate::worlds::drive::scene::Scene;
use crate::worlds::drive::traffic::change_length_m;

const SLOWEST_CHANGE_MPS: f64 = 3.0;
/// What each car ahead in a queue costs.
const QUEUED_CAR_S: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub struct LaneChange {
    pub there: LanePosition,
    pub left_m: f64,
    /// Negative if it loses time.
    pub saves_s: f64,
    pub has_gap: bool,
}

impl Car {
    fn lane_position(&self) -> LanePosition {
        let section = self.trip.course.section(self.on_course.along_m);
        LanePosition { lane: section.lane, along_m: self.on_course.along_m - section.start_m }
    }

    fn lane_beside(&self, scene: &Scene, side: usize) -> Option<LanePosition> {
        let (map, here) = (&scene.city.map, self.lane_position());
        scene.city.beside(here, [map[here.lane].left, map[here.lane].right][side].filter(|&lane| map[lane].drivable)?)
    }

    pub fn look_for_shortcuts(&mut self, scene: &Scene) {
        let here = self.lane_position();
        let known =
            self.shortcuts.is_some_and(|known| (known.lane, known.revision) == (here.lane, self.route_revision));
        // A chosen route or a detour is kept to, quick or not.
        if known
            || self.trip.kind != RouteKind::Quickest
            || !self.is_settled_in_lane()
            || !scene.traffic.ego_may_leave_lane(&scene.city)
        {
            return;
        }
        let time_s = |from: LanePosition| Some(scene.city.map.route(from, self.trip.destination())?.time_s);
        let sides_s = [0, 1].map(|side| self.lane_beside(scene, side).and_then(time_s));
        let own_s = sides_s.iter().any(Option::is_some).then(|| time_s(here)).flatten();
        let saved_s = sides_s.map(|side_s| Some(own_s? - side_s?));
        self.shortcuts = Some(Shortcuts { lane: here.lane, revision: self.route_revision, saved_s });
    }

    /// `None` unless `kind` is a change of lane that there is a lane, a route and the road for.
    pub fn lane_change(&self, scene: &Scene, kind: DriveMove) -> Option<LaneChange> {
        let side = [DriveMove::ChangeLeft, DriveMove::ChangeRight].iter().position(|&change| change == kind)?;
        let (here, speed_mps) = (self.lane_position(), self.vehicle.speed_mps);
        let shortcuts =
            self.shortcuts.filter(|known| (known.lane, known.revision) == (here.lane, self.route_revision))?;
        let route_s = shortcuts.saved_s[side]?;
        let needed_m = change_length_m(speed_mps) + scene.conditions.easy_stop_m(speed_mps);
        let ready = speed_mps > SLOWEST_CHANGE_MPS && self.is_settled_in_lane() && self.remaining_m() > needed_m;
        let there = self.lane_beside(scene, side).filter(|_| ready && scene.traffic.ego_may_leave_lane(&scene.city))?;
        let [from, to] = [here, there].map(|place| scene.city.map.pose(place));
        let [own_queue, side_queue] = [here, there].map(|place| f64::from(scene.traffic.slow_cars_ahead(place)));
        Some(LaneChange {
            there,
            left_m: from.direction.perp(&(to.position - from.position)),
            saves_s: route_s + QUEUED_CAR_S * (own_queue - side_queue),
            has_gap: scene.traffic.has_gap_for_ego(&scene.city, there),
        })
    }

    /// Plans the route from the new lane, which the car then closes on as it would on any offset.
    pub fn begin_change(&mut self, scene: &mut Scene, change: LaneChange, effects: &mut Effects) {
        self.reroute(scene, change.there, None, effects);
        self.on_course = self.trip.course.locate(&self.vehicle.pose, self.on_course.along_m, f64::MAX);
    }
}
