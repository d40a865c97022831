use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;

use super::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/runners");

/// What a real runner printed.
struct Capture {
    output: String,
    error: String,
}

impl Capture {
    fn named(name: &str) -> Self {
        let [output, error] = ["out", "err"].map(|stream| {
            match fs::read_to_string(format!("{FIXTURES}/{name}.{stream}")) {
                Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
                text => text.unwrap(),
            }
        });
        assert!(!output.is_empty() || !error.is_empty(), "{name}");
        Self { output, error }
    }

    fn reading(&self) -> Reading {
        read(&self.output, &self.error)
    }
}

fn read(output: &str, error: &str) -> Reading {
    let mut reader = TallyReader::default();
    reader.hear(Stream::Output, output.as_bytes());
    reader.hear(Stream::Error, error.as_bytes());
    reader.finish()
}

fn tally_of(reading: Reading) -> Tally {
    let Reading::Counted(tally) = reading else { panic!("{reading:?}") };
    tally
}

/// The rows of `readings.txt`: each fixture with its wanted reading.
fn table() -> Vec<(String, String)> {
    let text = fs::read_to_string(format!("{FIXTURES}/readings.txt")).unwrap();
    let rows = text.lines().map(|row| row.split_once(": ").unwrap());
    rows.map(|(name, wanted)| (name.to_owned(), wanted.to_owned())).collect()
}

/// The form is explained beside the fixtures.
fn described(reading: &Reading) -> String {
    let Reading::Counted(tally) = reading else { return format!("{reading:?}") };
    let mut text = format!("{}/{}/{}", tally.passed, tally.failed, tally.skipped);
    if tally.has_stopped_early {
        text += " early";
    }
    if tally.is_in_packages {
        text += " packages";
    }
    for failure in &tally.failures {
        let kind = if failure.is_test { "" } else { "!" };
        let cause = if failure.cause.is_empty() { "?" } else { "" };
        text += &format!(" | {kind}{cause}{}", failure.name);
    }
    text
}

#[test]
fn each_fixture_gives_its_reading() {
    let mut wrong = Vec::new();
    for (name, wanted) in table() {
        let found = described(&Capture::named(&name).reading());
        if found != wanted {
            wrong.push(format!("{name}: {found}"));
        }
    }
    assert!(wrong.is_empty(), "these are read otherwise:\n{}", wrong.join("\n"));
}

#[test]
fn chunks_line_ends_and_the_order_of_streams_change_nothing() {
    for (name, _) in table() {
        let capture = Capture::named(&name);
        for (size, line_end) in [(1, "\r\n"), (7, "\n"), (61, "\nworking\r")] {
            let mut reader = TallyReader::default();
            for (stream, text) in
                [(Stream::Error, &capture.error), (Stream::Output, &capture.output)]
            {
                // An empty line would not overwrite what was drawn before it.
                let lines = text.split_inclusive('\n').map(|line| match line_end {
                    "\nworking\r" if line != "\n" => format!("working\r{line}"),
                    "\r\n" => line.replace('\n', line_end),
                    _ => line.to_owned(),
                });
                for chunk in lines.collect::<String>().as_bytes().chunks(size) {
                    reader.hear(stream, chunk);
                }
            }
            assert_eq!(reader.finish(), capture.reading(), "{name}, {size}");
        }
    }
}

#[test]
fn no_cut_gives_another_count() {
    // These hold several runs, or what looks like it, and nothing in one says that another follows.
    const IN_PARTS: &str = "cargo/fail-q go/fail go/fail-json go/fail-v go/prints-v nextest/no-capture \
                            pytest/pytester-qs several/make several/npm several/pnpm several/tox several/turbo";
    // These have given their summary, and lose only a failed suite that it leaves out.
    const WITH_SUITES: &str = "node/24-spec-hook vitest/fail";
    let mut wrong = BTreeSet::new();
    for (name, _) in table() {
        let Capture { output, error } = Capture::named(&name);
        let whole = read(&output, &error);
        let cuts_of_output =
            output.match_indices('\n').map(|(end, _)| read(&output[..=end], &error));
        let cuts_of_error = error.match_indices('\n').map(|(end, _)| read(&output, &error[..=end]));
        for cut in cuts_of_output.chain(cuts_of_error) {
            let Reading::Counted(cut) = cut else { continue };
            let is_the_same = matches!(&whole, Reading::Counted(whole)
                if (cut.passed, cut.failed, cut.skipped) == (whole.passed, whole.failed, whole.skipped));
            if !is_the_same {
                wrong.insert(name.clone());
            }
        }
    }
    let excused = IN_PARTS.split_whitespace().chain(WITH_SUITES.split_whitespace());
    assert_eq!(wrong, excused.map(str::to_owned).collect());
}

#[test]
fn a_cause_is_the_same_in_another_run_and_differs_between_failures() {
    for [one, other] in [
        ["pytest/fail", "pytest/fail-xdist"],
        ["pytest/fail", "pytest/fail-v-colour"],
        ["unittest/fail", "unittest/fail-v"],
        ["jest/bail", "jest/fail-verbose-colour"],
        ["vitest/agent", "vitest/fail-dot-colour"],
        ["mocha/fail", "mocha/fail-dot-colour"],
        ["cargo/fail", "cargo/fail-q"],
        ["cargo/fail", "cargo/fail-backtrace-colour"],
        ["go/fail", "go/fail-v"],
        ["go/fail", "go/fail-json"],
    ] {
        let [one_causes, other_causes] = [one, other].map(|name| {
            let tally = tally_of(Capture::named(name).reading());
            let causes: BTreeSet<_> =
                tally.failures.into_iter().map(|failure| failure.cause).collect();
            assert_eq!(causes.len() as u64, tally.failed, "{name}");
            causes
        });
        assert_eq!(one_causes, other_causes, "{other}");
    }
}

#[test]
fn failures_are_the_same_in_another_folder_and_on_other_lines() {
    let line_number = regex_lite::Regex::new(r"(\.(?:py|js|rs|go):|line )(\d)").unwrap();
    for (name, _) in table() {
        let capture = Capture::named(&name);
        let [output, error] = [&capture.output, &capture.error].map(|text| {
            line_number.replace_all(text, "${1}7$2").replace("/project", "/tmp/copy/app")
        });
        assert_eq!(read(&output, &error), capture.reading(), "{name}");
    }
}

#[test]
fn a_failed_run_before_a_passing_one_counts_only_if_something_confirms_it() {
    let runs = Capture::named("pytest/fail").output + &Capture::named("pytest/pass").output;
    assert_eq!(read(&runs, ""), Reading::CutOff);
    assert_eq!(tally_of(read(&runs, "make: *** [Makefile:2: a] Error 1\n")).failed, 3);
}

#[test]
fn a_run_within_one_on_the_other_stream_is_in_doubt() {
    let outer = Capture::named("cargo/pass");
    let (start, end) = outer.output.split_at(outer.output.find("test a ").unwrap());
    let mut reader = TallyReader::default();
    reader.hear(Stream::Error, outer.error.as_bytes());
    reader.hear(Stream::Output, start.as_bytes());
    reader.hear(Stream::Error, Capture::named("unittest/pass").error.as_bytes());
    reader.hear(Stream::Output, end.as_bytes());
    assert_eq!(reader.finish(), Reading::CutOff);
}

#[test]
fn names_are_few_short_and_without_secrets() {
    let token = ["ghp_", "Zx8Qw3Rt5Yv7Bn2Mk4Lp6Hj9Gf1Ds0Aq8Wc3"].concat();
    let failure = format!("--- FAIL: TestKey/{token}/{} (0.00s)\n", "a".repeat(400));
    let tally = tally_of(read(&(failure.repeat(600) + "FAIL\nFAIL\tapp\t0.1s\n"), ""));
    assert_eq!((tally.failed, tally.failures.len()), (600, MAX_FAILURES));
    let name = &tally.failures[0].name;
    assert!(name.starts_with("app TestKey/[REDACTED]") && name.len() <= MAX_NAME_BYTES, "{name}");
}

#[test]
fn other_programs_are_unknown() {
    for output in [
        "✖ 3 problems (3 errors, 0 warnings)\n",
        "  ✔ adds\n\n  1 test passed\n",
        "TAP version 13\n# adds\nnot ok 1 - equal\n  ---\n  ...\n1..1\n# tests 1\n# pass  0\n# fail  1\n",
        "PASS: adds\nFAIL: opens\n",
        "3 files checked in 0.51s\n",
        "error: could not compile `app` (lib) due to 1 previous error\n",
    ] {
        assert_eq!(read(output, ""), Reading::Unknown, "{output}");
    }
}

#[test]
fn a_flood_is_read_only_within_a_run() {
    let flood = "y\n".repeat(MAX_UNKNOWN_LINES as usize);
    let run = Capture::named("pytest/pass").output;
    assert_eq!(read(&format!("{flood}{run}"), ""), Reading::Unknown);
    assert_eq!(read(&format!("{run}{flood}{flood}"), ""), Reading::CutOff);
    let noisy_run = run.replace("test_ok.py", &flood);
    assert_eq!(tally_of(read(&noisy_run, "")).passed, 3);
}
