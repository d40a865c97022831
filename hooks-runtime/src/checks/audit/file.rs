//! An audit file: a list of checks, each a shell command or a built-in.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::base::environment::Environment;
use crate::base::files;
use crate::base::problem::{Problem, Result};
use crate::project::Project;
use crate::settings::Timeout;
use crate::settings::document::{self, Document};

pub const AUDIT_FILE: &str = "checks/audit-checks.yaml";

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct AuditFile {
    #[serde(default)]
    pub checks: Vec<AuditCheck>,
    #[serde(skip)]
    pub warnings: Vec<Problem>,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct AuditCheck {
    #[serde(default)]
    pub name: String,
    pub command: Option<String>,
    pub builtin: Option<String>,
    pub validator: Option<String>,
    pub fail_message: Option<String>,
    pub cwd: Option<String>,
    pub timeout: Option<Timeout>,
    #[serde(default = "critical_by_default")]
    pub critical: bool,
    #[serde(default)]
    pub optional: bool,
    /// The threshold of a built-in that compares a size.
    pub limit: Option<u64>,
    /// Globs of files that a built-in leaves out.
    #[serde(default)]
    pub exclude: Vec<String>,
    description: Option<IgnoredAny>,
    phase: Option<IgnoredAny>,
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
                 elsewhere. `ghost-setup upgrade --level 4` writes the stock file."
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

    fn from_document(document: &Document) -> Result<Self> {
        let mut file: Self = document.read()?;
        // A blank file or a misspelt `checks` must not turn into an audit that always passes.
        let has_other_keys = document.keys().any(|key| key != "checks");
        if document.is_blank() || (file.checks.is_empty() && has_other_keys) {
            return Err(document.missing_key(&[], "checks", "List the checks under that key."));
        }
        for (index, check) in file.checks.iter_mut().enumerate() {
            let at = ["checks", &index.to_string()];
            let next_step = "Give the check either a `command` or a `builtin`.";
            match (&check.command, &check.builtin) {
                (None, None) => return Err(document.missing_key(&at, "command", next_step)),
                (Some(_), Some(_)) => return Err(document.problem(&at, "it has both", next_step)),
                _ => {}
            }
            Timeout::verify(check.timeout.as_ref(), document, &["checks"], index);
            if check.name.is_empty() {
                check.name = check.builtin.as_deref().unwrap_or("unnamed").to_owned();
            }
        }
        Ok(Self { warnings: document.take_warnings(), ..file })
    }
}
