//! Buildings, ground cover and what lies along a street.

use super::sketch::*;
use crate::citymap::*;

fn square(x: i32, y: i32, side: i32) -> [Metres; 5] {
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

/// The number of holes in each building.
fn holes(sketch: &Sketch) -> Vec<usize> {
    sketch.map().buildings.iter().map(|building| building.footprint.holes.len()).collect()
}

#[test]
fn a_courtyard_is_a_hole_whatever_the_roles_and_wherever_the_tags() {
    const BUILDING: &str = "building=yes";
    for (roles, [on_relation, on_outer, on_inner]) in [
        (["outer", "outer"], [BUILDING, "", ""]),
        (["inner", "outer"], [BUILDING, "", ""]),
        (["", ""], [BUILDING, "", ""]),
        (["outer", "inner"], [BUILDING, BUILDING, ""]),
        (["outer", "inner"], ["", BUILDING, ""]),
        (["outer", "inner"], ["", BUILDING, BUILDING]),
    ] {
        let mut sketch = street("");
        let (inner, outer) = (sketch.way(&square(10, 30, 10), on_inner), sketch.way(&square(0, 20, 30), on_outer));
        let members = [("way", inner, roles[1]), ("way", outer, roles[0]), ("way", inner, roles[1])];
        sketch.relation(&members, &format!("type=multipolygon {on_relation}"));
        assert_eq!(holes(&sketch), [1], "{roles:?} {on_relation}, {on_outer}, {on_inner}");
    }
}

#[test]
fn rings_may_nest_touch_or_be_missing() {
    let with_rings = |rings: &[(&[Metres], &str)]| {
        let mut sketch = street("");
        let way = |&(places, role): &(&[Metres], _)| {
            ("way", if places.is_empty() { 99 } else { sketch.way(places, "") }, role)
        };
        let members = Vec::from_iter(rings.iter().map(way));
        sketch.relation(&members, "type=multipolygon building=yes");
        holes(&sketch)
    };
    let [block, yard, tower] = [square(0, 20, 50), square(10, 30, 30), square(20, 40, 10)];
    assert_eq!(with_rings(&[(&tower, "outer"), (&block, "outer"), (&yard, "outer")]), [1, 0]);
    assert_eq!(with_rings(&[(&block, "outer"), (&square(50, 20, 20), "outer")]), [0, 0]);
    let [half, other_half] = [[(0, 20), (0, 70), (50, 70)], [(0, 20), (50, 20), (50, 70)]];
    let touching = [(50, 70), (30, 60), (40, 50), (50, 70)];
    assert_eq!(with_rings(&[(&half, "outer"), (&other_half, "outer"), (&touching, "inner")]), [1]);
    assert_eq!(with_rings(&[(&[], "outer"), (&yard, "inner")]), [0; 0]);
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
