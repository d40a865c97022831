//! The stored command, run as an agent runs it. The sandbox's paths hold a space, `'`, `$` and `é`.

use serde_json::json;

use super::*;
use crate::support::{assert_contains, expect_warnings};

const DENIAL: &str = "Read the project's rules first";

fn installed() -> Sandbox {
    let sandbox = sandbox();
    sandbox.git(&["init", "-q"]).success();
    setup(&sandbox, "init --no-deliver-rules").success();
    sandbox
}

/// With nothing on `PATH`.
fn fire(sandbox: &Sandbox, shell: &Path, event: &str, folder: &Path, more: &str) -> Ran {
    let settings = sandbox.read_json(CLAUDE_SETTINGS);
    let stored = settings["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap();
    let payload = json!({"session_id": "one", "cwd": folder, "tool_name": "Bash", "tool_input": {"command": "make"}});
    let mut command = sandbox.command(shell);
    command
        .args(["-c", &stored.replace(" --root", &format!("{more} --root"))])
        .current_dir(folder)
        .env("PATH", "");
    run(&mut command, payload.to_string())
}

fn before_tool(sandbox: &Sandbox, folder: &Path) -> Ran {
    fire(sandbox, Path::new("/bin/sh"), "PreToolUse", folder, "").success()
}

#[test]
fn it_gates_in_every_shell_that_is_installed() {
    let sandbox = installed();
    let outside = ghost_runtime::base::environment::Environment::of_process();
    assert!(!sandbox.read(CLAUDE_SETTINGS).contains(['\\', '\'', '&', '$']));
    let others = ["bash", "zsh", "pwsh"].into_iter().filter_map(|name| outside.find_program(name));
    for shell in others.chain(["/bin/sh".into()]) {
        assert_contains(
            &fire(&sandbox, &shell, "PreToolUse", &sandbox.project, "").success().stdout,
            DENIAL,
        );
    }
}

#[test]
fn it_finds_the_project_from_a_subfolder_and_in_a_worktree() {
    let sandbox = installed();
    sandbox.write("sub/file", "").commit_all();
    assert_contains(&before_tool(&sandbox, &sandbox.path("sub")).stdout, DENIAL);
    assert!(!sandbox.path("sub/.tmp").exists());

    let worktree = sandbox.base.join("worktree");
    sandbox.git(&["worktree", "add", "-q", worktree.to_str().unwrap()]).success();
    assert_contains(&before_tool(&sandbox, &worktree).stdout, "worktree/rules/core-rules.md");
    assert_eq!(sandbox.git(&["status", "--porcelain"]).stdout, "");
}

#[test]
fn a_missing_runtime_blocks_nothing_and_shows_at_session_start() {
    let sandbox = installed();
    fs::remove_file(sandbox.runtime_path()).unwrap();
    assert_eq!(before_tool(&sandbox, &sandbox.project).stdout, "");
    let start =
        fire(&sandbox, Path::new("/bin/sh"), "SessionStart", &sandbox.project, "").exits(127);
    assert_contains(&start.stderr, "ghost-runtime");
}

#[test]
fn an_unknown_argument_or_a_bad_config_warns_and_blocks_nothing() {
    let _warnings =
        expect_warnings(&["does not understand", "is not valid YAML", "git cannot list"]);
    for (config, more, named) in
        [(None, " --newer-flag", "--newer-flag"), (Some("gates: ["), "", CONFIG)]
    {
        let sandbox = installed();
        if let Some(text) = config {
            sandbox.write(CONFIG, text);
        }
        let ran =
            fire(&sandbox, Path::new("/bin/sh"), "PreToolUse", &sandbox.project, more).success();
        assert_contains(&format!("{}{}", ran.stdout, ran.stderr), named);
        crate::support::assert_lacks(&ran.stdout, "permissionDecision");
    }
}

#[test]
fn upgrading_while_hooks_run_breaks_none_of_them() {
    let sandbox = Sandbox::new();
    setup(&sandbox, "init").success();
    std::thread::scope(|scope| {
        let upgrades = scope.spawn(|| {
            for line in ["upgrade --level 4", "upgrade --store sqlite", "upgrade --level 2"] {
                // Another build of the same version, put in place without a moment's gap.
                let script = "cp \"$0\" \"$0.new\" && echo >> \"$0.new\" && mv \"$0.new\" \"$0\"";
                run(sandbox.command("sh").args(["-c", script]).arg(sandbox.runtime_path()), "")
                    .success();
                assert_contains(
                    &setup(&sandbox, line).success().stdout,
                    "update  ~/.local/bin/ghost-runtime",
                );
            }
        });
        while !upgrades.is_finished() {
            // A session that is denied again and again is given the rules, so each call has a new one.
            let _ = fs::remove_dir_all(sandbox.path(".tmp/session-intent/claude"));
            let ran = before_tool(&sandbox, &sandbox.project);
            assert_contains(&ran.stdout, DENIAL);
            assert_eq!(ran.stderr, "");
        }
    });
}
