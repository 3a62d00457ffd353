//! File formats, and files that are not what they should be.

use std::io::Write;

use serde_json::json;

use super::sketch::Sketch;
use crate::citymap::import::{Bbox, Extract, MAX_EXPANDED_BYTES, Options, import};

pub fn pack(file: &[u8]) -> Result<Vec<u8>, String> {
    Extract::read(file)
        .and_then(|e| import(&e, Options::default()))
        .map(|map| map.pack)
        .map_err(|error| error.to_string())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn crossroads() -> String {
    let mut sketch = Sketch::crossroads("highway=primary lanes=4", "highway=residential");
    sketch.node((0, 0), "highway=traffic_signals");
    sketch.xml()
}

#[test]
fn however_a_file_was_saved_it_gives_the_same_map() {
    let xml = crossroads();
    let lines: Vec<&str> = xml.lines().collect();
    let reversed: String = lines[2..lines.len() - 1].iter().rev().copied().collect();
    let edits = "<bounds/><bounds/><way id='-5' action='delete'><nd ref='1'/><nd ref='4'/><tag k='highway' v='road'/></way>\
        <way id='6' visible='false'><nd ref='1'/><nd ref='6'/><tag k='highway' v='road'/></way><note>Licence</note>\
        <node id='3' lon='0' lat='0'/></osm>";
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip2.write_all(xml.as_bytes()).unwrap();
    let variants = [
        format!("\u{feff}\r\n{}", xml.replace('\n', "\r\n").replace('\'', "\"")).into_bytes(),
        format!("<osm>{reversed}</osm>").into_bytes(),
        xml.replace("v='primary'", "v=' Primary '").replace("v='4'", "v='4.0'").into_bytes(),
        xml.replace("</osm>", edits).into_bytes(),
        [gzip(&xml.as_bytes()[..100]), gzip(&xml.as_bytes()[100..])].concat(),
        bzip2.finish().unwrap(),
    ];
    let clean = pack(xml.as_bytes()).unwrap();
    for (index, variant) in variants.iter().enumerate() {
        assert!(pack(variant).unwrap() == clean, "variant {index}");
    }
}

#[test]
fn overpass_json_and_inline_geometry_match_xml() {
    let tags = "<tag k='highway' v='road'/><tag k='lanes' v='4'/>";
    let nodes = "<node id='1' lon='0' lat='0'/><node id='2' lon='0.001' lat='0'/>";
    let xml = format!("<osm>{nodes}<way id='1'><nd ref='1'/><nd ref='2'/>{tags}</way></osm>");
    let inline = format!("<osm><way id='1'>{}{tags}</way></osm>", nodes.replace("node id", "nd ref"));
    let mut way = json!({ "type": "way", "id": 1, "nodes": [1, 2], "tags": { "highway": "road", "lanes": 4 } });
    let node = |id, lon| json!({ "type": "node", "id": id, "lon": lon, "lat": 0 });
    let plain = json!({ "elements": [way, node(1, 0.0), node(2, 0.001)] });
    way["geometry"] = json!([{ "lon": 0, "lat": 0 }, { "lon": 0.001, "lat": 0 }]);
    for variant in [inline, plain.to_string(), json!({ "elements": [way] }).to_string()] {
        assert!(pack(variant.as_bytes()).unwrap() == pack(xml.as_bytes()).unwrap(), "{variant}");
    }
}

#[test]
fn members_and_ways_may_carry_coordinates_in_place_of_nodes() {
    let lines: [&[[f64; 2]]; 4] = [
        &[[0.0, 0.0], [20.0, 0.0]],
        &[[2.0, 2.0], [8.0, 2.0], [8.0, 8.0]],
        &[[2.0, 2.0], [2.0, 8.0], [8.0, 8.0]],
        &[[4.0, 4.0], [6.0, 4.0], [6.0, 6.0], [4.0, 4.0]],
    ];
    let lines = lines.map(|line| Vec::from_iter(line.iter().map(|place| place.map(|units| units / 10_000.0))));
    let as_json = |way: usize| Vec::from_iter(lines[way].iter().map(|[lon, lat]| json!({ "lon": lon, "lat": lat })));
    let as_xml =
        |way: usize| String::from_iter(lines[way].iter().map(|[lon, lat]| format!("<nd lon='{lon}' lat='{lat}'/>")));
    let roles = [(1, "outer"), (2, "outer"), (3, "inner")];
    let members = roles.map(|(way, role)| json!({ "type": "way", "ref": way, "role": role, "geometry": as_json(way) }));
    let json = json!({ "elements": [
        { "type": "way", "id": 9, "geometry": as_json(0), "tags": { "highway": "road" } },
        { "type": "relation", "id": 1, "members": members, "tags": { "type": "multipolygon", "building": "yes" } },
    ] });
    let members =
        roles.map(|(way, role)| format!("<member type='way' ref='{way}' role='{role}'>{}</member>", as_xml(way)));
    // One of the members is also in the file as a way with nodes.
    let xml = format!(
        "<osm><way id='9'>{}<tag k='highway' v='road'/></way><relation id='1'>{}<tag k='type' v='multipolygon'/>\
         <tag k='building' v='yes'/></relation><way id='1'>{}</way></osm>",
        as_xml(0),
        members.concat(),
        String::from_iter(as_xml(1).split("<nd").skip(1).zip(1..).map(|(rest, id)| format!("<nd ref='{id}'{rest}"))),
    );
    for file in [json.to_string(), xml] {
        let map = import(&Extract::read(file.as_bytes()).unwrap(), Options::default()).unwrap().map;
        assert_eq!(Vec::from_iter(map.buildings.iter().map(|building| building.footprint.holes.len())), [1], "{file}");
    }
}

#[test]
fn of_a_history_only_the_latest_version_of_each_element_counts() {
    let road = |id, version, nodes: [u8; 2], lanes: &str| {
        let tags = json!({ "highway": "road", "lanes": lanes });
        json!({ "type": "way", "id": id, "version": version, "nodes": nodes, "tags": tags })
    };
    let node = |id, version, lat| json!({ "type": "node", "id": id, "version": version, "lon": 0, "lat": lat });
    let deleted = |kind, id, version| json!({ "type": kind, "id": id, "version": version, "visible": false });
    let latest = vec![node(1, 1, 0.0), node(2, 2, 0.001), node(3, 1, 0.003), road(1, 3, [1, 2], "")];
    let older = [
        [node(2, 1, 0.002), road(1, 1, [1, 2], "4"), deleted("way", 1, 2)],
        [deleted("way", 2, 2), road(2, 1, [2, 3], ""), road(3, 1, [1, 4], "")],
        [node(4, 1, -0.001), deleted("node", 4, 2), deleted("relation", 1, 1)],
    ];
    let history = [older.concat(), latest.clone()].concat();
    let element_as_xml = |element: &serde_json::Value| {
        let keys = ["id", "version", "visible", "lon", "lat"];
        let attributes = keys.iter().filter_map(|key| Some(format!(" {key}='{}'", element.get(key)?)));
        let nodes = element["nodes"].as_array().into_iter().flatten().map(|id| format!("<nd ref='{id}'/>"));
        let tags = element["tags"].as_object().into_iter().flatten().map(|(k, v)| format!("<tag k='{k}' v={v}/>"));
        let (kind, children) = (element["type"].as_str().unwrap(), String::from_iter(nodes.chain(tags)));
        format!("<{kind}{}>{children}</{kind}>", String::from_iter(attributes))
    };
    let expected = pack(json!({ "elements": latest }).to_string().as_bytes()).unwrap();
    let xml = format!("<osm>{}</osm>", String::from_iter(history.iter().map(element_as_xml)));
    for file in [xml, json!({ "elements": history }).to_string()] {
        let imported = import(&Extract::read(file.as_bytes()).unwrap(), Options::default()).unwrap();
        assert!(imported.pack == expected && imported.report.notes.warnings[0].contains("history file"), "{file}");
    }
}

#[test]
fn each_bad_file_is_told_its_cause() {
    let xml = crossroads();
    let zipped = gzip(xml.as_bytes());
    let mut one_way = Sketch::default();
    one_way.way(&[(0, 0), (100, 0)], "highway=primary oneway=yes");
    let mut far = Sketch::default();
    far.way(&[(0, 0), (90_000, 0)], "highway=primary");
    let cases: [(Vec<u8>, &str); 18] = [
        (b" \n".into(), "is empty"),
        (b"name,lat\n".into(), "not OpenStreetMap"),
        (b"<html><body>Busy</body></html>".into(), "not OpenStreetMap"),
        (br#"{"type": "FeatureCollection"}"#.into(), "not OpenStreetMap"),
        (format!("<osm>{}", "<a>".repeat(100_000)).into(), "not OpenStreetMap"),
        (b"\xff\xfe<\0o\0".into(), "save it as UTF-8"),
        (b"<osm><way id='1'><tag k='name' v='K\xf6nig'/></way></osm>".into(), "save it as UTF-8"),
        (xml.replace("</osm>", "").into(), "cut short"),
        (xml[..xml.len() / 2].into(), "cut short"),
        (zipped[..zipped.len() / 2].into(), "cut short"),
        (br#"{"elements": [{"type": "no"#.into(), "cut short"),
        (b"\0\0\0\x0d\x0a\x09OSMHeader\x18\x40\x10".into(), "cut short"),
        (b"<osm>\n<node id='1' lon='NaN' lat='0'/></osm>".into(), "line 2: node 1 is not on Earth"),
        (xml.replace("</osm>", "<remark>runtime error: Query timed out</remark></osm>").into(), "Query timed out"),
        (br#"{"elements": [], "remark": "runtime error: out of memory"}"#.into(), "out of memory"),
        (xml.replace("'primary'", "'footway'").replace("'residential'", "'steps'").into(), "no drivable road in it;"),
        (one_way.xml().into(), "leads back to itself"),
        (far.xml().into(), "spans 90 km"),
    ];
    for (file, cause) in cases {
        let message = pack(&file).unwrap_err();
        assert!(message.contains(cause), "{cause}: {message}");
    }
}

#[test]
fn a_file_that_expands_past_the_limit_is_refused() {
    let bomb = gzip(&vec![b' '; 1 << 20]).repeat((MAX_EXPANDED_BYTES >> 20) * 8);
    assert!(pack(&bomb).unwrap_err().contains("limit of 256 MiB"));
}

#[test]
fn a_box_is_read_as_people_type_it() {
    for text in ["-1.5,2,3,4", " -1.5, 2, 3, 4 ", "[-1.5, 2.0, 3, 4]", "−1.5 2 3 4"] {
        assert_eq!(text.parse::<Bbox>().unwrap().to_string(), "-1.5,2,3,4");
    }
    for (text, cause) in [
        ("3,2,1,4", "west must"),
        ("1,4,3,2", "south must"),
        ("49,-123,50,-122", "not on Earth"),
        ("nan,2,3,4", "not on Earth"),
        ("1,2,3", "four numbers"),
    ] {
        assert!(text.parse::<Bbox>().unwrap_err().contains(cause), "{text}");
    }
}
