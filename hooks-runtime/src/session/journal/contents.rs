//! One file in a session's work: what it held, and which earlier versions its tests have to answer to.

use serde::{Deserialize, Serialize};

use crate::worktree::snapshot::Version;

/// Each text is a content as in a snapshot.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Contents {
    /// These two are `None` where there is no file.
    pub before: Option<String>,
    pub after: Option<String>,
    /// The last version that somebody else gave it meanwhile, by hand or through git.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub received: Option<String>,
    /// The version with which the last turn began, if the session had changed the file before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at_turn_start: Option<String>,
    /// A proof was failing then, or has failed since. Otherwise a session may change its own tests at will.
    #[serde(skip_serializing_if = "is_false")]
    pub is_binding: bool,
    /// The last turn has not changed it.
    #[serde(skip_serializing_if = "is_false")]
    pub is_from_earlier_turn: bool,
}

fn is_false(value: &bool) -> bool {
    !value
}

impl Contents {
    /// A file `is_in_doubt` while a stop holds its change against the session. Then nothing lets that off.
    pub fn begin_turn(&mut self, is_in_doubt: bool) {
        self.is_from_earlier_turn = !is_in_doubt;
        if !is_in_doubt {
            self.at_turn_start = None;
            self.is_binding = false;
        }
    }

    /// `later` is one turn's change of the file.
    pub fn add(&mut self, later: Self, is_new_turn: bool, is_in_doubt: bool) {
        let is_edited_by_others = is_new_turn && later.before != self.after;
        let received =
            later.received.or_else(|| later.before.clone().filter(|_| is_edited_by_others));
        if received.is_some() && !is_in_doubt {
            self.received = received;
        } else if is_new_turn && self.at_turn_start.is_none() {
            self.is_binding |= received.is_some();
            self.at_turn_start = received.or(later.before);
        }
        self.is_binding |= later.is_binding;
        self.after = later.after;
        self.is_from_earlier_turn = false;
    }

    pub fn is_as_it_was(&self) -> bool {
        let mut others = [&self.received, &self.at_turn_start].into_iter();
        self.before == self.after
            && self.after != Some(Version::unknown().content)
            && others.all(|other| other.is_none() || *other == self.after)
    }

    /// The last version that was not the session's own. That is `now` if somebody else has written it last.
    pub fn last_of_others<'a>(&'a self, now: Option<&'a str>) -> Option<&'a str> {
        let is_known = self.after != Some(Version::unknown().content);
        if self.is_from_earlier_turn && is_known && now != self.after.as_deref() {
            return now;
        }
        self.received.as_deref().or(self.before.as_deref())
    }
}
