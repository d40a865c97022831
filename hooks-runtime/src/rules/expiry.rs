//! Makes a rule due again when what the model has of it is out of date or gone.

use std::path::Path;

use super::unread::Unread;
use super::{parcel, tier2};
use crate::base::problem::Result;
use crate::base::{files, text};
use crate::hook::manifest::{LOADED, LoadedRule, Manifest, Tier2Rule};
use crate::protocol::verdict::Verdict;
use crate::session::MANIFEST;
use crate::session::context::HookContext;
use crate::session::state::{RuleProgress, State, TranscriptPosition};

pub fn revoke_changed(
    context: &HookContext<'_>,
    manifest: &mut Manifest,
    progress: &mut RuleProgress,
    verdict: &mut Verdict,
) -> Result<()> {
    let mut changed = take_over_changed(context, manifest)?;
    for Tier2Rule { file, text } in received(context, manifest, progress)? {
        let name = file.name.clone();
        let now =
            text.map(|text| Unread { file: file.clone(), text }).or_else(|| Unread::load(&file));
        if now.zip(progress.versions.get(&name)).is_some_and(|(now, then)| now.version() != *then) {
            changed.push(name);
        }
    }
    changed.iter().for_each(|name| progress.revoke(name));
    if !changed.is_empty() {
        let names = text::some_of(&changed, 10);
        verdict.tell_model(format!(
            "RULES CHANGED: what you were given earlier of {names} is out of date."
        ));
    }
    Ok(())
}

/// Moves to tier 1 the rules that have changed since the client loaded them, and returns their names.
fn take_over_changed(context: &HookContext<'_>, manifest: &mut Manifest) -> Result<Vec<String>> {
    let loaded =
        manifest.has_loaded_rules.then(|| context.session.load::<Vec<LoadedRule>>(LOADED).found());
    let has_changed = |rule: &LoadedRule| {
        files::stamp(&rule.file.path) != rule.stamp
            && rule.file.path.is_file()
            && manifest.tier1.iter().all(|taken| taken.name != rule.file.name)
            && LoadedRule::as_it_is_now(rule.file.clone()).version != rule.version
    };
    let changed = Vec::from_iter(
        loaded.flatten().into_iter().flatten().filter(has_changed).map(|it| it.file),
    );
    if !changed.is_empty() {
        manifest.tier1.extend_from_slice(&changed);
        context.session.save(MANIFEST, manifest)?;
    }
    Ok(changed.into_iter().map(|file| file.name).collect())
}

/// A transcript shows a rewind only once the next turn is under way, so this looks at each turn's first
/// tool call. A rule is taken to be lost if the abandoned records name it.
pub fn revoke_rewound(
    context: &HookContext<'_>,
    manifest: &Manifest,
    state: &mut State,
) -> Result<()> {
    let (Some(find), Some(path)) =
        (context.capabilities.rewinds_in_transcript, context.origin.transcript)
    else {
        return Ok(());
    };
    if context.is_subagent() || std::mem::replace(&mut state.turn.knows_its_history, true) {
        return Ok(());
    }
    let known = state.transcript.as_ref().filter(|known| known.path == path);
    let rewinds = find(&context.origin, known.map_or(0, |known| known.scanned_bytes));
    state.transcript =
        Some(TranscriptPosition { path: path.to_owned(), scanned_bytes: rewinds.scanned_bytes });
    if rewinds.abandoned.is_empty() {
        return Ok(());
    }
    let progress = &mut state.context.progress;
    for Tier2Rule { file, .. } in received(context, manifest, progress)? {
        let file_names =
            [&file.path, Path::new(&file.name)].map(|it| it.file_name().unwrap_or_default());
        // The name of an imported rule is that of a file too, and can be that of a link to its own.
        let file_names = file_names
            .iter()
            .map(|it| it.to_string_lossy().into_owned())
            .filter(|it| it.contains('.'));
        let is_named =
            |sign: String| memchr::memmem::find(&rewinds.abandoned, sign.as_bytes()).is_some();
        if file_names
            .chain([parcel::heading(&file.name), file.path.display().to_string()])
            .any(is_named)
        {
            progress.revoke(&file.name);
            state.context.ledger_explained = false;
        }
    }
    Ok(())
}

/// The rules of both tiers that the model has received.
fn received(
    context: &HookContext<'_>,
    manifest: &Manifest,
    progress: &RuleProgress,
) -> Result<Vec<Tier2Rule>> {
    let is_received = |rule: &Tier2Rule| progress.completed_reads.contains(&rule.file.name);
    let tier1 = manifest.tier1.iter().map(|file| Tier2Rule { file: file.clone(), text: None });
    let mut rules = Vec::from_iter(tier1.filter(is_received));
    if rules.len() < progress.completed_reads.len() && !manifest.tier2.is_empty() {
        rules.extend(tier2::load(context)?.into_iter().filter(is_received));
    }
    Ok(rules)
}
