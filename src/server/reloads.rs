//! What follows from new settings: whoever is no longer welcome is sent away, and names pass to their new holders.

use std::time::Duration;

use anyhow::Result;
use tokio::time::{sleep, timeout};

use crate::actors::{Closure, Registry};
use crate::services::Services;

const RETRY_EVERY: Duration = Duration::from_secs(2);
const CLOSING_DEADLINE: Duration = Duration::from_secs(30);

/// Runs for as long as the server does.
pub async fn follow(services: &Services, sessions: &Registry) {
    let mut has_failed = false;
    loop {
        sessions.recheck_all();
        match settle_accounts(services, sessions).await {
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

async fn settle_accounts(services: &Services, sessions: &Registry) -> Result<()> {
    for name in services.names_changing_hands() {
        sessions.revoke_shares_by(&name);
        timeout(CLOSING_DEADLINE, sessions.close_all_of(&name, Closure::AccessLost)).await?;
        services.hand_over(&name).await?;
    }
    services.save_name_holders().await
}
