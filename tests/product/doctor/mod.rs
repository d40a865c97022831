//! `ghost-setup doctor` names each cause of an inert install, and fixes what is ours.

// The replay needs `sh`, and most projects here need git.
#![cfg(unix)]

mod agents;
mod command;
mod entries;
mod live;
mod project;
mod proofs;
mod runtime;
mod undo;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Ran, SETUP, Sandbox, digests_under, run, write_at, write_script};

const CLAUDE: &str = ".claude/settings.json";
const CODEX: &str = ".codex/hooks.json";
const GEMINI: &str = ".gemini/settings.json";
const COPILOT: &str = ".github/hooks/ghost-setup.json";

pub struct Report {
    code: Option<i32>,
    json: Value,
}

impl Report {
    #[track_caller]
    pub fn of(ran: &Ran) -> Self {
        let report = Self { code: ran.code, json: ran.json() };
        assert_eq!(report.code, Some(if report.json["ok"] == true { 0 } else { 1 }));
        report
    }

    fn checks(&self) -> &[Value] {
        self.json["checks"].as_array().unwrap()
    }

    /// Asserts a finding whose message or fix holds `words`.
    #[track_caller]
    pub fn has(&self, id: &str, status: &str, words: &str) -> &Self {
        let found = self.checks().iter().any(|check| {
            check["id"] == id
                && check["status"] == status
                && (holds(&check["message"], words) || holds(&check["fix"], words))
        });
        assert!(found, "expected {status} {id} with {words:?} in {:#}", self.json);
        assert!(status != "fail" || self.code == Some(1));
        self
    }

    #[track_caller]
    pub fn lacks(&self, id: &str) -> &Self {
        assert!(self.checks().iter().all(|check| check["id"] != id), "{id} in {:#}", self.json);
        self
    }

    #[track_caller]
    pub fn passes(&self) -> &Self {
        assert_eq!(self.code, Some(0), "{:#}", self.json);
        self
    }
}

fn holds(field: &Value, words: &str) -> bool {
    field.as_str().is_some_and(|text| text.contains(words))
}

fn installed(platforms: &str) -> Sandbox {
    Sandbox::repository().installed(&["--platform", platforms, "--no-subfolders"])
}

#[track_caller]
fn doctor(sandbox: &Sandbox) -> Report {
    doctor_with(sandbox, &[], &[])
}

#[track_caller]
fn doctor_with(sandbox: &Sandbox, options: &[&str], variables: &[(&str, &Path)]) -> Report {
    let mut command = sandbox.command(SETUP);
    command.args(["doctor", "--json"]).args(options).envs(variables.iter().copied());
    Report::of(&run(&mut command, ""))
}

/// Asserts that `--fix` ends in a pass, and that the repair lasts.
#[track_caller]
fn assert_fixable(sandbox: &Sandbox) {
    doctor_with(sandbox, &["--fix"], &[]).passes();
    doctor(sandbox).passes().has("files", "ok", "");
}

/// The digest of every file in the project, the home and the temp folder.
pub fn snapshot(sandbox: &Sandbox) -> BTreeMap<PathBuf, String> {
    digests_under(&sandbox.base)
}
