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
    let mut layers = vec![read_settings(&launch.project.path(".codex/config.toml"))];
    if let Some(folder) = SETUP.user_settings_path(launch.environment) {
        layers.push(read_settings(&folder.join("config.toml")));
    }

    let mut names = NAMES.to_vec();
    if let Some(fallbacks) =
        layers.iter().find_map(|layer| layer["project_doc_fallback_filenames"].as_array())
    {
        names.extend(fallbacks.iter().filter_map(|name| name.as_str()));
    }
    let mut room = layers
        .iter()
        .find_map(|layer| layer["project_doc_max_bytes"].as_u64())
        .unwrap_or(USUAL_BYTES);

    let mut loaded = Vec::new();
    for folder in launch.folders() {
        let mut candidates = names.iter().map(|name| folder.join(name));
        let Some(path) = candidates.find(|path| launch.exists(path)) else { continue };
        let size = launch.size(&path);
        let cut = (size > room).then_some(Cut { at_byte: room as usize, remedy: REMEDY });
        room = room.saturating_sub(size);
        loaded.push(Loaded { path, cut });
    }
    loaded
}
