//! Reads git's index, whose format `git help gitformat-index` describes.
//!
//! No stable command prints the times that the index holds. An index that we do not fully understand
//! is not used at all, and then each file is hashed instead.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use crate::base::files::Stamp;
use crate::base::{checkout, files};

/// Each entry begins with ten numbers of four bytes, and goes on with the id of its blob.
const NUMBERS_BYTES: usize = 40;
/// The index does not say whether its ids are from SHA-1 or from SHA-256.
const ID_SIZES: [usize; 2] = [20, 32];

pub struct Index {
    bytes: Vec<u8>,
    /// When the index was written, in nanoseconds since the Unix epoch.
    written_at: i128,
    layout: Layout,
}

#[derive(Default)]
struct Layout {
    id_size: usize,
    names: Vec<u8>,
    /// Where each entry begins in the index, and where its name is in `names`.
    entries: Vec<(usize, Range<usize>)>,
    unmerged: Vec<Vec<u8>>,
}

pub struct Entry<'a> {
    pub name: &'a [u8],
    pub id: &'a [u8],
    numbers: &'a [u8],
    written_at: i128,
}

/// Whether a merge, a rebase or the like has left git with several versions of the file.
pub fn is_unmerged(path: &Path) -> bool {
    let path = files::canonical(path);
    let Some(root) = checkout::root(&path) else { return false };
    let names = Index::read(root).map(|index| index.layout.unmerged).unwrap_or_default();
    names.iter().any(|name| root.join(&*String::from_utf8_lossy(name)) == path)
}

impl Index {
    /// The index of the checkout at `root`. It is `None` if that is absent, damaged, split or sparse.
    pub fn read(root: &Path) -> Option<Self> {
        let mut file = files::open_to_read(&checkout::git_dir(root).join("index")).ok()?;
        let (written_at, mut bytes) = (Stamp::of(&file.metadata().ok()?).modified_at, Vec::new());
        file.read_to_end(&mut bytes).ok()?;
        let layout = ID_SIZES.into_iter().find_map(|id_size| Layout::of(&bytes, id_size))?;
        Some(Self { bytes, written_at, layout })
    }

    pub fn count(&self) -> usize {
        self.layout.entries.len()
    }

    pub fn entries(&self, positions: Range<usize>) -> impl Iterator<Item = Entry<'_>> {
        let Layout { id_size, names, entries, .. } = &self.layout;
        entries[positions].iter().map(move |(start, name)| {
            let (numbers, rest) = self.bytes[*start..].split_at(NUMBERS_BYTES);
            Entry {
                name: &names[name.clone()],
                id: &rest[..*id_size],
                numbers,
                written_at: self.written_at,
            }
        })
    }
}

impl Layout {
    fn of(bytes: &[u8], id_size: usize) -> Option<Self> {
        let version =
            number_at(bytes, 4).filter(|it| bytes.starts_with(b"DIRC") && (2..=4).contains(it))?;
        let (mut layout, mut name, mut start) =
            (Self { id_size, ..Self::default() }, Vec::new(), 12);
        for _ in 0..number_at(bytes, 8)? {
            let mut at = start + NUMBERS_BYTES + id_size;
            let flags = u16::from_be_bytes(*bytes.get(at..)?.first_chunk()?);
            at += if flags & 0x4000 == 0 { 2 } else { 4 };
            // Version 4 keeps the start of the name before, and says how much of its end to drop.
            let dropped = if version == 4 { variable_number(bytes, &mut at)? } else { name.len() };
            name.truncate(name.len().checked_sub(dropped)?);
            let length = memchr::memchr(0, bytes.get(at..)?)?;
            name.extend_from_slice(&bytes[at..at + length]);
            if name.is_empty() || name.len().min(0xfff) != usize::from(flags & 0xfff) {
                return None;
            }
            // A file with a merge conflict has an entry for each side.
            if layout.entries.last().is_none_or(|(_, last)| layout.names[last.clone()] != name) {
                layout.entries.push((start, layout.names.len()..layout.names.len() + name.len()));
                layout.names.extend_from_slice(&name);
                layout.unmerged.extend((flags & 0x3000 != 0).then(|| name.clone()));
            }
            let size = at + length + 1 - start;
            start += if version == 4 { size } else { size.next_multiple_of(8) };
        }
        // Only an extension whose name begins with a capital may be passed over. A checksum comes last.
        while start + id_size < bytes.len() {
            let size = number_at(bytes, start + 4).filter(|_| bytes[start].is_ascii_uppercase())?;
            start = start.checked_add(8 + size as usize)?;
        }
        (start + id_size == bytes.len()).then_some(layout)
    }
}

fn number_at(bytes: &[u8], at: usize) -> Option<u32> {
    bytes.get(at..)?.first_chunk().copied().map(u32::from_be_bytes)
}

/// Reads a number that has seven bits in each byte, and moves `at` past it.
fn variable_number(bytes: &[u8], at: &mut usize) -> Option<usize> {
    let mut number = 0_usize;
    loop {
        let byte = *bytes.get(*at)?;
        (*at, number) = (*at + 1, number + usize::from(byte & 0x7f));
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
        let number = |place: usize| number_at(self.numbers, 4 * place).unwrap_or_default();
        let time =
            |place| i128::from(number(place)) * 1_000_000_000 + i128::from(number(place + 1));
        // The index keeps only the low half of a size.
        number(9) == file.size as u32
            && time(2) == file.modified_at
            && (!cfg!(unix) || time(0) == file.changed_at)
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
            let describe = |it: Entry| {
                format!("100644 {} 0\t{}\0", text::hex(it.id), str::from_utf8(it.name).unwrap())
            };
            let listed =
                git::answer(&environment, folder.path(), &["ls-files", "-zs"], "").unwrap();
            assert_eq!(index.entries(0..index.count()).map(describe).collect::<String>(), listed);
        }
        assert!(Index::read(repository("", "git update-index --split-index").0.path()).is_none());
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
