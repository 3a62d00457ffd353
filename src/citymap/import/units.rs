//! Speeds, lengths and counts as mappers write them.

pub const KMH: f64 = 1.0 / 3.6;
pub const MPH: f64 = 1.609_344 * KMH;
const KNOT: f64 = 1.852 * KMH;
const FOOT_M: f64 = 0.3048;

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

/// A speed that is given as a number, with or without a unit.
pub fn speed_mps(text: &str) -> Option<f64> {
    let speed_mps = match quantity(text)? {
        (number, "" | "km/h" | "kmh" | "kph") => number * KMH,
        (number, "mph") => number * MPH,
        (number, "knots") => number * KNOT,
        _ => return None,
    };
    (4.0 * KMH..=200.0 * KMH).contains(&speed_mps).then_some(speed_mps)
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
