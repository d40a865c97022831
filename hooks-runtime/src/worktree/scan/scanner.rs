//! Finds the lines that someone seeks in a stream of text. It reports where a match is, and never the text that
//! matched.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use crate::base::{files, limits, text};
use crate::worktree::snapshot::File;

/// A longer line is read in pieces, so that no file decides how much memory we use.
const LINE_BYTES: u64 = 1024 * 1024;
const BATCH_BYTES: usize = 64 * 1024;
/// A look at the clock costs as much as the scan of a short line.
const LINES_BETWEEN_TIMINGS: usize = 8;

/// What a scan looks for: secrets, or the lines that text guards forbid.
pub trait Sought {
    /// Whether the file `name` can have hits.
    fn concerns(&self, name: &str) -> bool;

    /// Files with the same key have the same hits.
    fn key_for(&self, file: &File<'_>) -> String;

    /// The matcher is given the lines of the file `name` in order, each with its number.
    fn matcher_for<'a>(&'a self, name: &'a str) -> LineMatcher<'a>;
}

pub type LineMatcher<'a> = Box<dyn FnMut(usize, &str) -> Vec<Hit> + 'a>;

/// Seeks all of these in one reading of each file.
pub struct Several<'a>(pub Vec<&'a dyn Sought>);

impl Sought for Several<'_> {
    fn concerns(&self, name: &str) -> bool {
        self.0.iter().any(|sought| sought.concerns(name))
    }

    fn key_for(&self, file: &File<'_>) -> String {
        self.0.iter().map(|sought| sought.key_for(file)).collect()
    }

    fn matcher_for<'a>(&'a self, name: &'a str) -> LineMatcher<'a> {
        let concerned = self.0.iter().filter(|sought| sought.concerns(name));
        let mut matchers: Vec<_> = concerned.map(|sought| sought.matcher_for(name)).collect();
        Box::new(move |number, line| {
            let mut hits = Vec::new();
            for hits_in in &mut matchers {
                hits.append(&mut hits_in(number, line));
            }
            hits
        })
    }
}

#[derive(Debug, Clone)]
pub struct Hit {
    pub line: usize,
    /// What was found: the sort of secret, or the key of a guard.
    pub kind: String,
    /// A digest that stays the same when the line is moved or indented anew.
    pub identity: String,
}

pub struct Scanner<'a> {
    pub sought: &'a dyn Sought,
    deadline: Instant,
}

impl<'a> Scanner<'a> {
    pub fn new(sought: &'a dyn Sought, time_limit: Duration) -> Self {
        Self { sought, deadline: Instant::now() + time_limit }
    }

    /// What was scanned after this became true is incomplete.
    pub fn is_out_of_time(&self) -> bool {
        Instant::now() > self.deadline
    }

    /// A link, a file over `most_bytes` and a file that cannot be read have no hits.
    pub fn file(&self, name: &str, path: &Path, most_bytes: u64) -> Vec<Hit> {
        let is_scanned = path
            .symlink_metadata()
            .is_ok_and(|metadata| metadata.is_file() && metadata.len() <= most_bytes);
        if !is_scanned {
            return Vec::new();
        }
        let Ok(file) = files::open_to_read(path) else { return Vec::new() };
        self.stream(name, &mut BufReader::new(file)).unwrap_or_else(|_| Vec::new())
    }

    /// Binary content has no hits, and is not read to its end.
    pub fn stream(&self, name: &str, content: &mut dyn BufRead) -> io::Result<Vec<Hit>> {
        let start = content.fill_buf()?;
        if !self.sought.concerns(name) {
            return Ok(Vec::new());
        }
        if files::utf16_units(&start[..start.len().min(2)]).is_none() {
            return self.lines(name, content);
        }
        let mut bytes = Vec::new();
        content.take(limits::FILE_BYTES).read_to_end(&mut bytes)?;
        let units = files::utf16_units(&bytes).ok_or(io::ErrorKind::InvalidData)?;
        let text = String::from_utf16_lossy(&units);
        self.lines(name, &mut text.as_bytes())
    }

    fn lines(&self, name: &str, content: &mut dyn BufRead) -> io::Result<Vec<Hit>> {
        let mut hits_in = self.sought.matcher_for(name);
        let mut hits = Vec::<Hit>::new();
        let mut bytes = Vec::new();
        let mut number = 1;
        let mut follows_key_header = false;
        while read_lines(content, &mut bytes)? {
            if memchr::memchr(0, &bytes).is_some() {
                return Ok(Vec::new());
            }
            for (index, line) in String::from_utf8_lossy(&bytes).lines().enumerate() {
                if index % LINES_BETWEEN_TIMINGS == 0 && self.is_out_of_time() {
                    return Ok(hits);
                }
                // Every private key begins with the same line, so the next one tells them apart.
                if follows_key_header && let Some(header) = hits.last_mut() {
                    header.identity =
                        text::short_digest(format!("{}{}", header.identity, line.trim()));
                }
                let mut found = hits_in(number + index, line);
                follows_key_header = !found.is_empty() && line.trim_end().ends_with("KEY-----");
                hits.append(&mut found);
            }
            number += memchr::memchr_iter(b'\n', &bytes).count();
        }
        Ok(hits)
    }
}

/// Puts the next lines into `bytes`, as many as are at hand. Returns whether there were any.
fn read_lines(content: &mut dyn BufRead, bytes: &mut Vec<u8>) -> io::Result<bool> {
    bytes.clear();
    let at_hand = content.fill_buf()?;
    bytes.extend_from_slice(&at_hand[..at_hand.len().min(BATCH_BYTES)]);
    content.consume(bytes.len());
    if bytes.last().is_some_and(|last| *last != b'\n') {
        content.take(LINE_BYTES).read_until(b'\n', bytes)?;
    }
    Ok(!bytes.is_empty())
}
