//! The failures that callers of the store tell apart.

pub const HOW_TO_REPAIR: &str = "stop the server and run `jevsim store repair`";

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    /// Something that was stored no longer reads as it was written.
    #[error("the store is damaged ({0}); {HOW_TO_REPAIR}")]
    Damaged(String),
    /// The disk takes no writes for now.
    #[error("{0}")]
    Unwritable(String),
}

impl From<std::io::Error> for StoreError {
    fn from(error: std::io::Error) -> Self {
        use std::io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull, UnexpectedEof};
        match error.kind() {
            UnexpectedEof => Self::Damaged("a file is cut short".into()),
            StorageFull | QuotaExceeded | FileTooLarge => Self::Unwritable("the disk is full".into()),
            _ => Self::Unwritable(format!("the disk is full or failing: {error}")),
        }
    }
}

impl From<sled::Error> for StoreError {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(error) => error.into(),
            sled::Error::Corruption { .. } => Self::Damaged("a checksum does not match".into()),
            other => Self::Damaged(other.to_string()),
        }
    }
}
