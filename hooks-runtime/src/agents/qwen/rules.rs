//! The rule files that Qwen Code loads by itself.

use super::setup::SETUP;
use crate::agents::common::layered_settings::context_file_names;
use crate::project::rule_files::launch::{Launch, Loaded, OwnRules};
use crate::project::rule_files::references::{Reach, Spelling};

pub const OWN_RULES: OwnRules = OwnRules { at_start, ..OwnRules::NONE };

const USUAL_FILES: [&str; 2] = ["QWEN.md", "AGENTS.md"];
const REACH: Reach = Reach { spelling: Spelling::Bare, hops: 4 };

fn at_start(launch: &Launch<'_>) -> Vec<Loaded> {
    let project_settings = launch.folder.join(".qwen/settings.json");
    let named = match context_file_names(&SETUP, launch.environment, project_settings) {
        Some(names) => launch.named(&names.iter().map(String::as_str).collect::<Vec<_>>()),
        None => launch.named(&USUAL_FILES),
    };

    let mut loaded = Loaded::with_imports(named, REACH);
    for path in launch.always_in(".qwen/rules", ".md") {
        if path.starts_with(&launch.folder) {
            loaded.push(Loaded::whole(path));
        }
    }
    loaded
}
