//! The ways in which a question can go unanswered.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum FailureKind {
    BadKey,
    NoCredit,
    QuotaSpent,
    Firewall,
    NotFound,
    TooManyTokens,
    BadRequest,
    RateLimited,
    Overloaded,
    ServerError,
    Unreachable,
    Timeout,
    BrokenReply,
    /// The model, or its provider's moderation, declined to answer.
    Refused,
    /// The status was a success, but the body held an error.
    ErrorInReply,
    OverBudget,
    RequestCap,
}

impl FailureKind {
    pub fn is_budget(self) -> bool {
        matches!(self, Self::OverBudget | Self::RequestCap)
    }

    /// Asking again cannot help until a person acts.
    pub fn is_lasting(self) -> bool {
        self.is_budget() || matches!(self, Self::BadKey | Self::NoCredit | Self::QuotaSpent)
    }
}
