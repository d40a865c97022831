//! The store: what is in it, who can read it, and how long and how large it stays.

use std::time::Duration;

use super::*;
use crate::support::{assert_contains, backdate, files_under, fixture};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) fn objects(sandbox: &Sandbox) -> Vec<PathBuf> {
    let mut files = files_under(&sandbox.stores());
    files.retain(|path| path.parent().unwrap().ends_with("objects"));
    files
}

fn own_store(sandbox: &Sandbox) -> PathBuf {
    objects(sandbox)[0].ancestors().nth(2).unwrap().to_owned()
}

fn work_a_turn(agent: &Agent<'_>, script: &str) {
    agent.prompt("next");
    agent.does(script);
    agent.stop("done");
}

fn age_turns(store: &Path, age: &str) {
    let mut touch = std::process::Command::new("sh");
    touch
        .args(["-c", "perl -e '$t = time - shift; utime $t, $t, @ARGV' \"$0\" turns/*", age])
        .current_dir(store);
    assert!(touch.status().unwrap().success());
}

#[test]
fn it_is_private_holds_each_content_once_and_nothing_that_is_guarded_or_ignored() {
    let _warnings = expect_warnings(&["is gone"]);
    use std::os::unix::fs::MetadataExt;

    let sandbox = with_older_work();
    sandbox
        .write("secret.pem", "hunter2\n")
        .write("same.txt", "my notes\n")
        .write("node_modules/x.js", "hunter2\n");
    let agent = in_turn(&sandbox, "claude");
    work_a_turn(&agent, "perl -e 1");
    let inodes =
        || objects(&sandbox).iter().map(|path| path.metadata().unwrap().ino()).collect::<Vec<_>>();
    let first = inodes();
    assert_eq!(first.len(), 3);

    work_a_turn(&agent, "rm secret.pem same.txt");
    assert_eq!(inodes(), first);
    for (name, what) in tree_of(&sandbox.stores()) {
        let path = sandbox.stores().join(name);
        assert_eq!(path.metadata().unwrap().mode() & 0o077, 0, "{path:?}");
        if what != "folder" {
            let text = fs::read_to_string(&path).unwrap();
            assert!(!text.contains("hunter2") && !text.contains("KEY=1"), "{path:?}");
        }
    }
}

#[test]
fn turns_go_after_fourteen_days_with_the_copies_that_only_they_need() {
    let _warnings = expect_warnings(&["is gone"]);
    let sandbox = with_older_work();
    let agent = in_turn(&sandbox, "claude");
    work_a_turn(&agent, "rm notes.txt");
    let store = own_store(&sandbox);

    for (days, is_kept) in [(13, true), (15, false)] {
        age_turns(&store, &(days * DAY.as_secs()).to_string());
        backdate(&sandbox.stores().join("last-clearing"), 2 * DAY);
        work_a_turn(&agent, "perl -e 1");
        let has_notes =
            objects(&sandbox).iter().any(|path| fs::read(path).unwrap() == b"my notes\n");
        assert_eq!(has_notes, is_kept, "{days}");
    }
    work_a_turn(&agent, "rm src/a.py");
    sandbox.undo(&["--yes"]).success();
    assert_contains(&sandbox.read("src/a.py"), "an edit");
}

/// Another project's store, whose one turn takes this much room without using any.
fn add_large_store(sandbox: &Sandbox, megabytes: u64) -> PathBuf {
    let store = sandbox.stores().join("other-0123456789abcdef");
    let turn = store.join("turns/0000000000001");
    fs::create_dir_all(&turn).unwrap();
    for part in 0..megabytes / 32 {
        let digest = format!("{part:064}");
        fs::create_dir_all(store.join("objects")).unwrap();
        fs::File::create(store.join("objects").join(&digest)).unwrap().set_len(32 << 20).unwrap();
        fs::write(turn.join(format!("{part}.json")), format!(r#"{{"sha256":"{digest}"}}"#))
            .unwrap();
    }
    store
}

#[test]
fn the_oldest_turns_of_any_project_make_room_and_without_room_nothing_is_written() {
    let _warnings = expect_warnings(&["already take"]);
    let sandbox = with_older_work();
    let other = add_large_store(&sandbox, 2048);
    let agent = in_turn(&sandbox, "claude");
    assert_contains(&agent.shell("perl -e 1").notice(), "the copies already take 2 GB");
    assert_eq!(agent.shell("rm notes.txt").decision().as_deref(), Some("ask"));
    assert!(objects(&sandbox).iter().all(|path| path.starts_with(&other)));
    agent.stop("done");

    age_turns(&other, "7200");
    agent.prompt("next");
    agent.shell("perl -e 1").is_silent();
    assert!(!other.exists());
}

#[test]
fn a_purge_finds_the_copies_of_a_worktree_that_has_been_removed() {
    let sandbox = repository(CONFIG);
    sandbox.script("git worktree add -q ../tree; echo mine > ../tree/notes.txt");
    work_a_turn(&in_turn(&sandbox, "claude"), "cd ../tree && perl -e 1");
    assert_eq!(objects(&sandbox).len(), 1);

    sandbox.script("git worktree remove --force ../tree");
    sandbox.setup(&["uninstall", "--purge", "--yes"]).success();
    assert_eq!(objects(&sandbox), Vec::<PathBuf>::new());
}

/// The fixture is never changed or made again. A new format gets a folder beside it.
#[test]
fn copies_of_format_1_come_back() {
    let sandbox = repository(CONFIG);
    work_a_turn(&in_turn(&sandbox, "claude"), "perl -e 1");
    let store = fs::read_dir(sandbox.stores())
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .find(|path| path.is_dir())
        .unwrap();
    fs::remove_dir_all(store.join("turns")).unwrap();
    let stored = fixture("undo/format-1");
    for file in files_under(&stored) {
        crate::support::write_at(
            &store.join(file.strip_prefix(&stored).unwrap()),
            fs::read(&file).unwrap(),
        );
    }
    sandbox.write("made.txt", "made\n").write("src/c.py", "changed\n");

    let causes: Vec<_> = sandbox.points().iter().map(|point| point["cause"].clone()).collect();
    assert_eq!(causes, ["call", "staged", "turn"]);
    assert_contains(&sandbox.undo(&["--yes"]).exits(1).stdout, "secret.pem: no copy is kept");
    assert_eq!([sandbox.read("link"), sandbox.read(".env")], ["my notes\n", "KEY=1\n"]);
    assert_eq!(sandbox.read("src/c.py"), "first line of c\nsecond line of c\n");
    assert_eq!(sandbox.path("notes.txt").metadata().unwrap().permissions().mode() & 0o777, 0o750);
    assert!(sandbox.path("empty").is_dir() && !sandbox.path("made.txt").exists());
}
