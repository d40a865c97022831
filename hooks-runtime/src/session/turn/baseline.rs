//! A baseline is how a checkout was before the turn's first tool that may change it.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::problem::{Problem, Result};
use crate::base::{checkout, clock, files, git, text};
use crate::checks::audit::{Mark, TurnStart};
use crate::guards::own_files::ProtectedFiles;
use crate::hook::manifest::Manifest;
use crate::hook::terms::Terms;
use crate::project::Project;
use crate::proofs::Scope;
use crate::protocol::verdict::Verdict;
use crate::session::Session;
use crate::session::locked::{Job, LockedSession};
use crate::session::state::{Since, Turn};
use crate::settings::Proof;
use crate::worktree::Worktree;
use crate::worktree::scan::{self, Scanner};
use crate::worktree::snapshot::Snapshot;

/// A tool call waits for each look at the uncommitted files.
const LOOK_TIME_LIMIT: Duration = Duration::from_secs(2);

/// What a baseline holds beside its snapshot.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Notes {
    pub start: TurnStart,
    /// A digest of each protected file, by its name.
    pub settings: BTreeMap<String, String>,
    /// The same for the files of the rules.
    pub rule_files: BTreeMap<String, String>,
}

impl Notes {
    fn of_settings(files: &ProtectedFiles<'_>, manifest: &Manifest) -> Self {
        let (settings, configured) = files.survey();
        let rule_files = configured.into_iter().chain(manifest.imported.lines().map(str::to_owned));
        let rule_files =
            rule_files.map(|name| (name.clone(), files.digest_of_rule(&name))).collect();
        Self { start: TurnStart::default(), settings, rule_files }
    }
}

/// How much a baseline notes.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    AllFiles,
    SettingsOnly,
}

pub(super) fn name_for(root: &Path) -> String {
    format!("baseline-{}", text::path_digest(root))
}

/// How a session's state names a proof in one checkout.
pub fn proof_key(root: &Path, proof: &Proof) -> String {
    format!("{} {}", text::path_digest(root), proof.name)
}

/// What may have happened in a checkout before its baseline is taken.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Untouched,
    /// An earlier turn changed it, and had no stop.
    Interrupted,
    /// It is a worktree that this turn made, and perhaps changed with the same command.
    Made,
}

/// Git writes a worktree's `.git` file once, when it makes the worktree.
pub fn was_made_in(turn: &Turn, project: &Project) -> bool {
    let is_newer = |began_at: i64| {
        let pointer =
            checkout::root(&project.root).and_then(|root| root.join(".git").metadata().ok());
        pointer.is_some_and(|it| it.is_file() && files::modified_at(&it) / 1_000 >= began_at.into())
    };
    turn.began_at.is_some_and(is_newer)
}

/// Notes how `project` is now, unless this turn has done so already.
pub fn take(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    project: &Project,
    extent: Extent,
    verdict: &mut Verdict,
) -> Result<()> {
    let (context, root) = (session.context, &project.root);
    let origin_in = |turn: &Turn| match turn.checkouts.get(root) {
        Some(Since::Interrupted) => Some(Origin::Interrupted),
        Some(Since::SettingsOnly) if extent == Extent::AllFiles => Some(Origin::Untouched),
        Some(_) => None,
        None => Some(if was_made_in(turn, project) { Origin::Made } else { Origin::Untouched }),
    };
    if session.state.turn.began_at.is_some() && origin_in(&session.state.turn).is_none() {
        return Ok(());
    }
    // The hook of a parallel tool call waits here. Otherwise that tool's change could end up in the
    // baseline.
    let _claim = session.claim(Job::Baseline)?;
    let origin = origin_in(&session.state.turn);
    let began_at = session.state.turn.began_at.unwrap_or_else(clock::micros_now);
    if session.state.turn.began_at.is_none() {
        Terms::fix(context, manifest)?;
        super::activity::shorten(context.session);
    }
    let files = ProtectedFiles { project, ..context.protected_files() };
    if extent == Extent::SettingsOnly {
        if origin.is_some() {
            let notes = Notes::of_settings(&files, manifest);
            context.session.save_snapshot(&name_for(root), &notes, &Snapshot::default())?;
            session.state.turn.checkouts.insert(root.clone(), Since::SettingsOnly);
        }
        session.state.turn.began_at = Some(began_at);
        return Ok(());
    }
    let take = |origin| session.unlocked(|_| write(context.session, &files, manifest, origin));
    let taken = origin.map(take).transpose()?;
    (session.state.turn.began_at, session.state.tally.is_followed) = (Some(began_at), true);
    let Some(taken) = taken else { return Ok(()) };
    let since = taken.as_ref().map_or(Since::Unknown, |_| Since::Baseline);
    let inherited = taken.map_err(|problem| verdict.warn(problem)).unwrap_or_default();
    session.state.turn.inherits_changes |= !inherited.is_empty();
    session.state.changed_proofs.extend(inherited);
    session.state.turn.checkouts.insert(root.clone(), since);
    Ok(())
}

/// After an interrupted turn, this returns the keys of the proofs whose files that turn changed.
fn write(
    session: &Session,
    files: &ProtectedFiles<'_>,
    manifest: &Manifest,
    origin: Origin,
) -> Result<Vec<String>> {
    let (project, name) = (files.project, name_for(&files.project.root));
    let worktree = Worktree::new(files.environment, project);
    let (snapshot, mut mark, notes) = std::thread::scope(|scope| {
        let mark = checkout::root(&project.root).map(|_| scope.spawn(|| Mark::now(&worktree)));
        let snapshot = Snapshot::take(files.environment, project);
        (snapshot, mark.and_then(|thread| thread.join().ok()), Notes::of_settings(files, manifest))
    });
    let mut snapshot = snapshot.map_err(|problem| Problem {
        cause: format!("changes made through the shell may be missed, as {}", problem.cause),
        ..problem
    })?;
    if let Some(mark) = mark.as_mut().filter(|_| origin == Origin::Made) {
        let uncommitted = git::uncommitted(files.environment, &project.root)
            .map_err(|failure| git::problem(&project.root, &failure))?;
        let mut changed = mark.go_back_to_creation(&worktree);
        changed.extend(uncommitted.iter().map(|path| project.display(path)));
        snapshot = snapshot.with_unknown_content(&changed.into_iter().collect());
    }
    let (last, last_snapshot): (Notes, _) = session.load_snapshot(&name).unwrap_or_default();
    let mut start = TurnStart { mark, ..TurnStart::default() };
    let known = |scanner: Option<Scanner>, earlier| {
        scanner.map(|it| scan::known_hits(project, &it, &snapshot, earlier)).unwrap_or_default()
    };
    if manifest.stop.require_audit_pass && start.mark.is_some() {
        start.known_secrets =
            known(Scanner::for_secrets(project, LOOK_TIME_LIMIT).ok(), last.start.known_secrets);
    }
    if manifest.watches_files {
        let scanner =
            Scanner::for_guards(&Terms::fixed(session).unwrap_or_default().guards, LOOK_TIME_LIMIT);
        start.known_guarded_lines = known(scanner, last.start.known_guarded_lines);
    }
    session.save_snapshot(&name, &Notes { start, ..notes }, &snapshot)?;
    let changes = if origin == Origin::Interrupted {
        snapshot.changes_since(&last_snapshot)
    } else {
        Vec::new()
    };
    let is_changed = |proof: &&Proof| {
        let scope = std::cell::LazyCell::new(|| Scope::of(&proof.paths, &snapshot));
        changes.iter().any(|change| scope.covers(change.name))
    };
    Ok(manifest.proofs.iter().filter(is_changed).map(|it| proof_key(&project.root, it)).collect())
}

/// Frees the room of a judged turn's snapshots. The notes stay, to spare the next baseline some work.
pub fn retire(session: &Session, turn: &Turn) {
    for name in turn.checkouts.keys().map(|root| name_for(root)) {
        if let Some((notes, _)) = session.load_snapshot::<Notes>(&name) {
            // If this fails, the snapshot only stays until the next turn replaces it.
            let _ = session.save_snapshot(&name, &notes, &Snapshot::default());
        }
    }
}
