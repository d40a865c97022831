//! Translates an install of the Python harness into settings. In the harness, what ran depended on
//! which scripts were wired. Here it depends on the config's keys alone.

use ghost_runtime::project::Project;
use ghost_runtime::settings::keys::{self, Settings};
use ghost_runtime::settings::{Config, Rule, RuleSource, StoreKind};
use serde_json::json;

use super::published::{EDIT_SCRIPT, GATE_SCRIPT, PROMPT_SCRIPT, STOP_SCRIPT};
use super::{Harness, SHUTDOWN_STEPS};

const RULE_ZERO: &str = "rule_zero.consolidated_files";
/// The settings that hold the user's own text. To turn one off, its key is renamed instead of its
/// value being emptied, so that the text is kept.
pub const KEYS_WITH_OWN_TEXT: [&str; 2] = [SHUTDOWN_STEPS, RULE_ZERO];

impl Harness {
    /// The settings to write so that the project behaves as it did under the harness. What the
    /// wired scripts did by default is turned on, unless `is_written` says that the config sets
    /// that key. What no wired script ever ran is turned off.
    pub fn settings_to_write(
        &self,
        current: &Settings,
        is_written: impl Fn(&str) -> bool,
    ) -> Settings {
        let mut settings = self.defaults_of_wired_scripts();
        settings.retain(|key, _| !is_written(key));

        let unused = self.keys_of_unwired_scripts();
        for (key, default) in keys::flatten(&Config::default()) {
            if unused.iter().any(|prefix| key.starts_with(prefix)) {
                settings.insert(key, default);
            }
        }
        if !self.wired.contains(PROMPT_SCRIPT) {
            settings.insert("gates.prompt_health_warnings".to_owned(), json!([]));
        }

        settings.retain(|key, value| current.get(key) != Some(value));
        settings
    }

    fn defaults_of_wired_scripts(&self) -> Settings {
        let mut defaults = Settings::new();
        if self.wired.contains(STOP_SCRIPT) {
            defaults.insert("stop.require_self_verification".to_owned(), json!(true));
        }
        if self.wired.contains(EDIT_SCRIPT) {
            let consolidated_files = json!({
                "MEMORY.md": ["memory", "pointer", "reference", "project state"],
                "*.md": ["feedback", "project", "reference", "architecture"],
            });
            defaults.insert("edits.save_reminder_every".to_owned(), json!(15));
            defaults.insert("edits.log".to_owned(), json!(self.store == StoreKind::Sqlite));
            defaults.insert(RULE_ZERO.to_owned(), consolidated_files);
        }
        defaults
    }

    /// The beginnings of the keys that no wired script read.
    fn keys_of_unwired_scripts(&self) -> Vec<&'static str> {
        let mut prefixes = Vec::new();
        if !self.wired.contains(STOP_SCRIPT) {
            prefixes.extend(["stop.require_", SHUTDOWN_STEPS]);
        }
        if !self.wired.contains(EDIT_SCRIPT) {
            prefixes.push(RULE_ZERO);
        }
        if !self.wired.contains(GATE_SCRIPT) {
            prefixes.extend(["gates.block_until_tier1", "gates.tier2_keyword_scan"]);
        }
        prefixes
    }

    /// The rule files that the harness's SQLite wizard wrote and never put into the database.
    pub fn unloaded_rules(&self, project: &Project) -> Vec<Rule> {
        let files = [
            ("core-rules", "rules/core-rules.md"),
            ("ah-rules", "rules/anti-hallucination-rules.md"),
        ];
        let present = files.into_iter().filter(|(_, file)| project.path(file).is_file());
        present.map(|(name, file)| Rule::new(name, RuleSource::File(file.to_owned()))).collect()
    }
}
