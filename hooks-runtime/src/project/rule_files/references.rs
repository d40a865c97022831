//! Finds the files that a rule imports with `@path`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::base::files;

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

impl Reach {
    /// The canonical paths of the files that `file` imports, directly or through others. `locate` is
    /// given an importing file and what it wrote, and says which file that is, if one is to be followed.
    pub fn imports(
        self,
        file: &Path,
        mut locate: impl FnMut(&Path, &str) -> Option<PathBuf>,
    ) -> Vec<PathBuf> {
        let (mut found, mut level) = (Vec::new(), vec![files::canonical(file)]);
        let mut seen = HashSet::<PathBuf>::from_iter(level.clone());
        for _ in 0..self.hops {
            for importer in std::mem::take(&mut level) {
                let text = files::read_text(&importer).ok().flatten().unwrap_or_default();
                let followed = written_in(&text).into_iter().filter(|it| it.1 <= self.spelling);
                let located = followed.filter_map(|(target, _)| locate(&importer, &target));
                level.extend(located.filter(|path| seen.insert(path.clone())));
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
fn written_in(text: &str) -> Vec<(String, Spelling)> {
    if !text.contains('@') {
        return Vec::new();
    }
    let prose = prose(text).replace("\\ ", "\0");
    let import = |word: &str| {
        let (before, rest) = word.split_once('@')?;
        let unpunctuated = rest.trim_end_matches([',', '.']);
        let target =
            rest.split('#').next()?.trim_end_matches([',', '.', ';', ':', '!', '?', '*', ']', ')']);
        let spelling = match before {
            "" if target.contains('\0') || rest.contains('#') => Spelling::Marked,
            "" if target == rest => Spelling::Bare,
            "" if target == unpunctuated => Spelling::Punctuated,
            "**" | "[" => Spelling::Marked,
            "" | "*" | "(" => Spelling::Any,
            _ => return None,
        };
        let is_plain = target.starts_with(|it: char| it.is_ascii_alphabetic() || it == '.');
        Some((target.replace('\0', " "), if is_plain { spelling } else { Spelling::Any }))
    };
    prose.split_whitespace().filter_map(import).collect()
}

fn prose(text: &str) -> String {
    let (mut prose, mut open_fence) = (String::new(), None::<&str>);
    for line in text.lines().map(str::trim_start) {
        let fence = &line[..line.len() - line.trim_start_matches(['`', '~']).len()];
        match open_fence {
            Some(open) if fence.starts_with(open) && line.trim_end() == fence => open_fence = None,
            Some(_) => {}
            None if fence.len() >= 3 && !line[fence.len()..].contains('`') => {
                open_fence = Some(fence)
            }
            None => {
                let line = line.replace("``", "`");
                prose.extend(line.split('`').step_by(2).flat_map(|outside| [outside, "\n"]));
            }
        }
    }
    let mut parts = prose.split("<!--");
    let first = parts.next();
    let after_comments = parts.filter_map(|part| Some(part.split_once("-->")?.1));
    Vec::from_iter(first.into_iter().chain(after_comments)).join("\n")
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
            assert_eq!(written_in(text), [(target.to_owned(), spelling)], "{text}");
        }
        assert_eq!(written_in("me@example.com ``@a`` \n~~~py\n@pytest.fixture\n"), []);
    }
}
