//! Translates an install of the Python harness into settings. In the harness, what ran depended on
//! which scripts were wired. Here it depends on the config's keys alone.

use ghost_runtime::project::Project;
use ghost_runtime::settings::keys::{self, Settings};
use ghost_runtime::settings::{Config, StoreKind};
use ghost_runtime::settings::{Rule, RuleSource};
use serde_json::{Value, json};

use super::Harness;
use super::published::{EDIT_SCRIPT, GATE_SCRIPTS, STOP_SCRIPT};

const RULE_ZERO: &str = "rule_zero.consolidated_files";
/// The settings that hold the user's own text. To turn one off, its key is renamed instead of its
/// value being emptied, so that the text is kept.
pub const KEYS_WITH_OWN_TEXT: [&str; 2] = ["stop.shutdown_steps", RULE_ZERO];

impl Harness {
    /// The settings to write so that the project behaves as it did under the harness. What the
    /// wired scripts did by default is turned on, unless `is_written` says that the config sets
    /// that key. What no wired script ever ran is turned off.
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
            unused.extend(["stop.require_", KEYS_WITH_OWN_TEXT[0]]);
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
        let off = keys::flatten(&Config::default()).into_iter();
        implied.extend(off.filter(|(key, _)| unused.iter().any(|prefix| key.starts_with(prefix))));
        if !self.wired.contains(GATE_SCRIPTS[1]) {
            implied.insert("gates.prompt_health_warnings".to_owned(), json!([]));
        }
        implied.retain(|key, value| current.get(key) != Some(value));
        implied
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
