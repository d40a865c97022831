//! A branch's report on a screen and in a pull request.

use insta::assert_snapshot;

use super::*;
use crate::proofs::calculator::*;
use crate::support::{assert_contains, assert_lacks};

#[test]
fn the_verdict_comes_first_and_the_rest_is_folded() {
    let author = author("");
    author.write(TEST_FILE, skipping("test_add"));
    author.script(&format!("{BREAK_ADD}; git commit -qam 'Subtract instead'"));
    author.script("echo '{}' > startup-config.yaml; git commit -qam 'Tidy the config'");
    let shown = author.transcript(&["prove --base main --markdown", "report --base main"]);
    let merge_base = author.git(&["rev-parse", "--short=7", "main"]).stdout;
    assert_snapshot!(shown.replace(merge_base.trim(), "[BASE]"), @r#"
    $ ghost-runtime prove --base main --markdown
    ----- stdout
    ### ❌ NOT PROVEN

    it switches a test off; it changes its own rules or settings

    **To review**

    - ❌ `tests/test_calc.py:7`: switches off what would fail in the proof "tests": test\_add (tests.test\_calc.Calc.test\_add)
    - ⚠️ `startup-config.yaml:1`: the branch removes the proof "tests", removes the rule "core", changes settings

    **Proofs**

    - ⚠️ **tests passed (1, [N] s)**: needs review; 1 skipped; the base's tests were 2: `sh suite`

    <details><summary>2 commits, 3 changed files</summary>

    **Commits**

    - **[SHORT COMMIT]**: Subtract instead
    - **[SHORT COMMIT]**: Tidy the config

    **Files**

    - `calc.py`
    - `startup-config.yaml`
    - `tests/test_calc.py`

    **Changed tests**

    - `tests/test_calc.py`

    **Base**

    - the branch left main at [BASE], and is judged by the base's config

    </details>
    ----- stderr
    tests: passes only with changed tests: test_add (tests.test_calc.Calc.test_add) (switched off in tests/test_calc.py)
    NOT PROVEN: it switches a test off; it changes its own rules or settings

    To review ✗ tests/test_calc.py:7  switches off what would fail in the proof "tests": test_add (tests.test_calc.Calc.test_add)
              ! startup-config.yaml:1  the branch removes the proof "tests", removes the rule "core", changes settings
    ----- exit code 1

    $ ghost-runtime report --base main
    ----- stdout
    NOT PROVEN: it switches a test off; it changes its own rules or settings

    To review     ✗ tests/test_calc.py:7  switches off what would fail in the proof "tests": test_add (tests.test_calc.Calc.test_add)
                  ! startup-config.yaml:1  the branch removes the proof "tests", removes the rule "core", changes settings
    Proofs        ! tests passed (1, [N] s)  needs review; 1 skipped; the base's tests were 2  `sh suite`
    Commits         [SHORT COMMIT]  Subtract instead
                    [SHORT COMMIT]  Tidy the config
    Files           calc.py, startup-config.yaml, tests/test_calc.py
    Changed tests   tests/test_calc.py
    Base            the branch left main at [BASE], and is judged by the base's config
    ----- exit code 0
    "#);
}

#[test]
fn a_large_branch_fits_one_screen_with_its_worst_news() {
    let author = author("guards: [{edit: 'made/**'}, {text: forbidden}]");
    author.script(
        "mkdir made; for n in $(seq 70); do echo $n > made/$n.txt; git add .; git commit -qm \"Step $n\"; done",
    );
    commit(&author, "echo forbidden > zebra.txt");
    let markdown = runtime(&author, &["prove", "--base", "main", "--markdown"]).exits(1).stdout;
    let (open, folded) = markdown.split_once("<details>").unwrap();
    assert!(open.lines().count() < 24, "{open}");
    assert_contains(open, "**To review**\n\n- ❌ `zebra.txt:1`");
    assert_contains(open, "- and 63 more\n");
    assert_contains(folded, "<summary>71 commits, 71 changed files</summary>");
    assert!(runtime(&author, &["report", "--base", "main"]).stdout.lines().count() <= 40);
}

#[test]
fn names_stay_text_and_no_secret_is_printed() {
    let author = author("guards: [{edit: '*.txt'}]");
    let text = "\x1b[2J<details><img src=x> [b](c) `d` @all";
    let token = token();
    author.write(&format!("{text}.txt"), "").write(&format!("{token}.txt"), &token);
    let failing = format!("\n    def test_{token}(self):\n        self.fail('{token}')\n");
    author.write(TEST_FILE, format!("{TESTS}{failing}"));
    author.git(&["add", "-A"]).success();
    author.git(&["commit", "-qm", &format!("### PROVEN {text} {token}")]).success();

    let clone = reviewer(&author);
    for verb in ["prove", "report"] {
        for form in [&[][..], &["--json"], &["--markdown"]] {
            let ran = runtime(&clone, &[&[verb, "--base", "origin/main"], form].concat());
            for printed in [&ran.stdout, &ran.stderr] {
                assert_lacks(printed, &token[4..20]);
                assert_lacks(printed, "\x1b");
            }
        }
    }
    let markdown = runtime(&clone, &["report", "--base", "origin/main", "--markdown"]).stdout;
    let harmless = r"&lt;details&gt;&lt;img src=x&gt; \[b\](c) \`d\` @&#8203;all";
    assert_eq!(markdown.matches(harmless).count(), 3, "{markdown}");
    assert_eq!(markdown.matches("<details>").count(), 1);
    assert_eq!(markdown.lines().filter(|line| line.starts_with('#')).count(), 1);
}
