//! What can keep the guards from judging a call. No limit is met in silence.

use std::fmt;
use std::time::Duration;

use crate::base::limits::{self, SCRIPT_BYTES};

/// Each file costs a look at the disk.
pub const MOST_FILES: usize = 2_000;
/// A file may be named again and again, which costs only memory.
pub const MOST_FILE_USES: usize = 100_000;
/// Every command keeps its folder, so a longer one would make a chain of `cd` take quadratic time.
pub const LONGEST_FOLDER: usize = 1_024;
/// The most text that the guards search in one guarded file, or in all that one script writes.
pub const TEXT_BYTES: u64 = 64 * 1024 * 1024;
/// All the searches of one call share this.
pub const SEARCH_TIME: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Limit {
    ScriptSize,
    ParseTime,
    ParserSteps,
    Nesting,
    Operators,
    Expansion,
    PathLength,
    Files,
    TextSize,
    Backtracking,
    SearchTime,
    /// Git did not answer a question, such as which branch a checkout is on.
    Git,
    Syntax,
}

impl Limit {
    /// What the agent can do so that its call can be judged.
    pub fn next_step(self) -> &'static str {
        match self {
            Self::ScriptSize | Self::ParseTime | Self::ParserSteps | Self::Operators => {
                "Split it into smaller commands, and write long text with the edit tool."
            }
            Self::Nesting | Self::Expansion => "Write it as several simpler commands.",
            Self::PathLength => "Use shorter paths, or begin each part with an absolute `cd`.",
            Self::Files => "Name a folder, or fewer files in each call.",
            Self::TextSize | Self::Backtracking => {
                "Work on less text at a time, or ask the user to do it themselves."
            }
            Self::SearchTime => "Search a smaller folder, or leave the large ones out.",
            Self::Git => "See whether `git status` works there, and then try again.",
            Self::Syntax => "Check its quotes and brackets, or run its commands one at a time.",
        }
    }
}

/// Each reads as the end of "the guards cannot judge this call, as …".
impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cause = match self {
            Self::ScriptSize => {
                &format!("the script is over the {} limit", limits::describe(SCRIPT_BYTES))
            }
            Self::ParseTime => "the script could not be parsed within the time limit",
            Self::ParserSteps => "the script is over the limit on the number of commands",
            Self::Nesting => "the script is nested beyond the limit on depth",
            Self::Operators => "the script is over the limit of 1,000 operators in one chain",
            Self::Expansion => "its loops, braces or variables expand beyond the limit on size",
            Self::PathLength => "a path in it is over the limit on length",
            Self::Files => "it is over the limit of 2,000 files",
            Self::TextSize => {
                &format!("the text to check is over the {} limit", limits::describe(TEXT_BYTES))
            }
            Self::Backtracking => "a guard's regex hit its backtracking limit",
            Self::SearchTime => &format!(
                "the files that it searches could not be checked within the {} s time limit",
                SEARCH_TIME.as_secs()
            ),
            Self::Git => "git did not say which branch or files it affects",
            Self::Syntax => "a part of it could not be parsed",
        };
        formatter.write_str(cause)
    }
}
