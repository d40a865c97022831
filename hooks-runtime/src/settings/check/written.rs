//! The forms in which checks are written in a config. The doc comments become the descriptions in the JSON
//! Schema.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Check, CheckKind, ExpectedCount, Method};
use crate::base::problem::Result;
use crate::settings::timeout::Timeout;

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckEntry {
    /// The check's name in reports.
    pub name: String,
    /// A shell command.
    pub command: String,
    /// `empty_output`, `not_empty`, `contains:T`, `equals:T`, `regex:P`, `min:N` or `exit_code`.
    pub validator: Option<String>,
    /// A failure is only a warning.
    #[serde(default)]
    pub optional: bool,
    /// The message to show when the check fails.
    pub fail_message: Option<String>,
    /// The folder in which the command runs, relative to the project's root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    /// How long it may run: a number of seconds, or a time such as `90s` or `10m`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout: Option<Timeout>,
}

/// A check whose pass is remembered for as long as the files that it depends on stay the same.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct ProofEntry {
    /// The proof's name in messages and for `ghost-runtime prove`.
    pub name: String,
    /// A shell command.
    pub command: String,
    /// Globs of the files that the result depends on, relative to the project's root. Without them,
    /// it depends on every file that git does not ignore.
    #[serde(default)]
    pub paths: Vec<String>,
    /// `exit_code` (the default), `empty_output`, `not_empty`, `contains:T`, `equals:T`, `regex:P`
    /// or `min:N`.
    pub validator: Option<String>,
    /// A failure is reported, and never keeps the agent from finishing.
    #[serde(default)]
    pub optional: bool,
    /// The message to show when the proof fails.
    pub fail_message: Option<String>,
    /// The folder in which the command runs, relative to the project's root.
    pub cwd: Option<String>,
    /// How long it may run: a number of seconds, or a time such as `90s` or `10m` (the default).
    pub timeout: Option<Timeout>,
}

/// A config keeps the name as a key, and has shorter forms too.
#[derive(Debug, Serialize, Deserialize)]
struct CountEntry {
    name: String,
    command: String,
    count: ExpectedCount,
}

pub fn startup_checks<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<Check>, D::Error> {
    let entries = Vec::<CheckEntry>::deserialize(list)?;
    Ok(entries.into_iter().map(|entry| entry.into_check(CheckKind::Startup)).collect())
}

pub fn shutdown_steps<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<Check>, D::Error> {
    let entries = Vec::<CheckEntry>::deserialize(list)?;
    Ok(entries.into_iter().map(|entry| entry.into_check(CheckKind::ShutdownStep)).collect())
}

pub fn proofs<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<Check>, D::Error> {
    let entries = Vec::<ProofEntry>::deserialize(list)?;
    Ok(entries.into_iter().map(Check::from).collect())
}

pub fn counts<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<Check>, D::Error> {
    let entries = Vec::<CountEntry>::deserialize(list)?;
    Ok(entries.into_iter().map(|entry| entry.count.as_check(entry.name, entry.command)).collect())
}

impl CheckEntry {
    fn into_check(self, kind: CheckKind) -> Check {
        let Self { name, command, validator, optional, fail_message, cwd, timeout } = self;
        Check {
            name,
            command,
            validator,
            optional,
            fail_message,
            cwd,
            timeout,
            ..Check::of_kind(kind)
        }
    }
}

impl From<ProofEntry> for Check {
    fn from(entry: ProofEntry) -> Self {
        let ProofEntry { name, command, paths, validator, optional, fail_message, cwd, timeout } =
            entry;
        Self {
            name,
            command,
            paths,
            validator,
            optional,
            fail_message,
            cwd,
            timeout,
            ..Self::of_kind(CheckKind::Proof)
        }
    }
}

/// A check is always given in the form of its kind.
impl Serialize for Check {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self {
            kind,
            method,
            name,
            command,
            paths,
            validator,
            optional,
            fail_message,
            cwd,
            timeout,
            active: _,
        } = self.clone();
        match (kind, method) {
            (_, Method::Count(count)) => CountEntry { name, command, count }.serialize(serializer),
            (CheckKind::Proof, _) => {
                ProofEntry { name, command, paths, validator, optional, fail_message, cwd, timeout }
                    .serialize(serializer)
            }
            _ => CheckEntry { name, command, validator, optional, fail_message, cwd, timeout }
                .serialize(serializer),
        }
    }
}
