//! The config and the starter content, which are the user's once written.

use std::path::Path;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::files;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::install_record::fingerprint;
use ghost_runtime::project::{CONFIG_FILE, INSTALL_RECORD, Project};
use ghost_runtime::settings::audit_file::{self, AUDIT_FILE};
use ghost_runtime::settings::keys::{self, Settings};
use ghost_runtime::settings::store::{self, BACKLOG_FILE, DEFAULT_DATABASE};
use ghost_runtime::settings::{self, Config, Parsed, RuleSource, StoreKind};

use super::choices::{self, Choices, TOP_LEVEL};
use super::whole_files::{self, WholeFile};
use super::{Draft, Existing, Mode, config_origin, starter};
use crate::edit::yaml;
use crate::plan::{Plan, Stage, Target};
use crate::takeover::{self, Harness};
use crate::templates;

/// Where a change of level or store starts from.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub level: u8,
    /// The store that is in use, if there is one.
    pub store: Option<StoreKind>,
    /// A Python harness whose config is still to be carried over.
    pub harness: Option<&'a Harness>,
}

pub fn starter_names() -> Vec<&'static str> {
    let rules = templates::under("rules").into_iter().map(|(name, _)| name);
    rules.chain([BACKLOG_FILE, AUDIT_FILE]).collect()
}

/// The config as it will be once `plan` is applied.
pub fn parsed(plan: &Plan) -> Result<Option<Parsed>> {
    let text = plan.read_text(CONFIG_FILE)?;
    text.map(|text| settings::parse(&plan.project.path(CONFIG_FILE), &text)).transpose()
}

/// The level and store of a config that is there without a record, as after `uninstall`.
pub fn found(project: &Project, environment: &Environment) -> Result<Option<(u8, StoreKind)>> {
    let path = project.path(CONFIG_FILE);
    let Some(text) = files::read_text(&path)? else { return Ok(None) };
    let parsed = settings::parse(&path, &text).map_err(|problem| Problem {
        next_step: format!(
            "{} If it is another program's file, rename or move it.",
            problem.next_step
        ),
        ..problem
    })?;
    config_origin::require_meant_for_us(&path, &text, &parsed)?;

    let store = store::open(environment, project)?;
    let lacks_database =
        parsed.store == StoreKind::Sqlite && store.database().is_some_and(|path| !path.exists());
    let level = if lacks_database {
        choices::DEFAULT_LEVEL
    } else {
        choices::level_of(&store.load()?.config)
    };
    Ok(Some((level, parsed.store)))
}

fn names_file(config: &Config, name: &str) -> bool {
    config.rules().any(|rule| match &rule.source {
        RuleSource::File(source) => Path::new(source.trim_start_matches("./")) == Path::new(name),
        _ => false,
    })
}

fn has_backlog(config: &Config) -> bool {
    config.tier1.iter().any(|rule| rule.source == RuleSource::Backlog)
}

impl Draft<'_> {
    /// Returns the config that the project will have.
    pub(super) fn content(&mut self, existing: &Existing, choices: &Choices) -> Result<Config> {
        if self.mode == Mode::Repair {
            self.provide_schema()?;
            let loaded =
                store::open(self.environment, &existing.project).and_then(|store| store.load());
            return Ok(match loaded {
                Ok(loaded) => loaded.config,
                // A config that does not load is the user's to fix, and must not hold up the rest.
                Err(_) => Config::default(),
            });
        }

        let origin = self.origin(existing, choices)?;
        let (mut config, mut store) = self.settle_store(origin, choices)?;
        if self.mode == Mode::Upgrade {
            config = self.update_adopted_proofs(config, store)?;
        }
        if origin.level < TOP_LEVEL && choices.level == TOP_LEVEL {
            config = self.add_starter_content(config, choices, store)?;
        }
        if self.mode == Mode::Upgrade && choices.declines_delivery && config.gates.deliver_rules {
            config = self.stop_delivering_rules(store)?;
        }
        let config = self.name_audit_file(config, store)?;
        let mut config = self.adopt_offers(&choices.adopted, config, store)?;
        // The move comes last. So a run that was cut off finds nothing in the database that it would not write again.
        if self.mode == Mode::Upgrade
            && store == StoreKind::Yaml
            && choices.store == StoreKind::Sqlite
        {
            config = self.move_to_database(&config)?;
            store = StoreKind::Sqlite;
        }

        if self.mode == Mode::Upgrade {
            self.record_left_store(&config, store);
            takeover::retire_example_patterns(&mut self.plan)?;
        } else if origin.store.is_some() {
            self.warn_of_misplaced_audit_file(&config);
        }
        if let Some(parsed) = parsed(&self.plan)? {
            self.plan.warnings.extend(parsed.warnings.iter().map(ToString::to_string));
        }
        self.provide_schema()?;
        self.starter_files(&config, choices.level, store, origin.harness)?;
        Ok(config)
    }

    /// The schema is long, so only a project whose config points an editor to it gets it.
    fn provide_schema(&mut self) -> Result<()> {
        // A config that cannot be read is reported where it is loaded.
        let Ok(Some(config)) = self.plan.read_text(CONFIG_FILE) else { return Ok(()) };
        if config.contains(templates::SCHEMA_FILE) {
            self.provide(&whole_files::schema_file(), Stage::Content)?;
        }
        Ok(())
    }

    fn origin<'e>(&mut self, existing: &'e Existing, choices: &Choices) -> Result<Origin<'e>> {
        // Once there is a record, the harness's config has been carried over.
        let (level, harness) = match (&existing.record, &existing.harness) {
            (Some(record), _) => (record.level, None),
            (None, Some(harness)) => (harness.level, Some(harness)),
            (None, None) => (choices.level, None),
        };
        let store = match harness {
            Some(harness) if harness.store == StoreKind::Sqlite => Some(harness.store),
            _ => self.store_in_use(existing)?,
        };
        Ok(Origin { level, store, harness })
    }

    /// Plans the config, in the store in which this run edits it. Only an upgrade moves it to another.
    fn settle_store(&mut self, origin: Origin, choices: &Choices) -> Result<(Config, StoreKind)> {
        Ok(match (origin.store, choices.store) {
            (Some(StoreKind::Sqlite), StoreKind::Yaml) if self.mode == Mode::Upgrade => {
                (self.move_to_yaml(origin, choices)?, StoreKind::Yaml)
            }
            (Some(StoreKind::Sqlite), _) | (None, StoreKind::Sqlite) => {
                (self.database(origin, choices)?, StoreKind::Sqlite)
            }
            _ => (self.yaml_config(origin, choices)?, StoreKind::Yaml),
        })
    }

    /// A `store` that was changed by hand has not moved anything yet.
    fn store_in_use(&mut self, existing: &Existing) -> Result<Option<StoreKind>> {
        let recorded = existing.recorded_choices()?.map(|choices| choices.store);
        let Some(parsed) = parsed(&self.plan)? else {
            // A database that has lost its config is still the store.
            let has_database = self.plan.project.path(DEFAULT_DATABASE).is_file();
            let is_still_in_use = recorded == Some(StoreKind::Sqlite) && has_database;
            return Ok(if is_still_in_use { recorded } else { None });
        };
        let is_bare = parsed.config == Config::default();
        if recorded == Some(StoreKind::Yaml) && !is_bare {
            return Ok(recorded);
        }

        let was_changed_to_yaml =
            recorded == Some(StoreKind::Sqlite) && parsed.store == StoreKind::Yaml;
        if was_changed_to_yaml && self.mode == Mode::Upgrade {
            let name = parsed.database.as_deref().unwrap_or(DEFAULT_DATABASE);
            let database = store::named_database(self.environment, &self.plan.project, Some(name))?;
            if let Some(path) = database.filter(|path| path.exists()) {
                if is_bare {
                    return Ok(recorded);
                }
                self.plan.warnings.push(format!(
                    "Nothing was moved out of {}, because {CONFIG_FILE} has settings of its own. To move it all, restore that file and {INSTALL_RECORD}, and run `ghost-setup upgrade --store yaml`.",
                    self.plan.project.display(&path)
                ));
            }
        }
        Ok(Some(parsed.store))
    }

    pub(super) fn write_config(&mut self, text: String, purpose: &str) -> Result<()> {
        let hash = fingerprint(text.as_bytes());
        if self.plan.read(CONFIG_FILE)?.is_none_or(|bytes| fingerprint(&bytes) != hash) {
            let target = Target::new(CONFIG_FILE, purpose, Stage::Config);
            self.plan.put(target, Some(text.into_bytes()))?;
        }
        self.files.insert(CONFIG_FILE.to_owned(), hash);
        Ok(())
    }

    pub(super) fn planned_config(&self) -> Result<Config> {
        Ok(match parsed(&self.plan)? {
            Some(parsed) => parsed.config,
            None => Config::default(),
        })
    }

    fn yaml_config(&mut self, origin: Origin, choices: &Choices) -> Result<Config> {
        let starter = starter::config_text(&self.plan.project, choices);
        if self.holds_other_text(CONFIG_FILE, &starter)? {
            self.edit_own_config(origin, choices)?;
        } else {
            self.write_config(starter, &format!("level {} settings", choices.level))?;
        }
        self.planned_config()
    }

    /// Changes no more of the config that is there than a take-over or a new level calls for.
    fn edit_own_config(&mut self, origin: Origin, choices: &Choices) -> Result<()> {
        let config = &self.planned_config()?;
        if let Some(harness) = origin.harness {
            takeover::carry_over_config(harness, &mut self.plan, config)?;
        } else if self.mode == Mode::Upgrade {
            takeover::mend_config(&mut self.plan)?;
        }

        let current = keys::flatten(&self.planned_config()?);
        let changes = self.level_change(&current, origin.level, choices.level);
        if !changes.is_empty() {
            let purpose = format!("level {} settings", choices.level);
            self.edit_yaml_config(&purpose, |document| yaml::set_all(document, &changes))?;
        } else if !self.plan.changes_file(CONFIG_FILE)
            && !self.has_untouched_config()?
            && (self.mode == Mode::Upgrade || !self.files.contains_key(CONFIG_FILE))
        {
            self.plan.keep(CONFIG_FILE, "your config");
        }
        Ok(())
    }

    pub(super) fn level_change(&mut self, current: &Settings, from: u8, to: u8) -> Settings {
        let (changes, own) = choices::level_change(current, from, to);
        for key in own {
            self.plan.warnings.push(format!(
                "`{key}` has a value of your own, which level {to} leaves as it is."
            ));
        }
        changes
    }

    /// Every starter file that the config relies on.
    fn starter_files(
        &mut self,
        config: &Config,
        level: u8,
        store: StoreKind,
        harness: Option<&Harness>,
    ) -> Result<()> {
        let project = &self.plan.project;
        let audit_path =
            audit_file::locate(self.environment, project, config.stop.audit_checks_path.as_deref());
        let wants_audit = audit_path == project.path(AUDIT_FILE)
            && (config.stop.require_audit_pass || audit_path.exists());
        if harness.is_some() {
            takeover::carry_over_audits(&mut self.plan, &audit_path)?;
        }

        for name in starter_names() {
            let (is_wanted, purpose) = match name {
                // At a lower level, the first task makes the file.
                BACKLOG_FILE => {
                    let is_in_use = store == StoreKind::Yaml && has_backlog(config);
                    (is_in_use && level == TOP_LEVEL, "tasks and handoffs")
                }
                AUDIT_FILE => (wants_audit, "checks before a stop"),
                _ => (names_file(config, name), "starter rules"),
            };
            if is_wanted && let Some(text) = templates::text(name) {
                let file = WholeFile { name: name.to_owned(), purpose, text: text.to_owned() };
                self.provide(&file, Stage::Content)?;
            }
        }
        Ok(())
    }
}
