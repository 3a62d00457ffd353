//! Tells a client that comes late what it missed. That is read back from the store, and sent no faster than the client
//! takes it, so a long run costs its session no memory and a slow client is not cut off for it.

use std::io::BufReader;
use std::sync::Arc;
use std::time::Duration;

use actix_web::rt::task::spawn_blocking;
use anyhow::Result;
use tokio::time::{sleep, timeout};

use super::protocol::ServerMessage;
use super::wire::Wire;
use crate::records::{LogLine, TapeReader, read_history};
use crate::services::Services;
use crate::sim::{Output, json_text};

const BATCH_BYTES: usize = 256 << 10;
const POSES_PER_MESSAGE: usize = 1000;
const LOG_LINES: u64 = 1000;
const LOOK_EVERY: Duration = Duration::from_millis(20);
/// A disk that is this slow leaves the latest lines out, rather than hold up the run's live messages.
const LOG_DEADLINE: Duration = Duration::from_secs(3);
/// Roughly what a compressed tape, its decoder and a batch take.
const MEMORY_BYTES: u64 = 4 << 20;

/// The moment up to which a client is told. All that follows reaches it live.
pub struct History {
    pub tape: Option<TapeSource>,
    pub with_decisions: bool,
    pub session: String,
    pub last_log_line: u64,
    /// Whose memory it takes.
    pub account: String,
}

pub enum TapeSource {
    Going(TapeReader),
    /// With its record's id.
    Ended(String),
}

impl History {
    pub async fn send(self, wire: Arc<Wire>, services: Arc<Services>) -> Result<()> {
        let (_memory, store) = (services.memory.claim(&self.account, MEMORY_BYTES).await, services.store.clone());
        let tape = match self.tape {
            Some(TapeSource::Going(tape)) => Some(tape),
            Some(TapeSource::Ended(id)) => spawn_blocking(move || store.tape(&id)).await??,
            None => None,
        };
        let mut outputs = tape.map(|tape| read_history(BufReader::new(tape)));
        while let Some(mut rest) = outputs.take().filter(|_| wire.is_open()) {
            let read = move || next_batch(&mut rest, self.with_decisions).map(|batch| (rest, batch));
            let (rest, batch) = spawn_blocking(read).await??;
            outputs = (!batch.is_empty()).then_some(rest);
            send_when_read(&wire, batch).await;
        }
        let _ = timeout(LOG_DEADLINE, services.store.catch_up()).await;
        let after = self.last_log_line.saturating_sub(LOG_LINES);
        let lines = spawn_blocking(move || services.store.db.log(&self.session, after, LOG_LINES as usize)).await??;
        let earlier = lines.iter().filter(|line| line.id <= self.last_log_line);
        let messages = earlier
            .map(|&LogLine { level, ref message, at_ms, .. }| json_text(&ServerMessage::Log { level, message, at_ms }));
        send_when_read(&wire, messages.collect()).await;
        Ok(())
    }
}

fn next_batch(outputs: &mut impl Iterator<Item = Result<Output>>, with_decisions: bool) -> Result<Vec<String>> {
    let (mut messages, mut bytes, mut poses) = (Vec::new(), 0, Vec::new());
    for output in outputs {
        let message = match output? {
            Output::Decided(decision) if with_decisions => json_text(&ServerMessage::Decision(&decision)),
            Output::Event(event) => json_text(&ServerMessage::Event(&event)),
            Output::Pose(pose) => {
                poses.push(pose);
                if poses.len() < POSES_PER_MESSAGE { continue } else { break }
            }
            _ => continue,
        };
        bytes += message.len();
        messages.push(message);
        if bytes >= BATCH_BYTES {
            break;
        }
    }
    if !poses.is_empty() {
        messages.push(json_text(&ServerMessage::Trail { poses: &poses }));
    }
    Ok(messages)
}

async fn send_when_read(wire: &Arc<Wire>, messages: Vec<String>) {
    while wire.is_open() && wire.unread_bytes() > BATCH_BYTES {
        sleep(LOOK_EVERY).await;
    }
    messages.iter().for_each(|message| wire.queue(message));
    wire.send_soon();
}
