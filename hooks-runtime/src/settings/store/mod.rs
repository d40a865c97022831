//! Where a project keeps its rules, checks, settings and backlog: YAML files or one SQLite file.

mod sqlite_store;
mod yaml_store;

use std::path::{Path, PathBuf};

use super::backlog::{self, Handoff, Task};
use super::check::Check;
use super::file::StoreKind;
use super::rule::Rule;
use super::sqlite;
use super::yaml::{self, Parsed};
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::problem::{Problem, Result};
use crate::project::{CONFIG_FILE, Project};
use sqlite_store::SqliteStore;
use yaml_store::YamlStore;

pub use super::config::Loaded;
pub use super::yaml::BACKLOG_FILE;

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
    fn rules(&self) -> Result<Vec<Rule>>;

    /// This includes the disabled checks.
    fn checks(&self) -> Result<Vec<Check>>;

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
    let Parsed { store, database, config, mut warnings } = read_config_file(&config_file)?;
    let named = named_database(environment, project, database.as_deref());

    match store {
        StoreKind::Sqlite => {
            let path = named?.unwrap_or_else(|| project.path(DEFAULT_DATABASE));
            Ok(Box::new(SqliteStore { config_file, path, warnings }))
        }
        StoreKind::Yaml => {
            // This store needs a database only for facts, so it can do without one that is misnamed.
            let database = match named {
                Ok(database) => database,
                Err(problem) => {
                    warnings.push(problem);
                    None
                }
            };
            Ok(Box::new(YamlStore {
                environment: environment.clone(),
                project: project.clone(),
                database,
                loaded: Loaded { config, warnings },
            }))
        }
    }
}

/// The config in another version of the project, whose files `read` gives. The error names one that it lacks.
pub fn load_version(
    environment: &Environment,
    project: &Project,
    read: impl Fn(&Path) -> Result<Vec<u8>>,
) -> Result<Loaded> {
    let config_file = project.path(CONFIG_FILE);
    let text = files::decode(&config_file, read(&config_file)?)?;
    let Parsed { store, database, config, warnings } = parse_config_file(&config_file, &text)?;
    if store == StoreKind::Yaml {
        return Ok(Loaded { config, warnings });
    }
    let named = named_database(environment, project, database.as_deref())?;
    let path = named.unwrap_or_else(|| project.path(DEFAULT_DATABASE));
    sqlite::load_bytes(&path, &read(&path)?)
}

fn read_config_file(path: &Path) -> Result<Parsed> {
    let Some(text) = files::read_text(path)? else {
        let next_step = "Restore it from version control, or run `ghost-setup upgrade`, which writes a new one and keeps any database.";
        return Err(Problem::in_file(path, "the file is missing", next_step));
    };
    parse_config_file(path, &text)
}

fn parse_config_file(path: &Path, text: &str) -> Result<Parsed> {
    if text.trim().is_empty() {
        let next_step =
            "Restore it from version control, or write `{}` in it if you want no settings.";
        let warning = Problem::in_file(
            path,
            "the file is empty, so rules, guards and proofs are off",
            next_step,
        );
        return Ok(Parsed { warnings: vec![warning], ..Parsed::default() });
    }
    yaml::parse(path, text)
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
        (None, Some(name)) => {
            refuse_url(name, "`database` in startup-config.yaml")?;
            name.as_ref()
        }
        (None, None) => return Ok(None),
    };
    Ok(Some(environment.resolve(&project.root, name)))
}

/// The Python harness took a PostgreSQL URL in `AGENT_DB_PATH`.
pub fn refuse_database_url(environment: &Environment) -> Result<()> {
    match environment.get(DATABASE_VARIABLE) {
        Some(name) => refuse_url(name, DATABASE_VARIABLE),
        None => Ok(()),
    }
}

/// A URL may hold a password, so the message does not repeat it.
fn refuse_url(name: &str, origin: &str) -> Result<()> {
    let cause = match name.trim().to_lowercase().split_once("://") {
        None => return Ok(()),
        Some((scheme, _)) if scheme.starts_with("postgres") => {
            format!("{origin} is a PostgreSQL URL, and PostgreSQL is not supported")
        }
        Some(_) => format!("{origin} is a URL"),
    };
    Err(Problem::new(cause, "Set it to the path of a SQLite file, or remove it."))
}
