//! Records one turn in the ledger: a user input, a delta or both, under the ledger's lock.

use std::fs;

use serde_json::{Value, json};

use super::delta::Delta;
use super::events::{INPUT_OBSERVED, Input};
use super::{EVENTS_FILE, Ledger, encoding, merge, security};
use crate::base::problem::Result;

impl Ledger {
    /// Records a prompt for the prompt hook. Returns notices for the user and the model.
    pub fn record_input(&self, text: &str) -> Result<Vec<String>> {
        let result = self.record_turn("hook", Some(text), &Delta::default());
        if result.is_err() {
            // A security block is normally lifted by logging the next input. That failed, so the
            // block has to be removed here.
            // Most often there is none, and the first failure is the one to report.
            let _ = fs::remove_file(self.path(security::GATE_FILE));
        }
        result
    }

    /// Records an input, a delta or both for the `ledger` command. Returns warnings and notices.
    pub fn record(&self, input: Option<&str>, delta: &Delta) -> Result<Vec<String>> {
        self.record_turn("cli", input, delta)
    }

    fn record_turn(&self, source: &str, input: Option<&str>, delta: &Delta) -> Result<Vec<String>> {
        let mut editing = self.edit()?;
        let now = editing.now.clone();
        let input = input.map(|text| Input::observe(self, text, &now));
        let status = if delta.says_something() { "recorded" } else { "not-provided" };

        let mut remarks = std::mem::take(&mut editing.notices);
        remarks.extend_from_slice(delta.warnings());
        remarks.extend(merge::apply(&mut editing.state, delta.fields(), &now));
        let mut decision = None;
        if security::is_decided_in(delta.fields()) {
            let latest = input.clone().or_else(|| self.latest_input());
            decision = Some(security::NewDecision::bind(&mut editing.state, latest));
        }

        editing.state.set("intake_status", "observed");
        editing.state.set("last_intake_source", source);
        editing.state.set("last_semantic_delta_status", status);
        editing.copy_is_behind |= delta.says_something();
        self.mark_prohibitions(&editing.state)?;
        editing.save()?;

        let mut event = self.turn_event(input, delta, &now);
        event["source"] = source.into();
        event["intent_delta_status"] = status.into();
        self.append(EVENTS_FILE, &event)?;
        if let Some(decision) = decision {
            remarks.extend(decision.carry_out(self, &editing.state, &now)?);
        }
        self.session.write_pointer(&now)?;
        Ok(remarks)
    }

    fn turn_event(&self, input: Option<Input>, delta: &Delta, now: &str) -> Value {
        let mut event = self.event("intent-updated", now);
        if let Some(input) = input {
            event["event"] = INPUT_OBSERVED.into();
            event["event_id"] = input.event_id.into();
            event["input_digest"] = input.input_digest.into();
            event["input_char_count"] = input.input_char_count.into();
        }
        if !delta.fields().is_empty() {
            // The delta is hashed after redaction, because a digest that covered a secret would let
            // the secret be guessed.
            event["intent_delta_digest"] = encoding::digest_of_value(&json!(delta.fields())).into();
            event["delta_keys"] = delta.fields().keys().cloned().collect();
        }
        event
    }
}
