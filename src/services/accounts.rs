//! Who each user's name belongs to, so that someone who is given an old name starts with an empty account.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use parking_lot::Mutex;

use super::{Services, sha256_hex};
use crate::config::{Settings, UserSettings};
use crate::records::{NameHolder, Shares};

pub(super) struct Accounts(Mutex<Names>);

struct Names {
    /// Every name that the settings have ever had.
    holders: BTreeMap<String, NameHolder>,
    /// Names that have gone to someone new, and still have the last holder's things.
    changing_hands: BTreeSet<String>,
}

fn holder(user: &UserSettings) -> NameHolder {
    NameHolder { id: user.id.clone(), token_digest: sha256_hex(&user.token_sha256), was_removed: false }
}

/// Without an id, a new token is the same person's unless the name was out of the settings in between.
fn is_someone_new(before: Option<&NameHolder>, now: &NameHolder) -> bool {
    match (before, &now.id) {
        (None, id) => id.is_some(),
        (Some(before), _) if before.token_digest == now.token_digest => false,
        (Some(before), Some(_)) => before.id != now.id,
        (Some(before), None) => before.was_removed,
    }
}

impl Accounts {
    pub fn new(holders: BTreeMap<String, NameHolder>) -> Self {
        Self(Mutex::new(Names { holders, changing_hands: BTreeSet::new() }))
    }

    /// Call it before the settings come into force.
    pub fn follow(&self, settings: &Settings) {
        let Names { holders, changing_hands } = &mut *self.0.lock();
        changing_hands.clear();
        for (name, before) in holders.iter_mut() {
            before.was_removed |= !settings.users.contains_key(name);
        }
        for (name, user) in &settings.users {
            let (before, now) = (holders.get(name), holder(user));
            if is_someone_new(before, &now) {
                changing_hands.insert(name.clone());
            } else {
                let id = now.id.clone().or_else(|| before?.id.clone());
                holders.insert(name.clone(), NameHolder { id, ..now });
            }
        }
    }
}

impl Services {
    /// Nobody may act under such a name until `hand_over` has run.
    pub fn is_changing_hands(&self, name: &str) -> bool {
        self.accounts.0.lock().changing_hands.contains(name)
    }

    pub fn names_changing_hands(&self) -> Vec<String> {
        self.accounts.0.lock().changing_hands.iter().cloned().collect()
    }

    /// Empties the account for its new holder. The last one's sessions must have closed. Their records and logs stay
    /// for the operator, under the name `former`, which no user can have.
    pub async fn hand_over(&self, name: &str, former: &str) -> Result<()> {
        let settings = self.settings();
        let Some(user) = settings.users.get(name) else { return Ok(()) };
        self.store.move_owner(name, former, Shares::Revoke).await?;
        self.store.note_spend(&format!("users.{name}"), 0, 0);
        self.store.flush().await?;
        self.budgets.write().remove(name);
        self.set_budgets(&self.settings())?;
        self.accounts.0.lock().holders.insert(name.into(), holder(user));
        // The store must know the new holder before they add anything, or a crash would take it from them.
        self.save_name_holders().await?;
        self.accounts.follow(&self.settings());
        Ok(())
    }

    pub async fn save_name_holders(&self) -> Result<()> {
        let holders = self.accounts.0.lock().holders.clone();
        if holders.is_empty() { Ok(()) } else { self.store.set_name_holders(holders).await }
    }
}
