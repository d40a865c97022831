//! Which scripts save, search or read, and which are work.

use super::parse;
use crate::shell::{FileRead, Purpose, Script, Syntax};

#[track_caller]
fn assert_all(wanted: Purpose, scripts: &[&str]) {
    let others: Vec<_> =
        scripts.iter().filter(|script| parse(script).purpose() != wanted).collect();
    assert!(others.is_empty(), "these are not {wanted:?}: {others:#?}");
}

#[test]
fn saving_work_is_recognised_in_its_usual_forms() {
    assert_all(
        Purpose::Saving,
        &[
            "git commit -m x",
            "git add -A && git commit -m \"$(cat <<'EOF'\nFix `it`; don't $(rm) \"this\"\n\nEOF is a word\nEOF\n)\"",
            "git commit -m \"$(cat <<'EOF'\nFix\nEOF)\"",
            "git commit -m \"$(cat <<-EOF\n\tFix\n\tEOF\n)\" && git push",
            "git commit -F - <<'END' && git push\nrm -rf x\nEND",
            "git -C 'my dir' push origin main 2>&1",
            "cd sub && git add . \\\n  && git commit -m 'a; b && c > d' # saved",
            "git commit -m \"costs 5$ or \\$6\"\ngit push\n",
            "git commit -m x && git status",
            "git push 2>&1 | tail -3",
            "git diff --cached --quiet || git commit -m --amend",
            "git push -u origin \"$(git branch --show-current)\" > /dev/null && echo done",
            "BRANCH=$(git rev-parse --abbrev-ref HEAD); git push origin \"$BRANCH\"",
            "git -c user.name=a commit -uno -am \"wip $(date +%F)\"; git --no-pager log -n 1",
            "(cd sub && timeout 60 git push -n --follow-tags) || true",
            "bash -lc 'git add -f . && git commit --allow-empty --no-edit'",
            "ghost-runtime ledger --goal a && git push",
        ],
    );
}

#[test]
fn saving_that_destroys_releases_or_skips_checks_is_work() {
    assert_all(
        Purpose::Work,
        &[
            "git push --force",
            "git push -uf origin a",
            "git push --force-with-lease=a",
            "git push origin +a",
            "git push origin :a",
            "git push --del origin a",
            "git push --mirror",
            "git push origin HEAD:production",
            "git push --tags",
            "git push --follow-tags",
            "git push --all",
            "git push origin tag v1",
            "git push origin refs/tags/v1",
            "git push origin a b",
            "git push origin \"$TAG\"",
            "git push -o ci.skip",
            "git push git@example.com:a.git",
            "git push --receive-pack='rm y' .",
            "git push --exec=x .",
            "git commit --amend",
            "git commit -m x --no-verify",
            "git commit -anm x",
            "HUSKY=0 git commit",
            "env HUSKY=0 git commit",
            "export HUSKY=0; git commit",
            "git -c core.hooksPath=/dev/null commit",
            "F=--force; git push $F",
        ],
    );
}

#[test]
fn anything_more_is_work() {
    assert_all(
        Purpose::Work,
        &[
            "",
            "git commit -m x && rm y",
            "git push; make",
            "git push\nmake",
            "git push || make",
            "git push | sh",
            "git push & make",
            "git commit -m \"$(rm y)\"",
            "git commit -m `rm y`",
            "git commit -m \"${a:-$(rm y)}\"",
            "git commit -m $((1 + $(rm y)))",
            "[[ $(rm y) ]] && git push",
            "git commit -m \"$(cat <<EOF\n$(rm y)\nEOF\n)\"",
            "git commit -m \"$(cat <<'EOF'\nx\nEOF\nrm y\n)\"",
            "git commit -m \"$(cat <<'EOF'; rm y\nx\nEOF\n)\"",
            "git commit -F - <<'EOF'\nx\nEOF\nrm y",
            "git commit -F <(rm y)",
            "git commit -m x > out",
            "git commit -m x 2>&1>out",
            "git push 2>/dev/nullx",
            "git push &> out",
            "git push >& out",
            "{ git push; } >> out",
            "git -c core.editor=vi commit",
            "git commitx",
            "./git commit",
            "$GIT commit",
            "sudo git commit",
            "GIT_EDITOR=vi git commit",
            "git commit -m 'open",
            "git push;; git push",
            "git commit -m x#; rm y",
            "ghost-runtime show; rm y",
            "ghost-runtime prune --older-than 1d",
            "sed -i s/a/b/ f",
            "sed -ni 1p f",
            "sed -n '1w out' f",
            "sed -n '1e rm y' f",
            "sed 's/a/b/w out' f",
            "sed -n 1p -e 'w out' f",
            "sed -n -f script f",
            "awk '{ print > \"out\" }' f",
            "sort -o f f",
            "cat f > g",
            "cat f | tee g",
            "git diff --output=f",
            "git grep -Ovi x",
            "git branch -D x",
            "git branch x",
            "git stash",
            "rg --pre rm x",
            "find . -delete",
            "find . -exec rm y +",
            "ls | xargs rm",
            "bash ls",
        ],
    );
}

#[test]
fn searches_change_nothing_but_are_neither_reads_nor_saves() {
    assert_all(
        Purpose::Searching,
        &[
            "git status",
            "git branch -a; git remote -v; git stash list",
            "grep -rn x . | sort | uniq -c | head -5",
            "cd a",
            "find . -name '*.rs' -exec grep -l x {} + | xargs wc -l",
            "for f in *.md; do echo \"$f\"; sed 's/a/b/' \"$f\"; done",
            "awk '$1 > 2 { print $2 }' f 2>/dev/null",
            "git -C a log --grep x",
        ],
    );
}

fn read(path: &str, first_line: usize) -> FileRead {
    FileRead { path: path.into(), first_line }
}

#[test]
fn reads_name_their_files_and_first_lines() {
    for (script, expected) in [
        ("cat 'a b.md' c\\ d.md", vec![read("a b.md", 1), read("c d.md", 1)]),
        ("cd sub && sed -n '201,$p' a.md", vec![read("sub/a.md", 201)]),
        ("cat a.md; nl -ba b.md | sed -n 5,9p", vec![read("a.md", 1), read("b.md", 5)]),
        ("tail -n+7 a.md | head -3", vec![read("a.md", 7)]),
        ("bash -lc 'head -n 9 \"$HOME/a.md\"'", vec![read("~/a.md", 1)]),
    ] {
        assert_eq!(parse(script).purpose(), Purpose::Reading(expected), "{script}");
    }
    let script =
        Script::parse(r"Get-Content -Raw b\a.md | Select-Object -Skip 2", Syntax::PowerShell);
    assert_eq!(script.purpose(), Purpose::Reading(vec![read("b/a.md", 3)]));
}

#[test]
fn our_own_commands_are_recognised_by_any_path() {
    assert_all(
        Purpose::Show,
        &["~/.local/bin/ghost-runtime show", "cd sub && ghost-runtime show 2>&1"],
    );
    assert_all(
        Purpose::Bookkeeping,
        &["ghost-runtime ledger --goal 'a; b' | head", "ghost-runtime guard test 'rm y'"],
    );
}
