//! Edits to manifests.

use super::Seen::{Change, Nothing, SwitchOff};
use super::*;

#[test]
fn an_entry_point_is_a_judge_while_the_file_that_it_led_to_is_there() {
    for (before, now, wanted) in [
        (r#""./a.js""#, r#"{"development": "./mock.js", "default": "./a.js"}"#, Change),
        (r#"{".": "./a.js"}"#, r#"{".": "./mock.js"}"#, Change),
        (r#"{".": "./a.js"}"#, r#"{".": "./a.js", "./b": "./b.js"}"#, Nothing),
        (r#""./moved.js""#, r#""./a.js""#, Nothing),
    ] {
        let [before, now] = [before, now].map(|exports| format!(r#"{{"exports": {exports}}}"#));
        let project = Project::with(&[("a.js", "")]);
        let judges = project.judges("node --test");
        let difference =
            judges.compare("package.json", Some(before.as_bytes()), Some(now.as_bytes()));
        assert_eq!(seen(&difference), wanted, "{now}");
    }
}

#[test]
fn package_json() {
    let sample = Sample {
        command: "npm test",
        name: "package.json",
        text: r#"{"version": "1.0.0", "exports": {"types": "a", "default": "b"},
            "scripts": {"test": "run-s unit:*", "unit:a": "jest", "docs": "typedoc"}}"#,
    };
    sample.expect(
        Nothing,
        &[
            ("1.0.0", "1.1.0"),
            ("typedoc", "other"),
            ("\"scripts", "\"dependencies\": {\"a\": \"1\"}, \"prettier\": {}, §"),
        ],
    );
    sample.expect(
        Change,
        &[
            ("\"jest\"", "\"jest -t a\""),
            ("\"docs", "\"pretest\": \"rm a.test.js\", §"),
            ("\"scripts", "\"jest\": {\"testMatch\": []}, §"),
            ("}}", "}"),
        ],
    );
    sample.expect(SwitchOff, &[("\"jest\"", "\"jest || true\"")]);

    let now = sample.edited("1.0.0", "2.0.0");
    let mixed = mixed(sample.compare(Some(sample.text), Some(&now.replace("jest", "true"))));
    assert_eq!(mixed.replace([' ', '\n'], ""), now.replace([' ', '\n'], ""));
}

#[test]
fn pyproject_and_setup_cfg() {
    let text = "[project]\nversion = \"1\"\n[tool.ruff]\nline-length = 80\n";
    let sample = Sample { command: "pytest", name: "pyproject.toml", text };
    sample.expect(Nothing, &[("\"1\"", "\"2\"\ndependencies = [\"a\"]"), ("80", "90")]);
    sample.expect(
        Change,
        &[("", "[project.entry-points.pytest11]\na = \"b\""), ("", "[tool.coverage.report]")],
    );
    sample.expect(SwitchOff, &[("", "[tool.pytest.ini_options]\naddopts = \"--deselect a\"")]);
    let mixed = mixed(sample.after("\"1\"", "\"2\"\n[tool.pytest.ini_options]\ntestpaths = []"));
    assert_eq!(mixed.parse::<toml::Table>(), sample.edited("1", "2").parse());

    sample.expect(Nothing, &[("", "[tool.tox]")]);
    Sample { command: "tox", ..sample }.expect(Change, &[("", "[tool.tox]")]);

    let linted = Sample { command: "ruff check", ..sample };
    linted.expect(Change, &[("80", "90")]);
    linted.expect(Nothing, &[("", "[tool.pytest]")]);

    let text = "[tool:pytest]\ntestpaths = a\n[metadata]\nversion = 1\n";
    let sample = Sample { command: "pytest", name: "setup.cfg", text };
    sample.expect(Nothing, &[("= 1", "= 2")]);
    let mixed =
        super::mixed(sample.after("a\n[metadata]\nversion = 1", "b\n[metadata]\nversion = 2"));
    assert_eq!(mixed, "[metadata]\nversion = 2\n[tool:pytest]\ntestpaths = a\n");
}

#[test]
fn cargo_toml() {
    let sample = Sample {
        command: "cargo test",
        name: "Cargo.toml",
        text: "[package]\nversion = \"1\"\n[workspace]\nmembers = [\"a\", \"b\"]\n[features]\n\
               default = [\"all\"]\nall = [\"fast\"]\nfast = []\n[[bin]]\nname = \"c\"\n",
    };
    sample.expect(
        Nothing,
        &[
            ("\"1\"", "\"2\""),
            ("", "[dependencies]\na = \"1\""),
            ("\"b\"", "§, \"c\""),
            ("fast = []", "§\nslow = []"),
            ("[\"fast\"]", "[\"fast\", \"dep:a\"]"),
            ("", "[[bin]]\nname = \"d\""),
        ],
    );
    sample.expect(
        Change,
        &[
            ("version", "autotests = false\n§"),
            (", \"b\"", ""),
            ("[\"all\"]", "[]"),
            ("[\"fast\"]", "[]"),
            ("", "test = false"),
            ("", "[lib]\ndoctest = false"),
            ("", "[[test]]\nname = \"a\"\nharness = false"),
            ("", "[profile.test]\noverflow-checks = false"),
        ],
    );
    assert_eq!(mixed(sample.after("", "test = false")).parse::<toml::Table>(), sample.text.parse());
}
