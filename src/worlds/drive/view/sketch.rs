//! The streets round the car, from above.

use crate::citymap::{Pose, Vec2};
use crate::sim::{Shape, Sketch, rounded_point};
use crate::worlds::drive::body::HALF_LENGTH_M;
use crate::worlds::drive::car::Car;
use crate::worlds::drive::scene::Scene;

const SPAN_M: f64 = 100.0;
const LANE_WIDTH_M: f64 = 3.4;
const CAR_WIDTH_M: f64 = 1.8;

pub fn sketch_of(scene: &Scene, car: &Car) -> Sketch {
    let (map, centre) = (&scene.city.map, car.vehicle.pose.position);
    let is_near = |point: Vec2, reach_m: f64| (point - centre).norm() < SPAN_M + reach_m;
    let body = |colour, pose: &Pose| {
        let end =
            |side: f64| rounded_point(pose.position + pose.direction * side * (HALF_LENGTH_M - CAR_WIDTH_M / 2.0));
        Shape { colour, points_m: vec![end(-1.0), end(1.0)], width_m: CAR_WIDTH_M }
    };
    let turns = map.connector_ids().filter(|&turn| map[turn].drivable).map(|turn| &map[turn].path);
    let lanes = map.drivable_lanes().iter().map(|&lane| &map[lane].path).chain(turns);
    let lanes = lanes.filter(|path| is_near(path.pose_at(0.0).position, path.length_m())).map(|path| Shape {
        colour: "#2b3546",
        points_m: path.points().iter().map(|point| rounded_point(point.xy())).collect(),
        width_m: LANE_WIDTH_M,
    });
    let mut shapes: Vec<Shape> = lanes.collect();
    let ahead = (0..=SPAN_M as u32)
        .step_by(2)
        .map(|ahead_m| (car.on_course.along_m + f64::from(ahead_m)).min(car.trip.course.goal_m));
    let route = ahead.map(|along_m| rounded_point(car.trip.course.pose(along_m).position));
    shapes.push(Shape { colour: "#2f6f8a", points_m: route.collect(), width_m: 1.0 });
    for id in scene.traffic.ids().filter(|&id| is_near(scene.traffic.pose(id).position, 0.0)) {
        let pose = scene.traffic.pose(id);
        shapes.push(if scene.traffic.is_cyclist(id) {
            Shape::disc("#a8e86a", pose.position.into(), 0.6)
        } else {
            body("#9aa8bb", pose)
        });
    }
    let people = scene.people.pedestrians.iter().filter(|person| is_near(person.pose.position, 0.0));
    shapes.extend(people.map(|person| Shape::disc("#ffcd70", person.pose.position.into(), 0.5)));
    shapes.push(body("#5ee0ff", &car.vehicle.pose));
    Sketch { centre_m: centre.into(), span_m: SPAN_M, shapes }
}
