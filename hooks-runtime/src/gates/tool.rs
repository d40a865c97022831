//! The tool gate: decides whether a call may run.

use super::advice::{cross_check, facts};
use super::rules::unread::{self, Unread};
use super::rules::{reading, text_in_denial, tier2};
use super::{Scene, stop};
use crate::base::files;
use crate::base::problem::Result;
use crate::matching::shell::{self, Purpose};
use crate::project::RUNTIME_COMMAND;
use crate::protocol::event::{Action, Outcome, ToolCall};
use crate::protocol::verdict::{Decision, Verdict};
use crate::session::changes;
use crate::session::manifest::Manifest;
use crate::session::state::{Reader, State};

/// A subagent may have no read tool at all.
const DENIALS_BEFORE_HANDOVER: u32 = 3;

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
    scene: &Scene<'_>,
    manifest: &Manifest,
    state: &mut State,
    call: &ToolCall<'_>,
    verdict: &mut Verdict,
) -> Result<()> {
    let class = classify(&call.action, scene.habits.reads_through_shell);
    let edited: Vec<_> = match &call.action {
        Action::Edit(paths) => paths.iter().map(|path| scene.locate(path)).collect(),
        _ => Vec::new(),
    };
    let reader = state.reader(scene.origin.subagent);
    let denial = match standing_refusal(scene, &edited) {
        Some(reason) => Some(reason),
        None => rule_denial(scene, manifest, reader, call, &class, &edited)?,
    };
    if let Some(reason) = denial {
        // Counting also proves that the state can be written, and so that the gate can be met.
        reader.denials = reader.denials.wrapping_add(1);
        verdict.decision = Decision::Deny(reason);
        return Ok(());
    }
    if scene.habits.credits_before_tool && matches!(call.action, Action::Read { whole: true, .. }) {
        reading::credit(scene, manifest, reader, call, &Outcome::WholeFile)?;
    }
    if class == Class::Working {
        reader.denials = 0;
    }
    let has_started = reader.tier1_complete || !manifest.gates.block_until_tier1;

    if let Some(path) = edited.iter().find(|path| manifest.infrastructure.contains(path)) {
        flag_config_edit(scene, &scene.project.display(path), verdict);
    }
    if has_started
        && scene.origin.subagent.is_none()
        && matches!(class, Class::Working | Class::Looking)
    {
        cross_check::run_once(&scene.runner, &manifest.cross_check, &mut state.context, verdict);
        facts::report_stale_references(scene, manifest, &mut state.context.facts, verdict);
    }
    facts::warn_of_doubtful(scene, manifest, &mut state.context.facts, call, verdict);
    if matches!(class, Class::Working | Class::Saving(_) | Class::SavingAndLooking(_))
        && stop::has_checks(&manifest.stop)
    {
        changes::take_baseline(scene, manifest, &mut state.turn, verdict)?;
    }
    Ok(())
}

/// Refusals that no reading lifts.
fn standing_refusal(scene: &Scene<'_>, edited: &[std::path::PathBuf]) -> Option<String> {
    if let Some(block) = scene.session.ledger.active_block(scene.environment) {
        return Some(block.to_string());
    }
    let state_root = edited.first().map(|_| files::canonical(scene.session.ledger.root()))?;
    let holds_only_state = !scene.project.root.starts_with(&state_root);
    (holds_only_state && edited.iter().any(|path| path.starts_with(&state_root))).then(|| {
        format!(
            "Session state is not for editing. To record intent, use `{RUNTIME_COMMAND} ledger`."
        )
    })
}

fn rule_denial(
    scene: &Scene<'_>,
    manifest: &Manifest,
    reader: &mut Reader,
    call: &ToolCall<'_>,
    class: &Class,
    edited: &[std::path::PathBuf],
) -> Result<Option<String>> {
    if *class == Class::Free {
        return Ok(None);
    }
    let mut tier1 = unread::unread_tier1(manifest, reader);
    if *class == Class::Show {
        tier1.extend(tier2::still_triggered(scene, reader)?);
        let again = "run the same command again";
        return Ok((!tier1.is_empty()).then(|| {
            text_in_denial::next_part(&tier1, reader, scene.habits.context_bytes, again)
        }));
    }
    if manifest.gates.block_until_tier1 && !tier1.is_empty() {
        let opening =
            format!("Tier 1 startup incomplete. Still need to read: {}", unread::names(&tier1));
        return Ok((!matches!(class, Class::Saving(_)))
            .then(|| ask_to_read(scene, reader, &opening, &tier1)));
    }
    let triggered = match class {
        Class::Working => tier2::trigger(scene, manifest, reader, &call.fields, edited)?,
        // A rule about committing or pushing applies; the words of a commit message do not count.
        Class::Saving(verbs) | Class::SavingAndLooking(verbs) => {
            let commands = verbs.iter().map(|verb| format!("git {verb} ")).collect::<String>();
            tier2::trigger(scene, manifest, reader, &[("command", &commands)], &[])?
        }
        _ => Vec::new(),
    };
    let opening = || format!("Tier 2 files triggered: {}", unread::names(&triggered));
    Ok((!triggered.is_empty()).then(|| ask_to_read(scene, reader, &opening(), &triggered)))
}

fn ask_to_read(scene: &Scene<'_>, reader: &mut Reader, opening: &str, unread: &[Unread]) -> String {
    if scene.origin.subagent.is_some() && reader.denials >= DENIALS_BEFORE_HANDOVER - 1 {
        let room = scene.habits.context_bytes.saturating_sub(opening.len());
        return format!(
            "{opening}\n{}",
            text_in_denial::next_part(unread, reader, room, "make the same call again")
        );
    }
    format!(
        "{opening}\n{}, then try again:{}\nIf a read is refused or cut short, run this shell command to be given the text: {RUNTIME_COMMAND} show",
        unread::how_to_read(scene.habits),
        unread::list(unread, reader, scene.habits),
    )
}

/// Users do ask for such edits, so they are not refused.
fn flag_config_edit(scene: &Scene<'_>, file: &str, verdict: &mut Verdict) {
    let notice = format!(
        "{file} controls this project's agent gates. A change to the config applies from the next start."
    );
    if scene.habits.can_ask {
        verdict.decision = Decision::Ask(notice);
    } else {
        verdict
            .for_user
            .push(format!("ghost-setup: the agent is editing a protected file. {notice}"));
        verdict.tell_model(format!("{notice} Tell the user that you changed it."));
    }
}
