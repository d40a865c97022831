//! Reads many blobs from one run of git.

use std::io::{self, BufRead, Read};
use std::path::Path;

use crate::base::environment::Environment;
use crate::base::process::RunFailure;

/// Hands `read` the id, the size and the bytes of each blob that the repository at `root` has. `ids` has one on each
/// line.
pub fn read(
    environment: &Environment,
    root: &Path,
    ids: String,
    read: impl FnMut(&str, u64, &mut dyn BufRead) -> io::Result<()>,
) -> Result<(), RunFailure> {
    super::stream(environment, root, &["cat-file", "--batch"], ids, |output| {
        read_batch(output, read)
    })
}

/// `git cat-file --batch` gives a header, the bytes and a line break for each object. For one that it lacks, it gives
/// only a shorter header.
fn read_batch(
    output: &mut dyn BufRead,
    mut read: impl FnMut(&str, u64, &mut dyn BufRead) -> io::Result<()>,
) -> io::Result<()> {
    let mut header = String::new();
    while output.read_line(&mut header)? > 0 {
        let fields: Vec<_> = header.split_whitespace().collect();
        if let [id, kind, size] = fields[..] {
            let size = size.parse().map_err(|_| io::ErrorKind::InvalidData)?;
            let mut content = (&mut *output).take(size);
            if kind == "blob" {
                read(id, size, &mut content)?;
            }
            io::copy(&mut content, &mut io::sink())?;
            output.skip_until(b'\n')?;
        }
        header.clear();
    }
    Ok(())
}
