//! What the gates decided, in no agent's dialect.

/// There is no `Allow`: without an objection the agent's own permission checks decide.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Decision {
    #[default]
    NoObjection,
    /// Refuse the tool call or the stop, for a reason that the model reads.
    Deny(String),
    /// Let the user decide.
    Ask(String),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Verdict {
    pub decision: Decision,
    pub for_model: Vec<String>,
    pub for_user: Vec<String>,
}

impl Verdict {
    pub fn tell_model(&mut self, message: impl Into<String>) {
        self.for_model.push(message.into());
    }

    /// For our own failures, which are never silent.
    pub fn warn(&mut self, message: impl std::fmt::Display) {
        let message = format!("ghost-setup: {message}");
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
