//! The briefing: what the model is told when its context begins.

use super::unread::{self, Unread};
use crate::base::text;
use crate::checks::proofs::Prover;
use crate::checks::{CheckResult, Runner, Status};
use crate::config::Proof;
use crate::project::RUNTIME_COMMAND;
use crate::protocol::verdict::Verdict;
use crate::session::MANIFEST;
use crate::session::context::HookContext;
use crate::session::manifest::Manifest;
use crate::session::state::{Briefing, RuleProgress};

/// The room for the list of failed checks. The list of warnings gets the same room.
const SECTION_BYTES: usize = 1_500;
const RESET: &str =
    "CONTEXT RESET DETECTED: the rules that you read earlier are no longer in your context.";

/// The messages for the main agent: a notice of a context reset if one is due, the startup summary,
/// and a recap of the ledger if one is due.
pub fn for_main_agent(
    context: &HookContext<'_>,
    manifest: &Manifest,
    progress: &mut RuleProgress,
    due: Briefing,
) -> Vec<String> {
    let mut messages = Vec::from_iter(due.announces_reset.then(|| RESET.to_owned()));
    messages.push(summary(context, manifest, progress));
    if due.recaps_intent {
        let used = messages.iter().map(String::len).sum();
        messages.extend(recap(context, used));
    }
    messages
}

pub fn brief_subagent(
    context: &HookContext<'_>,
    manifest: &Manifest,
    progress: &mut RuleProgress,
    verdict: &mut Verdict,
) {
    if !context.is_subagent() {
        return;
    }
    if std::mem::take(&mut progress.lost_context) {
        verdict.tell_model(RESET);
    }
    let unread = unread::unread_tier1(manifest, progress);
    if !unread.is_empty() {
        let order = order_to_read(context, manifest, &unread, progress);
        verdict.tell_model(format!("STARTUP: this project's rules apply to you too.\n{order}"));
    }
    let used = verdict.for_model.iter().map(String::len).sum();
    verdict.for_model.extend(recap(context, used));
}

fn summary(context: &HookContext<'_>, manifest: &Manifest, progress: &mut RuleProgress) -> String {
    let warnings =
        capped(manifest.warnings.iter().map(|warning| format!("ghost-setup: {warning}")));
    if manifest.failed {
        return format!(
            "STARTUP: failed. Tell the user, and read the project's rules by hand.{warnings}"
        );
    }
    let [ok, failed, warned] =
        [Status::Ok, Status::Fail, Status::Warn].map(|status| status.count_in(&manifest.checks));
    let warned = if warned > 0 { format!(", {warned} WARN") } else { String::new() };
    let all: Vec<_> = manifest.tier1.iter().filter_map(Unread::load).collect();
    let unread = unread::unread_tier1(manifest, progress);
    let order = if unread.is_empty() {
        "Nothing is left to read.".to_owned()
    } else {
        order_to_read(context, manifest, &unread, progress)
    };
    format!(
        "STARTUP: {ok} OK, {failed} FAIL{warned}{}{warnings}\nManifest: {}\nTier 1: {} files ({} lines)\nTier 2: {} files (on-demand){}\n{order}",
        failure_lines(&manifest.checks),
        context.session.path(MANIFEST).display(),
        all.len(),
        all.iter().map(|rule| rule.text.lines().count()).sum::<usize>(),
        manifest.tier2.count(),
        proofs_line(manifest),
    )
}

/// An agent that does not know of the proofs runs the tests in a way of its own, and then they run twice.
fn proofs_line(manifest: &Manifest) -> String {
    if manifest.proofs.is_empty() {
        return String::new();
    }
    let describe =
        |proof: &Proof| format!("{} (`{}`)", proof.name, text::shortened(&proof.command, 60));
    let proofs = text::some_of(&Vec::from_iter(manifest.proofs.iter().map(describe)), 5);
    format!(
        "\nProofs, which must pass before you finish: {proofs}. Run them with `{RUNTIME_COMMAND} prove`, so that your stop need not run them again."
    )
}

fn order_to_read(
    context: &HookContext<'_>,
    manifest: &Manifest,
    unread: &[Unread],
    progress: &RuleProgress,
) -> String {
    let locked = if manifest.gates.block_until_tier1 && context.has_hooks {
        " Other tools stay locked until you have."
    } else {
        ""
    };
    let how = unread::how_to_read(context.capabilities);
    format!(
        "ACTION REQUIRED: {how}, before any other work.{locked}{}",
        unread::list(unread, progress, context.capabilities)
    )
}

/// The `[FAIL]` lines of the failed checks, each preceded by a line break.
pub fn failure_lines(checks: &[CheckResult]) -> String {
    capped(checks.iter().filter(|check| check.status == Status::Fail).map(CheckResult::line))
}

fn capped(lines: impl Iterator<Item = String>) -> String {
    let (mut kept, mut left_out) = (String::new(), 0);
    for line in lines {
        if kept.len() < SECTION_BYTES {
            kept = format!("{kept}\n{}", text::cut(&line, SECTION_BYTES / 2));
        } else {
            left_out += 1;
        }
    }
    if left_out > 0 {
        format!("{kept}\n(and {left_out} more; `ghost-runtime status` lists them)")
    } else {
        kept
    }
}

fn recap(context: &HookContext<'_>, used_bytes: usize) -> Option<String> {
    const LEAST_USEFUL_BYTES: usize = 2_000;
    let room =
        context.capabilities.context_bytes.saturating_sub(used_bytes + 10).max(LEAST_USEFUL_BYTES);
    let (ledger, runner) =
        (&context.session.ledger, Runner::new(context.environment, context.project));
    let criteria = ledger.judged_criteria(&mut Prover::new(&runner));
    criteria
        .and_then(|criteria| ledger.recap(&criteria, room))
        .unwrap_or_else(|problem| Some(format!("ghost-setup: {problem}")))
}
