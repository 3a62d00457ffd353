//! What follows from new settings: whoever is no longer welcome is sent away, and names pass to their new holders.

use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::time::{sleep, timeout};

use super::jobs::Jobs;
use crate::actors::{Closure, Registry};
use crate::clock::now_ms;
use crate::services::Services;

const RETRY_EVERY: Duration = Duration::from_secs(2);
const CLOSING_DEADLINE: Duration = Duration::from_secs(30);

/// Runs for as long as the server does.
pub async fn follow(services: &Services, sessions: &Registry, jobs: &Jobs) {
    let mut has_failed = false;
    loop {
        sessions.recheck_all();
        let settings = services.settings();
        jobs.stop_where(|job| job.owner.as_ref().is_some_and(|owner| !settings.users.contains_key(owner)));
        match settle_accounts(services, sessions, jobs).await {
            Ok(()) => {
                has_failed = false;
                services.reloaded.notified().await;
            }
            Err(error) => {
                if !std::mem::replace(&mut has_failed, true) {
                    tracing::error!("cannot store the changes to the users, and will keep trying: {error:#}");
                }
                sleep(RETRY_EVERY).await;
            }
        }
    }
}

async fn settle_accounts(services: &Services, sessions: &Registry, jobs: &Jobs) -> Result<()> {
    for name in services.names_changing_hands() {
        sessions.revoke_shares_by(&name);
        timeout(CLOSING_DEADLINE, sessions.close_all_of(&name, Closure::AccessLost)).await?;
        jobs.stop_where(|job| job.owner.as_ref() == Some(&name));
        ensure!(!jobs.any_active(|job| job.owner.as_ref() == Some(&name)), "an evaluation of {name}'s has yet to stop");
        let former = format!("{name}~{}", now_ms() / 1000);
        jobs.move_owner(&name, &former)?;
        services.hand_over(&name, &former).await?;
    }
    services.save_name_holders().await
}
