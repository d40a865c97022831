//! Finds secrets, or the lines that text guards forbid, in a stream of text. It reports where a match
//! is, and never the text that matched.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use fancy_regex::Regex;

use crate::base::problem::{Problem, Result};
use crate::base::{files, limits, text};
use crate::patterns::globs::Globs;
use crate::patterns::lines::LinePattern;
use crate::patterns::secrets;
use crate::project::{CONFIG_FILE, Project};
use crate::settings::guard::Guard;
use crate::worktree::snapshot::File;

/// The files that hold the user's own patterns. The second is where the Python harness kept them.
const PATTERN_FILES: [&str; 2] = ["checks/sensitive-patterns.txt", "tests/sensitive-patterns.txt"];
pub const ALLOW_MARK: &str = "ghost:allow";
/// A longer line is read in pieces, so that no file decides how much memory we use.
const LINE_BYTES: u64 = 1024 * 1024;

#[derive(Debug, Clone)]
pub struct Hit {
    pub line: usize,
    /// The sort of secret, or the number of the guard among those given.
    pub kind: String,
    /// A digest that stays the same when the line is moved or indented anew.
    pub identity: String,
}

pub struct Scanner {
    sought: Sought,
    deadline: Instant,
}

enum Sought {
    /// Secrets, and the user's own patterns for sensitive data.
    Secrets(Vec<(String, Regex)>),
    Guarded {
        guards: Vec<TextGuard>,
        digest: String,
    },
}

struct TextGuard {
    number: usize,
    written: Vec<String>,
    /// They are compiled only when there is a file to scan.
    patterns: OnceCell<Vec<LinePattern>>,
    scope: Globs,
}

impl Scanner {
    pub fn for_secrets(project: &Project, time_limit: Duration) -> Result<Self> {
        Ok(Self {
            sought: Sought::Secrets(user_patterns(project)?),
            deadline: Instant::now() + time_limit,
        })
    }

    /// `None` if none of `guards` is a text guard.
    pub fn for_guards(guards: &[Guard], time_limit: Duration) -> Option<Self> {
        let text_guard = |(number, guard): (usize, &Guard)| {
            let written = Some(guard.text.0.clone()).filter(|it| !it.is_empty())?;
            Some(TextGuard {
                number,
                written,
                patterns: OnceCell::new(),
                scope: guard.text_scope().ok()?,
            })
        };
        let sought = guards.iter().filter(|guard| !guard.text.is_empty());
        let sought = Vec::from_iter(sought.map(|guard| (&guard.text.0, &guard.paths)));
        let digest = text::short_digest(serde_json::json!(sought).to_string());
        let guards = Vec::from_iter(guards.iter().enumerate().filter_map(text_guard));
        (!guards.is_empty()).then(|| Self {
            sought: Sought::Guarded { guards, digest },
            deadline: Instant::now() + time_limit,
        })
    }

    /// Whether the file `name` can have hits. The files that define the patterns hold them, and have none.
    pub fn concerns(&self, name: &str) -> bool {
        match &self.sought {
            Sought::Secrets(_) => !PATTERN_FILES.contains(&name),
            Sought::Guarded { guards, .. } => {
                name != CONFIG_FILE && guards.iter().any(|it| it.scope.cover(name))
            }
        }
    }

    /// Files with the same key have the same hits.
    pub(super) fn key_for(&self, file: &File<'_>) -> String {
        match &self.sought {
            Sought::Secrets(_) => file.hash().to_owned(),
            Sought::Guarded { digest, .. } => {
                text::short_digest([digest, file.name, file.hash()].concat())
            }
        }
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
        if !self.concerns(name) {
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
        let (mut follows_key_header, mut seen) = (false, HashMap::new());
        let guards = self.guards_of(name);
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
            let bare = line.trim_end_matches(['\r', '\n']);
            let found = match &self.sought {
                Sought::Secrets(patterns) => secrets_in(patterns, name, bare),
                Sought::Guarded { .. } => guarded_in(&guards, bare, &mut seen),
            };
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

    fn guards_of(&self, name: &str) -> Vec<&TextGuard> {
        let Sought::Guarded { guards, .. } = &self.sought else { return Vec::new() };
        guards.iter().filter(|guard| guard.scope.cover(name)).collect()
    }
}

/// The kind and the identity of each match.
fn secrets_in(patterns: &[(String, Regex)], name: &str, line: &str) -> Vec<(String, String)> {
    let secrets = secrets::in_source_line(name, line).into_iter();
    let mut found: Vec<_> =
        secrets.map(|(kind, secret)| (kind.to_owned(), text::short_digest(secret))).collect();
    // A line on which a regex gives up has not passed.
    let by_user = patterns.iter().find(|(_, regex)| regex.is_match(line).unwrap_or(true));
    found.extend(by_user.map(|(at, _)| (at.clone(), text::short_digest(text::one_line(line)))));
    if !found.is_empty() && line.contains(ALLOW_MARK) { Vec::new() } else { found }
}

/// `seen` counts equal lines, so that a second copy of an old line is new.
fn guarded_in(
    guards: &[&TextGuard],
    line: &str,
    seen: &mut HashMap<String, usize>,
) -> Vec<(String, String)> {
    let matches = |guard: &&&TextGuard| {
        let compile =
            || guard.written.iter().filter_map(|it| LinePattern::parse(it).ok()).collect();
        guard.patterns.get_or_init(compile).iter().any(|pattern| pattern.matches(line))
    };
    let hit = |guard: &&TextGuard| {
        let key = format!("{}\n{}", guard.written.join("\n"), line.trim());
        let count = seen.entry(key.clone()).and_modify(|count| *count += 1).or_default();
        (guard.number.to_string(), text::short_digest(format!("{count} {key}")))
    };
    guards.iter().filter(matches).map(hit).collect()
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
