//! `ghost-runtime fact`.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Format, Opened, already_exists, not_blank, replace_list};
use crate::base::output;
use crate::base::problem::{Problem, Result};
use crate::settings::facts::{self, Fact, FactStatus};
use crate::settings::sqlite::{Database, load_facts};
use crate::settings::store;

/// Keep facts that files repeat, so that the agent is told when one may be out of date
///
/// Facts need a database. The YAML store can borrow one, which `database` or AGENT_DB_PATH names.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  ghost-runtime fact add api_port 8080 --form 'port 8080' --file README.md
  ghost-runtime fact set api_port --status stale
  ghost-runtime fact verify api_port")]
pub struct FactCommand {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: Format,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// List the facts, and the files that no longer state them (the default)
    #[command(after_help = "Example:\n  ghost-runtime fact list --json")]
    List,
    /// Add a fact; it is verified unless you say otherwise
    #[command(after_help = "Example:\n  ghost-runtime fact add api_port 8080 --file README.md")]
    Add {
        /// What to call it
        #[arg(value_parser = not_blank)]
        key: String,
        /// What is true now
        #[arg(value_parser = not_blank, allow_negative_numbers = true)]
        value: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Change a fact; a new value drops the old value's forms
    #[command(after_help = "Example:\n  ghost-runtime fact set api_port 9090 --form 'port 9090'")]
    Set {
        /// As `fact list` shows it
        key: String,
        /// What is true now
        #[arg(value_parser = not_blank, allow_negative_numbers = true)]
        value: Option<String>,
        #[command(flatten)]
        fields: Fields,
    },
    /// Record that a fact was checked and is true
    #[command(after_help = "Example:\n  ghost-runtime fact verify api_port")]
    Verify {
        /// As `fact list` shows it
        key: String,
    },
    /// Remove a fact and its references
    #[command(after_help = "Example:\n  ghost-runtime fact remove api_port")]
    Remove {
        /// As `fact list` shows it
        key: String,
    },
}

#[derive(Debug, Default, clap::Args)]
struct Fields {
    /// How files spell the value; repeatable. They replace the list, and '' empties it
    #[arg(long = "form", value_name = "TEXT")]
    forms: Vec<String>,
    /// A file that states the fact; repeatable. They replace the list, and '' empties it
    #[arg(long = "file", value_name = "FILE")]
    files: Vec<String>,
    /// The agent is told to check a fact that is not verified before it relies on it
    #[arg(long, value_enum)]
    status: Option<FactStatus>,
}

impl Fields {
    fn applied_to(self, mut fact: Fact, opened: &Opened) -> Fact {
        let stored = |file: String| if file.is_empty() { file } else { opened.stored_path(&file) };
        replace_list(&mut fact.display_forms, self.forms);
        replace_list(&mut fact.files, self.files.into_iter().map(stored).collect());
        Fact { status: self.status.unwrap_or(fact.status), ..fact }
    }
}

impl FactCommand {
    pub(super) fn run(self, opened: &Opened) -> Result<()> {
        let path = &database(opened)?;
        let change = |key: &str, value: Option<String>, fields: Fields| {
            Database::edit(path, |database| {
                let mut fact = database.fact(key)?;
                if let Some(value) = value.filter(|value| *value != fact.value) {
                    (fact.value, fact.display_forms) = (value, Vec::new());
                }
                put(database, fields.applied_to(fact, opened))
            })
        };
        let fact = match self.action.unwrap_or(Action::List) {
            Action::List => return list(opened, path, &self.format),
            Action::Add { key, value, fields } => Database::edit(path, |database| {
                if database.facts()?.iter().any(|fact| fact.key == key) {
                    return Err(already_exists("fact", &key));
                }
                let status = FactStatus::Verified;
                let new = Fact { key, value, status, display_forms: vec![], files: vec![] };
                put(database, fields.applied_to(new, opened))
            })?,
            Action::Set { key, value, fields } => change(&key, value, fields)?,
            Action::Verify { key } => {
                let status = Some(FactStatus::Verified);
                change(&key, None, Fields { status, ..Fields::default() })?
            }
            Action::Remove { key } => {
                Database::edit(path, |database| database.remove_fact(&key))?;
                output::line(format_args!("Removed fact `{key}`."));
                return Ok(());
            }
        };
        output::line(format_args!("{} = {} ({})", fact.key, fact.value, fact.status));
        for stale in facts::stale_references(&opened.project, &[fact]) {
            output::remark(format_args!("note: {} does not state it.", stale.file));
        }
        Ok(())
    }
}

fn put(database: &Database, fact: Fact) -> Result<Fact> {
    database.put_fact(&fact).map(|()| fact)
}

fn database(opened: &Opened) -> Result<PathBuf> {
    store::refuse_database_url(opened.environment)?;
    opened.store.database().ok_or_else(|| {
        Problem::new(
            "facts are kept in a SQLite database, and this project has none",
            "Move to one with `ghost-setup upgrade --store sqlite`, or name an existing file with \
             `database` in startup-config.yaml or with AGENT_DB_PATH.",
        )
    })
}

#[derive(Serialize)]
struct Listed<'a> {
    #[serde(flatten)]
    fact: &'a Fact,
    /// The files that should state the fact and no longer do.
    missing_from: Vec<String>,
}

fn list(opened: &Opened, database: &Path, format: &Format) -> Result<()> {
    let facts = load_facts(database)?;
    let listed = facts.iter().map(|fact| {
        let stale = facts::stale_references(&opened.project, std::slice::from_ref(fact));
        Listed { fact, missing_from: stale.into_iter().map(|stale| stale.file).collect() }
    });
    format.list(&listed.collect::<Vec<_>>(), "facts", |Listed { fact, missing_from }| {
        let note = match missing_from.join(", ") {
            files if files.is_empty() => files,
            files => format!("missing from {files}"),
        };
        [fact.key.clone(), fact.status.to_string(), fact.value.clone(), note]
    });
    Ok(())
}
