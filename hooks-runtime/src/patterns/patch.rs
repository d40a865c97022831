//! The `*** Begin Patch` format, in which a header line names each file.

const HEADERS: [&str; 4] =
    ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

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
