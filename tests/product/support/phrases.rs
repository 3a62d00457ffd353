//! Scripted models that do well under the `advice` briefing, by its phrases. Tests plant their faults in these.

use serde_json::Value;

use super::{Request, answer};

impl Request {
    pub fn state_says(&self, words: &str) -> bool {
        self.body["state"].to_string().contains(words)
    }

    /// The option of the Choice `question` that is listed first.
    pub fn first_option(&self, question: &str) -> &str {
        let listed = self.text.split(&format!(r#""{question}":{{"type""#)).nth(1).unwrap();
        listed.split(r#""criteria":{""#).nth(1).unwrap().split('"').next().unwrap()
    }
}

/// Picks the first of `ids` that is on offer, or that begins the id of a move on offer.
pub fn picking(request: &Request, ids: &[&str]) -> Value {
    let place = |id: &str| ids.iter().position(|wanted| id.starts_with(wanted)).unwrap_or(99) as f64;
    answer(request, |id, _| f64::from(ids.contains(&id)) / 2.0 - place(id))
}

pub fn drives(request: &Request) -> Value {
    let must_stand = request.body["questions"]["vector"]["instructions"].to_string().contains("hold still");
    let order = ["pass_", "stop_at_line", "yield", "give_way", "stop_at_destination", "keep_lane_target", "creep"];
    answer(request, |id, words| match id {
        "drive" | "stop" => f64::from(must_stand == (id == "stop")),
        _ if !words.contains("Safe") => f64::from(id == "hard_brake") - 200.0,
        _ => {
            let is_apt = words.contains("at the target pace") || id.starts_with("pass_");
            100.0 * f64::from(is_apt) - order.iter().position(|wanted| id.starts_with(wanted)).unwrap_or(99) as f64
        }
    })
}

/// Fetches one sample after another, with no look at what they are.
pub fn roves(request: &Request) -> Value {
    answer(request, |id, words| match () {
        _ if words.contains("deliver the cargo") => 3.0,
        _ if ["Too little", "dies", "No time"].iter().any(|warning| words.contains(warning)) => -1.0,
        _ if id.starts_with("collect") => 2.0,
        _ => f64::from(id == "recharge") + f64::from(id == "wait") / 2.0,
    })
}
