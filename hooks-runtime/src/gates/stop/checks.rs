//! The one list of what a stop can check, and how each check is made.

use std::time::Duration;

use super::completion::{self, Ending};
use super::ruling::Failure;
use crate::base::clock;
use crate::base::problem::Result;
use crate::checks::{CheckResult, Runner, Status, audit};
use crate::config::{Check, Stop};
use crate::ledger;
use crate::project::RUNTIME_COMMAND;
use crate::protocol::verdict::Verdict;
use crate::session::context::HookContext;
use crate::session::snapshot::Changes;
use crate::session::state::State;
use crate::session::summary;

const STEP_TIME_LIMIT: Duration = Duration::from_secs(15);
const MOST_FILES_NAMED: usize = 10;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum StopCheck<'a> {
    SelfVerification,
    CleanRepos,
    Transcript,
    ShutdownStep(&'a Check),
    SessionSummary,
    /// The critical audit checks, with the path of the audit file if the config gives one.
    Audit(Option<&'a str>),
    Completion,
}

impl<'a> StopCheck<'a> {
    /// The checks that `stop` enables, in the order in which they run. The audit comes after the
    /// shutdown steps, because a step may commit.
    pub fn enabled_in(stop: &'a Stop) -> impl Iterator<Item = Self> {
        let before_steps = [
            stop.require_self_verification.then_some(Self::SelfVerification),
            stop.require_clean_repos.then_some(Self::CleanRepos),
            stop.require_transcript.then_some(Self::Transcript),
        ];
        let after_steps = [
            stop.require_session_summary.then_some(Self::SessionSummary),
            stop.require_audit_pass.then_some(Self::Audit(stop.audit_checks_path.as_deref())),
            stop.require_completion_check.then_some(Self::Completion),
        ];
        let steps = stop.shutdown_steps.iter().map(Self::ShutdownStep);
        before_steps.into_iter().flatten().chain(steps).chain(after_steps.into_iter().flatten())
    }
}

/// What the checks of one stop look at.
pub struct Evidence<'a> {
    pub context: &'a HookContext<'a>,
    pub runner: &'a Runner<'a>,
    pub state: &'a State,
    pub changes: Changes,
    /// The model's final reply, if the payload carries it.
    pub reply: Option<&'a str>,
    pub completion_raised: bool,
}

impl Evidence<'_> {
    /// Runs one check, and returns its failure if it fails. A check that we could not run is
    /// reported, and never blocks the stop.
    pub fn check(&mut self, check: StopCheck<'_>, verdict: &mut Verdict) -> Option<Failure> {
        let failure = match check {
            // A claim in the reply is judged even when the turn changed nothing.
            StopCheck::Completion => self.completion(),
            _ if !self.changes.any => Ok(None),
            StopCheck::SelfVerification => Ok(self.self_verification()),
            StopCheck::CleanRepos => Ok(self.clean_repos()),
            StopCheck::Transcript => Ok(self.transcript()),
            StopCheck::ShutdownStep(step) => {
                Ok(failure_of(&self.runner.check(step, STEP_TIME_LIMIT), verdict))
            }
            StopCheck::SessionSummary => self.session_summary(),
            StopCheck::Audit(path) => self.audit(path, verdict),
        };
        failure.map_err(|problem| verdict.warn(problem)).ok().flatten()
    }

    fn self_verification(&self) -> Option<Failure> {
        (self.changes.protected_files && !self.context.protected_files().is_verified()).then(|| {
            let detail = format!(
                "the config or hook wiring changed after the checks last ran. Run: {RUNTIME_COMMAND} verify"
            );
            Failure::new("Self-Verification", detail)
        })
    }

    fn clean_repos(&self) -> Option<Failure> {
        let uncommitted = &self.changes.in_git.uncommitted;
        let named = uncommitted.iter().take(MOST_FILES_NAMED);
        let detail = format!(
            "{} uncommitted files from this turn ({}). Commit them, and leave other files alone.",
            uncommitted.len(),
            named.map(|path| self.context.project.display(path)).collect::<Vec<_>>().join(", ")
        );
        (!uncommitted.is_empty()).then(|| Failure::new("Repos not clean", detail))
    }

    fn transcript(&self) -> Option<Failure> {
        let HookContext { environment, project, .. } = self.context;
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
        let ledger = &self.context.session.ledger;
        let message = format!(
            "{SUBJECT} ({} edits this session). Run: {RUNTIME_COMMAND} handoff --platform {} --session-id {} --topic \"…\" --completed \"…\" --next \"…\"",
            self.state.edit_count,
            ledger.platform(),
            ledger.session()
        );
        let is_saved = summary::is_saved(self.context, self.state.inherited_handoff.as_deref())?;
        Ok((!is_saved).then(|| Failure { subject: SUBJECT.to_owned(), message }))
    }

    fn audit(&self, path: Option<&str>, verdict: &mut Verdict) -> Result<Option<Failure>> {
        let results = audit::run_critical(self.runner, path, &self.changes.in_git)?;
        let failures = results.iter().filter_map(|result| failure_of(result, verdict));
        let (names, messages): (Vec<_>, Vec<_>) =
            failures.map(|it| (it.subject, it.message)).unzip();
        let detail = format!(
            "{} critical check(s) failed: {}. Fix them; `{RUNTIME_COMMAND} audit --verbose` runs them again.\n      {}",
            names.len(),
            names.join(", "),
            messages.join("\n      ")
        );
        Ok((!names.is_empty()).then(|| Failure::new("Audit", detail)))
    }

    fn completion(&mut self) -> Result<Option<Failure>> {
        let HookContext { session, capabilities, origin, .. } = self.context;
        let from_transcript = || capabilities.reply_in_transcript?(origin);
        let reply = self.reply.map(str::to_owned).or_else(from_transcript).unwrap_or_default();
        // The ledger is not even read for a turn that changed nothing and claims nothing.
        if !self.changes.any && ledger::completion::digest_of(&reply).is_none() {
            return Ok(None);
        }
        let criteria = session.ledger.criteria()?;
        let review = ledger::completion::review(&reply, &criteria);
        let (failure, is_raised) = completion::decide(&Ending {
            review: &review,
            criteria: &criteria,
            is_sample: ledger::completion::is_sample(&reply),
            changed_files: self.changes.any,
            was_raised: self.completion_raised,
        });
        session.ledger.record_review(&reply, &criteria, &review)?;
        self.completion_raised = is_raised;
        Ok(failure)
    }
}

/// The failure in a check's result, if it failed. A skipped command is not a failure, but the user
/// and the model are warned of it.
fn failure_of(result: &CheckResult, verdict: &mut Verdict) -> Option<Failure> {
    if result.status == Status::Skip {
        verdict.warn(format!("`{}` was {}.", result.name, result.detail));
    }
    (result.status == Status::Fail).then(|| Failure::new(&result.name, result.short_detail()))
}
