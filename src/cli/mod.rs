//! The commands of `ghost-setup`.

mod adoption;
mod advice;
mod clients;
mod completions;
mod doctor;
mod escaping;
mod findings;
mod init;
mod plan_text;
#[cfg(test)]
mod reference;
mod report;
mod review;
mod trial;
mod trust;
mod uninstall;
mod upgrade;
mod wizard;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::output;
use ghost_runtime::base::problem::Result;
use ghost_runtime::settings::StoreKind;
use review::Consent;

use crate::install::choices::{self, Choices, STORES, TOP_LEVEL};
use crate::install::subfolders::Wish;
use crate::install::{Existing, locate};

/// Installs hooks that make coding agents read a project's rules, keep the user's intent, and
/// prove they are done.
#[derive(Debug, Parser)]
#[command(
    name = "ghost-setup",
    version,
    after_help = "Examples:\n  ghost-setup init\n  ghost-setup doctor\n\nExit codes: 0 done, 1 refused or failing, 2 bad usage."
)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Init(init::InitCommand),
    Doctor(doctor::DoctorCommand),
    Upgrade(upgrade::UpgradeCommand),
    Uninstall(uninstall::UninstallCommand),
    Trust(trust::TrustCommand),
    Completions(completions::CompletionsCommand),
    /// Run a command of `ghost-runtime`, where that is not on PATH or not installed
    #[command(
        disable_help_flag = true,
        after_help = "Examples:\n  ghost-setup runtime prove\n  ghost-setup runtime report --markdown"
    )]
    Runtime {
        /// The command and its arguments
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<OsString>,
    },
}

/// Runs the command that `arguments` name. The first argument is the program's name.
// Inlined, its large stack frame would cost every hook a page fault.
#[inline(never)]
pub fn main(arguments: Vec<OsString>, environment: &Environment) -> ExitCode {
    let result = match Cli::parse_from(arguments).command {
        Command::Runtime { arguments } => {
            let arguments = ["ghost-runtime".into()].into_iter().chain(arguments);
            Ok(ghost_runtime::cli::main(arguments.collect(), environment))
        }
        Command::Init(command) => command.run(environment),
        Command::Doctor(command) => command.run(environment),
        Command::Upgrade(command) => command.run(environment),
        Command::Uninstall(command) => command.run(environment),
        Command::Trust(command) => command.run(environment),
        Command::Completions(command) => command.run(),
    };
    output::exit_with(result)
}

#[derive(Debug, Args)]
struct Selection {
    /// The agents to set up, separated by commas
    #[arg(long = "platform", value_name = "AGENT", value_delimiter = ',', value_parser = agent_ids(), ignore_case = true)]
    agent_ids: Vec<String>,
    /// 1 only lists the rules; 2 enforces rules, guards and proofs; 3 adds rules on demand; 4 adds an audit, a backlog and skills
    #[arg(long, value_name = "1-4", value_parser = clap::value_parser!(u8).range(1..=i64::from(TOP_LEVEL)))]
    level: Option<u8>,
    /// Where rules, checks and settings are kept
    #[arg(long, value_parser = stores())]
    store: Option<StoreKind>,
    /// Send agents the text of the rules, so that they need not read the files. From level 2, `init` does this by itself
    #[arg(long)]
    deliver_rules: bool,
    /// Have agents read the rules from their files
    #[arg(long, conflicts_with = "deliver_rules")]
    no_deliver_rules: bool,
    /// Add hooks to your own settings, for agents that you start in a subfolder of this checkout. From level 2, a first `init` does this by itself
    #[arg(long)]
    subfolders: bool,
    /// Leave those hooks out, or take them out
    #[arg(long, conflicts_with = "subfolders")]
    no_subfolders: bool,
    /// The command with which your team gets ghost-setup. It is shown to whoever lacks it, and never run. An empty one removes it
    #[arg(long, value_name = "COMMAND", value_parser = one_short_line)]
    get_with: Option<String>,
}

#[derive(Debug, Args)]
struct RunOptions {
    /// The project's folder, instead of the current one
    #[arg(long, value_name = "FOLDER")]
    dir: Option<PathBuf>,
    /// Ask nothing
    #[arg(long, short, visible_alias = "non-interactive")]
    yes: bool,
    /// Show the changes as a diff, and make none
    #[arg(long)]
    dry_run: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

fn agent_ids() -> PossibleValuesParser {
    PossibleValuesParser::new(agents::ALL.map(|agent| PossibleValue::new(agent.id)))
}

fn stores() -> impl TypedValueParser<Value = StoreKind> {
    PossibleValuesParser::new(STORES.map(choices::store_name))
        .try_map(|name| choices::store_named(&name).ok_or("there is no such store"))
}

/// The text goes into the instructions that every session loads.
fn one_short_line(text: &str) -> Result<String, String> {
    const MOST_CHARS: usize = 500;
    let text = text.trim();
    if text.contains(char::is_control) || text.chars().count() > MOST_CHARS {
        return Err(format!(
            "it must be one line of at most {MOST_CHARS} characters. Put longer steps into a script, and name that"
        ));
    }
    Ok(text.to_owned())
}

impl Selection {
    /// The choices that `init` and `upgrade` take in the same way.
    fn apply_to(&self, choices: &mut Choices) {
        choices.subfolders = self.subfolders();
        choices.declines_delivery = self.no_deliver_rules;
        if let Some(command) = &self.get_with {
            choices.get_with = if command.is_empty() { None } else { Some(command.clone()) };
        }
    }

    fn subfolders(&self) -> Wish {
        if self.subfolders {
            Wish::Add
        } else if self.no_subfolders {
            Wish::Remove
        } else {
            Wish::Keep
        }
    }

    fn agents(&self) -> Vec<&'static Agent> {
        self.agent_ids.iter().filter_map(|id| agents::named(&id.to_lowercase())).collect()
    }
}

impl RunOptions {
    fn consent(&self) -> Consent {
        Consent { yes: self.yes, dry_run: self.dry_run, json: self.json, cautious: false }
    }

    fn existing(&self, environment: &Environment) -> Result<Existing> {
        let start = locate::start(environment, self.dir.as_deref())?;
        let location = locate::project(environment, &start);
        let project = &location.own;
        if project.root != start {
            output::remark(format_args!(
                "Working in the project's root, {}.",
                escaping::escaped(&project.root.to_string_lossy())
            ));
        }
        if let Some(outer) = location.surrounding_install() {
            output::remark(format_args!(
                "The install in {} is another project's, and stays as it is.",
                escaping::escaped(&outer.root.to_string_lossy())
            ));
        }
        Existing::read(project)
    }
}
