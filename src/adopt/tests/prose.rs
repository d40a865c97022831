//! Which prose a proof of the tests depends on.

use ghost_runtime::patterns::globs::Globs;

use super::*;

const PROSE: [&str; 4] = ["README.md", "NEWS.md", "docs/guide.md", "tests/cases/a.md"];

/// The files of [`PROSE`] whose change does not run the tests.
fn left_out(files: &str) -> String {
    let proof = proofs(&format!("{files}\n{}", PROSE.join("\n"))).remove(0);
    let is_covered =
        |name: &str| proof.paths.is_empty() || Globs::new(&proof.paths).unwrap().cover(name);
    assert!(is_covered("src/new.rs") && is_covered("docs/conf.py"), "{:?}", proof.paths);
    PROSE.into_iter().filter(|name| !is_covered(name)).collect::<Vec<_>>().join(" ")
}

#[test]
fn only_prose_that_nothing_mentions_is_left_out() {
    let all = "README.md NEWS.md docs/guide.md";
    let python =
        "test_a.py\npyproject.toml=[project]|readme = 'README.md'|[tool.pytest.ini_options]";
    for (files, wanted) in [
        (RUST.to_owned(), all),
        (python.to_owned(), all),
        (format!("{RUST}|// See README.md|let url = \"https://a.example/docs/guide.md\";"), all),
        (format!("{RUST}|#![doc = include_str!(\"../README.md\")]"), "NEWS.md docs/guide.md"),
        (format!("{RUST}|path.extension() == \"md\""), ""),
        (format!("{GO}=//go:embed docs"), "README.md NEWS.md"),
        (format!("{python}|addopts = '--doctest-glob=*.md'"), ""),
        (format!("{python}|addopts = '--markdown-docs'"), ""),
        (format!("{python}\ntest_docs.py=find_examples(ROOT / 'docs')"), "README.md NEWS.md"),
        (scripts(r#""test": "node check.js NEWS.md""#), "README.md docs/guide.md"),
        (scripts(r#""test": "jest""#) + "\nb.test.js=glob('**/*.{js,md}')", ""),
        (format!("{python}\ntest_b.py=open(config['project']['readme'])"), "NEWS.md docs/guide.md"),
        (format!("{RUST}\nscripts/release-notes.js=read('NEWS.md')"), "README.md docs/guide.md"),
        (format!("{RUST}\nbin/cli=#!/bin/sh|cat NEWS.md"), "README.md docs/guide.md"),
        (format!("{RUST}\nLICENSE=See NEWS.md"), all),
        (scripts(r#""test": "jest && prettier -c .""#), ""),
        ("Makefile=test:|\tmkdocs build --strict".into(), ""),
    ] {
        assert_eq!(left_out(&files), wanted, "{files}");
    }
}

#[test]
fn a_packages_proof_leaves_out_its_own_prose() {
    let proof = proofs(&(app("") + "\np/app/README.md")).remove(0);
    assert_eq!(proof.paths, ["p/app/**", "!/p/app/*.md"]);
}
