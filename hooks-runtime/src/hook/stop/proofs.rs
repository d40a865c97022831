//! The proofs at a stop, with what they need of the journal, the ledger, the guards and undo.

use std::cell::LazyCell;

use super::checkout::Checkout;
use super::findings::Findings;
use crate::base::text;
use crate::checks::{Objection, Outcome};
use crate::hook::undoing;
use crate::ledger::{self, Ledger};
use crate::proofs::comparison::{Comparer, Copying, Start};
use crate::proofs::stop::{IgnoredFiles, ProofsAtStop, settle_ignored_edits};
use crate::proofs::{Reuse, ignored_edits};
use crate::session::journal::{Calls, Event, Journal, Work};
use crate::settings::Check;
use crate::undo::KeptFiles;

const MOST_NAMED: usize = 5;

impl Checkout<'_> {
    pub fn proofs(&self, found: &mut Findings) -> Vec<Objection> {
        let stop = self.stop;
        let session = stop.context.session;
        let ignored_files = self.note_ignored_edits(found);
        let mut linked = Vec::new();
        if self.turn.has_changes {
            linked = ledger::stop::linked_proofs(&Ledger::of(session), self.root());
        }

        let work = LazyCell::new(|| self.session_work(&found.events));
        let start = LazyCell::new(|| {
            let mut start = Start::of_session(&work, stop.lasting.followed_since, self.worktree());
            start.add_other_changes(&self.turn.diff, &work);
            start
        });
        let kept = KeptFiles::of(self.worktree());
        let compare = |proof: &Check, outcome: &Outcome| {
            undoing::with_read_guards(stop.context, |is_guarded| {
                let comparer = Comparer {
                    runner: &self.runner,
                    proofs: &stop.settings.proofs,
                    start: &start,
                    kept_copies: &|name, size| kept.copies(name, size),
                    copying: Copying::Allowed { is_guarded, is_forced: false },
                };
                comparer.compare(proof, outcome)
            })
        };
        let proofs = ProofsAtStop {
            session,
            memory: &stop.features.proofs,
            proofs: &stop.settings.proofs,
            runner: &self.runner,
            turn: &self.turn,
            place: self.place,
            linked: &linked,
            // With nothing done since the last block, a failure would only fail again.
            reuse: if stop.is_unanswered { Reuse::AnyResult } else { Reuse::Passes },
            ignored_files,
            compare: &compare,
        };
        let proven = proofs.run();
        if !proven.judges_in_doubt.is_empty() || LazyCell::get(&work).is_some_and(Work::has_doubts)
        {
            let work = Box::new(Work::with_doubts(proven.judges_in_doubt));
            found.events.push(Event::Worked { root: self.root().to_owned(), work });
        }
        found.results.extend(proven.results);
        found.known_failures.extend(proven.known_failures);

        found.sent_back_for.extend(proven.sent_back_for);
        found.rewrites.extend(proven.rewrites);
        found
            .owed_proofs
            .extend(proven.owed.into_iter().map(|name| (self.root().to_owned(), name)));
        found.unsaved_receipts.extend(proven.problems);
        proven.objections
    }

    fn note_ignored_edits(&self, found: &mut Findings) -> IgnoredFiles {
        let session = self.stop.context.session;
        let edits = ignored_edits::of_session(session, self.worktree());
        found.unsaved_receipts.extend(settle_ignored_edits(session, self.worktree()).err());
        if edits.is_empty() {
            return IgnoredFiles::Untouched;
        }
        let work = ignored_edits::as_work(&edits, self.worktree(), &self.stop.settings.proofs);
        if !work.has_ignored_edit {
            return IgnoredFiles::Added;
        }
        if !work.hidden_edits.is_empty() {
            let names: Vec<_> = work.hidden_edits.iter().collect();
            found.rewrites.insert(format!(
                "this turn edited {}{}, which git ignores and the proofs depend on",
                text::printable(&text::some_of(&names, MOST_NAMED)),
                self.place
            ));
        }
        found.events.push(Event::Worked { root: self.root().to_owned(), work: Box::new(work) });
        IgnoredFiles::Edited
    }

    /// `events` are those of this stop, which the journal does not have yet.
    fn session_work(&self, events: &[Event]) -> Work {
        let stop = self.stop;
        let mut journal = Journal::read(stop.context.session, Calls::Skip)
            .unwrap_or_else(|_| Journal::unreadable());
        let mut all = journal.work.remove(self.root()).unwrap_or_default();
        all.has_gap |= stop.lasting.is_partial || journal.has_gap(&stop.lasting.journal);
        for event in events {
            if let Event::Worked { root, work } = event
                && root == self.root()
            {
                all.add(Work::clone(work));
            }
        }
        all
    }
}
