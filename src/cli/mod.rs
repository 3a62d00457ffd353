//! The command line: one file per command.

mod backup;
mod bench;
mod check;
mod compare;
mod env;
mod eval;
mod explain;
mod hunt;
mod init;
mod log_queue;
mod logs;
mod long_job;
mod map;
mod map_import;
mod model;
mod output;
mod records;
mod remote;
mod replay;
mod run;
mod scenario_args;
mod serve;
mod sessions;
mod show_config;
mod signals;
mod snapshot;
mod store;
mod summary_text;
mod user;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::writer::BoxMakeWriter;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::config::{LogFormat, LogSettings, Overrides, Settings};
use log_queue::LogQueue;
use output::{Failed, Printer};

const EXAMPLES: &str = "Examples:
  jevsim                                    serve, and print the address to open
  jevsim --set server.port=9000             the same, with one setting changed
  jevsim run flight --record flight.json    fly once with no page, and keep the record
  jevsim replay flight.json                 run that record again and verify it
  jevsim eval gauntlet --brain jev          score a model, between the controls
  jevsim hunt drive --brain jev             search for where it fails
  jevsim explain flight.json                say why a run failed
  jevsim map check my_course.toml           say whether a map can be used

Exit status: 0 done, 1 a check failed or a model or server could not be used, 2 bad usage or input.";

/// Watch, record and measure a decision model at work in real-time simulations
#[derive(Parser)]
#[command(name = "jevsim", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten, next_help_heading = "Global options")]
    overrides: Overrides,
    /// Print one JSON document on standard output, and nothing else
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the pages and sessions; this is also what plain `jevsim` does
    #[command(after_help = "Example:\n  jevsim serve --set server.port=0 --set storage.dir=/tmp/jevsim")]
    Serve,
    /// Run one episode with no page, as fast as the CPU goes
    Run(run::Args),
    /// Run a record or a whole evaluation again with no model, and verify it
    Replay(replay::Args),
    /// Run a suite, and say which brain is better, how surely, and at what cost
    Eval(eval::Args),
    /// Say why a run failed: its turning point, and the moves that would have worked
    Explain(explain::Args),
    /// Search for scenarios that a brain fails, and shrink each to what it needs
    Hunt(hunt::Args),
    /// Step episodes for another process, over standard input and output
    Env(env::Args),
    /// Rank the brains of finished evaluations, and list the scenarios that changed
    Compare(compare::Args),
    /// Ask saved decisions again with today's wording, and test their expectations
    Check(check::Args),
    /// Save one of a record's decisions, with an expectation, for `check`
    Snapshot(snapshot::Args),
    /// List the brains, and test a model
    #[command(subcommand)]
    Model(model::Command),
    /// List, check and import maps
    #[command(subcommand)]
    Map(map::Command),
    /// List a running server's sessions
    Sessions(sessions::Args),
    /// Print a session's log from a running server
    Logs(logs::Args),
    /// List, export, import and delete a running server's records
    Records(records::Args),
    /// Check or repair a stopped server's store
    #[command(subcommand)]
    Store(store::Command),
    /// Let someone use a shared server
    #[command(subcommand)]
    User(user::Command),
    /// Write a commented settings file and an example map into this folder
    #[command(after_help = "Example:\n  mkdir lab && cd lab && jevsim init && jevsim")]
    Init,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  jevsim completions bash > ~/.local/share/bash-completion/completions/jevsim")]
    Completions { shell: clap_complete::Shell },
    /// Print the JSON Schema of the WebSocket's messages, or of a record
    #[command(after_help = "Example:\n  jevsim schema record > record.schema.json")]
    Schema { of: crate::server::Published },
    /// Measure speed
    #[command(subcommand)]
    Bench(bench::Command),
    /// Print the settings in force; they hold no secrets
    #[command(after_help = "Example:\n  jevsim config --set server.port=9000")]
    Config,
}

/// What every command starts from.
pub struct Context {
    pub settings: Settings,
    pub overrides: Overrides,
    pub printer: Printer,
}

/// Of a global option, clap keeps only the values after the last subcommand. So each level gets its own `--set`.
fn parse() -> Cli {
    fn hand_down(command: clap::Command, set: &clap::Arg) -> clap::Command {
        command.mut_subcommands(|inner| hand_down(inner.arg(set.clone()), set))
    }
    let command = Cli::command().mut_arg("set", |set| set.global(false));
    let set = command.get_arguments().find(|arg| arg.get_id() == "set").expect("it is an option").clone();
    let matches = hand_down(command, &set).get_matches();
    let mut cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let levels = std::iter::successors(Some(&matches), |level| level.subcommand().map(|(_, inner)| inner));
    cli.overrides.set = levels.flat_map(|level| level.get_many::<String>("set")).flatten().cloned().collect();
    cli
}

pub fn main() -> ExitCode {
    let cli = parse();
    let printer = Printer { json: cli.json };
    match run(cli, printer) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => printer.fail(&error),
    }
}

fn run(cli: Cli, printer: Printer) -> Result<()> {
    let (system, command) = (actix::System::new(), cli.command.unwrap_or(Command::Serve));
    // A server listens for signals before it does anything else, as they would kill it until then.
    let signals =
        matches!(command, Command::Serve).then(|| system.block_on(async { serve::Signals::listen() })).transpose()?;
    read_dotenv()?;
    let context = Context { settings: Settings::load(&cli.overrides)?, overrides: cli.overrides, printer };
    let log_queue = signals.as_ref().map(|_| LogQueue::start()).transpose()?;
    start_logging(&context.settings.log, log_queue.clone())?;
    let outcome = system.block_on(async {
        match command {
            Command::Serve => serve::run(context, signals.expect("a server has them")).await,
            Command::Store(command) => store::run(&command, &context),
            Command::Sessions(args) => sessions::run(&args, &context).await,
            Command::Logs(args) => logs::run(&args, &context).await,
            Command::Records(args) => records::run(args, &context).await,
            Command::User(command) => user::run(command, &context),
            Command::Init => init::run(&context),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "jevsim", &mut script);
                output::say(String::from_utf8(script)?);
                Ok(())
            }
            Command::Schema { of } => {
                Printer { json: true }.print(&of.schema(), String::new);
                Ok(())
            }
            Command::Run(args) => run::run(args, &context).await,
            Command::Eval(args) => eval::run(args, &context).await,
            Command::Explain(args) => explain::run(&args, &context),
            Command::Hunt(args) => hunt::run(args, &context).await,
            Command::Env(args) => env::run(args, &context).await,
            Command::Compare(args) => compare::run(&args, &context),
            Command::Check(args) => check::run(args, &context).await,
            Command::Snapshot(args) => snapshot::run(args, &context),
            Command::Replay(args) => replay::run(&args, &context),
            Command::Model(command) => model::run(command, &context).await,
            Command::Map(command) => map::run(command, &context).await,
            Command::Bench(command) => bench::run(command, &context).await,
            Command::Config => show_config::run(&context),
        }
    });
    log_queue.map(|mut queue| queue.flush()).transpose()?;
    outcome
}

fn read_dotenv() -> Result<()> {
    let text = match std::fs::read_to_string(".env") {
        Ok(text) => text,
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(()),
        Err(error) => bail!("cannot read .env, which must be UTF-8 text: {error}"),
    };
    // dotenvy does not take a bare CR for the end of a line.
    if dotenvy::from_read(text.replace("\r\n", "\n").replace('\r', "\n").as_bytes()).is_err() {
        // The parser's own message would print the value, which may be a key.
        bail!(".env has a line that is not NAME=value; put single quotes round a value with spaces or a \\");
    }
    Ok(())
}

fn start_logging(settings: &LogSettings, queue: Option<LogQueue>) -> Result<()> {
    let (level, own) = (settings.level.parse::<LevelFilter>()?, env!("CARGO_CRATE_NAME"));
    let filter = Targets::new().with_target(own, level);
    let writer = queue.map_or(BoxMakeWriter::new(std::io::stderr), |queue| BoxMakeWriter::new(move || queue.clone()));
    let logger = tracing_subscriber::fmt().with_max_level(level).with_writer(writer);
    // The logger would report a line that it cannot write on the same stream, and panic when that fails too.
    let logger = logger.with_target(false).log_internal_errors(false);
    match settings.format {
        LogFormat::Text => logger.with_ansi(std::io::stderr().is_terminal()).finish().with(filter).init(),
        LogFormat::Json => logger.json().finish().with(filter).init(),
    }
    Ok(())
}
