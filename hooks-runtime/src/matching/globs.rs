//! Matches a path against a glob.

use glob::{MatchOptions, Pattern};

/// Whether `glob` matches `path` as it would in `.gitignore`: a pattern without a slash matches at
/// any depth, and a folder covers its contents.
pub fn covers(glob: &str, path: &str) -> bool {
    let glob = glob.trim_end_matches('/');
    let anchored = glob.contains('/');
    let glob = glob.trim_start_matches("./").trim_start_matches('/');
    let literal_start = &glob[..glob.find(['*', '?', '[']).unwrap_or(glob.len())];
    let options = MatchOptions {
        case_sensitive: cfg!(target_os = "linux"),
        require_literal_separator: true,
        require_literal_leading_dot: false,
    };
    // This cheap test of the prefix avoids compiling hundreds of patterns on every edit.
    let start = path.as_bytes().get(..literal_start.len());
    if anchored && !start.is_some_and(|start| start.eq_ignore_ascii_case(literal_start.as_bytes()))
    {
        return false;
    }
    let Ok(pattern) = Pattern::new(glob) else { return false };
    let matches = |part: &str| pattern.matches_with(part, options);
    if anchored {
        matches(path) || path.match_indices('/').any(|(end, _)| matches(&path[..end]))
    } else {
        path.split('/').any(matches)
    }
}

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn globs_work_as_in_gitignore() {
        for glob in ["db/**", "db/", "./db/*/*.sql", "*.sql", "**/v1/*", "/db"] {
            assert!(covers(glob, "db/v1/a.sql"), "{glob}");
        }
        for glob in ["db/*.sql", "v1/*", "*.rs", "/v1", "["] {
            assert!(!covers(glob, "db/v1/a.sql"), "{glob}");
        }
    }
}
