//! Installing and replacing `~/.local/bin/ghost-runtime`.

use std::process::Stdio;

use super::*;
use crate::support::{SETUP, assert_contains, write_at};

fn is_ours(sandbox: &Sandbox) -> bool {
    fs::read(sandbox.runtime_path()).unwrap() == fs::read(SETUP).unwrap()
}

#[test]
fn the_runtime_is_a_copy_that_answers_to_its_own_name() {
    let sandbox = Sandbox::new();
    setup(&sandbox, "init").success();
    assert!(is_ours(&sandbox));
    assert_eq!(files_under(&sandbox.home), [sandbox.runtime_path()]);
    assert!(sandbox.runtime(&["--version"]).success().stdout.starts_with("ghost-runtime "));
}

#[test]
fn a_damaged_runtime_is_replaced() {
    let sandbox = Sandbox::new();
    write_at(&sandbox.runtime_path(), "not a program");
    setup(&sandbox, "init").success();
    assert!(is_ours(&sandbox));
}

#[test]
fn a_running_runtime_is_replaced_and_finishes_its_work() {
    let sandbox = Sandbox::new();
    setup(&sandbox, "init").success();
    fs::write(
        sandbox.runtime_path(),
        [fs::read(SETUP).unwrap(), b"another build".to_vec()].concat(),
    )
    .unwrap();
    let mut command = sandbox.command(sandbox.runtime_path());
    command.args(["ledger", "--delta-json", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    // Another test's forked child may hold the file open for a moment.
    let start = |_| {
        command
            .spawn()
            .inspect_err(|_| std::thread::sleep(std::time::Duration::from_millis(20)))
            .ok()
    };
    let mut waiting = (0..100).find_map(start).unwrap();

    setup(&sandbox, "upgrade").success();
    assert!(is_ours(&sandbox));
    assert_eq!(waiting.try_wait().unwrap(), None);
    std::io::Write::write_all(
        &mut waiting.stdin.take().unwrap(),
        br#"{"current_goal": "outlive the swap"}"#,
    )
    .unwrap();
    assert!(waiting.wait().unwrap().success());
}

#[cfg(unix)]
#[test]
fn only_an_older_version_is_replaced() {
    for line in ["init", "upgrade", "doctor --fix"] {
        for (version, is_replaced) in [("99.0.0", false), ("0.1.0", true)] {
            let sandbox = sandbox();
            setup(&sandbox, "init").success();
            let answer = format!("echo ghost-runtime {version}");
            crate::support::write_script(&sandbox.runtime_path(), &answer);
            let said = setup(&sandbox, line).stdout;
            assert_eq!(is_ours(&sandbox), is_replaced, "{line}, {version}");
            assert_eq!(said.contains("is newer"), !is_replaced, "{line}, {version}");
        }
    }
}

#[test]
fn a_record_that_is_written_asks_for_this_version_or_a_later_one() {
    let _warnings = crate::support::expect_warnings(&["needs version 99.0.0"]);
    for (before, line, after) in [
        ("0.1.0", "upgrade", ghost_runtime::VERSION),
        ("0.1.0", "init --platform gemini", ghost_runtime::VERSION),
        ("0.1.0", "init", "0.1.0"),
        ("99.0.0", "init --platform gemini", "99.0.0"),
    ] {
        let sandbox = sandbox();
        setup(&sandbox, "init").success();
        sandbox.edit_json(RECORD, |record| record["runtime_version"] = before.into());
        setup(&sandbox, line).success();
        assert_eq!(sandbox.read_json(RECORD)["runtime_version"], after, "{line}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_into_a_package_becomes_a_copy() {
    let sandbox = Sandbox::new();
    sandbox.script("cd; mkdir -p .local/bin conda/conda-meta");
    for (package, line) in [
        ("lib/node_modules/ghost-setup/bin", "init"),
        ("lib/python3/site-packages/ghost_setup", "upgrade"),
        ("conda/bin", "doctor --fix"),
    ] {
        let packaged = sandbox.home.join(package).join("ghost-runtime");
        write_at(&packaged, "");
        run(sandbox.command("install").arg(SETUP).arg(&packaged), "").success();
        run(sandbox.command("ln").arg("-sf").arg(&packaged).arg(sandbox.runtime_path()), "")
            .success();
        setup(&sandbox, line).success();
        assert!(is_ours(&sandbox) && !sandbox.runtime_path().is_symlink(), "{package}");
    }
}

#[test]
fn without_a_home_folder_nothing_is_written() {
    let sandbox = Sandbox::new();
    let ran =
        setup_with(&sandbox, "init", &[("HOME", Path::new("")), ("USERPROFILE", Path::new(""))]);
    assert_contains(&ran.exits(1).stderr, "Set HOME");
    assert_eq!(snapshot(&sandbox), BTreeMap::new());
}

/// The rest of doctor's tests need `sh` and git; this one runs on every system.
#[test]
fn doctor_sees_the_runtime_go_and_puts_it_back() {
    let sandbox = Sandbox::new();
    setup(&sandbox, &format!("init --store sqlite --platform {EVERY_AGENT}")).success();
    setup(&sandbox, "doctor").success();
    fs::remove_file(sandbox.runtime_path()).unwrap();
    crate::support::assert_contains(
        &setup(&sandbox, "doctor").exits(1).stdout,
        "is missing, so no hook can run",
    );
    setup(&sandbox, "doctor --fix").success();
}
