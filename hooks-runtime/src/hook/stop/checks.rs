//! The one list of the checks that the config can turn on for a stop, and how each check is made.

use std::collections::HashSet;

use super::case::Case;
use super::findings::Findings;
use crate::base::problem::Result;
use crate::base::{clock, git, text};
use crate::checks::{CheckResult, Role, Status, audit};
use crate::guards::own_files::ProtectedFiles;
use crate::ledger::stop::Completion;
use crate::project::RUNTIME_COMMAND;
use crate::proofs::ruling::{About, Failure};
use crate::proofs::{Prover, stop};
use crate::protocol::verdict::Verdict;
use crate::reminders::handoff;
use crate::session::context::HookContext;
use crate::session::turn::Changes;
use crate::settings::{Check, Proof, Stop};

const MOST_FILES_NAMED: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum StopCheck<'a> {
    SelfVerification,
    CleanRepos,
    Transcript,
    ShutdownStep(&'a Check),
    Proofs,
    SessionSummary,
    Audit,
    /// The criteria that are tied to proofs, and the completion check if the config requires one.
    Completion,
}

impl<'a> StopCheck<'a> {
    /// The checks that are enabled, in the order in which they run. The proofs and the audit come after
    /// the shutdown steps, because a step may format or commit.
    pub fn enabled_in(stop: &'a Stop, proofs: &[Proof]) -> impl Iterator<Item = Self> + use<'a> {
        let before_steps = [
            stop.require_self_verification.then_some(Self::SelfVerification),
            stop.require_clean_repos.then_some(Self::CleanRepos),
            stop.require_transcript.then_some(Self::Transcript),
        ];
        let after_steps = [
            (!proofs.is_empty()).then_some(Self::Proofs),
            stop.require_session_summary.then_some(Self::SessionSummary),
            stop.require_audit_pass.then_some(Self::Audit),
            (stop.require_completion_check || !proofs.is_empty()).then_some(Self::Completion),
        ];
        let steps = stop.shutdown_steps.iter().map(Self::ShutdownStep);
        before_steps.into_iter().flatten().chain(steps).chain(after_steps.into_iter().flatten())
    }

    fn subject(self) -> &'a str {
        match self {
            Self::SelfVerification => "Self-Verification",
            Self::CleanRepos => "Uncommitted files",
            Self::Transcript => "Transcript",
            Self::ShutdownStep(step) => &step.name,
            Self::Proofs => "Proofs",
            Self::SessionSummary => "Session summary",
            Self::Audit => "Audit",
            Self::Completion => "Completion check",
        }
    }

    /// Such a check is made once, and the others in each checkout.
    fn is_of_session(self) -> bool {
        matches!(self, Self::Transcript | Self::SessionSummary | Self::Completion)
    }
}

/// What the checks of one stop look at in one checkout.
pub struct Evidence<'a> {
    pub case: &'a Case<'a>,
    pub protected: ProtectedFiles<'a>,
    pub prover: Prover<'a>,
    pub changes: Changes,
    /// What follows a check's name. It is empty for the checkout that the agent is in.
    pub place: &'a str,
}

impl Evidence<'_> {
    /// Runs one check, and returns its failures. A check that we could not run is reported, and never
    /// blocks the stop.
    pub fn check(
        &mut self,
        check: StopCheck<'_>,
        found: &mut Findings,
        verdict: &mut Verdict,
    ) -> Vec<Failure> {
        let has_changes = if check.is_of_session() { found.has_changes } else { self.changes.any };
        let failure = match check {
            _ if check.is_of_session() && !self.place.is_empty() => Ok(None),
            // These two decide for themselves whether a turn that changed nothing concerns them.
            StopCheck::Proofs => {
                return stop::check(self.case, &self.changes, self.place, &mut self.prover, found);
            }
            StopCheck::Completion => {
                let judged =
                    Completion::judge(self.case, found.has_changes, &self.prover.runner.worktree);
                found.completion = judged.map_err(|problem| verdict.warn(problem)).ok().flatten();
                return found.completion.iter().flat_map(Completion::failures).collect();
            }
            _ if !has_changes => Ok(None),
            StopCheck::SelfVerification => Ok(self.self_verification()),
            StopCheck::CleanRepos => self.clean_repos(),
            StopCheck::Transcript => Ok(self.transcript()),
            StopCheck::ShutdownStep(step) => {
                let result = self.prover.runner.check(step, Role::ShutdownStep);
                let failure =
                    detail_of(&result, found, verdict).map(|it| self.failure(&step.name, it));
                Ok(failure.map(|it| it.about(About::Files(Vec::new()))))
            }
            StopCheck::SessionSummary => self.session_summary(),
            StopCheck::Audit => self.audit(found, verdict),
        };
        failure.map(Vec::from_iter).unwrap_or_else(|problem| {
            verdict.warn(problem);
            found.unchecked.insert(check.subject().to_owned());
            Vec::new()
        })
    }

    pub fn failure(&self, name: &str, detail: String) -> Failure {
        Failure::new(&format!("{name}{}", self.place), detail)
    }

    fn self_verification(&self) -> Option<Failure> {
        (!self.changes.settings.is_empty() && !self.protected.is_verified()).then(|| {
            let detail = format!(
                "the config or hook wiring changed after the checks last ran. Run: {RUNTIME_COMMAND} verify"
            );
            self.failure("Self-Verification", detail)
        })
    }

    fn clean_repos(&self) -> Result<Option<Failure>> {
        let ProtectedFiles { environment, project, .. } = self.protected;
        let uncommitted = git::uncommitted(environment, &project.root)
            .map_err(|failure| git::problem(&project.root, &failure))?;
        // Git names only the folder of a submodule, whichever of its files has changed.
        let with_folders: HashSet<_> =
            self.changes.surely_own.iter().flat_map(|it| it.ancestors()).collect();
        let names = uncommitted
            .iter()
            .filter(|it| with_folders.contains(it.as_path()))
            .map(|it| project.display(it));
        let names = Vec::from_iter(names);
        let detail = format!(
            "{} uncommitted files from this turn ({}). Commit them, and leave other files alone.",
            names.len(),
            text::some_of(&names, MOST_FILES_NAMED)
        );
        Ok((!names.is_empty()).then(|| self.failure("Repos not clean", detail)))
    }

    fn transcript(&self) -> Option<Failure> {
        let HookContext { environment, project, .. } = self.case.context;
        let named = environment.get_os("TRANSCRIPT_DIR").unwrap_or_default();
        let folder = environment.resolve(&project.root, named);
        let start = format!("chat-{}", clock::local_date());
        let is_todays = |name: &str| name.starts_with(&start) && name.ends_with(".md");
        let mut entries = std::fs::read_dir(&folder).into_iter().flatten().flatten();
        let is_saved = entries.any(|entry| entry.file_name().to_str().is_some_and(is_todays));
        let detail = format!("save today's as {}", folder.join(format!("{start}.md")).display());
        (!is_saved).then(|| Failure::new("Transcript missing", detail))
    }

    fn session_summary(&self) -> Result<Option<Failure>> {
        const SUBJECT: &str = "No session summary saved";
        let ledger = &self.case.context.session.ledger;
        let message = format!(
            "{SUBJECT} ({} edits this session). Run: {RUNTIME_COMMAND} handoff --platform {} --session-id {} --topic \"…\" --completed \"…\" --next \"…\"",
            self.case.state.edit_count,
            ledger.platform(),
            ledger.session()
        );
        let is_saved =
            handoff::is_saved(self.case.context, self.case.state.inherited_handoff.as_deref())?;
        Ok((!is_saved).then(|| Failure { message, ..Failure::new(SUBJECT, "") }))
    }

    fn audit(&self, found: &mut Findings, verdict: &mut Verdict) -> Result<Option<Failure>> {
        let file = self.case.terms.audit(self.protected.environment, self.protected.project)?;
        let results = audit::run_critical(self.prover.runner, &file, &self.changes.content);
        let failed = results
            .iter()
            .filter_map(|it| Some((it.name.as_str(), detail_of(it, found, verdict)?)));
        let (names, messages): (Vec<_>, Vec<_>) =
            failed.map(|(name, detail)| (name, format!("{name}: {detail}"))).unzip();
        let detail = format!(
            "{} critical check(s) failed: {}. Fix them; `{RUNTIME_COMMAND} audit --verbose` runs them again.\n{}",
            names.len(),
            names.join(", "),
            messages.join("\n")
        );
        Ok((!names.is_empty())
            .then(|| self.failure("Audit", detail).about(About::Files(Vec::new()))))
    }
}

/// Why a check failed, if it did. A skipped command is not a failure, but the user and the model are
/// warned of it.
fn detail_of(result: &CheckResult, found: &mut Findings, verdict: &mut Verdict) -> Option<String> {
    if result.status == Status::Skip {
        verdict.warn(format!("`{}` was {}.", result.name, result.detail));
        found.unchecked.insert(result.name.clone());
    }
    let detail = || result.failure_with_tail.clone().unwrap_or_else(|| result.detail.clone());
    (result.status == Status::Fail).then(detail)
}
