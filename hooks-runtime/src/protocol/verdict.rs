//! What the features decided, in a form that is the same for every agent.

use crate::base::text::visible;

/// How the reason for a blocked stop begins.
pub const STOP_BLOCKED: &str = "STOP BLOCKED";

/// Whether a tool call or a stop may go ahead. There is no `Allow`: without an objection, the
/// agent's own permission checks decide. The variants are ordered from the mildest to the
/// strictest.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Decision {
    #[default]
    NoObjection,
    /// Let the user decide.
    Ask(String),
    /// Refuse the tool call or the stop, for a reason that the model reads.
    Deny(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Verdict {
    pub decision: Decision,
    pub for_model: Vec<String>,
    pub for_user: Vec<String>,
    /// What is worth a line in the log, and nobody's attention now.
    pub for_log: Vec<&'static str>,
}

impl Verdict {
    /// Keeps the stricter of `decision` and the one so far, so the order of the features does
    /// not matter. The user answers two questions as one, and so must see both.
    pub fn decide(&mut self, decision: Decision) {
        self.decision = match (std::mem::take(&mut self.decision), decision) {
            (Decision::Ask(first), Decision::Ask(second)) => {
                Decision::Ask(format!("{first}\n{second}"))
            }
            (earlier, later) => earlier.max(later),
        };
    }

    pub fn tell_user(&mut self, message: impl std::fmt::Display) {
        self.for_user.push(visible(&format!("ghost-setup: {message}")));
    }

    pub fn tell_model(&mut self, message: impl Into<String>) {
        self.for_model.push(message.into());
    }

    /// Tells both the model and the user. This is for our own failures, which are never silent.
    pub fn warn(&mut self, message: impl std::fmt::Display) {
        let message = visible(&format!("ghost-setup: {message}"));
        self.for_model.push(message.clone());
        self.for_user.push(message);
    }

    pub fn context(&self) -> Option<String> {
        (!self.for_model.is_empty()).then(|| self.for_model.join("\n"))
    }

    pub fn notice(&self) -> Option<String> {
        (!self.for_user.is_empty()).then(|| self.for_user.join("\n"))
    }

    pub fn denial(&self) -> Option<&str> {
        match &self.decision {
            Decision::Deny(reason) => Some(reason),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_strictest_decision_stands() {
        let ask = Decision::Ask("z".into());
        let deny = Decision::Deny("a".into());
        for (first, second, wanted) in
            [(&ask, &deny, &deny), (&deny, &ask, &deny), (&ask, &Decision::NoObjection, &ask)]
        {
            let mut verdict = Verdict::default();
            verdict.decide(first.clone());
            verdict.decide(second.clone());
            assert_eq!(&verdict.decision, wanted);
        }
    }
}
