//! A reason to send the agent back at a stop.

use std::fmt;

use crate::settings::CheckId;

#[derive(Debug, Clone, PartialEq)]
pub struct Objection {
    /// Only this goes into the journal, since the message can hold a command's output.
    pub id: CheckId,
    /// The id, what is wrong, and what to do about it. Further lines may follow.
    pub message: String,
    pub about: About,
}

/// What changes when the agent does something about an objection.
#[derive(Debug, Clone, PartialEq)]
pub enum About {
    /// The files that match these globs, or all files.
    Files(Vec<String>),
    Message,
}

impl About {
    pub const ALL_FILES: Self = Self::Files(Vec::new());
}

impl Objection {
    pub fn new(id: CheckId, detail: impl fmt::Display) -> Self {
        Self { message: format!("{id}: {detail}"), id, about: About::Message }
    }

    pub fn about(self, about: About) -> Self {
        Self { about, ..self }
    }
}
