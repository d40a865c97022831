//! The files that a script names for reading or writing, through redirections and the usual programs.

use std::rc::Rc;

use super::arguments::scripts_and_files;
use super::option_tables::PATH_OPTIONS;
use super::{Arguments, Command, Redirection, Script, UNKNOWN, is_among, readers, sed, within};
use crate::patterns::patch;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileUse {
    /// Absolute, or relative to the folder where the script begins. It may be a glob.
    pub path: String,
    pub access: Access,
    /// The number of the command in its script.
    pub command: usize,
}

/// Each text is as much of the new content as the script shows, which is often nothing. The files of
/// one command share it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Access {
    Read,
    Replace(Rc<str>),
    Add(Rc<str>),
    /// The file is deleted or moved away. If it is a folder, so is all that it holds.
    Remove,
    /// It becomes a copy of a file with this name. If it is a folder, that file is put into it.
    Receive(String),
}

/// Paths as a command writes them, each with what it does to that file.
type Uses<'a> = Vec<(&'a str, Access)>;

impl Script {
    pub fn files(&self) -> impl Iterator<Item = FileUse> {
        self.commands.iter().enumerate().flat_map(|(number, command)| used_by(command, number))
    }
}

/// The files of the command with this number. The paths are made one at a time, since there can be many.
fn used_by(command: &Command, number: usize) -> impl Iterator<Item = FileUse> {
    // The shell opens a redirection's file, so `git -C` does not move it.
    let redirected = redirected_by(command)
        .into_iter()
        .map(|(path, access)| (within(&command.folder, path), access));
    let folder = command.working_folder();
    let named = named_by(command)
        .into_iter()
        .filter(|(path, _)| !matches!(*path, "" | "-"))
        .map(move |(path, access)| (within(&folder, path), access));

    redirected
        .chain(named)
        .filter(|(path, access)| is_known_enough(path, access) && !path.starts_with("/dev/"))
        .map(move |(path, access)| FileUse { path, access, command: number })
}

/// Text that only running the script could give hides where a file is. Its name can still show that it
/// must not be printed, as in `cat "$DIR/.env"`.
fn is_known_enough(path: &str, access: &Access) -> bool {
    if !path.starts_with(UNKNOWN) {
        return true;
    }
    let has_known_name =
        path.rsplit_once('/').is_some_and(|(_, name)| !name.contains([UNKNOWN, '*']));
    *access == Access::Read && has_known_name
}

pub(super) fn redirected_by(command: &Command) -> Uses<'_> {
    if command.redirections.is_empty() {
        return Vec::new();
    }
    let text: Rc<str> = command.output().into();
    let keeps_input_to_itself = readers::prints_no_content(command);
    let mut files = Vec::new();
    for (kind, path) in &command.redirections {
        let access = match kind {
            Redirection::Reads if keeps_input_to_itself => continue,
            Redirection::Reads => Access::Read,
            Redirection::Replaces => Access::Replace(text.clone()),
            Redirection::Appends => Access::Add(text.clone()),
        };
        files.push((path.as_str(), access));
    }
    files
}

/// The files among the arguments of `command`.
pub(super) fn named_by(command: &Command) -> Uses<'_> {
    let program = command.program.as_str();
    let arguments = command.arguments();
    let named = match program {
        "rm" | "rmdir" | "unlink" | "shred" | "remove-item" | "del" => {
            let mut paths = paths_in(&arguments);
            paths.retain(|path| !is_python_cache(path));
            each(paths, Access::Remove)
        }
        "touch" | "truncate" | "clear-content" => changed(paths_in(&arguments)),
        "tee" | "sponge" if arguments.has("-a --append") => {
            each(paths_in(&arguments), Access::Add(command.input.as_str().into()))
        }
        "tee" | "sponge" => {
            each(paths_in(&arguments), Access::Replace(command.input.as_str().into()))
        }
        "set-content" | "add-content" | "out-file" | "new-item" => {
            written_by_powershell(command, &arguments)
        }
        "cp" | "ln" | "install" | "rsync" | "copy-item" => {
            transfer(Transfer::Copy, &arguments, paths_in(&arguments))
        }
        "mv" | "move-item" | "rename-item" => {
            transfer(Transfer::Move, &arguments, paths_in(&arguments))
        }
        "sed" | "gsed" if arguments.has("-i --in-place") => {
            edited_in_place(&arguments, "-e -f --expression --file")
        }
        "perl" | "ruby" if arguments.has("-i --in-place") => edited_in_place(&arguments, "-e -E"),
        "awk" | "gawk" if awk_edits_in_place(&arguments) => {
            changed(scripts_and_files(&arguments, "-e -f --source --file").files)
        }
        "yq" if arguments.has("-i --inplace --in-place") => {
            changed(readers::files_of_query(command, &arguments))
        }
        "sort" | "curl" if arguments.has("-o --output") => changed(arguments.values("-o --output")),
        "wget" => changed(arguments.values("-O --output-document")),
        "dd" => {
            let outputs =
                paths_in(&arguments).into_iter().filter_map(|word| word.strip_prefix("of="));
            changed(outputs.collect())
        }
        "patch" => changed(vec![arguments.operand(0)]),
        "find" if arguments.has("-delete") && selects_every_file(&arguments) => {
            vec![(arguments.operand(0), Access::Remove)]
        }
        // Which of the files in the folder go depends on the other options.
        "find" if arguments.has("-delete") && !arguments.values("-name").contains(&"*.pyc") => {
            vec![(arguments.operand(0), Access::Receive("{}".into()))]
        }
        "apply_patch" if command.input.is_empty() => patched(arguments.operand(0)),
        "apply_patch" => patched(&command.input),
        "git" if matches!(arguments.operand(0), "checkout" | "restore") => {
            changed(taken_from_other_commit(&arguments))
        }
        "git" if arguments.operand(0) == "rm" && !arguments.has("--cached") => {
            each(arguments.operands_from(1), Access::Remove)
        }
        "git" if arguments.operand(0) == "mv" => {
            transfer(Transfer::Move, &arguments, arguments.operands_from(1))
        }
        _ => each(readers::files_printed_by(command, &arguments), Access::Read),
    };
    if !named.is_empty() && command.only_rehearses() { Vec::new() } else { named }
}

/// The operands, after the paths that PowerShell's commands take by an option.
pub(super) fn paths_in<'a>(arguments: &Arguments<'a>) -> Vec<&'a str> {
    let mut paths = arguments.values(PATH_OPTIONS);
    paths.extend(arguments.operands_from(0));
    paths
}

fn is_python_cache(path: &str) -> bool {
    path.contains("__pycache__") || path.ends_with(".pyc")
}

/// The first path is the file. Its text is in the other operands, in an option or in the pipe.
fn written_by_powershell<'a>(command: &Command, arguments: &Arguments<'a>) -> Uses<'a> {
    let words = paths_in(arguments);
    let Some((&path, rest)) = words.split_first() else { return Vec::new() };

    let mut lines = rest.to_vec();
    lines.extend(arguments.values("-value -inputobject"));
    lines.push(&command.input);
    let text = lines.join("\n").into();

    let appends = command.program == "add-content" || arguments.has("-append");
    let access = if appends { Access::Add(text) } else { Access::Replace(text) };
    vec![(path, access)]
}

/// The files of `sed -i` and its like. `script_options` are those that give it a script.
fn edited_in_place<'a>(arguments: &Arguments<'a>, script_options: &str) -> Uses<'a> {
    let operands = scripts_and_files(arguments, script_options);
    let added: String = operands.scripts.into_iter().map(sed::added_text).collect();
    each(operands.files, Access::Add(added.into()))
}

fn awk_edits_in_place(arguments: &Arguments<'_>) -> bool {
    arguments.values("-i --include").iter().any(|name| name.starts_with("inplace"))
}

fn patched(text: &str) -> Uses<'_> {
    let mut uses = Vec::new();
    for (path, hunks) in patch::files(text) {
        uses.push((path, Access::Add(patch::added_text(hunks).into())));
    }
    uses
}

fn selects_every_file(find: &Arguments<'_>) -> bool {
    find.options
        .iter()
        .all(|option| is_among(&option.name, "-delete -type -depth -mindepth -print"))
}

/// Going back to `HEAD` or to the index is left out, since that is how a slip is undone.
fn taken_from_other_commit<'a>(git: &Arguments<'a>) -> Vec<&'a str> {
    let is_restore = git.operand(0) == "restore";
    let commit =
        if is_restore { git.values("-s --source").pop() } else { commit_before_dashes(git) };
    match commit {
        None | Some("HEAD" | "@") => Vec::new(),
        Some(_) if is_restore => git.operands_from(1),
        Some(_) => git.operands_from(2),
    }
}

/// As in `git checkout main -- file`.
fn commit_before_dashes<'a>(git: &Arguments<'a>) -> Option<&'a str> {
    let dashes = git.options.iter().find(|option| option.name == "--")?;
    let commit = git.operands.get(1)?;
    (commit.position < dashes.position).then_some(commit.text)
}

fn each(paths: Vec<&str>, access: Access) -> Uses<'_> {
    paths.into_iter().map(|path| (path, access.clone())).collect()
}

/// These files get text that the script does not show.
fn changed(paths: Vec<&str>) -> Uses<'_> {
    each(paths, Access::Add("".into()))
}

#[derive(Clone, Copy)]
enum Transfer {
    Copy,
    Move,
}

/// The target is the last of `paths`, unless an option names it.
fn transfer<'a>(kind: Transfer, arguments: &Arguments<'a>, mut paths: Vec<&'a str>) -> Uses<'a> {
    let named = arguments.values("-t --target-directory -destination -newname").pop();
    let Some(target) = named.or_else(|| paths.pop()) else { return Vec::new() };

    let mut uses = match kind {
        Transfer::Copy => Vec::new(),
        Transfer::Move => each(paths.clone(), Access::Remove),
    };
    for path in paths {
        uses.push((target, Access::Receive(last_name(path).to_owned())));
    }
    uses
}

fn last_name(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}
