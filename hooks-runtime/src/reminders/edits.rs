//! What follows an edit: save reminders, and Rule Zero, which points out files that
//! overlap. None of these denies anything.

use std::path::Path;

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
/// Bounds the work after one edit in a folder of thousands of notes.
const MOST_FILES_COMPARED: usize = 200;

/// Counts one call of an edit tool. `every` is `edits.save_reminder_every`.
pub fn remind_to_save(every: u64, memory: &mut ReminderMemory, verdict: &mut Verdict) {
    memory.edit_count += 1;
    if every > 0 && memory.edit_count.is_multiple_of(every) {
        verdict.tell_model(format!(
            "SAVE REMINDER: {} edits this session. Note your progress and decisions where they outlast this context.",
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
    let lowered = |path: &Path| Some(files::read_text(path).ok()??.to_lowercase());
    let candidates = consolidated.iter().flat_map(|group| {
        let folder =
            if group.from_root { &context.project.root } else { edited.parent().unwrap_or(edited) };
        let expanded = globs::alternatives(&group.glob).unwrap_or_else(|| vec![group.glob.clone()]);
        let found = expanded.into_iter().map(|glob| globs::with_slashes(&glob));
        let found = found.flat_map(|glob| matches_on_disk(folder, glob.trim_start_matches('/')));
        found.map(move |other| (group, files::canonical(&other)))
    });
    let content = std::cell::LazyCell::new(|| {
        lowered(edited).filter(|text| text.chars().count() >= SHORTEST_COMPARED_CHARS)
    });
    for (group, other) in candidates.filter(|(_, other)| other != edited).take(MOST_FILES_COMPARED)
    {
        let mut pair = [edited, &other].map(text::path_digest);
        pair.sort();
        let pair = pair.concat();
        let Some(content) = content.as_ref() else { return };
        let Some(existing) =
            Some(&other).filter(|_| !reported.contains(&pair)).and_then(|other| lowered(other))
        else {
            continue;
        };
        let hits = shared_keywords(&group.keywords, &existing, content);
        if hits.len() >= HITS_FOR_OVERLAP {
            reported.insert(pair);
            verdict.tell_model(format!(
                "RULE ZERO: {} overlaps with {} ({}). If they cover one subject, keep it in one file.",
                context.project.display(edited),
                context.project.display(&other),
                hits[..hits.len().min(4)].join(", "),
            ));
        }
    }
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
