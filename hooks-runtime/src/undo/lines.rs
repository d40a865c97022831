//! Tells whether some uncommitted work is still in a file.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::paths::look_at;
use super::repository::Repository;
use super::store::Store;
use super::store::point::Content;
use crate::base::limits::COPIED_FILE_BYTES;
use crate::base::problem::Result;
use crate::base::{files, names, text};

/// One content of a file.
#[derive(Debug, Clone, Default)]
pub struct Lines {
    pub digest: String,
    /// How often each line that says something occurs, by its key. A file that is not text is one line.
    counts: HashMap<u64, u32>,
    /// Its size, if its last line has no end. Text that is appended then joins that line.
    open_ended: Option<u64>,
}

/// What a content has that git's version of its file lacks.
#[derive(Debug)]
pub struct Uncommitted {
    whole: Lines,
    committed: Option<Lines>,
    /// The keys of the lines that occur more often than in git's version.
    added: Vec<u64>,
}

impl Lines {
    pub fn of(bytes: &[u8]) -> Self {
        let mut counts = HashMap::new();
        if bytes.contains(&0) {
            counts.insert(key_of(bytes), 1);
        } else {
            // A bracket alone is in every file. A formatter changes spaces and quotes, and loses nothing.
            let mut plain = Vec::new();
            for line in bytes.split(|byte| *byte == b'\n') {
                if line.iter().any(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()) {
                    plain.clear();
                    plain.extend(
                        line.iter()
                            .filter(|byte| !byte.is_ascii_whitespace() && !b"'\"".contains(byte)),
                    );
                    *counts.entry(key_of(&plain)).or_default() += 1;
                }
            }
        }
        let open_ended =
            bytes.last().is_some_and(|last| *last != b'\n').then_some(bytes.len() as u64);
        Self { digest: text::sha256_hex(bytes), counts, open_ended }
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

    fn count(&self, key: u64) -> u32 {
        self.counts.get(&key).copied().unwrap_or(0)
    }

    pub fn has(&self, key: u64) -> bool {
        self.count(key) > 0
    }

    /// The keys of the lines that occur more often here than in `earlier`.
    pub fn added_since<'a>(&'a self, earlier: Option<&'a Self>) -> impl Iterator<Item = u64> {
        let keys = self.counts.keys().copied();
        keys.filter(move |key| self.count(*key) > earlier.map_or(0, |earlier| earlier.count(*key)))
    }
}

fn key_of(bytes: &[u8]) -> u64 {
    Sha256::digest(bytes)
        .iter()
        .take(size_of::<u64>())
        .fold(0, |key, byte| key << 8 | u64::from(*byte))
}

impl Uncommitted {
    /// `None` if git has this very content.
    pub fn of(whole: Lines, committed: Option<Lines>) -> Option<Self> {
        if committed.as_ref().is_some_and(|committed| committed.digest == whole.digest) {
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
            Some(committed) if committed.counts == self.whole.counts => {
                later.digest != committed.digest
            }
            Some(committed) => later.counts != committed.counts,
            None => true,
        }
    }

    /// Whether the file at `path` is this content with more appended to its last line.
    pub fn is_continued_at(&self, path: &Path) -> bool {
        let Some(size) = self.whole.open_ended.filter(|_| !self.added.is_empty()) else {
            return false;
        };
        let start = files::open_to_read(path).and_then(|file| Lines::read(&mut file.take(size)));
        start.is_ok_and(|start| start.digest == self.whole.digest)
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

    /// Likewise, for the lines that other files have gained.
    pub fn is_mostly_among(&self, gained: &HashSet<u64>) -> bool {
        let keys: Vec<_> = if self.added.is_empty() {
            self.whole.counts.keys().collect()
        } else {
            self.added.iter().collect()
        };
        !keys.is_empty() && 2 * keys.iter().filter(|key| gained.contains(key)).count() >= keys.len()
    }

    fn count_in(&self, other: &Lines) -> usize {
        let kept = self.added.iter().filter(|key| other.count(**key) > self.committed_count(**key));
        kept.count()
    }

    fn committed_count(&self, key: u64) -> u32 {
        self.committed.as_ref().map_or(0, |committed| committed.count(key))
    }

    /// The keys of up to `count` lines that git's version has nowhere.
    pub fn telling_lines(&self, count: usize) -> Vec<u64> {
        let mut keys = self.added.clone();
        keys.retain(|key| self.committed_count(*key) == 0);
        keys.sort_unstable();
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
    fn what_git_has_is_no_work() {
        assert!(Uncommitted::of(lines("a|b"), Some(lines("a|b"))).is_none());
    }
}
