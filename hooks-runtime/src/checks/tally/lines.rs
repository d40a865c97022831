//! Makes plain lines of the chunks of one stream.

/// The rest of a longer line is dropped.
const MAX_LINE_BYTES: usize = 4096;

#[derive(Debug, Default)]
pub struct Lines {
    line: Vec<u8>,
    /// After a carriage return, more text replaces the line.
    has_returned: bool,
}

impl Lines {
    /// `hear` gets each line that `bytes` completes, without colours or space at its end.
    pub fn split(&mut self, mut bytes: &[u8], mut hear: impl FnMut(&str)) {
        while let Some(end) = memchr::memchr2(b'\n', b'\r', bytes) {
            self.append(&bytes[..end]);
            self.has_returned = bytes[end] == b'\r';
            if !self.has_returned {
                self.end_line(&mut hear);
            }
            bytes = &bytes[end + 1..];
        }
        self.append(bytes);
    }

    pub fn finish(&mut self, hear: impl FnMut(&str)) {
        if !self.line.is_empty() {
            self.end_line(hear);
        }
    }

    fn append(&mut self, bytes: &[u8]) {
        if self.has_returned && !bytes.is_empty() {
            self.line.clear();
            self.has_returned = false;
        }
        let room = MAX_LINE_BYTES - self.line.len();
        self.line.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }

    fn end_line(&mut self, mut hear: impl FnMut(&str)) {
        let line = String::from_utf8_lossy(&self.line);
        if line.contains('\u{1b}') {
            hear(console::strip_ansi_codes(&line).trim_end());
        } else {
            hear(line.trim_end());
        }
        self.line.clear();
    }
}
