//! What tags and shapes make of a street.

use super::sketch::*;
use crate::citymap::import::{Extract, Imported, Options, Preview, import};
use crate::citymap::*;

/// A way from west to east with these tags, across a ring road that makes it drivable.
fn chord(tags: &str) -> Sketch {
    let mut sketch = Sketch::default();
    sketch.way(&[(-100, 0), (0, 0), (100, 0)], &format!("{tags} name=Chord"));
    sketch
        .way(&[(-100, 0), (-100, 80), (100, 80), (100, 0), (100, -80), (-100, -80), (-100, 0)], "highway=residential");
    sketch
}

/// The chord's lanes that run east, and those that run west.
fn lanes(map: &CityMap) -> [Vec<&Lane>; 2] {
    let on_chord = || map.lanes.iter().filter(|lane| map[lane.road].name == "Chord");
    [1.0, -1.0].map(|east| on_chord().filter(|lane| lane.path.start().direction.x * east > 0.0).collect())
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
        assert_eq!(lanes(&chord(tags).map()).map(|lanes| lanes.len()), expected, "{tags}");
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
        ("maxspeed=none", [130; 2]),
        ("maxspeed=RU:urban", [60; 2]),
        ("maxspeed=GB:nsl_single", [97; 2]),
        ("source:maxspeed=DE:zone:20", [20; 2]),
        ("maxspeed=50 maxspeed:backward=70", [50, 70]),
        ("maxspeed=signals maxspeed:advisory=10", [30; 2]),
    ] {
        let Imported { map, report, .. } = chord(&format!("highway=residential {tags}")).import();
        assert_eq!(lanes(&map).map(|lanes| (lanes[0].speed_limit_mps * 3.6).round() as i32), expected_kmh, "{tags}");
        assert_eq!(report.notes.warnings, [""; 0]);
    }
}

#[test]
fn odd_values_fall_back_to_the_default_with_a_warning() {
    let clean = chord("highway=residential").import().pack;
    for tag in ["maxspeed=fast", "maxspeed=0", "maxspeed=1e999", "lanes=-2", "lanes=900", "layer=up", "oneway=<b>"] {
        let Imported { pack, report, .. } = chord(&format!("highway=residential {tag}")).import();
        assert!(pack == clean, "{tag}");
        assert!(report.notes.warnings[0].starts_with(&format!("way/1: {}=", tag.split('=').next().unwrap())), "{tag}");
    }
}

#[test]
fn a_bollard_closes_a_street_unless_cars_may_pass() {
    for (tags, loops) in
        [("barrier=bollard", 2), ("barrier=gate access=private", 2), ("barrier=bollard motorcar=yes", 0)]
    {
        let mut sketch = chord("highway=residential");
        sketch.node((0, 0), tags);
        assert_eq!(
            sketch.map().junctions.iter().filter(|j| j.kind == JunctionKind::TurningLoop).count(),
            loops,
            "{tags}"
        );
    }
}

#[test]
fn no_road_is_drawn_across_a_missing_node() {
    let mut sketch = Sketch::default();
    sketch.way(&[(-200, 0), (-50, 0), (0, 0), (50, 0), (200, 0)], "highway=residential");
    let xml: Vec<String> =
        sketch.xml().lines().filter(|line| !line.starts_with("<node id='3'")).map(Into::into).collect();
    let map = import(&Extract::read(xml.concat().as_bytes()).unwrap(), Options::default()).unwrap().map;
    assert_eq!(map.lanes.len(), 4);
    assert!(map.lanes.iter().all(|lane| lane.path.project(at(&map, (0, 0))).distance_m > 49.0));
}

#[test]
fn streets_that_cross_without_a_node_pass_over_one_another() {
    for (tags, above) in [("bridge=yes", true), ("tunnel=yes", false), ("layer=-1", false), ("", true)] {
        let mut sketch = chord("highway=residential");
        sketch.way(&[(30, -200), (30, 200)], &format!("highway=primary name=Other {tags}"));
        let map = sketch.map();
        let z = |lane: &Lane| lane.path.pose_at(lane.path.project(at(&map, (30, 0))).along_m).z;
        let other = map.lanes.iter().find(|lane| map[lane.road].name == "Other").unwrap();
        assert!((z(other) - z(lanes(&map)[0][0])) * if above { 1.0 } else { -1.0 } >= LEVEL_M, "{tags}");
        assert!(other.path.length_m() > 380.0, "{tags}: no junction cuts it");
    }
}

#[test]
fn a_hairpin_is_widened_and_close_streets_are_moved_apart() {
    let mut hairpin = Sketch::default();
    hairpin.way(&[(0, 0), (150, 0), (153, 3), (150, 6), (0, 40)], "highway=residential");
    let mut close = Sketch::default();
    close.way(&[(0, 0), (300, 0)], "highway=primary oneway=yes lanes=3");
    close.way(&[(300, 6), (0, 6)], "highway=primary oneway=yes lanes=3");
    assert_eq!([hairpin, close].map(|sketch| sketch.map().lanes.len()), [2, 6]);
}

#[test]
fn the_driving_side_follows_the_country() {
    let xml = |[lon, lat]: [f64; 2]| {
        format!(
            "<osm><node id='1' lon='{lon}' lat='{lat}'/><node id='2' lon='{lon}' lat='{}'/>\
             <way id='1'><nd ref='1'/><nd ref='2'/><tag k='highway' v='road'/></way></osm>",
            lat + 0.001
        )
    };
    let left = [
        [-0.13, 51.5],
        [-6.26, 53.35],
        [114.17, 22.3],
        [103.85, 1.29],
        [36.82, -1.29],
        [174.76, -36.85],
        [14.51, 35.9],
    ];
    let right = [[1.86, 50.95], [114.06, 22.55], [126.98, 37.57], [-123.16, 49.26], [-5.35, 36.14], [179.9999, 66.0]];
    for (places, side) in [(&left[..], Side::Left), (&right[..], Side::Right)] {
        for &place in places {
            let map = import(&Extract::read(xml(place).as_bytes()).unwrap(), Options::default()).unwrap().map;
            assert_eq!(map.side, side, "{place:?}");
        }
    }
}

#[test]
fn a_box_crops_the_roads_at_its_edge() {
    let sketch = Sketch::crossroads("highway=primary", "highway=primary");
    let crop = |bbox: &str| sketch.import_with(Options { crop: Some(bbox.parse().unwrap()), side: None });
    let [low, high] = crop("-0.0005,-0.0005,0.0005,0.0005").unwrap().map.bounds();
    assert!((80.0..112.0).contains(&(high - low).max()));
    assert!(crop("1,1,1.01,1.01").err().unwrap().to_string().contains("the roads lie within --bbox -0.0013,"));
}

#[test]
fn a_name_stays_text_in_the_preview() {
    let mut sketch = Sketch::default();
    sketch.way(&[(0, 0), (100, 0)], "highway=residential name=</title><script>&");
    let svg = Preview(&sketch.map()).to_string();
    assert!(svg.contains("&lt;script&gt;&amp;") && !svg.contains("<script"));
}
