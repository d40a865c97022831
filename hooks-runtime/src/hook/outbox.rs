//! Gets messages and the text of rules to the model, and credits the text that it has sent.
//!
//! Agents cap added context and drop it on some events, so a message that cannot be sent now waits
//! for an event that can carry it. A rule is never cut to fit: it stays behind the read gate.

use super::manifest::Manifest;
use crate::base::text;
use crate::project::RUNTIME_COMMAND;
use crate::protocol::event::Hook;
use crate::protocol::verdict::{Decision, Verdict};
use crate::rules::briefing::{self, Opening};
use crate::rules::parcel::Parcel;
use crate::rules::unread::{self, Unread};
use crate::rules::{Demand, Hold};
use crate::session::context::HookContext;
use crate::session::state::{RuleProgress, State};

const MOST_POSTPONED: usize = 20;
/// The room for the line that reminds the model of unread rules at a prompt.
const REMINDER_BYTES: usize = 170;
const IN_CONTEXT: &str = "Follow these rules. Their files need no reading.";
const IN_DENIAL: &str =
    "This call was not run. Make it again once it keeps to these rules, whose whole text follows.";

/// What the gates want said about the rules, beside the messages in the verdict.
#[derive(Debug, Default)]
pub struct Due<'a> {
    pub hold: Option<Hold>,
    /// This is a prompt from the user, at which unread rules are called to mind.
    pub reminds: bool,
    /// See [`crate::protocol::event::Prompt::start_context`].
    pub start_context: Option<&'a str>,
    pub subagent_begins: bool,
}

pub struct Outbox<'a> {
    pub context: &'a HookContext<'a>,
    pub manifest: &'a Manifest,
    pub hook: Hook,
}

impl Outbox<'_> {
    pub fn send(&self, due: Due<'_>, state: &mut State, verdict: &mut Verdict) {
        let (context, capabilities) = (self.context, self.context.capabilities);
        let is_main_agent = !context.is_subagent();
        if due.subagent_begins {
            state.progress(context.origin.subagent).awaits_briefing = true;
        }
        if let Some(hold) = &due.hold {
            let is_unbriefed = is_main_agent && state.context.briefing.is_some();
            let progress = state.progress(context.origin.subagent);
            let is_unbriefed = is_unbriefed || progress.lost_context || progress.awaits_briefing;
            let reason = self.denial(hold, is_unbriefed, progress);
            verdict.decide(Decision::Deny(reason));
        }
        let mut queue = std::mem::take(&mut verdict.for_model);
        let cap = capabilities.context_bytes;
        let (mut taken, mut rule_text) = (cap, None);
        if capabilities.context_hooks.contains(&self.hook) {
            // For some agents a denial is repeated as added context, where it takes up room too.
            taken = verdict.denial().map_or(0, str::len);
            if is_main_agent && !self.is_said_again() {
                queue.splice(..0, state.context.postponed.drain(..));
            }
            let used = taken + queue.iter().map(|message| message.len() + 1).sum::<usize>();
            let (messages, parcel) = self.about_rules(&due, state, used);
            queue.splice(..0, messages);
            rule_text = parcel.map(|parcel| parcel.text);
        }
        let (sent, left_over) = pack(&queue, cap, taken);
        verdict.for_model = sent.into_iter().chain(rule_text).collect();
        for message in left_over.into_iter().filter(|_| is_main_agent) {
            let waiting = &mut state.context.postponed;
            if waiting.len() < MOST_POSTPONED && !waiting.contains(&message) {
                waiting.push(message);
            }
        }
    }

    /// What is said at a start that the agent may drop stays due for the first prompt.
    fn is_said_again(&self) -> bool {
        self.hook == Hook::SessionStart && self.context.capabilities.drops_start_context
    }

    /// The briefing and the reminder that are due, and the rules that fit beside them and beside `used`
    /// bytes of other messages. Those rules are credited, so the caller must send them.
    fn about_rules(
        &self,
        due: &Due<'_>,
        state: &mut State,
        used: usize,
    ) -> (Vec<String>, Option<Parcel>) {
        let (context, manifest) = (self.context, self.manifest);
        let follows_briefing = due.start_context.is_some_and(|it| it.contains(briefing::STARTUP));
        let briefing = match (context.is_subagent(), self.is_said_again()) {
            (true, _) => None,
            // An order to read would be wrong by the time that the prompt brings the text.
            (false, true) => state.context.briefing.filter(|_| !manifest.gates.deliver_rules),
            (false, false) => state.context.briefing.take().filter(|_| !follows_briefing),
        };
        let previous = briefing.and_then(|_| state.previous_session.clone());
        let progress = state.progress(context.origin.subagent);
        let was_reset = std::mem::take(&mut progress.lost_context);
        let subagent_began = std::mem::take(&mut progress.awaits_briefing);
        if briefing.is_none() && !(was_reset || subagent_began || due.reminds) {
            return (Vec::new(), None);
        }
        let mut unread = unread::unread_tier1(manifest, progress);
        let order_bytes = briefing::order_to_read(context, manifest, &unread, progress).len();
        let opening = match briefing {
            Some(briefing) => Some(Opening::for_main_agent(
                context,
                manifest,
                briefing,
                previous.as_deref(),
                order_bytes,
            )),
            None => context
                .is_subagent()
                .then(|| Opening::for_subagent(context, was_reset, order_bytes)),
        };
        let used = used + opening.as_ref().map_or(0, Opening::bytes) + REMINDER_BYTES;
        let parcel = self.parcel(&unread, used, order_bytes);
        if let Some(parcel) = &parcel {
            let is_lost = context.capabilities.delivery.lost_at_resume.contains(&self.hook);
            parcel.credit(progress, is_lost || due.start_context.is_some());
            unread.retain(|rule| !parcel.holds(rule));
        }
        let last_word = match briefing::order_to_read(context, manifest, &unread, progress) {
            order if order.is_empty() && parcel.is_none() && !manifest.failed => {
                "\nNothing is left to read.".to_owned()
            }
            order => order,
        };
        let is_listed = opening.is_some() || follows_briefing;
        let mut messages = opening.map(|it| it.messages(&last_word)).unwrap_or_default();
        if due.reminds && !unread.is_empty() {
            let list = match is_listed {
                true => ", as listed above.".to_owned(),
                false => format!(":{}", unread::list(&unread, progress, context.capabilities)),
            };
            let (count, how) = (unread.len(), unread::how_to_read(context.capabilities));
            messages.push(format!(
                "STARTUP INCOMPLETE: {count} tier 1 file(s) unread. {how}, before responding{list}"
            ));
        }
        (messages, parcel)
    }

    /// The rules to send as added context. Unless all of them fit, the order to read needs its room too.
    fn parcel(&self, unread: &[Unread], used: usize, order_bytes: usize) -> Option<Parcel> {
        let (capabilities, delivery) =
            (self.context.capabilities, &self.context.capabilities.delivery);
        if !self.manifest.gates.deliver_rules
            || unread.is_empty()
            || (delivery.may_lose)(&self.context.launch(), self.hook)
        {
            return None;
        }
        let is_opening =
            [Hook::SessionStart, Hook::SubagentStart, Hook::Prompt].contains(&self.hook);
        let cap =
            delivery.opening_bytes.filter(|_| is_opening).unwrap_or(capabilities.context_bytes);
        let within = |taken| {
            Parcel::of_whole_rules(IN_CONTEXT, unread, cap.saturating_sub(taken), delivery.alters)
        };
        let all = within(used).filter(|parcel| unread.iter().all(|rule| parcel.holds(rule)));
        all.or_else(|| within(used + order_bytes))
    }

    /// The reason for denying a call that waits for rules. Tier 1 comes along only in the place of a
    /// briefing, since a rule that a briefing left out is to be read.
    fn denial(&self, hold: &Hold, is_unbriefed: bool, progress: &mut RuleProgress) -> String {
        let (capabilities, rules) = (self.context.capabilities, &hold.rules);
        let opening = match hold.demand {
            Demand::ReadTier1 => {
                format!("Tier 1 startup incomplete. Still need to read: {}\n", unread::names(rules))
            }
            Demand::ReadTier2 => format!("Tier 2 files triggered: {}\n", unread::names(rules)),
            Demand::SendText | Demand::Nothing => String::new(),
        };
        if hold.cannot_read {
            let again = if opening.is_empty() {
                "run the same command again"
            } else {
                "make the same call again"
            };
            let room = capabilities.context_bytes.saturating_sub(opening.len());
            let parcel = Parcel::of_next_part(rules, progress, room, again);
            parcel.credit(progress, false);
            return opening + &parcel.text;
        }
        let order = |rules: &[Unread], progress: &RuleProgress| {
            format!(
                "{}, then try again:{}\nIf a read is refused or cut short, run this shell command to be given the text: {RUNTIME_COMMAND} show",
                unread::how_to_read(capabilities),
                unread::list(rules, progress, capabilities),
            )
        };
        let delivers =
            self.manifest.gates.deliver_rules && (hold.demand == Demand::ReadTier2 || is_unbriefed);
        let room = capabilities
            .delivery
            .denial_bytes
            .saturating_sub(opening.len() + order(rules, progress).len());
        let Some(parcel) =
            Parcel::of_whole_rules(IN_DENIAL, rules, room, |_| false).filter(|_| delivers)
        else {
            return opening + &order(rules, progress);
        };
        parcel.credit(progress, false);
        match Vec::from_iter(rules.iter().filter(|rule| !parcel.holds(rule)).cloned()).as_slice() {
            [] => opening + &parcel.text,
            rest => format!("{opening}{}\n{}", parcel.text, order(rest, progress)),
        }
    }
}

/// Splits `queue` into the messages that fit and those that do not. The room is `cap` bytes, of
/// which `taken` are already used. A message that could never fit is cut first.
fn pack(queue: &[String], cap: usize, taken: usize) -> (Vec<String>, Vec<String>) {
    let mut room = cap.saturating_sub(taken);
    queue.iter().map(|message| text::cut(message, cap - 1)).partition(|message| {
        // Each message is followed by a line break.
        let left = room.checked_sub(message.len() + 1);
        room = left.unwrap_or(room);
        left.is_some()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_does_not_fit_waits_and_what_never_could_is_cut() {
        for (queue, taken, sent, left_over) in [
            ("aaaa bbbb", 0, "aaaa bbbb", ""),
            ("aaaa bbbbb c", 0, "aaaa c", "bbbbb"),
            ("aaaa bbbb", 3, "aaaa", "bbbb"),
            ("a", 10, "", "a"),
            ("aaaaaaaaaaaa", 0, "aaaaaa…", ""),
        ] {
            let packed = pack(&Vec::from_iter(queue.split(' ').map(String::from)), 10, taken);
            assert_eq!((packed.0.join(" "), packed.1.join(" ")), (sent.into(), left_over.into()));
        }
    }
}
