//! Turn restrictions, first as banned walks over nodes and then as banned runs of flows.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{BACKWARD, FORWARD, Flow, Link};
use crate::citymap::import::osm::{Extract, Relation, Tags, stitch};
use crate::citymap::import::{Element, Notes};

/// The keys that bind cars, from the most specific. Older relations have one of them as their `type`.
const KEYS_FOR_CARS: [&str; 4] =
    ["restriction:motorcar", "restriction:motor_vehicle", "restriction:vehicle", "restriction"];
const MAX_VIA_WAYS: usize = 8;
/// `no_entry` and `no_exit` may name several ways.
const MAX_END_WAYS: usize = 8;

/// For each relation, the sequences of nodes that a car may not pass in a row.
pub type BannedWalks = BTreeMap<i64, Vec<Vec<i64>>>;

/// For each node, the nodes that a car can go to next, each with the way that leads there.
type Onward = HashMap<i64, Vec<(i64, i64)>>;

fn moves(links: &[Link]) -> impl Iterator<Item = (Flow, [i64; 2], i64)> + '_ {
    links.iter().enumerate().flat_map(|(index, link)| {
        let directions = [FORWARD, BACKWARD].into_iter().filter(|&direction| link.profile.lanes[direction] > 0);
        directions.flat_map(move |direction| {
            link.nodes.windows(2).zip(&link.steps).map(move |(pair, step)| {
                (Flow { link: index, direction }, [pair[direction].0, pair[1 - direction].0], step.way)
            })
        })
    })
}

pub fn read(extract: &Extract, links: &[Link], notes: &mut Notes) -> BannedWalks {
    let (mut onward, mut backward) = (Onward::new(), Onward::new());
    for (_, [from, to], way) in moves(links) {
        onward.entry(from).or_default().push((to, way));
        backward.entry(to).or_default().push((from, way));
    }
    let mut banned = BannedWalks::new();
    for relation in &extract.relations {
        if !relation.tags.get("type").is_some_and(|kind| KEYS_FOR_CARS.contains(&kind)) {
            continue;
        }
        let element = Element::Relation(relation.id);
        let Some(only) = is_mandatory(&relation.tags) else {
            notes.dropped(element, "restrictions that do not bind cars at all times");
            continue;
        };
        match walks(relation, extract, &onward, &backward) {
            Some(walks) if only => _ = banned.insert(relation.id, departures(&walks, &onward)),
            Some(walks) => _ = banned.insert(relation.id, walks),
            None => notes.dropped(element, "restrictions whose members are missing, closed or not connected"),
        }
    }
    banned
}

/// `Some(true)` for `only_*`, `Some(false)` for `no_*`, and `None` if cars are not bound.
fn is_mandatory(tags: &Tags) -> Option<bool> {
    let mut exempt = tags.get("except").unwrap_or_default().split([';', ',']).map(str::trim);
    let rule = tags.first(&KEYS_FOR_CARS)?;
    if exempt.any(|class| matches!(class, "motorcar" | "motor_vehicle" | "vehicle")) || rule.ends_with("_on_red") {
        return None;
    }
    (rule.starts_with("only_") || rule.starts_with("no_")).then(|| rule.starts_with("only_"))
}

/// The walks that a relation names: from the last node before its via to the first node after it.
fn walks(relation: &Relation, extract: &Extract, onward: &Onward, backward: &Onward) -> Option<Vec<Vec<i64>>> {
    let with_role = |role: &'static str| relation.members.iter().filter(move |one| &*one.1 == role).map(|one| one.0);
    let neighbours = |graph: &Onward, node: i64, role| -> Option<Vec<i64>> {
        let on_way = |way| {
            let mut found = graph.get(&node)?.iter().filter(|next| Element::Way(next.1) == way);
            // A two-way member that runs through the via, instead of ending there, could mean either side.
            found.next().filter(|_| found.next().is_none()).map(|next| next.0)
        };
        Some(with_role(role).take(MAX_END_WAYS).filter_map(on_way).collect()).filter(|nodes: &Vec<_>| !nodes.is_empty())
    };
    let vias = match with_role("via").collect::<Vec<_>>()[..] {
        [Element::Node(node)] => vec![vec![node]],
        ref ways if ways.len() <= MAX_VIA_WAYS => chains(ways, extract)?,
        _ => return None,
    };
    vias.into_iter().find_map(|via| {
        let (before, after) = (neighbours(backward, via[0], "from")?, neighbours(onward, *via.last()?, "to")?);
        Some(
            before
                .iter()
                .flat_map(|&from| after.iter().map(move |&to| (from, to)))
                .map(|(from, to)| [&[from], &via[..], &[to]].concat())
                .collect(),
        )
    })
}

/// The nodes of ways that join end to end, in any order, read in both directions.
fn chains(members: &[Element], extract: &Extract) -> Option<Vec<Vec<i64>>> {
    let nodes = |member: &Element| match member {
        Element::Way(id) => extract.way(*id).map(|way| way.nodes.clone()).filter(|nodes| nodes.len() > 1),
        _ => None,
    };
    let [chain] = <[_; 1]>::try_from(stitch(members.iter().map(nodes).collect::<Option<_>>()?)).ok()?;
    Some(vec![chain.iter().rev().copied().collect(), chain])
}

/// An `only_*` restriction bans every way of leaving its walks, and this lists them.
fn departures(walks: &[Vec<i64>], onward: &Onward) -> Vec<Vec<i64>> {
    let mut banned = Vec::new();
    for walk in walks {
        for length in 2..walk.len() {
            let taken = &walk[..length];
            for &(next, _) in onward.get(&walk[length - 1]).into_iter().flatten() {
                if !walks.iter().any(|allowed| allowed.starts_with(taken) && allowed.get(length) == Some(&next)) {
                    banned.push([taken, &[next]].concat());
                }
            }
        }
    }
    banned
}

/// The bans by way of one node. Joining the two links of one would lose it.
pub fn banned_turns(banned: &BannedWalks) -> BTreeSet<[i64; 3]> {
    banned.values().flatten().filter_map(|walk| <[i64; 3]>::try_from(&walk[..]).ok()).collect()
}

/// Turns banned walks over nodes into banned runs of flows. It also counts the relations that they come from.
pub fn on_links(banned: &BannedWalks, links: &[Link], notes: &mut Notes) -> (BTreeSet<Vec<Flow>>, usize) {
    let flows: HashMap<[i64; 2], Flow> = moves(links).map(|(flow, nodes, _)| (nodes, flow)).collect();
    let run = |walk: &Vec<i64>| {
        let mut run: Vec<Flow> = walk.windows(2).map(|pair| flows.get(pair).copied()).collect::<Option<_>>()?;
        run.dedup();
        (run.len() > 1).then_some(run)
    };
    let (mut bans, mut relations) = (BTreeSet::new(), 0);
    for (&relation, walks) in banned {
        let runs: Vec<_> = walks.iter().filter_map(run).collect();
        if runs.is_empty() {
            notes.dropped(Element::Relation(relation), "restrictions that ban nothing on the roads that were kept");
        }
        relations += usize::from(!runs.is_empty());
        bans.extend(runs);
    }
    (bans, relations)
}
