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
    let listed = Vec::from_iter(block.listed.iter().copied().filter(|id| is_filled_in(id)));
    let known = KnownIds::new(&listed, criteria);
    for id in &listed {
        known.find(id).map_err(|fault| format!("acceptance-criteria {fault}"))?;
    }
    let (mut passed, mut failed) = (BTreeSet::new(), BTreeSet::new());
    for (index, claim) in block.claims.iter().enumerate() {
        let numbered = |fault: String| format!("claim {} {fault}", index + 1);
        let ids = known.cited_by(claim).map_err(numbered)?;
        if passes(claim).map_err(numbered)? { passed.extend(ids) } else { failed.extend(ids) }
    }
    let ids_where = |belongs: &dyn Fn(&Criterion, &str) -> bool| -> Vec<String> {
        criteria.iter().filter(|it| belongs(it, &it.id)).map(|it| it.id.clone()).collect()
    };
    let unclaimed =
        ids_where(&|it, id| it.needs_claim() && !passed.contains(id) && !failed.contains(id));
    if !unclaimed.is_empty() {
        return Err(format!(
            "no claim covers {}. Add one for each, with evidence and the verdict pass or fail.",
            joined(&unclaimed)
        ));
    }
    check_unverified(block)?;
    Ok(Review::Accepted {
        met: ids_where(&|_, id| passed.contains(id) && !failed.contains(id)),
        failed: ids_where(&|_, id| failed.contains(id)),
    })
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
                ids: criteria.iter().map(|it| it.id.as_str()).collect(),
                owner: "the ledger",
            },
        }
    }

    fn find(&self, cited: &str) -> Result<&'a str, String> {
        let stored = || self.ids.get(ids::CRITERION.given(cited).as_str());
        self.ids.get(cited).or_else(stored).copied().ok_or_else(|| {
            let mut ids = Vec::from_iter(self.ids.iter().map(|id| id.to_string()));
            ids.sort();
            let cited = shortened(&printable(cited), SHOWN_ID_CHARS);
            format!(
                "names `{cited}`, which is not a criterion in {}. Use only: {}.",
                self.owner,
                joined(&ids)
            )
        })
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
    let passes =
        match claim.verdicts.as_slice() {
            [verdict] if is_word(verdict, "pass") => true,
            [verdict] if is_word(verdict, "fail") => false,
            _ => return Err(
                "needs one `verdict:`, either pass or fail. What you could not verify is a fail."
                    .into(),
            ),
        };
    let is_nothing = |line: &str| ["none", "n/a", "todo", "tbd"].iter().any(|it| is_word(line, it));
    if !claim.evidence.iter().any(|line| is_filled_in(line) && !(passes && is_nothing(line))) {
        return Err(
            "has no evidence. Add `evidence:` with what you ran or read, and its result.".into()
        );
    }
    Ok(passes)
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
