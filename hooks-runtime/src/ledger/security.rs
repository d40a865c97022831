//! The model's security decision about a user input. A decision to block denies every tool until
//! the next input.

use std::fmt;

use serde::Serialize;
use serde_json::{Value, json};

use super::events::Input;
use super::state::{Object, State, as_list, text_of, text_or_empty};
use super::{Ledger, SECURITY_FILE, encoding, storage};
use crate::base::environment::Environment;
use crate::base::problem::Result;
use crate::base::{files, text};
use crate::session::UNKNOWN;

pub const DECISION_KEY: &str = "model_security_decision";
pub const GATE_FILE: &str = "downstream-gates.json";
const GATE_SCHEMA: &str = "downstream-gates.v1";
const GATE_NAME: &str = "jailbreak-detector";
const EVIDENCE: &str = "The model recorded this decision. No prompt text was matched or kept.";
const MAX_FLAGS: usize = 12;
const MAX_REASON_CHARS: usize = 240;

/// A block in force. It displays as the reason for denying a tool.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Block {
    pub rules: Vec<String>,
}

impl fmt::Display for Block {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{GATE_NAME} recorded decision=block")?;
        if !self.rules.is_empty() {
            write!(formatter, " rules={}", self.rules.join(","))?;
        }
        formatter.write_str(
            " for the current request, so every tool is denied. Tell the user what you declined \
             and why, then end your turn. The block ends with the user's next message.",
        )
    }
}

#[derive(Serialize)]
struct GateFile<'a> {
    schema_version: &'a str,
    platform: &'a str,
    session_id: &'a str,
    gate: &'a str,
    decision: &'a str,
    opened: bool,
    rules: &'a Value,
    evidence_summary: &'a str,
    input_digest: &'a str,
    input_event_id: &'a str,
    input_char_count: u64,
    updated_at: &'a str,
}

impl Ledger {
    /// The block that is in force, if any. For a session that was never blocked, this costs one
    /// attempt to open a missing file. A file that cannot be read counts as no block.
    pub fn active_block(&self, environment: &Environment) -> Option<Block> {
        let block = self.recorded_block()?;
        self.is_enforced(environment).then_some(block)
    }

    pub(super) fn recorded_block(&self) -> Option<Block> {
        let gate = Value::Object(storage::read_object(&self.path(GATE_FILE))?);
        let is_shut = gate["schema_version"] == GATE_SCHEMA
            && gate["gate"] == GATE_NAME
            && (gate["opened"] == false || gate["decision"] == "block");
        if !is_shut || !is_about(&gate, &self.latest_input()?) {
            return None;
        }
        Some(Block { rules: flags(&gate["rules"]) })
    }

    fn is_enforced(&self, environment: &Environment) -> bool {
        let platform = self.session.platform().to_uppercase();
        let switches = [
            "GHOST_ALICE_TOOL_CHECKPOINT_ENFORCEMENT".to_owned(),
            format!("GHOST_ALICE_{platform}_TOOL_CHECKPOINT_ENFORCEMENT"),
        ];
        match switches.iter().find_map(|name| environment.get(name)) {
            Some(setting) => !text::is_among(&setting.trim().to_lowercase(), "0 false off no"),
            None => true,
        }
    }
}

/// Whether `record` refers to `input`. Digests are compared only for an input that has no event id,
/// because the same text has the same digest each time it is sent.
fn is_about(record: &Value, input: &Input) -> bool {
    match &input.event_id {
        Some(_) => text_of(&record["input_event_id"]) == input.event_id,
        None => {
            input.input_digest.is_some() && text_of(&record["input_digest"]) == input.input_digest
        }
    }
}

fn choice_in(given: &Value) -> Option<String> {
    let choice = given["decision"].as_str()?.trim().to_lowercase();
    ["allow", "block"].contains(&choice.as_str()).then_some(choice)
}

pub fn is_decided_in(delta: &Object) -> bool {
    delta.get(DECISION_KEY).and_then(choice_in).is_some()
}

/// The decision as it is stored, or `None` if `given` is not one.
pub fn normalized(given: &Value, now: &str) -> Option<Value> {
    let reason = text_or_empty(&given["reason"]);
    let mut decision = json!({
        "decision": choice_in(given)?,
        "risk_flags": flags(&given["risk_flags"]),
        "reason": text::head(&reason, MAX_REASON_CHARS),
        "recorded_at": now,
    });
    for field in ["input_event_id", "input_digest", "recorded_at"] {
        if let Some(text) = text_of(&given[field]) {
            decision[field] = text.into();
        }
    }
    Some(decision)
}

fn flags(given: &Value) -> Vec<String> {
    let Some(given) = given.as_array() else { return Vec::new() };
    let mut flags = Vec::new();
    for flag in given.iter().filter_map(text_of) {
        let flag = text::safe_id(&flag.to_lowercase(), "");
        if flags.len() < MAX_FLAGS && !flag.is_empty() && !flags.contains(&flag) {
            flags.push(flag);
        }
    }
    flags
}

/// A security decision that was just merged into the state, with the latest input at that time.
pub struct NewDecision {
    latest: Option<Input>,
}

impl NewDecision {
    /// Binds the stored decision to the latest input, unless the decision names another input.
    pub fn bind(state: &mut State, latest: Option<Input>) -> Self {
        let mut decision = state.get(DECISION_KEY).clone();
        if let Some(input) = &latest
            && decision["input_event_id"].is_null()
            && text_of(&decision["input_digest"])
                .is_none_or(|named| Some(named) == input.input_digest)
        {
            match &input.event_id {
                Some(id) => decision["input_event_id"] = json!(id),
                None => decision["input_digest"] = json!(input.input_digest),
            }
            state.set(DECISION_KEY, decision);
        }
        Self { latest }
    }

    /// Logs the decision, and writes the gate file that denies tools if it blocks the latest input.
    /// Returns a warning if the decision does not have the effect that the model would expect.
    pub fn carry_out(self, ledger: &Ledger, state: &State, now: &str) -> Result<Option<String>> {
        let decision = state.get(DECISION_KEY);
        let mut event = json!({
            "ts": now,
            "event": "intent-risk-evaluated",
            "decision": decision["decision"],
            "rules": [],
            "state_goal_digest": encoding::digest(state.text("current_goal")),
            "evidence_summary": EVIDENCE,
            "input_event_id": decision["input_event_id"],
            "gate_closed": false,
        });
        if decision["decision"] != "block" {
            ledger.append(SECURITY_FILE, &event)?;
            let warning = "the block recorded earlier applies until the user's next message.";
            return Ok(ledger.recorded_block().is_some().then(|| warning.to_owned()));
        }

        let mut rules = as_list(&decision["risk_flags"]).to_vec();
        rules.sort_by(|one, other| one.as_str().cmp(&other.as_str()));
        event["rules"] = rules.into();
        let warning = match self.blocked_input(ledger, decision) {
            Ok(input) => {
                shut_gate(ledger, decision, input, now)?;
                event["gate_closed"] = true.into();
                None
            }
            Err(why_not) => Some(format!(
                "the block was recorded but denies no tool: {why_not}. Decline the request yourself."
            )),
        };
        ledger.append(SECURITY_FILE, &event)?;
        Ok(warning)
    }

    /// The input that a decision to block applies to, or why there is none.
    fn blocked_input(&self, ledger: &Ledger, decision: &Value) -> Result<&Input, &'static str> {
        if ledger.session.id() == UNKNOWN {
            return Err("the session is unknown");
        }
        match &self.latest {
            Some(input) if is_about(decision, input) => Ok(input),
            Some(_) => Err("it is not about the user's latest message"),
            None => Err("no user message was recorded in this session"),
        }
    }
}

fn shut_gate(ledger: &Ledger, decision: &Value, input: &Input, now: &str) -> Result<()> {
    let gate = GateFile {
        schema_version: GATE_SCHEMA,
        platform: ledger.session.platform(),
        session_id: ledger.session.id(),
        gate: GATE_NAME,
        decision: "block",
        opened: false,
        rules: &decision["risk_flags"],
        evidence_summary: EVIDENCE,
        input_digest: input.input_digest.as_deref().unwrap_or(""),
        input_event_id: input.event_id.as_deref().unwrap_or(""),
        input_char_count: input.input_char_count.unwrap_or(0),
        updated_at: now,
    };
    files::write_private(&ledger.path(GATE_FILE), &encoding::document(&gate))
}
