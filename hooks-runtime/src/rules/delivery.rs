//! Gets rules to the model, as their text or as the order to read them, and credits the text that it has sent.
//!
//! A rule is never cut to fit: one that does not stays behind the gate.

use super::catalogue::Catalogue;
use super::gate::{Demand, Hold};
use super::memory::{Lifetime, RuleProgress};
use super::parcel::Parcel;
use super::unread::{self, Unread};
use crate::base::text::counted;
use crate::project::RUNTIME_COMMAND;
use crate::protocol::event::Hook;
use crate::session::context::HookContext;

/// The room for the line that reminds the model of unread rules at a prompt.
const REMINDER_BYTES: usize = 170;
const IN_CONTEXT: &str = "Follow these rules. Their files need no reading.";
const IN_DENIAL: &str =
    "This call was not run. Make it again once it keeps to these rules, whose whole text follows.";

/// The event that carries the rules.
pub struct Carrier<'a> {
    pub context: &'a HookContext<'a>,
    pub catalogue: &'a Catalogue,
    pub hook: Hook,
}

impl Carrier<'_> {
    /// The order begins with a line break, and is empty if nothing is unread.
    pub fn order_to_read(&self, unread: &[Unread], progress: &RuleProgress) -> String {
        if unread.is_empty() {
            return String::new();
        }
        let is_locked = self.catalogue.gates.block_until_tier1 && self.context.has_hooks;
        let locked = if is_locked { " Other tools stay locked until you have." } else { "" };
        let how = unread::how_to_read(self.context.capabilities);
        let list = unread::list(unread, progress, self.context.capabilities);
        format!("\nACTION REQUIRED: {how}, before any other work.{locked}{list}")
    }

    /// What a prompt says of rules that are still unread. `is_listed` says that a briefing has just named them.
    pub fn reminder(&self, unread: &[Unread], progress: &RuleProgress, is_listed: bool) -> String {
        let how = unread::how_to_read(self.context.capabilities);
        let list = if is_listed {
            ", as listed above.".to_owned()
        } else {
            format!(":{}", unread::list(unread, progress, self.context.capabilities))
        };
        format!(
            "STARTUP INCOMPLETE: {} unread. {how}, before responding{list}",
            counted(unread.len(), "rule file")
        )
    }

    /// The text of the rules that fit into added context beside `used` bytes of other messages. They are credited
    /// and taken out of `unread`, so the caller must send it. `is_pasted` says that the agent drops this event's
    /// context at a resume, whatever the hook.
    pub fn deliver(
        &self,
        unread: &mut Vec<Unread>,
        progress: &mut RuleProgress,
        used: usize,
        is_pasted: bool,
    ) -> Option<String> {
        let capabilities = self.context.capabilities;
        let delivery = &capabilities.delivery;
        if !self.catalogue.gates.deliver_rules
            || unread.is_empty()
            || (delivery.may_lose)(&self.context.launch(), self.hook)
        {
            return None;
        }
        let cap = match (self.hook, delivery.opening_bytes) {
            (Hook::SessionStart | Hook::SubagentStart | Hook::Prompt, Some(bytes)) => bytes,
            _ => capabilities.context_bytes,
        };
        let room = cap.saturating_sub(used + REMINDER_BYTES);
        let mut parcel = Parcel::of_whole_rules(IN_CONTEXT, unread, room, delivery.alters)?;
        // Unless all of them fit, the order to read needs its room too.
        if !unread.iter().all(|rule| parcel.holds(rule)) {
            let room = room.saturating_sub(self.order_to_read(unread, progress).len());
            parcel = Parcel::of_whole_rules(IN_CONTEXT, unread, room, delivery.alters)?;
        }
        let is_lost_at_resume = is_pasted || delivery.lost_at_resume.contains(&self.hook);
        parcel.credit(
            progress,
            if is_lost_at_resume { Lifetime::UntilResume } else { Lifetime::WholeContext },
        );
        unread.retain(|rule| !parcel.holds(rule));
        Some(parcel.text)
    }

    /// The reason for denying a call that waits for rules. Tier 1 comes along only in the place of a briefing,
    /// since a rule that a briefing left out is to be read.
    pub fn denial(&self, hold: &Hold, is_unbriefed: bool, progress: &mut RuleProgress) -> String {
        let names = unread::names(&hold.rules);
        let opening = match hold.demand {
            Demand::ReadTier1 => {
                format!("Read the project's rules first. Still need to read: {names}\n")
            }
            Demand::ReadTier2 => format!("These rules apply to this call: {names}\n"),
            Demand::SendText | Demand::Nothing => String::new(),
        };
        let rest = if hold.cannot_read {
            self.next_part(hold, opening.len(), progress)
        } else if self.catalogue.gates.deliver_rules
            && (hold.demand == Demand::ReadTier2 || is_unbriefed)
        {
            self.whole_rules(&hold.rules, opening.len(), progress)
        } else {
            self.order_to_try_again(&hold.rules, progress)
        };
        opening + &rest
    }

    /// For an agent that cannot read the files, however long they are.
    fn next_part(&self, hold: &Hold, used: usize, progress: &mut RuleProgress) -> String {
        let again = if hold.demand == Demand::SendText {
            "run the same command again"
        } else {
            "make the same call again"
        };
        let room = self.context.capabilities.context_bytes.saturating_sub(used);
        let parcel = Parcel::of_next_part(&hold.rules, progress, room, again);
        parcel.credit(progress, Lifetime::WholeContext);
        parcel.text
    }

    fn whole_rules(&self, rules: &[Unread], used: usize, progress: &mut RuleProgress) -> String {
        let order = self.order_to_try_again(rules, progress);
        let room =
            self.context.capabilities.delivery.denial_bytes.saturating_sub(used + order.len());
        let Some(parcel) = Parcel::of_whole_rules(IN_DENIAL, rules, room, |_| false) else {
            return order;
        };
        parcel.credit(progress, Lifetime::WholeContext);
        let rest: Vec<_> = rules.iter().filter(|rule| !parcel.holds(rule)).cloned().collect();
        if rest.is_empty() {
            parcel.text
        } else {
            format!("{}\n{}", parcel.text, self.order_to_try_again(&rest, progress))
        }
    }

    fn order_to_try_again(&self, rules: &[Unread], progress: &RuleProgress) -> String {
        format!(
            "{}, then try again:{}\nIf a read is refused or cut short, run this shell command to be given the text: {RUNTIME_COMMAND} show",
            unread::how_to_read(self.context.capabilities),
            unread::list(rules, progress, self.context.capabilities),
        )
    }
}

/// The part of a briefing that offers the rules on request. It begins with a line break, unless it is empty.
pub fn on_request(catalogue: &Catalogue) -> String {
    if catalogue.on_request.is_empty() {
        return String::new();
    }
    format!(
        "\nRules on request. Read one when your task is about its subject:{}",
        catalogue.on_request
    )
}
