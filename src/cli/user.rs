//! `jevsim user`.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::json;

use super::Context;
use crate::config::{Role, UserSettings};
use crate::services::{new_secret, sha256_hex};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a token, and the entry for the settings file that lets it in. A present user keeps all but their token
    #[command(after_help = "Examples:\n  jevsim user add ada --role operator\n  jevsim user add bob --daily-usd 0.25")]
    Add {
        /// Letters, digits, - and _
        name: String,
        /// [default: user]
        #[arg(long, ignore_case = true)]
        role: Option<Role>,
        /// The most that they may spend in a UTC day [default: only the server's budget holds them]
        #[arg(long, value_name = "USD")]
        daily_usd: Option<f64>,
        /// The most sessions that they may have open [default: 100, and no limit for an operator]
        #[arg(long, value_name = "N")]
        max_sessions: Option<usize>,
    },
}

pub fn run(Command::Add { name, role, daily_usd, max_sessions }: Command, context: &Context) -> Result<()> {
    let name = name.trim().to_lowercase();
    let token = new_secret(&name);
    let present = context.settings.users.get(&name);
    let user = UserSettings {
        id: present.map_or_else(|| Some(new_person_id()), |present| present.id.clone()),
        token_sha256: sha256_hex(&token),
        role: role.or(present.map(|present| present.role)).unwrap_or_default(),
        daily_usd: daily_usd.or(present.and_then(|present| present.daily_usd)),
        max_sessions: max_sessions.or(present.and_then(|present| present.max_sessions)),
    };
    user.validate(&name).map_err(|problem| problem.under("users"))?;
    let entry = toml::to_string(&BTreeMap::from([("users", BTreeMap::from([(&name, &user)]))]))?;
    let file = context.overrides.config.as_deref().unwrap_or("config/local.toml".as_ref()).display();
    let (place, advice) = match present {
        Some(_) => (
            ", in place of their present one",
            "They keep their records. To give the name to someone else, remove the entry and run this again.\n",
        ),
        None => ("", ""),
    };
    let document = json!({ "name": name, "token": token, "token_sha256": user.token_sha256, "toml": entry });
    context.printer.print(&document, || {
        format!(
            "Give {name} this token. It is kept nowhere, so it cannot be shown again:\n\n{token}\n\n\
             {advice}Put this entry in {file}{place}, then start the server or send it SIGHUP:\n\n{}",
            entry.trim_end()
        )
    });
    Ok(())
}

fn new_person_id() -> String {
    uuid::Uuid::new_v4().simple().to_string()[..12].into()
}
