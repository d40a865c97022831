//! The SQLite store: a new database, changes to one that exists, and the move from YAML.

use std::collections::BTreeSet;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::CONFIG_FILE;
use ghost_runtime::settings::backlog::Task;
use ghost_runtime::settings::document::Document;
use ghost_runtime::settings::keys::{self, Settings};
use ghost_runtime::settings::sqlite::{self, Database};
use ghost_runtime::settings::store::{self, BACKLOG_FILE, DEFAULT_DATABASE};
use ghost_runtime::settings::{Config, Contents, Rule, StoreKind, yaml};
use serde_json::{Value, json};

use super::choices::Choices;
use super::content::{self, Origin};
use super::left_store::{self, DATABASE_ADVICE, Left};
use super::{Draft, Mode, starter};
use crate::plan::{Plan, Stage, Target};
use crate::{takeover, templates};

/// Where the YAML config stays when the database takes over.
pub const SOURCE_CONFIG: &str = "startup-config.before-sqlite.yaml";

const NAMES_THE_DATABASE: &str = "names the database";

/// The database that the config itself names, if it is the store. A config that does not load names none.
pub fn named_in_config(plan: &Plan) -> Option<String> {
    let parsed = content::parsed(plan).ok()?.filter(|parsed| parsed.store == StoreKind::Sqlite)?;
    Some(parsed.database.unwrap_or_else(|| DEFAULT_DATABASE.to_owned()))
}

/// The database that hooks will open, as a name for the plan.
pub(super) fn in_effect(plan: &Plan, environment: &Environment) -> Result<String> {
    let named =
        store::named_database(environment, &plan.project, named_in_config(plan).as_deref())?;
    Ok(named.map_or(DEFAULT_DATABASE.to_owned(), |path| plan.project.display(&path)))
}

fn config_that_names(database: Option<&str>) -> String {
    let written = match database {
        None | Some(DEFAULT_DATABASE) => DEFAULT_DATABASE.to_owned(),
        // A JSON string is valid YAML, whatever the name holds.
        Some(name) => Value::from(name).to_string(),
    };
    templates::fill(templates::DATABASE_CONFIG, &[("database", written)], &[])
}

/// What the database cannot take of the tasks as they are `written` in the backlog file.
fn task_changes(tasks: &[Task], written: &Value) -> Vec<String> {
    let mut warnings = Vec::new();
    let renumbered = tasks.iter().filter(|task| task.number().is_none()).count();
    if renumbered > 0 {
        warnings.push(format!("{renumbered} task(s) get a new id, as theirs is not a number."));
    }

    let own_keys = keys_without_column(written);
    if !own_keys.is_empty() {
        warnings.push(format!(
            "The tasks' `{own_keys}` has no column in the database, and stays only in {BACKLOG_FILE}."
        ));
    }
    warnings
}

/// The keys that the user has added to the `written` tasks, joined for a place between backticks.
fn keys_without_column(written: &Value) -> String {
    let Some(tasks) = written["tasks"].as_array() else { return String::new() };
    let known = json!(Task::default());
    let mut own = BTreeSet::new();
    for task in tasks.iter().filter_map(Value::as_object) {
        own.extend(task.keys().map(String::as_str).filter(|key| known.get(key).is_none()));
    }
    own.into_iter().collect::<Vec<_>>().join("`, `")
}

impl Draft<'_> {
    pub(super) fn database(&mut self, origin: Origin, choices: &Choices) -> Result<Config> {
        match named_in_config(&self.plan) {
            Some(name) => self.name_database(Some(&name))?,
            None => {
                let of_harness = origin.harness.and_then(|harness| harness.database.as_deref());
                self.replace_yaml_config(of_harness)?;
            }
        }

        let name = in_effect(&self.plan, self.environment)?;
        let is_new = origin.store != Some(StoreKind::Sqlite) && origin.harness.is_none();
        if !is_new {
            if self.plan.project.path(&name).exists() {
                return self.update_database(&name, origin, choices);
            }
            let advice = "If yours is elsewhere, copy it here or set AGENT_DB_PATH.";
            self.plan.warnings.push(format!(
                "{name} is missing, so it starts over with the starter rules. {advice}"
            ));
        }
        // A database that is already there keeps all it holds, and gains only what it lacks.
        let purpose = "rules, checks, settings and backlog";
        let contents = starter::contents(&self.plan.project, choices)?;
        self.write_database(&name, purpose, &contents, &Settings::new())
    }

    /// Gives the database what a takeover or a change of level calls for.
    fn update_database(&mut self, name: &str, origin: Origin, choices: &Choices) -> Result<Config> {
        let path = self.plan.project.path(name);
        let database = Database::read(&path)?;
        let stored = keys::one_per_key(database.settings()?);
        let mut loaded = database.load()?;
        let mut current = keys::flatten(&loaded.config);

        let mut defaults = Contents::default();
        let mut changes = Settings::new();
        if let Some(harness) = origin.harness {
            defaults.rules = harness.unloaded_rules(&self.plan.project);
            changes = harness.settings_to_write(&current, |key| stored.contains_key(key));
            if changes.contains_key(takeover::SHUTDOWN_STEPS) {
                self.plan.warnings.push(format!(
                    "{name}: its shutdown steps never ran, and are now only in the backup."
                ));
            } else {
                changes.extend(takeover::steps_with_validators(&stored));
            }
            current.extend(changes.clone());
        }
        changes.extend(self.level_change(&current, origin.level, choices.level));

        if self.mode == Mode::Upgrade {
            if origin.harness.is_some() || !changes.is_empty() {
                let purpose = format!("level {} settings", choices.level);
                self.write_database(name, &purpose, &defaults, &changes)?;
            }
            takeover::mend_database(&mut self.plan, name, &stored)?;
            if let Some(bytes) = self.planned_bytes(name)? {
                loaded = sqlite::load_bytes(&path, &bytes)?;
            }
        }
        self.plan.warnings.extend(loaded.warnings.iter().map(ToString::to_string));
        Ok(loaded.config)
    }

    /// `None` unless the plan changes the database.
    fn planned_bytes(&self, name: &str) -> Result<Option<Vec<u8>>> {
        if self.plan.changes_file(name) { self.plan.read_large(name) } else { Ok(None) }
    }

    pub(super) fn move_to_database(&mut self, config: &Config) -> Result<Config> {
        let mut contents = Contents::of_config(config);
        if let Some(text) = self.plan.read_text(BACKLOG_FILE)? {
            let path = self.plan.project.path(BACKLOG_FILE);
            contents = yaml::with_backlog(contents, &path, &text)?;
            self.plan.keep(BACKLOG_FILE, "copied into the database, and no longer read");
            let written = Document::of_json(&path, &text)?.read()?;
            self.plan.warnings.extend(task_changes(&contents.tasks, &written));
        }

        let facts_database = content::parsed(&self.plan)?.and_then(|parsed| parsed.database);
        let left_database = self.left.database_name().map(str::to_owned);
        self.replace_yaml_config(facts_database.or(left_database).as_deref())?;

        let name = in_effect(&self.plan, self.environment)?;
        let path = self.plan.project.path(&name);
        let changes = self.left.changes_in_database(&self.plan, self.environment, &name, config)?;
        left_store::refuse_changes(&path, &changes, DATABASE_ADVICE)?;
        self.left = Left::backlog(&self.plan)?;

        let existing = self.plan.read_large(&name)?;
        let bytes = sqlite::refilled_bytes(&path, existing.as_deref(), &contents)?;
        self.put_database(&name, "all that the YAML store held", bytes)
    }

    /// Puts a config that only names the database in the place of a YAML one, which is kept.
    fn replace_yaml_config(&mut self, database: Option<&str>) -> Result<()> {
        if let Some(source) = self.plan.read(CONFIG_FILE)? {
            let target =
                Target::new(SOURCE_CONFIG, "your YAML config, no longer read", Stage::Content);
            self.plan.put(target, Some(source))?;
            self.plan.kept.retain(|kept| kept.path != CONFIG_FILE);
        }
        self.write_config(config_that_names(database), NAMES_THE_DATABASE)
    }

    /// Writes a config that only names the database, unless there is another.
    pub(super) fn name_database(&mut self, database: Option<&str>) -> Result<()> {
        let text = config_that_names(database);
        if self.holds_other_text(CONFIG_FILE, &text)? {
            return Ok(());
        }
        self.write_config(text, NAMES_THE_DATABASE)
    }

    pub(super) fn write_database(
        &mut self,
        name: &str,
        purpose: &str,
        defaults: &Contents,
        settings: &Settings,
    ) -> Result<Config> {
        // It is read through the plan, so that a write by someone else from here on stops the run.
        let planned = self.plan.read_large(name)?;
        let path = self.plan.project.path(name);
        let bytes = sqlite::database_bytes(&path, planned.as_deref(), defaults, settings)?;
        self.put_database(name, purpose, bytes)
    }

    /// A database lists the report of the checks even where it is switched off, so adding it would change nothing.
    pub(super) fn switch_on_in_database(&mut self, purpose: &str, report: &Rule) -> Result<()> {
        let name = in_effect(&self.plan, self.environment)?;
        let Some(bytes) = self.plan.read_large(&name)? else { return Ok(()) };
        let bytes = sqlite::bytes_with_rule(&self.plan.project.path(&name), &bytes, report)?;
        self.put_database(&name, purpose, bytes)?;
        Ok(())
    }

    fn put_database(&mut self, name: &str, purpose: &str, bytes: Vec<u8>) -> Result<Config> {
        let path = self.plan.project.path(name);
        let named = named_in_config(&self.plan).unwrap_or_default();
        let is_elsewhere = path != self.environment.resolve(&self.plan.project.root, &named);
        if is_elsewhere && !self.plan.changes_file(name) {
            self.plan.warnings.push(format!(
                "AGENT_DB_PATH is set, so this writes {name}. Where it is not set, hooks look for {named}, as \
                 {CONFIG_FILE} says."
            ));
        }

        let config = sqlite::load_bytes(&path, &bytes)?.config;
        self.plan.put(Target::new(name, purpose, Stage::Content), Some(bytes))?;
        Ok(config)
    }
}
