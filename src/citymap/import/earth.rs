//! Places on Earth: boxes of longitude and latitude, the flat map around a point, and the side that traffic keeps to.

use std::fmt;
use std::str::FromStr;

use country_boundaries::{BOUNDARIES_ODBL_60X30, CountryBoundaries, LatLon};

use crate::citymap::{Side, Vec2};
use crate::input::Problem;

/// OpenStreetMap's servers are run by volunteers, and a neighbourhood is 1 to 4 km².
const MAX_AREA_KM2: f64 = 50.0;
const MAX_SIDE_KM: f64 = 20.0;
/// ISO 3166 codes of the countries and territories that drive on the left.
const KEEP_LEFT: &str = "AG AI AU BB BD BM BN BS BT BW CC CK CX CY DM FJ FK GB GD GG GY HK ID IE IM IN JE JM JP KE KI KN KY \
    LC LK LS MO MS MT MU MV MW MY MZ NA NF NP NR NU NZ PG PK PN SB SC SG SH SR SZ TC TH TK TL TO TT TV TZ UG VC VG VI WS ZA \
    ZM ZW";
/// Territories that drive on the right although the country that they belong to does not.
const KEEP_RIGHT: &str = "GI IO";

/// The ISO 3166 codes of the regions that hold a place, such as `GB-WLS` and `GB`.
pub fn regions([longitude, latitude]: [f64; 2]) -> Vec<String> {
    let borders = CountryBoundaries::from_reader(BOUNDARIES_ODBL_60X30).expect("the library reads its own data");
    let codes = LatLon::new(latitude, longitude).map(|place| borders.ids(place)).unwrap_or_default();
    codes.into_iter().map(String::from).collect()
}

pub fn driving_side(regions: &[String]) -> Side {
    let among = |codes: &str| codes.split_whitespace().any(|code| regions.iter().any(|region| region == code));
    if among(KEEP_LEFT) && !among(KEEP_RIGHT) { Side::Left } else { Side::Right }
}

/// A box on Earth, as its west, south, east and north edges in degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bbox([f64; 4]);

impl Bbox {
    pub fn corners(self) -> [[f64; 2]; 2] {
        let [west, south, east, north] = self.0;
        [[west, south], [east, north]]
    }

    pub fn centre(self) -> [f64; 2] {
        let [west, south, east, north] = self.0;
        [(west + east) / 2.0, (south + north) / 2.0]
    }

    /// The box's width from east to west, and its height from north to south.
    pub fn size_m(self) -> Vec2 {
        let [west, south, east, north] = self.0;
        Plane::around(self.centre()).metres_per_degree.component_mul(&Vec2::new(east - west, north - south))
    }
}

impl TryFrom<[f64; 4]> for Bbox {
    type Error = String;

    fn try_from(edges: [f64; 4]) -> Result<Self, String> {
        let [west, south, east, north] = edges;
        let fault = if !(west.abs() <= 180.0 && east.abs() <= 180.0 && south.abs() <= 90.0 && north.abs() <= 90.0) {
            "the box is not on Earth: longitudes go from -180 to 180 and latitudes from -90 to 90"
        } else if west >= east {
            "the box is reversed or empty: west must be less than east"
        } else if south >= north {
            "the box is reversed or empty: south must be less than north"
        } else {
            return Ok(Self(edges));
        };
        Err(format!("{fault}; give it as W,S,E,N in degrees"))
    }
}

impl FromStr for Bbox {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().trim_matches(['[', ']', '(', ')']).replace('−', "-");
        let numbers: Option<Vec<f64>> =
            text.split([',', ' ']).filter(|part| !part.is_empty()).map(|part| part.parse().ok()).collect();
        let edges = numbers.and_then(|numbers| <[f64; 4]>::try_from(numbers).ok());
        edges.ok_or("a box is four numbers, W,S,E,N in degrees, such as -123.17,49.26,-123.15,49.27")?.try_into()
    }
}

impl fmt::Display for Bbox {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [west, south, east, north] = self.0;
        write!(formatter, "{west},{south},{east},{north}")
    }
}

/// A box that is small enough to ask OpenStreetMap's servers for.
#[derive(Clone, Copy, Debug)]
pub struct Neighbourhood(Bbox);

impl Neighbourhood {
    pub fn new(bbox: Bbox) -> Result<Self, Problem> {
        let size_km = bbox.size_m() / 1000.0;
        if size_km.product() <= MAX_AREA_KM2 && size_km.max() <= MAX_SIDE_KM {
            return Ok(Self(bbox));
        }
        Err(Problem::new(format!(
            "the box is too large to download: it is {:.1} by {:.1} km, and the limit is {MAX_AREA_KM2} km² and \
             {MAX_SIDE_KM} km a side; choose a smaller one, 1 to 2 km across, or import a file",
            size_km.x, size_km.y
        )))
    }

    pub fn bbox(self) -> Bbox {
        self.0
    }

    /// A plain name that is the same for the same box.
    pub fn name(self) -> String {
        format!("area-{:012x}", xxhash_rust::xxh3::xxh3_64(self.0.to_string().as_bytes()) >> 16)
    }
}

/// The WGS 84 ellipsoid laid flat around one point.
#[derive(Clone, Copy)]
pub struct Plane {
    pub origin_deg: [f64; 2],
    metres_per_degree: Vec2,
}

impl Plane {
    pub fn around(origin_deg: [f64; 2]) -> Self {
        const EQUATOR_M_PER_DEG: f64 = 111_319.490_8;
        const ECCENTRICITY_2: f64 = 0.006_694_38;
        let (sin, cos) = libm::sincos(origin_deg[1].to_radians());
        let w = (1.0 - ECCENTRICITY_2 * sin * sin).sqrt();
        Self {
            origin_deg,
            metres_per_degree: Vec2::new(cos / w, (1.0 - ECCENTRICITY_2) / (w * w * w)) * EQUATOR_M_PER_DEG,
        }
    }

    pub fn metres(&self, [longitude, latitude]: [f64; 2]) -> Vec2 {
        let east_deg = libm::remainder(longitude - self.origin_deg[0], 360.0);
        Vec2::new(east_deg, latitude - self.origin_deg[1]).component_mul(&self.metres_per_degree)
    }

    pub fn degrees(&self, point: Vec2) -> [f64; 2] {
        let offset = point.component_div(&self.metres_per_degree);
        [libm::remainder(self.origin_deg[0] + offset.x, 360.0), self.origin_deg[1] + offset.y]
    }
}
