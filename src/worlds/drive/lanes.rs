//! The lanes beside the driven car: whether it can change to one, and what that would gain.

use super::Drive;
use super::course::LANE_REACH_M;
use super::traffic::change_length_m;
use super::view::DriveMove;
use crate::citymap::{LaneId, LanePosition};
use crate::sim::Effects;

const SLOWEST_CHANGE_MPS: f64 = 3.0;
/// What each car ahead in a queue costs.
const QUEUED_CAR_S: f64 = 2.0;

/// How much sooner the destination is reached from the lanes to the left and right of `lane`; `None` if not at all.
/// Routing is too dear to repeat for every decision.
#[derive(Clone, Copy, Debug)]
pub struct Shortcuts {
    lane: LaneId,
    revision: u64,
    saved_s: [Option<f64>; 2],
}

#[derive(Clone, Copy, Debug)]
pub struct LaneChange {
    pub there: LanePosition,
    pub left_m: f64,
    /// Negative if it loses time.
    pub saves_s: f64,
    pub has_gap: bool,
}

impl Drive {
    fn lane_position(&self) -> LanePosition {
        let stage = self.trip.course.stage(self.place.along_m);
        LanePosition { lane: stage.lane, along_m: self.place.along_m - stage.start_m }
    }

    fn lane_beside(&self, side: usize) -> Option<LanePosition> {
        let (map, here) = (&self.city.map, self.lane_position());
        self.city.beside(here, [map[here.lane].left, map[here.lane].right][side].filter(|&lane| map[lane].drivable)?)
    }

    pub(super) fn is_settled_in_lane(&self) -> bool {
        self.place.in_lane && self.place.reach_m <= LANE_REACH_M && self.passing.is_none()
    }

    pub(super) fn look_for_shortcuts(&mut self) {
        let here = self.lane_position();
        let known = self.shortcuts.is_some_and(|known| (known.lane, known.revision) == (here.lane, self.revision));
        // A route that a person has chosen is kept to, quick or not.
        if known || self.trip.chosen || !self.is_settled_in_lane() || !self.traffic.guest_may_leave_lane(&self.city) {
            return;
        }
        let time_s = |from: LanePosition| Some(self.city.map.route(from, self.trip.destination())?.time_s);
        let sides_s = [0, 1].map(|side| self.lane_beside(side).and_then(time_s));
        let own_s = sides_s.iter().any(Option::is_some).then(|| time_s(here)).flatten();
        let saved_s = sides_s.map(|side_s| Some(own_s? - side_s?));
        self.shortcuts = Some(Shortcuts { lane: here.lane, revision: self.revision, saved_s });
    }

    /// `None` unless `kind` is a change of lane that there is a lane, a route and the road for.
    pub(super) fn lane_change(&self, kind: DriveMove) -> Option<LaneChange> {
        let side = [DriveMove::ChangeLeft, DriveMove::ChangeRight].iter().position(|&change| change == kind)?;
        let (here, speed_mps) = (self.lane_position(), self.car.speed_mps);
        let shortcuts = self.shortcuts.filter(|known| (known.lane, known.revision) == (here.lane, self.revision))?;
        let route_s = shortcuts.saved_s[side]?;
        let needed_m = change_length_m(speed_mps) + self.conditions.easy_stop_m(speed_mps);
        let ready = speed_mps > SLOWEST_CHANGE_MPS && self.is_settled_in_lane() && self.remaining_m() > needed_m;
        let there = self.lane_beside(side).filter(|_| ready && self.traffic.guest_may_leave_lane(&self.city))?;
        let [from, to] = [here, there].map(|place| self.city.map.pose(place));
        let [own_queue, side_queue] = [here, there].map(|place| f64::from(self.traffic.slow_cars_ahead(place)));
        Some(LaneChange {
            there,
            left_m: from.direction.perp(&(to.position - from.position)),
            saves_s: route_s + QUEUED_CAR_S * (own_queue - side_queue),
            has_gap: self.traffic.has_gap_for_guest(&self.city, there),
        })
    }

    /// Plans the route from the new lane, which the car then closes on as it would on any offset.
    pub(super) fn begin_change(&mut self, change: LaneChange, effects: &mut Effects) {
        self.reroute(change.there, None, effects);
        self.place = self.trip.course.place(&self.car.pose, self.place.along_m, f64::MAX);
    }
}
