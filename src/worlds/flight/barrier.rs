//! The barrier that a user stands in the drone's way.

use super::course::{Course, CourseVariant};
use super::drone::Drone;
use super::free_space::FreeSpace;
use super::geometry::{Block, Bounds, DRONE_RADIUS_M, Obstacles, SAFE_CLEARANCE_M};
use super::moves::level_direction;
use super::route::ARRIVAL_RADIUS_M;

const SIZE_M: [f64; 3] = [2.8, 2.8, 6.0];
const AHEAD_M: f64 = 4.5;
const MAX_BARRIERS: usize = 12;

/// The next barrier and the variant of the course that includes it, or why there can be none here.
pub fn place(
    course: &Course,
    variant: &CourseVariant,
    barriers: &[Block],
    drone: Drone,
    reached: usize,
) -> Result<(Block, CourseVariant), String> {
    if barriers.len() >= MAX_BARRIERS {
        return Err(format!("A flight takes {MAX_BARRIERS} barriers. Reset to remove them."));
    }
    let ahead = drone.position + level_direction(drone.position, variant.checkpoints[reached]) * AHEAD_M;
    let block = Block { center: [ahead.x, ahead.y, SIZE_M[2] / 2.0], size: SIZE_M };
    let covers = |point| Bounds::from(&block).distance(point) < DRONE_RADIUS_M + SAFE_CLEARANCE_M;
    let refuse = |cause: String| Err(format!("A barrier here would {cause}. Try again further on."));
    let mut to_come = (reached..variant.checkpoints.len()).map(|index| (index + 1, variant.checkpoints[index]));
    if covers(drone.position) || covers(drone.rest_point()) {
        return refuse("cover the drone".into());
    }
    if let Some((number, _)) = to_come.clone().find(|&(_, checkpoint)| covers(checkpoint)) {
        return refuse(format!("cover checkpoint {number}"));
    }
    if ahead.x.abs() > course.size_m[0] / 2.0 || ahead.y.abs() > course.size_m[1] / 2.0 {
        return refuse("stand outside the arena".into());
    }
    if barriers.contains(&block) {
        return refuse("stand where one already does".into());
    }
    let obstacles = Obstacles::new(course.size_m, course.boxes.iter().chain(barriers).chain([&block]));
    let Ok(space) = FreeSpace::new(obstacles) else { return refuse("make the course too intricate".into()) };
    let cut_off = to_come.find(|&(_, checkpoint)| !space.connects(drone.rest_point(), checkpoint, ARRIVAL_RADIUS_M));
    match cut_off {
        Some((number, _)) => refuse(format!("close the only way to checkpoint {number}")),
        None => Ok((block, CourseVariant::new(space.into(), variant.start, variant.checkpoints.clone()))),
    }
}
