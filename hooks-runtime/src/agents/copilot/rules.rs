//! The rule files that Copilot loads by itself.

use std::path::{Path, PathBuf};

use crate::project::rule_files::body;
use crate::project::rule_files::front_matter::FrontMatter;
use crate::project::rule_files::launch::{Launch, Loaded, OwnRules};
use crate::project::rule_files::references::{Reach, Spelling};
use crate::project::rule_files::scope::{COPILOT_ENDING, FOLDER_FILES, Format, Place};

pub const OWN_RULES: OwnRules = OwnRules { at_start, on_read };

const OWN_FILE: &str = ".github/copilot-instructions.md";
const RULE_FOLDERS: [RuleFolder; 2] = [
    RuleFolder { format: Format::Claude, path: ".claude/rules", ending: ".md" },
    RuleFolder { format: Format::Copilot, path: ".github/instructions", ending: COPILOT_ENDING },
];
const REACH: Reach = Reach { spelling: Spelling::Punctuated, hops: 8 };

/// A folder of rule files. Their imports are not followed.
struct RuleFolder {
    format: Format,
    path: &'static str,
    /// Only the files with this ending count.
    ending: &'static str,
}

fn at_start(launch: &Launch<'_>) -> Vec<Loaded> {
    let mut paths = launch.named(&FOLDER_FILES);
    let own_file = launch.project.path(OWN_FILE);
    if launch.exists(&own_file) {
        paths.push(own_file);
    }

    let mut loaded = with_imports(paths);
    for folder in RULE_FOLDERS {
        let paths = launch.always_in(folder.path, folder.ending).into_iter();
        loaded.extend(paths.filter(|path| is_for_every_agent(path)).map(Loaded::whole));
    }
    loaded
}

fn on_read(launch: &Launch<'_>, place: Place<'_>) -> Vec<Loaded> {
    let owner = launch.project.path(place.owner);
    if place.format == Format::Unconditional {
        return with_imports(FOLDER_FILES.map(|name| owner.join(name)).into());
    }
    if !place.owner.is_empty() {
        return Vec::new();
    }

    RULE_FOLDERS
        .iter()
        .filter(|folder| folder.format == place.format && place.inside.ends_with(folder.ending))
        .map(|folder| owner.join(folder.path).join(place.inside))
        .filter(|path| is_for_every_agent(path))
        .map(Loaded::whole)
        .collect()
}

/// Copilot follows no import in a `GEMINI.md`.
fn with_imports(paths: Vec<PathBuf>) -> Vec<Loaded> {
    let (plain, importing): (Vec<_>, _) =
        paths.into_iter().partition(|path| path.ends_with("GEMINI.md"));
    let mut loaded = Loaded::with_imports(importing, REACH);
    loaded.extend(plain.into_iter().map(Loaded::whole));
    loaded
}

fn is_for_every_agent(path: &Path) -> bool {
    let text = body::text_at(path);
    let (front_matter, _) = FrontMatter::split(&text);
    front_matter.list("excludeAgent").is_empty()
}
