//! Judges the acceptance criteria at a stop: by their receipts, and by the model's final reply.

use super::completion::{self, Review};
use super::{Criterion, CriterionState, Ledger, reminder};
use crate::base::problem::Result;
use crate::hook::stop::case::Case;
use crate::proofs::ruling::{About, Failure};
use crate::worktree::Worktree;

const MOST_CRITERIA_NAMED: usize = 12;

pub struct Completion {
    reply: String,
    criteria: Vec<Criterion>,
    review: Review,
    ending: Ending,
    session_flags: String,
    /// The agent is sent back to give a completion block. That happens once in a turn, since it may
    /// have good reason to give none.
    pub asks_for_block: bool,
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
    pub fn judge(
        case: &Case<'_>,
        changed_files: bool,
        worktree: &Worktree<'_>,
    ) -> Result<Option<Self>> {
        let (context, is_required) = (case.context, case.terms.stop.require_completion_check);
        let from_transcript = || context.capabilities.reply_in_transcript?(&context.origin);
        let reply = case.reply.map(str::to_owned).or_else(from_transcript).unwrap_or_default();
        let ledger = &context.session.ledger;
        let has_block = is_required && completion::digest_of(&reply).is_some();
        let has_new_tie =
            || newest_tie(&ledger.criteria().unwrap_or_default()) > case.state.ties_judged_until;
        if !changed_files && !has_block && !has_new_tie() {
            return Ok(None);
        }
        let criteria = ledger.judged_criteria(worktree)?;
        let review =
            if has_block { completion::review(&reply, &criteria) } else { Review::NoBlock };
        let ending = Ending {
            is_required,
            changed_files,
            is_sample: completion::is_sample(&reply),
            is_question: ends_in_question(&reply),
            was_asked: case.state.turn.completion_raised,
        };
        let asks_for_block = ending.asks_for_block(&review, &criteria);
        let mut session_flags =
            reminder::session_flags(ledger, context.project, context.environment);
        // Most agents name the session in their shell, which keeps the command short.
        if context.capabilities.shell_session_variable.is_some()
            && !session_flags.contains(" --root ")
        {
            session_flags.clear();
        }
        Ok(Some(Self { reply, criteria, review, ending, session_flags, asks_for_block }))
    }

    pub fn failures(&self) -> Vec<Failure> {
        let objection = |it: &Criterion| {
            let subject = format!("{} ({})", it.id, it.state);
            Some(
                Failure::new(&subject, self.review.objection_to(it, &self.session_flags)?)
                    .about(About::Files(Vec::new())),
            )
        };
        let mut failures = Vec::from_iter(self.criteria.iter().filter_map(objection));
        let refusal = self.ending.refusal(&self.review);
        failures.extend(refusal.map(|why| Failure::new("Completion check refused", why)));
        if self.asks_for_block {
            let open = Vec::from_iter(self.criteria.iter().filter(|it| it.needs_claim()).cloned());
            failures.push(Failure::new(
                "Completion check",
                completion::request(&open, &self.session_flags),
            ));
        }
        failures
    }

    /// A blocked stop makes the model write a new reply, and the user may see only that one.
    pub fn reminder(&self) -> Option<&'static str> {
        if matches!(&self.review, Review::Accepted { met, .. } if !met.is_empty()) {
            Some("Your completion check was not recorded. Give it again when you finish.")
        } else {
            self.ending
                .is_question
                .then_some("If your question to the user still stands, end with it again.")
        }
    }

    pub fn record(&self, ledger: &Ledger, all_is_well: bool) -> Result<()> {
        ledger.record_review(&self.reply, &self.criteria, &self.review, all_is_well)
    }

    pub fn newest_tie(&self) -> i64 {
        newest_tie(&self.criteria)
    }

    /// What the user is told of each criterion. One that an earlier turn attested is not repeated.
    pub fn results(&self, all_is_well: bool) -> Vec<String> {
        let describe = |criterion: &Criterion| {
            let (id, command) = (&criterion.id, criterion.command().unwrap_or_default());
            match self.review.state_of(criterion, all_is_well) {
                CriterionState::Proven => Some(format!("{id} proven by `{command}`")),
                CriterionState::Attested => {
                    self.review.attests(criterion).then(|| format!("{id} on the agent's word"))
                }
                CriterionState::Open => {
                    (self.ending.is_required && criterion.admitted).then(|| format!("{id} open"))
                }
                state => Some(format!("{id} {state} (`{command}`)")),
            }
        };
        let mut results = Vec::from_iter(self.criteria.iter().filter_map(describe));
        if results.len() > MOST_CRITERIA_NAMED {
            results.truncate(MOST_CRITERIA_NAMED);
            results.push("`ghost-runtime status` has the other criteria".to_owned());
        }
        results
    }
}

fn newest_tie(criteria: &[Criterion]) -> i64 {
    criteria.iter().flat_map(|it| &it.ties).map(|tie| tie.tied_at).max().unwrap_or(0)
}

/// Whether the reply's last paragraph asks something. A list after it, of the choices, may follow.
fn ends_in_question(reply: &str) -> bool {
    let is_list_item = |line: &str| {
        let rest = line.trim_start().trim_start_matches(|it: char| it.is_ascii_alphanumeric());
        let is_numbered = line.trim_start().len() - rest.len() <= 2 && rest.starts_with(['.', ')']);
        is_numbered || ["- ", "* "].iter().any(|mark| line.trim_start().starts_with(mark))
    };
    let asks = |line: &str| {
        let mut words = line.split_whitespace().map(|it| it.trim_end_matches(['*', '_', '"', ')']));
        line.contains(['？', '؟']) || words.any(|word| word.ends_with('?'))
    };
    let lines = Vec::from_iter(reply.trim_end().lines().rev());
    let choices =
        lines.iter().take_while(|line| line.trim().is_empty() || is_list_item(line)).count();
    let paragraph = lines[choices..].iter().take_while(|line| !line.trim().is_empty());
    let prose =
        lines[..choices].iter().chain(paragraph).take_while(|line| !line.starts_with("```"));
    prose.copied().any(asks)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_is_asked_for_once_and_a_claim_is_always_judged() {
        let in_state = |state| [Criterion { admitted: true, state, ..Criterion::default() }];
        let (open, proven) = (in_state(CriterionState::Open), in_state(CriterionState::Proven));
        let (silent, refused) = (Review::NoBlock, Review::Refused("why".into()));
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
            let found = (ending.asks_for_block(review, criteria), ending.refusal(review).is_some());
            assert_eq!(found, (is_asked, is_refused), "{ending:?} {review:?}");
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
