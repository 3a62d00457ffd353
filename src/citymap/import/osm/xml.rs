//! OSM XML, as the API, Overpass, osmium and JOSM write it.

use std::borrow::Cow;
use std::str::FromStr;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::extract::{Extract, ExtractBuilder, Member, RawElement, WayPoint};
use crate::citymap::import::error::ImportError;
use crate::citymap::import::report::Element;

/// Real files nest four deep, so anything much deeper is not OpenStreetMap data.
const MAX_DEPTH: usize = 16;
/// OpenStreetMap allows 2,000 nodes in a way and 32,000 members in a relation, whose geometry may come with them.
const MAX_CHILDREN: usize = 2_000_000;

pub fn read(text: &str) -> Result<Extract, ImportError> {
    let mut reader = Reader::from_str(text);
    let mut extract = ExtractBuilder::default();
    // The node, way or relation that is being read, and how many parts it has had so far.
    let (mut open, mut children) = (None, 0);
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
                (1, name) => (open, children, in_remark) = (begin(tag).map_err(here)?, 0, name == "remark"),
                (2 | 3, _) if children == MAX_CHILDREN => return Err(ImportError::TooLarge),
                (2 | 3, _) if let Some(open) = &mut open => {
                    add_child(tag, depth, open).map_err(here)?;
                    children += 1;
                }
                (MAX_DEPTH.., _) => return Err(ImportError::NotOsm),
                _ => {}
            }
            depth += 1;
        }
        match &event {
            Event::Empty(_) | Event::End(_) => {}
            Event::Text(remark) if in_remark && !remark.trim().is_empty() => {
                return Err(ImportError::unfinished(remark));
            }
            Event::Eof if complete => return Ok(extract.finish()),
            Event::Eof => return Err(ImportError::damaged("it ends before </osm>")),
            _ => continue,
        }
        (depth, in_remark) = (depth - 1, false);
        match depth {
            0 => complete = true,
            1 if let Some(element) = open.take() => extract.add(element).map_err(here)?,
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
    if [&longitude, &latitude].iter().all(|value| value.as_deref().is_none_or(str::is_empty)) {
        return Ok(None);
    }
    Ok(Some([number("lon", longitude)?, number("lat", latitude)?]))
}

/// `None` for anything but a node, a way or a relation.
fn begin(tag: &BytesStart) -> Result<Option<RawElement>, ImportError> {
    let Some(kind) = Element::kind(tag.name().0) else { return Ok(None) };
    let names = ["id", "version", "lon", "lat", "action", "visible"];
    let [id, version, lon, lat, action, visible] = attributes(tag, names)?;
    Ok(Some(RawElement {
        version: number("version", version).unwrap_or_default(),
        deleted: action.as_deref() == Some("delete") || visible.as_deref() == Some("false"),
        degrees: degrees(lon, lat)?,
        ..RawElement::new(kind(number("id", id)?))
    }))
}

fn add_child(tag: &BytesStart, depth: usize, open: &mut RawElement) -> Result<(), ImportError> {
    match (depth, tag.name().0) {
        (2, "tag") => {
            let [key, value] = attributes(tag, ["k", "v"])?.map(Option::unwrap_or_default);
            open.tags.insert(&key, &value);
        }
        (2, "nd") => open.points.push(way_point(tag)?),
        (2, "member") => {
            let [kind, id, role, lon, lat] = attributes(tag, ["type", "ref", "role", "lon", "lat"])?;
            let id = number("ref", id)?;
            let element = Element::kind(&kind.unwrap_or_default()).map(|kind| kind(id));
            let geometry = degrees(lon, lat)?.map(Some).into_iter().collect();
            open.members.push(Member::new(element, &role.unwrap_or_default(), geometry));
        }
        (3, "nd") if let Some(member) = open.members.last_mut() => member.geometry.push(way_point(tag)?.degrees),
        _ => {}
    }
    Ok(())
}

fn way_point(tag: &BytesStart) -> Result<WayPoint, ImportError> {
    let [id, lon, lat] = attributes(tag, ["ref", "lon", "lat"])?;
    Ok(WayPoint { id: id.map(|id| number("ref", Some(id))).transpose()?, degrees: degrees(lon, lat)? })
}
