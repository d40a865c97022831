//! Decides whether the failed checks block a stop, and writes the message that says so.
//!
//! An agent that has no way to give up is pushed towards cheating. So a failure blocks only while the
//! agent is doing something about it, and every block names the honest way out.

use std::collections::BTreeMap;

use crate::base::text;
use crate::protocol::verdict::STOP_BLOCKED;
use crate::session::state::Repeats;

const SUBJECT_CHARS: usize = 60;
const LET_GO_BYTES: usize = 400;
/// How often a failure blocks while the agent does nothing about it.
const MOST_REPEATS: u32 = 2;
const WAY_OUT: &str = "Do not weaken a check to pass it. If you cannot fix one, or it is not your \
                       doing, tell the user plainly that it still fails.";
const LAST_WORD: &str = "Nothing has changed since the last block. If that is so again, your next stop \
                         goes through, so say in that reply what still fails.";

#[derive(Debug, Clone, PartialEq)]
pub struct Failure {
    /// What failed. Only this goes into the log, since the message can hold a command's output.
    pub subject: String,
    /// The subject, what is wrong, and what to do about it. Further lines may follow.
    pub message: String,
    pub about: About,
    /// A digest of what it is about, as the checks began and as they ended. They can write files too.
    pub basis: [String; 2],
}

/// What changes when the agent does something about a failure.
#[derive(Debug, Clone, PartialEq)]
pub enum About {
    /// The files that match these globs, or all files.
    Files(Vec<String>),
    Message,
}

impl Failure {
    pub fn new(subject: &str, detail: impl std::fmt::Display) -> Self {
        let message = format!("{subject}: {detail}");
        Self {
            subject: subject.to_owned(),
            message,
            about: About::Message,
            basis: Default::default(),
        }
    }

    pub fn about(self, about: About) -> Self {
        Self { about, ..self }
    }

    /// A digest of the message without its numbers, which hold times that differ in each run.
    pub fn wording(&self) -> String {
        text::short_digest(self.message.replace(|it: char| it.is_ascii_digit(), ""))
    }

    /// The message in about `room` bytes. A command's output loses its start, and anything else its end.
    fn listed(&self, room: usize) -> String {
        let (first_line, rest) = self.message.split_once('\n').unwrap_or((&self.message, ""));
        if self.about == About::Message || rest.is_empty() {
            return format!("\n  - {}", text::cut(&self.message, room));
        }
        let first_line = text::cut(first_line, room);
        let indented = rest.lines().map(|line| format!("\n      {line}")).collect::<String>();
        let start = indented.len().saturating_sub(room - first_line.len().min(room));
        let kept = &indented[indented.ceil_char_boundary(start)..];
        format!("\n  - {first_line}{}", kept.find('\n').map_or("", |line| &kept[line..]))
    }
}

pub struct Attempt<'a> {
    pub failures: &'a [Failure],
    /// How many stops of this turn have been blocked.
    pub blocked_before: u32,
    pub blocked_by: &'a BTreeMap<String, Repeats>,
    /// The wording of each failure that the user has been told of, by its subject.
    pub told: &'a BTreeMap<String, String>,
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
    /// The agent is sent back with this reason. The map is the turn's new `blocked_by`.
    Block(String, BTreeMap<String, Repeats>),
    /// The stop goes through in spite of its failures, and the user is told this.
    LetGo(String),
}

impl Attempt<'_> {
    /// How often in a row `failure` has blocked, with nothing done about it since.
    fn repeats(&self, failure: &Failure) -> u32 {
        let earlier = self.blocked_by.get(&failure.subject);
        earlier.filter(|it| it.basis == failure.basis[0]).map_or(0, |it| it.count)
    }

    fn may_block(&self, failure: &Failure) -> bool {
        match self.told.get(&failure.subject) {
            Some(told) if *told == failure.wording() => {
                !self.blocked_by.contains_key(&failure.subject)
            }
            Some(_) => self.repeats(failure) == 0,
            None => self.repeats(failure) < MOST_REPEATS,
        }
    }
}

pub fn decide(attempt: &Attempt<'_>) -> Ruling {
    let Attempt { failures, blocked_before, max_retries, .. } = *attempt;
    if failures.is_empty() {
        return Ruling::Pass;
    }
    let subject = |it: &Failure| text::shortened(&text::one_line(&it.subject), SUBJECT_CHARS);
    let subjects = failures.iter().map(subject).collect::<Vec<_>>().join(", ");
    let let_go = |why: &str| {
        // The user gets the end of the output, where a test runner sums up.
        let listed: String = failures.iter().map(|it| it.listed(LET_GO_BYTES)).collect();
        Ruling::LetGo(format!(
            "the agent was let go {why}, in spite of {subjects}. Still failing:{listed}"
        ))
    };
    if blocked_before >= max_retries {
        return let_go(&format!("after {blocked_before} blocked stop(s) (max_retries)"));
    }
    if attempt.are_tools_denied {
        return let_go("because a security decision denies its tools");
    }
    if !failures.iter().any(|failure| attempt.may_block(failure)) {
        return let_go(&format!("after {blocked_before} blocked stop(s)"));
    }
    let number = blocked_before + 1;
    let listed: String =
        failures.iter().map(|it| it.listed(attempt.room / (failures.len() + 1))).collect();
    let mut reason = format!(
        "{STOP_BLOCKED} ({number} of {max_retries}) by {subjects}. Put this right before you finish:{listed}"
    );
    let way_out = if number == max_retries {
        Some("This is the last try. Tell the user what you could not fix.")
    } else if failures.iter().all(|it| it.about == About::Message) {
        None
    } else {
        Some(if failures.iter().all(|it| attempt.repeats(it) > 0) { LAST_WORD } else { WAY_OUT })
    };
    attempt.reminders.iter().copied().chain(way_out).for_each(|line| reason.extend(["\n", line]));
    let mut blocked_by = attempt.blocked_by.clone();
    blocked_by.extend(failures.iter().map(|it| {
        (it.subject.clone(), Repeats { count: attempt.repeats(it) + 1, basis: it.basis[1].clone() })
    }));
    Ruling::Block(reason, blocked_by)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays stops until one goes through, and returns how many were blocked. Each word of `stops` is
    /// the state of the files and the output at one stop, and the last word repeats.
    fn blocks(stops: &str, told: Option<&str>, max_retries: u32, are_tools_denied: bool) -> u32 {
        let failure = |word: &str| {
            let (files, output) = word.split_once(':').unwrap();
            Failure { basis: [files.into(), files.into()], ..Failure::new("tests", output) }
        };
        let told = told.iter().map(|word| ("tests".to_owned(), failure(word).wording())).collect();
        let mut blocked_by = BTreeMap::new();
        let words = stops.split(' ').chain(std::iter::repeat(stops.rsplit(' ').next().unwrap()));
        for (blocked_before, word) in (0..).zip(words) {
            let failures = &[failure(word)];
            let attempt = Attempt {
                failures,
                blocked_before,
                blocked_by: &blocked_by,
                told: &told,
                max_retries,
                are_tools_denied,
                reminders: &[],
                room: 1_000,
            };
            match decide(&attempt) {
                Ruling::Block(_, now) => blocked_by = now,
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
            ("a:x", None, 8, 2),
            ("a:x a:y a:z", None, 8, 2),
            ("a:x b:x", None, 8, 3),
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
        let failure =
            Failure::new("t", "exit code 1\nfirst\nsécond\nlast").about(About::Files(Vec::new()));
        assert_eq!(failure.listed(45), "\n  - t: exit code 1\n      sécond\n      last");
        assert_eq!(failure.listed(14), "\n  - t: exit code 1");
    }
}
