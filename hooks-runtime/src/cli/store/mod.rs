//! The commands that read and change a project's store, and the audit.

mod audit;
mod backlog;
mod check;
mod config;
mod fact;
mod handoff;
mod rule;

use std::path::PathBuf;
use std::process::ExitCode;

use serde::Serialize;

use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::base::text::printable;
use crate::base::{files, output};
use crate::project::Project;
use crate::proofs;
use crate::settings::RuleSource;
use crate::settings::sqlite::{self, Database};
use crate::settings::store::{self, Store};
use crate::worktree::Worktree;

#[derive(Debug, clap::Subcommand)]
pub enum StoreCommand {
    Audit(audit::AuditCommand),
    Backlog(backlog::BacklogCommand),
    Handoff(handoff::HandoffCommand),
    Rule(Box<rule::RuleCommand>),
    Check(check::CheckCommand),
    Config(config::ConfigCommand),
    Fact(fact::FactCommand),
}

impl StoreCommand {
    pub fn run(self, environment: &Environment) -> Result<ExitCode> {
        match self {
            Self::Audit(command) => return command.run(environment),
            Self::Backlog(command) => command.run(&Opened::new(environment)?)?,
            Self::Handoff(command) => command.run(&Opened::new(environment)?)?,
            Self::Rule(command) => command.run(&Opened::new(environment)?)?,
            Self::Check(command) => command.run(&Opened::new(environment)?)?,
            Self::Config(command) => command.run(&Opened::new(environment)?)?,
            Self::Fact(command) => command.run(&Opened::new(environment)?)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

struct Opened<'a> {
    environment: &'a Environment,
    project: Project,
    store: Box<dyn Store>,
}

impl<'a> Opened<'a> {
    fn new(environment: &'a Environment) -> Result<Self> {
        let project = Project::require(environment)?;
        let store = store::open(environment, &project)?;
        if let Some(path) = store.database() {
            sqlite::require_merged(&path)?;
            Database::recover(&path);
        }
        Ok(Self { environment, project, store })
    }

    /// Changes rules, checks or settings, and prints what `change` says it did.
    fn edit(&self, change: impl FnOnce(&Database) -> Result<String>) -> Result<()> {
        output::line(Database::edit(&self.store.editable()?, change)?);
        output::remark("It applies from the next prompt.");
        Ok(())
    }

    /// Changes the backlog. No proof depends on that, though its file is among the project's.
    fn keeping_receipts<T>(&self, change: impl FnOnce() -> T) -> T {
        let file = self.store.editable().unwrap_or_else(|_| self.project.path(store::BACKLOG_FILE));
        proofs::keeping_passes(
            &Worktree::new(self.environment, &self.project),
            &self.project.display(&file),
            change,
        )
    }

    /// A path typed in the working directory, as the store names it.
    fn stored_path(&self, typed: &str) -> String {
        if typed.starts_with('~') {
            return typed.to_owned();
        }
        let folder = files::canonical(&self.environment.working_dir);
        let path = folder.join(typed);
        let is_plain = path.starts_with(&self.project.root) && !typed.contains("..");
        let path = if is_plain { path } else { files::canonical(&path) };
        self.project.display(&path.components().collect::<PathBuf>())
    }

    fn note_if_backlog_is_unread(&self) {
        // The change is saved by now, so rules that cannot be read only cost the note.
        let Ok(rules) = self.store.rules() else { return };
        if !rules.iter().any(|rule| rule.active && rule.source == RuleSource::Backlog) {
            output::remark(
                "note: sessions will not see this until `tiers.tier1` has a rule of type `backlog`.",
            );
        }
    }

    fn name_the_file_to_edit(&self) {
        if let Err(Problem { place: Some(file), .. }) = self.store.editable() {
            output::remark(format_args!("To change these, edit {file}."));
        }
    }
}

#[derive(Debug, clap::Args)]
struct Format {
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

impl Format {
    /// One line an item, with the cells in columns.
    fn list<T: Serialize, const N: usize>(
        &self,
        items: &[T],
        noun: &str,
        cells: impl Fn(&T) -> [String; N],
    ) {
        if self.json {
            output::json(&items);
        } else if items.is_empty() {
            output::remark(format_args!("There are no {noun}."));
        } else {
            let rows: Vec<_> =
                items.iter().map(|item| cells(item).map(|cell| printable(&cell))).collect();
            print_columns(&rows);
        }
    }
}

fn print_columns<const N: usize>(rows: &[[String; N]]) {
    /// A longer cell is printed whole, but does not widen its column for the other rows.
    const WIDEST_COLUMN: usize = 48;

    let mut widths = [0; N];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = cell.chars().count().clamp(*width, WIDEST_COLUMN);
        }
    }
    for row in rows {
        let padded: Vec<_> =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        output::line(padded.join("  ").trim_end());
    }
}

/// A pair of flags that switch a record on or off.
#[derive(Debug, clap::Args)]
struct Switch {
    /// Use it again
    #[arg(long, conflicts_with = "disable")]
    enable: bool,
    /// Keep it, but do not use it
    #[arg(long)]
    disable: bool,
}

impl Switch {
    fn apply(&self, active: &mut bool) {
        if self.disable {
            *active = false;
        } else if self.enable {
            *active = true;
        }
    }
}

fn not_blank(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("it is empty"),
        trimmed => Ok(trimmed.to_owned()),
    }
}

/// Given values replace the list; one empty value clears it.
fn replace_list(list: &mut Vec<String>, given: Vec<String>) {
    if !given.is_empty() {
        *list = without_blanks(&given);
    }
}

fn without_blanks(values: &[String]) -> Vec<String> {
    values.iter().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty()).collect()
}

fn already_exists(noun: &str, name: &str) -> Problem {
    let next_step = format!("Change it with `ghost-runtime {noun} set`, or choose another name.");
    Problem::new(format!("there is already a {noun} `{name}`"), next_step)
}
