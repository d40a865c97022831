//! Keeps how a checkout was before the turn's first tool that may change it.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::files::Stamp;
use crate::base::problem::{Problem, Result};
use crate::base::{checkout, text};
use crate::project::Project;
use crate::session::Session;
use crate::session::state::{Since, Turn};
use crate::settings::own_files::Digests;
use crate::worktree::scan::{self, Sought};
use crate::worktree::{Baseline, Diff, Worktree};

/// What is saved beside a baseline's files.
#[derive(Default, Serialize, Deserialize)]
pub struct TurnBaseline {
    pub baseline: Baseline,
    pub own_files: Digests,
}

/// What may have happened in a checkout before its baseline is taken.
#[derive(Clone, Copy, PartialEq)]
pub enum Prelude {
    Nothing,
    /// An earlier turn changed it, and had no stop.
    Interrupted,
    /// It is a worktree that this turn made, and perhaps changed with the same command.
    Made,
}

/// It is `None` if the turn needs no baseline in `project`, or has all that it can get.
pub fn prelude_in(turn: &Turn, project: &Project) -> Option<Prelude> {
    match turn.checkouts.get(&project.root) {
        None if was_made_in(turn, project) => Some(Prelude::Made),
        None | Some(Since::SettingsOnly) => Some(Prelude::Nothing),
        Some(Since::Interrupted) => Some(Prelude::Interrupted),
        Some(Since::Baseline | Since::Unknown | Since::Lost) => None,
    }
}

/// Git writes a worktree's `.git` file once, when it makes the worktree.
pub fn was_made_in(turn: &Turn, project: &Project) -> bool {
    let Some(began_at) = turn.began_at else { return false };
    let Some(root) = checkout::root(&project.root) else { return false };
    let pointer = root.join(".git");
    pointer.is_file()
        && Stamp::at(&pointer).is_some_and(|stamp| stamp.modified_at / 1_000 >= began_at.into())
}

impl TurnBaseline {
    /// `None` if it is absent or damaged.
    pub fn load(session: &Session, root: &Path) -> Option<Self> {
        let (mut saved, files) = session.load_snapshot::<Self>(&name_for(root))?;
        saved.baseline.files = Arc::new(files);
        Some(saved)
    }

    pub fn save(&self, session: &Session, root: &Path) -> Result<()> {
        session.save_snapshot(&name_for(root), self, &self.baseline.files)
    }
}

fn name_for(root: &Path) -> String {
    format!("baseline-{}", text::path_digest(root))
}

/// Takes and saves a baseline, with the hits of all that is `sought`. This runs git, so the session must not be
/// locked. Returns what an interrupted turn had changed.
pub fn take(
    session: &Session,
    worktree: &Worktree<'_>,
    own_files: Digests,
    sought: &[&dyn Sought],
    prelude: Prelude,
) -> Result<Diff> {
    let root = &worktree.project.root;
    let mut baseline = Baseline::now(worktree).map_err(|problem| Problem {
        cause: format!("changes made through the shell may be missed, because {}", problem.cause),
        ..problem
    })?;
    if prelude == Prelude::Made {
        go_back_to_creation(&mut baseline, worktree)?;
    }
    // Without the last one, every file is scanned, and counts as changed by an interrupted turn.
    let last = TurnBaseline::load(session, root).unwrap_or_default().baseline;
    for sought in sought {
        baseline.known_hits.extend(scan::known_hits(
            worktree.project,
            *sought,
            &baseline.files,
            &last.known_hits,
        ));
    }
    let taken = TurnBaseline { baseline, own_files };
    taken.save(session, root)?;
    Ok(if prelude == Prelude::Interrupted {
        Diff::between(last, &taken.baseline.files)
    } else {
        Diff::default()
    })
}

/// Moves `baseline` back to when `git worktree add` made the checkout.
fn go_back_to_creation(baseline: &mut Baseline, worktree: &Worktree<'_>) -> Result<()> {
    let Some(mark) = &mut baseline.mark else { return Ok(()) };
    let first_commit =
        mark.go_back_to_creation(worktree).map_err(|failure| worktree.git_problem(&failure))?;
    let diff = Diff::since_commit(worktree, first_commit.as_deref())?;
    baseline.files = Arc::new(baseline.files.with_unknown_content(&diff.names().collect()));
    Ok(())
}

/// Frees the room of a judged turn's snapshots. The known hits stay, to spare the next baseline some work.
pub fn retire(session: &Session, turn: &Turn) {
    for root in turn.checkouts.keys() {
        if let Some(mut saved) = TurnBaseline::load(session, root) {
            saved.baseline.files = Arc::default();
            // If this fails, the snapshot only stays until the next turn replaces it.
            let _ = saved.save(session, root);
        }
    }
}
