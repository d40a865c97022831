//! Finds the files that a rule imports with `@path`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::body;
use super::fences::{Fences, Line};
use crate::base::files;

/// This stands for an escaped space while a text is split into words.
const ESCAPED_SPACE: &str = "\0";

/// The ways to write an import. An agent that follows one also follows those before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spelling {
    /// `@path` is a word of its own.
    Bare,
    /// A comma or a full stop follows it.
    Punctuated,
    /// It is bold or in square brackets, or it has a `#fragment` or an escaped space.
    Marked,
    Any,
}

/// How far imports are followed.
#[derive(Debug, Clone, Copy)]
pub struct Reach {
    pub spelling: Spelling,
    pub hops: usize,
}

#[derive(Debug, PartialEq, Eq)]
struct Import {
    target: String,
    spelling: Spelling,
}

impl Reach {
    /// The canonical paths of the files that `file` imports, directly or through others. `locate` is
    /// given an importing file and what it wrote, and says which file that is, if one is to be followed.
    pub fn imports(
        self,
        file: &Path,
        mut locate: impl FnMut(&Path, &str) -> Option<PathBuf>,
    ) -> Vec<PathBuf> {
        let start = files::canonical(file);
        let mut seen = HashSet::from([start.clone()]);
        let mut level = vec![start];
        let mut found = Vec::new();
        for _ in 0..self.hops {
            for importer in std::mem::take(&mut level) {
                for import in written_in(&body::text_at(&importer)) {
                    if import.spelling <= self.spelling
                        && let Some(path) = locate(&importer, &import.target)
                        && seen.insert(path.clone())
                    {
                        level.push(path);
                    }
                }
            }
            found.extend_from_slice(&level);
        }
        found
    }
}

/// The canonical path of `target`, taken from the folder of `importer`, if a file is there.
pub fn beside(importer: &Path, target: &str) -> Option<PathBuf> {
    let path = importer.parent()?.join(target);
    path.is_file().then(|| files::canonical(&path))
}

/// Each word outside code and comments that has the form of an import. A handle such as
/// `@maintainers` is among them, and only the lack of such a file tells it apart.
fn written_in(text: &str) -> Vec<Import> {
    if !text.contains('@') {
        return Vec::new();
    }
    let prose = without_comments(&without_code(text)).replace("\\ ", ESCAPED_SPACE);
    prose.split_whitespace().filter_map(import_in).collect()
}

fn import_in(word: &str) -> Option<Import> {
    let (before, rest) = word.split_once('@')?;
    let without_fragment = rest.split_once('#').map_or(rest, |(path, _)| path);
    let target = without_fragment.trim_end_matches([',', '.', ';', ':', '!', '?', '*', ']', ')']);

    let spelling = match before {
        "" if target.contains(ESCAPED_SPACE) || rest.contains('#') => Spelling::Marked,
        "" if target == rest => Spelling::Bare,
        "" if target == rest.trim_end_matches([',', '.']) => Spelling::Punctuated,
        "**" | "[" => Spelling::Marked,
        "" | "*" | "(" => Spelling::Any,
        _ => return None,
    };
    let is_plain = target.starts_with(|first: char| first.is_ascii_alphabetic() || first == '.');
    Some(Import {
        target: target.replace(ESCAPED_SPACE, " "),
        spelling: if is_plain { spelling } else { Spelling::Any },
    })
}

/// The text outside code blocks and backticks.
fn without_code(text: &str) -> String {
    let mut prose = String::new();
    let mut fences = Fences::default();
    for line in text.lines().filter(|line| fences.classify(line) == Line::Prose) {
        for outside in line.replace("``", "`").split('`').step_by(2) {
            prose.push_str(outside);
            prose.push('\n');
        }
    }
    prose
}

fn without_comments(text: &str) -> String {
    let mut parts = text.split("<!--");
    let mut kept = parts.next().unwrap_or("").to_owned();
    for part in parts {
        if let Some((_, after_comment)) = part.split_once("-->") {
            kept.push('\n');
            kept.push_str(after_comment);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::Spelling::{Any, Bare, Marked, Punctuated};
    use super::*;

    #[test]
    fn each_import_has_its_spelling() {
        for (text, target, spelling) in [
            ("- @docs/a.md\r\n", "docs/a.md", Bare),
            ("See @../a.md.", "../a.md", Punctuated),
            ("**@a.md**", "a.md", Marked),
            ("@a.md#part", "a.md", Marked),
            ("@my\\ file.md", "my file.md", Marked),
            ("(@a.md)", "a.md", Any),
            ("````\n```\n@b\n````\n`@b` <!-- @b\n--> @a", "a", Bare),
        ] {
            assert_eq!(
                written_in(text),
                [Import { target: target.to_owned(), spelling }],
                "{text}"
            );
        }
        assert_eq!(written_in("me@example.com ``@a`` \n~~~py\n@pytest.fixture\n"), []);
    }
}
