//! Edits to files that other people also write. Bytes outside an edit never change.

pub mod block;
pub mod json;
pub mod read_list;
pub mod yaml;

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::{conflict, files, limits};

const CORRECT_IT: &str = "Correct the file, then run this again.";
const BYTE_ORDER_MARK: &str = "\u{feff}";
/// The key in `SharedFile::replaced` for the file as a whole.
pub const WHOLE_FILE: &str = "";

/// One step of a path into nested data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

impl fmt::Display for Step<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Key(key) => key.fmt(formatter),
            Self::Index(index) => index.fmt(formatter),
        }
    }
}

pub fn keys<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<Step<'a>> {
    names.into_iter().map(Step::Key).collect()
}

/// Joins the steps of a path with `separator`, as in `hooks.Stop.0`.
pub fn spell(path: &[Step], separator: &str) -> String {
    let names: Vec<_> = path.iter().map(Step::to_string).collect();
    names.join(separator)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Utf8,
    Utf8WithByteOrderMark,
    /// Each character stands for one byte. Git takes an ignore file in any such encoding.
    Bytewise,
}

/// A text file being edited.
#[derive(Debug, Clone)]
pub struct Document {
    pub path: PathBuf,
    /// The file's text, without any byte order mark.
    pub text: String,
    encoding: Encoding,
    /// Whether the file exists. An edit that leaves nothing of a file that we created clears this,
    /// so that the file is deleted.
    pub exists: bool,
}

impl Document {
    /// `bytes` is `None` for a file that is absent.
    pub fn new(path: &Path, bytes: Option<&[u8]>) -> Result<Self> {
        let content = bytes.unwrap_or(b"");
        if files::utf16_units(content).is_some() {
            return Err(Problem::in_file(path, "the file is UTF-16", "Save the file as UTF-8."));
        }

        let is_ignore_file = path.as_os_str().as_encoded_bytes().ends_with(b"ignore");
        let encoding = if is_ignore_file && str::from_utf8(content).is_err() {
            Encoding::Bytewise
        } else if content.starts_with(BYTE_ORDER_MARK.as_bytes()) {
            Encoding::Utf8WithByteOrderMark
        } else {
            Encoding::Utf8
        };
        let text = match encoding {
            Encoding::Bytewise => content.iter().copied().map(char::from).collect(),
            Encoding::Utf8 | Encoding::Utf8WithByteOrderMark => {
                files::decode(path, content.to_vec())?
            }
        };

        conflict::refuse_markers(path, &text)?;
        Ok(Self { path: path.to_owned(), text, encoding, exists: bytes.is_some() })
    }

    /// The file as it is on disk now.
    pub fn read(path: &Path) -> Result<Self> {
        Self::new(path, files::read_bytes(path, limits::FILE_BYTES)?.as_deref())
    }

    /// `None` if the file is to be absent.
    pub fn into_bytes(self) -> Option<Vec<u8>> {
        if !self.exists && self.text.is_empty() {
            return None;
        }
        Some(match self.encoding {
            Encoding::Utf8 => self.text.into_bytes(),
            Encoding::Utf8WithByteOrderMark => [BYTE_ORDER_MARK, &self.text].concat().into_bytes(),
            // What we add is ASCII, so every character fits.
            Encoding::Bytewise => self.text.chars().map(|character| character as u8).collect(),
        })
    }

    pub fn has_byte_order_mark(&self) -> bool {
        self.encoding == Encoding::Utf8WithByteOrderMark
    }

    /// The line ending of the file's first line, which added lines get too.
    pub fn newline(&self) -> &'static str {
        match self.text.split_once('\n') {
            Some((line, _)) if line.ends_with('\r') => "\r\n",
            _ => "\n",
        }
    }

    /// Replaces `range` with `text`, whose LF line endings are converted to the file's own.
    fn splice(&mut self, range: Range<usize>, text: &str) {
        let text = text.replace('\n', self.newline());
        self.text.replace_range(range, &text);
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |newline| newline + 1)
    }

    /// How many bytes stand before `offset` on its line.
    fn column(&self, offset: usize) -> usize {
        offset - self.line_start(offset)
    }

    /// The offset at which the line that holds `offset` ends, before its line ending.
    fn line_end(&self, offset: usize) -> usize {
        let rest = &self.text[offset..];
        offset + rest.lines().next().map_or(0, str::len)
    }

    fn indentation_at(&self, offset: usize) -> &str {
        let line = &self.text[self.line_start(offset)..];
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    pub fn problem_at(&self, offset: usize, cause: impl Into<String>, next_step: &str) -> Problem {
        let line = self.text[..offset].matches('\n').count() + 1;
        let column = self.text[self.line_start(offset)..offset].chars().count() + 1;
        Problem::in_file(&self.path, cause, next_step).at(line, column)
    }
}

/// `text` without the one line ending that it may end in.
pub fn strip_newline(text: &str) -> &str {
    text.strip_suffix("\r\n").or_else(|| text.strip_suffix('\n')).unwrap_or(text)
}

/// The length of the line ending that `text` may start with.
fn leading_newline(text: &str) -> usize {
    ["\r\n", "\n"].into_iter().find(|ending| text.starts_with(ending)).map_or(0, str::len)
}

#[cfg(test)]
pub fn document(text: &str) -> Document {
    Document::new(Path::new("file"), Some(text.as_bytes())).unwrap()
}
