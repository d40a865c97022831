//! Scans the versions of files that git has stored, each once and as a stream.

use std::collections::{HashMap, HashSet};
use std::io;

use super::filters;
use super::scanner::{Hit, Scanner};
use crate::base::git;
use crate::base::problem::Result;
use crate::base::process::RunFailure;
use crate::worktree::Worktree;
use crate::worktree::history::one_on_each_line;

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

    /// Spares the reading of a blob whose content was scanned as a file, and had no hits.
    pub fn note_clean(&mut self, id: &str) {
        self.hits.insert(id.to_owned(), Vec::new());
    }

    /// Each item is a file's name and a blob's id.
    pub fn read<'b>(
        &mut self,
        wanted: impl Iterator<Item = (&'b str, &'b str)>,
    ) -> Result<(), RunFailure> {
        let mut unfiltered = HashMap::new();
        for (name, id) in wanted {
            if self.hits.contains_key(id) {
                continue;
            }
            let in_project = format!("{}{name}", self.prefix);
            if let Some(hits) = self.scan_checked_out(name, &in_project, id) {
                self.hits.insert(id.to_owned(), hits);
            } else {
                unfiltered.insert(id, in_project);
            }
        }

        if unfiltered.is_empty() || !self.worktree.is_in_git() {
            return Ok(());
        }
        self.scan_as_stored(&unfiltered)
    }

    /// `None` if the file has no filter, or if that cannot be undone.
    fn scan_checked_out(&self, name: &str, in_project: &str, id: &str) -> Option<Vec<Hit>> {
        let filter = self.filters.get(name)?;
        filters::read_checked_out(self.worktree, name, filter, id, |content| {
            self.scanner.stream(in_project, content)
        })
    }

    /// `names` has the name in the project for each blob's id.
    fn scan_as_stored(&mut self, names: &HashMap<&str, String>) -> Result<(), RunFailure> {
        let worktree = self.worktree;
        let sizes =
            worktree.ask_git(&["cat-file", "--batch-check"], one_on_each_line(names.keys()))?;
        let readable = one_on_each_line(sizes.lines().filter_map(readable_blob_in));

        git::blobs::read(
            worktree.environment,
            &worktree.project.root,
            readable,
            |id, _, content| {
                let name = names.get(id).ok_or(io::ErrorKind::InvalidData)?;
                self.hits.insert(id.to_owned(), self.scanner.stream(name, content)?);
                Ok(())
            },
        )
    }
}

/// The id in a line such as `ID blob SIZE`, unless the blob is too large to read.
fn readable_blob_in(line: &str) -> Option<&str> {
    let (id, size) = line.split_once(" blob ")?;
    (size.parse::<u64>().ok()? <= MOST_BLOB_BYTES).then_some(id)
}
