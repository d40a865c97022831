//! What a turn has changed in one checkout, by content.

use std::path::Path;

use super::activity;
use super::baseline::{self, Notes, proof_key};
use crate::base::problem::Problem;
use crate::base::{files, git, text};
use crate::checks::audit::TurnChanges;
use crate::checks::proofs::{Prover, Scope};
use crate::config::Proof;
use crate::project::sessions::SHARED_FOLDER;
use crate::project::snapshot::Snapshot;
use crate::session::Session;
use crate::session::protected_files::ProtectedFiles;
use crate::session::state::{Since, State};

#[derive(Debug, Default)]
pub struct Changes {
    /// What the files were compared with. It is `None` if no tool that may change files has begun.
    pub since: Option<Since>,
    /// Whether the turn changed anything, which a commit does too.
    pub any: bool,
    pub content: TurnChanges,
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
        prover: &mut Prover<'_>,
    ) -> Self {
        let (root, turn) = (&protected.project.root, &state.turn);
        let mut changes = Self { since: turn.checkouts.get(root).copied(), ..Self::default() };
        if matches!(changes.since, Some(Since::Baseline | Since::Interrupted)) {
            match session.load_snapshot(&baseline::name_for(root)) {
                Some((notes, before)) => changes.compare(notes, before, protected, prover),
                None => changes.since = Some(Since::Lost),
            }
        }
        let is_edited = |path: &Path| turn.edited.contains(&text::path_digest(path));
        let is_compared = matches!(changes.since, Some(Since::Baseline | Since::Interrupted));
        if !is_compared && (changes.since.is_some() || !turn.edited.is_empty()) {
            let uncommitted = git::uncommitted(protected.environment, root).unwrap_or_default();
            let ours = uncommitted.iter().filter(|it| changes.since.is_some() || is_edited(it));
            changes.content.files = ours.map(|path| protected.project.display(path)).collect();
            let names = protected.survey().0.into_keys();
            changes.settings = names.filter(|name| is_edited(&root.join(name))).collect();
            changes.any = changes.since == Some(Since::Lost)
                || (!turn.edited.is_empty() && turn.checkouts.keys().all(|it| it == root));
        }
        changes.keep_own_files(session, state, root);
        if changes.since == Some(Since::Interrupted) {
            return Self { settings: Vec::new(), rules: Vec::new(), any: false, ..changes };
        }
        changes.any |= !changes.content.files.is_empty() || !changes.settings.is_empty();
        changes
    }

    fn compare(
        &mut self,
        notes: Notes,
        before: Snapshot,
        protected: &ProtectedFiles<'_>,
        prover: &mut Prover<'_>,
    ) {
        let files: Vec<String> = match prover.snapshot() {
            Ok(now) => now.changes_since(&before).iter().map(|it| it.name.to_owned()).collect(),
            Err(problem) => {
                (self.since, self.problem) = (Some(Since::Unknown), Some(problem));
                return;
            }
        };
        let is_changed = |(name, now): &(String, String)| {
            notes.settings.get(name).is_some_and(|earlier| earlier != now)
        };
        self.settings =
            protected.survey().0.into_iter().filter(is_changed).map(|it| it.0).collect();
        self.rules = notes.rule_files;
        self.rules.retain(|name| files.binary_search(name).is_ok());
        let mark = notes.start.mark.as_ref();
        self.any = files.is_empty() && mark.is_some_and(|mark| mark.is_behind(prover.runner));
        self.content = TurnChanges { files, before, start: notes.start };
    }

    /// Leaves out what other sessions changed, and our own state where git does not ignore it.
    fn keep_own_files(&mut self, session: &Session, state: &State, root: &Path) {
        if self.content.files.is_empty() {
            return;
        }
        let state_root = files::canonical(session.ledger.root());
        let own_folders = [session.ledger.platform(), SHARED_FOLDER].map(|it| state_root.join(it));
        let others = activity::Others::since(session, state.turn.began_at);
        self.content.files.retain(|name| {
            let path = files::without_dots(&root.join(name));
            state.turn.edited.contains(&text::path_digest(&path))
                || !(others.changed(&path) || own_folders.iter().any(|it| path.starts_with(it)))
        });
    }

    /// The proofs that must have a fresh pass before this turn ends: those whose files the session has
    /// changed. A turn that changed nothing owes none, unless an interrupted one left it some.
    pub fn due_proofs<'a>(
        &self,
        proofs: &'a [Proof],
        state: &State,
        prover: &mut Prover<'_>,
    ) -> Vec<&'a Proof> {
        let files = &self.content.files;
        if proofs.is_empty() || !(self.any || state.turn.inherits_changes || !files.is_empty()) {
            return Vec::new();
        }
        let is_exact =
            matches!(self.since, Some(Since::Baseline | Since::Interrupted | Since::Creation));
        let now = prover.snapshot().ok().filter(|_| is_exact);
        let is_due = |proof: &&Proof| {
            state.changed_proofs.contains(&proof_key(&prover.runner.project.root, proof))
                || now.as_ref().is_none_or(|now| {
                    let scope = Scope::of(&proof.paths, now);
                    files.iter().any(|name| scope.covers(name))
                })
        };
        proofs.iter().filter(is_due).collect()
    }
}
