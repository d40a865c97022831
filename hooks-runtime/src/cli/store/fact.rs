//! `ghost-runtime fact`.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::{Format, Opened, already_exists, not_blank, replace_list};
use crate::base::output;
use crate::base::problem::{Problem, Result};
use crate::settings::facts::{self, Fact, FactStatus};
use crate::settings::sqlite::{Database, load_facts};
use crate::settings::store;

/// Track facts that are repeated in files, so that the agent is warned when one may be out of date
///
/// Facts need a database. With the YAML store, name one with `database` or AGENT_DB_PATH.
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
    /// Change a fact; a new value clears the old `--form` list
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
        let mut files = self.files;
        for file in files.iter_mut().filter(|file| !file.is_empty()) {
            *file = opened.stored_path(file);
        }
        replace_list(&mut fact.files, files);
        replace_list(&mut fact.display_forms, self.forms);
        Fact { status: self.status.unwrap_or(fact.status), ..fact }
    }
}

impl FactCommand {
    pub(super) fn run(self, opened: &Opened) -> Result<()> {
        let path = &database(opened)?;
        match self.action.unwrap_or(Action::List) {
            Action::List => list(opened, path, &self.format),
            Action::Add { key, value, fields } => add(opened, path, key, value, fields),
            Action::Set { key, value, fields } => set(opened, path, &key, value, fields),
            Action::Verify { key } => {
                let fields = Fields { status: Some(FactStatus::Verified), ..Fields::default() };
                set(opened, path, &key, None, fields)
            }
            Action::Remove { key } => {
                Database::edit(path, |database| database.remove_fact(&key))?;
                output::line(format_args!("Removed fact `{key}`."));
                Ok(())
            }
        }
    }
}

fn add(opened: &Opened, path: &Path, key: String, value: String, fields: Fields) -> Result<()> {
    let new = Fact {
        key,
        value,
        status: FactStatus::Verified,
        display_forms: Vec::new(),
        files: Vec::new(),
    };
    let fact = fields.applied_to(new, opened);
    Database::edit(path, |database| {
        if database.facts()?.iter().any(|present| present.key == fact.key) {
            return Err(already_exists("fact", &fact.key));
        }
        database.put_fact(&fact)
    })?;
    confirm(opened, &fact);
    Ok(())
}

fn set(
    opened: &Opened,
    path: &Path,
    key: &str,
    value: Option<String>,
    fields: Fields,
) -> Result<()> {
    let fact = Database::edit(path, |database| {
        let mut fact = database.fact(key)?;
        if let Some(value) = value
            && value != fact.value
        {
            fact.value = value;
            fact.display_forms.clear();
        }
        let fact = fields.applied_to(fact, opened);
        database.put_fact(&fact)?;
        Ok(fact)
    })?;
    confirm(opened, &fact);
    Ok(())
}

fn confirm(opened: &Opened, fact: &Fact) {
    output::line(format_args!("{} = {} ({})", fact.key, fact.value, fact.status));
    for file in files_lacking(opened, fact) {
        output::remark(format_args!("note: {file} does not state it."));
    }
}

/// The files that should state the fact and no longer do.
fn files_lacking(opened: &Opened, fact: &Fact) -> Vec<String> {
    let stale = facts::stale_references(&opened.project, std::slice::from_ref(fact));
    stale.into_iter().map(|reference| reference.file).collect()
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
    missing_from: Vec<String>,
}

fn list(opened: &Opened, database: &Path, format: &Format) -> Result<()> {
    let facts = load_facts(database)?;
    let listed: Vec<_> = facts
        .iter()
        .map(|fact| Listed { fact, missing_from: files_lacking(opened, fact) })
        .collect();
    format.list(&listed, "facts", cells);
    Ok(())
}

fn cells(Listed { fact, missing_from }: &Listed) -> [String; 4] {
    let note = if missing_from.is_empty() {
        String::new()
    } else {
        format!("missing from {}", missing_from.join(", "))
    };
    [fact.key.clone(), fact.status.to_string(), fact.value.clone(), note]
}
