//! Compares two outlines of test code: whether only whole tests were added, and whether an old one was switched off.

use std::collections::{BTreeMap, BTreeSet};

use super::effects;
use super::outline::{Item, Role, flattened};
use super::tokens::{Kind, Language, Place, Token, places};
use super::{AsItWas, Difference};

/// Each of these leaves a test out, or takes its failure for a pass.
pub const SKIPS: &str = "skip skipif skipIf skipUnless skipTest SkipTest importorskip xfail expectedFailure \
    Skip Skipf SkipNow xit xtest xdescribe xcontext todo failing fails runIf ignore should_panic \
    collect_ignore collect_ignore_glob __test__ pytest_collection_modifyitems pytest_ignore_collect \
    pytest_runtest_makereport";
pub const SWALLOWS: &str = "except catch suppress recover catch_unwind";

/// `before` is `None` for a new file.
pub fn compare(before: Option<&[Item<'_>]>, now: &[Item<'_>], language: Language) -> Difference {
    let imports = flattened(now).into_iter().filter(|(_, item)| matches!(item.role, Role::Import));
    let imported = imports.map(|(_, item)| item.name.as_str()).collect();
    let mut comparison =
        Comparison { language, imported, has_new_test: false, has_new_item: false };
    let scope = if before.is_some() { Scope::Old } else { Scope::NewFile };
    let is_certain = comparison.only_adds(before.unwrap_or(&[]), now, scope);

    if is_certain && comparison.has_new_test {
        Difference::OnlyNewTests
    } else if is_certain && !comparison.has_new_item && before.is_some() {
        Difference::None
    } else {
        let switches_off = switches_off(before.unwrap_or(&[]), now);
        Difference::Changed { as_it_was: AsItWas::Whole, switches_off }
    }
}

pub fn new_test_names(before: &[Item<'_>], now: &[Item<'_>]) -> Vec<String> {
    let old: BTreeSet<_> = flattened(before).into_iter().map(|(path, _)| path).collect();
    let new = flattened(now)
        .into_iter()
        .filter(|(path, item)| matches!(item.role, Role::Test) && !old.contains(path));
    new.map(|(_, item)| item.name.clone()).collect()
}

/// Where an item is added.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// Beside tests that were there.
    Old,
    NewFile,
    NewSuite,
}

struct Comparison<'a> {
    language: Language,
    imported: BTreeSet<&'a str>,
    has_new_test: bool,
    has_new_item: bool,
}

impl Comparison<'_> {
    /// Whether all of `before` is in `now`, in order, and all the rest may be added.
    fn only_adds(&mut self, before: &[Item<'_>], now: &[Item<'_>], scope: Scope) -> bool {
        let mut taken = BTreeSet::new();
        add_mentions(before, &mut taken);
        taken.extend(before.iter().map(|item| item.name.as_str()));

        let mut awaited = before.iter().peekable();
        for item in now {
            let is_sound = match awaited.next_if(|old| old.spelling == item.spelling) {
                Some(old) => self.keeps(old, item),
                None => {
                    let is_name_free = item.name.is_empty() || !taken.contains(item.name.as_str());
                    is_name_free && self.may_add(item, scope)
                }
            };
            if !is_sound {
                return false;
            }
        }
        awaited.next().is_none()
    }

    fn keeps(&mut self, old: &Item<'_>, now: &Item<'_>) -> bool {
        let Role::Suite { items, inherits } = &now.role else { return true };
        let may_override = *inherits && items.len() > old.children().len();
        !may_override && self.only_adds(old.children(), items, Scope::Old)
    }

    fn may_add(&mut self, item: &Item<'_>, scope: Scope) -> bool {
        self.has_new_item = true;
        let is_rust = self.language == Language::Rust;
        let fits = match &item.role {
            Role::Import => return !effects::imports_danger(&item.spelling),
            Role::Test => {
                self.has_new_test = true;
                true
            }
            Role::Suite { items, .. } => {
                self.has_new_test |= is_rust && items.is_empty();
                self.only_adds(&[], items, Scope::NewSuite)
            }
            // In Rust nothing runs when a file is loaded, and no runner looks for a name.
            Role::Helper => is_rust || scope == Scope::NewSuite,
            Role::Preamble => scope != Scope::Old,
            Role::Other => false,
        };
        fits && !places(item.tokens)
            .iter()
            .any(|place| is_skip(place) && !place.token.is("should_panic"))
            && !places(item.tokens).iter().any(is_focus)
            && !effects::may_outlast(item.tokens, self.language, &self.imported)
    }
}

/// The names that the code uses, and that a new definition would give another meaning.
fn add_mentions<'a>(items: &'a [Item<'a>], names: &mut BTreeSet<&'a str>) {
    for item in items {
        match &item.role {
            Role::Import => {}
            Role::Suite { items, .. } => {
                names.extend(item.spelling.split(' '));
                add_mentions(items, names);
            }
            _ => {
                let words = places(item.tokens).into_iter().filter(|place| {
                    let is_keyword_argument = place.is_in_parentheses && place.precedes("=");
                    place.token.kind == Kind::Word && !place.is_member() && !is_keyword_argument
                });
                names.extend(words.map(|place| place.token.text).filter(|word| *word != item.name));
            }
        }
    }
}

fn switches_off<'a>(before: &'a [Item<'a>], now: &'a [Item<'a>]) -> bool {
    let focuses = |items: &[Item<'_>]| -> usize {
        items.iter().map(|item| count(item.tokens, is_focus)).sum()
    };
    if focuses(now) > focuses(before) {
        return true;
    }

    // The skips in a file whose tests are all new are its own.
    let has_tests =
        |items| flattened(items).iter().any(|(_, item)| matches!(item.role, Role::Test));
    if has_tests(now) && !has_tests(before) {
        return false;
    }

    let old = signs_by_name(before, |_| true);
    let present = signs_by_name(now, |path| old.contains_key(path));
    present.iter().any(|(path, signs)| signs > old.get(path).unwrap_or(&0))
}

/// Counts the signs of switching off in each test and suite that `is_wanted`. Those in other statements go by no name.
fn signs_by_name<'a>(
    items: &'a [Item<'a>],
    is_wanted: impl Fn(&Vec<&'a str>) -> bool,
) -> BTreeMap<Vec<&'a str>, usize> {
    let mut signs = BTreeMap::from([(Vec::new(), 0)]);
    for (mut path, item) in flattened(items) {
        let found = match &item.role {
            Role::Test => count(item.tokens, |place| {
                is_skip(place) || place.token.is(SWALLOWS) || is_way_out(place)
            }),
            Role::Suite { items, .. } => {
                let within: usize = items.iter().map(|inner| count(inner.tokens, is_skip)).sum();
                count(item.tokens, is_skip).saturating_sub(within)
            }
            Role::Import => continue,
            Role::Helper | Role::Preamble | Role::Other => {
                path.pop();
                let leaves_suite = item.tokens.first().is_some_and(|first| first.is("return"));
                count(item.tokens, |place| is_skip(place) || effects::is_exit(place))
                    + usize::from(leaves_suite)
            }
        };
        if is_wanted(&path) {
            *signs.entry(path).or_default() += found;
        }
    }
    signs
}

fn count(tokens: &[Token<'_>], is_sign: impl Fn(&Place<'_>) -> bool) -> usize {
    places(tokens).iter().filter(|place| is_sign(place)).count()
}

fn is_skip(place: &Place<'_>) -> bool {
    let token = place.token;
    if token.kind == Kind::Pragma {
        return token.text.contains("go:build") || token.text.contains("+build");
    }
    if token.is("cfg") {
        return place.after.first().is_some_and(is_never);
    }
    if !token.is(SKIPS) {
        return false;
    }

    // These are everyday words too, as in `items.iter().skip(1)`.
    let is_set = place.precedes(":") && place.after.get(1).is_some_and(|value| !value.is("false"));
    let owner = place.before.iter().nth_back(1).filter(|_| place.is_member());
    match token.text {
        "ignore" => !place.is_member() && (place.after.is_empty() || place.precedes("=")),
        "skip" | "todo" | "failing" | "fails" => match owner {
            Some(owner) => owner
                .is("it test describe suite context concurrent this t ctx pytest mark unittest"),
            None => is_set || place.follows("@") || (place.is_called() && token.is("skip")),
        },
        _ => true,
    }
}

/// Whether the brackets after `cfg` hold a condition that is never met.
pub fn is_never(condition: &Token<'_>) -> bool {
    let text: String = condition.text.split_whitespace().collect();
    ["any()", "(false)", "(FALSE)", "not(all())"].iter().any(|never| text.contains(never))
}

/// A test that is marked so runs alone.
fn is_focus(place: &Place<'_>) -> bool {
    let is_option = place.precedes(":") && place.after.get(1).is_some_and(|value| value.is("true"));
    let is_modifier = place.is_member()
        && place.before.iter().nth_back(1).is_some_and(|owner| {
            owner.is("it test specify describe suite context concurrent sequential serial")
        });
    (place.token.is("only") && (is_option || is_modifier))
        || (place.token.is("fit fdescribe") && !place.is_member() && !place.follows("def fn"))
}

/// A `return` that gives nothing, unlike that of a callback, or a branch that is never taken.
fn is_way_out(place: &Place<'_>) -> bool {
    let next = place.after.first();
    if place.token.is("return") {
        return next.is_none_or(|next| next.indent.is_some() || next.is("; None Ok"));
    }
    let is_false = next.is_some_and(|next| ["False", "false", "(false)", "0"].contains(&next.text));
    (place.token.is("if") && is_false) || effects::is_exit(place)
}
