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
pub const PLACES: [(&str, Format); 12] = [
    (".claude/rules", Format::Claude),
    (".cursor/rules", Format::Cursor),
    (".cursorrules", Format::Unconditional),
    (".github/copilot-instructions.md", Format::Unconditional),
    (".github/instructions", Format::Copilot),
    (".windsurf/rules", Format::Windsurf),
    (".windsurfrules", Format::Unconditional),
    (".clinerules", Format::Cline),
    (".kiro/steering", Format::General),
    ("QWEN.md", Format::Unconditional),
    (".qwen/rules", Format::General),
    (".kilo/rules", Format::Unconditional),
];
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
        let in_tools_place = PLACES.iter().find_map(|(place, format)| {
            name.match_indices(place).find_map(|(at, _)| {
                let (owner, rest) = (&name[..at], &name[at + place.len()..]);
                let inside = rest.strip_prefix('/').or(rest.is_empty().then_some(""))?;
                let place = Self { format: *format, owner, inside };
                (owner.is_empty() || owner.ends_with('/')).then_some(place)
            })
        });
        let (folder, file) = name.split_at(name.rfind('/').map_or(0, |at| at + 1));
        let elsewhere = |format, owner| Self { format, owner, inside: file };
        match in_tools_place {
            Some(place) => place,
            None if FOLDER_FILES.contains(&file) || VARIANTS.contains(&file) => {
                let above = [".claude/", ".gemini/"].iter().find_map(|it| folder.strip_suffix(it));
                elsewhere(Format::Unconditional, above.unwrap_or(folder))
            }
            None if file.ends_with(".mdc") => {
                elsewhere(Format::Cursor, folder.strip_suffix(".cursor/").unwrap_or_default())
            }
            None => elsewhere(Format::General, ""),
        }
    }

    /// Teams link one tool's folder to another's. The files keep the format of the one that `real` is in.
    pub fn of_link(name: &'a str, real: &str) -> Self {
        let (place, format) = (Self::of(name), Place::of(real).format);
        let is_telling = ![Format::Unconditional, Format::General].contains(&format);
        if is_telling && place.format != Format::Unconditional {
            Self { format, ..place }
        } else {
            place
        }
    }

    /// The error says what cannot be understood.
    pub fn applies(self, front_matter: &FrontMatter<'_>) -> Result<Applies, String> {
        let owner = globs::literal(self.owner);
        let from_root = |glob: &String| {
            let (mark, glob) = glob.strip_prefix('!').map_or(("", glob.as_str()), |it| ("!", it));
            // The rules of a package give their globs from that package, or else from the root.
            match glob.trim_start_matches("./").trim_start_matches('/') {
                plain if plain.starts_with(self.owner) => format!("{mark}{glob}"),
                plain if glob.trim_end_matches('/').contains('/') => {
                    format!("{mark}{owner}{plain}")
                }
                plain => format!("{mark}{owner}**/{plain}"),
            }
        };
        Ok(match self.within_owner(front_matter)? {
            Applies::Always if !owner.is_empty() => Applies::ToPaths(vec![format!("{owner}**")]),
            Applies::ToPaths(globs) => Applies::ToPaths(globs.iter().map(from_root).collect()),
            applies => applies,
        })
    }

    fn within_owner(self, front_matter: &FrontMatter<'_>) -> Result<Applies, String> {
        let is_for_reviews = |it: &String| ["coding-agent", "cloud-agent"].contains(&it.as_str());
        let items = match self.format {
            Format::Unconditional => return Ok(Applies::Always),
            _ if front_matter.list("excludeAgent").iter().any(is_for_reviews) => {
                return Ok(Applies::OnRequest);
            }
            _ if front_matter.is_unclosed => {
                return Err("its front matter has no closing `---` line".to_owned());
            }
            Format::Claude => front_matter.list("paths"),
            Format::Copilot => front_matter.list("applyTo"),
            _ => GLOB_KEYS.iter().flat_map(|key| front_matter.list(key)).collect(),
        };
        let globs = items.iter().map(|item| spelling::globs(item)).collect::<Result<Vec<_>, _>>();
        let mode = ["trigger", "inclusion"].iter().find_map(|key| front_matter.word(key));
        let mode = match (self.format, mode, front_matter.word("alwaysApply").as_deref()) {
            (Format::Claude | Format::Copilot, ..) => None,
            (_, Some(mode), _) => Some(mode),
            (_, None, Some("true" | "yes" | "on")) => return Ok(Applies::Always),
            (_, None, Some("false" | "no" | "off")) if items.is_empty() => Some("manual".into()),
            (_, None, None | Some("false" | "no" | "off")) => None,
            (_, None, Some(other)) => {
                return Err(format!("`alwaysApply` is `{other}`, and not true or false"));
            }
        };
        let globs = globs?.concat();
        let covers_all = |glob: &String| match self.format {
            Format::Claude => glob == "**",
            Format::Copilot => ["**", "**/*", "*"].contains(&glob.as_str()),
            _ => false,
        };
        let is_asked_for = match self.format {
            Format::Cursor => true,
            Format::Windsurf => !front_matter.text("description").is_empty(),
            Format::Cline => self.inside.starts_with("workflows/"),
            _ => false,
        };
        match mode.as_deref() {
            Some("always" | "always_on") => Ok(Applies::Always),
            Some("manual" | "auto" | "model_decision") => Ok(Applies::OnRequest),
            None if globs.is_empty() && is_asked_for => Ok(Applies::OnRequest),
            None if globs.iter().all(covers_all) => Ok(Applies::Always),
            Some("glob" | "filematch") if globs.is_empty() => {
                Err("it is meant for certain files, and names none".to_owned())
            }
            None | Some("glob" | "filematch") => Ok(Applies::ToPaths(globs)),
            Some(other) => Err(format!("`{other}` is not a known way to apply a rule")),
        }
    }
}
