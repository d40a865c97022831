//! The journal: what has happened in a session, one event on each line. `log`, `report` and `insights` fold it.
//!
//! One over 1 MB loses its oldest messages, calls and edits. It never loses a guard's hit, a turn's work, a loss or what
//! a stop left failing. The state counts those, so that a report notices when one is missing.

mod contents;
mod event;
mod loss;
pub mod released;
mod work;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::Session;
use super::state::Bookmark;
use crate::base::problem::Result;
use crate::base::{files, limits};

pub use event::{Delivered, Edit, Event, GuardHits, Leftovers, Remark, Run, ToolUse};
pub use loss::{Loss, Losses, Remedy};
pub use work::Work;

pub const JOURNAL_FILE: &str = "journal.jsonl";
/// A longer journal is shortened to the newest of its remarks, calls and edits. It may then double again.
const LEAST_SHORTENED_BYTES: u64 = 1024 * 1024;
const KEPT_REMARKS: usize = 700;
const KEPT_CALLS: usize = 7_000;
const KEPT_EDITS: usize = 2_000;
const MOST_GUARDS: usize = 200;
/// How the line of an [`Event::Called`] begins.
const CALL_OPENING: &[u8] = br#"{"called":"#;
/// How the lines begin that no verdict rests on.
const PASSING_OPENINGS: [&[u8]; 3] = [CALL_OPENING, br#"{"said":"#, br#"{"edited":"#];

/// A journal's events, folded. Each list has its oldest entry first.
#[derive(Debug, Default)]
pub struct Journal {
    pub remarks: Vec<Remark>,
    pub calls: Vec<ToolUse>,
    pub edits: Vec<Edit>,
    pub guards: Vec<GuardHits>,
    pub rules: BTreeSet<String>,
    /// By the root of the project in each checkout.
    pub work: BTreeMap<PathBuf, Work>,
    /// Likewise.
    pub losses: BTreeMap<PathBuf, Losses>,
    pub leftovers: Leftovers,
    /// The oldest calls were dropped.
    pub has_lost_calls: bool,
    pub damaged_lines: usize,
    lasting_events: u64,
    /// A damaged line may have held a lasting event.
    has_lost_events: bool,
}

/// The calls are most of a journal, and most readers need none.
#[derive(Clone, Copy, PartialEq)]
pub enum Calls {
    Read,
    Skip,
}

impl Journal {
    /// A session with no journal has an empty one, unless an earlier release has left its own files.
    pub fn read(session: &Session, calls: Calls) -> Result<Self> {
        let mut journal = Self::default();
        let Some(bytes) = files::read_bytes(&session.path(JOURNAL_FILE), limits::STATE_BYTES)?
        else {
            for event in released::events(session) {
                journal.add(event);
            }
            return Ok(journal);
        };
        for line in bytes.split(|byte| *byte == b'\n') {
            if line.is_empty() || (calls == Calls::Skip && line.starts_with(CALL_OPENING)) {
                continue;
            }
            match serde_json::from_slice(line) {
                Ok(event) => journal.add(event),
                Err(_) => journal.note_damaged(line),
            }
        }
        Ok(journal)
    }

    /// What stands for a journal that cannot be read at all.
    pub fn unreadable() -> Self {
        Self { damaged_lines: 1, has_lost_events: true, ..Self::default() }
    }

    pub fn exists(session: &Session) -> bool {
        session.path(JOURNAL_FILE).exists()
    }

    /// Whether it lacks a lasting event, such as a guard's hit or a turn's work, that was written to it.
    pub fn has_gap(&self, bookmark: &Bookmark) -> bool {
        self.has_lost_events || self.lasting_events < bookmark.lasting_events
    }

    pub fn add_work(&mut self, root: PathBuf, work: Work) {
        self.work.entry(root).or_default().add(work);
    }

    fn note_damaged(&mut self, line: &[u8]) {
        self.damaged_lines += 1;
        self.has_lost_events |= !PASSING_OPENINGS.iter().any(|opening| line.starts_with(opening));
    }

    fn add(&mut self, event: Event) {
        if event.is_lasting() {
            self.lasting_events = self.lasting_events.saturating_add(1);
        }
        match event {
            Event::Said(remark) => self.remarks.push(remark),
            Event::Called(call) => self.calls.push(call.tidied()),
            Event::Edited(edit) => self.edits.push(edit),
            Event::GuardHit(hits) => self.add_hits(hits),
            Event::RuleMet(name) => {
                self.rules.insert(name);
            }
            Event::Worked { root, work } => self.add_work(root, *work),
            Event::Lost { root, losses } => self.add_losses(root, losses),
            Event::Stopped { has_changes: true, leftovers } => self.leftovers = leftovers,
            Event::Stopped { has_changes: false, leftovers } => {
                self.leftovers.failing.retain(|earlier| !leftovers.failing.contains(earlier));
                self.leftovers.failing.extend(leftovers.failing);
            }
            Event::Shortened { merged_events, has_lost_calls, has_lost_events } => {
                self.has_lost_events |= has_lost_events;
                self.lasting_events = self.lasting_events.saturating_add(merged_events);
                self.has_lost_calls |= has_lost_calls;
            }
        }
    }

    fn add_losses(&mut self, root: PathBuf, losses: Losses) {
        if let Some(work) = self.work.get_mut(&root) {
            for loss in &losses.files {
                work.keep_following(&loss.name);
            }
        }
        self.losses.entry(root).or_default().add(losses);
    }

    fn add_hits(&mut self, new: GuardHits) {
        let known = self
            .guards
            .iter_mut()
            .find(|known| known.guard == new.guard && known.action == new.action);
        if let Some(known) = known {
            known.count = known.count.saturating_add(new.count);
        } else if self.guards.len() < MOST_GUARDS {
            self.guards.push(new);
        }
    }

    /// The fewest events that fold to the same, but for the oldest remarks, calls and edits.
    fn shortened(self) -> Vec<Event> {
        let mut events: Vec<_> = self.guards.into_iter().map(Event::GuardHit).collect();
        events.extend(self.rules.into_iter().map(Event::RuleMet));
        events.extend(
            self.work.into_iter().map(|(root, work)| Event::Worked { root, work: Box::new(work) }),
        );
        events.extend(self.losses.into_iter().map(|(root, losses)| Event::Lost { root, losses }));
        if !self.leftovers.failing.is_empty() || !self.leftovers.unchecked.is_empty() {
            events.push(Event::Stopped { has_changes: true, leftovers: self.leftovers });
        }
        events.push(Event::Shortened {
            has_lost_events: self.has_lost_events,
            merged_events: self.lasting_events.saturating_sub(events.len() as u64),
            has_lost_calls: self.has_lost_calls
                || self.calls.len() > KEPT_CALLS
                || self.damaged_lines > 0,
        });
        events.extend(newest(self.remarks, KEPT_REMARKS).map(Event::Said));
        events.extend(newest(self.calls, KEPT_CALLS).map(Event::Called));
        events.extend(newest(self.edits, KEPT_EDITS).map(Event::Edited));
        events
    }
}

fn newest<T>(entries: Vec<T>, count: usize) -> impl Iterator<Item = T> {
    let older = entries.len().saturating_sub(count);
    entries.into_iter().skip(older)
}

/// The session must be locked. The bookmark counts the events even if they cannot be written, so that their loss
/// shows.
pub fn append(session: &Session, bookmark: &mut Bookmark, events: &[Event]) -> Result<()> {
    if events.is_empty() {
        return Ok(());
    }
    for event in events {
        bookmark.lasting_events += u64::from(event.is_lasting());
        bookmark.has_calls |= matches!(event, Event::Called(_));
    }
    let path = session.path(JOURNAL_FILE);
    let most_bytes = bookmark.shortened_to.saturating_mul(2).max(LEAST_SHORTENED_BYTES);
    // A journal that cannot be shortened just grows until it can.
    if path.metadata().is_ok_and(|metadata| metadata.len() > most_bytes)
        && let Ok(size) = shorten(session)
    {
        bookmark.shortened_to = size;
    }
    files::append_private(&path, &lines_of(session, events)?)
}

/// Returns its new size.
fn shorten(session: &Session) -> Result<u64> {
    let lines = lines_of(session, &Journal::read(session, Calls::Read)?.shortened())?;
    files::write_private(&session.path(JOURNAL_FILE), &lines)?;
    Ok(lines.len() as u64)
}

/// Each event follows a line break, so that a line which a kill has cut short spoils no other.
fn lines_of(session: &Session, events: &[Event]) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    for event in events {
        lines.push(b'\n');
        lines.extend(session.encode(JOURNAL_FILE, event)?);
    }
    Ok(lines)
}

#[cfg(test)]
mod tests;
