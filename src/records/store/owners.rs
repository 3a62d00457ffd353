//! Giving all that one owner has stored to another.

use anyhow::Result;

use super::Store;
use super::db::Db;
use super::tables::{Head, Table};
use super::usage::Item;
use crate::records::{SessionRow, Summary};

/// What becomes of the share links that the old owner made, to any record.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shares {
    Keep,
    Revoke,
}

impl Store {
    /// Moves records, open runs and logs. Each moves whole, so after a failure the same call moves the rest.
    pub async fn move_owner(&self, from: &str, to: &str, shares: Shares) -> Result<()> {
        let (from, to, open_runs) = (Some(from.to_owned()), Some(to.to_owned()), self.open_runs.clone());
        let work = move |db: &Db| {
            if shares == Shares::Revoke {
                db.revoke_shares_of(from.as_deref().unwrap_or_default())?;
            }
            let runs: Vec<_> = open_runs.lock().values().filter(|run| run.head.lock().owner == from).cloned().collect();
            for run in runs {
                run.head.lock().owner.clone_from(&to);
                db.move_record(&run.id, &to)?;
            }
            for item in db.values::<Item>(&Item::keys_of(from.as_deref())).collect::<Result<Vec<_>>>()? {
                if item.is_record() { db.move_record(&item.id, &to) } else { db.move_log(item, &to) }?;
            }
            Ok(())
        };
        self.writer.durably(work).await
    }
}

impl Db {
    /// A link's key begins with the name of the account that made it.
    fn revoke_shares_of(&self, account: &str) -> Result<()> {
        let mut change = self.change();
        for entry in self.scan(&Table::Share.key(&[])) {
            let (row, key) = entry?;
            if serde_json::from_slice::<String>(&key)?.starts_with(&format!("{account}.")) {
                change.remove(row.to_vec());
            }
        }
        change.apply()
    }

    fn move_record(&self, id: &str, to: &Option<String>) -> Result<()> {
        let Some(head) = self.head(id)? else { return Ok(()) };
        let (mut change, moved) = (self.change(), Head { owner: to.clone(), ..head.clone() });
        change.put(Table::Head.key(&[id.as_bytes()]), &moved);
        if let Some(summary) = self.summary(id)? {
            change.unseal_run(&head, &summary)?;
            change.seal_run(&moved, &Summary { owner: to.clone(), ..summary })?;
        }
        change.apply()
    }

    fn move_log(&self, item: Item, to: &Option<String>) -> Result<()> {
        let mut change = self.change();
        if let Some(row) = self.session(&item.id)? {
            change.put(Table::Session.key(&[item.id.as_bytes()]), &SessionRow { owner: to.clone(), ..row });
        }
        change.remove(item.key());
        let moved = Item { owner: to.clone(), ..item };
        change.put(moved.key(), &moved);
        change.apply()
    }
}
