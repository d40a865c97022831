//! The commands that delete files: `rm` and its like in each shell, and `find`.

use super::{Depth, Destruction};
use crate::shell::arguments::is_option;
use crate::shell::{Command, is_among};

pub(super) const PROGRAMS: &str = "rm unlink shred rimraf remove-item ri del erase rd rmdir";
const LISTERS: &str = "get-childitem gci dir ls";

/// PowerShell takes a parameter by any start of its name.
const PARAMETERS: [&str; 11] = [
    "-recurse",
    "-force",
    "-path",
    "-literalpath",
    "-include",
    "-filter",
    "-exclude",
    "-whatif",
    "-erroraction",
    "-confirm",
    "-verbose",
];
/// A shorter word could as well be the letters of `rm`.
const SHORTEST_PARAMETER: usize = 4;

/// These words of `find` only choose files. With any other, we could not run it to see what it finds.
const FIND_TESTS: &str = "( ) ! -not -a -and -o -or -prune -depth -xdev -mount -empty -true -false -readable \
    -writable -executable -daystart";
const FIND_TESTS_WITH_VALUE: &str = "-name -iname -path -ipath -wholename -regex -iregex -regextype -type -xtype \
    -maxdepth -mindepth -mtime -mmin -ctime -cmin -atime -amin -newer -newermt -size -perm -user -group -links -lname";
const PRINT: &str = "-print0";

/// The words of a command that removes or lists files.
#[derive(Default)]
struct Choice {
    paths: Vec<String>,
    names: Vec<String>,
    excluded: Vec<String>,
    is_recursive: bool,
    is_dry_run: bool,
}

impl Choice {
    fn of(command: &Command) -> Self {
        let mut choice = Self { is_recursive: command.program == "rimraf", ..Self::default() };
        let mut parameter = "";
        let mut have_options_ended = false;
        for word in command.words_after_program() {
            if word == "--" && !have_options_ended {
                have_options_ended = true;
            } else if is_option(word) && !have_options_ended {
                parameter = parameter_named(word);
                choice.is_dry_run |= parameter == "-whatif";
                choice.is_recursive |=
                    parameter == "-recurse" || (parameter.is_empty() && is_recursive_flag(word));
            } else if word.eq_ignore_ascii_case("/s") {
                choice.is_recursive = true;
            } else {
                match parameter {
                    "-include" | "-filter" => choice.names.push(word.clone()),
                    "-exclude" => choice.excluded.push(word.clone()),
                    "-erroraction" | "-confirm" => parameter = "",
                    _ => choice.paths.push(word.clone()),
                }
            }
        }
        choice
    }

    fn depth(&self) -> Depth {
        if self.is_recursive { Depth::Trees } else { Depth::Files }
    }

    fn picks(&self) -> Vec<Destruction> {
        let here = [".".to_owned()];
        let paths = if self.paths.is_empty() { here.as_slice() } else { &self.paths };
        let mut picks = Vec::new();
        for path in paths {
            picks.push(Destruction::Pick {
                path: path.clone(),
                names: self.names.clone(),
                excluded: self.excluded.clone(),
                depth: self.depth(),
            });
        }
        picks
    }
}

/// The whole name of the parameter of PowerShell's, or an empty one.
fn parameter_named(word: &str) -> &'static str {
    let word = word.to_ascii_lowercase();
    let start = word.split(':').next().unwrap_or("");
    if start == "-ea" {
        return "-erroraction";
    }
    let named = PARAMETERS
        .into_iter()
        .find(|name| start.len() >= SHORTEST_PARAMETER && name.starts_with(start));
    named.unwrap_or("")
}

fn is_recursive_flag(word: &str) -> bool {
    match word.strip_prefix("--") {
        Some(name) => "recursive".starts_with(name),
        None => word.contains(['r', 'R']),
    }
}

pub(super) fn by_remover(command: &Command, earlier: &[Command]) -> Vec<Destruction> {
    let mut choice = Choice::of(command);
    let only_removes_empty_folders = is_among(&command.program, "rmdir rd") && !choice.is_recursive;
    if choice.is_dry_run || only_removes_empty_folders {
        return Vec::new();
    }

    let mut destructions = Vec::new();
    match earlier {
        [.., lister, xargs] if xargs.program == "xargs" && xargs.is_piped => {
            if lister.program == "find" {
                destructions.extend(found_by(lister, Some(choice.depth())));
            }
            if lister.program == "ls" && lister.words.len() == 1 {
                choice.paths.push("*".to_owned());
            }
            choice.paths.extend(xargs.input.split_whitespace().map(str::to_owned));
        }
        [.., lister] if command.is_piped && is_among(&lister.program, LISTERS) => {
            let mut listed = Choice::of(lister);
            // A folder that is picked goes with all that it holds.
            listed.is_recursive |= choice.is_recursive && listed.names.is_empty();
            return listed.picks();
        }
        _ => {}
    }

    if !choice.names.is_empty() || !choice.excluded.is_empty() {
        return choice.picks();
    }
    let depth = choice.depth();
    // A `{}` stands for what `find` or `xargs` hands over.
    let paths = choice.paths.into_iter().filter(|path| !path.ends_with("{}"));
    destructions.extend(paths.map(|path| Destruction::Remove { path, depth }));
    destructions
}

pub(super) fn by_find(command: &Command) -> Option<Destruction> {
    found_by(command, None)
}

/// `piped` says how the files that it prints are removed, if they are.
fn found_by(find: &Command, piped: Option<Depth>) -> Option<Destruction> {
    let mut words = find.words_after_program().iter().peekable();
    // These say which links it follows. Without them it finds fewer files, and no others.
    while words.next_if(|word| is_among(word, "-H -L -P")).is_some() {}
    let mut roots = Vec::new();
    while let Some(root) = words.next_if(|word| !word.starts_with(['-', '(', '!'])) {
        roots.push(root.clone());
    }
    if roots.is_empty() {
        roots.push(".".to_owned());
    }

    let mut depth = piped;
    let mut expression = Vec::new();
    while let Some(word) = words.next() {
        match word.as_str() {
            "-delete" => {
                depth.get_or_insert(Depth::Files);
                // `-delete` implies `-depth`, under which `-prune` has no effect.
                expression.insert(0, "-depth".to_owned());
                expression.push(PRINT.to_owned());
            }
            "-print" | "-print0" if piped.is_some() => expression.push(PRINT.to_owned()),
            "-print" | "-print0" | "-ls" => expression.push("-true".to_owned()),
            "-exec" | "-execdir" => {
                let action = words.by_ref().take_while(|word| !is_among(word, "; +"));
                depth = Some(depth_of_removal(action.cloned().collect())?);
                expression.push(PRINT.to_owned());
            }
            test if is_among(test, FIND_TESTS) => expression.push(word.clone()),
            test if is_among(test, FIND_TESTS_WITH_VALUE) => {
                expression.extend([word.clone(), words.next()?.clone()])
            }
            _ => return None,
        }
    }

    if !expression.iter().any(|word| word == PRINT) {
        expression.insert(0, "(".to_owned());
        expression.extend(["-true", ")", PRINT].map(str::to_owned));
    }
    Some(Destruction::Find { roots, expression, depth: depth? })
}

/// `None` unless these words are a command that removes files.
fn depth_of_removal(words: Vec<String>) -> Option<Depth> {
    let program = crate::shell::program_name(words.first()?);
    if !is_among(&program, "rm unlink shred") {
        return None;
    }
    Some(Choice::of(&Command { words, program, ..Command::default() }).depth())
}
