//! `uninstall` keeps undo's copies, and `--purge` deletes them.

use std::path::PathBuf;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::project::Project;
use ghost_runtime::undo::store::Store;
use serde_json::json;

use super::*;
use crate::hooks::agent::Agent;
use crate::hooks::committed;
use crate::support::{assert_lacks, digests_under, write_at};

const NOTES: &str = "Notes that were never committed\n";

/// Has a turn in the sandbox's project copy a file, and returns the store.
fn make_copies(sandbox: &Sandbox) -> PathBuf {
    sandbox.write("notes.txt", NOTES);
    Agent::working(sandbox, "claude").runs("touch made");
    let store = store_of(sandbox, &sandbox.project);
    assert!(files_under(&store).iter().any(|path| read_lossy(path) == NOTES));
    store
}

/// The stores of the project and of a worktree.
fn make_copies_in_two_checkouts(sandbox: &mut Sandbox) -> [PathBuf; 2] {
    sandbox.script("git worktree add -q ../second");
    let main = std::mem::replace(&mut sandbox.project, sandbox.base.join("second"));
    let of_worktree = make_copies(sandbox);
    sandbox.project = main;
    [make_copies(sandbox), of_worktree]
}

fn store_of(sandbox: &Sandbox, root: &Path) -> PathBuf {
    let environment = Environment::default().with("HOME", &sandbox.home);
    Store::of(&environment, &Project::at(root)).unwrap().folder().to_owned()
}

fn place(sandbox: &Sandbox, folder: &Path) -> String {
    format!("~/{}/", folder.strip_prefix(&sandbox.home).unwrap().display())
}

fn lines_on_copies(ran: &Ran) -> Vec<&str> {
    ran.stdout.lines().filter(|line| line.contains("undo's copies")).map(str::trim).collect()
}

#[test]
fn a_purge_names_and_then_deletes_the_copies_of_every_checkout_and_no_others() {
    let mut sandbox = committed("");
    let stores = make_copies_in_two_checkouts(&mut sandbox);
    let of_namesake = store_of(&sandbox, &sandbox.base.join("elsewhere/second")).join("size");
    write_at(&of_namesake, "0");
    write_at(&stores[0].join("objects/large"), vec![0; 3 << 20]);

    let before = digests_under(&sandbox.home);
    let dry_run = setup(&sandbox, "uninstall --purge --dry-run").success();
    let lines = lines_on_copies(&dry_run);
    let own = place(&sandbox, &stores[0]);
    assert_eq!(lines[0], format!("remove  {own}  undo's copies, 3 MB; deleted for good"));
    assert_contains(lines[1], &place(&sandbox, &stores[1]));
    assert_contains(lines[1], &format!("for {}, ", sandbox.base.join("second").display()));
    assert_lacks(&dry_run.stdout, NOTES);
    assert_eq!(digests_under(&sandbox.home), before);

    let report = setup(&sandbox, "uninstall --purge --json").success().json();
    let [.., first, second] = report["changes"].as_array().unwrap().as_slice() else { panic!() };
    assert_eq!((&first["path"], &first["action"]), (&json!(own), &json!("remove")));
    assert_eq!(first["bytes"].as_u64().unwrap() >> 20, 3);
    assert_eq!(second["path"], place(&sandbox, &stores[1]));
    assert!(stores.iter().all(|store| !store.exists()));
    assert!(of_namesake.exists());
    assert_lacks(&kept_in_home(&sandbox).concat(), NOTES);
}

#[test]
fn a_plain_uninstall_keeps_the_copies_for_undo_and_for_a_later_purge() {
    let sandbox = committed("");
    sandbox.write("notes.txt", NOTES);
    let agent = Agent::working(&sandbox, "claude");
    agent.runs("echo 'rm notes.txt' > tidy.sh");
    agent.runs("sh tidy.sh");
    let store = store_of(&sandbox, &sandbox.project);

    let uninstalled = setup(&sandbox, "uninstall").success();
    let [line] = lines_on_copies(&uninstalled)[..] else { panic!("{uninstalled:?}") };
    assert_contains(line, &format!("keep    {}", place(&sandbox, &store)));

    assert!(!sandbox.path("notes.txt").exists());
    sandbox.runtime(&["undo", "--yes", "--", "notes.txt"]).success();
    assert_eq!(sandbox.read("notes.txt"), NOTES);

    setup(&sandbox, "uninstall --purge").success();
    assert!(!store.exists());
}

#[test]
fn the_copies_of_several_checkouts_are_kept_in_one_line() {
    let mut sandbox = committed("");
    let stores = make_copies_in_two_checkouts(&mut sandbox);
    let uninstalled = setup(&sandbox, "uninstall").success();
    let [line] = lines_on_copies(&uninstalled)[..] else { panic!("{uninstalled:?}") };
    assert_contains(line, "keep    ~/.local/state/ghost-setup/undo/ ");
    assert_contains(line, "for 2 checkouts");
    assert!(stores.iter().all(|store| store.is_dir()));
}
