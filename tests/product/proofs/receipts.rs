//! What keeps a receipt fresh, and what voids it.

use super::{SUITE, project, runs, state, with_proofs};
use crate::support::{Sandbox, assert_contains, digests_under, expect_warnings};

#[test]
fn a_receipt_outlasts_all_that_leaves_the_content_as_it_is() {
    let sandbox = project("", "");
    sandbox.script(
        "git config core.autocrlf input; printf 'a\\r\\n' > src/crlf; ln -s a.txt src/link",
    );
    sandbox
        .write("src/a.txt", "two\n")
        .write("src/\"new\"\té\n.txt", "new")
        .write(".gitignore", "*.o");
    sandbox.runtime(&["prove"]).success();
    for script in [
        "touch src/*",
        "git add -N .",
        "git add -A",
        "git commit -qm work",
        "git checkout -qb other",
        "cp src/a.txt ../copy; echo bad > src/a.txt; mv ../copy src/a.txt",
        "echo built > src/a.o",
        "git reset -q HEAD~; git stash -q; git stash pop -q",
        "git worktree add -q .claude/worktrees/w",
        "git update-index --split-index",
        "cd ~/.local/bin; PATH=$PWD:$PATH; cd -; ghost-runtime handoff --topic a; ghost-runtime backlog add b",
    ] {
        sandbox.script(script);
        assert_contains(&sandbox.runtime(&["prove"]).success().stdout, "on these files already");
        assert_eq!(runs(&sandbox), 1, "{script}");
    }
    sandbox.runtime(&["prove", "--force"]).success();
    assert_eq!(runs(&sandbox), 2);
}

#[test]
fn any_edit_voids_a_receipt_and_undoing_it_restores_the_receipt() {
    let sandbox = project("", "");
    sandbox.script("git init -q lib; echo 1 > lib/a; git -C lib add a; git -C lib commit -qm a");
    sandbox.script(
        "echo 'src/* text=auto' > .gitattributes; ln -s one link; touch -t 202001010000 src/a.txt",
    );
    sandbox.commit_all();
    sandbox.write("untracked", "1").write("lib/a", "already dirty\n");
    sandbox.runtime(&["prove"]).success();
    let keeping_size_and_time = "echo two > src/a.txt; touch -t 202001010000 src/a.txt";
    for (edit, undo) in [
        (keeping_size_and_time, "echo one > src/a.txt"),
        ("printf 2 > untracked", "printf 1 > untracked"),
        ("touch new", "rm new"),
        ("mv src/a.txt src/b.txt", "mv src/b.txt src/a.txt"),
        ("chmod +x suite", "chmod -x suite"),
        ("ln -sf two link", "ln -sf one link"),
        ("printf 'one\\r\\n' > src/a.txt", "echo one > src/a.txt"),
        ("echo more >> lib/a", "echo already dirty > lib/a"),
        ("git update-index --assume-unchanged README.md; echo 1 > README.md", ": > README.md"),
        ("git update-index --skip-worktree suite; mv suite ..", "mv ../suite ."),
        ("touch \"$(printf 'odd\\377')\" || touch odd", "rm odd*"),
    ] {
        sandbox.script(edit);
        assert_eq!(state(&sandbox), "stale", "{edit}");
        sandbox.script(undo);
        assert_eq!(state(&sandbox), "passed", "{undo}");
    }
}

#[test]
fn an_edit_that_git_itself_misses_voids_a_receipt() {
    let sandbox = project("", "");
    sandbox.script("git config core.trustctime false; touch -t 202001010000 src/a.txt; git add -A");
    sandbox.runtime(&["prove"]).success();
    sandbox.script("echo bad > src/a.txt; touch -t 202001010000 src/a.txt");
    assert_eq!(sandbox.git(&["status", "--porcelain"]).stdout, "");
    sandbox.runtime(&["prove"]).exits(1);
}

#[test]
fn a_remembered_hash_is_dropped_when_its_file_is_edited() {
    let sandbox = project("", "");
    sandbox.script("echo one > src/new; touch -t 202001010000 src/new; sleep 2.1");
    sandbox.runtime(&["prove"]).success();
    assert_contains(&sandbox.read(".tmp/session-intent/.ghost-shared/hashes"), "5626abf0f7");
    sandbox.script("echo bad > src/new; touch -t 202001010000 src/new");
    assert_eq!(state(&sandbox), "stale");
}

#[test]
fn nothing_is_written_to_the_repository() {
    let sandbox = project("", "");
    sandbox.write("src/a.txt", "two").write("src/new", "new").script("touch README.md");
    let before = digests_under(&sandbox.path(".git"));
    sandbox.runtime(&["prove"]).success();
    assert_eq!(digests_under(&sandbox.path(".git")), before);
}

#[test]
fn only_the_proofs_own_paths_and_definition_matter() {
    let sandbox = project("paths: ['src/**/*.{txt,rs}', '!src/notes.txt']", "");
    sandbox.runtime(&["prove"]).success();
    sandbox.write("README.md", "more").write("src/notes.txt", "");
    assert_eq!(state(&sandbox), "passed");
    sandbox.write("src/deep/b.rs", "");
    assert_eq!(state(&sandbox), "stale");
    sandbox.runtime(&["prove"]).success();
    sandbox.script("sed -i.old 's/sh suite/sh -e suite/' startup-config.yaml");
    assert_eq!(state(&sandbox), "not-run");
}

#[test]
fn paths_that_match_nothing_stand_for_every_file() {
    let _warnings = expect_warnings(&["match no file"]);
    let sandbox = project("paths: [scr]", "");
    sandbox.runtime(&["prove"]).success();
    sandbox.write("src/a.txt", "bad").runtime(&["prove"]).exits(1);
    assert_contains(&sandbox.setup(&["doctor"]).stdout, "match no file");
}

#[test]
fn a_later_failure_on_the_same_content_replaces_a_pass() {
    let sandbox = with_proofs("{name: flaky, command: test ! -e ../broken}", "");
    sandbox.runtime(&["prove"]).success();
    sandbox.write("../broken", "").runtime(&["prove", "--force"]).exits(1);
    assert_eq!(state(&sandbox), "failed");
}

#[test]
fn receipts_work_outside_git_and_in_a_project_that_git_ignores_or_only_contains() {
    for (layout, edited) in [
        ("true", "src/a.txt"),
        ("git init -q ..; echo '/it*' > ../.gitignore", "src/a.txt"),
        ("git init -q ..; echo /runs > ../.gitignore", "../shared"),
    ] {
        let sandbox = Sandbox::new().with_runtime("proofs: {name: tests, command: sh suite}");
        sandbox
            .write("suite", SUITE)
            .write("src/a.txt", "one")
            .write("../shared", "one")
            .script(layout);
        sandbox.runtime(&["prove"]).success();
        sandbox.script("touch src/a.txt");
        assert_eq!(state(&sandbox), "passed", "{layout}");
        sandbox.write(edited, "two");
        assert_eq!(state(&sandbox), "stale", "{layout}");
    }
}

#[test]
fn damaged_receipts_prove_nothing_and_a_purge_removes_them() {
    let sandbox = project("", "");
    sandbox.runtime(&["prove"]).success();
    sandbox.write(".tmp/session-intent/.ghost-shared/receipts.json", "{\"a");
    assert_eq!(state(&sandbox), "not-run");
    sandbox.runtime(&["prove"]).success();
    assert_eq!((state(&sandbox).as_str(), runs(&sandbox)), ("passed", 2));
    crate::hooks::agent::Agent::working(&sandbox, "claude").runs("sh suite");
    sandbox.setup(&["uninstall", "--purge", "--yes"]).success();
    assert!(!sandbox.path(".tmp").exists());
}
