//! The SQLite store: a new database, changes to one that exists, and the move from YAML.

use std::collections::BTreeSet;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::CONFIG_FILE;
use ghost_runtime::settings::document::Document;
use ghost_runtime::settings::keys::{self, Settings};
use ghost_runtime::settings::sqlite::{self, Database};
use ghost_runtime::settings::store::{self, BACKLOG_FILE, Contents, DEFAULT_DATABASE, Task};
use ghost_runtime::settings::{self, Config, RuleSource, StoreKind};

use super::choices::Choices;
use super::content::{self, Origin};
use super::left_store::{self, DATABASE_ADVICE, Left};
use super::{Draft, Mode};
use crate::plan::{Plan, Stage, Target};
use crate::{takeover, templates};

/// Where the YAML config stays when the database takes over.
pub const SOURCE_CONFIG: &str = "startup-config.before-sqlite.yaml";

/// The database that the config itself names, if it is the store.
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

/// What the database cannot take of the tasks as they are `written` in the backlog file.
fn task_changes(tasks: &[Task], written: &serde_json::Value) -> Vec<String> {
    let renumbered = tasks.iter().filter(|task| task.number().is_none()).count();
    let keys =
        written["tasks"].as_array().into_iter().flatten().filter_map(|task| task.as_object());
    let known = serde_json::json!(Task::default());
    let own: BTreeSet<_> =
        keys.flat_map(|task| task.keys()).filter(|key| known.get(key).is_none()).cloned().collect();
    let own = Vec::from_iter(own).join("`, `");
    let warnings = [
        (renumbered > 0).then(|| format!("{renumbered} task(s) get a new id, as theirs is not a number.")),
        (!own.is_empty()).then(|| format!("The tasks' `{own}` has no column in the database, and stays only in {BACKLOG_FILE}.")),
    ];
    warnings.into_iter().flatten().collect()
}

impl Draft<'_> {
    pub(super) fn database(&mut self, origin: Origin, choices: &Choices) -> Result<Config> {
        let named = named_in_config(&self.plan);
        let is_new = origin.store != Some(StoreKind::Sqlite) && origin.harness.is_none();
        let harness_database = origin.harness.and_then(|harness| harness.database.as_deref());
        self.name_database(named.as_deref().or(harness_database), named.is_none())?;
        let name = in_effect(&self.plan, self.environment)?;
        let path = self.plan.project.path(&name);
        if is_new || !path.exists() {
            if !is_new {
                let advice = "If yours is elsewhere, copy it here or set AGENT_DB_PATH.";
                self.plan.warnings.push(format!(
                    "{name} is missing, so it starts over with the starter rules. {advice}"
                ));
            }
            // A database that is already there keeps all it holds, and gains only what it lacks.
            let purpose = "rules, checks, settings and backlog";
            return self.write_database(&name, purpose, &self.starter(choices)?, &Settings::new());
        }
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
                self.write_database(&name, &purpose, &defaults, &changes)?;
            }
            takeover::mend_database(&mut self.plan, &name, &stored)?;
            if let Some(bytes) = self.planned_bytes(&name)? {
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
            contents = contents.with_backlog(&path, &text)?;
            self.plan.keep(BACKLOG_FILE, "copied into the database, and no longer read");
            let written = Document::of_json(&path, &text)?.read()?;
            self.plan.warnings.extend(task_changes(&contents.tasks, &written));
        }
        let facts_database = content::parsed(&self.plan)?.and_then(|parsed| parsed.database);
        let left_database = self.left.database_name().map(str::to_owned);
        self.name_database(facts_database.or(left_database).as_deref(), true)?;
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
    pub(super) fn name_database(&mut self, name: Option<&str>, was_yaml: bool) -> Result<()> {
        let other_name = name.filter(|name| *name != DEFAULT_DATABASE);
        let quoted = other_name
            .map_or(DEFAULT_DATABASE.to_owned(), |name| serde_json::Value::from(name).to_string());
        let text = templates::fill(templates::DATABASE_CONFIG, &[("database", quoted)], &[]);
        match self.plan.read(CONFIG_FILE)? {
            Some(source) if was_yaml => {
                let target =
                    Target::new(SOURCE_CONFIG, "your YAML config, no longer read", Stage::Content);
                self.plan.put(target, Some(source))?;
                self.plan.kept.retain(|kept| kept.path != CONFIG_FILE);
            }
            Some(bytes) if !self.may_write(CONFIG_FILE, &bytes, &text) => return Ok(()),
            _ => {}
        }
        self.write_config(text, "names the database")
    }

    /// The starter config, with the text of its rules in the place of their files.
    fn starter(&self, choices: &Choices) -> Result<Contents> {
        let text = content::starter_config(&self.plan.project, choices);
        let mut config = settings::parse(&self.plan.project.path(CONFIG_FILE), &text)?.config;
        for rule in &mut config.tier1 {
            // A file of the user's own at a starter's path stays the rule's source.
            if let RuleSource::File(name) = &rule.source
                && !self.plan.project.path(name).exists()
            {
                rule.source =
                    RuleSource::Text(templates::text(name).unwrap_or_default().to_owned());
            }
        }
        Ok(Contents::of_config(&config))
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

    fn put_database(&mut self, name: &str, purpose: &str, bytes: Vec<u8>) -> Result<Config> {
        let path = self.plan.project.path(name);
        let named = named_in_config(&self.plan).unwrap_or_default();
        let is_elsewhere = path != self.environment.resolve(&self.plan.project.root, &named);
        if is_elsewhere && !self.plan.changes_file(name) {
            self.plan.warnings.push(format!("AGENT_DB_PATH is set, so this writes {name}. Where it is not set, hooks look for {named}, as {CONFIG_FILE} says."));
        }
        let config = sqlite::load_bytes(&path, &bytes)?.config;
        self.plan.put(Target::new(name, purpose, Stage::Content), Some(bytes))?;
        Ok(config)
    }
}
