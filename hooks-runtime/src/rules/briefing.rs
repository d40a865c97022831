//! The briefing: what the model is told when its context begins.

use super::unread::{self, Unread};
use crate::base::text;
use crate::checks::{CheckResult, Status};
use crate::hook::manifest::Manifest;
use crate::ledger::{previous, reminder};
use crate::project::RUNTIME_COMMAND;
use crate::session::MANIFEST;
use crate::session::context::HookContext;
use crate::session::state::{Briefing, RuleProgress};
use crate::settings::Proof;
use crate::worktree::Worktree;

/// How the briefing begins.
pub const STARTUP: &str = "STARTUP:";
/// The room for the list of failed checks. The list of warnings gets the same room.
const SECTION_BYTES: usize = 1_500;
const RESET: &str =
    "CONTEXT RESET DETECTED: the rules that you read earlier are no longer in your context.";

/// A briefing without its last word on the unread rules, which depends on what is sent along with it.
#[derive(Debug)]
pub struct Opening {
    announces_reset: bool,
    /// A subagent has none when there is nothing for it to read.
    heading: Option<String>,
    /// The session's own intent, or else the offer of the previous session's.
    recap: Option<String>,
}

impl Opening {
    /// `order_bytes` is the room that the order to read may take, and `previous` is the id of the session
    /// before this one.
    pub fn for_main_agent(
        context: &HookContext<'_>,
        manifest: &Manifest,
        due: Briefing,
        previous: Option<&str>,
        order_bytes: usize,
    ) -> Self {
        let heading = Some(summary(context, manifest));
        let opening = Self { announces_reset: due.announces_reset, heading, recap: None };
        let used = opening.bytes() + order_bytes;
        let offer =
            || offer(context, previous.filter(|_| due.offers_previous)?, due.announces_reset);
        Self {
            recap: due.recaps_intent.then(|| recap(context, used)).flatten().or_else(offer),
            ..opening
        }
    }

    pub fn for_subagent(
        context: &HookContext<'_>,
        announces_reset: bool,
        order_bytes: usize,
    ) -> Self {
        let heading =
            (order_bytes > 0).then(|| format!("{STARTUP} this project's rules apply to you too."));
        let opening = Self { announces_reset, heading, recap: None };
        Self { recap: recap(context, opening.bytes() + order_bytes), ..opening }
    }

    pub fn bytes(&self) -> usize {
        self.messages("").iter().map(|message| message.len() + 1).sum()
    }

    /// `last_word` begins with a line break, unless it is empty.
    pub fn messages(&self, last_word: &str) -> Vec<String> {
        let reset = self.announces_reset.then(|| RESET.to_owned());
        let heading = self.heading.clone().map(|heading| heading + last_word);
        [reset, heading, self.recap.clone()].into_iter().flatten().collect()
    }
}

fn summary(context: &HookContext<'_>, manifest: &Manifest) -> String {
    let warnings =
        capped(manifest.warnings.iter().map(|warning| format!("ghost-setup: {warning}")));
    if manifest.failed {
        return format!(
            "{STARTUP} failed. Tell the user, and read the project's rules by hand.{warnings}"
        );
    }
    let [ok, failed, warned] =
        [Status::Ok, Status::Fail, Status::Warn].map(|status| status.count_in(&manifest.checks));
    let warned = if warned > 0 { format!(", {warned} WARN") } else { String::new() };
    let all: Vec<_> = manifest.tier1.iter().filter_map(Unread::load).collect();
    let on_request = match manifest.on_request.as_str() {
        "" => String::new(),
        lines => {
            format!("\nRules on request. Read one when your task is about its subject:{lines}")
        }
    };
    format!(
        "{STARTUP} {ok} OK, {failed} FAIL{warned}{}{warnings}\nManifest: {}\nTier 1: {} files ({} lines)\nTier 2: {} files (on-demand){}{on_request}",
        capped(failure_lines(&manifest.checks)),
        context.session.path(MANIFEST).display(),
        all.len(),
        all.iter().map(|rule| rule.text.lines().count()).sum::<usize>(),
        manifest.tier2.names().count(),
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
        "\nProofs that must pass before you finish: {proofs}. Run them with `{RUNTIME_COMMAND} prove`."
    )
}

/// The order begins with a line break, and is empty if nothing is unread.
pub fn order_to_read(
    context: &HookContext<'_>,
    manifest: &Manifest,
    unread: &[Unread],
    progress: &RuleProgress,
) -> String {
    if unread.is_empty() {
        return String::new();
    }
    let locked = if manifest.gates.block_until_tier1 && context.has_hooks {
        " Other tools stay locked until you have."
    } else {
        ""
    };
    let how = unread::how_to_read(context.capabilities);
    format!(
        "\nACTION REQUIRED: {how}, before any other work.{locked}{}",
        unread::list(unread, progress, context.capabilities)
    )
}

pub fn failure_lines(checks: &[CheckResult]) -> impl Iterator<Item = String> {
    checks.iter().filter(|check| check.status == Status::Fail).map(CheckResult::line)
}

/// As many of `lines` as fit, each after a line break.
pub fn capped(lines: impl Iterator<Item = String>) -> String {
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
    let (ledger, worktree) =
        (&context.session.ledger, Worktree::new(context.environment, context.project));
    let criteria = ledger.judged_criteria(&worktree);
    let command = reminder::command(ledger, context.project, context.environment);
    criteria
        .and_then(|criteria| ledger.recap(&criteria, &command, room))
        .unwrap_or_else(|problem| Some(format!("ghost-setup: {problem}")))
}

/// A ledger that cannot be read gives no offer, since nobody has asked for it yet.
fn offer(context: &HookContext<'_>, id: &str, is_clear: bool) -> Option<String> {
    let (earlier, worktree) = (
        previous::to_offer(context.session, id, is_clear)?,
        Worktree::new(context.environment, context.project),
    );
    let criteria = earlier.judged_criteria(&worktree).ok()?;
    earlier.offer(
        &criteria,
        &reminder::command(&context.session.ledger, context.project, context.environment),
    )
}
