//! Commands that only print files, which is how an agent with no read tool reads.

use std::path::PathBuf;

use super::syntax::Command;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileRead {
    /// The file's path, which is absolute or relative to the folder where the script starts.
    pub path: PathBuf,
    /// The line of the file at which the output is expected to begin, counted from 1.
    pub first_line: usize,
}

/// The files that `commands` print, or `None` unless every command is a plain read or a `cd`.
pub fn files_printed(commands: &[Command]) -> Option<Vec<FileRead>> {
    let mut folder = PathBuf::new();
    let mut reads: Vec<FileRead> = Vec::new();
    let mut pipeline_start = 0;
    for command in commands {
        if let Some(target) = command.changes_folder_to() {
            folder.push(target);
            continue;
        }
        if !command.piped {
            pipeline_start = reads.len();
        }
        let (operands, first_line) = printer(&command.words)?;
        let read = |operand: &&str| {
            let path =
                if operand.starts_with("~/") { operand.into() } else { folder.join(operand) };
            FileRead { path, first_line: 1 }
        };
        reads.extend(operands.iter().map(read));
        for read in &mut reads[pipeline_start..] {
            read.first_line = read.first_line.saturating_add(first_line.saturating_sub(1));
        }
    }
    Some(reads)
}

/// For a command that only prints, the words that may name files and the number of the first line
/// printed. An option's value may be mistaken for a file, which is harmless, as it names no rule.
fn printer(words: &[String]) -> Option<(Vec<&str>, usize)> {
    let (program, arguments) = words.split_first()?;
    let (options, operands): (Vec<&str>, Vec<&str>) =
        arguments.iter().map(String::as_str).partition(|word| word.starts_with('-'));
    match program.to_ascii_lowercase().as_str() {
        "cat" | "nl" | "head" | "get-content" => Some((operands, 1)),
        "tail" => {
            let from =
                |word: &String| word.trim_start_matches("-n").strip_prefix('+')?.parse().ok();
            Some((operands, arguments.iter().find_map(from).unwrap_or(1)))
        }
        "select-object" => {
            let skip = arguments.windows(2).find(|pair| pair[0].eq_ignore_ascii_case("-skip"));
            Some((
                Vec::new(),
                skip.and_then(|pair| pair[1].parse().ok()).unwrap_or(0_usize).saturating_add(1),
            ))
        }
        "sed" => {
            let (script, files) = operands.split_first()?;
            let quiet = options.iter().any(|option| matches!(*option, "-n" | "-ne" | "--quiet"));
            let known = options
                .iter()
                .all(|option| matches!(*option, "-n" | "-ne" | "--quiet" | "-e" | "--"));
            // With `-e` anywhere but before the first operand, a later word would be a script too.
            let mut after_script = arguments.iter().skip_while(|word| word.starts_with('-'));
            let one_script = after_script.all(|word| !word.starts_with('-') || word == "--");
            (quiet && known && one_script).then_some((files.to_vec(), first_printed_line(script)?))
        }
        _ => None,
    }
}

/// The first line that a `sed` script prints. It is `None` unless the script has only `p` commands
/// on line numbers, such as `1,200p;300,$p`.
fn first_printed_line(script: &str) -> Option<usize> {
    let is_address = |address: &str| address == "$" || address.parse::<usize>().is_ok();
    let start_of = |command: &str| {
        let range = command.trim().strip_suffix('p')?;
        let (first, last) = range.split_once(',').unwrap_or((range, range));
        (range.is_empty() || (is_address(first) && is_address(last)))
            .then(|| first.parse().unwrap_or(1))
    };
    let starts: Option<Vec<usize>> =
        script.trim_end_matches(';').split(';').map(start_of).collect();
    starts?.into_iter().min()
}
