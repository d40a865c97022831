//! Recognises what an unfinished merge leaves in a file. A parser would only call it a syntax error.

use std::path::Path;

use super::problem::{Problem, Result};

pub const CAUSE: &str = "the file has an unresolved merge conflict";

/// In these formats nothing is an example.
const DATA_EXTENSIONS: [&str; 4] = ["json", "yaml", "yml", "js"];

/// Fails at the first line that opens or closes a conflict. Markdown may show such lines as an example,
/// so there they do not count inside a code block.
pub fn refuse_markers(path: &Path, text: &str) -> Result<()> {
    let is_data = path
        .extension()
        .is_some_and(|extension| DATA_EXTENSIONS.iter().any(|data| extension == *data));
    refuse(path, text, if is_data { CodeBlocks::Searched } else { CodeBlocks::Skipped })
}

/// The same, but a line inside a code block counts too.
pub fn refuse_all_markers(path: &Path, text: &str) -> Result<()> {
    refuse(path, text, CodeBlocks::Searched)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum CodeBlocks {
    Searched,
    Skipped,
}

fn refuse(path: &Path, text: &str, code_blocks: CodeBlocks) -> Result<()> {
    if !text.contains("<<<<<<<") && !text.contains(">>>>>>>") {
        return Ok(());
    }
    let mut is_example = false;
    for (number, line) in (1..).zip(text.lines()) {
        if code_blocks == CodeBlocks::Skipped && is_fence(line) {
            is_example = !is_example;
        }
        if !is_example && (is_marker(line, '<') || is_marker(line, '>')) {
            let next_step = "Keep what you need of each side, and remove the `<<<<<<<`, `=======` and `>>>>>>>` lines.";
            return Err(Problem::in_file(path, CAUSE, next_step).at(number, 1));
        }
    }
    Ok(())
}

fn is_fence(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("```") || line.starts_with("~~~")
}

/// Git writes seven signs, or more if it is set to, and then the name of that side.
fn is_marker(line: &str, sign: char) -> bool {
    let label = line.trim_start_matches(sign);
    line.len() - label.len() >= 7 && (label.starts_with(' ') || (label.is_empty() && sign == '<'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_are_told_from_text_that_resembles_them() {
        for (name, text, place) in [
            (
                "a.yaml",
                "a: 1\r\n<<<<<<< HEAD\r\nb: 1\r\n=======\r\n>>>>>>> b\r\n",
                Some("a.yaml:2:1"),
            ),
            ("a.json", "{\n}\n>>>>>>> only the last is left\n", Some("a.json:3:1")),
            ("a.yaml", "a: |\n  ```\n<<<<<<<<<< ours\n", Some("a.yaml:3:1")),
            ("a.md", "```\nx\n```\n<<<<<<<\n", Some("a.md:4:1")),
            ("a.md", "```\n<<<<<<< HEAD\n=======\n>>>>>>> b\n```\n", None),
            ("a.md", "Title\n=======\nNever commit <<<<<<< lines.\n>>>>>>>\n", None),
            ("a.yaml", "guards:\n  - text: '^<<<<<<< '\n", None),
        ] {
            let found =
                refuse_markers(Path::new(name), text).err().and_then(|problem| problem.place);
            assert_eq!(found.as_deref(), place, "{text}");
        }
    }
}
