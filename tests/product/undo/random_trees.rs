//! After any destruction of a random tree and an undo, the bytes are the same and `.git` is untouched.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use fastrand::Rng;

use super::*;

const SEEDS: std::ops::Range<u64> = 0..60;
const NAMES: [&[u8]; 16] = [
    b"a",
    b"b.txt",
    b"with space",
    b"-rf",
    b"quo'te\"",
    b"new\nline",
    b"tab\t",
    b"back\\slash",
    b"*",
    b"[id]",
    b"$HOME",
    b":(top)x",
    b".hidden",
    "caf\u{e9} \u{1f600}".as_bytes(),
    b"--",
    // Only Linux takes a name that is not UTF-8.
    if cfg!(target_os = "linux") { b"\xff\xfe" } else { b"latin" },
];
const DESTRUCTIONS: [&str; 7] = [
    "git reset -q --hard",
    "git checkout -q -- . || true",
    "git clean -fdq",
    "rm -rf tree",
    "git stash -qu || true; git stash clear",
    "find tree -type f -exec sh -c 'echo ruined > \"$0\"' {} ';'",
    "git add -A; git commit -qm all --allow-empty; rm -rf tree; git commit -qam none --allow-empty",
];

fn random_place(rng: &mut Rng, top: &Path) -> PathBuf {
    let mut path = top.to_owned();
    for _ in 0..rng.usize(1..4) {
        path.push(OsStr::from_bytes(NAMES[rng.usize(..NAMES.len())]));
    }
    path
}

/// Puts something new at a random place, and removes whatever is in its way.
fn change(rng: &mut Rng, top: &Path) {
    let path = random_place(rng, top);
    let mut folders: Vec<_> =
        path.ancestors().skip(1).take_while(|folder| folder.starts_with(top)).collect();
    folders.reverse();
    for folder in folders {
        if folder.is_symlink() || folder.is_file() {
            fs::remove_file(folder).unwrap();
        }
        fs::create_dir_all(folder).unwrap();
    }
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(&path).unwrap(),
        Ok(_) => fs::remove_file(&path).unwrap(),
        Err(_) => {}
    }

    match rng.usize(..10) {
        0 => fs::create_dir(&path).unwrap(),
        1 => symlink(random_place(rng, Path::new(".")), &path).unwrap(),
        2 => symlink("..", &path).unwrap(),
        3 => {}
        _ => {
            let bytes: Vec<u8> = (0..rng.usize(..300)).map(|_| rng.u8(..)).collect();
            fs::write(&path, bytes).unwrap();
            fs::set_permissions(
                &path,
                fs::Permissions::from_mode(if rng.bool() { 0o755 } else { 0o644 }),
            )
            .unwrap();
        }
    }
}

fn change_many(rng: &mut Rng, sandbox: &Sandbox, count: usize) {
    for _ in 0..count {
        change(rng, &sandbox.path("tree"));
    }
}

#[test]
fn any_destruction_of_a_random_tree_is_undone() {
    let _warnings = expect_warnings(&["is gone"]);
    for seed in SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let sandbox = repository(CONFIG);
        change_many(rng, &sandbox, 30);
        sandbox.commit_all();
        change_many(rng, &sandbox, 10);
        sandbox.git(&["add", "-A"]).success();
        change_many(rng, &sandbox, 15);
        let before = sandbox.tree();

        let agent = in_turn(&sandbox, "claude");
        let script = DESTRUCTIONS[seed as usize % DESTRUCTIONS.len()];
        agent.shell(if rng.bool() { script } else { "./script" });
        sandbox.script(script);
        if rng.bool() {
            change_many(rng, &sandbox, 10);
        }
        if rng.bool() {
            agent.stop("done");
        }

        let git = tree_of(&sandbox.path(".git"));
        let undone = sandbox.undo(&["--yes"]);
        assert_eq!(undone.code, Some(0), "seed {seed}: {}{}", undone.stdout, undone.stderr);
        let after = sandbox.tree();
        let lost: Vec<_> =
            before.iter().filter(|(path, what)| after.get(*path) != Some(what)).collect();
        // An empty folder that the turn has made may stay.
        let added: Vec<_> = after
            .iter()
            .filter(|(path, what)| !before.contains_key(*path) && *what != "folder")
            .collect();
        assert!(
            lost.is_empty() && added.is_empty(),
            "seed {seed}: {script}\nlost {lost:?}\nadded {added:?}\n{}",
            undone.stdout
        );
        assert_eq!(tree_of(&sandbox.path(".git")), git, "seed {seed}");
    }
}
