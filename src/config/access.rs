//! Who may use the server: `[users.NAME]` and `[guests]`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::input::{Problem, plain_name, within, word};

/// The account that all guests share. No user may have its name.
pub const GUESTS: &str = "guest";
const DEFAULT_USER_SESSIONS: usize = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Sees their own sessions, logs and records
    #[default]
    User,
    /// Sees everyone's, and the metrics
    Operator,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UserSettings {
    /// Tells this person from an earlier or later one of the same name.
    pub id: Option<String>,
    #[serde(deserialize_with = "word")]
    pub token_sha256: String,
    #[serde(default, deserialize_with = "word")]
    pub role: Role,
    pub daily_usd: Option<f64>,
    pub max_sessions: Option<usize>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GuestSettings {
    pub enabled: bool,
    pub daily_usd: f64,
    pub max_sessions: usize,
    pub brains: Vec<String>,
}

/// What one account may take of the server.
pub struct Allowance {
    /// The table that sets it, to name in a refusal.
    pub table: String,
    pub daily_usd: Option<f64>,
    pub max_sessions: Option<usize>,
}

impl UserSettings {
    pub fn validate(&self, name: &str) -> Result<(), Problem> {
        plain_name(name, name)?;
        if name == GUESTS {
            return Err(Problem::at(name, "is the name of those who have not signed in; pick another"));
        }
        self.id.iter().try_for_each(|id| plain_name("id", id)).map_err(|problem| problem.under(name))?;
        // The value is never repeated: it may be the token itself.
        if self.token_sha256.len() != 64 || !self.token_sha256.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            let fix = "give the token's SHA-256 as 64 hex digits, not the token; `jevsim user add` makes both";
            return Err(Problem::at("token_sha256", fix).under(name));
        }
        validate_allowance(self.daily_usd, self.max_sessions).map_err(|problem| problem.under(name))
    }

    pub(super) fn allowance(&self, name: &str) -> Allowance {
        let max_sessions = self.max_sessions.or((self.role == Role::User).then_some(DEFAULT_USER_SESSIONS));
        Allowance { table: format!("users.{name}"), daily_usd: self.daily_usd, max_sessions }
    }
}

impl GuestSettings {
    pub fn may_use(&self, brain: &str) -> bool {
        self.brains.iter().any(|listed| listed.trim().eq_ignore_ascii_case(brain))
    }

    pub(super) fn allowance(&self) -> Allowance {
        Allowance { table: "guests".into(), daily_usd: Some(self.daily_usd), max_sessions: Some(self.max_sessions) }
    }

    pub(super) fn validate<'a>(&self, models: impl Iterator<Item = &'a str>) -> Result<(), Problem> {
        let known: Vec<&str> = models.chain(["rules", "random", "matcher", "oracle"]).collect();
        let is_known = |listed: &String| known.iter().any(|name| name.eq_ignore_ascii_case(listed.trim()));
        if self.brains.is_empty() || !self.brains.iter().all(is_known) {
            return Err(Problem::at("brains", format!("list one or more of {}", known.join(", "))));
        }
        validate_allowance(Some(self.daily_usd), Some(self.max_sessions))
    }
}

fn validate_allowance(daily_usd: Option<f64>, max_sessions: Option<usize>) -> Result<(), Problem> {
    within("daily_usd", daily_usd.unwrap_or(0.0), 0.0..=1e6)?;
    within("max_sessions", max_sessions.unwrap_or(0), 0..=1_000_000)
}

/// The users under their lower-case names, which is how their records are found.
pub(super) fn checked_users(users: BTreeMap<String, UserSettings>) -> Result<BTreeMap<String, UserSettings>, Problem> {
    let (mut checked, mut by_token) = (BTreeMap::new(), BTreeMap::new());
    for (written, user) in users {
        let name = written.to_lowercase();
        user.validate(&name)?;
        if let Some(other) = by_token.insert(user.token_sha256.clone(), name.clone()) {
            return Err(Problem::at(written, format!("has the same token as {other}; give each user their own")));
        }
        if checked.insert(name, user).is_some() {
            return Err(Problem::at(written, "differs from another user only in letter case; rename one"));
        }
    }
    Ok(checked)
}
