//! The kinds of PBF file that osmium writes, built here field by field.

use std::io::Write;

use protobuf::{CodedOutputStream, Result};

use super::reading::pack;

/// osmium's coordinate for a node whose place is not known.
const NOWHERE: i64 = i32::MAX as i64;
/// Ids and longitudes, in units of 100 nanodegrees. Every latitude is 0.
const NODES: [(i64, i64); 5] = [(1, 0), (2, 10_000), (3, 20_000), (4, 30_000), (5, 50_000)];

fn message(write: impl FnOnce(&mut CodedOutputStream) -> Result<()>) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut out = CodedOutputStream::vec(&mut bytes);
    write(&mut out).and(out.flush()).unwrap();
    drop(out);
    bytes
}

fn deltas(values: impl IntoIterator<Item = i64>) -> Vec<i64> {
    values.into_iter().scan(0, |previous, value| Some(value - std::mem::replace(previous, value))).collect()
}

/// A group of dense nodes with no metadata.
fn nodes(nodes: &[(i64, i64)]) -> Vec<u8> {
    let dense = message(|out| {
        out.write_repeated_packed_sint64(1, &deltas(nodes.iter().map(|node| node.0)))?;
        out.write_repeated_packed_sint64(8, &vec![0; nodes.len()])?;
        out.write_repeated_packed_sint64(9, &deltas(nodes.iter().map(|node| node.1)))
    });
    message(|out| out.write_bytes(2, &dense))
}

/// A group with one version of a road, whose nodes' locations are on it if `located`. With no nodes it is deleted.
fn road(id: i64, version: i32, nodes: &[(i64, i64)], located: bool) -> Vec<u8> {
    let way = message(|out| {
        out.write_int64(1, id)?;
        out.write_repeated_packed_uint32(2, &[1])?;
        out.write_repeated_packed_uint32(3, &[2])?;
        out.write_bytes(4, &message(|info| info.write_int32(1, version).and(info.write_bool(6, !nodes.is_empty()))))?;
        out.write_repeated_packed_sint64(8, &deltas(nodes.iter().map(|node| node.0)))?;
        let places = nodes.iter().filter(|_| located).map(|node| node.1);
        out.write_repeated_packed_sint64(9, &deltas(places.clone().map(|lon| if lon == NOWHERE { lon } else { 0 })))?;
        out.write_repeated_packed_sint64(10, &deltas(places))
    });
    message(|out| out.write_bytes(3, &way))
}

fn file(groups: &[Vec<u8>], compression: &str) -> Vec<u8> {
    let strings = message(|out| ["", "highway", "road"].iter().try_for_each(|text| out.write_string(1, text)));
    let data =
        message(|out| out.write_bytes(1, &strings).and(groups.iter().try_for_each(|one| out.write_bytes(2, one))));
    let block = |(kind, plain): (&str, Vec<u8>)| {
        let (field, packed) = match compression {
            "none" => (1, plain.clone()),
            "zlib" => {
                let mut packer = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
                (3, packer.write_all(&plain).and_then(|()| packer.finish()).unwrap())
            }
            "lz4" => (6, lz4_flex::block::compress(&plain)),
            "zstd" => (7, zstd::encode_all(&plain[..], 1).unwrap()),
            _ => (4, b"not read".into()),
        };
        let blob = message(|out| out.write_int32(2, plain.len() as i32).and(out.write_bytes(field, &packed)));
        let header = message(|out| out.write_string(1, kind).and(out.write_int32(3, blob.len() as i32)));
        [(header.len() as u32).to_be_bytes().into(), header, blob].concat()
    };
    [("OSMHeader", message(|out| out.write_string(4, "OsmSchema-V0.6"))), ("OSMData", data)].map(block).concat()
}

/// The map of the road through all five nodes, from XML that has only the nodes in `present`.
fn expected(present: &[i64]) -> Vec<u8> {
    let node = |(id, lon): &(i64, i64)| format!("<node id='{id}' lon='{}' lat='0'/>", *lon as f64 / 1e7);
    let nodes = String::from_iter(NODES.iter().filter(|node| present.contains(&node.0)).map(node));
    let refs = NODES.map(|(id, _)| format!("<nd ref='{id}'/>")).concat();
    pack(format!("<osm>{nodes}<way id='1'>{refs}<tag k='highway' v='road'/></way></osm>").as_bytes()).unwrap()
}

#[test]
fn every_compression_is_read_or_named() {
    let groups = [nodes(&NODES), road(1, 1, &NODES, false)];
    for compression in ["none", "zlib", "lz4", "zstd"] {
        let whole = file(&groups, compression);
        assert!(pack(&whole).unwrap() == expected(&[1, 2, 3, 4, 5]), "{compression}");
        assert!(pack(&whole[..whole.len() - 3]).unwrap_err().contains("cut short"), "{compression}");
    }
    let refusal = pack(&file(&groups, "lzma")).unwrap_err();
    assert!(refusal.contains("LZMA") && !refusal.contains("damaged"), "{refusal}");
}

#[test]
fn a_way_is_cut_where_a_clipped_file_has_no_location_for_its_node() {
    let mut clipped = NODES;
    clipped[2].1 = NOWHERE;
    assert!(pack(&file(&[road(1, 1, &clipped, true)], "none")).unwrap() == expected(&[1, 2, 4, 5]));
}

#[test]
fn a_history_gives_the_latest_version_of_each_element() {
    let node_versions = [(1, -7000), (1, 0), (2, 10_000), (3, 20_000), (3, NOWHERE), (4, 30_000), (5, 50_000)];
    let shortcut = [NODES[1], NODES[3]];
    let ways = [(1, 1, &shortcut[..]), (1, 2, &NODES), (2, 1, &shortcut), (2, 2, &[])];
    let mut groups = vec![nodes(&node_versions)];
    groups.extend(ways.map(|(id, version, nodes)| road(id, version, nodes, false)));
    assert!(pack(&file(&groups, "zlib")).unwrap() == expected(&[1, 2, 4, 5]));
}
