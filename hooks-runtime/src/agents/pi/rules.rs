//! The rule files that Pi loads by itself.

use std::path::Path;

use crate::project::rule_files::launch::{Launch, Loaded, OwnRules};
use crate::project::rule_files::scope::OVERRIDE_FILE;

pub const OWN_RULES: OwnRules = OwnRules { at_start, ..OwnRules::NONE };

/// In each folder only the first of these counts. It follows no imports.
const FILES: [&str; 3] = [OVERRIDE_FILE, "AGENTS.md", "CLAUDE.md"];

fn at_start(launch: &Launch<'_>) -> Vec<Loaded> {
    let first_in =
        |folder: &Path| FILES.into_iter().map(|it| folder.join(it)).find(|it| launch.exists(it));
    launch.folders().into_iter().filter_map(first_in).map(Loaded::whole).collect()
}
