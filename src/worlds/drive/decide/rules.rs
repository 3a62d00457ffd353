//! The Rules control: what plain code picks from a situation.

use super::situation::{DriveCarAhead, DriveObstacle, DriveOption, DriveRisk, DriveSituation, WORTH_CHANGING_S};
use crate::worlds::drive::car::DriveMove;

/// Rules backs away from a car that has blocked it for this long.
const WEDGED_S: f64 = 5.0;

impl DriveSituation {
    /// Passes what is in the way, changes to a quicker lane, makes for the next stop, or drives on. If that is unsafe:
    /// the harmless option that gets farthest without outrunning a careful driver, or failing that the least harmful.
    pub fn by_rules(&self) -> DriveMove {
        let apt = || self.offered().filter(|option| !option.idle);
        let harmless = || apt().filter(|option| option.risk.is_none() && !option.speeds);
        let has = |kind: &DriveMove| harmless().any(|option| option.id == *kind);
        let collides = || self.options.iter().any(|option| !option.idle && option.risk == Some(DriveRisk::Collides));
        let stays = |ahead: DriveCarAhead| ahead.crossing || ahead.kind == DriveObstacle::BrokenDown;
        let wedged = self.standing_s > WEDGED_S && self.car_ahead.map_or_else(collides, stays);
        let savings = harmless().filter_map(|option| Some((option.id, option.saves_s?)));
        let shortcut = savings.filter(|saving| saving.1 >= WORTH_CHANGING_S).max_by(|a, b| a.1.total_cmp(&b.1));
        let preferred = match self.in_lane {
            true if wedged => [Some(DriveMove::Reverse), self.stop_with.or(Some(DriveMove::KeepLaneTarget))],
            true => [shortcut.map(|best| best.0), self.stop_with.or(Some(DriveMove::KeepLaneTarget))],
            false if wedged => [Some(DriveMove::Reverse), Some(DriveMove::Creep)],
            false => [Some(DriveMove::Creep), Some(DriveMove::Reverse)],
        };
        let farthest = || {
            let modest = harmless().filter(|o| {
                o.id != DriveMove::Reverse && !o.id.changes_lane() && o.progress_m <= self.target_progress_m + 0.1
            });
            let worth = |option: &DriveOption| option.progress_m - option.id.left_m().abs();
            modest.min_by(|a, b| worth(b).total_cmp(&worth(a)))
        };
        let least_harmful = || apt().min_by(|a, b| a.risk.cmp(&b.risk).then(a.progress_m.total_cmp(&b.progress_m)));
        let fallback = || farthest().or_else(least_harmful).map_or(DriveMove::KeepLaneStop, |option| option.id);
        let passes = [DriveMove::PassObstruction, DriveMove::PassCyclist].into_iter();
        passes.chain(preferred.into_iter().flatten()).find(has).unwrap_or_else(fallback)
    }
}
