//! Counts what each owner has stored, and deletes the oldest of it, but only as the settings ask.

use anyhow::Result;

use super::db::Db;
use super::logs::log_item;
use super::tables::{Table, name_in};
use super::usage::{Item, ItemKind};
use crate::clock::{MS_PER_DAY, now_ms};
use crate::config::StorageSettings;
use crate::records::{LogLine, SessionRow};

const DELETIONS_PER_ROUND: usize = 100;

/// `u64::MAX` if there is no limit.
pub(super) fn limit_bytes(settings: &StorageSettings) -> u64 {
    if settings.max_size_mb > 0.0 { (settings.max_size_mb * 1e6) as u64 } else { u64::MAX }
}

impl Db {
    /// Gives each record and log its item, in a store of version 1 or 2 or one that was repaired.
    pub(super) fn complete_items(&self) -> Result<()> {
        if self.get_bytes(&Table::ItemsComplete.key(&[]))?.is_some() {
            return Ok(());
        }
        let put = |item: Item| {
            let mut change = self.change();
            change.put(item.key(), &item);
            change.apply()
        };
        for entry in self.scan(&Table::Head.key(&[])) {
            if let Some((head, summary)) = self.sealed(&name_in(&entry?.0))? {
                put(head.item(&summary, self.stored_bytes(Table::Map, &head.map_sha256)?))?;
            }
        }
        for row in self.values::<SessionRow>(&Table::Session.key(&[])) {
            let mut item = log_item(&row?);
            for entry in self.scan(&Table::Log.key(&[item.id.as_bytes()])) {
                let (key, lines) = entry?;
                item.bytes += (key.len() + lines.len()) as u64;
                if let Some(last) = serde_json::from_slice::<Vec<LogLine>>(&lines)?.last() {
                    item.kind = ItemKind::Log { last_line_at_ms: last.at_ms };
                }
            }
            put(item)?;
        }
        let mut change = self.change();
        change.mark(Table::ItemsComplete.key(&[]));
        change.apply()
    }

    fn delete(&self, item: &Item) -> Result<()> {
        if !item.is_record() {
            return self.delete_log(item);
        }
        if !self.delete_run(&item.id)? {
            return Err(self.damaged(format!("the record {} is missing", item.id)));
        }
        Ok(())
    }

    /// Deletes a little of what is too old, and then of what is too much. True if there may be more to delete.
    pub(super) fn delete_some_expired(&self, settings: &StorageSettings) -> Result<bool> {
        let too_old = self.too_old((settings.max_age_days * MS_PER_DAY as f64) as u64)?;
        too_old.iter().try_for_each(|item| self.delete(item))?;
        for _ in too_old.len()..DELETIONS_PER_ROUND {
            let Some(owner) = self.usage.lock().who_gives_way(limit_bytes(settings)) else { return Ok(false) };
            let Some(oldest) = self.values(&Item::keys_of(owner.as_deref())).next() else { return Ok(false) };
            self.delete(&oldest?)?;
        }
        Ok(true)
    }

    fn too_old(&self, max_age_ms: u64) -> Result<Vec<Item>> {
        let (mut found, oldest_kept_ms) = (Vec::new(), now_ms().saturating_sub(max_age_ms));
        let owners = if max_age_ms > 0 { self.usage.lock().owners() } else { Vec::new() };
        for owner in owners {
            for item in self.values::<Item>(&Item::keys_of(owner.as_deref())) {
                match item? {
                    _ if found.len() == DELETIONS_PER_ROUND => return Ok(found),
                    item if item.stored_at_ms >= oldest_kept_ms => break,
                    // A log is as young as its last line.
                    Item { kind: ItemKind::Log { last_line_at_ms }, .. } if last_line_at_ms >= oldest_kept_ms => {}
                    item => found.push(item),
                }
            }
        }
        Ok(found)
    }
}
