//! Writes a server's log from a thread of its own. While standard error is stuck, as on a pipe that nobody reads, lines
//! are dropped and no session waits.

use std::io::{self, Write};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;

const MAX_LINES: usize = 10_000;
const FLUSH_DEADLINE: Duration = Duration::from_secs(1);

enum Queued {
    Line(Vec<u8>),
    /// Dropped when all before it is written.
    Flush(SyncSender<()>),
}

#[derive(Clone)]
pub struct LogQueue(SyncSender<Queued>);

impl LogQueue {
    pub fn start() -> io::Result<Self> {
        let (sender, queue) = sync_channel(MAX_LINES);
        let write = |queued| match queued {
            Queued::Line(line) => drop(io::stderr().write_all(&line)),
            Queued::Flush(waiter) => drop(waiter),
        };
        std::thread::Builder::new().name("log".into()).spawn(move || queue.into_iter().for_each(write))?;
        Ok(Self(sender))
    }
}

impl Write for LogQueue {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let _ = self.0.try_send(Queued::Line(line.into()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let (waiter, written) = sync_channel(0);
        let _ = self.0.try_send(Queued::Flush(waiter));
        let _ = written.recv_timeout(FLUSH_DEADLINE);
        Ok(())
    }
}
