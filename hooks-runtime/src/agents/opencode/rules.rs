//! The rule files that OpenCode loads by itself.

use crate::project::rule_files::launch::{Launch, Loaded, OwnRules};
use crate::project::rule_files::scope::{Format, Place};

pub const OWN_RULES: OwnRules = OwnRules { at_start, on_read };

/// Only the first of these names that it finds counts. It follows no imports.
const FILES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

pub fn at_start(launch: &Launch<'_>) -> Vec<Loaded> {
    for name in FILES {
        let paths = launch.named(&[name]);
        if !paths.is_empty() {
            return paths.into_iter().map(Loaded::whole).collect();
        }
    }
    Vec::new()
}

fn on_read(launch: &Launch<'_>, place: Place<'_>) -> Vec<Loaded> {
    let folder = launch.project.path(place.owner);
    if place.format != Format::Unconditional || !folder.starts_with(&launch.folder) {
        return Vec::new();
    }
    let found = FILES.into_iter().map(|name| folder.join(name)).find(|path| launch.exists(path));
    found.into_iter().map(Loaded::whole).collect()
}
