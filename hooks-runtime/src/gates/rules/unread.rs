//! Rule files as they are on disk now, and how messages list them.

use std::fmt::Write;
use std::path::Path;

use crate::base::problem::Problem;
use crate::base::{files, limits, text};
use crate::protocol::capabilities::Capabilities;
use crate::protocol::verdict::Verdict;
use crate::session::manifest::{Manifest, RuleFile};
use crate::session::state::RuleProgress;

/// Leaves room in an agent's 10,000 characters for what surrounds a list.
const LIST_BYTES: usize = 4_000;

#[derive(Debug, Clone)]
pub struct Unread {
    pub file: RuleFile,
    pub text: String,
}

impl Unread {
    /// `None` for a file that is gone or unreadable, which must not hold a gate shut.
    pub fn load(file: &RuleFile) -> Option<Self> {
        Some(Self { file: file.clone(), text: text_of(&file.path)? })
    }

    /// The first and last line, counted from 1, of those that hold text and were not received.
    pub fn missing_lines(&self, progress: &RuleProgress) -> Option<(usize, usize)> {
        let pages = progress.pages.get(&self.file.name);
        let is_missing = |(number, line): &(usize, &str)| {
            !line.trim().is_empty() && !pages.is_some_and(|pages| pages.contains(*number))
        };
        let mut missing = (1..).zip(self.text.lines()).filter(is_missing).map(|(number, _)| number);
        let first = missing.next()?;
        Some((first, missing.last().unwrap_or(first)))
    }
}

fn text_of(path: &Path) -> Option<String> {
    let bytes = files::read_bytes(path, limits::FILE_BYTES).ok()??;
    // Agents show a stray byte as a replacement character, and so do we.
    let text = files::utf16_units(&bytes).map_or_else(
        || String::from_utf8_lossy(&bytes).into_owned(),
        |units| String::from_utf16_lossy(&units),
    );
    Some(text.trim_start_matches('\u{feff}').to_owned())
}

/// Once this is empty it stays so until the next start.
pub fn unread_tier1(manifest: &Manifest, progress: &mut RuleProgress) -> Vec<Unread> {
    if progress.tier1_complete {
        return Vec::new();
    }
    let files = manifest.tier1.iter().filter(|file| !progress.completed_reads.contains(&file.name));
    let unread: Vec<_> = files.clone().filter_map(Unread::load).collect();
    if unread.is_empty() {
        progress.unreadable.extend(files.map(|file| file.path.clone()));
        progress.tier1_complete = true;
    }
    unread
}

pub fn report_unreadable(progress: &mut RuleProgress, verdict: &mut Verdict) {
    for path in progress.unreadable.drain(..) {
        let cause = "this rule can no longer be read, so the agent goes on without it";
        verdict.warn(Problem::in_file(
            &path,
            cause,
            "Restore the file, then have the agent read it.",
        ));
    }
}

pub fn names(rules: &[Unread]) -> String {
    let mut names: Vec<_> = rules.iter().map(|rule| rule.file.name.as_str()).collect();
    names.sort_unstable();
    text::cut(&names.join(", "), LIST_BYTES / 4)
}

/// The verb for this agent, completing "… in full".
pub fn how_to_read(capabilities: &Capabilities) -> &'static str {
    if capabilities.reads_through_shell {
        "Read each file in full, with one `cat` per call"
    } else {
        "Read each file in full"
    }
}

/// One line per file, each with what is special about reading it on this agent.
pub fn list(rules: &[Unread], progress: &RuleProgress, capabilities: &Capabilities) -> String {
    let mut list = String::new();
    for (position, rule) in rules.iter().enumerate() {
        if list.len() > LIST_BYTES {
            let _ =
                write!(list, "\n  and {} more, listed once these are read", rules.len() - position);
            break;
        }
        let lines = rule.text.lines().count();
        let _ =
            write!(list, "\n  - {} ({lines} lines, {})", rule.file.path.display(), rule.file.name);
        let limit = &capabilities.read_limit;
        if rule.text.len() as u64 > limit.bytes || lines > limit.lines {
            let _ = write!(list, "\n    Too large for one read: read it {}.", limit.advice);
        }
        if let Some((first, last)) =
            rule.missing_lines(progress).filter(|_| progress.pages.contains_key(&rule.file.name))
        {
            let _ =
                write!(list, "\n    Part of it has not reached you: read lines {first}-{last}.");
        }
    }
    list
}
