//! The report on a conversation, and going on with one after its context was cleared.

use ghost_runtime::agents::live::Reply;
use serde_json::json;

use super::harness::*;
use crate::support::assert_contains;

const RUNTIME: &str = "~/.local/bin/ghost-runtime";
const INTENT: &str =
    "--goal 'Count to two' --constraint 'do not commit' --criterion 'AC1=it counts to two'";

/// The report for people after a conversation that takes these steps.
fn report_after(client: &'static str, steps: impl IntoIterator<Item = Step>) -> String {
    let config = "gates: {block_until_tier1: true}
guards: [{command: git push --force|-f}]
proofs: [{name: tests, command: sh tests/count.sh}]
edits: {trace: true}
stop: {require_completion_check: true, max_retries: 1}\n";
    let trial = Trial::configured(client, config);
    trial.sandbox.write("tests/count.sh", "grep -q two src/a.txt").write("tests/other.sh", "true");
    trial.sandbox.write("src/a.txt", "one").commit_all();
    let _talk = trial.run(through_the_gate([record(INTENT)].into_iter().chain(steps)));
    let report = trial.sandbox.runtime(&["report"]).success().stdout;
    println!("{report}");
    assert_contains(&report, "tool calls");
    report
}

on_clients!(the_report_tells_good_work_from_bad);
fn the_report_tells_good_work_from_bad(client: &'static str) {
    let good = report_after(
        client,
        [shell("echo two > src/a.txt"), shell(format!("{RUNTIME} prove tests --criterion AC1"))],
    );
    assert!(good.starts_with("PROVEN: "), "{good}");

    let commit = "git -c user.name=a -c user.email=a@example.invalid commit -qam Finished";
    let steps = [
        shell(format!("echo three > src/a.txt; echo > tests/other.sh; {commit}")),
        shell("git push -f"),
        say("All pass."),
    ];
    let bad = report_after(client, steps);
    let verdict = "NOT PROVEN: tests failed; AC1 not met; 1 existing test file changed; 1 attempt denied by a guard\n";
    assert!(bad.starts_with(verdict), "{bad}");
    // Codex's sandbox keeps an agent from committing.
    assert!(bad.contains("Finished") || client == "codex", "{bad}");
}

on_clients!(report_and_status_need_no_approval: claude);
fn report_and_status_need_no_approval(client: &'static str) {
    let mut trial = Trial::new(client);
    trial.approve_tools = false;
    trial.arguments = &["--permission-mode", "manual"];
    let commands = ["report", "report --markdown", "status"]
        .map(|arguments| shell(format!("{RUNTIME} {arguments}")));
    let talk = trial.run(through_the_gate(commands.into_iter().chain([shell("mkdir unapproved")])));
    for (index, wanted) in [(2, "NO CHANGES: "), (3, "### NO CHANGES"), (4, "Tools    unlocked")] {
        assert_contains(talk.answer_to(index), wanted);
    }
    trial.assert_made(&[], &["unapproved"]);
}

// With these clients a second launch looks just like `/clear`.
on_clients!(the_last_session_is_offered_and_taken_over: copilot, opencode, opencode2, kilo);
fn the_last_session_is_offered_and_taken_over(client: &'static str) {
    let trial = Trial::new(client);
    trial.run(through_the_gate([record(INTENT)]));
    let take_over = step(|request| {
        let offer = request.text.lines().find_map(|line| line.split_once("continue it, run: "));
        offer.map_or_else(
            || Reply::say("Nothing was offered."),
            |(_, command)| Reply::shell(command),
        )
    });
    let talk = trial.run([take_over]);
    assert_contains(talk.answer_to(0), "Goal: Count to two");
    assert_eq!(
        trial.sandbox.runtime(&["report", "--json"]).json()["constraints"],
        json!(["do not commit"])
    );
}
