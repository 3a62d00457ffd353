//! What all sessions share.

use std::sync::Arc;

use anyhow::Result;

use super::metrics::Metrics;
use super::registry::Registry;
use crate::brain::{Brains, Purse};
use crate::config::{Catalogue, Settings};
use crate::records::Store;

const SERVER_PURSE: &str = "server";

pub struct Services {
    pub settings: Settings,
    pub catalogue: Catalogue,
    pub brains: Brains,
    pub store: Arc<Store>,
    pub purse: Arc<Purse>,
    pub sessions: Arc<Registry>,
    pub metrics: Metrics,
}

impl Services {
    pub fn open(settings: Settings) -> Result<Self> {
        let store = Store::open(&settings.storage.dir)?;
        let (opening, writer) = (store.db.spend(SERVER_PURSE)?, store.clone());
        let ledger = Box::new(move |day, nano_usd| writer.note_spend(SERVER_PURSE, day, nano_usd));
        Ok(Self {
            catalogue: Catalogue::new(&settings),
            brains: Brains::new(&settings),
            purse: Purse::daily(settings.budget.daily_usd, "budget.daily_usd", opening, ledger).into(),
            sessions: Arc::default(),
            metrics: Metrics::new(),
            store,
            settings,
        })
    }
}
