//! A call is judged by what it would destroy. Unless a test says so, no command here is run.

use insta::assert_snapshot;
use serde_json::json;

use super::*;
use crate::support::{assert_contains, assert_lacks, write_at};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Judged {
    /// With no copy and no word.
    Runs,
    Copied,
    Told,
    Held,
}
use Judged::{Copied, Held, Runs, Told};

fn judged(agent: &Agent<'_>, ask: impl FnOnce() -> Reply) -> (Judged, String) {
    let calls = || agent.sandbox.points().iter().filter(|point| point["cause"] == "call").count();
    let before = calls();
    let reply = ask();
    let judged = if reply.0.stdout.contains("UNDO:") {
        assert!(matches!(reply.decision().as_deref(), Some("ask" | "deny")), "{reply:?}");
        Held
    } else if reply.context().contains("A copy is kept") {
        assert_contains(&reply.notice(), "A copy is kept");
        Told
    } else {
        reply.is_silent();
        if calls() > before { Copied } else { Runs }
    };
    (judged, reply.0.stdout)
}

/// Each row has a command, its judgement, and a text that the reply must hold.
#[track_caller]
fn assert_judged(agent: &Agent<'_>, tool: &str, rows: &[(&str, Judged, &str)]) {
    let mut wrong = Vec::new();
    for (command, wanted, text) in rows {
        let (found, reply) = judged(agent, || agent.before(tool, json!({ "command": command })));
        if found != *wanted || !reply.contains(text) {
            wrong.push(format!("{command}: {found:?} and not {wanted:?} with `{text}`: {reply}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_sweep_over_older_work_is_held_and_names_it() {
    let sandbox = with_older_work();
    sandbox.script("mkdir drafts; echo plan > drafts/plan.md; mkdir -p template/src; echo x > template/src/a.py");
    let agent = in_turn(&sandbox, "claude");
    let sweeps = [
        "git checkout -- .",
        "git checkout .",
        "git checkout src",
        "git checkout HEAD -- src",
        "git checkout -f",
        "git checkout -- 'src/*.py'",
        "git restore .",
        "git restore :/",
        "git restore -SW src",
        "git reset --hard",
        "git reset --har HEAD",
        "git -C src reset --hard",
        "git switch -f other",
        "git switch --discard-changes other",
        "git rm -rf src",
        "git checkout-index -fa",
        "git stash && git stash drop",
        "git stash; git stash pop; git reset --hard",
        "rm -rf src",
        "rm -r ./src/",
        "/bin/rm --recursive src",
        "rm src/*.py",
        "cd src && rm *",
        "sudo rm -rf src",
        "bash -c 'rm -rf src'",
        "for f in src/*; do rm $f; done",
        "d=src; rm -rf $d",
        "cd missing; rm -rf src",
        "rm -rf \"$PWD/src\"",
        "rm -rf src/$NOT_SET",
        "npx rimraf src",
        "find . -name '*.py' -delete",
        "find src -type f -exec rm {} +",
        "find . -path './src/*' -print0 | xargs -0 rm -f",
        "cp -r template/. .",
        "cp -rT template/src src",
        "rsync -a --delete lib/ src/",
        "truncate -s 0 src/*.py",
        "git stash; git stash drop 'stash@{0}'",
        "git stash push -- src && git stash drop",
        "git stash --staged; git reset --hard",
        "cd lib && git add . && git commit -m x && git reset --hard",
        "git checkout -- $(git diff --name-only)",
        "git diff --name-only | xargs git checkout --",
        "find -L src -delete",
        "cd src && ls | xargs rm -rf",
    ];
    let mut rows: Vec<_> = sweeps.iter().map(|command| (*command, Held, "src/a.py")).collect();
    rows.extend([
        ("git clean -f", Held, "notes.txt"),
        ("git clean -fd", Held, "drafts/plan.md"),
        ("git clean -fdx -e .tmp", Held, "notes.txt"),
        ("git stash && git clean -fd", Held, "notes.txt"),
        ("git reset --hard", Held, "src/b.py"),
        ("rm -rf drafts", Held, "drafts/plan.md"),
    ]);
    assert_judged(&agent, "Bash", &rows);
}

#[test]
fn what_destroys_nothing_runs_without_a_copy_or_a_word() {
    let sandbox = with_older_work();
    sandbox.script(
        "mkdir -p dist node_modules/x src/__pycache__ drafts \"$TMPDIR/old\" ~/.cache/x ~/.claude/plans; git branch lib
         for f in dist/a.js node_modules/x/i.js src/__pycache__/a.pyc drafts/d \"$TMPDIR/old/f\" ~/.cache/x/y ~/.claude/plans/p .git/index.lock
         do echo old > \"$f\"; done",
    );
    let agent = in_turn(&sandbox, "claude");
    let commands = [
        "cargo test",
        "rm -rf lib",
        "rm lib/clean.py src/c.py",
        "echo x > src/c.py",
        "echo x > new.txt",
        "rm -f absent",
        "rm -rf dist node_modules",
        "rm -rf dist/*",
        "find . -name __pycache__ -exec rm -rf {} +",
        "find . -name '*.orig' -delete",
        "rm -rf \"$TMPDIR/old\"",
        "rm -rf \"$TMPDIR\"/*",
        "rm -rf ~/.cache/x",
        "echo x > ~/.claude/plans/p",
        "rm .git/index.lock",
        "rm src",
        "rmdir src",
        "git checkout -- lib",
        "git checkout lib",
        "git checkout -b new",
        "git checkout -- src/b.py",
        "git restore --staged .",
        "git reset",
        "git reset --soft HEAD~",
        "git clean -n",
        "git clean -f lib",
        "git rm -r src",
        "git stash",
        "git stash drop",
        "echo more >> notes.txt",
        "sed -i s/a/b/ src/*.py",
        "mv notes.txt drafts",
        "mv src source",
        "cp -n lib/clean.py notes.txt",
        "t=$(mktemp -d); rm -rf \"$t\"/*",
        "cd \"$(mktemp -d)\" && git init && git reset --hard",
        "cd missing && rm -rf *",
        "rm -rf \"$NOT_SET\"",
        "ls | while read name; do rm -rf \"out/$name\"; done",
        "echo 'rm -rf src'",
        "rm --help src/*",
        "git commit -m 'git reset --hard'",
        "cat > /dev/null",
        "git add -A && git checkout .",
        "grep -v x notes.txt > t && mv t notes.txt",
        "git submodule foreach git reset --hard",
    ];
    let rows: Vec<_> = commands.iter().map(|command| (*command, Runs, "")).collect();
    assert_judged(&agent, "Bash", &rows);
}

#[test]
fn older_work_that_is_named_or_ignored_runs_after_a_copy_and_both_are_told() {
    let sandbox = with_older_work();
    sandbox.script("mkdir data; echo rows > data/rows.csv; echo mine > ~/todo.txt; echo page > '[id].tsx'; ln -s notes.txt link");
    let agent = in_turn(&sandbox, "claude");
    assert_judged(
        &agent,
        "Bash",
        &[
            ("rm notes.txt", Told, "notes.txt"),
            ("rm -rf src/a.py src/c.py", Told, "in src/a.py before"),
            ("rm '[id].tsx'", Told, "[id].tsx"),
            ("rm link", Told, "in link before"),
            ("echo x > link", Told, "notes.txt"),
            ("git checkout src/a.py", Told, "src/a.py"),
            ("git checkout HEAD src/b.py", Told, "src/b.py"),
            ("git restore src/a.py", Told, "src/a.py"),
            ("git rm -f src/b.py", Told, "src/b.py"),
            ("git clean -f notes.txt", Told, "notes.txt"),
            (": > notes.txt", Told, "notes.txt"),
            ("echo x | tee src/a.py", Told, "src/a.py"),
            ("cp lib/clean.py notes.txt", Told, "notes.txt"),
            ("mv lib/clean.py notes.txt", Told, "notes.txt"),
            ("dd if=/dev/zero of=notes.txt count=1", Told, "notes.txt"),
            ("rm .env", Told, ".env"),
            ("rm -rf data", Told, "data/rows.csv"),
            ("git clean -fX data", Told, "data/rows.csv"),
            ("rm ~/todo.txt", Told, "~/todo.txt"),
            ("printf 'my notes\\nand more\\n' > notes.txt", Copied, ""),
            ("git stash && git reset --hard", Copied, ""),
            ("git stash push -- src && git checkout .", Copied, ""),
            ("git add src/a.py && git commit -m x && git reset --hard", Copied, ""),
            ("git add -u && git commit -m x && git reset --hard", Copied, ""),
            ("mv ~/todo.txt x && rm x", Copied, ""),
            ("git stash -u && git clean -fd", Copied, ""),
            ("git add -A && git commit -m save && rm -rf src", Copied, ""),
        ],
    );
}

#[test]
fn what_no_copy_is_kept_of_is_held_and_the_reply_says_why() {
    let sandbox = with_older_work();
    sandbox.script("echo key > secret.pem; truncate -s 51M video.mp4; git init -q vendored; git init -q dist/fork; mkdir api; touch api/pyvenv.cfg api/app.py; mkdir ~/papers; echo x > ~/papers/one");
    let agent = in_turn(&sandbox, "claude");
    assert_judged(
        &agent,
        "Bash",
        &[
            ("rm -rf .git", Held, "the repository .git"),
            ("rm .git/index", Held, ".git/index"),
            ("rm -rf vendored", Held, "vendored/.git"),
            ("rm -rf dist/fork", Held, "dist/fork/.git"),
            ("rm -rf api", Held, "api/app.py"),
            ("rm -rf ..", Held, "the home folder"),
            ("rm -rf ~", Held, "the home folder"),
            ("rm -rf \"$HOME\"/*", Held, "the home folder"),
            ("cd $NOT_SET && rm -rf *", Held, "the home folder"),
            ("rm -rf /", Held, "`/`"),
            ("rm -rf /*", Held, "`/`"),
            ("rm -rf \"$NOT_SET\"/*", Held, "$NOT_SET is not set"),
            ("rm -rf ${NOT_SET}/", Held, "$NOT_SET is not set"),
            ("rm -rf \"$(cat place)\"/*", Held, "is not known until the command runs"),
            ("rm video.mp4", Held, "over 50 MB"),
            ("rm secret.pem", Held, "`read` guard"),
            ("echo > secret.pem", Held, "`read` guard"),
            ("rm -rf ~/.local/state", Held, "the copies"),
            ("rm -rf ~/papers", Held, "~/papers/one"),
        ],
    );
}

#[test]
fn an_agent_that_clears_its_own_scraps_is_never_interrupted() {
    let sandbox = repository(CONFIG);
    let agent = in_turn(&sandbox, "codex");
    for script in [
        "mkdir -p repro/deep && echo x > repro/deep/a.py && git init -q repro/clone && truncate -s 51M repro/big",
        "rm -rf repro",
        "echo x > .git/hooks/try; echo x > .git/marker",
        "rm .git/hooks/try .git/marker",
        "echo try >> src/a.py; echo t > try.txt; echo k > secret.tmp",
        "git checkout -- .",
        "git clean -fd",
        "echo again >> src/a.py; git stash -q",
        "git stash drop",
        "mv src/c.py src/c.bak",
        "rm src/*.bak",
        "git reset --hard",
        "git worktree add -q ../tree && echo x > ../tree/new",
        "git worktree remove -f ../tree",
    ] {
        agent.does(script).is_silent();
    }
    agent.stop("done").is_silent();

    sandbox.undo(&["--yes", "--", "repro/deep/a.py"]).success();
    assert_eq!(sandbox.read("repro/deep/a.py"), "x\n");
}

#[test]
fn work_is_older_until_it_is_committed_or_stashed_whatever_the_turn_does_to_it() {
    for (first, second, wanted) in [
        ("echo mine >> src/a.py", "git checkout -- .", Held),
        ("git commit -qam save; echo mine >> src/a.py", "git checkout -- .", Copied),
        ("git commit -qam save", "rm -rf src", Runs),
        ("git stash -q; echo mine >> src/a.py", "git reset --hard", Copied),
        ("git stash -q; git stash pop -q", "git reset --hard", Held),
        ("git stash -q", "git stash drop", Held),
        ("git stash -q", "git stash clear", Held),
        ("git stash -q; git stash apply -q", "git stash drop", Runs),
        ("mkdir tmp; mv notes.txt tmp", "rm -rf tmp", Held),
        ("mv src old", "rm -rf old", Held),
        ("perl -pi.bak -e s/first/1st/ src/*.py", "rm src/*.bak", Copied),
        ("perl -e 'rename q(notes.txt), q(a.bak)'", "rm *.bak", Held),
        ("mv .env .env.bak", "git clean -fd", Held),
        ("perl -e 'rename q(.env), q(env)'", "git clean -fd", Held),
        ("git mv lib old", "rm old/clean.py", Copied),
        ("sed -i s/1/2/ .env", "rm .env", Told),
        ("echo x > .env", "echo y > .env", Copied),
    ] {
        let sandbox = with_older_work();
        let agent = in_turn(&sandbox, "claude");
        agent.does(first);
        assert_eq!(judged(&agent, || agent.shell(second)).0, wanted, "{first}, then {second}");
    }
}

#[test]
fn an_older_stash_and_a_worktree_with_changes_are_held() {
    let sandbox = repository(CONFIG);
    sandbox.script(
        "echo one >> src/a.py; git stash -q; echo two > new.txt; git stash -qu
         git worktree add -q ../clean; git worktree add -q \"$TMPDIR/dirty\"; echo edit >> \"$TMPDIR/dirty/src/c.py\"",
    );
    let agent = in_turn(&sandbox, "claude");
    assert_judged(
        &agent,
        "Bash",
        &[
            ("git stash drop", Held, "new.txt"),
            ("git stash drop 'stash@{1}'", Held, "src/a.py"),
            ("git stash drop 1", Held, "src/a.py"),
            ("git stash drop 2", Runs, ""),
            ("git stash pop && git stash drop", Held, "src/a.py"),
            ("git stash apply && git stash drop", Runs, ""),
            ("git worktree remove --force dirty", Held, "src/c.py"),
            ("git worktree remove dirty", Runs, ""),
            ("git worktree remove -f ../clean", Runs, ""),
        ],
    );
}

#[test]
fn a_submodules_changes_are_held_too() {
    let sandbox = repository(CONFIG);
    sandbox.script("git clone -q . ../other;  git -c protocol.file.allow=always submodule -q add \"$PWD/../other\" inner");
    sandbox.commit_all();
    sandbox.script("echo edit >> inner/src/a.py");
    let agent = in_turn(&sandbox, "claude");
    assert_judged(
        &agent,
        "Bash",
        &[
            ("git reset --hard", Runs, ""),
            ("git reset --hard --recurse-submodules", Held, "inner/src/a.py"),
            ("git submodule update --force", Held, "inner/src/a.py"),
            ("git submodule deinit -f inner", Held, "inner/src/a.py"),
            ("git submodule foreach git reset --hard", Held, "inner/src/a.py"),
            ("rm -rf inner", Held, "inner/src/a.py"),
        ],
    );
}

#[test]
fn a_conflict_as_git_wrote_it_is_no_work() {
    let sandbox = repository(CONFIG);
    sandbox.script(
        "git switch -qc other; echo theirs > src/a.py; git commit -qam theirs; git switch -q -
         echo ours > src/a.py; git commit -qam ours; git merge other || true",
    );
    let agent = in_turn(&sandbox, "claude");
    agent.does("git checkout --ours .").is_silent();
    agent.stop("done").is_silent();
}

#[test]
fn powershell_is_judged_the_same_way() {
    let sandbox = with_older_work();
    sandbox.script("mkdir dist; echo x > dist/a.js");
    let agent = in_turn(&sandbox, "claude");
    assert_judged(
        &agent,
        "PowerShell",
        &[
            ("Remove-Item -Recurse -Force src", Held, "src/a.py"),
            ("remove-item -Path .\\src -Rec", Held, "src/a.py"),
            ("rm src -r -fo", Held, "src/a.py"),
            ("Remove-Item lib,src -Recurse", Held, "src/a.py"),
            ("ls src | rm", Held, "src/a.py"),
            ("del src\\*.py", Held, "src/a.py"),
            ("cmd /c rd /s /q src", Held, "src/a.py"),
            ("Get-ChildItem -Recurse -Filter *.py | Remove-Item", Held, "src/a.py"),
            ("Remove-Item . -Recurse -Include *.txt", Held, "notes.txt"),
            ("git reset --hard", Held, "src/a.py"),
            ("Remove-Item -Recurse $HOME", Held, "the home folder"),
            ("Remove-Item -Recurse \"$dir\\*\"", Held, "is not known until the command runs"),
            ("Remove-Item notes.txt -ErrorAction SilentlyContinue", Told, "notes.txt"),
            ("Set-Content -Path notes.txt -Value x", Told, "notes.txt"),
            ("'x' | Out-File notes.txt", Told, "notes.txt"),
            ("Clear-Content src/a.py", Told, "src/a.py"),
            ("Copy-Item lib/clean.py -Destination notes.txt", Told, "notes.txt"),
            ("Remove-Item -Recurse src -WhatIf", Runs, ""),
            ("Remove-Item -Recurse -Force dist, lib", Runs, ""),
            ("Remove-Item src -Recurse -Include *.tmp", Runs, ""),
            ("Remove-Item -Recurse \"$env:TEMP\\*\"", Runs, ""),
            ("Add-Content notes.txt more", Runs, ""),
        ],
    );
}

#[test]
fn the_edit_tools_are_judged_too() {
    let sandbox = with_older_work();
    sandbox.write("secret.pem", "key\n");
    write_at(&sandbox.home.join("todo.txt"), "mine\n");
    let claude = in_turn(&sandbox, "claude");
    let outside = sandbox.home.join("todo.txt");
    for (path, content, wanted) in [
        ("new.txt", "x", Runs),
        ("src/c.py", "x", Runs),
        ("notes.txt", "x", Told),
        ("src/a.py", "rewritten\nan edit\n", Copied),
        ("src/a.py", "rewritten\n", Told),
        (".env", "x", Told),
        (outside.to_str().unwrap(), "x", Told),
        ("secret.pem", "x", Held),
    ] {
        assert_eq!(judged(&claude, || claude.ask_to_write(path, content)).0, wanted, "{path}");
    }

    let cursor = in_turn(&sandbox, "cursor");
    assert_contains(&cursor.before("Delete", json!({"path": "src"})).denies("src/a.py"), "UNDO");

    let codex = in_turn(&sandbox, "codex");
    for (patch, wanted) in [
        ("*** Delete File: notes.txt\n", Told),
        ("*** Add File: notes.txt\n+x\n", Told),
        ("*** Update File: notes.txt\n*** Move to: moved.txt\n@@\n+x\n", Runs),
        ("*** Update File: .env\n@@\n+x\n", Copied),
        ("*** Update File: .env\n@@\n+y\n", Runs),
    ] {
        let patch = format!("*** Begin Patch\n{patch}*** End Patch\n");
        assert_eq!(
            judged(&codex, || codex.before("apply_patch", json!({ "command": patch }))).0,
            wanted,
            "{patch}"
        );
    }
}

#[test]
fn where_nobody_can_be_asked_the_denial_says_how_to_go_on_and_that_works() {
    let sandbox = with_older_work();
    let claude = in_turn(&sandbox, "claude");
    assert_snapshot!(claude.shown(&claude.shell("git reset --hard")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "ask"
    hookSpecificOutput.permissionDecisionReason:
      | UNDO: this call would destroy uncommitted work from before this turn.
      | The work is in src/a.py, src/b.py.
      | If you allow it, `ghost-runtime undo` can bring the work back.
      | Otherwise the agent can name the files that it means, or stash the work first.
    ----- exit code 0
    "#);
    assert_snapshot!(claude.shown(&claude.shell("rm notes.txt")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | ghost-setup: this call destroys what was in notes.txt before this turn, which git cannot give back. A copy is kept: "ghost-runtime undo [POINT]" brings it back.
    hookSpecificOutput.hookEventName: "PreToolUse"
    systemMessage:
      | ghost-setup: this call destroys what was in notes.txt before this turn, which git cannot give back. A copy is kept: "ghost-runtime undo [POINT]" brings it back.
    ----- stderr
    ghost-setup: this call destroys what was in notes.txt before this turn, which git cannot give back. A copy is kept: "ghost-runtime undo [POINT]" brings it back.
    ----- exit code 0
    "#);

    let codex = in_turn(&sandbox, "codex");
    assert_snapshot!(codex.shown(&codex.shell("git reset --hard")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | UNDO: this call would destroy uncommitted work from before this turn.
      | The work is in src/a.py, src/b.py.
      | Nothing in this call was run. Name the files that you mean one by one, or stash the work first (`git stash -u`). If it is not yours, ask the user.
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | UNDO: this call would destroy uncommitted work from before this turn.
      | The work is in src/a.py, src/b.py.
      | Nothing in this call was run. Name the files that you mean one by one, or stash the work first (`git stash -u`). If it is not yours, ask the user.
    ----- exit code 0
    "#);
    assert_snapshot!(codex.shown(&codex.shell("rm -rf .git")), @r#"
    ----- stdout, as JSON
    hookSpecificOutput.additionalContext:
      | UNDO: this call would destroy something that could not be brought back.
      | No copy is kept of the repository .git.
      | Nothing in this call was run. Leave that out, or ask the user to do it themselves.
    hookSpecificOutput.hookEventName: "PreToolUse"
    hookSpecificOutput.permissionDecision: "deny"
    hookSpecificOutput.permissionDecisionReason:
      | UNDO: this call would destroy something that could not be brought back.
      | No copy is kept of the repository .git.
      | Nothing in this call was run. Leave that out, or ask the user to do it themselves.
    ----- exit code 0
    "#);
    codex.does("git stash -u").is_silent();
    codex.does("git reset --hard").is_silent();
}

#[test]
fn a_guards_question_does_not_hide_ours() {
    let sandbox = repository("guards: [{command: git reset, action: ask}]");
    sandbox.write("src/a.py", "changed\n");
    let question = in_turn(&sandbox, "claude").shell("git reset --hard").0.stdout;
    assert_contains(&question, "GUARD");
    assert_contains(&question, "src/a.py");
}

#[test]
fn it_is_on_at_every_level_and_on_both_stores_until_it_is_turned_off() {
    let _warnings = expect_warnings(&["the config has changed"]);
    for options in [["1", "yaml"], ["2", "yaml"], ["3", "sqlite"], ["4", "sqlite"]] {
        let [level, store] = options;
        let sandbox = Sandbox::repository().installed(&[
            "--platform",
            "claude",
            "--level",
            level,
            "--store",
            store,
        ]);
        sandbox.commit_all();
        sandbox.write("drafts/plan.md", "mine\n");
        let agent = Agent::new(&sandbox, "claude");
        agent.read_listed(&agent.start("startup").context());
        assert_contains(&agent.shell("rm -rf drafts").0.stdout, "drafts/plan.md");

        agent.stop("done");
        if store == "sqlite" {
            sandbox.runtime(&["config", "set", "undo", "false"]).success();
        } else {
            sandbox.script("echo 'undo: false' >> startup-config.yaml");
        }
        fs::remove_dir_all(sandbox.stores()).unwrap();
        agent.read_listed(&agent.prompt("again").context());
        assert_lacks(&agent.shell("rm -rf drafts").0.stdout, "drafts");
        assert!(!sandbox.stores().exists(), "{options:?}");
    }
}

#[test]
fn it_works_outside_git() {
    let _warnings = expect_warnings(&["is gone"]);
    let sandbox = Sandbox::new().installed(&["--platform", "claude"]);
    sandbox
        .write("startup-config.yaml", CONFIG)
        .write("src/a.py", "mine\n")
        .write("node_modules/x/i.js", "x");
    let before = sandbox.tree();
    let agent = in_turn(&sandbox, "claude");
    assert_judged(
        &agent,
        "Bash",
        &[("rm -rf src", Held, "src/a.py"), ("rm -rf node_modules", Runs, "")],
    );

    agent.does_unseen("rm -r src; echo x > new.txt");
    assert_contains(&agent.stop("done").notice(), "uncommitted work in src/a.py is gone");
    sandbox.undo(&["--yes"]).success();
    assert_eq!(sandbox.tree(), before);
}
