//! What tags make of a street: who may use it, in which lanes, and how fast.

use super::sketch::*;
use crate::citymap::import::{Extract, Imported, Options, import};
use crate::citymap::*;

/// The number of lanes that run east and west on a primary road with these tags.
fn lane_counts(tags: &str, side: Side) -> [usize; 2] {
    let imported =
        Sketch::chord(&format!("highway=primary {tags}")).import_with(Options { crop: None, side: Some(side) });
    chord_lanes(&imported.unwrap().map).map(|lanes| lanes.len())
}

#[test]
fn access_direction_and_lane_tags_give_the_lanes() {
    for (tags, expected) in [
        ("highway=residential", [1, 1]),
        ("highway=Residential oneway=YES", [1, 0]),
        ("highway=primary oneway=-1 lanes=2", [0, 2]),
        ("highway=motorway", [2, 0]),
        ("highway=motorway oneway=no lanes=2", [1, 1]),
        ("highway=primary lanes=3 lanes:backward=2", [1, 2]),
        ("highway=primary lanes=5 lanes:both_ways=1", [2, 2]),
        ("highway=primary lanes=1.5", [1, 1]),
        ("highway=primary oneway=yes lanes=2;3", [2, 0]),
        ("highway=residential oneway:bicycle=yes access=destination", [1, 1]),
        ("highway=residential access=no motorcar=yes", [1, 1]),
        ("highway=service", [1, 1]),
        ("highway=residential access=yes motor_vehicle=private", [0, 0]),
        ("highway=residential access=no bus=yes", [0, 0]),
        ("highway=primary oneway=reversible", [0, 0]),
        ("highway=service service=driveway", [0, 0]),
        ("highway=residential area=yes", [0, 0]),
        ("highway=footway", [0, 0]),
    ] {
        assert_eq!(chord_lanes(&Sketch::chord(tags).map()).map(|lanes| lanes.len()), expected, "{tags}");
    }
}

#[test]
fn speed_limits_are_read_in_their_units() {
    for (tags, expected_kmh) in [
        ("maxspeed=50", [50; 2]),
        ("maxspeed=25~mph", [40; 2]),
        ("maxspeed=25MPH", [40; 2]),
        ("maxspeed=60~km/h", [60; 2]),
        ("maxspeed=10~knots", [19; 2]),
        ("maxspeed=50;20", [20; 2]),
        ("maxspeed=walk", [7; 2]),
        ("maxspeed=RU:urban", [60; 2]),
        ("maxspeed=GB:nsl_single", [97; 2]),
        ("source:maxspeed=DE:zone:20", [20; 2]),
        ("maxspeed=50 maxspeed:backward=70", [50, 70]),
        ("maxspeed=signals maxspeed:advisory=10", [30; 2]),
    ] {
        let Imported { map, report, .. } = Sketch::chord(&format!("highway=residential {tags}")).import();
        assert_eq!(
            chord_lanes(&map).map(|lanes| (lanes[0].speed_limit_mps * 3.6).round() as i32),
            expected_kmh,
            "{tags}"
        );
        assert_eq!(report.notes.warnings, [""; 0]);
    }
}

#[test]
fn odd_values_fall_back_to_the_default_with_a_warning() {
    let clean = Sketch::chord("highway=residential").import().pack;
    for tag in ["maxspeed=fast", "maxspeed=0", "maxspeed=1e999", "lanes=-2", "lanes=900", "layer=up", "oneway=<b>"] {
        let Imported { pack, report, .. } = Sketch::chord(&format!("highway=residential {tag}")).import();
        assert!(pack == clean, "{tag}");
        assert!(report.notes.warnings[0].starts_with(&format!("way/1: {}=", tag.split('=').next().unwrap())), "{tag}");
    }
}

#[test]
fn the_most_specific_tag_for_cars_decides_each_direction() {
    for (tags, expected) in [
        ("oneway:motor_vehicle=yes", [1, 0]),
        ("oneway:motorcar=-1 oneway=yes", [0, 1]),
        ("oneway=yes oneway:motorcar=no", [1, 1]),
        ("oneway:hgv=yes hgv=no", [1, 1]),
        ("oneway=reversible oneway:motor_vehicle=yes", [1, 0]),
        ("motor_vehicle:forward=no", [0, 1]),
        ("access:backward=private lanes=4", [2, 0]),
        ("vehicle=no motor_vehicle:forward=yes", [1, 0]),
        ("vehicle:forward=no motorcar=yes", [1, 1]),
        ("motorcar=no motor_vehicle:forward=yes", [0, 0]),
        ("oneway=yes motorcar=yes", [1, 0]),
        ("oneway=yes motorcar:backward=yes", [1, 1]),
        ("oneway=yes vehicle:forward=no", [0, 0]),
        ("motor_vehicle=delivery", [0, 0]),
        ("motor_vehicle=delivery;destination", [1, 1]),
        ("access=no motor_vehicle=unknown", [0, 0]),
    ] {
        assert_eq!(lane_counts(tags, Side::Right), expected, "{tags}");
    }
}

#[test]
fn cars_get_no_lane_that_is_reserved_for_others() {
    for (tags, expected) in [
        ("oneway=yes oneway:bus=no lanes=2 lanes:backward=1 lanes:bus:backward=1", [1, 0]),
        ("oneway=yes lanes=3 lanes:psv:backward=1", [2, 0]),
        ("oneway=yes oneway:psv=no lanes=2", [1, 0]),
        ("oneway=yes oneway:bus=no lanes=2 lanes:bus=1", [1, 0]),
        ("oneway=yes lanes=2 busway:left=opposite_lane", [1, 0]),
        ("oneway=-1 lanes=3 busway=opposite_lane", [0, 2]),
        ("oneway=yes oneway:bus=no lanes=3 busway:left=lane", [2, 0]),
        ("oneway=yes lanes=1 busway:left=opposite_lane", [1, 0]),
        ("oneway=yes lanes=3 busway=lane", [2, 0]),
        ("oneway=yes lanes=3 lanes:bus=1 bus:lanes=||designated busway:right=lane", [2, 0]),
        ("oneway=yes lanes=3 motor_vehicle:lanes=no|yes|no", [1, 0]),
        ("oneway=yes lanes=2 vehicle:lanes=yes|no|yes bicycle:lanes=|designated|", [2, 0]),
        ("oneway=yes lanes=2 bus:lanes=|designated motorcar:lanes=yes|yes", [2, 0]),
        ("oneway=yes lanes=2 hgv:lanes=no|designated bus:lanes=yes|yes", [2, 0]),
        ("oneway=yes lanes=2 lanes:bus=2", [2, 0]),
        ("oneway=yes lanes=1 lanes:psv=1 psv:lanes=designated", [0, 0]),
        ("lanes=4 busway=lane", [1, 1]),
        ("lanes=6 lanes:bus=2", [2, 2]),
        ("lanes=4 busway:right=lane", [1, 2]),
        ("lanes=2 busway:right=lane", [1, 1]),
        ("lanes=3 lanes:bus:backward=1", [1, 1]),
        ("lanes=2 lanes:bus:backward=1", [1, 0]),
        ("lanes=5 psv:lanes:forward=yes|yes|designated", [2, 2]),
        ("lanes=4 bus:lanes=designated|||", [2, 1]),
        ("busway:both=lane", [1, 1]),
    ] {
        assert_eq!(lane_counts(tags, Side::Right), expected, "{tags}");
    }
    assert_eq!(lane_counts("lanes=4 busway:right=lane", Side::Left), [2, 1]);
}

#[test]
fn a_barrier_stops_cars_unless_it_is_known_to_let_them_through() {
    for (tags, is_cut) in [
        ("barrier=bollard", true),
        ("barrier=sump_buster", true),
        ("barrier=kissing_gate", true),
        ("barrier=kissing_gate access=yes", true),
        ("barrier=never_heard_of_it", true),
        ("barrier=gate;bollard", true),
        ("barrier=gate access=private", true),
        ("barrier=gate locked=yes access=destination", true),
        ("barrier=lift_gate access=yes motor_vehicle=delivery", true),
        ("barrier=height_restrictor maxheight=1.5", true),
        ("barrier=kerb", true),
        ("barrier=kerb kerb=lowered", false),
        ("barrier=bollard motorcar=yes", false),
        ("barrier=gate access=no motor_vehicle=yes", false),
        ("barrier=gate locked=no", false),
        ("barrier=cattle_grid", false),
        ("barrier=toll_booth", false),
    ] {
        let mut sketch = Sketch::chord("highway=residential");
        sketch.node((0, 0), tags);
        let Imported { map, report, .. } = sketch.import();
        let dead_ends = map.junctions.iter().filter(|junction| junction.kind == JunctionKind::TurningLoop).count();
        assert_eq!((dead_ends == 2, lists(&report.notes.dropped, "barrier", "node/2")), (is_cut, is_cut), "{tags}");
    }
}

#[test]
fn a_speed_limit_is_the_law_of_its_region_or_is_listed_as_guessed() {
    for (tags, expected_kmh, is_guess) in [
        ("highway=residential maxspeed:type=BE-BRU:urban", 30, false),
        ("highway=primary maxspeed=BE-VLG:rural", 70, false),
        ("highway=primary source:maxspeed=BE-WAL:rural", 90, false),
        ("highway=primary zone:traffic=DE:rural", 100, false),
        ("highway=primary maxspeed=GB-WLS:nsl_restricted", 32, false),
        ("highway=primary maxspeed=UK:zone20", 32, false),
        ("highway=primary maxspeed=BE-VLG:zone30", 30, false),
        ("highway=primary maxspeed=70 maxspeed:type=XX:urban", 70, false),
        ("highway=primary maxspeed=BE:urban", 50, true),
        ("highway=primary maxspeed=XX:urban", 50, true),
        ("highway=primary maxspeed=US-CA:urban", 48, true),
        ("highway=primary maxspeed:backward=70", 50, true),
        ("highway=living_street maxspeed=none", 20, true),
        ("highway=residential maxspeed=none", 30, true),
        ("highway=motorway maxspeed=none", 130, true),
    ] {
        let Imported { map, report, .. } = Sketch::chord(tags).import();
        let kmh = (chord_lanes(&map)[0][0].speed_limit_mps * 3.6).round() as i32;
        assert_eq!((kmh, lists(&report.notes.guessed, "speed limits", "way/1")), (expected_kmh, is_guess), "{tags}");
    }
}

#[test]
fn a_national_code_means_the_local_law_in_a_region_that_has_its_own() {
    for (lon, lat, expected_mph) in [(-3.6, 52.3, 20), (-1.9, 52.5, 30)] {
        let xml = format!(
            "<osm><node id='1' lon='{lon}' lat='{lat}'/><node id='2' lon='{lon}' lat='{lat}01'/><way id='1'><nd ref='1'/>\
             <nd ref='2'/><tag k='highway' v='road'/><tag k='maxspeed:type' v='GB:nsl_restricted'/></way></osm>"
        );
        let map = import(&Extract::read(xml.as_bytes()).unwrap(), Options::default()).unwrap().map;
        assert_eq!((map.lanes[0].speed_limit_mps / 0.447).round() as i32, expected_mph);
    }
}

#[test]
fn other_assumptions_are_listed_as_guessed() {
    let mut sketch = Sketch::chord("highway=primary access=destination oneway:conditional=yes~@~(07:00-09:00)");
    sketch.node((0, 0), "barrier=gate");
    sketch.way(&[(100, 0), (200, 0)], "highway=primary maxspeed=50");
    sketch.way(&[(200, 0), (220, 0)], "highway=primary maxspeed=20");
    let guessed = sketch.import().report.notes.guessed;
    for (words, element) in [("local", "way/1"), ("certain times", "way/1"), ("gates", "node/2"), ("short", "way/4")] {
        assert!(lists(&guessed, words, element), "{words}: {guessed:?}");
    }
}
