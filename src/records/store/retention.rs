//! Deletes the oldest records and logs, but only as the settings ask.

use anyhow::Result;

use super::db::{Db, Table};
use crate::clock::{MS_PER_DAY, now_ms};
use crate::config::StorageSettings;
use crate::records::{SessionRow, Summary};

const DELETIONS_PER_ROUND: usize = 100;

impl Db {
    /// True if there may be more to delete.
    pub(super) fn delete_some_expired(&self, settings: &StorageSettings) -> Result<bool> {
        let max_age_ms = (settings.max_age_days * MS_PER_DAY as f64) as u64;
        let too_old = |started_at_ms: u64| max_age_ms > 0 && started_at_ms + max_age_ms < now_ms();
        let too_much = |bytes: u64| settings.max_size_mb > 0.0 && bytes as f64 > settings.max_size_mb * 1e6;
        let (mut runs, mut sessions) = (0, 0);
        for summary in self.tree.scan_prefix(Table::Summary.key(&[])).values().take(DELETIONS_PER_ROUND) {
            let summary: Summary = serde_json::from_slice(&summary?)?;
            if !too_old(summary.started_at_ms) && !too_much(self.total_bytes()?) {
                break;
            }
            runs += usize::from(self.delete_run(&summary.id)?);
        }
        for entry in self.tree.scan_prefix(Table::Session.key(&[])) {
            let (key, row) = entry?;
            let row: SessionRow = serde_json::from_slice(&row)?;
            if !too_old(row.started_at_ms) || sessions == DELETIONS_PER_ROUND {
                break;
            }
            // A session that is still writing is as young as its last line.
            let log = Table::Log.key(&[row.id.as_bytes()]);
            let last_batch = self.tree.scan_prefix(&log).values().next_back().transpose()?;
            let last_lines: Vec<crate::records::LogLine> =
                last_batch.map_or(Ok(Vec::new()), |batch| serde_json::from_slice(&batch))?;
            if last_lines.iter().all(|line| too_old(line.at_ms)) {
                let mut change = self.change();
                change.remove(key.to_vec());
                change.remove_prefix(&log)?;
                change.apply()?;
                sessions += 1;
            }
        }
        Ok(runs.max(sessions) == DELETIONS_PER_ROUND)
    }
}
