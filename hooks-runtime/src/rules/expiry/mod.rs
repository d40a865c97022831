//! Makes a rule due again when what the model has of it is out of date or gone.

pub mod own_edits;

use std::ffi::OsStr;
use std::path::Path;

use super::catalogue::{Catalogue, LOADED, LoadedRule, RuleFile, Tier2Rule};
use super::memory::{RuleMemory, RuleProgress};
use super::unread::Unread;
use super::{parcel, tier2};
use crate::base::files::Stamp;
use crate::base::problem::Result;
use crate::base::text;
use crate::protocol::verdict::Verdict;
use crate::session::context::HookContext;
use crate::session::state::TranscriptPosition;

/// `changed` are the names that [`take_over_changed`] gave.
pub fn revoke_changed(
    context: &HookContext<'_>,
    catalogue: &Catalogue,
    mut changed: Vec<String>,
    progress: &mut RuleProgress,
    verdict: &mut Verdict,
) -> Result<()> {
    // A call that was refused or interrupted has left its note.
    progress.own_edits.clear();
    for Tier2Rule { file, text } in received(context, catalogue, progress)? {
        let now = match text {
            Some(text) => Some(Unread { file, text }),
            None => Unread::load(&file),
        };
        if let Some(now) = now
            && progress
                .versions
                .get(&now.file.name)
                .is_some_and(|received| *received != now.version())
        {
            changed.push(now.file.name);
        }
    }

    for name in &changed {
        progress.revoke(name);
    }
    if !changed.is_empty() {
        let names = text::some_of(&changed, 10);
        verdict.tell_model(format!(
            "RULES CHANGED: what you were given earlier of {names} is out of date."
        ));
    }
    Ok(())
}

/// Moves to tier 1 the rules that have changed since the client loaded them, and returns their names.
pub fn take_over_changed(context: &HookContext<'_>, catalogue: &mut Catalogue) -> Vec<String> {
    let mut names = Vec::new();
    if !catalogue.has_loaded_rules {
        return names;
    }
    let Some(loaded) = context.session.load::<Vec<LoadedRule>>(LOADED).found() else {
        return names;
    };
    for rule in loaded {
        if !is_taken_over(&rule, catalogue) && has_changed(&rule) {
            names.push(rule.file.name.clone());
            catalogue.tier1.push(rule.file);
        }
    }
    names
}

fn is_taken_over(rule: &LoadedRule, catalogue: &Catalogue) -> bool {
    catalogue.tier1.iter().any(|taken| taken.name == rule.file.name)
}

fn has_changed(rule: &LoadedRule) -> bool {
    Stamp::at(&rule.file.path) != rule.stamp
        && rule.file.path.is_file()
        && LoadedRule::as_it_is_now(rule.file.clone()).version != rule.version
}

/// A transcript shows a rewind only once the next turn is under way, so this looks at each turn's first
/// tool call. A rule is taken to be lost if the abandoned records name it.
/// Returns whether any was.
pub fn revoke_rewound(
    context: &HookContext<'_>,
    catalogue: &Catalogue,
    memory: &mut RuleMemory,
    position: &mut Option<TranscriptPosition>,
) -> Result<bool> {
    let Some(find_rewinds) = context.capabilities.rewinds_in_transcript else { return Ok(false) };
    let Some(path) = context.origin.transcript else { return Ok(false) };
    if context.is_subagent() || memory.has_searched_transcript {
        return Ok(false);
    }
    memory.has_searched_transcript = true;
    let scanned_bytes =
        position.as_ref().filter(|known| known.path == path).map_or(0, |known| known.scanned_bytes);
    let rewinds = find_rewinds(&context.origin, scanned_bytes);
    *position =
        Some(TranscriptPosition { path: path.to_owned(), scanned_bytes: rewinds.scanned_bytes });
    if rewinds.abandoned.is_empty() {
        return Ok(false);
    }
    let mut has_lost_any = false;
    for Tier2Rule { file, .. } in received(context, catalogue, &memory.main_agent)? {
        if signs_of(&file)
            .iter()
            .any(|sign| memchr::memmem::find(&rewinds.abandoned, sign.as_bytes()).is_some())
        {
            memory.main_agent.revoke(&file.name);
            has_lost_any = true;
        }
    }
    Ok(has_lost_any)
}

/// The texts by which a transcript's record can name the rule.
fn signs_of(rule: &RuleFile) -> Vec<String> {
    let mut signs = vec![parcel::heading(&rule.name), rule.path.display().to_string()];
    // The name of an imported rule is that of a file too, and can be that of a link to its own.
    for path in [&rule.path, Path::new(&rule.name)] {
        if let Some(name) = path.file_name().map(OsStr::to_string_lossy)
            && name.contains('.')
        {
            signs.push(name.into_owned());
        }
    }
    signs
}

/// The rules of both tiers that the model has received.
fn received(
    context: &HookContext<'_>,
    catalogue: &Catalogue,
    progress: &RuleProgress,
) -> Result<Vec<Tier2Rule>> {
    let names = &progress.completed_reads;
    let mut rules: Vec<_> = catalogue
        .tier1
        .iter()
        .filter(|file| names.contains(&file.name))
        .map(|file| Tier2Rule { file: file.clone(), text: None })
        .collect();
    if rules.len() < names.len() && !catalogue.tier2.is_empty() {
        rules.extend(
            tier2::load(context)?.into_iter().filter(|rule| names.contains(&rule.file.name)),
        );
    }
    Ok(rules)
}
