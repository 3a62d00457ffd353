//! Real extracts, from the `osm` folder of `SHARED_DIR`.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::routes::assert_routes_are_legal;
use super::soundness::assert_sound;
use crate::citymap::import::{Element, Extract, ImportError, Options, Plane, import};
use crate::citymap::*;

/// Each with its driving side, and floors for its drivable km, signals and stop signs.
const EXTRACTS: [(&str, Side, f64, usize, usize); 9] = [
    ("helsinki.osm.pbf", Side::Right, 25.0, 35, 0),
    ("waterloo.osm", Side::Right, 20.0, 8, 20),
    ("philadelphia.osm.gz", Side::Right, 20.0, 25, 4),
    ("manhattan-upper-east.json", Side::Right, 300.0, 700, 150),
    ("tokyo-bakurocho.osm.bz2", Side::Left, 25.0, 30, 25),
    ("sydney-glebe.osm.gz", Side::Left, 25.0, 3, 8),
    ("monaco.osm.pbf", Side::Right, 400.0, 5, 0),
    ("bologna-josm.osm", Side::Right, 3.0, 0, 0),
    ("manchester-junction.osm", Side::Left, 0.5, 1, 0),
];

fn read(name: &str) -> Extract {
    let folder = std::path::PathBuf::from(std::env::var_os("SHARED_DIR").unwrap()).join("osm");
    Extract::read(&std::fs::read(folder.join(name)).unwrap()).unwrap()
}

#[test]
#[ignore = "needs SHARED_DIR"]
fn every_real_extract_gives_a_sound_map_that_obeys_its_source() {
    let mut bans_checked = 0;
    for (name, side, drivable_km, signals, stops) in EXTRACTS {
        println!("{name}");
        let extract = read(name);
        let imported = import(&extract, Options::default()).unwrap();
        let (map, report) = (&imported.map, &imported.report);
        assert!(report.side == side && report.drivable_km >= drivable_km, "{report}");
        assert!(report.signals >= signals && report.stops >= stops, "{report}");
        assert_sound(map);
        assert_routes_are_legal(map);
        assert_one_ways_hold(map, &extract);
        bans_checked += assert_banned_turns_are_missing(map, &extract);
    }
    assert!(bans_checked >= 10, "{bans_checked}");
}

#[test]
#[ignore = "needs SHARED_DIR"]
fn the_bundled_helsinki_is_what_its_command_builds() {
    let built = import(&read("helsinki.osm.pbf"), Options::default()).unwrap().map;
    let bundled = CityMap::from_pack(include_bytes!("../../../maps/helsinki.citymap")).unwrap();
    assert!(postcard::to_stdvec(&*built).unwrap() == postcard::to_stdvec(&*bundled).unwrap());
}

fn line(map: &CityMap, extract: &Extract, way: i64) -> Option<Path> {
    let nodes = extract.way(way)?.nodes.iter().filter_map(|&id| extract.node(id));
    Path::new(nodes.map(|node| Plane::around(map.origin_deg).metres(node.degrees()).push(0.0)).collect())
}

fn assert_one_ways_hold(map: &CityMap, extract: &Extract) {
    for road in &map.roads {
        let sign = match extract.way(road.osm_way).unwrap().tags.get("oneway") {
            Some("yes") => 1.0,
            Some("-1") => -1.0,
            _ => continue,
        };
        let (way, lane) = (line(map, extract, road.osm_way).unwrap(), &map[road.lanes[0]].path);
        let beside = lane.poses(0.0, lane.length_m(), 5.0).map(|pose| (pose, way.project(pose.position)));
        let agreement = beside
            .filter(|(_, near)| near.distance_m < 10.0)
            .map(|(pose, near)| pose.direction.dot(&way.pose_at(near.along_m).direction));
        assert!(road.opposite.is_none() && agreement.sum::<f64>() * sign >= 0.0, "way {}", road.osm_way);
    }
}

/// Returns how many `no_*` restrictions had a road on each of their ways at one junction.
fn assert_banned_turns_are_missing(map: &CityMap, extract: &Extract) -> usize {
    let mut checked = 0;
    for relation in
        extract.relations.iter().filter(|one| one.tags.get("restriction").is_some_and(|r| r.starts_with("no_")))
    {
        let member = |role: &str| relation.members.iter().find(|member| &*member.1 == role).map(|member| member.0);
        let (Some(Element::Way(from)), Some(Element::Node(via)), Some(Element::Way(to))) =
            (member("from"), member("via"), member("to"))
        else {
            continue;
        };
        let Some(via) = extract.node(via).map(|node| Plane::around(map.origin_deg).metres(node.degrees())) else {
            continue;
        };
        let passes =
            |junction: &&Junction| junction.connectors.iter().any(|&id| map[id].path.project(via).distance_m < 6.0);
        for junction in map.junctions.iter().filter(passes) {
            let on = |roads: &[RoadId], way: i64| roads.iter().copied().find(|&road| map[road].osm_way == way);
            let Some(banned) = on(&junction.incoming, from).zip(on(&junction.outgoing, to)) else { continue };
            let made = junction.connectors.iter().any(|&id| (map[map[id].from].road, map[map[id].to].road) == banned);
            assert!(!made || junction.kind == JunctionKind::Roundabout, "relation {}", relation.id);
            checked += 1;
        }
    }
    checked
}

#[test]
#[ignore = "needs SHARED_DIR"]
fn a_crop_anywhere_gives_a_sound_map_or_says_why_not() {
    let mut rng = crate::sim::seeded_rng(3, 0);
    let mut built = 0;
    for name in EXTRACTS.map(|extract| extract.0) {
        let extract = read(name);
        for _ in 0..3 {
            let [lon, lat] = extract.nodes.choose(&mut rng).unwrap().degrees();
            let reach = rng.random_range(0.0005..0.003);
            let crop = [lon - reach, lat - reach, lon + reach, lat + reach].try_into().ok();
            println!("{name} {crop:?}");
            match import(&extract, Options { crop, side: None }) {
                Ok(imported) => {
                    assert_sound(&imported.map);
                    assert_routes_are_legal(&imported.map);
                    built += 1;
                }
                Err(error) => assert!(matches!(error, ImportError::NoLoop | ImportError::NoRoadsInBox(_)), "{error}"),
            }
        }
    }
    assert!(built >= 15, "{built}");
}
