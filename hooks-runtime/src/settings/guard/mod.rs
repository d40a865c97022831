//! A guard as it is written in the config.

mod matcher;
mod verify;

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use matcher::Matcher;
pub(super) use verify::read_all;

use crate::base::text;

pub const GUARDS: &str = "guards";

/// A hard rule. It has exactly one of `command`, `edit`, `read`, `text` and `tool`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Guard {
    /// What messages call this guard.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// A command as one would type it. `a|b` gives alternatives, and `*` is a wildcard within a word.
    /// In a list, one that begins with `!` is an exception.
    #[serde(skip_serializing_if = "Texts::is_empty")]
    pub command: Texts,
    /// Globs of files that must not be changed.
    #[serde(skip_serializing_if = "Texts::is_empty")]
    pub edit: Texts,
    /// Globs of files that must not be read.
    #[serde(skip_serializing_if = "Texts::is_empty")]
    pub read: Texts,
    /// A regex that no added line may match.
    #[serde(skip_serializing_if = "Texts::is_empty")]
    pub text: Texts,
    /// The name of a tool, in which `*` is a wildcard.
    #[serde(skip_serializing_if = "Texts::is_empty")]
    pub tool: Texts,
    /// Globs of the files to which `text` applies. Without them, it applies to all.
    #[serde(skip_serializing_if = "Texts::is_empty")]
    pub paths: Texts,
    /// What happens to a call that matches.
    pub action: Action,
    /// Why, and what to do instead. The model is given this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// It applies only on these git branches. `*` is a wildcard.
    #[serde(skip_serializing_if = "Texts::is_empty")]
    pub on_branch: Texts,
    /// It applies only until these proofs have passed on the present files.
    #[serde(skip_serializing_if = "Texts::is_empty")]
    pub unless_proven: Texts,
    /// Examples that it must match. One that it does not match is reported.
    #[serde(skip_serializing_if = "Texts::is_empty")]
    pub blocks: Texts,
    /// Examples that it must not match.
    #[serde(skip_serializing_if = "Texts::is_empty")]
    pub allows: Texts,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    /// Let the call through, and remind the model.
    Warn,
    /// Let the user decide. Where the client cannot ask, the call is denied.
    Ask,
    /// Refuse the call.
    #[default]
    Deny,
}

/// One text, or a list of them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "OneOrMany", into = "OneOrMany")]
pub struct Texts(pub Vec<String>);

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected text or a list of texts; put quotes around text that holds `: `"
)]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

impl From<OneOrMany> for Texts {
    fn from(written: OneOrMany) -> Self {
        match written {
            OneOrMany::One(text) => Self(vec![text]),
            OneOrMany::Many(texts) => Self(texts),
        }
    }
}

impl From<Texts> for OneOrMany {
    fn from(Texts(texts): Texts) -> Self {
        <[String; 1]>::try_from(texts).map_or_else(Self::Many, |[text]| Self::One(text))
    }
}

impl Texts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Each text in backticks, for a message.
impl fmt::Display for Texts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let listed = |texts: Vec<&str>| {
            let quoted = texts.iter().map(|it| format!("`{}`", text::shortened(it, 200)));
            text::some_of(&Vec::from_iter(quoted), 8)
        };
        let exceptions = Vec::from_iter(self.0.iter().filter_map(|it| it.strip_prefix('!')));
        let others =
            Vec::from_iter(self.0.iter().map(String::as_str).filter(|it| !it.starts_with('!')));
        if exceptions.is_empty() || others.is_empty() {
            formatter.write_str(&listed(self.0.iter().map(String::as_str).collect()))
        } else {
            write!(formatter, "{} (except {})", listed(others), listed(exceptions))
        }
    }
}

impl Action {
    pub fn name(self) -> &'static str {
        ["warn", "ask", "deny"][self as usize]
    }
}

impl Guard {
    /// Each kind of guard that this one has a pattern for, by its key.
    fn kinds(&self) -> impl Iterator<Item = (&'static str, &Texts)> {
        let Self { command, edit, read, text, tool, .. } = self;
        let kinds =
            [("command", command), ("edit", edit), ("read", read), ("text", text), ("tool", tool)];
        kinds.into_iter().filter(|(_, patterns)| !patterns.is_empty())
    }

    pub fn kind(&self) -> &'static str {
        self.kinds().next().map_or("", |(key, _)| key)
    }

    /// Its name, or else its pattern.
    pub fn label(&self) -> String {
        let pattern = || self.kinds().next().map(|(_, it)| it.0.join(", ")).unwrap_or_default();
        text::printable(&self.name.clone().unwrap_or_else(pattern))
    }

    /// What it applies to, as the subject of a sentence.
    pub fn subject(&self) -> String {
        let Some((kind, patterns)) = self.kinds().next() else { return String::new() };
        let subject = match kind {
            "edit" => format!("changing {patterns}"),
            "read" => format!("reading {patterns}"),
            "text" if self.paths.is_empty() => format!("adding a line that matches {patterns}"),
            "text" => format!("adding a line that matches {patterns} to {}", self.paths),
            "tool" => format!("the tool {patterns}"),
            _ => patterns.to_string(),
        };
        self.name
            .iter()
            .fold(subject, |subject, name| format!("{subject} ({})", text::printable(name)))
    }

    /// When it applies, as words that follow a verb. They are empty for a guard that always does.
    pub fn conditions(&self) -> String {
        let Self { on_branch, unless_proven, .. } = self;
        let branch = (!on_branch.is_empty()).then(|| format!(" on the branch {on_branch}"));
        let proof = (!unless_proven.is_empty())
            .then(|| format!(" until {unless_proven} has passed on the present files"));
        branch.into_iter().chain(proof).collect()
    }
}

/// What the user has forbidden in one session. It is enforced for as long as its constraint stands.
#[derive(Debug, Clone, PartialEq)]
pub struct Prohibition {
    pub constraint: String,
    pub guard: Guard,
}
