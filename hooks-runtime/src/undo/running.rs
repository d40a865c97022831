//! A turn that has begun and not ended. Its file has one line of JSON, and then the snapshot of its start.
//!
//! The file's time says until when the turn may have been at work. That tells its changes from the user's, when it
//! never comes to a stop.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::paths::means_absent;
use super::saved_snapshot::SavedSnapshot;
use super::store::point::Format;
use super::store::{self, STANDBY, Store, writes};
use crate::base::environment::Environment;
use crate::base::files::{self, Stamp};
use crate::base::problem::{Problem, Result};
use crate::base::text;
use crate::project::Project;
use crate::session::Session;
use crate::worktree::history::Mark;
use crate::worktree::snapshot::{Snapshot, Tracking, Version};

/// A call whose end we never hear of is taken to have run for this long.
pub const LONGEST_CALL: Duration = Duration::from_secs(10 * 60);
/// A search jumps about in the file, and needs only a record or two at each place.
const SEARCH_BUFFER_BYTES: usize = 512;
/// This ends the file, and shows that a crash has not cut it short.
const END_MARK: u8 = b'\n';

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Start {
    pub format: Format,
    /// The id of the turn's first point.
    pub turn: String,
    /// In microseconds since the Unix epoch.
    pub began_at: i64,
    pub mark: Option<Mark>,
    /// The files in which git's index differs from the last commit.
    pub staged: BTreeSet<String>,
    /// Those of them that have a conflict.
    pub unmerged: BTreeSet<String>,
    /// The files could not be listed, so the snapshot is empty.
    pub is_unlisted: bool,
    /// The turn had worked before this was noted.
    pub is_late: bool,
}

pub struct RunningTurn {
    pub store: Store,
    pub start: Start,
    /// In microseconds since the Unix epoch.
    pub busy_until: i64,
    path: PathBuf,
    snapshot: SavedSnapshot,
}

#[derive(Clone, Copy)]
pub enum Activity {
    CallBegins,
    CallEnded,
}

/// The stores in which the session's turn in `project` can be.
fn stores_for(
    environment: &Environment,
    project: &Project,
    session: &Session,
) -> impl Iterator<Item = Store> {
    Store::of(environment, project).into_iter().chain([Store::standby(session, project)])
}

pub fn file_in(store: &Store, session: &Session) -> PathBuf {
    store.running_file(&text::path_digest(session.dir()))
}

pub fn is_running(environment: &Environment, project: &Project, session: &Session) -> bool {
    stores_for(environment, project, session).any(|store| file_in(&store, session).exists())
}

/// Notes until when the turn may be at work. Returns whether a turn is running.
pub fn note(
    environment: &Environment,
    project: &Project,
    session: &Session,
    activity: Activity,
) -> bool {
    for store in stores_for(environment, project, session) {
        match set_busy_until(&file_in(&store, session), activity) {
            Ok(()) => return true,
            Err(error) if means_absent(&error) => {}
            Err(_) => return is_running(environment, project, session),
        }
    }
    false
}

/// Ends the turn, whose changes have been saved. If its file cannot be removed, the next turn goes on from the same
/// start.
pub fn finish(environment: &Environment, project: &Project, session: &Session) {
    for store in stores_for(environment, project, session) {
        let path = file_in(&store, session);
        if path.exists() && writes::permit().is_ok() {
            let _ = fs::remove_file(path);
        }
        if store.is_standby() && store.folder().exists() {
            // A standby holds no copies, so one that stays does no harm. Another checkout's may still be beside it.
            let _ = store.remove();
            let _ = fs::remove_dir(session.path(STANDBY));
        }
    }
}

/// Removes what a turn that never ended has left in the session's folder. It holds no copies, so it may as well stay.
pub fn remove_standby(session: &Session) {
    let _ = fs::remove_dir_all(session.path(STANDBY));
}

/// The store must be locked.
pub fn save(store: &Store, session: &Session, start: &Start, snapshot: &Snapshot) -> Result<()> {
    let path = file_in(store, session);
    writes::permit().map_err(|error| Problem::io(&path, "write it", &error))?;
    let parts =
        [&store::encoded(start), b"\n".as_slice(), snapshot.as_text().as_bytes(), &[END_MARK]];
    files::write_expendable_parts(&path, &parts)?;
    // Without the time, an undo only asks for more files by name.
    let _ = set_busy_until(&path, Activity::CallBegins);
    Ok(())
}

fn set_busy_until(path: &Path, activity: Activity) -> io::Result<()> {
    let time = match activity {
        Activity::CallBegins => SystemTime::now() + LONGEST_CALL,
        Activity::CallEnded => SystemTime::now(),
    };
    File::options().write(true).open(path)?.set_modified(time)
}

impl RunningTurn {
    pub fn of(
        environment: &Environment,
        project: &Project,
        session: &Session,
    ) -> Result<Option<Self>> {
        for store in stores_for(environment, project, session) {
            let path = file_in(&store, session);
            if path.exists() {
                return Self::open(store, path).map(Some);
            }
        }
        Ok(None)
    }

    fn open(store: Store, path: PathBuf) -> Result<Self> {
        let unreadable = |error| Problem::io(&path, "read it", &error);
        let file = files::open_to_read(&path).map_err(unreadable)?;
        let stamp = Stamp::of(&file.metadata().map_err(unreadable)?);
        let mut reader = BufReader::with_capacity(SEARCH_BUFFER_BYTES, file);

        let mut line = Vec::new();
        reader.read_until(b'\n', &mut line).map_err(unreadable)?;
        let start = store::decoded(&path, &line)?;

        let mut ending = [0; 2];
        reader
            .seek(SeekFrom::End(-2))
            .and_then(|_| reader.read_exact(&mut ending))
            .map_err(unreadable)?;
        // Before the mark comes the end of the last record, or of the first line if the snapshot is empty.
        if !matches!(ending, [0 | b'\n', END_MARK]) {
            return Err(store::damaged(&path, "is cut short"));
        }
        Ok(Self {
            store,
            start,
            busy_until: (stamp.modified_at / 1_000) as i64,
            path,
            snapshot: SavedSnapshot::new(reader, line.len() as u64..stamp.size - 1),
        })
    }

    /// How all files were at the turn's start.
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        self.snapshot.read_all().map_err(|error| Problem::io(&self.path, "read it", &error))
    }

    /// How the file of this name was at the turn's start.
    pub fn find(&mut self, name: &str) -> Result<Option<Version>> {
        self.snapshot.find(name).map_err(|error| Problem::io(&self.path, "read it", &error))
    }

    /// Where the stashes of that time are not known, each counts as older than the turn.
    pub fn had_stash(&self, commit: &str) -> bool {
        self.start.mark.as_ref().is_none_or(|mark| mark.stashes.iter().any(|stash| stash == commit))
    }

    /// Whether the file of this name was uncommitted at the turn's start.
    pub fn had_work_in(&mut self, name: &str) -> Result<bool> {
        let is_modified = self.find(name)?.is_some_and(|file| file.tracking != Tracking::Stored);
        Ok(is_modified || self.start.staged.contains(name))
    }
}
