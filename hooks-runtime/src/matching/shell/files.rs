//! The files that a script names for reading or writing, through redirections and the usual programs.

use std::collections::BTreeSet;

use super::{Arguments, Command, Redirection, Script, UNKNOWN, is_among, sed, within};
use crate::matching::patch;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileUse {
    /// Absolute, or relative to the folder where the script begins. It may be a glob.
    pub path: String,
    pub access: Access,
    /// The number of the command in its script.
    pub command: usize,
}

/// Each text is as much of the new content as the script shows, which is often nothing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Access {
    Read,
    Replace(String),
    Add(String),
    /// The file is deleted or moved away. If it is a folder, so is all that it holds.
    Remove,
    /// It becomes a copy of a file with this name. If it is a folder, that file is put into it.
    Receive(String),
}

/// These print the files that their operands name.
const READERS: &str = "cat tac nl head tail less more bat cut sort uniq paste column diff od xxd hexdump \
                       strings base64 get-content gc";
/// The first operand of these is a pattern or a script, unless an option gives that.
const FILTERS: &str = "grep egrep fgrep rg ag sed gsed awk gawk select-string";
const SCRIPT_OPTIONS: &str = "-e -f --regexp --expression --file -pattern";
const PATH_OPTIONS: &str = "-path -literalpath -filepath";
/// One command can give its text to this many files, which keeps the work in proportion to the script.
const MOST_FILES_WITH_TEXT: usize = 32;

impl Script {
    /// A path that begins with text which only running the script could give is left out.
    pub fn files(&self) -> Vec<FileUse> {
        let mut uses = Vec::new();
        for (number, command) in self.commands.iter().enumerate() {
            let redirected =
                command.redirections.iter().enumerate().map(|(count, (kind, path))| {
                    let text =
                        if count < MOST_FILES_WITH_TEXT { command.output() } else { String::new() };
                    let access = match kind {
                        Redirection::Reads => Access::Read,
                        Redirection::Replaces => Access::Replace(text),
                        Redirection::Appends => Access::Add(text),
                    };
                    (within(&command.folder, path), access)
                });
            let (named, folder) =
                (named_by(command), std::cell::LazyCell::new(|| command.working_folder()));
            let named = named.into_iter().filter(|(path, _)| !path.is_empty() && *path != "-");
            let all = redirected.chain(named.map(|(path, access)| (within(&folder, path), access)));
            let known =
                all.filter(|(path, _)| !path.starts_with(UNKNOWN) && !path.starts_with("/dev/"));
            uses.extend(known.take(MOST_FILES - uses.len()).map(|(path, access)| FileUse {
                path,
                access,
                command: number,
            }));
        }
        uses
    }
}

/// Each file costs a look at the disk. The stop finds what is changed beyond these.
const MOST_FILES: usize = 2_000;

fn named_by(command: &Command) -> Vec<(&str, Access)> {
    let (program, arguments) = (command.program.as_str(), command.arguments());
    let all = || [arguments.values(PATH_OPTIONS), arguments.operands_from(0)].concat();
    let unknown_text = || Access::Add(String::new());
    match program {
        "rm" | "rmdir" | "unlink" | "shred" | "remove-item" | "del" => {
            let is_cache = |path: &&str| path.contains("__pycache__") || path.ends_with(".pyc");
            each(all().into_iter().filter(|it| !is_cache(it)).collect(), Access::Remove)
        }
        "touch" | "truncate" | "clear-content" => each(all(), unknown_text()),
        "tee" | "sponge" if arguments.has("-a --append") => {
            each(all(), Access::Add(command.input.clone()))
        }
        "tee" | "sponge" => each(all(), Access::Replace(command.input.clone())),
        "set-content" | "add-content" | "out-file" | "new-item" => {
            let words = all();
            let (path, rest) = words.split_at(words.len().min(1));
            let text = [rest, &arguments.values("-value -inputobject"), &[&command.input]].concat();
            let appends = program == "add-content" || arguments.has("-append");
            each(
                path.to_vec(),
                if appends { Access::Add } else { Access::Replace }(text.join("\n")),
            )
        }
        "cp" | "ln" | "install" | "rsync" | "copy-item" => transfer(&arguments, all(), false),
        "mv" | "move-item" | "rename-item" => transfer(&arguments, all(), true),
        "sed" | "gsed" | "perl" | "ruby" if arguments.has("-i --in-place") => {
            let options =
                if program.ends_with("sed") { "-e -f --expression --file" } else { "-e -E" };
            let (scripts, files) = script_and_files(&arguments, options);
            each(files, Access::Add(scripts.into_iter().map(sed::added_text).collect()))
        }
        "awk" | "gawk" | "yq" if arguments.has("-i --inplace") => {
            each(arguments.operands_from(1), unknown_text())
        }
        "sort" | "curl" if arguments.has("-o --output") => {
            each(arguments.values("-o --output"), unknown_text())
        }
        "wget" => each(arguments.values("-O --output-document"), unknown_text()),
        "dd" => {
            each(all().iter().filter_map(|it| it.strip_prefix("of=")).collect(), unknown_text())
        }
        "patch" => each(vec![arguments.operand(0)], unknown_text()),
        // Which of the files in the folder go depends on the other options.
        "find" if arguments.has("-delete") && !arguments.values("-name").contains(&"*.pyc") => {
            vec![(arguments.operand(0), Access::Receive("{}".into()))]
        }
        "apply_patch" => {
            let text = if command.input.is_empty() { arguments.operand(0) } else { &command.input };
            let added = |hunks| Access::Add(Vec::from_iter(patch::lines(hunks, '+')).join("\n"));
            patch::files(text).into_iter().map(|(path, hunks)| (path, added(hunks))).collect()
        }
        "git" => named_by_git(&arguments),
        _ if is_among(program, READERS) => each(all(), Access::Read),
        // With these options a search prints none of the file's text.
        _ if program.ends_with("grep") && arguments.has("-q -l -L -c --quiet --count") => {
            Vec::new()
        }
        "rg" if arguments.has("-q -l -c --quiet --count --files") => Vec::new(),
        "jq" | "yq" => {
            // These options take two words, and `yq` may begin with a verb.
            let pairs = arguments.options.iter().filter(|it| is_among(&it.name, "--arg --argjson"));
            let seconds = BTreeSet::from_iter(pairs.map(|it| it.position + 2));
            let operands = arguments.operands.iter().filter(|it| !seconds.contains(&it.position));
            let operands =
                operands.map(|it| it.text).skip_while(|it| is_among(it, "e eval ea eval-all"));
            let filters = usize::from(!arguments.has("-f --from-file"));
            each(operands.skip(filters).collect(), Access::Read)
        }
        _ if is_among(program, FILTERS) => each(
            [script_and_files(&arguments, SCRIPT_OPTIONS).1, arguments.values(PATH_OPTIONS)]
                .concat(),
            Access::Read,
        ),
        _ => Vec::new(),
    }
}

/// `git checkout` and `git restore` are left out, since they are how a slip is undone.
fn named_by_git<'a>(arguments: &Arguments<'a>) -> Vec<(&'a str, Access)> {
    let operands = arguments.operands_from(1);
    match arguments.operand(0) {
        "rm" if !arguments.has("--cached -n --dry-run") => each(operands, Access::Remove),
        "mv" => transfer(arguments, operands, true),
        "diff" | "blame" if !arguments.has("--stat --name-only --name-status --quiet") => {
            each(operands, Access::Read)
        }
        "show" => each(
            operands.iter().filter_map(|it| Some(it.split_once(':')?.1)).collect(),
            Access::Read,
        ),
        _ => Vec::new(),
    }
}

fn each(paths: Vec<&str>, access: Access) -> Vec<(&str, Access)> {
    let access_for = |count| match access {
        Access::Replace(_) | Access::Add(_) if count >= MOST_FILES_WITH_TEXT => {
            Access::Add(String::new())
        }
        _ => access.clone(),
    };
    paths.into_iter().enumerate().map(|(count, path)| (path, access_for(count))).collect()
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

/// The scripts or patterns of a program such as `sed`, and its files. Without one of `options`, the
/// script is the first operand. On macOS an empty word follows `sed -i`.
pub(super) fn script_and_files<'a>(
    arguments: &Arguments<'a>,
    options: &str,
) -> (Vec<&'a str>, Vec<&'a str>) {
    let mut operands = arguments.operands_from(0);
    if arguments.has("-i") {
        operands.retain(|operand| !operand.is_empty());
    }
    if arguments.has(options) {
        return (arguments.values(options), operands);
    }
    let files = operands.split_off(operands.len().min(1));
    (operands, files)
}
