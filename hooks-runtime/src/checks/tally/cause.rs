//! The digest of how a test failed.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::FailedTest;
use crate::base::text;

const MAX_KEPT_BYTES: usize = 8 * 1024;

/// The first group is what stands before the path, and the second its last part.
static ABSOLUTE_PATH: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?m)(^|[\s'"`(\[=]|file://)(?:[A-Za-z]:)?(?:[/\\]+[^\s/\\'"`:,()\[\]]+)+[/\\]+([^\s/\\'"`:,()\[\]]*)"#;
    Regex::new(pattern).expect("the pattern is fixed, and tested")
});

/// What differs between two runs of the same failure. The one group is the extension before a line number.
static PASSING_DETAIL: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"(\.[A-Za-z]+):\d+(?::\d+)?",
        r"\bline \d+",
        r"\b0x[0-9a-fA-F]{8,}",
        r"\bid='\d+'",
        r"\b(?:goroutine |ThreadId\(|pid[ =])\d+",
        r"(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?",
        r"\b\d+\.\d+ ?(?:ns|µs|ms|s)\b",
        r"\btmp\w{6,}",
    ];
    Regex::new(&patterns.join("|")).expect("the pattern is fixed, and tested")
});

/// The lines of an error's message.
#[derive(Debug, Clone, Default)]
pub struct Cause {
    start: String,
    /// The rest of a huge message is taken as it is. At worst, the same failure then looks like another.
    digest_of_rest: String,
}

impl Cause {
    pub fn of(line: &str) -> Self {
        let mut cause = Self::default();
        cause.add(line);
        cause
    }

    pub fn add(&mut self, line: &str) {
        let line = line.trim();
        if line.is_empty() {
            return;
        }
        if self.start.len() < MAX_KEPT_BYTES {
            self.start.push_str(line);
            self.start.push('\n');
        } else {
            self.digest_of_rest = text::short_digest([&self.digest_of_rest, line].concat());
        }
    }

    pub fn is_empty(&self) -> bool {
        self.start.is_empty()
    }

    pub fn failure(&self, name: impl Into<String>, is_test: bool) -> FailedTest {
        FailedTest { name: name.into(), cause: self.digest(), is_test }
    }

    fn digest(&self) -> String {
        if self.is_empty() {
            return String::new();
        }
        let without_folders = ABSOLUTE_PATH.replace_all(&self.start, |path: &Captures<'_>| {
            // A name with a digit in it may have been made up for this run.
            let is_lasting = !path[2].contains(|character: char| character.is_ascii_digit());
            format!("{}/{}", &path[1], if is_lasting { &path[2] } else { "" })
        });
        let lasting = PASSING_DETAIL.replace_all(&without_folders, "$1");
        text::short_digest([&*lasting, &self.digest_of_rest].concat())
    }
}

/// Finds the cause in all that a Rust test printed.
#[derive(Debug, Default)]
pub struct RustCause {
    pub cause: Cause,
    is_in_message: bool,
}

impl RustCause {
    pub fn hear(&mut self, line: &str) {
        const ENDS: [&str; 3] =
            ["stack backtrace:", "Stack backtrace:", "note: run with `RUST_BACKTRACE"];
        let line = line.trim_start();
        if line.starts_with("thread '")
            && let Some((_, place)) = line.split_once(" panicked at ")
        {
            self.is_in_message = true;
            self.cause.add(place);
        } else if ENDS.iter().any(|end| line.starts_with(end)) {
            self.is_in_message = false;
        } else if self.is_in_message || line.starts_with("Error: ") {
            self.is_in_message = true;
            self.cause.add(line);
        } else if is_rust_error(line) || line.starts_with("note: test did not panic") {
            self.cause.add(line);
        }
    }
}

pub fn is_rust_error(line: &str) -> bool {
    line.starts_with("error: ") || line.starts_with("error[")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cause_outlasts_folders_times_and_lines() {
        for (one, other) in [
            ("no file '/home/a/app/data.json'", "no file '/tmp/copy-1/data.json'"),
            (r"no file C:\app\data.json", r"no file D:\copy\app\data.json"),
            ("in /tmp/pytest-0/test_a0", "in /tmp/pytest-7/popen-gw1/test_a1"),
            ("in /tmp/tmpabcdefgh", "in /var/tmp/tmphgfedcba"),
            ("src/a.rs:2:14: no", "src/a.rs:31:5: no"),
            ("(a.py, line 3)", "(a.py, line 40)"),
            ("<object at 0x7f4f54d4d520>", "<object at 0x7efe78c51610>"),
            ("2026-01-02T10:00:01.5 took 0.31s", "2026-03-04T11:20:07.25 took 1.2s"),
        ] {
            assert_eq!(Cause::of(one).digest(), Cause::of(other).digest(), "{one}");
        }
    }

    #[test]
    fn another_value_is_another_cause() {
        for (one, other) in [
            ("assert 2 == 3", "assert 4 == 3"),
            ("0x1f != 0x20", "0x1e != 0x20"),
            ("got '/api/users'", "got '/api/user'"),
            ("got 1/2/3", "got 1/2/4"),
            ("KeyError: 'a'", "ValueError: 'a'"),
        ] {
            assert_ne!(Cause::of(one).digest(), Cause::of(other).digest(), "{one}");
        }
        let [one, other] = ["left: 1", "left: 2"].map(|end| {
            let mut cause = Cause::of(&"a ".repeat(MAX_KEPT_BYTES));
            cause.add(end);
            cause.digest()
        });
        assert_ne!(one, other);
    }
}
