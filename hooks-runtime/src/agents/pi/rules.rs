//! The rule files that Pi loads by itself.

use crate::project::rule_files::launch::{Launch, Loaded, OwnRules};
use crate::project::rule_files::scope::OVERRIDE_FILE;

pub const OWN_RULES: OwnRules = OwnRules { at_start, ..OwnRules::NONE };

/// In each folder only the first of these counts. It follows no imports.
const FILES: [&str; 3] = [OVERRIDE_FILE, "AGENTS.md", "CLAUDE.md"];

fn at_start(launch: &Launch<'_>) -> Vec<Loaded> {
    let mut loaded = Vec::new();
    for folder in launch.folders() {
        let mut candidates = FILES.into_iter().map(|name| folder.join(name));
        if let Some(path) = candidates.find(|path| launch.exists(path)) {
            loaded.push(Loaded::whole(path));
        }
    }
    loaded
}
