//! What a turn has changed in one checkout, told apart from what other sessions did there.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::activity::{Author, Others};
use super::baseline::TurnBaseline;
use crate::base::problem::{Problem, Result};
use crate::base::{files, names, text};
use crate::project::sessions::SHARED_FOLDER;
use crate::protocol::verdict::Verdict;
use crate::session::Session;
use crate::session::state::{Since, Turn};
use crate::settings::own_files::{Digests, OwnFiles};
use crate::worktree::scope::Scope;
use crate::worktree::{Diff, Worktree};

#[derive(Debug)]
pub struct TurnDiff {
    pub basis: Basis,
    pub diff: Diff,
    pub began_at: Option<i64>,
    /// Whether the turn changed anything, which a commit does too.
    pub has_changes: bool,
    /// Those of the files that cannot be another session's, or the user's from before the turn.
    pub surely_own: Vec<PathBuf>,
    /// The names of those that an edit tool wrote.
    edited: HashSet<String>,
    /// The files with settings that it changed, such as the config.
    pub settings: Vec<String>,
    pub rules: Vec<String>,
}

/// What the files were compared with.
#[derive(Debug, Clone, PartialEq)]
pub enum Basis {
    /// The baseline that this turn took.
    Baseline,
    /// The baseline of an earlier turn, which was interrupted before its stop.
    Interrupted,
    /// Nothing: only the settings and the rules were followed.
    SettingsOnly,
    /// The last commit, for the files that edit tools wrote. No other tool that may change files has begun.
    EditsOnly,
    /// The last commit, as the turn may have worked here before we saw it.
    Unseen,
    /// The last commit, as the turn's baseline was deleted.
    Lost,
    /// The last commit if anything, as the files could not be listed.
    Unreadable(Problem),
}

impl TurnDiff {
    /// This runs git, so the session must not be locked.
    pub fn find(
        session: &Session,
        turn: &Turn,
        worktree: &Worktree<'_>,
        wiring_files: &[&'static str],
    ) -> Self {
        let root = &worktree.project.root;
        let own_files =
            OwnFiles { environment: worktree.environment, project: worktree.project, wiring_files };
        let mut found = match turn.checkouts.get(root) {
            None => Self::without_baseline(Basis::EditsOnly, turn, worktree, &own_files),
            Some(Since::Unknown) => {
                Self::without_baseline(Basis::Unseen, turn, worktree, &own_files)
            }
            Some(Since::Lost) => Self::without_baseline(Basis::Lost, turn, worktree, &own_files),
            Some(Since::SettingsOnly) => return Self::of_settings(session, &own_files),
            Some(since) => match Self::with_baseline(session, *since, worktree, &own_files) {
                Ok(found) => found,
                Err(basis) => Self::without_baseline(basis, turn, worktree, &own_files),
            },
        };
        found.began_at = turn.began_at;
        found.keep_own_files(session, turn, root);
        found.has_changes = found.shows_changes(turn, worktree);
        found
    }

    fn empty(basis: Basis) -> Self {
        Self {
            basis,
            diff: Diff::default(),
            began_at: None,
            has_changes: false,
            surely_own: Vec::new(),
            edited: HashSet::new(),
            settings: Vec::new(),
            rules: Vec::new(),
        }
    }

    fn of_settings(session: &Session, own_files: &OwnFiles<'_>) -> Self {
        let mut found = Self::empty(Basis::SettingsOnly);
        if let Some(saved) = TurnBaseline::load(session, &own_files.project.root) {
            found.compare_own_files(own_files, &saved.own_files);
        }
        found
    }

    /// The error is what has to do instead.
    fn with_baseline(
        session: &Session,
        since: Since,
        worktree: &Worktree<'_>,
        own_files: &OwnFiles<'_>,
    ) -> Result<Self, Basis> {
        let saved = TurnBaseline::load(session, &worktree.project.root).ok_or(Basis::Lost)?;
        let now = worktree.snapshot().map_err(Basis::Unreadable)?;
        let diff = Diff::between(saved.baseline, &now);
        if since == Since::Interrupted {
            return Ok(Self { diff, ..Self::empty(Basis::Interrupted) });
        }
        let mut found = Self { diff, ..Self::empty(Basis::Baseline) };
        found.compare_own_files(own_files, &saved.own_files);
        Ok(found)
    }

    fn without_baseline(
        basis: Basis,
        turn: &Turn,
        worktree: &Worktree<'_>,
        own_files: &OwnFiles<'_>,
    ) -> Self {
        let mut found = Self::empty(basis);
        if found.basis == Basis::EditsOnly && turn.edited.is_empty() {
            return found;
        }
        let root = &worktree.project.root;
        match Diff::since_commit(worktree, None) {
            Ok(diff) => found.diff = diff,
            Err(problem) => found.basis = Basis::Unreadable(problem),
        }
        if found.basis == Basis::EditsOnly {
            found.diff.changes.retain(|change| is_edited(turn, &path_of(root, &change.name)));
        }
        found.settings = own_files
            .settings_digests()
            .into_keys()
            .filter(|name| is_edited(turn, &root.join(name)))
            .collect();
        found
    }

    fn compare_own_files(&mut self, own_files: &OwnFiles<'_>, earlier: &Digests) {
        self.settings = own_files.settings_changed_since(earlier);
        self.rules = own_files.rules_changed_since(earlier);
    }

    /// Leaves out what other sessions' edit tools wrote, and our own state where git does not ignore it. A file that
    /// another session's command touched last is still checked, since that command may only have written our change
    /// again, as `git stash pop` does.
    fn keep_own_files(&mut self, session: &Session, turn: &Turn, root: &Path) {
        if self.diff.is_empty() {
            return;
        }
        let state_root = files::canonical(session.root());
        let state_folders = [state_root.join(session.platform()), state_root.join(SHARED_FOLDER)];
        let others = Others::since(session, turn.began_at);
        for change in std::mem::take(&mut self.diff.changes) {
            let path = path_of(root, &change.name);
            let is_edited = is_edited(turn, &path);
            let author = if is_edited { Author::Us } else { others.author_of(&path) };
            if author == Author::TheirEdit
                || state_folders.iter().any(|folder| path.starts_with(folder))
            {
                continue;
            }
            if author == Author::Us && (is_edited || self.is_exact()) {
                self.surely_own.push(path);
            }
            if is_edited {
                self.edited.insert(change.name.clone());
            }
            self.diff.changes.push(change);
        }
    }

    fn shows_changes(&self, turn: &Turn, worktree: &Worktree<'_>) -> bool {
        let has_changed_files =
            !(self.diff.is_empty() && self.settings.is_empty() && self.rules.is_empty());
        match self.basis {
            Basis::Interrupted | Basis::SettingsOnly => false,
            Basis::Baseline => has_changed_files || self.diff.has_new_history(worktree),
            // An edit that git does not show can be here, if the turn worked nowhere else.
            Basis::EditsOnly | Basis::Unseen => {
                has_changed_files
                    || (!turn.edited.is_empty()
                        && turn.checkouts.keys().all(|root| *root == worktree.project.root))
            }
            // What cannot be looked at may have changed.
            Basis::Lost | Basis::Unreadable(_) => true,
        }
    }

    /// Whether the files were compared with a snapshot.
    fn is_exact(&self) -> bool {
        matches!(self.basis, Basis::Baseline | Basis::Interrupted)
    }

    /// Whether the turn may have changed a file among `paths`, which are read as a [`Scope`].
    pub fn may_touch(&self, paths: &[String], worktree: &Worktree<'_>) -> bool {
        match worktree.snapshot() {
            Ok(now) if self.is_exact() => {
                let scope = Scope::of(paths, &now);
                self.diff.names().any(|name| scope.covers(name))
            }
            _ => true,
        }
    }

    /// Whether an edit tool wrote the file, so that its call has been judged already.
    pub fn was_edited(&self, name: &str) -> bool {
        self.edited.contains(name)
    }

    /// The chosen files that the turn wrote other than with an edit tool, as by a script.
    pub fn written_by_commands(
        &self,
        worktree: &Worktree<'_>,
        is_chosen: impl Fn(&str) -> bool,
    ) -> Vec<&str> {
        let names: Vec<_> =
            self.diff.names().filter(|name| is_chosen(name) && !self.was_edited(name)).collect();
        if names.is_empty() { names } else { self.diff.written_among(worktree, names) }
    }

    /// A gap in what we know is never passed over in silence. `place` names the checkout.
    pub fn tell_of_gaps(&self, place: &str, verdict: &mut Verdict) {
        match &self.basis {
            Basis::Unreadable(problem) => verdict.warn(format!("{problem} Until then, changes made through the shell may be missed.")),
            Basis::Unseen | Basis::Lost if self.has_changes => verdict.tell_user(format!(
                "the record of how this turn began{place} was lost, as happens with `git clean -x`, so every uncommitted file was checked."
            )),
            _ => {}
        }
    }
}

fn path_of(root: &Path, name: &str) -> PathBuf {
    files::without_dots(&root.join(names::to_path(name)))
}

fn is_edited(turn: &Turn, path: &Path) -> bool {
    turn.edited.contains(&text::path_digest(path))
}
