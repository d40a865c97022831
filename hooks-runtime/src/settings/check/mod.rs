//! The one definition of a check. The loader makes one of each entry in `checks`, `proofs`, `cross_check`,
//! `stop.shutdown_steps` and the audit file, and of each `stop.require_*` key.

mod id;
pub mod written;

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::timeout::Timeout;
use crate::base::text;

pub use id::{CheckId, Source};

/// Something that judges the project.
#[derive(Debug, Clone, PartialEq)]
pub struct Check {
    pub kind: CheckKind,
    pub method: Method,
    pub name: String,
    /// A shell command. It is empty if the method needs none.
    pub command: String,
    /// What the command's output must look like.
    pub validator: Option<String>,
    /// A failure is only a warning.
    pub optional: bool,
    pub fail_message: Option<String>,
    /// The folder in which the command runs, relative to the project's root.
    pub cwd: Option<String>,
    pub timeout: Option<Timeout>,
    /// Globs of the files that the result depends on. Without any, it depends on all.
    pub paths: Vec<String>,
    /// A check that is not active is kept, and never run. Only a database can hold one.
    pub active: bool,
}

/// When a check is made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckKind {
    /// At the start of a session.
    Startup,
    /// At the first work in each of the model's contexts.
    Count,
    /// At a stop. It is the only kind whose pass is reused, for as long as its files stay the same.
    Proof,
    /// At each stop that follows a change.
    ShutdownStep,
    /// Likewise, if a `stop.require_*` key asks for it.
    Requirement,
    /// Whenever the audit runs, which a stop can require.
    CriticalAudit,
    /// Only when someone asks for the whole audit.
    Audit,
}

/// How a check comes to its result.
#[derive(Debug, Clone, PartialEq)]
pub enum Method {
    /// By the command's exit code and the validator.
    Command,
    /// By the number that the command prints.
    Count(ExpectedCount),
    Builtin(Builtin),
    /// By the turn that is ending, so only a stop can judge it.
    Requirement(Requirement),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExpectedCount {
    pub expected: i64,
    pub auto_heal: bool,
    pub heal_command: Option<String>,
}

/// One of our own checks, as an audit file asks for it.
#[derive(Debug, Clone, PartialEq)]
pub struct Builtin {
    pub name: String,
    /// The threshold of one that compares a size.
    pub limit: Option<u64>,
    /// Globs of files to leave out.
    pub exclude: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Requirement {
    SelfVerification,
    CleanRepos,
    Transcript,
    /// The proofs that are due, which are run together because one can change another's files.
    Proofs,
    SessionSummary,
    Audit,
    /// The criteria that are tied to proofs, and the completion check if the config requires one.
    Completion,
}

impl Check {
    /// One with nothing filled in yet.
    pub fn of_kind(kind: CheckKind) -> Self {
        Self {
            kind,
            method: Method::Command,
            name: String::new(),
            command: String::new(),
            validator: None,
            optional: false,
            fail_message: None,
            cwd: None,
            timeout: None,
            paths: Vec::new(),
            active: true,
        }
    }

    /// A `timeout` that cannot be used was reported when it was loaded.
    pub fn time_limit(&self) -> Duration {
        match self.timeout.as_ref().map(Timeout::duration) {
            Some(Ok(limit)) => limit,
            Some(Err(_)) | None => self.kind.usual_time_limit(),
        }
    }

    /// The command as one would type it in the project's root.
    pub fn command_line(&self) -> String {
        with_folder(&self.command, self.cwd.as_deref())
    }

    pub fn expected_count(&self) -> Option<&ExpectedCount> {
        match &self.method {
            Method::Count(count) => Some(count),
            _ => None,
        }
    }
}

/// This is also what the user approves, since the folder decides what a command does.
pub fn with_folder(command: &str, cwd: Option<&str>) -> String {
    match cwd.filter(|folder| !matches!(folder.trim(), "" | "." | "./")) {
        Some(folder) => format!("cd {} && {command}", text::shell_word(folder)),
        None => command.to_owned(),
    }
}

impl CheckKind {
    pub const fn usual_time_limit(self) -> Duration {
        match self {
            Self::Count => Duration::from_secs(10),
            Self::ShutdownStep => Duration::from_secs(15),
            Self::Startup | Self::Requirement | Self::CriticalAudit | Self::Audit => {
                Duration::from_secs(30)
            }
            Self::Proof => Duration::from_secs(10 * 60),
        }
    }
}

impl ExpectedCount {
    pub fn as_check(&self, name: String, command: String) -> Check {
        Check {
            name,
            command,
            method: Method::Count(self.clone()),
            ..Check::of_kind(CheckKind::Count)
        }
    }

    /// The command that is run when the count has drifted.
    pub fn automatic_heal(&self) -> Option<&str> {
        if self.auto_heal { self.heal_command.as_deref() } else { None }
    }
}

impl Requirement {
    pub fn as_check(self) -> Check {
        let name = match self {
            Self::SelfVerification => "Self-Verification",
            Self::CleanRepos => "Uncommitted files",
            Self::Transcript => "Transcript",
            Self::Proofs => "Proofs",
            Self::SessionSummary => "Session summary",
            Self::Audit => "Audit",
            Self::Completion => "Completion check",
        };
        Check {
            name: name.to_owned(),
            method: Method::Requirement(self),
            ..Check::of_kind(CheckKind::Requirement)
        }
    }

    /// Such a one is judged once, and the others in each checkout.
    pub fn is_about_session(self) -> bool {
        matches!(self, Self::Transcript | Self::SessionSummary | Self::Completion)
    }
}
