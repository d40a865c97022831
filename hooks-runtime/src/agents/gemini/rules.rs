//! The rule files that Gemini loads by itself.

use serde_json::Value;

use super::setup::SETUP;
use crate::agents::common::health::read_settings;
use crate::project::rule_files::launch::{Launch, Loaded, OwnRules};
use crate::project::rule_files::references::{Reach, Spelling};
use crate::project::rule_files::scope::{Format, Place};

pub const OWN_RULES: OwnRules = OwnRules { at_start, on_read };

const OWN_FILE: &str = "GEMINI.md";
const REACH: Reach = Reach { spelling: Spelling::Bare, hops: 4 };

fn at_start(launch: &Launch<'_>) -> Vec<Loaded> {
    let of_user = SETUP.user_settings_path(launch.environment).map(|it| it.join("settings.json"));
    let files = [launch.project.path(".gemini/settings.json")].into_iter().chain(of_user);
    let mut settings = files.map(|file| read_settings(&file)["context"]["fileName"].clone());
    let more = match settings.find(|value| !value.is_null()) {
        Some(Value::Array(names)) => names,
        one => Vec::from_iter(one),
    };
    let more = more.iter().filter_map(Value::as_str);
    Loaded::with_imports(launch.named(&Vec::from_iter(more.chain([OWN_FILE]))), REACH)
}

fn on_read(launch: &Launch<'_>, place: Place<'_>) -> Vec<Loaded> {
    let path = launch.project.path(place.owner).join(OWN_FILE);
    Loaded::with_imports((place.format == Format::Unconditional).then_some(path), REACH)
}
