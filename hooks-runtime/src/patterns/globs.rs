//! The one dialect of globs, which every key of the config uses.

use glob::{MatchOptions, Pattern};

use super::typography;

const OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: cfg!(target_os = "linux"),
    require_literal_separator: true,
    require_literal_leading_dot: false,
};
const WILDCARDS: [char; 3] = ['*', '?', '['];
const MOST_ALTERNATIVES: usize = 1_000;
const TOO_MANY_ALTERNATIVES: &str = "its braces give over 1,000 alternatives";

/// A list of globs as in `.gitignore`: a pattern without a slash matches at any depth, a folder covers
/// its contents, and a later `!` takes matches back. Braces give alternatives, and so does a comma
/// outside them, as in `*.ts,*.tsx`.
#[derive(Debug, Clone)]
pub struct Globs(Vec<Glob>);

#[derive(Debug, Clone)]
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
            let fault = |why| format!("the glob `{written}` is not valid: {why}");
            for item in items(typography::unwrapped(written)) {
                let item = typography::unwrapped(item);
                let is_negated = item.starts_with('!');
                let glob = typography::unwrapped(item.strip_prefix('!').unwrap_or(item));
                let expanded = alternatives(glob).ok_or(TOO_MANY_ALTERNATIVES).map_err(fault)?;
                for alternative in expanded {
                    let usual = with_slashes(&alternative);
                    compiled.push(Glob::new(&usual, is_negated).map_err(fault)?);
                    for other in other_readings(&alternative, &usual) {
                        // The glob is valid, so a reading that is not valid was not meant.
                        compiled.extend(Glob::new(&other, is_negated));
                    }
                }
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

    /// `path` has the form `~/…`. Only a glob of that form reaches outside the project.
    pub fn cover_in_home(&self, path: &str) -> bool {
        let mut for_home = self.0.iter().filter(|glob| glob.pattern.as_str().starts_with("~/"));
        for_home.rfind(|glob| glob.covers(path)).is_some_and(|glob| !glob.is_negated)
    }

    /// A path can be covered only if it holds one of these.
    pub fn needed_texts(&self) -> Vec<String> {
        let needed = |(number, glob): (usize, &Glob)| match glob.is_negated {
            true => (number == 0).then(String::new),
            false => Some(glob.literal.clone()),
        };
        self.0.iter().enumerate().filter_map(needed).collect()
    }

    /// For each glob that names a place, the file or folder in which all its matches lie.
    pub fn places(&self) -> impl Iterator<Item = &str> {
        self.placed().filter_map(|glob| {
            if glob.contains(WILDCARDS) { leading_folder(glob) } else { Some(glob) }
        })
    }

    /// The same, but the folder of a glob that names one path.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.placed().filter_map(leading_folder)
    }

    fn placed(&self) -> impl Iterator<Item = &str> {
        let placed = self.0.iter().filter(|glob| glob.is_anchored && !glob.is_negated);
        // A list with commas is also kept whole, and names no place.
        placed.map(|glob| glob.pattern.as_str()).filter(|glob| !glob.contains(','))
    }
}

/// Reads a backslash as the folder separator that people on Windows type, as in `src\lib\*.rs`. It
/// stays an escape where no separator could be meant, as in `app/\[id\]`.
pub fn with_slashes(glob: &str) -> String {
    let has_escaped_brackets = glob.contains("\\]");
    let mut converted = String::new();
    let mut characters = glob.chars().peekable();
    while let Some(character) = characters.next() {
        if character != '\\' {
            converted.push(character);
            continue;
        }
        while characters.next_if_eq(&'\\').is_some() {}
        let begins_name = converted.is_empty() || converted.ends_with('/');
        let is_escape = match characters.peek() {
            Some(']' | '}' | ' ' | '!' | '#' | ',') => true,
            Some('[') => begins_name || has_escaped_brackets,
            Some('*' | '?' | '{' | '.') => begins_name,
            _ => false,
        };
        if is_escape {
            converted.push('\\');
        } else if !converted.ends_with('/') {
            converted.push('/');
        }
    }
    converted
}

/// What else `written` can mean, beside its `usual` reading.
fn other_readings(written: &str, usual: &str) -> Vec<String> {
    let mut readings = Vec::new();
    // A name can have a wildcard in it, which `literal` escapes.
    if written != usual && !written.contains("\\**") {
        readings.push(written.to_owned());
    }
    // Markdown editors escape every star.
    if written.contains("\\*\\*") {
        readings.push(written.replace("\\*", "*"));
    }
    // Some frameworks name folders so, as in `app/[id]`.
    if usual.contains('[') && !usual.contains('\\') {
        readings.push(usual.replace('[', "\\["));
    }
    if !usual.is_ascii() && typography::plain_name(usual) != usual {
        readings.push(typography::plain_name(usual));
    }
    readings
}

fn leading_folder(glob: &str) -> Option<&str> {
    Some(glob.split(WILDCARDS).next()?.rsplit_once('/')?.0)
}

impl Glob {
    fn new(glob: &str, is_negated: bool) -> Result<Self, &'static str> {
        let (glob, is_anchored) = plain(glob);
        let before_classes = glob.split(['[', '\\']).next().unwrap_or_default();
        let literal = before_classes.split(['*', '?', '/']).max_by_key(|part| part.len());
        let literal = literal.filter(|_| OPTIONS.case_sensitive).unwrap_or_default().to_owned();
        let pattern = Pattern::new(&in_crates_syntax(glob)?).map_err(|error| error.msg)?;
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

/// The `glob` crate has no backslash or `[^…]`, and refuses a `**` that is not a whole folder.
pub(super) fn in_crates_syntax(glob: &str) -> Result<String, &'static str> {
    let (mut translated, mut characters) = (String::new(), glob.chars());
    while let Some(character) = characters.next() {
        match (character == '\\').then(|| characters.next()) {
            None => translated.push(character),
            Some(Some(escaped)) if !escaped.is_alphanumeric() => {
                translated += &Pattern::escape(&escaped.to_string());
            }
            Some(_) => return Err("a backslash escapes only a wildcard or a mark"),
        }
    }
    let within_folder =
        |part: &str| if part == "**" { part.into() } else { part.replace("**", "*") };
    Ok(Vec::from_iter(translated.split('/').map(within_folder)).join("/").replace("[^", "[!"))
}

/// The parts of `written` between those of its commas that are outside braces and brackets.
pub fn between_commas(written: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    let listed = written.split(move |character| {
        depth = match character {
            '{' | '[' => depth + 1,
            '}' | ']' => depth.saturating_sub(1),
            _ => depth,
        };
        character == ',' && depth == 0
    });
    listed.map(str::trim).filter(|item| !item.is_empty())
}

/// A glob that matches only the path `name`.
pub fn literal(name: &str) -> String {
    let escaped = ['*', '?', '[']
        .iter()
        .fold(name.to_owned(), |name, wildcard| name.replace(*wildcard, &format!("\\{wildcard}")));
    if name.starts_with('!') { format!("/{escaped}") } else { escaped }
}

/// The globs that `written` lists with commas. It stays among them, in case a name has a comma.
fn items(written: &str) -> Vec<&str> {
    let mut items = Vec::from_iter(between_commas(written));
    if items.len() > 1 {
        items.insert(0, written);
    }
    items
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

/// `*.{js,ts}` becomes `*.js` and `*.ts`. Braces without a comma stay as they are. It is `None` when
/// there would be too many.
pub fn alternatives(glob: &str) -> Option<Vec<String>> {
    let mut open = vec![glob.to_owned()];
    let mut done = Vec::new();
    while let Some(glob) = open.pop() {
        let innermost = glob.match_indices('}').find_map(|(end, _)| {
            let start = glob[..end].rfind(['{', '}']).filter(|at| glob[*at..].starts_with('{'))?;
            let inside = &glob[start + 1..end];
            inside.contains(',').then_some((start, inside, end))
        });
        let Some((start, inside, end)) = innermost else {
            done.push(glob);
            continue;
        };
        for choice in inside.rsplit(',') {
            if open.len() + done.len() == MOST_ALTERNATIVES {
                return None;
            }
            open.push(format!("{}{choice}{}", &glob[..start], &glob[end + 1..]));
        }
    }
    Some(done)
}

/// Whether the list covers `path`. It is made for trying hundreds of lists on one path, and compiles only
/// those whose literal start fits.
pub fn cover(globs: &[&str], path: &str) -> bool {
    let may_match = |glob: &&str| {
        let (plain, is_anchored) = plain(glob.trim());
        let is_special =
            |character: char| !character.is_ascii() || "*?[{!\\`'\"".contains(character);
        let literal_start = &plain[..plain.find(is_special).unwrap_or(plain.len())];
        let start = path.as_bytes().get(..literal_start.len());
        !is_anchored
            || glob.contains([',', '\\'])
            || start.is_some_and(|it| it.eq_ignore_ascii_case(literal_start.as_bytes()))
    };
    globs.iter().any(may_match) && Globs::new(globs).is_ok_and(|it| it.cover(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_work_as_in_gitignore() {
        for glob in [
            "db/**",
            "db/",
            "./db/*/*.sql",
            "*.sql",
            "**/v1/*",
            "/db",
            "**.sql",
            "[^b].sql",
            "x/**, db/**",
            "!src/**",
        ] {
            assert!(cover(&[glob], "db/v1/a.sql"), "{glob}");
        }
        for glob in ["db/*.sql", "v1/*", "*.rs", "/v1", "[", "db\\*.sql", "\\*.sql", "db/**,!*.sql"]
        {
            assert!(!cover(&[glob], "db/v1/a.sql"), "{glob}");
        }
    }

    #[test]
    fn a_glob_from_windows_or_from_a_chat_is_read_as_meant() {
        for glob in [
            r"my-app\**",
            r"my-app\",
            r"my-app\lib\*.rs",
            r".\my-app\lib",
            r"my-app\\lib\\**",
            r"my-app/lib\*.rs",
            r"**\lib\*.{c,rs}",
            r"my-app\{lib,bin}\a.rs",
            r"my-app/\*\*",
            "`my-app/**`",
            "“my-app/lib/*.rs”",
            "my–app/**",
            "`a/**`, `my-app/**`",
        ] {
            assert!(cover(&[glob], "my-app/lib/a.rs"), "{glob}");
            assert!(!cover(&[glob], "other/a.rs"), "{glob}");
        }
        assert!(cover(&[r"app\[id]\page.tsx"], "app/[id]/page.tsx"));
        assert!(!cover(&["src", r"!src\gen\**"], "src/gen/a.rs"));
    }

    #[test]
    fn a_literal_glob_matches_its_name() {
        for name in ["a[1]/b", "what?/b", "a*b/c", "[id]/a", "!a/b", "a–b/c"] {
            assert!(cover(&[&literal(name)], name), "{name}");
        }
    }

    #[test]
    fn too_many_alternatives_are_refused() {
        assert!(Globs::new(&["{a,b}".repeat(10)]).is_err_and(|why| why.contains("1,000")));
    }

    #[test]
    fn a_name_with_brackets_or_a_comma_matches_itself() {
        for (glob, path) in
            [("app/[id]/**", "app/[id]/a"), (r"app/\[id\]", "app/[id]/a"), ("a,b", "a,b")]
        {
            assert!(cover(&[glob], path), "{glob}");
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
