//! Notices the commands that take our own files away with the user's, so that nothing lapses in silence.
//!
//! Afterwards the client may never call us again. So this looks before the call, and never stops it.

use std::path::{Path, PathBuf};

use crate::base::{checkout, files, git};
use crate::ledger::safe_copy;
use crate::project::{CONFIG_FILE, INSTALL_RECORD};
use crate::protocol::call::Call;
use crate::protocol::verdict::Verdict;
use crate::session::context::HookContext;
use crate::shell::Command;

/// What a `git clean`, a `git stash` or a `git reset --hard` takes away.
struct Sweep {
    /// It takes from these files and folders.
    places: Vec<PathBuf>,
    /// The changes to tracked and staged files.
    changes: bool,
    untracked: bool,
    ignored: bool,
}

pub fn before_tool(context: &HookContext<'_>, call: &Call<'_>, verdict: &mut Verdict) {
    let sweeps =
        Vec::from_iter(call.script.commands.iter().filter_map(|command| Sweep::of(call, command)));
    let session = context.session.ledger.dir();
    let is_at_risk = sweeps.iter().any(|sweep| sweep.ignored && sweep.reaches(session))
        || call
            .written
            .iter()
            .any(|written| written.removes_folder && session.starts_with(&written.file.real));
    keep_prohibitions(context, is_at_risk, verdict);
    if sweeps.is_empty() {
        return;
    }

    let lost = lost_setup(context, &sweeps);
    if !lost.is_empty() {
        verdict.warn(format!(
            "this command takes away our setup in {}, which is not committed. Until that is back, guards and proofs may be off. Commit the setup to keep it.",
            lost.join(", ")
        ));
    }
}

/// A home folder that cannot be written is worth a word only when the ledger is about to go.
pub fn keep_prohibitions(context: &HookContext<'_>, is_at_risk: bool, verdict: &mut Verdict) {
    match safe_copy::keep(context, is_at_risk) {
        Ok(()) => {}
        Err(problem) if is_at_risk => verdict.warn(format!(
            "{problem} This command deletes the session's ledger, and what was forbidden in it lapses."
        )),
        Err(_) => verdict.for_log.push("The copy of the prohibitions could not be kept."),
    }
}

/// The files of the install that the sweeps would remove, or leave without our hooks. If git fails at
/// these questions, the command itself will.
fn lost_setup(context: &HookContext<'_>, sweeps: &[Sweep]) -> Vec<String> {
    let HookContext { environment, project, wiring_files, .. } = *context;
    let ask = |arguments: &[&str]| git::answer(environment, &project.root, arguments, "");
    let is_taken = |name: &str, takes: fn(&Sweep) -> bool| {
        sweeps.iter().any(|sweep| takes(sweep) && sweep.reaches(&project.path(name)))
    };
    let mut setup = [&[INSTALL_RECORD, CONFIG_FILE], wiring_files].concat();
    setup.retain(|name| {
        project.path(name).exists() && is_taken(name, |sweep| sweep.changes || sweep.untracked)
    });
    if setup.is_empty() {
        return Vec::new();
    }
    // `git diff` would be quicker, but it writes the index whatever it is told.
    let Ok(uncommitted) = git::uncommitted(environment, &project.root) else { return Vec::new() };
    setup.retain(|name| uncommitted.contains(&project.path(name)));

    let mut lost = Vec::new();
    for name in setup {
        let is_tracked = ask(&["ls-files", "--error-unmatch", "--", name]).is_ok();
        let is_lost = if is_tracked {
            is_taken(name, |sweep| sweep.changes)
                && match ask(&["cat-file", "blob", &format!("HEAD:./{name}")]) {
                    Ok(committed) => {
                        wiring_files.contains(&name) && !committed.contains("ghost-runtime")
                    }
                    Err(_) => true,
                }
        } else {
            is_taken(name, |sweep| sweep.untracked)
        };
        if is_lost {
            lost.push(name.to_owned());
        }
    }
    lost
}

impl Sweep {
    fn of(call: &Call<'_>, command: &Command) -> Option<Self> {
        if command.program != "git" {
            return None;
        }
        let arguments = command.arguments();
        let verb = arguments.operand(0);
        if !["clean", "stash", "reset"].contains(&verb) {
            return None;
        }
        let folder = call.folder_of(command);
        let folder = if folder.is_dir() { folder } else { call.site.project.root.clone() };
        let (whole, paths, untracked, ignored) = match (verb, arguments.operand(1)) {
            ("clean", _) if arguments.has("-n --dry-run") => return None,
            ("clean", _) => {
                (&*folder, arguments.operands_from(1), !arguments.has("-X"), arguments.has("-x -X"))
            }
            ("reset", _) if !arguments.has("--hard") => return None,
            ("reset", _) => (checkout::root(&folder)?, Vec::new(), false, false),
            (_, action) => {
                let ignored = arguments.has("-a --all");
                let paths = match action {
                    "" | "save" => Vec::new(),
                    "push" => arguments.operands_from(2),
                    _ if arguments.has("--") => arguments.operands_from(1),
                    _ => return None,
                };
                (
                    checkout::root(&folder)?,
                    paths,
                    ignored || arguments.has("-u --include-untracked"),
                    ignored,
                )
            }
        };
        let mut places =
            Vec::from_iter(paths.iter().map(|path| files::without_dots(&folder.join(path))));
        if places.is_empty() || paths.iter().any(|path| path.starts_with([':', '*'])) {
            places.push(whole.to_owned());
        }
        Some(Self { places, changes: verb != "clean", untracked, ignored })
    }

    fn reaches(&self, path: &Path) -> bool {
        self.places.iter().any(|place| path.starts_with(place))
    }
}
