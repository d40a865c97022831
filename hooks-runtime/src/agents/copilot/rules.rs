//! The rule files that Copilot loads by itself.

use std::path::{Path, PathBuf};

use crate::project::rule_files::body;
use crate::project::rule_files::front_matter::FrontMatter;
use crate::project::rule_files::launch::{Launch, Loaded, OwnRules};
use crate::project::rule_files::references::{Reach, Spelling};
use crate::project::rule_files::scope::{FOLDER_FILES, Format, Place};

pub const OWN_RULES: OwnRules = OwnRules { at_start, on_read };

const OWN_FILE: &str = ".github/copilot-instructions.md";
/// Each rule folder, with the ending of the files that count there. Their imports are not followed.
const RULE_FOLDERS: [(Format, &str, &str); 2] = [
    (Format::Claude, ".claude/rules", ".md"),
    (Format::Copilot, ".github/instructions", ".instructions.md"),
];
const REACH: Reach = Reach { spelling: Spelling::Punctuated, hops: 8 };

fn at_start(launch: &Launch<'_>) -> Vec<Loaded> {
    let mut paths = launch.named(&FOLDER_FILES);
    paths.extend(Some(launch.project.path(OWN_FILE)).filter(|path| launch.exists(path)));
    let in_folders =
        RULE_FOLDERS.iter().flat_map(|(_, folder, ending)| launch.always_in(folder, ending));
    let in_folders = in_folders.filter(|path| is_for_every_agent(path)).map(Loaded::whole);
    with_imports(paths).into_iter().chain(in_folders).collect()
}

fn on_read(launch: &Launch<'_>, place: Place<'_>) -> Vec<Loaded> {
    let owner = launch.project.path(place.owner);
    if place.format == Format::Unconditional {
        return with_imports(FOLDER_FILES.map(|name| owner.join(name)).into());
    }
    let holds_it = |(format, _, ending): &&(Format, &str, &str)| {
        *format == place.format && place.owner.is_empty() && place.inside.ends_with(ending)
    };
    let paths = RULE_FOLDERS
        .iter()
        .filter(holds_it)
        .map(|(_, folder, _)| owner.join(folder).join(place.inside));
    paths.filter(|path| is_for_every_agent(path)).map(Loaded::whole).collect()
}

/// Copilot follows no import in a `GEMINI.md`.
fn with_imports(paths: Vec<PathBuf>) -> Vec<Loaded> {
    let (plain, importing): (Vec<_>, _) =
        paths.into_iter().partition(|it| it.ends_with("GEMINI.md"));
    Loaded::with_imports(importing, REACH)
        .into_iter()
        .chain(plain.into_iter().map(Loaded::whole))
        .collect()
}

fn is_for_every_agent(path: &Path) -> bool {
    FrontMatter::split(&body::text_at(path)).0.list("excludeAgent").is_empty()
}
