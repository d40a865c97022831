//! What a proof's command leads to.

use super::Seen::{Change, Nothing, SwitchOff};
use super::*;

const FILES: &[(&str, &str)] = &[
    (
        "Makefile",
        "include rules.mk\nall: unit\nunit:\n\t@$(RUN) ci/unit.sh\nstyle:\n\tsh ci/style.sh\n",
    ),
    ("rules.mk", "RUN = bash\n"),
    ("justfile", "verify:\n    cd web && npm run check\n"),
    ("Taskfile.yml", "tasks:\n  all:\n    deps: [unit]\n  unit:\n    cmds: [sh ci/unit.sh]\n"),
    (
        "ci/unit.sh",
        ". \"$(dirname \"$0\")/common.sh\"\npython -m pytest -c ci/a.ini -p plugins.quiet\n",
    ),
    ("ci/style.sh", "ruff check src/a.py\n"),
    ("check.sh", "python greet.py > out\ndiff out expected.txt\nsh check.sh\n"),
    (
        "runall.py",
        "import unittest\nimport calc\nimport check_helpers\nos.system('sh ci/style.sh')\n",
    ),
    ("package.json", r#"{"scripts": {"all": "pnpm -r verify"}}"#),
    ("web/package.json", r#"{"scripts": {"check": "jest", "verify": "node scripts/go.js"}}"#),
    ("web/scripts/go.js", "require('./shared')\nrequire('../src/a')\n"),
    (
        "web/jest.config.js",
        "module.exports = { setupFiles: ['<rootDir>/src/boot.js'],
            moduleNameMapper: { a: '<rootDir>/stubs/a.js', '@/(.*)': '<rootDir>/src/$1' } }",
    ),
];

#[test]
fn scripts_are_followed_and_subjects_are_not() {
    let project = Project::with(FILES);
    for (command, runs_tests, judges, others) in [
        (
            "make",
            true,
            "Makefile GNUmakefile rules.mk ci/unit.sh ci/common.sh ci/a.ini plugins/quiet.py",
            "ci/style.sh",
        ),
        (
            "make style",
            false,
            "ci/style.sh ruff.toml",
            "ci/unit.sh src/a.py tests/test_a.py pytest.ini",
        ),
        ("task all", true, "Taskfile.yml ci/unit.sh", "Makefile"),
        (
            "just verify",
            true,
            "justfile web/src/boot.js web/stubs/a.js",
            "web/src/a.js web/scripts/go.js",
        ),
        ("pnpm all", false, "web/scripts/go.js web/scripts/shared.js", "web/src/a.js"),
        ("sh check.sh", false, "check.sh expected.txt", "greet.py out"),
        ("./check.sh", false, "check.sh", "ci/unit.sh"),
        ("python3 runall.py", true, "runall.py check_helpers.py ci/style.sh", "calc.py"),
        (
            "tsc -p web/a && eslint --reporter json",
            false,
            "tsconfig.json",
            "web/a/index.ts json.js",
        ),
        ("python src/main.py", false, "", "src/main.py"),
        ("grep -q x a.txt && test -f done && cat a.sh", false, "", "a.txt done a.sh"),
    ] {
        let found = project.judges(command);
        assert_eq!(found.runs_tests(), runs_tests, "{command}");
        for name in judges.split_whitespace() {
            assert!(found.may_include(name) && found.is_config(name), "{command}: {name}");
        }
        for name in others.split_whitespace() {
            assert!(!found.may_include(name), "{command}: {name}");
        }
    }
}

#[test]
fn a_script_is_followed_as_it_was_and_as_it_is() {
    let mut project = Project::with(&[("check.sh", "sh old.sh; pytest")]);
    project.now.insert("check.sh".to_owned(), "sh new.sh".to_owned());
    let judges = project.judges("sh check.sh");
    assert!(judges.runs_tests() && judges.may_include("old.sh") && judges.may_include("new.sh"));
}

#[test]
fn a_workspaces_command_reaches_the_script_of_each_package() {
    let project = Project::with(FILES);
    let judges = project.judges("pnpm all");
    let old = &project.before["web/package.json"];
    let after = |from| {
        let now = old.replace(from, "true");
        seen(&judges.compare("web/package.json", Some(old.as_bytes()), Some(now.as_bytes())))
    };
    assert_eq!(after("node"), Change);
    assert_eq!(after("jest"), Nothing);
}

#[test]
fn a_config_counts_above_and_below_the_proofs_folder_but_not_beside_it() {
    let project = Project::default();
    let proof = Check {
        command: "pytest".to_owned(),
        cwd: Some("./api/".to_owned()),
        ..Check::of_kind(CheckKind::Proof)
    };
    let judges = Judges::of(&proof, false, &project);
    for name in [
        "../pytest.ini",
        "pytest.ini",
        "conftest.py",
        "api/tox.ini",
        "api/a/pytest.ini",
        ".config/nextest.toml",
    ] {
        assert!(judges.is_config(name), "{name}");
    }
    for name in ["apis/pytest.ini", "../other/pytest.ini", "web/conftest.py", "api/tests/test_a.py"]
    {
        assert!(!judges.is_config(name), "{name}");
    }
}

#[test]
fn all_of_a_script_counts_but_its_comments() {
    let script =
        Sample { command: "sh check.sh", name: "check.sh", text: "set -e\nverify \\\n  --all\n" };
    script.expect(Nothing, &[("verify", "\n# Why.\n§")]);
    script.expect(Change, &[("  --all", "# a\n§"), ("set -e", "")]);
    script.expect(SwitchOff, &[("--all", "§ || true"), ("verify", "exit 0\n§")]);
}

#[test]
fn the_steps_behind_the_tests_are_known_where_they_end_one_chain() {
    let manifest = r#"{"scripts": {"test": "tsc && npm run all", "all": "npm test --workspaces && node --test e2e"}}"#;
    let project = Project::with(&[("package.json", manifest)]);
    for (command, has_later_steps, rest) in [
        ("ruff check && pytest -q", false, None),
        ("pytest && echo done", false, None),
        ("uv run pytest && mypy . && ruff check", true, Some("mypy . && ruff check")),
        ("npm run all", true, Some("node --test e2e")),
        ("npm run all && eslint .", true, None),
        ("cd web && jest && tsc", true, None),
        ("pytest; mypy .", true, None),
    ] {
        let judges = project.judges(command);
        let found = (judges.has_later_steps(), judges.rest().map(|rest| rest.command.as_str()));
        assert_eq!(found, (has_later_steps, rest), "{command}");
    }
}

#[test]
fn only_a_run_in_several_packages_may_stop_before_the_last() {
    for (command, bails) in [
        ("pnpm -r test", true),
        ("pnpm --filter 'app...' test", true),
        ("turbo run test", true),
        ("pnpm --filter app test", false),
        ("npm test --workspaces", false),
    ] {
        assert_eq!(Project::default().judges(command).bails(), bails, "{command}");
    }
}
