//! The prompt gate: records the input, and reminds. It never blocks.

use super::rules::{briefing, unread};
use super::{HookContext, stop};
use crate::base::{clock, text};
use crate::checks::Status;
use crate::ledger::reminder;
use crate::protocol::event::Prompt;
use crate::protocol::verdict::Verdict;
use crate::session::lifecycle;
use crate::session::manifest::Manifest;
use crate::session::state::{ModelContext, State, Turn};

/// The same prompt within this time, on the same occasion, came through a second set of entries.
const DUPLICATE_MICROS: i64 = 2_000_000;

pub fn judge(
    context: &HookContext<'_>,
    manifest: &Manifest,
    state: &mut State,
    prompt: &Prompt<'_>,
    verdict: &mut Verdict,
) {
    let turn_id = context.origin.turn_id.map(|id| text::sha256_hex(id.to_string()));
    let is_echo = context.capabilities.echoes_stop_reason
        && state.turn.blocked_stops > 0
        && prompt.text.contains(stop::OPENING);
    if prompt.is_automatic
        || is_echo
        || context.origin.subagent.is_some()
        || is_repeat(state, turn_id.as_deref(), prompt)
    {
        return;
    }
    begin_turn(state, turn_id);
    let intake = if prompt.text.is_empty() {
        Ok(Vec::new())
    } else {
        context.session.ledger.record_input(prompt.text)
    };
    intake
        .unwrap_or_else(|problem| vec![problem.to_string()])
        .iter()
        .for_each(|notice| verdict.warn(notice));

    let model_context = &mut state.context;
    let unread = unread::unread_tier1(manifest, &mut model_context.progress);
    if unread.is_empty() {
        after_startup(manifest, model_context, verdict);
    } else {
        // A briefing that goes out with this message lists the files already.
        let list = match model_context.briefing {
            Some(_) => ", as listed above.".to_owned(),
            None => {
                format!(":{}", unread::list(&unread, &model_context.progress, context.capabilities))
            }
        };
        let how = unread::how_to_read(context.capabilities);
        verdict.tell_model(format!(
            "STARTUP INCOMPLETE: {} tier 1 file(s) unread. {how}{list}",
            unread.len()
        ));
    }
    let explain = if std::mem::replace(&mut model_context.ledger_explained, true) {
        reminder::brief
    } else {
        reminder::full
    };
    verdict.tell_model(explain(&context.session.ledger, context.project, context.environment));
}

/// A prompt that joins a running turn has that turn's id, and what the turn changed is still to be
/// judged. After an interrupt the id is new, and the user may well have changed files since.
fn begin_turn(state: &mut State, id: Option<String>) {
    if id.is_some() && id == state.turn_id {
        (state.turn.blocked_stops, state.turn.completion_raised) = (0, false);
    } else {
        (state.turn, state.turn_id) = (Turn::default(), id);
    }
}

fn is_repeat(state: &mut State, turn_id: Option<&str>, prompt: &Prompt<'_>) -> bool {
    let Some(turn_id) = turn_id else { return false };
    let digest = format!("{turn_id}:{}", text::sha256_hex(prompt.text));
    let is_recent = |finished_at: i64| {
        clock::micros_now().abs_diff(finished_at) < DUPLICATE_MICROS.unsigned_abs()
    };
    let repeated = state
        .last_event
        .as_ref()
        .is_some_and(|last| last.digest == digest && is_recent(last.finished_at_micros));
    if !repeated {
        state.last_event = lifecycle::handled_now(digest);
    }
    repeated
}

fn after_startup(manifest: &Manifest, model_context: &mut ModelContext, verdict: &mut Verdict) {
    let failed = Status::Fail.count_in(&manifest.checks);
    if failed > 0 && !std::mem::replace(&mut model_context.failures_shown, true) {
        verdict.tell_model(format!(
            "ACTION REQUIRED: {failed} infrastructure FAIL(s) at startup. Fix them or tell the user before you go on.{}",
            briefing::failure_lines(&manifest.checks)
        ));
    }
    model_context.prompt_count += 1;
    if manifest.gates.prompt_health_warnings.contains(&model_context.prompt_count) {
        verdict.tell_model(format!(
            "CONTEXT HEALTH: {} prompts in this context. Save the work so far, and suggest /clear to the user.",
            model_context.prompt_count
        ));
    }
}
