//! The JSON of Overpass and of the OSM API.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{Extract, ImportError, Relation, Tags, Way, member, unfinished};
use crate::input::one_line;

/// The largest real relations take about 2 MiB.
const MAX_ELEMENT_BYTES: usize = 8 << 20;

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(borrow)]
    elements: &'a RawValue,
    remark: Option<String>,
}

#[derive(Deserialize)]
struct Item {
    #[serde(rename = "type")]
    kind: String,
    id: i64,
    lon: Option<f64>,
    lat: Option<f64>,
    visible: Option<bool>,
    #[serde(default)]
    tags: BTreeMap<String, Value>,
    #[serde(default)]
    nodes: Vec<i64>,
    /// From `out geom`: the place of each of `nodes`, or null outside the box.
    #[serde(default)]
    geometry: Vec<Option<Place>>,
    #[serde(default)]
    members: Vec<Member>,
}

#[derive(Deserialize)]
struct Place {
    lon: f64,
    lat: f64,
}

#[derive(Deserialize)]
struct Member {
    #[serde(rename = "type")]
    kind: String,
    #[serde(rename = "ref")]
    id: i64,
    #[serde(default)]
    role: String,
}

pub fn read(text: &[u8]) -> Result<Extract, ImportError> {
    let refusal =
        |error: serde_json::Error| if error.is_data() { ImportError::NotOsm } else { ImportError::damaged(error) };
    let document: Document = serde_json::from_slice(text).map_err(refusal)?;
    if let Some(remark) = document.remark {
        return Err(unfinished(&remark));
    }
    let mut elements = serde_json::Deserializer::from_str(document.elements.get());
    serde::Deserializer::deserialize_seq(&mut elements, Elements).map_err(refusal)?
}

/// Takes the elements one at a time, so that the limit on memory holds while reading.
struct Elements;

impl<'de> serde::de::Visitor<'de> for Elements {
    type Value = Result<Extract, ImportError>;

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("a list of elements")
    }

    fn visit_seq<A: serde::de::SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut extract = Ok(Extract::default());
        while let Some(element) = list.next_element::<&RawValue>()? {
            extract = extract.and_then(|mut extract| add(element.get(), &mut extract).map(|()| extract));
        }
        Ok(extract)
    }
}

fn add(element: &str, extract: &mut Extract) -> Result<(), ImportError> {
    if element.len() > MAX_ELEMENT_BYTES {
        return Err(ImportError::damaged(format!("an element is longer than {} MiB", MAX_ELEMENT_BYTES >> 20)));
    }
    let unreadable = |error| ImportError::damaged(format!("in the element {}: {error}", one_line(element, 50)));
    let item: Item = serde_json::from_str(element).map_err(unreadable)?;
    let text = |value: Value| if let Value::String(text) = value { text } else { value.to_string() };
    let (id, tags) = (item.id, item.tags.into_iter().map(|(key, value)| (key, text(value))).collect());
    match (item.kind.trim().to_ascii_lowercase().as_str(), item.lon, item.lat) {
        _ if item.visible == Some(false) => Ok(()),
        ("node", Some(lon), Some(lat)) => extract.add_node(id, [lon, lat], tags),
        ("way", ..) => {
            for (&node, place) in item.nodes.iter().zip(&item.geometry) {
                if let Some(place) = place {
                    extract.add_node(node, [place.lon, place.lat], Tags::default())?;
                }
            }
            extract.add_way(Way { id, nodes: item.nodes, tags })
        }
        ("relation", ..) => {
            let members = item.members.iter().filter_map(|one| member(&one.kind, one.id, &one.role)).collect();
            extract.add_relation(Relation { id, members, tags })
        }
        _ => Ok(()),
    }
}
