//! The flags that record something, and the delta they add up to.

use std::ffi::OsString;

use serde_json::{Value, json};

use super::constraints::Constraints;
use crate::base::environment::Environment;
use crate::base::limits;
use crate::base::problem::{Problem, Result};
use crate::cli::standard_input::StandardInput;
use crate::hook::criteria;
use crate::ledger::{Delta, FORBIDDEN_KEY, Ledger, Object, list_in};
use crate::patterns::secrets;
use crate::project::Project;
use crate::worktree::Worktree;

#[derive(Debug, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "What to record")]
pub struct Changes {
    /// Replace the goal
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    goal: Option<String>,
    /// Replace the summary of what the user wants, and why
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    summary: Option<String>,
    #[command(flatten)]
    constraints: Constraints,
    /// Add something that is out of scope
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    non_goal: Vec<String>,
    /// Add an open question
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    question: Vec<String>,
    /// Add a risk to keep in mind
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    risk: Vec<String>,
    /// Add or reword an acceptance criterion that the user asked for
    #[arg(long, value_name = "ID=TEXT", allow_hyphen_values = true)]
    criterion: Vec<String>,
    /// Add a criterion of your own, which need not be met to finish
    #[arg(long, value_name = "ID=TEXT", allow_hyphen_values = true)]
    inferred_criterion: Vec<String>,
    /// Add or reword a decision
    #[arg(long, value_name = "ID=TEXT", allow_hyphen_values = true)]
    decision: Vec<String>,
    /// Mark an earlier decision as replaced
    #[arg(long, value_name = "ID")]
    supersedes: Vec<String>,
    /// Record the lesson from a correction by the user; reusing an id counts it again
    #[arg(long, value_name = "ID=RULE", allow_hyphen_values = true)]
    correction: Vec<String>,
    /// Close an open question
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    resolve_question: Vec<String>,
    /// Remove a constraint, by its text or by the id that the ledger shows beside it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    withdraw_constraint: Vec<String>,
    /// Bring a non-goal back into scope, by its text or its id
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    withdraw_non_goal: Vec<String>,
    /// Drop a criterion that the user no longer wants
    #[arg(long, value_name = "ID")]
    withdraw_criterion: Vec<String>,
    /// Allow or block the latest request; a block denies every tool until the next prompt
    #[arg(long, value_name = "DECISION", value_parser = ["allow", "block"])]
    security: Option<String>,
    /// Name a risk behind that decision, such as scope-drift
    #[arg(long, value_name = "NAME", requires = "security")]
    security_flag: Vec<String>,
    /// Say why, in your own words
    #[arg(long, value_name = "TEXT", requires = "security", allow_hyphen_values = true)]
    security_reason: Option<String>,
    /// Copy an earlier session's goal, constraints, decisions and unmet criteria. Give its ID or PLATFORM/ID
    #[arg(long, value_name = "SESSION", conflicts_with = "delta_json")]
    take_over: Option<String>,
    /// Merge a JSON object; the flags above are added to it
    #[arg(long, value_name = "JSON")]
    delta_json: Option<String>,
    /// Record a prompt, for an agent without hooks; only its hash and length are kept
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    input: Option<OsString>,
}

pub struct Turn {
    pub input: Option<String>,
    pub delta: Delta,
}

impl Changes {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether Ghost-ALICE's flags are used, whose callers expect JSON back.
    pub fn is_scripted(&self) -> bool {
        self.delta_json.is_some() || self.input.is_some()
    }

    pub fn takes_over(&self) -> bool {
        self.take_over.is_some()
    }

    pub fn turn(
        &self,
        environment: &Environment,
        project: &Project,
        ledger: &Ledger,
    ) -> Result<Turn> {
        let mut stdin = StandardInput::default();
        let input = self.input(&mut stdin)?;

        let mut fields = match (&self.delta_json, &self.take_over) {
            (Some(given), _) => Delta::parse(&text_of(given, &mut stdin)?)?,
            (None, Some(earlier)) => {
                let worktree = Worktree::new(environment, project);
                ledger.inheritance_from(earlier, &|link| criteria::state_of(link, &worktree))?
            }
            (None, None) => Object::new(),
        };
        for (key, given) in [("current_goal", &self.goal), ("user_intent_summary", &self.summary)] {
            if let Some(given) = given {
                fields.insert(key.into(), text_of(given, &mut stdin)?.into());
            }
        }
        self.add_constraints(&mut fields, &mut stdin, environment, project)?;
        self.add_lists(&mut fields, &mut stdin)?;
        self.add_security_decision(&mut fields, &mut stdin)?;
        Ok(Turn { input, delta: Delta::new(fields)? })
    }

    /// Only a digest of the input is kept, so it need not be valid UTF-8.
    fn input(&self, stdin: &mut StandardInput) -> Result<Option<String>> {
        let Some(given) = &self.input else { return Ok(None) };
        if given != "-" {
            return Ok(Some(given.to_string_lossy().into_owned()));
        }
        let bytes = stdin.bytes(limits::PAYLOAD_BYTES)?;
        Ok(Some(String::from_utf8_lossy(&bytes).into_owned()))
    }

    fn add_constraints(
        &self,
        fields: &mut Object,
        stdin: &mut StandardInput,
        environment: &Environment,
        project: &Project,
    ) -> Result<()> {
        let mut texts = Vec::new();
        for given in &self.constraints.texts {
            let text = text_of(given, stdin)?;
            list_in(fields, "constraints").push(text.as_str().into());
            texts.push(text);
        }
        for forbidden in &self.constraints.forbidden {
            list_in(fields, FORBIDDEN_KEY).push(forbidden.entry(&texts, environment, project));
        }
        Ok(())
    }

    fn add_lists(&self, fields: &mut Object, stdin: &mut StandardInput) -> Result<()> {
        let lists: [(&str, &[String], ItemOf); 12] = [
            ("non_goals", &self.non_goal, plain),
            ("open_questions", &self.question, plain),
            ("risk_flags", &self.risk, plain),
            ("acceptance_criteria", &self.criterion, |text| criterion(text, "user-explicit")),
            ("acceptance_criteria", &self.inferred_criterion, |text| criterion(text, "inferred")),
            ("decisions", &self.decision, |text| entry(text, "summary")),
            ("supersedes", &self.supersedes, plain),
            ("conduct_feedback", &self.correction, correction),
            ("resolved_questions", &self.resolve_question, plain),
            ("withdrawn_constraints", &self.withdraw_constraint, plain),
            ("withdrawn_non_goals", &self.withdraw_non_goal, plain),
            ("withdrawn_criteria", &self.withdraw_criterion, plain),
        ];
        for (key, texts, item_of) in lists {
            for given in texts {
                list_in(fields, key).push(item_of(&text_of(given, stdin)?));
            }
        }
        Ok(())
    }

    fn add_security_decision(&self, fields: &mut Object, stdin: &mut StandardInput) -> Result<()> {
        let Some(decision) = &self.security else { return Ok(()) };
        let reason = match &self.security_reason {
            Some(given) => Some(text_of(given, stdin)?),
            None => None,
        };
        let decision =
            json!({"decision": decision, "risk_flags": self.security_flag, "reason": reason});
        fields.insert("model_security_decision".into(), decision);
        Ok(())
    }
}

/// Turns a flag's text into an item of a list in the delta.
type ItemOf = fn(&str) -> Value;

/// The text that a flag's value stands for.
fn text_of(given: &str, stdin: &mut StandardInput) -> Result<String> {
    match given {
        "-" => stdin.text(limits::DELTA_BYTES),
        flag if is_own_flag(flag) => Err(Problem::new(
            format!("the flag before {flag} has no text"),
            "Nothing was recorded. Give it one, or leave it out.",
        )),
        text => Ok(text.to_owned()),
    }
}

/// Whether `text` is one of this command's flags. A value may start with a hyphen, so a flag that
/// was given no value would otherwise take the next flag as its value.
fn is_own_flag(text: &str) -> bool {
    text.strip_prefix("--").is_some_and(|name| {
        let command = <super::LedgerCommand as clap::Args>::augment_args(clap::Command::default());
        command.get_arguments().any(|flag| flag.get_long() == Some(name))
    })
}

/// Turns `ID=TEXT` into an entry with the text under `field`. The id is optional, and is the one
/// word before the first `=`. Text that assigns a secret, such as `password=…`, is not split, so
/// that redaction still recognises it.
fn entry(given: &str, field: &str) -> Value {
    match given.split_once('=') {
        Some((id, text)) if is_id(id) && !secrets::is_secret_pair(id, text) => {
            json!({"id": id, field: text})
        }
        _ => json!({field: given}),
    }
}

fn is_id(word: &str) -> bool {
    !word.is_empty()
        && word.chars().all(|character| character.is_alphanumeric() || "_.-".contains(character))
}

fn plain(given: &str) -> Value {
    given.into()
}

fn criterion(given: &str, source: &str) -> Value {
    let mut criterion = entry(given, "summary");
    criterion["source"] = source.into();
    criterion
}

/// The entry for a `--correction`. Its status is always `open`, because a correction that the user
/// has to repeat is not settled.
fn correction(given: &str) -> Value {
    let mut correction = entry(given, "corrective_rule");
    correction["source"] = "user-explicit".into();
    correction["status"] = "open".into();
    correction
}
