//! A project as a release left it, kept in one JSON file, with its database beside that.
//!
//! Loose files would not do: a project holds `.gitignore` files that hide everything, and settings
//! that an agent working on this repository would load.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use ghost_runtime::base::text::sha256_hex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::support::{Sandbox, files_under, write_at};

const DATABASE: &str = "project.db";
const APPROVALS_FOLDER: &str = ".local/state/ghost-setup";
/// Session state names the project's folder and its commit, which differ in each sandbox.
const ROOT: &str = "/home/dev/project";
const COMMIT: &str = "0000000000000000000000000000000000000000";
/// Session state holds the digests of these paths, relative to the project.
const HASHED_PATHS: [&str; 2] = ["", "/src/export.txt"];

#[derive(Serialize, Deserialize)]
pub struct Pinned {
    /// What `ghost-runtime` printed for each command line.
    answers: BTreeMap<String, Value>,
    /// The file in the home folder that holds the commands approved for Codex.
    approvals: String,
    files: BTreeMap<String, String>,
    #[serde(skip)]
    database: Option<Vec<u8>>,
}

impl Pinned {
    pub fn capture(sandbox: &Sandbox, answers: BTreeMap<String, Value>) -> Self {
        let general = |text: &str| relocate(text, &place_of(sandbox), &[ROOT, COMMIT]);
        let mut files = BTreeMap::new();
        for path in files_under(&sandbox.project) {
            let name = path.strip_prefix(&sandbox.project).unwrap().to_str().unwrap();
            if !name.starts_with(".git/") && name != DATABASE {
                files.insert(name.to_owned(), general(&sandbox.read(name)));
            }
        }
        Self {
            answers: serde_json::from_str(&general(&serde_json::to_string(&answers).unwrap()))
                .unwrap(),
            approvals: fs::read_to_string(approvals_file(sandbox)).unwrap(),
            files,
            database: fs::read(sandbox.path(DATABASE)).ok(),
        }
    }

    pub fn save(&self, folder: &Path, store: &str) {
        let text = serde_json::to_string_pretty(self).unwrap() + "\n";
        write_at(&folder.join(format!("{store}.json")), text);
        if let Some(database) = &self.database {
            write_at(&folder.join(format!("{store}.db")), database);
        }
    }

    pub fn load(folder: &Path, store: &str) -> Self {
        let text = fs::read_to_string(folder.join(format!("{store}.json"))).unwrap();
        let database = fs::read(folder.join(format!("{store}.db"))).ok();
        Self { database, ..serde_json::from_str(&text).unwrap() }
    }

    /// The project in a new sandbox, with the executable under test as its runtime.
    pub fn restore(&self) -> Sandbox {
        let sandbox = Sandbox::repository().with_linked_runtime();
        let is_session_state = |name: &str| name.starts_with(".tmp/");
        for (name, text) in self.files.iter().filter(|(name, _)| !is_session_state(name)) {
            sandbox.write(name, text);
        }
        if let Some(database) = &self.database {
            sandbox.write(DATABASE, database);
        }
        sandbox.commit_all();
        let here = place_of(&sandbox);
        for (name, text) in self.files.iter().filter(|(name, _)| is_session_state(name)) {
            sandbox.write(name, relocate(text, &[ROOT, COMMIT], &here));
        }
        write_at(&approvals_file(&sandbox), &self.approvals);
        sandbox
    }

    pub fn answers(&self, sandbox: &Sandbox) -> BTreeMap<String, Value> {
        let text = serde_json::to_string(&self.answers).unwrap();
        serde_json::from_str(&relocate(&text, &[ROOT, COMMIT], &place_of(sandbox))).unwrap()
    }
}

fn approvals_file(sandbox: &Sandbox) -> PathBuf {
    let name = sha256_hex(sandbox.project.to_str().unwrap());
    sandbox.home.join(APPROVALS_FOLDER).join(name + ".json")
}

/// The project's folder and its commit.
fn place_of(sandbox: &Sandbox) -> [String; 2] {
    let commit = sandbox.git(&["rev-parse", "HEAD"]).success().stdout.trim().to_owned();
    [sandbox.project.to_str().unwrap().to_owned(), commit]
}

fn relocate(text: &str, from: &[impl AsRef<str>; 2], to: &[impl AsRef<str>; 2]) -> String {
    let [from_root, from_commit] = from.each_ref().map(AsRef::as_ref);
    let [to_root, to_commit] = to.each_ref().map(AsRef::as_ref);
    let digest = |root: &str, path: &str| sha256_hex(format!("{root}{path}"))[..16].to_owned();
    let moved = text.replace(from_root, to_root).replace(from_commit, to_commit);
    HASHED_PATHS
        .iter()
        .fold(moved, |text, path| text.replace(&digest(from_root, path), &digest(to_root, path)))
}
