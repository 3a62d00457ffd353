//! Lets a long command end in good order when it is told to stop, or when its terminal goes away.

use std::sync::mpsc;

use anyhow::Result;
use tokio::sync::watch;

use super::serve::stop_signal;

/// Ctrl-C, SIGTERM or SIGHUP sets `stop`. Ctrl-C or SIGTERM after that ends the program at once.
pub fn stop_on_signal(stop: &watch::Sender<bool>) -> Result<()> {
    let (stop, (listening, is_listening)) = (stop.clone(), mpsc::channel());
    // The command's own thread is busy, so the signals get a runtime of their own.
    std::thread::spawn(move || {
        actix::System::new().block_on(async {
            stop_on_hangup(stop.clone());
            while let Ok(signal) = stop_signal() {
                let _ = listening.send(());
                signal.await;
                if stop.send_replace(true) {
                    std::process::exit(1);
                }
            }
        })
    });
    Ok(is_listening.recv()?)
}

/// A closing terminal may send several hang-ups, so none of them counts as a second request.
#[cfg(unix)]
fn stop_on_hangup(stop: watch::Sender<bool>) {
    use tokio::signal::unix::{SignalKind, signal};
    // Listening would undo `nohup`, which Linux shows as the lowest bit of this mask.
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    if ignored.is_none_or(|mask| mask & 1 == 0)
        && let Ok(mut hangups) = signal(SignalKind::hangup())
    {
        actix::spawn(async move {
            hangups.recv().await;
            stop.send_replace(true);
        });
    }
}

#[cfg(not(unix))]
fn stop_on_hangup(_: watch::Sender<bool>) {}
