//! Matches a path against a glob.

use glob::{MatchOptions, Pattern};

const OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: cfg!(target_os = "linux"),
    require_literal_separator: true,
    require_literal_leading_dot: false,
};
const MOST_ALTERNATIVES: usize = 1_000;

/// A list of globs as in `.gitignore`: a pattern without a slash matches at any depth, a folder covers
/// its contents, and a later `!` takes matches back. Braces give alternatives.
#[derive(Debug)]
pub struct Globs(Vec<Glob>);

#[derive(Debug)]
struct Glob {
    pattern: Pattern,
    is_anchored: bool,
    is_negated: bool,
    /// Text that every match holds, which rules out most paths before the pattern is tried.
    literal: String,
}

impl Globs {
    /// The error says what is wrong, and with which glob.
    pub fn new(globs: &[impl AsRef<str>]) -> Result<Self, String> {
        let mut compiled = Vec::new();
        for written in globs.iter().map(AsRef::as_ref) {
            let (glob, is_negated) =
                written.strip_prefix('!').map_or((written, false), |it| (it, true));
            for alternative in alternatives(glob) {
                let fault = |why| format!("the glob `{written}` is not valid: {why}");
                compiled.push(Glob::new(&alternative, is_negated).map_err(fault)?);
            }
        }
        Ok(Self(compiled))
    }

    /// A list that begins by leaving something out starts from every path.
    pub fn cover(&self, path: &str) -> bool {
        match self.0.iter().rfind(|glob| glob.covers(path)) {
            Some(glob) => !glob.is_negated,
            None => self.0.first().is_some_and(|glob| glob.is_negated),
        }
    }
}

impl Glob {
    fn new(glob: &str, is_negated: bool) -> Result<Self, &'static str> {
        let (glob, is_anchored) = plain(glob);
        let before_classes = glob.split('[').next().unwrap_or_default();
        let literal = before_classes.split(['*', '?', '/']).max_by_key(|part| part.len());
        let literal = literal.filter(|_| OPTIONS.case_sensitive).unwrap_or_default().to_owned();
        let pattern = Pattern::new(glob).map_err(|error| error.msg)?;
        Ok(Self { pattern, is_anchored, is_negated, literal })
    }

    fn covers(&self, path: &str) -> bool {
        let matches = |part: &str| self.pattern.matches_with(part, OPTIONS);
        if !path.contains(&self.literal) {
            false
        } else if self.is_anchored {
            matches(path) || path.match_indices('/').any(|(end, _)| matches(&path[..end]))
        } else {
            path.rsplit('/').any(matches)
        }
    }
}

/// The glob in its plainest spelling, and whether it has to match from the start of a path.
fn plain(glob: &str) -> (&str, bool) {
    let glob = glob.trim_end_matches('/');
    match glob.strip_prefix("**/") {
        _ if glob == "." => ("*", false),
        Some(name) if !name.contains('/') => (name, false),
        _ => (glob.trim_start_matches("./").trim_start_matches('/'), glob.contains('/')),
    }
}

/// `*.{js,ts}` becomes `*.js` and `*.ts`. Braces without a comma stay as they are.
fn alternatives(glob: &str) -> Vec<String> {
    let (mut open, mut done) = (vec![glob.to_owned()], Vec::new());
    while let Some(glob) = open.pop() {
        let innermost = glob.match_indices('}').find_map(|(end, _)| {
            let start = glob[..end].rfind('{')?;
            let inside = &glob[start + 1..end];
            (inside.contains(',') && !inside.contains('}')).then_some((start, inside, end))
        });
        match innermost.filter(|_| open.len() + done.len() < MOST_ALTERNATIVES) {
            Some((start, inside, end)) => open.extend(
                inside.split(',').map(|it| format!("{}{it}{}", &glob[..start], &glob[end + 1..])),
            ),
            None => done.push(glob),
        }
    }
    done
}

/// Whether one glob matches `path`. It is made for trying hundreds of globs on one path.
pub fn covers(glob: &str, path: &str) -> bool {
    let (plain, is_anchored) = plain(glob);
    let literal_start = &plain[..plain.find(['*', '?', '[', '{']).unwrap_or(plain.len())];
    // This cheap test of the prefix avoids compiling most patterns.
    let start = path.as_bytes().get(..literal_start.len());
    let may_match =
        !is_anchored || start.is_some_and(|it| it.eq_ignore_ascii_case(literal_start.as_bytes()));
    may_match && !glob.starts_with('!') && Globs::new(&[glob]).is_ok_and(|it| it.cover(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_work_as_in_gitignore() {
        for glob in ["db/**", "db/", "./db/*/*.sql", "*.sql", "**/v1/*", "/db"] {
            assert!(covers(glob, "db/v1/a.sql"), "{glob}");
        }
        for glob in ["db/*.sql", "v1/*", "*.rs", "/v1", "["] {
            assert!(!covers(glob, "db/v1/a.sql"), "{glob}");
        }
    }

    #[test]
    fn a_list_has_alternatives_and_exceptions() {
        for (globs, covered) in [
            ("**/*.{js,t{s,sx}}", "a.js src/b.tsx"),
            ("src !*.md", "src/b.tsx"),
            ("!src", "a.js ../lib/c.rs"),
            ("!src **/*.md", "a.js src/b.md ../lib/c.rs"),
            ("../lib/**", "../lib/c.rs"),
            (".", "a.js src/b.tsx src/b.md ../lib/c.rs"),
        ] {
            let list = Globs::new(&Vec::from_iter(globs.split(' '))).unwrap();
            let paths = ["a.js", "src/b.tsx", "src/b.md", "../lib/c.rs"].into_iter();
            assert_eq!(Vec::from_iter(paths.filter(|it| list.cover(it))).join(" "), covered);
        }
    }
}
