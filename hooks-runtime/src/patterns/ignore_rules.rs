//! The rules by which a search program chooses its files: the lines of an ignore file, and options such
//! as `--exclude`. They are tried on one file or folder at a time, on the way down.

use glob::{MatchOptions, Pattern};

use super::globs;

#[derive(Debug, Clone)]
pub struct Rule {
    pattern: Pattern,
    /// It is tried on the whole path, and not on the last name in it.
    is_anchored: bool,
    target: Target,
    pub ignores_case: bool,
    /// What it matches is searched. Otherwise that is left out.
    admits: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Files,
    Folders,
    Both,
}

impl Rule {
    /// `glob` is read as a line of `.gitignore` is. It is `None` if that is not valid.
    pub fn new(glob: &str, admits: bool) -> Option<Self> {
        let target = if glob.ends_with('/') { Target::Folders } else { Target::Both };
        let glob = glob.trim_end_matches('/');
        let from_start = glob.strip_prefix('/').unwrap_or(glob);
        let pattern = Pattern::new(&globs::in_crates_syntax(from_start).ok()?).ok()?;
        Some(Self { pattern, is_anchored: glob.contains('/'), target, ignores_case: false, admits })
    }

    pub fn only_for(self, target: Target) -> Self {
        Self { target, ..self }
    }

    /// As git does, this passes over a line that is not valid.
    pub fn all_in(ignore_file: &str) -> Vec<Self> {
        let mut rules = Vec::new();
        for line in ignore_file.lines().map(str::trim_end) {
            if !line.is_empty() && !line.starts_with('#') {
                let glob = line.strip_prefix('!').unwrap_or(line);
                rules.extend(Self::new(glob, line.starts_with('!')));
            }
        }
        rules
    }

    fn matches(&self, path: &str, is_folder: bool) -> bool {
        let wrong_target = if is_folder { Target::Files } else { Target::Folders };
        let name = path.rsplit('/').next().unwrap_or(path);
        let options = MatchOptions {
            case_sensitive: !self.ignores_case,
            require_literal_separator: true,
            require_literal_leading_dot: false,
        };
        self.target != wrong_target
            && self.pattern.matches_with(if self.is_anchored { path } else { name }, options)
    }
}

/// Whether the last of `rules` that matches admits `path`. It is `None` if none matches.
pub fn admit(rules: &[Rule], path: &str, is_folder: bool) -> Option<bool> {
    rules.iter().rfind(|rule| rule.matches(path, is_folder)).map(|rule| rule.admits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_line_that_matches_decides() {
        let rules = Rule::all_in("# a\n.env*\r\n!.env.example\n/out\nlogs/\na/**/b\n");
        for (path, is_folder, wanted) in [
            ("web/.env", false, Some(false)),
            (".env.example", false, Some(true)),
            ("out", true, Some(false)),
            ("web/out", true, None),
            ("web/logs", true, Some(false)),
            ("logs", false, None),
            ("a/x/y/b", false, Some(false)),
            ("# a", false, None),
        ] {
            assert_eq!(admit(&rules, path, is_folder), wanted, "{path}");
        }
    }
}
