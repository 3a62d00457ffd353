//! What its shape and its place make of a street.

use super::sketch::*;
use crate::citymap::import::{Extract, Options, Preview, import};
use crate::citymap::*;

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
        let mut sketch = Sketch::chord("highway=residential");
        sketch.way(&[(30, -200), (30, 200)], &format!("highway=primary name=Other {tags}"));
        let map = sketch.map();
        let z = |lane: &Lane| lane.path.pose_at(lane.path.project(at(&map, (30, 0))).along_m).z;
        let other = map.lanes.iter().find(|lane| map[lane.road].name == "Other").unwrap();
        assert!((z(other) - z(chord_lanes(&map)[0][0])) * if above { 1.0 } else { -1.0 } >= LEVEL_M, "{tags}");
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
