//! Rule files as they are on disk now, and how messages list them.

use std::path::Path;

use super::catalogue::{Catalogue, RuleFile};
use super::memory::{Lifetime, RuleProgress};
use crate::base::problem::Problem;
use crate::base::{files, limits, text};
use crate::protocol::capabilities::Capabilities;
use crate::protocol::verdict::Verdict;

/// The size at which a list of files is cut short. It leaves room for the rest of the message
/// within the 10,000 characters of added context that an agent passes on.
const LIST_BYTES: usize = 4_000;

#[derive(Debug, Clone)]
pub struct Unread {
    pub file: RuleFile,
    pub text: String,
}

impl Unread {
    /// Reads the rule's file. Returns `None` if it is gone or unreadable, since such a file must
    /// not keep a gate locked.
    pub fn load(file: &RuleFile) -> Option<Self> {
        Some(Self { file: file.clone(), text: text_of(&file.path)? })
    }

    /// It differs when the rule has changed, or when its name now stands for another.
    pub fn version(&self) -> String {
        if self.file.is_regenerated {
            text::short_digest(&self.file.name)
        } else {
            text::short_digest(&self.text)
        }
    }

    /// Notes that all of the rule has reached the model.
    pub fn credit(&self, progress: &mut RuleProgress, lifetime: Lifetime) {
        let name = &self.file.name;
        progress.complete(name);
        progress.versions.insert(name.clone(), self.version());
        if lifetime == Lifetime::UntilResume {
            progress.lost_at_resume.insert(name.clone());
        }
    }

    /// The numbers of the first and last non-blank lines that the model has not received, counted
    /// from 1.
    pub fn missing_lines(&self, progress: &RuleProgress) -> Option<(usize, usize)> {
        let pages = progress.pages.get(&self.file.name);
        let mut missing = (1..)
            .zip(self.text.lines())
            .filter(|(_, line)| !line.trim().is_empty())
            .map(|(number, _)| number)
            .filter(|number| !pages.is_some_and(|pages| pages.contains(*number)));
        let first = missing.next()?;
        Some((first, missing.last().unwrap_or(first)))
    }
}

fn text_of(path: &Path) -> Option<String> {
    let bytes = files::read_bytes(path, limits::FILE_BYTES).ok()??;
    // Agents show an invalid byte as a replacement character, so decoding it the same way keeps the
    // texts comparable.
    let text = match files::utf16_units(&bytes) {
        Some(units) => String::from_utf16_lossy(&units),
        None => String::from_utf8_lossy(&bytes).into_owned(),
    };
    Some(text.trim_start_matches('\u{feff}').to_owned())
}

/// The tier 1 rules that are still unread. Once none is left, tier 1 is marked complete, and the
/// result stays empty until the next session start.
pub fn unread_tier1(catalogue: &Catalogue, progress: &mut RuleProgress) -> Vec<Unread> {
    if progress.tier1_complete {
        return Vec::new();
    }
    let files =
        catalogue.tier1.iter().filter(|file| !progress.completed_reads.contains(&file.name));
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

/// The instruction to read the rule files, worded for the way this agent reads.
pub fn how_to_read(capabilities: &Capabilities) -> &'static str {
    if capabilities.reads_through_shell {
        "Read each file in full, with one `cat` per call"
    } else {
        "Read each file in full"
    }
}

/// Lists the files one per line, with a note under any that is too large for one read or was only
/// partly received.
pub fn list(rules: &[Unread], progress: &RuleProgress, capabilities: &Capabilities) -> String {
    let mut list = String::new();
    for (position, rule) in rules.iter().enumerate() {
        if list.len() > LIST_BYTES {
            list += &format!("\n  and {} more, listed once these are read", rules.len() - position);
            break;
        }
        let lines = rule.text.lines().count();
        let size = text::counted(lines, "line");
        list += &format!("\n  - {} ({size}, {})", rule.file.path.display(), rule.file.name);

        let limit = &capabilities.read_limit;
        if rule.text.len() as u64 > limit.bytes || lines > limit.lines {
            list += &format!("\n    Too large for one read: read it {}.", limit.advice);
        }
        if progress.pages.contains_key(&rule.file.name)
            && let Some((first, last)) = rule.missing_lines(progress)
        {
            list += &format!("\n    Part of it has not reached you: read lines {first}-{last}.");
        }
    }
    list
}
