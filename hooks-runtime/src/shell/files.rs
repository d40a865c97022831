//! The files that a script names for reading or writing, through redirections and the usual programs.

use std::rc::Rc;

use super::arguments::script_and_files;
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

impl Script {
    pub fn files(&self) -> impl Iterator<Item = FileUse> {
        let each = self.commands.iter().enumerate();
        each.flat_map(|(number, command)| {
            let folder = command.working_folder();
            let named =
                named_by(command).into_iter().filter(|(path, _)| !matches!(*path, "" | "-"));
            let named = named.map(move |(path, access)| (within(&folder, path), access));
            let redirected = redirected_by(command).into_iter();
            let redirected =
                redirected.map(|(path, access)| (within(&command.folder, path), access));
            redirected
                .chain(named)
                .filter(|(path, access)| {
                    is_known_enough(path, access) && !path.starts_with("/dev/")
                })
                .map(move |(path, access)| FileUse { path, access, command: number })
        })
    }
}

/// Text that only running the script could give hides where a file is. Its name can still show that it
/// must not be printed, as in `cat "$DIR/.env"`.
fn is_known_enough(path: &str, access: &Access) -> bool {
    let has_known_name =
        || path.rsplit_once('/').is_some_and(|(_, name)| !name.contains([UNKNOWN, '*']));
    !path.starts_with(UNKNOWN) || (*access == Access::Read && has_known_name())
}

fn redirected_by(command: &Command) -> Vec<(&str, Access)> {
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

fn named_by(command: &Command) -> Vec<(&str, Access)> {
    let (program, arguments) = (command.program.as_str(), command.arguments());
    let all = || [arguments.values(PATH_OPTIONS), arguments.operands_from(0)].concat();
    let unknown_text = || Access::Add("".into());
    let named = match program {
        "rm" | "rmdir" | "unlink" | "shred" | "remove-item" | "del" => {
            let is_cache = |path: &&str| path.contains("__pycache__") || path.ends_with(".pyc");
            each(all().into_iter().filter(|it| !is_cache(it)).collect(), Access::Remove)
        }
        "touch" | "truncate" | "clear-content" => each(all(), unknown_text()),
        "tee" | "sponge" if arguments.has("-a --append") => {
            each(all(), Access::Add(command.input.as_str().into()))
        }
        "tee" | "sponge" => each(all(), Access::Replace(command.input.as_str().into())),
        "set-content" | "add-content" | "out-file" | "new-item" => {
            let words = all();
            let (path, rest) = words.split_at(words.len().min(1));
            let text = [rest, &arguments.values("-value -inputobject"), &[&command.input]].concat();
            let appends = program == "add-content" || arguments.has("-append");
            each(
                path.to_vec(),
                if appends { Access::Add } else { Access::Replace }(text.join("\n").into()),
            )
        }
        "cp" | "ln" | "install" | "rsync" | "copy-item" => transfer(&arguments, all(), false),
        "mv" | "move-item" | "rename-item" => transfer(&arguments, all(), true),
        "sed" | "gsed" | "perl" | "ruby" if arguments.has("-i --in-place") => {
            let options =
                if program.ends_with("sed") { "-e -f --expression --file" } else { "-e -E" };
            let (scripts, files) = script_and_files(&arguments, options);
            each(
                files,
                Access::Add(String::from_iter(scripts.into_iter().map(sed::added_text)).into()),
            )
        }
        "awk" | "gawk"
            if arguments.values("-i --include").iter().any(|name| name.starts_with("inplace")) =>
        {
            each(script_and_files(&arguments, "-e -f --source --file").1, unknown_text())
        }
        "yq" if arguments.has("-i --inplace --in-place") => {
            each(readers::files_of_query(command, &arguments), unknown_text())
        }
        "sort" | "curl" if arguments.has("-o --output") => {
            each(arguments.values("-o --output"), unknown_text())
        }
        "wget" => each(arguments.values("-O --output-document"), unknown_text()),
        "dd" => {
            each(all().iter().filter_map(|it| it.strip_prefix("of=")).collect(), unknown_text())
        }
        "patch" => each(vec![arguments.operand(0)], unknown_text()),
        "find" if arguments.has("-delete") && selects_every_file(&arguments) => {
            vec![(arguments.operand(0), Access::Remove)]
        }
        // Which of the files in the folder go depends on the other options.
        "find" if arguments.has("-delete") && !arguments.values("-name").contains(&"*.pyc") => {
            vec![(arguments.operand(0), Access::Receive("{}".into()))]
        }
        "apply_patch" => {
            let text = if command.input.is_empty() { arguments.operand(0) } else { &command.input };
            let added =
                |hunks| Access::Add(Vec::from_iter(patch::lines(hunks, '+')).join("\n").into());
            patch::files(text).into_iter().map(|(path, hunks)| (path, added(hunks))).collect()
        }
        "git" if matches!(arguments.operand(0), "checkout" | "restore") => {
            each(taken_from_other_commit(&arguments), unknown_text())
        }
        "git" if arguments.operand(0) == "rm" && !arguments.has("--cached") => {
            each(arguments.operands_from(1), Access::Remove)
        }
        "git" if arguments.operand(0) == "mv" => {
            transfer(&arguments, arguments.operands_from(1), true)
        }
        _ => each(readers::files_printed_by(command, &arguments), Access::Read),
    };
    if !named.is_empty() && command.only_rehearses() { Vec::new() } else { named }
}

fn selects_every_file(find: &Arguments<'_>) -> bool {
    find.options
        .iter()
        .all(|option| is_among(&option.name, "-delete -type -depth -mindepth -print"))
}

/// Going back to `HEAD` or to the index is left out, since that is how a slip is undone.
fn taken_from_other_commit<'a>(git: &Arguments<'a>) -> Vec<&'a str> {
    let (commit, paths) = if git.operand(0) == "restore" {
        (git.values("-s --source").pop(), git.operands_from(1))
    } else {
        let separator = git.options.iter().find(|option| option.name == "--");
        let commit = git
            .operands
            .get(1)
            .zip(separator)
            .filter(|(commit, end)| commit.position < end.position);
        (commit.map(|(commit, _)| commit.text), git.operands_from(2))
    };
    match commit {
        None | Some("HEAD" | "@") => Vec::new(),
        Some(_) => paths,
    }
}

fn each(paths: Vec<&str>, access: Access) -> Vec<(&str, Access)> {
    paths.into_iter().map(|path| (path, access.clone())).collect()
}

/// Copies or moves. The target is the last of `paths`, unless an option names it.
fn transfer<'a>(
    arguments: &Arguments<'a>,
    mut paths: Vec<&'a str>,
    moves: bool,
) -> Vec<(&'a str, Access)> {
    let named = arguments.values("-t --target-directory -destination -newname").pop();
    let Some(target) = named.or_else(|| paths.pop()) else { return Vec::new() };
    let name_of =
        |path: &str| path.trim_end_matches('/').rsplit('/').next().unwrap_or_default().to_owned();
    let received =
        Vec::from_iter(paths.iter().map(|path| (target, Access::Receive(name_of(path)))));
    [each(if moves { paths } else { Vec::new() }, Access::Remove), received].concat()
}
