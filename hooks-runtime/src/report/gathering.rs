//! Makes a report from a session's ledger, its journal, its state and its checkouts.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::checkout::Checkout;
use super::model::Report;
use super::{losses, redaction, verdict};
use crate::agents;
use crate::base::environment::Environment;
use crate::base::text;
use crate::hook::criteria;
use crate::hook::features::Features;
use crate::hook::manifest::Manifest;
use crate::ledger::{Criterion, Ledger, STATE_FILE};
use crate::project::{INSTALL_RECORD, Project, STATE_ROOT};
use crate::proofs::{ProofMemory, ignored_edits};
use crate::session::journal::{Calls, Journal, Work};
use crate::session::state::{Saved, State};
use crate::session::turn::TurnDiff;
use crate::session::{SENTINEL, Session, Stored};
use crate::settings::guard::{Guard, Matcher};
use crate::settings::{CheckId, CheckKind, Config, Source, store};
use crate::shell::{Script, Syntax};
use crate::undo::{self, UndoContext};
use crate::worktree::Worktree;

struct Gathering<'a> {
    session: &'a Session,
    /// The project in which the session was launched.
    home: &'a Worktree<'a>,
    /// `None` if it could not be read.
    state: Option<State>,
    proofs: ProofMemory,
    journal: Journal,
    /// The guards from the user's constraints.
    forbidden: Vec<Guard>,
    report: Report,
}

/// What a session has left, for the report of a branch that it may have worked on.
pub struct Traces {
    /// It has only the intent, the losses and what could not be read.
    pub report: Report,
    pub work: Work,
}

impl Report {
    pub fn of(environment: &Environment, session: &Session) -> Self {
        let here = Project::here(environment);
        let home = launched_in(session).unwrap_or_else(|| here.clone());
        let worktree = Worktree::new(environment, &home);
        let mut gathering = Gathering::new(session, &worktree);
        if session.dir().is_dir() {
            gathering.read_session(Calls::Read);
        } else {
            gathering.lacks("No session has run here. If an agent has, `ghost-setup doctor` can say why nothing was recorded.");
        }
        gathering.add_work(&here);
        gathering.add_running_losses();
        gathering.add_journals_losses(&here);
        gathering.add_calls();
        gathering.add_failing_checks();

        let mut report = gathering.report;
        report.guards = gathering.journal.guards;
        report.finish();
        report
    }

    /// Sums it up, and takes the secrets out.
    pub fn finish(&mut self) {
        // A reason may cut a text short, and a part of a secret is no longer recognised.
        redaction::redact(self);
        verdict::judge(self);
    }
}

impl Traces {
    /// In the checkout `here`, with the turn that has had no stop yet.
    pub fn of_current(session: &Session, here: &Worktree<'_>) -> Self {
        Self::gather(session, here, |gathering| {
            gathering.read_session(Calls::Skip);
            gathering.add_running_turn();
            gathering.add_running_losses();
        })
    }

    /// A turn of another session that has had no stop does not count, since all changes up to now would be taken for
    /// its own.
    pub fn of_other(session: &Session, journal: Journal, here: &Worktree<'_>) -> Self {
        Self::gather(session, here, |gathering| {
            gathering.load_state();
            gathering.journal = journal;
            gathering.add_intent();
        })
    }

    fn gather(
        session: &Session,
        here: &Worktree<'_>,
        read: impl FnOnce(&mut Gathering<'_>),
    ) -> Self {
        let home = launched_in(session).unwrap_or_else(|| here.project.clone());
        in_checkout(here, &home.root, |home| {
            let mut gathering = Gathering::new(session, home);
            read(&mut gathering);
            gathering.journal.losses.retain(|root, _| *root == here.project.root);
            gathering.add_journals_losses(here.project);
            let work = gathering.journal.work.remove(&here.project.root).unwrap_or_default();
            Self { report: gathering.report, work }
        })
    }
}

fn launched_in(session: &Session) -> Option<Project> {
    let root = session.root().ancestors().nth(2)?;
    (session.root().ends_with(STATE_ROOT) && root.join(INSTALL_RECORD).is_file())
        .then(|| Project::at(root))
}

impl<'a> Gathering<'a> {
    fn new(session: &'a Session, home: &'a Worktree<'a>) -> Self {
        Self {
            session,
            home,
            state: None,
            proofs: ProofMemory::default(),
            journal: Journal::default(),
            forbidden: Vec::new(),
            report: Report {
                platform: session.platform().into(),
                session_id: session.id().into(),
                ..Report::default()
            },
        }
    }

    fn read_session(&mut self, calls: Calls) {
        self.load_state();
        // A hook writes the journal before the state, so in this order it never seems to lack an event.
        self.journal = Journal::read(self.session, calls).unwrap_or_else(|_| Journal::unreadable());
        self.add_intent();
    }

    fn lacks(&mut self, what: impl Into<String>) {
        self.report.missing.push(what.into());
    }

    /// A path of the machine has no place in a pull request.
    fn shown(&self, path: &Path) -> String {
        self.home.project.display(path)
    }

    fn load_state(&mut self) {
        let fault = match Features::load(self.session) {
            Stored::Found(Saved { state, features, .. }) => {
                if state.lasting.is_partial {
                    self.lacks("The session's record does not go back to its start, so earlier work and guard hits may be missing.");
                }
                self.state = Some(state);
                self.proofs = features.proofs;
                return;
            }
            Stored::Absent => "missing, which happens after 14 idle days or when no hook ran",
            Stored::Damaged => "damaged",
            Stored::OtherFormat => "from another version",
        };
        let path = self.shown(&self.session.path(SENTINEL));
        self.lacks(format!(
            "The session's record is {fault} ({path}), so guard hits and changes may be missing."
        ));
    }

    fn add_intent(&mut self) {
        let ledger = Ledger::of(self.session);
        let path = self.shown(&self.session.dir().join(STATE_FILE));
        let lost = "so the goal, constraints and criteria are not known";
        if !ledger.exists() {
            self.lacks(format!("The ledger is missing ({path}), {lost}."));
            return;
        }
        let (Ok(intent), Ok(criteria)) = (ledger.intent(), criteria::judged(&ledger, self.home))
        else {
            self.lacks(format!("The ledger is damaged ({path}), {lost}."));
            return;
        };
        if ledger.is_damaged() {
            self.lacks(format!("The ledger is damaged ({path}), so its last good copy is shown."));
        }

        self.forbidden =
            intent.prohibitions.into_iter().map(|prohibition| prohibition.guard).collect();
        self.report.details.are_commits_forbidden = self.forbidden.iter().any(forbids_commits);
        self.report.goal = intent.goal;
        self.report.constraints = intent.constraints;
        self.report.withdrawn = intent.withdrawn;
        self.report.criteria = criteria;
    }

    /// `here` is where the reader stands.
    fn add_work(&mut self, here: &Project) {
        self.add_running_turn();
        let has_gap = self.note_gaps();
        let mut all_work = std::mem::take(&mut self.journal.work);
        all_work.retain(|_, work| !work.is_empty());
        if all_work.is_empty() {
            all_work.insert(self.home.project.root.clone(), Work::default());
        }

        let has_linked_proofs = self.report.criteria.iter().any(Criterion::has_proofs);
        for (root, work) in &all_work {
            let is_gone = !root.is_dir();
            let mut prefix = String::new();
            if let Some(place) = place_of(here, root) {
                let gone = if is_gone { ", which is gone" } else { "" };
                self.report.details.notes.push(format!("in {place}{gone}"));
                if all_work.len() > 1 {
                    prefix = format!("{place}/");
                }
            }

            let expects_receipts = !is_gone && (self.proofs.owes_any() || has_linked_proofs);
            let judged_in = if is_gone { &self.home.project.root } else { root };
            in_checkout(self.home, judged_in, |worktree| {
                let config = &self.config_of(worktree.project);
                let checkout = Checkout {
                    worktree,
                    work,
                    config,
                    forbidden: &self.forbidden,
                    prefix: &prefix,
                    is_gone,
                    has_gap,
                    expects_receipts,
                    followed_since: self
                        .state
                        .as_ref()
                        .and_then(|state| state.lasting.followed_since),
                };
                checkout.add_to(&mut self.report);
            });
        }
    }

    /// Those of a turn that has had no stop are not in the journal yet.
    fn add_running_losses(&mut self) {
        let followed = self.state.iter().flat_map(|state| state.turn.checkouts.keys());
        let roots: BTreeSet<_> = followed.chain([&self.home.project.root]).collect();
        for root in roots.into_iter().filter(|root| root.is_dir()) {
            let running = in_checkout(self.home, root, |worktree| {
                // Nothing is copied or shown here, so no guard has to be heeded.
                undo::losses_so_far(&UndoContext {
                    worktree,
                    session: self.session,
                    is_guarded: &|_| false,
                })
            });
            self.journal.losses.entry(root.clone()).or_default().add(running);
        }
    }

    fn add_journals_losses(&mut self, here: &Project) {
        let environment = self.home.environment;
        for (root, lost) in std::mem::take(&mut self.journal.losses) {
            let place = place_of(here, &root);
            losses::add(&mut self.report, environment, &Project { root }, place.as_deref(), &lost);
        }
    }

    /// A turn that has had no stop is not in the journal yet.
    fn add_running_turn(&mut self) {
        let Some(State { turn, .. }) = &self.state else { return };
        let mut roots: Vec<_> = turn.checkouts.keys().filter(|root| root.is_dir()).collect();
        if roots.is_empty() && !turn.edited.is_empty() {
            roots.push(&self.home.project.root);
        }
        for root in roots {
            let running = in_checkout(self.home, root, |worktree| {
                Work::of(
                    &TurnDiff::find(self.session, turn, worktree, &agents::wiring_files()),
                    worktree,
                )
            });
            if let Some(work) = running {
                self.report.details.is_in_turn = true;
                self.journal.add_work(root.clone(), work);
            }
        }
        let edits = ignored_edits::of_session(self.session, self.home);
        if !edits.is_empty() {
            self.journal.add_work(
                self.home.project.root.clone(),
                ignored_edits::as_work(&edits, self.home, &[]),
            );
        }
    }

    /// Returns whether any file may have been changed without being in the journal.
    fn note_gaps(&mut self) -> bool {
        let unknown = State::default();
        let State { lasting, has_worked, is_too_large_to_record, .. } =
            self.state.as_ref().unwrap_or(&unknown);
        let is_partial = lasting.is_partial;
        let is_unfollowed =
            *is_too_large_to_record || (*has_worked && lasting.followed_since.is_none());
        let is_inexact = self.journal.has_gap(&lasting.journal)
            || self.journal.work.values().any(|work| work.has_gap);

        if is_inexact {
            self.lacks("The record of the session's work is damaged or has a gap, so the files and commits may not be exact.");
        } else if is_unfollowed && !is_partial {
            self.lacks("The session's changes were not tracked. Outside git, or in a very large repository, they are tracked only if the config has a proof or a `stop` check.");
        }
        is_inexact || is_unfollowed || is_partial || self.state.is_none()
    }

    /// Without the state, nothing tells what a damaged line of the journal held.
    fn may_lack_anything(&self) -> bool {
        self.state.is_none() && self.journal.damaged_lines > 0
    }

    fn config_of(&mut self, project: &Project) -> Config {
        let problem =
            match store::open(self.home.environment, project).and_then(|store| store.load()) {
                Ok(loaded) => return loaded.config,
                Err(problem) => problem,
            };
        self.lacks(format!(
            "The config does not load ({}), so the proofs are those of the session's last start. `ghost-runtime verify` says more.",
            problem.cause
        ));
        match Manifest::load(self.session).found() {
            Some(manifest) => Config { proofs: manifest.proofs, ..Config::default() },
            None => Config::default(),
        }
    }

    fn add_calls(&mut self) {
        let count = self.journal.calls.len();
        let expects_calls =
            self.state.as_ref().is_some_and(|state| state.lasting.journal.has_calls);
        if !expects_calls && count == 0 && !self.may_lack_anything() {
            return;
        }
        let fault = if count == 0 && !Journal::exists(self.session) {
            Some("missing")
        } else if self.journal.damaged_lines > 0 || count == 0 {
            Some("damaged")
        } else {
            None
        };
        if let Some(fault) = fault {
            self.lacks(format!("The log of tool calls is {fault}, so they are not all counted."));
        }
        if count > 0 {
            let at_least =
                if self.journal.has_lost_calls || fault.is_some() { "at least " } else { "" };
            self.report
                .details
                .notes
                .push(format!("{at_least}{}", text::counted(count, "tool call")));
        }
    }

    fn add_failing_checks(&mut self) {
        let mut failing = Vec::new();
        for id in &self.journal.leftovers.failing {
            if !self.is_judged_afresh(id) {
                failing.push(id.to_string());
            }
        }
        failing.sort();
        self.report.details.failing_checks = failing;
        for check in &self.journal.leftovers.unchecked {
            self.report
                .missing
                .push(format!("`{check}` could not be checked when the last turn ended."));
        }
    }

    /// The report has its own word on the proofs and criteria that still exist. Other checks only a stop can make.
    fn is_judged_afresh(&self, id: &CheckId) -> bool {
        match id.source {
            Source::Completion => true,
            Source::Criterion => {
                self.report.criteria.iter().any(|criterion| criterion.id == id.name)
            }
            Source::Check(CheckKind::Proof) => {
                self.report.proofs.iter().any(|proof| proof.id.name == id.name)
            }
            Source::Check(_) | Source::Guard | Source::Rule => false,
        }
    }
}

fn forbids_commits(guard: &Guard) -> bool {
    match guard.matcher() {
        Ok(Matcher::Command(patterns)) => {
            !patterns.find_in(&Script::parse("git commit", Syntax::Posix)).is_empty()
        }
        _ => false,
    }
}

/// Does `work` on the checkout at `root`. That is `usual` itself if it fits, which spares a snapshot.
fn in_checkout<T>(usual: &Worktree<'_>, root: &Path, work: impl FnOnce(&Worktree<'_>) -> T) -> T {
    if root == usual.project.root {
        return work(usual);
    }
    work(&Worktree::new(usual.environment, &Project { root: root.to_owned() }))
}

/// The way from `here` to another checkout.
fn place_of(here: &Project, root: &Path) -> Option<String> {
    if root == here.root {
        return None;
    }
    let way =
        relative_path(&here.root, root).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    Some(way.trim_end_matches('/').to_owned())
}

/// Paths that share no ancestor, as on two drives, give `to` as it is.
fn relative_path(from: &Path, to: &Path) -> PathBuf {
    for (steps_up, ancestor) in from.ancestors().enumerate() {
        if let Ok(way_down) = to.strip_prefix(ancestor) {
            return PathBuf::from("../".repeat(steps_up)).join(way_down);
        }
    }
    to.to_owned()
}
