//! OSM XML, as the API, Overpass, osmium and JOSM write it.

use std::borrow::Cow;
use std::str::FromStr;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{Element, Extract, ImportError, Relation, Tags, Way, member, unfinished};

/// Real files nest four deep.
const MAX_DEPTH: usize = 16;
/// OpenStreetMap allows 2,000 nodes in a way and 32,000 members in a relation.
const MAX_CHILDREN: usize = 200_000;

/// The node, way or relation being read.
#[derive(Default)]
struct Open {
    id: i64,
    degrees: Option<[f64; 2]>,
    deleted: bool,
    children: usize,
    tags: Tags,
    nodes: Vec<i64>,
    members: Vec<(Element, Box<str>)>,
}

pub fn read(text: &str) -> Result<Extract, ImportError> {
    let mut reader = Reader::from_str(text);
    let mut extract = Extract::default();
    let mut open = Open::default();
    let (mut depth, mut in_remark, mut complete) = (0, false, false);
    loop {
        let event = reader.read_event();
        let line = || text.as_bytes().iter().take(reader.buffer_position() as usize).filter(|&&b| b == b'\n').count();
        let here = |error| match error {
            ImportError::Damaged(cause) => ImportError::Damaged(format!("line {}: {cause}", line() + 1)),
            other => other,
        };
        let event = event.map_err(|error| here(ImportError::damaged(error)))?;
        if let Event::Start(tag) | Event::Empty(tag) = &event {
            match (depth, tag.name().0) {
                (0, "osm") => complete = false,
                (0, _) => return Err(ImportError::NotOsm),
                (1, "node" | "way" | "relation") => open = begin(tag).map_err(here)?,
                (1, name) => (open, in_remark) = (Open::default(), name == "remark"),
                (2, _) => add_child(tag, &mut open, &mut extract).map_err(here)?,
                (MAX_DEPTH.., _) => return Err(ImportError::NotOsm),
                _ => {}
            }
            depth += 1;
        }
        let closed = match &event {
            Event::Empty(tag) => tag.name(),
            Event::End(tag) => tag.name(),
            Event::Text(remark) if in_remark && !remark.trim().is_empty() => return Err(unfinished(remark)),
            Event::Eof if complete => return Ok(extract),
            Event::Eof => return Err(ImportError::damaged("it ends before </osm>")),
            _ => continue,
        };
        (depth, in_remark) = (depth - 1, false);
        match depth {
            0 => complete = true,
            1 => finish(closed.0, std::mem::take(&mut open), &mut extract).map_err(here)?,
            _ => {}
        }
    }
}

fn attributes<'a, const N: usize>(
    tag: &'a BytesStart,
    names: [&str; N],
) -> Result<[Option<Cow<'a, str>>; N], ImportError> {
    let mut values = [const { None }; N];
    for attribute in tag.attributes().with_checks(false) {
        let attribute = attribute.map_err(ImportError::damaged)?;
        if let Some(index) = names.iter().position(|&name| name == attribute.key.0) {
            values[index] = Some(attribute.normalized_value(XmlVersion::Implicit1_0).map_err(ImportError::damaged)?);
        }
    }
    Ok(values)
}

fn number<T: FromStr>(name: &str, value: Option<Cow<str>>) -> Result<T, ImportError> {
    let parsed = value.and_then(|text| text.trim().parse().ok());
    parsed.ok_or_else(|| ImportError::damaged(format!("`{name}` is missing or not a number")))
}

fn degrees(longitude: Option<Cow<str>>, latitude: Option<Cow<str>>) -> Result<Option<[f64; 2]>, ImportError> {
    if longitude.is_none() && latitude.is_none() {
        return Ok(None);
    }
    Ok(Some([number("lon", longitude)?, number("lat", latitude)?]))
}

fn begin(tag: &BytesStart) -> Result<Open, ImportError> {
    let [id, lon, lat, action, visible] = attributes(tag, ["id", "lon", "lat", "action", "visible"])?;
    let deleted = action.as_deref() == Some("delete") || visible.as_deref() == Some("false");
    Ok(Open { id: number("id", id)?, degrees: degrees(lon, lat)?, deleted, ..Open::default() })
}

fn add_child(tag: &BytesStart, open: &mut Open, extract: &mut Extract) -> Result<(), ImportError> {
    open.children += 1;
    if open.children > MAX_CHILDREN {
        return Err(ImportError::damaged(format!("an element has more than {MAX_CHILDREN} parts")));
    }
    match tag.name().0 {
        "tag" => {
            let [key, value] = attributes(tag, ["k", "v"])?.map(Option::unwrap_or_default);
            open.tags.insert(&key, &value);
        }
        "nd" => {
            let [id, lon, lat] = attributes(tag, ["ref", "lon", "lat"])?;
            let id = number("ref", id)?;
            open.nodes.push(id);
            // Overpass's `out geom` puts the coordinates here.
            if let Some(degrees) = degrees(lon, lat)? {
                extract.add_node(id, degrees, Tags::default())?;
            }
        }
        "member" => {
            let [kind, id, role] = attributes(tag, ["type", "ref", "role"])?;
            open.members.extend(member(&kind.unwrap_or_default(), number("ref", id)?, &role.unwrap_or_default()));
        }
        _ => {}
    }
    Ok(())
}

fn finish(name: &str, open: Open, extract: &mut Extract) -> Result<(), ImportError> {
    let Open { id, tags, nodes, members, .. } = open;
    match (name, open.degrees) {
        _ if open.deleted => Ok(()),
        ("node", Some(degrees)) => extract.add_node(id, degrees, tags),
        ("way", _) => extract.add_way(Way { id, nodes, tags }),
        ("relation", _) => extract.add_relation(Relation { id, members, tags }),
        _ => Ok(()),
    }
}
