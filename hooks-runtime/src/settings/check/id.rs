//! How outcomes, objections and the journal name a check.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Check, CheckKind};

/// What an outcome or an objection is about.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct CheckId {
    pub source: Source,
    pub name: String,
    /// What follows the name in a message, such as ` in ../other-checkout`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub qualifier: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Check(CheckKind),
    Guard,
    Rule,
    Criterion,
    /// The completion block in the agent's last reply.
    Completion,
}

impl CheckId {
    pub fn new(source: Source, name: impl Into<String>) -> Self {
        Self { source, name: name.into(), qualifier: String::new() }
    }

    pub fn of(check: &Check) -> Self {
        Self::new(Source::Check(check.kind), &check.name)
    }

    pub fn qualified(self, qualifier: &str) -> Self {
        Self { qualifier: qualifier.to_owned(), ..self }
    }
}

impl fmt::Display for CheckId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}", self.name, self.qualifier)
    }
}
