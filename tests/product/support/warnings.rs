//! Fails a test on any crash of the product, and on any warning that the test did not expect.
//!
//! The runtime fails open, so without this check "the tool was not denied" would also hold when the
//! runtime gave up on the event.

use std::cell::RefCell;

/// What a panic prints in a command, and in a hook.
const CRASH_SIGNS: [&str; 2] = ["panicked at", "the runtime crashed"];
/// How a warning begins in a command, and in a hook.
const OPENINGS: [&str; 2] = ["warning: ", "ghost-setup: "];

/// This comes whenever an agent overwrites a file that its test has not committed, and tells of no failure.
const ON_A_COPY: &str = "A copy is kept";

/// A text that the running test expects in a warning.
struct Expected {
    text: &'static str,
    was_seen: bool,
}

thread_local! {
    static EXPECTED: RefCell<Vec<Expected>> = const { RefCell::new(Vec::new()) };
}

/// While this lives, warnings that hold one of its texts are accepted. Each text must be seen.
#[must_use]
pub struct ExpectedWarnings;

pub fn expect_warnings(texts: &[&'static str]) -> ExpectedWarnings {
    EXPECTED.set(texts.iter().map(|text| Expected { text, was_seen: false }).collect());
    ExpectedWarnings
}

impl Drop for ExpectedWarnings {
    fn drop(&mut self) {
        for Expected { text, was_seen } in EXPECTED.take() {
            assert!(was_seen || std::thread::panicking(), "no warning held {text:?}");
        }
    }
}

#[track_caller]
pub fn assert_only_expected(output: &str) {
    assert!(!CRASH_SIGNS.iter().any(|sign| output.contains(sign)), "the product crashed: {output}");
    for line in output.lines() {
        if OPENINGS.iter().any(|opening| line.starts_with(opening)) && !line.contains(ON_A_COPY) {
            let is_expected = mark_as_seen(line);
            assert!(is_expected, "unexpected warning: {line}");
        }
    }
}

/// Marks each expected text that `warning` holds, and says whether there was any.
fn mark_as_seen(warning: &str) -> bool {
    EXPECTED.with_borrow_mut(|all| {
        let mut is_expected = false;
        for expected in all {
            if warning.contains(expected.text) {
                expected.was_seen = true;
                is_expected = true;
            }
        }
        is_expected
    })
}

#[test]
#[should_panic(expected = "unexpected warning: ghost-setup: the disk is full")]
fn a_warning_beside_the_expected_one_fails_the_test() {
    let _warnings = expect_warnings(&["was damaged"]);
    assert_only_expected("ghost-setup: it was damaged\nghost-setup: the disk is full\n");
}

#[test]
#[should_panic(expected = "the product crashed")]
fn a_crash_cannot_be_expected() {
    let _warnings = expect_warnings(&["the runtime"]);
    assert_only_expected("ghost-setup: the runtime crashed at src/a.rs:1:1");
}

#[test]
#[should_panic(expected = "no warning held")]
fn an_expected_warning_must_come() {
    drop(expect_warnings(&["was damaged"]));
}
