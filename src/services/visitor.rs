//! Who is asking, and what that lets them see.

use sha2::{Digest, Sha256};

use crate::config::{GUESTS, Role, Settings};
use crate::fair::account_of;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Visitor {
    /// Anyone at all, on a server that has neither users nor guests.
    Local,
    User {
        name: String,
        role: Role,
        token_sha256: String,
    },
    /// Guests share one account, but each sees only their own.
    Guest {
        owner: String,
    },
    /// Holds a share link, and can do nothing else.
    ShareHolder(Sharable, ShareKey),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharable {
    Session,
    Record,
    Evaluation,
}

/// `ACCOUNT.ID.RANDOM`. The account comes first, as in a token, so that a proxy can send both to the same node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShareKey(pub String);

impl ShareKey {
    pub fn new(sharer: &Visitor, id: &str) -> Self {
        Self(new_secret(&format!("{}.{id}", sharer.account())))
    }

    pub fn account(&self) -> &str {
        self.0.split('.').next().unwrap_or_default()
    }

    pub fn id(&self) -> &str {
        self.0.split('.').nth(1).unwrap_or_default()
    }

    /// A link dies with its maker's account. Hashes are compared, as the time that takes gives nothing away.
    pub fn opens(&self, kept: Option<&ShareKey>, settings: &Settings) -> bool {
        let has_account = settings.is_private() || settings.allowance(self.account()).is_some();
        has_account && kept.is_some_and(|kept| sha256_hex(&kept.0) == sha256_hex(&self.0))
    }
}

pub fn new_secret(prefix: &str) -> String {
    format!("{prefix}.{}", uuid::Uuid::new_v4().simple())
}

pub fn sha256_hex(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}

impl Visitor {
    pub fn with_token_sha256(token_sha256: &str, settings: &Settings) -> Option<Self> {
        let (name, user) = settings.users.iter().find(|(_, user)| user.token_sha256 == token_sha256)?;
        Some(Self::User { name: name.clone(), role: user.role, token_sha256: token_sha256.into() })
    }

    /// A guest's owner has a dot in it, so it can be no user's name.
    pub fn guest(secret: &str) -> Self {
        Self::Guest { owner: format!("{GUESTS}.{}", &sha256_hex(secret)[..20]) }
    }

    /// As these settings know them; `None` if they are no longer welcome. A link is checked by its key instead.
    pub fn renewed(&self, settings: &Settings) -> Option<Self> {
        let now = match self {
            Self::Local => settings.is_private().then_some(Self::Local),
            Self::User { token_sha256, .. } => Self::with_token_sha256(token_sha256, settings),
            Self::Guest { .. } => settings.guests.enabled.then(|| self.clone()),
            Self::ShareHolder(..) => None,
        };
        now.filter(|now| now.owner() == self.owner())
    }

    /// Whom their sessions and records belong to.
    pub fn owner(&self) -> Option<&str> {
        match self {
            Self::User { name: owner, .. } | Self::Guest { owner } => Some(owner),
            Self::Local | Self::ShareHolder(..) => None,
        }
    }

    /// Whose budget, sessions and turns at the rate limiter they use. Empty if there are no accounts.
    pub fn account(&self) -> &str {
        account_of(self.owner())
    }

    pub fn is_operator(&self) -> bool {
        matches!(self, Self::Local | Self::User { role: Role::Operator, .. })
    }

    /// What has no owner is the operator's.
    pub fn controls(&self, owner: Option<&str>) -> bool {
        self.is_operator() || owner.is_some() && owner == self.owner()
    }

    pub fn may_see(&self, kind: Sharable, id: &str, owner: Option<&str>) -> bool {
        self.controls(owner) || matches!(self, Self::ShareHolder(shared, key) if *shared == kind && key.id() == id)
    }
}
