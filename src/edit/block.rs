//! A block of our lines between two marker lines, in a file that is otherwise someone else's.

use std::ops::Range;

use ghost_runtime::base::problem::Result;
use ghost_runtime::base::text::sha256_hex;
use ghost_runtime::project::install_record::SharedFile;
use ghost_runtime::project::rule_files::body::{BLOCK_BEGIN, BLOCK_END};

use super::{Document, WHOLE_FILE, leading_newline, strip_newline};

#[derive(Debug, Clone, Copy)]
pub struct Block<'a> {
    begin: &'static str,
    end: &'static str,
    body: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Found {
    Absent,
    Current,
    /// The block is unedited, but an earlier version wrote it.
    Outdated,
    Edited,
}

impl<'a> Block<'a> {
    pub const fn markdown(body: &'a str) -> Self {
        Self { begin: BLOCK_BEGIN, end: BLOCK_END, body }
    }

    pub const fn hash_commented(body: &'a str) -> Self {
        Self { begin: "# ghost-setup:begin", end: "# ghost-setup:end", body }
    }

    pub fn is_in(&self, bytes: &[u8]) -> bool {
        memchr::memmem::find(bytes, self.begin.as_bytes()).is_some()
    }

    fn text(&self) -> String {
        format!("{}\n{}{}", self.begin, self.body, self.end)
    }

    /// The block's range, from the start of its opening marker to the end of its closing marker.
    fn locate(&self, document: &Document) -> Result<Option<Range<usize>>> {
        let Some(start) = marker_line(document, self.begin, 0) else { return Ok(None) };
        let Some(end) = marker_line(document, self.end, start) else {
            let cause = format!("this block has no closing `{}` line", self.end);
            return Err(document.problem_at(
                start,
                cause,
                "Put that line back, or delete the block.",
            ));
        };
        Ok(Some(start..end + self.end.len()))
    }

    pub fn find(&self, document: &Document, shared: &SharedFile) -> Result<Found> {
        let Some(range) = self.locate(document)? else { return Ok(Found::Absent) };
        let text = document.text[range].replace("\r\n", "\n");
        Ok(if text == self.text() {
            Found::Current
        } else if shared.block == Some(sha256_hex(text)) {
            Found::Outdated
        } else {
            Found::Edited
        })
    }

    /// Rewrites the block where it is, or appends it after an empty line.
    pub fn write(&self, document: &mut Document, shared: &mut SharedFile) -> Result<()> {
        let block = self.text();
        shared.block = Some(sha256_hex(&block));

        let end = document.text.len();
        match self.locate(document)? {
            Some(range) if document.text[range.clone()].replace("\r\n", "\n") == block => {}
            Some(range) => document.splice(range, &block),
            None if end == 0 => {
                if document.exists {
                    shared.replaced.insert(WHOLE_FILE.to_owned(), String::new());
                }
                document.splice(0..0, &format!("{block}\n"));
            }
            None if document.text.ends_with('\n') => {
                document.splice(end..end, &format!("\n{block}\n"))
            }
            // The file had no final newline, so the block gets none. That is how `remove` knows to
            // restore the file without one.
            None => document.splice(end..end, &format!("\n\n{block}")),
        }
        Ok(())
    }

    /// Removes the block. Lines that someone else put inside it stay in the file.
    pub fn remove(&self, document: &mut Document, shared: &SharedFile) -> Result<()> {
        while let Some(range) = self.locate(document)? {
            let theirs = self.foreign_lines(&document.text[range.clone()]);
            if self.find(document, shared)? == Found::Edited && !theirs.is_empty() {
                document.splice(range, &theirs.join("\n"));
                continue;
            }
            cut_paragraph(document, range);
            document.exists = !document.text.is_empty() || shared.replaced.contains_key(WHOLE_FILE);
        }
        Ok(())
    }

    /// The lines of `written` that this block does not have.
    fn foreign_lines<'t>(&self, written: &'t str) -> Vec<&'t str> {
        let ours = self.text();
        written.lines().filter(|line| !ours.lines().any(|our| our.trim() == line.trim())).collect()
    }
}

/// The offset of the first `marker` from `from` on that has a line to itself.
fn marker_line(document: &Document, marker: &str, from: usize) -> Option<usize> {
    for (distance, _) in document.text[from..].match_indices(marker) {
        let offset = from + distance;
        let line = &document.text[document.line_start(offset)..document.line_end(offset)];
        if line.trim() == marker {
            return Some(offset);
        }
    }
    None
}

/// Removes the whole lines in `range`, and the empty line above them. `range` does not include the
/// last line's ending.
fn cut_paragraph(document: &mut Document, range: Range<usize>) {
    let above = &document.text[..range.start];
    let ending = leading_newline(&document.text[range.end..]);
    let start = match strip_newline(above) {
        shorter if ending == 0 => strip_newline(shorter).len(),
        shorter if shorter.ends_with('\n') => shorter.len(),
        _ => above.len(),
    };
    document.splice(start..range.end + ending, "");
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::edit::document;

    const BLOCK: Block = Block::hash_commented("one\ntwo\n");

    #[test]
    fn writing_then_removing_restores_every_ending() {
        for text in
            ["", "\n", "a", "a\n", "a\n\n", "a\r\nb", "a\r\n", "a\r\n\r\n", "a\nb\r\n", "\u{feff}a"]
        {
            let mut file = document(text);
            let mut shared = SharedFile::default();
            BLOCK.write(&mut file, &mut shared).unwrap();
            assert_eq!(BLOCK.find(&file, &shared).unwrap(), Found::Current);
            BLOCK.remove(&mut file, &shared).unwrap();
            assert_eq!(file.into_bytes().as_deref(), Some(text.as_bytes()), "{text:?}");
        }
    }

    #[test]
    fn an_earlier_version_is_told_from_an_edit() {
        let mut file = document("a\n");
        let mut shared = SharedFile::default();
        Block::hash_commented("old\n").write(&mut file, &mut shared).unwrap();
        assert_eq!(BLOCK.find(&file, &shared).unwrap(), Found::Outdated);
        file.text = file.text.replace("old", "mine");
        assert_eq!(BLOCK.find(&file, &shared).unwrap(), Found::Edited);
    }

    #[test]
    fn lines_written_inside_the_block_outlive_it() {
        let mut file = document("a\n\n# ghost-setup:begin\none\nmine\ntwo\n# ghost-setup:end\nb\n");
        BLOCK.remove(&mut file, &SharedFile::default()).unwrap();
        assert_eq!(file.text, "a\n\nmine\nb\n");
    }

    #[test]
    fn a_marker_counts_only_on_a_line_of_its_own() {
        let shared = SharedFile::default();
        assert_eq!(BLOCK.find(&document("see # ghost-setup:begin\n"), &shared), Ok(Found::Absent));
        let problem = BLOCK.find(&document("a\n# ghost-setup:begin\n"), &shared).unwrap_err();
        assert!(
            problem.to_string().starts_with("file:2:1: this block has no closing"),
            "{problem}"
        );
    }
}
