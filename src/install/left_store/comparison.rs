//! Lists what a store that was left behind holds, and the store in use does not.

use std::collections::{BTreeMap, BTreeSet};

use ghost_runtime::base::text::shortened;
use serde_json::{Value, json};

use super::entries::{Entries, Fields, Key, Kind, digest_of, is_built_in_rule, is_disabled};
use super::old_digest;

const MOST_VALUE_CHARS: usize = 200;

/// What is known of the left store's past. It decides which differences can have come from there.
#[derive(Debug, Clone, Copy)]
pub enum Baseline<'a> {
    /// The digest of each entry at the move.
    Recorded(&'a BTreeMap<String, String>),
    /// Only fields that the old digest leaves out can have changed.
    SameOldDigest,
    /// Something has changed, and any difference may be it.
    OtherOldDigest,
    /// No move has taken anything out of it.
    NeverMoved,
    /// It is a `backlog.json` that a move did not record. Its tasks have gone on in the database.
    UnrecordedMove,
}

pub fn differences(left: &Entries, in_use: &Entries, baseline: Baseline) -> Vec<String> {
    let keys: BTreeSet<&Key> = left.keys().chain(in_use.keys()).collect();
    let mut found = Vec::new();
    for key in keys {
        let there = left.get(key);
        let here = in_use.get(key);
        let Some(ignored) = baseline.fields_to_ignore(key, there, here) else { continue };
        match (there, here) {
            // A disabled rule or check stays in the database through any move.
            (Some(there), None) if is_disabled(there) => {}
            (Some(there), None) => {
                found.push(format!("{key} is only there: {}", shown(Some(&json!(there)))));
            }
            (None, _) if key.kind == Kind::Setting => {
                found.push(format!("{key} is at its default there"));
            }
            (None, _) => found.push(format!("{key} is not there")),
            (Some(there), Some(here)) => found.extend(differing_fields(key, there, here, ignored)),
        }
    }
    found
}

fn differing_fields(key: &Key, there: &Fields, here: &Fields, ignored: &[&str]) -> Vec<String> {
    let names: BTreeSet<&String> = there.keys().chain(here.keys()).collect();
    let mut found = Vec::new();
    for name in names {
        if there.get(name) != here.get(name) && !ignored.contains(&name.as_str()) {
            let value_there = shown(there.get(name));
            let value_here = shown(here.get(name));
            found.push(format!("{key}: `{name}` is {value_there} there, and {value_here} here"));
        }
    }
    found
}

impl Baseline<'_> {
    /// `None` if the whole entry is to be ignored.
    fn fields_to_ignore(
        self,
        key: &Key,
        there: Option<&Fields>,
        here: Option<&Fields>,
    ) -> Option<&'static [&'static str]> {
        let incidental = key.kind.incidental_fields();
        match self {
            Self::Recorded(digests) => match digests.get(&key.digest()) {
                at_the_move if at_the_move == there.map(digest_of).as_ref() => None,
                Some(_) => Some(&[]),
                None => Some(incidental),
            },
            Self::SameOldDigest if there.is_none() => None,
            // That digest only counts the handoffs, so one of those can have been replaced.
            Self::SameOldDigest if here.is_none() && key.kind != Kind::Handoff => None,
            Self::SameOldDigest => Some(old_digest::settled_fields(key.kind)),
            Self::OtherOldDigest => Some(incidental),
            Self::NeverMoved if there.is_none_or(is_built_in_rule) => None,
            Self::NeverMoved => Some(incidental),
            Self::UnrecordedMove if here.is_some() => None,
            Self::UnrecordedMove => Some(&[]),
        }
    }
}

fn shown(value: Option<&Value>) -> String {
    value.map_or("empty".to_owned(), |value| shortened(&value.to_string(), MOST_VALUE_CHARS))
}
