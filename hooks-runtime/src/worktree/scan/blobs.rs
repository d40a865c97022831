//! Scans the versions of files that git has stored, each once and as a stream.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, Read};

use super::filters;
use super::scanner::{Hit, Scanner};
use crate::base::problem::Result;
use crate::base::process::RunFailure;
use crate::base::{checkout, git};
use crate::worktree::Worktree;

/// Git maps a whole blob into memory to read it.
const MOST_BLOB_BYTES: u64 = 64 * 1024 * 1024;

/// The blobs of one repository. Its files go by their names in it.
pub struct Blobs<'a> {
    worktree: &'a Worktree<'a>,
    scanner: &'a Scanner<'a>,
    /// What makes such a name relative to the project, as the scanner needs it.
    prefix: &'a str,
    filters: HashMap<String, String>,
    hits: HashMap<String, Vec<Hit>>,
}

impl<'a> Blobs<'a> {
    pub fn new(worktree: &'a Worktree<'a>, scanner: &'a Scanner<'a>, prefix: &'a str) -> Self {
        Self { worktree, scanner, prefix, filters: HashMap::new(), hits: HashMap::new() }
    }

    /// From now on, the blobs of these files are read as they would be checked out. If git cannot tell their
    /// filters, as outside a repository, an old line may be taken for a new one, and never the reverse.
    pub fn undo_filters_of(&mut self, names: &HashSet<&str>) {
        if let Ok(filters) = filters::of(self.worktree, names.iter().copied()) {
            self.filters = filters;
        }
    }

    /// A blob that was not read, or that git does not have, has no hits.
    pub fn hits(&self, id: &str) -> &[Hit] {
        self.hits.get(id).map_or(&[], Vec::as_slice)
    }

    /// Each item is a file's name and a blob's id.
    pub fn read<'b>(
        &mut self,
        wanted: impl Iterator<Item = (&'b str, &'b str)>,
    ) -> Result<(), RunFailure> {
        let mut names = HashMap::new();
        for (name, id) in wanted {
            if self.hits.contains_key(id) {
                continue;
            }
            let in_project = format!("{}{name}", self.prefix);
            let checked_out = self.filters.get(name).and_then(|filter| {
                let scan = |content: &mut dyn BufRead| self.scanner.stream(&in_project, content);
                filters::read_checked_out(self.worktree, name, filter, id, scan)
            });
            match checked_out {
                Some(hits) => drop(self.hits.insert(id.to_owned(), hits)),
                None => drop(names.insert(id, in_project)),
            }
        }
        if names.is_empty() || checkout::root(&self.worktree.project.root).is_none() {
            return Ok(());
        }
        let (environment, root) = (self.worktree.environment, &self.worktree.project.root);
        let asked: String = names.keys().map(|id| format!("{id}\n")).collect();
        let sizes = git::answer(environment, root, &["cat-file", "--batch-check"], asked)?;
        let asked: String =
            sizes.lines().filter_map(blob_in).map(|(id, _)| format!("{id}\n")).collect();
        git::stream(environment, root, &["cat-file", "--batch"], asked, |output| {
            let mut header = String::new();
            while output.read_line(&mut header)? > 0 {
                let (id, size) = blob_in(header.trim_end()).ok_or(io::ErrorKind::InvalidData)?;
                // A line break follows each blob.
                let mut content = (&mut *output).take(size + 1);
                let hits = self
                    .scanner
                    .stream(names.get(id).ok_or(io::ErrorKind::InvalidData)?, &mut content)?;
                self.hits.insert(id.to_owned(), hits);
                io::copy(&mut content, &mut io::sink())?;
                header.clear();
            }
            Ok(())
        })
    }
}

/// The id and the size in a line such as `ID blob SIZE`.
fn blob_in(line: &str) -> Option<(&str, u64)> {
    let (id, size) = line.split_once(" blob ")?;
    Some((id, size.parse().ok().filter(|size| *size <= MOST_BLOB_BYTES)?))
}
