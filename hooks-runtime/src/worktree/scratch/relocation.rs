//! Turns the paths of a checkout into those of its copy, however a text spells them.

use std::cmp::Reverse;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use memchr::memmem;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex_lite::Regex;

use super::kinds;
use crate::base::environment::Environment;
use crate::base::{files, names, text};

/// What may be a path in a text, with spaces or without. It begins at the root, at `~` or with a variable.
static PATHS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    ["", r"\s"].map(|space| {
        let start = r#"(?:^|file://|[\s"'`=:;,(\[!])"#;
        let path = format!(r#"(?:~|\$\w+|\$\{{\w+\}}|\$\(\w+\))?/[^/\s][^"'`:;,()\n{space}]*"#);
        Regex::new(&format!("{start}({path})")).expect("the pattern is fixed")
    })
});

const LARGEST_POINTER_FILE: usize = 16 * 1024;

/// The ways in which programs write a path into a file.
const SPELLINGS: [fn(&str) -> String; 6] = [
    str::to_owned,
    in_url,
    |path| path.replace('\\', r"\\"),
    |path| path.replace('\\', "/"),
    |path| path.replace('\'', r"'\''"),
    |path| path.replace('\'', r#"'"'"'"#),
];

#[derive(Clone)]
struct Respelling {
    from: String,
    to: String,
}

pub struct Relocation {
    environment: Environment,
    /// The checkout and the other folders that are copied, each with its copy.
    moves: Vec<(PathBuf, PathBuf)>,
    respellings: Vec<Respelling>,
    /// A shell takes the copy's path as it is written, quoted or not.
    is_plain: bool,
}

/// A path that a text names.
pub struct Mention<'a> {
    pub written: &'a str,
    /// With `~` or a variable at its start expanded.
    pub path: PathBuf,
}

impl Relocation {
    pub fn new(environment: &Environment, checkout: &Path, copy: &Path) -> Self {
        let is_plain = names::from_path(copy)
            .chars()
            .all(|character| character.is_alphanumeric() || "/\\:._-+@".contains(character));
        let mut relocation = Self {
            environment: environment.clone(),
            moves: Vec::new(),
            respellings: Vec::new(),
            is_plain,
        };
        relocation.add(checkout, copy);
        // The user may have come here through a link, and then tools write that way down.
        if let Some(folder) = environment.get("PWD") {
            let aliases = relocation.aliases_in(folder);
            relocation.respellings.extend(aliases);
        }
        relocation
    }

    pub fn add(&mut self, folder: &Path, copy: &Path) {
        self.moves.push((folder.to_owned(), copy.to_owned()));
        for spell in SPELLINGS {
            let from = spell(&names::from_path(folder));
            if self.respellings.iter().all(|known| known.from != from) {
                self.respellings.push(Respelling { from, to: spell(&names::from_path(copy)) });
            }
        }
    }

    /// Where `path` is in the copy. `None` if it is not copied.
    pub fn path(&self, path: &Path) -> Option<PathBuf> {
        self.moves.iter().find_map(|(folder, copy)| {
            Some(copy.join(path.strip_prefix(folder).ok()?).components().collect())
        })
    }

    /// Whether something that is copied lies below `folder`.
    pub fn lies_below(&self, folder: &Path) -> bool {
        self.moves.iter().any(|(moved, _)| moved.starts_with(folder))
    }

    /// Whether `bytes` name something that is copied by its own path.
    pub fn is_named_in(&self, bytes: &[u8]) -> bool {
        self.respellings.iter().any(|known| occurrences(bytes, &known.from).next().is_some())
    }

    /// `text` for the copy. It also finds the checkout behind links, `~` and variables, which takes longer. `None` if
    /// nothing is to change.
    pub fn text(&self, text: &str) -> Option<String> {
        let respellings = [self.respellings.clone(), self.aliases_in(text)].concat();
        String::from_utf8(respelled(text.as_bytes(), &respellings)?).ok()
    }

    /// The same for a file of the project's.
    pub fn project_file(&self, path: &Path, bytes: &[u8]) -> io::Result<Option<Vec<u8>>> {
        if memchr::memchr(0, bytes).is_some() {
            return Ok(None);
        }
        let is_script = kinds::is_recipe(path) || bytes.starts_with(b"#!");
        let rewritten = match str::from_utf8(bytes) {
            Ok(text) if is_script || kinds::name_of(path).starts_with(".env") => {
                self.text(text).map(String::into_bytes)
            }
            _ => respelled(bytes, &self.respellings),
        };
        if rewritten.is_some() && is_script && !self.is_plain {
            return Err(io::Error::other("it names the checkout by its full path"));
        }
        Ok(rewritten)
    }

    /// The same for a file that an installer wrote.
    pub fn installed_file(&self, path: &Path, bytes: &[u8]) -> Option<Vec<u8>> {
        // On Windows, a script's launcher holds the path of its Python. It is better broken than leading back.
        if path.extension().is_some_and(|ending| ending == "exe") && self.is_named_in(bytes) {
            return Some(Vec::new());
        }
        let original = str::from_utf8(bytes).ok()?;
        // Among the packages lie whole modules, which take too long to search for every name of the checkout.
        if bytes.len() > LARGEST_POINTER_FILE {
            return respelled(bytes, &self.respellings);
        }
        let rewritten = self.text(original)?;
        Some(with_working_first_line(original, rewritten).into_bytes())
    }

    /// The other names by which `text` calls what is copied.
    fn aliases_in(&self, text: &str) -> Vec<Respelling> {
        let mut aliases = Vec::new();
        for Mention { written, path } in mentions(text, &self.environment) {
            for (spelled, expanded) in Path::new(written).ancestors().zip(path.ancestors()) {
                let from = spelled.to_string_lossy();
                // A variable that holds such a path is itself rewritten.
                if !from.contains('/') || !expanded.exists() {
                    continue;
                }
                let real = files::canonical(expanded);
                if let Some(to) = self.name_in_copy(spelled, &real) {
                    let to = names::from_path(to).into_owned();
                    aliases.push(Respelling { from: from.into_owned(), to });
                }
            }
        }
        aliases
    }

    /// `None` if the copy needs no other word for `spelled`, which is `real`, than the usual ones give.
    fn name_in_copy<'a>(&'a self, spelled: &Path, real: &'a Path) -> Option<&'a Path> {
        // A path that goes into the checkout and out again must not come out of the copy.
        if spelled.ends_with("..") && self.path(spelled).is_some() && self.path(real).is_none() {
            return Some(real);
        }
        let (_, copy) =
            self.moves.iter().find(|(folder, _)| folder == real && folder != spelled)?;
        Some(copy)
    }
}

/// All that may be a path from the root in `text`.
pub fn mentions<'a>(text: &'a str, environment: &Environment) -> Vec<Mention<'a>> {
    let lines = text.lines().filter(|line| line.contains('/') && line.len() < 16_384);
    let found = lines.flat_map(|line| PATHS.iter().flat_map(|pattern| pattern.captures_iter(line)));
    let mut all: Vec<_> = found.filter_map(|found| Some(found.get(1)?.as_str())).collect();
    all.sort_unstable();
    all.dedup();
    let expanded = all.into_iter().filter_map(|written| {
        let (start, rest) = written.split_once('/')?;
        let base = match start {
            "" => PathBuf::from("/"),
            "~" => environment.home()?,
            variable => {
                environment.get_os(variable.trim_matches(['$', '{', '}', '(', ')']))?.into()
            }
        };
        Some(Mention { written, path: base.join(rest) })
    });
    expanded.filter(|mention| mention.path.has_root()).collect()
}

/// `None` if `bytes` hold none of the spellings.
fn respelled(bytes: &[u8], respellings: &[Respelling]) -> Option<Vec<u8>> {
    let mut found = Vec::new();
    for respelling in respellings {
        found.extend(occurrences(bytes, &respelling.from).map(|start| (start, respelling)));
    }
    if found.is_empty() {
        return None;
    }
    found.sort_by_key(|(start, respelling)| (*start, Reverse(respelling.from.len())));

    let mut rewritten = Vec::new();
    let mut done = 0;
    for (start, Respelling { from, to }) in found {
        if start >= done {
            rewritten.extend(&bytes[done..start]);
            let is_url = rewritten.ends_with(b"file://") && !to.contains('%');
            rewritten.extend(if is_url { in_url(to) } else { to.clone() }.bytes());
            done = start + from.len();
        }
    }
    rewritten.extend(&bytes[done..]);
    Some(rewritten)
}

/// Where `path` stands in `bytes`, and is neither the end of a longer path nor the start of a longer name.
fn occurrences(bytes: &[u8], path: &str) -> impl Iterator<Item = usize> {
    memmem::find_iter(bytes, path.as_bytes()).filter(move |start| {
        let goes_on = match &bytes[start + path.len()..] {
            [b'.', next, ..] | [next, ..] => is_in_name(*next),
            [] => false,
        };
        !goes_on && may_precede_path(&bytes[..*start])
    })
}

/// A path may follow an option such as `-I`, the `:-` of a shell's default, or the code for a colour.
fn may_precede_path(before: &[u8]) -> bool {
    let word = before.iter().rev().take_while(|byte| is_in_name(**byte) || b".@~*".contains(byte));
    match before.split_at(before.len() - word.count()) {
        (_, []) | ([.., b':'], b"-") => true,
        ([.., b'[' | b';'], [digits @ .., b'm']) => digits.iter().all(u8::is_ascii_digit),
        (start, [b'-', letter]) => letter.is_ascii_alphabetic() && !start.ends_with(b"/"),
        _ => false,
    }
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii() || matches!(byte, b'_' | b'-')
}

fn in_url(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b':')
        .remove(b'.')
        .remove(b'_')
        .remove(b'-')
        .remove(b'~');
    utf8_percent_encode(&path.replace('\\', "/"), ESCAPED).to_string()
}

/// The system takes only a short path without spaces after `#!`. For any other, a shell starts the Python.
fn with_working_first_line(original: &str, rewritten: String) -> String {
    const LONGEST: usize = 127;
    let is_bare_python = original.lines().next().is_some_and(|line| {
        !line.contains(' ') && kinds::name_of(line.as_ref()).starts_with("python")
    });
    match rewritten.strip_prefix("#!").and_then(|rest| rest.split_once('\n')) {
        Some((python, rest))
            if is_bare_python && (python.contains(' ') || python.len() > LONGEST) =>
        {
            format!("#!/bin/sh\n'''exec' {} \"$0\" \"$@\"\n' '''\n{rest}", text::shell_word(python))
        }
        _ => rewritten,
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn relocation(checkout: &Path, copy: &str) -> Relocation {
        Relocation::new(&Environment::default(), checkout, copy.as_ref())
    }

    #[test]
    fn only_the_whole_path_is_rewritten() {
        let relocation = relocation("/app".as_ref(), "/my copy/app");
        for (text, wanted) in [
            ("/app", "/my copy/app"),
            ("a:/app/b:/app.", "a:/my copy/app/b:/my copy/app."),
            ("cc -I/app/include", "cc -I/my copy/app/include"),
            ("${ROOT:-/app}", "${ROOT:-/my copy/app}"),
            ("file:///app/a", "file:///my%20copy/app/a"),
        ] {
            assert_eq!(relocation.text(text).as_deref(), Some(wanted));
        }
        for text in ["/apple", "/app-2", "/app.js", "/srv/app", "./app", "@/app/page", "**/app/*"] {
            assert_eq!(relocation.text(text), None, "{text}");
        }
    }

    #[test]
    fn a_path_that_leaves_the_checkout_again_keeps_its_meaning() {
        let folder = tempfile::tempdir().unwrap();
        let base = files::canonical(folder.path());
        std::fs::create_dir(base.join("app")).unwrap();
        let moved = relocation(&base.join("app"), "/copy/app")
            .text(&format!("{}/app/../lib", base.display()));
        assert_eq!(moved, Some(format!("{}/lib", base.display())));
    }
}
