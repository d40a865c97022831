//! `ghost-runtime hook`: an agent's payload in, that agent's reply out, and always exit code 0.
//!
//! This is where the features meet. [`events`] takes the session's lock, and hands each event to the file of its name.

mod after_tool;
mod before_tool;
mod briefing;
mod caller;
mod compile;
pub mod criteria;
pub mod events;
pub mod features;
mod fork;
mod gate_off;
pub mod input;
pub mod manifest;
mod prompt;
pub mod removal;
pub mod running_turn;
mod start;
mod stop;
mod sweep;
mod turn_settings;
mod undoing;
mod vocabulary;
mod work;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::agents;
use crate::agents::common::setup::{PERSONAL_FLAG, Scope};
use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::base::{clock, output};
use crate::project::{Location, Project, STATE_ROOT};
use crate::protocol::event::{Event, Hook, Kind, Origin};
use crate::protocol::verdict::Verdict;
use crate::session::context::HookContext;
use crate::session::{self, Session};
use caller::Caller;

/// One call of the hook, once we know whose it is and which project it is about.
struct Invocation<'a> {
    /// Those after `hook`, without [`PERSONAL_FLAG`].
    arguments: &'a [OsString],
    environment: &'a Environment,
    hook: Hook,
    caller: Caller,
    /// The title of the agent that is really calling, if it is one that we do not support.
    stranger: Option<&'static str>,
    project: Project,
    /// Without an install record, the project is not gated.
    is_installed: bool,
    called_at: i64,
}

/// `arguments` are those after `hook`. They are parsed by hand: clap costs time, and exits with the code that agents
/// take for a denial.
pub fn main(arguments: &[OsString], environment: &Environment) {
    let called_at = clock::micros_now();
    let (arguments, scope) = match arguments {
        [rest @ .., flag] if flag == PERSONAL_FLAG => (rest, Scope::Personal),
        all => (all, Scope::Project),
    };
    let Some((entry, hook)) = entry_named_by(arguments) else {
        let notice = format!("ghost-setup: {}", unknown_arguments(arguments));
        output::line(json!({ "systemMessage": notice }));
        return output::remark(notice);
    };
    reply_on_panic(entry, hook);

    let payload = input::read_payload();
    let object = match &payload {
        Ok(Some(object)) => object,
        Ok(None) | Err(_) => &Value::Null,
    };
    let (caller, stranger) = match Caller::behind(entry, environment, object) {
        Ok(caller) => (caller.at_event(object), None),
        Err(title) => (entry, Some(title)),
    };
    reply_on_panic(caller, hook);
    let installed =
        caller.folders(environment).find_map(|folder| Location::of(environment, &folder).installed);
    let is_installed = installed.is_some();
    let project = installed.or_else(|| {
        caller.folders(environment).find_map(|folder| gate_off::wired_project(environment, &folder))
    });
    let Some(project) = project else { return };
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

    let invocation = Invocation {
        arguments,
        environment,
        hook,
        caller,
        stranger,
        project,
        is_installed,
        called_at,
    };
    let verdict = invocation.judge(payload).unwrap_or_else(|problem| failure(&problem));
    caller.reply(hook, &verdict);
}

fn entry_named_by(arguments: &[OsString]) -> Option<(Caller, Hook)> {
    let [platform, event, ..] = arguments else { return None };
    Some((Caller::of(agents::named(platform.to_str()?)?)?, Hook::named(event.to_str()?)?))
}

impl Invocation<'_> {
    fn judge(&self, payload: Result<Option<Value>>) -> Result<Verdict> {
        let Self { environment, hook, caller, .. } = *self;
        let root = state_root(self.arguments, environment, &self.project)?;
        let payload = payload?;
        if let Some(message) = self.why_ungated(payload.is_some()) {
            let payload = payload.unwrap_or(Value::Null);
            let session = self.session_of(&caller.dialect.decode(hook, &payload).origin, &root);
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
        let session = self.session_of(&origin, &root);

        // An agent that has entered a worktree keeps its session, and is judged by what it does there.
        let entered = self
            .project
            .in_worktree_at(&environment.working_dir.join(origin.working_dir.unwrap_or("")));
        let context = HookContext {
            environment,
            project: entered.as_ref().unwrap_or(&self.project),
            session: &session,
            capabilities: caller.dialect.capabilities(),
            origin,
            wiring_files: &agents::wiring_files(),
            hook_switches: &agents::hook_switches(),
            has_hooks: true,
            called_at: self.called_at,
        };
        if !self.is_installed {
            let mut verdict = gate_off::for_missing_record(&self.project, &session, &kind);
            undoing::without_install(&context, &kind, &mut verdict);
            return Ok(verdict);
        }
        let verdict = events::handle(&context, hook, &kind)?;
        session.note_call();
        Ok(verdict)
    }

    fn why_ungated(&self, has_payload: bool) -> Option<String> {
        match self.stranger {
            Some(title) => Some(format!("{title} is not supported, so nothing is enforced here.")),
            None if has_payload => None,
            None => self.caller.dialect.capabilities().lost_payload.map(str::to_owned),
        }
    }

    fn session_of(&self, origin: &Origin<'_>, root: &Path) -> Session {
        Session::new(
            root,
            self.caller.agent.id,
            &self.caller.session_id(origin, self.environment, root),
        )
    }
}

fn reply_on_panic(caller: Caller, hook: Hook) {
    std::panic::set_hook(Box::new(move |panic| {
        // The panic's message is left out, as it could quote the payload.
        let place = panic.location().map_or_else(String::new, ToString::to_string);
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
    let root = match arguments.get(2..).unwrap_or(&[]) {
        [] => environment.get_os(session::ROOT_VARIABLE).unwrap_or(STATE_ROOT.as_ref()),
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
