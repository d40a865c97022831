//! The settings that make Claude Code run no project hooks.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::common::health::{self, Obstacle, SystemFolder};
use crate::checks::{SWITCH_VARIABLE, switches_off};

pub const BARE_MODE: &str = "CLAUDE_CODE_SIMPLE";
const PLUGINS_ONLY: &str = "strictPluginOnlyCustomization";

pub const MANAGED_FOLDER: SystemFolder = SystemFolder {
    linux: "/etc/claude-code",
    macos: "/Library/Application Support/ClaudeCode",
    windows: r"C:\Program Files\ClaudeCode",
};

/// `own` holds the project's and the user's files, in order of precedence.
pub fn in_settings(managed_folder: &Path, own: &[PathBuf]) -> Vec<Obstacle> {
    // A later file in the folder overrides an earlier one, and each overrides the main file.
    let mut managed = health::json_files(&managed_folder.join("managed-settings.d"));
    managed.reverse();
    managed.push(managed_folder.join("managed-settings.json"));
    let all = [&managed, own].concat();

    let mut found = Vec::new();
    for (key, layers) in [("disableAllHooks", &all), ("allowManagedHooksOnly", &managed)] {
        if let Some(file) = health::file_that_sets(layers, &format!("/{key}"), true) {
            found.push(Obstacle::switched_off(file, &format!("\"{key}\": true")));
        }
    }
    if let Some(file) = managed.iter().find(|file| allows_only_plugin_hooks(file)) {
        found.push(Obstacle::switched_off(file, PLUGINS_ONLY));
    }
    found.extend(variable(&all, SWITCH_VARIABLE, switches_off));
    found.extend(variable(&all, BARE_MODE, health::is_on));
    found
}

fn allows_only_plugin_hooks(file: &Path) -> bool {
    match &health::read_settings(file)[PLUGINS_ONLY] {
        Value::Array(kinds) => kinds.iter().any(|kind| kind == "hooks"),
        every_kind => *every_kind == true,
    }
}

/// Claude Code applies the `env` of its settings to itself, and passes it on to hooks.
fn variable(layers: &[PathBuf], name: &str, is_off: fn(&str) -> bool) -> Option<Obstacle> {
    for file in layers {
        if let Some(value) = health::read_settings(file)["env"].get(name) {
            return is_off(value.to_string().trim_matches('"'))
                .then(|| Obstacle::switched_off(file, &format!("\"{name}\": {value}")));
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_managed_switch_is_named_with_its_file() {
        const MAIN: &str = "managed-settings.json";
        const FIRST: &str = "managed-settings.d/10-a.json";
        const LAST: &str = "managed-settings.d/20-b.json";
        let only = r#"{"allowManagedHooksOnly": true}"#;
        let not_only = r#"{"allowManagedHooksOnly": false}"#;
        for (files, named) in [
            (vec![(MAIN, only)], Some(MAIN)),
            (vec![(MAIN, not_only), (FIRST, only)], Some(FIRST)),
            (vec![(FIRST, only), (LAST, not_only)], None),
            (vec![(LAST, r#"{"strictPluginOnlyCustomization": ["mcp", "hooks"]}"#)], Some(LAST)),
            (vec![(MAIN, r#"{"strictPluginOnlyCustomization": true}"#)], Some(MAIN)),
            (vec![(MAIN, r#"{"strictPluginOnlyCustomization": ["skills"]}"#)], None),
            (vec![(MAIN, r#"{"env": {"CLAUDE_CODE_SIMPLE": 1}}"#)], Some(MAIN)),
            (vec![(MAIN, r#"{"env": {"CLAUDE_CODE_SIMPLE": "0"}}"#)], None),
        ] {
            let folder = tempfile::tempdir().unwrap();
            std::fs::create_dir(folder.path().join("managed-settings.d")).unwrap();
            for (name, text) in &files {
                std::fs::write(folder.path().join(name), text).unwrap();
            }

            let found: Vec<_> =
                in_settings(folder.path(), &[]).into_iter().map(|obstacle| obstacle.file).collect();
            let wanted = named.map(|name| folder.path().join(name));
            assert_eq!(found, wanted.as_slice(), "{files:?}");
        }
    }
}
