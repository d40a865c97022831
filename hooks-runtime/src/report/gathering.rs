//! Makes a report from a session's ledger, its gate state and its checkouts.

use std::path::{Path, PathBuf};

use super::checkout::Checkout;
use super::model::Report;
use super::verdict;
use crate::agents;
use crate::base::environment::Environment;
use crate::base::text;
use crate::guards::own_files::ProtectedFiles;
use crate::ledger::STATE_FILE;
use crate::project::{INSTALL_RECORD, Project, STATE_ROOT};
use crate::session::state::State;
use crate::session::turn::Changes;
use crate::session::turn::record::{Record, TurnWork, Work};
use crate::session::{SENTINEL, Session, Stored};
use crate::settings::guard::{Guard, Matcher};
use crate::settings::{Config, store};
use crate::shell::{Script, Syntax};
use crate::worktree::Worktree;

struct Gathering<'a> {
    environment: &'a Environment,
    session: &'a Session,
    /// The project in which the session was launched.
    home: &'a Project,
    state: State,
    forbidden: Vec<Guard>,
    report: Report,
}

impl Report {
    pub fn of(environment: &Environment, session: &Session) -> Self {
        let (ledger, here) = (&session.ledger, Project::here(environment));
        let launched_in =
            ledger.root().ancestors().nth(2).filter(|_| ledger.root().ends_with(STATE_ROOT));
        let home = &launched_in
            .filter(|it| it.join(INSTALL_RECORD).is_file())
            .map_or(here.clone(), Project::at);
        let report = Self {
            platform: ledger.platform().into(),
            session_id: ledger.session().into(),
            ..Self::default()
        };
        let mut gathering = Gathering {
            environment,
            session,
            home,
            state: State::default(),
            forbidden: Vec::new(),
            report,
        };

        let worktree = Worktree::new(environment, home);
        let has_state = ledger.dir().is_dir() && gathering.load_state();
        gathering.add_intent(&worktree);
        gathering.add_work(&worktree, has_state, &here);
        gathering.add_trace();
        gathering.add_failing_checks();

        let mut report = gathering.report;
        (report.verdict, report.reasons) = verdict::judge(&report);
        report
    }
}

impl Gathering<'_> {
    fn lacks(&mut self, what: impl Into<String>) {
        self.report.missing.push(what.into());
    }

    /// A path of the machine has no place in a pull request.
    fn shown(&self, path: &Path) -> String {
        self.home.display(path)
    }

    fn load_state(&mut self) -> bool {
        let fault = match self.session.load::<State>(SENTINEL) {
            Stored::Found(state) => {
                self.state = state;
                self.report.guards.clone_from(&self.state.tally.guards);
                if self.state.tally.is_partial {
                    self.lacks("The gate state does not reach back to the session's start, so its earlier work and guard hits may be left out.");
                }
                return true;
            }
            Stored::Absent => "missing, as it is after 14 idle days or where no hook ran",
            Stored::Damaged => "damaged",
            Stored::OtherFormat => "from another version",
        };
        let path = self.shown(&self.session.path(SENTINEL));
        self.lacks(format!(
            "The gate state is {fault} ({path}), so guard hits and changes may be left out."
        ));
        false
    }

    fn add_intent(&mut self, worktree: &Worktree<'_>) {
        let ledger = &self.session.ledger;
        if !ledger.dir().is_dir() {
            return self.lacks("No session has run here. If an agent has, `ghost-setup doctor` can say why it left none.");
        }
        let path = self.shown(&ledger.dir().join(STATE_FILE));
        let read =
            ledger.intent().and_then(|intent| Ok((intent, ledger.judged_criteria(worktree)?)));
        let Some((intent, criteria)) = read.ok().filter(|_| ledger.exists()) else {
            let fault = if ledger.exists() { "damaged" } else { "missing" };
            return self.lacks(format!("The ledger is {fault} ({path}), so the goal, constraints and criteria are not known."));
        };
        if ledger.is_damaged() {
            self.lacks(format!("The ledger is damaged ({path}), so its last good copy is shown."));
        }
        self.forbidden = intent.prohibitions.into_iter().map(|it| it.guard).collect();
        let commit = Script::parse("git commit", Syntax::Posix);
        self.report.details.are_commits_forbidden = (self.forbidden.iter())
            .any(|it| matches!(it.matcher(), Ok(Matcher::Command(patterns)) if !patterns.find_in(&commit).is_empty()));
        let report = &mut self.report;
        (report.goal, report.constraints, report.withdrawn, report.criteria) =
            (intent.goal, intent.constraints, intent.withdrawn, criteria);
    }

    /// `worktree` is that of the home project, and `here` is where the reader stands.
    fn add_work(&mut self, worktree: &Worktree<'_>, has_state: bool, here: &Project) {
        let mut record = Record::load(self.session, &self.state.tally);
        let turn = &self.state.turn;
        let mut roots = Vec::from_iter(turn.checkouts.keys().filter(|root| root.is_dir()));
        roots.extend((roots.is_empty() && !turn.edited.is_empty()).then_some(&self.home.root));
        for root in roots {
            let running = in_checkout(worktree, root, |worktree| self.running_turn(worktree));
            self.report.details.is_in_turn |= running.is_some();
            running.into_iter().for_each(|turn| record.add(turn));
        }

        let is_unfollowed = self.state.is_too_large_to_record
            || (self.state.has_worked && !self.state.tally.is_followed);
        if record.has_gap {
            self.lacks("The record of the session's work is damaged or has a gap, so the files and commits may not be exact.");
        } else if is_unfollowed && !self.state.tally.is_partial {
            self.lacks("The session's changes were not followed. Outside git, or in a very large repository, that takes a proof or another stop check.");
        }
        let has_gap = record.has_gap || is_unfollowed || !has_state || self.state.tally.is_partial;

        record.checkouts.retain(|_, work| {
            !(work.files.is_empty() && work.commits.is_empty() && work.settings.is_empty())
        });
        if record.checkouts.is_empty() {
            record.checkouts.insert(self.home.root.clone(), Work::default());
        }
        for (root, work) in &record.checkouts {
            let place = place_of(here, root);
            let prefix =
                place.as_ref().filter(|_| record.checkouts.len() > 1).map(|it| format!("{it}/"));
            let is_gone = !root.join(INSTALL_RECORD).is_file() && !root.is_dir();
            let gone = if is_gone { ", which is gone" } else { "" };
            self.report.details.notes.extend(place.map(|place| format!("in {place}{gone}")));
            let judged_in = if is_gone { &self.home.root } else { root };
            in_checkout(worktree, judged_in, |worktree| {
                let config = self.config_of(worktree.project);
                let expects_receipts = !is_gone
                    && (!self.state.changed_proofs.is_empty()
                        || self.report.criteria.iter().any(|it| !it.ties.is_empty()));
                let (prefix, forbidden) = (prefix.as_deref().unwrap_or_default(), &self.forbidden);
                Checkout {
                    work,
                    config: &config,
                    forbidden,
                    prefix,
                    is_gone,
                    has_gap,
                    expects_receipts,
                }
                .add_to(&mut self.report, worktree);
            });
        }
        self.report.details.deleted_files.sort();
    }

    fn running_turn(&self, worktree: &Worktree<'_>) -> Option<TurnWork> {
        let (project, wiring_files) = (worktree.project, &agents::wiring_files());
        let protected = ProtectedFiles { environment: self.environment, project, wiring_files };
        TurnWork::of(&Changes::find(self.session, &self.state, &protected, worktree), worktree)
    }

    fn config_of(&mut self, project: &Project) -> Config {
        match store::open(self.environment, project).and_then(|store| store.load()) {
            Ok(loaded) => loaded.config,
            Err(problem) => {
                self.lacks(format!(
                    "The config does not load ({}), so the proofs are those of the session's last start. `ghost-runtime verify` says more.",
                    problem.cause
                ));
                Config {
                    proofs: self.session.manifest().found().unwrap_or_default().proofs,
                    ..Config::default()
                }
            }
        }
    }

    fn add_trace(&mut self) {
        if !self.state.tally.has_trace && self.session.traced_until().is_none() {
            return;
        }
        let trace = self.session.trace().ok();
        let fault = match &trace {
            Some(_) if self.session.traced_until().is_none() => Some("missing"),
            Some(trace) if trace.damaged_rows == 0 && !trace.rows.is_empty() => None,
            _ => Some("damaged"),
        };
        if let Some(fault) = fault {
            self.lacks(format!("The trace is {fault}, so the tool calls are not all counted."));
        }
        if let Some(trace) = trace.filter(|it| !it.rows.is_empty()) {
            let at_least = if trace.is_cut || fault.is_some() { "at least " } else { "" };
            self.report
                .details
                .notes
                .push(format!("{at_least}{}", text::counted(trace.rows.len(), "tool call")));
        }
    }

    /// Proofs and criteria are judged afresh, and a stop's other checks only by a stop.
    fn add_failing_checks(&mut self) {
        let report = &self.report;
        let is_judged_afresh = |subject: &&String| {
            let is_of = |name: &str| {
                subject.strip_prefix(name).is_some_and(|rest| {
                    rest.is_empty() || rest.starts_with(" in ") || rest.starts_with(" (")
                })
            };
            subject.starts_with("Completion check")
                || report.proofs.iter().any(|proof| is_of(&proof.name))
                || report.criteria.iter().any(|criterion| is_of(&criterion.id))
        };
        let failing = self.state.told_failures.keys().filter(|subject| !is_judged_afresh(subject));
        self.report.details.failing_checks = failing.cloned().collect();
        for check in self.state.unchecked.clone() {
            self.lacks(format!("`{check}` could not be checked at the last stop."));
        }
    }
}

/// Does `work` with a worktree for `root`. That is `usual` itself if it fits, which spares a snapshot.
fn in_checkout<T>(usual: &Worktree<'_>, root: &Path, work: impl FnOnce(&Worktree<'_>) -> T) -> T {
    if root == usual.project.root {
        return work(usual);
    }
    let project = Project { root: root.to_owned() };
    work(&Worktree::new(usual.environment, &project))
}

/// The way from `here` to another checkout.
fn place_of(here: &Project, root: &Path) -> Option<String> {
    let shared = here
        .root
        .ancestors()
        .enumerate()
        .find_map(|(up, above)| Some((up, root.strip_prefix(above).ok()?)));
    let way =
        shared.map_or(root.to_owned(), |(up, down)| PathBuf::from("../".repeat(up)).join(down));
    let way = way.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    (root != here.root).then(|| way.trim_end_matches('/').to_owned())
}
