//! Scans the versions of files that git has stored, each once and as a stream.

use std::collections::HashMap;
use std::io::{self, Read};

use super::scanner::{Hit, Scanner};
use crate::base::git;
use crate::base::process::RunFailure;
use crate::checks::Runner;

/// Git maps a whole blob into memory to read it.
const MOST_BLOB_BYTES: u64 = 64 * 1024 * 1024;

pub struct Blobs<'a> {
    runner: &'a Runner<'a>,
    scanner: &'a Scanner,
    hits: HashMap<String, Vec<Hit>>,
}

impl<'a> Blobs<'a> {
    pub fn new(runner: &'a Runner<'a>, scanner: &'a Scanner) -> Self {
        Self { runner, scanner, hits: HashMap::new() }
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
        let unread = wanted.filter(|(_, id)| !self.hits.contains_key(*id));
        let names: HashMap<_, _> = unread.map(|(name, id)| (id, name)).collect();
        if names.is_empty() {
            return Ok(());
        }
        let (environment, root) = (self.runner.environment, &self.runner.project.root);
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
                let hits = self.scanner.stream(names.get(id).unwrap_or(&""), &mut content)?;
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
