//! How the keys are laid out. All tables are in one sled tree, so that any change is one atomic batch.

use serde::{Deserialize, Serialize};

/// The first byte of a key. The rest is its parts, each ended by a zero; numbers are big-endian, so that they sort.
#[derive(Clone, Copy)]
#[repr(u8)]
pub enum Table {
    /// Record id, offset: a piece of its tape, which is a series of zstd frames.
    Tape = b'c',
    /// Record id: `Head`.
    Head = b'h',
    /// Record id: nothing. The key is there until the run is sealed.
    Open = b'o',
    /// Start time, record id: `Summary`.
    Summary = b's',
    /// Group: `Facets`. A group is the records that no filter can tell apart.
    Group = b'G',
    /// Group, start time, record id: nothing.
    Member = b'g',
    /// Map hash, offset: a piece of the compressed map.
    Map = b'm',
    /// Map hash, record id: nothing.
    MapUse = b'u',
    /// Session id: `SessionRow`.
    Session = b'n',
    /// Session id, number of its last line: a list of `LogLine`.
    Log = b'l',
    /// Record id: the key of its share link.
    Share = b'k',
    /// Budget: a day and the nano-dollars spent on it.
    Spend = b'p',
    /// A user's name: `NameHolder`.
    NameHolder = b'a',
    /// Owner, time stored, kind, id: `Item`.
    Item = b'i',
    /// Has one key, once every record and log has its `Item`. Versions 1 and 2 had no items.
    ItemsComplete = b'I',
}

impl Table {
    pub fn key(self, parts: &[&[u8]]) -> Vec<u8> {
        let ended = parts.iter().flat_map(|part| part.iter().copied().chain([0]));
        [self as u8].into_iter().chain(ended).collect()
    }

    pub fn piece_key(self, name: &str, offset: u64) -> Vec<u8> {
        self.key(&[name.as_bytes(), &offset.to_be_bytes()])
    }

    pub fn holds(self, key: &[u8]) -> bool {
        key.first() == Some(&(self as u8))
    }
}

/// The first part of a key, in a table where that is text.
pub fn name_in(key: &[u8]) -> String {
    String::from_utf8_lossy(key[1..].split(|&byte| byte == 0).next().unwrap_or_default()).into()
}

/// What is needed to find the rest of a record from its id.
#[derive(Clone, Serialize, Deserialize)]
pub struct Head {
    pub started_at_ms: u64,
    /// Versions 1 and 2 did not keep it.
    pub stored_at_ms: Option<u64>,
    pub owner: Option<String>,
    pub map_sha256: String,
}

impl Head {
    pub fn summary_key(&self, id: &str) -> Vec<u8> {
        Table::Summary.key(&[&self.started_at_ms.to_be_bytes(), id.as_bytes()])
    }
}
