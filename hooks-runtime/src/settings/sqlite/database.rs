//! Opens the file, runs statements, and puts SQLite's errors into words.

use std::fmt::Write;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags, Params};

use crate::base::git::index;
use crate::base::problem::{Problem, Result};
use crate::base::{conflict, files};
use crate::settings::document::{self, parse_flag};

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
        let connection = connection.and_then(|it| it.busy_timeout(wait).map(|()| it));
        let connection = connection.map_err(|error| explain(path, &error))?;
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
        mut convert: impl FnMut(&Row) -> T,
    ) -> Result<Vec<T>> {
        let run = || {
            let mut statement = self.connection.prepare(statement)?;
            let columns: Vec<_> = statement.column_names().map(str::to_lowercase).collect();
            let convert = |row: &rusqlite::Row| Ok(convert(&Row { columns: &columns, row }));
            statement.query_map(values, convert)?.collect::<rusqlite::Result<_>>()
        };
        run().map_err(|error| explain(&self.path, &error))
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

/// A row whose columns may be absent, in an old schema, or hold any type, as SQLite allows.
pub(super) struct Row<'a> {
    columns: &'a [String],
    row: &'a rusqlite::Row<'a>,
}

impl Row<'_> {
    pub fn text(&self, column: &str) -> Option<String> {
        let index = self.columns.iter().position(|name| name == column)?;
        match self.row.get_ref(index).ok()? {
            ValueRef::Null => None,
            ValueRef::Integer(number) => Some(number.to_string()),
            ValueRef::Real(number) => Some(number.to_string()),
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                Some(String::from_utf8_lossy(bytes).into_owned())
            }
        }
    }

    pub fn text_or_empty(&self, column: &str) -> String {
        self.text(column).unwrap_or_default()
    }

    pub fn filled(&self, column: &str) -> Option<String> {
        self.text(column).filter(|text| !text.trim().is_empty())
    }

    pub fn number(&self, column: &str) -> Option<i64> {
        self.text(column)?.trim().parse().ok()
    }

    pub fn flag(&self, column: &str) -> Option<bool> {
        parse_flag(&self.text(column)?)
    }

    /// A JSON array, or a list or lone value as people type them.
    pub fn list(&self, column: &str) -> Vec<String> {
        let Some(text) = self.filled(column).filter(|it| it != "null") else { return Vec::new() };
        let typed = || document::read_yaml(Path::new(column), &text, |it| it.read()).ok();
        let parsed = serde_json::from_str(&text).ok();
        let parsed = parsed.or_else(|| text.starts_with(['[', '"']).then(typed)?);
        let mut items: Vec<String> = parsed.unwrap_or_else(|| vec![text.clone()]);
        items.retain(|item| !item.trim().is_empty());
        items
    }
}

pub(super) fn json_list(items: &[String]) -> String {
    serde_json::Value::from(items).to_string()
}

/// Git leaves one side of the database in place, with no marker in it. A change to that side would be lost
/// if the user then chose the other.
pub fn require_merged(path: &Path) -> Result<()> {
    if !index::is_unmerged(path) {
        return Ok(());
    }
    let cause = format!("{}, and holds only one side's changes", conflict::CAUSE);
    let next_step = "Choose a side with `git checkout --ours` or `--theirs`, `git add` the file, and make the \
        other side's changes again. To have files that git can merge, run `ghost-setup upgrade --store yaml` afterwards.";
    Err(Problem::in_file(path, cause, next_step))
}

fn require_file(path: &Path) -> Result<fs::Metadata> {
    // SQLite would wait forever on a named pipe in the place of one of these.
    let side_files = ["-journal", "-wal", "-shm"].map(|suffix| side_file(path, suffix));
    if let Some(odd) = side_files.iter().find(|it| it.metadata().is_ok_and(|it| !it.is_file())) {
        return Err(Problem::in_file(odd, "this is not a regular file", "Move it away."));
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
    const WAL_FORMAT: u8 = 2;
    let mut header = [0; 20];
    let is_read =
        files::open_to_read(path).and_then(|mut file| file.read_exact(&mut header)).is_ok();
    is_read && header[19] == WAL_FORMAT && !side_file(path, "-wal").exists()
}

fn immutable_uri(path: &Path) -> String {
    let mut uri = "file:".to_owned();
    for byte in path.as_os_str().as_encoded_bytes() {
        let _ = write!(uri, "%{byte:02X}");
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
        _ => (format!("the database refused: {error}"), "Check it with `ghost-setup doctor`."),
    };
    Problem::in_file(path, cause, next_step)
}
