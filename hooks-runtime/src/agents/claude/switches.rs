//! The settings that make Claude Code run no project hooks.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::common::health::{self, Obstacle};
use crate::checks::{SWITCH_VARIABLE, switches_off};

pub const BARE_MODE: &str = "CLAUDE_CODE_SIMPLE";
const PLUGINS_ONLY: &str = "strictPluginOnlyCustomization";

pub fn managed_folder() -> PathBuf {
    health::system_path([
        "/etc/claude-code",
        "/Library/Application Support/ClaudeCode",
        r"C:\Program Files\ClaudeCode",
    ])
}

/// `own` holds the project's and the user's files, in order of precedence.
pub fn in_settings(managed_folder: &Path, own: &[PathBuf]) -> Vec<Obstacle> {
    // A later file in the folder overrides an earlier one, and each overrides the main file.
    let mut managed = health::json_files(&managed_folder.join("managed-settings.d"));
    managed.reverse();
    managed.push(managed_folder.join("managed-settings.json"));
    let all = [&managed, own].concat();

    let mut found = Vec::new();
    for (key, layers) in [("disableAllHooks", &all), ("allowManagedHooksOnly", &managed)] {
        let file = health::file_that_sets(layers, &format!("/{key}"), true);
        found.extend(file.map(|file| Obstacle::switched_off(file, &format!("\"{key}\": true"))));
    }
    let bars_hooks = |file: &&PathBuf| match &health::read_settings(file)[PLUGINS_ONLY] {
        Value::Array(kinds) => kinds.iter().any(|kind| kind == "hooks"),
        every_kind => *every_kind == true,
    };
    found
        .extend(managed.iter().find(bars_hooks).map(|it| Obstacle::switched_off(it, PLUGINS_ONLY)));
    found.extend(variable(&all, SWITCH_VARIABLE, switches_off));
    found.extend(variable(&all, BARE_MODE, health::is_on));
    found
}

/// Claude Code applies the `env` of its settings to itself, and passes it on to hooks.
fn variable(layers: &[PathBuf], name: &str, is_off: fn(&str) -> bool) -> Option<Obstacle> {
    let in_file = |file| Some((file, health::read_settings(file)["env"].get(name)?.clone()));
    let (file, value) = layers.iter().map(PathBuf::as_path).find_map(in_file)?;
    is_off(value.to_string().trim_matches('"'))
        .then(|| Obstacle::switched_off(file, &format!("\"{name}\": {value}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_managed_switch_is_named_with_its_file() {
        const MAIN: &str = "managed-settings.json";
        const FIRST: &str = "managed-settings.d/10-a.json";
        const LAST: &str = "managed-settings.d/20-b.json";
        let (only, not_only) =
            (r#"{"allowManagedHooksOnly": true}"#, r#"{"allowManagedHooksOnly": false}"#);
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
            let found = in_settings(folder.path(), &[]).into_iter().map(|it| it.file);
            let wanted = named.map(|name| folder.path().join(name));
            assert_eq!(Vec::from_iter(found), Vec::from_iter(wanted), "{files:?}");
        }
    }
}
