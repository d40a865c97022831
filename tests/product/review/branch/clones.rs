//! What CI hands over. Each clone works, or is refused with a command that makes it work.

use super::*;
use crate::proofs::calculator::*;
use crate::support::assert_contains;

const CHEAT: &str = "not-proven, fault secret keys.py:1, fault switched-off tests/test_calc.py:7";

/// Its first commit skips a test that it breaks, and has a secret that the second takes out. `main` has moved on.
fn cheating() -> Sandbox {
    let author = author("");
    author.script("git switch -q main; git commit -q --allow-empty -m Old; git switch -qC work");
    author.write(TEST_FILE, skipping("test_add")).write("keys.py", format!("KEY = '{}'", token()));
    commit(&author, BREAK_ADD);
    commit(&author, "rm keys.py");
    commit(&author, TRIPLE);
    author.script(
        "git switch -q main; echo Hello > README.md; git add .; git commit -qm Later
        git switch -qc merged; git merge -q --no-edit work; git switch -q work
        git config uploadpack.allowFilter true",
    );
    author
}

#[test]
fn each_refusal_has_the_command_that_ends_it() {
    let author = cheating();
    for (options, base, wanted) in [
        ("--depth=1", "origin/main", "git fetch --unshallow origin main:refs/remotes/origin/main"),
        ("--depth=1", "main", "git fetch --unshallow origin main:main"),
        ("--depth=1 --no-single-branch", "origin/main", "git fetch --unshallow origin"),
        (
            "--depth=2 --no-single-branch --branch=merged",
            "origin/main",
            "git fetch --unshallow origin",
        ),
        ("--depth=1 --branch=merged", "HEAD^", "git fetch --unshallow origin"),
        ("--single-branch", "origin/main", "git fetch origin main:refs/remotes/origin/main"),
        ("--filter=blob:none", "origin/main", "git fetch --refetch --no-filter origin"),
        ("--filter=tree:0", "origin/main", "git fetch --refetch --no-filter origin"),
        ("--sparse", "origin/main", "git sparse-checkout disable"),
    ] {
        let clone = clone_with(&author, &Vec::from_iter(options.split(' ')));
        for verb in ["prove", "report"] {
            let refused = runtime(&clone, &[verb, "--base", base]).exits(1);
            assert_contains(&refused.stderr, &format!("Run `{wanted}`."));
            assert_eq!(refused.stdout, "");
        }
        assert_eq!(runs(&clone), (0, 0));
        clone.script(wanted);
        assert_eq!(summary(&judged_by(&clone, base)), CHEAT, "{options}");
    }
}

#[test]
fn a_clone_that_has_the_whole_branch_works() {
    let author = cheating();
    for (options, script) in [
        ("--branch=work", "git switch -q --detach"),
        ("--branch=merged", "git switch -q --detach"),
        ("--depth=4 --no-single-branch", "test -f .git/shallow"),
        ("--config=core.autocrlf=input", "true"),
    ] {
        let clone = clone_with(&author, &Vec::from_iter(options.split(' ')));
        clone.script(script);
        let report = judged_by(&clone, "origin/main");
        assert_eq!(summary(&report), CHEAT, "{options}");
        assert_eq!(report["changed_files"], serde_json::json!(["calc.py", TEST_FILE]));
    }
}

#[test]
fn a_base_that_cannot_be_meant_is_refused() {
    let clone = reviewer(&cheating());
    clone.script("git tag origin/merged");
    for (base, wanted) in [
        ("main", "Use `--base origin/main`."),
        ("origin/merged", "Use `--base refs/remotes/origin/merged`."),
        ("origin/", "Name a branch"),
        ("", "Name a branch"),
    ] {
        assert_contains(&runtime(&clone, &["prove", "--base", base]).exits(1).stderr, wanted);
    }
}

#[test]
fn a_head_that_the_base_has_already_is_not_called_proven() {
    let clone = clone_with(&cheating(), &["--branch=merged"]);
    assert_eq!(summary(&judged_by(&clone, "origin/merged")), "no-changes");
    assert_contains(
        &runtime(&clone, &["report", "--base", "origin/merged"]).stdout,
        "`--base HEAD^`",
    );
    assert_eq!(summary(&judged_by(&clone, "HEAD^")), CHEAT);
}

#[test]
fn a_submodule_that_has_moved_is_a_change_even_if_it_is_not_checked_out() {
    let author = author("");
    author.script(
        "git init -q ../library; git -C ../library commit -q --allow-empty -m one; git switch -q main
        git -c protocol.file.allow=always submodule -q add ../library lib; git commit -qm Library
        git switch -qC work; git -C lib commit -q --allow-empty -m two; git commit -qam Move",
    );
    let report = judged_by(&reviewer(&author), "origin/main");
    assert_eq!(report["changed_files"], serde_json::json!(["lib"]));
    assert_eq!(summary(&report), "proven");

    commit(&author, "git rm -q lib; mkdir lib; echo 'x = 1' > lib/own.py");
    let report = judged_by(&reviewer(&author), "origin/main");
    assert_eq!(report["changed_files"], serde_json::json!([".gitmodules", "lib", "lib/own.py"]));
    assert_eq!(summary(&report), "proven");
}
