use super::sketch::*;
use crate::citymap::*;

fn square(x: i32, y: i32, side: i32) -> [Place; 5] {
    [(x, y), (x, y + side), (x + side, y + side), (x + side, y), (x, y)]
}

fn street(tags: &str) -> Sketch {
    let mut sketch = Sketch::default();
    sketch.way(&[(-100, 0), (0, 0), (100, 0)], &format!("highway=residential {tags}"));
    sketch
}

#[test]
fn building_heights_come_from_metres_feet_or_storeys() {
    for (tags, expected_m) in [
        ("building=yes height=12.13~m building:levels=9", [0.0, 12.13]),
        ("building=yes height=7'4\"", [0.0, 2.24]),
        ("building=yes building:levels=4 building:min_level=1", [3.0, 12.0]),
        ("building=house height=tall", [0.0, 6.0]),
        ("building=roof", [4.5, 5.0]),
    ] {
        let mut sketch = street("");
        sketch.way(&square(0, 20, 10), tags);
        sketch.way(&square(0, 20, 5), "building:part=yes");
        sketch.way(&square(30, 20, 5), "building=no");
        assert_eq!(
            sketch.map().buildings.iter().map(|b| [b.base_m, b.height_m]).collect::<Vec<_>>(),
            [expected_m],
            "{tags}"
        );
    }
}

#[test]
fn a_courtyard_is_assembled_from_open_ways_in_any_order() {
    let mut sketch = street("");
    let inner = sketch.way(&square(10, 30, 10), "");
    let halves = [[(0, 20), (0, 50), (30, 50)], [(0, 20), (30, 20), (30, 50)]].map(|half| sketch.way(&half, ""));
    sketch.relation(
        &[("way", halves[1], "outer"), ("way", inner, "inner"), ("way", halves[0], "")],
        "type=multipolygon building=yes",
    );
    sketch.way(&square(-60, 20, 30), "natural=water");
    let map = sketch.map();
    let footprint = &map.buildings[0].footprint;
    assert_eq!((footprint.outline.0.len(), footprint.holes.len(), map.areas[0].kind), (4, 1, AreaKind::Water));
}

#[test]
fn a_street_through_a_building_cuts_it_and_a_tunnel_does_not() {
    for (tags, parts) in [("tunnel=building_passage", 2), ("tunnel=yes", 1)] {
        let mut sketch = street(tags);
        sketch.way(&square(-15, -15, 30), "building=yes");
        assert_eq!(sketch.map().buildings.len(), parts, "{tags}");
    }
}

#[test]
fn roadside_tags_follow_the_kerb_and_crossings_span_the_street() {
    let mut sketch = street("sidewalk=right cycleway:left=lane parking:both=no");
    sketch.node((0, 0), "highway=crossing");
    let map = sketch.map();
    for road in &map.roads {
        let eastbound = map[road.lanes[0]].path.start().direction.x > 0.0;
        let cycle_lane = (!eastbound).then_some(true);
        assert_eq!(road.kerbside, Roadside { pavement: Some(eastbound), cycle_lane, parking: Some(false) });
    }
    assert!((map.crossings[0].path.length_m() - 6.4).abs() < 0.01 && map.crossings[0].junction.is_none());
}
