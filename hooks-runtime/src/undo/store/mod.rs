//! Where the copies are kept: one private folder for each checkout, in the user's home.
//!
//! ```text
//! objects/SHA256        the bytes of a file, once for each content
//! turns/ID/ID.json      a point. The first has the folder's id, and is the start of a turn or an undo
//! turns/ID/end.json     what that has changed
//! turns/ID/notes        what its calls have edited and moved, where its start does not show that
//! running/SESSION       how all files were at the start of a turn that has not ended
//! worktree              for a worktree, its root and that of the main checkout, with a NUL between them
//! size                  how much room all this takes
//! ```
//!
//! Each file appears whole or not at all, and an object before the point that names it. This is stored data, and
//! [`point`] has its version.

mod copier;
mod fingerprint;
mod hashing;
pub mod point;
mod room;
pub mod writes;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::environment::Environment;
use crate::base::files::{self, Lock};
use crate::base::problem::{Problem, Result};
use crate::base::{checkout, limits, names, text};
use crate::project::{Project, user_state};
use crate::session::{Session, folders_in};
use point::{End, FORMAT, Point};

pub use copier::{Copier, Pace};
pub use fingerprint::{fingerprint_of, mode_of, usual_mode};
pub use hashing::{Hashed, copy_and_hash};
pub use room::{MOST_BYTES, Usage};

const OBJECTS: &str = "objects";
const TURNS: &str = "turns";
const RUNNING: &str = "running";
const END: &str = "end.json";
const WORKTREE: &str = "worktree";
const LOCK: &str = "lock";
pub(super) const STANDBY: &str = "undo";

#[derive(Debug, Clone)]
pub struct Store {
    folder: PathBuf,
    /// A standby lies in the project, where no file's content may go.
    is_standby: bool,
}

pub struct SavedPoint {
    pub id: String,
    pub point: Point,
}

/// The folder of all stores. `None` without a home folder.
pub fn home_of_stores(environment: &Environment) -> Option<PathBuf> {
    Some(user_state(environment)?.join("undo"))
}

impl Store {
    /// Its folder need not exist. It is `None` without a home folder.
    pub fn of(environment: &Environment, project: &Project) -> Option<Self> {
        let name = project.root.file_name().map(|name| name.to_string_lossy());
        let name = text::safe_name(name.as_deref().unwrap_or(""), "project");
        let digest = text::path_digest(&project.root);
        Some(Self::at(home_of_stores(environment)?.join(format!("{name}-{digest}"))))
    }

    /// The project in each of its repository's worktrees that has a store, also in those that have been removed.
    pub fn worktrees_of(environment: &Environment, project: &Project) -> Vec<Project> {
        let Some(home) = home_of_stores(environment) else { return Vec::new() };
        let main = checkout::in_main_checkout(&project.root);
        let mut worktrees = Vec::new();
        for name in folders_in(&home) {
            if let Ok(Some(text)) = files::read_text(&home.join(name).join(WORKTREE))
                && let Some((root, its_main)) = text.split_once('\0')
                && names::to_path(its_main) == main
            {
                worktrees.push(Project { root: names::to_path(root).into_owned() });
            }
        }
        worktrees
    }

    /// Once a worktree is removed, only this says whose copies these are.
    pub(super) fn note_worktree(&self, project: &Project) -> Result<()> {
        let main = checkout::in_main_checkout(&project.root);
        if main == project.root {
            return Ok(());
        }
        let text = format!("{}\0{}", names::from_path(&project.root), names::from_path(&main));
        write(&self.folder.join(WORKTREE), text.as_bytes())
    }

    fn at(folder: PathBuf) -> Self {
        Self { folder, is_standby: false }
    }

    /// Takes a turn's notes when the home folder cannot, so that a loss is at least noticed.
    pub(super) fn standby(session: &Session, project: &Project) -> Self {
        Self {
            folder: session.path(STANDBY).join(text::path_digest(&project.root)),
            is_standby: true,
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn is_standby(&self) -> bool {
        self.is_standby
    }

    /// Whoever adds or removes anything holds this.
    fn lock(&self) -> Result<Lock> {
        for part in [OBJECTS, TURNS, RUNNING] {
            let folder = self.folder.join(part);
            if !folder.is_dir() {
                writes::permit()
                    .map_err(|error| Problem::io(&folder, "create the folder", &error))?;
                files::create_private_dir(&folder)?;
            }
        }
        Lock::acquire(&self.folder.join(LOCK), Lock::USUAL_WAIT)
    }

    pub(super) fn turn_folder(&self, turn: &str) -> PathBuf {
        self.folder.join(TURNS).join(turn)
    }

    pub(super) fn running_file(&self, session_digest: &str) -> PathBuf {
        self.folder.join(RUNNING).join(session_digest)
    }

    fn object(&self, sha256: &str) -> PathBuf {
        self.folder.join(OBJECTS).join(text::safe_name(sha256, "_"))
    }

    /// The ids of the turns and the undos, newest first.
    pub fn turns(&self) -> impl Iterator<Item = String> {
        let ids = folders_in(&self.folder.join(TURNS)).into_iter().rev();
        // A kill can leave a folder before its first point is in it.
        ids.filter(|id| !self.points_in(id).is_empty())
    }

    /// The ids of a turn's points, oldest first.
    pub fn points_in(&self, turn: &str) -> Vec<String> {
        let paths =
            files::named_in(&self.turn_folder(turn), |name| name.ends_with(".json") && name != END);
        paths.iter().filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned())).collect()
    }

    pub fn point(&self, turn: &str, id: &str) -> Result<Point> {
        let path = self.turn_folder(turn).join(format!("{id}.json"));
        read(&path)?.ok_or_else(|| damaged(&path, "is missing"))
    }

    /// The start of a turn or an undo.
    pub fn first_point(&self, turn: &str) -> Result<Point> {
        self.point(turn, turn)
    }

    /// A turn's points after its first, oldest first.
    pub fn later_points(&self, turn: &str) -> Result<Vec<SavedPoint>> {
        let mut points = Vec::new();
        for id in self.points_in(turn).into_iter().filter(|id| id != turn) {
            points.push(SavedPoint { point: self.point(turn, &id)?, id });
        }
        Ok(points)
    }

    /// `None` if the turn has had no stop.
    pub fn end(&self, turn: &str) -> Result<Option<End>> {
        read(&self.turn_folder(turn).join(END))
    }

    pub(super) fn save_end(&self, turn: &str, end: &End) -> Result<()> {
        write(&self.turn_folder(turn).join(END), &encoded(end))
    }

    /// Writes a copy's bytes to `target`. If this fails, what was written must not be used.
    pub fn read_copy(&self, sha256: &str, target: &mut dyn Write) -> Result<()> {
        let path = self.object(sha256);
        let mut file = files::open_to_read(&path).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => damaged(&path, "is missing"),
            _ => Problem::io(&path, "read it", &error),
        })?;
        let found = copy_and_hash(&mut file, target)
            .map_err(|error| Problem::io(&path, "copy it", &error))?;
        if found.sha256 == sha256 { Ok(()) } else { Err(damaged(&path, "is damaged")) }
    }

    pub fn bytes_of(&self, sha256: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_copy(sha256, &mut bytes)?;
        Ok(bytes)
    }

    /// Removes every copy of this checkout's files.
    pub fn remove(&self) -> Result<()> {
        match fs::remove_dir_all(&self.folder) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Problem::io(&self.folder, "remove it", &error))
            }
            _ => Ok(()),
        }
    }
}

pub(super) fn encoded(record: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(record).expect("a record has only text for keys and paths")
}

pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    writes::permit().map_err(|error| Problem::io(path, "write it", &error))?;
    files::write_expendable(path, bytes)
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    files::read_bytes(path, limits::BINARY_BYTES)?.map(|bytes| decoded(path, &bytes)).transpose()
}

pub(super) fn decoded<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T> {
    serde_json::from_slice(bytes).map_err(|_| {
        if has_newer_format(bytes) {
            Problem::in_file(
                path,
                "a newer ghost-setup made this copy",
                "Update ghost-setup, then try again.",
            )
        } else {
            damaged(path, "is damaged")
        }
    })
}

fn has_newer_format(bytes: &[u8]) -> bool {
    let Ok(record) = serde_json::from_slice::<serde_json::Value>(bytes) else { return false };
    record["format"].as_u64().is_some_and(|format| format > FORMAT.into())
}

pub(super) fn damaged(path: &Path, state: &str) -> Problem {
    Problem::in_file(
        path,
        format!("this part of undo's copies {state}"),
        "`ghost-runtime undo list` shows the other restore points.",
    )
}
