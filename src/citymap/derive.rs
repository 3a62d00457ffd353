//! Fills in the cross-references that a pack does not store.

use super::{Conflict, ConflictKind, ConnectorId, LaneId, MapData, RoadId, Side};

/// Gives roads, lanes, connectors and junctions their lists of one another. Those lists must be empty at first.
pub fn link(map: &mut MapData) {
    for (index, road) in map.roads.iter().enumerate() {
        map.junctions[road.from.index()].outgoing.push(RoadId::new(index));
        map.junctions[road.to.index()].incoming.push(RoadId::new(index));
    }
    for index in 0..map.lanes.len() {
        let id = LaneId::new(index);
        let siblings = &mut map.roads[map.lanes[index].road.index()].lanes;
        if let Some(&kerbward) = siblings.last() {
            let (left, right) = if map.side == Side::Right { (id, kerbward) } else { (kerbward, id) };
            map.lanes[left.index()].right = Some(right);
            map.lanes[right.index()].left = Some(left);
        }
        siblings.push(id);
    }
    for (index, connector) in map.connectors.iter_mut().enumerate() {
        let id = ConnectorId::new(index);
        connector.junction = map.roads[map.lanes[connector.from.index()].road.index()].to;
        map.junctions[connector.junction.index()].connectors.push(id);
        map.lanes[connector.from.index()].exits.push(id);
        map.lanes[connector.to.index()].entries.push(id);
    }
    link_conflicts(map);
}

fn link_conflicts(map: &mut MapData) {
    for pair in &map.conflict_pairs {
        let [a, b] = pair.connectors.map(|id| &map.connectors[id.index()]);
        let kind = match (a.from == b.from, a.to == b.to) {
            (true, _) => ConflictKind::Diverge,
            (_, true) => ConflictKind::Merge,
            _ => ConflictKind::Cross,
        };
        for (own, other) in [(0, 1), (1, 0)] {
            map.connectors[pair.connectors[own].index()].conflicts.push(Conflict {
                other: pair.connectors[other],
                kind,
                own: pair.spans[own],
                theirs: pair.spans[other],
                yields: own == 0 && kind != ConflictKind::Diverge,
            });
        }
    }
    for connector in &mut map.connectors {
        connector.conflicts.sort_by(|a, b| a.own.start_m.total_cmp(&b.own.start_m).then(a.other.cmp(&b.other)));
    }
}
