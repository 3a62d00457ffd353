//! The map, which a page fetches once.

use schemars::JsonSchema;
use serde::Serialize;

use crate::citymap::{
    AreaKind, CAR_LENGTH_M, CAR_WIDTH_M, CityMap, CrossingKind, JunctionKind, LaneId, Path, Ring, Road, Side,
    TrafficControl,
};
use crate::sim::{rounded, rounded_point};
use crate::worlds::drive::body::Point;
use crate::worlds::drive::city::{City, DriveControl, DriveTurn, Kerb};

#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveScenery {
    /// To be shown wherever the map is; empty for a generated town.
    pub credit: String,
    pub drives_on_left: bool,
    /// The south-west and north-east corners of the box around all lanes.
    pub bounds: [[f64; 2]; 2],
    /// The length and width of every car. A car's position is its centre.
    pub car_size_m: [f64; 2],
    pub roads: Vec<DriveRoad>,
    /// The paved areas of junctions, which meet the ends of the lanes. One junction's may overlap one another.
    pub junctions: Vec<DriveSurface>,
    pub crossings: Vec<DriveCrossing>,
    pub buildings: Vec<DriveBuilding>,
    /// Ground cover at z = 0. Areas may overlap one another and the roads.
    pub areas: Vec<DriveArea>,
    pub strips: Vec<DriveStrip>,
    pub bays: Vec<DriveBay>,
}

/// Paving against the outer edge of a street, at z = 0. Parking lies beyond a shoulder or a cycle lane.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveStrip {
    pub kind: DriveStripKind,
    /// The centre line, in the direction of travel.
    pub path: Vec<Point>,
    pub width_m: f64,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveStripKind {
    Shoulder,
    CycleLane,
    Parking,
}

/// A parking place: `[x, y, heading, rank, is_van]`. It is taken if `rank` is below the layout's `parked_percent`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveBay(pub f64, pub f64, pub f64, pub u8, pub bool);

/// One direction of a street, from one junction to the next.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveRoad {
    /// Empty if it has none.
    pub name: String,
    /// From 0 (a service road) and 2 (residential) to 6 (primary) and 8 (a motorway).
    pub rank: u8,
    /// Whether the other direction lies against the last lane, with a centre line between. If not, a kerb does.
    pub two_way: bool,
    pub bridge: bool,
    pub tunnel: bool,
    /// From the kerb to the middle of the street.
    pub lanes: Vec<DriveLane>,
    /// What stands at the end of the lanes, which is the stop line.
    pub control: DriveControl,
    /// Present exactly if `control` is `signal`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<DriveSignal>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveLane {
    /// The centre line, in the direction of travel.
    pub path: Vec<Point>,
    pub width_m: f64,
    /// False for a lane that is only scenery, such as a one-way that leaves the map.
    pub drivable: bool,
    /// The turns that leave its end, for painted arrows; empty where there is no junction to choose at.
    pub turns: Vec<DriveTurn>,
}

/// A signal's timetable. With `t = (frame.time_s + offset_s) % cycle_s`, it shows green while `t < green_s`, then
/// yellow while `t < green_s + yellow_s`, then red.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveSignal {
    pub cycle_s: f64,
    pub offset_s: f64,
    pub green_s: f64,
    pub yellow_s: f64,
}

/// A paved polygon. No ring repeats its first point.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveSurface {
    pub outline: Vec<Point>,
    /// Unpaved holes, such as the middle of a roundabout.
    pub islands: Vec<Vec<Point>>,
}

/// A painted crossing, from kerb to kerb.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveCrossing {
    pub from: Point,
    pub to: Point,
}

/// The outline runs anticlockwise and the holes clockwise. No ring repeats its first point.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveBuilding {
    pub outline: Vec<[f64; 2]>,
    pub holes: Vec<Vec<[f64; 2]>>,
    /// The underside, above 0 for a canopy.
    pub base_m: f64,
    /// The roof, above the ground.
    pub height_m: f64,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct DriveArea {
    pub kind: DriveAreaKind,
    pub outline: Vec<[f64; 2]>,
    pub holes: Vec<Vec<[f64; 2]>>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DriveAreaKind {
    Water,
    Park,
    Wood,
}

pub fn scenery_of(city: &City) -> DriveScenery {
    let (map, streets) = (&city.map, city.streets());
    let bays = streets.bays.iter().map(|bay| {
        let [x, y] = rounded_point(bay.pose.position);
        DriveBay(x, y, rounded(bay.pose.heading()), bay.rank, bay.is_van)
    });
    let surfaces = map.junctions.iter().flat_map(|junction| &junction.surfaces).map(|surface| DriveSurface {
        outline: open_ring(&surface.outline),
        islands: surface.islands.iter().map(open_ring).collect(),
    });
    let painted = map.crossings.iter().filter(|crossing| crossing.kind != CrossingKind::Unmarked);
    let crossings = painted.map(|crossing| DriveCrossing {
        from: rounded_point(crossing.path.start().beside(0.0)),
        to: rounded_point(crossing.path.end().beside(0.0)),
    });
    let buildings = map.buildings.iter().map(|building| DriveBuilding {
        outline: corners(&building.footprint.outline),
        holes: building.footprint.holes.iter().map(corners).collect(),
        base_m: building.base_m,
        height_m: building.height_m,
    });
    let areas = map.areas.iter().map(|area| DriveArea {
        kind: match area.kind {
            AreaKind::Water => DriveAreaKind::Water,
            AreaKind::Park => DriveAreaKind::Park,
            AreaKind::Wood => DriveAreaKind::Wood,
        },
        outline: corners(&area.footprint.outline),
        holes: area.footprint.holes.iter().map(corners).collect(),
    });
    DriveScenery {
        credit: map.credit.clone(),
        drives_on_left: map.side == Side::Left,
        bounds: map.bounds().map(rounded_point),
        car_size_m: [CAR_LENGTH_M, CAR_WIDTH_M],
        roads: map.roads.iter().map(|own| road(map, own)).collect(),
        junctions: surfaces.collect(),
        crossings: crossings.collect(),
        buildings: buildings.collect(),
        areas: areas.collect(),
        strips: streets.kerbs.iter().flat_map(|kerb| strips(map, kerb)).collect(),
        bays: bays.collect(),
    }
}

fn strips(map: &CityMap, kerb: &Kerb) -> impl Iterator<Item = DriveStrip> {
    let lane = &map[kerb.lane].path;
    let corners_m = || lane.distances_m().iter().copied().filter(|along_m| kerb.run_m.contains(along_m));
    let strip = |kind, inner_m: f64, width_m: f64| {
        let places_m = [kerb.run_m.start].into_iter().chain(corners_m()).chain([kerb.run_m.end]);
        let point = |along_m| rounded_point(kerb.point(&lane.pose_at(along_m), inner_m + width_m / 2.0).push(0.0));
        let mut path: Vec<Point> = places_m.map(point).collect();
        path.dedup();
        DriveStrip { kind, path, width_m }
    };
    let riding = if kerb.has_cycle_lane { DriveStripKind::CycleLane } else { DriveStripKind::Shoulder };
    let parking = strip(DriveStripKind::Parking, kerb.edge_m + kerb.riding_width_m(), kerb.parking_width_m());
    [strip(riding, kerb.edge_m, kerb.riding_width_m())].into_iter().chain(kerb.has_parking.then_some(parking))
}

fn road(map: &CityMap, road: &Road) -> DriveRoad {
    let junction = &map[road.to];
    let lane = |&id: &LaneId| {
        let has_choice = !matches!(junction.kind, JunctionKind::Joint | JunctionKind::TurningLoop);
        let mut turns: Vec<DriveTurn> =
            map[id].exits.iter().filter(|_| has_choice).map(|&exit| map[exit].turn.into()).collect();
        turns.sort_unstable();
        turns.dedup();
        DriveLane { path: points(&map[id].path), width_m: map[id].width_m, drivable: map[id].drivable, turns }
    };
    let signal = match (road.control, &junction.signals) {
        (TrafficControl::Signal { group }, Some(plan)) => {
            let (earlier, phase) = (&plan.phases[..group.into()], plan.phases[usize::from(group)]);
            let begins_s: f64 = earlier.iter().map(|phase| phase.green_s + phase.yellow_s + phase.all_red_s).sum();
            let offset_s = rounded((plan.offset_s - begins_s).rem_euclid(plan.cycle_s()));
            Some(DriveSignal {
                cycle_s: rounded(plan.cycle_s()),
                offset_s,
                green_s: phase.green_s,
                yellow_s: phase.yellow_s,
            })
        }
        _ => None,
    };
    DriveRoad {
        name: road.name.clone(),
        rank: road.class as u8,
        two_way: road.opposite.is_some(),
        bridge: road.bridge,
        tunnel: road.tunnel,
        lanes: road.lanes.iter().map(lane).collect(),
        control: road.control.into(),
        signal,
    }
}

fn points(path: &Path) -> Vec<Point> {
    path.points().iter().map(|&point| rounded_point(point)).collect()
}

fn open_ring(closed: &Path) -> Vec<Point> {
    let mut ring = points(closed);
    ring.pop();
    ring
}

fn corners(ring: &Ring) -> Vec<[f64; 2]> {
    ring.0.iter().map(|&corner| rounded_point(corner)).collect()
}
