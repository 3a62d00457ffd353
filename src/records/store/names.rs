//! Who holds each user's name, so that a name that passes to someone else is noticed across restarts too.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Store;
use super::db::Db;
use super::tables::{Table, name_in};

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NameHolder {
    pub id: Option<String>,
    /// A hash of their token's hash, which is all that is needed to see that it has changed.
    pub token_digest: String,
    /// The settings have been without this name since it was last theirs.
    pub was_removed: bool,
}

impl Db {
    pub fn name_holders(&self) -> Result<BTreeMap<String, NameHolder>> {
        let read = |row: Result<(sled::IVec, _)>| {
            let key = row?.0;
            Ok(self.get(&key)?.map(|holder| (name_in(&key), holder)))
        };
        self.scan(&Table::NameHolder.key(&[])).filter_map(|row| read(row).transpose()).collect()
    }
}

impl Store {
    pub async fn set_name_holders(&self, holders: BTreeMap<String, NameHolder>) -> Result<()> {
        let write = move |db: &Db| {
            let (stored, mut change) = (db.name_holders()?, db.change());
            for (name, holder) in holders.iter().filter(|&(name, holder)| stored.get(name) != Some(holder)) {
                change.put(Table::NameHolder.key(&[name.as_bytes()]), holder);
            }
            change.apply()
        };
        self.writer.durably(write).await
    }
}
