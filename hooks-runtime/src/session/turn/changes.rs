//! What a turn has changed in one checkout, by content.

use std::path::{Path, PathBuf};

use super::activity::{self, Author};
use super::baseline::{self, Notes, proof_key};
use crate::base::problem::Problem;
use crate::base::{files, git, names, text};
use crate::checks::audit::TurnChanges;
use crate::guards::own_files::ProtectedFiles;
use crate::project::sessions::SHARED_FOLDER;
use crate::proofs::Scope;
use crate::session::Session;
use crate::session::state::{Since, State};
use crate::settings::Proof;
use crate::worktree::Worktree;
use crate::worktree::snapshot::Snapshot;

#[derive(Debug, Default)]
pub struct Changes {
    /// What the files were compared with. It is `None` if no tool that may change files has begun.
    pub since: Option<Since>,
    /// Whether the turn changed anything, which a commit does too.
    pub any: bool,
    pub content: TurnChanges,
    /// Those of the files that cannot be another session's, or the user's from before the turn.
    pub surely_own: Vec<PathBuf>,
    /// The protected files that it changed, such as the config.
    pub settings: Vec<String>,
    pub rules: Vec<String>,
    /// What kept the files from being compared.
    pub problem: Option<Problem>,
}

impl Changes {
    /// This runs git, so the session must not be locked. `protected` names the checkout.
    pub fn find(
        session: &Session,
        state: &State,
        protected: &ProtectedFiles<'_>,
        worktree: &Worktree<'_>,
    ) -> Self {
        let (root, turn) = (&protected.project.root, &state.turn);
        let mut changes = Self { since: turn.checkouts.get(root).copied(), ..Self::default() };
        if changes.since == Some(Since::SettingsOnly) {
            if let Some((notes, _)) = session.load_snapshot(&baseline::name_for(root)) {
                changes.compare_settings(&notes, protected);
            }
            return changes;
        }
        if changes.is_exact() {
            match session.load_snapshot(&baseline::name_for(root)) {
                Some((notes, before)) => changes.compare(notes, before, protected, worktree),
                None => changes.since = Some(Since::Lost),
            }
        }
        let is_edited = |path: &Path| turn.edited.contains(&text::path_digest(path));
        if !changes.is_exact() && (changes.since.is_some() || !turn.edited.is_empty()) {
            match git::uncommitted(protected.environment, root) {
                Ok(mut paths) => {
                    paths.retain(|path| changes.since.is_some() || is_edited(path));
                    changes.content.files =
                        paths.iter().map(|path| protected.project.display(path)).collect();
                }
                Err(failure) => changes.problem = Some(git::problem(root, &failure)),
            }
            let names = protected.survey().0.into_keys();
            changes.settings = names.filter(|name| is_edited(&root.join(name))).collect();
            // What cannot be looked at may have changed.
            changes.any = changes.since == Some(Since::Lost)
                || changes.problem.is_some()
                || (!turn.edited.is_empty() && turn.checkouts.keys().all(|it| it == root));
        }
        changes.keep_own_files(session, state, root);
        if changes.since == Some(Since::Interrupted) {
            return Self { settings: Vec::new(), rules: Vec::new(), any: false, ..changes };
        }
        changes.any = changes.any
            || !changes.content.files.is_empty()
            || !changes.settings.is_empty()
            || !changes.rules.is_empty()
            || changes.content.start.mark.as_ref().is_some_and(|it| it.is_behind(worktree));
        changes
    }

    /// Whether the files were compared with a snapshot.
    fn is_exact(&self) -> bool {
        self.since.is_some_and(Since::has_snapshot)
    }

    fn compare(
        &mut self,
        notes: Notes,
        before: Snapshot,
        protected: &ProtectedFiles<'_>,
        worktree: &Worktree<'_>,
    ) {
        let files: Vec<String> = match worktree.snapshot() {
            Ok(now) => now.changes_since(&before).iter().map(|it| it.name.to_owned()).collect(),
            Err(problem) => {
                (self.since, self.problem) = (Some(Since::Unknown), Some(problem));
                return;
            }
        };
        self.compare_settings(&notes, protected);
        self.content = TurnChanges { files, before, start: notes.start, own_commits: None };
    }

    fn compare_settings(&mut self, notes: &Notes, protected: &ProtectedFiles<'_>) {
        for (name, now) in protected.survey().0 {
            if notes.settings.get(&name).is_some_and(|earlier| *earlier != now) {
                self.settings.push(name);
            }
        }
        for (name, earlier) in &notes.rule_files {
            if protected.digest_of_rule(name) != *earlier {
                self.rules.push(name.clone());
            }
        }
    }

    /// Leaves out what other sessions' edit tools wrote, and our own state where git does not ignore it.
    /// A file that another session's command touched last is still checked, since that command may
    /// only have written our change again, as `git stash pop` does.
    fn keep_own_files(&mut self, session: &Session, state: &State, root: &Path) {
        if self.content.files.is_empty() {
            return;
        }
        let state_root = files::canonical(session.ledger.root());
        let own_folders = [session.ledger.platform(), SHARED_FOLDER].map(|it| state_root.join(it));
        let others = activity::Others::since(session, state.turn.began_at);
        let is_exact = self.is_exact();
        self.content.files.retain(|name| {
            let path = files::without_dots(&root.join(names::to_path(name)));
            let is_edited = state.turn.edited.contains(&text::path_digest(&path));
            let author = if is_edited { Author::Us } else { others.author_of(&path) };
            let is_kept =
                author != Author::TheirEdit && !own_folders.iter().any(|it| path.starts_with(it));
            if is_kept && author == Author::Us && (is_edited || is_exact) {
                self.surely_own.push(path);
            }
            is_kept
        });
    }

    /// The proofs that must have a fresh pass before this turn ends: those whose files the session has
    /// changed. A turn that changed nothing owes none, unless an interrupted one left it some.
    pub fn due_proofs<'a>(
        &self,
        proofs: &'a [Proof],
        state: &State,
        worktree: &Worktree<'_>,
    ) -> Vec<&'a Proof> {
        let files = &self.content.files;
        if proofs.is_empty() || !(self.any || state.turn.inherits_changes || !files.is_empty()) {
            return Vec::new();
        }
        let is_due = |proof: &&Proof| {
            state.changed_proofs.contains(&proof_key(&worktree.project.root, proof))
                || self.may_touch(proof, worktree)
        };
        proofs.iter().filter(is_due).collect()
    }

    /// Whether this turn may have changed a file that `proof` depends on.
    pub fn may_touch(&self, proof: &Proof, worktree: &Worktree<'_>) -> bool {
        worktree.snapshot().ok().filter(|_| self.is_exact()).is_none_or(|now| {
            let scope = Scope::of(&proof.paths, &now);
            self.content.files.iter().any(|name| scope.covers(name))
        })
    }
}
