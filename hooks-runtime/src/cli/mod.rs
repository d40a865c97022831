//! The commands of `ghost-runtime`.

mod guard;
mod ledger;
mod manual;
mod prove;
mod prune;
mod review;
mod standard_input;
mod status;
mod store;
mod undo;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::base::environment::Environment;
use crate::base::{output, text};

/// Runs the rules, guards, proofs, ledger and undo of projects set up with ghost-setup.
#[derive(Debug, Parser)]
#[command(
    name = "ghost-runtime",
    version,
    after_help = "Examples:\n  ghost-runtime status\n  ghost-runtime report\n  ghost-runtime backlog add 'Document the export'"
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Handle an agent's event: reads its JSON from standard input, and prints the reply
    #[command(
        after_help = "Example:\n  echo '{\"session_id\": \"try\"}' | ghost-runtime hook custom session-start"
    )]
    Hook {
        /// claude, codex, gemini, copilot, cursor, qwen, opencode, kilo, pi or custom
        platform: String,
        /// session-start, subagent-start, prompt, before-tool, after-tool, compact or stop
        event: String,
        /// The folder of all sessions, relative to the project [default: .tmp/session-intent]
        #[arg(long, value_name = "DIR")]
        root: Option<String>,
    },
    Status(status::StatusCommand),
    Report(review::ReportCommand),
    Insights(review::InsightsCommand),
    Log(status::LogCommand),
    Start(manual::StartCommand),
    Show(manual::ShowCommand),
    Verify(manual::VerifyCommand),
    Prove(prove::ProveCommand),
    Undo(undo::UndoCommand),
    Guard(guard::GuardCommand),
    Ledger(Box<ledger::LedgerCommand>),
    Prune(prune::PruneCommand),
    #[command(flatten)]
    Store(store::StoreCommand),
}

/// Runs the command that `arguments` name. The first argument is the program's name.
pub fn main(arguments: Vec<OsString>, environment: &Environment) -> ExitCode {
    // A hook runs at every tool call, so it is spared the building of the parser.
    if is_hook_call(&arguments) {
        return run_hook(&arguments, environment);
    }
    run_command(&arguments, environment)
}

fn is_hook_call(arguments: &[OsString]) -> bool {
    let asks_for_help = arguments.get(2).is_some_and(|word| word == "--help" || word == "-h");
    arguments.get(1).is_some_and(|command| command == "hook") && !asks_for_help
}

/// The words after `--` as a shell script. A single word is taken for a script already.
fn script_of(words: &[String]) -> String {
    match words {
        [script] => script.clone(),
        words => {
            let quoted: Vec<_> = words.iter().map(|word| text::shell_word(word)).collect();
            quoted.join(" ")
        }
    }
}

fn run_hook(arguments: &[OsString], environment: &Environment) -> ExitCode {
    crate::hook::main(arguments.get(2..).unwrap_or(&[]), environment);
    ExitCode::SUCCESS
}

// Inlined, its large stack frame would cost every hook a page fault.
#[inline(never)]
fn run_command(arguments: &[OsString], environment: &Environment) -> ExitCode {
    output::exit_with(match Cli::parse_from(arguments).command {
        Command::Hook { .. } => Ok(run_hook(arguments, environment)),
        Command::Status(command) => command.run(environment),
        Command::Report(command) => command.run(environment),
        Command::Insights(command) => command.run(environment),
        Command::Log(command) => command.run(environment),
        Command::Start(command) => command.run(environment),
        Command::Show(command) => command.run(environment),
        Command::Verify(command) => command.run(environment),
        Command::Prove(command) => command.run(environment),
        Command::Undo(command) => command.run(environment),
        Command::Guard(command) => command.run(environment),
        Command::Prune(command) => command.run(environment),
        Command::Ledger(command) => command.run(environment),
        Command::Store(command) => command.run(environment),
    })
}
