//! A plan as a diff from the present to the point.

use std::time::Duration;

use similar::TextDiff;

use super::Restorer;
use super::plan::{Action, Goal, Step};
use crate::base::limits::FILE_BYTES;
use crate::base::{files, text};

const NO_FILE: &str = "/dev/null";
const DIFF_TIME: Duration = Duration::from_secs(1);

impl Restorer<'_> {
    pub fn diff_of(&self, step: &Step) -> String {
        let name = text::printable(&step.name);
        let old_name = if step.action == Action::BringBack { NO_FILE } else { &name };
        let new_name = if step.action == Action::Delete { NO_FILE } else { &name };
        let header = format!("--- {old_name}\n+++ {new_name}\n");
        if (self.is_guarded)(&step.path) {
            return header + "(not shown, because a `read` guard covers it)\n";
        }

        let (Some(old), Some(new)) = (present_text(step), self.goal_text(&step.goal)) else {
            return header + "(not shown, because it is binary or too large)\n";
        };
        if old == new {
            return header + "(no line differs)\n";
        }
        let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&old, &new);
        format!("{header}{}", diff.unified_diff())
    }

    /// `None` for what cannot be shown. The diff then says so.
    fn goal_text(&self, goal: &Goal) -> Option<String> {
        match goal {
            Goal::Nothing | Goal::Folder => Some(String::new()),
            Goal::Link(target) => Some(link_line(target)),
            Goal::FromGit { source, .. } => as_text(files::read_bytes(source, FILE_BYTES).ok()??),
            Goal::Copy { sha256, .. } => as_text(self.store.bytes_of(sha256).ok()?),
        }
    }
}

fn present_text(step: &Step) -> Option<String> {
    if step.action == Action::BringBack {
        return Some(String::new());
    }
    match step.path.read_link() {
        Ok(target) => Some(link_line(&target.to_string_lossy())),
        Err(_) if step.path.is_dir() => Some(String::new()),
        Err(_) => as_text(files::read_bytes(&step.path, FILE_BYTES).ok()??),
    }
}

fn link_line(target: &str) -> String {
    format!("link to {target}\n")
}

fn as_text(bytes: Vec<u8>) -> Option<String> {
    String::from_utf8(bytes)
        .ok()
        .filter(|text| text.len() as u64 <= FILE_BYTES && !text.contains('\0'))
}
