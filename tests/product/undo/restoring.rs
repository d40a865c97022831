//! `ghost-runtime undo`, and each way in which restoring could itself lose work.

use insta::assert_snapshot;
use rexpect::session::spawn_command;

use super::*;
use crate::support::{assert_contains, assert_lacks, run, write_at};

const DAMAGE: &str =
    "git checkout -q src/a.py; rm notes.txt; echo x >> src/c.py; mkdir new; echo x > new/file";

fn after_a_bad_turn() -> (Sandbox, BTreeMap<PathBuf, String>) {
    let sandbox = with_older_work();
    let before = sandbox.tree();
    let agent = in_turn(&sandbox, "claude");
    agent.does_unseen(DAMAGE);
    agent.stop("done");
    (sandbox, before)
}

#[test]
fn it_shows_what_it_would_do_and_changes_nothing_without_a_yes() {
    let _warnings = expect_warnings(&["is gone"]);
    let (sandbox, before) = after_a_bad_turn();
    let damaged = sandbox.tree();
    assert_snapshot!(sandbox.transcript(&["undo", "undo --dry-run"]), @"
    $ ghost-runtime undo
    ----- stdout
    Back to [POINT] (start of a turn, [LOCAL TIME]):
      delete      new/file
      bring back  notes.txt
      revert      src/a.py
      revert      src/c.py
    ----- stderr
    error: there is no terminal to ask in, so nothing was changed. Add `--yes` to go ahead.
    ----- exit code 1

    $ ghost-runtime undo --dry-run
    ----- stdout
    Back to [POINT] (start of a turn, [LOCAL TIME]):
      delete      new/file
      bring back  notes.txt
      revert      src/a.py
      revert      src/c.py

    --- new/file
    +++ /dev/null
    @@ -1 +0,0 @@
    -x

    --- /dev/null
    +++ notes.txt
    @@ -0,0 +1 @@
    +my notes

    --- src/a.py
    +++ src/a.py
    @@ -1,2 +1,3 @@
     first line of a
     second line of a
    +an edit

    --- src/c.py
    +++ src/c.py
    @@ -1,3 +1,2 @@
     first line of c
     second line of c
    -x
    ----- exit code 0
    ");
    assert_snapshot!(sandbox.transcript(&["undo --dry-run --json", "undo list", "undo list --json"]), @r#"
    $ ghost-runtime undo --dry-run --json
    ----- stdout
    {
      "id": "[POINT]",
      "applied": false,
      "restored": [
        "notes.txt",
        "src/a.py",
        "src/c.py"
      ],
      "deleted": [
        "new/file"
      ],
      "skipped": [],
      "commits_stay": false,
      "redo_id": null
    }
    ----- exit code 0

    $ ghost-runtime undo list
    ----- stdout
    [POINT]  [LOCAL TIME]  start of a turn  new/file, notes.txt, src/a.py and 2 more
    ----- exit code 0

    $ ghost-runtime undo list --json
    ----- stdout
    [
      {
        "id": "[POINT]",
        "time": "[UTC TIME]",
        "session_id": "s1",
        "cause": "turn",
        "files": [
          "new/file",
          "notes.txt",
          "src/a.py",
          "src/b.py",
          "src/c.py"
        ]
      }
    ]
    ----- exit code 0
    "#);
    assert_snapshot!(sandbox.transcript(&["undo 123 --yes", "undo src/a.py", "undo --yes -- lib"]), @"
    $ ghost-runtime undo 123 --yes
    ----- stderr
    error: there is no restore point `123` for [PROJECT]. `ghost-runtime undo list` shows the restore points.
    ----- exit code 1

    $ ghost-runtime undo src/a.py
    ----- stderr
    error: there is no restore point `src/a.py` for [PROJECT]. If you mean a file, run `ghost-runtime undo -- src/a.py`.
    ----- exit code 1

    $ ghost-runtime undo --yes -- lib
    ----- stderr
    error: [PROJECT]/lib: no turn has changed this, and no copy of it is kept. `ghost-runtime undo list` shows the restore points.
    ----- exit code 1
    ");
    assert_eq!(sandbox.tree(), damaged);

    assert_snapshot!(sandbox.transcript(&["undo --yes", "undo --yes"]), @"
    $ ghost-runtime undo --yes
    ----- stdout
    Back to [POINT] (start of a turn, [LOCAL TIME]):
      delete      new/file
      bring back  notes.txt
      revert      src/a.py
      revert      src/c.py
    Changed 4 files. `ghost-runtime undo [POINT]` reverses this undo.
    ----- exit code 0

    $ ghost-runtime undo --yes
    ----- stdout
    Back to [POINT] (start of a turn, [LOCAL TIME]):
      Nothing to undo: the files are as they were then.
    ----- exit code 0
    ");
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn in_a_terminal_it_asks_and_only_a_yes_goes_ahead() {
    let _warnings = expect_warnings(&["is gone"]);
    let (sandbox, before) = after_a_bad_turn();
    let damaged = sandbox.tree();
    for (key, wanted) in [("\r", &damaged), ("n", &damaged), ("y", &before)] {
        let mut command = sandbox.command(sandbox.runtime_path());
        command.arg("undo").env("TERM", "xterm").env("NO_COLOR", "1");
        let mut terminal = spawn_command(command, Some(60_000)).unwrap();
        assert_contains(&terminal.exp_string("Go ahead?").unwrap(), "bring back  notes.txt");
        terminal.send(key).unwrap();
        terminal.flush().unwrap();
        terminal.exp_eof().unwrap();
        assert_eq!(&sandbox.tree(), wanted, "{key:?}");
    }
}

#[test]
fn an_undo_is_itself_a_point() {
    let _warnings = expect_warnings(&["is gone"]);
    let (sandbox, before) = after_a_bad_turn();
    let damaged = sandbox.tree();
    let undone = sandbox.undo(&["--yes", "--json"]).success().json();
    assert_eq!(sandbox.points()[0]["cause"], "undo");

    let redone =
        sandbox.undo(&[undone["redo_id"].as_str().unwrap(), "--yes", "--json"]).success().json();
    assert_eq!(sandbox.tree(), damaged);
    sandbox.undo(&[redone["redo_id"].as_str().unwrap(), "--yes"]).success();
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_file_that_changed_again_is_skipped_unless_it_is_named_and_no_other_is_touched() {
    let _warnings = expect_warnings(&["is gone"]);
    let (sandbox, _) = after_a_bad_turn();
    sandbox
        .write("src/a.py", "later\n")
        .write("new/file", "later\n")
        .write("lib/clean.py", "later\n")
        .write("mine", "later\n");

    let undone = sandbox.undo(&["--yes"]).success().stdout;
    assert_contains(&undone, "skip        src/a.py: it has changed again");
    sandbox.undo(&["--yes", "--", "src", "new"]).success();
    for name in ["src/a.py", "new/file", "lib/clean.py", "mine"] {
        assert_eq!(sandbox.read(name), "later\n");
    }
    assert_eq!(sandbox.read("notes.txt"), "my notes\n");

    let mut in_folder = sandbox.command(sandbox.runtime_path());
    run(in_folder.args(["undo", "--yes", "--", "a.py"]).current_dir(sandbox.path("src")), "")
        .success();
    assert_contains(&sandbox.read("src/a.py"), "an edit");
    assert_eq!(sandbox.read("new/file"), "later\n");
}

#[test]
fn with_no_id_it_is_the_last_turn_that_changed_files_with_its_other_copies() {
    let _warnings = expect_warnings(&["is gone"]);
    let sandbox = with_older_work();
    write_at(&sandbox.home.join("todo.txt"), "mine\n");
    let agent = in_turn(&sandbox, "claude");
    agent.does("echo first >> src/c.py");
    agent.stop("done");
    let first_turn = sandbox.points()[0].clone();
    let before = sandbox.tree();

    agent.prompt("second");
    agent.does("sed -i s/1/2/ .env; rm ~/todo.txt; echo second >> lib/clean.py");
    agent.does("rm .env");
    agent.stop("done");
    agent.prompt("third");
    agent.does("perl -e 1");

    sandbox.undo(&["--yes"]).success();
    assert_eq!(sandbox.tree(), before);
    assert_eq!(fs::read_to_string(sandbox.home.join("todo.txt")).unwrap(), "mine\n");
    sandbox.undo(&[id_of(&first_turn), "--yes"]).success();
    assert_lacks(&sandbox.read("src/c.py"), "first\n");
}

#[test]
fn an_unfinished_turn_is_undone_without_what_the_user_did_after_it() {
    let sandbox = with_older_work();
    let agent = in_turn(&sandbox, "claude");
    agent.does_unseen(DAMAGE);
    // The clock that dates files moves in steps.
    sandbox.script("sleep 0.05; echo later > lib/clean.py; echo later > mine");

    assert_contains(&sandbox.undo(&["--yes"]).success().stdout, "skip        lib/clean.py");
    assert_eq!([sandbox.read("lib/clean.py"), sandbox.read("mine")], ["later\n", "later\n"]);
    assert_contains(&sandbox.read("src/a.py"), "an edit");
    assert!(!sandbox.path("new").exists());
}

#[test]
fn commits_stay_and_it_says_so() {
    let sandbox = with_older_work();
    let before = sandbox.tree();
    let agent = in_turn(&sandbox, "claude");
    agent.does(
        "echo x >> src/c.py; echo x >> src/a.py; git rm -q lib/clean.py; git commit -qam mine",
    );
    agent.stop("done");

    let git = tree_of(&sandbox.path(".git"));
    assert_contains(&sandbox.undo(&["--yes"]).success().stdout, "The commits and the branch stay");
    assert_eq!(sandbox.tree(), before);
    assert_eq!(tree_of(&sandbox.path(".git")), git);
}

#[test]
fn a_file_that_git_ignored_is_never_taken_for_a_new_one() {
    let sandbox = repository(CONFIG);
    sandbox.write(".gitignore", "*.local\n").commit_all();
    sandbox.write("a.local", "mine\n").write("b.local", "mine\n").write("c.log", "mine\n");
    let agent = in_turn(&sandbox, "claude");
    agent.does_unseen("rm .gitignore; echo x >> b.local; git add -f c.log");
    agent.stop("done");

    assert_contains(&sandbox.undo(&["--yes"]).exits(1).stdout, "b.local: no copy is kept");
    assert_eq!(
        [sandbox.read("a.local"), sandbox.read("b.local"), sandbox.read("c.log")],
        ["mine\n", "mine\nx\n", "mine\n"]
    );
}

#[test]
fn a_moved_file_goes_only_when_it_comes_back_under_its_old_name() {
    let sandbox = repository("guards: [{read: keys/prod}]");
    sandbox.write("keys/prod", "hunter2\n").write(".env", "KEY=1\n").write("a.log", "mine\n");
    write_at(&sandbox.home.join("todo.txt"), "mine too\n");
    let agent = in_turn(&sandbox, "claude");
    agent.does("mv keys config; mv .env env.old; mv ~/todo.txt .; git mv src/a.py src/z.py; echo x >> src/z.py");
    agent.does_unseen("mv a.log kept");
    agent.stop("done").is_silent();

    assert_lacks(&sandbox.undo(&["--dry-run"]).stdout, "hunter2");
    assert_contains(
        &sandbox.undo(&["--yes"]).exits(1).stdout,
        "config/prod: it was moved from keys/prod",
    );
    assert_eq!(
        [sandbox.read("config/prod"), sandbox.read(".env"), sandbox.read("kept")],
        ["hunter2\n", "KEY=1\n", "mine\n"]
    );
    assert!(sandbox.home.join("todo.txt").exists() && sandbox.path("src/a.py").exists());
    for name in ["env.old", "todo.txt", "src/z.py"] {
        assert!(!sandbox.path(name).exists(), "{name}");
    }
}

#[test]
fn an_ignored_file_that_git_has_written_over_is_not_deleted() {
    let sandbox = repository(CONFIG);
    sandbox.script("git switch -qc other; echo theirs > .env; git add -f .env; git commit -qm env; git switch -q -; echo mine > .env");
    let agent = in_turn(&sandbox, "claude");
    agent.does("git switch -q other");
    assert_contains(&sandbox.undo(&["--yes"]).exits(1).stdout, ".env: no copy is kept");
    assert!(sandbox.path(".env").exists());
}

#[test]
fn another_sessions_work_that_a_call_was_allowed_to_sweep_comes_back() {
    let _warnings = expect_warnings(&["is gone"]);
    let sandbox = repository(CONFIG);
    let first = in_turn(&sandbox, "claude");
    first.does("perl -e 1");
    let second = first.in_session("s2");
    second.start("startup");
    second.edit("src/b.py", "theirs\n");
    sandbox.script("sleep 0.05");
    first.does("git checkout .");

    let notice = first.stop("done").notice();
    sandbox.script(&format!("~/.local/bin/{} --yes", notice.split('"').nth(1).unwrap()));
    assert_eq!(sandbox.read("src/b.py"), "theirs\n");
}

#[test]
fn nothing_is_written_through_a_link() {
    let _warnings = expect_warnings(&["is gone"]);
    let sandbox = with_older_work();
    let before = sandbox.tree();
    let agent = in_turn(&sandbox, "claude");
    agent.does_unseen("mv src ~/elsewhere; ln -s ~/elsewhere src; echo x > src/a.py; echo x > ~/t; ln -sf ~/t notes.txt");
    agent.stop("done");
    let elsewhere = tree_of(&sandbox.home.join("elsewhere"));
    sandbox.undo(&["--yes"]).success();
    assert_eq!(sandbox.tree(), before);

    agent.prompt("again");
    agent.does_unseen("rm -r src");
    agent.stop("done");
    sandbox.script("ln -s ~/elsewhere src");
    assert_contains(&sandbox.undo(&["--yes", "--", "src"]).exits(1).stdout, "src is now a link");
    assert_eq!(tree_of(&sandbox.home.join("elsewhere")), elsewhere);
    assert_eq!(fs::read_to_string(sandbox.home.join("t")).unwrap(), "x\n");
}

#[test]
fn what_cannot_be_copied_first_is_left_in_place_and_no_guarded_text_is_shown() {
    let _warnings = expect_warnings(&["is gone"]);
    let sandbox = with_older_work();
    let agent = in_turn(&sandbox, "claude");
    agent.does_unseen("echo hunter2 > secret.new; truncate -s 51M notes.txt; rm src/c.py; mkdir src/c.py; echo x > src/c.py/a.log");
    agent.stop("done");
    let damaged = sandbox.tree();

    assert_lacks(&sandbox.undo(&["--dry-run"]).stdout, "hunter2");
    assert_snapshot!(sandbox.transcript(&["undo --yes"]), @"
    $ ghost-runtime undo --yes
    ----- stdout
    Back to [POINT] (start of a turn, [LOCAL TIME]):
      skip        notes.txt: what is there now would be lost, because a file over 50 MB is not copied. Move it away, then undo again.
      skip        secret.new: what is there now would be lost, because a file under a `read` guard is not copied. Move it away, then undo again.
      skip        src/c.py: [PROJECT]/src/c.py: cannot change it: a folder with other files is in its place. Check that the path is right, then try again.
    Changed 0 files, and skipped 3.
    ----- exit code 1
    ");
    assert_eq!(sandbox.tree(), damaged);
}

#[test]
fn a_file_from_git_comes_back_as_it_was_checked_out() {
    let sandbox = repository(CONFIG);
    sandbox.script(
        "printf '*.bat text eol=crlf\\n*.txt text\\n*.rot filter=rot\\n' > .gitattributes
         git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
         printf 'a\\r\\nb\\r\\n' > run.bat; echo plain > a.rot; echo true > tool; chmod +x tool; echo x > private",
    );
    sandbox.commit_all();
    sandbox.script("chmod 600 private");
    let before = sandbox.tree();
    let agent = in_turn(&sandbox, "claude");
    agent.does_unseen("rm run.bat a.rot tool; echo y > private");
    agent.stop("done");

    sandbox.undo(&["--yes"]).success();
    assert_eq!(sandbox.tree(), before);
    assert_eq!(sandbox.path("private").metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn the_copies_outlive_the_projects_folder() {
    let sandbox = with_older_work();
    in_turn(&sandbox, "claude").shell("./script");
    fs::remove_dir_all(&sandbox.project).unwrap();
    fs::create_dir(&sandbox.project).unwrap();

    assert_contains(&sandbox.undo(&["--yes"]).exits(1).stdout, "src/c.py: it was in git");
    assert_eq!(sandbox.read("notes.txt"), "my notes\n");
    assert_contains(&sandbox.read("src/a.py"), "an edit");
}

#[test]
fn one_sessions_undo_leaves_the_others_work_alone() {
    let _warnings = expect_warnings(&["is gone"]);
    let sandbox = with_older_work();
    let first = in_turn(&sandbox, "claude");
    let second = first.in_session("s2");
    second.start("startup");
    first.does("perl -e 1");
    second.edit("lib/second.py", "theirs\n");
    sandbox.script("sleep 0.05");
    second.does("echo theirs >> src/c.py");
    sandbox.script("sleep 0.05");
    assert_contains(
        &first.shell("git checkout -- src/c.py lib; rm -rf lib").0.stdout,
        "lib/second.py",
    );
    first.does_unseen("rm notes.txt");

    // A plain undo would take back the other session's turn, which began later.
    let notice = first.stop("done").notice();
    let command = notice.split('"').nth(1).unwrap();
    sandbox.script(&format!("~/.local/bin/{command} --yes"));
    assert_eq!(sandbox.read("notes.txt"), "my notes\n");
    assert_eq!(sandbox.read("lib/second.py"), "theirs\n");
    assert_contains(&sandbox.read("src/c.py"), "theirs");
}
