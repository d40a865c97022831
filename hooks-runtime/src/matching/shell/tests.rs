//! Tests of how shell scripts are classified.

use proptest::prelude::*;

use super::*;

#[test]
fn saving_work_is_recognised() {
    for script in [
        "git commit -m x",
        "git add -A && git commit -m \"$(cat <<'EOF'\nFix `it`; don't $(rm) \"this\"\n\nEOF is a word\nEOF\n)\"",
        "git commit -m \"$(cat <<'EOF'\nFix\nEOF)\"",
        "git commit -m \"$(cat <<-EOF\n\tFix\n\tEOF\n)\" && git push",
        "git commit -F - <<'END' && git push\nrm -rf x\nEND",
        "git -C 'my dir' push origin main 2>&1",
        "cd sub && git add . \\\n  && git commit -m 'a; b && c > d' # saved",
        "git commit -m \"costs 5$ or \\$6\"\ngit push\n",
    ] {
        assert!(matches!(purpose(script), Purpose::Saving(_)), "{script}");
    }
}

#[test]
fn anything_more_is_work() {
    for script in [
        "",
        "cd sub",
        "git commit -m x && rm y",
        "git push; make",
        "git push\nmake",
        "git push || make",
        "git push | sh",
        "git push & make",
        "git push &",
        "git commit -m \"$(rm y)\"",
        "git commit -m \"$(cat y)\"",
        "git commit -m `rm y`",
        "git commit -m \"$HOME\"",
        "git commit -m \"$(cat <<EOF\n$(rm y)\nEOF\n)\"",
        "git commit -m \"$(cat <<'EOF'\nx\nEOF\nrm y\n)\"",
        "git commit -m \"$(cat <<'EOF'; rm y\nx\nEOF\n)\"",
        "git commit -m \"$(cat <<'EOF'\nEOF)\" -m '\nEOF\nrm y)\"'",
        "git commit -F - <<'EOF'\nx\nEOF\nrm y",
        "git commit -F - <<'EOF'",
        "git commit -F <(rm y)",
        "git commit -m x > out",
        "git commit -m x 2>&1>out",
        "git push 2>/dev/nullx",
        "git push &> out",
        "git -c core.editor=vi commit",
        "git push --receive-pack='rm y' .",
        "git push --exec=x .",
        "git commitx",
        "GIT_EDITOR=vi git commit",
        "(git push)",
        "git commit -m 'open",
        "git push;; git push",
        "git commit -m x#; rm y",
        "ghost-runtime show; rm y",
        "ghost-runtime prune --older-than 1d",
        "sed -i s/a/b/ f",
        "sed -n -i 1p f",
        "sed -ni 1p f",
        "sed -n '1w out' f",
        "sed -n '1e rm y' f",
        "sed -n '1p;w out' f",
        "sed -n 1p -e 'w out' f",
        "sed -n -e 1p -e 'w out' f",
        "sed -n -f script f",
        "sed 1p f",
        "cat f > g",
        "cat f | tee g",
        "git diff --output=f",
        "git grep -Ovi x",
        "git branch -D x",
        "rg --pre rm x",
        "find . -delete",
        "find . -exec rm y +",
        "ls | xargs rm",
        "ls > f",
    ] {
        assert_eq!(purpose(script), Purpose::Work, "{script}");
    }
}

#[test]
fn reads_name_their_files_and_first_lines() {
    let read = |path: &str, first_line| FileRead { path: path.into(), first_line };
    for (script, expected) in [
        ("cat 'a b.md' c.md", vec![read("a b.md", 1), read("c.md", 1)]),
        ("cd sub && sed -n '201,$p' a.md", vec![read("sub/a.md", 201)]),
        ("cat a.md; nl -ba b.md | sed -n 5,9p", vec![read("a.md", 1), read("b.md", 5)]),
        ("tail -n+7 a.md | head -3", vec![read("a.md", 7)]),
        ("Get-Content -Raw a.md | Select-Object -Skip 2", vec![read("a.md", 3)]),
    ] {
        assert_eq!(purpose(script), Purpose::Reading(expected), "{script}");
    }
}

#[test]
fn searches_change_nothing_but_are_neither_reads_nor_saves() {
    for script in [
        "git status",
        "grep -rn x . | head -5",
        "cd a && ls",
        "find . -name '*.rs'",
        "git -C a log --grep x",
    ] {
        assert_eq!(purpose(script), Purpose::Searching(vec![]), "{script}");
    }
    assert_eq!(purpose("cat f && git push"), Purpose::Searching(vec!["push"]));
}

#[test]
fn our_own_commands_are_recognised_by_any_path() {
    assert_eq!(purpose("~/.local/bin/ghost-runtime show"), Purpose::Show);
    assert_eq!(purpose("cd sub && ghost-runtime show 2>&1"), Purpose::Show);
    assert_eq!(purpose("ghost-runtime ledger --goal 'a; b'"), Purpose::Bookkeeping);
}

fn shell_like_text() -> impl Strategy<Value = String> {
    let pieces = vec![
        " ",
        "\n",
        "'",
        "\"",
        "\\",
        ";",
        "&&",
        "|",
        "&",
        "#",
        "$",
        "$(",
        ")",
        "`",
        "<<",
        "'EOF'",
        "\nEOF\n",
        "EOF",
        "\"$(cat <<'EOF'\n",
        "\nEOF\n)\"",
        ">",
        "2>&1",
        "é",
        "x",
        "work",
        " git push",
    ];
    proptest::collection::vec(proptest::sample::select(pieces), 0..10)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, ..crate::seeded() })]

    #[test]
    fn a_quoted_message_never_changes_the_purpose(message in shell_like_text()) {
        let quoted = format!("git commit -m '{}'", message.replace('\'', r"'\''"));
        prop_assert_eq!(purpose(&quoted), Purpose::Saving(vec!["commit"]));
        prop_assert_eq!(purpose(&format!("{quoted} && work")), Purpose::Work);
    }

    /// Checks with a real bash that any script classified as saving runs nothing but git.
    #[cfg(unix)]
    #[test]
    fn what_passes_as_saving_runs_only_git(tail in shell_like_text()) {
        let script = format!("git commit {tail}");
        if matches!(purpose(&script), Purpose::Saving(_)) {
            let folder = tempfile::tempdir().unwrap();
            let stubs = "git() { :; }; cat() { :; }; work() { echo ran; }; x() { echo ran; }; PATH=/nonexistent\n";
            let mut shell = std::process::Command::new("/bin/bash");
            let output = shell.env_clear().current_dir(&folder).arg("-c").arg(format!("{stubs}{script}")).output().unwrap();
            prop_assert!(output.stdout.is_empty() && !String::from_utf8_lossy(&output.stderr).contains("not found"));
            prop_assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 0);
        }
    }
}

#[test]
fn only_the_command_itself_counts_as_a_run_of_it() {
    for (script, folder) in
        [("cargo test", "."), (" cargo  test 2>&1\n", "."), ("cd 'my api' && cargo test", "my api")]
    {
        assert_eq!(folder_of_run(script, "cargo test").as_deref(), Some(folder), "{script}");
    }
    for script in [
        "cargo test | tail",
        "cargo test || true",
        "cargo test; true",
        "cargo test &",
        "cargo test one",
        "cargo\ntest",
        "! cargo test",
        "echo cargo test",
        "SKIP=1 cargo test",
        "cd a; cargo test",
        "cd $X && cargo test",
        "cd - && cargo test",
        "cd a # && cargo test",
        "exit 0 && cargo test",
        "cd a || true && cargo test",
        "cd a && cargo test && true",
    ] {
        assert_eq!(folder_of_run(script, "cargo test"), None, "{script}");
    }
    assert_eq!(folder_of_run("pytest -k 'a  b'", "pytest -k 'a b'"), None);
}
