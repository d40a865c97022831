//! Keeps the meaning of a Python harness's config. There, what ran depended on which scripts were
//! wired; here it depends on the keys alone.

use ghost_runtime::base::problem::Result;
use ghost_runtime::config::settings::{self, Settings};
use ghost_runtime::config::{Config, RuleSource, StoreKind};
use ghost_runtime::project::{CONFIG_FILE, Project};
use ghost_runtime::store::{RuleKind, StoredRule};
use serde_json::{Value, json};

use super::Harness;
use super::published::{EDIT_SCRIPT, GATE_SCRIPTS, STOP_SCRIPT};
use crate::edit::{Document, Step, keys, yaml};
use crate::install::{content, templates};
use crate::plan::{Plan, Stage, Target};

/// The wizard named this generator and never wrote it.
const BACKLOG_GENERATOR: &str = "scripts/gen_backlog.sh";
const RULE_ZERO: &str = "rule_zero.consolidated_files";
/// Settings that hold the user's own text, which is set aside instead of emptied.
const WRITTEN_OUT: [&str; 2] = ["stop.shutdown_steps", RULE_ZERO];

impl Harness {
    /// What its scripts implied and `is_written` denies, and the off value of what they never ran.
    pub fn settings_to_write(
        &self,
        current: &Settings,
        is_written: impl Fn(&str) -> bool,
    ) -> Settings {
        let (mut implied, mut unused) = (Settings::new(), Vec::new());
        let mut imply = |key: &str, value: Value| implied.insert(key.to_owned(), value);
        if self.wired.contains(STOP_SCRIPT) {
            imply("stop.require_self_verification", true.into());
        } else {
            unused.extend(["stop.require_", WRITTEN_OUT[0]]);
        }
        if self.wired.contains(EDIT_SCRIPT) {
            imply("edits.save_reminder_every", 15.into());
            imply("edits.log", (self.store == StoreKind::Sqlite).into());
            imply(
                RULE_ZERO,
                json!({
                    "MEMORY.md": ["memory", "pointer", "reference", "project state"],
                    "*.md": ["feedback", "project", "reference", "architecture"],
                }),
            );
        } else {
            unused.push(RULE_ZERO);
        }
        if !self.wired.contains(GATE_SCRIPTS[0]) {
            unused.extend(["gates.block_until_tier1", "gates.tier2_keyword_scan"]);
        }
        implied.retain(|key, _| !is_written(key));
        let off = settings::flatten(&Config::default()).into_iter();
        implied.extend(off.filter(|(key, _)| unused.iter().any(|prefix| key.starts_with(prefix))));
        if !self.wired.contains(GATE_SCRIPTS[1]) {
            implied.insert("gates.prompt_health_warnings".to_owned(), json!([]));
        }
        implied.retain(|key, value| current.get(key) != Some(value));
        implied
    }

    pub fn carry_over_yaml(&self, plan: &mut Plan, config: &Config) -> Result<()> {
        let lacks_generator = !plan.project.path(BACKLOG_GENERATOR).exists();
        let is_broken = |source: &RuleSource| {
            lacks_generator && *source == RuleSource::Generated(BACKLOG_GENERATOR.to_owned())
        };
        let broken_backlog = config.tier1.iter().position(|rule| is_broken(&rule.source));
        plan.edit(
            Target::new(CONFIG_FILE, "keeps its meaning without the scripts", Stage::Config),
            |document| {
                let written = yaml::value(document)?;
                let is_written = |key: &str| yaml::get(&written, &keys(key.split('.'))).is_some();
                let mut changes = self.settings_to_write(&settings::flatten(config), is_written);
                for key in WRITTEN_OUT.into_iter().filter(|key| is_written(key)) {
                    if changes.remove(key).is_some() {
                        // The loader passes over keys that start so.
                        yaml::prefix_key(document, &keys(key.split('.')), "x-unused-")?;
                    }
                }
                content::set_all(document, &changes)?;
                if let Some(index) = broken_backlog {
                    let field = |key| {
                        [Step::Key("tiers"), Step::Key("tier1"), Step::Index(index), Step::Key(key)]
                    };
                    yaml::set(document, &field("type"), &"backlog".into())?;
                    yaml::remove(document, &field("source"))?;
                }
                point_to_schema(document);
                Ok(())
            },
        )
    }

    /// The rule files that its SQLite wizard wrote and never put into the database.
    pub fn unloaded_rules(&self, project: &Project) -> Vec<StoredRule> {
        let files = [
            ("core-rules", "rules/core-rules.md"),
            ("ah-rules", "rules/anti-hallucination-rules.md"),
        ];
        let present = files.into_iter().filter(|(_, file)| project.path(file).is_file());
        present
            .map(|(name, file)| StoredRule {
                source: file.to_owned(),
                ..StoredRule::new(name, RuleKind::File)
            })
            .collect()
    }
}

/// A config that is JSON stays JSON, and so gets no comment.
fn point_to_schema(document: &mut Document) {
    let line = templates::CONFIG.lines().next().unwrap_or_default();
    if !document.text.contains("yaml-language-server")
        && !document.text.trim_start().starts_with('{')
    {
        document.text.insert_str(0, &[line, document.newline()].concat());
    }
}
