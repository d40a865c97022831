//! The `*** Begin Patch` format, in which a header line names each file.

use std::collections::HashSet;

const DELETE_HEADER: &str = "*** Delete File:";
const HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", DELETE_HEADER, "*** Move to:"];

/// Each file's path, and its hunks.
pub fn files(patch: &str) -> Vec<(&str, &str)> {
    let mut files = Vec::new();
    let mut end = patch.len();
    let mut start = end;
    // The lines are read backwards, so a file's hunks end where the header seen last begins.
    for line in patch.split_inclusive('\n').rev() {
        let hunks = &patch[start..end];
        start -= line.len();
        if let Some(path) = HEADERS.iter().find_map(|header| line.trim().strip_prefix(header)) {
            files.push((path.trim(), hunks));
            end = start;
        } else if line.starts_with("*** End") {
            end = start;
        }
    }
    files.reverse();
    files
}

pub fn deleted_files(patch: &str) -> HashSet<&str> {
    patch
        .lines()
        .filter_map(|line| line.trim().strip_prefix(DELETE_HEADER))
        .map(str::trim)
        .collect()
}

/// Whether the hunks are those of an added file, which takes the place of any file of its name.
pub fn is_whole_file(hunks: &str) -> bool {
    !hunks.is_empty() && hunks.lines().all(|line| line.starts_with('+'))
}

/// The lines that the hunks add if `mark` is `+`, or remove if it is `-`.
fn lines(hunks: &str, mark: char) -> impl Iterator<Item = &str> {
    hunks.lines().filter_map(move |line| line.strip_prefix(mark))
}

pub fn added_text(hunks: &str) -> String {
    lines(hunks, '+').collect::<Vec<_>>().join("\n")
}

pub fn removed_text(hunks: &str) -> String {
    lines(hunks, '-').collect::<Vec<_>>().join("\n")
}
