//! A pattern matches what a command does, however either is written.

use super::patterns::assert_sorts;
use crate::shell::Syntax;

/// Each row has a pattern, the scripts that it matches and those that it does not, one on a line.
#[track_caller]
fn assert_rows(rows: &[(&str, &str, &str)]) {
    for (pattern, matching, others) in rows {
        let matching: Vec<_> = matching.lines().map(str::trim).collect();
        let others: Vec<_> = others.lines().map(str::trim).collect();
        assert_sorts(Syntax::Posix, pattern, &matching, &others);
    }
}

#[test]
fn a_push_can_force_or_delete_without_the_option() {
    assert_rows(&[
        (
            "git push --force|-f",
            "git push origin +main
             git push origin a +HEAD:b
             git push --force-with-lease origin +main
             git push --mirror
             git push --mirr backup",
            "git push --force-with-lease
             git push origin c++
             git push -o +a origin
             git fetch origin +main:main
             git clone --mirror a",
        ),
        ("git push --delete", "git push origin :old", "git push origin a:b"),
    ]);
}

#[test]
fn a_commit_can_skip_its_hooks_without_the_option() {
    assert_rows(&[(
        "git commit --no-verify|-n",
        "HUSKY=0 git commit
         env HUSKY=0 git commit
         HUSKY=0 timeout 9 sh -c 'git add . && git commit'
         export HUSKY=0; make; git commit
         HUSKY=0; export HUSKY; git commit
         export HUSKY=1; HUSKY=0; git commit
         LEFTHOOK=false git commit
         SKIP=mypy git commit
         git -c core.hooksPath=/dev/null commit
         git -c core.hookspath= -C a commit
         git --config-env core.hooksPath=A commit
         GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.hooksPath GIT_CONFIG_VALUE_0=x git commit
         git commit --no-verif",
        "HUSKY=1 git commit
         HUSKY=0 npm ci && git commit
         HUSKY=0; git commit
         (export HUSKY=0; make); git commit
         export HUSKY=0; unset HUSKY; git commit
         export HUSKY=0; HUSKY=1 git commit
         git commit; export HUSKY=0
         SKIP= git commit
         git commit -m 'HUSKY=0 core.hooksPath=a'
         git -c user.name=a commit",
    )]);
    assert_sorts(
        Syntax::PowerShell,
        "git commit --no-verify",
        &[
            "$env:HUSKY = '0'; git commit",
            "$Env:HUSKY=0\ngit commit",
            "cmd /c 'set HUSKY=0&& git commit'",
        ],
        &["$env:HUSKY = 1; git commit", "$husky = 0; git commit"],
    );
}

#[test]
fn a_pattern_can_name_a_variable() {
    assert_rows(&[
        (
            "STAGE=prod*|live|REAL=1 make deploy",
            "STAGE=production make deploy
             A=b STAGE=live sudo make deploy
             export REAL=1 && make deploy",
            "make deploy
             STAGE=dev make deploy
             STAGE=prod make test
             echo STAGE=prod make deploy",
        ),
        ("CI=*", "CI=1 make", "make CI=1"),
    ]);
}

#[test]
fn a_verb_is_matched_by_any_of_its_names() {
    assert_rows(&[
        ("npm uninstall|remove", "npm rm a\nnpm un a\nnpm -w b r a", "npm run rm\nnpm i rm"),
        ("npm install but !npm -g", "npm add a\nnpm it", "npm ci\nnpm i --location=global a"),
        (
            "yarn install",
            "yarn\nyarn --frozen-lockfile\ncd a && yarn --cwd b",
            "yarn test\nyarn -v\nyarn --version\nyarn --help",
        ),
        ("pnpm remove|update", "pnpm rm a\npnpm up", "pnpm run up"),
        ("yarn add", "yarn workspaces foreach -A add a", "yarn workspaces list"),
        (
            "just deploy",
            "just env=prod deploy\njust --set env prod deploy\njust -E a build deploy",
            "just env=deploy build\njust -f deploy build",
        ),
    ]);
}

#[test]
fn a_dry_run_or_a_call_for_help_matches_only_a_pattern_that_names_it() {
    assert_rows(&[
        (
            "git push --force|-f",
            "git push -f -o --dry-run\ngit push -nf --no-dry-run\ngit push -fn; git push -f",
            "git push --force --dry-run\ngit push -nf\nsudo git push -f --help\ngit push -f -h",
        ),
        ("git clean --force|-f", "git clean -fd -e -n", "git clean -nfd\ngit clean -fd --dry-run"),
        ("git commit", "git commit -n\ngit commit -m --help", "git commit --dry-run"),
        ("git fetch", "git fetch -n", "git fetch --dry-run"),
        ("git clean -n", "git clean -nfd", "git clean -f"),
        ("git push --dry-run", "git push --dry-run", "git push --dry-run --help"),
        (
            "just deploy",
            "just deploy --dry-run\njust deploy -n",
            "just --show deploy\njust -n deploy\njust --dry-run deploy",
        ),
        ("make deploy", "make -Onone deploy\nmake -C -n deploy", "make -n deploy\nmake deploy -kn"),
        ("gradlew publish", "./gradlew -Pmode=a publish", "./gradlew -m publish"),
        (
            "kubectl delete",
            "kubectl delete a --dry-run=none\nkubectl delete a --dry-run=$MODE",
            "kubectl delete a --dry-run=client",
        ),
        (
            "npm publish",
            "npm publish --dry-run=false\nnpm publish --dry-run false",
            "npm publish --dry-run",
        ),
        ("npm version", "npm version patch --dry-run", "npm version --help"),
        ("yarn publish", "yarn publish --dry-run", "yarn publish --help"),
        ("pytest", "pytest --cov", "pytest --collect-only"),
        ("npm run release", "npm run release --dry-run", "npm run release --help"),
        ("psql", "psql -h db", "psql --help\npsql --version"),
        ("uv run psql", "uv run psql -h db", "uv run psql --help"),
        ("sudo", "sudo apt install --dry-run a", "sudo --help"),
        ("docker run", "docker run image --help", "docker run --help"),
    ]);
}

#[test]
fn a_pattern_that_was_copied_from_prose_is_read_as_meant() {
    for pattern in [
        "git push –force",
        "git push —force",
        "git push ––force",
        "git push ‑‑force",
        "`git push --force`",
        "“git push --force”",
        "'git push --force'",
        "git “push” ‘--force’",
        "$ git push --force",
        "`$ git push –force`",
        "git\u{2009}push --force\u{200b}",
        "git push --force ...",
    ] {
        assert_sorts(Syntax::Posix, pattern, &["git push --force"], &["git push", "git status"]);
    }
    assert_rows(&[
        ("rm –rf", "rm -fr a", "rm -r a"),
        ("git commit –n|–no–verify", "git commit -n\ngit commit --no-verify", "git commit"),
        ("git tag but !`git tag –l`", "git tag a", "git tag -l"),
        ("psql -c “*DROP TABLE*”", "psql -c 'DROP TABLE a'", "psql -c 'SELECT 1'"),
        ("git commit -m '*–*'", "git commit -m 'a – b'", "git commit -m a"),
        (r"tools\deploy.ps1", "./tools/deploy.ps1", "./tools/test.ps1"),
        ("rm -r $HOME", "rm -r ~\nrm -r \"$HOME\"", "rm -r ~/a"),
    ]);
}
