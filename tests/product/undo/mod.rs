//! Undo: what is held, what is copied, what the stop names, and what comes back.

mod bad_days;
mod calls;
mod losses;
mod random_trees;
mod restoring;
mod store;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ghost_runtime::base::text::sha256_hex;
use serde_json::Value;

use crate::hooks::agent::{Agent, Reply};
use crate::support::{Ran, Sandbox, expect_warnings};

const CONFIG: &str = "guards: [{read: 'secret.*'}]";
/// With this, a session is proven unless undo objects.
const WITH_PROOF: &str = "proofs: [{name: tests, command: 'true'}]";

/// A committed install with a few files, and `config`.
fn repository(config: &str) -> Sandbox {
    let sandbox = Sandbox::repository().installed(&["--platform", "claude,codex,gemini,cursor"]);
    sandbox.write("startup-config.yaml", config);
    sandbox.write(".git/info/exclude", ".env\ndist/\ndata/\n*.log\n");
    for name in ["a", "b", "c"] {
        sandbox.write(
            &format!("src/{name}.py"),
            format!("first line of {name}\nsecond line of {name}\n"),
        );
    }
    sandbox.write("lib/clean.py", "nothing to see\n");
    sandbox.commit_all();
    sandbox
}

/// The user has an edit, a staged edit, an untracked file and an ignored one.
fn with_older_work() -> Sandbox {
    with_older_work_under(CONFIG)
}

fn with_older_work_under(config: &str) -> Sandbox {
    let sandbox = repository(config);
    sandbox.script(
        "echo 'an edit' >> src/a.py; echo 'a staged edit' >> src/b.py; git add src/b.py
         echo 'my notes' > notes.txt; echo 'KEY=1' > .env",
    );
    sandbox
}

fn in_turn<'a>(sandbox: &'a Sandbox, platform: &'static str) -> Agent<'a> {
    let agent = Agent::started(sandbox, platform);
    agent.prompt("begin");
    agent
}

impl Agent<'_> {
    /// Runs `script` as a call, whatever the hook says. Returns the reply before it.
    fn does(&self, script: &str) -> Reply {
        let reply = self.shell(script);
        self.sandbox.script(script);
        self.reports(script, 0);
        reply
    }

    /// Runs `script` from a file, so that no hook can read it.
    fn does_unseen(&self, script: &str) {
        fs::write(self.sandbox.base.join("script.sh"), script).unwrap();
        self.does("sh -e ../script.sh").is_silent();
    }
}

impl Sandbox {
    fn undo(&self, arguments: &[&str]) -> Ran {
        self.runtime(&[&["undo"], arguments].concat())
    }

    fn points(&self) -> Vec<Value> {
        self.undo(&["list", "--json"]).success().json().as_array().unwrap().clone()
    }

    fn stores(&self) -> PathBuf {
        self.home.join(".local/state/ghost-setup/undo")
    }

    fn verdict(&self) -> String {
        self.runtime(&["report", "--json"]).json()["verdict"].as_str().unwrap().to_owned()
    }

    /// All in the project but `.git` and our state.
    fn tree(&self) -> BTreeMap<PathBuf, String> {
        let mut tree = tree_of(&self.project);
        tree.retain(|path, _| !path.starts_with(".git") && !path.starts_with(".tmp"));
        tree
    }
}

/// What each entry below `top` is, with no link followed.
fn tree_of(top: &Path) -> BTreeMap<PathBuf, String> {
    let mut tree = BTreeMap::new();
    let mut folders = vec![top.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let metadata = path.symlink_metadata().unwrap();
            let what = if metadata.is_symlink() {
                format!("link to {:?}", path.read_link().unwrap())
            } else if metadata.is_dir() {
                folders.push(path.clone());
                "folder".to_owned()
            } else {
                let can_run = metadata.permissions().mode() & 0o100 != 0;
                format!("{} {can_run}", sha256_hex(fs::read(&path).unwrap()))
            };
            tree.insert(path.strip_prefix(top).unwrap().to_owned(), what);
        }
    }
    tree
}

fn id_of(point: &Value) -> &str {
    point["id"].as_str().unwrap()
}
