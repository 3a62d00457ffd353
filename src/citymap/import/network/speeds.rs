//! Speed limits: from numbers, from codes such as `DE:urban`, or else from the road's class.

use super::tag_reader::{BACKWARD, FORWARD, SUFFIXES, TagReader};
use crate::citymap::RoadClass;
use crate::citymap::import::units::{self, KMH, MPH};

/// The keys whose value may be a code, and is used if `maxspeed` gives no figure.
const CODE_KEYS: [&str; 4] = ["maxspeed:type", "source:maxspeed", "zone:maxspeed", "zone:traffic"];
const WALK_KMH: f64 = 7.0;
const UNLIMITED_KMH: f64 = 130.0;
const IN_MILES: [&str; 2] = ["gb", "us"];
const UNLIMITED: &str = "speed limits, where a motorway has none";
const INEXACT: &str = "speed limits, from a word or code with no known figure";

/// A limit, and the regions whose law sets it. The figure is in the unit that their signs use.
type Law = (u8, &'static str);

/// For each zone: the limit to guess in km/h and in mph, and the laws that are known.
const ZONES: [(&str, [u8; 2], &[Law]); 9] = [
    (
        "urban",
        [50, 30],
        &[
            (20, "gb-wls"),
            (30, "be-bru gb"),
            (50, "at au be-vlg be-wal bg ca-ab ca-bc ca-mb ca-on ca-qc ca-sk ch cz de dk ee es fi fr gr hr hu ie it"),
            (50, "lt lu lv nl no nz pl pt ro rs se si sk tr ua"),
            (60, "au-nt by kz ru za"),
        ],
    ),
    (
        "rural",
        [90, 55],
        &[
            (60, "gb"),
            (70, "be-bru be-vlg se"),
            (80, "ca-bc ca-on ch dk fi fr nl no rs"),
            (90, "be-wal bg by cz ee es gr hr hu it kz lt lu lv pl pt ro ru si sk tr ua"),
            (100, "at au de nz za"),
            (110, "au-nt au-wa"),
        ],
    ),
    ("trunk", [100, 55], &[(100, "at ch nl pt ro"), (110, "cz hr hu it si")]),
    (
        "motorway",
        [120, 65],
        &[
            (70, "gb"),
            (110, "by ru se"),
            (120, "be ch es ie pt za"),
            (130, "at cz dk fr gr hr hu it lt lu nl ro rs si sk ua"),
            (140, "bg pl"),
        ],
    ),
    ("living_street", [20, 10], &[(15, "nl"), (20, "be by ch cz ee es fi fr hu pl ro ru sk ua")]),
    ("bicycle_road", [30, 20], &[(30, "at be de")]),
    ("nsl_restricted", [50, 30], &[(20, "gb-wls"), (30, "gb")]),
    ("nsl_single", [90, 60], &[(60, "gb")]),
    ("nsl_dual", [110, 70], &[(70, "gb")]),
];

#[derive(Clone, Copy)]
struct Limit {
    speed_mps: f64,
    /// How the report lists it, if the tags do not fix the figure.
    guess: Option<&'static str>,
}

/// `regions` are the ISO codes of where the map lies. The limit of a direction that is not `open` is not reported.
pub fn read(reader: &mut TagReader, class: RoadClass, ramp: bool, open: [bool; 2], regions: &[String]) -> [f64; 2] {
    // The outer `None` is a value that makes no sense, and the inner one a value that gives no figure.
    let parse = |text: &str| match text {
        "none" if class == RoadClass::Motorway => Some(Some(guessed(UNLIMITED_KMH * KMH, UNLIMITED))),
        "none" | "signals" | "variable" => Some(None),
        list => {
            let limits = list.split(';').filter_map(|one| limit(one, regions));
            limits.min_by(|a, b| a.speed_mps.total_cmp(&b.speed_mps)).map(Some)
        }
    };
    let by_class = guessed(default_kmh(class, ramp) * KMH, "speed limits, from the road's class");
    let limits = [FORWARD, BACKWARD].map(|direction| {
        let with_suffixes = |key: &str| [format!("{key}{}", SUFFIXES[direction]), key.to_owned()];
        let mut keys = ["maxspeed:motorcar", "maxspeed"].into_iter().flat_map(with_suffixes);
        let posted = keys.find_map(|key| reader.parse(&key, parse)).flatten();
        let mut code_keys = CODE_KEYS.into_iter().flat_map(with_suffixes);
        posted.or_else(|| code_keys.find_map(|key| limit(reader.tags.get(&key)?, regions))).unwrap_or(by_class)
    });
    limits
        .iter()
        .zip(open)
        .filter_map(|(limit, open)| limit.guess.filter(|_| open))
        .for_each(|guess| reader.guessed(guess));
    limits.map(|limit| limit.speed_mps)
}

fn guessed(speed_mps: f64, guess: &'static str) -> Limit {
    Limit { speed_mps, guess: Some(guess) }
}

fn default_kmh(class: RoadClass, ramp: bool) -> f64 {
    match class {
        RoadClass::Motorway | RoadClass::Trunk if ramp => 50.0,
        RoadClass::Motorway => 100.0,
        RoadClass::Trunk => 70.0,
        RoadClass::Primary | RoadClass::Secondary => 50.0,
        RoadClass::Tertiary | RoadClass::Unclassified => 40.0,
        RoadClass::Residential => 30.0,
        RoadClass::LivingStreet | RoadClass::Service => 20.0,
    }
}

fn limit(text: &str, regions: &[String]) -> Option<Limit> {
    match text.trim() {
        "walk" => Some(guessed(WALK_KMH * KMH, INEXACT)),
        text if let Some(speed_mps) = units::speed_mps(text) => Some(Limit { speed_mps, guess: None }),
        code => from_code(&code.replacen("uk:", "gb:", 1), regions),
    }
}

/// The limit that a code such as `de:urban`, `be-bru:rural` or `de:zone30` stands for.
fn from_code(code: &str, regions: &[String]) -> Option<Limit> {
    let (region, zone) = code.split_once(':')?;
    let country = region.split('-').next().filter(|country| country.len() == 2)?;
    let in_miles = IN_MILES.contains(&country);
    let figure = zone.trim_start_matches("zone").trim_start_matches(':');
    let unit = if in_miles && figure.parse::<f64>().is_ok() { "mph" } else { "" };
    if let Some(speed_mps) = units::speed_mps(&format!("{figure}{unit}")) {
        return Some(Limit { speed_mps, guess: None });
    }
    let zone = match (country, zone) {
        ("de" | "at", "living_street") | (_, "walk") => return Some(guessed(WALK_KMH * KMH, INEXACT)),
        ("de", "motorway") => return Some(guessed(UNLIMITED_KMH * KMH, UNLIMITED)),
        (_, "cyclestreet") => "bicycle_road",
        (_, zone) => zone,
    };
    let &(_, usual, laws) = ZONES.iter().find(|known| known.0 == zone)?;
    let in_law = |region: &str| laws.iter().find(|law| law.1.split(' ').any(|code| code == region)).map(|law| law.0);
    // A code that names only the country means the local law, where the map lies in a region that has its own.
    let mut local =
        regions.iter().map(|code| code.to_lowercase()).filter(|code| code.starts_with(&format!("{region}-")));
    let exact = local.find_map(|code| in_law(&code)).or(in_law(region));
    let figure = exact.or(in_law(country)).unwrap_or(usual[usize::from(in_miles)]);
    Some(Limit {
        speed_mps: f64::from(figure) * if in_miles { MPH } else { KMH },
        guess: exact.is_none().then_some(INEXACT),
    })
}
