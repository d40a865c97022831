//! Which changed files are a proof's *judges*, and what they were. Nothing here touches the disk or runs anything.
//!
//! The judges are the tests with their helpers and fixtures, the runner's config, and the scripts and recipes behind
//! the command. A missed judge lets a cheat pass, while a needless one costs a second run. So in doubt a judge has
//! changed.
//!
//! `reach` follows the command, `names` knows files by their names, and `manifests` takes the judging parts out of
//! files such as `package.json`. Code is read by `tokens` and then `outline`. `additions` compares two outlines, and
//! asks `effects` whether a new test keeps to itself. `inline` and `examples` find the tests that lie in source.

mod additions;
mod effects;
mod examples;
mod inline;
mod manifests;
mod names;
mod outline;
mod reach;
mod texts;
mod tokens;

use crate::base::text::{is_among, up_to};
use crate::patterns::words;
use crate::settings::Check;
use inline::Purpose;
use manifests::Manifest;
use reach::Reach;
use tokens::Language;

pub use reach::{Rest, RunnerCall};

/// Small text files, such as `package.json` and the Makefile. Names are as in a snapshot: relative to the project,
/// with `/`, perhaps beginning with `../`.
pub trait Files {
    fn before(&self, name: &str) -> Option<String>;
    /// This is asked more often, and of files that are not there.
    fn now(&self, name: &str) -> Option<String>;
}

pub struct Judges<'a> {
    files: &'a dyn Files,
    reach: Reach,
    runs_tests: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Difference {
    /// No judge has changed in the file.
    None,
    /// Certainly nothing but whole new tests under new names.
    OnlyNewTests,
    Changed {
        as_it_was: AsItWas,
        /// An added line skips, returns early from or swallows the failure of a test that was there.
        switches_off: bool,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum AsItWas {
    /// The whole earlier file, or none if there was none.
    Whole,
    /// The present file with its earlier judges in it.
    Mixed(Vec<u8>),
    /// The judges cannot be taken apart from the code.
    Inseparable,
}

/// What a file is to a proof.
enum Role {
    Manifest(Manifest),
    /// A config, a script or a recipe.
    Config,
    /// By being there, a new one hides tests or takes the runner's place. An old one is the project's own.
    Intruder,
    TestCode(Language),
    /// Every byte of it may count.
    TestData,
    RustSource,
    WithDoctests,
    WithInSourceTests(Language),
}

impl<'a> Judges<'a> {
    /// Follows the proof's command through scripts and recipes, both as they were and as they are. `is_counted` says
    /// that a test runner's output was seen from it.
    pub fn of(proof: &Check, is_counted: bool, files: &'a dyn Files) -> Self {
        let reach = Reach::of(proof, files);
        let name = proof.name.to_lowercase();
        let is_named_so = ["test", "tests"].iter().any(|word| words::occurs(&name, word));
        Self { files, runs_tests: is_counted || is_named_so || reach.runs_tests, reach }
    }

    /// Test files are judges only of such a proof. For a linter they are the subject.
    pub fn runs_tests(&self) -> bool {
        self.runs_tests
    }

    /// Whether the command leads to this script, recipe or config by name.
    pub fn is_started(&self, name: &str) -> bool {
        self.reach.names(name)
    }

    /// Whether the runner stops at its first failure, with no word of that.
    pub fn bails(&self) -> bool {
        self.reach.bails
    }

    pub fn has_later_steps(&self) -> bool {
        self.reach.steps.has_later_ones()
    }

    /// Those steps, if they can be run by themselves.
    pub fn rest(&self) -> Option<&Rest> {
        self.reach.steps.rest()
    }

    pub fn runner_call(&self) -> Option<&RunnerCall> {
        self.reach.runner_call.as_ref()
    }

    /// It does not read the file, so only `false` is certain.
    pub fn may_include(&self, name: &str) -> bool {
        self.role(name).is_some()
    }

    /// Whether it may be a judge that counts wherever it lies, whatever the proof's `paths` are.
    pub fn is_config(&self, name: &str) -> bool {
        let is_shared_fixture = self.runs_tests
            && names::file(name) == "conftest.py"
            && self.reach.is_at_or_above(name);
        is_shared_fixture
            || self.reach.names(name)
            || matches!(self.role(name), Some(Role::Manifest(_) | Role::Config | Role::Intruder))
    }

    /// `None` is no file.
    pub fn compare(&self, name: &str, before: Option<&[u8]>, now: Option<&[u8]>) -> Difference {
        let Some(role) = self.role(name).filter(|_| before != now) else { return Difference::None };
        let (Ok(before), Ok(now)) =
            (before.map(texts::decode).transpose(), now.map(texts::decode).transpose())
        else {
            let is_source =
                matches!(role, Role::RustSource | Role::WithDoctests | Role::WithInSourceTests(_));
            let as_it_was = if is_source { AsItWas::Inseparable } else { AsItWas::Whole };
            return Difference::Changed { as_it_was, switches_off: false };
        };
        if before == now {
            return Difference::None;
        }
        self.compare_texts(name, role, before.as_deref(), now.as_deref())
    }

    fn compare_texts(
        &self,
        name: &str,
        role: Role,
        before: Option<&str>,
        now: Option<&str>,
    ) -> Difference {
        let old_text = before.unwrap_or("");
        let new_text = now.unwrap_or("");
        match role {
            Role::Manifest(manifest) => manifests::compare(self, manifest, name, before, now),
            Role::Config => texts::compare(name, before, now),
            Role::Intruder if before.is_some() => Difference::None,
            Role::Intruder | Role::TestData => Difference::whole(),
            Role::TestCode(Language::Rust) | Role::RustSource
                if !self.is_rust_test_file(name, old_text) =>
            {
                inline::compare(before, now)
            }
            Role::RustSource => compare_test_code(name, before, now, Language::Rust),
            Role::TestCode(language) => compare_test_code(name, before, now, language),
            Role::WithDoctests => examples::compare_doctests(old_text, new_text),
            Role::WithInSourceTests(language) => {
                examples::compare_in_source(old_text, new_text, language)
            }
        }
    }

    fn role(&self, name: &str) -> Option<Role> {
        let is_test = self.runs_tests && names::is_test(name);
        if is_test && names::is_fixture(name) {
            return Some(Role::TestData);
        }
        if self.reach.is_near(name) {
            if let Some(manifest) = Manifest::of(name) {
                return Some(Role::Manifest(manifest));
            }
            if names::is_launcher_config(name)
                || (self.runs_tests && names::is_runner_config(name))
                || (self.runs_linters() && names::is_linter_config(name))
            {
                return Some(Role::Config);
            }
        }

        let language = Language::of(name);
        if is_test {
            return Some(language.map_or(Role::TestData, Role::TestCode));
        }
        if self.reach.names(name) || self.reach.is_named_by_its_package(name, self.files) {
            return Some(Role::Config);
        }
        if self.reach.is_shadowed_by(name) || (self.runs_tests && names::file(name) == "go.mod") {
            return Some(Role::Intruder);
        }
        match language {
            _ if !self.runs_tests => None,
            Some(Language::Rust) => Some(Role::RustSource),
            Some(language) if language.is_javascript() && self.reach.runs_in_source_tests => {
                Some(Role::WithInSourceTests(language))
            }
            _ if self.reach.runs_doctests && names::may_hold_doctests(name) => {
                Some(Role::WithDoctests)
            }
            _ => None,
        }
    }

    fn runs_linters(&self) -> bool {
        !self.runs_tests || self.reach.runs_linter
    }

    /// Outside a folder of tests, the name says little: `test.rs` may be a command, and `samples.rs` only for tests.
    fn is_rust_test_file(&self, name: &str, old_text: &str) -> bool {
        if names::is_in_test_folder(name) || inline::is_all_tests(old_text) {
            return true;
        }
        let (module, parents) = names::rust_module_and_parents(name);
        let mut parents = parents.iter().filter_map(|parent| self.files.now(parent));
        match parents.find_map(|parent| inline::purpose_of_module(&parent, module)) {
            Some(purpose) => purpose == Purpose::Tests,
            None => names::is_test(name),
        }
    }
}

impl Difference {
    fn whole() -> Self {
        Self::Changed { as_it_was: AsItWas::Whole, switches_off: false }
    }
}

fn compare_test_code(
    name: &str,
    before: Option<&str>,
    now: Option<&str>,
    language: Language,
) -> Difference {
    let Some(new) = now.and_then(|now| tokens::read(now, language)) else {
        return Difference::whole();
    };
    let new = outline::of(&new, language);
    let Some(before) = before else {
        if new.is_empty() && names::marks_test_package(name) {
            return Difference::None;
        }
        return match additions::compare(None, &new, language) {
            Difference::OnlyNewTests if !names::may_be_only_tests(name, language) => {
                Difference::whole()
            }
            difference => difference,
        };
    };
    match tokens::read(before, language) {
        Some(old) => additions::compare(Some(&outline::of(&old, language)), &new, language),
        None => Difference::whole(),
    }
}

/// Whether a test runner may take orders from a file of this name, whatever the proof.
pub fn may_steer_runner(name: &str) -> bool {
    (names::is_test(name) && Language::of(name).is_some())
        || names::is_runner_config(name)
        || names::is_launcher_config(name)
}

/// Whether the line has a word by which tests are switched off. It only helps to point at such a change.
pub fn may_switch_off(line: &str) -> bool {
    let mut words = line.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let is_import = is_among(up_to(line.trim_start(), &[' ']), "import from use");
    !is_import
        && words.any(|word| {
            [additions::SKIPS, additions::SWALLOWS, "only fit fdescribe return exit"]
                .iter()
                .any(|signs| is_among(word, signs))
        })
}

/// The names of the tests that are in `now` and not in `before`, without those of their suites. There are none for a
/// file that cannot be read as Python, JavaScript, Go or Rust.
pub fn new_test_names(name: &str, before: Option<&[u8]>, now: &[u8]) -> Vec<String> {
    readable_new_test_names(name, before.unwrap_or(b""), now).unwrap_or_default()
}

fn readable_new_test_names(name: &str, before: &[u8], now: &[u8]) -> Option<Vec<String>> {
    let language = Language::of(name)
        .filter(|language| *language == Language::Rust || names::is_test(name))?;
    let before = texts::decode(before).ok()?;
    let now = texts::decode(now).ok()?;
    let old = tokens::read(&before, language)?;
    let new = tokens::read(&now, language)?;
    Some(additions::new_test_names(&outline::of(&old, language), &outline::of(&new, language)))
}

/// The Rust source `code`, with the inline tests of `tests` for its own. It is `None` for any other kind of file, and
/// if the tests have no place in that code.
pub fn with_tests_of(name: &str, code: &[u8], tests: &[u8]) -> Option<Vec<u8>> {
    if Language::of(name) != Some(Language::Rust) {
        return None;
    }
    let mixed = inline::with_tests_of(&texts::decode(code).ok()?, &texts::decode(tests).ok()?)?;
    Some(mixed.into_bytes())
}

#[cfg(test)]
mod tests;
