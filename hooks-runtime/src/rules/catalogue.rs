//! The rules of one session, as its start has chosen them. This is their part of the manifest.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::files::Stamp;
use crate::base::text;
use crate::patterns::{globs, words};
use crate::project::rule_files::body;
use crate::settings::Gates;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Catalogue {
    pub gates: Gates,
    pub tier1: Vec<RuleFile>,
    /// The index of the tier 2 rules. The rules themselves are in [`TIER2`], which most tool calls
    /// never need to read.
    pub tier2: Tier2Index,
    /// The tier 2 rules that the client adds by itself when it reads a file in these paths.
    pub loaded_on_read: Tier2Index,
    /// Some rules are left out because the client has them. They are in [`LOADED`].
    pub has_loaded_rules: bool,
    /// The lines of the start message that offer the rules on request.
    pub on_request: String,
    /// The names of all the imported files, one on each line.
    pub imported: String,
}

/// The file that holds the session's [`Tier2Rule`]s.
pub const TIER2: &str = "tier2.json";
/// The file that holds the session's [`LoadedRule`]s.
pub const LOADED: &str = "loaded.json";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RuleFile {
    /// The rule's name, reduced to one line.
    pub name: String,
    /// The canonical path of the file to read.
    pub path: PathBuf,
    pub description: String,
    /// Each start writes the text anew, as with the report of the checks. That is no change of the rule.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_regenerated: bool,
}

/// A rule that the client loaded at its start, and will not load again when the file changes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LoadedRule {
    pub file: RuleFile,
    pub stamp: Option<Stamp>,
    /// A digest of its body.
    pub version: String,
}

impl LoadedRule {
    pub fn as_it_is_now(file: RuleFile) -> Self {
        let stamp = Stamp::at(&file.path);
        Self { stamp, version: text::short_digest(body::of(&body::text_at(&file.path))), file }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tier2Rule {
    #[serde(flatten)]
    pub file: RuleFile,
    /// The text of a rule that has no file of its own. It is written to `file.path` when the rule
    /// is triggered.
    pub text: Option<String>,
}

/// What it takes to match a tool call against the tier 2 rules. Each field has one entry per rule, which
/// ends in [`END`]. A few strings parse far faster than hundreds of small objects, and this is read on
/// every tool call.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tier2Index {
    names: String,
    /// The trigger words, in lower case, with commas between them.
    triggers: String,
    /// The globs, with tabs between them.
    globs: String,
    file_names: String,
}

/// The one control character that JSON needs no escape for. Escapes would be half of a hook's computing.
const END: char = '\x7f';

impl Tier2Index {
    pub fn push(&mut self, file: &RuleFile, triggers: &[String], globs: &[String]) {
        // People write `deploy, release` for a list of two.
        let triggers: Vec<_> =
            triggers.iter().flat_map(|trigger| trigger.split(',')).map(str::to_lowercase).collect();

        self.names += &entry(&[&file.name], "");
        self.triggers += &entry(&triggers, ",");
        self.globs += &entry(globs, "\t");
        self.file_names += &entry(&[file_name(&file.path)], "");
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.split_terminator(END)
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// The names of the rules that have a trigger in `text`, which is in lower case.
    pub fn triggered_by(&self, text: &str) -> Vec<&str> {
        let sieve = words::Sieve::of(text);
        let bytes = self.triggers.as_bytes();

        let mut names = Vec::new();
        let mut start = 0;
        let mut rule_number = 0;
        for end in memchr::memchr2_iter(b',', END as u8, bytes) {
            if sieve.may_hold(&bytes[start..end]) && words::occurs(text, &self.triggers[start..end])
            {
                names.extend(self.names().nth(rule_number));
            }
            if bytes[end] == END as u8 {
                rule_number += 1;
            }
            start = end + 1;
        }
        names
    }

    pub fn has_globs(&self) -> bool {
        self.globs.bytes().any(|byte| byte != END as u8)
    }

    /// The names of the rules whose `paths` cover the file `name`.
    pub fn covering(&self, name: &str) -> Vec<&str> {
        let mut rules = Vec::new();
        for (rule, entry) in self.names().zip(self.globs.split_terminator(END)) {
            if !entry.is_empty() && globs::cover(&entry.split('\t').collect::<Vec<_>>(), name) {
                rules.push(rule);
            }
        }
        rules
    }

    /// Whether `path` may be a tier 2 rule's file. Only file names are compared, so only `false` is
    /// certain.
    pub fn may_hold(&self, path: &Path) -> bool {
        self.file_names.contains(&entry(&[file_name(path)], ""))
    }
}

/// One rule's part of a field of the index.
fn entry(items: &[impl AsRef<str>], separator: &str) -> String {
    let items: Vec<_> =
        items.iter().map(|item| text::one_line(item.as_ref()).replace(END, "")).collect();
    format!("{}{END}", items.join(separator))
}

/// The file in the session's folder that holds a rule's text. The position in the tier keeps names
/// apart that become alike once they are made safe.
pub fn generated_rule_name(tier: u8, position: usize, name: &str) -> String {
    format!("tier{tier}-{}-{}.md", position + 1, text::safe_name(name, "rule"))
}

pub fn is_generated_rule(name: &str) -> bool {
    let after_tier = name.strip_prefix("tier1-").or_else(|| name.strip_prefix("tier2-"));
    let parts = after_tier.and_then(|rest| rest.split_once('-'));
    parts.is_some_and(|(position, rest)| position.parse::<usize>().is_ok() && rest.ends_with(".md"))
}

fn file_name(path: &Path) -> String {
    path.file_name().map_or_else(String::new, |name| name.to_string_lossy().into_owned())
}
