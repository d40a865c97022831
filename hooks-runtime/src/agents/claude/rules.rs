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
        Format::Unconditional if has_own_file(launch, &folder) => folder.join(OWN_FILES[0]),
        Format::Unconditional => folder.join(FALLBACKS[0]),
        _ => return Vec::new(),
    };
    unless_excluded(launch, vec![path])
}

/// Folders above the repository count too, but not the user's own file.
fn has_own_file(launch: &Launch<'_>, folder: &Path) -> bool {
    let users_file =
        launch.environment.home().map(|home| files::canonical(&home).join(OWN_FILES[1]));
    let mut paths = folder.ancestors().flat_map(|folder| OWN_FILES.map(|name| folder.join(name)));
    paths.any(|path| Some(&path) != users_file.as_ref() && launch.has_text(&path))
}

fn unless_excluded(launch: &Launch<'_>, paths: Vec<PathBuf>) -> Vec<Loaded> {
    let of_user = SETUP.user_settings_path(launch.environment).map(|it| it.join("settings.json"));
    let of_project =
        [".claude/settings.json", ".claude/settings.local.json"].map(|it| launch.project.path(it));
    let settings =
        Vec::from_iter(of_project.into_iter().chain(of_user).map(|it| read_settings(&it)));
    let lists = settings.iter().filter_map(|settings| settings["claudeMdExcludes"].as_array());
    let excluded = Vec::from_iter(lists.flatten().filter_map(|glob| glob.as_str()));
    let is_kept = |path: &Path| {
        let absolute = path.to_string_lossy().replace('\\', "/");
        !globs::cover(&excluded, absolute.trim_start_matches('/'))
    };
    let mut loaded = Loaded::with_imports(paths.into_iter().filter(|it| is_kept(it)), REACH);
    loaded.retain(|it| is_kept(&it.path));
    loaded
}
