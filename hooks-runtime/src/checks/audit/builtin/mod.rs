//! The audit's built-in checks. They need no shell, and run no other program except git for the
//! checks about git, and the project's own count commands for `cross-check-clean`.

mod database;
mod repository;
mod sensitive;
mod settings;
mod tree;

use std::cell::OnceCell;
use std::path::PathBuf;

use super::{AuditCheck, TurnChanges};
use crate::base::problem::{Problem, Result};
use crate::base::text;
use crate::checks::Runner;
use crate::config::{Config, Loaded};
use crate::store;

const MB: u64 = 1024 * 1024;

type Builtin = fn(&Subject, &AuditCheck) -> Outcome;

const BUILTINS: [(&str, Builtin); 20] = [
    ("config-valid", settings::config_valid),
    ("install-valid", settings::install_valid),
    ("tier1-files-exist", settings::tier1_files_exist),
    ("no-dead-file-paths", settings::no_dead_file_paths),
    ("no-hardcoded-paths", settings::no_hardcoded_paths),
    ("rules-not-empty", settings::rules_not_empty),
    ("cross-check-clean", settings::cross_check_clean),
    ("git-clean", repository::clean),
    ("git-pushed", repository::pushed),
    ("no-sensitive-data", sensitive::anywhere),
    ("no-new-sensitive-data", sensitive::new_lines),
    ("no-todo-fixme", tree::no_todo_fixme),
    ("memory-index-under-limit", tree::memory_index_under_limit),
    ("no-large-temp-files", tree::no_large_temp_files),
    ("disk-space-sufficient", tree::disk_space_sufficient),
    ("db-integrity", database::integrity),
    ("schema-tables-exist", database::tables_exist),
    ("no-empty-critical-tables", database::has_rules),
    ("no-orphaned-records", database::no_orphans),
    ("db-size-reasonable", database::size_reasonable),
];

/// The built-in that does the job of one of the Python harness's stock checks.
pub fn stand_in_for(old_name: &str) -> Option<&'static str> {
    match old_name {
        "hooks-syntax-valid" | "smoke-test-passes" => Some("install-valid"),
        _ => names().find(|name| *name == old_name),
    }
}

fn names() -> impl Iterator<Item = &'static str> {
    BUILTINS.into_iter().map(|(name, _)| name)
}

pub(super) fn run(subject: &Subject, check: &AuditCheck) -> Finding {
    let wanted = check.builtin.as_deref().unwrap_or_default().trim();
    match BUILTINS.into_iter().find(|(name, _)| *name == wanted) {
        Some((_, builtin)) => builtin(subject, check).map_or_else(|it| it, Finding::Passed),
        None => {
            let nearest = text::nearest(wanted, names()).unwrap_or_default();
            Finding::Failed(format!("unknown built-in `{wanted}`; the nearest is `{nearest}`"))
        }
    }
}

pub(super) enum Finding {
    Passed(String),
    Failed(String),
    /// The database is missing, locked or damaged.
    Unreadable(Problem),
    /// There is nothing of the kind to check here.
    Skipped(String),
}

/// The result of a built-in: the detail to report if it passed, or else why it did not.
type Outcome = Result<String, Finding>;

impl From<Problem> for Finding {
    fn from(problem: Problem) -> Self {
        Self::Failed(problem.to_string())
    }
}

/// Passes when there are no `offenders`, and otherwise names the first few.
fn none_of(offenders: impl IntoIterator<Item = String>, what: &str) -> Outcome {
    match Vec::from_iter(offenders).as_slice() {
        [] => Ok("none found".to_owned()),
        offenders => Err(Finding::Failed(format!("{what}: {}", text::some_of(offenders, 5)))),
    }
}

/// The project under audit.
pub(super) struct Subject<'a> {
    pub runner: &'a Runner<'a>,
    /// What the turn changed. It is `None` when no turn is under way.
    pub turn: Option<&'a TurnChanges>,
    store: OnceCell<(Result<Loaded>, Option<PathBuf>)>,
}

impl<'a> Subject<'a> {
    pub fn new(runner: &'a Runner<'a>, turn: Option<&'a TurnChanges>) -> Self {
        Self { runner, turn, store: OnceCell::new() }
    }

    fn store(&self) -> &(Result<Loaded>, Option<PathBuf>) {
        self.store.get_or_init(|| match store::open(self.runner.environment, self.runner.project) {
            Ok(store) => (store.load(), store.database()),
            Err(problem) => (Err(problem), None),
        })
    }

    fn loaded(&self) -> Result<&Loaded, Finding> {
        match self.store() {
            (Ok(loaded), _) => Ok(loaded),
            (Err(problem), Some(_database)) => Err(Finding::Unreadable(problem.clone())),
            (Err(problem), None) => Err(problem.clone().into()),
        }
    }

    fn config(&self) -> Result<&Config, Finding> {
        Ok(&self.loaded()?.config)
    }

    fn database(&self) -> Result<&PathBuf, Finding> {
        self.store().1.as_ref().ok_or_else(|| Finding::Skipped("there is no database".to_owned()))
    }
}
