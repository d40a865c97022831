//! One thing in a branch that needs a person's eye.

use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Finding {
    pub weight: Weight,
    pub kind: Kind,
    /// Relative to the project.
    pub file: Option<String>,
    pub line: Option<usize>,
    pub text: String,
    /// What to run about it.
    pub command: Option<String>,
}

/// The gravest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Weight {
    /// The branch is not proven.
    Fault,
    Review,
    /// It does not lower the verdict.
    Note,
}

/// In the order in which they are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Secret,
    SwitchedOff,
    GuardedLine,
    LostWork,
    ChangedTest,
    Unchecked,
    NoBaseConfig,
    Settings,
    GuardedFile,
    EditedDependency,
    Intent,
    Uncommitted,
    Uncovered,
    /// The verdict has its own reason for this, which names the proofs.
    NotRun,
}

impl Kind {
    /// Its part in the line that follows the verdict.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Secret => "it adds a secret",
            Self::SwitchedOff => "it switches a test off",
            Self::GuardedLine => "it adds a line that a guard forbids",
            Self::LostWork => "uncommitted work is gone",
            Self::ChangedTest => "it passes only with changed tests",
            Self::Unchecked => "a pass is not checked against the base's tests",
            Self::NoBaseConfig => "the base has no config to judge it by",
            Self::Settings => "it changes its own rules or settings",
            Self::GuardedFile => "it changes a guarded file",
            Self::EditedDependency => "the proofs rest on an edit that git ignores",
            Self::Intent => "something that the user asked for is not proven",
            Self::Uncommitted => "some changes are not committed",
            Self::Uncovered => "no proof covers some of the changes",
            Self::NotRun => "a proof has not run",
        }
    }
}

impl Finding {
    pub fn new(weight: Weight, kind: Kind, text: impl Into<String>) -> Self {
        Self { weight, kind, file: None, line: None, text: text.into(), command: None }
    }

    pub fn at(self, file: &str, line: Option<usize>) -> Self {
        Self { file: Some(file.to_owned()), line, ..self }
    }

    pub fn with_command(self, command: Option<String>) -> Self {
        Self { command, ..self }
    }
}
