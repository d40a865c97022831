//! What each feature remembers in a session's state, and when it forgets.

use serde::{Deserialize, Serialize};

use crate::ledger::LedgerMemory;
use crate::proofs::ProofMemory;
use crate::protocol::verdict::Verdict;
use crate::reminders::{Reminded, ReminderMemory};
use crate::rules::{RuleMemory, RuleProgress};
use crate::session::journal::Event;
use crate::session::locked::Locked;
use crate::session::state::{Saved, TurnChange};
use crate::session::{SENTINEL, Session, Stored};

pub type LockedSession<'a> = Locked<'a, Features>;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Features {
    pub rules: RuleMemory,
    pub proofs: ProofMemory,
    pub ledger: LedgerMemory,
    pub reminders: ReminderMemory,
}

impl Features {
    pub fn load(session: &Session) -> Stored<Saved<Self>> {
        session.load(SENTINEL)
    }

    /// The user has cleared the conversation.
    pub(super) fn after_clear(self) -> Self {
        Self {
            rules: self.rules.after_clear(),
            ledger: self.ledger.after_clear(),
            ..Self::default()
        }
    }

    /// The session has to begin again, and its turn goes on.
    pub(super) fn after_new_beginning(mut self) -> Self {
        let proofs = std::mem::take(&mut self.proofs).after_new_beginning();
        Self { proofs, ..self.after_clear() }
    }

    /// The main agent's context was replaced by a summary.
    pub(super) fn lose_context(&mut self) {
        self.rules.main_agent = RuleProgress::default();
        self.ledger.is_explained = false;
        self.reminders.context = Reminded::default();
    }

    pub(super) fn note_prompt(&mut self, change: TurnChange) {
        self.proofs.note_prompt(change);
        self.ledger.has_asked_for_block = false;
        if change == TurnChange::Begun {
            self.rules.has_searched_transcript = false;
        }
    }

    /// A stop has gone through.
    pub(super) fn end_turn(&mut self) {
        self.proofs.end_turn();
        self.ledger.has_asked_for_block = false;
        self.rules.has_searched_transcript = false;
    }
}

/// A journal that cannot be written stops nothing, and the user is told once in an event.
pub(super) fn record(session: &mut LockedSession<'_>, events: &[Event], verdict: &mut Verdict) {
    if let Err(problem) = session.record(events) {
        verdict.tell_user(problem);
        verdict.for_user.dedup();
    }
}
