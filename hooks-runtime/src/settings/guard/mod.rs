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
    /// The guard's name in messages.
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
    /// Why, and what to do instead. The agent sees this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// It applies only on these git branches. `*` is a wildcard.
    #[serde(skip_serializing_if = "Texts::is_empty")]
    pub on_branch: Texts,
    /// It applies only until these proofs have passed on the current files.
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
    expecting = "expected text or a list of texts; put quotes around text that contains `: `"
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
        match <[String; 1]>::try_from(texts) {
            Ok([text]) => Self::One(text),
            Err(texts) => Self::Many(texts),
        }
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
        let mut exceptions = Vec::new();
        let mut others = Vec::new();
        for text in &self.0 {
            match text.strip_prefix('!') {
                Some(exception) => exceptions.push(exception),
                None => others.push(text.as_str()),
            }
        }

        if exceptions.is_empty() || others.is_empty() {
            formatter.write_str(&in_backticks(&self.0))
        } else {
            write!(formatter, "{} (except {})", in_backticks(&others), in_backticks(&exceptions))
        }
    }
}

fn in_backticks(texts: &[impl AsRef<str>]) -> String {
    let quoted: Vec<_> =
        texts.iter().map(|text| format!("`{}`", text::shortened(text.as_ref(), 200))).collect();
    text::some_of(&quoted, 8)
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Self::Warn => "warn",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}

/// What a guard looks at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Command,
    Edit,
    Read,
    Text,
    Tool,
}

impl Kind {
    /// The key under which such a guard has its patterns.
    pub fn key(self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::Edit => "edit",
            Self::Read => "read",
            Self::Text => "text",
            Self::Tool => "tool",
        }
    }

    pub fn is_of(self, guard: &Guard) -> bool {
        guard.kind() == self.key()
    }
}

impl Guard {
    /// Each kind of guard that this one has patterns for. A valid guard has one.
    fn kinds(&self) -> impl Iterator<Item = (Kind, &Texts)> {
        let kinds = [
            (Kind::Command, &self.command),
            (Kind::Edit, &self.edit),
            (Kind::Read, &self.read),
            (Kind::Text, &self.text),
            (Kind::Tool, &self.tool),
        ];
        kinds.into_iter().filter(|(_, patterns)| !patterns.is_empty())
    }

    /// The key that holds its patterns, or nothing if it has none.
    pub fn kind(&self) -> &'static str {
        self.kinds().next().map_or("", |(kind, _)| kind.key())
    }

    /// Its name, or else its pattern.
    pub fn label(&self) -> String {
        match (&self.name, self.kinds().next()) {
            (Some(name), _) => text::printable(name),
            (None, Some((_, patterns))) => text::printable(&patterns.0.join(", ")),
            (None, None) => String::new(),
        }
    }

    /// What it applies to, as the subject of a sentence.
    pub fn subject(&self) -> String {
        let Some((kind, patterns)) = self.kinds().next() else { return String::new() };
        let subject = match kind {
            Kind::Command => patterns.to_string(),
            Kind::Edit => format!("changing {patterns}"),
            Kind::Read => format!("reading {patterns}"),
            Kind::Text if self.paths.is_empty() => format!("adding a line that matches {patterns}"),
            Kind::Text => format!("adding a line that matches {patterns} to {}", self.paths),
            Kind::Tool => format!("the tool {patterns}"),
        };
        match &self.name {
            Some(name) => format!("{subject} ({})", text::printable(name)),
            None => subject,
        }
    }

    /// When it applies, as words that follow a verb. They are empty for a guard that always does.
    pub fn conditions(&self) -> String {
        let mut words = String::new();
        if !self.on_branch.is_empty() {
            words += &format!(" on the branch {}", self.on_branch);
        }
        if !self.unless_proven.is_empty() {
            words += &format!(" until {} has passed on the current files", self.unless_proven);
        }
        words
    }
}

/// What the user has forbidden in one session. It is enforced for as long as its constraint stands.
#[derive(Debug, Clone, PartialEq)]
pub struct Prohibition {
    pub constraint: String,
    pub guard: Guard,
}
