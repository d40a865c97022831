//! Tells when a rule applies, from its file's place and front matter.

use super::front_matter::FrontMatter;
use super::spelling;
use crate::patterns::globs;

/// The files that apply to the folder that they are in.
pub const FOLDER_FILES: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"];
/// Forms of those that are personal, or that one agent prefers.
const VARIANTS: [&str; 2] = [OVERRIDE_FILE, "CLAUDE.local.md"];
pub const OVERRIDE_FILE: &str = "AGENTS.override.md";
/// Each tool's place for rules, which is a folder or a single file.
pub const PLACES: [(&str, Format); 13] = [
    (".claude/rules", Format::Claude),
    (".cursor/rules", Format::Cursor),
    (".cursorrules", Format::Unconditional),
    (".github/copilot-instructions.md", Format::Unconditional),
    (".github/instructions", Format::Copilot),
    (".devin/rules", Format::Windsurf),
    (".windsurf/rules", Format::Windsurf),
    (".windsurfrules", Format::Unconditional),
    (".clinerules", Format::Cline),
    (".kiro/steering", Format::General),
    ("QWEN.md", Format::Unconditional),
    (".qwen/rules", Format::General),
    (".kilo/rules", Format::Unconditional),
];
/// Only the files with this ending count in `.github/instructions`.
pub const COPILOT_ENDING: &str = ".instructions.md";
const GLOB_KEYS: [&str; 5] = ["globs", "paths", "applyTo", "fileMatchPattern", "glob"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Applies {
    Always,
    /// To the files that these globs cover, from the project's root.
    ToPaths(Vec<String>),
    OnRequest,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// The tools load the file whatever its front matter says.
    Unconditional,
    Claude,
    Cursor,
    Copilot,
    Windsurf,
    Cline,
    /// Any tool's keys count, and a file without them always applies.
    General,
}

/// How a tool's own key, such as `trigger` or `alwaysApply`, says that the rule is applied.
enum Mode {
    Unstated,
    /// `alwaysApply` is true, and then the globs are not even read.
    AlwaysApply,
    Named(String),
}

/// Where a rule file lies.
#[derive(Debug, Clone, Copy)]
pub struct Place<'a> {
    pub format: Format,
    /// The folder that the rule is about, with a closing `/`. It is empty for the project's root.
    pub owner: &'a str,
    /// The file's path below the tool's folder.
    pub inside: &'a str,
}

impl<'a> Place<'a> {
    /// `name` is relative to the project's root.
    pub fn of(name: &'a str) -> Self {
        if let Some(place) = Self::in_tools_place(name) {
            return place;
        }

        let (folder, file) = name.split_at(name.rfind('/').map_or(0, |at| at + 1));
        if FOLDER_FILES.contains(&file) || VARIANTS.contains(&file) {
            let above = folder.strip_suffix(".claude/").or(folder.strip_suffix(".gemini/"));
            Self { format: Format::Unconditional, owner: above.unwrap_or(folder), inside: file }
        } else if file.ends_with(".mdc") {
            let owner = folder.strip_suffix(".cursor/").unwrap_or("");
            Self { format: Format::Cursor, owner, inside: file }
        } else {
            Self { format: Format::General, owner: "", inside: file }
        }
    }

    fn in_tools_place(name: &'a str) -> Option<Self> {
        for (place, format) in PLACES {
            for (at, _) in name.match_indices(place) {
                let owner = &name[..at];
                let rest = &name[at + place.len()..];
                let begins_name = owner.is_empty() || owner.ends_with('/');
                let ends_name = rest.is_empty() || rest.starts_with('/');
                if begins_name && ends_name {
                    return Some(Self {
                        format,
                        owner,
                        inside: rest.strip_prefix('/').unwrap_or(rest),
                    });
                }
            }
        }
        None
    }

    /// Teams link one tool's folder to another's. The files keep the format of the one that `real` is in.
    pub fn of_link(name: &'a str, real: &str) -> Self {
        let place = Self::of(name);
        let format = Place::of(real).format;
        let is_telling = ![Format::Unconditional, Format::General].contains(&format);
        if is_telling && place.format != Format::Unconditional {
            Self { format, ..place }
        } else {
            place
        }
    }

    /// The error says what cannot be understood.
    pub fn applies(self, front_matter: &FrontMatter<'_>) -> Result<Applies, String> {
        Ok(match self.within_owner(front_matter)? {
            Applies::Always if !self.owner.is_empty() => {
                Applies::ToPaths(vec![globs::literal(self.owner) + "**"])
            }
            Applies::ToPaths(globs) => {
                Applies::ToPaths(globs.iter().map(|glob| self.glob_from_root(glob)).collect())
            }
            applies => applies,
        })
    }

    /// The rules of a package give their globs from that package, or else from the root.
    fn glob_from_root(self, written: &str) -> String {
        let (mark, glob) = match written.strip_prefix('!') {
            Some(glob) => ("!", glob),
            None => ("", written),
        };
        let plain = glob.trim_start_matches("./").trim_start_matches('/');
        if plain.starts_with(self.owner) {
            return written.to_owned();
        }

        let owner = globs::literal(self.owner);
        if glob.trim_end_matches('/').contains('/') {
            format!("{mark}{owner}{plain}")
        } else {
            format!("{mark}{owner}**/{plain}")
        }
    }

    fn within_owner(self, front_matter: &FrontMatter<'_>) -> Result<Applies, String> {
        if self.format == Format::Unconditional {
            return Ok(Applies::Always);
        }
        if is_only_for_reviews(front_matter) {
            return Ok(Applies::OnRequest);
        }
        if front_matter.is_unclosed {
            return Err("its front matter has no closing `---` line".to_owned());
        }

        let items = self.format.listed_globs(front_matter);
        let mode = match self.format.mode(front_matter, &items)? {
            Mode::AlwaysApply => return Ok(Applies::Always),
            Mode::Named(mode) => Some(mode),
            Mode::Unstated => None,
        };
        let mut globs = Vec::new();
        for item in &items {
            globs.extend(spelling::globs(item)?);
        }

        match mode.as_deref() {
            Some("always" | "always_on") => Ok(Applies::Always),
            Some("manual" | "auto" | "model_decision") => Ok(Applies::OnRequest),
            None if globs.is_empty() && self.waits_for_request(front_matter) => {
                Ok(Applies::OnRequest)
            }
            None if globs.iter().all(|glob| self.format.takes_for_always(glob)) => {
                Ok(Applies::Always)
            }
            Some("glob" | "filematch") if globs.is_empty() => {
                Err("it is meant for certain files, and names none".to_owned())
            }
            None | Some("glob" | "filematch") => Ok(Applies::ToPaths(globs)),
            Some(other) => Err(format!("`{other}` is not a known way to apply a rule")),
        }
    }

    /// Whether a rule without a mode or globs is loaded only when it is asked for.
    fn waits_for_request(self, front_matter: &FrontMatter<'_>) -> bool {
        match self.format {
            Format::Cursor => true,
            Format::Windsurf => !front_matter.text("description").is_empty(),
            Format::Cline => self.inside.starts_with("workflows/"),
            _ => false,
        }
    }
}

impl Format {
    fn listed_globs(self, front_matter: &FrontMatter<'_>) -> Vec<String> {
        match self {
            Self::Claude => front_matter.list("paths"),
            Self::Copilot => front_matter.list("applyTo"),
            _ => GLOB_KEYS.iter().flat_map(|key| front_matter.list(key)).collect(),
        }
    }

    fn mode(self, front_matter: &FrontMatter<'_>, globs: &[String]) -> Result<Mode, String> {
        if matches!(self, Self::Claude | Self::Copilot) {
            return Ok(Mode::Unstated);
        }
        if let Some(mode) = front_matter.word("trigger").or_else(|| front_matter.word("inclusion"))
        {
            return Ok(Mode::Named(mode));
        }
        match front_matter.word("alwaysApply").as_deref() {
            Some("true" | "yes" | "on") => Ok(Mode::AlwaysApply),
            Some("false" | "no" | "off") if globs.is_empty() => {
                Ok(Mode::Named("manual".to_owned()))
            }
            None | Some("false" | "no" | "off") => Ok(Mode::Unstated),
            Some(other) => Err(format!("`alwaysApply` is `{other}`, and not true or false")),
        }
    }

    /// Whether the tool loads a rule with this glob at the start, as it does one without any.
    fn takes_for_always(self, glob: &str) -> bool {
        match self {
            Self::Claude => glob == "**",
            Self::Copilot => ["**", "**/*", "*"].contains(&glob),
            _ => false,
        }
    }
}

fn is_only_for_reviews(front_matter: &FrontMatter<'_>) -> bool {
    let excluded = front_matter.list("excludeAgent");
    excluded.iter().any(|agent| agent == "coding-agent" || agent == "cloud-agent")
}
