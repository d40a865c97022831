//! The move from the SQLite store to YAML. The database itself stays, and goes on holding any facts.

mod config_text;
mod rule_files;

use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::CONFIG_FILE;
use ghost_runtime::settings::store::{BACKLOG_FILE, Contents, DEFAULT_DATABASE};
use ghost_runtime::settings::{self, Config, StoreKind, sqlite};

use super::Draft;
use super::choices::Choices;
use super::content::{self, Origin};
use super::database::{self, SOURCE_CONFIG};
use super::left_store::{self, BACKLOG_ADVICE, Left};
use crate::plan::{Stage, Target};

impl Draft<'_> {
    pub(super) fn move_to_yaml(&mut self, origin: Origin, choices: &Choices) -> Result<Config> {
        // Someone may have written `store: yaml` already, which has moved nothing.
        if let Some(parsed) = content::parsed(&self.plan)?.filter(|it| it.store == StoreKind::Yaml)
            && origin.harness.is_none()
        {
            self.plan.put(Target::new(CONFIG_FILE, "", Stage::Config), None)?;
            self.name_database(parsed.database.as_deref(), false)?;
        }
        let present = self.plan.project.path(&database::in_effect(&self.plan, self.environment)?);
        if origin.harness.is_none() && !present.exists() {
            let cause = "the database is missing, so there is nothing to move";
            return Err(Problem::in_file(&present, cause, "Restore it, or set AGENT_DB_PATH."));
        }
        let written = self.planned_config()?;
        let config = self.database(origin, choices)?;
        // The harness's own config is set aside, and not written over.
        if origin.harness.is_none() {
            let changes = left_store::changes_in_config(&written, &config);
            let advice =
                "Remove them from this file, and add what you need of them after the move.";
            left_store::refuse_changes(&self.plan.project.path(CONFIG_FILE), &changes, advice)?;
        }
        let name = database::in_effect(&self.plan, self.environment)?;
        let bytes = self.plan.read_large(&name)?.unwrap_or_default();
        let path = self.plan.project.path(&name);
        let (contents, has_facts) = sqlite::contents_of_bytes(&path, &bytes)?;
        self.move_backlog(&contents)?;
        let named = database::named_in_config(&self.plan);
        self.left = Left::database(named.as_deref().unwrap_or(DEFAULT_DATABASE), &path, &bytes)?;
        let facts = named.filter(|_| has_facts);
        let text = match self.config_before_sqlite(&config, &contents, facts.as_deref())? {
            Some(earlier) => earlier,
            None => {
                if self.plan.project.path(SOURCE_CONFIG).exists() {
                    self.plan.keep(SOURCE_CONFIG, "out of date, but it has your comments");
                }
                let rules = self.rules_as_files(&config, &contents.rules)?;
                let path = self.plan.project.path(CONFIG_FILE);
                config_text::write(&path, &config, &rules, &contents.checks, facts)?.into_bytes()
            }
        };
        self.plan.put(Target::new(CONFIG_FILE, "", Stage::Config), None)?;
        let target =
            Target::new(CONFIG_FILE, "the database's rules, checks and settings", Stage::Config);
        self.plan.put(target, Some(text))?;
        // With its hash on record, the next upgrade would take it for a starter, and refresh it.
        self.files.remove(CONFIG_FILE);
        self.plan.keep(
            &name,
            if has_facts { "from now on read only for its facts" } else { "no longer read" },
        );
        self.planned_config()
    }

    /// The config that the move to SQLite set aside, with its comments, if the database still says the same.
    fn config_before_sqlite(
        &mut self,
        config: &Config,
        contents: &Contents,
        facts: Option<&str>,
    ) -> Result<Option<Vec<u8>>> {
        let text = self.plan.read_text(SOURCE_CONFIG).ok().flatten();
        let earlier = text.and_then(|text| settings::parse(SOURCE_CONFIG.as_ref(), &text).ok());
        let has_disabled = contents.rules.iter().any(|it| !it.active && !it.kind.is_built_in())
            || contents.checks.iter().any(|it| !it.active);
        let is_current = earlier.is_some_and(|it| {
            it.store == StoreKind::Yaml
                && it.config == *config
                && (facts.is_none() || it.database.as_deref() == facts)
        });
        if !is_current || has_disabled {
            return Ok(None);
        }
        let bytes = self.plan.read(SOURCE_CONFIG)?;
        self.plan.put(Target::new(SOURCE_CONFIG, "is your config again", Stage::Cleanup), None)?;
        Ok(bytes)
    }

    fn move_backlog(&mut self, contents: &Contents) -> Result<()> {
        let path = self.plan.project.path(BACKLOG_FILE);
        let earlier = self.plan.read_text(BACKLOG_FILE)?;
        let old_text = earlier.as_deref().unwrap_or_default();
        let changes = self.left.changes_in_backlog(&self.plan, contents)?;
        left_store::refuse_changes(&path, &changes, BACKLOG_ADVICE)?;
        if earlier.is_none() && contents.tasks.is_empty() && contents.handoffs.is_empty() {
            return Ok(());
        }
        let text = contents.backlog_text(&path, old_text)?;
        self.plan.claim(BACKLOG_FILE);
        self.plan.put(
            Target::new(BACKLOG_FILE, "tasks and handoffs", Stage::Content),
            Some(text.into_bytes()),
        )
    }
}
