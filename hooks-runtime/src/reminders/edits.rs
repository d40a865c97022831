//! What follows an edit: save reminders, and Rule Zero, which points out files that
//! overlap. None of these denies anything.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use super::ReminderMemory;
use crate::base::{files, text};
use crate::patterns::globs;
use crate::protocol::call::matches_on_disk;
use crate::protocol::verdict::Verdict;
use crate::session::context::HookContext;
use crate::settings::ConsolidatedFiles;

const SHORTEST_COMPARED_CHARS: usize = 50;
const HEADINGS_AS_KEYWORDS: usize = 10;
const HITS_FOR_OVERLAP: usize = 3;
const MOST_HITS_SHOWN: usize = 4;
/// Bounds the work after one edit in a folder of thousands of notes.
const MOST_FILES_COMPARED: usize = 200;

/// Counts one call of an edit tool. `every` is `edits.save_reminder_every`.
pub fn remind_to_save(every: u64, memory: &mut ReminderMemory, verdict: &mut Verdict) {
    memory.edit_count += 1;
    if every > 0 && memory.edit_count.is_multiple_of(every) {
        verdict.tell_model(format!(
            "SAVE REMINDER: {} edits this session. Write down your progress and decisions, so that they are not lost with this context.",
            memory.edit_count
        ));
    }
}

/// Points out text that seems to belong in a file which already covers its subject.
pub fn rule_zero(
    context: &HookContext<'_>,
    consolidated: &[ConsolidatedFiles],
    edited: &Path,
    memory: &mut ReminderMemory,
    verdict: &mut Verdict,
) {
    let reported = &mut memory.context.overlaps;
    let content = LazyCell::new(|| {
        lowercase_text(edited).filter(|text| text.chars().count() >= SHORTEST_COMPARED_CHARS)
    });
    let candidates = consolidated.iter().flat_map(|group| {
        let folder =
            if group.from_root { &context.project.root } else { edited.parent().unwrap_or(edited) };
        files_of(group, folder).map(move |other| (group, other))
    });
    let others = candidates.filter(|(_, other)| other != edited);

    for (group, other) in others.take(MOST_FILES_COMPARED) {
        let Some(content) = content.as_ref() else { return };
        let pair = pair_id(edited, &other);
        if reported.contains(&pair) {
            continue;
        }
        let Some(existing) = lowercase_text(&other) else { continue };

        let hits = shared_keywords(&group.keywords, &existing, content);
        if hits.len() >= HITS_FOR_OVERLAP {
            reported.insert(pair);
            verdict.tell_model(format!(
                "RULE ZERO: {} overlaps with {} ({}). If they cover one subject, keep it in one file.",
                context.project.display(edited),
                context.project.display(&other),
                hits[..hits.len().min(MOST_HITS_SHOWN)].join(", "),
            ));
        }
    }
}

/// The canonical paths of what the group's glob names, starting from `folder`.
fn files_of(group: &ConsolidatedFiles, folder: &Path) -> impl Iterator<Item = PathBuf> {
    let alternatives = globs::alternatives(&group.glob).unwrap_or_else(|| vec![group.glob.clone()]);
    alternatives
        .into_iter()
        .flat_map(|glob| {
            matches_on_disk(folder, globs::with_slashes(&glob).trim_start_matches('/'))
        })
        .map(|path| files::canonical(&path))
}

/// It is the same whichever of the two files was edited.
fn pair_id(one: &Path, other: &Path) -> String {
    let mut digests = [text::path_digest(one), text::path_digest(other)];
    digests.sort();
    digests.concat()
}

/// What cannot be read as text overlaps with nothing.
fn lowercase_text(path: &Path) -> Option<String> {
    let Ok(Some(text)) = files::read_text(path) else { return None };
    Some(text.to_lowercase())
}

/// The configured keywords and the headings of `existing` that occur in `edited`. Both texts must
/// already be in lower case.
fn shared_keywords(configured: &[String], existing: &str, edited: &str) -> Vec<String> {
    let headings = existing
        .lines()
        .filter_map(|line| line.strip_prefix("# ").or_else(|| line.strip_prefix("## ")));
    let keywords = configured.iter().map(String::as_str).chain(headings.take(HEADINGS_AS_KEYWORDS));
    let mut hits = Vec::new();
    for keyword in keywords.map(|keyword| keyword.trim().to_lowercase()) {
        if !keyword.is_empty() && !hits.contains(&keyword) && edited.contains(&keyword) {
            hits.push(keyword);
        }
    }
    hits
}
