//! `ghost-runtime ledger check`.

use serde_json::json;

use super::Session;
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

fn with_two_criteria() -> Session {
    let session = Session::new();
    session.run(&["--criterion", "AC1=rejects the overflow", "--criterion", "AC2=is documented"]);
    session
}

fn unmet(session: &Session) -> Vec<String> {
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
    let (criterion, events) = (&session.state()["acceptance_criteria"][0], session.events());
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
    assert_contains(&refusal(&block(&[("AC1", "pass")])), "no claim covers AC2");
    assert_contains(&refusal(&block(&[("AC1 AC2 AC3", "pass")])), "Use only: AC1, AC2.");
    let request = refusal("All tests pass.");
    assert_contains(&request, "  - AC2: is documented\n");
    assert_contains(&refusal(&request), "is not filled in");
    assert_contains(&refusal(&"x".repeat(5 << 20)), "over the 4 MB limit");
    assert_eq!(unmet(&session), ["AC1", "AC2"]);
}

#[test]
fn a_missing_ledger_refuses_nothing_and_is_not_created() {
    let session = Session::new();
    let ran = session.piped(&["check"], block(&[("AC1", "pass")])).success();
    assert_contains(&ran.stdout, "The ledger has no criteria");
    assert!(!session.ledger.root().exists());
}
