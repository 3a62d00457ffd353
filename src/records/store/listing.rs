//! Lists of records, newest first. A filtered page reads a few keys of each matching group, however rare a match is.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::db::{Change, Db};
use super::tables::Table;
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
fn sort_key(started_at_ms: u64, id: &str) -> Vec<u8> {
    Table::Summary.key(&[&started_at_ms.to_be_bytes(), id.as_bytes()]).split_off(1)
}

fn in_list(list: &[u8], summary: &Summary) -> Vec<u8> {
    [list, &sort_key(summary.started_at_ms, &summary.id)].concat()
}

impl Change<'_> {
    pub(super) fn add_to_lists(&mut self, summary: &Summary) -> Result<()> {
        let facets = Facets::of(summary);
        let group = facets.group();
        if self.get::<Facets>(&Table::Group.key(&[&group]))?.is_none() {
            self.put(Table::Group.key(&[&group]), &facets);
        }
        self.mark(in_list(&Table::Member.key(&[&group]), summary));
        self.put(in_list(&Table::Summary.key(&[]), summary), summary);
        Ok(())
    }

    pub(super) fn remove_from_lists(&mut self, summary: &Summary) -> Result<()> {
        let group = Facets::of(summary).group();
        if !self.db.has_several(&Table::Member.key(&[&group]))? {
            self.remove(Table::Group.key(&[&group]));
        }
        self.remove(in_list(&Table::Member.key(&[&group]), summary));
        self.remove(in_list(&Table::Summary.key(&[]), summary));
        Ok(())
    }
}

/// The values that each filter can take, among some records.
#[derive(Default)]
pub struct Choices {
    /// Each with the world that it is a map of.
    pub maps: BTreeMap<String, String>,
    pub worlds: BTreeSet<String>,
    pub brains: BTreeSet<String>,
    pub outcomes: BTreeSet<String>,
    pub owners: BTreeSet<String>,
}

impl Db {
    /// Up to `limit` records that are older than `before`, a start time and an id.
    pub fn list_runs(&self, filter: &Filter, before: Option<(u64, &str)>, limit: usize) -> Result<Vec<Summary>> {
        let end = before.map_or(vec![u8::MAX], |(started_at_ms, id)| sort_key(started_at_ms, id));
        let lists = if *filter == Filter::default() {
            vec![Table::Summary.key(&[])]
        } else {
            self.groups(filter)?.iter().map(|facets| Table::Member.key(&[&facets.group()])).collect()
        };
        let mut newest: BTreeSet<Vec<u8>> = BTreeSet::new();
        for list in lists {
            for entry in self.range(list.clone()..[&list, &end[..]].concat()).rev().take(limit) {
                let sort_key = entry?.0[list.len()..].to_vec();
                newest.insert(sort_key.clone());
                if newest.len() > limit && newest.pop_first() == Some(sort_key) {
                    break;
                }
            }
        }
        let summaries =
            newest.iter().rev().map(|sort_key| self.get(&[&Table::Summary.key(&[]), &sort_key[..]].concat()));
        summaries.filter_map(Result::transpose).collect()
    }

    fn groups(&self, filter: &Filter) -> Result<Vec<Facets>> {
        let all = self.values::<Facets>(&Table::Group.key(&[]));
        all.filter(|facets| facets.as_ref().map_or(true, |facets| facets.pass(filter))).collect()
    }

    pub fn choices(&self, filter: &Filter) -> Result<Choices> {
        let mut choices = Choices::default();
        for Facets { owner, world, map, brain, outcome } in self.groups(filter)? {
            choices.maps.insert(map, world.clone());
            choices.worlds.insert(world);
            choices.brains.extend(brain.split('+').map(String::from));
            choices.outcomes.insert(outcome);
            choices.owners.extend(owner);
        }
        Ok(choices)
    }
}
