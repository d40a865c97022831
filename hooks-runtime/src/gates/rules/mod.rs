//! The rule gate: work waits until the rules have reached the model.

pub mod briefing;
pub mod reading;
mod text_in_denial;
pub(super) mod tier2;
pub mod unread;

use unread::Unread;

use super::call::{Call, Class};
use crate::base::problem::Result;
use crate::project::RUNTIME_COMMAND;
use crate::protocol::event::{Action, Outcome};
use crate::session::context::HookContext;
use crate::session::manifest::Manifest;
use crate::session::state::RuleProgress;

/// From this many denials in a row, a subagent's denial carries the text of the rules, because a
/// subagent may have no read tool at all.
const DENIAL_WITH_TEXT: u32 = 3;

/// What the rules ask of a call.
#[derive(Debug, PartialEq)]
enum Demand {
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

pub(super) fn denial(
    context: &HookContext<'_>,
    manifest: &Manifest,
    progress: &mut RuleProgress,
    call: &Call<'_>,
) -> Result<Option<String>> {
    let mut unread = if call.class == Class::Free {
        Vec::new()
    } else {
        unread::unread_tier1(manifest, progress)
    };
    Ok(match demand(call.class, manifest.gates.block_until_tier1 && !unread.is_empty()) {
        Demand::Nothing => None,
        Demand::SendText => {
            unread.extend(tier2::still_triggered(context, progress)?);
            let (room, again) = (context.capabilities.context_bytes, "run the same command again");
            (!unread.is_empty()).then(|| text_in_denial::next_part(&unread, progress, room, again))
        }
        Demand::ReadTier1 => {
            let opening = "Tier 1 startup incomplete. Still need to read";
            Some(ask_to_read(context, progress, opening, &unread))
        }
        Demand::ReadTier2 => {
            let names = tier2::called_for(manifest, call);
            let triggered = tier2::trigger(context, progress, names)?;
            (!triggered.is_empty())
                .then(|| ask_to_read(context, progress, "Tier 2 files triggered", &triggered))
        }
    })
}

/// Takes note of a call that no gate has denied.
pub(super) fn note_allowed(
    context: &HookContext<'_>,
    manifest: &Manifest,
    progress: &mut RuleProgress,
    call: &Call<'_>,
) -> Result<()> {
    if call.class == Class::Working {
        progress.denials = 0;
    }
    let is_whole_read = matches!(call.tool.action, Action::Read { whole: true, .. });
    if is_whole_read && context.capabilities.credits_before_tool {
        reading::credit(context, manifest, progress, call.tool, &Outcome::WholeFile)?;
    }
    Ok(())
}

fn ask_to_read(
    context: &HookContext<'_>,
    progress: &mut RuleProgress,
    opening: &str,
    rules: &[Unread],
) -> String {
    let opening = format!("{opening}: {}", unread::names(rules));
    if context.is_subagent() && progress.denials >= DENIAL_WITH_TEXT - 1 {
        let room = context.capabilities.context_bytes.saturating_sub(opening.len());
        let part = text_in_denial::next_part(rules, progress, room, "make the same call again");
        return format!("{opening}\n{part}");
    }
    format!(
        "{opening}\n{}, then try again:{}\nIf a read is refused or cut short, run this shell command to be given the text: {RUNTIME_COMMAND} show",
        unread::how_to_read(context.capabilities),
        unread::list(rules, progress, context.capabilities),
    )
}

#[cfg(test)]
mod tests {
    use super::Demand::{Nothing, ReadTier1, ReadTier2, SendText};
    use super::*;
    use crate::matching::shell::{Script, Syntax};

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
            assert_eq!((demand(class, true), demand(class, false)), (locked, open), "{action:?}");
        }
    }
}
