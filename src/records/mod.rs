//! Records: their format, replay and exports, and the store that keeps them with logs and the spend ledger.

mod compare;
mod exchange;
mod export_csv;
mod export_mcap;
mod format;
mod log;
mod playback;
mod replay;
mod store;
mod tape;

pub use exchange::{FORMAT, FORMAT_VERSION, MAX_RECORD_BYTES, new_id};
pub use export_csv::{decisions_csv, inert};
pub use export_mcap::run_mcap;
pub use format::*;
pub use log::{Level, LogLine, SessionRow};
pub use replay::{run_until, verify, verify_within};
pub use store::{
    Filter, Findings, Imported, NameHolder, Recorder, SessionLog, Shares, Store, StoreError, TapeReader, check, repair,
};
pub use tape::{Tape, read_history};
