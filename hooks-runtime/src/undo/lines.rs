//! Tells whether some uncommitted work is still in a file.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use memchr::memmem;
use sha2::{Digest, Sha256};

use super::paths::look_at;
use super::repository::Repository;
use super::store::Store;
use super::store::point::Content;
use crate::base::limits::COPIED_FILE_BYTES;
use crate::base::problem::Result;
use crate::base::{files, names, text};

/// What a formatter adds or takes away when it wraps a line.
const LAYOUT: &[u8] = b"'\",;()\\";
/// A shorter text is found in other lines by chance.
const SHORTEST_SOUGHT: usize = 8;
const MOST_SOUGHT: usize = 20;

/// One content of a file.
#[derive(Debug, Clone, Default)]
pub struct Lines {
    pub digest: String,
    /// The key of each line that says something, in the order of the keys. A file that is not text is one line.
    keys: Rc<[u64]>,
    has_conflict_markers: bool,
}

/// What a content has that git's version of its file lacks.
#[derive(Debug)]
pub struct Uncommitted {
    whole: Lines,
    committed: Option<Lines>,
    /// The keys of the lines that occur more often than in git's version, in order.
    added: Vec<u64>,
}

impl Lines {
    pub fn of(bytes: &[u8]) -> Self {
        let mut keys = if bytes.contains(&0) {
            vec![key_of(bytes)]
        } else {
            telling_lines(bytes).map(|line| key_of(&line)).collect()
        };
        keys.sort_unstable();
        let has_conflict_markers = [b"<<<<<<< ", b">>>>>>> "].iter().all(|marker| {
            memmem::find_iter(bytes, marker).any(|at| at == 0 || bytes[at - 1] == b'\n')
        });
        Self { digest: text::sha256_hex(bytes), keys: keys.into(), has_conflict_markers }
    }

    pub fn read(source: &mut dyn Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        source.take(COPIED_FILE_BYTES).read_to_end(&mut bytes)?;
        Ok(Self::of(&bytes))
    }

    /// `None` if there is no file that can be read. As in git, a link holds its target.
    pub fn at(path: &Path) -> Option<Self> {
        if look_at(path).ok()??.is_symlink() {
            return Some(Self::of(names::from_path(&path.read_link().ok()?).as_bytes()));
        }
        Self::read(&mut files::open_to_read(path).ok()?).ok()
    }

    /// `None` if the store keeps no bytes for `content`.
    pub fn of_copy(store: &Store, content: &Content) -> Result<Option<Self>> {
        match content {
            Content::Link { target } => Ok(Some(Self::of(target.as_bytes()))),
            Content::Copied { sha256, .. } => {
                let mut bytes = Vec::new();
                store.read_copy(sha256, &mut bytes)?;
                Ok(Some(Self::of(&bytes)))
            }
            _ => Ok(None),
        }
    }

    /// By the blobs' ids.
    pub fn of_blobs<'a>(
        repository: &Repository<'_>,
        ids: impl IntoIterator<Item = &'a str>,
    ) -> Result<HashMap<String, Self>> {
        let mut all = HashMap::new();
        repository.read_blobs(ids, |id, _, source| {
            all.insert(id.to_owned(), Self::read(source)?);
            Ok(())
        })?;
        Ok(all)
    }

    /// The blob and the lines of each of `paths` that the commit of this name has.
    pub fn in_commit(
        repository: &Repository<'_>,
        commit: &str,
        paths: &[&Path],
    ) -> Result<HashMap<PathBuf, (String, Self)>> {
        let mut versions = HashMap::new();
        let Some(commit) = repository.commit_named(commit)? else { return Ok(versions) };
        let blobs = repository.blobs_in(&commit, paths)?;
        let lines = Self::of_blobs(
            repository,
            paths.iter().filter_map(|path| Some(blobs.get(*path)?.as_str())),
        )?;
        for (path, blob) in blobs {
            if let Some(lines) = lines.get(&blob) {
                versions.insert(path, (blob, lines.clone()));
            }
        }
        Ok(versions)
    }

    fn count(&self, key: u64) -> usize {
        self.keys.partition_point(|other| *other <= key)
            - self.keys.partition_point(|other| *other < key)
    }

    fn distinct_keys(&self) -> impl Iterator<Item = u64> {
        self.keys.chunk_by(u64::eq).map(|same| same[0])
    }

    pub fn has(&self, key: u64) -> bool {
        self.count(key) > 0
    }

    /// The keys of the lines that occur more often here than in `earlier`.
    pub fn added_since<'a>(&'a self, earlier: Option<&'a Self>) -> impl Iterator<Item = u64> {
        self.distinct_keys()
            .filter(move |key| self.count(*key) > earlier.map_or(0, |earlier| earlier.count(*key)))
    }
}

/// A bracket alone is in every file. A formatter changes spaces and quotes, and loses nothing.
fn telling_lines(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let lines = bytes.split(|byte| *byte == b'\n');
    let telling = lines
        .filter(|line| line.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()));
    telling.map(|line| without(line, b"'\""))
}

/// Also without white space.
fn without(bytes: &[u8], unwanted: &[u8]) -> Vec<u8> {
    bytes
        .iter()
        .copied()
        .filter(|byte| !byte.is_ascii_whitespace() && !unwanted.contains(byte))
        .collect()
}

fn key_of(bytes: &[u8]) -> u64 {
    Sha256::digest(bytes)
        .iter()
        .take(size_of::<u64>())
        .fold(0, |key, byte| key << 8 | u64::from(*byte))
}

impl Uncommitted {
    /// `None` if git has this very content, or has made it out of two versions that it has.
    pub fn of(whole: Lines, committed: Option<Lines>) -> Option<Self> {
        let is_conflict = whole.has_conflict_markers
            && committed.as_ref().is_some_and(|committed| !committed.has_conflict_markers);
        if is_conflict
            || committed.as_ref().is_some_and(|committed| committed.digest == whole.digest)
        {
            return None;
        }
        let added = whole.added_since(committed.as_ref()).collect();
        Some(Self { whole, committed, added })
    }

    pub fn digest(&self) -> &str {
        &self.whole.digest
    }

    /// Whether anything of it is left in `later`, a content of the same file. Work that adds no line, as when it only
    /// removes some, is left unless the file is back at git's version.
    pub fn is_left_in(&self, later: &Lines) -> bool {
        if !self.added.is_empty() {
            return self.count_in(later) > 0;
        }
        match &self.committed {
            Some(committed) if committed.keys == self.whole.keys => {
                later.digest != committed.digest
            }
            Some(committed) => later.keys != committed.keys,
            None => true,
        }
    }

    /// Whether one of its lines is still in `later`, though joined, wrapped or lengthened. `bytes` are its own.
    pub fn is_reflowed_in(&self, bytes: &[u8], later: &[u8]) -> bool {
        if self.added.is_empty() || !self.is_revised_in(&Lines::of(later)) {
            return false;
        }
        if later.starts_with(bytes) {
            return true;
        }
        let before = without(bytes, LAYOUT);
        let after = without(later, LAYOUT);
        let added =
            telling_lines(bytes).filter(|line| self.added.binary_search(&key_of(line)).is_ok());
        let mut sought = added
            .map(|line| without(&line, LAYOUT))
            .filter(|line| line.len() >= SHORTEST_SOUGHT)
            .take(MOST_SOUGHT);
        sought.any(|line| {
            memmem::find_iter(&after, &line).count() >= memmem::find_iter(&before, &line).count()
        })
    }

    /// Whether `later` has other uncommitted lines, and so was written anew and not just discarded.
    pub fn is_revised_in(&self, later: &Lines) -> bool {
        later.added_since(self.committed.as_ref()).next().is_some()
    }

    /// Whether `later` surely has some of it: a line that it adds, or the lack of one that it removes.
    pub fn has_lines_in(&self, later: &Lines) -> bool {
        match &self.committed {
            Some(committed) if self.added.is_empty() => committed
                .added_since(Some(&self.whole))
                .any(|key| later.count(key) < committed.count(key)),
            _ => self.count_in(later) > 0,
        }
    }

    /// Whether `other` has at least half of it, which a few common lines are not enough for.
    pub fn is_mostly_in(&self, other: &Lines) -> bool {
        if self.added.is_empty() {
            self.is_left_in(other)
        } else {
            2 * self.count_in(other) >= self.added.len()
        }
    }

    /// Likewise for one of git's versions, of which any number may differ from the file for other reasons.
    pub fn is_saved_in(&self, version: &Lines) -> bool {
        version.digest == self.whole.digest
            || if self.added.is_empty() {
                self.has_lines_in(version)
            } else {
                self.is_mostly_in(version)
            }
    }

    /// Whether over half of it is among the lines that other files have gained.
    pub fn is_mostly_among(&self, gained: &HashSet<u64>) -> bool {
        let keys = if self.added.is_empty() {
            self.whole.distinct_keys().collect()
        } else {
            self.added.clone()
        };
        2 * keys.iter().filter(|key| gained.contains(key)).count() > keys.len()
    }

    fn count_in(&self, other: &Lines) -> usize {
        let kept = self.added.iter().filter(|key| other.count(**key) > self.committed_count(**key));
        kept.count()
    }

    fn committed_count(&self, key: u64) -> usize {
        self.committed.as_ref().map_or(0, |committed| committed.count(key))
    }

    /// The keys of up to `count` lines that git's version has nowhere.
    pub fn sample(&self, count: usize) -> Vec<u64> {
        let mut keys = self.added.clone();
        keys.retain(|key| self.committed_count(*key) == 0);
        keys.truncate(count);
        keys
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(text: &str) -> Lines {
        Lines::of(text.replace('|', "\n").as_bytes())
    }

    #[test]
    fn work_is_left_while_one_of_its_lines_is() {
        for (committed, work, later, is_left) in [
            ("a|b", "a|x|y|b", "a|y|b", true),
            ("a|b", "a|x|y|b", "a|b|z", false),
            ("a", "a|f( 'x' )", "a|  f(\"x\")\r", true),
            ("a|}", "a|}|x|}", "a|}|y|}", false),
            ("a|b", "a|b|b", "a|b", false),
            ("a|b", "a|b|b", "b|a|b", true),
            ("a|b", "a", "a|b", false),
            ("a|b", "a", "a|c", true),
            ("a|b", "a|  b", "a|b", false),
            ("a|b", "a|  b", "a|  b|c", true),
            ("\0a", "\0a|b", "\0c|b", false),
        ] {
            let uncommitted = Uncommitted::of(lines(work), Some(lines(committed))).unwrap();
            assert_eq!(
                uncommitted.is_left_in(&lines(later)),
                is_left,
                "{work} over {committed}, then {later}"
            );
        }
    }

    #[test]
    fn a_line_that_is_wrapped_or_lengthened_is_still_there() {
        for (work, later, is_there) in [
            ("a|let total = sum(x, y)", "a|let total = sum(|  x,|  y,|);", true),
            ("a|my notes", "a|my notes, and more", true),
            ("a|x", "a|xy", true),
            ("a|let total = x + y", "a|let total = x - y", false),
            ("a|x|", "a|max|", false),
        ] {
            let uncommitted = Uncommitted::of(lines(work), Some(lines("a"))).unwrap();
            let found = uncommitted.is_reflowed_in(
                work.replace('|', "\n").as_bytes(),
                later.replace('|', "\n").as_bytes(),
            );
            assert_eq!(found, is_there, "{work}, then {later}");
        }
    }

    #[test]
    fn what_git_has_is_no_work() {
        assert!(Uncommitted::of(lines("a|b"), Some(lines("a|b"))).is_none());
        assert!(
            Uncommitted::of(lines("<<<<<<< ours|a|=======|b|>>>>>>> theirs"), Some(lines("a")))
                .is_none()
        );
    }
}
