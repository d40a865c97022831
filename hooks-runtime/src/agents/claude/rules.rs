//! The rule files that Claude Code loads by itself.

use std::path::{Path, PathBuf};

use super::setup::SETUP;
use crate::agents::common::health::read_settings;
use crate::base::files;
use crate::patterns::globs;
use crate::project::rule_files::launch::{Launch, Loaded, OwnRules};
use crate::project::rule_files::references::{Reach, Spelling};
use crate::project::rule_files::scope::{Format, Place};

pub const OWN_RULES: OwnRules = OwnRules { at_start, on_read };

const OWN_FILES: [&str; 3] = ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"];
/// These are loaded only where none of [`OWN_FILES`] has any text.
const FALLBACKS: [&str; 2] = ["AGENTS.md", ".claude/AGENTS.md"];
const RULES_FOLDER: &str = ".claude/rules";
const REACH: Reach = Reach { spelling: Spelling::Marked, hops: 4 };

fn at_start(launch: &Launch<'_>) -> Vec<Loaded> {
    let mut paths = launch.named(&OWN_FILES);
    if !has_own_file(launch, &launch.folder) {
        paths.extend(launch.named(&FALLBACKS));
    }
    paths.extend(launch.always_in(RULES_FOLDER, ".md"));
    unless_excluded(launch, paths)
}

fn on_read(launch: &Launch<'_>, place: Place<'_>) -> Vec<Loaded> {
    let folder = launch.project.path(place.owner);
    let path = match place.format {
        Format::Claude if place.owner.is_empty() && place.inside.ends_with(".md") => {
            folder.join(RULES_FOLDER).join(place.inside)
        }
        Format::Unconditional if has_own_file(launch, &folder) => folder.join("CLAUDE.md"),
        Format::Unconditional => folder.join("AGENTS.md"),
        _ => return Vec::new(),
    };
    unless_excluded(launch, vec![path])
}

/// Folders above the repository count too, but not the user's own file.
fn has_own_file(launch: &Launch<'_>, folder: &Path) -> bool {
    let users_file =
        launch.environment.home().map(|home| files::canonical(&home).join(".claude/CLAUDE.md"));
    let mut paths = folder.ancestors().flat_map(|folder| OWN_FILES.map(|name| folder.join(name)));
    paths.any(|path| Some(&path) != users_file.as_ref() && launch.has_text(&path))
}

fn unless_excluded(launch: &Launch<'_>, mut paths: Vec<PathBuf>) -> Vec<Loaded> {
    let excluded = excluded_globs(launch);
    let excluded: Vec<&str> = excluded.iter().map(String::as_str).collect();
    paths.retain(|path| !is_excluded(path, &excluded));

    let mut loaded = Loaded::with_imports(paths, REACH);
    loaded.retain(|file| !is_excluded(&file.path, &excluded));
    loaded
}

/// The lists of all the settings files count together.
fn excluded_globs(launch: &Launch<'_>) -> Vec<String> {
    let mut files = vec![
        launch.project.path(".claude/settings.json"),
        launch.project.path(".claude/settings.local.json"),
    ];
    files.extend(
        SETUP.user_settings_path(launch.environment).map(|folder| folder.join("settings.json")),
    );

    let mut excluded = Vec::new();
    for file in files {
        if let Some(list) = read_settings(&file)["claudeMdExcludes"].as_array() {
            excluded.extend(list.iter().filter_map(|glob| glob.as_str()).map(str::to_owned));
        }
    }
    excluded
}

fn is_excluded(path: &Path, excluded: &[&str]) -> bool {
    let absolute = path.to_string_lossy().replace('\\', "/");
    globs::cover(excluded, absolute.trim_start_matches('/'))
}
