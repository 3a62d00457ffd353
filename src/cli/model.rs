//! `jevsim model`.

use anyhow::{Result, bail};
use serde_json::{Value, json};

use super::output::table;
use super::run::budget;
use super::{Context, Failed};
use crate::brain::{Brains, TestReport};
use crate::input::one_line;
use crate::sim::Brain;

/// With less than this on the offered letters, a model was about to write something other than an answer.
const LOW_LETTER_MASS: f64 = 0.5;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the brains, and say why any cannot be used
    #[command(after_help = "Example:\n  jevsim model list")]
    List,
    /// Make one real exchange with a model, and say how it went
    #[command(after_help = "Examples:
  jevsim model test jev
  jevsim model test small --set models.small.provider=ollama --set models.small.model=smollm2")]
    Test {
        /// A model in the settings, or one that was connected in the page
        name: String,
        /// Do not spend more than this [default: budget.daily_usd]
        #[arg(long, value_name = "X")]
        max_usd: Option<f64>,
    },
}

pub async fn run(command: Command, context: &Context) -> Result<()> {
    let brains = Brains::new(&context.settings);
    let Command::Test { name, max_usd } = command else {
        list(&brains, context);
        return Ok(());
    };
    let models = || brains.all().filter_map(|(brain, _)| brains.model(&brain.name));
    let Some(model) = models().find(|model| model.name.eq_ignore_ascii_case(name.trim())) else {
        let names: Vec<&str> = models().map(|model| model.name.as_str()).collect();
        bail!("there is no model \"{}\"; use one of {}", one_line(&name, 64), names.join(", "));
    };
    let report = model.test(vec![budget(max_usd, context)?]).await;
    context.printer.print(&report, || describe(&report));
    report.error.map_or(Ok(()), |error| {
        let quote = error.server_said.map(|words| format!("\nThe server said: {words}"));
        Err(Failed::after_report(error.message + &quote.unwrap_or_default()))
    })
}

fn list(brains: &Brains, context: &Context) {
    let item = |(Brain { name, kind, model }, unavailable): (Brain, Option<&str>)| {
        let settings = brains.model(&name).map(|model| &model.settings);
        json!({
            "name": name,
            "kind": kind,
            "model": model,
            "api": settings.map(|settings| settings.api),
            "url": settings.map(|settings| settings.shown_url()),
            "usd_per_million_tokens": settings.map(|settings| settings.usd_per_million_tokens),
            "usd_per_million_output_tokens": settings.map(|settings| settings.usd_per_million_output_tokens),
            "simulated_latency_ms": settings.and_then(|settings| settings.simulated_latency_ms),
            "unavailable": unavailable,
        })
    };
    let items: Vec<Value> = brains.all().map(item).collect();
    let cells = |item: &Value| {
        let text = |key: &str| item[key].as_str().unwrap_or_default().to_owned();
        let price = |key: &str| item[key].as_f64();
        let prices = price("usd_per_million_tokens").zip(price("usd_per_million_output_tokens"));
        let prices = prices.map(|(input, output)| format!("{input} / {output}")).unwrap_or_default();
        let note =
            if item["model"].is_null() { "A control: plain code, not a model.".into() } else { text("unavailable") };
        [text("name"), text("model"), text("api"), text("url"), prices, note]
    };
    context.printer.print(&json!({ "items": items }), || {
        let titles = ["brain", "model", "api", "address", "$ a million in / out", "note"].map(String::from);
        table([titles].into_iter().chain(items.iter().map(cells)))
    });
}

fn describe(report: &TestReport) -> String {
    let TestReport { name, url, requests, input_tokens, output_tokens, cost_usd, right_choice, .. } = report;
    let mut rows =
        vec![("asked", format!("{name} at {url}, by the {} API", json!(report.api).as_str().unwrap_or_default()))];
    rows.extend(report.model.clone().map(|model| ("model", model)));
    if let Some(choice) = &report.choice {
        let verdict =
            if choice == right_choice { "which is right".into() } else { format!("but {right_choice} is right") };
        rows.push(("answer", format!("{choice}, {verdict}")));
        rows.push(("probabilities", describe_probabilities(report)));
    }
    rows.extend(report.latency_ms.map(|ms| ("latency", format!("{ms} ms"))));
    let used = format!("{requests} requests, {input_tokens} input and {output_tokens} output tokens");
    rows.push(("cost", format!("${cost_usd:.6} for {used}")));
    if report.slow {
        let fix = format!("With `models.{name}.simulated_latency_ms = 200`, the world waits for each answer");
        rows.push(("slow", format!("A live run may not give it this long. {fix}.")));
    }
    table(rows.into_iter().map(|(title, text)| [title.into(), text]))
}

fn describe_probabilities(report: &TestReport) -> String {
    let Some(probabilities) = &report.probabilities else {
        return "none came, so the confidence floor and calibration do not apply".into();
    };
    let mut ranked: Vec<_> = probabilities.iter().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(a.1));
    let likeliest: Vec<String> = ranked.iter().take(3).map(|(option, p)| format!("{option} {p:.2}")).collect();
    let source = match report.letter_mass {
        Some(mass) if mass < LOW_LETTER_MASS => {
            format!("from logprobs, but only {mass:.2} was on the letters, so it meant to write something else")
        }
        Some(_) => "from logprobs".into(),
        None => "as the server reports them".into(),
    };
    format!("yes, {source}: {}", likeliest.join(", "))
}
