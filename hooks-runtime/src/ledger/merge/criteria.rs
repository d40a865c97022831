//! Acceptance criteria. A delta adds and rewords them, and can never mark one met.

use serde_json::{Value, json};

use super::Merge;
use crate::ledger::criteria::{Criterion, INFERRED, PROOF_LINKS_KEY, source_of};
use crate::ledger::ids;
use crate::ledger::state::{Object, as_list, entry_with_id, object, text_of};

pub fn apply(merge: &mut Merge, key: &str, value: &Value) {
    for entry in merge.state.list_mut(key) {
        complete_older_entry(entry);
    }
    for item in as_list(value) {
        let summary = match item {
            Value::String(_) => text_of(item),
            _ => text_of(&item["summary"]).or_else(|| text_of(&item["text"])),
        };
        match summary {
            Some(summary) => store(merge.state.list_mut(key), item, &summary),
            None => merge.ignored("a criterion", r#"a text, or an object with a "summary""#),
        }
    }
}

fn store(stored: &mut Vec<Value>, item: &Value, summary: &str) {
    let id = match text_of(&item["id"]) {
        Some(id) => ids::CRITERION.given(&id),
        None => ids::CRITERION.derived(&summary.to_lowercase(), stored),
    };
    let source = source_of(item);
    let was_admitted = stored.iter().any(|entry| entry["id"] == id && entry["admitted"] == true);
    let admitted = item["admitted"].as_bool().unwrap_or(source != INFERRED || was_admitted);
    let mut fields = json!({"id": id, "summary": summary, "source": source, "admitted": admitted});
    match entry_with_id(stored, &id) {
        Some(entry) => {
            // A reworded criterion is unmet again, since the evidence was for the old wording.
            if entry.get("summary").is_none_or(|old| old != summary) {
                reopen(entry);
                entry.remove(PROOF_LINKS_KEY);
            }
            entry.extend(object(fields));
        }
        None => {
            fields["status"] = "unmet".into();
            stored.push(fields);
        }
    }
}

pub fn reopen(entry: &mut Object) {
    entry.insert("status".into(), "unmet".into());
    entry.remove("met_at");
    entry.remove("met_completion_check_digest");
}

fn complete_older_entry(entry: &mut Value) {
    if let Some(criterion) = Criterion::of(entry) {
        entry["admitted"] = criterion.admitted.into();
        entry["status"] = if criterion.met { "met" } else { "unmet" }.into();
    }
}
