//! Checks that a change of store has left nothing behind.

use ghost_runtime::base::{files, limits};
use ghost_runtime::config::{self, StoreKind};
use ghost_runtime::project::CONFIG_FILE;
use ghost_runtime::store::{DEFAULT_DATABASE, sqlite};

use super::install::Install;
use super::report::{Check, Finding};
use crate::install::choices::store_name;

pub fn examine(install: &Install) -> Vec<Finding> {
    let path = install.project.path(CONFIG_FILE);
    let text = files::read_text(&path).ok().flatten();
    let Some(parsed) = text.and_then(|text| config::parse(&path, &text).ok()) else {
        return Vec::new();
    };
    let (mut check, named) = (Check::new("store"), store_name(parsed.store));
    let database = parsed.database.as_deref().unwrap_or(DEFAULT_DATABASE);
    if named != install.record.store {
        check.warn(
            format!("{CONFIG_FILE} names the {named} store, and nothing was moved there from the {} store", install.record.store),
            format!("Run `ghost-setup upgrade --store {named}`."),
        );
    } else if parsed.store == StoreKind::Yaml
        && has_changed_since_the_move(install, database) == Some(true)
    {
        check.warn(
            format!("{database} has changed since the move to YAML, as by a merge, and those changes are not read"),
            "To take over its rules, checks and tasks, run `ghost-setup upgrade --store sqlite`, and then `--store yaml`.",
        );
    }
    check.faults()
}

fn has_changed_since_the_move(install: &Install, database: &str) -> Option<bool> {
    let (digest, path) = (install.record.left_database.as_ref()?, install.project.path(database));
    let bytes = files::read_bytes(&path, limits::BINARY_BYTES).ok()??;
    Some(sqlite::contents_of_bytes(&path, &bytes).ok()?.0.digest() != *digest)
}
