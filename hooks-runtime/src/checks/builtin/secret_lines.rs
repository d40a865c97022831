//! What the scans for sensitive data seek: secrets, and the user's own patterns.

use std::path::Path;

use fancy_regex::Regex;

use crate::base::problem::{Problem, Result};
use crate::base::{files, text};
use crate::patterns::secrets;
use crate::project::Project;
use crate::worktree::scan::{Hit, LineMatcher, Sought};
use crate::worktree::snapshot::File;

/// The files that hold the user's own patterns. The second is where the Python harness kept them.
pub const PATTERN_FILES: [&str; 2] =
    ["checks/sensitive-patterns.txt", "tests/sensitive-patterns.txt"];
pub const ALLOW_MARK: &str = "ghost:allow";

pub struct SecretLines {
    patterns: Vec<UserPattern>,
    /// A line with the [`ALLOW_MARK`] still has its hits, and that mark is their kind.
    pub shows_allowed: bool,
}

struct UserPattern {
    /// Reports name its file and line, because the pattern itself is personal data.
    label: String,
    regex: Regex,
}

impl SecretLines {
    pub fn of(project: &Project) -> Result<Self> {
        Self::in_version(project, files::read_text)
    }

    /// With the patterns of the project's version whose files `read` gives.
    pub fn in_version(
        project: &Project,
        read: impl Fn(&Path) -> Result<Option<String>>,
    ) -> Result<Self> {
        let mut patterns = Vec::new();
        for name in PATTERN_FILES {
            let path = project.path(name);
            let Some(text) = read(&path)? else { continue };
            for (number, line) in (1..).zip(text.lines().map(str::trim)) {
                if line.is_empty() || line.starts_with('#') {
                    continue;
                }
                let regex = Regex::new(&format!("(?i){line}")).map_err(|_| {
                    Problem::in_file(&path, "this is not a valid regex", "Correct it.")
                        .at(number, 1)
                })?;
                patterns.push(UserPattern { label: format!("pattern at {name}:{number}"), regex });
            }
        }
        Ok(Self { patterns, shows_allowed: false })
    }

    fn hits_in(&self, name: &str, number: usize, line: &str) -> Vec<Hit> {
        let mut hits = Vec::new();
        for (kind, secret) in secrets::in_source_line(name, line) {
            hits.push(Hit {
                line: number,
                kind: kind.to_owned(),
                identity: text::short_digest(secret),
            });
        }
        // A line on which a regex gives up has not passed.
        if let Some(pattern) =
            self.patterns.iter().find(|pattern| pattern.regex.is_match(line).unwrap_or(true))
        {
            let identity = text::short_digest(text::one_line(line));
            hits.push(Hit { line: number, kind: pattern.label.clone(), identity });
        }
        if hits.is_empty() || !line.contains(ALLOW_MARK) {
            return hits;
        }
        if !self.shows_allowed {
            return Vec::new();
        }
        hits.into_iter().map(|hit| Hit { kind: ALLOW_MARK.to_owned(), ..hit }).collect()
    }
}

impl Sought for SecretLines {
    /// The files that define the patterns hold them too.
    fn concerns(&self, name: &str) -> bool {
        !PATTERN_FILES.contains(&name)
    }

    fn key_for(&self, file: &File<'_>) -> String {
        file.hash().to_owned()
    }

    fn matcher_for<'a>(&'a self, name: &'a str) -> LineMatcher<'a> {
        Box::new(move |number, line| self.hits_in(name, number, line))
    }
}
