//! The last step of an event: adds the briefing and the rules that are due, and fits all into the reply.
//!
//! The briefing is what a model is told when its context begins.

use super::criteria;
use super::features::LockedSession;
use super::manifest::Manifest;
use crate::checks::{Outcome, Status, Totals};
use crate::ledger::{Ledger, previous, reminder};
use crate::proofs;
use crate::protocol::event::Hook;
use crate::protocol::verdict::{Decision, Verdict};
use crate::rules::delivery::{self, Carrier};
use crate::rules::gate::Hold;
use crate::rules::unread;
use crate::session::context::HookContext;
use crate::session::outbox::{self, bytes_of, capped_list};
use crate::session::state::{Briefing, State};

/// How a briefing begins.
const STARTUP: &str = "STARTUP:";
const RESET: &str =
    "CONTEXT RESET DETECTED: the rules that you read earlier are no longer in your context.";
const LEAST_RECAP_BYTES: usize = 2_000;

/// What an event wants said about the rules, beside the messages in its verdict.
#[derive(Debug, Default)]
pub struct Due<'a> {
    pub hold: Option<Hold>,
    /// This is a prompt from the user, at which unread rules are called to mind.
    pub reminds: bool,
    /// See [`crate::protocol::event::Prompt::start_context`].
    pub start_context: Option<&'a str>,
}

impl Due<'_> {
    /// The agent has pasted the start's briefing in front of this prompt.
    fn follows_briefing(&self) -> bool {
        self.start_context.is_some_and(|pasted| pasted.contains(STARTUP))
    }
}

/// A briefing without its last word on the unread rules, which depends on what is sent along with it.
struct Opening {
    announces_reset: bool,
    /// A subagent has none when there is nothing for it to read.
    heading: Option<String>,
    /// The session's own intent, or else the offer of the previous session's.
    recap: Option<String>,
}

pub fn send(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    hook: Hook,
    due: &Due<'_>,
    verdict: &mut Verdict,
) {
    let context = session.context;
    let carrier = Carrier { context, catalogue: &manifest.rules, hook };
    if let Some(hold) = &due.hold {
        let progress = session.features.rules.progress(context);
        let awaits_briefing = !context.is_subagent() && session.state.context.briefing.is_some();
        let is_unbriefed = awaits_briefing || progress.lost_context || progress.awaits_briefing;
        verdict.decide(Decision::Deny(carrier.denial(hold, is_unbriefed, progress)));
    }

    let cap = context.capabilities.context_bytes;
    let mut queue = std::mem::take(&mut verdict.for_model);
    let mut taken = cap;
    let mut rule_text = None;
    if context.capabilities.context_hooks.contains(&hook) {
        // For some agents a denial is repeated as added context, where it takes up room too.
        taken = verdict.denial().map_or(0, str::len);
        if !context.is_subagent() && !is_said_again(&carrier) {
            queue.splice(..0, session.state.context.postponed.drain(..));
        }
        let (messages, text) =
            about_rules(session, manifest, &carrier, due, taken + bytes_of(&queue));
        queue.splice(..0, messages);
        rule_text = text;
    }
    let (sent, left_over) = outbox::pack(&queue, cap, taken);
    verdict.for_model = sent;
    verdict.for_model.extend(rule_text);
    if !context.is_subagent() {
        outbox::postpone(&mut session.state.context, left_over);
    }
}

/// What is said at a start that the agent may drop stays due for the first prompt.
fn is_said_again(carrier: &Carrier<'_>) -> bool {
    carrier.hook == Hook::SessionStart && carrier.context.capabilities.drops_start_context
}

/// The briefing and the reminder that are due, and the text of the rules that fit beside them and beside `used` bytes
/// of other messages.
fn about_rules(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    carrier: &Carrier<'_>,
    due: &Due<'_>,
    used: usize,
) -> (Vec<String>, Option<String>) {
    let context = session.context;
    let briefing = take_briefing(&mut session.state, carrier, due);
    let progress = session.features.rules.progress(context);
    let was_reset = std::mem::take(&mut progress.lost_context);
    let subagent_began = std::mem::take(&mut progress.awaits_briefing);
    if briefing.is_none() && !(was_reset || subagent_began || due.reminds) {
        return (Vec::new(), None);
    }

    let mut unread = unread::unread_tier1(&manifest.rules, progress);
    let order_bytes = carrier.order_to_read(&unread, progress).len();
    let previous = session.state.lasting.previous_session.as_deref();
    let opening = match briefing {
        Some(briefing) => {
            Some(Opening::for_main_agent(context, manifest, briefing, previous, order_bytes))
        }
        None if context.is_subagent() => {
            Some(Opening::for_subagent(context, was_reset, order_bytes))
        }
        None => None,
    };
    let used = used + opening.as_ref().map_or(0, Opening::bytes);
    let rule_text = carrier.deliver(&mut unread, progress, used, due.start_context.is_some());

    let mut messages = Vec::new();
    if let Some(opening) = &opening {
        messages = opening.messages(&carrier.order_to_read(&unread, progress));
    }
    if due.reminds && !unread.is_empty() {
        messages.push(carrier.reminder(
            &unread,
            progress,
            opening.is_some() || due.follows_briefing(),
        ));
    }
    (messages, rule_text)
}

/// The main agent's briefing, if this event is to carry it.
fn take_briefing(state: &mut State, carrier: &Carrier<'_>, due: &Due<'_>) -> Option<Briefing> {
    if carrier.context.is_subagent() {
        return None;
    }
    if is_said_again(carrier) {
        // An order to read would be wrong by the time that the prompt brings the text.
        return if carrier.catalogue.gates.deliver_rules { None } else { state.context.briefing };
    }

    let briefing = state.context.briefing.take();
    if due.follows_briefing() { None } else { briefing }
}

impl Opening {
    /// `previous` is the id of the session before this one, and `order_bytes` the room that the order to read may take.
    fn for_main_agent(
        context: &HookContext<'_>,
        manifest: &Manifest,
        due: Briefing,
        previous: Option<&str>,
        order_bytes: usize,
    ) -> Self {
        let mut opening = Self {
            announces_reset: due.announces_reset,
            heading: Some(summary(manifest)),
            recap: None,
        };
        if due.recaps_intent {
            opening.recap = recap(context, opening.bytes() + order_bytes);
        }
        if opening.recap.is_none()
            && due.offers_previous
            && let Some(id) = previous
        {
            opening.recap = offer(context, id, due.announces_reset);
        }
        opening
    }

    fn for_subagent(context: &HookContext<'_>, announces_reset: bool, order_bytes: usize) -> Self {
        let heading =
            (order_bytes > 0).then(|| format!("{STARTUP} this project's rules apply to you too."));
        let mut opening = Self { announces_reset, heading, recap: None };
        opening.recap = recap(context, opening.bytes() + order_bytes);
        opening
    }

    fn bytes(&self) -> usize {
        bytes_of(&self.messages(""))
    }

    /// `last_word` begins with a line break, unless it is empty.
    fn messages(&self, last_word: &str) -> Vec<String> {
        let mut messages = Vec::new();
        if self.announces_reset {
            messages.push(RESET.to_owned());
        }
        if let Some(heading) = &self.heading {
            messages.push(format!("{heading}{last_word}"));
        }
        messages.extend(self.recap.clone());
        messages
    }
}

fn summary(manifest: &Manifest) -> String {
    let warnings: Vec<_> =
        manifest.warnings.iter().map(|warning| format!("ghost-setup: {warning}")).collect();
    let warnings = capped_list(&warnings);
    if manifest.failed {
        return format!(
            "{STARTUP} failed. Tell the user, and read the project's rules by hand.{warnings}"
        );
    }
    let failures: Vec<_> = manifest
        .checks
        .iter()
        .filter(|check| check.status() == Status::Fail)
        .map(Outcome::line)
        .collect();
    format!(
        "{STARTUP} {}{}{warnings}{}{}",
        standing(&manifest.checks),
        capped_list(&failures),
        proofs::announcement(&manifest.proofs),
        delivery::on_request(&manifest.rules),
    )
}

fn standing(checks: &[Outcome]) -> String {
    if checks.is_empty() {
        return "ghost-setup is on.".to_owned();
    }
    let Totals { ok, failed, warned, .. } = Totals::of(checks);
    let warned = if warned > 0 { format!(", {warned} WARN") } else { String::new() };
    format!("{ok} OK, {failed} FAIL{warned}")
}

fn recap(context: &HookContext<'_>, used_bytes: usize) -> Option<String> {
    let room =
        context.capabilities.context_bytes.saturating_sub(used_bytes + 10).max(LEAST_RECAP_BYTES);
    let ledger = Ledger::of(context.session);
    let command = reminder::command(&ledger, context.project, context.environment);
    criteria::judged(&ledger, &context.worktree())
        .and_then(|criteria| ledger.recap(&criteria, &command, room))
        .unwrap_or_else(|problem| Some(format!("ghost-setup: {problem}")))
}

/// A ledger that cannot be read gives no offer, since nobody has asked for it yet.
fn offer(context: &HookContext<'_>, id: &str, is_clear: bool) -> Option<String> {
    let earlier = previous::to_offer(context.session, id, is_clear)?;
    let criteria = criteria::judged(&earlier, &context.worktree()).ok()?;
    earlier.offer(
        &criteria,
        &reminder::command(&Ledger::of(context.session), context.project, context.environment),
    )
}
