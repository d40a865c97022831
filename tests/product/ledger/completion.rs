//! `ghost-runtime ledger check`.

use insta::assert_snapshot;
use serde_json::json;

use super::Recording;
use crate::support::assert_contains;

pub fn block(verdicts: &[(&str, &str)]) -> String {
    let claims = verdicts.iter().map(|(id, verdict)| {
        format!("  - claim: it holds\n    criterion: {id}\n    evidence: ran it\n    verdict: {verdict}\n")
    });
    format!(
        "[completion-check]\n- claim-evidence-map:\n{}- unverified: none",
        String::from_iter(claims)
    )
}

fn with_two_criteria() -> Recording {
    let session = Recording::new();
    session.run(&["--criterion", "AC1=rejects the overflow", "--criterion", "AC2=is documented"]);
    session
}

fn unmet(session: &Recording) -> Vec<String> {
    session.ledger.unmet_criteria().unwrap().into_iter().map(|criterion| criterion.id).collect()
}

#[test]
fn a_pass_marks_a_criterion_met_and_a_later_fail_reopens_it() {
    let session = with_two_criteria();
    let first = block(&[("AC1", "pass"), ("AC2", "fail")]);
    for _ in 0..2 {
        let ran = session.piped(&["check"], format!("Done.\n\n{first}\n\nBye.")).success();
        assert_eq!(ran.stdout, "Accepted. Met: AC1. Still unmet: AC2.\n");
    }
    assert_eq!(unmet(&session), ["AC2"]);
    let criterion = &session.state()["acceptance_criteria"][0];
    let events = session.events();
    let digest = ghost_runtime::base::text::sha256_hex(&first);
    assert_eq!(criterion["met_completion_check_digest"], digest);
    assert_eq!(
        events[1..],
        [json!({
            "ts": criterion["met_at"], "event": "acceptance-criterion-met", "platform": "claude",
            "session_id": "s1", "criterion_id": "AC1", "completion_check_digest": digest,
        })]
    );

    let ran = session.piped(&["check", "--json"], block(&[("AC1", "fail"), ("AC2", "pass")]));
    assert_eq!(
        ran.success().json(),
        json!({"accepted": true, "reason": null, "met": ["AC2"], "failed": ["AC1"]})
    );
    assert_eq!(unmet(&session), ["AC1"]);
}

#[test]
fn a_refused_block_marks_nothing() {
    let session = with_two_criteria();
    let refusal = |reply: &str| session.piped(&["check"], reply).exits(1).stderr;
    assert_snapshot!(refusal(&block(&[("AC1", "pass")])), @"error: The block was refused: no claim covers AC2. Add one for each, with evidence and the verdict pass or fail.");
    assert_snapshot!(refusal(&block(&[("AC1 AC2 AC3", "pass")])), @"error: The block was refused: claim 1 names `AC3`, which is not a criterion in the ledger. Use only: AC1, AC2.");
    let request = refusal("All tests pass.");
    assert_snapshot!(request, @"
    error: There is no [completion-check] block on standard input. The ledger has unmet acceptance criteria. Prove each one that a command can: ~/.local/bin/ghost-runtime prove --criterion ID -- COMMAND
    Verify the others, then end your reply with this block for them, replacing every <…>. If one is not met or you could not verify it, give the verdict fail and say why: an honest fail is accepted.

    [completion-check]
    - acceptance-criteria:
      - AC1: rejects the overflow
      - AC2: is documented
    - claim-evidence-map:
      - claim: <what is now true>
        criterion: AC1
        evidence: <what you ran or read, and its result>
        verdict: <pass or fail>
      - claim: <what is now true>
        criterion: AC2
        evidence: <what you ran or read, and its result>
        verdict: <pass or fail>
    - unverified: none
    ");
    assert_contains(&refusal(&request), "is not filled in");
    assert_contains(&refusal(&"x".repeat(5 << 20)), "over the 4 MB limit");
    assert_eq!(unmet(&session), ["AC1", "AC2"]);
}

#[test]
fn a_missing_ledger_refuses_nothing_and_is_not_created() {
    let session = Recording::new();
    let ran = session.piped(&["check"], block(&[("AC1", "pass")])).success();
    assert_contains(&ran.stdout, "The ledger has no criteria");
    assert!(!session.ledger.session.root().exists());
}
