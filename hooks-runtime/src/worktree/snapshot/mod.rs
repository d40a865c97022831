//! The content of every file in a checkout that git does not ignore, at one moment.
//!
//! It answers both "what did this turn change?" and "is this receipt fresh?". `git status` would not do, because it
//! compares whole seconds and trusts flags such as `assume-unchanged`.
//!
//! Git's index already names the content of each tracked file, together with the file's times. Where
//! those still match to the nanosecond, the file is not read. Only the others are hashed, and nothing
//! is written to the index or to the object store.

mod change;
mod git_files;
mod hashes;
mod listing;
mod naming;

use std::cmp::Ordering;
use std::collections::HashSet;
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use crate::base::environment::Environment;
use crate::base::problem::Result;
use crate::base::text;
use crate::project::Project;
use change::UNKNOWN_CONTENT;
use listing::Listed;

pub use change::{Change, Version};
pub use hashes::CACHE_FILE;
pub use naming::Naming;

/// One record for each file, in the order of their names. A record is the name, a tab, the letter
/// of its [`Tracking`], its content and a NUL. One text costs a large repository far less time and
/// memory than a list of values would.
#[derive(Debug, Clone, Default)]
pub struct Snapshot {
    text: String,
    /// The topmost folders that hold no tracked file. Only these can be or hold an empty one. They are not
    /// part of the text.
    untracked_folders: Vec<PathBuf>,
}

/// What the repository that holds a file knows of it. That may be a submodule.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tracking {
    /// The index has this very content, so git can give it back later.
    Stored,
    Modified,
    Untracked,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct File<'a> {
    /// Relative to the project's root, with `/`. In a larger repository it can begin with `../`.
    pub name: &'a str,
    /// The hash, a colon, the size, and marks for a link or an executable.
    pub content: &'a str,
    pub tracking: Tracking,
}

impl Tracking {
    fn letter(self) -> &'static str {
        match self {
            Self::Stored => "s",
            Self::Modified => "m",
            Self::Untracked => "u",
        }
    }

    fn of_letter(letter: u8) -> Option<Self> {
        match letter {
            b's' => Some(Self::Stored),
            b'm' => Some(Self::Modified),
            b'u' => Some(Self::Untracked),
            _ => None,
        }
    }
}

/// Each record in `text`, with the NUL that ends it.
fn records(text: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    memchr::memchr_iter(0, text.as_bytes()).map(move |end| {
        let record = &text[start..=end];
        start = end + 1;
        record
    })
}

/// The record of a file that git is taken to have.
fn stored_record(name: &str, content: &str) -> String {
    format!("{name}\t{}{content}\0", Tracking::Stored.letter())
}

pub fn hash_in(content: &str) -> &str {
    content.split_once(':').map_or(content, |(hash, _)| hash)
}

fn size_in(content: &str) -> Option<u64> {
    let (_hash, size_and_marks) = content.split_once(':')?;
    size_and_marks.trim_end_matches(['x', 'l']).parse().ok()
}

impl<'a> File<'a> {
    /// `record` ends with its NUL.
    pub fn of(record: &'a str) -> Option<Self> {
        let tab = memchr::memrchr(b'\t', record.as_bytes())?;
        let tracking = Tracking::of_letter(*record.as_bytes().get(tab + 1)?)?;
        Some(Self {
            name: &record[..tab],
            content: record.get(tab + 2..record.len() - 1)?,
            tracking,
        })
    }

    /// In a repository, this is the id of the file's blob.
    pub fn hash(&self) -> &'a str {
        hash_in(self.content)
    }

    /// It is `None` if the content is unknown.
    pub fn size(&self) -> Option<u64> {
        size_in(self.content)
    }

    pub fn is_link(&self) -> bool {
        self.content.ends_with('l')
    }
}

impl Snapshot {
    pub fn take(environment: &Environment, project: &Project) -> Result<Self> {
        let Listed { records, untracked_folders } = listing::list(environment, project)?;
        Ok(Self { untracked_folders, ..Self::sorted(&records) })
    }

    pub fn untracked_folders(&self) -> &[PathBuf] {
        &self.untracked_folders
    }

    fn sorted(texts: &[String]) -> Self {
        let mut named: Vec<_> = texts
            .iter()
            .flat_map(|text| records(text))
            .filter_map(|record| Some((File::of(record)?.name, record)))
            .collect();
        named.sort_by_key(|(name, _)| *name);
        let mut text = String::with_capacity(texts.iter().map(String::len).sum());
        text.extend(named.into_iter().map(|(_, record)| record));
        Self { text, untracked_folders: Vec::new() }
    }

    /// A snapshot that differs from any real one in the files `names`.
    pub fn with_unknown_content(&self, names: &HashSet<&str>) -> Self {
        let kept = records(&self.text)
            .filter(|record| File::of(record).is_some_and(|file| !names.contains(file.name)))
            .collect();
        let unknown = names.iter().map(|name| stored_record(name, UNKNOWN_CONTENT)).collect();
        Self::sorted(&[kept, unknown])
    }

    /// The files as they would be without `changes`.
    pub fn without(&self, changes: &[Change]) -> Self {
        let names: HashSet<_> = changes.iter().map(|change| change.name.as_str()).collect();
        let kept = self.files().filter(|file| !names.contains(file.name));
        let earlier = changes.iter().filter_map(|change| {
            Some((change.name.as_str(), change.before.as_ref()?.content.as_str()))
        });
        Self::of_contents(kept.map(|file| (file.name, file.content)).chain(earlier))
    }

    /// The files with these names and contents, which are taken to be in git.
    pub fn of_contents<'a>(files: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let text = files.map(|(name, content)| stored_record(name, content)).collect();
        Self::sorted(&[text])
    }

    /// The snapshot that [`Self::as_text`] gave.
    pub fn from_text(text: String) -> Self {
        Self { text, untracked_folders: Vec::new() }
    }

    pub fn as_text(&self) -> &str {
        &self.text
    }

    pub fn files(&self) -> impl Iterator<Item = File<'_>> {
        records(&self.text).filter_map(File::of)
    }

    /// A digest of the names and contents of the chosen files. It is empty if no file is chosen.
    pub fn fingerprint(&self, is_chosen: impl Fn(&str) -> bool) -> String {
        let mut chosen = self.files().filter(|file| is_chosen(file.name)).peekable();
        if chosen.peek().is_none() {
            return String::new();
        }

        let mut digest = Sha256::new();
        for file in chosen {
            digest.update(file.name);
            digest.update("\0");
            digest.update(file.content);
            digest.update("\0");
        }
        text::hex(&digest.finalize())
    }

    pub fn changes_since(&self, earlier: &Self) -> Vec<Change> {
        let mut old = earlier.files().peekable();
        let mut new = self.files().peekable();
        let mut changes = Vec::new();
        loop {
            let (name, order) = match (old.peek(), new.peek()) {
                (Some(old), Some(new)) => (old.name.min(new.name), old.name.cmp(new.name)),
                (Some(old), None) => (old.name, Ordering::Less),
                (None, Some(new)) => (new.name, Ordering::Greater),
                (None, None) => return changes,
            };
            let before = if order.is_le() { old.next() } else { None };
            let after = if order.is_ge() { new.next() } else { None };
            if before.map(|file| file.content) != after.map(|file| file.content) {
                changes.push(Change {
                    name: name.to_owned(),
                    before: before.map(Version::from),
                    after: after.map(Version::from),
                });
            }
        }
    }

    /// Each word of `files` is a name, `=`, the letter of a tracking and a content, as in `a.rs=s1`.
    #[cfg(test)]
    pub fn of_words(files: &str) -> Self {
        let text = files.split_whitespace().map(|word| word.replace('=', "\t") + "\0").collect();
        Self::sorted(&[text])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_and_contents_count() {
        let before = Snapshot::of_words("b=s1 a=m1 a.b=u1 c=s1");
        for (after, changed) in [
            ("a=s1 a.b=s1 b=s1 c=s1", ""),
            ("a=m2 a.b=u1 b=s1 c=s1", "a"),
            ("a=m1 b=s1 c=s1 d=u1", "a.b d"),
            ("", "a a.b b c"),
        ] {
            let after = Snapshot::of_words(after);
            let names: Vec<_> =
                after.changes_since(&before).into_iter().map(|change| change.name).collect();
            assert_eq!(names.join(" "), changed);
            let is_same = before.fingerprint(|_| true) == after.fingerprint(|_| true);
            assert_eq!(is_same, changed.is_empty());
        }
    }
}
