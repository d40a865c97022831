//! The scratch copy in which a proof is run once more.

mod content;
mod escapes;
mod real_tools;
pub mod trial;
mod upkeep;

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::files::Walk;
use ghost_runtime::project::{Project, STATE_ROOT};
use ghost_runtime::worktree::Worktree;
use ghost_runtime::worktree::scratch::{Content, Place, Replacement, ScratchCopy, Staging};

use crate::support::{Sandbox, run};

const AS_IT_IS: Staging<'static> = Staging {
    replacements: &[],
    built_before: None,
    command: "true",
    cwd: None,
    is_guarded: &|_| false,
    deadline: None,
};

/// A repository with one commit, after `script` has run there.
fn checkout(script: &str) -> Sandbox {
    let sandbox = Sandbox::repository();
    sandbox.write(".gitignore", ".env\ndist\nnode_modules\n.venv\n*cache*\ntarget\n");
    sandbox.write("src/a.txt", "one\n").commit_all();
    sandbox.script(script);
    sandbox
}

fn environment(sandbox: &Sandbox) -> Environment {
    let command = sandbox.command("sh");
    let set = command.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into())));
    Environment { working_dir: sandbox.project.clone(), variables: set.collect() }
}

fn place(sandbox: &Sandbox) -> PathBuf {
    let place = Place::of(&environment(sandbox), &Project::at(&sandbox.project)).unwrap();
    place.folder().to_owned()
}

fn try_in(environment: &Environment, staging: &Staging<'_>) -> Result<ScratchCopy, String> {
    let project = Project::at(&environment.working_dir);
    ScratchCopy::make(&Worktree::new(environment, &project), staging)
}

#[track_caller]
fn copy_of(sandbox: &Sandbox, staging: &Staging<'_>) -> ScratchCopy {
    try_in(&environment(sandbox), staging).unwrap()
}

#[track_caller]
fn refusal(sandbox: &Sandbox, staging: &Staging<'_>) -> String {
    try_in(&environment(sandbox), staging).err().expect("a copy was made")
}

/// What `script` prints in the copy. It must succeed.
#[track_caller]
fn said_in(copy: &ScratchCopy, script: &str) -> String {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-ec", script]).current_dir(&copy.project.root).env_clear();
    run(shell.envs(copy.environment.variables.iter().cloned()), "").success().stdout
}

fn file(name: &str, text: &str) -> Replacement {
    let content = Content::File { bytes: text.into(), is_executable: false };
    Replacement { name: name.to_owned(), content }
}

fn absent(name: &str) -> Replacement {
    Replacement { name: name.to_owned(), content: Content::Absent }
}

/// Each file, link and folder below `folder` but our own state, with all that a write to it would change.
fn state_of(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut state = BTreeMap::new();
    for entry in Walk::below(folder).skipping(|folder| folder.ends_with(STATE_ROOT)).entries() {
        let found = entry.metadata().unwrap();
        let modified = (found.mtime(), found.mtime_nsec());
        // Tools keep hard links to the files of their stores, and a new one moves this time.
        let changed = (found.nlink() == 1).then(|| (found.ctime(), found.ctime_nsec()));
        let facts = (found.ino(), found.mode(), found.len(), modified, changed);
        state.insert(entry.into_path(), format!("{facts:?}"));
    }
    state
}

#[track_caller]
fn assert_untouched(folder: &Path, before: &BTreeMap<PathBuf, String>) {
    let after = state_of(folder);
    let all = before.keys().chain(after.keys());
    let changed: Vec<_> = all.filter(|path| before.get(*path) != after.get(*path)).collect();
    assert!(changed.is_empty(), "{changed:?}");
}
