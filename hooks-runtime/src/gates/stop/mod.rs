//! The stop gate: a turn that changed something ends only when its checks pass, or after a counted
//! number of tries.

use std::time::Duration;

use super::HookContext;
use crate::base::problem::Result;
use crate::base::{clock, text};
use crate::checks::{CheckResult, Status, audit};
use crate::config::Stop;
use crate::ledger::completion::{self, Review};
use crate::project::RUNTIME_COMMAND;
use crate::protocol::verdict::{Decision, Verdict};
use crate::session::changes::{self, Changes};
use crate::session::manifest::Manifest;
use crate::session::state::{State, Turn};
use crate::session::{lifecycle, protected_files};
use crate::store::{self, Handoff};

pub const OPENING: &str = "STOP BLOCKED";
const STEP_TIME_LIMIT: Duration = Duration::from_secs(15);
const MOST_FILES_NAMED: usize = 10;

pub fn has_checks(stop: &Stop) -> bool {
    stop.require_self_verification
        || stop.require_clean_repos
        || stop.require_transcript
        || stop.require_audit_pass
        || stop.require_session_summary
        || stop.require_completion_check
        || !stop.shutdown_steps.is_empty()
}

pub fn judge(
    context: &HookContext<'_>,
    manifest: &Manifest,
    state: &mut State,
    reply: Option<&str>,
    verdict: &mut Verdict,
) {
    let settings = &manifest.stop;
    if !has_checks(settings) || context.origin.plan_mode || context.origin.subagent.is_some() {
        return;
    }
    // The twin has blocked this stop already, and counted it.
    if lifecycle::is_duplicate(context, state, OPENING) {
        return;
    }
    let changes = changes::since_baseline(context, manifest, &state.turn, verdict);
    let mut failures = if changes.any {
        failing_checks(context, settings, state, &changes, verdict)
    } else {
        Vec::new()
    };
    if settings.require_completion_check {
        let failure = completion_failure(context, &mut state.turn, reply, changes.any);
        failures.extend(unless_broken(failure, verdict));
    }

    let room = context.capabilities.context_bytes / (failures.len() + 1);
    let listed: String =
        failures.iter().map(|failure| format!("\n  - {}", text::cut(failure, room))).collect();
    let (blocked, limit) = (state.turn.blocked_stops, settings.max_retries);
    let subjects =
        failures.iter().map(|failure| subject_of(failure)).collect::<Vec<_>>().join(", ");
    // With every tool denied, nothing could be put right.
    let is_powerless = || context.session.ledger.active_block(context.environment).is_some();
    if failures.is_empty() || blocked >= limit || is_powerless() {
        state.turn = Turn::default();
        if !failures.is_empty() {
            let why = if blocked >= limit {
                format!("after {blocked} blocked stop(s) (max_retries)")
            } else {
                "because a security decision denies its tools".to_owned()
            };
            verdict.for_user.push(format!("ghost-setup: the agent was let go {why}, in spite of {subjects}. Still failing:{listed}"));
        }
        return;
    }
    state.turn.blocked_stops += 1;
    state.last_event = lifecycle::handled_now(OPENING.to_owned());
    let last_word = if blocked + 1 == limit {
        "\nThis is the last try. Tell the user what you could not fix."
    } else {
        ""
    };
    verdict.decision = Decision::Deny(format!(
        "{OPENING} ({} of {limit}) by {subjects}. Put this right before you finish:{listed}{last_word}",
        blocked + 1,
    ));
}

/// The words before the colon. They go into the log, which must not hold what follows.
fn subject_of(failure: &str) -> String {
    text::shortened(failure.split([':', '(', '\n']).next().unwrap_or_default().trim_end(), 60)
}

/// Our own failure is reported, and never holds the agent.
fn unless_broken(failure: Result<Option<String>>, verdict: &mut Verdict) -> Option<String> {
    failure.map_err(|problem| verdict.warn(problem)).ok().flatten()
}

fn failing_checks(
    context: &HookContext<'_>,
    settings: &Stop,
    state: &State,
    changes: &Changes,
    verdict: &mut Verdict,
) -> Vec<String> {
    let mut failures = Vec::new();
    let is_verified = || protected_files::is_verified(context.environment, context.project);
    if settings.require_self_verification && changes.protected_files && !is_verified() {
        failures.push(format!(
            "Self-Verification: the config or hook wiring changed after the checks last ran. Run: {RUNTIME_COMMAND} verify"
        ));
    }
    if settings.require_clean_repos && !changes.in_git.uncommitted.is_empty() {
        let named: Vec<_> = changes
            .in_git
            .uncommitted
            .iter()
            .take(MOST_FILES_NAMED)
            .map(|path| context.project.display(path))
            .collect();
        failures.push(format!(
            "Repos not clean: {} uncommitted files from this turn ({}). Commit them, and leave other files alone.",
            changes.in_git.uncommitted.len(),
            named.join(", ")
        ));
    }
    if settings.require_transcript {
        failures.extend(missing_transcript(context));
    }
    let steps: Vec<_> = settings
        .shutdown_steps
        .iter()
        .map(|step| context.runner.check(step, STEP_TIME_LIMIT))
        .collect();
    failures.extend(failed_among(&steps, verdict));
    if settings.require_session_summary {
        failures.extend(unless_broken(missing_summary(context, state), verdict));
    }
    if settings.require_audit_pass {
        let results = audit::run_critical(
            &context.runner,
            settings.audit_checks_path.as_deref(),
            &changes.in_git,
        );
        let failure = results.map(|results| audit_failure(&results, verdict));
        failures.extend(unless_broken(failure, verdict));
    }
    failures
}

/// Describes each failure, and tells the user of what was skipped.
fn failed_among(results: &[CheckResult], verdict: &mut Verdict) -> Vec<String> {
    let with_status = |status| results.iter().filter(move |result| result.status == status);
    with_status(Status::Skip)
        .for_each(|skipped| verdict.warn(format!("`{}` was {}.", skipped.name, skipped.detail)));
    with_status(Status::Fail)
        .map(|failed| format!("{}: {}", failed.name, failed.short_detail()))
        .collect()
}

fn audit_failure(results: &[CheckResult], verdict: &mut Verdict) -> Option<String> {
    let details = failed_among(results, verdict);
    let names: Vec<_> = results
        .iter()
        .filter(|result| result.status == Status::Fail)
        .map(|result| result.name.as_str())
        .collect();
    (!details.is_empty()).then(|| {
        format!(
            "Audit: {} critical check(s) failed: {}. Fix them; `{RUNTIME_COMMAND} audit --verbose` runs them again.\n      {}",
            names.len(),
            names.join(", "),
            details.join("\n      ")
        )
    })
}

fn missing_transcript(context: &HookContext<'_>) -> Option<String> {
    let folder = context.environment.resolve(
        &context.project.root,
        context.environment.get_os("TRANSCRIPT_DIR").unwrap_or_default(),
    );
    let start = format!("chat-{}", clock::local_date());
    let mut names =
        std::fs::read_dir(&folder).into_iter().flatten().flatten().map(|entry| entry.file_name());
    let found = names.any(|name| {
        name.to_str().is_some_and(|name| name.starts_with(&start) && name.ends_with(".md"))
    });
    (!found).then(|| {
        format!("Transcript missing: save today's as {}", folder.join(start + ".md").display())
    })
}

/// Identifies the handoff that a new session inherits, which cannot count as its own summary.
pub fn newest_handoff(context: &HookContext<'_>, manifest: &Manifest) -> Option<String> {
    let newest = || handoffs(context).ok()?.first().and_then(digest_of);
    manifest.stop.require_session_summary.then(newest).flatten()
}

fn handoffs(context: &HookContext<'_>) -> Result<Vec<Handoff>> {
    store::open(context.environment, context.project)?.handoffs()
}

fn digest_of(handoff: &Handoff) -> Option<String> {
    serde_json::to_vec(handoff).ok().map(text::sha256_hex)
}

fn missing_summary(context: &HookContext<'_>, state: &State) -> Result<Option<String>> {
    let (platform, session) = (context.session.ledger.platform(), context.session.ledger.session());
    let handoffs = handoffs(context)?;
    // One written by hand names no session, and counts if it is new.
    let mut since_start =
        handoffs.iter().take_while(|handoff| digest_of(handoff) != state.inherited_handoff);
    let saved = handoffs.iter().any(|handoff| handoff.session_id.as_deref() == Some(session))
        || since_start.any(|handoff| handoff.session_id.is_none());
    Ok((!saved).then(|| {
        format!(
            "No session summary saved ({} edits this session). Run: {RUNTIME_COMMAND} handoff --platform {platform} --session-id {session} --topic \"…\" --completed \"…\" --next \"…\"",
            state.edit_count
        )
    }))
}

fn completion_failure(
    context: &HookContext<'_>,
    turn: &mut Turn,
    reply: Option<&str>,
    changed_files: bool,
) -> Result<Option<String>> {
    let from_transcript = || context.capabilities.reply_in_transcript?(&context.origin);
    let reply = reply.map(str::to_owned).or_else(from_transcript).unwrap_or_default();
    match completion::review(&context.session.ledger, &reply)? {
        // A reply that only shows the format claims nothing.
        Review::Refused(_) if !changed_files && completion::is_sample(&reply) => Ok(None),
        Review::Refused(why) => Ok(Some(format!("Completion check refused: {why}"))),
        Review::NoBlock if changed_files && !turn.completion_raised => {
            let unmet = context.session.ledger.unmet_criteria()?;
            turn.completion_raised = !unmet.is_empty();
            Ok(turn
                .completion_raised
                .then(|| format!("Completion check: {}", completion::request(&unmet))))
        }
        Review::NoBlock => Ok(None),
        Review::Accepted { .. } => {
            turn.completion_raised = true;
            Ok(None)
        }
    }
}
