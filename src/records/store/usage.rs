//! How much of the store each owner takes, and who must give way when it is over its limit.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::tables::Table;
use crate::fair::{account_of, share};

/// A sealed record or a session's log: what is counted, and deleted, as one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Item {
    pub id: String,
    pub owner: Option<String>,
    pub stored_at_ms: u64,
    pub bytes: u64,
    pub kind: ItemKind,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Record { map_sha256: String, map_bytes: u64 },
    Log { last_line_at_ms: u64 },
}

impl Item {
    pub fn is_record(&self) -> bool {
        matches!(self.kind, ItemKind::Record { .. })
    }

    pub fn key(&self) -> Vec<u8> {
        let rest = Table::Item.key(&[&self.stored_at_ms.to_be_bytes(), &[self.is_record().into()], self.id.as_bytes()]);
        [&Self::keys_of(self.owner.as_deref()), &rest[1..]].concat()
    }

    /// The prefix of an owner's items, which sort oldest first.
    pub fn keys_of(owner: Option<&str>) -> Vec<u8> {
        Table::Item.key(&[owner.unwrap_or_default().as_bytes()])
    }
}

/// The bytes of some items. A map that several of them use counts once.
#[derive(Default)]
struct Holding {
    bytes: u64,
    records_by_map: HashMap<String, u32>,
}

impl Holding {
    fn bytes_with(&self, item: &Item) -> u64 {
        match &item.kind {
            ItemKind::Record { map_sha256, map_bytes } if !self.records_by_map.contains_key(map_sha256) => {
                self.bytes + item.bytes + map_bytes
            }
            _ => self.bytes + item.bytes,
        }
    }

    fn add(&mut self, item: &Item) {
        self.bytes = self.bytes_with(item);
        if let ItemKind::Record { map_sha256, .. } = &item.kind {
            *self.records_by_map.entry(map_sha256.clone()).or_default() += 1;
        }
    }

    fn remove(&mut self, item: &Item) {
        self.bytes = self.bytes.saturating_sub(item.bytes);
        let ItemKind::Record { map_sha256, map_bytes } = &item.kind else { return };
        match self.records_by_map.get_mut(map_sha256) {
            Some(records @ 2..) => *records -= 1,
            _ => {
                self.records_by_map.remove(map_sha256);
                self.bytes = self.bytes.saturating_sub(*map_bytes);
            }
        }
    }
}

/// The sums of all items. It is added up when the store opens, and follows every change.
#[derive(Default)]
pub struct StorageUse {
    total: Holding,
    by_account: HashMap<String, Holding>,
    /// Each guest is an owner, and all guests are one account. Maps are left out.
    bytes_by_owner: HashMap<Option<String>, u64>,
}

impl StorageUse {
    pub fn add(&mut self, item: &Item) {
        self.total.add(item);
        self.by_account.entry(account_of(item.owner.as_deref()).into()).or_default().add(item);
        *self.bytes_by_owner.entry(item.owner.clone()).or_default() += item.bytes;
    }

    pub fn remove(&mut self, item: &Item) {
        self.total.remove(item);
        self.by_account.entry(account_of(item.owner.as_deref()).into()).or_default().remove(item);
        match self.bytes_by_owner.get_mut(&item.owner) {
            Some(bytes) if *bytes > item.bytes => *bytes -= item.bytes,
            _ => drop(self.bytes_by_owner.remove(&item.owner)),
        }
    }

    pub fn total_bytes(&self) -> u64 {
        self.total.bytes
    }

    pub fn owners(&self) -> Vec<Option<String>> {
        self.bytes_by_owner.keys().cloned().collect()
    }

    /// What the item's account would take if the item were added.
    pub fn account_bytes_with(&self, item: &Item) -> u64 {
        self.by_account.get(account_of(item.owner.as_deref())).unwrap_or(&Holding::default()).bytes_with(item)
    }

    /// The account's share, if adding the item would pass both that and the limit.
    pub fn share_passed_by(&self, item: &Item, limit_bytes: u64) -> Option<u64> {
        let (account, wanted) = (account_of(item.owner.as_deref()), self.account_bytes_with(item));
        let others = self.by_account.iter().filter(|(name, _)| *name != account).map(|(_, holding)| holding.bytes);
        share(limit_bytes, others.chain([wanted]))
            .filter(|&share| wanted > share && self.total.bytes_with(item) > limit_bytes)
    }

    /// While the store is over its limit, the largest owner in the largest account, which is always over its share.
    pub fn who_gives_way(&self, limit_bytes: u64) -> Option<Option<String>> {
        let (account, _) = self.by_account.iter().max_by_key(|(_, holding)| holding.bytes)?;
        let owners = self.bytes_by_owner.iter().filter(|(owner, _)| account_of(owner.as_deref()) == account);
        let (owner, _) = owners.max_by_key(|&(_, bytes)| bytes)?;
        (self.total.bytes > limit_bytes).then(|| owner.clone())
    }
}
