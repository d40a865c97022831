//! The rule files that OpenCode loads by itself.

use crate::project::rule_files::launch::{Launch, Loaded, OwnRules};
use crate::project::rule_files::scope::{Format, Place};

/// Only the first of these names that it finds counts. It follows no imports.
const FILES: &[&str] = &["AGENTS.md", "CLAUDE.md"];
const FILES_OF_VERSION_2: &[&str] = &["AGENTS.md"];

pub const OWN_RULES: OwnRules = OwnRules {
    at_start: |launch| at_start(FILES, launch),
    on_read: |launch, place| on_read(FILES, launch, place),
};

pub const OWN_RULES_OF_VERSION_2: OwnRules = OwnRules {
    at_start: |launch| at_start(FILES_OF_VERSION_2, launch),
    on_read: |launch, place| on_read(FILES_OF_VERSION_2, launch, place),
};

fn at_start(names: &[&str], launch: &Launch<'_>) -> Vec<Loaded> {
    for name in names {
        let paths = launch.named(&[name]);
        if !paths.is_empty() {
            return paths.into_iter().map(Loaded::whole).collect();
        }
    }
    Vec::new()
}

fn on_read(names: &[&str], launch: &Launch<'_>, place: Place<'_>) -> Vec<Loaded> {
    let folder = launch.project.path(place.owner);
    if place.format != Format::Unconditional || !folder.starts_with(&launch.folder) {
        return Vec::new();
    }
    let found = names.iter().map(|name| folder.join(name)).find(|path| launch.exists(path));
    found.into_iter().map(Loaded::whole).collect()
}
