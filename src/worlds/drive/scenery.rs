//! A lane map as a page draws it.

use super::city::City;
use super::streets::Kerb;
use super::view::{
    DriveArea, DriveAreaKind, DriveBay, DriveBuilding, DriveCrossing, DriveLane, DriveRoad, DriveScenery, DriveSignal,
    DriveStrip, DriveStripKind, DriveSurface, DriveTurn, Point,
};
use crate::citymap::{
    AreaKind, CAR_LENGTH_M, CAR_WIDTH_M, CityMap, Control, CrossingKind, JunctionKind, LaneId, Path, Ring, Road, Side,
};
use crate::sim::{rounded, rounded_point};

pub fn scenery(city: &City) -> DriveScenery {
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
        (Control::Signal { group }, Some(plan)) => {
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
