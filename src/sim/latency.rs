//! How much simulated time passes between a question and its answer, in a run with no clock.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::WorldInfo;

const MAX_MS: f64 = 60_000.0;
/// Jev's published median.
const DEFAULT_FLOOR_MS: f64 = 130.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Latency {
    FixedMs(f64),
    /// As long as the model took, and never less than the floor. The controls get the floor.
    Measured {
        floor_ms: f64,
    },
}

impl Latency {
    pub const NONE: Self = Self::FixedMs(0.0);
    pub const MEASURED: Self = Self::Measured { floor_ms: DEFAULT_FLOOR_MS };

    /// What an evaluation uses unless its suite says otherwise.
    pub fn default_for(world: &WorldInfo) -> Self {
        if world.freezes_while_deciding { Self::NONE } else { Self::MEASURED }
    }

    /// The delay of an answer that really took `taken_ms`.
    pub fn delay_ms(self, taken_ms: f64) -> f64 {
        match self {
            Self::FixedMs(ms) => ms,
            Self::Measured { floor_ms } => taken_ms.max(floor_ms),
        }
    }
}

impl FromStr for Latency {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let ms = |text: &str| text.parse().ok().filter(|ms| (0.0..=MAX_MS).contains(ms));
        let latency = match text.to_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
            ["measured"] => Some(Self::MEASURED),
            ["measured", "from", floor] => ms(floor).map(|floor_ms| Self::Measured { floor_ms }),
            [fixed] => ms(fixed).map(Self::FixedMs),
            _ => None,
        };
        latency.ok_or_else(|| format!("use milliseconds from 0 to {MAX_MS}, `measured`, or `measured from MS`"))
    }
}

impl Display for Latency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::FixedMs(ms) => write!(f, "{ms}"),
            Self::MEASURED => f.write_str("measured"),
            Self::Measured { floor_ms } => write!(f, "measured from {floor_ms}"),
        }
    }
}

impl Serialize for Latency {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Self::FixedMs(ms) = self { ms.serialize(serializer) } else { serializer.collect_str(self) }
    }
}

impl<'de> Deserialize<'de> for Latency {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        value.as_str().map_or_else(|| value.to_string().parse(), str::parse).map_err(serde::de::Error::custom)
    }
}
