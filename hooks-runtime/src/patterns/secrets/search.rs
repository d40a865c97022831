//! Applies the rules in one pass over a text.

use std::ops::Range;

use super::rules::RULES;
use super::site::{Origin, REACH, Site};

/// The prefilter: one bit for each run of three bytes that begins a cue. The [`pair`] of the first two
/// bytes chooses the row, and the third the bit.
static CUE_STARTS: [u32; PAIRS] = {
    let mut rows = [0; PAIRS];
    let mut rule = 0;
    while rule < RULES.len() {
        let mut cues = RULES[rule].cues;
        while let [cue, rest @ ..] = cues {
            let cue = cue.as_bytes();
            rows[pair(cue[0], cue[1])] |= 1 << folded(cue[2]);
            cues = rest;
        }
        rule += 1;
    }
    rows
};
const PAIRS: usize = 32 * 32;

/// Only the low five bits of a byte count, which makes the prefilter small and blind to case.
const fn folded(byte: u8) -> usize {
    byte as usize % 32
}

const fn pair(first: u8, second: u8) -> usize {
    folded(first) * 32 + folded(second)
}

pub struct Secret {
    /// The index of the rule that found it.
    rule: usize,
    pub place: Range<usize>,
}

impl Secret {
    pub fn kind(&self) -> &'static str {
        RULES[self.rule].kind
    }

    /// Whether trying `rule` at byte `at` could find nothing more. A cue near the end of a secret can
    /// lead to another beyond it.
    fn covers(&self, rule: usize, at: usize) -> bool {
        self.rule <= rule && self.place.start <= at && at + REACH < self.place.end
    }
}

/// The secrets in `text`, in order and without overlaps.
pub fn search(text: &str, origin: Origin) -> Vec<Secret> {
    let mut secrets = Vec::new();
    for (at, &[first, second, third]) in text.as_bytes().array_windows().enumerate() {
        if CUE_STARTS[pair(first, second)] & (1 << folded(third)) != 0 {
            try_rules(text, at, origin, &mut secrets);
        }
    }
    merged(secrets)
}

/// Secrets that overlap become one, whose kind is that of the earlier rule.
fn merged(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| secret.place.start);
    let mut merged: Vec<Secret> = Vec::new();
    for secret in secrets {
        match merged.last_mut() {
            Some(last) if secret.place.start < last.place.end => {
                last.rule = last.rule.min(secret.rule);
                last.place.end = last.place.end.max(secret.place.end);
            }
            _ => merged.push(secret),
        }
    }
    merged
}

/// Adds what the rules find at byte `at` to `secrets`.
fn try_rules(text: &str, at: usize, origin: Origin, secrets: &mut Vec<Secret>) {
    let Some((before, rest)) = text.split_at_checked(at) else { return };
    let rest = if origin == Origin::Note { rest } else { &rest[..rest.floor_char_boundary(REACH)] };
    let first = folded(text.as_bytes()[at]);

    for (index, rule) in RULES.iter().enumerate() {
        for &listed_cue in rule.cues.iter().filter(|cue| folded(cue.as_bytes()[0]) == first) {
            let Some((cue, after)) = rest.split_at_checked(listed_cue.len()) else { continue };
            if !cue.eq_ignore_ascii_case(listed_cue)
                || secrets.last().is_some_and(|last| last.covers(index, at))
            {
                continue;
            }
            let site = Site { origin, before, cue, listed_cue, after };
            if let Some(found) = (rule.read)(&site)
                && (found.is_convincing || origin == Origin::Note)
            {
                secrets.push(Secret { rule: index, place: found.place });
            }
        }
    }
}
