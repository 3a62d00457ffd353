//! The JSON of Overpass and of the OSM API.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::extract::{Extract, ExtractBuilder, Member, RawElement, WayPoint};
use crate::citymap::import::error::ImportError;
use crate::citymap::import::report::Element;
use crate::input::one_line;

/// The largest real relations take about 2 MiB.
const MAX_ELEMENT_BYTES: usize = 8 << 20;

#[derive(Deserialize)]
struct Document<'a> {
    #[serde(borrow)]
    elements: &'a RawValue,
    remark: Option<String>,
}

/// An element, or a member of a relation.
#[derive(Deserialize)]
struct Item {
    #[serde(rename = "type")]
    kind: String,
    #[serde(alias = "ref")]
    id: i64,
    version: Option<u32>,
    visible: Option<bool>,
    lon: Option<f64>,
    lat: Option<f64>,
    role: Option<String>,
    tags: Option<BTreeMap<String, Value>>,
    nodes: Option<Vec<i64>>,
    /// From `out geom`: where each node of a way lies, or null outside the box.
    geometry: Option<Vec<Option<Coordinates>>>,
    members: Option<Vec<Item>>,
}

#[derive(Deserialize)]
struct Coordinates {
    lon: f64,
    lat: f64,
}

impl Item {
    fn element(&self) -> Option<Element> {
        Element::kind(&self.kind).map(|kind| kind(self.id))
    }

    fn degrees(&self) -> Option<[f64; 2]> {
        Some([self.lon?, self.lat?])
    }

    fn line(&self) -> Vec<Option<[f64; 2]>> {
        self.geometry.iter().flatten().map(|point| point.as_ref().map(|point| [point.lon, point.lat])).collect()
    }

    fn as_member(&self) -> Member {
        let geometry = self.degrees().map_or_else(|| self.line(), |degrees| vec![Some(degrees)]);
        Member::new(self.element(), self.role.as_deref().unwrap_or_default(), geometry)
    }
}

pub fn read(text: &[u8]) -> Result<Extract, ImportError> {
    let refusal =
        |error: serde_json::Error| if error.is_data() { ImportError::NotOsm } else { ImportError::damaged(error) };
    let document: Document = serde_json::from_slice(text).map_err(refusal)?;
    if let Some(remark) = document.remark {
        return Err(ImportError::unfinished(&remark));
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
        let mut extract = Ok(ExtractBuilder::default());
        while let Some(element) = list.next_element::<&RawValue>()? {
            extract = extract.and_then(|mut extract| add(element.get(), &mut extract).map(|()| extract));
        }
        Ok(extract.map(ExtractBuilder::finish))
    }
}

fn add(element: &str, extract: &mut ExtractBuilder) -> Result<(), ImportError> {
    if element.len() > MAX_ELEMENT_BYTES {
        return Err(ImportError::damaged(format!("an element is longer than {} MiB", MAX_ELEMENT_BYTES >> 20)));
    }
    let unreadable = |error| ImportError::damaged(format!("in the element {}: {error}", one_line(element, 50)));
    let item: Item = serde_json::from_str(element).map_err(unreadable)?;
    let Some(element) = item.element() else { return Ok(()) };
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    extract.add(RawElement {
        element,
        version: item.version.unwrap_or_default(),
        deleted: item.visible == Some(false),
        tags: item.tags.iter().flatten().map(|(key, value)| (key, text(value))).collect(),
        degrees: item.degrees(),
        points: WayPoint::pairs(item.nodes.as_deref().unwrap_or_default(), &item.line()),
        members: item.members.iter().flatten().map(Item::as_member).collect(),
    })
}
