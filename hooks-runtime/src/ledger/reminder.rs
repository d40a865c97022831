//! What the prompt hook tells the agent about its ledger.

use super::Ledger;
use crate::base::environment::Environment;
use crate::project::{Project, RUNTIME_COMMAND};

const NAME: &str = "session-intent-analyzer";
const BRIEF_CHARS: usize = 300;

/// The full explanation of the ledger, for the first prompt and the first after a loss of context.
pub fn full(ledger: &Ledger, project: &Project, environment: &Environment) -> String {
    let command = command(ledger, project, environment);
    format!(
        "{NAME}: record a task's intent in your own words, with no secrets. Do it in the same reply as your \
         first real tool call. A question needs no record.\n  {command}\n  \
         --goal 'TEXT' --constraint 'TEXT' --criterion 'ID=a result to check' (--help has more)\n\
         --forbid 'COMMAND' or --forbid-edit 'GLOB' after a constraint enforces it. To prove a criterion, \
         write `prove` for `ledger`, and add --criterion ID -- COMMAND."
    )
}

/// The short reminder, for every prompt after the one that got the full explanation.
pub fn brief(ledger: &Ledger, project: &Project, environment: &Environment) -> String {
    let opening = format!("{NAME}: if intent changed, record it beside your next tool call");
    let command = command(ledger, project, environment);
    let wordings = [
        format!(
            "{opening} (--goal, --constraint, --criterion, --decision, --correction):\n{command}"
        ),
        format!("{opening}:\n{command}"),
    ];
    for wording in wordings {
        if wording.chars().count() <= BRIEF_CHARS {
            return wording;
        }
    }
    format!("{opening}, with the ledger command given earlier.")
}

/// The command that reaches this ledger from the agent's shell.
pub fn command(ledger: &Ledger, project: &Project, environment: &Environment) -> String {
    format!("{RUNTIME_COMMAND} ledger{}", ledger.session.flags(project, environment))
}
