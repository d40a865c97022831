//! A change to the ledger, after its limits were checked and its secrets removed.

use std::collections::BTreeSet;

use serde_json::Value;

use super::state::{Object, as_list, object, prohibition_in};
use super::{FORBIDDEN_KEY, merge};
use crate::base::problem::{Problem, Result};
use crate::base::{limits, text};
use crate::patterns::secrets;

/// The deepest nesting that a delta may have. It is far less than the depth at which the state file
/// could no longer be read back.
const MAX_DEPTH: usize = 32;
const SHOWN_KEY_CHARS: usize = 60;

#[derive(Debug, Clone, Default)]
pub struct Delta {
    fields: Object,
    warnings: Vec<String>,
}

impl Delta {
    /// The fields of a delta given as JSON text.
    pub fn parse(json: &str) -> Result<Object> {
        const EXAMPLE: &str =
            r#"Nothing was recorded. Pass one object, such as {"current_goal": "Export CSV"}."#;
        check_size(json.len())?;
        match serde_json::from_str(json) {
            Ok(Value::Object(fields)) => Ok(fields),
            Ok(_) => Err(Problem::new("the delta is not a JSON object", EXAMPLE)),
            Err(error) => Err(Problem::new(format!("the delta is not JSON: {error}"), EXAMPLE)),
        }
    }

    pub fn new(fields: Object) -> Result<Self> {
        let whole = Value::Object(fields);
        check_size(whole.to_string().len())?;
        let mut kinds = BTreeSet::new();
        let fields = object(cleaned(whole, None, 0, &mut kinds)?);

        let mut warnings = Vec::new();
        warnings.extend(secrets::warning(&kinds));
        for entry in entries_under(&fields, FORBIDDEN_KEY) {
            warnings.extend(check_prohibition(entry)?);
        }
        for key in fields.keys() {
            if !is_known(key) {
                warnings.push(unknown_key(key));
            }
        }
        warnings.extend(repeated_ids(&fields));
        Ok(Self { fields, warnings })
    }

    pub fn fields(&self) -> &Object {
        &self.fields
    }

    pub(super) fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether the delta has any key that the ledger knows.
    pub fn says_something(&self) -> bool {
        self.fields.keys().any(|key| is_known(key))
    }
}

fn entries_under<'a>(fields: &'a Object, key: &str) -> &'a [Value] {
    fields.get(key).map_or(&[], as_list)
}

fn is_known(key: &str) -> bool {
    merge::keys().any(|known| known == key)
}

fn unknown_key(key: &str) -> String {
    let shown = text::head(key, SHOWN_KEY_CHARS);
    // Prefixes and whole words are tried before edit distance, which would not lead from `goal` to
    // `current_goal`.
    let nearest = merge::keys()
        .find(|known| known.starts_with(key))
        .or_else(|| merge::keys().filter(|known| known.split('_').any(|word| word == key)).last())
        .or_else(|| text::nearest(key, merge::keys()))
        .unwrap_or("");
    format!("unknown delta key {shown:?} was ignored. Did you mean \"{nearest}\"?")
}

/// A warning for each id that occurs twice in one list. That is often an accident of the `ID=TEXT`
/// syntax, where two texts begin with the same `name=`.
fn repeated_ids(fields: &Object) -> Vec<String> {
    let mut warnings = Vec::new();
    for key in ["acceptance_criteria", "decisions"] {
        let mut seen = BTreeSet::new();
        for id in entries_under(fields, key).iter().filter_map(|entry| entry["id"].as_str()) {
            if !seen.insert(id) {
                warnings.push(format!(
                    "{key} has the id {id:?} twice, so only the last was kept. Give each its own id."
                ));
            }
        }
    }
    warnings
}

/// One that could never match is refused, since the user would rely on it. A doubtful one gives a warning.
fn check_prohibition(entry: &Value) -> Result<Option<String>> {
    let Some(prohibition) = prohibition_in(entry) else {
        return Err(cannot_be_forbidden("it has no `constraint`"));
    };
    let matcher = prohibition.guard.matcher().map_err(|why| cannot_be_forbidden(&why))?;
    Ok(matcher.doubt().map(|why| format!("A forbidden command may never match: {why}.")))
}

fn cannot_be_forbidden(why: &str) -> Problem {
    Problem::new(
        format!("this cannot be forbidden: {}", text::printable(why)),
        "Nothing was recorded. Write it like --constraint 'do not commit' --forbid 'git commit'.",
    )
}

fn check_size(bytes: usize) -> Result<()> {
    if bytes as u64 <= limits::DELTA_BYTES {
        return Ok(());
    }
    Err(Problem::new(
        format!("the delta is over the {} limit", limits::describe(limits::DELTA_BYTES)),
        "Nothing was recorded. Record a summary, not the full text.",
    ))
}

/// Checks the length of every text in `value`, keys included, and redacts its secrets. `key` is the
/// key that `value` sits under, and the kinds of secret found are added to `kinds`.
fn cleaned(
    value: Value,
    key: Option<&str>,
    depth: usize,
    kinds: &mut BTreeSet<&'static str>,
) -> Result<Value> {
    if depth > MAX_DEPTH {
        let cause = format!("the delta is nested deeper than the limit of {MAX_DEPTH} levels");
        return Err(Problem::new(cause, "Nothing was recorded. Flatten it."));
    }
    Ok(match value {
        Value::String(text) => {
            check_length(&text, key)?;
            secrets::redact_value(key.unwrap_or(""), &text, kinds).into()
        }
        Value::Array(items) => {
            let items = items.into_iter().map(|item| cleaned(item, key, depth + 1, kinds));
            items.collect::<Result<_>>()?
        }
        Value::Object(fields) => {
            let mut kept = Object::new();
            for (name, field) in fields {
                check_length(&name, key)?;
                let name = secrets::redact(&name, kinds);
                let field = cleaned(field, Some(&name), depth + 1, kinds)?;
                kept.insert(name, field);
            }
            kept.into()
        }
        other => other,
    })
}

fn check_length(text: &str, key: Option<&str>) -> Result<()> {
    let length = text.chars().count();
    let limit = limits::LEDGER_TEXT_CHARS;
    if length <= limit {
        return Ok(());
    }
    let place = text::head(key.unwrap_or("the delta"), SHOWN_KEY_CHARS);
    Err(Problem::new(
        format!("a text in {place} has {length} characters, over the limit of {limit}"),
        "Nothing was recorded. Say it in a sentence or two.",
    ))
}
