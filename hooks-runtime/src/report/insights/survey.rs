//! Reads all of a project's sessions, and keeps only a little of each.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::UNIX_EPOCH;

use serde::de::IgnoredAny;

use super::instincts::Call;
use super::model::GuardUse;
use crate::session::journal::{Calls, GuardHits, JOURNAL_FILE, Journal, ToolUse, released};
use crate::session::state::Saved;
use crate::session::{SENTINEL, Session, Stored, housekeeping};
use crate::settings::guard::Action;

/// A file's time can be this much behind the time in its last line.
const SLACK_MICROS: i64 = 2_000_000;

/// What all the sessions' journals add up to.
#[derive(Default)]
pub struct Survey {
    /// How many calls are kept.
    window: usize,
    newest_calls: BTreeMap<CallOrder, ToolUse>,
    guards: BTreeMap<(String, Action), GuardUse>,
    pub met_rules: BTreeSet<String>,
    /// The sessions that were followed from their start, and did any work.
    pub working_sessions: u64,
    pub warnings: Vec<String>,
}

/// Orders the calls of all sessions, the oldest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct CallOrder {
    at: i64,
    session: usize,
    position: usize,
}

impl Survey {
    /// Keeps the last `window` calls.
    pub fn of(sessions: &[Session], window: usize) -> Self {
        let mut newest_first: Vec<_> = sessions
            .iter()
            .enumerate()
            .map(|(number, session)| (written_until(session), number))
            .collect();
        newest_first.sort_unstable_by_key(|entry| Reverse(*entry));

        let mut survey = Self { window, ..Self::default() };
        for (until, number) in newest_first {
            let calls = if survey.is_too_old(until) { Calls::Skip } else { Calls::Read };
            match Journal::read(&sessions[number], calls) {
                Ok(journal) => survey.add_journal(journal, number),
                Err(problem) => survey.warnings.push(problem.to_string()),
            }
        }
        for session in sessions {
            survey.add_state(session);
        }
        survey
    }

    /// In the order in which they were made.
    pub fn calls(&self) -> Vec<Call<'_>> {
        self.newest_calls
            .iter()
            .map(|(order, tool_use)| Call { session: order.session, tool_use })
            .collect()
    }

    /// The guards that were hit at least `min_count` times, the most frequent first.
    pub fn into_frequent_guards(self, min_count: u64) -> Vec<GuardUse> {
        let mut guards: Vec<_> =
            self.guards.into_values().filter(|used| used.count >= min_count).collect();
        guards.sort_by_key(|used| Reverse(used.count));
        guards
    }

    /// Whether no call of a journal that was last written at `until` could get into the window.
    fn is_too_old(&self, until: i64) -> bool {
        let Some((oldest, _)) = self.newest_calls.first_key_value() else { return false };
        self.newest_calls.len() >= self.window && until.saturating_add(SLACK_MICROS) < oldest.at
    }

    fn add_journal(&mut self, journal: Journal, session: usize) {
        for (position, call) in journal.calls.into_iter().enumerate() {
            self.newest_calls.insert(CallOrder { at: call.at, session, position }, call);
            if self.newest_calls.len() > self.window {
                self.newest_calls.pop_first();
            }
        }
        for GuardHits { guard, action, count } in journal.guards {
            let used = self.guards.entry((guard.clone(), action)).or_insert(GuardUse {
                guard,
                action,
                count: 0,
                session_count: 0,
            });
            used.count = used.count.saturating_add(count);
            used.session_count += 1;
        }
        self.met_rules.extend(journal.rules);
    }

    fn add_state(&mut self, session: &Session) {
        let has_worked = match session.load::<Saved<IgnoredAny>>(SENTINEL) {
            Stored::Found(Saved { state, .. }) => state.has_worked && !state.lasting.is_partial,
            Stored::OtherFormat => released::has_worked(session),
            Stored::Absent => false,
            Stored::Damaged => {
                self.warnings.push(format!(
                    "{} is damaged, so that session's guards and rules are not counted.",
                    session.path(SENTINEL).display()
                ));
                false
            }
        };
        if has_worked {
            self.working_sessions += 1;
        }
    }
}

/// In microseconds since the Unix epoch.
fn written_until(session: &Session) -> i64 {
    let last_written =
        housekeeping::modified(&session.path(JOURNAL_FILE)).or_else(|| session.last_activity());
    match last_written.map(|time| time.duration_since(UNIX_EPOCH)) {
        Some(Ok(since)) => since.as_micros() as i64,
        _ => 0,
    }
}
