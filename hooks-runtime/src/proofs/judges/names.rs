//! What a file's name says of its part in a proof.

pub use crate::base::names::{extension, file, folder};

use super::tokens::Language;
use crate::base::text::{is_among, up_to};
use crate::patterns::words::{self, matches_wildcard};
use crate::shell::testing::is_test_file;

/// These decide what a command starts, whatever it is for.
const LAUNCHER_CONFIGS: &str = ".npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs bunfig.toml pnpm-workspace.yaml turbo.json \
    turbo.jsonc nx.json lerna.json tsconfig*.json jsconfig.json tox.ini tox.toml noxfile.py hatch.toml \
    sitecustomize.py usercustomize.py *.pth go.work go.env rust-toolchain rust-toolchain.toml";
const RUNNER_CONFIGS: &str = "pytest.ini .pytest.ini pytest.toml .pytest.toml .coveragerc entry_points.txt \
    jest.* jest-*.config.* jest-preset.* jest-setup.* vitest.* vite.config.* .mocharc* mocha.opts babel.config.* \
    .babelrc* .swcrc .nycrc* nyc.config.* .c8rc* ava.config.* .taprc karma.conf.* playwright.config.* \
    node.config.json setupTests.* test-setup.* *.setup.js *.setup.ts .env.test nextest.toml tarpaulin.toml \
    .tarpaulin.toml insta.yaml .rspec phpunit.xml*";
const LINTER_CONFIGS: &str = "ruff.toml .ruff.toml .flake8 mypy.ini .mypy.ini pyrightconfig.json ty.toml .pylintrc \
    pylintrc .isort.cfg .bandit .pre-commit-config.yaml eslint.config.* .eslintrc* .eslintignore biome.json* \
    .oxlintrc* .prettierrc* prettier.config.* .prettierignore .stylelintrc* stylelint.config.* xo.config.* \
    .xo-config* knip.json* clippy.toml .clippy.toml rustfmt.toml .rustfmt.toml deny.toml .golangci.* \
    staticcheck.conf .shellcheckrc .rubocop.yml .markdownlint* .yamllint* .editorconfig";
/// The code in these is input for tests, so its comments count too.
const FIXTURE_FOLDERS: &str = "fixture fixtures __fixtures__ testdata test-data test_data data cases golden \
    snapshots __snapshots__ samples resources ui compile-fail";
const TOOLING_WORDS: &str = "check checks verify validate lint ci script scripts tool tools hack smoke e2e \
    spec mock mocks stub stubs fake jest vitest mocha";

fn stem(name: &str) -> &str {
    up_to(file(name), &['.'])
}

fn is_listed(name: &str, patterns: &str) -> bool {
    let file = file(name);
    // Each changed file is asked for in some lists, and the first letter settles nearly all.
    patterns.split_ascii_whitespace().any(|pattern| {
        (pattern.starts_with('*') || pattern.as_bytes().first() == file.as_bytes().first())
            && matches_wildcard(pattern, file)
    })
}

pub fn is_launcher_config(name: &str) -> bool {
    is_listed(name, LAUNCHER_CONFIGS) || (file(folder(name)) == ".cargo" && stem(name) == "config")
}

pub fn is_runner_config(name: &str) -> bool {
    // A file such as `src/jest.ts` is the source of a tool for Jest.
    let is_bare_name = is_among(stem(name), "jest vitest") && file(name).matches('.').count() == 1;
    is_listed(name, RUNNER_CONFIGS) && !is_bare_name && !is_listed(name, "*.test.* *.spec.* *.md")
}

pub fn is_linter_config(name: &str) -> bool {
    is_listed(name, LINTER_CONFIGS)
}

/// The folder that a config rules.
pub fn home(name: &str) -> &str {
    let own = folder(name);
    if is_among(file(own), ".cargo .config") { folder(own) } else { own }
}

/// A test, or a helper or a fixture of tests.
pub fn is_test(name: &str) -> bool {
    let is_helper = name.split('/').any(|part| {
        let part = stem(part).to_lowercase().replace(['-', '_'], "");
        is_among(&part, "testutil testutils testhelper testhelpers testsupport")
    });
    let is_readme = stem(name) == "README" && !is_fixture(name);
    (is_test_file(name) || is_helper) && !is_readme
}

pub fn is_in_test_folder(name: &str) -> bool {
    is_test(&format!("{}/any.{}", folder(name), extension(name)))
}

/// `name` is known to belong to tests.
pub fn is_fixture(name: &str) -> bool {
    let mut folders =
        folder(name).split('/').skip_while(|part| !is_test_file(&format!("{part}/a")));
    let is_named_as_test =
        is_listed(name, "test_*.py *.test.* *.spec.* conftest.py") && !name.contains("fixture");
    folders.any(|part| is_among(part, FIXTURE_FOLDERS)) && !is_named_as_test
}

/// Under any other name, a new file with tests in it may also stand in for a module.
pub fn may_be_only_tests(name: &str, language: Language) -> bool {
    match language {
        Language::Python => is_listed(name, "test*.py *_test.py *_tests.py"),
        Language::JavaScript { .. } => !name.contains("__mocks__/"),
        Language::Go => name.ends_with("_test.go"),
        Language::Rust => true,
    }
}

/// A package with a test module's name would hide that module.
pub fn marks_test_package(name: &str) -> bool {
    file(name) == "__init__.py" && !file(folder(name)).starts_with("test_")
}

pub fn may_hold_doctests(name: &str) -> bool {
    is_among(extension(name), "py rst md txt")
}

/// Whether the path speaks of testing or of the tools around a project.
pub fn is_tooling(name: &str) -> bool {
    let name = name.to_lowercase();
    name.contains("test") || TOOLING_WORDS.split_whitespace().any(|word| words::occurs(&name, word))
}

/// Whether a program at this path is what the project makes, and so what a proof tries out.
pub fn is_product(name: &str) -> bool {
    let is_in_source =
        folder(name).split('/').any(|part| is_among(part, "src lib app bin cmd dist build target"));
    (is_in_source || is_entry_point(name)) && !is_tooling(name)
}

pub fn is_entry_point(name: &str) -> bool {
    is_among(stem(name), "main __main__ app cli index server")
}

/// The name of a Rust file's module, and the files that may declare it.
pub fn rust_module_and_parents(name: &str) -> (&str, Vec<String>) {
    let path = name.strip_suffix("/mod.rs").unwrap_or(name);
    let parent = folder(path);
    let parents =
        ["/mod.rs", ".rs", "/lib.rs", "/main.rs"].map(|ending| format!("{parent}{ending}"));
    (stem(path), parents.into_iter().filter(|_| !parent.is_empty()).collect())
}
