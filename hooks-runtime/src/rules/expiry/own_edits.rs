//! Credits an agent with its own edit of a rule. If it had the text before the edit, it has the text after it.
//!
//! Only a look before the call shows that nobody else has changed the file, so this has a step on each side.

use std::path::PathBuf;

use crate::base::problem::Result;
use crate::base::text;
use crate::project::rule_files::body;
use crate::protocol::call::{Call, Written};
use crate::protocol::event::{Received, ToolCall};
use crate::rules::catalogue::{Catalogue, LOADED, LoadedRule, RuleFile};
use crate::rules::memory::{OwnEdit, RuleProgress};
use crate::rules::tier2;
use crate::rules::unread::Unread;
use crate::session::context::HookContext;

/// Notes which rules the call is about to change, of those that the model has as they are now.
pub fn note_start(
    context: &HookContext<'_>,
    catalogue: &Catalogue,
    progress: &mut RuleProgress,
    call: &Call<'_>,
) -> Result<()> {
    if call.written.is_empty() && progress.own_edits.is_empty() {
        return Ok(());
    }
    // Without an id from the client, a call that was refused has the digest of the next one.
    let digest = context.call_digest(call.tool);
    progress.own_edits.retain(|edit| edit.call != digest);

    for file in known_as_they_are(context, catalogue, progress, call)? {
        let outcomes = if is_spelled_out(call) {
            None
        } else {
            let writes = call.written.iter().filter(|written| written.file.real == file.path);
            Some(outcomes_of(&file, writes))
        };
        progress.own_edits.push(OwnEdit { call: digest.clone(), file, outcomes });
    }
    Ok(())
}

pub fn note_end(
    context: &HookContext<'_>,
    progress: &mut RuleProgress,
    tool: &ToolCall<'_>,
    received: &Received<'_>,
) -> Result<()> {
    if progress.own_edits.is_empty() {
        return Ok(());
    }
    let digest = context.call_digest(tool);
    let edits: Vec<_> = progress.own_edits.extract_if(.., |edit| edit.call == digest).collect();
    if *received == Received::Failed {
        return Ok(());
    }

    for OwnEdit { file, outcomes, .. } in edits {
        let Some(now) = Unread::load(&file) else { continue };
        if outcomes.is_some_and(|outcomes| !outcomes.contains(&digest_of_words(&now.text))) {
            continue;
        }
        if let Some(version) = progress.versions.get_mut(&file.name) {
            *version = now.version();
        } else if let Some(mut loaded) = context.session.load::<Vec<LoadedRule>>(LOADED).found()
            && let Some(rule) = loaded.iter_mut().find(|rule| rule.file == file)
        {
            *rule = LoadedRule::as_it_is_now(file);
            context.session.save(LOADED, &loaded)?;
        }
    }
    Ok(())
}

/// The rules among the files that the call writes, if they have not changed since they reached the model.
fn known_as_they_are(
    context: &HookContext<'_>,
    catalogue: &Catalogue,
    progress: &RuleProgress,
    call: &Call<'_>,
) -> Result<Vec<RuleFile>> {
    let paths: Vec<&PathBuf> = call.written.iter().map(|written| &written.file.real).collect();
    let mut known = catalogue.tier1.clone();
    if paths.iter().any(|path| catalogue.tier2.may_hold(path)) {
        known.extend(tier2::load(context)?.into_iter().map(|rule| rule.file));
    }
    known.retain(|file| {
        paths.contains(&&file.path)
            && Unread::load(file)
                .is_some_and(|now| progress.versions.get(&file.name) == Some(&now.version()))
    });

    // What the client loaded is on record for the main agent, which does not see a subagent's edit.
    if catalogue.has_loaded_rules
        && !context.is_subagent()
        && let Some(loaded) = context.session.load::<Vec<LoadedRule>>(LOADED).found()
    {
        for rule in loaded {
            if paths.contains(&&rule.file.path)
                && !super::is_taken_over(&rule, catalogue)
                && !super::has_changed(&rule)
            {
                known.push(rule.file);
            }
        }
    }
    Ok(known)
}

/// Whether the call itself says what the change is, as an edit tool's does. `cp`, `git checkout` and a generator bring text that the model
/// has not seen.
fn is_spelled_out(call: &Call<'_>) -> bool {
    call.script
        .commands
        .iter()
        .all(|command| command.changes_nothing() || command.edits_by_own_text())
}

/// What the file holds afterwards if the text in the script is appended to it, or takes its place.
fn outcomes_of<'a>(file: &RuleFile, writes: impl Iterator<Item = &'a Written<'a>>) -> Vec<String> {
    let added: String = writes.map(Written::added).collect();
    let appended = body::text_at(&file.path) + &added;
    vec![digest_of_words(&appended), digest_of_words(&added)]
}

/// Shells differ in the line breaks that they add.
fn digest_of_words(text: &str) -> String {
    text::short_digest(text.split_whitespace().collect::<String>())
}
