//! Says so when hooks are called and nothing is gated, since a silent gap looks like a gate.

use std::path::Path;

use super::caller::calls_us;
use crate::agents;
use crate::base::environment::Environment;
use crate::base::problem::Problem;
use crate::checks::{OFF, SWITCH_VARIABLE, switches_off};
use crate::project::{CONFIG_FILE, INSTALL_RECORD, Location, Project, STATE_ROOT};
use crate::protocol::event::{Hook, Kind, StartReason};
use crate::protocol::verdict::Verdict;
use crate::session::{self, Session, last_call};

/// `None` unless the variable turns every hook off. The user is told when the client is launched, and not
/// again when its context is cleared or compacted.
pub fn by_switch<'a>(
    environment: &Environment,
    kind: impl FnOnce() -> Kind<'a>,
) -> Option<Verdict> {
    if !environment.get(SWITCH_VARIABLE).is_some_and(switches_off) {
        return None;
    }
    let mut verdict = Verdict::default();
    if matches!(kind(), Kind::Start(StartReason::New | StartReason::Resume)) {
        verdict.tell_user(format_args!("{SWITCH_VARIABLE}={OFF} is set, so nothing is enforced."));
    }
    Some(verdict)
}

/// The project around `folder`, if it should be gated although it has no install record. It may still have
/// our hooks, or have lost its config with them, as to `git stash -u`. `uninstall` keeps the config, or else
/// removes the sessions too, and an agent that still calls is then told nothing.
pub fn wired_project(environment: &Environment, folder: &Path) -> Option<Project> {
    let project = Location::with_traces(environment, folder, is_wired).own;
    is_wired(&project.root).then_some(project)
}

fn is_wired(root: &Path) -> bool {
    agents::wiring_files().iter().any(|file| calls_us(&root.join(file)))
        || (!root.join(CONFIG_FILE).exists() && has_been_called(&root.join(STATE_ROOT)))
}

fn has_been_called(state_root: &Path) -> bool {
    session::folders_in(state_root).iter().any(|platform| last_call(state_root, platform).is_some())
}

/// As with a broken config, this is said at each start and each prompt. Other events say it only
/// when they are the first to notice.
pub fn for_missing_record(project: &Project, session: &Session, kind: &Kind<'_>) -> Verdict {
    let mut verdict = Verdict::default();
    // No reply to a compaction is shown to anyone.
    let is_first = *kind != Kind::Compacting && is_first_to_notice(session);
    if is_first || matches!(kind, Kind::Start(_) | Kind::Prompt(_)) {
        verdict.warn(Problem::in_file(
            &project.path(INSTALL_RECORD),
            "the file is missing, so the gate is off",
            "Restore it from version control, or run `ghost-setup init`.",
        ));
    }
    verdict
}

/// For an agent that we cannot gate, which its user may be content with. So this is said at its start, and
/// at the first other event whose reply it may show.
pub fn for_agent(session: &Session, hook: Hook, message: &str) -> Verdict {
    let mut verdict = Verdict::default();
    let is_shown = [Hook::Prompt, Hook::BeforeTool, Hook::AfterTool].contains(&hook);
    if hook == Hook::SessionStart || (is_shown && is_first_to_notice(session)) {
        verdict.warn(message);
    }
    verdict
}

/// Where that cannot be noted, the user is told each time.
fn is_first_to_notice(session: &Session) -> bool {
    session.note_gate_off().unwrap_or(true)
}
