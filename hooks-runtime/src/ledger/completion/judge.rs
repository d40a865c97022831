//! Decides whether a block accounts for the ledger's criteria.

use std::collections::{BTreeSet, HashSet};

use super::Review;
use super::parser::{Block, Claim, undecorated};
use crate::base::problem::Result;
use crate::base::text::{printable, shortened};
use crate::ledger::criteria::Criterion;
use crate::ledger::ids;

const SHOWN_ID_CHARS: usize = 120;
const SHOWN_IDS_CHARS: usize = 1_500;

pub fn judge(block: &Block, criteria: &[Criterion]) -> Review {
    weigh(block, criteria).unwrap_or_else(Review::Refused)
}

fn weigh(block: &Block, criteria: &[Criterion]) -> Result<Review, String> {
    if block.claims.is_empty() {
        return Err("it has no `- claim:` under `- claim-evidence-map:`. Give each claim a \
                    criterion, evidence and a verdict."
            .into());
    }
    let listed: Vec<_> = block.listed.iter().copied().filter(|id| is_filled_in(id)).collect();
    let known = KnownIds::new(&listed, criteria);
    for id in &listed {
        known.find(id).map_err(|fault| format!("acceptance-criteria {fault}"))?;
    }

    let mut verdicts = Verdicts::default();
    for (index, claim) in block.claims.iter().enumerate() {
        verdicts.add(claim, &known).map_err(|fault| format!("claim {} {fault}", index + 1))?;
    }

    let mut met = Vec::new();
    let mut failed = Vec::new();
    let mut unclaimed = Vec::new();
    for criterion in criteria {
        let id = criterion.id.clone();
        if verdicts.failed.contains(id.as_str()) {
            failed.push(id);
        } else if verdicts.passed.contains(id.as_str()) {
            met.push(id);
        } else if criterion.needs_claim() {
            unclaimed.push(id);
        }
    }
    if !unclaimed.is_empty() {
        return Err(format!(
            "no claim covers {}. Add one for each, with evidence and the verdict pass or fail.",
            joined(&unclaimed)
        ));
    }
    check_unverified(block)?;
    Ok(Review::Accepted { met, failed })
}

/// The ids that a block's claims cite. One id can be in both sets.
#[derive(Default)]
struct Verdicts<'a> {
    passed: BTreeSet<&'a str>,
    failed: BTreeSet<&'a str>,
}

impl<'a> Verdicts<'a> {
    fn add(&mut self, claim: &Claim, known: &KnownIds<'a>) -> Result<(), String> {
        let ids = known.cited_by(claim)?;
        if passes(claim)? {
            self.passed.extend(ids);
        } else {
            self.failed.extend(ids);
        }
        Ok(())
    }
}

/// The criterion ids that a block may cite, which are normally the ledger's. A ledger without
/// criteria is no reason to refuse a block, so the ids that the block lists are then used.
struct KnownIds<'a> {
    ids: HashSet<&'a str>,
    owner: &'static str,
}

impl<'a> KnownIds<'a> {
    fn new(listed: &[&'a str], criteria: &'a [Criterion]) -> Self {
        match criteria {
            [] => Self { ids: listed.iter().copied().collect(), owner: "the block" },
            _ => Self {
                ids: criteria.iter().map(|criterion| criterion.id.as_str()).collect(),
                owner: "the ledger",
            },
        }
    }

    fn find(&self, cited: &str) -> Result<&'a str, String> {
        let found =
            self.ids.get(cited).or_else(|| self.ids.get(ids::CRITERION.given(cited).as_str()));
        if let Some(id) = found {
            return Ok(id);
        }

        let mut ids: Vec<_> = self.ids.iter().map(ToString::to_string).collect();
        ids.sort();
        Err(format!(
            "names `{}`, which is not a criterion in {}. Use only: {}.",
            shortened(&printable(cited), SHOWN_ID_CHARS),
            self.owner,
            joined(&ids)
        ))
    }

    fn cited_by(&self, claim: &Claim) -> Result<Vec<&'a str>, String> {
        if self.ids.is_empty() {
            return Ok(Vec::new());
        }
        let words = claim.criteria.iter().flat_map(|line| line.split([',', ' ', '\t']));
        let cited = words.map(undecorated).filter(|word| !word.is_empty());
        let ids = cited.map(|id| self.find(id)).collect::<Result<Vec<_>, _>>()?;
        if ids.is_empty() {
            return Err("names no criterion. Add `criterion:` with the id that it proves.".into());
        }
        Ok(ids)
    }
}

fn passes(claim: &Claim) -> Result<bool, String> {
    if !claim.statement.iter().any(|line| is_filled_in(line)) {
        return Err("is not filled in. Say what is now true.".into());
    }
    let passes = match claim.verdicts.as_slice() {
        [verdict] if is_word(verdict, "pass") => true,
        [verdict] if is_word(verdict, "fail") => false,
        _ => return Err(
            "needs one `verdict:`, either pass or fail. Use fail for what you could not verify."
                .into(),
        ),
    };

    // A claim that fails may say that it has no evidence.
    if !claim.evidence.iter().any(|line| is_filled_in(line) && !(passes && says_nothing(line))) {
        return Err(
            "has no evidence. Add `evidence:` with what you ran or read, and its result.".into()
        );
    }
    Ok(passes)
}

fn says_nothing(line: &str) -> bool {
    ["none", "n/a", "todo", "tbd"].iter().any(|word| is_word(line, word))
}

fn check_unverified(block: &Block) -> Result<(), String> {
    match block.unverified.as_deref() {
        None | Some([]) => Err("it must end with `- unverified: none`.".into()),
        Some(items) if items.iter().all(|item| is_word(item, "none")) => Ok(()),
        Some(_) => {
            Err("`unverified` must be `none`. Verify what it lists, or move each item into \
                        a claim with the verdict fail."
                .into())
        }
    }
}

/// Whether `line` has words in it, and is not one of the request's `<…>` placeholders.
pub fn is_filled_in(line: &str) -> bool {
    let inside = line.strip_prefix('<').and_then(|rest| rest.strip_suffix('>'));
    line.contains(char::is_alphanumeric) && inside.is_none_or(|inside| inside.contains('>'))
}

fn is_word(text: &str, word: &str) -> bool {
    undecorated(text.trim_end_matches('.')).eq_ignore_ascii_case(word)
}

fn joined(ids: &[String]) -> String {
    shortened(&ids.join(", "), SHOWN_IDS_CHARS)
}
