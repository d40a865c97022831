//! The move from the SQLite store to YAML. The database itself stays, and goes on holding any facts.

mod rule_files;

use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::CONFIG_FILE;
use ghost_runtime::settings::store::{BACKLOG_FILE, DEFAULT_DATABASE};
use ghost_runtime::settings::{self, Config, Contents, StoreKind, keys, sqlite, yaml};

use super::Draft;
use super::choices::Choices;
use super::content::{self, Origin};
use super::database::{self, SOURCE_CONFIG};
use super::left_store::{self, BACKLOG_ADVICE, Left};
use crate::plan::{Stage, Target};
use crate::templates;

impl Draft<'_> {
    pub(super) fn move_to_yaml(&mut self, origin: Origin, choices: &Choices) -> Result<Config> {
        let config = self.config_in_database(origin, choices)?;
        let name = database::in_effect(&self.plan, self.environment)?;
        let path = self.plan.project.path(&name);
        // A missing database reads as an empty one, which is refused for having no tables.
        let bytes = self.plan.read_large(&name)?.unwrap_or_default();
        let contents = sqlite::contents_of_bytes(&path, &bytes)?;
        let has_facts = !contents.facts.is_empty();

        self.move_backlog(&contents)?;
        let named = database::named_in_config(&self.plan);
        self.left = Left::database(named.as_deref().unwrap_or(DEFAULT_DATABASE), &path, &bytes)?;

        let facts_database = if has_facts { named.as_deref() } else { None };
        let text = match self.config_before_sqlite(&config, &contents, facts_database)? {
            Some(earlier) => earlier,
            None => self.new_config(&config, contents, facts_database)?.into_bytes(),
        };
        self.plan.put(Target::new(CONFIG_FILE, "", Stage::Config), None)?;
        let target =
            Target::new(CONFIG_FILE, "the database's rules, checks and settings", Stage::Config);
        self.plan.put(target, Some(text))?;
        // With its hash on record, the next upgrade would take it for a starter, and refresh it.
        self.files.remove(CONFIG_FILE);

        let fate = if has_facts { "from now on read only for its facts" } else { "no longer read" };
        self.plan.keep(&name, fate);
        self.planned_config()
    }

    /// Brings the database up to date, and returns what it has in effect. Fails if there is no database, or if
    /// the move would write over settings in the config file.
    fn config_in_database(&mut self, origin: Origin, choices: &Choices) -> Result<Config> {
        let is_ours = origin.harness.is_none();
        // Someone may have written `store: yaml` already, which has moved nothing.
        if let Some(parsed) = content::parsed(&self.plan)?
            && parsed.store == StoreKind::Yaml
            && is_ours
        {
            self.plan.put(Target::new(CONFIG_FILE, "", Stage::Config), None)?;
            self.name_database(parsed.database.as_deref())?;
        }

        let path = self.plan.project.path(&database::in_effect(&self.plan, self.environment)?);
        if is_ours && !path.exists() {
            let cause = "the database is missing, so there is nothing to move";
            return Err(Problem::in_file(&path, cause, "Restore it, or set AGENT_DB_PATH."));
        }

        let written = self.planned_config()?;
        let config = self.database(origin, choices)?;
        // The harness's own config is set aside, and not written over.
        if is_ours {
            let changes = left_store::changes_in_config(&written, &config);
            let advice =
                "Remove them from this file, and add what you need of them after the move.";
            left_store::refuse_changes(&self.plan.project.path(CONFIG_FILE), &changes, advice)?;
        }
        Ok(config)
    }

    /// The config that the move to SQLite set aside, with its comments, if the database still says the same.
    fn config_before_sqlite(
        &mut self,
        config: &Config,
        contents: &Contents,
        facts_database: Option<&str>,
    ) -> Result<Option<Vec<u8>>> {
        // One that does not load is of no use, and a new config is written as if it were absent.
        let Ok(Some(text)) = self.plan.read_text(SOURCE_CONFIG) else { return Ok(None) };
        let Ok(earlier) = settings::parse(SOURCE_CONFIG.as_ref(), &text) else { return Ok(None) };

        let is_current = earlier.store == StoreKind::Yaml
            && earlier.config == *config
            && (facts_database.is_none() || earlier.database.as_deref() == facts_database);
        let has_disabled =
            contents.rules.iter().any(|rule| !rule.active && !rule.source.is_built_in())
                || contents.checks.iter().any(|check| !check.active);
        if !is_current || has_disabled {
            return Ok(None);
        }

        let bytes = self.plan.read(SOURCE_CONFIG)?;
        self.plan.put(Target::new(SOURCE_CONFIG, "is your config again", Stage::Cleanup), None)?;
        Ok(bytes)
    }

    /// The text of a config for a database that holds `contents`, and has `config` in effect.
    fn new_config(
        &mut self,
        config: &Config,
        contents: Contents,
        facts_database: Option<&str>,
    ) -> Result<String> {
        if self.plan.project.path(SOURCE_CONFIG).exists() {
            self.plan.keep(SOURCE_CONFIG, "out of date, but it has your comments");
        }
        let rules = self.rules_as_files(config, &contents.rules)?;
        let contents = Contents { rules, settings: keys::flatten(config), ..contents };
        let body =
            yaml::config_text(&contents, &self.plan.project.path(CONFIG_FILE), facts_database)?;

        let starter = templates::fill(templates::CONFIG, &[], &[]);
        let opening: Vec<_> = starter.lines().take_while(|line| line.starts_with('#')).collect();
        Ok(format!("{}\n\n{body}", opening.join("\n")))
    }

    fn move_backlog(&mut self, contents: &Contents) -> Result<()> {
        let path = self.plan.project.path(BACKLOG_FILE);
        let earlier = self.plan.read_text(BACKLOG_FILE)?;

        let changes = self.left.changes_in_backlog(&self.plan, contents)?;
        left_store::refuse_changes(&path, &changes, BACKLOG_ADVICE)?;
        if earlier.is_none() && contents.tasks.is_empty() && contents.handoffs.is_empty() {
            return Ok(());
        }

        let text = yaml::backlog_text(contents, &path, earlier.as_deref().unwrap_or(""))?;
        self.plan.claim(BACKLOG_FILE);
        self.plan.put(
            Target::new(BACKLOG_FILE, "tasks and handoffs", Stage::Content),
            Some(text.into_bytes()),
        )
    }
}
