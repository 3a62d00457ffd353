use rand::RngExt;

use super::sketch::Sketch;
use crate::citymap::*;

const HEADER_BYTES: usize = 17;

fn pack() -> Vec<u8> {
    let mut sketch = Sketch::crossroads("highway=primary", "highway=residential");
    sketch.node((0, 0), "highway=traffic_signals");
    sketch.import().pack
}

#[test]
fn a_foreign_newer_or_cut_pack_says_which_it_is() {
    let (mut newer, pack) = (pack(), pack());
    newer[HEADER_BYTES - 2] = 2;
    assert!(matches!(CityMap::from_pack(b"<osm/>"), Err(PackError::NotAPack)));
    assert!(matches!(CityMap::from_pack(&newer), Err(PackError::Version(2))));
    assert!(matches!(CityMap::from_pack(&pack[..pack.len() - 9]), Err(PackError::Damaged(_))));
}

#[test]
fn a_pack_with_any_byte_changed_is_refused_or_can_be_routed_on() {
    let pack = pack();
    let plain = zstd::decode_all(&pack[HEADER_BYTES..]).unwrap();
    let mut rng = crate::sim::seeded_rng(2, 0);
    let mut refused = 0;
    for _ in 0..1000 {
        let mut changed = plain.clone();
        changed[rng.random_range(0..plain.len())] = rng.random();
        match CityMap::from_pack(&[&pack[..HEADER_BYTES], &zstd::encode_all(&changed[..], 1).unwrap()].concat()) {
            Ok(map) => {
                let [from, to] = [5.0, 1.0].map(|along_m| LanePosition { lane: map.drivable_lanes()[0], along_m });
                assert!(map.route(from, to).is_some());
            }
            Err(_) => refused += 1,
        }
    }
    assert!((100..1000).contains(&refused), "{refused}");
}
