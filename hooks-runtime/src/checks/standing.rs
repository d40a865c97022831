//! Whether the pass of a check still holds. Guards and criteria rest on that too.

use std::fmt;

use serde::{Serialize, Serializer};

use super::obstacle::Missing;
use super::said::Said;

/// What the receipts say of a proof, for the files as they are now.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProofState {
    Passed,
    Failed,
    /// It passed, and its files have changed since.
    Stale,
    NotRun,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Standing {
    pub state: ProofState,
    /// How long the run took that the state rests on.
    pub seconds: Option<f64>,
    #[serde(rename = "tests", serialize_with = "as_counts")]
    pub said: Said,
    /// What it lacks, if it failed because it cannot start.
    #[serde(skip)]
    pub missing: Option<Missing>,
    /// The run was on the files as they are. A failure stands even if it was not.
    #[serde(skip)]
    pub is_current: bool,
}

impl Standing {
    pub const NOT_RUN: Self = Self {
        state: ProofState::NotRun,
        seconds: None,
        said: Said::Unheard,
        missing: None,
        is_current: false,
    };

    /// Such as `144, 0.6 s`.
    pub fn figures(&self) -> String {
        self.said.with_time(self.seconds.unwrap_or(0.0))
    }
}

fn as_counts<S: Serializer>(said: &Said, serializer: S) -> Result<S::Ok, S::Error> {
    said.counts().serialize(serializer)
}

impl fmt::Display for Standing {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let figures = self.figures();
        match self.state {
            ProofState::Passed => write!(formatter, "passed ({figures})"),
            ProofState::Failed => match &self.missing {
                Some(missing) => write!(formatter, "cannot start: {missing}"),
                None => write!(formatter, "failed ({figures})"),
            },
            ProofState::Stale => {
                formatter.write_str("stale; its files have changed since it passed")
            }
            ProofState::NotRun => formatter.write_str("not run"),
        }
    }
}

/// A time for people, such as `4.2 s`.
pub fn time_taken(seconds: f64) -> String {
    if seconds < 100.0 { format!("{seconds:.1} s") } else { format!("{seconds:.0} s") }
}
