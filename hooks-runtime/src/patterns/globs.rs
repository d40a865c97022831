//! The one dialect of globs, which every key of the config uses.

use super::typography;
use super::wildcards::{Options, Pattern};

const IGNORES_CASE: bool = !cfg!(target_os = "linux");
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
    /// The pattern without its escapes, from which the place that it names is read.
    unescaped: String,
    /// It has to match from the start of a path.
    is_anchored: bool,
    is_negated: bool,
    /// Text that every match holds. It is empty where case does not matter.
    needed_text: String,
}

impl Globs {
    /// The error says what is wrong, and with which glob.
    pub fn new(globs: &[impl AsRef<str>]) -> Result<Self, String> {
        let mut list = Self(Vec::new());
        for written in globs.iter().map(AsRef::as_ref) {
            for item in items(typography::unwrapped(written)) {
                list.add(item)
                    .map_err(|why| format!("the glob `{written}` is not valid: {why}"))?;
            }
        }
        Ok(list)
    }

    fn add(&mut self, item: &str) -> Result<(), &'static str> {
        let item = typography::unwrapped(item);
        let is_negated = item.starts_with('!');
        let glob = typography::unwrapped(item.strip_prefix('!').unwrap_or(item));

        for alternative in alternatives(glob).ok_or(TOO_MANY_ALTERNATIVES)? {
            let usual = with_slashes(&alternative);
            self.0.push(Glob::new(&usual, is_negated)?);
            for reading in other_readings(&alternative, &usual) {
                // The glob is valid, so a reading that is not valid was not meant.
                if let Ok(glob) = Glob::new(&reading, is_negated) {
                    self.0.push(glob);
                }
            }
        }
        Ok(())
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
        let mut for_home = self.0.iter().filter(|glob| glob.unescaped.starts_with("~/"));
        for_home.rfind(|glob| glob.covers(path)).is_some_and(|glob| !glob.is_negated)
    }

    /// A path can be covered only if it holds one of these.
    pub fn needed_texts(&self) -> Vec<String> {
        let mut texts = Vec::new();
        if self.0.first().is_some_and(|glob| glob.is_negated) {
            // The list starts from every path, and every path holds the empty text.
            texts.push(String::new());
        }
        for glob in self.0.iter().filter(|glob| !glob.is_negated) {
            texts.push(glob.needed_text.clone());
        }
        texts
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
        placed.map(|glob| glob.unescaped.as_str()).filter(|glob| !glob.contains(','))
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

/// The folder that `glob` names before its first wildcard.
fn leading_folder(glob: &str) -> Option<&str> {
    let (folder, _) = before_first(glob, &WILDCARDS).rsplit_once('/')?;
    Some(folder)
}

/// All of `text` if it has none of the marks.
fn before_first<'a>(text: &'a str, marks: &[char]) -> &'a str {
    text.split_once(marks).map_or(text, |(before, _)| before)
}

impl Glob {
    fn new(glob: &str, is_negated: bool) -> Result<Self, &'static str> {
        let (glob, is_anchored) = plain(glob);
        let options = Options { ignores_case: IGNORES_CASE, ..Options::default() };
        let needed_text = if IGNORES_CASE { "" } else { longest_fixed_text(glob) };
        Ok(Self {
            pattern: Pattern::new(glob, options)?,
            unescaped: unescaped(glob),
            is_anchored,
            is_negated,
            needed_text: needed_text.to_owned(),
        })
    }

    /// Whether it matches `path`, or a folder that `path` lies in.
    fn covers(&self, path: &str) -> bool {
        if !self.pattern.may_match_within(path) {
            return false;
        }
        if self.is_anchored {
            let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            self.pattern.matches(path) || folders.any(|folder| self.pattern.matches(folder))
        } else {
            path.rsplit('/').any(|name| self.pattern.matches(name))
        }
    }
}

fn unescaped(glob: &str) -> String {
    let mut text = String::with_capacity(glob.len());
    let mut characters = glob.chars();
    while let Some(character) = characters.next() {
        if character == '\\' {
            text.extend(characters.next());
        } else {
            text.push(character);
        }
    }
    text
}

fn longest_fixed_text(glob: &str) -> &str {
    let texts = before_first(glob, &['[', '\\']).split(['*', '?', '/']);
    texts.max_by_key(|text| text.len()).unwrap_or("")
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
    let mut glob = String::new();
    if name.starts_with('!') {
        glob.push('/');
    }
    for character in name.chars() {
        if WILDCARDS.contains(&character) {
            glob.push('\\');
        }
        glob.push(character);
    }
    glob
}

/// The globs that `written` lists with commas. It stays among them, in case a name has a comma.
fn items(written: &str) -> Vec<&str> {
    let mut items: Vec<_> = between_commas(written).collect();
    if items.len() > 1 {
        items.insert(0, written);
    }
    items
}

/// The glob in its plainest spelling, and whether it has to match from the start of a path.
fn plain(glob: &str) -> (&str, bool) {
    let glob = glob.trim_end_matches('/');
    if glob == "." {
        return ("*", false);
    }
    if let Some(name) = glob.strip_prefix("**/")
        && !name.contains('/')
    {
        return (name, false);
    }
    (glob.trim_start_matches("./").trim_start_matches('/'), glob.contains('/'))
}

/// `*.{js,ts}` becomes `*.js` and `*.ts`. Braces without a comma stay as they are. It is `None` when
/// there would be too many.
pub fn alternatives(glob: &str) -> Option<Vec<String>> {
    let mut open = vec![glob.to_owned()];
    let mut done = Vec::new();
    while let Some(glob) = open.pop() {
        let Some(Braces { before, choices, after }) = innermost_braces(&glob) else {
            done.push(glob);
            continue;
        };
        for choice in choices.rsplit(',') {
            if open.len() + done.len() == MOST_ALTERNATIVES {
                return None;
            }
            open.push(format!("{before}{choice}{after}"));
        }
    }
    Some(done)
}

struct Braces<'a> {
    before: &'a str,
    choices: &'a str,
    after: &'a str,
}

/// The first pair of braces that holds a comma and no other brace.
fn innermost_braces(glob: &str) -> Option<Braces<'_>> {
    for (end, _) in glob.match_indices('}') {
        let Some(start) = glob[..end].rfind(['{', '}']) else { continue };
        let choices = &glob[start + 1..end];
        if glob[start..].starts_with('{') && choices.contains(',') {
            return Some(Braces { before: &glob[..start], choices, after: &glob[end + 1..] });
        }
    }
    None
}

/// Whether the list covers `path`. It is made for trying hundreds of lists on one path, and parses only
/// those whose literal start fits. A list that is not valid covers nothing.
pub fn cover(globs: &[&str], path: &str) -> bool {
    globs.iter().any(|glob| start_fits(glob, path))
        && Globs::new(globs).is_ok_and(|list| list.cover(path))
}

/// It is false only if `glob` begins with plain text that `path` does not begin with.
fn start_fits(glob: &str, path: &str) -> bool {
    let (plain, is_anchored) = plain(glob.trim());
    if !is_anchored || glob.contains([',', '\\']) {
        return true;
    }
    let length = plain.find(is_special).unwrap_or(plain.len());
    let start = path.as_bytes().get(..length);
    start.is_some_and(|start| start.eq_ignore_ascii_case(&plain.as_bytes()[..length]))
}

fn is_special(character: char) -> bool {
    !character.is_ascii() || "*?[{!\\`'\"".contains(character)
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
    fn a_class_may_hold_a_backslash() {
        assert!(Globs::new(&[r"*[\\]*"]).is_ok());
    }

    #[test]
    fn too_many_alternatives_are_refused() {
        assert!(Globs::new(&["{a,b}".repeat(10)]).is_err_and(|why| why.contains("1,000")));
    }

    #[test]
    fn a_name_with_brackets_or_a_comma_matches_itself() {
        for (glob, path) in [
            ("app/[id]/**", "app/[id]/a"),
            ("app/[post-id]/*", "app/[post-id]/a"),
            ("{{name}}/*.{a,b}", "{{name}}/x.a"),
            (r"app/\[id\]", "app/[id]/a"),
            ("a,b", "a,b"),
        ] {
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
            let globs: Vec<_> = globs.split(' ').collect();
            let list = Globs::new(&globs).unwrap();
            let mut paths = vec!["a.js", "src/b.tsx", "src/b.md", "../lib/c.rs"];
            paths.retain(|path| list.cover(path));
            assert_eq!(paths.join(" "), covered);
        }
    }

    #[test]
    fn a_place_is_named_without_its_escapes() {
        let list = Globs::new(&[r"my\ docs/*.md", "a/b", "*.rs", "!c/d"]).unwrap();
        assert_eq!(list.places().collect::<Vec<_>>(), ["my docs", "a/b"]);
    }
}
