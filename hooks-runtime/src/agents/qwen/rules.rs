//! The rule files that Qwen Code loads by itself.

use serde_json::Value;

use super::setup::SETUP;
use crate::agents::common::health::read_settings;
use crate::project::rule_files::launch::{Launch, Loaded, OwnRules};
use crate::project::rule_files::references::{Reach, Spelling};

pub const OWN_RULES: OwnRules = OwnRules { at_start, ..OwnRules::NONE };

const USUAL_FILES: [&str; 2] = ["QWEN.md", "AGENTS.md"];
const REACH: Reach = Reach { spelling: Spelling::Bare, hops: 4 };

fn at_start(launch: &Launch<'_>) -> Vec<Loaded> {
    let of_user = SETUP.user_settings_path(launch.environment).map(|it| it.join("settings.json"));
    let files = [launch.folder.join(".qwen/settings.json")].into_iter().chain(of_user);
    let mut settings = files.map(|file| read_settings(&file)["context"]["fileName"].clone());
    let names = match settings.find(|value| !value.is_null()) {
        Some(Value::Array(names)) => names,
        Some(one) => vec![one],
        None => USUAL_FILES.map(Value::from).into(),
    };
    let named = launch.named(&Vec::from_iter(names.iter().filter_map(Value::as_str)));
    let in_folder = launch.always_in(".qwen/rules", ".md").into_iter();
    let in_folder = in_folder.filter(|path| path.starts_with(&launch.folder)).map(Loaded::whole);
    Loaded::with_imports(named, REACH).into_iter().chain(in_folder).collect()
}
