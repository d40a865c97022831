//! Remarks that the model gets beside a tool call. None of them ever denies a call.

mod cross_check;
pub mod edits;
mod facts;
pub mod handoff;

use crate::base::problem::Result;
use crate::hook::manifest::Manifest;
use crate::protocol::call::Class;
use crate::protocol::event::ToolCall;
use crate::protocol::verdict::Verdict;
use crate::session::locked::LockedSession;

pub fn before_tool(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    call: &ToolCall<'_>,
    class: Class,
    verdict: &mut Verdict,
) -> Result<()> {
    let context = session.context;
    let is_past_the_gate = session.progress().tier1_complete || !manifest.gates.block_until_tier1;
    let is_at_work = matches!(class, Class::Working | Class::Searching);
    if is_past_the_gate && is_at_work && !context.is_subagent() {
        let counts = &manifest.cross_check;
        // The cross-check is marked as done before it runs, so that parallel tool calls do not run
        // it too.
        if !counts.is_empty()
            && !std::mem::replace(&mut session.state.context.cross_check_done, true)
        {
            verdict.tell_model(session.unlocked(|runner| cross_check::run(runner, counts))?);
        }
        facts::report_stale_references(
            context,
            manifest,
            &mut session.state.context.facts,
            verdict,
        );
    }
    facts::warn_of_doubtful(context, manifest, &mut session.state.context.facts, call, verdict);
    Ok(())
}
