//! Criteria that are tied to proofs.

use insta::assert_snapshot;

use super::{project, runs};
use crate::hooks::agent::Agent;
use crate::support::{Ran, Sandbox, assert_contains, expect_warnings, run};

const REQUIRED: &str = "stop: {require_completion_check: true}";
const PROVE: &str = "~/.local/bin/ghost-runtime prove --criterion AC1 -- grep -q two src/a.txt";

fn with_criteria(sandbox: &Sandbox, count: usize) -> Agent<'_> {
    let agent = Agent::working(sandbox, "claude");
    for number in 1..=count {
        agent.ledger(&["--criterion", &format!("AC{number}=it works")]);
    }
    agent
}

fn block(id: &str, verdict: &str) -> String {
    format!(
        "[completion-check]\n- claim-evidence-map:\n  - claim: so it is\n    criterion: {id}\n    \
         evidence: x\n    verdict: {verdict}\n- unverified: none"
    )
}

/// Each criterion's state, and its stored status.
fn states(sandbox: &Sandbox) -> String {
    let intent = &sandbox.runtime(&["status", "--json"]).success().json()["intent"];
    let pairs = intent["criteria"]
        .as_array()
        .unwrap()
        .iter()
        .zip(intent["acceptance_criteria"].as_array().unwrap());
    let words = pairs
        .map(|(now, stored)| format!("{}/{}", now["state"], stored["status"]).replace('"', ""));
    words.collect::<Vec<_>>().join(" ")
}

fn check(sandbox: &Sandbox, reply: &str) -> Ran {
    run(sandbox.command(sandbox.runtime_path()).args(["ledger", "check"]), reply)
}

#[test]
fn a_criterion_goes_through_its_states_and_the_user_gets_one_line() {
    let _warnings =
        expect_warnings(&["AC1 proven by `grep -q two src/a.txt`; AC2 on the agent's word"]);
    let sandbox = project("", REQUIRED);
    let agent = with_criteria(&sandbox, 2);
    agent.runs(&format!("! {PROVE}"));
    assert_eq!(states(&sandbox), "failed/unmet open/unmet");
    assert_snapshot!(agent.shown(&agent.stop("done")), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by AC1 (failed). Put this right before you finish:
      |   - AC1 (failed): `grep -q two src/a.txt` failed. Fix that, and run: ~/.local/bin/ghost-runtime prove --criterion AC1 -- grep -q two src/a.txt
      | Do not weaken a check to pass it. If you cannot fix one, or the user wants it so, say plainly that it still fails: a stop that changes nothing goes through.
    ----- exit code 0
    "#);
    agent.runs(&format!("echo two > src/a.txt; {PROVE}"));
    assert_eq!(states(&sandbox), "proven/unmet open/unmet");
    assert_snapshot!(agent.shown(&agent.stop("done")), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (2 of 8) by Completion check. Put this right before you finish:
      |   - Completion check: The ledger has unmet acceptance criteria. Prove each one that a command can: ~/.local/bin/ghost-runtime prove --criterion ID -- COMMAND
      | Verify the others, then end your reply with this block for them, replacing every <…>. If one is not met or you could not verify it, give the verdict fail and say why: an honest fail is accepted.
      |
      | [completion-check]
      | - acceptance-criteria:
      |   - AC2: it works
      | - claim-evidence-map:
      |   - claim: <what is now true>
      |     criterion: AC2
      |     evidence: <what you ran or read, and its result>
      |     verdict: <pass or fail>
      | - unverified: none
    ----- exit code 0
    "#);

    agent.edit("README.md", "more");
    assert_snapshot!(agent.shown(&agent.stop(&block("AC1, AC2", "pass"))), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (3 of 8) by AC1 (stale). Put this right before you finish:
      |   - AC1 (stale): `grep -q two src/a.txt` has not passed on the current files. Run: ~/.local/bin/ghost-runtime prove --criterion AC1 -- grep -q two src/a.txt
      | Your completion check was not recorded. Give it again when you finish.
      | Do not weaken a check to pass it. If you cannot fix one, or the user wants it so, say plainly that it still fails: a stop that changes nothing goes through.
    ----- exit code 0
    "#);
    assert_eq!(states(&sandbox), "stale/unmet open/unmet");
    agent.start("compact").says("AC1: it works [stale: `grep -q two src/a.txt`]");
    sandbox.script(PROVE);
    assert_snapshot!(agent.shown(&agent.stop(&block("AC2", "pass"))), @"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: tests passed ([N] s); AC1 proven by `grep -q two src/a.txt`; AC2 on the agent's word
    ----- stderr
    ghost-setup: tests passed ([N] s); AC1 proven by `grep -q two src/a.txt`; AC2 on the agent's word
    ----- exit code 0
    ");
    assert_eq!(states(&sandbox), "proven/met attested/met");
    agent.stop("An answer.").is_silent();
    agent.ledger(&["--criterion", "AC1=it works well"]);
    assert_eq!(states(&sandbox), "open/unmet attested/met");
}

#[test]
fn the_command_in_a_block_works_as_it_is_given_beside_another_session() {
    let _warnings = expect_warnings(&["AC1 proven by `cd src && test -s a.txt`"]);
    let sandbox = project("", REQUIRED);
    let agent = Agent::working(&sandbox, "gemini");
    agent.ledger(&["--criterion", "AC1=it works"]);
    agent.runs("cd src; ~/.local/bin/ghost-runtime prove --criterion AC1 -- test -s a.txt");
    agent.edit("src/a.txt", "two");
    agent.in_session("other").start("startup");
    let reason = agent.stop("done").denies("AC1 (stale)");
    agent.runs(reason.split_once("Run: ").unwrap().1.lines().next().unwrap());
    assert_eq!(agent.stop("done").denial(), None);
}

#[test]
fn a_declared_proof_keeps_its_criterion_proven_with_no_help() {
    let _warnings = expect_warnings(&["AC1 proven by `sh suite`"]);
    let sandbox = project("", REQUIRED);
    let agent = with_criteria(&sandbox, 1);
    assert_snapshot!(sandbox.transcript(&["prove tests --criterion AC1"]), @"
    $ ghost-runtime prove tests --criterion AC1
    ----- stdout
    tests passed ([N] s)
    AC1 proven: `sh suite`
    ----- exit code 0
    ");
    agent.edit("src/a.txt", "two");
    assert_eq!((agent.stop("done").denial(), runs(&sandbox)), (None, 2));
    assert_eq!(states(&sandbox), "proven/met");
}

#[test]
fn an_honest_fail_is_accepted_for_a_failed_criterion() {
    let _warnings = expect_warnings(&["AC1 failed (`grep"]);
    let sandbox = project("", REQUIRED);
    let agent = with_criteria(&sandbox, 1);
    agent.runs(&format!("! {PROVE}"));
    let retried = sandbox.runtime(&["prove", "--criterion", "AC1"]).exits(1);
    assert_contains(&retried.stderr, "AC1 already has the command `grep");
    assert_eq!(agent.stop(&block("AC1", "fail")).denial(), None);
}

#[test]
fn nothing_becomes_met_while_a_proof_fails() {
    let _warnings = expect_warnings(&["was allowed to stop", "AC1 open"]);
    let sandbox = project("", REQUIRED);
    let agent = with_criteria(&sandbox, 1);
    let claim = block("AC1", "pass");
    agent.edit("src/a.txt", "bad");
    assert_contains(&check(&sandbox, &claim).exits(1).stderr, "prove tests");
    while agent.stop(&claim).denial().is_some() {}
    check(&sandbox, &claim).exits(1);
    assert_eq!((states(&sandbox).as_str(), runs(&sandbox)), ("open/unmet", 1));
    sandbox.write("src/a.txt", "good").runtime(&["prove"]).success();
    check(&sandbox, &claim).success();
    assert_eq!(states(&sandbox), "attested/met");
}

#[test]
fn without_hooks_ledger_check_judges_by_the_same_rules() {
    let sandbox = project("", "");
    sandbox.runtime(&["ledger", "--criterion", "AC1=it works"]).success();
    sandbox.write("src/a.txt", "two").script(PROVE);
    assert_contains(&check(&sandbox, "").exits(1).stderr, "prove tests");
    sandbox.runtime(&["prove"]).success();
    assert_contains(&check(&sandbox, "").success().stdout, "Met: AC1");
    sandbox.write("README.md", "more").runtime(&["prove"]).success();
    assert_contains(&check(&sandbox, &block("AC1", "pass")).exits(1).stderr, PROVE);
    assert_eq!(states(&sandbox), "stale/unmet");
}

#[test]
fn a_command_stays_text_is_stored_redacted_and_is_never_run_by_a_hook() {
    let sandbox = project("paths: [src]", REQUIRED);
    let agent = with_criteria(&sandbox, 1);
    let token = format!("ghp_{}", "a1B2".repeat(9));
    let unknown = sandbox.runtime(&["prove", "--criterion", "AC9", "--", "touch", "ran"]).exits(1);
    assert_contains(&unknown.stderr, "Use one of: AC1.");
    let arguments =
        ["prove", "--criterion", "AC1", "--", "sh", "-c", "echo >> ../runs", "; touch ran", &token];
    sandbox.runtime(&arguments).success();
    agent.edit("README.md", "more");
    agent.stop("done").denies("[REDACTED]");
    assert_eq!((sandbox.path("ran").exists(), runs(&sandbox)), (false, 1));
    sandbox.script(&format!("! grep -r {token} .tmp"));
}

#[test]
fn a_question_reaches_the_user_without_the_template() {
    let _warnings = expect_warnings(&["AC1 open"]);
    let sandbox = project("", REQUIRED);
    let agent = with_criteria(&sandbox, 1);
    agent.edit("src/a.txt", "two");
    assert_eq!(agent.stop("I began. Should it be CSV or TSV?").denial(), None);
}

#[test]
fn the_skills_example_proves_its_criterion() {
    let sandbox = project("", "");
    with_criteria(&sandbox, 1);
    let skill = include_str!("../../../templates/skills/session-intent-analyzer/SKILL.md");
    let example =
        skill.lines().find(|line| line.starts_with("~/.local/bin/ghost-runtime prove")).unwrap();
    crate::support::write_script(&sandbox.base.join("bin/cargo"), "test $1 = test");
    sandbox.script(&format!("PATH=../bin:$PATH; {example}"));
    assert_eq!(states(&sandbox), "proven/unmet");
}
