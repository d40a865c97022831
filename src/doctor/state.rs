//! The folders that hooks and the installer write, which must stay out of git.

use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use ghost_runtime::agents;
use ghost_runtime::base::problem::Result;
use ghost_runtime::base::text::counted;
use ghost_runtime::base::{checkout, files, limits};
use ghost_runtime::project::{IGNORE_EVERYTHING, STATE_ROOT};

use super::install::Install;
use super::report::{Check, Finding, RUN_FIX, Status};
use crate::install::ignore_files::{self, PRIVATE_FOLDERS};
use crate::plan::{BACKUPS, Care, Plan, Stage, Target};

pub fn examine(install: &Install) -> Vec<Finding> {
    let writable = if install.is_personal() { writable(install) } else { Vec::new() };
    [writable, ignored(install), packaged(install)].concat()
}

/// This goes by permissions instead of trying a write, since `doctor` must change nothing.
fn writable(install: &Install) -> Vec<Finding> {
    let mut check = Check::new("state");
    let root = install.project.path(STATE_ROOT);
    let nearest = root.ancestors().find(|part| part.symlink_metadata().is_ok()).unwrap_or(&root);
    let agents = install.agents.iter().map(|agent| root.join(agent.id));
    for folder in agents.filter(|folder| folder.exists()).chain([nearest.to_owned()]) {
        let name = folder.display();
        if !folder.is_dir() {
            check.fail(
                format!("{name} is not a folder, so hooks cannot keep state"),
                "Move it away.",
            );
        } else if !may_write(&folder) {
            let fix = "Make it yours and writable; a run as another user may have taken it over.";
            check.fail(format!("{name} is not writable, so hooks cannot keep state"), fix);
        }
    }
    if fs4::available_space(nearest).is_ok_and(|bytes| bytes == 0) {
        check.fail("the disk is full, so hooks cannot keep state", "Free some disk space.");
    }
    check.or_ok(format!("{STATE_ROOT} is writable"))
}

pub fn may_write(folder: &Path) -> bool {
    #[cfg(unix)]
    if rustix::fs::access(folder, rustix::fs::Access::WRITE_OK).is_err() {
        return false;
    }
    // Windows sets the attribute on folders for another purpose.
    fs::metadata(folder).is_ok_and(|metadata| cfg!(windows) || !metadata.permissions().readonly())
}

fn ignored(install: &Install) -> Vec<Finding> {
    let mut check = Check::new("state.ignored");
    if checkout::root(&install.project.root).is_none() {
        return check.faults();
    }
    for folder in PRIVATE_FOLDERS {
        let tracked = count_listed(install, &["--cached"], folder);
        let exposed = count_listed(install, &["--others", "--exclude-standard"], folder);
        let (Some(tracked), Some(exposed)) = (tracked, exposed) else {
            let message = "git could not list the files, so it is unknown what it ignores";
            check.warn(message, "Check that `git status` works here.");
            break;
        };
        if tracked > 0 {
            let message =
                format!("git tracks {} in {folder}, which is private", counted(tracked, "file"));
            check.fail(message, format!("Run `git rm -r --cached {folder}`, and commit."));
        }
        if exposed > 0 && install.is_personal() {
            let files = counted(exposed, "file");
            let message = format!("git does not ignore {files} in {folder}, which is private");
            check.fail(
                message,
                format!("{RUN_FIX} If they remain, add `/{folder}/` to .gitignore."),
            );
        }
    }
    check.or_ok("git sees no session state and no backup")
}

/// How many files in `folder` git lists with these options. `None` if git fails.
fn count_listed(install: &Install, options: &[&str], folder: &str) -> Option<usize> {
    let arguments = [&["ls-files", "-z"], options, &["--", folder]].concat();
    Some(install.git(&arguments)?.matches('\0').count())
}

fn packaged(install: &Install) -> Vec<Finding> {
    let mut check = Check::new("state.packaged");
    for name in ignore_files::names(&install.project) {
        let text = match files::read_bytes(&install.project.path(&name), limits::FILE_BYTES) {
            Ok(Some(bytes)) => String::from_utf8_lossy(&bytes).into_owned(),
            Ok(None) => String::new(),
            Err(problem) => {
                check.problem(Status::Warn, problem);
                continue;
            }
        };
        for folder in PRIVATE_FOLDERS {
            if !ignore_files::leaves_out(&text, folder) {
                let line = ignore_files::line_for(folder);
                check.warn(
                    format!("{name} does not name {folder}, which is private, so a package or an image may hold it"),
                    format!("{RUN_FIX} If this remains, end {name} with the line `{line}`."),
                );
            }
        }
    }
    check.or_ok("the ignore files keep session state and backups out of packages")
}

/// Restores the file by which each folder ignores itself, unless it would hide other people's files.
pub fn plan_ignore_files(plan: &mut Plan) -> Result<()> {
    for folder in PRIVATE_FOLDERS {
        let Ok(entries) = fs::read_dir(plan.project.path(folder)) else { continue };
        let names: Vec<_> = entries.flatten().map(|entry| entry.file_name()).collect();
        if !names.is_empty() && names.iter().all(|name| is_ours_to_hide(folder, name)) {
            let name = format!("{folder}/.gitignore");
            let target = Target::new(&name, "keeps the folder out of git", Stage::Content);
            plan.put(target.with(Care::Private), Some(IGNORE_EVERYTHING.into()))?;
        }
    }
    Ok(())
}

fn is_ours_to_hide(folder: &str, name: &OsStr) -> bool {
    if folder == BACKUPS {
        name != ".gitignore"
    } else {
        name.to_str().and_then(agents::named).is_some()
    }
}
