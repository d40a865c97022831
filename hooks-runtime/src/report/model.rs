//! What a report holds. Its JSON form is for scripts, and so must only ever gain keys.

use serde::{Serialize, Serializer};

use super::finding::Finding;
use crate::base::problem::Result;
use crate::checks::{ProofState, Standing};
use crate::ledger::Criterion;
use crate::proofs::comparison::Comparison;
use crate::session::journal::GuardHits;
use crate::settings::{Check, CheckId};

#[derive(Debug, Default, Serialize)]
pub struct Report {
    pub verdict: Trust,
    /// What keeps the verdict from being `proven`, the gravest first.
    pub reasons: Vec<String>,
    pub platform: String,
    pub session_id: String,
    pub goal: String,
    pub constraints: Vec<String>,
    pub withdrawn: Vec<String>,
    #[serde(serialize_with = "criteria_as_json")]
    pub criteria: Vec<Criterion>,
    pub proofs: Vec<ProofResult>,
    pub guards: Vec<GuardHits>,
    pub changed_files: Vec<String>,
    /// Each is a commit's id, a space and its subject. The oldest comes first.
    pub commits: Vec<String>,
    /// Test files that were there before the session, and that it edited or deleted.
    pub changed_tests: Vec<String>,
    pub changed_settings: Vec<String>,
    /// Uncommitted work from before a turn, which that turn has destroyed.
    pub losses: Vec<LostFile>,
    /// What could not be read, and what the report lacks for it.
    pub missing: Vec<String>,
    /// It is `None` in the report of a session.
    #[serde(flatten)]
    pub branch: Option<BranchParts>,
    #[serde(skip)]
    pub details: Details,
}

/// What only the report of a branch has.
#[derive(Debug, Default, Serialize)]
pub struct BranchParts {
    /// As the user named it.
    pub base: String,
    pub merge_base: String,
    /// The gravest first.
    pub findings: Vec<Finding>,
    /// Those that worked on the branch, the oldest first.
    pub sessions: Vec<SessionGoal>,
}

#[derive(Debug, Serialize)]
pub struct SessionGoal {
    pub platform: String,
    pub session_id: String,
    pub goal: String,
}

#[derive(Debug, Serialize)]
pub struct LostFile {
    pub file: String,
    /// It brings the work back.
    pub command: Option<String>,
    #[serde(skip)]
    pub why_no_copy: Option<String>,
}

/// What only the verdict and the forms for people use.
#[derive(Debug, Default)]
pub struct Details {
    /// Those of the changed files that are gone, in order.
    pub deleted_files: Vec<String>,
    /// Those of the changed files that a guard or the user protects.
    pub guarded_files: Vec<String>,
    /// Those of the changed tests for which no proof's old tests speak.
    pub uncompared_tests: Vec<String>,
    /// The ignored files that it edited, and that decide a proof's result.
    pub hidden_edits: Vec<String>,
    /// The session's commits that were amended, rebased or reset away.
    pub dropped_commits: usize,
    /// Those that are not in the branch on which the proofs were judged.
    pub commits_elsewhere: usize,
    pub are_commits_forbidden: bool,
    /// The checks, other than proofs and criteria, in spite of which the agent was allowed to stop.
    pub failing_checks: Vec<String>,
    /// What is wrong with the session's changes as a whole.
    pub faults: Vec<String>,
    /// The last turn has had no stop, so all changes up to now count as its own.
    pub is_in_turn: bool,
    /// Short facts about the session, such as its worktree.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Trust {
    NotProven,
    NeedsReview,
    Proven,
    #[default]
    NoChanges,
}

#[derive(Debug, Serialize)]
pub struct ProofResult {
    #[serde(rename = "name", serialize_with = "as_text")]
    pub id: CheckId,
    #[serde(flatten)]
    pub standing: Standing,
    /// Unchanged, passed, failed or not-checked.
    pub old_tests: &'static str,
    /// Only for a branch: none, failed-before, passed-before or not-checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_tests: Option<&'static str>,
    /// Why its pass needs a look, in words that follow its name.
    #[serde(skip)]
    pub doubt: Option<String>,
    /// What else the comparison with the start shows, in such words.
    #[serde(skip)]
    pub remark: Option<String>,
    #[serde(skip)]
    pub command: String,
    /// The work changed a file that it depends on, or what it changed is not known.
    #[serde(skip)]
    pub is_concerned: bool,
    #[serde(skip)]
    pub is_optional: bool,
}

impl ProofResult {
    pub fn of(
        proof: &Check,
        standing: Standing,
        comparison: &Comparison,
        is_concerned: bool,
    ) -> Self {
        let has_passed = standing.state == ProofState::Passed;
        Self {
            id: CheckId::of(proof),
            old_tests: comparison.old_tests.verdict.name(),
            new_tests: None,
            doubt: comparison.old_tests.doubt().filter(|_| has_passed),
            remark: comparison.excuse().or_else(|| comparison.old_tests.fewer(&standing.said)),
            standing,
            command: proof.command_line(),
            is_concerned,
            is_optional: proof.optional,
        }
    }

    pub fn is_needed(&self) -> bool {
        self.is_concerned && !self.is_optional
    }
}

fn criteria_as_json<S: Serializer>(
    criteria: &[Criterion],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(criteria.iter().map(Criterion::as_json))
}

fn as_text<S: Serializer>(id: &CheckId, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(id)
}
