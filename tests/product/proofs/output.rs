//! What a project's command prints, writes or leaves running.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use insta::assert_snapshot;
use serde_json::json;

use super::with_proofs;
use crate::hooks::agent::Agent;
use crate::support::{
    assert_contains, assert_lacks, expect_warnings, files_under, wait_until, write_at,
};

const TOKEN_END: &str = "Zx8Qw3Rt5Yv7Bn2Mk4Lp6Hj9Gf1Ds0Aq8Wc3";
const KEY_LINE: &str = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj";

#[test]
fn secrets_and_escape_codes_in_output_reach_nobody() {
    let label = "PRIVATE KEY-----\n";
    let key = format!("-----BEGIN {label}{}-----END {label}", format!("{KEY_LINE}\n").repeat(300));
    let padding = "x".repeat(190);
    for printed in [
        format!("{padding} ghp_{TOKEN_END} {padding}\n"),
        format!("\u{1b}[31mghp_{TOKEN_END}\u{1b}]0;title\u{7}\u{1b}[2J\n"),
        key,
    ] {
        let more = "checks: [{name: fails, command: 'cat ../printed >&2; exit 127'},
            {name: passes, command: cat ../printed, validator: not_empty},
            {name: talks, command: cat ../printed, validator: empty_output}]
cross_check: {expected_counts: {count: {command: cat ../printed, expected: 1}}}";
        let sandbox = with_proofs("{name: tests, command: 'cat ../printed && false'}", more);
        write_at(&sandbox.base.join("printed"), &printed);
        let agent = Agent::new(&sandbox, "claude");
        let mut said =
            vec![agent.start("startup").0, agent.prompt("Go.").0, agent.read("rules.md").0];
        said.push(agent.shell("make").0);
        agent.edit("src/a.txt", "two");
        let stop = agent.stop("Done.");
        stop.denies("[REDACTED]");
        said.push(stop.0);
        for command in [&["prove"][..], &["prove", "--json"], &["status"], &["verify"], &["report"]]
        {
            said.push(sandbox.runtime(command));
        }
        let mut texts: Vec<_> = said.into_iter().map(|ran| ran.stdout + &ran.stderr).collect();
        texts.extend(
            files_under(&sandbox.path(".tmp")).iter().map(|file| fs::read_to_string(file).unwrap()),
        );
        for text in texts {
            for unwanted in
                [&TOKEN_END[..5], &TOKEN_END[30..], &KEY_LINE[40..], "\u{1b}", "\\u001b"]
            {
                assert_lacks(&text, unwanted);
            }
        }
    }
}

#[test]
fn an_escape_code_in_a_keys_name_is_spelled_out() {
    let _warnings = expect_warnings(&["unknown key"]);
    let sandbox = with_proofs("{name: tests, command: 'true'}", "");
    sandbox.write("startup-config.yaml", "\"a\\e[2Jb\": 1\n");
    let notice = Agent::new(&sandbox, "claude").start("startup").notice();
    let listed = sandbox.runtime(&["config", "list"]);
    let examined = sandbox.setup(&["doctor"]);
    for said in [notice, listed.stderr, examined.stdout] {
        assert_contains(&said, "[2Jb");
        assert_lacks(&said, "\u{1b}");
    }
}

#[test]
fn the_stop_names_each_tracked_file_that_a_proof_changed() {
    let _warnings = expect_warnings(&["README.md, src/a.txt changed while lint ran"]);
    let fix = "echo tidy | tee src/a.txt README.md > cache.bin";
    let sandbox =
        with_proofs(&json!({"name": "lint", "command": fix, "paths": ["src"]}).to_string(), "");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("src/b.txt", "new");
    assert_snapshot!(agent.shown(&agent.stop("Done.")), @"
    ----- stdout, as JSON
    systemMessage:
      | ghost-setup: lint passed ([N] s); README.md, src/a.txt changed while lint ran
    ----- stderr
    ghost-setup: lint passed ([N] s); README.md, src/a.txt changed while lint ran
    ----- exit code 0
    ");
}

#[test]
fn a_file_that_a_failing_proof_changed_is_named_at_once_and_at_the_end() {
    let _warnings = expect_warnings(&["README.md changed while lint ran"]);
    let sandbox =
        with_proofs("{name: lint, command: 'echo tidy > README.md && grep three src/a.txt'}", "");
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("src/a.txt", "two");
    assert_snapshot!(agent.shown(&agent.stop("Done.")), @r#"
    ----- stdout, as JSON
    decision: "block"
    reason:
      | STOP BLOCKED (1 of 8) by lint. Put this right before you finish:
      |   - lint: exit code 1. To try again: ~/.local/bin/ghost-runtime prove lint
      | Do not weaken a check to pass it. If you cannot fix one, or the user wants it so, say plainly that it still fails: a stop that changes nothing goes through.
    systemMessage:
      | ghost-setup: README.md changed while lint ran
    ----- stderr
    ghost-setup: README.md changed while lint ran
    ----- exit code 0
    "#);
    agent.edit("src/a.txt", "three");
    assert_contains(&agent.stop("Done.").notice(), "README.md changed");
}

#[test]
fn a_proof_ends_with_the_hook_that_runs_it() {
    for signal in ["-TERM", "-KILL"] {
        let sandbox =
            with_proofs("{name: tests, command: 'sleep 600 & echo $! > ../pid; wait'}", "");
        let agent = Agent::working(&sandbox, "claude");
        agent.edit("src/a.txt", "two");
        let mut hook = sandbox.command(sandbox.runtime_path());
        let mut hook = hook.args(["hook", "claude", "stop"]).stdin(Stdio::piped()).spawn().unwrap();
        write!(hook.stdin.take().unwrap(), "{}", agent.payload("stop", json!({}))).unwrap();
        let pid = || fs::read_to_string(sandbox.base.join("pid")).unwrap_or_default();
        wait_until(|| pid().ends_with('\n'));
        sandbox.script(&format!("kill {signal} {}", hook.id()));
        hook.wait().unwrap();
        let asks = format!("kill -0 {}", pid());
        wait_until(|| {
            !sandbox.command("sh").args(["-c", &asks]).output().unwrap().status.success()
        });
    }
}
