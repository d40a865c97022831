//! Gives a receipt when the agent runs a proof's own command, and its client reports the exit code for certain. In
//! any doubt there is none, and the stop runs the proof itself.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::obstacles;
use super::prover::Prover;
use super::receipts::{definition, is_told_by_exit_code};
use super::same_program::LikeRun;
use crate::base::problem::Problem;
use crate::base::process::Stream;
use crate::base::{clock, files, text};
use crate::checks::{Runner, Said, TallyReader};
use crate::project::Project;
use crate::protocol::event::{Action, Exit, Printed, ToolCall};
use crate::session::Session;
use crate::session::context::HookContext;
use crate::session::state::Turn;
use crate::settings::Check;
use crate::worktree::Worktree;

/// The name of each run's snapshot begins with this.
const PREFIX: &str = "run-";
/// No client cuts a shorter output without saying so in one of these ways.
const SURELY_SHOWN_BYTES: usize = 20_000;
const SIGNS_OF_CUT: [&str; 8] = [
    "utput truncated",
    "truncated output",
    "s truncated",
    "been truncated",
    "[truncated",
    "TRUNCATED",
    "Showing lines",
    "too large",
];

/// What is noted as a run begins. Afterwards a client may name the folder that the command ended in, so only now can
/// we tell which proof it is.
#[derive(Serialize, Deserialize)]
struct Start {
    definition: String,
    checkout: PathBuf,
    /// In microseconds since the Unix epoch.
    at: i64,
}

/// A tool call that may run a proof. Its methods take snapshots, so the session must not be locked.
pub struct OwnRun<'a> {
    context: &'a HookContext<'a>,
    proofs: &'a [Check],
    tool: &'a ToolCall<'a>,
    snapshot_name: String,
}

impl<'a> OwnRun<'a> {
    /// `None` for a call that surely runs none, unless it is the session's first command.
    pub fn of(
        context: &'a HookContext<'a>,
        proofs: &'a [Check],
        tool: &'a ToolCall<'a>,
        turn: &Turn,
    ) -> Option<Self> {
        let Action::Shell(script) = tool.action else { return None };
        let is_first = !proofs.is_empty() && !obstacles::has_noted_readiness(context.session);
        if !is_first && !proofs.iter().any(|proof| LikeRun::of(script, proof).is_some()) {
            return None;
        }
        // Without a call id, the folder is all that tells two runs of one command apart.
        let origin = &context.origin;
        let run = json!([
            context.call_digest(tool),
            turn.began_at,
            tool.field("cwd"),
            origin.call_id.or(origin.working_dir)
        ]);
        let snapshot_name = format!("{PREFIX}{}", text::short_digest(run.to_string()));
        Some(Self { context, proofs, tool, snapshot_name })
    }

    /// Notes how the files are as the command begins, since a pass counts only if they stay that way.
    pub fn begin(&self) {
        let session = self.context.session;
        if !obstacles::has_noted_readiness(session) {
            let runner = Runner::new(self.context.environment, self.context.project);
            // Without the note, the user still hears of a proof that cannot start.
            let _ = obstacles::note_readiness(session, self.proofs, &runner);
        }
        let Some((proof, project)) = proof_run_by(self.context, self.proofs, self.tool) else {
            return;
        };
        // Without call ids, an earlier run that has not ended looks just like this one.
        if session.load_snapshot::<Start>(&self.snapshot_name).is_some() {
            return;
        }
        // If either of these fails there is no receipt, which is all the harm.
        let Ok(before) = Worktree::new(self.context.environment, &project).snapshot() else {
            return;
        };
        let start = Start {
            definition: definition(proof),
            checkout: project.root,
            at: clock::micros_now(),
        };
        let _ = session.save_snapshot(&self.snapshot_name, &start, &before);
    }

    /// Returns what kept a receipt from being saved.
    pub fn end(&self, exit: Exit) -> Vec<Problem> {
        let context = self.context;
        let Some((start, before)) = context.session.load_snapshot::<Start>(&self.snapshot_name)
        else {
            return Vec::new();
        };
        context.session.remove_snapshot(&self.snapshot_name);
        let code = match exit {
            Exit::Code(code) => Some(code),
            Exit::Unknown => {
                context.capabilities.exit_in_transcript.and_then(|find| find(&context.origin))
            }
        };
        let Some(code) = code else { return Vec::new() };
        let Some(proof) = start.proof_among(self.proofs) else { return Vec::new() };
        let Some(said) = said_in(self.tool.output) else { return Vec::new() };
        let milliseconds = (context.called_at - start.at).max(0) / 1_000;
        let project = Project { root: start.checkout };
        let runner = Runner::new(context.environment, &project);
        let mut prover = Prover::new(&runner);
        prover.credit(proof, &before, milliseconds as f64 / 1e3, code, &said);
        prover.problems
    }
}

/// `None` if the output casts doubt on the run.
fn said_in(output: Printed<'_>) -> Option<Said> {
    let mut reader = TallyReader::default();
    reader.hear(Stream::Output, output.stdout.as_bytes());
    reader.hear(Stream::Error, output.stderr.as_bytes());
    let said = Said::from(reader.finish());

    let may_be_cut = output.stdout.len() + output.stderr.len() > SURELY_SHOWN_BYTES
        || SIGNS_OF_CUT.iter().any(|sign| output.stdout.contains(sign));
    match said {
        // What is missing may have had tests, but cannot take a failure back.
        _ if may_be_cut && said.tally().is_some_and(|tally| tally.failed > 0) => None,
        _ if may_be_cut => Some(Said::Unheard),
        Said::CutOff => None,
        said => Some(said),
    }
}

impl Start {
    fn proof_among<'p>(&self, proofs: &'p [Check]) -> Option<&'p Check> {
        proofs.iter().find(|proof| definition(proof) == self.definition)
    }
}

/// A run in `checkout` whose end we never saw may have failed, as not every client tells our hooks of every
/// command's end. So an earlier pass on the same files no longer counts.
pub(super) fn close_open_runs(
    session: &Session,
    checkout: &Path,
    proofs: &[Check],
    prover: &mut Prover<'_>,
) {
    for name in session.snapshot_names(PREFIX) {
        let Some((start, before)) = session.load_snapshot::<Start>(&name) else { continue };
        if start.checkout != checkout {
            continue;
        }
        session.remove_snapshot(&name);
        if let Some(proof) = start.proof_among(proofs) {
            prover.withdraw_pass(proof, &before, start.at);
        }
    }
}

/// The proof that the call runs, unchanged and in the right folder, and the checkout in which it does.
fn proof_run_by<'a>(
    context: &HookContext<'_>,
    proofs: &'a [Check],
    call: &ToolCall<'_>,
) -> Option<(&'a Check, Project)> {
    let Action::Shell(script) = call.action else { return None };
    // On Windows an agent's shell is often PowerShell, in which the command may mean something else.
    if !cfg!(unix) {
        return None;
    }

    proofs.iter().find_map(|proof| {
        let run = LikeRun::of(script, proof)?;
        // Clients cut and decorate the output, and the agent's shell hides a failure in a pipe.
        if !is_told_by_exit_code(proof) {
            return None;
        }
        let began_in = context.locate(call.field("cwd").unwrap_or("."));
        let folder = context.locate(context.environment.resolve(&began_in, &run.entered));
        let project =
            context.project.in_worktree_at(&folder).unwrap_or_else(|| context.project.clone());
        let wanted =
            context.environment.resolve(&project.root, proof.cwd.as_deref().unwrap_or("."));
        let is_same = folder.is_dir()
            && folder == files::canonical(&wanted)
            && run.is_run_of(proof, &Runner::new(context.environment, &project));
        is_same.then_some((proof, project))
    })
}
