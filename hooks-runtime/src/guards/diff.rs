//! Judges a diff for what no tool call showed, as when a script wrote a file.

use std::time::Duration;

use super::cover::Cover;
use super::text_lines::GuardedLines;
use super::{HasPassed, conditions};
use crate::base::problem::Result;
use crate::base::process::RunFailure;
use crate::base::text;
use crate::checks::Objection;
use crate::patterns::globs::Globs;
use crate::project::Project;
use crate::protocol::verdict::Verdict;
use crate::session::turn::TurnDiff;
use crate::settings::guard::{Action, Guard, Matcher};
use crate::settings::{Check, CheckId, Source};

use crate::worktree::scan::{Extent, NewHit, Scanner, Search, Sought};
use crate::worktree::{Diff, Worktree};

const MOST_NAMED: usize = 10;
const SCAN_TIME_LIMIT: Duration = Duration::from_secs(30);

/// Why the added lines could not be judged.
pub enum ScanFault {
    OutOfTime,
    Git(RunFailure),
}

/// The files that a guard of edits covers.
pub struct GuardedFiles(Globs);

impl GuardedFiles {
    /// `None` for any other guard, and for one that is not valid.
    pub fn of(guard: &Guard) -> Option<Self> {
        if guard.edit.is_empty() {
            return None;
        }
        match guard.matcher() {
            Ok(Matcher::Edit(globs)) => Some(Self(globs)),
            _ => None,
        }
    }

    pub fn include(&self, project: &Project, name: &str) -> bool {
        Cover::Globs(&self.0).includes_file(project, name)
    }
}

/// Each text guard that a line which `diff` adds matches, with those lines.
pub fn added_lines<'g>(
    guards: &'g [Guard],
    worktree: &Worktree<'_>,
    diff: &Diff,
) -> Result<Vec<(&'g Guard, Vec<NewHit>)>, ScanFault> {
    let Some(sought) = GuardedLines::among(guards) else { return Ok(Vec::new()) };
    let scanner = Scanner::new(&sought, SCAN_TIME_LIMIT);
    let search = Search { worktree, diff, scanner: &scanner };
    let mut hits =
        search.new_hits(|name| sought.concerns(name), Extent::Files).map_err(ScanFault::Git)?;
    if scanner.is_out_of_time() {
        return Err(ScanFault::OutOfTime);
    }
    Ok(sought.by_guard(&mut hits))
}

/// Each hit as `FILE:LINE`.
pub fn places_of(hits: &[NewHit]) -> Vec<String> {
    hits.iter().map(|new| format!("{}:{}", new.name, new.hit.line)).collect()
}

/// A turn's changes in one checkout, at its stop.
pub struct TurnUnderGuard<'a> {
    pub turn: &'a TurnDiff,
    pub worktree: &'a Worktree<'a>,
    /// What follows a guard's name. It is empty in the checkout that the agent is in.
    pub place: &'a str,
    pub proofs: &'a [Check],
    pub has_passed: HasPassed,
}

/// What a text guard makes of the lines that a turn added.
pub enum Breach {
    /// The guard denies, so the agent is sent back.
    Blocking(Objection),
    /// The guard is milder, and the user is told this.
    Reported(String),
}

impl TurnUnderGuard<'_> {
    /// What the user is told of guarded files that a command changed. That blocks nothing, since a generator or a
    /// package manager is the right way to change them.
    pub fn changed_files(&self, guard: &Guard) -> Option<String> {
        let guarded = GuardedFiles::of(guard)?;
        let names = self.turn.written_by_commands(self.worktree, |name| {
            guarded.include(self.worktree.project, name)
        });
        if names.is_empty() || !self.applies(guard) {
            return None;
        }
        Some(format!(
            "a command changed guarded files{} ({})",
            self.place,
            text::some_of(&names, MOST_NAMED)
        ))
    }

    pub fn breaches<'g>(
        &self,
        guards: &'g [Guard],
        verdict: &mut Verdict,
    ) -> Vec<(&'g Guard, Breach)> {
        let found = match added_lines(guards, self.worktree, &self.turn.diff) {
            Ok(found) => found,
            Err(fault) => {
                let why = match fault {
                    ScanFault::OutOfTime => "the scan ran out of time".to_owned(),
                    ScanFault::Git(failure) => format!("git failed: {failure}"),
                };
                verdict.warn(format!(
                    "the turn's changes were not checked against the text guards, because {why}."
                ));
                return Vec::new();
            }
        };
        let mut breaches = Vec::new();
        for (guard, mut hits) in found {
            // The user or the model has been told of a milder guard already, if an edit tool ran into it.
            if guard.action != Action::Deny {
                hits.retain(|new| !self.turn.was_edited(&new.name));
            }
            if !hits.is_empty() && self.applies(guard) {
                breaches.push((guard, self.breach_of(guard, &hits)));
            }
        }
        breaches
    }

    fn breach_of(&self, guard: &Guard, hits: &[NewHit]) -> Breach {
        let places = text::some_of(&places_of(hits), MOST_NAMED);
        let label = guard.label();
        if guard.action != Action::Deny {
            return Breach::Reported(format!(
                "a command added text that matches the guard `{label}`{} ({places})",
                self.place
            ));
        }
        let reason = text::printable(guard.reason.as_deref().unwrap_or(""));
        let detail = format!(
            "{} is not allowed, and this turn added {places}. Take that out. {reason}",
            guard.subject()
        );
        let id = CheckId::new(Source::Guard, format!("GUARD `{label}`")).qualified(self.place);
        Breach::Blocking(Objection::new(id, detail.trim_end()))
    }

    fn applies(&self, guard: &Guard) -> bool {
        if !conditions::may_apply_in(guard, self.worktree.environment, &self.worktree.project.root)
        {
            return false;
        }
        let mut needed =
            self.proofs.iter().filter(|proof| guard.unless_proven.0.contains(&proof.name));
        guard.unless_proven.is_empty()
            || !needed.all(|proof| (self.has_passed)(self.worktree, proof))
    }
}
