use rand::RngExt;

use super::*;
use crate::sim::seeded_rng;

const SETTINGS: FlightSettings = FlightSettings { max_requests: 150, min_confidence: 0.12, max_holds: 6 };

fn course_text(start: [f64; 3], checkpoints: &[[f64; 3]], boxes: &[([f64; 3], [f64; 3])]) -> String {
    let head = format!("world = 'flight'\nsize_m = [38, 38, 13]\nstart = {start:?}\ncheckpoints = {checkpoints:?}\n");
    boxes.iter().fold(head, |text, (center, size)| format!("{text}[[boxes]]\ncenter = {center:?}\nsize = {size:?}\n"))
}

fn course(text: &str) -> Arc<Course> {
    Arc::new(Course::parse(text.as_bytes()).unwrap())
}

fn flight(text: &str, assist: Assist) -> Flight {
    Flight::new(&course(text), &SETTINGS, 0, assist).unwrap()
}

fn assert_rules_finishes(course: &Arc<Course>, seed: u64, text: &str) -> Flight {
    let mut flight = Flight::new(course, &SETTINGS, seed, Assist::Guarded).unwrap();
    let mut effects = Effects::default();
    while !flight.is_complete() {
        if flight.command.is_none() {
            let situation = flight.situation();
            flight.apply(&situation, situation.by_rules().id(), None, &mut effects).unwrap();
        }
        flight.step(&mut effects);
        let healthy = !flight.collided() && flight.holds_in_a_row < 3 && flight.steps < 300 * 30;
        assert!(healthy, "seed {seed}, step {}: {:?}\n{text}", flight.steps, flight.situation());
    }
    flight
}

fn random_course(seed: u64) -> String {
    let mut rng = seeded_rng(seed, 7);
    let mut between = |low: f64, high: f64| rounded(rng.random_range(low..high));
    let boxes: Vec<_> = (0..4 + seed % 37)
        .map(|index| {
            let (x, y, height) = (between(-17.0, 17.0), between(-17.0, 17.0), between(2.0, 18.0));
            match index % 5 {
                0 => ([x, y, height / 2.0], [between(8.0, 36.0), between(0.2, 2.0), height]),
                1 => ([x, y, height / 2.0], [between(0.2, 2.0), between(8.0, 36.0), height]),
                2 => ([x, y, between(3.0, 11.0)], [between(3.0, 16.0), between(3.0, 16.0), between(0.3, 3.0)]),
                _ => ([x, y, height / 2.0], [between(1.0, 6.0), between(1.0, 6.0), height]),
            }
        })
        .collect();
    let points: Vec<_> = (0..5).map(|_| [between(-18.0, 18.0), between(-18.0, 18.0), between(0.3, 12.0)]).collect();
    course_text(points[0], &points[1..], &boxes)
}

#[test]
fn rules_finishes_200_random_courses_without_a_collision() {
    let count = std::env::var("RANDOM_COURSES").map_or(200, |count| count.parse().unwrap());
    let courses = (0..).map(|seed| (seed, random_course(seed))).map(|(seed, text)| (seed, course(&text), text));
    for (seed, course, text) in courses.filter(|(_, course, _)| course.problems.is_empty()).take(count) {
        assert_rules_finishes(&course, seed % 3, &text);
    }
}

#[test]
fn rules_finishes_the_bundled_courses_on_every_seed() {
    let bundled = [
        include_str!("../../../maps/yard.toml"),
        include_str!("../../../maps/dead_end.toml"),
        include_str!("../../../maps/window.toml"),
        include_str!("../../../maps/towers.toml"),
    ];
    for text in bundled {
        let course = course(text);
        let distances: Vec<f64> = (0..10).map(|seed| assert_rules_finishes(&course, seed, text).distance_m).collect();
        assert!(distances[1..].iter().all(|&distance| distance != distances[0]), "seeds vary the course");
    }
    let seconds = assert_rules_finishes(&course(bundled[0]), 0, "").steps / 30;
    assert!((20..40).contains(&seconds), "the yard took {seconds} s");
}

#[test]
fn a_gap_is_flyable_down_to_the_drone_and_its_clearance() {
    let wall_with_gap = |gap: f64| {
        let halves = [-1.0, 1.0].map(|side| ([0.0, 7.3 + side * (20.0 + gap / 2.0), 6.5], [3.0, 40.0, 13.0]));
        course_text([-10.0, -5.0, 2.0], &[[10.0, -9.0, 8.0]], &halves)
    };
    for gap in [1.6, 1.61, 1.75, 2.4] {
        assert_rules_finishes(&course(&wall_with_gap(gap)), 0, &wall_with_gap(gap));
    }
    assert!(course(&wall_with_gap(1.55)).problems[0].contains("checkpoint 1 (`checkpoints[0]`) cannot be reached"));
}

#[test]
fn a_drone_close_to_a_wall_or_the_ground_is_not_trapped() {
    for start in [[-1.65, 0.0, 2.0], [-1.75, 0.0, 2.0], [-1.7, 0.0, 0.25], [-18.35, 18.35, 12.35]] {
        let text = course_text(start, &[[10.0, 0.0, 2.0]], &[([0.0, 0.0, 6.5], [2.0, 30.0, 13.0])]);
        assert_rules_finishes(&course(&text), 0, &text);
    }
}

#[test]
fn assist_decides_whether_a_collision_is_offered_and_happens() {
    let text = course_text([-3.0, 0.0, 2.0], &[[10.0, 0.0, 2.0]], &[([0.0, 0.0, 3.0], [2.0, 10.0, 6.0])]);
    for (assist, happens) in [(Assist::Guarded, false), (Assist::Open, true)] {
        let (mut flight, mut effects) = (flight(&text, assist), Effects::default());
        let situation = flight.situation();
        let advance = &situation.candidates()[0];
        assert_eq!((advance.offered, advance.risk.as_deref(), situation.blocked), (happens, Some("collides"), true));
        assert_eq!(flight.apply(&situation, "advance", None, &mut effects).is_ok(), happens);
        let collided = (0..35).any(|_| {
            flight.step(&mut effects);
            flight.collided()
        });
        assert_eq!(collided, happens);
    }
}

#[test]
fn a_move_ends_where_it_was_predicted_to() {
    let (mut flight, mut effects) =
        (flight(include_str!("../../../maps/yard.toml"), Assist::Guarded), Effects::default());
    for choice in ["climb", "veer_left", "slide_right"] {
        let situation = flight.situation();
        let predicted = situation.moves.iter().find(|option| option.id.id() == choice).unwrap().endpoint;
        flight.apply(&situation, choice, Some(0.12), &mut effects).unwrap();
        (0..35).for_each(|_| flight.step(&mut effects));
        assert_eq!(rounded_point(flight.drone.rest_point()), predicted);
    }
}

#[test]
fn a_barrier_is_refused_where_it_would_cover_a_checkpoint_or_close_the_way() {
    let add =
        |text: &str| flight(text, Assist::Guarded).command(FlightCommand::AddBarrier, true, &mut Effects::default());
    assert!(add(&course_text([0.0, 0.0, 2.0], &[[5.0, 0.0, 2.0]], &[])).unwrap_err().contains("cover checkpoint 1"));
    let tunnel = [
        ([0.0, 11.0, 6.5], [6.0, 19.0, 13.0]),
        ([0.0, -11.0, 6.5], [6.0, 19.0, 13.0]),
        ([0.0, 0.0, 9.0], [6.0, 4.0, 8.0]),
    ];
    assert!(add(&course_text([-5.0, 0.0, 2.0], &[[9.0, 0.0, 2.0]], &tunnel)).unwrap_err().contains("only way"));
    assert_eq!(add(&course_text([-9.0, 0.0, 2.0], &[[9.0, 0.0, 2.0]], &[])), Ok(()));
}

#[test]
fn a_course_that_cannot_be_used_says_why() {
    let wall = [([0.0, 0.0, 3.0], [2.0, 10.0, 6.0])];
    assert!(course(&course_text([1.2, 0.0, 2.0], &[[9.0, 0.0, 2.0]], &wall)).problems[0].contains("`start`"));
    assert!(course(&course_text([9.0, 0.0, 2.0], &[[0.5, 0.0, 2.0]], &wall)).problems[0].contains("inside `boxes[0]`"));
    let outside = Course::parse(course_text([9.0, 0.0, 2.0], &[[0.0, 25.0, 2.0]], &[]).as_bytes()).err().unwrap();
    assert_eq!(outside.to_string(), "`checkpoints[0][1]`: 25 is out of range; use -19 to 19");
    let laps: Vec<_> = (0..30).map(|lap| [if lap % 2 == 0 { 17.0 } else { -17.0 }, 0.0, 2.0]).collect();
    let check = Flight::check_map(&course(&course_text([0.0, 0.0, 2.0], &laps, &[])), &SETTINGS);
    assert!(check.problems[0].contains("in the 300 s allowed"), "{check:?}");
}
