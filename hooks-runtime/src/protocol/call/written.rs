//! The files that a call writes, and the lines that it adds to each.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::files::{Lookup, NamedFile, Site};
use crate::base::files;
use crate::base::problem::Result;
use crate::patterns::limits::{Limit, MOST_FILES, TEXT_BYTES};
use crate::patterns::lines::LinePattern;
use crate::patterns::patch;
use crate::protocol::event::Added;
use crate::shell::{Access, FileUse};

pub struct Written<'a> {
    pub file: NamedFile,
    /// The path is a folder, which is deleted or moved with all that it holds.
    pub removes_folder: bool,
    change: Change<'a>,
    /// It is `None` for any change but a replacement whose place in the file is known.
    replaced_lines: OnceCell<Result<Option<ReplacedLines>, Limit>>,
}

enum Change<'a> {
    ByTool(Added<'a>),
    ByShell(Access),
}

/// The whole lines that a replacement touches, since it may begin or end within one.
struct ReplacedLines {
    before: String,
    after: String,
}

impl Site<'_> {
    pub(super) fn written_by_tool<'a>(&self, path: &Path, added: &Added<'a>) -> Written<'a> {
        let file = self.file(path, None);
        let removes_folder = *added == Added::Unknown && file.real.is_dir();
        Written::new(file, removes_folder, Change::ByTool(added.clone()))
    }

    pub(super) fn written_by_shell(&self, uses: &[FileUse]) -> Lookup<Written<'static>> {
        let Lookup { found: named, mut limit } = self.named_by_shell(uses);
        let mut received = HashMap::<PathBuf, NamedFile>::new();
        let mut files = Vec::new();
        for (mut file, used) in named {
            let mut removes_folder = false;
            match &used.access {
                Access::Receive(name) if used.path.ends_with('/') || file.real.is_dir() => {
                    if received.len() > MOST_FILES {
                        limit = Some(Limit::Files);
                        continue;
                    }
                    let known = received.entry(file.given.join(name));
                    let inside = known.or_insert_with_key(|path| self.file(path, None));
                    file = NamedFile { command: file.command, ..inside.clone() };
                }
                // Removing a link leaves its target alone.
                Access::Remove if file.given.is_symlink() => file.real = file.given.clone(),
                Access::Remove => removes_folder = !file.real.is_file(),
                _ => {}
            }
            files.push(Written::new(file, removes_folder, Change::ByShell(used.access.clone())));
        }
        Lookup { found: files, limit }
    }
}

impl<'a> Written<'a> {
    fn new(file: NamedFile, removes_folder: bool, change: Change<'a>) -> Self {
        Self { file, removes_folder, change, replaced_lines: OnceCell::new() }
    }

    /// As much of the text that goes into the file as the call shows.
    pub fn added(&self) -> Cow<'_, str> {
        match &self.change {
            Change::ByTool(Added::Text(new) | Added::Replacement { new, .. }) => (*new).into(),
            Change::ByTool(Added::Hunks(hunks)) => patch::added_text(hunks).into(),
            Change::ByShell(Access::Replace(text) | Access::Add(text)) => (**text).into(),
            _ => "".into(),
        }
    }

    /// The lines that hold the added text, as they will stand in the file.
    pub fn new_lines(&self) -> Result<Cow<'_, str>, Limit> {
        match self.replaced_lines()? {
            Some(lines) => Ok(lines.after.as_str().into()),
            None => Ok(self.added()),
        }
    }

    /// The first line that the call adds and one of `patterns` matches.
    pub fn first_line_matching(&self, patterns: &[LinePattern]) -> Result<Option<String>, Limit> {
        let new = self.new_lines()?;
        for pattern in patterns {
            if let Some(line) = pattern.first_added(&new, || self.old_lines())? {
                return Ok(Some(line.to_owned()));
            }
        }
        Ok(None)
    }

    /// The lines whose place the new ones take. Of a file that cannot be read, every line is new.
    fn old_lines(&self) -> String {
        if let Ok(Some(lines)) = self.replaced_lines() {
            return lines.before.clone();
        }
        match &self.change {
            Change::ByTool(Added::Replacement { old, .. }) => (*old).to_owned(),
            Change::ByTool(Added::Hunks(hunks)) => patch::removed_text(hunks),
            Change::ByTool(Added::Text(_)) | Change::ByShell(Access::Replace(_)) => {
                text_of(&self.file.real).unwrap_or_default()
            }
            _ => String::new(),
        }
    }

    fn replaced_lines(&self) -> Result<Option<&ReplacedLines>, Limit> {
        match self.replaced_lines.get_or_init(|| self.find_replaced_lines()) {
            Ok(lines) => Ok(lines.as_ref()),
            Err(limit) => Err(*limit),
        }
    }

    fn find_replaced_lines(&self) -> Result<Option<ReplacedLines>, Limit> {
        let Change::ByTool(Added::Replacement { old, new }) = self.change else { return Ok(None) };
        if old.is_empty() {
            return Ok(None);
        }
        match text_of(&self.file.real) {
            Some(text) => ReplacedLines::of(&text, &old.replace("\r\n", "\n"), new),
            None if is_too_large(&self.file.real) => Err(Limit::TextSize),
            None => Ok(None),
        }
    }
}

impl ReplacedLines {
    /// Where `old` occurs several times, a client replaces it everywhere or refuses the edit.
    fn of(text: &str, old: &str, new: &str) -> Result<Option<Self>, Limit> {
        let mut before = String::new();
        let mut taken_until = 0;
        let mut count = 0_u64;
        for (start, _) in text.match_indices(old) {
            count += 1;
            let end = start + old.len();
            if end < taken_until {
                continue;
            }
            // There is no gap if this occurrence begins in the lines that are already taken.
            let gap = text.get(taken_until..start).unwrap_or("");
            let line_start = taken_until + gap.rfind('\n').map_or(0, |at| at + 1);
            taken_until = text[end..].find('\n').map_or(text.len(), |at| end + at + 1);
            before.push_str(&text[line_start..taken_until]);
        }

        if count == 0 {
            return Ok(None);
        }
        if count.saturating_mul(new.len() as u64) > TEXT_BYTES {
            return Err(Limit::TextSize);
        }
        Ok(Some(Self { after: before.replace(old, new), before }))
    }
}

/// As an edit tool sees it: in any encoding, and with `\n` at the end of each line. It is `None`
/// for a file that is absent, too large or unreadable.
fn text_of(path: &Path) -> Option<String> {
    let Ok(Some(bytes)) = files::read_bytes(path, TEXT_BYTES) else { return None };
    let text = match files::utf16_units(&bytes) {
        Some(units) => String::from_utf16_lossy(&units),
        None => String::from_utf8_lossy(&bytes).into_owned(),
    };
    let text = if text.contains('\r') { text.replace("\r\n", "\n") } else { text };
    Some(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}

fn is_too_large(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.len() > TEXT_BYTES)
}
