//! The paved area of a junction.

use geo::{Area, LineString, Polygon, Simplify};

use super::outlines::coord;
use crate::citymap::import::layout::{JunctionShape, Layout, Role};
use crate::citymap::{Path, Pose, Surface, Vec2, left_of};

/// Smaller gaps between connectors are paved over.
const SMALLEST_ISLAND_M2: f64 = 20.0;
const STEP_M: f64 = 2.0;

/// The band `half_width_m` to each side of a run of positions with their directions, anticlockwise.
pub fn ribbon(line: &[(Vec2, Vec2)], half_width_m: f64) -> Polygon {
    let edge =
        |left_m: f64| line.iter().map(move |&(position, direction)| coord(position + left_of(direction) * left_m));
    Polygon::new(edge(-half_width_m).chain(edge(half_width_m).rev()).collect(), Vec::new())
}

pub fn junction_surfaces(layout: &Layout, shape: &JunctionShape) -> Vec<Surface> {
    let mut bands: Vec<(Vec<Pose>, f64)> = Vec::new();
    for connector in &shape.connectors {
        let width_m = layout.network.profile(shape.movements[connector.movement].entry()).lane_width_m();
        bands.push((
            connector.path.poses(-0.05, connector.path.length_m() + 0.05, STEP_M).collect(),
            width_m / 2.0 + 0.05,
        ));
    }
    for arm in shape.nodes.iter().flat_map(|&node| layout.arms(node)) {
        let street = &layout.streets[arm.link];
        let reach_m = match (street.role, &street.centre) {
            (Role::Road, _) => street.setback_m[arm.direction] + 0.05,
            (_, Some(centre)) if arm.direction == 0 => centre.length_m(),
            _ => continue,
        };
        let steps = (reach_m / (2.0 * STEP_M)).ceil();
        let poses = (0..=steps as u32).filter_map(|n| layout.centre_pose(arm, reach_m * f64::from(n) / steps));
        if reach_m > 0.5 {
            bands.push((poses.collect(), layout.network.profile(arm).half_width_m()));
        }
    }
    let polygon = |(poses, half_width_m): &(Vec<Pose>, f64)| {
        let mut line: Vec<_> = poses.iter().map(|pose| (pose.position, pose.direction)).collect();
        let end = line.pop();
        line.dedup_by(|next, kept| next.1.dot(&kept.1) > 0.999_99);
        line.extend(end);
        ribbon(&line, *half_width_m)
    };
    let poses = || bands.iter().flat_map(|(poses, _)| poses);
    let level = poses().all(|pose| pose.z == 0.0);
    let height = |point: Vec2| {
        let distance = |pose: &&Pose| (pose.position - point).norm_squared();
        if level { 0.0 } else { poses().min_by(|a, b| distance(a).total_cmp(&distance(b))).map_or(0.0, |pose| pose.z) }
    };
    let path = |ring: &LineString| {
        let corners = ring.simplify(0.04).into_iter().map(|corner| Vec2::new(corner.x, corner.y));
        let mut points: Vec<_> = corners.map(|corner| corner.push(height(corner))).collect();
        // Storage drops points that lie very close, which must not cost the ring its last one.
        let first = points.pop()?;
        points.dedup_by(|next, kept| (*next - *kept).xy().norm() < 0.05 || (*next - first).xy().norm() < 0.05);
        points.push(first);
        Path::new(points).filter(|path| path.points().len() > 3)
    };
    let is_island =
        |ring: &&LineString| Polygon::new((*ring).clone(), Vec::new()).unsigned_area() >= SMALLEST_ISLAND_M2;
    let surface = |paved: &Polygon| {
        let islands = paved.interiors().iter().filter(is_island).filter_map(path).collect();
        Some(Surface { outline: path(paved.exterior())?, islands })
    };
    geo::unary_union(&bands.iter().map(polygon).collect::<Vec<_>>()).iter().filter_map(surface).collect()
}
