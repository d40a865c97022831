//! The rule files that Codex loads by itself.

use super::setup::SETUP;
use crate::agents::common::health::read_settings;
use crate::project::rule_files::launch::{Cut, Launch, Loaded, OwnRules};

pub const OWN_RULES: OwnRules = OwnRules { at_start, ..OwnRules::NONE };

/// Of each folder Codex takes the first of these that exists, and then tries the user's fallbacks.
const NAMES: [&str; 2] = ["AGENTS.override.md", "AGENTS.md"];
/// This room is shared by the files of all the folders.
const USUAL_BYTES: u64 = 32 * 1024;
const REMEDY: &str = "Shorten the file, or raise `project_doc_max_bytes` in .codex/config.toml.";

fn at_start(launch: &Launch<'_>) -> Vec<Loaded> {
    let of_user = SETUP.user_settings_path(launch.environment).map(|it| it.join("config.toml"));
    let files = [launch.project.path(".codex/config.toml")].into_iter().chain(of_user);
    let layers = Vec::from_iter(files.map(|file| read_settings(&file)));
    let fallbacks = layers.iter().find_map(|it| it["project_doc_fallback_filenames"].as_array());
    let fallbacks = fallbacks.into_iter().flatten().filter_map(|name| name.as_str());
    let names = Vec::from_iter(NAMES.into_iter().chain(fallbacks));
    let mut room =
        layers.iter().find_map(|it| it["project_doc_max_bytes"].as_u64()).unwrap_or(USUAL_BYTES);
    let mut loaded = Vec::new();
    for folder in launch.folders() {
        if let Some(path) = names.iter().map(|name| folder.join(name)).find(|it| launch.exists(it))
        {
            let size = path.metadata().map_or(0, |it| it.len());
            let cut = (size > room).then_some(Cut { at_byte: room as usize, remedy: REMEDY });
            room = room.saturating_sub(size);
            loaded.push(Loaded { path, cut });
        }
    }
    loaded
}
