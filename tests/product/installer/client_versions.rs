//! What `init`, `upgrade` and `doctor` make of a client's version. The clients are stand-ins.

use ghost_runtime::agents;
use ghost_runtime::project::install_record::fingerprint;

use super::*;
use crate::doctor::Report;
use crate::support::{assert_contains, expect_warnings, fixture, write_script};

/// What OpenCode prints for `--version`, for which it also writes to its home.
const SUPPORTED: &str = ": > \"$HOME/written\"; echo 1.19.6";
const UNSUPPORTED: &str = ": > \"$HOME/written\"; echo opencode v2.1.3";

fn with_command(sandbox: &Sandbox, command: &str, script: &str, line: &str) -> Ran {
    let folder = sandbox.base.join("bin");
    write_script(&folder.join(command), script);
    setup_with(sandbox, line, &[("PATH", &folder)])
}

fn with_client(sandbox: &Sandbox, script: &str, line: &str) -> Ran {
    with_command(sandbox, "opencode", script, line)
}

fn doctor_with(sandbox: &Sandbox, command: &str, script: &str) -> Report {
    Report::of(&with_command(sandbox, command, script, "doctor --json"))
}

#[test]
fn nothing_is_wired_for_an_unsupported_release() {
    let sandbox = sandbox();
    for line in ["init", "init --platform claude,opencode"] {
        assert_contains(
            &with_client(&sandbox, UNSUPPORTED, line).exits(1).stderr,
            "OpenCode 2.1.3",
        );
        assert_eq!(snapshot(&sandbox), [].into());
    }
    with_client(&sandbox, UNSUPPORTED, "init --platform claude").success();
    let before = snapshot(&sandbox);
    for line in ["init --platform opencode", "upgrade --platform claude,opencode"] {
        assert_contains(
            &with_client(&sandbox, UNSUPPORTED, line).exits(1).stderr,
            "OpenCode 2.1.3",
        );
        assert_eq!(snapshot(&sandbox), before);
    }
    assert!(!sandbox.home.join("written").exists());
}

#[test]
fn a_plugin_from_before_opencode_2_fails_on_it_until_it_is_upgraded() {
    const FILE: &str = ".opencode/plugins/ghost-setup.js";
    const VERSION_2: &str = "echo opencode v2.2.5";
    let sandbox = sandbox();
    with_client(&sandbox, SUPPORTED, "init --platform opencode").success();
    let earlier = sandbox.read(FILE).replace("function setup", "function unused");
    sandbox.write(FILE, &earlier).edit_json(".agent/install.json", |record| {
        record["files"][FILE] = fingerprint(earlier.as_bytes()).into();
    });

    doctor_with(&sandbox, "opencode", SUPPORTED).has("opencode.entries", "warn", "another version");
    doctor_with(&sandbox, "opencode", VERSION_2).has(
        "opencode.entries",
        "fail",
        "does not load it",
    );
    with_client(&sandbox, VERSION_2, "upgrade").success();
    doctor_with(&sandbox, "opencode", VERSION_2).passes().has(
        "opencode.entries",
        "ok",
        "our plugin",
    );
}

#[test]
fn an_install_fails_once_an_unsupported_release_takes_the_clients_place() {
    let sandbox = sandbox();
    with_client(&sandbox, SUPPORTED, "init --platform claude,opencode").success();
    let doctor = |script, line| Report::of(&with_client(&sandbox, script, line));
    doctor(SUPPORTED, "doctor --json").passes().has("opencode.version", "ok", "OpenCode 1.19.6");
    doctor(UNSUPPORTED, "doctor --json").has("opencode.version", "fail", "OpenCode 2.1.3");
    doctor(UNSUPPORTED, "doctor --json --ci").passes();
    let shim = "test -d \"$HOME/.local/bin\" && echo 'shim 1.0.0' && echo 2.0.0-beta.1";
    doctor(shim, "doctor --json").has("opencode.version", "fail", "OpenCode 2.0.0-beta.1");

    // A teammate's other agents are still gated.
    fs::remove_file(sandbox.runtime_path()).unwrap();
    assert_contains(&with_client(&sandbox, UNSUPPORTED, "init").exits(1).stderr, "OpenCode 2.1.3");
    assert!(sandbox.runtime_path().exists());
    with_client(&sandbox, UNSUPPORTED, "upgrade").exits(1);
    with_client(&sandbox, UNSUPPORTED, "upgrade --platform claude").success();
}

#[test]
fn a_version_that_is_not_known_does_not_pass() {
    let _warnings = expect_warnings(&["names no release"]);
    let sandbox = sandbox();
    with_client(&sandbox, "exit 1", "init --platform opencode").success();
    let report = Report::of(&with_client(&sandbox, "echo 0.0.0-dev-1", "doctor --json"));
    report.has("opencode.version", "warn", "names no release");
}

#[test]
fn doctor_warns_of_a_newer_major_version_and_of_a_limited_release() {
    let sandbox = sandbox();
    setup_with(&sandbox, "init --platform claude,codex,copilot,opencode,pi", &[]).success();
    for (command, printed, status, words) in [
        ("claude", "2.9.0 (Claude Code)", "ok", "Claude Code 2.9.0; we tested 2."),
        ("claude", "30.0.0 (Claude Code)", "warn", "30.0.0, a newer major version"),
        ("codex", "codex-cli 0.999.0", "ok", "Codex CLI 0.999.0"),
        ("codex", "codex-cli 1.0.0-alpha.1", "warn", "a newer major version"),
        ("copilot", "Copilot binary version: 1.0.0", "ok", "Copilot CLI 1.0.0"),
        ("opencode", "opencode v2.2.0-beta.1", "ok", "OpenCode 2.2.0-beta.1"),
        ("opencode", "opencode v30.0.0", "warn", "a newer major version"),
        ("pi", "0.73.1", "warn", "does not let us block a stop"),
    ] {
        let report = doctor_with(&sandbox, command, &format!("echo '{printed}'"));
        report.passes().has(&format!("{command}.version"), status, words);
    }
}

#[test]
fn another_program_of_the_same_name_is_not_taken_for_the_client() {
    let sandbox = sandbox();
    setup_with(&sandbox, "init --platform copilot,cursor,pi", &[]).success();
    for (command, script) in [
        ("copilot", "echo 'copilot version: v7.34.1'"),
        ("copilot", "echo 'unknown flag' >&2; exit 1"),
        ("pi", ": > \"$HOME/written\"; echo 'pi 0.3.1'"),
        ("cursor", "echo 9.0.0"),
    ] {
        doctor_with(&sandbox, command, script).passes().lacks(&format!("{command}.version"));
    }
    assert!(!sandbox.home.join("written").exists());
}

#[test]
fn a_client_is_started_only_where_its_answer_counts() {
    let sandbox = sandbox();
    let log = sandbox.base.join("asked");
    let script = format!("echo \"$1 $DISABLE_AUTOUPDATER\" >> '{}'", log.display());
    for line in ["init --platform codex", "doctor", "upgrade --platform claude", "doctor --ci"] {
        with_command(&sandbox, "claude", &script, line).success();
        assert!(!log.exists(), "{line}");
    }
    with_command(&sandbox, "claude", &script, "doctor").success();
    assert_eq!(fs::read_to_string(log).unwrap(), "--version 1\n");
}

#[test]
fn the_recorded_versions_are_the_pinned_ones() {
    let tools = fs::read_to_string(fixture("../../.ci/tools")).unwrap();
    let (_, rest) = tools.split_once("local clients=(").unwrap();
    let (body, _) = rest.split_once(')').unwrap();

    let mut pinned = Vec::new();
    for (package, version) in body.split_whitespace().filter_map(|word| word.rsplit_once('@')) {
        pinned.push(format!("{} {version}", agent_of(package)));
    }
    let mut recorded = Vec::new();
    for agent in agents::ALL {
        for version in agent.versions.iter().flat_map(|versions| versions.passed) {
            recorded.push(format!("{} {version}", agent.id));
        }
    }
    pinned.sort();
    recorded.sort();
    assert_eq!(recorded, pinned, "change the agent's versions.rs together with its pin");
}

/// The agent whose id starts a word of the npm package's name.
fn agent_of(package: &str) -> &'static str {
    let mut ids = agents::ALL.into_iter().map(|agent| agent.id);
    ids.find(|id| package.split(['@', '/', '-']).any(|word| word.starts_with(id)))
        .unwrap_or_else(|| panic!("{package} is of no agent"))
}
