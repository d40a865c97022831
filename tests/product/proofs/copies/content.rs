//! What a copy holds.

use std::fs;

use ghost_runtime::base::clock::micros_now;

use super::*;
use crate::support::wait_until;

const LISTING: &str = "find . -name .git -prune -o ! -type d -print | LC_ALL=C sort | xargs";

/// A moment after all that was written so far, and before all that will be.
fn moment(sandbox: &Sandbox) -> i64 {
    let moment = micros_now();
    let clock = sandbox.base.join("clock");
    wait_until(|| {
        fs::write(&clock, "tick").unwrap();
        let written = clock.metadata().unwrap();
        written.ctime() * 1_000_000 + written.ctime_nsec() / 1000 > moment
    });
    moment
}

#[test]
fn ignored_files_are_copied_but_no_cache_worktree_or_state_of_ours() {
    let sandbox = checkout(
        "mkdir -p dist node_modules/a/.cache node_modules/.cache src/__pycache__ .pytest_cache .tmp/session-intent
         touch .env dist/a.js node_modules/a/.cache/kept node_modules/.cache/x src/__pycache__/a.pyc .pytest_cache/x
         echo '*' > .tmp/session-intent/.gitignore; mkfifo dist/pipe; git worktree add -q inner
         mkdir .cache; touch .cache/tracked; git add -f .cache",
    );
    assert_eq!(
        said_in(&copy_of(&sandbox, &AS_IT_IS), LISTING),
        "./.cache/tracked ./.env ./.gitignore ./dist/a.js ./node_modules/a/.cache/kept ./src/a.txt\n"
    );
}

#[test]
fn replacements_last_for_one_run_and_never_write_through_a_link() {
    let sandbox = checkout(
        "mkdir ../outside new; echo kept > ../outside/a; ln -s ../outside linked; touch new/b was-folder",
    );
    let before = state_of(&sandbox.base.join("outside"));
    let script = Content::File { bytes: b"echo ran".into(), is_executable: true };
    let replacements = [
        file("src/a.txt", "old\n"),
        file("was-folder/c", ""),
        absent("was-folder"),
        absent("new/b"),
        absent("linked/a"),
        file("linked/b", ""),
        Replacement { name: "run".into(), content: script },
    ];

    let copy = copy_of(&sandbox, &Staging { replacements: &replacements, ..AS_IT_IS });
    assert_eq!(
        said_in(&copy, "cat src/a.txt; ./run; ls | xargs"),
        "old\nran\nlinked run src was-folder\n"
    );
    drop(copy);
    assert_untouched(&sandbox.base.join("outside"), &before);

    let copy = copy_of(&sandbox, &AS_IT_IS);
    assert_eq!(
        said_in(&copy, "cat src/a.txt linked/a; ls | xargs"),
        "one\nkept\nlinked new src was-folder\n"
    );
    drop(copy);
    let outside = Staging { replacements: &[file("../x", "")], ..AS_IT_IS };
    assert_eq!(refusal(&sandbox, &outside), "../x is not in the project");
}

#[test]
fn an_earlier_moment_has_no_later_build_and_learns_of_later_installs() {
    let sandbox =
        checkout("mkdir -p dist node_modules/a; touch dist/old.js node_modules/a/index.js");
    let start = moment(&sandbox);
    let earlier = Staging { built_before: Some(start), ..AS_IT_IS };
    sandbox.script(
        "touch -d 2001-01-01 dist/new.js; mkdir node_modules/.vite; touch node_modules/.vite/x",
    );
    assert_eq!(said_in(&copy_of(&sandbox, &AS_IT_IS), "ls dist"), "new.js\nold.js\n");

    let copy = copy_of(&sandbox, &earlier);
    assert_eq!(said_in(&copy, "ls dist"), "old.js\n");
    assert!((1..=start).contains(&copy.dependencies_changed_at));
    drop(copy);

    sandbox.write("node_modules/a/index.js", "edited");
    assert!(copy_of(&sandbox, &earlier).dependencies_changed_at > start);
}

#[test]
fn a_guarded_file_is_there_only_for_the_run() {
    let sandbox = checkout("echo secret > .env");
    drop(copy_of(&sandbox, &AS_IT_IS));
    let secret = sandbox.path(".env");
    let copy = copy_of(&sandbox, &Staging { is_guarded: &|path| path == secret, ..AS_IT_IS });
    assert_eq!(said_in(&copy, "cat .env"), "secret\n");

    let copied = copy.project.path(".env");
    drop(copy);
    assert!(!copied.exists());
}

#[test]
fn a_huge_ignored_file_is_left_out_and_a_run_that_misses_it_is_in_doubt() {
    let sandbox = checkout("mkdir dist");
    fs::File::create(sandbox.path("dist/weights.bin")).unwrap().set_len(9 << 30).unwrap();
    let copy = copy_of(&sandbox, &AS_IT_IS);
    assert_eq!(said_in(&copy, "ls dist"), "");
    assert_eq!(copy.doubt("3 passed"), None);
    assert_eq!(
        copy.doubt("No such file: 'dist/weights.bin'").unwrap(),
        "the run needs weights.bin, which is too large to copy"
    );
    drop(copy);

    let replacements = [file("test_a.py", "@skip_without('weights.bin')")];
    let said = refusal(&sandbox, &Staging { replacements: &replacements, ..AS_IT_IS });
    assert_eq!(said, "the run needs weights.bin, which is too large to copy");
}

#[test]
fn git_works_in_the_copy_of_a_worktree_with_a_submodule_and_changes_only_the_copy() {
    let sandbox = checkout(
        "git init -q ../lib; git -C ../lib commit -q --allow-empty -m Library; git tag v1.2
         git worktree add -q ../other; cd ../other
         git -c protocol.file.allow=always submodule add -q ../lib lib; echo two > src/a.txt",
    );
    let other = sandbox.base.join("other");
    let before = [state_of(&sandbox.project), state_of(&other)];

    let environment = Environment { working_dir: other.clone(), ..environment(&sandbox) };
    let copy = try_in(&environment.with("GIT_DIR", sandbox.path(".git")), &AS_IT_IS).unwrap();
    assert_eq!(
        said_in(
            &copy,
            "git describe --tags; git branch --show-current; git status -s; git -C lib log --format=%s"
        ),
        "v1.2\nother\nA  .gitmodules\nA  lib\n M src/a.txt\nLibrary\n"
    );
    said_in(
        &copy,
        "git tag v2; git config a.b c; git reset -q --hard 2>&1; git clean -qfdx; git gc -q",
    );
    assert_untouched(&sandbox.project, &before[0]);
    assert_untouched(&other, &before[1]);
}

#[test]
fn a_project_in_a_subfolder_gets_its_whole_repository() {
    let sandbox = checkout("mkdir -p apps/shop; touch apps/shop/a");
    let environment =
        Environment { working_dir: sandbox.path("apps/shop"), ..environment(&sandbox) };
    let replacements = [file("../../src/a.txt", "old\n")];
    let copy = try_in(&environment, &Staging { replacements: &replacements, ..AS_IT_IS }).unwrap();
    assert_eq!(said_in(&copy, "ls; cat ../../src/a.txt"), "a\nold\n");
}

#[test]
fn outside_git_the_copy_finds_no_repository_above_it() {
    let sandbox = Sandbox::new();
    sandbox.write("a", "one\n").write("node_modules/b", "two\n").script("git init -q ~");
    let copy = copy_of(&sandbox, &AS_IT_IS);
    assert_eq!(
        said_in(&copy, "cat a node_modules/b; git rev-parse 2>/dev/null || echo none"),
        "one\ntwo\nnone\n"
    );
}
