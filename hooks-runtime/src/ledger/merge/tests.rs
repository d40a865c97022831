//! Seeded properties of the merge, and the rules in which it departs from Ghost-ALICE.

use std::collections::HashSet;
use std::path::Path;

use proptest::collection::{btree_map, btree_set, vec};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::ledger::Ledger;
use crate::ledger::state::{Object, State, object};
use crate::seeded;
use crate::session::Session;

const LISTS: [&str; 4] = ["constraints", "non_goals", "open_questions", "risk_flags"];
const LISTS_WITH_IDS: [&str; 3] = ["acceptance_criteria", "decisions", "conduct_feedback"];

fn stored(fields: Value) -> State {
    State::new(&Ledger::of(&Session::new(Path::new("root"), "custom", "s")), object(fields), "t0")
}

/// Applies `deltas` in order, the first at time `t1`, the next at `t2`, and so on.
fn after(mut state: State, deltas: &[Value]) -> State {
    for (index, delta) in deltas.iter().enumerate() {
        super::apply(&mut state, &object(delta.clone()), &format!("t{}", index + 1));
    }
    state
}

fn merged(deltas: &[Value]) -> State {
    after(stored(json!({})), deltas)
}

fn ids<'a>(state: &'a State, key: &str) -> Vec<&'a str> {
    state.list(key).iter().map(|entry| entry["id"].as_str().unwrap()).collect()
}

/// Texts from a set so small that generated entries often collide.
fn text() -> impl Strategy<Value = Value> {
    let texts =
        ["a", " a ", "A", "b", "", "C++", "C#", "통과", "실패", "met", "block", "user-explicit"];
    select(texts.to_vec()).prop_map(Value::from)
}

fn any_json() -> impl Strategy<Value = Value> {
    let fields = "id summary text source status admitted superseded corrective_rule \
                  failure_pattern occurrence_count decision risk_flags";
    let field = select(fields.split(' ').map(String::from).collect::<Vec<_>>());
    let others = select(vec![json!(null), json!(true), json!(7), json!(-1.5), json!(u64::MAX)]);
    prop_oneof![4 => text(), 1 => others].prop_recursive(3, 24, 4, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::from),
            btree_map(field.clone(), inner, 0..5).prop_map(Value::from_iter),
        ]
    })
}

fn delta_of(is_wanted: fn(&str) -> bool) -> impl Strategy<Value = Value> {
    let keys: Vec<_> = super::keys().filter(|key| is_wanted(key)).collect();
    btree_map(select(keys), any_json(), 0..6).prop_map(Value::from_iter)
}

fn any_delta() -> impl Strategy<Value = Value> {
    delta_of(|_| true)
}

/// The entries that can be withdrawn, and those that have been.
fn entry_count(state: &State) -> usize {
    LISTS.iter().chain(&["acceptance_criteria", "withdrawn"]).map(|key| state.list(key).len()).sum()
}

fn is_addition(key: &str) -> bool {
    !key.starts_with("withdrawn_") && key != "resolved_questions"
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn ids_stay_unique_and_nothing_becomes_met(deltas in vec(any_delta(), 1..8)) {
        let state = merged(&deltas);
        for key in LISTS_WITH_IDS {
            let ids = ids(&state, key);
            prop_assert_eq!(ids.iter().collect::<HashSet<_>>().len(), ids.len());
        }
        prop_assert!(state.criteria().iter().all(|criterion| !criterion.met));
    }

    #[test]
    fn additions_keep_what_was_there_in_its_order(
        earlier in vec(any_delta(), 1..6),
        addition in delta_of(is_addition),
    ) {
        let before = merged(&earlier);
        let state = after(before.clone(), &[addition]);
        for key in LISTS {
            prop_assert!(state.list(key).starts_with(before.list(key)));
        }
        for key in LISTS_WITH_IDS {
            prop_assert!(ids(&state, key).starts_with(&ids(&before, key)));
        }
    }

    #[test]
    fn sending_an_addition_again_changes_nothing(
        delta in delta_of(|key| is_addition(key) && !["conduct_feedback", "supersedes"].contains(&key)),
    ) {
        let once = merged(std::slice::from_ref(&delta));
        prop_assert_eq!(after(once.clone(), &[delta]).snapshot(), once.snapshot());
    }

    #[test]
    fn a_list_is_the_first_occurrences_however_it_was_split(batches in vec(vec(text(), 0..5), 1..5)) {
        let mut seen = HashSet::from([""]);
        let texts = batches.iter().flatten().map(|text| text.as_str().unwrap().trim());
        let wanted: Vec<_> = texts.filter(|text| seen.insert(text)).collect();
        let deltas: Vec<_> = batches.iter().map(|batch| json!({"constraints": batch})).collect();
        prop_assert_eq!(merged(&deltas).get("constraints").clone(), json!(wanted));
    }

    #[test]
    fn a_withdrawal_loses_nothing(earlier in vec(any_delta(), 1..6), removal in delta_of(|key| !is_addition(key))) {
        let before = merged(&earlier);
        prop_assert_eq!(entry_count(&after(before.clone(), &[removal])), entry_count(&before));
    }

    #[test]
    fn texts_in_any_script_get_distinct_ids_and_count_their_own_repeats(
        texts in btree_set("(x{125})?[ab1éè가나文ж🚀+#]{1,3}", 1..8),
    ) {
        let delta: Value = LISTS_WITH_IDS.into_iter().map(|key| (key, json!(texts))).collect();
        let state = merged(&[delta.clone(), delta]);
        for key in LISTS_WITH_IDS {
            prop_assert_eq!(state.list(key).len(), texts.len());
        }
        for correction in state.list("conduct_feedback") {
            prop_assert_eq!(&correction["occurrence_count"], 2);
        }
    }

    #[test]
    fn a_state_of_any_shape_keeps_the_keys_that_a_delta_does_not_name(
        start in any_delta(),
        delta in any_delta(),
    ) {
        let untouched: Object = object(start.clone());
        let state = after(stored(start), std::slice::from_ref(&delta));
        let retires = delta.get("supersedes").is_some()
            || object(delta.clone()).keys().any(|key| !is_addition(key));
        for (key, value) in &untouched {
            if !retires && delta.get(key).is_none() {
                prop_assert_eq!(state.get(key), value);
            }
        }
    }
}

#[test]
fn values_that_are_not_text_are_never_spelled_out() {
    let state = merged(&[json!({
        "constraints": [null, true, ["a"], "kept"],
        "model_security_decision": {"decision": "block", "reason": null, "input_event_id": null},
    })]);
    assert_eq!(state.get("constraints"), &json!(["kept"]));
    assert_eq!(
        state.get("model_security_decision"),
        &json!({"decision": "block", "reason": "", "risk_flags": [], "recorded_at": "t1"})
    );
}

#[test]
fn a_decision_sent_again_keeps_its_past_and_drops_its_retirement() {
    let deltas = [
        json!({"decisions": [{"id": "a", "summary": "memory", "why": "simple"}]}),
        json!({"decisions": ["Use disk"], "supersedes": "a"}),
        json!({"decisions": [{"id": "a"}]}),
    ];
    let retired = merged(&deltas[..2]);
    assert_eq!(retired.list("decisions")[0]["superseded_by"], "use-disk");
    assert_eq!(retired.list("decisions")[0]["superseded_at"], "t2");
    assert_eq!(
        merged(&deltas).list("decisions")[0],
        json!({
            "id": "a", "summary": "memory", "why": "simple", "superseded": false,
            "created_at": "t1", "updated_at": "t3",
        })
    );
}

#[test]
fn a_partial_repeat_keeps_the_texts_it_does_not_give() {
    let state = merged(&[
        json!({"conduct_feedback": {"id": "x", "summary": "s", "corrective_rule": "r"}}),
        json!({"conduct_feedback": {"id": "x", "failure_pattern": "p"}}),
        json!({"conduct_feedback": {"id": "x", "summary": "s2"}}),
    ]);
    let entry = &state.list("conduct_feedback")[0];
    assert_eq!(entry["summary"], "s2");
    assert_eq!(entry["corrective_rule"], "r");
    assert_eq!(entry["failure_pattern"], "p");
    assert_eq!(entry["occurrence_count"], 3);
}

#[test]
fn a_met_criterion_stays_met_until_it_is_reworded() {
    let met = stored(json!({"acceptance_criteria": [
        {"id": "A", "summary": "old", "source": "system-doc", "status": "met", "met_at": "t0"},
    ]}));

    let repeated =
        after(met.clone(), &[json!({"acceptance_criteria": {"id": "A", "summary": "old"}})]);
    assert_eq!(repeated.list("acceptance_criteria")[0]["status"], "met");
    assert_eq!(repeated.list("acceptance_criteria")[0]["met_at"], "t0");

    let reworded = after(met, &[json!({"acceptance_criteria": {"id": "A", "summary": "new"}})]);
    assert_eq!(
        reworded.list("acceptance_criteria")[0],
        json!({"id": "A", "summary": "new", "source": "inferred", "admitted": true, "status": "unmet"})
    );
}
