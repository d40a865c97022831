//! Commands that only print files, which is how an agent with no read tool reads.

use super::arguments::script_and_files;
use super::{Command, sed, within};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileRead {
    /// The file's path, which is absolute or relative to the folder where the script starts.
    pub path: String,
    /// The line of the file at which the output is expected to begin, counted from 1.
    pub first_line: usize,
}

/// The files that `commands` print, each with the line at which its pipeline lets it begin.
pub(super) fn files_printed(commands: &[Command]) -> Vec<FileRead> {
    let (mut reads, mut skipped_later) = (Vec::new(), 0_usize);
    for command in commands.iter().rev() {
        if let Some((files, first_line)) = printer(command) {
            let first_line = first_line.max(1).saturating_add(skipped_later);
            let read = |file: &&str| FileRead { path: within(&command.folder, file), first_line };
            reads.extend(files.iter().rev().map(read));
            skipped_later = first_line - 1;
        }
        skipped_later = if command.is_piped { skipped_later } else { 0 };
    }
    reads.reverse();
    reads
}

/// For a command that prints lines unchanged, its files and the number of the first line printed.
pub(super) fn printer(command: &Command) -> Option<(Vec<&str>, usize)> {
    let arguments = command.arguments();
    let mut files = arguments.operands_from(0);
    let first_line = match command.program.as_str() {
        "cat" | "nl" | "head" | "get-content" => 1,
        "tail" => {
            let from = |word: &&str| word.strip_prefix('+')?.parse().ok();
            arguments.values("-n --lines").iter().chain(&files).find_map(from).unwrap_or(1)
        }
        "select-object" => {
            let skipped = arguments.values("-skip").first().and_then(|it| it.parse().ok());
            skipped.unwrap_or(0_usize).saturating_add(1)
        }
        "sed" if arguments.has("-n --quiet") => {
            let scripts;
            (scripts, files) = script_and_files(&arguments, "-e --expression");
            sed::first_printed_line(&scripts.join(";"))?
        }
        _ => return None,
    };
    files.extend(arguments.values("-path -literalpath"));
    Some((files, first_line))
}
