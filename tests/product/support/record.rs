//! Records of any size, made quickly. An import never runs a record, so its map can be anything.

use base64::prelude::{BASE64_STANDARD, Engine};
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// A short flight with a map of its own that does not compress.
pub fn record_with_map(id: &str, map_bytes: usize) -> Value {
    let mut record: Value = serde_json::from_str(include_str!("../../fixtures/records/v1-flight-rules.json")).unwrap();
    let mut map = vec![0; map_bytes];
    rand_chacha::ChaCha8Rng::from_seed(Sha256::digest(id).into()).fill_bytes(&mut map);
    record["header"]["map_sha256"] = json!(hex::encode(Sha256::digest(&map)));
    (record["id"], record["map"]) = (json!(id), json!({ "base64": BASE64_STANDARD.encode(map) }));
    record
}
