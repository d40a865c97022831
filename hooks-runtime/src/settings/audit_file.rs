//! An audit file: a list of checks, each a shell command or a built-in.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::check::{Builtin, Check, CheckKind, Method};
use super::document::{self, Document};
use super::timeout::Timeout;
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::problem::{Problem, Result};
use crate::project::Project;

pub const AUDIT_FILE: &str = "checks/audit-checks.yaml";

#[derive(Debug, Clone, PartialEq)]
pub struct AuditFile {
    pub checks: Vec<Check>,
    pub warnings: Vec<Problem>,
}

#[derive(Deserialize)]
struct Written {
    #[serde(default)]
    checks: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default)]
    name: String,
    command: Option<String>,
    builtin: Option<String>,
    validator: Option<String>,
    fail_message: Option<String>,
    cwd: Option<String>,
    timeout: Option<Timeout>,
    #[serde(default = "critical_by_default")]
    critical: bool,
    #[serde(default)]
    optional: bool,
    limit: Option<u64>,
    #[serde(default)]
    exclude: Vec<String>,
    /// This and the next are notes for people.
    #[serde(rename = "description")]
    _description: Option<IgnoredAny>,
    #[serde(rename = "phase")]
    _phase: Option<IgnoredAny>,
}

fn critical_by_default() -> bool {
    true
}

/// The path of the audit file: the configured one, else [`AUDIT_FILE`].
pub fn locate(environment: &Environment, project: &Project, configured: Option<&str>) -> PathBuf {
    match configured.filter(|path| !path.trim().is_empty()) {
        Some(path) => environment.resolve(&project.root, path),
        None => project.path(AUDIT_FILE),
    }
}

impl AuditFile {
    /// Reads the audit file at `path`, or returns `None` if it is absent.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        files::read_text(path)?.map(|text| Self::parse(path, &text)).transpose()
    }

    pub fn require(path: &Path) -> Result<Self> {
        Self::read(path)?.ok_or_else(|| {
            let next_step = if path.ends_with(AUDIT_FILE) {
                "Restore it, or run `ghost-setup upgrade`, which finds one that the Python harness kept \
                 elsewhere. `ghost-setup upgrade --level 4` writes the default file."
            } else {
                "Correct the path."
            };
            Problem::in_file(path, "the audit file is missing", next_step)
        })
    }

    /// Parses the text of an audit file. `path` only names the file in messages.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        document::read_yaml(path, text, Self::from_document)
    }

    pub fn critical_checks(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.kind == CheckKind::CriticalAudit)
    }

    fn from_document(document: &Document) -> Result<Self> {
        let written: Written = document.read()?;
        // A blank file or a misspelt `checks` must not turn into an audit that always passes.
        let has_other_keys = document.keys().any(|key| key != "checks");
        if document.is_blank() || (written.checks.is_empty() && has_other_keys) {
            return Err(document.missing_key(&[], "checks", "List the checks under that key."));
        }

        let mut checks = Vec::new();
        for (index, entry) in written.checks.into_iter().enumerate() {
            checks.push(entry.into_check(document, index)?);
        }
        Ok(Self { checks, warnings: document.take_warnings() })
    }
}

impl Entry {
    fn into_check(self, document: &Document, index: usize) -> Result<Check> {
        let at = ["checks", &index.to_string()];
        let next_step = "Give the check either a `command` or a `builtin`.";
        let method = match (&self.command, &self.builtin) {
            (Some(_), None) => Method::Command,
            (None, Some(name)) => Method::Builtin(Builtin {
                name: name.trim().to_owned(),
                limit: self.limit,
                exclude: self.exclude,
            }),
            (None, None) => return Err(document.missing_key(&at, "command", next_step)),
            (Some(_), Some(_)) => return Err(document.problem(&at, "it has both", next_step)),
        };
        Timeout::verify(self.timeout.as_ref(), document, &["checks"], index);

        let name = if self.name.is_empty() {
            self.builtin.unwrap_or_else(|| "unnamed".to_owned())
        } else {
            self.name
        };
        Ok(Check {
            kind: if self.critical { CheckKind::CriticalAudit } else { CheckKind::Audit },
            method,
            name,
            command: self.command.unwrap_or_default(),
            validator: self.validator,
            optional: self.optional,
            fail_message: self.fail_message,
            cwd: self.cwd,
            timeout: self.timeout,
            paths: Vec::new(),
            active: true,
        })
    }
}
