//! What the store's records hold. Users keep these across releases, so a change needs a new [`FORMAT`], and the
//! old one must still be read.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::room::{MOST_BYTES, POINT_BYTES, POINT_TIME};
use crate::base::files::Stamp;
use crate::base::problem::Problem;
use crate::base::{clock, limits, names};
use crate::session::Session;

pub const FORMAT: u32 = 1;

/// The fingerprints of no file, and of a folder.
pub const ABSENT: &str = "absent";
pub const FOLDER: &str = "folder";

/// Reading fails for any format but [`FORMAT`], which is counted apart from that of a session's state.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
pub struct Format;

impl TryFrom<u32> for Format {
    type Error = &'static str;

    fn try_from(number: u32) -> Result<Self, Self::Error> {
        if number == FORMAT { Ok(Self) } else { Err("it was written by another version") }
    }
}

impl From<Format> for u32 {
    fn from(_: Format) -> Self {
        FORMAT
    }
}

/// How some files were at one moment.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Point {
    pub format: Format,
    /// In microseconds since the Unix epoch.
    pub time: i64,
    pub cause: Cause,
    /// An undo has none.
    pub session: Option<SessionPlace>,
    /// The commit that was checked out.
    pub head: Option<String>,
    pub files: Vec<Entry>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// A turn was about to begin its work.
    Turn,
    /// Likewise, and git's index held other versions of these files than the checkout.
    Staged,
    /// A call was about to destroy these files.
    Call,
    /// An undo was about to replace them.
    Undo,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SessionPlace {
    pub root: String,
    pub platform: String,
    pub id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Entry {
    /// As in a snapshot. A file outside the checkout has its whole path.
    pub name: String,
    pub content: Content,
    pub age: Age,
    /// While a file keeps this, it need not be read again. One that had only just changed has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stamp: Option<Stamp>,
    /// For a file that was absent, the name under which it then was. It may go only if that one comes back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
}

/// What a file is to the turn.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Age {
    /// The turn made it.
    Own,
    Older,
    /// It is older work, all of which the same session wrote in its earlier turns.
    EarlierTurn,
    /// It is older work that the turn has given another name.
    Renamed,
    /// Another session has written it since the turn began.
    OtherSession,
    /// It was there before the turn, and git ignores it.
    Ignored,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Content {
    Absent,
    Folder,
    Link {
        target: String,
    },
    Copied {
        sha256: String,
        size: u64,
        mode: u32,
    },
    /// The file was as git has it in this blob.
    InGit {
        blob: String,
        size: u64,
        is_executable: bool,
    },
    /// There was a file, and no copy of it is kept.
    NotCopied(NoCopyReason),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum NoCopyReason {
    TooLarge,
    Guarded,
    OutOfTime,
    PointFull,
    StoreFull,
    /// When the turn began, it was ignored or outside the checkout.
    Unseen,
    /// This says what went wrong, and what to do.
    Failed(String),
}

/// What a turn or an undo has changed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct End {
    pub format: Format,
    /// Each file that was changed, as it was before.
    pub changes: Vec<Entry>,
    /// The fingerprint with which each was left, and each file in the turn's other points. One that someone else
    /// may have changed last is not here.
    pub left: BTreeMap<String, String>,
}

impl Point {
    pub fn new(cause: Cause, session: Option<&Session>, files: Vec<Entry>) -> Self {
        let session = session.map(|session| SessionPlace {
            root: names::from_path(session.root()).into_owned(),
            platform: session.platform().to_owned(),
            id: session.id().to_owned(),
        });
        Self { format: Format, time: clock::micros_now(), cause, session, head: None, files }
    }
}

impl SessionPlace {
    pub fn session(&self) -> Session {
        Session::new(&names::to_path(&self.root), &self.platform, &self.id)
    }
}

impl Entry {
    pub fn older(name: String, content: Content) -> Self {
        Self { name, content, age: Age::Older, stamp: None, moved_from: None }
    }
}

impl Content {
    /// A text that is the same for two contents if they are. It is `None` where the bytes are not known.
    pub fn fingerprint(&self) -> Option<String> {
        match self {
            Self::Absent => Some(ABSENT.to_owned()),
            Self::Folder => Some(FOLDER.to_owned()),
            Self::Link { target } => Some(format!("link {target}")),
            Self::Copied { sha256, mode, .. } => {
                Some(format!("file {sha256} {}", mode & 0o100 != 0))
            }
            Self::InGit { .. } | Self::NotCopied(_) => None,
        }
    }
}

impl NoCopyReason {
    pub fn failed(problem: &Problem) -> Self {
        Self::Failed(problem.to_string())
    }
}

/// Each reads as the end of "no copy is kept, as …".
impl fmt::Display for NoCopyReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => write!(
                formatter,
                "a file over {} is not copied",
                limits::describe(limits::COPIED_FILE_BYTES)
            ),
            Self::Guarded => write!(formatter, "a file under a `read` guard is not copied"),
            Self::OutOfTime => write!(formatter, "copying stops after {} s", POINT_TIME.as_secs()),
            Self::PointFull => {
                write!(formatter, "at most {} is copied at a time", limits::describe(POINT_BYTES))
            }
            Self::StoreFull => {
                write!(formatter, "the copies already take {}", limits::describe(MOST_BYTES))
            }
            Self::Unseen => {
                write!(formatter, "it was ignored or outside the project when the turn began")
            }
            Self::Failed(problem) => {
                write!(formatter, "copying failed: {}", problem.trim_end_matches('.'))
            }
        }
    }
}
