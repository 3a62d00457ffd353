//! A map as an SVG drawing, one unit to the metre. Hovering over a lane or a junction shows its OpenStreetMap id.

use std::fmt::{self, Display, Formatter};

use quick_xml::escape::escape;

use crate::citymap::{AreaKind, CityMap, Footprint, Lane, Path, TrafficControl, Vec2};

const MARGIN_M: f64 = 40.0;
const STYLE: &str = "path{fill:none;fill-rule:evenodd;stroke-linejoin:round}\
    .water{fill:#aad3e6}.park{fill:#cde5b8}.wood{fill:#a9cf9a}.building{fill:#d9d0c5;stroke:#b9ad9f;stroke-width:.3}\
    .paved{fill:#6b7078}.lane{stroke:#565b63}.unreachable{stroke:#b9a0a0}.below{opacity:.45}.above{stroke:#3a3e45}\
    .line{stroke:#e8e8e8;stroke-width:.15}.turn{stroke:#8fd3ff;stroke-width:.15}.crossing{stroke:#fff;stroke-width:2.4;\
    stroke-dasharray:.5}.mark{stroke-width:.8}";
const GROUP_COLOURS: [&str; 4] = ["#2ecc71", "#b36bff", "#00d5d5", "#ff7ac8"];

pub struct Preview<'a>(pub &'a CityMap);

/// Displays as the `d` attribute of an SVG path through these points.
struct Trace<I>(I);

impl<I: Iterator<Item = Vec2> + Clone> Display for Trace<I> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str("M")?;
        self.0.clone().try_for_each(|point| write!(out, "{:.2} {:.2} ", point.x, -point.y))
    }
}

fn line(path: &Path) -> impl Display {
    Trace(path.points().iter().map(|point| point.xy()))
}

fn polygon(out: &mut Formatter, class: &str, footprint: &Footprint) -> fmt::Result {
    write!(out, "<path class='{class}' d='")?;
    let mut rings = std::iter::once(&footprint.outline).chain(&footprint.holes);
    rings.try_for_each(|ring| write!(out, "{}Z", Trace(ring.0.iter().copied())))?;
    writeln!(out, "'/>")
}

impl Display for Preview<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let map = self.0;
        let [low, high] = map.bounds();
        let (left, top, size) = (low.x - MARGIN_M, -high.y - MARGIN_M, (high - low).add_scalar(2.0 * MARGIN_M));
        write!(
            out,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='{left:.0} {top:.0} {:.0} {:.0}' ",
            size.x, size.y
        )?;
        writeln!(out, "style='background:#f3f0e9'><style>{STYLE}</style>")?;
        for (kind, class) in [(AreaKind::Park, "park"), (AreaKind::Wood, "wood"), (AreaKind::Water, "water")] {
            map.areas
                .iter()
                .filter(|area| area.kind == kind)
                .try_for_each(|area| polygon(out, class, &area.footprint))?;
        }
        map.buildings.iter().try_for_each(|building| polygon(out, "building", &building.footprint))?;
        for junction in &map.junctions {
            for surface in &junction.surfaces {
                write!(out, "<path class='paved' d='{}", line(&surface.outline))?;
                surface.islands.iter().try_for_each(|island| write!(out, "{}", line(island)))?;
                writeln!(out, "'><title>node/{}: {:?}</title></path>", junction.osm_node, junction.kind)?;
            }
        }
        let mut lanes: Vec<&Lane> = map.lanes.iter().collect();
        lanes.sort_by(|a, b| middle_z(a).total_cmp(&middle_z(b)));
        lanes.into_iter().try_for_each(|lane| self.lane(out, lane))?;
        for crossing in &map.crossings {
            writeln!(out, "<path class='crossing' d='{}'/>", line(&crossing.path))?;
        }
        for connector in &map.connectors {
            writeln!(out, "<path class='turn' d='{}'/>", line(&connector.path))?;
        }
        let (x, y, text_m) = (left + 5.0, top + size.y - 5.0, size.x.max(size.y) / 80.0);
        let credit = escape(&map.credit);
        writeln!(
            out,
            "<text x='{x:.0}' y='{y:.0}' font-family='sans-serif' font-size='{text_m:.1}'>{credit}</text></svg>"
        )
    }
}

fn middle_z(lane: &Lane) -> f64 {
    lane.path.pose_at(lane.path.length_m() / 2.0).z
}

impl Preview<'_> {
    fn lane(&self, out: &mut Formatter, lane: &Lane) -> fmt::Result {
        let road = &self.0[lane.road];
        let class = match middle_z(lane) {
            _ if !lane.drivable => "unreachable",
            ..-2.0 => "lane below",
            2.0.. => "above",
            _ => "lane",
        };
        // XML cannot hold these two characters, even escaped.
        let name: String = road.name.chars().filter(|c| !matches!(c, '\u{fffe}' | '\u{ffff}')).collect();
        write!(out, "<path class='{class}' stroke-width='{:.1}' d='{}'>", lane.width_m - 0.15, line(&lane.path))?;
        writeln!(
            out,
            "<title>way/{} {}, {:.0} km/h</title></path>",
            road.osm_way,
            escape(name),
            lane.speed_limit_mps * 3.6
        )?;
        let [tail, tip, end] = [3.0, 1.8, 0.4].map(|back_m| lane.path.pose_at(lane.path.length_m() - back_m));
        let arrow = [tail.beside(0.6).xy(), tip.position, tail.beside(-0.6).xy()];
        writeln!(out, "<path class='line' d='{}'/>", Trace(arrow.into_iter()))?;
        let colour = match road.control {
            TrafficControl::Free => return Ok(()),
            TrafficControl::GiveWay => "#ffc53d",
            TrafficControl::Stop => "#ff3b30",
            TrafficControl::Signal { group } => GROUP_COLOURS[usize::from(group) % GROUP_COLOURS.len()],
        };
        let across = [-0.5, 0.5].map(|share| end.beside(share * lane.width_m).xy());
        writeln!(out, "<path class='mark' stroke='{colour}' d='{}'/>", Trace(across.into_iter()))
    }
}
