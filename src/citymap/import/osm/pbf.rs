//! The binary `.osm.pbf` format.

use osmpbf::{BlobDecode, BlobReader, Element, RelMemberType};

use super::{Extract, ImportError, Relation, Way, member};

/// A block may inflate to 32 MiB without holding an element, so each is charged at least this.
const BLOCK_BYTES: usize = 256 << 10;

pub fn read(file: &[u8]) -> Result<Extract, ImportError> {
    let mut extract = Extract::default();
    for blob in BlobReader::new(file) {
        let blob = blob.map_err(ImportError::damaged)?;
        extract.spend(BLOCK_BYTES)?;
        if let BlobDecode::OsmData(block) = blob.decode().map_err(ImportError::damaged)? {
            extract.spend(block.raw_stringtable().iter().map(|text| size_of_val(text) + text.len()).sum())?;
            block.elements().try_for_each(|element| add(element, &mut extract))?;
        }
    }
    Ok(extract)
}

fn add(element: Element, extract: &mut Extract) -> Result<(), ImportError> {
    match element {
        Element::Node(node) if node.info().visible() => {
            extract.add_node(node.id(), [node.lon(), node.lat()], node.tags().collect())
        }
        Element::DenseNode(node) if node.info().is_none_or(|info| info.visible()) => {
            extract.add_node(node.id(), [node.lon(), node.lat()], node.tags().collect())
        }
        Element::Way(way) if way.info().visible() => {
            // `osmium add-locations-to-ways` leaves untagged nodes out and puts their coordinates here.
            for (id, place) in way.refs().zip(way.node_locations()) {
                extract.add_node(id, [place.lon(), place.lat()], Default::default())?;
            }
            extract.add_way(Way { id: way.id(), nodes: way.refs().collect(), tags: way.tags().collect() })
        }
        Element::Relation(relation) if relation.info().visible() => {
            let members = relation.members().filter_map(|one| {
                let kind = match one.member_type {
                    RelMemberType::Node => "node",
                    RelMemberType::Way => "way",
                    RelMemberType::Relation => return None,
                };
                member(kind, one.member_id, one.role().ok()?)
            });
            let (id, tags) = (relation.id(), relation.tags().collect());
            extract.add_relation(Relation { id, members: members.collect(), tags })
        }
        _ => Ok(()),
    }
}
