//! A turn that has begun and not ended. Its file has one line of JSON, and then the snapshot of its start.
//!
//! The file's time says until when the turn may have been at work. That tells its changes from the user's, when it
//! never comes to a stop.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::store::point::Format;
use super::store::{self, STANDBY, Store, writes};
use crate::base::environment::Environment;
use crate::base::files::{self, Stamp};
use crate::base::problem::{Problem, Result};
use crate::base::text;
use crate::project::Project;
use crate::session::Session;
use crate::worktree::history::Mark;
use crate::worktree::snapshot::{self, Snapshot, Tracking, Version};

/// A call whose end we never hear of is taken to have run for this long.
pub const LONGEST_CALL: Duration = Duration::from_secs(10 * 60);
/// For more names than this, reading the whole snapshot is quicker than searching its file.
const MOST_SEARCHES: usize = 64;
const SEARCH_BUFFER_BYTES: usize = 512;
/// This ends the file, and shows that a crash has not cut it short.
const END_MARK: u8 = b'\n';
const NOTES: &str = "notes";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Start {
    pub format: Format,
    /// The id of the turn's first point.
    pub turn: String,
    /// In microseconds since the Unix epoch.
    pub began_at: i64,
    pub mark: Option<Mark>,
    /// The files that git's index has otherwise than its last commit.
    pub staged: BTreeSet<String>,
    /// Those of them that have a conflict.
    pub unmerged: BTreeSet<String>,
    /// The files could not be listed, so the snapshot is empty.
    pub is_unlisted: bool,
    /// The turn had worked before this was noted.
    pub is_late: bool,
}

/// What a call did, where the turn's start does not show it.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Note {
    /// The file of this name was copied, and then edited.
    Altered(String),
    /// It was copied, and then lost all that it held.
    Replaced(String),
    /// A file or a folder got another name.
    Moved { from: String, to: String },
}

trait Searchable: BufRead + Seek {}
impl<T: BufRead + Seek> Searchable for T {}

pub struct RunningTurn {
    pub store: Store,
    pub start: Start,
    /// In microseconds since the Unix epoch.
    pub busy_until: i64,
    path: PathBuf,
    reader: Box<dyn Searchable>,
    /// Where the snapshot lies in the file.
    records: std::ops::Range<u64>,
    searches: usize,
}

#[derive(Clone, Copy)]
pub enum Activity {
    CallBegins,
    CallEnded,
}

/// The stores in which the session's turn in `project` can be, each with the path of its file.
fn places(
    environment: &Environment,
    project: &Project,
    session: &Session,
) -> impl Iterator<Item = (Store, PathBuf)> {
    let stores =
        Store::of(environment, project).into_iter().chain([Store::standby(session, project)]);
    stores.map(|store| {
        let path = file_in(&store, session);
        (store, path)
    })
}

pub fn file_in(store: &Store, session: &Session) -> PathBuf {
    store.running_file(&text::path_digest(session.dir()))
}

pub fn is_running(environment: &Environment, project: &Project, session: &Session) -> bool {
    places(environment, project, session).any(|(_, path)| path.exists())
}

/// Returns whether a turn is running.
pub fn note(
    environment: &Environment,
    project: &Project,
    session: &Session,
    activity: Activity,
) -> bool {
    for (_, path) in places(environment, project, session) {
        match set_busy_until(&path, activity) {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) => {}
            Ok(()) => return true,
            Err(_) => return is_running(environment, project, session),
        }
    }
    false
}

/// Ends the turn, whose changes have been saved. If its file cannot be removed, the next turn goes on from the same
/// start.
pub fn finish(environment: &Environment, project: &Project, session: &Session) {
    for (store, path) in places(environment, project, session) {
        if path.exists() && writes::permit().is_ok() {
            let _ = fs::remove_file(path);
        }
        if store.is_standby() && store.folder().exists() {
            let _ = store.remove();
            let _ = fs::remove_dir(session.path(STANDBY));
        }
    }
}

/// Removes what a turn that never ended has left in the session's folder. It holds no copies.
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
        match places(environment, project, session).find(|(_, path)| path.exists()) {
            Some((store, path)) => Self::open(store, path).map(Some),
            None => Ok(None),
        }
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
        if !matches!(ending, [0 | b'\n', END_MARK]) {
            return Err(store::damaged(&path, "is cut short"));
        }
        Ok(Self {
            store,
            start,
            busy_until: (stamp.modified_at / 1_000) as i64,
            records: line.len() as u64..stamp.size - 1,
            path,
            reader: Box::new(reader),
            searches: 0,
        })
    }

    pub fn snapshot(&mut self) -> Result<Snapshot> {
        let length = self.records.end.saturating_sub(self.records.start);
        let mut text = String::with_capacity(length as usize);
        self.reader
            .seek(SeekFrom::Start(self.records.start))
            .and_then(|_| self.reader.by_ref().take(length).read_to_string(&mut text))
            .map_err(|error| Problem::io(&self.path, "read it", &error))?;
        Ok(Snapshot::from_text(text))
    }

    /// The file of this name at the turn's start. Each edit asks, so the snapshot is searched without being read.
    pub fn find(&mut self, name: &str) -> Result<Option<Version>> {
        self.search(name).map_err(|error| Problem::io(&self.path, "read it", &error))
    }

    fn search(&mut self, name: &str) -> io::Result<Option<Version>> {
        self.searches += 1;
        if self.searches == MOST_SEARCHES {
            let mut bytes = Vec::new();
            self.reader.rewind()?;
            self.reader.read_to_end(&mut bytes)?;
            self.reader = Box::new(Cursor::new(bytes));
        }

        // The wanted record begins in this range, whose start is always that of a record.
        let mut range = self.records.clone();
        let mut record = Vec::new();
        while !range.is_empty() {
            let middle = range.start + (range.end - range.start) / 2;
            let mut at = range.start;
            if middle == range.start {
                self.reader.seek(SeekFrom::Start(at))?;
            } else {
                self.reader.seek(SeekFrom::Start(middle - 1))?;
                at = middle - 1 + self.reader.skip_until(0)? as u64;
            }
            if at >= range.end {
                range.end = middle;
                continue;
            }

            record.clear();
            let length = self.reader.read_until(0, &mut record)?;
            let file = str::from_utf8(&record)
                .ok()
                .and_then(snapshot::File::of)
                .ok_or(io::ErrorKind::InvalidData)?;
            match name.cmp(file.name) {
                std::cmp::Ordering::Equal => return Ok(Some(file.into())),
                std::cmp::Ordering::Less => range.end = middle,
                std::cmp::Ordering::Greater => range.start = at + length as u64,
            }
        }
        Ok(None)
    }

    pub fn had_stash(&self, commit: &str) -> bool {
        self.start.mark.as_ref().is_none_or(|mark| mark.stashes.iter().any(|stash| stash == commit))
    }

    /// Whether the file of this name was uncommitted at the turn's start.
    pub fn had_work_in(&mut self, name: &str) -> Result<bool> {
        let is_modified = self.find(name)?.is_some_and(|file| file.tracking != Tracking::Stored);
        Ok(is_modified || self.start.staged.contains(name))
    }

    /// A note that is lost only costs a copy more, or names a loss that is none.
    pub fn notes(&self) -> Vec<Note> {
        let Ok(Some(text)) = files::read_text(&self.notes_file()) else { return Vec::new() };
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    pub fn add_notes(&self, notes: &[Note]) {
        let mut lines = Vec::new();
        for note in notes {
            lines.push(b'\n');
            lines.extend(store::encoded(note));
        }
        if !lines.is_empty() && writes::permit().is_ok() {
            let _ = files::append_private(&self.notes_file(), &lines);
        }
    }

    fn notes_file(&self) -> PathBuf {
        self.store.turn_folder(&self.start.turn).join(NOTES)
    }
}
