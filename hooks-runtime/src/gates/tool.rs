//! The tool gate: decides whether a call may run.

use super::advice::{cross_check, facts};
use super::rules::unread::{self, Unread};
use super::rules::{reading, text_in_denial, tier2};
use super::{HookContext, stop};
use crate::base::files;
use crate::base::problem::Result;
use crate::matching::shell::{self, Purpose};
use crate::project::RUNTIME_COMMAND;
use crate::protocol::event::{Action, Outcome, ToolCall};
use crate::protocol::verdict::{Decision, Verdict};
use crate::session::changes;
use crate::session::manifest::Manifest;
use crate::session::state::{RuleProgress, State};

/// A subagent may have no read tool at all.
const DENIALS_BEFORE_TEXT: u32 = 3;

/// How the gates treat a call.
#[derive(Debug, Clone, PartialEq)]
enum Class {
    /// Reading, or a tool that must stay reachable. No rule holds it back.
    Free,
    /// Changes nothing, but waits for tier 1.
    Looking,
    /// Git commands that keep work from being lost, so they do not wait for tier 1.
    Saving(Vec<&'static str>),
    /// The same among searches, with which they wait.
    SavingAndLooking(Vec<&'static str>),
    Show,
    Working,
}

fn classify(action: &Action<'_>, reads_through_shell: bool) -> Class {
    match action {
        Action::Read { .. } | Action::Harmless => Class::Free,
        Action::Search => Class::Looking,
        Action::Edit(_) | Action::Other => Class::Working,
        Action::Shell(script) => match shell::purpose(script) {
            Purpose::Reading(_) if reads_through_shell => Class::Free,
            Purpose::Reading(_) => Class::Looking,
            Purpose::Searching(verbs) if verbs.is_empty() => Class::Looking,
            Purpose::Searching(verbs) => Class::SavingAndLooking(verbs),
            Purpose::Bookkeeping => Class::Free,
            Purpose::Saving(verbs) => Class::Saving(verbs),
            Purpose::Show => Class::Show,
            Purpose::Work => Class::Working,
        },
    }
}

pub fn judge(
    context: &HookContext<'_>,
    manifest: &Manifest,
    state: &mut State,
    call: &ToolCall<'_>,
    verdict: &mut Verdict,
) -> Result<()> {
    let class = classify(&call.action, context.capabilities.reads_through_shell);
    let edited: Vec<_> = match &call.action {
        Action::Edit(paths) => paths.iter().map(|path| context.locate(path)).collect(),
        _ => Vec::new(),
    };
    let progress = state.progress(context.origin.subagent);
    let denial = match standing_refusal(context, &edited) {
        Some(reason) => Some(reason),
        None => rule_denial(context, manifest, progress, call, &class, &edited)?,
    };
    if let Some(reason) = denial {
        // Counting also proves that the state can be written, and so that the gate can be met.
        progress.denials = progress.denials.wrapping_add(1);
        verdict.decision = Decision::Deny(reason);
        return Ok(());
    }
    if context.capabilities.credits_before_tool
        && matches!(call.action, Action::Read { whole: true, .. })
    {
        reading::credit(context, manifest, progress, call, &Outcome::WholeFile)?;
    }
    if class == Class::Working {
        progress.denials = 0;
    }
    let has_started = progress.tier1_complete || !manifest.gates.block_until_tier1;

    if let Some(path) = edited.iter().find(|path| manifest.protected_files.contains(path)) {
        flag_config_edit(context, &context.project.display(path), verdict);
    }
    if has_started
        && context.origin.subagent.is_none()
        && matches!(class, Class::Working | Class::Looking)
    {
        cross_check::run_once(&context.runner, &manifest.cross_check, &mut state.context, verdict);
        facts::report_stale_references(context, manifest, &mut state.context.facts, verdict);
    }
    facts::warn_of_doubtful(context, manifest, &mut state.context.facts, call, verdict);
    if matches!(class, Class::Working | Class::Saving(_) | Class::SavingAndLooking(_))
        && stop::has_checks(&manifest.stop)
    {
        changes::take_baseline(context, manifest, &mut state.turn, verdict)?;
    }
    Ok(())
}

/// Refusals that no reading lifts.
fn standing_refusal(context: &HookContext<'_>, edited: &[std::path::PathBuf]) -> Option<String> {
    if let Some(block) = context.session.ledger.active_block(context.environment) {
        return Some(block.to_string());
    }
    let state_root = edited.first().map(|_| files::canonical(context.session.ledger.root()))?;
    let holds_only_state = !context.project.root.starts_with(&state_root);
    (holds_only_state && edited.iter().any(|path| path.starts_with(&state_root))).then(|| {
        format!(
            "Session state is not for editing. To record intent, use `{RUNTIME_COMMAND} ledger`."
        )
    })
}

fn rule_denial(
    context: &HookContext<'_>,
    manifest: &Manifest,
    progress: &mut RuleProgress,
    call: &ToolCall<'_>,
    class: &Class,
    edited: &[std::path::PathBuf],
) -> Result<Option<String>> {
    if *class == Class::Free {
        return Ok(None);
    }
    let mut tier1 = unread::unread_tier1(manifest, progress);
    if *class == Class::Show {
        tier1.extend(tier2::still_triggered(context, progress)?);
        let again = "run the same command again";
        return Ok((!tier1.is_empty()).then(|| {
            text_in_denial::next_part(&tier1, progress, context.capabilities.context_bytes, again)
        }));
    }
    if manifest.gates.block_until_tier1 && !tier1.is_empty() {
        let opening =
            format!("Tier 1 startup incomplete. Still need to read: {}", unread::names(&tier1));
        return Ok((!matches!(class, Class::Saving(_)))
            .then(|| ask_to_read(context, progress, &opening, &tier1)));
    }
    let triggered = match class {
        Class::Working => tier2::trigger(context, manifest, progress, &call.fields, edited)?,
        // A rule about committing or pushing applies; the words of a commit message do not count.
        Class::Saving(verbs) | Class::SavingAndLooking(verbs) => {
            let commands = verbs.iter().map(|verb| format!("git {verb} ")).collect::<String>();
            tier2::trigger(context, manifest, progress, &[("command", &commands)], &[])?
        }
        _ => Vec::new(),
    };
    let opening = || format!("Tier 2 files triggered: {}", unread::names(&triggered));
    Ok((!triggered.is_empty()).then(|| ask_to_read(context, progress, &opening(), &triggered)))
}

fn ask_to_read(
    context: &HookContext<'_>,
    progress: &mut RuleProgress,
    opening: &str,
    unread: &[Unread],
) -> String {
    if context.origin.subagent.is_some() && progress.denials >= DENIALS_BEFORE_TEXT - 1 {
        let room = context.capabilities.context_bytes.saturating_sub(opening.len());
        return format!(
            "{opening}\n{}",
            text_in_denial::next_part(unread, progress, room, "make the same call again")
        );
    }
    format!(
        "{opening}\n{}, then try again:{}\nIf a read is refused or cut short, run this shell command to be given the text: {RUNTIME_COMMAND} show",
        unread::how_to_read(context.capabilities),
        unread::list(unread, progress, context.capabilities),
    )
}

/// Users do ask for such edits, so they are not refused.
fn flag_config_edit(context: &HookContext<'_>, file: &str, verdict: &mut Verdict) {
    let notice = format!(
        "{file} controls this project's agent gates. A change to the config applies from the next start."
    );
    if context.capabilities.can_ask {
        verdict.decision = Decision::Ask(notice);
    } else {
        verdict
            .for_user
            .push(format!("ghost-setup: the agent is editing a protected file. {notice}"));
        verdict.tell_model(format!("{notice} Tell the user that you changed it."));
    }
}
