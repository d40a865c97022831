//! The prompt gate: notes the prompt in the ledger, and reminds the model of what is due. It never
//! blocks a prompt.

use super::manifest::Manifest;
use crate::base::{clock, text};
use crate::ledger::reminder;
use crate::protocol::event::Prompt;
use crate::protocol::verdict::Verdict;
use crate::rules::briefing;
use crate::rules::unread::{self, Unread};
use crate::session::context::HookContext;
use crate::session::state::{ModelContext, Since, State, Turn};

/// A prompt with the same text and turn id within this time is a duplicate, which reached us
/// through a second set of hook entries. A time window is needed because a prompt is handled so
/// quickly that the two hooks may not overlap.
const DUPLICATE_MICROS: i64 = 2_000_000;
/// The Python harness searched the tier 1 rule of this name for failures, whatever its source.
const INFRA_REPORT: &str = "infra-report";

/// Returns whether the prompt begins a turn of the user's.
pub fn judge(
    context: &HookContext<'_>,
    manifest: &Manifest,
    state: &mut State,
    prompt: &Prompt<'_>,
    verdict: &mut Verdict,
) -> bool {
    let turn_id = context.origin.turn_id.map(|id| text::sha256_hex(id.to_string()));
    if !context.is_from_user(prompt, &state.turn) {
        return false;
    }
    if let Some(key) = turn_id.as_ref().map(|id| format!("{id}:{}", text::sha256_hex(prompt.text)))
    {
        if state.is_duplicate(&key, clock::micros_now() - DUPLICATE_MICROS) {
            return false;
        }
        state.note_handled(key);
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
    if unread::unread_tier1(manifest, &mut model_context.progress).is_empty() {
        after_startup(manifest, model_context, verdict);
    }
    let explain = if std::mem::replace(&mut model_context.ledger_explained, true) {
        reminder::brief
    } else {
        reminder::full
    };
    verdict.tell_model(explain(&context.session.ledger, context.project, context.environment));
    true
}

/// Resets the turn's state for a new prompt. A prompt that joins a running turn has that turn's id,
/// so the turn's changes are kept and still judged at its stop. So are those of a turn that waits for
/// a subagent. After an interrupt the user may have changed files too, so only the proofs still look
/// at the earlier changes.
fn begin_turn(state: &mut State, id: Option<String>) {
    let mut earlier = std::mem::take(&mut state.turn);
    state.turn = if earlier.awaits_subagent || (id.is_some() && id == state.turn_id) {
        Turn {
            blocked_stops: 0,
            blocked_by: Default::default(),
            completion_raised: false,
            ..earlier
        }
    } else {
        earlier.checkouts.retain(|_, since| since.has_snapshot());
        let checkouts = earlier.checkouts.into_keys().map(|it| (it, Since::Interrupted)).collect();
        Turn { checkouts, inherits_changes: earlier.inherits_changes, ..Turn::default() }
    };
    state.turn_id = id;
}

/// The failed checks, and the `[FAIL]` lines in a report of the user's own.
fn startup_failures(manifest: &Manifest) -> Vec<String> {
    let of_checks = Vec::from_iter(briefing::failure_lines(&manifest.checks));
    let report =
        manifest.tier1.iter().find(|rule| rule.name == INFRA_REPORT).and_then(Unread::load);
    let lines =
        report.iter().flat_map(|report| report.text.lines()).filter(|line| line.contains("[FAIL]"));
    let lines = lines.map(|line| text::printable(line.trim_start_matches(['-', '*', ' '])));
    // The built-in report only repeats the checks, and their output may quote the mark.
    let is_of_check =
        |line: &String| manifest.checks.iter().any(|it| text::printable(&it.line()) == *line);
    of_checks.into_iter().chain(lines.filter(|line| !is_of_check(line))).collect()
}

fn after_startup(manifest: &Manifest, model_context: &mut ModelContext, verdict: &mut Verdict) {
    let failures =
        if model_context.failures_shown { Vec::new() } else { startup_failures(manifest) };
    if !failures.is_empty() {
        model_context.failures_shown = true;
        verdict.tell_model(format!(
            "ACTION REQUIRED: {} infrastructure FAIL(s) at startup. Fix them or tell the user before you go on.{}",
            failures.len(),
            briefing::capped(failures.into_iter())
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_prompt_with_the_running_turns_id_keeps_its_changes() {
        for (running, new, is_kept) in [
            (Some("a"), Some("a"), true),
            (Some("a"), Some("b"), false),
            (Some("a"), None, false),
            (None, None, false),
        ] {
            let turn = Turn { edited: ["file".into()].into(), blocked_stops: 2, ..Turn::default() };
            let mut state = State { turn, turn_id: running.map(String::from), ..State::default() };
            begin_turn(&mut state, new.map(String::from));
            assert_eq!((!state.turn.edited.is_empty(), state.turn.blocked_stops), (is_kept, 0));
        }
    }
}
