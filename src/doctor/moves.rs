//! Checks that a change of store has left nothing behind.

use ghost_runtime::base::problem::Result;
use ghost_runtime::base::text::some_of;
use ghost_runtime::project::CONFIG_FILE;
use ghost_runtime::settings::store::{self, BACKLOG_FILE};
use ghost_runtime::settings::{Contents, Parsed, StoreKind, sqlite};

use super::install::Install;
use super::report::{Check, Finding, Status};
use crate::install::choices::store_name;
use crate::install::content;
use crate::install::left_store::{BACKLOG_ADVICE, DATABASE_ADVICE, Left};
use crate::plan::Plan;

const MOST_LISTED: usize = 20;

pub fn examine(install: &Install) -> Vec<Finding> {
    let plan = Plan::new(&install.project);
    // A config that does not load has a check of its own.
    let Ok(Some(parsed)) = content::parsed(&plan) else { return Vec::new() };

    let mut check = Check::new("store");
    let named = store_name(parsed.store);
    let recorded = &install.record.store;
    if named != recorded {
        check.warn(
            format!(
                "{CONFIG_FILE} names the {named} store, and nothing was moved there from the \
                 {recorded} store"
            ),
            format!("Run `ghost-setup upgrade --store {named}`."),
        );
        return check.faults();
    }

    let examined = match parsed.store {
        StoreKind::Yaml => left_database(install, &plan, &parsed, &mut check),
        StoreKind::Sqlite => left_backlog(install, &plan, &mut check),
    };
    if let Err(mut problem) = examined {
        problem.cause = format!("the two stores cannot be compared: {}", problem.cause);
        check.problem(Status::Warn, problem);
    }
    check.faults()
}

fn left_database(install: &Install, plan: &Plan, parsed: &Parsed, check: &mut Check) -> Result<()> {
    let Install { environment, project, record, .. } = install;
    let left = Left::in_record(record);
    let Some(name) = left.database_name() else { return Ok(()) };
    let name = parsed.database.as_deref().unwrap_or(name);
    let path = environment.resolve(&project.root, name);
    if !path.exists() {
        return Ok(());
    }

    let changes =
        left.changes_in_database(plan, environment, &project.display(&path), &parsed.config)?;
    if !changes.is_empty() {
        let list = some_of(&changes, MOST_LISTED);
        check.warn(
            format!(
                "{name} has changed since the move to YAML, as by a merge, and is not read: {list}"
            ),
            DATABASE_ADVICE,
        );
    }

    if parsed.database.is_none() && !sqlite::load_facts(&path)?.is_empty() {
        check.warn(
            format!("{name} has gained facts since the move to YAML, and they are not read"),
            format!("Add `database: {name}` to {CONFIG_FILE}."),
        );
    }
    Ok(())
}

fn left_backlog(install: &Install, plan: &Plan, check: &mut Check) -> Result<()> {
    let left = Left::in_record(&install.record);
    if !install.project.path(BACKLOG_FILE).exists() {
        return Ok(());
    }

    let store = store::open(install.environment, &install.project)?;
    let database =
        Contents { tasks: store.tasks()?, handoffs: store.handoffs()?, ..Contents::default() };
    let changes = match left.changes_in_backlog(plan, &database) {
        // Without a move on record, a file that does not load may be another program's.
        Err(_) if !left.is_backlog() => return Ok(()),
        changes => changes?,
    };
    if !changes.is_empty() {
        let list = some_of(&changes, MOST_LISTED);
        check.warn(
            format!(
                "{BACKLOG_FILE} has changed since the move to SQLite, as by a merge, and is not \
                 read: {list}"
            ),
            BACKLOG_ADVICE,
        );
    }
    Ok(())
}
