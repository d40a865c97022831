//! The rule files that Gemini loads by itself.

use super::setup::SETUP;
use crate::agents::common::layered_settings::context_file_names;
use crate::project::rule_files::launch::{Launch, Loaded, OwnRules};
use crate::project::rule_files::references::{Reach, Spelling};
use crate::project::rule_files::scope::{Format, Place};

pub const OWN_RULES: OwnRules = OwnRules { at_start, on_read };

const OWN_FILE: &str = "GEMINI.md";
const REACH: Reach = Reach { spelling: Spelling::Bare, hops: 4 };

fn at_start(launch: &Launch<'_>) -> Vec<Loaded> {
    let project_settings = launch.project.path(".gemini/settings.json");
    let configured = context_file_names(&SETUP, launch.environment, project_settings);
    let mut names: Vec<&str> = configured.iter().flatten().map(String::as_str).collect();
    names.push(OWN_FILE);
    Loaded::with_imports(launch.named(&names), REACH)
}

fn on_read(launch: &Launch<'_>, place: Place<'_>) -> Vec<Loaded> {
    if place.format != Format::Unconditional {
        return Vec::new();
    }
    Loaded::with_imports([launch.project.path(place.owner).join(OWN_FILE)], REACH)
}
