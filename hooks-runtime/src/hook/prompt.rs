//! A prompt: begins a turn, notes the prompt in the ledger, and reminds the model of what is due. It is never blocked.

use super::features::LockedSession;
use super::manifest::Manifest;
use super::{undoing, work};
use crate::base::{clock, text};
use crate::ledger::{Ledger, reminder};
use crate::protocol::event::Prompt;
use crate::protocol::verdict::Verdict;
use crate::reminders::prompts::{self, INFRA_REPORT};
use crate::rules::unread::{self, Unread};
use crate::session::state::TurnChange;

/// A prompt with the same text and turn id within this time is a duplicate, which reached us
/// through a second set of hook entries. A time window is needed because a prompt is handled so
/// quickly that the two hooks may not overlap.
const DUPLICATE_MICROS: i64 = 2_000_000;

/// Returns whether the prompt begins a turn of the user's.
pub fn handle(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    prompt: &Prompt<'_>,
    verdict: &mut Verdict,
) -> bool {
    let context = session.context;
    if !context.is_from_user(prompt, &session.state.turn) {
        return false;
    }
    let interrupted = work::record_interrupted_turn(session, manifest, verdict);
    let turn_id = context.origin.turn_id.map(|id| text::sha256_hex(id.to_string()));
    if let Some(id) = &turn_id {
        let key = format!("{id}:{}", text::sha256_hex(prompt.text));
        if session.state.is_duplicate(&key, clock::micros_now() - DUPLICATE_MICROS) {
            return false;
        }
        session.state.note_handled(&key);
    }
    let change = session.state.note_prompt(turn_id);
    session.features.note_prompt(change);
    if change == TurnChange::Begun {
        undoing::finish(session, interrupted, verdict);
    }

    let ledger = Ledger::of(context.session);
    if !prompt.text.is_empty() {
        match ledger.record_input(prompt.text) {
            Ok(notices) => {
                for notice in notices {
                    verdict.warn(notice);
                }
            }
            Err(problem) => verdict.warn(problem),
        }
    }
    if unread::unread_tier1(&manifest.rules, &mut session.features.rules.main_agent).is_empty() {
        remind_after_startup(session, manifest, verdict);
    }
    let explain =
        if session.features.ledger.is_explained { reminder::brief } else { reminder::full };
    session.features.ledger.is_explained = true;
    verdict.tell_model(explain(&ledger, context.project, context.environment));
    true
}

fn remind_after_startup(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    verdict: &mut Verdict,
) {
    let report = manifest.rules.tier1.iter().find(|rule| rule.name == INFRA_REPORT);
    prompts::tell_of_failures(
        &manifest.checks,
        || Some(Unread::load(report?)?.text),
        &mut session.features.reminders,
        verdict,
    );
    session.state.context.prompt_count += 1;
    prompts::warn_of_long_context(
        session.state.context.prompt_count,
        &manifest.rules.gates.prompt_health_warnings,
        verdict,
    );
}
