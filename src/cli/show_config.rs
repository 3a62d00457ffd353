//! `jevsim config`.

use anyhow::Result;

use super::Context;

pub fn run(context: &Context) -> Result<()> {
    let settings = &context.settings.in_force;
    let text = toml::to_string(settings)?;
    context.printer.print(settings, || text.trim_end().into());
    Ok(())
}
