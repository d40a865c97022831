//! Commands that only print files, which is how an agent with no read tool reads.

use super::arguments::scripts_and_files;
use super::{Command, sed, within};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileRead {
    /// The file's path, which is absolute or relative to the folder where the script starts.
    pub path: String,
    /// The line of the file at which the output is expected to begin, counted from 1.
    pub first_line: usize,
}

/// What a command prints, if it prints lines unchanged.
pub(super) struct Printing<'a> {
    /// With none, it prints its standard input.
    pub files: Vec<&'a str>,
    /// Counted from 1.
    first_line: usize,
}

/// The files that `commands` print, each with the line at which its pipeline lets it begin.
pub(super) fn files_printed(commands: &[Command]) -> Vec<FileRead> {
    let mut reads = Vec::new();
    // The commands are read backwards, so this is how many lines the rest of the pipeline drops.
    let mut skipped_later = 0_usize;
    for command in commands.iter().rev() {
        if let Some(printing) = printing(command) {
            let first_line = printing.first_line.max(1).saturating_add(skipped_later);
            for file in printing.files.iter().rev() {
                reads.push(FileRead { path: within(&command.folder, file), first_line });
            }
            skipped_later = first_line - 1;
        }
        if !command.is_piped {
            skipped_later = 0;
        }
    }
    reads.reverse();
    reads
}

pub(super) fn printing(command: &Command) -> Option<Printing<'_>> {
    let arguments = command.arguments();
    let mut files = arguments.operands_from(0);
    let first_line = match command.program.as_str() {
        "cat" | "nl" | "head" | "get-content" => 1,
        "tail" => {
            let counts = arguments.values("-n --lines");
            counts.iter().chain(&files).find_map(|word| starting_line(word)).unwrap_or(1)
        }
        "select-object" => {
            let skipped = arguments.values("-skip").first().and_then(|count| count.parse().ok());
            skipped.unwrap_or(0_usize).saturating_add(1)
        }
        "sed" if arguments.has("-n --quiet") => {
            let operands = scripts_and_files(&arguments, "-e --expression");
            files = operands.files;
            sed::first_printed_line(&operands.scripts.join(";"))?
        }
        _ => return None,
    };
    files.extend(arguments.values("-path -literalpath"));
    Some(Printing { files, first_line })
}

/// The number in a word such as `+7`, from which `tail` prints.
fn starting_line(word: &str) -> Option<usize> {
    word.strip_prefix('+')?.parse().ok()
}
