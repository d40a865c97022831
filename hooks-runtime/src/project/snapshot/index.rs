//! Reads git's index from the output of `git ls-files -z --stage --debug`.
//!
//! Each entry is `MODE ID STAGE`, a tab, the name and a NUL, and then indented lines with the numbers
//! that git noted about the file. If git ever prints those numbers otherwise, they match no file, and
//! each file is hashed instead.

use std::io::{self, BufRead};
use std::ops::Range;

use super::stat::Stat;

const BATCH_ENTRIES: usize = 256;

pub struct Reader<'a> {
    output: &'a mut (dyn BufRead + Send),
    last_name: Vec<u8>,
}

#[derive(Default)]
pub struct Batch {
    bytes: Vec<u8>,
    /// Where each entry's mode and id, its name and its numbers are.
    places: Vec<[Range<usize>; 3]>,
}

pub struct Entry<'a> {
    pub name: &'a [u8],
    pub id: &'a str,
    numbers: &'a [u8],
}

impl<'a> Reader<'a> {
    pub fn new(output: &'a mut (dyn BufRead + Send)) -> Self {
        Self { output, last_name: Vec::new() }
    }

    pub fn next_batch(&mut self) -> io::Result<Option<Batch>> {
        let Batch { mut bytes, mut places } = Batch::default();
        while places.len() < BATCH_ENTRIES {
            let start = bytes.len();
            if self.output.read_until(0, &mut bytes)? == 0 {
                break;
            }
            let tab = memchr::memchr(b'\t', &bytes[start..]).filter(|_| bytes.ends_with(b"\0"));
            let name = start + tab.ok_or(io::ErrorKind::InvalidData)? + 1..bytes.len() - 1;
            while self.output.fill_buf()?.starts_with(b" ") {
                self.output.read_until(b'\n', &mut bytes)?;
            }
            // A file with a merge conflict is listed once for each side.
            if bytes[name.clone()] != self.last_name {
                bytes[name.clone()].clone_into(&mut self.last_name);
                places.push([start..name.start, name.clone(), name.end..bytes.len()]);
            }
        }
        Ok((!places.is_empty()).then_some(Batch { bytes, places }))
    }
}

impl Batch {
    pub fn entries(&self) -> impl Iterator<Item = Entry<'_>> {
        self.places.iter().map(|places| {
            let [head, name, numbers] = places.clone().map(|place| &self.bytes[place]);
            let id = head.split(|byte| *byte == b' ').nth(1).unwrap_or_default();
            Entry { name, id: str::from_utf8(id).unwrap_or_default(), numbers }
        })
    }
}

impl Entry<'_> {
    /// Whether the file still is what git hashed. Git itself compares whole seconds, and can be told
    /// to compare less. A file as new as the index may have changed again within one tick of the clock.
    pub fn vouches_for(&self, file: &Stat, indexed_at: i128) -> bool {
        let (mut numbers, mut count, mut is_in_number) = ([0_u64; 9], 0, false);
        for byte in self.numbers {
            if !byte.is_ascii_digit() {
                count += usize::from(std::mem::take(&mut is_in_number));
            } else if let Some(number) = numbers.get_mut(count) {
                *number = number.wrapping_mul(10).wrapping_add((byte - b'0').into());
                is_in_number = true;
            }
        }
        let [changed, changed_nanos, modified, modified_nanos, .., size] = numbers.map(i128::from);
        // The index keeps only the low half of a size.
        size == i128::from(file.size as u32)
            && modified * 1_000_000_000 + modified_nanos == file.modified_at
            && (!cfg!(unix) || changed * 1_000_000_000 + changed_nanos == file.changed_at)
            && file.changed_at < indexed_at
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_index_vouches_only_for_a_file_that_matches_to_the_nanosecond() {
        let numbers =
            "  ctime: 2:5\n  mtime: 1:7\n  dev: 3\tino: 4\n  uid: 0\tgid: 0\n  size: 9\tflags: 0\n";
        let listed = ["ab 0\ta\tb", "cd 1\tboth", "ef 2\tboth"]
            .map(|it| format!("100644 {it}\0{numbers}"))
            .concat();
        let batch = Reader::new(&mut listed.as_bytes()).next_batch().unwrap().unwrap();
        let entries = Vec::from_iter(batch.entries());
        let read = Vec::from_iter(entries.iter().map(|it| (it.id, it.name)));
        assert_eq!(read, [("ab", b"a\tb".as_slice()), ("cd", b"both")]);
        let same = Stat {
            size: 9,
            modified_at: 1_000_000_007,
            changed_at: 2_000_000_005,
            is_executable: false,
        };
        for (file, indexed_at, is_vouched) in [
            (same, 2_000_000_006, true),
            (same, 2_000_000_005, false),
            (Stat { size: 8, ..same }, i128::MAX, false),
            (Stat { modified_at: 1_000_000_008, ..same }, i128::MAX, false),
            (Stat { changed_at: 2_000_000_006, ..same }, i128::MAX, false),
        ] {
            assert_eq!(entries[0].vouches_for(&file, indexed_at), is_vouched, "{file:?}");
        }
    }
}
