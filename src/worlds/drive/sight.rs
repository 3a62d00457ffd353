//! What a driver can see.

use super::body::{crosses, wall_between};
use super::city::City;
use crate::citymap::{LEVEL_M, Pose, Vec2};

#[derive(Clone, Copy)]
pub struct Sight<'a> {
    pub city: &'a City,
    pub range_m: f64,
    pub parked_percent: u32,
}

impl<'a> Sight<'a> {
    /// Nothing can be seen beyond the weather's range, behind a wall or behind a parked car.
    pub fn is_visible(&self, eye: &Pose, target: &Pose) -> bool {
        let point = target.position;
        if (point - eye.position).norm() > self.range_m {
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

    /// The parked cars that may be within `reach_m` of the box that two points span.
    pub fn parked_cars(self, a: Vec2, b: Vec2, reach_m: f64) -> impl Iterator<Item = (usize, &'a Pose)> {
        let percent = self.parked_percent;
        (percent > 0).then(|| self.city.streets().parked(a, b, reach_m, percent)).into_iter().flatten()
    }
}
