//! Which way a car with nowhere to go turns.

use rand::RngExt;

use super::state::Traffic;
use crate::citymap::{ConnectorId, LaneId, RoadClass, Vec2};
use crate::worlds::drive::city::City;

impl Traffic {
    pub(super) fn any_exit(&mut self, city: &City, lane: LaneId) -> ConnectorId {
        self.pick_exit(city, city.drivable_exits(lane), |_, _| true).expect("a drivable lane has an exit")
    }

    /// A cyclist keeps to the kerb lanes of town streets where there is the choice.
    pub(super) fn exit_for(&mut self, city: &City, id: usize, lane: LaneId) -> ConnectorId {
        let suits = |_: &Self, exit: ConnectorId| suits_cyclists(city, city.map[exit].to);
        let preferred = self.is_cyclist(id).then(|| self.pick_exit(city, city.drivable_exits(lane), suits)).flatten();
        preferred.unwrap_or_else(|| self.any_exit(city, lane))
    }

    /// A weighted draw among those of `exits` that are `open`.
    pub(super) fn pick_exit(
        &mut self,
        city: &City,
        exits: impl Iterator<Item = ConnectorId> + Clone,
        open: impl Fn(&Self, ConnectorId) -> bool,
    ) -> Option<ConnectorId> {
        let draw: f64 = self.rng.random();
        let end_of = |lane: LaneId| city.map[lane].path.points().last().map_or(Vec2::zeros(), |point| point.xy());
        let weight = |exit: ConnectorId| {
            let strays = self.home.is_some_and(|(centre, radius_m)| {
                let from_home_m = |lane| (end_of(lane) - centre).norm();
                from_home_m(city.map[exit].to) > radius_m.max(from_home_m(city.map[exit].from))
            });
            let jammed = self.queues.queue_length(city.map[exit].to) > city.capacity(city.map[exit].to) / 2 + 1;
            city.appeal(exit) * if strays || jammed { 0.1 } else { 1.0 }
        };
        let exits = exits.filter(|&exit| open(self, exit));
        let mut left = draw * exits.clone().map(weight).sum::<f64>();
        let drawn = exits.clone().find(|&exit| {
            left -= weight(exit);
            left < 0.0
        });
        drawn.or_else(|| exits.last())
    }
}

pub(super) fn suits_cyclists(city: &City, lane: LaneId) -> bool {
    let road = &city.map[city.map[lane].road];
    road.class <= RoadClass::Primary && !road.tunnel && road.lanes[0] == lane
}
