//! Gives a receipt when the agent runs a proof's own command, and its client reports the exit code for
//! certain. In any doubt there is none, and the stop runs the proof itself.

use super::open_runs::{self, Start};
use super::{Prover, definition, is_told_by_exit_code};
use crate::base::problem::Result;
use crate::base::{clock, files, text};
use crate::hook::manifest::Manifest;
use crate::project::Project;
use crate::protocol::call::call_digest;
use crate::protocol::event::{Action, Exit, ToolCall};
use crate::protocol::verdict::Verdict;
use crate::session::context::HookContext;
use crate::session::locked::LockedSession;
use crate::settings::Proof;
use crate::shell;
use crate::worktree::snapshot::Snapshot;

/// Notes how the files are as the command begins, since a pass counts only if they stay that way.
pub fn note_start(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    call: &ToolCall<'_>,
) -> Result<()> {
    let context = session.context;
    let Some((proof, project)) = proof_run_by(context, manifest, call) else { return Ok(()) };
    let name = snapshot_name(session, call);
    session.unlocked(|_| {
        // Without call ids, an earlier run that has not ended looks just like this one.
        if context.session.load_snapshot::<Start>(&name).is_none()
            && let Ok(before) = Snapshot::take(context.environment, &project)
        {
            let start = Start {
                definition: definition(proof),
                checkout: project.root,
                at: clock::micros_now(),
            };
            // If this fails there is no receipt, which is all the harm.
            let _ = context.session.save_snapshot(&name, &start, &before);
        }
    })
}

pub fn note_end(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    call: &ToolCall<'_>,
    exit: Exit,
    verdict: &mut Verdict,
) -> Result<()> {
    let (context, script) = (session.context, call.field("command").unwrap_or_default());
    if !manifest.proofs.iter().any(|proof| shell::folder_of_run(script, &proof.command).is_some()) {
        return Ok(());
    }
    let name = snapshot_name(session, call);
    session.unlocked(|runner| {
        let Some((start, before)) = context.session.load_snapshot::<Start>(&name) else { return };
        context.session.remove_snapshot(&name);
        let code = match exit {
            Exit::Code(code) => Some(code),
            Exit::Unknown => {
                context.capabilities.exit_in_transcript.and_then(|it| it(&context.origin))
            }
        };
        let proof = manifest.proofs.iter().find(|proof| definition(proof) == start.definition);
        let Some((proof, code)) = proof.zip(code) else { return };
        let project = Project { root: start.checkout };
        let runner = runner.moved_to(&project);
        let mut prover = Prover::new(&runner);
        prover.credit(
            proof,
            &before,
            ((context.called_at - start.at).max(0) / 1_000) as f64 / 1e3,
            code,
        );
        prover.problems.iter().for_each(|problem| verdict.warn(problem));
    })
}

/// Without a call id, the folder is all that tells two runs of one command apart.
fn snapshot_name(session: &LockedSession<'_>, call: &ToolCall<'_>) -> String {
    let origin = &session.context.origin;
    let run = (
        call_digest(session.context, call),
        session.state.turn.began_at,
        call.field("cwd"),
        origin.call_id.or(origin.working_dir),
    );
    format!("{}{}", open_runs::PREFIX, text::short_digest(serde_json::json!(run).to_string()))
}

/// The proof that the call runs, unchanged and in the right folder, and the checkout in which it does.
fn proof_run_by<'a>(
    context: &HookContext<'_>,
    manifest: &'a Manifest,
    call: &ToolCall<'_>,
) -> Option<(&'a Proof, Project)> {
    let Action::Shell(script) = call.action else { return None };
    // On Windows an agent's shell is often PowerShell, in which the command may mean something else.
    manifest.proofs.iter().filter(|_| cfg!(unix)).find_map(|proof| {
        let entered = shell::folder_of_run(script, &proof.command)?;
        // Clients cut and decorate the output, and the agent's shell hides a failure in a pipe.
        if !is_told_by_exit_code(proof) {
            return None;
        }
        let began_in = context.locate(call.field("cwd").unwrap_or("."));
        let folder = context.locate(context.environment.resolve(&began_in, entered));
        let project =
            context.project.in_worktree_at(&folder).unwrap_or_else(|| context.project.clone());
        let wanted =
            context.environment.resolve(&project.root, proof.cwd.as_deref().unwrap_or("."));
        (folder.is_dir() && folder == files::canonical(&wanted)).then_some((proof, project))
    })
}
