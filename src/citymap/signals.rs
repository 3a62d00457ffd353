//! Fixed-time signals. OpenStreetMap has no timings, so the importer invents them.

use serde::{Deserialize, Serialize};

use super::encoding::hundredths;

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

/// A junction's controller. Groups take turns, and a road's [`TrafficControl::Signal`] names its group. A turn across oncoming
/// traffic shares that traffic's green, and yields. A group with no road is the pedestrians' turn.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SignalPlan {
    /// One phase for each group, in the order in which they take turns.
    pub phases: Vec<Phase>,
    /// How far into its cycle the controller is at time 0.
    #[serde(with = "hundredths")]
    pub offset_s: f64,
}

impl SignalPlan {
    pub fn cycle_s(&self) -> f64 {
        self.phases.iter().map(Phase::duration_s).sum()
    }

    pub fn timing(&self, group: u8) -> SignalTiming {
        let (earlier, Phase { green_s, yellow_s, .. }) =
            (&self.phases[..group.into()], self.phases[usize::from(group)]);
        let begins_s = earlier.iter().map(Phase::duration_s).sum();
        SignalTiming { offset_s: self.offset_s, begins_s, green_s, yellow_s, cycle_s: self.cycle_s() }
    }
}

/// The part of a controller's cycle that belongs to one group.
#[derive(Clone, Copy, Debug)]
pub struct SignalTiming {
    offset_s: f64,
    begins_s: f64,
    green_s: f64,
    yellow_s: f64,
    cycle_s: f64,
}

impl SignalTiming {
    /// What the signal shows. That depends on nothing but the time, so signals need no state.
    pub fn state(&self, time_s: f64) -> SignalState {
        let into_s = (time_s + self.offset_s - self.begins_s).rem_euclid(self.cycle_s);
        let (light, until_s) = if into_s < self.green_s {
            (Light::Green, self.green_s)
        } else if into_s < self.green_s + self.yellow_s {
            (Light::Yellow, self.green_s + self.yellow_s)
        } else {
            (Light::Red, self.cycle_s)
        };
        SignalState { light, remaining_s: until_s - into_s }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_groups_take_turns_with_an_all_red_between() {
        let plan =
            SignalPlan { phases: vec![Phase { green_s: 20.0, yellow_s: 3.0, all_red_s: 1.0 }; 2], offset_s: 0.0 };
        let lights = |time_s| [0, 1].map(|group| plan.timing(group).state(time_s).light);
        assert_eq!(lights(0.0), [Light::Green, Light::Red]);
        assert_eq!(lights(21.0), [Light::Yellow, Light::Red]);
        assert_eq!(lights(23.5), [Light::Red, Light::Red]);
        assert_eq!(lights(48.0 + 24.0), [Light::Red, Light::Green]);
        assert_eq!(plan.timing(1).state(10.0).remaining_s, 14.0);
    }
}
