//! Where undo keeps this checkout's copies, and whether it can keep and read them.

use std::path::Path;

use ghost_runtime::base::limits;
use ghost_runtime::base::text::counted;
use ghost_runtime::project::CONFIG_FILE;
use ghost_runtime::session::folders_in;
use ghost_runtime::settings::{self, Config};
use ghost_runtime::undo::restore;
use ghost_runtime::undo::store::{MOST_BYTES, Store, Usage};

use super::install::Install;
use super::report::{Check, Finding, Status};
use super::state::may_write;
use crate::adopt;
use crate::install::undo_copies;

pub fn examine(
    install: &Install,
    settings: &dyn settings::store::Store,
    config: &Config,
) -> Vec<Finding> {
    // The copies are each user's own.
    let mut findings = if install.is_personal() { copies(install, config) } else { Vec::new() };
    findings.extend(replaced_guard(settings, config));
    findings
}

fn copies(install: &Install, config: &Config) -> Vec<Finding> {
    let mut check = Check::new("undo");
    let Some(store) = Store::of(install.environment, &install.project) else {
        if !config.is_undo_off {
            check.warn("there is no home folder, so undo can keep no copies", "Set HOME.");
        }
        return check.or_ok("turned off by `undo: false`");
    };

    if !config.is_undo_off {
        examine_place(install, store.folder(), &mut check);
    }
    let (_, problems) = restore::list(&store);
    for problem in problems {
        check.problem(Status::Warn, problem);
    }

    // The place and the size are worth knowing also when something is wrong.
    let mut findings = Check::new("undo").or_ok(summary(install, &store, config));
    findings.extend(check.faults());
    findings
}

fn summary(install: &Install, store: &Store, config: &Config) -> String {
    let place = undo_copies::place(install.environment, store.folder());
    let Usage { bytes, points } = store.usage();
    let kept = format!("{}, {}, in {place}", counted(points, "point"), limits::describe(bytes));
    match (config.is_undo_off, bytes) {
        (true, 0) => format!("turned off by `undo: false`; there are no copies in {place}"),
        (true, _) => format!("turned off by `undo: false`; from before there remain {kept}"),
        (false, 0) => format!("no copies yet; they will be in {place}"),
        (false, _) => {
            format!("{kept}; all projects together keep at most {}", limits::describe(MOST_BYTES))
        }
    }
}

/// This goes by permissions instead of trying a write, since `doctor` must change nothing.
fn examine_place(install: &Install, folder: &Path, check: &mut Check) {
    let nearest = folder.ancestors().find(|part| part.symlink_metadata().is_ok()).unwrap_or(folder);
    let mut written = vec![nearest.to_owned()];
    written.extend(folders_in(folder).iter().map(|name| folder.join(name)));

    if !nearest.is_dir() {
        let name = install.environment.display(nearest);
        check.warn(format!("{name} is not a folder, so undo can keep no copies"), "Move it away.");
    } else if let Some(unwritable) = written.iter().find(|part| !may_write(part)) {
        let name = install.environment.display(unwritable);
        check.warn(
            format!("{name} is not writable, so undo can keep no copies"),
            "Make it yours and writable; a run as another user may have taken it over.",
        );
    } else if fs4::available_space(nearest).is_ok_and(|bytes| bytes == 0) {
        let message = "the home folder's disk is full, so undo can keep no copies";
        check.warn(message, "Free some disk space.");
    }
}

/// This is no warning: the guard does no harm, and `--strict` must not fail a team that wants to keep it.
fn replaced_guard(settings: &dyn settings::store::Store, config: &Config) -> Vec<Finding> {
    if config.is_undo_off || !config.guards.contains(&adopt::guard_replaced_by_undo()) {
        return Vec::new();
    }
    let is_in_database = settings.editable().is_ok();
    let removal = if is_in_database {
        "take it out of what `ghost-runtime config get guards` prints, and give the rest to \
         `ghost-runtime config set guards`"
            .to_owned()
    } else {
        format!("delete it from `guards` in {CONFIG_FILE}")
    };
    Check::new("undo.advice").or_ok(format!(
        "undo now covers what the starter guard on `git reset --hard` and `git clean` was for, and \
         asks only when work is at stake. To let them run on a clean tree, {removal}"
    ))
}
