//! The rule gate: work waits until the rules have reached the model.

use super::catalogue::Catalogue;
use super::memory::RuleProgress;
use super::unread::{self, Unread};
use super::{pushes, reading, tier2};
use crate::base::problem::Result;
use crate::base::text;
use crate::protocol::call::{Call, Class};
use crate::protocol::event::{Action, Received};
use crate::session::context::HookContext;

/// From this count of [`RuleProgress::unread_denials`] on, the agent is taken to be unable to read, and its denial
/// carries the text of the rules. That is the third denial of one call or of a subagent, and else the fifth, since
/// several different calls may have been made at once.
const CANNOT_READ: u32 = 5;

/// A call that must wait for rules. Its denial is worded when the rules are delivered.
#[derive(Debug)]
pub struct Hold {
    pub demand: Demand,
    pub rules: Vec<Unread>,
    pub cannot_read: bool,
}

/// What the rules ask of a call.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Demand {
    Nothing,
    /// The call is not run, and its denial carries the text of the unread rules.
    SendText,
    ReadTier1,
    /// The call waits for any unread tier 2 rule that it triggers.
    ReadTier2,
}

/// What a call of this class has to wait for. `is_locked` says that a tier 1 rule is unread, and
/// that the config makes tools wait for it.
fn demand(class: Class, is_locked: bool) -> Demand {
    match (class, is_locked) {
        (Class::Show, _) => Demand::SendText,
        (Class::Free, _) | (Class::Saving, true) | (Class::Searching, false) => Demand::Nothing,
        (_, true) => Demand::ReadTier1,
        (_, false) => Demand::ReadTier2,
    }
}

pub fn hold(
    context: &HookContext<'_>,
    catalogue: &Catalogue,
    progress: &mut RuleProgress,
    call: &Call<'_>,
) -> Result<Option<Hold>> {
    let mut unread = if call.class == Class::Free {
        Vec::new()
    } else {
        unread::unread_tier1(catalogue, progress)
    };
    let is_locked = catalogue.gates.block_until_tier1 && !unread.is_empty();
    let releases =
        is_locked && call.class == Class::Saving && pushes::may_push_other_reference(call);
    let demand = demand(if releases { Class::Working } else { call.class }, is_locked);
    match demand {
        Demand::Nothing => return Ok(None),
        Demand::SendText => unread.extend(tier2::still_triggered(context, progress)?),
        Demand::ReadTier1 => {}
        Demand::ReadTier2 => {
            unread = tier2::trigger(context, progress, tier2::called_for(catalogue, call))?
        }
    }
    if unread.is_empty() {
        return Ok(None);
    }
    if demand == Demand::SendText {
        progress.note_reading();
        return Ok(Some(Hold { demand, rules: unread, cannot_read: true }));
    }

    count_denial(context, progress, call);
    Ok(Some(Hold { demand, rules: unread, cannot_read: progress.unread_denials >= CANNOT_READ }))
}

fn count_denial(context: &HookContext<'_>, progress: &mut RuleProgress, call: &Call<'_>) {
    let command = call.tool.field("command").unwrap_or("");
    let file = call.tool.field("file_path").unwrap_or("");
    let digest = text::short_digest([call.tool.name, command, file].concat());

    let weight = if progress.last_held_call == digest || context.is_subagent() { 2 } else { 1 };
    progress.unread_denials = progress.unread_denials.saturating_add(weight);
    progress.last_held_call = digest;
}

/// Takes note of a call that no gate has denied.
pub fn note_allowed(
    context: &HookContext<'_>,
    catalogue: &Catalogue,
    progress: &mut RuleProgress,
    call: &Call<'_>,
) -> Result<()> {
    if call.class == Class::Working {
        progress.denials = 0;
        progress.note_reading();
    }
    let is_whole_read = matches!(call.tool.action, Action::Read { whole: true, .. });
    if is_whole_read && context.capabilities.credits_before_tool {
        reading::credit(context, catalogue, progress, call.tool, &Received::WholeFile)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::Demand::{Nothing, ReadTier1, ReadTier2, SendText};
    use super::*;
    use crate::shell::{Script, Syntax};

    #[test]
    fn what_each_call_waits_for_while_the_gate_is_locked_and_once_it_is_open() {
        for (action, reads_through_shell, locked, open) in [
            (Action::Read { path: "a", whole: false }, false, Nothing, Nothing),
            (Action::Harmless, false, Nothing, Nothing),
            (Action::Search, false, ReadTier1, Nothing),
            (Action::Edit(Vec::new()), false, ReadTier1, ReadTier2),
            (Action::Other, false, ReadTier1, ReadTier2),
            (Action::Shell("make"), true, ReadTier1, ReadTier2),
            (Action::Shell("cat a"), true, Nothing, Nothing),
            (Action::Shell("cat a"), false, ReadTier1, Nothing),
            (Action::Shell("grep a b"), true, ReadTier1, Nothing),
            (Action::Shell("git commit -m a"), false, Nothing, ReadTier2),
            (Action::Shell("git add a && git status"), false, Nothing, ReadTier2),
            (Action::Shell("git push --force"), false, ReadTier1, ReadTier2),
            (Action::Shell("ghost-runtime ledger --goal a"), false, Nothing, Nothing),
            (Action::Shell("ghost-runtime show"), false, SendText, SendText),
        ] {
            let text = if let Action::Shell(text) = action { text } else { "" };
            let class =
                Class::of(&action, &Script::parse(text, Syntax::Posix), reads_through_shell);
            assert_eq!(demand(class, true), locked, "{action:?}");
            assert_eq!(demand(class, false), open, "{action:?}");
        }
    }
}
