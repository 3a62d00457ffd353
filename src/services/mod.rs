//! What sessions and evaluations share, and what each visitor may use of it.

mod accounts;
mod load;
mod metrics;
mod sign_ins;
mod visitor;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use parking_lot::RwLock;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::Notify;

pub use load::Lateness;
pub use metrics::{Counted, Metrics};
pub use sign_ins::SignIn;
pub use visitor::{Sharable, ShareKey, Visitor, new_secret, sha256_hex};

use crate::brain::{Brains, Budget, Spending};
use crate::config::Settings;
use crate::fair::{Pool, Turns};
use crate::input::Problem;
use crate::maps::Catalogue;
use crate::records::{Header, Parent, Recorder, Store};
use crate::sim::{Brain, BrainKind, Map, Refusal, RefusalCode, Setup, WorldInfo};
use accounts::Accounts;
use load::Load;
use sign_ins::SignIns;

/// For the records that sessions hold, as a fork does, or read back for a late client. One account can have half.
const SHARED_MEMORY_BYTES: u64 = 256 << 20;
/// How many sessions are set up at a time.
const OPENING_SLOTS: usize = 4;
const THINKING_SLOTS: usize = 2;
const SERVER_BUDGET: &str = "server";

pub struct Services {
    /// Replaced by a reload.
    current: RwLock<(Arc<Settings>, Arc<Brains>)>,
    pub catalogue: Catalogue,
    pub store: Arc<Store>,
    pub budget: Arc<Budget>,
    /// By account. One stays when its user goes, so that putting them back does not refill it.
    budgets: RwLock<BTreeMap<String, Arc<Budget>>>,
    accounts: Accounts,
    pub sign_ins: SignIns,
    /// In bytes.
    pub memory: Arc<Pool>,
    pub opening_turns: Turns,
    /// For the oracle's searches and Matcher's learning in live sessions.
    pub thinking_turns: Turns,
    /// Wakes the one task that acts on new settings.
    pub reloaded: Notify,
    pub metrics: Metrics,
    pub load: Load,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BrainOffer {
    pub name: String,
    pub kind: BrainKind,
    /// Why it cannot be used, with the fix.
    pub unavailable: Option<String>,
    /// It works, and a guest need only sign in to use it.
    pub sign_in_for: bool,
    /// Its requests cost money.
    pub paid: bool,
}

fn open_budget(store: &Arc<Store>, name: &str, limit_usd: f64, setting: &str) -> Result<Arc<Budget>> {
    let (opening, writer, name) = (store.db.spend(name)?, store.clone(), name.to_owned());
    let ledger = Box::new(move |day, nano_usd| writer.note_spend(&name, day, nano_usd));
    Ok(Budget::daily(limit_usd, setting, opening, ledger).into())
}

impl Services {
    pub fn open(settings: Settings) -> Result<Self> {
        let (store, settings) = (Store::open(&settings.storage.dir)?, Arc::new(settings));
        let services = Self {
            current: RwLock::new((settings.clone(), Brains::new(&settings).into())),
            catalogue: Catalogue::new(&settings),
            budget: open_budget(&store, SERVER_BUDGET, settings.budget.daily_usd, "budget.daily_usd")?,
            budgets: RwLock::default(),
            accounts: Accounts::new(store.db.name_holders()?),
            sign_ins: SignIns::default(),
            memory: Pool::new(SHARED_MEMORY_BYTES),
            opening_turns: Turns::new(OPENING_SLOTS),
            thinking_turns: Turns::new(THINKING_SLOTS),
            reloaded: Notify::new(),
            metrics: Metrics::new(),
            load: Load::default(),
            store,
        };
        services.set_budgets(&settings)?;
        services.accounts.follow(&settings);
        Ok(services)
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.current.read().0.clone()
    }

    pub fn brains(&self) -> Arc<Brains> {
        self.current.read().1.clone()
    }

    /// Open sessions keep their world's settings. Budgets, brains and who is welcome change at once.
    pub fn reload(&self, settings: Settings) -> Result<()> {
        self.set_budgets(&settings)?;
        self.catalogue.look_in(&settings);
        let brains = self.brains().reloaded(&settings);
        self.accounts.follow(&settings);
        *self.current.write() = (settings.into(), brains.into());
        self.reloaded.notify_one();
        Ok(())
    }

    /// Offers a model that was connected in the page, or with `None`, withdraws it.
    pub fn set_model(&self, name: &str, settings: Option<&crate::config::ModelSettings>) {
        let mut current = self.current.write();
        current.1 = current.1.with_model(name, settings).into();
    }

    fn set_budgets(&self, settings: &Settings) -> Result<()> {
        let mut budgets = self.budgets.write();
        for (account, allowance) in settings.allowances() {
            if !budgets.contains_key(account) {
                let setting = format!("{}.daily_usd", allowance.table);
                budgets.insert(account.into(), open_budget(&self.store, &allowance.table, 0.0, &setting)?);
            }
        }
        for (account, allowance) in settings.allowances() {
            budgets[account].set_limit(allowance.daily_usd.unwrap_or(f64::INFINITY));
        }
        self.budget.set_limit(settings.budget.daily_usd);
        Ok(())
    }

    pub fn budget_of(&self, account: &str) -> Option<Arc<Budget>> {
        self.budgets.read().get(account).cloned()
    }

    /// The map that a visitor names, or else the world's default. Only the operator's own settings may name a file.
    pub fn map_for(&self, world: &WorldInfo, name: Option<&str>) -> Result<Arc<dyn Map>, Problem> {
        let default = self.settings().world(world).map.clone();
        match name.filter(|&name| Some(name.as_ref()) != std::path::Path::new(&default).file_stem()) {
            Some(name) => self.catalogue.find(Some(world), name),
            None => self.catalogue.find_or_read(Some(world), &default),
        }
    }

    pub fn recorder(&self, map: &Arc<dyn Map>, setup: Setup, parent: Option<Parent>, visitor: &Visitor) -> Recorder {
        let (header, owner) = (Header::new(&**map, setup, parent), visitor.owner().map(String::from));
        Recorder::new(self.store.clone(), map.clone(), header, owner)
    }

    pub fn spending(&self, visitor: &Visitor, world: &WorldInfo) -> Spending {
        let budgets = self.budget_of(visitor.account()).into_iter().chain([self.budget.clone()]).collect();
        Spending::new(budgets, self.settings().world(world).request_cap).of_account(visitor.account())
    }

    /// Refuses another run to an account that has filled its share of the writer's queue.
    pub fn check_writer(&self, visitor: &Visitor) -> Result<(), Refusal> {
        let message = "Too many of your account's runs are still waiting for the server's disk. Try again soon.";
        self.store
            .has_room(visitor.account())
            .then_some(())
            .ok_or_else(|| Refusal::new(RefusalCode::Overloaded, message))
    }

    fn barred(&self, visitor: &Visitor, brain: &str) -> Option<String> {
        let is_barred = matches!(visitor, Visitor::Guest { .. }) && !self.settings().guests.may_use(brain);
        is_barred.then(|| format!("Guests cannot use {brain} on this server. Sign in, or pick another brain."))
    }

    pub fn brain_offers(&self, visitor: &Visitor) -> Vec<BrainOffer> {
        let brains = self.brains();
        let offer = |(Brain { name, kind, .. }, why): (_, Option<&str>)| BrainOffer {
            sign_in_for: why.is_none() && self.barred(visitor, &name).is_some(),
            unavailable: self.barred(visitor, &name).or(why.map(Into::into)),
            paid: brains.model(&name).is_some_and(|model| model.is_paid()),
            name,
            kind,
        };
        brains.all().map(offer).collect()
    }

    pub fn brain_named(&self, visitor: &Visitor, name: &str) -> Result<Brain, Refusal> {
        let brain = self.brains().named(name)?;
        self.barred(visitor, &brain.name).map_or(Ok(brain), |why| Err(Refusal::new(RefusalCode::BrainUnavailable, why)))
    }

    /// What a session starts on, and a notice if that is not Jev.
    pub fn starting_brain(&self, visitor: &Visitor) -> Result<(Brain, Option<String>), Refusal> {
        if !matches!(visitor, Visitor::Guest { .. }) {
            return Ok(self.brains().starting());
        }
        let listed = self.settings().guests.brains.clone();
        let usable = listed.iter().find_map(|name| self.brain_named(visitor, name).ok());
        let brain = usable.map_or_else(|| self.brain_named(visitor, &listed[0]), Ok)?;
        let notice = format!("As a guest you start on {}, which is plain code and not a model.", brain.name);
        Ok((brain.clone(), brain.model.is_none().then_some(notice)))
    }
}
