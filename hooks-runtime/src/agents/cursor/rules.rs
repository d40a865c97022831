//! The rule files that Cursor loads by itself, according to its documentation.

use crate::project::rule_files::launch::{Launch, Loaded, OwnRules};

pub const OWN_RULES: OwnRules = OwnRules { at_start, ..OwnRules::NONE };

fn at_start(launch: &Launch<'_>) -> Vec<Loaded> {
    let paths = [launch.named(&["AGENTS.md"]), launch.always_in(".cursor/rules", ".mdc")].concat();
    let in_project = paths.into_iter().filter(|path| path.starts_with(&launch.project.root));
    in_project.map(Loaded::whole).collect()
}
