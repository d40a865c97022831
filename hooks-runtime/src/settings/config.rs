//! The rules, checks and settings that are in effect. Every alternative spelling is already resolved.
//!
//! Apart from undo, a feature is off unless a key turns it on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::check::written::{self, CheckEntry};
use super::check::{Check, Requirement};
use super::guard::Guard;
use super::rule::Rule;
use crate::base::problem::Problem;
use crate::base::text;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Loaded {
    pub config: Config,
    /// What was ignored, such as unknown keys. The rest is in `config`.
    pub warnings: Vec<Problem>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Config {
    pub parallel_checks: bool,
    /// The rules that are read at every start. Rule names are unique across both tiers.
    pub tier1: Vec<Rule>,
    /// The rules that are read when a tool call first needs them.
    pub tier2: Vec<Rule>,
    /// From `tiers.import`.
    pub import: Vec<String>,
    /// The startup checks that are active.
    pub checks: Vec<Check>,
    /// Their names are unique.
    pub proofs: Vec<Check>,
    /// As they were written. One that is not valid stays here, and guards nothing.
    pub guards: Vec<Guard>,
    /// From `undo`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_undo_off: bool,
    pub gates: Gates,
    pub edits: Edits,
    /// From `rule_zero.consolidated_files`.
    pub rule_zero: Vec<ConsolidatedFiles>,
    /// From `cross_check.expected_counts`.
    pub cross_check: Vec<Check>,
    pub stop: Stop,
}

impl Config {
    /// It changes with any setting or rule, and not with a comment or a task.
    pub fn digest(&self) -> String {
        text::short_digest(serde_json::to_vec(self).expect("every key in a config is text"))
    }

    /// All rules: those of tier 1, then those of tier 2.
    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.tier1.iter().chain(&self.tier2)
    }
}

/// When tools are denied, and when the agent is warned.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Gates {
    /// Deny tools until the rules for every session are read.
    pub block_until_tier1: bool,
    /// Send the agent the text of each rule that fits in a message, so that it need not read the file.
    pub deliver_rules: bool,
    /// Deny a tool call that triggers a rule on demand, until that rule is read.
    pub tier2_keyword_scan: bool,
    /// The fields of a tool call that are searched for triggers.
    pub keyword_scan_fields: Vec<String>,
    /// How many leading characters of each field are searched.
    pub keyword_scan_max_chars: usize,
    /// The prompt counts at which the agent is told to save its work and clear the context.
    pub prompt_health_warnings: Vec<u64>,
}

impl Default for Gates {
    fn default() -> Self {
        Self {
            block_until_tier1: false,
            deliver_rules: false,
            tier2_keyword_scan: false,
            keyword_scan_fields: ["command", "file_path", "prompt", "description"]
                .map(String::from)
                .into(),
            keyword_scan_max_chars: 120,
            prompt_health_warnings: vec![40, 60, 80],
        }
    }
}

/// What happens after the agent edits a file, or uses another tool.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Edits {
    /// Remind the agent to save after this many edits; 0 never does.
    pub save_reminder_every: u64,
    /// Keep the names of edited files in the session's folder.
    pub log: bool,
    /// Keep a row for each tool call, with its tool and the type and top folder of its file, for `insights`.
    pub trace: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ConsolidatedFiles {
    pub glob: String,
    /// Whether `glob` is expanded in the project's root, as the `path` of the config's list form
    /// is. Otherwise it is expanded in the folder of the edited file.
    pub from_root: bool,
    pub keywords: Vec<String>,
}

/// What must be true before the agent ends a turn that changed files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Stop {
    /// After changing the config, the hooks or the audit file, the agent ran the checks again.
    pub require_self_verification: bool,
    /// The agent's changes are committed.
    pub require_clean_repos: bool,
    /// Today's `chat-YYYY-MM-DD*.md` is in TRANSCRIPT_DIR.
    pub require_transcript: bool,
    /// The critical audit checks pass.
    pub require_audit_pass: bool,
    /// This session recorded a handoff.
    pub require_session_summary: bool,
    /// The final reply accounts for each unmet criterion in the ledger.
    pub require_completion_check: bool,
    /// The audit file, if it is not `checks/audit-checks.yaml`.
    pub audit_checks_path: Option<String>,
    /// How many times the agent is sent back to work before it may finish anyway.
    pub max_retries: u32,
    /// The older form of `proofs`, which runs again at the end of every turn. A step that names no validator must exit
    /// with 0 and print nothing.
    #[serde(deserialize_with = "written::shutdown_steps")]
    #[schemars(with = "Vec<CheckEntry>")]
    pub shutdown_steps: Vec<Check>,
}

impl Default for Stop {
    fn default() -> Self {
        Self {
            require_self_verification: false,
            require_clean_repos: false,
            require_transcript: false,
            require_audit_pass: false,
            require_session_summary: false,
            require_completion_check: false,
            audit_checks_path: None,
            max_retries: 8,
            shutdown_steps: Vec::new(),
        }
    }
}

impl Stop {
    /// What a stop checks, in order. The proofs and the audit follow the shutdown steps, because a step may
    /// format or commit.
    pub fn checks(&self, has_proofs: bool) -> Vec<Check> {
        let before_steps = [
            (self.require_self_verification, Requirement::SelfVerification),
            (self.require_clean_repos, Requirement::CleanRepos),
            (self.require_transcript, Requirement::Transcript),
        ];
        let after_steps = [
            (has_proofs, Requirement::Proofs),
            (self.require_session_summary, Requirement::SessionSummary),
            (self.require_audit_pass, Requirement::Audit),
            (self.require_completion_check || has_proofs, Requirement::Completion),
        ];
        let mut checks = enabled(&before_steps);
        checks.extend_from_slice(&self.shutdown_steps);
        checks.extend(enabled(&after_steps));
        checks
    }
}

fn enabled(switches: &[(bool, Requirement)]) -> Vec<Check> {
    switches
        .iter()
        .filter(|(is_on, _)| *is_on)
        .map(|(_, requirement)| requirement.as_check())
        .collect()
}
