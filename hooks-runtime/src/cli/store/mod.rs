//! The commands that read and change a project's store, and the audit.

mod audit;
mod backlog;
mod check;
mod config;
mod fact;
mod handoff;
mod rule;

use std::process::ExitCode;

use serde::Serialize;

use crate::base::environment::Environment;
use crate::base::output;
use crate::base::problem::{Problem, Result};
use crate::base::text::printable;
use crate::project::Project;
use crate::proofs;
use crate::settings::contents::{RuleKind, StoredRule};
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
        let open = || Opened::new(environment);
        match self {
            Self::Audit(command) => return command.run(environment),
            Self::Backlog(command) => command.run(&open()?),
            Self::Handoff(command) => command.run(&open()?),
            Self::Rule(command) => command.run(&open()?),
            Self::Check(command) => command.run(&open()?),
            Self::Config(command) => command.run(&open()?),
            Self::Fact(command) => command.run(&open()?),
        }?;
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
        let folder = crate::base::files::canonical(&self.environment.working_dir);
        let path = folder.join(typed);
        let is_plain = path.starts_with(&self.project.root) && !typed.contains("..");
        let path = if is_plain { path } else { crate::base::files::canonical(&path) };
        self.project.display(&path.components().collect::<std::path::PathBuf>())
    }

    fn note_if_backlog_is_unread(&self) {
        let is_read = |rule: &StoredRule| rule.active && rule.kind == RuleKind::Backlog;
        if self.store.rules().is_ok_and(|rules| !rules.iter().any(is_read)) {
            output::remark(
                "note: no session is shown this until tier 1 has a rule of type `backlog`.",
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
            return output::json(&items);
        }
        if items.is_empty() {
            return output::remark(format_args!("There are no {noun}."));
        }
        let rows: Vec<_> = items.iter().map(|item| cells(item).map(|it| printable(&it))).collect();
        let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
        let widths: [usize; N] = std::array::from_fn(|column| width(column).unwrap_or(0).min(48));
        for row in &rows {
            let padded = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
            output::line(padded.collect::<Vec<_>>().join("  ").trim_end());
        }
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
        *active = (*active || self.enable) && !self.disable;
    }
}

fn not_blank(text: &str) -> Result<String, &'static str> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty()).ok_or("it is empty")
}

/// Given values replace the list; one empty value clears it.
fn replace_list(list: &mut Vec<String>, given: Vec<String>) {
    if !given.is_empty() {
        *list = given.iter().filter_map(|value| not_blank(value).ok()).collect();
    }
}

fn already_exists(noun: &str, name: &str) -> Problem {
    let next_step = format!("Change it with `ghost-runtime {noun} set`, or choose another name.");
    Problem::new(format!("there is already a {noun} `{name}`"), next_step)
}
