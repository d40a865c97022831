//! The gates: from a neutral event and a session's state to a verdict.

mod advice;
mod outbox;
mod prompt;
pub mod rules;
pub mod stop;
mod tool;

use std::path::PathBuf;

use advice::edits;
use rules::{briefing, reading, unread};

use crate::agents::common::dialect::Dialect;
use crate::base::environment::Environment;
use crate::base::problem::Result;
use crate::base::{clock, files};
use crate::checks::Runner;
use crate::project::Project;
use crate::protocol::capabilities::Capabilities;
use crate::protocol::event::{Hook, Kind, Origin};
use crate::protocol::verdict::Verdict;
use crate::session::{SENTINEL, Session, lifecycle};

/// Where an event happens, and for which agent.
pub struct HookContext<'a> {
    pub environment: &'a Environment,
    pub project: &'a Project,
    pub session: &'a Session,
    pub dialect: &'static dyn Dialect,
    pub capabilities: &'static Capabilities,
    pub runner: Runner<'a>,
    pub origin: Origin<'a>,
    /// False for a session started by hand, where nothing is enforced.
    pub has_hooks: bool,
    /// When this process began, in microseconds.
    pub called_at: i64,
}

impl<'a> HookContext<'a> {
    pub fn new(
        environment: &'a Environment,
        project: &'a Project,
        session: &'a Session,
        dialect: &'static dyn Dialect,
        origin: Origin<'a>,
    ) -> Self {
        let capabilities = dialect.capabilities();
        let runner =
            Runner::new(environment, project).needing_approval(capabilities.sandboxes_agent);
        Self {
            environment,
            project,
            session,
            dialect,
            capabilities,
            runner,
            origin,
            has_hooks: true,
            called_at: clock::micros_now(),
        }
    }

    /// The real file behind a path in a tool call.
    fn locate(&self, path: impl AsRef<std::path::Path>) -> PathBuf {
        let folder = self.environment.working_dir.join(self.origin.working_dir.unwrap_or_default());
        files::canonical(&self.environment.resolve(&folder, path))
    }
}

/// An error means that the event could not be judged or recorded. The caller then objects to nothing,
/// because a gate whose progress cannot be saved could never be met.
pub fn judge(context: &HookContext<'_>, hook: Hook, kind: &Kind<'_>) -> Result<Verdict> {
    let _lock = context.session.lock()?;
    let stored = context.session.load(SENTINEL);
    let mut verdict = Verdict::default();
    let (manifest, mut state) = lifecycle::advance(context, kind, &stored, &mut verdict)?;

    let mut tool_name = None;
    match kind {
        Kind::Prompt(prompt) => prompt::judge(context, &manifest, &mut state, prompt, &mut verdict),
        Kind::SubagentStart => {
            briefing::brief_subagent(context, &manifest, &mut state, &mut verdict)
        }
        Kind::BeforeTool(call) => {
            tool_name = Some(call.name);
            tool::judge(context, &manifest, &mut state, call, &mut verdict)?;
        }
        Kind::AfterTool(call, outcome) => {
            tool_name = Some(call.name);
            reading::credit(
                context,
                &manifest,
                state.progress(context.origin.subagent),
                call,
                outcome,
            )?;
            edits::note(context, &manifest, &mut state, call, outcome, &mut verdict)?;
        }
        Kind::Stop { reply } => stop::judge(context, &manifest, &mut state, *reply, &mut verdict),
        Kind::Start(_) | Kind::Compacting | Kind::Other => {}
    }
    if state.progress(context.origin.subagent).lost_context
        && context.capabilities.context_hooks.contains(&hook)
    {
        briefing::brief_subagent(context, &manifest, &mut state, &mut verdict);
    }
    unread::report_unreadable(state.progress(context.origin.subagent), &mut verdict);
    outbox::deliver(context, hook, &manifest, &mut state, &mut verdict);

    if stored.found().as_ref() != Some(&state) {
        context.session.save(SENTINEL, &state)?;
    }
    if let Err(problem) =
        context.session.log_verdict(hook.name(), tool_name, context.origin.subagent, &verdict)
    {
        verdict.for_user.push(format!("ghost-setup: {problem}"));
    }
    Ok(verdict)
}
