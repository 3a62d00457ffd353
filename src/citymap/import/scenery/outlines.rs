//! Polygons from closed ways and from multipolygon relations.

use std::collections::{BTreeSet, HashMap, HashSet};

use geo::orient::Direction;
use geo::{
    Area, BoundingRect, Contains, InteriorPoint, Intersects, LineString, MultiPolygon, Orient, Polygon, Rect, Simplify,
};

use crate::citymap::import::osm::{Relation, Tags, Way, stitch};
use crate::citymap::import::{Element, Notes, Site};
use crate::citymap::{Footprint, Ring, Vec2};

const SMALLEST_M2: f64 = 3.0;
const TOLERANCE_M: f64 = 0.15;
/// Only this many of a relation's largest rings are used, which bounds the work of matching holes to outlines.
const MAX_RINGS: usize = 2000;
/// How many of a ring's corners are tested to tell whether it lies within another.
const SAMPLED_CORNERS: usize = 16;

pub struct Outline<'a> {
    pub element: Element,
    pub tags: &'a Tags,
    pub shape: MultiPolygon,
}

/// The shapes that reach into `frame`, and whose tags `kind` has a kind for.
pub fn all<'a, K: PartialEq>(
    site: &Site<'a>,
    frame: Rect,
    kind: impl Fn(&Tags) -> Option<K>,
    notes: &mut Notes,
) -> Vec<Outline<'a>> {
    let mut shapes = Vec::new();
    // Mappers often tag a multipolygon's outer way as well as, or in place of, the relation. Drawn by itself, that way
    // would fill the holes.
    let mut covered_ways = HashSet::new();
    for relation in site.extract.relations.iter().filter(|one| one.tags.is("type", "multipolygon")) {
        let members = member_ways(site, relation);
        let of_ways = tags_of_outer_ways(relation, &members);
        let tags = of_ways.unwrap_or(&relation.tags);
        let Some(own_kind) = kind(tags) else { continue };
        let shape = multipolygon(site, relation, &members);
        let is_covered = |&&(way, inner): &&(&Way, bool)| {
            if inner { of_ways == Some(&way.tags) } else { kind(&way.tags).as_ref() == Some(&own_kind) }
        };
        covered_ways.extend(members.iter().filter(is_covered).filter(|_| shape.is_some()).map(|(way, _)| way.id));
        shapes.push((Element::Relation(relation.id), tags, shape));
    }
    let ways = site.extract.ways.iter().filter(|way| kind(&way.tags).is_some() && !covered_ways.contains(&way.id)).map(
        |way| {
            let shape = ring(site, &way.nodes).map(|ring| Polygon::new(ring, Vec::new()).into());
            (Element::Way(way.id), &way.tags, shape)
        },
    );
    let mut outlines = Vec::new();
    for (element, tags, shape) in ways.chain(shapes) {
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

/// The tags that all outer ways share, if the relation leaves it to them to say what it is.
fn tags_of_outer_ways<'a>(relation: &Relation, members: &[(&'a Way, bool)]) -> Option<&'a Tags> {
    let is_bare = relation.tags.iter().all(|(key, _)| matches!(key, "type" | "name"));
    let mut outer = members.iter().filter(|(_, inner)| !inner).map(|&(way, _)| &way.tags);
    outer.next().filter(|&first| is_bare && outer.all(|tags| tags == first))
}

/// Each way that the file has, once, and whether its role is `inner`.
fn member_ways<'a>(site: &Site<'a>, relation: &Relation) -> Vec<(&'a Way, bool)> {
    let mut seen = HashSet::new();
    let way = |(member, role): &(Element, Box<str>)| match *member {
        Element::Way(id) if seen.insert(id) => Some((site.extract.way(id)?, &**role == "inner")),
        _ => None,
    };
    relation.members.iter().filter_map(way).collect()
}

/// Cuts a chain of nodes into the loops that it makes, so that rings which touch come apart. The flag says that
/// the loops use up the whole chain.
fn split_into_loops(chain: Vec<i64>) -> (Vec<Vec<i64>>, bool) {
    let (mut loops, mut trail, mut positions) = (Vec::new(), Vec::new(), HashMap::new());
    for node in chain {
        if let Some(&start) = positions.get(&node) {
            let mut closed: Vec<i64> = trail.split_off(start);
            closed.iter().for_each(|node| _ = positions.remove(node));
            closed.push(node);
            loops.push(closed);
        }
        positions.insert(node, trail.len());
        trail.push(node);
    }
    (loops, trail.len() == 1)
}

/// Roles are often wrong, so a ring is a hole if it lies within an outline, and an outline if it lies within a hole.
fn multipolygon(site: &Site, relation: &Relation, members: &[(&Way, bool)]) -> Option<MultiPolygon> {
    let inner_nodes: BTreeSet<i64> = members.iter().filter(|one| one.1).flat_map(|one| one.0.nodes.clone()).collect();
    let is_in_file = |member: &Element| !matches!(*member, Element::Way(id) if site.extract.way(id).is_none());
    let mut is_whole = relation.members.iter().all(|(member, _)| is_in_file(member));
    let mut rings: Vec<(Polygon, bool)> = Vec::new();
    for chain in stitch(members.iter().map(|(way, _)| way.nodes.clone()).collect()) {
        let (loops, is_closed) = split_into_loops(chain);
        is_whole &= is_closed;
        for nodes in loops.iter().filter(|nodes| nodes.len() > 3) {
            let tagged_inner = nodes.iter().all(|node| inner_nodes.contains(node));
            match ring(site, nodes) {
                Some(ring) => rings.push((Polygon::new(ring, Vec::new()), tagged_inner)),
                None => is_whole = false,
            }
        }
    }
    rings.sort_by_cached_key(|(ring, _)| std::cmp::Reverse(ring.unsigned_area() as u64));
    rings.truncate(MAX_RINGS);

    let mut polygons: Vec<Polygon> = Vec::new();
    // For each ring so far, the index of the polygon that it is the outline of.
    let mut outline_of: Vec<Option<usize>> = Vec::new();
    for (index, (ring, tagged_inner)) in rings.iter().enumerate() {
        let inside = ring.interior_point();
        let step = ring.exterior().0.len().div_ceil(SAMPLED_CORNERS);
        let encloses = |larger: &Polygon| {
            inside.is_some_and(|point| larger.contains(&point))
                && (*tagged_inner || ring.exterior().coords().step_by(step).all(|corner| larger.intersects(corner)))
        };
        let parent = rings[..index].iter().rposition(|(larger, _)| encloses(larger));
        outline_of.push(match parent.and_then(|parent| outline_of[parent]) {
            Some(polygon) => {
                polygons[polygon].interiors_push(ring.exterior().clone());
                None
            }
            // Its outline is missing from the file, and a courtyard must not become a building.
            None if *tagged_inner && !is_whole => None,
            None => {
                polygons.push(ring.clone());
                Some(polygons.len() - 1)
            }
        });
    }
    (!polygons.is_empty()).then_some(MultiPolygon(polygons))
}

/// Simplifies a polygon for storage, or gives `None` for a sliver.
pub fn footprint(polygon: &Polygon) -> Option<Footprint> {
    let polygon = polygon.simplify(TOLERANCE_M).orient(Direction::Default);
    let ring = |line: &LineString| {
        let corners: Vec<Vec2> = line.coords().skip(1).map(|corner| Vec2::new(corner.x, corner.y)).collect();
        (corners.len() >= 3).then_some(Ring(corners))
    };
    let holes = polygon.interiors().iter().filter_map(ring).collect();
    Some(Footprint { outline: ring(polygon.exterior()).filter(|_| polygon.unsigned_area() >= SMALLEST_M2)?, holes })
}

pub fn coord(point: Vec2) -> geo::Coord {
    geo::Coord { x: point.x, y: point.y }
}
