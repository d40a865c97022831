//! Finds the prose that no test can depend on, so that a change to it does not run the tests again.
//!
//! Only the files at the top of a package and those in its `docs` are ever left out. Prose anywhere else may be a
//! fixture. In any doubt it stays in, which only costs a run.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use ghost_runtime::patterns::globs::{self, Globs};
use ghost_runtime::proofs::prose::{
    ENDINGS, FOLDERS, MOST_FILES, is_prose, name_file, words_for_prose, words_of_file,
};

use super::packages::{Package, split_folder};
use super::steps::Run;

const MOST_NAMED: usize = 6;
/// These read prose without being told which.
const READERS: [&str; 24] = [
    "markdown",
    "remark",
    "mdformat",
    "mdbook",
    "mkdocs",
    "sphinx",
    "vitepress",
    "docusaurus",
    "astro",
    "hugo",
    "jekyll",
    "eleventy",
    "prettier",
    "dprint",
    "oxfmt",
    "spell",
    "typos",
    "vale",
    "textlint",
    "lychee",
    "codeblocks",
    "doctest-glob",
    "doctest-rst",
    "doctest_plus",
];
const MARKDOWN_LINT_CONFIGS: [&str; 3] = ["markdown", "@antfu/eslint-config", "eslint-config-unjs"];

/// The words with which each file speaks of prose. They are read when they are first needed.
#[derive(Default)]
pub struct Prose<'a> {
    words_by_file: OnceCell<Vec<(&'a str, BTreeSet<String>)>>,
}

impl<'a> Prose<'a> {
    /// The exceptions to add to `paths`, which are those of the proof that makes `run` in `package`.
    pub fn exceptions(&self, package: Package<'a>, run: &Run<'_>, paths: &[String]) -> Vec<String> {
        let has_prose = package.names().any(is_prose);
        if package.is_site()
            || !has_prose
            || package.files.names.len() > MOST_FILES
            || reads_prose(package, run)
        {
            return Vec::new();
        }
        let Ok(scope) = Globs::new(paths) else { return Vec::new() };

        let mut words = BTreeSet::new();
        for text in run.sources.iter().map(|source| &source.text).chain(&run.other_texts) {
            words.extend(words_for_prose(text));
        }
        for (name, of_file) in
            self.words_by_file.get_or_init(|| words_by_file(package.files.root()))
        {
            if paths.is_empty() || scope.cover(name) {
                words.extend(of_file.iter().cloned());
            }
        }

        let mut exceptions = Vec::new();
        for ending in ENDINGS.into_iter().filter(|ending| !words.contains(&format!(".{ending}"))) {
            exceptions.extend(unmentioned(package, ending, &words));
        }
        let folder = globs::literal(package.folder);
        exceptions
            .iter()
            .map(|glob| format!("!/{}{glob}", folder.trim_start_matches('/')))
            .collect()
    }
}

/// Globs for the files with this `ending` of which none of the `words` speaks.
fn unmentioned(package: Package<'_>, ending: &str, words: &BTreeSet<String>) -> Vec<String> {
    let is_mentioned = |name: &str| name_file(words, name);

    let mut globs = Vec::new();
    let top = package.matching(&format!("*.{ending}"));
    let mut free: Vec<_> = top.iter().copied().filter(|name| !is_mentioned(name)).collect();
    if free.len() < top.len() {
        free.retain(|name| globs::literal(name) == *name && !name.contains(','));
        free.sort_by_key(|name| (!name.starts_with("README.md"), name.matches('.').count()));
        free.truncate(MOST_NAMED);
        match free[..] {
            [] => {}
            [only] => globs.push(only.to_owned()),
            _ => globs.push(format!("{{{}}}", free.join(","))),
        }
    } else if !top.is_empty() {
        globs.push(format!("*.{ending}"));
    }

    for folder in FOLDERS.into_iter().filter(|folder| !words.contains(*folder)) {
        let glob = format!("{folder}/**/*.{ending}");
        let pages = package.matching(&glob);
        if !pages.is_empty() && !pages.iter().any(|name| is_mentioned(name)) {
            globs.push(glob);
        }
    }
    globs
}

fn reads_prose(package: Package<'_>, run: &Run<'_>) -> bool {
    let mut texts: Vec<_> = run.workers().map(|step| step.command.words.join(" ")).collect();
    texts.push(test_settings(package, "pyproject.toml"));
    texts.extend(
        ["pytest.ini", "setup.cfg"]
            .map(|file| package.text(file).lines().filter(|line| line.contains("--")).collect()),
    );
    let manifest = package.text("package.json");
    let lints_markdown = run.workers().any(|step| step.command.program == "eslint")
        && MARKDOWN_LINT_CONFIGS.iter().any(|name| manifest.contains(name));
    lints_markdown || texts.iter().any(|text| READERS.iter().any(|reader| text.contains(reader)))
}

fn words_by_file(root: Package<'_>) -> Vec<(&str, BTreeSet<String>)> {
    let mut found = Vec::new();
    for name in root.names() {
        let mut words = words_of_file(root.files.project, name);
        words.extend(words_for_prose(&test_settings(root, name)));
        if !words.is_empty() {
            found.push((name, words));
        }
    }
    found
}

/// Of a manifest, the part that its tests read.
fn test_settings(folder: Package<'_>, name: &str) -> String {
    match split_folder(name).1 {
        "pyproject.toml" => folder.document(name)["tool"]["pytest"].to_string(),
        "package.json" => {
            let manifest = folder.at(split_folder(name).0).map(Package::package_json);
            let runners = ["jest", "ava", "mocha", "tap"];
            manifest
                .iter()
                .flat_map(|manifest| runners.map(|key| manifest[key].to_string()))
                .collect()
        }
        "setup.cfg" => folder
            .text(name)
            .lines()
            .filter(|line| !line.contains("file:"))
            .collect::<Vec<_>>()
            .join("\n"),
        _ => String::new(),
    }
}
