//! Fixed-time signals. OpenStreetMap has no timings, so the importer invents them.

use serde::{Deserialize, Serialize};

use super::encoding::hundredths;
use super::{CityMap, Control, LaneId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Light {
    Green,
    Yellow,
    Red,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SignalState {
    pub light: Light,
    /// The time until the light changes.
    pub remaining_s: f64,
}

/// One group's turn: green, then yellow, then red for everyone.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Phase {
    #[serde(with = "hundredths")]
    pub green_s: f64,
    #[serde(with = "hundredths")]
    pub yellow_s: f64,
    #[serde(with = "hundredths")]
    pub all_red_s: f64,
}

impl Phase {
    fn duration_s(&self) -> f64 {
        self.green_s + self.yellow_s + self.all_red_s
    }
}

/// A junction's controller. Groups take turns, and a road's [`Control::Signal`] names its group. A turn across oncoming
/// traffic shares that traffic's green, and yields. A group with no road is the pedestrians' turn.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SignalPlan {
    /// By group.
    pub phases: Vec<Phase>,
    /// How far into its cycle the controller is at time 0.
    #[serde(with = "hundredths")]
    pub offset_s: f64,
}

impl SignalPlan {
    pub fn cycle_s(&self) -> f64 {
        self.phases.iter().map(Phase::duration_s).sum()
    }

    /// What `group` shows at `time_s`. It depends on nothing else, so signals need no state.
    pub fn state(&self, group: u8, time_s: f64) -> SignalState {
        let (earlier, phase) = (&self.phases[..group.into()], self.phases[usize::from(group)]);
        let begins_s: f64 = earlier.iter().map(Phase::duration_s).sum();
        let cycle_s = self.cycle_s();
        let into_s = (time_s + self.offset_s - begins_s).rem_euclid(cycle_s);
        let (light, until_s) = if into_s < phase.green_s {
            (Light::Green, phase.green_s)
        } else if into_s < phase.green_s + phase.yellow_s {
            (Light::Yellow, phase.green_s + phase.yellow_s)
        } else {
            (Light::Red, cycle_s)
        };
        SignalState { light, remaining_s: until_s - into_s }
    }
}

impl CityMap {
    /// The signal at the end of `lane`, if it has one.
    pub fn signal(&self, lane: LaneId, time_s: f64) -> Option<SignalState> {
        let road = &self[self[lane].road];
        let Control::Signal { group } = road.control else { return None };
        Some(self[road.to].signals.as_ref()?.state(group, time_s))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_groups_take_turns_with_an_all_red_between() {
        let plan =
            SignalPlan { phases: vec![Phase { green_s: 20.0, yellow_s: 3.0, all_red_s: 1.0 }; 2], offset_s: 0.0 };
        let lights = |time_s| [0, 1].map(|group| plan.state(group, time_s).light);
        assert_eq!(lights(0.0), [Light::Green, Light::Red]);
        assert_eq!(lights(21.0), [Light::Yellow, Light::Red]);
        assert_eq!(lights(23.5), [Light::Red, Light::Red]);
        assert_eq!(lights(48.0 + 24.0), [Light::Red, Light::Green]);
        assert_eq!(plan.state(1, 10.0).remaining_s, 14.0);
    }
}
