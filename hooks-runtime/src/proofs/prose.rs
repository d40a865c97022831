//! Tells which prose a project's code speaks of. `init` leaves the rest out of a proof's `paths`, and a stop notices
//! when code has begun to read some of that.

use std::collections::BTreeSet;

use crate::base::text::{is_among, up_to};
use crate::base::{files, limits, names};
use crate::project::Project;
use crate::shell::testing;

pub const ENDINGS: [&str; 2] = ["md", "rst"];
pub const FOLDERS: [&str; 2] = ["docs", "doc"];
/// With more files than this, reading them would keep the user waiting.
pub const MOST_FILES: usize = 30_000;
/// The files that tests and their configs are written in.
const CODE_ENDINGS: &str = "py pyi js jsx mjs cjs ts tsx mts cts vue svelte astro rs go java kt kts gradle scala rb \
    php c h cc cpp cs swift ex exs lua pl sh bash bats ini cfg toml json yaml yml xml";
/// Those of them that hold settings or data.
const DATA_ENDINGS: &str = "ini cfg toml json yaml yml xml";
/// These name prose to pack or publish it. What a proof runs of them is looked at when it is adopted.
const PACKAGING_FILES: &str = "Cargo.toml setup.py conf.py mkdocs.yml book.toml cliff.toml towncrier.toml \
    Taskfile.yml Taskfile.yaml mise.toml package-lock.json pnpm-lock.yaml pyproject.toml package.json setup.cfg \
    startup-config.yaml";

/// The [`words_for_prose`] of the project's file `name`, if a test may run it. A link speaks of its target.
pub fn words_of_file(project: &Project, name: &str) -> BTreeSet<String> {
    let file = names::file(name);
    let is_hidden =
        name.split('/').any(|part| part.starts_with('.') && !part.starts_with(".mocharc"));
    let is_dependency =
        name.split('/').any(|part| is_among(part, "vendor node_modules third_party"));
    // What builds the site is not run by the tests.
    let builds_site = is_among(up_to(name, &['/']), "docs doc website www")
        && !testing::is_test_file(name)
        && names::extension(name) != "go";
    // One at the top is mostly another name for a rule file.
    let is_top_prose = is_prose(name) && file == name;
    if is_hidden || is_dependency || builds_site || is_top_prose || is_among(file, PACKAGING_FILES)
    {
        return BTreeSet::new();
    }

    let path = project.path(name);
    if let Ok(target) = path.read_link()
        && let Some(target) = target.to_str().filter(|target| is_prose(target))
    {
        return words_for_prose(target);
    }
    let may_be_script = !file.contains('.');
    if !may_be_script && !is_among(names::extension(file), CODE_ENDINGS) {
        return BTreeSet::new();
    }
    match files::read_bytes(&path, limits::FILE_BYTES) {
        Ok(Some(bytes)) if !may_be_script || bytes.starts_with(b"#!") => {
            words_for_prose(&String::from_utf8_lossy(&bytes))
        }
        // What is gone, or too large to be written by hand, names nothing.
        _ => BTreeSet::new(),
    }
}

/// Whether the `words` name this very file.
pub fn name_file(words: &BTreeSet<String>, name: &str) -> bool {
    let file = names::file(name).to_lowercase();
    words.contains(&file) || (file.starts_with("readme.") && words.contains("readme"))
}

/// Whether the file is a program's source. The scripts in hidden folders, such as those of CI, are not.
pub fn is_source(name: &str) -> bool {
    let ending = names::extension(name);
    let is_hidden = name.split('/').any(|part| part.starts_with('.') && part != "..");
    !is_hidden && is_among(ending, CODE_ENDINGS) && !is_among(ending, DATA_ENDINGS)
}

pub fn is_prose(name: &str) -> bool {
    ENDINGS.contains(&names::extension(name))
}

/// The names of prose files and of their folders, in lower case. A bare ending such as `.md` stands for a glob.
pub fn words_for_prose(text: &str) -> BTreeSet<String> {
    let mut words = BTreeSet::new();
    for line in text.lines().map(str::trim_start) {
        let may_mention =
            ["md", "rst", "doc", "README", "readme"].iter().any(|sign| line.contains(sign));
        let is_comment = ["//", "# ", "* ", "/*"].iter().any(|mark| line.starts_with(mark))
            && !line.starts_with("//go:embed");
        if !may_mention || is_comment {
            continue;
        }
        for token in line.split_whitespace().filter(|token| !token.contains("://")) {
            words.extend(words_in_token(token, line));
        }
    }
    words
}

fn words_in_token(token: &str, line: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in token.split(|letter: char| !letter.is_alphanumeric() && !"._-".contains(letter)) {
        let part = part.trim_end_matches('.');
        let is_quoted =
            ['"', '\'', '`'].iter().any(|quote| token.contains(&format!("{quote}{part}{quote}")));
        let is_in_path = token.contains(&format!("{part}/")) || token.contains(&format!("/{part}"));
        if is_prose(part) {
            words.push(part.to_lowercase());
        } else if is_among(part, "md rst .mdx")
            && (token.contains('*') || token.contains('$') || (is_quoted && line.contains("ext")))
        {
            // As in `*.{js,md}`, `/\.mdx?$/` and `extension() == "md"`.
            words.push(format!(".{}", part.trim_start_matches('.').trim_end_matches('x')));
        } else if FOLDERS.contains(&part)
            && (is_quoted
                || is_in_path
                || line.contains("testpaths")
                || line.contains("test ")
                || line.contains("go:embed"))
        {
            words.push(part.to_owned());
        } else if (part.ends_with("README") || part == "readme")
            && (is_quoted || token.contains('*'))
        {
            words.push("readme".to_owned());
        }
    }
    words
}
