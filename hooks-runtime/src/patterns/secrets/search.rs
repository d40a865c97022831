//! Applies the rules in one pass over a text.

use std::ops::Range;

use super::rules::RULES;
use super::site::{Origin, REACH, Site};

/// The prefilter: one bit for each run of three bytes that begins a cue. Only the low five bits of
/// a byte count, which makes the table small and blind to case.
static CUE_STARTS: [u32; 1024] = {
    let (mut bits, mut rule) = ([0; 1024], 0);
    while rule < RULES.len() {
        let mut cues = RULES[rule].cues;
        while let [cue, rest @ ..] = cues {
            let cue = cue.as_bytes();
            bits[(cue[0] as usize & 31) << 5 | cue[1] as usize & 31] |= 1 << (cue[2] & 31);
            cues = rest;
        }
        rule += 1;
    }
    bits
};

/// The kind and place of each secret, in order and without overlaps.
pub fn search(text: &str, origin: Origin) -> Vec<(&'static str, Range<usize>)> {
    let mut finds = Vec::new();
    let mut recent = 0;
    for (index, byte) in text.bytes().enumerate() {
        if CUE_STARTS[recent] >> (byte & 31) & 1 == 1 && index >= 2 {
            try_rules(text, index - 2, origin, &mut finds);
        }
        recent = (recent << 5 | usize::from(byte & 31)) & 1023;
    }
    finds.sort_by_key(|(_, place)| place.start);
    finds.dedup_by(|(rule, place), (kept_rule, kept)| {
        let overlaps = place.start < kept.end;
        if overlaps {
            (*kept_rule, kept.end) = (*rule.min(kept_rule), place.end.max(kept.end));
        }
        overlaps
    });
    finds.into_iter().map(|(rule, place)| (RULES[rule].kind, place)).collect()
}

/// Adds what the rules find at byte `at` to `finds`, each with the index of its rule.
fn try_rules(text: &str, at: usize, origin: Origin, finds: &mut Vec<(usize, Range<usize>)>) {
    let Some((before, rest)) = text.split_at_checked(at) else { return };
    let rest = if origin == Origin::Note { rest } else { &rest[..rest.floor_char_boundary(REACH)] };
    let first = text.as_bytes()[at] & 31;
    for (index, rule) in RULES.iter().enumerate() {
        for &listed_cue in rule.cues.iter().filter(|cue| cue.as_bytes()[0] & 31 == first) {
            let Some((cue, after)) = rest.split_at_checked(listed_cue.len()) else { continue };
            // A cue near the end of a find can lead to another secret beyond it.
            let is_covered = |(last, place): &(usize, Range<usize>)| {
                *last <= index && place.start <= at && at + REACH < place.end
            };
            if !cue.eq_ignore_ascii_case(listed_cue) || finds.last().is_some_and(is_covered) {
                continue;
            }
            let found = (rule.read)(&Site { origin, before, cue, listed_cue, after });
            let found = found.filter(|found| found.is_convincing || origin == Origin::Note);
            finds.extend(found.map(|found| (index, found.place)));
        }
    }
}
