//! The parser and the judge, on blocks as models write them.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use super::{Review, parser, request, review};
use crate::ledger::criteria::{Criterion, CriterionState};
use crate::seeded;

const PASSING: &str = "[completion-check]
- claim-evidence-map:
  - claim: the limiter rejects the overflow
    criterion: AC0
    evidence: cargo test limiter, 4 passed
    verdict: pass
- unverified:
  - none
";

fn criteria(count: usize) -> Vec<Criterion> {
    (0..count)
        .map(|number| Criterion {
            id: format!("AC{number}"),
            summary: "it works".into(),
            admitted: true,
            ..Criterion::default()
        })
        .collect()
}

fn accepted(met: &[&str], failed: &[&str]) -> Review {
    Review::Accepted {
        met: met.iter().map(ToString::to_string).collect(),
        failed: failed.iter().map(ToString::to_string).collect(),
    }
}

fn ids_with_verdict(verdicts: &[bool], wanted: bool) -> Vec<String> {
    (0..verdicts.len())
        .filter(|&number| verdicts[number] == wanted)
        .map(|number| format!("AC{number}"))
        .collect()
}

#[track_caller]
fn assert_refused(reply: &str, criteria: &[Criterion], wanted: &str) {
    let review = review(reply, criteria);
    assert!(matches!(&review, Review::Refused(why) if why.contains(wanted)), "{review:?}\n{reply}");
}

fn filled_in(verdicts: &[bool]) -> String {
    let mut block = request(&criteria(verdicts.len()), "")
        .replace("<what is now true>", "it holds")
        .replace("<what you ran or read, and its result>", "make test: 3 ran");
    for &passes in verdicts {
        block = block.replacen("<pass or fail>", if passes { "pass" } else { "fail" }, 1);
    }
    block
}

fn restyled(block: &str, style: u8) -> String {
    match style {
        0 => block.lines().map(|line| format!("    {line}\n")).collect(),
        1 => block.replace("[completion-check]", "```text\n[completion-check]") + "\n```\n",
        2 => block.replace("[completion-check]", "## **[Completion-Check]**"),
        3 => block.replace('\n', "\r\n"),
        4 => block.replace("- ", "* "),
        5 => block.replace("verdict:", "**Verdict:**"),
        6 => block.replace('\n', "\n\n"),
        7 => format!("{block}\n\nThat is all.\n- verdict: fail\n"),
        _ => format!("[completion-check]\n- claim-evidence-map:\n  - claim: refused\n{block}"),
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_style_gives_the_verdicts_that_were_written(
        verdicts in vec(any::<bool>(), 1..6),
        styles in vec(0..9u8, 0..4),
    ) {
        let mut reply = filled_in(&verdicts);
        for style in styles {
            reply = restyled(&reply, style);
        }
        let wanted = Review::Accepted {
            met: ids_with_verdict(&verdicts, true),
            failed: ids_with_verdict(&verdicts, false),
        };
        prop_assert_eq!(review(&reply, &criteria(verdicts.len())), wanted, "{}", reply);
    }

    #[test]
    fn no_line_of_the_claims_can_be_left_out(verdicts in vec(any::<bool>(), 1..5), from_end in 0..18usize) {
        let block = filled_in(&verdicts);
        let mut lines: Vec<_> = block.lines().collect();
        lines.remove(lines.len() - 1 - from_end % (verdicts.len() * 4 + 2));
        let review = review(&lines.join("\n"), &criteria(verdicts.len()));
        prop_assert!(matches!(review, Review::Refused(_)), "{review:?} for {lines:?}");
    }

    #[test]
    fn a_mangled_block_is_accepted_only_with_its_claim_intact(
        edits in vec((any::<prop::sample::Index>(), 0..6usize, select(vec![
            "", "\n", " ", "\t", ":", "- ", "é", "통", "`", "<", "\n```\n", "[completion-check]", "\u{3000}",
        ])), 1..4),
    ) {
        let mut reply: Vec<char> = PASSING.chars().collect();
        for (place, removed, inserted) in edits {
            let start = place.index(reply.len());
            reply.splice(start..(start + removed).min(reply.len()), inserted.chars());
        }
        let reply: String = reply.into_iter().collect();
        if let review @ Review::Accepted { .. } = review(&reply, &criteria(1)) {
            prop_assert_eq!(review, accepted(&["AC0"], &[]));
            for part in ["criterion", "AC0", "evidence", "verdict", "unverified", "none"] {
                prop_assert!(reply.contains(part), "{reply}");
            }
        }
    }
}

#[test]
fn each_fault_is_named() {
    for (good, bad, reason) in [
        ("AC0", "AC0, AC9", "claim 1 names `AC9`, which is not a criterion in the ledger"),
        ("- claim-e", "- acceptance-criteria:\n  - AC9: new\n- claim-e", "criteria names `AC9`"),
        ("criterion: AC0", "criterion:", "names no criterion"),
        ("cargo test limiter, 4 passed", "N/A", "has no evidence"),
        ("cargo test limiter, 4 passed", "<what you ran>", "has no evidence"),
        ("verdict: pass", "verdict: unverified", "either pass or fail"),
        ("verdict: pass", "verdict: pass or fail", "either pass or fail"),
        ("verdict: pass", "verdict: pass\n    verdict: fail", "needs one `verdict:`"),
        ("  - none", "  - none\n  - the load test", "`unverified` must be `none`"),
    ] {
        assert_refused(&PASSING.replace(good, bad), &criteria(1), reason);
    }
    assert_refused(PASSING, &criteria(3), "no claim covers AC1, AC2");
    assert_refused("Done.\n[completion-check]\n", &criteria(1), "has no `- claim:`");
    assert_refused(&request(&criteria(2), ""), &criteria(2), "claim 1 is not filled in");
}

#[test]
fn ghost_alices_block_is_accepted() {
    let opening = "- verification-before-completion: done\n- skill-call: verification (this turn)\n\
                   - acceptance-criteria:\n  - AC0: 429 [source: user-explicit]\n- claim-e";
    let reply = PASSING.replace("- claim-e", opening) + "[io-trace]\n- skills-loaded: [a]\n";
    assert_eq!(review(&reply, &criteria(1)), accepted(&["AC0"], &[]));
    assert!(parser::last_block(&reply).unwrap().text.ends_with("- none"));
}

#[test]
fn a_mention_or_a_quotation_is_no_block() {
    let quoted: String = PASSING.lines().map(|line| format!("> {line}\n")).collect();
    for reply in ["All done, tests pass.", "`[completion-check]` is its name.\nSee above.", &quoted]
    {
        assert_eq!(review(reply, &criteria(1)), Review::NoBlock);
    }
    let reply = format!("{PASSING}\nThat was the [completion-check]\n");
    assert_eq!(review(&reply, &criteria(1)), accepted(&["AC0"], &[]));
}

#[test]
fn output_quoted_as_evidence_is_not_read_as_fields() {
    let output = "\n      ```\n      [ok] 4 passed\n      verdict: fail\n      ```";
    let reply = PASSING.replace(" cargo test limiter, 4 passed", output);
    assert_eq!(review(&reply, &criteria(1)), accepted(&["AC0"], &[]));
}

#[test]
fn a_block_that_lost_its_indentation_is_still_read() {
    let flat: String = PASSING.lines().map(|line| format!("{}\n", line.trim())).collect();
    let listed = flat.replace("- claim-e", "- acceptance-criteria:\n- AC0: it works\n- claim-e");
    for reply in [flat, listed] {
        assert_eq!(review(&reply, &criteria(1)), accepted(&["AC0"], &[]));
    }
}

#[test]
fn one_failing_claim_outweighs_a_passing_one() {
    let failing =
        "  - claim: under load\n    criterion: AC0\n    evidence: none\n    verdict: FAIL\n- unv";
    assert_eq!(review(&PASSING.replace("- unv", failing), &criteria(1)), accepted(&[], &["AC0"]));
}

#[test]
fn only_admitted_unmet_criteria_need_a_claim() {
    let mut criteria = criteria(3);
    criteria[1].state = CriterionState::Attested;
    criteria[2].admitted = false;
    assert_eq!(review(PASSING, &criteria), accepted(&["AC0"], &[]));
    assert_eq!(review(PASSING, &[]), accepted(&[], &[]));
}
