//! Finds secrets, and the user's own patterns, in a stream of text. It reports where a match is, and
//! never the text that matched.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use fancy_regex::Regex;

use crate::base::problem::{Problem, Result};
use crate::base::{files, limits, text};
use crate::matching::secrets;
use crate::project::Project;

/// The files that hold the user's own patterns. The second is where the Python harness kept them.
const PATTERN_FILES: [&str; 2] = ["checks/sensitive-patterns.txt", "tests/sensitive-patterns.txt"];
const OLD_EXAMPLE: &str = "tests/sensitive-patterns.example.txt";
pub const ALLOW_MARK: &str = "ghost:allow";
/// A longer line is read in pieces, so that no file decides how much memory we use.
const LINE_BYTES: u64 = 1024 * 1024;

#[derive(Debug, Clone)]
pub struct Hit {
    pub line: usize,
    pub kind: String,
    /// A digest that stays the same when the line is moved or indented anew.
    pub identity: String,
}

pub struct Scanner {
    patterns: Vec<(String, Regex)>,
    deadline: Instant,
}

impl Scanner {
    pub fn new(project: &Project, time_limit: Duration) -> Result<Self> {
        Ok(Self { patterns: user_patterns(project)?, deadline: Instant::now() + time_limit })
    }

    /// What was scanned after this became true is incomplete.
    pub fn is_out_of_time(&self) -> bool {
        Instant::now() > self.deadline
    }

    /// A link, a file over `most_bytes` and a file that cannot be read have no hits.
    pub fn file(&self, name: &str, path: &Path, most_bytes: u64) -> Vec<Hit> {
        let is_wanted =
            path.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= most_bytes);
        let file = is_wanted.then(|| files::open_to_read(path).ok()).flatten();
        file.and_then(|file| self.stream(name, &mut BufReader::new(file)).ok()).unwrap_or_default()
    }

    /// Binary content has no hits, and is not read to its end.
    pub fn stream(&self, name: &str, content: &mut dyn BufRead) -> io::Result<Vec<Hit>> {
        let start = content.fill_buf()?;
        if PATTERN_FILES.contains(&name) || name == OLD_EXAMPLE {
            return Ok(Vec::new());
        }
        if files::utf16_units(&start[..start.len().min(2)]).is_none() {
            return self.lines(name, content);
        }
        let mut bytes = Vec::new();
        content.take(limits::FILE_BYTES).read_to_end(&mut bytes)?;
        let text = String::from_utf16_lossy(&files::utf16_units(&bytes).unwrap_or_default());
        self.lines(name, &mut text.as_bytes())
    }

    fn lines(&self, name: &str, content: &mut dyn BufRead) -> io::Result<Vec<Hit>> {
        let (mut hits, mut bytes, mut number) = (Vec::<Hit>::new(), Vec::new(), 1);
        let mut follows_key_header = false;
        while content.take(LINE_BYTES).read_until(b'\n', &mut bytes)? > 0 && !self.is_out_of_time()
        {
            if memchr::memchr(0, &bytes).is_some() {
                return Ok(Vec::new());
            }
            let line = String::from_utf8_lossy(&bytes);
            // Every private key begins with the same line, so the next one tells them apart.
            if let Some(header) = hits.last_mut().filter(|_| follows_key_header) {
                header.identity = text::short_digest(format!("{}{}", header.identity, line.trim()));
            }
            let found = self.in_line(name, line.trim_end_matches(['\r', '\n']));
            follows_key_header = !found.is_empty() && line.trim_end().ends_with("KEY-----");
            hits.extend(found.into_iter().map(|(kind, identity)| Hit {
                line: number,
                kind,
                identity,
            }));
            number += usize::from(bytes.ends_with(b"\n"));
            bytes.clear();
        }
        Ok(hits)
    }

    /// The kind and the identity of each match.
    fn in_line(&self, name: &str, line: &str) -> Vec<(String, String)> {
        let secrets = secrets::in_source_line(name, line).into_iter();
        let mut found: Vec<_> =
            secrets.map(|(kind, secret)| (kind.to_owned(), text::short_digest(secret))).collect();
        let by_user = self.patterns.iter().find(|(_, regex)| regex.is_match(line).unwrap_or(false));
        found.extend(by_user.map(|(at, _)| (at.clone(), text::short_digest(text::one_line(line)))));
        if !found.is_empty() && line.contains(ALLOW_MARK) { Vec::new() } else { found }
    }
}

/// The user's regexes, each with its file and line. Reports name that place, because the pattern
/// itself is personal data.
fn user_patterns(project: &Project) -> Result<Vec<(String, Regex)>> {
    let mut patterns = Vec::new();
    for name in PATTERN_FILES {
        let path = project.path(name);
        let text = files::read_text(&path)?.unwrap_or_default();
        let lines = (1..).zip(text.lines().map(str::trim));
        for (number, line) in lines.filter(|(_, it)| !it.is_empty() && !it.starts_with('#')) {
            let regex = Regex::new(&format!("(?i){line}")).map_err(|_| {
                Problem::in_file(&path, "this is not a valid regex", "Correct it.").at(number, 1)
            })?;
            patterns.push((format!("pattern at {name}:{number}"), regex));
        }
    }
    Ok(patterns)
}
