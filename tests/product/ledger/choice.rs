//! Which root, platform and session a command means.

use std::path::Path;

use ghost_runtime::hook::removal::{self, Part};
use ghost_runtime::session::{Session, current_session};

use super::{ROOT, installed};
use crate::support::{Sandbox, assert_contains, run};

/// The folder, relative to the project, in which a delta sent from `folder` lands.
fn lands_in(sandbox: &Sandbox, folder: &str, variables: &[(&str, &str)], flags: &[&str]) -> String {
    std::fs::create_dir_all(sandbox.path(folder)).unwrap();
    let mut command = sandbox.command(sandbox.runtime_path());
    command.current_dir(sandbox.path(folder)).envs(variables.iter().copied());
    let paths =
        run(command.args(["ledger", "--goal", "a", "--json"]).args(flags), "").success().json();
    let dir = Path::new(paths["dir"].as_str().unwrap());
    dir.strip_prefix(&sandbox.project).unwrap_or(dir).to_string_lossy().replace('\\', "/")
}

#[test]
fn the_session_is_the_first_that_is_named() {
    let sandbox = installed();
    let session = |variables: &[(&str, &str)], flags: &[&str]| {
        lands_in(&sandbox, "sub", variables, flags).replace(&format!("{ROOT}/"), "")
    };
    let named = ("GHOST_ALICE_SESSION_ID", "named");
    let shell = ("CODEX_SESSION_ID", "shell");
    assert_eq!(session(&[], &[]), "custom/unknown");
    assert_eq!(session(&[named, shell], &["--session-id", "../flag"]), "codex/flag");
    assert_eq!(session(&[named, shell], &["--session-id", "..."]), "codex/named");
    assert_eq!(session(&[shell], &[]), "codex/shell");
    assert_eq!(session(&[], &[]), "codex/shell");
    assert_eq!(session(&[shell], &["--platform", "gemini"]), "gemini/unknown");
    assert_eq!(
        session(&[("CLAUDE_CODE_SESSION_ID", "c")], &["--session-id", "flag"]),
        "codex/flag"
    );
    assert_eq!(session(&[("CLAUDE_CODE_SESSION_ID", "outer"), shell], &[]), "codex/shell");
}

#[test]
fn a_copilot_subagent_reaches_its_parents_session() {
    let sandbox = installed();
    let session = |id| lands_in(&sandbox, "", &[("COPILOT_AGENT_SESSION_ID", id)], &[]);
    assert_eq!(session("parent"), format!("{ROOT}/copilot/parent"));
    assert_eq!(session("no-such-session"), format!("{ROOT}/copilot/parent"));
}

#[test]
fn the_root_is_the_flag_then_the_variable_then_the_repository() {
    let sandbox = installed();
    let variable = [("GHOST_ALICE_SESSION_INTENT_ROOT", "~/ledgers")];
    assert_eq!(lands_in(&sandbox, "sub", &variable, &["--root", "r"]), "sub/r/custom/unknown");
    assert_contains(&lands_in(&sandbox, "sub", &variable, &[]), "home of $me/ledgers/custom");

    std::fs::remove_dir_all(sandbox.path(".agent")).unwrap();
    sandbox.write(".git/HEAD", "");
    assert_eq!(lands_in(&sandbox, "sub", &[], &[]), format!("{ROOT}/custom/unknown"));
}

#[test]
fn a_shell_that_moved_into_a_worktree_keeps_its_session() {
    let sandbox = installed();
    let running = [("CLAUDE_CODE_SESSION_ID", "s1")];
    let home = lands_in(&sandbox, "", &running, &[]);
    sandbox.write("../tree/.agent/install.json", "{}").write("nested/.agent/install.json", "{}");
    sandbox.write(
        "../tree/.git",
        format!("gitdir: {}", sandbox.path(".git/worktrees/tree").display()),
    );
    for folder in ["../tree", "nested"] {
        assert_eq!(lands_in(&sandbox, folder, &running, &[]), home);
    }
    let other = lands_in(&sandbox, "nested", &[("CLAUDE_CODE_SESSION_ID", "s2")], &[]);
    assert_eq!(other, format!("nested/{ROOT}/claude/s2"));
}

#[test]
fn a_slip_in_a_platforms_name_is_refused_and_a_new_name_is_not() {
    let sandbox = installed();
    let ran = sandbox.runtime(&["ledger", "--platform", "cluade", "--goal", "a"]).exits(1);
    assert_contains(&ran.stderr, "Did you mean --platform claude?");
    assert_eq!(
        lands_in(&sandbox, "", &[], &["--platform", "mine"]),
        format!("{ROOT}/mine/unknown")
    );
}

#[test]
fn removing_a_session_takes_the_pointer_only_if_it_is_its_own() {
    let root = tempfile::tempdir().unwrap();
    let old = Session::new(root.path(), "claude", "old");
    let new = Session::new(root.path(), "claude", "new");
    for session in [&old, &new] {
        session.make_current().unwrap();
    }
    assert!(removal::remove_if(&old, Part::Whole, || true).unwrap());
    assert_eq!(current_session(root.path(), "claude").as_deref(), Some("new"));
    assert!(removal::remove_if(&new, Part::Whole, || true).unwrap());
    assert_eq!(std::fs::read_dir(root.path().join("claude")).unwrap().count(), 0);
}
