//! No failure hides behind a pipe, a later line or a validator.

use serde_json::{Value, json};

use super::{state, with_proofs};
use crate::hooks::agent::Agent;
use crate::hooks::committed;
use crate::support::{Sandbox, assert_contains, expect_warnings};

fn entries(cases: &[(&str, Option<&str>, bool)]) -> Value {
    let entry = |(number, (command, validator, _)): (usize, &(&str, Option<&str>, bool))| json!({"name": format!("case-{number}"), "command": command, "validator": validator});
    cases.iter().enumerate().map(entry).collect()
}

#[test]
fn any_failing_stage_or_line_fails_a_proof() {
    let cases = [
        ("false | tail -5", None, false),
        ("true | false | cat", None, false),
        ("false\ntrue", None, false),
        ("false; true", None, false),
        ("false && true\ntrue", None, false),
        ("test -e missing && echo found\ntrue", None, false),
        ("[ -d . ] && false\ntrue", None, false),
        ("[ -f missing ] && . ./missing\ntrue", None, true),
        ("for d in a b; do\n  expr $d = b && echo built\ndone", None, false),
        ("for word in a b; do ! echo $word | grep a; done", None, false),
        ("if true; then\n  false && echo a\n  echo b\nfi", None, false),
        ("(false; true) && echo ok", None, false),
        ("[ -d missing ] && cd missing && touch ran\ntrue", None, false),
        ("set +e; cd missing && touch ran\ntrue", None, false),
        ("grep x /dev/null && exit 1\nfor try in false true; do $try && break; done", None, true),
        ("(sh -c 'exit 2' | grep x)", Some("empty_output"), false),
        ("! true\ntrue", None, false),
        ("cat <<END\na\nEND\nfalse && true\necho done", None, false),
        ("for code in 1 0; do (exit $code); done", None, false),
        ("(false | cat) && true", None, false),
        ("echo ok; exit 1", Some("contains:ok"), false),
        ("echo ok; exit 128", Some("contains:ok"), false),
        ("sh -c 'echo ok; kill -9 $$'", Some("contains:ok"), false),
        ("echo 3; exit 1", Some("min:1"), false),
        ("exit 128", Some("empty_output"), false),
        ("kill -9 $$", Some("empty_output"), false),
        ("(exit 128) | grep x", Some("empty_output"), false),
        ("(exit 2)\ntrue", Some("empty_output"), false),
        ("grep x /dev/null\necho found", Some("empty_output"), false),
        ("grep x /dev/null", Some("empty_output"), true),
        ("grep x /dev/null | grep -v y\ngrep z /dev/null # none", Some("empty_output"), true),
        ("echo 'a\\nb' | wc -l", Some("equals:2"), true),
        ("false || true\nif false; then exit 1; fi\ntrue | cat", None, true),
    ];
    let sandbox = Sandbox::new().with_runtime(&json!({"proofs": entries(&cases)}).to_string());
    let results = sandbox.runtime(&["prove", "--json"]).exits(1).json();
    assert!(!sandbox.path("ran").exists(), "what follows `&&` ran after a failure");
    for (number, (command, _, passes)) in cases.into_iter().enumerate() {
        let result = &results["proofs"][number];
        assert_eq!(
            result["state"],
            if passes { "passed" } else { "failed" },
            "{command}: {result}"
        );
    }
}

#[test]
fn a_check_fails_on_an_error_whatever_its_validator() {
    let cases = [
        ("git status --porcelain", Some("empty_output"), false),
        ("echo ok; exit 2", Some("contains:ok"), false),
        ("sh -c 'kill -9 $$'; exit $?", Some("empty_output"), false),
        ("git status --porcelain | grep x", Some("empty_output"), false),
        ("no-such-program | wc -l", Some("equals:0"), false),
        ("grep -c x /dev/null", Some("equals:0"), true),
        ("yes | head -1", Some("equals:y"), true),
    ];
    let sandbox = Sandbox::new().with_runtime(&json!({"checks": entries(&cases)}).to_string());
    let said = sandbox.runtime(&["verify"]).stdout;
    for (number, (command, _, passes)) in cases.into_iter().enumerate() {
        assert_eq!(said.contains(&format!("[FAIL] case-{number}")), !passes, "{command}: {said}");
    }
}

#[test]
fn a_shutdown_step_with_no_validator_must_succeed_in_silence() {
    let cases = [
        ("test -e missing", None, false),
        ("false | cat", None, false),
        ("echo words", None, false),
        ("true", None, true),
        ("grep x /dev/null", Some("empty_output"), true),
    ];
    let sandbox = committed(&format!("stop: {{shutdown_steps: {}}}", entries(&cases)));
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("a.txt", "new");
    let denial = agent.stop("Done.").denies("STOP BLOCKED");
    for (number, (command, _, passes)) in cases.into_iter().enumerate() {
        assert_eq!(denial.contains(&format!("case-{number}")), !passes, "{command}: {denial}");
    }
}

#[test]
fn the_agents_own_run_of_a_pipe_earns_no_receipt() {
    let sandbox = with_proofs("{name: tests, command: 'false | tail -5'}", "");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("src/a.txt", "two");
    agent.runs("false | tail -5");
    agent.reports("false | tail -5", 0);
    assert_eq!(state(&sandbox), "not-run");
    agent.stop("Done.").denies("tests: exit code 1");
}

#[test]
fn a_glob_that_matches_nothing_is_named_and_hides_no_edit() {
    let _warnings = expect_warnings(&["match no file with `scr`, `.env`"]);
    let sandbox =
        with_proofs("{name: tests, command: sh suite, paths: [scr, suite, .env, '!old']}", "");
    sandbox.write(".gitignore", ".env\n").write(".env", "A=1").commit_all();
    sandbox.runtime(&["prove"]).success();
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("src/a.txt", "bad");
    assert_eq!(state(&sandbox), "stale");
    agent.stop("Done.").denies("tests: exit code 1");
}

#[test]
fn a_change_in_a_dependency_that_the_paths_miss_still_runs_the_proof() {
    let _warnings = expect_warnings(&["the `paths` of tests miss lib"]);
    let sandbox = with_proofs(
        "{name: tests, command: grep fine ../lib/a.js, cwd: app, paths: ['app/**']}",
        "",
    );
    sandbox.write("app/package.json", r#"{"dependencies": {"lib": "*"}}"#);
    sandbox.write("lib/package.json", r#"{"name": "lib"}"#).write("lib/a.js", "fine").commit_all();
    sandbox.runtime(&["prove"]).success();
    let verdict = || sandbox.runtime(&["report", "--json"]).json()["verdict"].take();
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("lib/a.js", "broken");
    agent.stop("Done.").denies("tests: exit code 1");
    assert_eq!(verdict(), "not-proven");
    agent.edit("lib/a.js", "fine again");
    assert_eq!(agent.stop("Done.").denial(), None);
    assert_eq!(verdict(), "needs-review");
}

#[test]
fn prose_that_code_has_begun_to_read_still_runs_the_proof() {
    let _warnings = expect_warnings(&["the `paths` of tests miss README.md, which its code reads"]);
    for (file, making) in [
        ("check.sh", "echo 'grep fine README.md' > check.sh"),
        #[cfg(unix)]
        ("a link", "ln -s README.md usage.txt; echo 'grep fine usage.txt' > check.sh"),
    ] {
        let sandbox = with_proofs("{name: tests, command: sh check.sh, paths: ['!/*.md']}", "");
        sandbox.write("README.md", "fine").write("NEWS.md", "").script(making);
        sandbox.commit_all();
        sandbox.runtime(&["prove"]).success();
        let agent = Agent::working(&sandbox, "claude");
        agent.edit("NEWS.md", "new");
        assert_eq!(agent.stop("Done.").notice(), "", "{file}");
        agent.edit("README.md", "broken");
        agent.stop("Done.").denies("tests: exit code 1");
        agent.edit("README.md", "fine again");
        assert_eq!(agent.stop("Done.").denial(), None);
    }
}

#[test]
#[cfg(unix)]
fn a_recipe_that_make_takes_for_done_is_no_pass() {
    let sandbox = with_proofs("{name: tests, command: sh all}", "");
    sandbox.write("all", "make -C lib test").write("lib/test/a", "");
    sandbox.write("lib/Makefile", "test:\n\tfalse\n");
    assert_contains(&sandbox.runtime(&["prove"]).exits(1).stdout, "`.PHONY: test`");
    sandbox.write("lib/Makefile", ".PHONY: test\ntest:\n\ttrue\n");
    sandbox.runtime(&["prove"]).success();
}

#[test]
fn each_of_many_proofs_keeps_its_receipt() {
    let proofs = (0..110)
        .map(|number| json!({"name": format!("p{number}"), "command": format!(": {number}")}));
    let sandbox =
        Sandbox::new().with_runtime(&json!({"proofs": Vec::from_iter(proofs)}).to_string());
    sandbox.runtime(&["prove"]).success();
    let again = sandbox.runtime(&["prove", "--json"]).success().json();
    assert!(again["proofs"].as_array().unwrap().iter().all(|proof| proof["ran"] == false));
}
