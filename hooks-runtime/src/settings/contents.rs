//! Everything in a store, as records that can be listed or put into a database.

use std::path::Path;

use serde::Serialize;

use super::backlog::{Handoff, Task};
use super::check::Check;
use super::keys::{self, Settings};
use super::model::{Config, Rule, RuleSource};
use super::yaml::backlog_file::{self, BacklogFile};
use crate::base::problem::Result;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Contents {
    pub rules: Vec<StoredRule>,
    pub checks: Vec<StoredCheck>,
    pub settings: Settings,
    pub tasks: Vec<Task>,
    /// The handoffs, newest first.
    pub handoffs: Vec<Handoff>,
}

impl Contents {
    /// The rules, checks and settings of `config`. A rule in a file stays a reference to it.
    pub fn of_config(config: &Config) -> Self {
        let tier2 = config.tier2.iter().map(|entry| StoredRule {
            tier: 2,
            triggers: entry.triggers.clone(),
            paths: entry.paths.clone(),
            ..StoredRule::from(&entry.rule)
        });
        let checks = config.checks.iter().cloned();
        Self {
            rules: config.tier1.iter().map(StoredRule::from).chain(tier2).collect(),
            checks: checks.map(|check| StoredCheck { check, active: true }).collect(),
            settings: keys::flatten(config),
            ..Self::default()
        }
    }

    /// Adds the tasks and handoffs in the text of a `backlog.json`.
    pub fn with_backlog(self, path: &Path, text: &str) -> Result<Self> {
        let BacklogFile { tasks, handoffs, .. } = BacklogFile::parse(path, text)?;
        Ok(Self { tasks, handoffs, ..self })
    }

    /// The text of a `backlog.json` with these tasks and handoffs, in the place of its `earlier` text.
    pub fn backlog_text(&self, path: &Path, earlier: &str) -> Result<String> {
        backlog_file::rewritten(path, earlier, &self.tasks, &self.handoffs)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct StoredCheck {
    #[serde(flatten)]
    pub check: Check,
    pub active: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum RuleKind {
    Text,
    File,
    Generated,
    Checks,
    Backlog,
}

impl RuleKind {
    pub const ALL: [Self; 5] =
        [Self::Text, Self::File, Self::Generated, Self::Checks, Self::Backlog];

    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::File => "file",
            Self::Generated => "generated",
            Self::Checks => "checks",
            Self::Backlog => "backlog",
        }
    }

    pub fn is_built_in(self) -> bool {
        matches!(self, Self::Checks | Self::Backlog)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct StoredRule {
    pub name: String,
    pub tier: i64,
    #[serde(rename = "type")]
    pub kind: RuleKind,
    /// Tier 1 text rules of one category are read as one file, named after it.
    pub category: String,
    pub description: String,
    /// The file of a `file` rule, or the command of a `generated` one.
    pub source: String,
    /// The text of a `text` rule.
    pub content: String,
    pub triggers: Vec<String>,
    pub paths: Vec<String>,
    pub active: bool,
}

impl StoredRule {
    pub const DEFAULT_CATEGORY: &str = "general";

    /// An active tier 1 rule with no text or source yet.
    pub fn new(name: &str, kind: RuleKind) -> Self {
        Self {
            name: name.to_owned(),
            tier: 1,
            kind,
            category: Self::DEFAULT_CATEGORY.to_owned(),
            description: String::new(),
            source: String::new(),
            content: String::new(),
            triggers: Vec::new(),
            paths: Vec::new(),
            active: true,
        }
    }

    pub fn rule(&self) -> Rule {
        let source = match self.kind {
            RuleKind::Text => RuleSource::Text(self.content.clone()),
            RuleKind::File => RuleSource::File(self.source.clone()),
            RuleKind::Generated => RuleSource::Generated(self.source.clone()),
            RuleKind::Checks => RuleSource::Checks,
            RuleKind::Backlog => RuleSource::Backlog,
        };
        Rule { name: self.name.clone(), description: self.description.clone(), source }
    }
}

/// A text rule gets its name as its category, so that its tier 1 file keeps that name.
impl From<&Rule> for StoredRule {
    fn from(rule: &Rule) -> Self {
        let of =
            |kind| Self { description: rule.description.clone(), ..Self::new(&rule.name, kind) };
        match rule.source.clone() {
            RuleSource::Text(content) => {
                Self { content, category: rule.name.clone(), ..of(RuleKind::Text) }
            }
            RuleSource::File(source) => Self { source, ..of(RuleKind::File) },
            RuleSource::Generated(source) => Self { source, ..of(RuleKind::Generated) },
            RuleSource::Checks => of(RuleKind::Checks),
            RuleSource::Backlog => of(RuleKind::Backlog),
        }
    }
}
