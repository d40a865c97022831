//! A snapshot that lies in a file. Each edit asks for one name in it, so it is searched without being read whole.

use std::cmp::Ordering;
use std::io::{self, BufRead, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;

use crate::worktree::snapshot::{File, Snapshot, Version};

/// For more names than this, reading the whole snapshot is quicker than searching its file.
const MOST_SEARCHES: usize = 64;

trait Searchable: BufRead + Seek {}
impl<T: BufRead + Seek> Searchable for T {}

pub struct SavedSnapshot {
    reader: Box<dyn Searchable>,
    /// Where the snapshot lies in the file.
    records: Range<u64>,
    searches: usize,
}

impl SavedSnapshot {
    pub fn new(reader: impl BufRead + Seek + 'static, records: Range<u64>) -> Self {
        Self { reader: Box::new(reader), records, searches: 0 }
    }

    pub fn read_all(&mut self) -> io::Result<Snapshot> {
        let length = self.records.end.saturating_sub(self.records.start);
        let mut text = String::with_capacity(length as usize);
        self.reader.seek(SeekFrom::Start(self.records.start))?;
        self.reader.by_ref().take(length).read_to_string(&mut text)?;
        Ok(Snapshot::from_text(text))
    }

    /// The records are in the order of their names, so this is a binary search.
    pub fn find(&mut self, name: &str) -> io::Result<Option<Version>> {
        self.searches += 1;
        if self.searches == MOST_SEARCHES {
            self.load_into_memory()?;
        }

        // The wanted record begins in this range, whose start is always that of a record.
        let mut range = self.records.clone();
        let mut record = Vec::new();
        while !range.is_empty() {
            let middle = range.start + (range.end - range.start) / 2;
            let at = if middle == range.start {
                self.reader.seek(SeekFrom::Start(middle))?
            } else {
                self.seek_record_from(middle)?
            };
            if at >= range.end {
                range.end = middle;
                continue;
            }

            record.clear();
            let length = self.reader.read_until(0, &mut record)?;
            let text = str::from_utf8(&record).map_err(|_| io::ErrorKind::InvalidData)?;
            let file = File::of(text).ok_or(io::ErrorKind::InvalidData)?;
            match name.cmp(file.name) {
                Ordering::Equal => return Ok(Some(file.into())),
                Ordering::Less => range.end = middle,
                Ordering::Greater => range.start = at + length as u64,
            }
        }
        Ok(None)
    }

    fn load_into_memory(&mut self) -> io::Result<()> {
        let mut bytes = Vec::new();
        self.reader.rewind()?;
        self.reader.read_to_end(&mut bytes)?;
        self.reader = Box::new(Cursor::new(bytes));
        Ok(())
    }

    /// Goes to the first record that begins at `position` or later, and returns where that is.
    fn seek_record_from(&mut self, position: u64) -> io::Result<u64> {
        let before = self.reader.seek(SeekFrom::Start(position - 1))?;
        Ok(before + self.reader.skip_until(0)? as u64)
    }
}
