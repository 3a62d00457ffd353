//! Which way a car with nowhere to go turns.

use rand::RngExt;

use super::state::Traffic;
use crate::citymap::{ConnectorId, LaneId, RoadClass, Vec2};
use crate::worlds::drive::city::{City, LaneNode, Section};

impl Traffic {
    /// Gives a car the claim for its last leg, and picks its way out of the next lane.
    pub(super) fn grant_and_go_on(&mut self, city: &City, id: usize) {
        let last = self.queues.last_leg(id).section;
        let node = city.node_after(last.node, last.exit).unwrap_or(city.map[last.exit].to.into());
        let exit = self.exit_for(city, id, node);
        self.grant(id, Section { node, ..city.section(exit, last.end_m) });
    }

    pub(super) fn any_exit(&mut self, city: &City, node: LaneNode) -> ConnectorId {
        self.pick_exit(city, city.exits(node), |_, _| true).expect("a drivable lane has an exit")
    }

    /// A cyclist keeps to the kerb lanes of town streets where there is the choice.
    pub(super) fn exit_for(&mut self, city: &City, id: usize, node: LaneNode) -> ConnectorId {
        let suits = |_: &Self, exit: ConnectorId| suits_cyclists(city, city.map[exit].to);
        let preferred = self.is_cyclist(id).then(|| self.pick_exit(city, city.exits(node), suits)).flatten();
        preferred.unwrap_or_else(|| self.any_exit(city, node))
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
