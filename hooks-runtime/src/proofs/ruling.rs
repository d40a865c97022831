//! Decides whether the failed checks block a stop, and writes the message that says so.
//!
//! An agent that has no way to give up is pushed towards cheating. So a failure blocks only while the
//! agent is doing something about it, and every block names the honest way out.

use super::memory::{Block, ProofMemory};
use crate::base::text;
use crate::checks::{About, Objection};
use crate::protocol::verdict::STOP_BLOCKED;
use crate::settings::CheckId;
use crate::worktree::scope::fingerprint;
use crate::worktree::snapshot::Snapshot;

const SUBJECT_CHARS: usize = 60;
const LET_GO_BYTES: usize = 400;
const WAY_OUT: &str = "Do not weaken a check to pass it. If you cannot fix one, or the user wants it so, \
                       say plainly that it still fails: a stop that changes nothing goes through.";

/// An objection, with a digest of what it is about as the checks began and as they ended. They can write files too.
#[derive(Debug)]
pub struct Failure {
    pub objection: Objection,
    basis_before: String,
    basis_after: String,
}

pub struct Attempt<'a> {
    pub failures: &'a [Failure],
    pub memory: &'a ProofMemory,
    /// How many stops of this turn have been blocked.
    pub blocked_before: u32,
    pub max_retries: u32,
    /// A security decision denies every tool, so the agent could put nothing right.
    pub are_tools_denied: bool,
    pub reminders: &'a [&'a str],
    /// How many bytes of the message the agent can pass on to its model.
    pub room: usize,
}

#[derive(Debug, PartialEq)]
pub enum Ruling {
    Pass,
    /// The agent is sent back.
    Block {
        reason: String,
        blocks: Vec<Block>,
    },
    /// The stop goes through in spite of its failures, and the user is told this.
    LetGo(String),
}

impl Failure {
    /// The snapshots are from before and after the checks, where there are any.
    pub fn new(objection: Objection, before: Option<&Snapshot>, after: Option<&Snapshot>) -> Self {
        Self {
            basis_before: basis(&objection, before),
            basis_after: basis(&objection, after),
            objection,
        }
    }

    pub fn id(&self) -> &CheckId {
        &self.objection.id
    }

    /// A digest of the message without its numbers, which hold times that differ in each run.
    pub fn wording(&self) -> String {
        text::short_digest(
            self.objection.message.replace(|character: char| character.is_ascii_digit(), ""),
        )
    }

    /// The message in about `room` bytes. A command's output loses its start, and anything else its end.
    fn listed(&self, room: usize) -> String {
        let message = &self.objection.message;
        let (first_line, output) = message.split_once('\n').unwrap_or((message, ""));
        if self.objection.about == About::Message || output.is_empty() {
            return format!("\n  - {}", text::cut(message, room));
        }
        let first_line = text::cut(first_line, room);
        let indented: String = output.lines().map(|line| format!("\n      {line}")).collect();
        let start = indented.len().saturating_sub(room.saturating_sub(first_line.len()));
        let fitting = &indented[indented.ceil_char_boundary(start)..];
        let whole_lines = fitting.find('\n').map_or("", |line_start| &fitting[line_start..]);
        format!("\n  - {first_line}{whole_lines}")
    }
}

/// A digest of what the agent would have to change, to do something about `objection`.
fn basis(objection: &Objection, snapshot: Option<&Snapshot>) -> String {
    match (&objection.about, snapshot) {
        (About::Message, _) => text::short_digest(&objection.message),
        (About::Files(paths), Some(snapshot)) => fingerprint(paths, snapshot),
        (About::Files(_), None) => String::new(),
    }
}

pub fn decide(attempt: &Attempt<'_>) -> Ruling {
    let Attempt { failures, blocked_before, max_retries, .. } = *attempt;
    if failures.is_empty() {
        Ruling::Pass
    } else if blocked_before >= max_retries {
        attempt.let_go(&format!("after {blocked_before} blocked stop(s) (max_retries)"))
    } else if attempt.are_tools_denied {
        attempt.let_go("because a security decision denies its tools")
    } else if !failures.iter().any(|failure| attempt.may_block(failure)) {
        attempt.let_go(&format!("after {blocked_before} blocked stop(s)"))
    } else {
        attempt.block()
    }
}

impl Attempt<'_> {
    fn may_block(&self, failure: &Failure) -> bool {
        let Some(last) = self.memory.last_block_by(failure.id()) else { return true };
        let is_known_to_user =
            self.memory.told_wording(failure.id()) == Some(failure.wording().as_str());
        !is_known_to_user && last.basis != failure.basis_before
    }

    fn let_go(&self, why: &str) -> Ruling {
        // The user gets the end of the output, where a test runner sums up.
        let listed = self.list(LET_GO_BYTES);
        Ruling::LetGo(format!(
            "the agent was allowed to stop {why}, in spite of {}. Still failing:{listed}",
            self.subjects()
        ))
    }

    fn block(&self) -> Ruling {
        let mut reason = format!(
            "{STOP_BLOCKED} ({} of {}) by {}. Put this right before you finish:{}",
            self.blocked_before + 1,
            self.max_retries,
            self.subjects(),
            self.list(self.room / (self.failures.len() + 1)),
        );
        for line in self.reminders.iter().copied().chain(self.way_out()) {
            reason.push('\n');
            reason.push_str(line);
        }
        let blocks = self
            .failures
            .iter()
            .map(|failure| Block { id: failure.id().clone(), basis: failure.basis_after.clone() })
            .collect();
        Ruling::Block { reason, blocks }
    }

    fn way_out(&self) -> Option<&'static str> {
        if self.blocked_before + 1 == self.max_retries {
            Some("This is the last try. Tell the user what you could not fix.")
        } else if self.failures.iter().all(|failure| failure.objection.about == About::Message) {
            None
        } else {
            Some(WAY_OUT)
        }
    }

    fn subjects(&self) -> String {
        let subjects: Vec<_> = self
            .failures
            .iter()
            .map(|failure| {
                text::shortened(&text::one_line(&failure.id().to_string()), SUBJECT_CHARS)
            })
            .collect();
        subjects.join(", ")
    }

    fn list(&self, room_for_each: usize) -> String {
        self.failures.iter().map(|failure| failure.listed(room_for_each)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::CheckKind;
    use crate::settings::Source;

    fn objection(name: &str, detail: &str) -> Objection {
        Objection::new(CheckId::new(Source::Check(CheckKind::Proof), name), detail)
    }

    /// `word` is the state of the files, a colon and the output.
    fn failure(word: &str) -> Failure {
        let (files, output) = word.split_once(':').unwrap();
        Failure {
            objection: objection("tests", output),
            basis_before: files.into(),
            basis_after: files.into(),
        }
    }

    /// Plays stops until one goes through, and returns how many were blocked. Each word of `stops` is the failure
    /// at one stop, and the last word repeats.
    fn blocks(stops: &str, told: Option<&str>, max_retries: u32, are_tools_denied: bool) -> u32 {
        let mut memory = ProofMemory::default();
        if let Some(told) = told.map(failure) {
            memory.note_told(told.id(), told.wording());
        }
        let words = stops.split(' ').chain(std::iter::repeat(stops.rsplit(' ').next().unwrap()));
        for (blocked_before, word) in (0..).zip(words) {
            let attempt = Attempt {
                failures: &[failure(word)],
                memory: &memory,
                blocked_before,
                max_retries,
                are_tools_denied,
                reminders: &[],
                room: 1_000,
            };
            match decide(&attempt) {
                Ruling::Block { blocks, .. } => memory.note_block(blocks),
                Ruling::LetGo(notice) if notice.contains("in spite of tests") => {
                    return blocked_before;
                }
                other => panic!("{other:?}"),
            }
        }
        unreachable!()
    }

    #[test]
    fn a_failure_blocks_only_while_the_agent_does_something_about_it() {
        for (stops, told, max_retries, wanted) in [
            ("a:x", None, 8, 1),
            ("a:x a:y a:z", None, 8, 1),
            ("a:x b:x", None, 8, 2),
            ("a:x b:x c:x d:x e:x f:x", None, 4, 4),
            ("a:x", None, 1, 1),
            ("a:x", None, 0, 0),
            ("a:x1 b:x2 c:x3", Some(":x9"), 8, 1),
            ("a:y", Some(":x"), 8, 1),
            ("a:y b:y c:y", Some(":x"), 8, 3),
        ] {
            assert_eq!(blocks(stops, told, max_retries, false), wanted, "{stops} after {told:?}");
        }
        assert_eq!(blocks("a:x", None, 8, true), 0);
    }

    #[test]
    fn long_output_keeps_its_end() {
        let failure = Failure::new(
            objection("t", "exit code 1\nfirst\nsécond\nlast").about(About::ALL_FILES),
            None,
            None,
        );
        assert_eq!(failure.listed(45), "\n  - t: exit code 1\n      sécond\n      last");
        assert_eq!(failure.listed(14), "\n  - t: exit code 1");
    }
}
