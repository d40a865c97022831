//! Finds at a stop the tier 2 rules that no tool call triggered, as when a script wrote their files.

use std::collections::BTreeSet;

use super::catalogue::Catalogue;
use super::memory::{RuleMemory, RuleProgress};
use super::{tier2, unread};
use crate::base::problem::Result;
use crate::base::text;
use crate::checks::Objection;
use crate::session::context::HookContext;
use crate::session::turn::TurnDiff;
use crate::settings::{CheckId, Source};
use crate::worktree::Worktree;

const MOST_NAMED: usize = 10;

/// Objects to a rule that nobody has read, though files in its `paths` have changed. `place` names the checkout.
pub fn unread_rules(
    context: &HookContext<'_>,
    catalogue: &Catalogue,
    memory: &RuleMemory,
    turn: &TurnDiff,
    worktree: &Worktree<'_>,
    place: &str,
) -> Result<Option<Objection>> {
    if !catalogue.tier2.has_globs() {
        return Ok(None);
    }
    let files =
        turn.written_by_commands(worktree, |file| !unread_for(catalogue, memory, file).is_empty());
    let names: BTreeSet<_> =
        files.iter().flat_map(|file| unread_for(catalogue, memory, file)).collect();
    let rules = tier2::unread_among(context, &mut RuleProgress::default(), &names)?;
    if rules.is_empty() {
        return Ok(None);
    }
    let detail = format!(
        "this turn changed {}. {}, and make sure that your changes keep to them:{}",
        text::some_of(&files, MOST_NAMED),
        unread::how_to_read(context.capabilities),
        unread::list(&rules, &memory.main_agent, context.capabilities),
    );
    Ok(Some(Objection::new(CheckId::new(Source::Rule, "unread rules").qualified(place), detail)))
}

fn unread_for<'c>(catalogue: &'c Catalogue, memory: &RuleMemory, file: &str) -> Vec<&'c str> {
    let mut names = catalogue.tier2.covering(file);
    names.retain(|name| !memory.has_anyone_read(name));
    names
}
