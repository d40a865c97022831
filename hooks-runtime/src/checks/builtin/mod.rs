//! The audit's built-in checks. They need no shell, and run no other program except git for the
//! checks about git, and the project's own count commands for `cross-check-clean`.

mod database;
mod repository;
mod secret_lines;
mod sensitive;
mod settings;
mod tree;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::time::Duration;

use super::outcome::{Ending, Outcome};
use super::runner::Runner;
use crate::base::problem::{Problem, Result};
use crate::base::text;
use crate::settings::check::{Builtin, Method};
use crate::settings::{Check, Config, Loaded, store};
use crate::worktree::Diff;

pub use secret_lines::{ALLOW_MARK, PATTERN_FILES, SecretLines};

const MB: u64 = 1024 * 1024;

type Judge = fn(&Subject, &Options) -> Finding;

/// A row in the table of built-ins.
struct Entry {
    name: &'static str,
    judge: Judge,
    /// It completes "fails when …".
    fails_when: &'static str,
}

const fn entry(name: &'static str, judge: Judge, fails_when: &'static str) -> Entry {
    Entry { name, judge, fails_when }
}

/// A new built-in needs its function, and a row here.
#[rustfmt::skip]
const BUILTINS: &[Entry] = &[
    entry("config-valid", settings::config_valid, "the config or the store does not load"),
    entry("install-valid", settings::install_valid, "the install record is damaged, or needs a newer runtime"),
    entry("tier1-files-exist", settings::tier1_files_exist, "the file of a rule for every session is missing"),
    entry("no-dead-file-paths", settings::no_dead_file_paths, "any rule's file is missing"),
    entry("no-hardcoded-paths", settings::no_hardcoded_paths, "a rule's file is named by an absolute path"),
    entry("rules-not-empty", settings::rules_not_empty, "a rule has no text"),
    entry("cross-check-clean", settings::cross_check_clean, "a count is not the expected one; no `heal_command` is run"),
    entry("git-clean", repository::clean, "a file is uncommitted"),
    entry("git-pushed", repository::pushed, "a commit has not been pushed to any remote"),
    entry("no-sensitive-data", sensitive::anywhere, "a file of up to 4 MB that git does not ignore contains a secret"),
    entry("no-new-sensitive-data", sensitive::new_lines, "a line added in this turn contains a secret; outside a turn, any uncommitted line"),
    entry("no-todo-fixme", tree::no_todo_fixme, "a source file contains TODO or FIXME"),
    entry("memory-index-under-limit", tree::memory_index_under_limit, "a MEMORY.md in the top three levels has over `limit` lines (200)"),
    entry("no-large-temp-files", tree::no_large_temp_files, "a .tmp, .log or .bak file in the top three levels is over `limit` MB (50)"),
    entry("disk-space-sufficient", tree::disk_space_sufficient, "less than `limit` MB is free (500)"),
    entry("db-integrity", database::integrity, "the database is damaged"),
    entry("schema-tables-exist", database::tables_exist, "the database lacks a table"),
    entry("no-empty-critical-tables", database::has_rules, "the database has no active rule"),
    entry("no-orphaned-records", database::no_orphans, "a row refers to one that is gone"),
    entry("db-size-reasonable", database::size_reasonable, "the database is over `limit` MB (100)"),
];

/// One line for each, for `--help`.
pub fn list_builtins() -> String {
    let lines: Vec<_> = BUILTINS
        .iter()
        .map(|entry| format!("- `{}` fails when {}.", entry.name, entry.fails_when))
        .collect();
    lines.join("\n")
}

/// The built-in that does the job of one of the Python harness's stock checks.
pub fn stand_in_for(old_name: &str) -> Option<&'static str> {
    match old_name {
        "hooks-syntax-valid" | "smoke-test-passes" => Some("install-valid"),
        _ => names().find(|name| *name == old_name),
    }
}

/// Such a check runs no command of the project's.
pub fn is_about_new_lines(check: &Check) -> bool {
    matches!(&check.method, Method::Builtin(builtin) if builtin.name == "no-new-sensitive-data")
}

fn names() -> impl Iterator<Item = &'static str> {
    BUILTINS.iter().map(|entry| entry.name)
}

pub(super) fn run(subject: &Subject, check: &Check, wanted: &Builtin) -> Outcome {
    let options =
        Options { limit: wanted.limit, exclude: &wanted.exclude, time_limit: check.time_limit() };
    let finding = match BUILTINS.iter().find(|entry| entry.name == wanted.name) {
        Some(entry) => (entry.judge)(subject, &options),
        None => {
            let nearest = text::nearest(&wanted.name, names()).unwrap_or("");
            Err(Fault::Failed(format!(
                "unknown built-in `{}`; the nearest is `{nearest}`",
                wanted.name
            )))
        }
    };
    match finding {
        Ok(detail) => Outcome::new(check, Ending::Passed, detail),
        Err(Fault::NothingToCheck(why)) => Outcome::new(check, Ending::NothingToCheck, why),
        Err(Fault::Unreadable(problem)) => {
            Outcome::new(check, Ending::Unreadable, problem.to_string())
        }
        Err(Fault::Failed(detail)) => match &check.fail_message {
            Some(message) => Outcome::new(check, Ending::Failed, format!("{message} ({detail})")),
            None => Outcome::new(check, Ending::Failed, detail),
        },
    }
}

/// What the audit file gives a built-in.
struct Options<'a> {
    limit: Option<u64>,
    exclude: &'a [String],
    time_limit: Duration,
}

/// What a built-in found: the detail to report if it passed, or else why it did not.
type Finding = Result<String, Fault>;

/// Each stands for the [`Ending`] of its name.
enum Fault {
    Failed(String),
    Unreadable(Problem),
    NothingToCheck(String),
}

impl From<Problem> for Fault {
    fn from(problem: Problem) -> Self {
        Self::Failed(problem.to_string())
    }
}

/// Passes when there are no `offenders`, and otherwise names the first few.
fn none_of(offenders: impl IntoIterator<Item = String>, what: &str) -> Finding {
    let offenders: Vec<_> = offenders.into_iter().collect();
    if offenders.is_empty() {
        return Ok("none found".to_owned());
    }
    Err(Fault::Failed(format!("{what}: {}", text::some_of(&offenders, 5))))
}

/// The project under audit.
pub(super) struct Subject<'a> {
    pub runner: &'a Runner<'a>,
    /// What the turn changed. It is `None` when no turn is under way.
    pub diff: Option<&'a Diff>,
    store: OnceCell<StoreContents>,
}

/// What one reading of the store gave.
struct StoreContents {
    loaded: Result<Loaded>,
    database: Option<PathBuf>,
}

impl<'a> Subject<'a> {
    pub fn new(runner: &'a Runner<'a>, diff: Option<&'a Diff>) -> Self {
        Self { runner, diff, store: OnceCell::new() }
    }

    fn store(&self) -> &StoreContents {
        let worktree = &self.runner.worktree;
        self.store.get_or_init(|| match store::open(worktree.environment, worktree.project) {
            Ok(store) => StoreContents { loaded: store.load(), database: store.database() },
            Err(problem) => StoreContents { loaded: Err(problem), database: None },
        })
    }

    fn loaded(&self) -> Result<&Loaded, Fault> {
        let store = self.store();
        match &store.loaded {
            Ok(loaded) => Ok(loaded),
            Err(problem) if store.database.is_some() => Err(Fault::Unreadable(problem.clone())),
            Err(problem) => Err(problem.clone().into()),
        }
    }

    fn config(&self) -> Result<&Config, Fault> {
        Ok(&self.loaded()?.config)
    }

    fn database(&self) -> Result<&PathBuf, Fault> {
        self.store()
            .database
            .as_ref()
            .ok_or_else(|| Fault::NothingToCheck("there is no database".to_owned()))
    }
}
