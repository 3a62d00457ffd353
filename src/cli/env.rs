//! `jevsim env`.

use std::io::{BufRead, Read, Write};

use anyhow::Result;
use serde_json::json;

use super::Context;
use super::scenario_args::ScenarioArgs;
use crate::eval::Gym;
use crate::input::{Problem, one_line, plain_name};
use crate::sim::Json;

const MAX_LINE_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
#[command(after_help = r#"Example:
  echo '{"op": "step", "members": [{"reset": 1}]}' | jevsim env flight --assist open

It prints a line that describes the observations, and then answers each line of JSON with one."#)]
pub struct Args {
    #[command(flatten)]
    scenario: ScenarioArgs,
    /// What records call the policy
    #[arg(long, value_name = "NAME", default_value = "policy")]
    name: String,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    plain_name("--name", &args.name)?;
    let mut gym = Gym::new(args.scenario.read(context).await?, &args.name)?;
    let (mut input, mut output, mut line) = (std::io::stdin().lock(), std::io::stdout().lock(), Vec::new());
    let mut reply = Json::of(&gym.hello());
    // The other process ends this one by closing either pipe.
    while output.write_all(&[reply.text().as_bytes(), b"\n"].concat()).is_ok() {
        line.clear();
        let answer = match input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? as u64 {
            0 => break,
            MAX_LINE_BYTES if !line.ends_with(b"\n") => {
                input.skip_until(b'\n')?;
                Err(Problem::new(format!("a line may have {MAX_LINE_BYTES} bytes")))
            }
            _ => gym.answer(&line),
        };
        reply = answer.unwrap_or_else(|problem| {
            Json::of(&json!({ "error": { "code": "bad_input", "message": one_line(&problem.to_string(), 500) } }))
        });
    }
    Ok(())
}
