//! Opens the file, runs statements, and puts SQLite's errors into words.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, Params};

use super::row::Row;
use crate::base::git::index;
use crate::base::problem::{Problem, Result};
use crate::base::{conflict, files};

/// Outlasts a commit by one of our commands, without a hook keeping the agent waiting.
const READ_WAIT: Duration = Duration::from_millis(500);
const WRITE_WAIT: Duration = Duration::from_secs(10);
const RESTORE: &str = "Restore it from version control or a backup.";

pub struct Database {
    /// The path by which messages name the database.
    pub(super) path: PathBuf,
    pub(super) connection: Connection,
}

impl Database {
    /// Opens one consistent view. No byte of the file changes, and no file appears beside it.
    pub fn read(path: &Path) -> Result<Self> {
        require_file(path)?;
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY;
        let connection = if is_idle_in_wal_mode(path) {
            Connection::open_with_flags(immutable_uri(path), flags | OpenFlags::SQLITE_OPEN_URI)
        } else {
            Connection::open_with_flags(path, flags)
        };
        Self::begin(path, connection, READ_WAIT, "BEGIN")
    }

    /// Migrates an existing database and applies `change`, all or nothing.
    pub fn edit<T>(path: &Path, change: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        if require_file(path)?.permissions().readonly() {
            return Err(read_only(path));
        }

        let opened = files::identity(path);
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE);
        let database = Self::begin(path, connection, WRITE_WAIT, "BEGIN IMMEDIATE")?;
        // While this waited for its turn, `upgrade` or git may have put another file in its place.
        if files::identity(path) != opened {
            return Err(files::changed_meanwhile(path));
        }

        database.require_our_tables()?;
        database.migrate()?;
        let result = change(&database)?;
        database.run("COMMIT")?;
        Ok(result)
    }

    /// Rolls back a write that was interrupted, which a reader may not do. If that fails, the next
    /// use of the database says why.
    pub fn recover(path: &Path) {
        if side_file(path, "-journal").is_file() {
            let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE);
            let _ = Self::begin(path, connection, READ_WAIT, "PRAGMA user_version");
        }
    }

    pub(super) fn begin(
        path: &Path,
        connection: rusqlite::Result<Connection>,
        wait: Duration,
        statements: &str,
    ) -> Result<Self> {
        let connection = connection.map_err(|error| explain(path, &error))?;
        connection.busy_timeout(wait).map_err(|error| explain(path, &error))?;
        let database = Self { path: path.to_owned(), connection };
        database.run(statements)?;
        Ok(database)
    }

    pub(super) fn run(&self, statements: &str) -> Result<()> {
        self.connection.execute_batch(statements).map_err(|error| explain(&self.path, &error))
    }

    /// Gives the number of rows changed.
    pub(super) fn execute(&self, statement: &str, values: impl Params) -> Result<usize> {
        self.connection.execute(statement, values).map_err(|error| explain(&self.path, &error))
    }

    pub(super) fn query<T>(
        &self,
        statement: &str,
        values: impl Params,
        convert: impl FnMut(&Row) -> T,
    ) -> Result<Vec<T>> {
        converted_rows(&self.connection, statement, values, convert)
            .map_err(|error| explain(&self.path, &error))
    }

    /// Every row, oldest first. Early databases lack some tables, which count as empty.
    pub(super) fn all<T>(
        &self,
        table: &'static str,
        convert: impl FnMut(&Row) -> T,
    ) -> Result<Vec<T>> {
        if !self.has_table(table)? {
            return Ok(Vec::new());
        }
        self.query(&format!("SELECT * FROM {table} ORDER BY 1"), [], convert)
    }

    pub(super) fn has_table(&self, table: &str) -> Result<bool> {
        let statement = "SELECT 1 FROM sqlite_master WHERE name = ?1 COLLATE NOCASE";
        Ok(!self.query(statement, [table], |_| ())?.is_empty())
    }

    pub(super) fn damaged(&self, cause: &str) -> Problem {
        Problem::in_file(&self.path, cause, RESTORE)
    }

    pub(super) fn no_such(&self, noun: &str, name: &str) -> Problem {
        let next_step = format!("See `ghost-runtime {noun} list`.");
        Problem::in_file(&self.path, format!("there is no {noun} `{name}`"), next_step)
    }
}

fn converted_rows<T>(
    connection: &Connection,
    statement: &str,
    values: impl Params,
    mut convert: impl FnMut(&Row) -> T,
) -> rusqlite::Result<Vec<T>> {
    let mut statement = connection.prepare(statement)?;
    let columns: Vec<_> = statement.column_names().map(str::to_lowercase).collect();
    statement.query_map(values, |row| Ok(convert(&Row { columns: &columns, row })))?.collect()
}

/// Git leaves one side of the database in place, with no marker in it. A change to that side would be lost
/// if the user then chose the other.
pub fn require_merged(path: &Path) -> Result<()> {
    if !index::is_unmerged(path) {
        return Ok(());
    }
    let cause = format!("{}, and has only one side's changes", conflict::CAUSE);
    let next_step = "Choose a side with `git checkout --ours` or `--theirs`, `git add` the file, and make the \
        other side's changes again. To have files that git can merge, run `ghost-setup upgrade --store yaml` afterwards.";
    Err(Problem::in_file(path, cause, next_step))
}

fn require_file(path: &Path) -> Result<fs::Metadata> {
    // SQLite would wait forever on a named pipe in the place of one of these.
    for suffix in ["-journal", "-wal", "-shm"] {
        let side_file = side_file(path, suffix);
        if side_file.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return Err(Problem::in_file(
                &side_file,
                "this is not a regular file",
                "Move it away.",
            ));
        }
    }

    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => Ok(metadata),
        Ok(_) => Err(Problem::in_file(path, "the database is not a regular file", RESTORE)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Problem::in_file(
            path,
            "the database is missing",
            "Restore it, or correct `database` in startup-config.yaml or AGENT_DB_PATH.",
        )),
        Err(error) => Err(Problem::io(path, "read it", &error)),
    }
}

/// The journal or log that SQLite keeps beside the real file.
pub(super) fn side_file(path: &Path, suffix: &str) -> PathBuf {
    let mut name = files::canonical(path).into_os_string();
    name.push(suffix);
    name.into()
}

/// Even a read-only connection to such a file would leave `-wal` and `-shm` files behind.
fn is_idle_in_wal_mode(path: &Path) -> bool {
    const READ_FORMAT_AT: usize = 19;
    const WAL_FORMAT: u8 = 2;

    let mut header = [0; READ_FORMAT_AT + 1];
    let is_read =
        files::open_to_read(path).and_then(|mut file| file.read_exact(&mut header)).is_ok();
    is_read && header[READ_FORMAT_AT] == WAL_FORMAT && !side_file(path, "-wal").exists()
}

fn immutable_uri(path: &Path) -> String {
    let mut uri = "file:".to_owned();
    for byte in path.as_os_str().as_encoded_bytes() {
        uri += &format!("%{byte:02X}");
    }
    uri + "?immutable=1"
}

fn read_only(path: &Path) -> Problem {
    let next_step = "Make the file and its folder writable, then try again.";
    Problem::in_file(path, "the database is read-only", next_step)
}

fn explain(path: &Path, error: &rusqlite::Error) -> Problem {
    let extended = error.sqlite_error().map(|error| error.extended_code.get());
    let (cause, next_step) = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => (
            "the database is locked by another program".to_owned(),
            "Let that program finish or close it, then try again.",
        ),
        _ if extended == Some(rusqlite::ffi::SQLITE_READONLY_ROLLBACK) => (
            "a write to the database was interrupted".to_owned(),
            "Run `ghost-runtime rule list`, which rolls it back.",
        ),
        _ if extended == Some(rusqlite::ffi::SQLITE_READONLY_DBMOVED) => {
            return files::changed_meanwhile(path);
        }
        Some(ErrorCode::ReadOnly) => return read_only(path),
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            (format!("the database is damaged ({error})"), RESTORE)
        }
        Some(ErrorCode::DiskFull) => {
            ("the disk is full".to_owned(), "Free some space, then try again.")
        }
        Some(ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => (
            "the database cannot be opened".to_owned(),
            "Check the permissions of the file and its folder.",
        ),
        _ => {
            (format!("the database gave an error: {error}"), "Check it with `ghost-setup doctor`.")
        }
    };
    Problem::in_file(path, cause, next_step)
}
