//! What the driver can see: nothing beyond the weather's range, behind a wall or behind a parked car.

use super::Drive;
use super::body::{HALF_LENGTH_M, crosses};
use crate::citymap::{CityMap, LEVEL_M, Pose, Vec2};

const EYE_HEIGHT_M: f64 = 1.2;

/// Whether a wall at eye height stands between two points on the ground.
pub fn wall_between(map: &CityMap, from: Vec2, to: Vec2) -> bool {
    let ray = to - from;
    let blocks = |(a, b): (&Vec2, &Vec2)| {
        ray.perp(&(a - from)) * ray.perp(&(b - from)) < 0.0 && (b - a).perp(&(from - a)) * (b - a).perp(&(to - a)) < 0.0
    };
    let standing = map.buildings_within(from, to).filter(|building| building.base_m < EYE_HEIGHT_M);
    let mut rings =
        standing.flat_map(|building| std::iter::once(&building.footprint.outline).chain(&building.footprint.holes));
    rings.any(|ring| ring.0.iter().zip(ring.0[1..].iter().chain(&ring.0[..1])).any(blocks))
}

impl Drive {
    pub(super) fn sees(&self, target: &Pose) -> bool {
        let (eye, point) = (&self.car.pose, target.position);
        if (point - eye.position).norm() > self.conditions.sight_m {
            return false;
        }
        if eye.z.abs().max(target.z.abs()) > 0.5 {
            // A tunnel hides all but its own road, and from a bridge the view is free.
            return eye.z.min(target.z) > -LEVEL_M
                || (eye.z - target.z).abs() < 2.0 * LEVEL_M && eye.z.max(target.z) < 0.0;
        }
        !self.parked_cars(eye.position, point, 0.0).any(|(_, parked)| crosses(parked, eye.position, point))
            && !wall_between(&self.city.map, eye.position, point)
    }

    /// Either end will do.
    pub(super) fn sees_car(&self, car: usize) -> bool {
        let pose = self.traffic.pose(car);
        let end = |ahead_m: f64| Pose { position: pose.position + pose.direction * ahead_m, ..*pose };
        self.sees(&end(-HALF_LENGTH_M)) || self.sees(&end(HALF_LENGTH_M))
    }

    /// Those that may be within `reach_m` of the box that two points span.
    pub(super) fn parked_cars(&self, a: Vec2, b: Vec2, reach_m: f64) -> impl Iterator<Item = (usize, &Pose)> {
        let percent = self.settings.parked_percent;
        (percent > 0).then(|| self.city.streets().parked(a, b, reach_m, percent)).into_iter().flatten()
    }
}
