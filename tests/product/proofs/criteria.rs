//! Criteria that are tied to proofs.

use super::{project, runs};
use crate::hooks::agent::Agent;
use crate::support::{Ran, Sandbox, assert_contains, assert_lacks, expect_warnings, run};

const REQUIRED: &str = "stop: {require_completion_check: true}";
const PROVE: &str = "~/.local/bin/ghost-runtime prove --criterion AC1 -- grep -q two src/a.txt";

fn with_criteria(sandbox: &Sandbox, count: usize) -> Agent<'_> {
    let agent = Agent::working(sandbox, "claude");
    (1..=count).for_each(|it| drop(agent.ledger(&["--criterion", &format!("AC{it}=it works")])));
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
    agent.stop("done").denies("AC1 (failed)");
    agent.runs(&format!("echo two > src/a.txt; {PROVE}"));
    assert_eq!(states(&sandbox), "proven/unmet open/unmet");
    let asked = agent.stop("done").denies("criterion: AC2");
    assert_lacks(&asked, "AC1");
    assert_contains(&asked, "prove --criterion ID -- COMMAND");

    agent.edit("README.md", "more");
    assert_contains(&agent.stop(&block("AC1, AC2", "pass")).denies(PROVE), "Give it again");
    assert_eq!(states(&sandbox), "stale/unmet open/unmet");
    agent.start("compact").says("AC1: it works [stale: `grep -q two src/a.txt`]");
    sandbox.script(PROVE);
    let line = agent.stop(&block("AC2", "pass")).notice();
    assert!(line.starts_with("ghost-setup: tests passed (") && line.lines().count() == 1, "{line}");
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
    sandbox.runtime(&["prove", "tests", "--criterion", "AC1"]).success();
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
    assert_contains(&retried.stderr, "AC1 is tied to `grep");
    assert_eq!(agent.stop(&block("AC1", "fail")).denial(), None);
}

#[test]
fn nothing_becomes_met_while_a_proof_fails() {
    let _warnings = expect_warnings(&["was let go", "AC1 open"]);
    let sandbox = project("", REQUIRED);
    let (agent, claim) = (with_criteria(&sandbox, 1), block("AC1", "pass"));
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
    let skill = sandbox.read(".claude/skills/session-intent-analyzer/SKILL.md");
    let example =
        skill.lines().find(|line| line.starts_with("~/.local/bin/ghost-runtime prove")).unwrap();
    crate::support::write_script(&sandbox.base.join("bin/cargo"), "test $1 = test");
    sandbox.script(&format!("PATH=../bin:$PATH; {example}"));
    assert_eq!(states(&sandbox), "proven/unmet");
}
