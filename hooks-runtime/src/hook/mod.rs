//! `ghost-runtime hook`: an agent's payload in, that agent's reply out, and always exit code 0.

mod caller;
pub mod compile;
mod gate_off;
pub mod gates;
pub mod input;
pub mod manifest;
pub mod outbox;
pub mod prompt;
pub mod reload;
pub mod removal;
pub mod stop;
pub mod sweep;
pub mod terms;
pub mod vocabulary;
pub mod work;

use std::ffi::OsString;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::agents::common::setup::{PERSONAL_FLAG, Scope};
use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::base::{clock, output};
use crate::ledger::{self, Ledger, safe_copy};
use crate::project::{Location, Project, STATE_ROOT};
use crate::protocol::call::Call;
use crate::protocol::event::{Event, Hook, Kind, Origin};
use crate::protocol::verdict::Verdict;
use crate::session::context::HookContext;
use crate::session::locked::LockedSession;
use crate::session::{Session, lifecycle};
use crate::{agents, guards};
use caller::Caller;

/// `arguments` are those after `hook`. They are parsed by hand: clap costs time, and exits with the
/// code that agents take for a denial.
pub fn main(arguments: &[OsString], environment: &Environment) {
    let called_at = clock::micros_now();
    let (arguments, scope) = match arguments {
        [rest @ .., flag] if flag == PERSONAL_FLAG => (rest, Scope::Personal),
        all => (all, Scope::Project),
    };
    let word = |position: usize| {
        arguments.get(position).and_then(|word| word.to_str()).unwrap_or_default()
    };
    let (Some(entry), Some(hook)) =
        (agents::named(word(0)).and_then(Caller::of), Hook::named(word(1)))
    else {
        let notice = format!("ghost-setup: {}", unknown_arguments(arguments));
        output::line(json!({ "systemMessage": notice }));
        return output::remark(notice);
    };
    reply_on_panic(entry, hook);

    let payload = input::read_payload();
    let object = payload.as_ref().ok().and_then(Option::as_ref).unwrap_or(&Value::Null);
    let known = Caller::behind(entry, environment, object);
    let caller = known.unwrap_or(entry);
    let folders = || caller.folders(environment);
    let installed = folders().find_map(|folder| Location::of(environment, &folder).installed);
    let is_installed = installed.is_some();
    let wired = || folders().find_map(|folder| gate_off::wired_project(environment, &folder));
    let Some(project) = installed.or_else(wired) else { return };
    let is_borrowed = caller.agent.id != entry.agent.id;
    let is_needed = match scope {
        Scope::Project => !(is_borrowed && caller.has_own_entries(&project)),
        Scope::Personal => !is_borrowed && caller.needs_personal_wiring(environment, &project),
    };
    if !is_needed {
        return;
    }
    if let Some(verdict) =
        gate_off::by_switch(environment, || caller.dialect.decode(hook, object).kind)
    {
        return caller.reply(hook, &verdict);
    }
    let judge = || {
        let root = state_root(arguments, environment, &project)?;
        let session_of = |origin: &Origin<'_>| {
            let id = caller.session_id(origin, environment, &root);
            Session::beside(Ledger::new(&root, caller.agent.id, &id))
        };
        let payload = payload?;
        let why_ungated = match known {
            Err(title) => Some(format!("{title} is not supported, so it is not gated here.")),
            Ok(_) if payload.is_some() => None,
            Ok(_) => caller.dialect.capabilities().lost_payload.map(str::to_owned),
        };
        if let Some(message) = why_ungated {
            let payload = payload.unwrap_or_default();
            let session = session_of(&caller.dialect.decode(hook, &payload).origin);
            return Ok(gate_off::for_agent(&session, hook, &message));
        }
        let payload = match (payload, hook) {
            (Some(payload), _) => payload,
            (None, Hook::SessionStart | Hook::Compact | Hook::Stop) => json!({}),
            (None, _) => return Err(input::unusable("is empty".to_owned())),
        };
        let Event { origin, kind } = caller.dialect.decode(hook, &payload);
        match kind {
            Kind::Other => return Ok(Verdict::default()),
            Kind::UnnamedTool => {
                let cause = "the hook's payload names no tool, so the gate is off for this call";
                return Err(Problem::new(cause, "If it happens again, run `ghost-setup doctor`."));
            }
            _ => {}
        }
        let session = session_of(&origin);
        if !is_installed {
            return Ok(gate_off::for_missing_record(&project, &session, &kind));
        }
        // An agent that has entered a worktree keeps its session, and is judged by what it does there.
        let worktree = project
            .in_worktree_at(&environment.working_dir.join(origin.working_dir.unwrap_or_default()));
        let checkout = worktree.as_ref().unwrap_or(&project);
        let context = HookContext {
            environment,
            project: checkout,
            session: &session,
            capabilities: caller.dialect.capabilities(),
            origin,
            wiring_files: &agents::wiring_files(),
            hook_switches: &agents::hook_switches(),
            has_hooks: true,
            called_at,
        };
        let verdict = judge_in_session(&context, hook, &kind)?;
        session.note_call();
        Ok(verdict)
    };
    caller.reply(hook, &judge().unwrap_or_else(|problem| failure(&problem)));
}

/// Asks the guards, which need no state. Then it takes the session's lock, brings the session up to the
/// event, and asks the other gates.
///
/// When the event cannot be judged or recorded, only the guards object, because a gate whose progress
/// cannot be saved could never be met.
pub fn judge_in_session(context: &HookContext<'_>, hook: Hook, kind: &Kind<'_>) -> Result<Verdict> {
    let call = match kind {
        Kind::BeforeTool(tool) => Some(Call::in_session(context, tool)),
        _ => None,
    };
    let mut restoring = Verdict::default();
    safe_copy::restore(context, &mut restoring).unwrap_or_else(|problem| restoring.warn(problem));
    let (mut guarded, hits) =
        call.as_ref().map(|it| guards::judge(context, it)).unwrap_or_default();
    guarded.for_model.append(&mut restoring.for_model);
    guarded.for_user.append(&mut restoring.for_user);
    let mut verdict = guarded.clone();
    let judged = LockedSession::open(context).and_then(|mut session| {
        let manifest = lifecycle::advance(&mut session, kind, &mut verdict)?;
        hits.iter().for_each(|(guard, action)| session.state.tally.count_hit(guard, *action));
        gates::judge(&mut session, manifest, hook, kind, call.as_ref(), &mut verdict)?;
        session.save().map(|()| session)
    });
    // The lock is held until the log is written, which keeps its lines in order.
    let _session = match judged {
        Ok(session) => session,
        Err(problem) if guarded == Verdict::default() => return Err(problem),
        Err(problem) => {
            guarded.warn(problem);
            return Ok(guarded);
        }
    };
    let tool = match kind {
        Kind::BeforeTool(call) | Kind::AfterTool(call, ..) => Some(call.name),
        _ => None,
    };
    let logged = context.session.log_verdict(hook.name(), tool, context.origin.subagent, &verdict);
    logged.unwrap_or_else(|problem| verdict.tell_user(problem));
    Ok(verdict)
}

fn reply_on_panic(caller: Caller, hook: Hook) {
    std::panic::set_hook(Box::new(move |panic| {
        // The panic's message is left out, as it could quote the payload.
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        let cause = format!("the runtime crashed at {place}, so this event was not checked");
        caller.reply(hook, &failure(&Problem::new(cause, "Please report this bug.")));
        std::process::exit(0);
    }));
}

fn failure(problem: &Problem) -> Verdict {
    let mut verdict = Verdict::default();
    verdict.warn(problem);
    verdict
}

fn unknown_arguments(arguments: &[OsString]) -> Problem {
    Problem::new(
        format!(
            "runtime {} does not understand `hook {}`, so this event was not checked",
            crate::VERSION,
            arguments.join(" ".as_ref()).display()
        ),
        "Update ghost-setup, then run `ghost-setup doctor --fix`.",
    )
}

fn state_root(
    arguments: &[OsString],
    environment: &Environment,
    project: &Project,
) -> Result<PathBuf> {
    let root = match arguments.get(2..).unwrap_or_default() {
        [] => environment.get_os(ledger::ROOT_VARIABLE).unwrap_or(STATE_ROOT.as_ref()),
        [flag, root] if flag == "--root" => root,
        [joined]
            if let Some(root) =
                joined.to_str().and_then(|joined| joined.strip_prefix("--root=")) =>
        {
            root.as_ref()
        }
        _ => return Err(unknown_arguments(arguments)),
    };
    Ok(environment.resolve(&project.root, root))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The test starts itself again, to crash in a process of its own.
    #[test]
    fn a_panic_warns_blocks_nothing_and_quotes_nothing() {
        const CRASH: &str = "GHOST_TEST_CRASH";
        if Environment::of_process().get(CRASH).is_some() {
            reply_on_panic(Caller::of(agents::DEFAULT).unwrap(), Hook::BeforeTool);
            panic!("the user's words");
        }
        let mut itself = std::process::Command::new(std::env::current_exe().unwrap());
        let crashed =
            itself.args(["a_panic_warns", "--nocapture"]).env(CRASH, "1").output().unwrap();
        let said = String::from_utf8([crashed.stdout, crashed.stderr].concat()).unwrap();
        assert_eq!(crashed.status.code(), Some(0));
        assert!(said.contains(r#""systemMessage":"ghost-setup: the runtime crashed at"#), "{said}");
        assert!(!said.contains("permissionDecision") && !said.contains("user's words"), "{said}");
    }
}
