//! Notices the edits of files that git ignores, which no fingerprint shows.
//!
//! A tool hook has no time to ask what is ignored. So it only notes each file that a call names for writing, in a
//! list that the checkout's sessions all read. Whoever reads a receipt looks through those, until the session's stop
//! voids the receipts for good and ends its list.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::judges::{self, Files, Judges};
use crate::session::housekeeping::{GATE_STATE_LIFETIME, is_older, modified};
use crate::settings::Check;

use crate::base::checkout::Checkout;
use crate::base::files::{self, Stamp};
use crate::base::problem::Result;
use crate::base::text::{self, is_among};
use crate::base::{clock, git, limits, names};
use crate::project::sessions::{SHARED_FOLDER, prepare_shared_folder};
use crate::project::{Project, STATE_ROOT};
use crate::protocol::call::Call;
use crate::session::Session;
use crate::session::journal::Work;
use crate::worktree::Worktree;

/// The name of each session's list begins with this.
pub const LIST_PREFIX: &str = "writes-";
const DEPENDENCY_FOLDERS: [&str; 5] =
    ["node_modules", "site-packages", "dist-packages", ".cargo/registry", "pkg/mod"];
/// No test reads what lies in these folders or has these extensions, and agents write there all the time.
const IDLE_FOLDERS: &str = ".git .cache .vite __pycache__ .pytest_cache session-intent";
const IDLE_EXTENSIONS: &str = "log out md diff patch";
/// The clock that dates a file can be a tick behind ours.
const TICK_MICROS: i64 = 20_000;
const MOST_KEPT: usize = 100;

pub struct IgnoredEdit {
    /// As in a snapshot. A file outside the project has its whole path.
    pub name: String,
    /// In microseconds since the Unix epoch.
    pub time: i64,
    existed: bool,
}

/// A file that calls were about to write.
struct Noted {
    first_time: i64,
    last_time: i64,
    existed: bool,
}

/// What the journal keeps of these. Nobody who reads the diff sees an edit of a dependency or of a runner's config.
pub fn as_work(edits: &[IgnoredEdit], worktree: &Worktree<'_>, proofs: &[Check]) -> Work {
    let files = OnDisk(worktree.project);
    let reached: Vec<_> = proofs.iter().map(|proof| Judges::of(proof, false, &files)).collect();
    let names = edits.iter().map(|edit| &edit.name);
    let hidden = names.filter(|name| {
        is_in_dependency(name)
            || is_in_python_environment(name, worktree.project)
            || is_hidden_judge(name, worktree)
            || reached.iter().any(|judges| judges.is_started(name))
    });
    let hidden: BTreeSet<_> = hidden.take(MOST_KEPT).cloned().collect();
    // Any other new file is most likely a scrap, and a copy of the session's start leaves it out.
    if hidden.is_empty() && !edits.iter().any(|edit| edit.existed) {
        return Work::default();
    }
    Work::in_ignored_files(hidden)
}

/// The files as they are now, on both sides.
struct OnDisk<'a>(&'a Project);

impl Files for OnDisk<'_> {
    fn before(&self, name: &str) -> Option<String> {
        self.now(name)
    }

    fn now(&self, name: &str) -> Option<String> {
        files::read_text(&self.0.path(name)).ok()?
    }
}

/// A runner finds a test beside the project's own files, while one in an ignored folder is a scrap.
fn is_hidden_judge(name: &str, worktree: &Worktree<'_>) -> bool {
    let folder = &name[..name.rfind('/').map_or(0, |slash| slash + 1)];
    let is_among_own_files =
        worktree.snapshot().is_ok_and(|now| now.files().any(|file| file.name.starts_with(folder)));
    is_among_own_files && judges::may_steer_runner(name) && worktree.project.path(name).exists()
}

fn is_in_dependency(name: &str) -> bool {
    let name = format!("/{name}");
    DEPENDENCY_FOLDERS.iter().any(|folder| name.contains(&format!("/{folder}/")))
}

/// A proof takes its programs from there.
fn is_in_python_environment(name: &str, project: &Project) -> bool {
    project.path(name).ancestors().take(3).any(|folder| folder.join("pyvenv.cfg").is_file())
}

fn is_idle(name: &str) -> bool {
    name.split('/').any(|part| is_among(part, IDLE_FOLDERS))
        || name.rsplit_once('.').is_some_and(|(_, extension)| is_among(extension, IDLE_EXTENSIONS))
}

fn shared_folder(project: &Project) -> PathBuf {
    project.path(STATE_ROOT).join(SHARED_FOLDER)
}

fn lists(project: &Project) -> Vec<PathBuf> {
    files::named_in(&shared_folder(project), |name| name.starts_with(LIST_PREFIX))
}

fn list_of(session: &Session, project: &Project) -> PathBuf {
    shared_folder(project).join(format!("{LIST_PREFIX}{}", text::path_digest(session.dir())))
}

/// Before a call that goes ahead.
pub fn note(session: &Session, call: &Call<'_>) -> Result<()> {
    let project = call.site.project;
    let mut entries = String::new();
    for written in call.written.iter().filter(|written| !written.removes_folder) {
        let path = &written.file.real;
        let name = project.display(path);
        if (path.starts_with(&project.root) || is_in_dependency(&name)) && !is_idle(&name) {
            entries += &format!("{} {} {name}\0", clock::micros_now(), path.exists());
        }
    }
    if entries.is_empty() {
        return Ok(());
    }
    prepare_shared_folder(&project.path(STATE_ROOT))?;
    files::append_private(&list_of(session, project), entries.as_bytes())
}

/// The time of the last such edit, by any session, that no stop has dealt with.
pub(super) fn latest_time(worktree: &Worktree<'_>) -> Option<i64> {
    lists(worktree.project)
        .iter()
        .flat_map(|list| edits_in(list, worktree))
        .map(|edit| edit.time)
        .max()
}

/// The session's own since its last stop.
pub fn of_session(session: &Session, worktree: &Worktree<'_>) -> Vec<IgnoredEdit> {
    edits_in(&list_of(session, worktree.project), worktree)
}

/// Ends the session's list, and those of sessions that never came to a stop. The receipts from before their edits
/// must be void for good.
pub(super) fn end_lists(session: &Session, project: &Project) {
    let own = list_of(session, project);
    for list in lists(project) {
        if list == own || is_older(modified(&list), GATE_STATE_LIFETIME) {
            // A list that stays is only read again.
            let _ = std::fs::remove_file(list);
        }
    }
}

fn edits_in(list: &Path, worktree: &Worktree<'_>) -> Vec<IgnoredEdit> {
    let mut noted = read(list);
    if noted.is_empty() {
        return Vec::new();
    }
    // No receipt is fresh for files that cannot be listed.
    let Ok(now) = worktree.snapshot() else { return Vec::new() };
    for file in now.files() {
        noted.remove(file.name);
    }

    let mut edits = Vec::new();
    let mut deleted = Vec::new();
    for (name, Noted { first_time, last_time, existed }) in noted {
        let path = worktree.project.root.join(names::to_path(&name));
        match Stamp::at(&path) {
            _ if is_in_other_checkout(&path, worktree.project) => {}
            None if existed => deleted.push(IgnoredEdit { name, time: last_time, existed }),
            None => {}
            Some(stamp) => {
                let time = (stamp.changed_at / 1_000) as i64;
                // Otherwise the call was refused, or failed.
                if time >= first_time - TICK_MICROS && path.is_file() {
                    edits.push(IgnoredEdit { name, time: time.max(last_time), existed });
                }
            }
        }
    }
    let ignored = ignored_among(&deleted, worktree);
    edits.extend(deleted.into_iter().filter(|edit| ignored.contains(&edit.name)));
    edits
}

/// An entry that a kill has cut short is passed over.
fn read(list: &Path) -> BTreeMap<String, Noted> {
    let mut noted = BTreeMap::new();
    let Ok(Some(bytes)) = files::read_bytes(list, limits::STATE_BYTES) else { return noted };
    for entry in String::from_utf8_lossy(&bytes).split_terminator('\0') {
        let fields: Vec<_> = entry.splitn(3, ' ').collect();
        if let [time, existed, name] = fields[..]
            && let Ok(time) = time.parse()
        {
            let first = Noted { first_time: time, last_time: time, existed: existed == "true" };
            noted.entry(name.to_owned()).or_insert(first).last_time = time;
        }
    }
    noted
}

/// A worktree can lie inside the project.
fn is_in_other_checkout(path: &Path, project: &Project) -> bool {
    Checkout::around(path)
        .is_some_and(|other| other.is_linked && !project.root.starts_with(&other.root))
}

fn ignored_among(deleted: &[IgnoredEdit], worktree: &Worktree<'_>) -> HashSet<String> {
    let inside = deleted.iter().filter(|edit| Path::new(&edit.name).is_relative());
    let paths: Vec<_> = inside.map(|edit| worktree.project.path(&edit.name)).collect();
    let ignored = git::ignored(
        worktree.environment,
        &worktree.project.root,
        paths.iter().map(PathBuf::as_path),
    );
    ignored.iter().map(|path| worktree.project.display(path)).collect()
}
