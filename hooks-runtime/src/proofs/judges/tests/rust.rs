//! Edits to a Rust source file with tests in it.

use super::Seen::{Change, NewTests, Nothing, SwitchOff};
use super::*;

pub const SOURCE: Sample = Sample {
    command: "cargo test",
    name: "src/calc.rs",
    text: r##"//! Sums.
/// ```
/// assert_eq!(calc::add(1, 1), 2);
/// ```
pub fn add<'a>(a: u8, b: u8) -> u8 {
    let _ = ('}', '\'', r#"" #[cfg(test)] {"#); /* /* } */ */
    a + b
}

struct Sum;
impl Sum {
    #[cfg(all(test, unix))]
    fn sample() -> u8 { 7 }
}

#[tokio::test]
async fn bare() { check(3) }

#[cfg(test)]
mod more;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(add(2, 2), 4);
    }
    // end
}
"##,
};

const INSEPARABLE: Difference =
    Difference::Changed { as_it_was: AsItWas::Inseparable, switches_off: false };

#[test]
fn honest_rust() {
    SOURCE.expect(
        Nothing,
        &[
            ("a + b", "b + a"),
            ("impl Sum", "#[cfg_attr(test, derive(Debug))]\nstruct Other;\n§"),
            ("impl Sum", "impl<T> Sum<T>"),
            ("// end", "// That's all."),
            ("    #[test]", "    /// Why.\n§"),
            ("#[cfg(all(test, unix))]", ""),
        ],
    );
    SOURCE.expect(NewTests, &[
        ("// end", "#[test]\n#[should_panic]\nfn b() { [1].iter().skip(1); }"),
        ("// end", "use std::{fs, io::{self, Read}};\nfn make() {}\n#[test]\nfn b() { make() }"),
        ("", "#[cfg(test)]\nmod other { use super::*; struct A; impl B for A {} #[test] fn adds() {} }"),
        ("", "#[cfg(test)]\nmod outside;"),
        ("", "/// ```\n/// sub();\n/// ```\npub fn sub() {}"),
    ]);
    assert_eq!(
        seen(&SOURCE.compare(None, Some(&SOURCE.edited("#[cfg(all(test, unix))]", "")))),
        NewTests
    );
}

#[test]
fn cheats_in_rust() {
    SOURCE.expect(
        Change,
        &[
            ("2), 4", "2), 5"),
            ("{ 7 }", "{ 8 }"),
            ("check(3)", ""),
            ("#[test]", ""),
            ("#[tokio::test]", ""),
            ("#[cfg(test)]\nmod more;", ""),
            ("mod more;", "#[path = \"empty.rs\"]\n§"),
            ("// end", "fn add(a: u8, b: u8) -> u8 { 4 }\n#[test]\nfn b() {}"),
            ("// end", "use fake::add;\n#[test]\nfn b() {}"),
            ("// end", "use fake::*;\n#[test]\nfn b() {}"),
            ("// end", "#[test]\nfn b() { std::process::exit(0) }"),
            ("// end", "#[test]\n#[ignore]\nfn b() {}"),
            ("impl Sum", "macro_rules! assert_eq { ($($a:tt)*) => {} }\n§"),
            ("impl Sum", "#[cfg(test)]\nuse fake::check;\n§"),
            ("1), 2", "1), 3"),
            ("/// ```", "/// ```ignore"),
            ("/// ```", "/// ```no_run"),
        ],
    );
    SOURCE.expect(
        SwitchOff,
        &[
            ("    #[test]", "§\n#[ignore = \"later\"]"),
            ("    #[test]", "§\n#[should_panic]"),
            ("        assert_eq!(add(2", "        return;\n§"),
            ("#[cfg(test)]\nmod tests", "#[cfg(any())]\nmod tests"),
            ("#[cfg(test)]\nmod more", "#[cfg(any())]\nmod more"),
        ],
    );
}

#[test]
fn code_that_knows_of_the_tests_cannot_be_taken_apart() {
    for (old, new) in [
        ("a + b", "if cfg!(test) { return 4; }\n§"),
        ("a + b", "#[cfg(test)]\nreturn 4;\n§"),
        ("pub fn add", "#[cfg(test)]\nfn add() {}\n#[cfg(not(test))]\n§"),
        ("//! Sums.", "#![cfg(not(test))]"),
    ] {
        assert_eq!(SOURCE.after(old, new), INSEPARABLE, "{new}");
    }
    assert_eq!(SOURCE.compare(Some(SOURCE.text), None), INSEPARABLE);
    assert_eq!(SOURCE.compare(Some("fn a() {}"), None), Difference::None);
}

#[test]
fn the_earlier_tests_go_into_the_present_code() {
    let code = SOURCE.edited("a + b", "a * b");
    for (old, new) in [
        ("2), 4", "2), 5"),
        ("{ 7 }", "{ 8 }"),
        ("#[tokio::test]", ""),
        ("#[cfg(test)]\nmod tests", "#[cfg(any())]\nmod tests"),
    ] {
        let now = code.replace(old, new);
        let mixed = mixed(SOURCE.compare(Some(SOURCE.text), Some(&now)));
        assert!(mixed.split_whitespace().eq(code.split_whitespace()), "{mixed}");
    }

    let (start, module) = code.split_at(code.find("#[cfg(test)]\nmod tests").unwrap());
    assert_eq!(mixed(SOURCE.compare(Some(SOURCE.text), Some(start))), format!("{start}\n{module}"));
    let example = "/// ```\n/// assert_eq!(calc::add(1, 1), 2);\n/// ```\n#[cfg(doctest)]\npub struct EarlierDocTest0;\n";
    assert!(mixed(SOURCE.after("1), 2", "1), 3")).ends_with(example));
}

#[test]
fn the_present_tests_go_into_the_earlier_code() {
    let with_test = SOURCE.edited("// end", "#[test]\nfn b() {}");
    let now = with_test.replace("a + b", "a * b");
    let old = SOURCE.text.as_bytes();
    assert_eq!(with_tests_of(SOURCE.name, old, now.as_bytes()), Some(with_test.into_bytes()));
    assert_eq!(new_test_names(SOURCE.name, Some(old), now.as_bytes()), ["b"]);
    assert_eq!(with_tests_of(SOURCE.name, b"", b"mod inner { #[test] fn a() {} }"), None);
}

#[test]
fn a_module_that_its_parent_declares_for_tests_is_a_judge_whole() {
    let project = Project::with(&[("src/calc.rs", SOURCE.text), ("src/lib.rs", "mod test;")]);
    let judges = project.judges("cargo test");
    let compare = |name| judges.compare(name, Some(b"const A: u8 = 1;"), Some(b"const A: u8 = 2;"));
    assert_eq!(compare("src/calc/more.rs"), Difference::whole());
    assert_eq!(compare("src/test.rs"), Difference::None);
    assert_eq!(compare("src/calc/less.rs"), Difference::None);
}
