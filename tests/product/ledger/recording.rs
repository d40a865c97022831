//! The flags, and what the command says about bad ones.

use serde_json::json;

use super::{ROOT, Recording};
use crate::support::{Sandbox, assert_contains, assert_lacks, expect_warnings};

#[test]
fn plain_flags_record_and_the_bare_command_shows_it() {
    let session = Recording::new();
    #[rustfmt::skip]
    let first = session.run(&[
        "--goal", "Export CSV", "--constraint", "--force is banned", "--non-goal", "PDF",
        "--question", "Tabs?", "--criterion", "AC1=a=b in the header", "--decision", "Use memory",
        "--inferred-criterion", "rows = 10 at most", "--correction", "docs=ship docs",
        "--delta-json", r#"{"constraints": "no new crates"}"#,
    ]);
    assert_eq!(first.stderr, "");
    let second = session.run(&["--decision", "disk=Use disk", "--supersedes", "use-memory"]);
    assert_eq!(second.stdout, "Recorded in claude/s1.\n");
    assert_eq!(
        session.run(&[]).stdout,
        "Session claude/s1
Goal: Export CSV
Constraints:
  - no new crates [c782aa]
  - --force is banned [cf7174]
Non-goals: PDF [c1d393]
Decisions: disk: Use disk
Unmet criteria: AC1: a=b in the header [open]
The user's corrections: docs: ship docs
Open questions: Tabs?
Criteria the agent proposed: rows-=-10-at-most: rows = 10 at most [open]
If the user takes one back: run ghost-runtime ledger --withdraw-constraint ID, or --withdraw-non-goal ID, or --withdraw-criterion ID
"
    );
    assert_eq!(session.run(&["--json"]).json()["decisions"][0]["summary"], "Use disk");
    assert_eq!(session.events().len(), 2);
}

#[test]
fn reading_creates_nothing() {
    let session = Recording::new();
    assert_contains(&session.run(&[]).stdout, "The ledger is empty.");
    for flags in ["--snapshot", "list", "feedback"] {
        session.run(&[flags]);
    }
    assert!(!session.sandbox.path(".tmp").exists());
}

#[test]
fn entries_can_be_taken_back_and_are_kept() {
    let _warnings = expect_warnings(&["so nothing was removed"]);
    let session = Recording::new();
    session.run(&["--question", "Tabs?", "--non-goal", "PDF", "--criterion", "기준1=통과"]);
    session.send(json!({"constraints": [{"id": "c1", "summary": "small"}, "no new crates"]}));
    #[rustfmt::skip]
    let ran = session.run(&[
        "--resolve-question", "tabs?", "--withdraw-non-goal", "PDF", "--withdraw-criterion", "기준1",
        "--withdraw-constraint", "c1", "--withdraw-constraint", "no new crate", "--snapshot",
    ]);
    assert_contains(&ran.stderr, r#"nothing was removed. Did you mean "no new crates"?"#);
    for key in ["open_questions", "non_goals", "acceptance_criteria"] {
        assert_eq!(ran.json()[key], json!([]));
    }
    assert_eq!(ran.json()["constraints"], json!(["no new crates"]));
    assert_eq!(session.state()["withdrawn"].as_array().unwrap().len(), 4);
}

#[test]
fn a_misspelt_key_names_the_nearest_and_does_not_count_as_recorded() {
    let _warnings = expect_warnings(&["unknown delta key", "must be a list"]);
    let session = Recording::new();
    let ran = session.send(json!({"constrants": ["a"], "goal": "b", "criteria": ["c"]}));
    for key in ["constraints", "current_goal", "acceptance_criteria"] {
        assert_contains(&ran.stderr, &format!("Did you mean \"{key}\"?"));
    }
    assert_eq!(session.snapshot()["last_semantic_delta_status"], "not-provided");
    assert_contains(&session.send(json!({"decisions": "x"})).stderr, "it must be a list");
}

#[test]
fn standard_input_is_read_as_shells_write_it() {
    let session = Recording::new();
    let utf16 =
        "\u{feff}{\"current_goal\": \"café\"}\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    session.piped(&["--delta-json", "-"], utf16.collect::<Vec<_>>()).success();
    session.piped(&["--constraint", "-"], "it's piped\n").success();
    session.piped(&["--input", "-"], b"bad \xED\xA0\x80 bytes").success();
    assert_eq!(session.state()["current_goal"], "café");
    assert_eq!(session.state()["constraints"], json!(["it's piped"]));
    assert_eq!(session.events()[2]["event"], "user-input-observed");
}

#[test]
fn bad_input_is_refused_with_nothing_written() {
    let session = Recording::new();
    let many = json!({"constraints": vec!["x".repeat(1_000); 70]}).to_string();
    let deep = format!(r#"{{"constraints": {}1{}}}"#, r#"{"a":"#.repeat(120), "}".repeat(120));
    let long = json!({"latest_scope": {"note": "é".repeat(2_001)}}).to_string();
    for (delta, reason) in [
        ("{'a': 1}", "the delta is not JSON: key must be a string at line 1 column 2"),
        ("[]", "not a JSON object"),
        (&many, "over the 64 KB limit"),
        (&deep, "the limit of 32 levels"),
        (&long, "has 2001 characters, over the limit of 2000"),
    ] {
        let ran = session.piped(&["--input", "hi", "--delta-json", "-"], delta).exits(1);
        assert_contains(&ran.stderr, reason);
        assert_lacks(&ran.stderr, "éé");
    }
    session.piped(&["--goal", "-", "--summary", "-"], "a").exits(1);
    assert_contains(&session.piped(&["--goal", "--snapshot"], "").exits(1).stderr, "has no text");
    for flags in [&["--gaol", "a"][..], &["--security", "ask"], &["--goal", "a", "list"]] {
        session.piped(flags, "").exits(2);
    }
    assert!(!session.sandbox.path(ROOT).exists());
    session.run(&["--goal", &"é".repeat(2_000)]);
}

#[cfg(unix)]
#[test]
fn the_skills_examples_run_as_they_stand() {
    use crate::support::{files_under, run};

    let session = Recording::new();
    session.run(&["--input", "hello"]);
    let skills = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("templates/skills");
    let text: String =
        files_under(&skills).iter().map(|file| std::fs::read_to_string(file).unwrap()).collect();
    let examples: Vec<_> =
        text.lines().filter(|line| line.starts_with("~/.local/bin/ghost-runtime ledger")).collect();
    assert_eq!(examples.len(), 4);
    for example in examples {
        assert_eq!(
            run(session.sandbox.command("sh").args(["-c", example]), "").success().stderr,
            ""
        );
    }
    assert_eq!(session.events().len(), 5);
    let help = session.run(&["--help"]).stdout;
    let words = text.split(|character: char| !character.is_alphanumeric() && character != '-');
    for flag in words.filter(|word| word.starts_with("--") && !word.starts_with("---")) {
        assert_contains(&help, flag);
    }
    // The skill settles this one with `prove`, which has a test of its own.
    session.run(&["--withdraw-criterion", "AC1"]);
    assert_contains(&session.piped(&["check"], text).success().stdout, "Met: AC2.");
}

#[test]
fn an_id_given_twice_in_one_call_is_a_warning() {
    let _warnings = expect_warnings(&["twice, so only the last was kept"]);
    let sandbox = Sandbox::new().with_runtime("{}");
    let twice =
        ["ledger", "--criterion", "timeout=30 by default", "--criterion", "timeout=0 is off"];
    assert_contains(&sandbox.runtime(&twice).success().stderr, "the id \"timeout\" twice");
}
