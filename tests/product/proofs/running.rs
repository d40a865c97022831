//! `ghost-runtime prove`, with proofs that misbehave and beside other processes.

use std::process::Stdio;
use std::thread;

use insta::assert_snapshot;

use super::{project, runs, state, with_proofs};
use crate::support::{Sandbox, assert_contains, expect_warnings, wait_until};

/// It reads its files, and then runs until the test lets it end.
const HELD: &str =
    "echo >> ../runs; ! grep -r bad src || exit 1; while test -e ../hold; do sleep 0.02; done";

fn held() -> Sandbox {
    let sandbox = project("", "");
    sandbox.write("suite", HELD).write("../hold", "");
    sandbox
}

#[test]
fn a_terminal_gets_the_output_as_it_comes_and_json_stays_apart_from_it() {
    let sandbox = with_proofs("{name: a, command: cat src/a.txt}", "");
    let mut command = sandbox.command("sh");
    command.args([
        "-c",
        "p=~/.local/bin/ghost-runtime; \"$p\" prove; \"$p\" prove --force --json > out",
    ]);
    let shown = rexpect::session::spawn_command(command, Some(60_000)).unwrap().exp_eof().unwrap();
    assert_eq!(shown.matches("a: cat src/a.txt\r\none\r\n").count(), 2, "{shown}");
    assert_eq!(sandbox.read_json("out")["ok"], true);
}

#[test]
fn each_result_has_a_line_and_its_place_in_the_json() {
    let sandbox = with_proofs(
        "{name: a, command: 'echo out; echo err >&2; cat a.txt', cwd: src}, \
         {name: b, command: echo 3 left, validator: empty_output, fail_message: Tidy up}, \
         {name: c, command: 'false', optional: true}",
        "",
    );
    assert_snapshot!(sandbox.transcript(&["prove a c", "prove a", "prove d"]), @"
    $ ghost-runtime prove a c
    ----- stdout
    a passed ([N] s)
    c failed ([N] s): exit code 1
    ----- exit code 0

    $ ghost-runtime prove a
    ----- stdout
    a passed ([N] s) on these files already; --force runs it again
    ----- exit code 0

    $ ghost-runtime prove d
    ----- stderr
    error: there is no proof `d`. Use one of: a, b, c. A command goes after `--`.
    ----- exit code 1
    ");
    assert_snapshot!(sandbox.transcript(&["prove --json"]), @r#"
    $ ghost-runtime prove --json
    ----- stdout
    {
      "criteria": [],
      "ok": false,
      "proofs": [
        {
          "command": "cd src && echo out; echo err >&2; cat a.txt",
          "detail": null,
          "name": "a",
          "ran": false,
          "seconds": [N],
          "state": "passed",
          "tests": null
        },
        {
          "command": "echo 3 left",
          "detail": "Tidy up (3 left)",
          "name": "b",
          "ran": true,
          "seconds": [N],
          "state": "failed",
          "tests": null
        },
        {
          "command": "false",
          "detail": "exit code 1",
          "name": "c",
          "ran": true,
          "seconds": [N],
          "state": "failed",
          "tests": null
        }
      ]
    }
    ----- exit code 1
    "#);
}

#[test]
fn a_proof_that_cannot_pass_says_why() {
    for (keys, wanted) in [
        ("command: 'sleep 600 & sleep 600', timeout: 0.2", "needs a longer `timeout`"),
        ("command: 'seq 4000000; exit 2'", "exit code 2"),
        ("command: no-such-program", "not found"),
        ("command: 'true', cwd: gone", "gone, is not a folder"),
        ("command: 'true', validator: exit", "the nearest is `exit_code`"),
        ("command: kill -9 $$", "a signal ended it"),
    ] {
        let sandbox = with_proofs(&format!("{{name: tests, {keys}}}"), "");
        let detail = sandbox.runtime(&["prove", "--json"]).exits(1).json()["proofs"][0]["detail"]
            .to_string();
        assert_contains(&detail, wanted);
        assert!(detail.len() < 4_000);
    }
}

#[test]
fn a_bad_timeout_is_a_warning_with_its_place() {
    let _warnings = expect_warnings(&["`proofs[0].timeout`: `soon` is not a timeout"]);
    assert_contains(
        &project("timeout: soon", "").runtime(&["prove"]).success().stderr,
        "startup-config.yaml:6:",
    );
}

#[test]
fn every_kind_of_check_takes_a_folder_and_a_timeout() {
    let checks = "[{name: here, command: test -e a.txt, cwd: src, validator: exit_code}, \
                  {name: slow, command: sleep 600, timeout: 100ms}]";
    let sandbox = project("", &format!("checks: {checks}\nstop: {{shutdown_steps: {checks}}}"));
    sandbox.write("checks/audit-checks.yaml", format!("checks: {checks}"));
    for command in ["verify", "audit"] {
        let said = sandbox.runtime(&[command]).exits(1).stdout;
        assert!(said.contains("[OK] here") && said.contains("[FAIL] slow"), "{said}");
    }
    let agent = crate::hooks::agent::Agent::working(&sandbox, "claude");
    agent.edit("b.txt", "b");
    agent.stop("done").denies("by slow. ");
}

#[test]
fn a_proof_that_writes_files_passes_and_stays_fresh() {
    for (writes, wanted_runs) in
        [("echo $$ > run.cache", 1), ("echo tidy > src/a.txt", 2), ("touch src/report-$$.txt", 2)]
    {
        let sandbox = project("", "");
        sandbox.write("suite", format!("echo >> ../runs; {writes}"));
        sandbox.runtime(&["prove"]).success();
        sandbox.runtime(&["prove"]).success();
        assert_eq!((state(&sandbox).as_str(), runs(&sandbox)), ("passed", wanted_runs), "{writes}");
    }
}

#[test]
fn a_tracked_file_that_changes_in_every_run_leaves_a_pass_without_a_receipt() {
    let sandbox = project("", "");
    let said = sandbox.write("suite", "echo $$ >> README.md").runtime(&["prove"]).success().stdout;
    assert_contains(&said, "README.md changed while it ran");
    assert_eq!(state(&sandbox), "not-run");
}

#[test]
fn what_a_later_proof_writes_is_put_to_the_earlier_one() {
    for (writes, code) in
        [("echo $$ >> lint.out", 0), ("echo bad > src/a.txt", 1), ("echo bad > src/a.gen", 1)]
    {
        let proofs = format!(
            "{{name: tests, command: echo $$ > tests.log; sh suite}}, {{name: b, command: {writes}}}"
        );
        let sandbox = with_proofs(&proofs, "");
        sandbox.runtime(&["prove"]).exits(code);
        assert_eq!(runs(&sandbox), 2, "{writes}");
        assert_eq!(state(&sandbox), if code == 0 { "passed" } else { "failed" }, "{writes}");
    }
}

#[test]
fn an_edit_during_the_run_is_not_covered_by_its_pass() {
    for edited in ["src/a.txt", "src/new.txt"] {
        let sandbox = held();
        thread::scope(|scope| {
            let proving = scope.spawn(|| sandbox.runtime(&["prove"]));
            wait_until(|| runs(&sandbox) == 1);
            sandbox.script(&format!("sleep 0.2; echo bad > {edited}; rm ../hold"));
            proving.join().unwrap().exits(1);
        });
        assert_eq!(state(&sandbox), "failed");
    }
}

#[test]
fn parallel_callers_share_one_run() {
    let sandbox = held();
    thread::scope(|scope| {
        let callers = [(); 4].map(|()| scope.spawn(|| sandbox.runtime(&["prove"]).success()));
        wait_until(|| runs(&sandbox) == 1);
        sandbox.script("sleep 0.3; rm ../hold");
        for caller in callers {
            caller.join().unwrap();
        }
    });
    assert_eq!(runs(&sandbox), 1);
}

#[test]
fn a_killed_run_leaves_no_receipt_and_no_lock() {
    let sandbox = held();
    let mut command = sandbox.command(sandbox.runtime_path());
    let mut proving = command.arg("prove").stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| runs(&sandbox) == 1);
    proving.kill().unwrap();
    proving.wait().unwrap();
    sandbox.script("rm ../hold");
    assert_eq!(state(&sandbox), "not-run");
    sandbox.runtime(&["prove"]).success();
}

#[test]
fn a_proof_that_calls_prove_does_not_wait_for_itself() {
    let sandbox =
        with_proofs("{name: all, command: ~/.local/bin/ghost-runtime prove > ../inner}", "");
    sandbox.runtime(&["prove"]).success();
    assert_contains(&sandbox.read("../inner"), "is already running");
}

#[test]
fn ctrl_c_lets_the_suite_clean_up_and_leaves_no_receipt() {
    use rustix::process::{Pid, Signal, kill_process_group};
    use std::os::unix::process::CommandExt;

    let sandbox = project("", "");
    let suite = "trap 'sleep 0.2; echo tidying; touch ../tidied; exit 0' INT; echo >> ../runs
                 while :; do sleep 0.02; done";
    sandbox.write("suite", suite);
    let mut command = sandbox.command(sandbox.runtime_path());
    command.arg("prove").process_group(0).stdout(Stdio::null()).stderr(Stdio::null());
    let mut proving = command.spawn().unwrap();
    wait_until(|| runs(&sandbox) == 1);
    kill_process_group(Pid::from_child(&proving), Signal::INT).unwrap();
    assert_eq!(proving.wait().unwrap().code(), Some(130));
    assert_eq!((sandbox.base.join("tidied").exists(), state(&sandbox).as_str()), (true, "not-run"));
}
