//! On the author's machine, the sessions that worked on the branch are added.

use serde_json::json;

use super::*;
use crate::hooks::agent::Agent;
use crate::proofs::calculator::*;
use crate::support::{assert_contains, assert_lacks, expect_warnings};

fn session<'a>(sandbox: &'a Sandbox, goal: &str, script: &str) -> Agent<'a> {
    let agent = Agent::new(sandbox, "claude").in_session(&goal.replace(' ', "-"));
    agent.start("startup");
    agent.prompt("Go on.");
    agent.read("rules.md");
    agent.ledger(&["--goal", goal]);
    agent.runs(script);
    agent
}

fn goals(report: &Value) -> Value {
    report["sessions"].as_array().unwrap().iter().map(|session| session["goal"].clone()).collect()
}

fn markdown(sandbox: &Sandbox, more: &[&str]) -> String {
    sandbox.runtime(&[&["report", "--markdown"], more].concat()).success().stdout
}

#[test]
fn the_markdown_is_about_the_branch_unless_a_session_is_named() {
    let _warnings = expect_warnings(&["tests"]);
    let author = author("");
    let skip = "sed -i.old 's/^    def test_add/    @unittest.skip(\"later\")\\\n&/' tests/test_calc.py; rm tests/*.old";
    let first = session(&author, "Subtract", &format!("{BREAK_ADD}; {skip}; git commit -qam One"));
    first.stop("Done.");
    first.stop("Done.");
    session(&author, "Triple", &format!("{TRIPLE}; git commit -qam Two")).stop("Done.");

    assert!(markdown(&author, &["--session-id", "Triple"]).starts_with("### ✅ PROVEN"));
    assert_lacks(&markdown(&author, &[]), "✅ PROVEN");
    author.runtime(&["prove", "--base", "main"]).exits(1);
    let branch = markdown(&author, &[]);
    assert_contains(&branch, "### ❌ NOT PROVEN");
    assert_contains(&branch, "- Subtract\n- Triple\n");

    author.script("git switch -q main; git merge -q work");
    assert_contains(&markdown(&author, &[]), "**Session**");
}

#[test]
fn a_session_is_known_by_its_work_and_not_by_its_time() {
    let _warnings = expect_warnings(&["tests"]);
    let author = author("");
    session(&author, "Draft", "echo 'x = 1' >> calc.py").stop("Done.");
    session(&author, "Finish", "echo 'y = 2' >> calc.py").stop("Done.");
    author.script("git commit -qam Both; git switch -q main; git switch -qc other");
    session(&author, "Elsewhere", "echo 'z = 3' >> calc.py; git commit -qam Other").stop("Done.");
    author.script("git switch -q main; echo Hello > README.md; git add .; git commit -qm Later");
    author.script("git switch -q work; git rebase -q main");
    session(&author, "Still at work", "echo 'w = 4' > more.py; git add .; git commit -qm More");

    let report = judged_by(&author, "main");
    assert_eq!(goals(&report), json!(["Draft", "Finish", "Still at work"]));
    assert_eq!(summary(&report), "proven");
    assert_eq!(goals(&judged_by(&reviewer(&author), "origin/main")), json!([]));
}

#[test]
fn an_earlier_sessions_loss_and_open_criterion_need_review() {
    let _warnings = expect_warnings(&["tests", "is gone"]);
    let author = author("");
    author.write("notes.txt", "A day's thinking.\n");
    let first = session(
        &author,
        "Tidy",
        &format!("{TRIPLE}; python3 -c 'import os; os.remove(\"notes.txt\")'"),
    );
    first.ledger(&["--criterion", "AC1=it is documented"]);
    first.stop("Done.");
    author.commit_all();
    session(&author, "More", "echo 'x = 1' >> calc.py; git commit -qam More").stop("Done.");

    let report = judged_by(&author, "main");
    assert_eq!(summary(&report), "needs-review, review lost-work notes.txt, review intent");
    assert_contains(report["findings"][0]["command"].as_str().unwrap(), "undo");
    assert_eq!(report["criteria"][0]["id"], "AC1");
}

#[test]
fn a_branch_that_cannot_be_judged_does_not_pass_by_its_last_session() {
    let _warnings = expect_warnings(&["tests"]);
    let author = author("");
    session(&author, "Triple", &format!("{TRIPLE}; git commit -qam Two")).stop("Done.");
    assert!(markdown(&author, &[]).starts_with("### ✅ PROVEN"));
    author.script("git config core.sparseCheckout true");
    let shown = markdown(&author, &[]);
    assert!(shown.starts_with("### ⚠️ NEEDS REVIEW"), "{shown}");
    assert_contains(&shown, "git sparse-checkout disable");
}
