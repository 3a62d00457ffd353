//! The wall clock. Simulations never read it.

use std::time::SystemTime;

pub const MS_PER_DAY: u64 = 86_400_000;

/// Milliseconds since 1970, UTC.
pub fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as u64
}

/// Days since 1970.
pub fn utc_day() -> u32 {
    (now_ms() / MS_PER_DAY) as u32
}
