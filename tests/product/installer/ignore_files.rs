//! The ignore files that packaging tools read name our state and backups.

use super::*;
use crate::support::assert_contains;

const LINES: &str = "**/.tmp/session-intent\n**/.agent/backups\n";

fn text_of(sandbox: &Sandbox, name: &str) -> String {
    String::from_utf8_lossy(&fs::read(sandbox.path(name)).unwrap()).replace("\r\n", "\n")
}

#[test]
fn the_lines_outlast_an_uninstall_and_a_purge_restores_the_bytes() {
    for original in [&b""[..], b"dist", b"dist/\r\n", b"# caf\xE9\n*.o\n", b"\xEF\xBB\xBFdist\n"] {
        for is_uninstalled_first in [false, true] {
            let sandbox = sandbox();
            let names = [".gitignore", ".npmignore", ".dockerignore"];
            for name in names {
                sandbox.write(name, original);
            }
            setup(&sandbox, "init").success();
            if is_uninstalled_first {
                setup(&sandbox, "uninstall").success();
            }
            for name in names {
                assert_contains(&text_of(&sandbox, name), LINES);
            }
            setup(&sandbox, "uninstall --purge").success();
            for name in names {
                assert_eq!(fs::read(sandbox.path(name)).unwrap(), original, "{name}");
            }
            assert_eq!(snapshot(&sandbox).len(), names.len());
        }
    }
}

#[test]
fn doctor_misses_the_lines_and_each_repair_adds_them() {
    for line in ["upgrade", "init", "doctor --fix"] {
        let sandbox = sandbox();
        setup(&sandbox, "init").success();
        sandbox.write(".gitignore", "dist\n");
        assert_contains(&faults_of(&sandbox, "state.packaged"), "does not name .agent/backups");
        setup(&sandbox, line).success();
        assert_eq!(faults_of(&sandbox, "state.packaged"), "");
        sandbox.write(".gitignore", sandbox.read(".gitignore") + "!.tmp/session-intent/\n");
        assert_contains(
            &faults_of(&sandbox, "state.packaged"),
            "does not name .tmp/session-intent",
        );
    }
}

#[test]
fn a_project_in_a_subfolder_does_not_put_the_outer_file_out_of_use() {
    let sandbox = sandbox();
    sandbox
        .write(".git/HEAD", "")
        .write(".gitignore", ".env\n")
        .write("api/startup-config.yaml", "{}");
    setup(&sandbox, "init --dir api").success();
    assert!(sandbox.path("api/.agent/install.json").exists());
    assert!(!sandbox.path("api/.gitignore").exists());
    assert_contains(&sandbox.read(".gitignore"), LINES);
    setup(&sandbox, "uninstall --purge --dir api").success();
    assert_eq!(sandbox.read(".gitignore"), ".env\n");
}

#[cfg(unix)]
#[test]
fn the_root_file_alone_hides_state_and_backups() {
    let sandbox = Sandbox::repository();
    sandbox.write(".gitignore", "*\n!*/\n!*.json\n").write(CLAUDE_SETTINGS, "{}");
    let sandbox = sandbox.installed(&["--platform", "claude"]);
    run_lines(&sandbox, "ledger --goal private");
    let seen = sandbox.git(&["ls-files", "--others", "--exclude-from=.gitignore"]).success().stdout;
    assert_contains(&seen, RECORD);
    assert!(!seen.contains("session-intent/") && !seen.contains("backups/"), "{seen}");
}
