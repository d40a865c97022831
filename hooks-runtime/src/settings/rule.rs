//! The one definition of a rule.

use serde::{Serialize, Serializer};

/// A text that the agent must read.
#[derive(Debug, Clone, PartialEq)]
pub struct Rule {
    pub name: String,
    pub tier: Tier,
    pub source: RuleSource,
    /// Tier 1 text rules of one category are read as one file, named after it.
    pub category: String,
    pub description: String,
    /// Words in a tool call that call for a tier 2 rule.
    pub triggers: Vec<String>,
    /// Globs, relative to the project's root, for edits that call for a tier 2 rule.
    pub paths: Vec<String>,
    /// A rule that is not active is kept, and never read.
    pub active: bool,
    pub unused: UnusedColumns,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tier {
    /// Read at every start.
    One,
    /// Read when a tool call first needs it.
    Two,
    /// A database may hold any number. Such a rule is listed, so that it can be corrected, and never read.
    Invalid(i64),
}

#[derive(Debug, Clone, PartialEq)]
pub enum RuleSource {
    /// A path as configured, relative to the project's root.
    File(String),
    /// A command whose output is the text.
    Generated(String),
    /// The report of the startup checks.
    Checks,
    /// Active tasks and the last handoff.
    Backlog,
    /// Text kept in the store itself.
    Text(String),
}

/// What a database row that was edited by hand holds in a column for which its type has no use. It has no
/// effect, but it is listed, and survives a change of the rule's other fields.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct UnusedColumns {
    pub source: String,
    pub content: String,
}

impl Rule {
    pub const DEFAULT_CATEGORY: &str = "general";

    /// An active tier 1 rule.
    pub fn new(name: impl Into<String>, source: RuleSource) -> Self {
        Self {
            name: name.into(),
            tier: Tier::One,
            source,
            category: Self::DEFAULT_CATEGORY.to_owned(),
            description: String::new(),
            triggers: Vec::new(),
            paths: Vec::new(),
            active: true,
            unused: UnusedColumns::default(),
        }
    }

    pub fn is_triggered(&self) -> bool {
        !self.triggers.is_empty() || !self.paths.is_empty()
    }

    /// The `source` that a store writes: the rule's file or command.
    pub fn written_source(&self) -> &str {
        match &self.source {
            RuleSource::File(source) | RuleSource::Generated(source) => source,
            RuleSource::Checks | RuleSource::Backlog | RuleSource::Text(_) => &self.unused.source,
        }
    }

    /// The `content` that a database writes: the rule's own text.
    pub fn written_content(&self) -> &str {
        self.source.text().unwrap_or(&self.unused.content)
    }
}

impl Tier {
    pub fn from_number(number: i64) -> Self {
        match number {
            1 => Self::One,
            2 => Self::Two,
            _ => Self::Invalid(number),
        }
    }

    pub fn number(self) -> i64 {
        match self {
            Self::One => 1,
            Self::Two => 2,
            Self::Invalid(number) => number,
        }
    }
}

impl RuleSource {
    /// The `type` that a store writes.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::File(_) => "file",
            Self::Generated(_) => "generated",
            Self::Checks => "checks",
            Self::Backlog => "backlog",
            Self::Text(_) => "text",
        }
    }

    pub fn is_built_in(&self) -> bool {
        matches!(self, Self::Checks | Self::Backlog)
    }

    pub fn file(&self) -> Option<&str> {
        match self {
            Self::File(name) => Some(name),
            _ => None,
        }
    }

    /// The text, if the store itself keeps it.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

/// A rule as `rule list --json` prints it. Install records hold digests of this form, so it must not change.
#[derive(Serialize)]
struct Written<'a> {
    name: &'a str,
    tier: i64,
    #[serde(rename = "type")]
    type_name: &'a str,
    category: &'a str,
    description: &'a str,
    source: &'a str,
    content: &'a str,
    triggers: &'a [String],
    paths: &'a [String],
    active: bool,
}

impl Serialize for Rule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let written = Written {
            name: &self.name,
            tier: self.tier.number(),
            type_name: self.source.type_name(),
            category: &self.category,
            description: &self.description,
            source: self.written_source(),
            content: self.written_content(),
            triggers: &self.triggers,
            paths: &self.paths,
            active: self.active,
        };
        written.serialize(serializer)
    }
}
