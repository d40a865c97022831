//! Reads git's index, whose format `git help gitformat-index` describes.
//!
//! No stable command prints the times that the index holds. An index that we do not fully understand
//! is not used at all, and then each file is hashed instead.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use crate::base::files::Stamp;
use crate::base::{checkout, clock, files};

const SIGNATURE: &[u8] = b"DIRC";
/// The index does not say whether its ids are from SHA-1 or from SHA-256.
const ID_SIZES: [usize; 2] = [20, 32];

/// Where each field of the header is.
mod header {
    pub const VERSION: usize = 4;
    pub const ENTRY_COUNT: usize = 8;
    pub const END: usize = 12;
}

/// Where each field of an entry is, from the entry's start. The flags and the name follow the id.
mod field {
    pub const CHANGED_AT: usize = 0;
    pub const MODIFIED_AT: usize = 8;
    pub const SIZE: usize = 36;
    pub const ID: usize = 40;
}

/// The bits of an entry's flags.
mod flag {
    /// Two more bytes of flags follow.
    pub const EXTENDED: u16 = 0x4000;
    /// The side of a merge conflict, or zero.
    pub const STAGE: u16 = 0x3000;
    /// All of these are set for a name that is too long for them.
    pub const NAME_LENGTH: u16 = 0x0fff;
}

pub struct Index {
    bytes: Vec<u8>,
    /// When the index was written, in nanoseconds since the Unix epoch.
    written_at: i128,
    layout: Layout,
}

#[derive(Default)]
struct Layout {
    id_size: usize,
    /// The names of all entries, end to end.
    names: Vec<u8>,
    entries: Vec<EntryPlace>,
    unmerged: Vec<Vec<u8>>,
}

struct EntryPlace {
    /// Where the entry begins in the index.
    start: usize,
    /// Where its name is in `Layout::names`.
    name: Range<usize>,
}

pub struct Entry<'a> {
    pub name: &'a [u8],
    pub id: &'a [u8],
    /// The fields before the id, which describe the file as git last saw it.
    fields: &'a [u8],
    written_at: i128,
}

/// Whether a merge, a rebase or the like has left git with several versions of the file.
pub fn is_unmerged(path: &Path) -> bool {
    let path = files::canonical(path);
    let Some(root) = checkout::root(&path) else { return false };
    let Some(index) = Index::read(root) else { return false };
    index.layout.unmerged.iter().any(|name| root.join(&*String::from_utf8_lossy(name)) == path)
}

impl Index {
    /// The index of the checkout at `root`. It is `None` if that is absent, damaged, split or sparse.
    pub fn read(root: &Path) -> Option<Self> {
        let mut file = files::open_to_read(&checkout::git_dir(root).join("index")).ok()?;
        let written_at = Stamp::of(&file.metadata().ok()?).modified_at;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;

        let layout = ID_SIZES.into_iter().find_map(|id_size| Layout::of(&bytes, id_size))?;
        Some(Self { bytes, written_at, layout })
    }

    pub fn count(&self) -> usize {
        self.layout.entries.len()
    }

    pub fn entries(&self, positions: Range<usize>) -> impl Iterator<Item = Entry<'_>> {
        let Layout { id_size, names, entries, .. } = &self.layout;
        entries[positions].iter().map(move |place| {
            let (fields, rest) = self.bytes[place.start..].split_at(field::ID);
            Entry {
                name: &names[place.name.clone()],
                id: &rest[..*id_size],
                fields,
                written_at: self.written_at,
            }
        })
    }
}

impl Layout {
    fn of(bytes: &[u8], id_size: usize) -> Option<Self> {
        let version = number_at(bytes, header::VERSION)?;
        if !bytes.starts_with(SIGNATURE) || !(2..=4).contains(&version) {
            return None;
        }

        let mut layout = Self { id_size, ..Self::default() };
        let mut name = Vec::new();
        let mut start = header::END;
        for _ in 0..number_at(bytes, header::ENTRY_COUNT)? {
            let mut at = start + field::ID + id_size;
            let flags = u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?);
            at += if flags & flag::EXTENDED == 0 { 2 } else { 4 };

            // Version 4 keeps the start of the name before, and says how much of its end to drop.
            let dropped = if version == 4 { variable_number(bytes, &mut at)? } else { name.len() };
            name.truncate(name.len().checked_sub(dropped)?);
            let length = memchr::memchr(0, bytes.get(at..)?)?;
            name.extend_from_slice(&bytes[at..at + length]);
            let stated_length = usize::from(flags & flag::NAME_LENGTH);
            if name.is_empty() || name.len().min(flag::NAME_LENGTH.into()) != stated_length {
                return None;
            }
            layout.add(start, &name, flags);

            // Before version 4, each entry is padded.
            let size = at + length + 1 - start;
            start += if version == 4 { size } else { size.next_multiple_of(8) };
        }

        let checksum_start = skip_extensions(bytes, start, id_size)?;
        (checksum_start + id_size == bytes.len()).then_some(layout)
    }

    fn add(&mut self, start: usize, name: &[u8], flags: u16) {
        // A file with a merge conflict has an entry for each side.
        if self.entries.last().is_some_and(|last| self.names[last.name.clone()] == *name) {
            return;
        }
        let name_start = self.names.len();
        self.names.extend_from_slice(name);
        self.entries.push(EntryPlace { start, name: name_start..self.names.len() });
        if flags & flag::STAGE != 0 {
            self.unmerged.push(name.to_vec());
        }
    }
}

/// Returns where the extensions from `start` on end. Each has a name and a size, of four bytes each.
fn skip_extensions(bytes: &[u8], mut start: usize, checksum_size: usize) -> Option<usize> {
    while start + checksum_size < bytes.len() {
        // Only an extension whose name begins with a capital may be passed over.
        if !bytes[start].is_ascii_uppercase() {
            return None;
        }
        let size = number_at(bytes, start + 4)?;
        start = start.checked_add(8 + size as usize)?;
    }
    Some(start)
}

fn number_at(bytes: &[u8], at: usize) -> Option<u32> {
    bytes.get(at..)?.first_chunk().copied().map(u32::from_be_bytes)
}

/// Reads seconds and then nanoseconds, and gives the time in nanoseconds.
fn time_at(bytes: &[u8], at: usize) -> Option<i128> {
    Some(clock::nanoseconds(number_at(bytes, at)?, number_at(bytes, at + 4)?))
}

/// Reads a number that has seven bits in each byte, and moves `at` past it.
fn variable_number(bytes: &[u8], at: &mut usize) -> Option<usize> {
    let mut number = 0_usize;
    loop {
        let byte = *bytes.get(*at)?;
        *at += 1;
        number += usize::from(byte & 0x7f);
        if byte & 0x80 == 0 {
            return Some(number);
        }
        number = number.checked_add(1)?.checked_mul(0x80)?;
    }
}

impl Entry<'_> {
    /// Whether the file still is what git hashed. Git itself compares whole seconds, and can be told
    /// to compare less. A file as new as the index may have changed again within one tick of the clock.
    pub fn vouches_for(&self, file: &Stamp) -> bool {
        // The index keeps only the low half of a size.
        number_at(self.fields, field::SIZE) == Some(file.size as u32)
            && time_at(self.fields, field::MODIFIED_AT) == Some(file.modified_at)
            && (!cfg!(unix) || time_at(self.fields, field::CHANGED_AT) == Some(file.changed_at))
            && file.changed_at < self.written_at
    }
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::environment::Environment;
    use crate::base::{git, text};

    /// A repository with odd names and a file that is only meant to be added, after `more` commands.
    fn repository(init: &str, more: &str) -> (tempfile::TempDir, Environment) {
        let folder = tempfile::tempdir().unwrap();
        let path = Environment::of_process().get_os("PATH").unwrap().to_owned();
        let environment = Environment::default().with("PATH", path).with("HOME", folder.path());
        let long = "n".repeat(200);
        let script = format!(
            "git init -q {init}; mkdir -p a/{long}; echo 1 > a/{long}/1; echo 2 > a/z; echo 3 > 'é b'
             git add -A; git write-tree; echo 4 > later; git add -N later; {more}"
        );
        let mut shell = std::process::Command::new("sh");
        shell
            .args(["-ec", &script])
            .current_dir(&folder)
            .env_clear()
            .envs(environment.variables.clone());
        assert!(shell.output().unwrap().status.success());
        (folder, environment)
    }

    fn as_git_lists_it(entry: Entry) -> String {
        format!("100644 {} 0\t{}\0", text::hex(entry.id), str::from_utf8(entry.name).unwrap())
    }

    #[test]
    fn git_agrees_on_the_entries_of_each_kind_of_index() {
        for (init, more) in [
            ("", ""),
            ("", "git rm -q --cached later; git update-index --index-version 2"),
            ("", "git update-index --index-version 4"),
            ("--object-format=sha256", ""),
            ("--object-format=sha256", "git update-index --index-version 4"),
        ] {
            let (folder, environment) = repository(init, more);
            let index = Index::read(folder.path()).unwrap();
            let listed =
                git::answer(&environment, folder.path(), &["ls-files", "-zs"], "").unwrap();
            let read: String = index.entries(0..index.count()).map(as_git_lists_it).collect();
            assert_eq!(read, listed);
        }

        let (split, _) = repository("", "git update-index --split-index");
        assert!(Index::read(split.path()).is_none());
    }

    #[test]
    fn the_index_vouches_only_for_a_file_that_matches_to_the_nanosecond() {
        let (folder, _) = repository("", "");
        let index = Index::read(folder.path()).unwrap();
        let same = Stamp::of(&folder.path().join("a/z").metadata().unwrap());
        for (file, age, is_vouched) in [
            (same, 1, true),
            (same, 0, false),
            (Stamp { size: 8, ..same }, 9, false),
            (Stamp { modified_at: same.modified_at + 1, ..same }, 9, false),
            (Stamp { changed_at: same.changed_at + 1, ..same }, 9, false),
        ] {
            let entry =
                Entry { written_at: same.changed_at + age, ..index.entries(1..2).next().unwrap() };
            assert_eq!(entry.vouches_for(&file), is_vouched, "{file:?}");
        }
    }

    #[test]
    fn a_damaged_index_crashes_nothing_and_a_cut_one_is_refused() {
        let (folder, _) = repository("", "git update-index --index-version 4");
        let whole = Index::read(folder.path()).unwrap().bytes;
        proptest!(crate::seeded(), |(at in 0..whole.len(), byte: u8)| {
            let mut bytes = whole.clone();
            bytes[at] = byte;
            if let Some(layout) = Layout::of(&bytes, 20) {
                let index = Index { bytes, written_at: 0, layout };
                prop_assert!(index.entries(0..index.count()).all(|entry| entry.id.len() == 20));
            }
        });
        assert!(Layout::of(&whole[..whole.len() - 1], 20).is_none());
    }
}
