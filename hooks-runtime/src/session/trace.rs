//! The trace: one row for each tool call that ended, with none of the call's own text.

use std::fmt::Write;
use std::time::SystemTime;

use super::{Session, log};
use crate::base::problem::Result;
use crate::base::{files, text};

pub const FILE: &str = "trace.tsv";
/// About 7,000 rows fit. As with a log, one full file is kept beside the one that is being written.
const ROTATE_BYTES: u64 = 256 * 1024;
const NAME_CHARS: usize = 64;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Row {
    /// In microseconds since the Unix epoch.
    pub at: i64,
    pub tool: String,
    /// That of the call's file, in lower case. It is empty if there is none, and so is `folder`.
    pub extension: String,
    /// The top folder of the project that holds the call's file.
    pub folder: String,
    pub run: Run,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Run {
    Nothing,
    Command,
    Tests,
}

#[derive(Debug, Default)]
pub struct Trace {
    /// Oldest first.
    pub rows: Vec<Row>,
    pub damaged_rows: usize,
    /// The trace has been full, so its oldest rows may be gone.
    pub is_cut: bool,
}

impl Run {
    const ALL: [Self; 3] = [Self::Nothing, Self::Command, Self::Tests];

    fn word(self) -> &'static str {
        ["-", "shell", "test"][self as usize]
    }
}

impl Row {
    /// Every hook after a tool writes a line, and tabs cost it far less than JSON would.
    fn line(&self) -> String {
        let mut line = String::new();
        let _ = write!(line, "{}\t", self.at);
        for name in [&self.tool, &self.extension, &self.folder] {
            line.extend(text::head(name, NAME_CHARS).chars().filter(|it| !it.is_control()));
            line.push('\t');
        }
        line + self.run.word() + "\n"
    }

    fn in_line(line: &[u8]) -> Option<Self> {
        let mut fields = str::from_utf8(line).ok()?.split('\t');
        let at = fields.next()?.parse().ok()?;
        let mut name = || fields.next().map(text::printable);
        let (tool, extension, folder, word) = (name()?, name()?, name()?, name()?);
        let run = Run::ALL.into_iter().find(|run| run.word() == word)?;
        (!tool.is_empty()).then_some(Self { at, tool, extension, folder, run })
    }
}

impl Session {
    pub fn add_to_trace(&self, row: &Row) -> Result<()> {
        self.append_rotating(FILE, &row.line(), ROTATE_BYTES)
    }

    /// When the trace was last written. It is `None` for a session that has none.
    pub fn traced_until(&self) -> Option<SystemTime> {
        self.path(FILE).metadata().ok()?.modified().ok()
    }

    pub fn trace(&self) -> Result<Trace> {
        let mut trace = Trace::default();
        for name in [&log::previous(FILE), FILE] {
            let Some(bytes) = files::read_bytes(&self.path(name), 4 * ROTATE_BYTES)? else {
                continue;
            };
            trace.is_cut |= name != FILE;
            for line in bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
                match Row::in_line(line) {
                    Some(row) => trace.rows.push(row),
                    None => trace.damaged_rows += 1,
                }
            }
        }
        Ok(trace)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_can_add_a_field_or_a_row() {
        let row = |tool: &str, folder: &str| Row {
            at: 7,
            tool: tool.into(),
            extension: "rs".into(),
            folder: folder.into(),
            run: Run::Tests,
        };
        let line = row("a\tb\n1\tc", &"é".repeat(500)).line();
        assert_eq!(Row::in_line(line.trim_end().as_bytes()), Some(row("ab1c", &"é".repeat(64))));
    }

    #[test]
    fn a_row_that_is_cut_short_or_garbled_is_none() {
        for line in [
            &b"7\tRead\trs\tsrc"[..],
            b"7\tRead\trs\tsrc\tte",
            b"x\tRead\t\t\t-",
            b"7\t\t\t\t-",
            b"7\t\xff\t\t\t-",
        ] {
            assert_eq!(Row::in_line(line), None, "{line:?}");
        }
    }
}
