//! Lists of records, newest first. A filtered page reads a few keys of each matching group, however rare a match is.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::db::{Change, Db, Table};
use crate::records::Summary;
use crate::sim::Json;

const GROUP_BYTES: usize = 12;

/// A blank or missing value matches anything; letter case does not matter.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, clap::Args)]
pub struct Filter {
    /// Only this world
    #[arg(long)]
    pub world: Option<String>,
    /// Only this map
    #[arg(long)]
    pub map: Option<String>,
    /// Only runs that this brain had a part in
    #[arg(long)]
    pub brain: Option<String>,
    /// Only this outcome, such as completed or interrupted
    #[arg(long)]
    pub outcome: Option<String>,
    /// Only this user's runs
    #[arg(long)]
    pub owner: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Facets {
    owner: Option<String>,
    world: String,
    map: String,
    brain: String,
    outcome: String,
}

impl Facets {
    fn of(summary: &Summary) -> Self {
        let (owner, result) = (summary.owner.clone(), &summary.result);
        let [world, map, brain, outcome] =
            [&result.world, &result.map, &result.brain, &result.outcome.to_string()].map(String::clone);
        Self { owner, world, map, brain, outcome }
    }

    fn group(&self) -> Vec<u8> {
        Sha256::digest(Json::of(self).text())[..GROUP_BYTES].into()
    }

    fn pass(&self, filter: &Filter) -> bool {
        let is = |wanted: &Option<String>, value: &str| {
            wanted
                .as_deref()
                .map(str::trim)
                .is_none_or(|wanted| wanted.is_empty() || wanted.eq_ignore_ascii_case(value))
        };
        is(&filter.owner, self.owner.as_deref().unwrap_or_default())
            && is(&filter.world, &self.world)
            && is(&filter.map, &self.map)
            && is(&filter.outcome, &self.outcome)
            && (is(&filter.brain, &self.brain) || self.brain.split('+').any(|brain| is(&filter.brain, brain)))
    }
}

/// Where a record sorts: the end of its key in both kinds of list.
fn place(started_at_ms: u64, id: &str) -> Vec<u8> {
    Table::Summary.key(&[&started_at_ms.to_be_bytes(), id.as_bytes()]).split_off(1)
}

fn in_list(list: &[u8], summary: &Summary) -> Vec<u8> {
    [list, &place(summary.started_at_ms, &summary.id)].concat()
}

impl Db {
    pub(super) fn add_to_lists(&self, change: &mut Change, summary: &Summary) -> Result<()> {
        let facets = Facets::of(summary);
        let group = facets.group();
        if !self.tree.contains_key(Table::Group.key(&[&group]))? {
            change.put(Table::Group.key(&[&group]), &facets);
        }
        change.mark(in_list(&Table::Member.key(&[&group]), summary));
        change.put(in_list(&Table::Summary.key(&[]), summary), summary);
        Ok(())
    }

    pub(super) fn remove_from_lists(&self, change: &mut Change, summary: &Summary) {
        let group = Facets::of(summary).group();
        if self.tree.scan_prefix(Table::Member.key(&[&group])).nth(1).is_none() {
            change.remove(Table::Group.key(&[&group]));
        }
        change.remove(in_list(&Table::Member.key(&[&group]), summary));
        change.remove(in_list(&Table::Summary.key(&[]), summary));
    }

    /// Up to `limit` records that are older than `before`, a start time and an id.
    pub fn list_runs(&self, filter: &Filter, before: Option<(u64, &str)>, limit: usize) -> Result<Vec<Summary>> {
        let end = before.map_or(vec![u8::MAX], |(started_at_ms, id)| place(started_at_ms, id));
        let mut newest: BTreeSet<Vec<u8>> = BTreeSet::new();
        for list in self.lists_that_pass(filter)? {
            for key in self.tree.range(list.clone()..[&list, &end[..]].concat()).keys().rev().take(limit) {
                let place = key?[list.len()..].to_vec();
                newest.insert(place.clone());
                if newest.len() > limit && newest.pop_first() == Some(place) {
                    break;
                }
            }
        }
        let summaries = newest.iter().rev().map(|place| self.get(&[&Table::Summary.key(&[]), &place[..]].concat()));
        summaries.filter_map(Result::transpose).collect()
    }

    fn lists_that_pass(&self, filter: &Filter) -> Result<Vec<Vec<u8>>> {
        if *filter == Filter::default() {
            return Ok(vec![Table::Summary.key(&[])]);
        }
        let mut lists = Vec::new();
        for entry in self.tree.scan_prefix(Table::Group.key(&[])) {
            let (key, facets) = entry?;
            if serde_json::from_slice::<Facets>(&facets)?.pass(filter) {
                lists.push(Table::Member.key(&[&key[1..=GROUP_BYTES]]));
            }
        }
        Ok(lists)
    }
}
