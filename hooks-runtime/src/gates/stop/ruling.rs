//! Decides whether the failed checks block a stop, and writes the message that says so.

use crate::base::text;

pub const OPENING: &str = "STOP BLOCKED";
const SUBJECT_CHARS: usize = 60;

#[derive(Debug, Clone, PartialEq)]
pub struct Failure {
    /// What failed. Only this goes into the log, since the message can hold a command's output.
    pub subject: String,
    /// The subject, what is wrong, and what to do about it.
    pub message: String,
}

impl Failure {
    pub fn new(subject: &str, detail: impl std::fmt::Display) -> Self {
        Self { subject: subject.to_owned(), message: format!("{subject}: {detail}") }
    }
}

pub struct Attempt<'a> {
    pub failures: &'a [Failure],
    /// How many stops of this turn have been blocked.
    pub blocked_before: u32,
    pub max_retries: u32,
    /// A security decision denies every tool, so the agent could put nothing right.
    pub are_tools_denied: bool,
    /// How many bytes of the message the agent can pass on to its model.
    pub room: usize,
}

#[derive(Debug, PartialEq)]
pub enum Ruling {
    Pass,
    /// The agent is sent back with this reason.
    Block(String),
    /// The stop goes through in spite of its failures, and the user is told this.
    LetGo(String),
}

pub fn decide(attempt: &Attempt<'_>) -> Ruling {
    let Attempt { failures, blocked_before, max_retries, are_tools_denied, room } = *attempt;
    if failures.is_empty() {
        return Ruling::Pass;
    }
    let subject = |it: &Failure| text::shortened(&text::one_line(&it.subject), SUBJECT_CHARS);
    let subjects = failures.iter().map(subject).collect::<Vec<_>>().join(", ");
    let room = room / (failures.len() + 1);
    let listed: String =
        failures.iter().map(|it| format!("\n  - {}", text::cut(&it.message, room))).collect();
    let let_go = |why: &str| {
        Ruling::LetGo(format!(
            "the agent was let go {why}, in spite of {subjects}. Still failing:{listed}"
        ))
    };
    if blocked_before >= max_retries {
        return let_go(&format!("after {blocked_before} blocked stop(s) (max_retries)"));
    }
    if are_tools_denied {
        return let_go("because a security decision denies its tools");
    }
    let number = blocked_before + 1;
    let last_word = if number == max_retries {
        "\nThis is the last try. Tell the user what you could not fix."
    } else {
        ""
    };
    Ruling::Block(format!(
        "{OPENING} ({number} of {max_retries}) by {subjects}. Put this right before you finish:{listed}{last_word}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failing_stop_is_blocked_until_the_tries_are_used_up_or_nothing_could_help() {
        let failed = [Failure::new("test:unit (fast)", "exit code 1")];
        let listed = "\n  - test:unit (fast): exit code 1";
        let block = |count: &str, ending: &str| {
            Ruling::Block(format!(
                "STOP BLOCKED ({count}) by test:unit (fast). Put this right before you finish:{listed}{ending}"
            ))
        };
        let let_go = |why: &str| {
            Ruling::LetGo(format!(
                "the agent was let go {why}, in spite of test:unit (fast). Still failing:{listed}"
            ))
        };
        let last = "\nThis is the last try. Tell the user what you could not fix.";
        for (failures, blocked_before, max_retries, are_tools_denied, wanted) in [
            (&failed[..0], 0, 2, false, Ruling::Pass),
            (&failed[..0], 2, 2, true, Ruling::Pass),
            (&failed, 0, 2, false, block("1 of 2", "")),
            (&failed, 1, 2, false, block("2 of 2", last)),
            (&failed, 2, 2, false, let_go("after 2 blocked stop(s) (max_retries)")),
            (&failed, 0, 0, false, let_go("after 0 blocked stop(s) (max_retries)")),
            (&failed, 0, 2, true, let_go("because a security decision denies its tools")),
        ] {
            let attempt =
                Attempt { failures, blocked_before, max_retries, are_tools_denied, room: 1_000 };
            assert_eq!(decide(&attempt), wanted);
        }
    }
}
