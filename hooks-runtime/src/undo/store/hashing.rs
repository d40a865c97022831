//! Hashes bytes while they are being copied, so that a digest is always that of what was written.

use std::io::{self, Read, Write};
use std::path::Path;

use sha2::{Digest, Sha256};

use crate::base::limits::COPIED_FILE_BYTES;
use crate::base::{files, text};

pub struct Hashed {
    pub sha256: String,
    pub size: u64,
}

pub fn copy_and_hash(source: &mut dyn Read, target: &mut dyn Write) -> io::Result<Hashed> {
    let mut writer = HashingWriter { digest: Sha256::new(), target };
    let size = io::copy(source, &mut writer)?;
    Ok(Hashed { sha256: text::hex(&writer.digest.finalize()), size })
}

/// It stops one byte after the limit for a copy, since the file may be growing.
pub fn hash_file(path: &Path) -> io::Result<Hashed> {
    copy_and_hash(&mut files::open_to_read(path)?.take(COPIED_FILE_BYTES + 1), &mut io::sink())
}

struct HashingWriter<'a> {
    digest: Sha256,
    target: &'a mut dyn Write,
}

impl Write for HashingWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.target.write(bytes)?;
        self.digest.update(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.target.flush()
    }
}
