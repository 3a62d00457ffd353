//! A hash chained over a run's states, the same on every platform.

use xxhash_rust::xxh3::xxh3_64_with_seed;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Digest(u64);

impl Digest {
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.0 = xxh3_64_with_seed(bytes, self.0);
    }

    pub fn integer(&mut self, value: u64) {
        self.bytes(&value.to_le_bytes());
    }

    pub fn numbers<'a>(&mut self, values: impl IntoIterator<Item = &'a f64>) {
        values.into_iter().for_each(|value| self.integer(value.to_bits()));
    }

    pub fn hex(self) -> String {
        format!("{:016x}", self.0)
    }
}
