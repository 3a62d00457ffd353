//! Speeds, lengths and counts as mappers write them.

const KMH: f64 = 1.0 / 3.6;
const MPH: f64 = 1.609_344 * KMH;
const KNOT: f64 = 1.852 * KMH;
const FOOT_M: f64 = 0.3048;
const WALK_MPS: f64 = 7.0 * KMH;
const UNLIMITED_MPS: f64 = 130.0 * KMH;

/// The number that `text` starts with, and the unit after it.
fn quantity(text: &str) -> Option<(f64, &str)> {
    let text = text.trim();
    let (digits, unit) = text.split_at(text.find(|c: char| !matches!(c, '0'..='9' | '.' | ',')).unwrap_or(text.len()));
    Some((digits.replace(',', ".").parse().ok()?, unit.trim()))
}

/// The least of the values in a list such as `50;30`.
fn least(list: &str, parse: impl Fn(&str) -> Option<f64>) -> Option<f64> {
    list.split(';').filter_map(parse).min_by(f64::total_cmp)
}

pub fn count(text: &str) -> Option<f64> {
    least(text, |one| quantity(one).filter(|(_, unit)| unit.is_empty()).map(|(count, _)| count))
}

pub fn speed_mps(text: &str) -> Option<f64> {
    least(text, |one| {
        let speed_mps = match (one.trim(), quantity(one)) {
            ("none", _) => UNLIMITED_MPS,
            ("walk", _) => WALK_MPS,
            (_, Some((number, "" | "km/h" | "kmh" | "kph"))) => number * KMH,
            (_, Some((number, "mph"))) => number * MPH,
            (_, Some((number, "knots"))) => number * KNOT,
            (zone, _) => zone_mps(zone)?,
        };
        (4.0 * KMH..=200.0 * KMH).contains(&speed_mps).then_some(speed_mps)
    })
}

/// The legal default that a code such as `de:urban` stands for.
fn zone_mps(code: &str) -> Option<f64> {
    let (country, zone) = code.split_once(':')?;
    let in_miles = matches!(country, "gb" | "uk" | "us");
    if let Ok(number) = zone.trim_start_matches("zone").trim_start_matches(':').parse::<f64>() {
        return Some(number * if in_miles { MPH } else { KMH });
    }
    Some(match (country, zone) {
        (_, "nsl_single") => 60.0 * MPH,
        (_, "nsl_dual") => 70.0 * MPH,
        (_, "nsl_restricted") => 30.0 * MPH,
        (_, "urban") if in_miles => 30.0 * MPH,
        (_, "rural") if in_miles => 60.0 * MPH,
        (_, "motorway") if in_miles => 70.0 * MPH,
        ("ru" | "by" | "kz", "urban") => 60.0 * KMH,
        (_, "urban") => 50.0 * KMH,
        ("de" | "at", "rural") => 100.0 * KMH,
        ("fr" | "ch" | "nl" | "dk" | "fi" | "no", "rural") => 80.0 * KMH,
        (_, "rural") => 90.0 * KMH,
        (_, "trunk") => 100.0 * KMH,
        (_, "motorway") => UNLIMITED_MPS,
        ("de" | "at", "living_street") => WALK_MPS,
        (_, "living_street") => 20.0 * KMH,
        (_, "bicycle_road") => 30.0 * KMH,
        _ => return None,
    })
}

pub fn length_m(text: &str) -> Option<f64> {
    least(text, |one| match quantity(one)? {
        (metres, "" | "m" | "metres" | "meters") => Some(metres),
        (feet, "'" | "ft" | "feet") => Some(feet * FOOT_M),
        (feet, rest) => {
            let (inches, unit) = quantity(rest.strip_prefix('\'')?)?;
            (unit == "\"").then_some((feet + inches / 12.0) * FOOT_M)
        }
    })
}
