//! Polygons from closed ways and from multipolygon relations.

use geo::orient::Direction;
use geo::{Area, BoundingRect, Contains, Intersects, LineString, MultiPolygon, Orient, Polygon, Rect, Simplify};

use super::coord;
use crate::citymap::import::osm::{Relation, Tags, stitch};
use crate::citymap::import::{Element, Notes, Site};
use crate::citymap::{Footprint, Ring, Vec2};

const SMALLEST_M2: f64 = 3.0;
const TOLERANCE_M: f64 = 0.15;
/// Bounds the work of matching holes to outlines.
const MAX_MEMBERS: usize = 2000;

pub struct Outline<'a> {
    pub element: Element,
    pub tags: &'a Tags,
    pub shape: MultiPolygon,
}

/// The wanted shapes that reach into `frame`.
pub fn all<'a>(site: &Site<'a>, frame: Rect, wanted: impl Fn(&Tags) -> bool, notes: &mut Notes) -> Vec<Outline<'a>> {
    let ways = site.extract.ways.iter().filter(|way| wanted(&way.tags)).map(|way| {
        let shape = ring(site, &way.nodes).map(|ring| Polygon::new(ring, Vec::new()).into());
        (Element::Way(way.id), &way.tags, shape)
    });
    let relations =
        site.extract.relations.iter().filter(|one| one.tags.is("type", "multipolygon") && wanted(&one.tags));
    let relations = relations.map(|one| (Element::Relation(one.id), &one.tags, multipolygon(site, one)));
    let mut outlines = Vec::new();
    for (element, tags, shape) in ways.chain(relations) {
        match shape {
            Some(shape) if shape.bounding_rect().is_some_and(|bounds| bounds.intersects(&frame)) => {
                outlines.push(Outline { element, tags, shape });
            }
            Some(_) => {}
            None => notes.dropped(element, "outlines that are not closed or lack nodes"),
        }
    }
    outlines
}

fn ring(site: &Site, nodes: &[i64]) -> Option<LineString> {
    if nodes.len() < 4 || nodes.first() != nodes.last() {
        return None;
    }
    nodes.iter().map(|&id| Some(coord(site.plane.metres(site.extract.node(id)?.degrees())))).collect()
}

fn multipolygon(site: &Site, relation: &Relation) -> Option<MultiPolygon> {
    let rings = |inner: bool| {
        let members = relation.members.iter().take(MAX_MEMBERS).filter(|(_, role)| (&**role == "inner") == inner);
        let runs = members.filter_map(|(member, _)| match member {
            Element::Way(id) => site.extract.way(*id).map(|way| way.nodes.clone()),
            _ => None,
        });
        stitch(runs.collect()).into_iter().filter_map(|nodes| ring(site, &nodes))
    };
    let mut polygons: Vec<Polygon> = rings(false).map(|outline| Polygon::new(outline, Vec::new())).collect();
    for hole in rings(true) {
        let encloses = |polygon: &&mut Polygon| hole.coords().take(3).any(|corner| polygon.contains(corner));
        if let Some(polygon) = polygons.iter_mut().find(encloses) {
            polygon.interiors_push(hole);
        }
    }
    (!polygons.is_empty()).then_some(MultiPolygon(polygons))
}

/// `None` for a sliver.
pub fn footprint(polygon: &Polygon) -> Option<Footprint> {
    let polygon = polygon.simplify(TOLERANCE_M).orient(Direction::Default);
    let ring = |line: &LineString| {
        let corners: Vec<Vec2> = line.coords().skip(1).map(|corner| Vec2::new(corner.x, corner.y)).collect();
        (corners.len() >= 3).then_some(Ring(corners))
    };
    let holes = polygon.interiors().iter().filter_map(ring).collect();
    Some(Footprint { outline: ring(polygon.exterior()).filter(|_| polygon.unsigned_area() >= SMALLEST_M2)?, holes })
}
