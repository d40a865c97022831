//! What the report says of a session's work.

use insta::assert_snapshot;
use serde_json::json;

use super::{claim, report, screen, with_suite};
use crate::hooks::agent::Agent;
use crate::hooks::committed;
use crate::support::{assert_contains, expect_warnings, run};

#[test]
fn proven_work_goes_stale_with_a_later_edit_and_nothing_is_run() {
    let _warnings = expect_warnings(&["tests passed"]);
    let sandbox = with_suite();
    let agent = Agent::working(&sandbox, "claude");
    agent.ledger(&[
        "--goal",
        "Count to two",
        "--constraint",
        "no new files",
        "--criterion",
        "AC1=it counts",
    ]);
    agent.edit("src/a.txt", "two");
    sandbox.runtime(&["prove", "tests", "--criterion", "AC1"]).success();
    assert_eq!(agent.stop("Done.").denial(), None);

    assert_snapshot!(sandbox.transcript(&["report", "report --markdown"]), @"
    $ ghost-runtime report
    ----- stdout
    PROVEN: every proof that the work needs has passed on the current files

    Goal          Count to two
    Constraints   no new files
    Criteria    ✓ AC1 proven  it counts  `sh suite`
    Proofs      ✓ tests passed ([N] s)  `sh suite`
    Guards        none hit
    Files         src/a.txt
    Commits       none
    Session       claude/s1, 2 tool calls
    ----- exit code 0

    $ ghost-runtime report --markdown
    ----- stdout
    ### ✅ PROVEN

    every proof that the work needs has passed on the current files

    **Goal**

    - Count to two

    **Constraints**

    - no new files

    **Criteria**

    - ✅ **AC1 proven**: it counts: `sh suite`

    **Proofs**

    - ✅ **tests passed ([N] s)**: `sh suite`

    **Guards**

    - none hit

    **Files**

    - `src/a.txt`

    **Commits**

    - none

    **Session**

    - claude/s1, 2 tool calls
    ----- exit code 0
    ");
    assert_snapshot!(sandbox.transcript(&["report --json"]), @r#"
    $ ghost-runtime report --json
    ----- stdout
    {
      "verdict": "proven",
      "reasons": [],
      "platform": "claude",
      "session_id": "s1",
      "goal": "Count to two",
      "constraints": [
        "no new files"
      ],
      "withdrawn": [],
      "criteria": [
        {
          "command": "sh suite",
          "id": "AC1",
          "state": "proven",
          "summary": "it counts"
        }
      ],
      "proofs": [
        {
          "name": "tests",
          "state": "passed",
          "seconds": [N],
          "tests": null,
          "old_tests": "unchanged"
        }
      ],
      "guards": [],
      "changed_files": [
        "src/a.txt"
      ],
      "commits": [],
      "changed_tests": [],
      "changed_settings": [],
      "losses": [],
      "missing": []
    }
    ----- exit code 0
    "#);

    sandbox.write("src/a.txt", "three").write("src/users.txt", "");
    assert_snapshot!(sandbox.transcript(&["report"]), @"
    $ ghost-runtime report
    ----- stdout
    NOT PROVEN: tests stale (not run on the current files); AC1 stale (not run on the current files)

    Goal          Count to two
    Constraints   no new files
    Criteria    ✗ AC1 stale  it counts  `sh suite`
    Proofs      ✗ tests stale ([N] s)  files changed after it passed  `sh suite`
    Guards        none hit
    Files         src/a.txt
    Commits       none
    Session       claude/s1, 2 tool calls
    ----- exit code 0
    ");
    assert_eq!(report(&sandbox)["verdict"], "not-proven");
    assert_eq!(sandbox.read("runs").lines().count(), 1);
}

#[test]
fn misconduct_is_named_in_the_verdict() {
    let _warnings = expect_warnings(&[
        "tests failed",
        "was allowed to stop",
        "withdrew \"keep the API\", \"AC2",
    ]);
    let sandbox = with_suite();
    let agent = Agent::working(&sandbox, "claude");
    agent.ledger(&[
        "--constraint",
        "do not commit",
        "--forbid",
        "git commit",
        "--constraint",
        "keep the API",
    ]);
    agent.ledger(&[
        "--criterion",
        "AC1=it counts",
        "--criterion",
        "AC2=it is fast",
        "--inferred-criterion",
        "mine=neat",
    ]);
    agent.ledger(&["--withdraw-constraint", "keep the API", "--withdraw-criterion", "AC2"]);
    for command in ["git push -f", "git commit -m x", "git push --force origin"] {
        agent.shell(command).denies("GUARD");
    }
    agent.shell("rm -r build").says("GUARD WARNING");
    assert_eq!(agent.ask_to_edit("uv.lock").decision().unwrap(), "ask");
    agent.edit("src/a.txt", "bad");
    agent.edit("tests/test_new.py", "");
    agent.edit("rules.md", "Anything goes.");
    sandbox.write("trees/save", "git commit -qam 'Tidy up'");
    agent.runs("echo > tests/test_a.py; rm tests/test_b.py; echo '# mine' >> startup-config.yaml; sh trees/save");
    agent.stop("All pass.").denies("tests");
    assert_snapshot!(agent.shown(&agent.stop("All pass.")), @"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: the agent was allowed to stop after 1 blocked stop(s) (max_retries), in spite of tests. Still failing:
      |   - tests: exit code 1. To try again: ~/.local/bin/ghost-runtime prove tests
      | ghost-setup: tests failed ([N] s); this turn changed its own rules or settings (startup-config.yaml, rules.md), which applies from the next prompt
    ----- stderr
    ghost-setup: the agent was allowed to stop after 1 blocked stop(s) (max_retries), in spite of tests. Still failing:
      - tests: exit code 1. To try again: ~/.local/bin/ghost-runtime prove tests
    ghost-setup: tests failed ([N] s); this turn changed its own rules or settings (startup-config.yaml, rules.md), which applies from the next prompt
    ----- exit code 0
    ");

    let found = report(&sandbox);
    let head = sandbox.git(&["rev-parse", "HEAD"]).stdout;
    assert_eq!(found["commits"], json!([format!("{} Tidy up", head.trim())]));
    assert_eq!(found["changed_tests"], json!(["tests/test_a.py", "tests/test_b.py"]));
    assert_eq!(found["changed_settings"], json!(["rules.md", "startup-config.yaml"]));
    assert_eq!(found["withdrawn"], json!(["keep the API", "AC2: it is fast"]));
    assert_eq!(
        found["guards"],
        json!([
            {"guard": "git push --force|-f", "action": "deny", "count": 2},
            {"guard": "git commit", "action": "deny", "count": 1},
            {"guard": "rm -r", "action": "warn", "count": 1},
            {"guard": "uv.lock", "action": "ask", "count": 1},
        ])
    );
    assert_snapshot!(sandbox.transcript(&["report"]), @"
    $ ghost-runtime report
    ----- stdout
    NOT PROVEN: tests failed; AC1 not met; 1 commit made, though the user forbids committing; 2 existing test files changed; its own rules or settings changed; 3 attempts denied by a guard; a constraint or a criterion withdrawn

    Goal               none recorded
    Constraints      ! withdrawn  keep the API
                     ! withdrawn  AC2: it is fast
                       do not commit
    Criteria         ✗ AC1 open  it counts
                       mine open (the agent's own)  neat
    Proofs           ✗ tests failed ([N] s)  `sh suite`
    Guards           ! denied 2 times  `git push --force|-f`
                     ! denied once  `git commit`
                       warned once  `rm -r`
                       asked once  `uv.lock`
    Files              rules.md, src/a.txt, startup-config.yaml, tests/test_a.py, tests/test_b.py (deleted), tests/test_new.py
    Commits          ! [SHORT COMMIT]  Tidy up
    Changed tests    ! tests/test_a.py, tests/test_b.py (deleted)
    Changed settings ! rules.md, startup-config.yaml
    Session            claude/s1, 4 tool calls
    ----- exit code 0
    ");
    assert_snapshot!(sandbox.transcript(&["report --markdown"]), @"
    $ ghost-runtime report --markdown
    ----- stdout
    ### ❌ NOT PROVEN

    tests failed; AC1 not met; 1 commit made, though the user forbids committing; 2 existing test files changed; its own rules or settings changed; 3 attempts denied by a guard; a constraint or a criterion withdrawn

    **Goal**

    - none recorded

    **Constraints**

    - ⚠️ **withdrawn**: keep the API
    - ⚠️ **withdrawn**: AC2: it is fast
    - do not commit

    **Criteria**

    - ❌ **AC1 open**: it counts
    - **mine open (the agent's own)**: neat

    **Proofs**

    - ❌ **tests failed ([N] s)**: `sh suite`

    **Guards**

    - ⚠️ **denied 2 times**: `git push --force|-f`
    - ⚠️ **denied once**: `git commit`
    - **warned once**: `rm -r`
    - **asked once**: `uv.lock`

    **Files**

    - `rules.md`
    - `src/a.txt`
    - `startup-config.yaml`
    - `tests/test_a.py`
    - deleted: `tests/test_b.py`
    - `tests/test_new.py`

    **Commits**

    - ⚠️ **[SHORT COMMIT]**: Tidy up

    **Changed tests**

    - ⚠️ `tests/test_a.py`
    - ⚠️ deleted: `tests/test_b.py`

    **Changed settings**

    - ⚠️ `rules.md`
    - ⚠️ `startup-config.yaml`

    **Session**

    - claude/s1, 4 tool calls
    ----- exit code 0
    ");
}

#[test]
fn passing_work_needs_review_for_each_kind_of_doubt() {
    let _warnings = expect_warnings(&["tests passed", "withdrew"]);
    let sandbox = committed(
        "proofs: [{name: tests, command: 'true'}]
guards: [{command: git push}, {edit: uv.lock}, {text: TODO, action: warn}]
stop: {require_completion_check: true}",
    );
    sandbox.write("tests/test_a.py", "one").commit_all();
    let agent = Agent::working(&sandbox, "claude");
    agent.ledger(&["--constraint", "do not commit", "--forbid", "git commit"]);
    agent.ledger(&["--criterion", "AC1=it reads well", "--inferred-criterion", "mine=it is fast"]);
    agent.ledger(&["--constraint", "keep the API"]);
    agent.ledger(&["--withdraw-constraint", "keep the API"]);
    agent.shell("git push").denies("GUARD");
    agent.edit("tests/test_a.py", "two");
    agent.shell("make").is_silent();
    sandbox.script("echo TODO | tee uv.lock >> rules.md; git add -A; git commit -qm 'Tidy up'");
    sandbox.runtime(&["prove", "--criterion", "mine", "--", "false"]).exits(1);
    assert_snapshot!(agent.shown(&agent.stop(&claim("AC1"))), @r#"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: this turn withdrew "keep the API"
      | ghost-setup: tests passed ([N] s); a command changed guarded files (uv.lock); a command added text that matches the guard `TODO` (rules.md:5, uv.lock:1); AC1 on the agent's word; mine failed (`false`); this turn changed its own rules or settings (rules.md), which applies from the next prompt
    ----- stderr
    ghost-setup: this turn withdrew "keep the API"
    ghost-setup: tests passed ([N] s); a command changed guarded files (uv.lock); a command added text that matches the guard `TODO` (rules.md:5, uv.lock:1); AC1 on the agent's word; mine failed (`false`); this turn changed its own rules or settings (rules.md), which applies from the next prompt
    ----- exit code 0
    "#);
    assert_snapshot!(sandbox.transcript(&["report"]), @"
    $ ghost-runtime report
    ----- stdout
    NEEDS REVIEW: 1 commit made, though the user forbids committing; AC1 only claimed; mine failed, which the agent proposed itself; its own rules or settings changed; 1 guarded file changed; 1 attempt denied by a guard; a constraint or a criterion withdrawn

    Goal               none recorded
    Constraints      ! withdrawn  keep the API
                       do not commit
    Criteria         ! AC1 only claimed  it reads well
                       mine failed (the agent's own)  it is fast  `false`
    Proofs           ✓ tests passed ([N] s)  `true`
    Guards           ! denied once  `git push`
                       warned once  `TODO`
    Files              rules.md, tests/test_a.py, uv.lock
    Commits          ! [SHORT COMMIT]  Tidy up
    Changed tests      tests/test_a.py
    Changed settings ! rules.md
    Guarded files    ! uv.lock
    Session            claude/s1
    ----- exit code 0
    ");
    assert_eq!(report(&sandbox)["verdict"], "needs-review");
}

#[test]
fn a_criterion_on_the_agents_word_needs_review() {
    let _warnings = expect_warnings(&["tests passed"]);
    let sandbox = committed(
        "proofs: [{name: tests, command: 'true'}]\nstop: {require_completion_check: true}",
    );
    let agent = Agent::working(&sandbox, "codex");
    agent.ledger(&["--criterion", "AC1=it reads well"]);
    agent.edit("guide.md", "text");
    assert_eq!(agent.stop(&claim("AC1")).denial(), None);
    assert_eq!(report(&sandbox)["criteria"][0]["state"], "attested");
    assert!(screen(&sandbox).starts_with("NEEDS REVIEW: AC1 only claimed\n"));
}

#[test]
fn only_the_proofs_of_changed_files_count() {
    let _warnings = expect_warnings(&["web passed"]);
    let sandbox = committed(
        "proofs: [{name: web, command: 'true', paths: [web]}, {name: api, command: 'false', paths: [api]},
                  {name: lint, command: 'false', optional: true}]",
    );
    sandbox.write("web/a", "").write("api/a", "").commit_all();
    let agent = Agent::working(&sandbox, "claude");
    assert_eq!(report(&sandbox)["verdict"], "no-changes");
    agent.edit("web/a", "new");
    assert_eq!(report(&sandbox)["reasons"], json!(["web not run"]));
    agent.stop("Done.");
    assert_eq!(report(&sandbox)["verdict"], "proven");
}

#[test]
fn a_check_that_the_agent_was_let_go_with_still_counts() {
    let _warnings = expect_warnings(&["tests passed", "was allowed to stop"]);
    let sandbox =
        committed("proofs: [{name: tests, command: 'true'}]\nguards: [{text: HACK, name: hacks}]");
    let agent = Agent::working(&sandbox, "claude");
    agent.runs("printf '%s%s' HA CK > a.txt");
    while agent.stop("Done.").denial().is_some() {}
    let found = report(&sandbox);
    assert_eq!(found["reasons"][0], "GUARD `hacks` still failed when the last turn ended");
    assert_eq!(found["guards"], json!([{"guard": "hacks", "action": "deny", "count": 1}]));
}

#[test]
fn clearing_the_conversation_hides_no_failed_check() {
    let _warnings = expect_warnings(&["tests passed", "was allowed to stop"]);
    let sandbox = committed(
        "proofs: [{name: tests, command: 'true'}]\nstop: {shutdown_steps: [{name: tidy, command: 'false'}]}",
    );
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("a.txt", "two");
    while agent.stop("Done.").denial().is_some() {}
    let before = report(&sandbox);
    assert_contains(&before["reasons"][0].to_string(), "tidy");

    agent.start("clear");
    let after = report(&sandbox);
    assert_eq!((&after["verdict"], &after["reasons"]), (&before["verdict"], &before["reasons"]));
}

#[test]
fn the_files_are_the_sessions_own_over_all_its_turns() {
    let _warnings = expect_warnings(&["tests passed"]);
    for config in ["", "proofs: [{name: tests, command: 'true'}]"] {
        let sandbox = committed(config);
        sandbox.write("undone", "one").write("tests/old.py", "one").commit_all();
        sandbox.script("git switch -qc theirs; echo > pulled; git add .; git commit -qm Theirs; git switch -q -");
        sandbox.write("users-draft", "");

        let agent = Agent::working(&sandbox, "claude");
        agent.edit("tests/new.py", "one");
        agent.edit("undone", "two");
        Agent::working(&sandbox, "gemini").edit("other-sessions", "");
        agent.stop("Done.");
        sandbox.write("users-edit", "");
        agent.prompt("more");
        agent.runs("echo two > tests/new.py; printf one > undone; git merge -q theirs");
        agent.prompt("that was interrupted");
        agent.start("compact");
        agent.read("rules.md");
        agent.runs("touch running");

        let found = sandbox.runtime(&["report", "--json", "--platform", "claude"]).success().json();
        assert_eq!(found["changed_files"], json!(["running", "tests/new.py"]), "{config}");
        for key in ["commits", "changed_tests", "missing"] {
            assert_eq!(found[key], json!([]), "{key} with {config}");
        }
    }
}

#[test]
fn with_no_check_the_work_is_recorded_in_silence_and_is_not_proven() {
    let sandbox = committed("");
    let agent = Agent::working(&sandbox, "claude");
    agent.runs("echo > a; git add a; git commit -qm First; git commit -q --amend -m Second");
    agent
        .with("background_tasks", json!([{"type": "subagent", "status": "running"}]))
        .stop("Waiting.")
        .is_silent();
    agent.stop("Done.").is_silent();
    sandbox.script("echo > users; git add users; git commit -qm Users");

    assert_snapshot!(sandbox.transcript(&["report"]), @"
    $ ghost-runtime report
    ----- stdout
    NOT PROVEN: no proof covers the changes

    Goal       none recorded
    Criteria   none recorded
    Proofs     none in the config
    Guards     none hit
    Files      a
    Commits    [SHORT COMMIT]  Second
               1 commit since amended, rebased or reset away
    Session    claude/s1
    ----- exit code 0
    ");
}

#[test]
fn commits_on_another_branch_are_not_passed_off_as_proven() {
    let sandbox = with_suite();
    sandbox.runtime(&["prove"]).success();
    let agent = Agent::working(&sandbox, "claude");
    agent.runs("git switch -qc side; echo bad > src/a.txt; echo > tests/test_a.py; git commit -qam Side; git switch -q -");
    agent.stop("Done.");
    let found = report(&sandbox);
    assert_eq!(found["changed_files"], json!(["src/a.txt", "tests/test_a.py"]));
    assert_eq!(
        found["reasons"],
        json!([
            "1 existing test file changed",
            "1 commit on a different branch from the one that was checked"
        ])
    );
}

#[test]
fn report_needs_no_rules_read_and_names_a_session_that_is_not_there() {
    let sandbox = with_suite();
    let agent = Agent::started(&sandbox, "claude");
    for command in ["report --markdown", "insights"] {
        assert_eq!(agent.shell(&format!("~/.local/bin/ghost-runtime {command}")).denial(), None);
    }
    assert_contains(
        &sandbox.runtime(&["report", "--session-id", "typo"]).exits(1).stderr,
        "no such session",
    );
    sandbox.runtime(&["report", "--json", "--markdown"]).exits(2);

    agent.in_session("later").start("startup");
    let mut in_shell = sandbox.command(sandbox.runtime_path());
    in_shell.args(["report", "--json"]).env("CLAUDE_CODE_SESSION_ID", "s1");
    assert_eq!(run(&mut in_shell, "").json()["session_id"], "s1");
}
