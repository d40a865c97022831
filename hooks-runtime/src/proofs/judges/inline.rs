//! The tests that lie in a Rust source file, and how to put those of one version into another.

use std::ops::Range;

use super::additions::{self, is_never};
use super::outline::rust::{self, Declaration, declarations, marks_test};
use super::outline::{Item, Role};
use super::tokens::{self, Kind, Language, Place, Token, has_word, places, spelling};
use super::{AsItWas, Difference, examples};
use crate::base::lists;

/// A definition under one of these names changes what every test in the file means.
const TESTS_OWN_MACROS: &str = "assert assert_eq assert_ne panic";

/// A source file, taken apart.
#[derive(Default)]
struct Source<'a> {
    judges: Vec<Part<'a>>,
    code: Vec<Part<'a>>,
    /// The file, and each module, `impl` and trait in its code, with where it ends.
    containers: Vec<(String, usize)>,
    /// The places at which the code itself behaves otherwise under test.
    switches: Vec<String>,
}

struct Part<'a> {
    container: String,
    declaration: Declaration<'a>,
}

impl Part<'_> {
    fn is_same_as(&self, other: &Part<'_>) -> bool {
        self.container == other.container
            && self.declaration.identity() == other.declaration.identity()
    }

    fn range(&self) -> Range<usize> {
        let tokens = self.declaration.tokens;
        tokens[0].start..tokens[tokens.len() - 1].end()
    }

    fn holds_tests(&self) -> bool {
        self.declaration.is_test() || self.declaration.is("mod")
    }
}

impl<'a> Source<'a> {
    fn of(text: &str, tokens: &'a [Token<'a>]) -> Self {
        let mut source = Self::default();
        source.add(String::new(), tokens, text.len());
        source
    }

    fn add(&mut self, container: String, tokens: &'a [Token<'a>], end: usize) {
        for declaration in declarations(tokens) {
            let part = Part { container: container.clone(), declaration };
            if is_judge(&declaration) {
                self.judges.push(part);
                continue;
            }
            self.code.push(part);

            let conditions = places(declaration.attributes).into_iter().filter(is_switch);
            self.switches
                .extend(conditions.map(|place| condition(&place) + &declaration.identity()));
            match declaration.body().filter(|_| declaration.is("mod impl trait")) {
                Some(body) => {
                    let inner = format!("{container}{}/", declaration.identity());
                    self.add(inner, &body.children, body.end() - 1);
                }
                None => {
                    let switches = places(declaration.rest).into_iter().filter(is_switch);
                    self.switches.extend(switches.map(|place| switched_code(&place)));
                }
            }
        }
        self.containers.push((container, end));
    }

    /// A helper of the tests that has become plain code is no longer a judge.
    fn drop_helpers_that_are_code_in(&mut self, other: &Source<'_>) {
        self.judges.retain(|judge| {
            judge.holds_tests()
                || other.judges.iter().any(|twin| twin.is_same_as(judge))
                || !other.code.iter().any(|code| code.is_same_as(judge))
        });
    }

    fn outline(&self) -> Vec<Item<'a>> {
        let mut items = Vec::new();
        for judge in &self.judges {
            let mut item = rust::item(judge.declaration);
            item.spelling.insert_str(0, &judge.container);
            match item.role {
                Role::Test => {}
                Role::Suite { .. } => item.name.insert_str(0, &judge.container),
                // Out here, a new name may take the place of one that the code uses.
                _ => item.role = Role::Other,
            }
            items.push(item);
        }
        items
    }
}

fn is_judge(declaration: &Declaration<'_>) -> bool {
    let name = declaration.name();
    let is_macro = declaration.rest.iter().take(4).any(|token| token.is("!"));
    let makes_tests = is_macro
        && !has_word(declaration.rest, "pub impl")
        && places(declaration.rest).iter().any(is_test_attribute);
    let takes_macros_name = (declaration.is("macro_rules")
        && has_word(&declaration.rest[..declaration.rest.len() - 1], TESTS_OWN_MACROS))
        || (declaration.is("use")
            && places(declaration.rest)
                .iter()
                .any(|place| place.token.is(TESTS_OWN_MACROS) && place.follows("as")));
    declaration.is_test()
        || (declaration.is_only_for_tests() && !declaration.is_inner_attribute())
        || (declaration.is("mod") && (name == "tests" || name.ends_with("_tests")))
        || makes_tests
        || takes_macros_name
}

fn is_test_attribute(place: &Place<'_>) -> bool {
    place.follows("#") && marks_test(&place.token.children)
}

fn is_switch(place: &Place<'_>) -> bool {
    if place.token.is_group('[') && place.follows("# !") {
        return match &place.token.children[..] {
            [name, condition] if name.is("cfg") => {
                has_word(&condition.children, "test") || is_never(condition)
            }
            [name, arguments] if name.is("cfg_attr") => {
                has_word(&arguments.children, "test") && has_word(&arguments.children, "path cfg")
            }
            _ => is_test_attribute(place),
        };
    }
    let is_cfg_macro =
        place.follows("!") && place.before.iter().nth_back(1).is_some_and(|name| name.is("cfg"));
    is_cfg_macro && has_word(&place.token.children, "test")
}

fn condition(switch: &Place<'_>) -> String {
    spelling(&switch.token.children, Language::Rust)
}

/// The condition, with the statement that it rules if that is one for tests.
fn switched_code(switch: &Place<'_>) -> String {
    if has_word(&switch.token.children, "not any") {
        return condition(switch);
    }
    let end = switch.after.iter().position(|token| token.is("; ,") || token.is_group('{'));
    let statement = end.map_or(switch.after, |end| &switch.after[..=end]);
    condition(switch) + &spelling(statement, Language::Rust)
}

/// Whether the file says of itself that it is only for tests.
pub fn is_all_tests(text: &str) -> bool {
    text.contains("#![cfg(")
        && tokens::read(text, Language::Rust).is_some_and(|tokens| {
            declarations(&tokens)
                .iter()
                .any(|first| first.is_inner_attribute() && first.is_only_for_tests())
        })
}

/// What a module is compiled for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Tests,
    Code,
}

/// It is `None` if `parent` does not declare `module`.
pub fn purpose_of_module(parent: &str, module: &str) -> Option<Purpose> {
    let tokens = tokens::read(parent, Language::Rust)?;
    let declaration = declarations(&tokens).into_iter().find(|declaration| {
        declaration.is("mod") && declaration.name() == module && declaration.body().is_none()
    })?;
    Some(if is_judge(&declaration) { Purpose::Tests } else { Purpose::Code })
}

/// It spares the parsing of a file that has none of the words by which a judge or a switch is known.
fn may_have_judges(text: &str) -> bool {
    let signs = ["test", "quickcheck", "cfg", "assert", "panic", "```", "~~~"];
    signs.iter().any(|sign| memchr::memmem::find(text.as_bytes(), sign.as_bytes()).is_some())
}

pub fn compare(before: Option<&str>, now: Option<&str>) -> Difference {
    let old_text = before.unwrap_or("");
    let new_text = now.unwrap_or("");
    if !may_have_judges(old_text) && !may_have_judges(new_text) {
        return Difference::None;
    }
    let inseparable = Difference::Changed { as_it_was: AsItWas::Inseparable, switches_off: false };
    let (Some(old_tokens), Some(new_tokens)) =
        (tokens::read(old_text, Language::Rust), tokens::read(new_text, Language::Rust))
    else {
        let may_have_tests =
            [old_text, new_text].iter().any(|text| text.contains("test") || text.contains("```"));
        return if may_have_tests { inseparable } else { Difference::None };
    };
    let mut old = Source::of(old_text, &old_tokens);
    let new = Source::of(new_text, &new_tokens);
    old.drop_helpers_that_are_code_in(&new);
    if !lists::missing(&new.switches, &old.switches).is_empty() {
        let switches_off = never_compiled(&new_tokens) > never_compiled(&old_tokens);
        return Difference::Changed { as_it_was: AsItWas::Inseparable, switches_off };
    }

    let old_examples = doc_tests(&old_tokens);
    let new_examples = doc_tests(&new_tokens);
    let lost_examples = lists::missing(&old_examples, &new_examples);
    let switches_off =
        match additions::compare(Some(&old.outline()), &new.outline(), Language::Rust) {
            Difference::Changed { switches_off, .. } => switches_off,
            _ if !lost_examples.is_empty() => false,
            _ if new_examples.len() > old_examples.len() => return Difference::OnlyNewTests,
            difference => return difference,
        };

    // The tests of a file that is gone may have moved with their code, and would run nowhere if it came back.
    let Some(mut mixed) = now.and_then(|now| spliced(now, &new, old_text, &old)) else {
        return inseparable;
    };
    for (number, example) in lost_examples.iter().enumerate() {
        mixed.push('\n');
        mixed.extend(example.lines().map(|line| format!("/// {line}\n")));
        mixed += &format!("#[cfg(doctest)]\npub struct EarlierDocTest{number};\n");
    }
    Difference::Changed { as_it_was: AsItWas::Mixed(mixed.into_bytes()), switches_off }
}

fn never_compiled(tokens: &[Token<'_>]) -> usize {
    places(tokens).iter().filter(|place| place.follows("cfg") && is_never(place.token)).count()
}

pub fn with_tests_of(code: &str, tests: &str) -> Option<String> {
    let code_tokens = tokens::read(code, Language::Rust)?;
    let test_tokens = tokens::read(tests, Language::Rust)?;
    let host = Source::of(code, &code_tokens);
    let mut donor = Source::of(tests, &test_tokens);
    donor.drop_helpers_that_are_code_in(&host);
    spliced(code, &host, tests, &donor)
}

/// The host with the donor's judges for its own. It is `None` if one of them belongs in a module that is not there.
fn spliced(
    host_text: &str,
    host: &Source<'_>,
    donor_text: &str,
    donor: &Source<'_>,
) -> Option<String> {
    // A test that has lost its attribute looks like code.
    let disguised = host.code.iter().filter(|code| {
        donor.judges.iter().any(|judge| judge.holds_tests() && judge.is_same_as(code))
            && !donor.code.iter().any(|twin| twin.is_same_as(code))
    });
    let removed: Vec<_> = host.judges.iter().chain(disguised).collect();
    let mut edits: Vec<_> = removed.iter().map(|part| (part.range(), String::new())).collect();

    for judge in &donor.judges {
        let text = &donor_text[judge.range()];
        // Its place matters if it defines macros.
        match removed.iter().position(|part| part.is_same_as(judge)) {
            Some(at) => edits[at].1 += text,
            None => {
                let (_, end) = host.containers.iter().find(|(name, _)| *name == judge.container)?;
                edits.push((*end..*end, format!("\n{text}\n")));
            }
        }
    }

    edits.sort_by_key(|(range, _)| range.start);
    let mut result = String::new();
    let mut copied = 0;
    for (range, text) in edits {
        // It lies within a module that has been replaced whole.
        if range.start < copied {
            continue;
        }
        result += &host_text[copied..range.start];
        result += &text;
        copied = range.end;
    }
    Some(result + &host_text[copied..])
}

fn doc_tests(tokens: &[Token<'_>]) -> Vec<String> {
    let mut comments: Vec<_> =
        places(tokens).into_iter().filter(|place| place.token.kind == Kind::Doc).collect();
    comments.sort_by_key(|place| place.token.start);

    let mut documents: Vec<String> = Vec::new();
    for place in comments {
        // An attribute may stand between two lines of one comment.
        let goes_on =
            place.before.last().is_some_and(|token| token.kind == Kind::Doc || token.is_group('['));
        let text = &place.token.text[3..];
        let lines = if place.token.text.starts_with("/*") {
            text.trim_end_matches("*/").replace("\n *", "\n")
        } else {
            text.to_owned()
        };
        match documents.last_mut() {
            Some(document) if goes_on => *document += &format!("\n{lines}"),
            _ => documents.push(lines),
        }
    }
    documents.iter().flat_map(|document| examples::in_rust_doc(document)).collect()
}
