//! OpenCode 2 has the command of version 1, and loads none of our wiring.

use super::*;
use crate::doctor::Report;
use crate::support::{assert_contains, expect_warnings, write_script};

/// What the real clients print for `--version`, for which they also write to their home.
const FIRST: &str = ": > \"$HOME/written\"; echo 1.19.5";
const SECOND: &str = ": > \"$HOME/written\"; echo opencode v2.2.5";

fn with_client(sandbox: &Sandbox, script: &str, line: &str) -> Ran {
    let folder = sandbox.base.join("bin");
    write_script(&folder.join("opencode"), script);
    setup_with(sandbox, line, &[("PATH", &folder)])
}

#[test]
fn nothing_is_wired_for_version_2() {
    let sandbox = sandbox();
    for line in ["init", "init --platform claude,opencode"] {
        assert_contains(&with_client(&sandbox, SECOND, line).exits(1).stderr, "OpenCode 2.2.5");
        assert_eq!(snapshot(&sandbox), [].into());
    }
    with_client(&sandbox, SECOND, "init --platform claude").success();
    let before = snapshot(&sandbox);
    for line in ["init --platform opencode", "upgrade --platform claude,opencode"] {
        assert_contains(&with_client(&sandbox, SECOND, line).exits(1).stderr, "OpenCode 2.2.5");
        assert_eq!(snapshot(&sandbox), before);
    }
    assert!(!sandbox.home.join("written").exists());
}

#[test]
fn an_install_for_version_1_fails_once_version_2_takes_its_place() {
    let sandbox = sandbox();
    with_client(&sandbox, FIRST, "init --platform claude,opencode").success();
    let doctor = |script, line| Report::of(&with_client(&sandbox, script, line));
    doctor(FIRST, "doctor --json").passes().has("opencode.version", "ok", "1.19.5");
    doctor(SECOND, "doctor --json").has("opencode.version", "fail", "OpenCode 2.2.5");
    doctor(SECOND, "doctor --json --ci").passes();
    let shim = "test -d \"$HOME/.local/bin\" && echo 'shim 1.0.0' && echo 3.0.0-beta.1";
    doctor(shim, "doctor --json").has("opencode.version", "fail", "OpenCode 3.0.0-beta.1");

    // A teammate's other agents are still gated.
    fs::remove_file(sandbox.runtime_path()).unwrap();
    assert_contains(&with_client(&sandbox, SECOND, "init").exits(1).stderr, "OpenCode 2.2.5");
    assert!(sandbox.runtime_path().exists());
    with_client(&sandbox, SECOND, "upgrade").exits(1);
    with_client(&sandbox, SECOND, "upgrade --platform claude").success();
}

#[test]
fn a_version_that_is_not_known_does_not_pass() {
    let _warnings = expect_warnings(&["names no release"]);
    let sandbox = sandbox();
    with_client(&sandbox, "exit 1", "init --platform opencode").success();
    let report = Report::of(&with_client(&sandbox, "echo 0.0.0-dev-1", "doctor --json"));
    report.has("opencode.version", "warn", "names no release");
}
