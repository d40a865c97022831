//! Finds secrets by their shape, or by the name that they are given. Nothing is judged by
//! randomness alone, so commit hashes and UUIDs pass.
//!
//! Redaction and the source scan use the same rules. Redaction removes whatever may be a secret,
//! because a lost word costs little. The scan can stop an agent, so it reports only what is
//! convincing.

mod assignment;
mod mention;
mod name;
mod rules;
mod search;
mod site;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

use std::collections::BTreeSet;

use site::Origin;

const MARK: &str = "[REDACTED]";
const ASSIGNMENT: &str = "password or key in an assignment";

/// The kind and text of each convincing secret in one line of the file `file_name`. The text of a
/// secret longer than a kilobyte is cut short.
pub fn in_source_line<'a>(file_name: &str, line: &'a str) -> Vec<(&'static str, &'a str)> {
    let found = search::search(line, Origin::File(file_name));
    found.into_iter().map(|secret| (secret.kind(), &line[secret.place])).collect()
}

/// `text` with each secret replaced by a mark. What was found is added to `kinds`.
pub fn redact(text: &str, kinds: &mut BTreeSet<&'static str>) -> String {
    let mut kept = String::new();
    let mut done = 0;
    for secret in search::search(text, Origin::Note) {
        kept.push_str(&text[done..secret.place.start]);
        kept.push_str(MARK);
        kinds.insert(secret.kind());
        done = secret.place.end;
    }
    kept + &text[done..]
}

/// Like `redact`, for the value under a JSON key. The whole value is replaced if the key's name
/// shows that it is a secret.
pub fn redact_value(key: &str, text: &str, kinds: &mut BTreeSet<&'static str>) -> String {
    if is_secret_pair(key, text) {
        kinds.insert(ASSIGNMENT);
        return MARK.to_owned();
    }
    redact(text, kinds)
}

/// Whether `name` announces a secret and `value` is one, rather than a sentence about it.
pub fn is_secret_pair(name: &str, value: &str) -> bool {
    let mut words = value.split_whitespace();
    let Some(first) = words.next() else { return false };
    let is_sentence = words.next().is_some() && !value::looks_made_up(first);
    !is_sentence && assignment::is_pair(name, first)
}

/// What to tell someone whose text was redacted, if any of it was.
pub fn warning(kinds: &BTreeSet<&'static str>) -> Option<String> {
    if kinds.is_empty() {
        return None;
    }
    let kinds = kinds.iter().copied().collect::<Vec<_>>().join(", ");
    Some(format!("a secret was redacted before writing ({kinds}). Name a secret, never its value."))
}
