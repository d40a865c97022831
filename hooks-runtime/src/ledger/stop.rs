//! Judges the acceptance criteria at a stop: by their receipts, and by the model's final reply.

use std::collections::BTreeMap;
use std::path::Path;

use super::Ledger;
use super::completion::{self, Review};
use super::criteria::{Criterion, CriterionState};
use super::memory::LedgerMemory;
use super::proof_links::StateOf;
use crate::base::problem::Result;
use crate::base::text;
use crate::checks::{About, Objection};
use crate::protocol::verdict::Verdict;
use crate::session::context::HookContext;
use crate::settings::{CheckId, Source};

const MOST_CRITERIA_NAMED: usize = 12;
const MOST_WITHDRAWALS_NAMED: usize = 5;
const WITHDRAWAL_CHARS: usize = 120;

pub struct CriteriaAtStop<'a> {
    pub context: &'a HookContext<'a>,
    pub memory: &'a LedgerMemory,
    /// The model's final reply, if the payload carries it.
    pub reply: Option<&'a str>,
    /// The config requires a completion check.
    pub is_required: bool,
    pub changed_files: bool,
    pub state_of: StateOf<'a>,
}

pub struct Completion {
    reply: String,
    criteria: Vec<Criterion>,
    review: Review,
    ending: Ending,
    session_flags: String,
    /// The agent is sent back to give a completion block. That happens once in a turn, since it may
    /// have good reason to give none.
    asks_for_block: bool,
    proven_earlier: BTreeMap<String, i64>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Ending {
    /// The config requires a completion check.
    is_required: bool,
    changed_files: bool,
    /// The reply only shows the format of a block, and claims nothing.
    is_sample: bool,
    /// The reply asks the user something, so the work may not be meant as finished.
    is_question: bool,
    /// In this turn, the agent was already asked for a block.
    was_asked: bool,
}

impl Ending {
    fn asks_for_block(self, review: &Review, criteria: &[Criterion]) -> bool {
        self.is_required
            && self.changed_files
            && !(self.was_asked || self.is_question)
            && *review == Review::NoBlock
            && criteria.iter().any(Criterion::needs_claim)
    }

    fn refusal(self, review: &Review) -> Option<&str> {
        match review {
            Review::Refused(why) if self.changed_files || !self.is_sample => Some(why),
            _ => None,
        }
    }
}

impl Completion {
    /// `None` for a turn that changed nothing, claims nothing and proved nothing.
    pub fn judge(stop: &CriteriaAtStop<'_>) -> Result<Option<Self>> {
        let CriteriaAtStop { context, memory, is_required, changed_files, .. } = *stop;
        let ledger = Ledger::of(context.session);
        let reply = stop.reply();
        let has_block = is_required && completion::digest_of(&reply).is_some();
        if !changed_files && !has_block && !has_unjudged_link(&ledger, memory) {
            return Ok(None);
        }

        let criteria = ledger.judged_criteria(stop.state_of)?;
        let review =
            if has_block { completion::review(&reply, &criteria) } else { Review::NoBlock };
        let ending = Ending {
            is_required,
            changed_files,
            is_sample: completion::is_sample(&reply),
            is_question: ends_in_question(&reply),
            was_asked: memory.has_asked_for_block,
        };
        let asks_for_block = ending.asks_for_block(&review, &criteria);
        let session_flags = needed_session_flags(context);
        let proven_earlier = memory.proven_earlier.clone();
        Ok(Some(Self {
            reply,
            criteria,
            review,
            ending,
            session_flags,
            asks_for_block,
            proven_earlier,
        }))
    }

    pub fn objections(&self) -> Vec<Objection> {
        let mut objections = Vec::new();
        for criterion in self.criteria.iter().filter(|criterion| !self.is_settled(criterion)) {
            if let Some(detail) = self.review.objection_to(criterion, &self.session_flags) {
                let id = CheckId::new(Source::Criterion, &criterion.id)
                    .qualified(&format!(" ({})", criterion.state));
                objections.push(Objection::new(id, detail).about(About::ALL_FILES));
            }
        }
        if let Some(why) = self.ending.refusal(&self.review) {
            objections.push(Objection::new(
                CheckId::new(Source::Completion, "Completion check refused"),
                why,
            ));
        }
        if self.asks_for_block {
            let open: Vec<_> =
                self.criteria.iter().filter(|criterion| criterion.needs_claim()).cloned().collect();
            let request = completion::request(&open, &self.session_flags);
            objections.push(Objection::new(
                CheckId::new(Source::Completion, "Completion check"),
                request,
            ));
        }
        objections
    }

    /// A criterion of an earlier turn goes stale with every edit. The proofs object if its tests now fail.
    fn is_settled(&self, criterion: &Criterion) -> bool {
        criterion.state == CriterionState::Stale
            && self.proven_earlier.get(&criterion.id) == Some(&link_time(criterion))
    }

    /// A blocked stop makes the model write a new reply, and the user may see only that one.
    pub fn reminder(&self) -> Option<&'static str> {
        if matches!(&self.review, Review::Accepted { met, .. } if !met.is_empty()) {
            Some("Your completion check was not recorded. Give it again when you finish.")
        } else if self.ending.is_question {
            Some("If you still need an answer from the user, end with your question again.")
        } else {
            None
        }
    }

    pub fn record(&self, ledger: &Ledger, all_is_well: bool) -> Result<()> {
        ledger.record_review(&self.reply, &self.criteria, &self.review, all_is_well)
    }

    pub fn note_block(&self, memory: &mut LedgerMemory) {
        memory.has_asked_for_block |= self.asks_for_block;
    }

    pub fn note_end(&self, memory: &mut LedgerMemory) {
        memory.links_judged_until = memory.links_judged_until.max(newest_link_time(&self.criteria));
        for criterion in
            self.criteria.iter().filter(|criterion| criterion.state == CriterionState::Proven)
        {
            memory.proven_earlier.insert(criterion.id.clone(), link_time(criterion));
        }
    }

    /// What the user is told of each criterion. One that an earlier turn attested is not repeated.
    pub fn results(&self, all_is_well: bool) -> Vec<String> {
        let mut results: Vec<_> = self
            .criteria
            .iter()
            .filter_map(|criterion| self.result_of(criterion, all_is_well))
            .collect();
        if results.len() > MOST_CRITERIA_NAMED {
            results.truncate(MOST_CRITERIA_NAMED);
            results.push("`ghost-runtime status` has the other criteria".to_owned());
        }
        results
    }

    fn result_of(&self, criterion: &Criterion, all_is_well: bool) -> Option<String> {
        let id = &criterion.id;
        let state = self.review.state_of(criterion, all_is_well);
        match state {
            CriterionState::Proven => Some(format!("{id} proven by `{}`", criterion.command()?)),
            CriterionState::Stale => Some(format!(
                "{id} stale (`{}` has not run on the current files)",
                criterion.command()?
            )),
            CriterionState::Failed => Some(format!("{id} failed (`{}`)", criterion.command()?)),
            CriterionState::Attested if self.review.attests(criterion) => {
                Some(format!("{id} on the agent's word"))
            }
            CriterionState::Open if self.ending.is_required && criterion.admitted => {
                Some(format!("{id} open"))
            }
            CriterionState::Attested | CriterionState::Open => None,
        }
    }
}

impl CriteriaAtStop<'_> {
    /// A reply that is nowhere to be found claims nothing.
    fn reply(&self) -> String {
        match (self.reply, self.context.capabilities.reply_in_transcript) {
            (Some(reply), _) => reply.to_owned(),
            (None, Some(find)) => find(&self.context.origin).unwrap_or_default(),
            (None, None) => String::new(),
        }
    }
}

/// Tells the user what the agent has taken out of the ledger since they were last told. They may well have asked for
/// that, so nothing is blocked.
pub fn tell_of_withdrawals(ledger: &Ledger, memory: &mut LedgerMemory, verdict: &mut Verdict) {
    // Each prompt reports a ledger that cannot be read.
    let Ok(withdrawals) = ledger.withdrawals() else { return };
    let new: Vec<_> = withdrawals
        .iter()
        .skip(memory.told_withdrawals)
        .map(|withdrawn| format!("\"{}\"", text::shortened(withdrawn, WITHDRAWAL_CHARS)))
        .collect();
    memory.told_withdrawals = withdrawals.len();
    if !new.is_empty() {
        verdict.tell_user(format!(
            "this turn withdrew {}",
            text::some_of(&new, MOST_WITHDRAWALS_NAMED)
        ));
    }
}

/// The definitions of the proofs that criteria rest on in the checkout at `root`.
pub fn linked_proofs(ledger: &Ledger, root: &Path) -> Vec<String> {
    // `Completion::judge` reports a ledger that cannot be read.
    let Ok(criteria) = ledger.criteria() else { return Vec::new() };
    criteria
        .into_iter()
        .flat_map(|criterion| criterion.proof_links)
        .filter(|link| link.checkout == root)
        .map(|link| link.part_of.unwrap_or(link.definition))
        .collect()
}

/// Whether a proof was linked to a criterion since a stop last went through.
fn has_unjudged_link(ledger: &Ledger, memory: &LedgerMemory) -> bool {
    // A ledger that cannot be read is no reason to trouble a turn that did nothing.
    ledger.criteria().is_ok_and(|criteria| newest_link_time(&criteria) > memory.links_judged_until)
}

fn newest_link_time(criteria: &[Criterion]) -> i64 {
    criteria.iter().map(link_time).max().unwrap_or(0)
}

fn link_time(criterion: &Criterion) -> i64 {
    criterion.proof_links.iter().map(|link| link.linked_at).max().unwrap_or(0)
}

/// Most agents name the session in their shell, which keeps a command short.
fn needed_session_flags(context: &HookContext<'_>) -> String {
    let flags = context.session_flags();
    if context.capabilities.shell_session_variable.is_some() && !flags.contains(" --root ") {
        String::new()
    } else {
        flags
    }
}

/// Whether the reply's last paragraph asks something. A list after it, of the choices, may follow.
fn ends_in_question(reply: &str) -> bool {
    let mut is_in_paragraph = false;
    for line in reply.trim_end().lines().rev() {
        let is_blank = line.trim().is_empty();
        if line.starts_with("```") || (is_blank && is_in_paragraph) {
            return false;
        }
        if has_question(line) {
            return true;
        }
        if !is_blank && !is_list_item(line) {
            is_in_paragraph = true;
        }
    }
    false
}

fn is_list_item(line: &str) -> bool {
    let line = line.trim_start();
    let after_number = line.trim_start_matches(|character: char| character.is_ascii_alphanumeric());
    let is_numbered = line.len() - after_number.len() <= 2 && after_number.starts_with(['.', ')']);
    is_numbered || line.starts_with("- ") || line.starts_with("* ")
}

fn has_question(line: &str) -> bool {
    line.contains(['？', '؟'])
        || line
            .split_whitespace()
            .any(|word| word.trim_end_matches(['*', '_', '"', ')']).ends_with('?'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn one_criterion(state: CriterionState) -> [Criterion; 1] {
        [Criterion { admitted: true, state, ..Criterion::default() }]
    }

    #[test]
    fn a_block_is_asked_for_once_and_a_claim_is_always_judged() {
        let open = one_criterion(CriterionState::Open);
        let proven = one_criterion(CriterionState::Proven);
        let silent = Review::NoBlock;
        let refused = Review::Refused("why".into());
        let worked = Ending { is_required: true, changed_files: true, ..Ending::default() };
        let idle = Ending { changed_files: false, ..worked };
        for (ending, review, criteria, is_asked, is_refused) in [
            (worked, &silent, &open, true, false),
            (worked, &silent, &proven, false, false),
            (idle, &silent, &open, false, false),
            (Ending { was_asked: true, ..worked }, &silent, &open, false, false),
            (Ending { is_question: true, ..worked }, &silent, &open, false, false),
            (Ending { is_required: false, ..worked }, &silent, &open, false, false),
            (idle, &refused, &open, false, true),
            (Ending { is_sample: true, ..idle }, &refused, &open, false, false),
            (Ending { is_sample: true, ..worked }, &refused, &open, false, true),
        ] {
            assert_eq!(ending.asks_for_block(review, criteria), is_asked, "{ending:?} {review:?}");
            assert_eq!(ending.refusal(review).is_some(), is_refused, "{ending:?} {review:?}");
        }
    }

    #[test]
    fn a_question_counts_only_at_the_end() {
        for reply in [
            "I added it.\n\nShould it be CSV or TSV?",
            "Which one do you want? I can do either.\n",
            "**Which one?**\n\n1. CSV\n2. TSV",
            "Two things are open:\n- Which port?\n- The name.",
            "どちらにしますか？",
        ] {
            assert!(ends_in_question(reply), "{reply}");
        }
        for reply in [
            "",
            "Why did it fail?\n\nA typo. It is fixed.",
            "See /search?q=1 and `a?.b`.",
            "Now:\n```\nlet a = b()?\n```",
        ] {
            assert!(!ends_in_question(reply), "{reply}");
        }
    }
}
