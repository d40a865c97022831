//! Where a project keeps its rules, checks, settings and backlog: YAML files or one SQLite file.

use std::path::PathBuf;

use super::file::StoreKind;
use super::{Parsed, backlog, sqlite, yaml};
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::problem::{Problem, Result};
use crate::project::{CONFIG_FILE, Project};
use crate::settings;

pub use super::backlog::{Handoff, Task};
pub use super::contents::{Contents, RuleKind, StoredCheck, StoredRule};

pub use super::Loaded;

pub const BACKLOG_FILE: &str = "backlog.json";
pub const DEFAULT_DATABASE: &str = "project.db";
pub const DATABASE_VARIABLE: &str = "AGENT_DB_PATH";

/// A project's rules, checks, settings and backlog. Only the methods that say so write anything.
pub trait Store {
    fn load(&self) -> Result<Loaded>;

    /// The config file, and the database if it is the store.
    fn settings_files(&self) -> Vec<PathBuf>;

    /// The database that holds the facts. The YAML store has one only if its config names it.
    fn database(&self) -> Option<PathBuf>;

    /// The database in which commands may change rules, checks and settings. The YAML store's
    /// answer is the file to edit by hand.
    fn editable(&self) -> Result<PathBuf>;

    /// This includes the disabled rules.
    fn rules(&self) -> Result<Vec<StoredRule>>;

    /// This includes the disabled checks.
    fn checks(&self) -> Result<Vec<StoredCheck>>;

    /// In the order they were added, each with an id.
    fn tasks(&self) -> Result<Vec<Task>>;

    /// Newest first.
    fn handoffs(&self) -> Result<Vec<Handoff>>;

    /// Writes `task` under a new id, and returns it as stored.
    fn add_task(&self, task: Task) -> Result<Task>;

    /// Writes that the task is completed, and returns it.
    fn complete_task(&self, id: &str) -> Result<Task>;

    /// Writes `handoff` as the newest.
    fn add_handoff(&self, handoff: &Handoff) -> Result<()>;

    /// The built-in `backlog` tier file.
    fn backlog_text(&self) -> Result<String> {
        Ok(backlog::tier_file(self.tasks()?, self.handoffs()?.first()))
    }
}

/// Reads the config file, which names the store. A database is not touched until it is used.
pub fn open(environment: &Environment, project: &Project) -> Result<Box<dyn Store>> {
    let config_file = project.path(CONFIG_FILE);
    let mut parsed = match files::read_text(&config_file)? {
        Some(text) if text.trim().is_empty() => {
            let next_step = "Restore it from version control, or write `{}` if that is meant.";
            let warning = Problem::in_file(
                &config_file,
                "the file is empty, so every gate is off",
                next_step,
            );
            Parsed { warnings: vec![warning], ..Parsed::default() }
        }
        Some(text) => settings::parse(&config_file, &text)?,
        None => {
            let next_step = "Restore it from version control, or run `ghost-setup upgrade`, which \
                writes it anew and keeps any database.";
            return Err(Problem::in_file(&config_file, "the file is missing", next_step));
        }
    };
    let database = named_database(environment, project, parsed.database.as_deref());
    Ok(match parsed.store {
        StoreKind::Sqlite => Box::new(sqlite::SqliteStore {
            config_file,
            path: database?.unwrap_or_else(|| project.path(DEFAULT_DATABASE)),
            warnings: parsed.warnings,
        }),
        StoreKind::Yaml => {
            let database = database.map_err(|problem| parsed.warnings.push(problem));
            Box::new(yaml::YamlStore {
                environment: environment.clone(),
                project: project.clone(),
                database: database.unwrap_or_default(),
                loaded: Loaded { config: parsed.config, warnings: parsed.warnings },
            })
        }
    })
}

/// The database that `AGENT_DB_PATH` names, else the one that the config does.
pub fn named_database(
    environment: &Environment,
    project: &Project,
    configured: Option<&str>,
) -> Result<Option<PathBuf>> {
    refuse_database_url(environment)?;
    let name = match (environment.get_os(DATABASE_VARIABLE), configured) {
        (Some(name), _) => name,
        (None, Some(name)) => refuse_url(name, "`database` in startup-config.yaml")?.as_ref(),
        (None, None) => return Ok(None),
    };
    Ok(Some(environment.resolve(&project.root, name)))
}

/// The Python harness took a PostgreSQL URL in `AGENT_DB_PATH`.
pub fn refuse_database_url(environment: &Environment) -> Result<()> {
    refuse_url(environment.get(DATABASE_VARIABLE).unwrap_or_default(), DATABASE_VARIABLE).map(drop)
}

/// A URL may hold a password, so the message does not repeat it.
fn refuse_url<'a>(name: &'a str, origin: &str) -> Result<&'a str> {
    let cause = match name.trim().to_lowercase().split_once("://") {
        None => return Ok(name),
        Some((scheme, _)) if scheme.starts_with("postgres") => {
            format!("{origin} is a PostgreSQL URL, and PostgreSQL is not supported")
        }
        Some(_) => format!("{origin} is a URL"),
    };
    Err(Problem::new(cause, "Set it to the path of a SQLite file, or remove it."))
}
