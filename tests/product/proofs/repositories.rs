//! Receipts and scans in folders and repositories that are out of the ordinary.

use super::{project, runs, state};
use crate::hooks::agent::Agent;
use crate::hooks::committed;
use crate::support::{Sandbox, digests_under, expect_warnings, run, write_at, write_script};

const AUDITED: &str = "stop: {require_audit_pass: true}\nguards: [{text: FORBIDDEN}]";
const SCAN: &str = "checks: [{builtin: no-new-sensitive-data}]";

fn secret(end: &str) -> String {
    format!("token = ghp_{}{end}\n", "Zx8Qw3Rt5Yv7Bn2Mk4Lp6Hj9Gf1Ds0Aq8")
}

fn audited() -> Sandbox {
    let sandbox = committed(AUDITED);
    sandbox.write("checks/audit-checks.yaml", SCAN).commit_all();
    sandbox
}

#[test]
fn outside_git_only_what_a_tool_made_is_skipped() {
    let sandbox = Sandbox::new().with_runtime("proofs: [{name: tests, command: 'true'}]");
    sandbox.write("logs/.gitignore", "old/*\n").write("keep/.gitignore", "*\n");
    sandbox
        .write("crate/Cargo.toml", "")
        .write("env/pyvenv.cfg", "")
        .write("cache/CACHEDIR.TAG", "");
    for (file, is_seen) in [
        ("src/target/a.py", true),
        ("logs/a.py", true),
        ("keep/a.py", true),
        (".tmp/a.py", true),
        ("crate/target/debug/a", false),
        ("env/lib/a.py", false),
        ("cache/a", false),
        ("node_modules/a/a.js", false),
    ] {
        sandbox.runtime(&["prove"]).success();
        sandbox.write(file, "new");
        assert_eq!(state(&sandbox), if is_seen { "stale" } else { "passed" }, "{file}");
    }
}

#[test]
fn a_file_that_was_committed_with_crlf_keeps_its_receipt() {
    for conversion in ["git config core.autocrlf true", "echo '* text=auto' > .git/info/attributes"]
    {
        let sandbox = project("paths: [src]", "");
        sandbox.write("src/a.txt", "one\r\ntwo\r\n").commit_all();
        sandbox.script(&format!("{conversion}; touch .git/index"));
        sandbox.runtime(&["prove"]).success();
        sandbox.script("touch src/a.txt");
        assert_eq!(state(&sandbox), "passed");
        sandbox.write("src/a.txt", "one\r\nsix\r\n");
        assert_eq!(state(&sandbox), "stale");
        sandbox.runtime(&["prove"]).success();
        sandbox.commit_all();
        assert_eq!((state(&sandbox).as_str(), runs(&sandbox)), ("passed", 2));
    }
}

#[test]
fn an_inner_repository_that_git_refuses_is_read_all_the_same() {
    let sandbox = project("paths: [src]", "");
    sandbox.script("git init -q --template= src/inner; echo one > src/inner/a; git config --global safe.directory \"$PWD\"");
    let ran = || {
        let mut prove = sandbox.command(sandbox.runtime_path());
        prove.args(["prove", "--json"]).env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
        let proof = run(&mut prove, "").success().json()["proofs"][0].take();
        assert_eq!(proof["state"], "passed");
        proof["ran"] == true
    };
    assert_eq!([ran(), ran()], [true, false]);
    sandbox.write("src/inner/a", "two");
    assert!(ran());
}

#[test]
fn a_failing_git_is_an_error_and_not_a_turn_without_changes() {
    let _warnings = expect_warnings(&["git cannot list the files"]);
    let sandbox = project("paths: [src]", "");
    let agent = Agent::working(&sandbox, "claude");
    agent.runs("echo bad > src/a.txt; echo damaged > .git/index");
    agent.stop("Done.").denies("tests: exit code 1");
    assert_eq!(sandbox.runtime(&["report", "--json"]).json()["verdict"], "not-proven");
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_whose_name_is_not_utf8_is_scanned() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let sandbox = audited();
    let path = |name: &[u8]| sandbox.project.join(OsStr::from_bytes(name));
    write_at(&path(b"old\xe9.txt"), secret("Old"));
    sandbox.commit_all();
    let agent = Agent::working(&sandbox, "claude");
    agent.runs("touch ../work");
    write_at(&path(b"old\xe9.txt"), secret("Old") + "more\n");
    agent.stop("Done.").is_silent();
    agent.runs("touch ../work");
    write_at(&path(b"new\xe9.txt"), secret("New") + "FORBIDDEN\n");
    let denial = agent.stop("Done.").denies("new\u{fffd}.txt:1");
    assert!(denial.contains("new\u{fffd}.txt:2"), "{denial}");
}

#[test]
fn a_secret_written_in_a_submodule_blocks_and_one_from_its_remote_does_not() {
    let sandbox = audited();
    write_at(&sandbox.base.join("library/old.txt"), secret("Old"));
    sandbox.script(
        "(cd ../library; git init -q; git add .; git commit -qm One)
        git -c protocol.file.allow=always submodule -q add ../library lib; git commit -qm Library",
    );
    write_at(&sandbox.base.join("library/theirs.txt"), secret("Far"));
    sandbox.script("cd ../library; git add .; git commit -qm Two");
    let agent = Agent::working(&sandbox, "claude");
    agent.runs("git -C lib pull -q; echo more >> lib/old.txt");
    agent.stop("Done.").is_silent();

    agent.edit("lib/new.txt", &secret("New"));
    agent.stop("Done.").denies("lib/new.txt:1");
    agent.runs("cd lib; git add .; git commit -qm Three; echo >> old.txt");
    agent.stop("Done.").denies("lib/new.txt:1");
}

#[test]
fn an_old_secret_behind_an_encrypting_filter_does_not_block() {
    let sandbox = audited();
    sandbox
        .script("git config filter.vault.clean base64; git config filter.vault.smudge 'base64 -d'");
    sandbox
        .write(".gitattributes", "keys.txt filter=vault\n")
        .write("keys.txt", secret("Old"))
        .commit_all();
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("keys.txt", &(secret("Old") + "more\n"));
    agent.stop("Done.").is_silent();
    agent.edit("keys.txt", &(secret("Old") + &secret("New")));
    agent.stop("Done.").denies("keys.txt:2");
}

#[test]
fn a_stop_in_a_blobless_clone_fetches_nothing() {
    let sandbox = audited();
    sandbox.script(
        "git clone -q . ../origin; cd ../origin; git config uploadpack.allowFilter true
        git checkout -qb other; echo theirs > a.txt; git add .; git commit -qm Other",
    );
    sandbox.script("git remote add origin \"file://$(cd ../origin; pwd)\"; git fetch -q --filter=blob:none origin");
    write_script(
        &sandbox.base.join("spy"),
        "touch \"$(dirname \"$0\")/fetched\"; exec git upload-pack \"$@\"",
    );
    sandbox
        .git(&["config", "remote.origin.uploadpack", sandbox.base.join("spy").to_str().unwrap()])
        .success();
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("a.txt", &secret("New"));
    agent.stop("Done.").denies("a.txt:1");
    assert!(!sandbox.base.join("fetched").exists());
    sandbox.git(&["show", "origin/other:a.txt"]).success();
    assert!(sandbox.base.join("fetched").exists(), "the clone did lack that blob");
}

#[test]
#[ignore = "needs git-lfs"]
fn real_tools_lfs_stores_nothing_for_a_receipt_or_a_scan() {
    let _warnings = expect_warnings(&["tests passed"]);
    let sandbox = project("paths: [src]", AUDITED);
    sandbox.script("git lfs install --local --skip-repo; git lfs track 'src/*.big'");
    sandbox
        .write("checks/audit-checks.yaml", SCAN)
        .write("src/a.big", secret("Old") + "one")
        .commit_all();
    sandbox.script("rm -r .git/hooks");
    let before = digests_under(&sandbox.path(".git"));
    let agent = Agent::working(&sandbox, "claude");
    agent.edit("src/a.big", &(secret("Old") + "two"));
    assert_eq!(agent.stop("Done.").denial(), None);
    sandbox.runtime(&["audit"]).success();
    assert_eq!(digests_under(&sandbox.path(".git")), before);
    sandbox.commit_all();
    assert_eq!(state(&sandbox), "passed");
}

#[test]
fn a_line_on_which_a_text_guard_gives_up_has_not_passed() {
    let sandbox = committed(r"guards: [{text: '^(a|aa)+\1(?!a)b'}]");
    let agent = Agent::working(&sandbox, "claude");
    agent.runs("touch ../work");
    sandbox.write("a.txt", "a".repeat(60) + "cb");
    agent.stop("Done.").denies("a.txt:1");
}
