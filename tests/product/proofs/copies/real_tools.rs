//! Each way in which a real tool has led from a copy to the checkout, or to what that uses.

use super::trial::{Template, Trial, tools};
use super::*;
use crate::support::assert_contains;

/// Pytest writes its cache at each run, which would hide a write from the copy.
const PYTEST: &str = "pytest -p no:cacheprovider";
const PYPROJECT: &str = r#"[project]
name = "answers"
version = "1"
requires-python = ">=3.11"

[dependency-groups]
dev = ["pytest"]

[tool.uv]
# The wheels are those of one system.
environments = ["sys_platform == 'linux'"]
no-index = true
link-mode = "copy"

[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
"#;
const PYTHON_TESTS: Template = (
    "tests/test_answers.py",
    r#"import os, answers

def test_the_answer():
    assert answers.answer() == NUMBER

def test_the_outside():
    assert os.system("sh ~/outside.sh") == 0
"#,
);
const IN_SRC: &str = "src/answers/__init__.py";
/// For a package here, setuptools installs a finder and not a path.
const AT_TOP: &str = "answers/__init__.py";

/// With uv and Poetry, and with no index but a folder of wheels.
fn python(code: &'static str) -> Trial {
    let mut trial = Trial::new((code, "def answer():\n    return NUMBER\n"), PYTHON_TESTS);
    trial.sandbox.write("pyproject.toml", PYPROJECT);
    trial.put_on_path(&tools().join("python/bin"));
    for name in ["UV_FIND_LINKS", "PIP_FIND_LINKS"] {
        trial.set(name, tools().join("wheels"));
    }
    trial.set("PIP_NO_INDEX", "1");
    trial.set("UV_OFFLINE", "1");
    trial
}

/// Makes an environment at `path` with an editable install, and returns its folder.
fn install(trial: &Trial, path: &str) -> PathBuf {
    trial.script(&format!(
        "uv venv -q {path}; uv pip install -q -p {path} pytest pip setuptools -e ."
    ));
    ghost_runtime::base::files::canonical(&trial.sandbox.path(path))
}

fn activate(trial: &mut Trial, environment: &Path) {
    trial.set("VIRTUAL_ENV", environment);
    trial.put_on_path(&environment.join("bin"));
}

#[test]
#[ignore = "needs uv and pytest"]
fn real_tools_an_editable_install_in_the_checkout() {
    let trial = python(IN_SRC);
    install(&trial, ".venv");
    trial.judges_a_session(&format!(".venv/bin/{PYTEST}"));
}

#[test]
#[ignore = "needs uv and pytest"]
fn real_tools_an_editable_install_outside_the_checkout() {
    let mut trial = python(AT_TOP);
    let environment = install(&trial, "../outside/env");
    activate(&mut trial, &environment);
    trial.judges_a_session(PYTEST);
}

#[test]
#[ignore = "needs uv and pytest"]
fn real_tools_uv_run() {
    let trial = python(IN_SRC);
    trial.script("uv sync -q");
    trial.judges_a_session(&format!("uv run {PYTEST}"));
}

#[test]
#[ignore = "needs uv and pytest"]
fn real_tools_an_install_in_the_copy_leaves_an_active_environment_alone() {
    for (path, code, installer) in [(".venv", AT_TOP, "uv pip"), ("../outside/env", IN_SRC, "pip")]
    {
        let mut trial = python(code);
        let environment = install(&trial, path);
        activate(&mut trial, &environment);
        let command = format!(
            "{installer} install -q --no-build-isolation -e . && PYTHONPATH=tests {PYTEST}"
        );
        trial.runs_the_copys_code(&command, PYTEST);
    }
}

#[test]
#[ignore = "needs uv and pytest"]
fn real_tools_uv_leaves_an_environment_alone_that_is_linked_or_in_a_variable() {
    let proof = format!("uv run {PYTEST}");
    let linked = python(IN_SRC);
    linked.script("uv venv -q ../outside/env; ln -s ../outside/env .venv; uv sync -q");
    let mut named = python(IN_SRC);
    named.set("UV_PROJECT_ENVIRONMENT", named.sandbox.base.join("outside/env"));
    named.script("uv sync -q");

    for trial in [linked, named] {
        trial.runs_the_copys_code(&format!("{proof} && uv sync -q"), &proof);
    }
}

#[test]
#[ignore = "needs Poetry, uv and pytest"]
fn real_tools_poetry_finds_a_stand_in_for_its_environment() {
    let mut trial = python(IN_SRC);
    trial.set("POETRY_VIRTUALENVS_PATH", trial.sandbox.base.join("outside"));
    trial.script(r#"poetry env use -q python3; uv pip install -q -p "$(poetry env info --path)" pytest -e ."#);
    let proof = format!("poetry run {PYTEST}");
    trial.runs_the_copys_code(&proof, &proof);
}

#[test]
#[ignore = "needs uv and pytest"]
fn real_tools_an_environment_that_the_proof_names_by_its_path() {
    for code in [IN_SRC, AT_TOP] {
        let trial = python(code);
        let programs = install(&trial, "../outside/env").join("bin").display().to_string();
        let proof = format!("{programs}/{PYTEST}");
        trial.runs_the_copys_code(&proof, &proof);

        trial
            .sandbox
            .write("Makefile", format!("test:\n\t. {programs}/activate; pip install -e .\n"));
        for (command, reason) in [
            (format!("PYTHONPATH=tests {proof}"), "imports the checkout's own code"),
            ("make test".to_owned(), "the proof may install into"),
            ("conda run -n work pytest".to_owned(), "`conda` chooses a Python"),
        ] {
            let refusal =
                try_in(&trial.environment(), &Staging { command: &command, ..AS_IT_IS }).err();
            assert_contains(&refusal.expect(&command), reason);
        }
    }
}

#[test]
#[ignore = "needs uv"]
fn real_tools_a_package_that_only_the_checkout_has_is_not_imported_in_the_copy() {
    let trial = python(IN_SRC);
    let command = format!("{}/bin/pytest", install(&trial, "../outside/env").display());
    let staging = Staging { replacements: &[absent(IN_SRC)], command: &command, ..AS_IT_IS };
    let refusal = try_in(&trial.environment(), &staging).err();
    assert_contains(&refusal.unwrap(), "imports the checkout's own code");
}

#[test]
#[ignore = "needs uv"]
fn real_tools_a_call_of_a_tool_that_is_installed_from_the_checkout_is_a_doubt() {
    let mut trial = python(IN_SRC);
    trial.sandbox.write(
        "pyproject.toml",
        format!("{PYPROJECT}[project.scripts]\nanswer = 'answers:answer'\n"),
    );
    trial.set("UV_TOOL_BIN_DIR", trial.sandbox.base.join("outside"));
    trial.put_on_path(&trial.sandbox.base.join("outside"));
    trial.script("uv tool install -q --no-index -e .");

    for (script, is_in_doubt) in [("answer 2>/dev/null || true", true), ("true", false)] {
        let copy = try_in(&trial.environment(), &AS_IT_IS).unwrap();
        assert_eq!(copy.doubt(&said_in(&copy, script)).is_some(), is_in_doubt, "{script}");
    }
}

fn cargo() -> Trial {
    let tests = r#"#[test]
fn the_answer() {
    assert_eq!(answers::answer(), NUMBER);
}

#[test]
fn the_outside() {
    let status = std::process::Command::new("sh").args(["-c", "sh ~/outside.sh"]).status();
    assert!(status.unwrap().success());
}
"#;
    let mut trial = Trial::new(
        ("src/lib.rs", "pub fn answer() -> u8 { NUMBER }\n"),
        ("tests/answers.rs", tests),
    );
    let manifest =
        "[package]\nname = \"answers\"\nedition = \"2021\"\n[lib]\ntest = false\ndoctest = false\n";
    trial.sandbox.write("Cargo.toml", manifest);
    trial.put_on_path(Path::new(env!("CARGO")).parent().unwrap());
    trial.script("cargo generate-lockfile --offline");
    trial
}

#[test]
#[ignore = "needs Cargo"]
fn real_tools_a_cargo_folder_that_a_variable_shares() {
    let mut trial = cargo();
    trial.set("CARGO_TARGET_DIR", trial.sandbox.base.join("outside/target"));
    trial.judges_a_session("cargo test");
}

#[test]
#[ignore = "needs Cargo"]
fn real_tools_cargo_folders_that_its_config_shares() {
    let trial = cargo();
    let outside = trial.sandbox.base.join("outside").display().to_string();
    let config =
        format!("[build]\ntarget-dir = '{outside}/target'\nbuild-dir = '{outside}/build'\n");
    trial.sandbox.write(".cargo/config.toml", config);
    trial.runs_the_copys_code("cargo test", "cargo test");
}

const JAVASCRIPT_TESTS: &str = r#"const assert = require("node:assert");
const test = globalThis.test ?? require("node:test");

test("the_answer", () => assert.strictEqual(require("answers").answer, NUMBER));
test("the_outside", () => assert.strictEqual(require("node:child_process").spawnSync("sh", ["-c", "sh ~/outside.sh"]).status, 0));
"#;
const JAVASCRIPT: &str = "exports.answer = NUMBER;\n";

/// A package with Jest, Vitest and ESLint in its `node_modules`.
fn with_runners() -> Trial {
    let trial = Trial::new(("index.js", JAVASCRIPT), ("answers.test.js", JAVASCRIPT_TESTS));
    let manifest = r#"{"name": "answers", "exports": "./index.js", "scripts": {"test": "jest"}}"#;
    trial.sandbox.write("package.json", manifest);
    trial
}

/// The tests of `app` import `answers` through a link in `node_modules`.
fn workspace(version: &str) -> Trial {
    let trial = Trial::new(
        ("packages/answers/index.js", JAVASCRIPT),
        ("packages/app/app.test.js", JAVASCRIPT_TESTS),
    );
    let app = format!(
        r#"{{"name": "app", "dependencies": {{"answers": "{version}"}}, "scripts": {{"test": "node --test"}}}}"#
    );
    trial.sandbox.write("packages/app/package.json", app);
    trial
        .sandbox
        .write("packages/answers/package.json", r#"{"name": "answers", "version": "1.0.0"}"#);
    trial.sandbox.write("package.json", r#"{"private": true, "workspaces": ["packages/*"]}"#);
    trial
}

#[test]
#[ignore = "needs Jest"]
fn real_tools_node_modules() {
    let trial = with_runners();
    trial.script(&format!("cp -a '{}' .", tools().join("runners/node_modules").display()));
    trial.judges_a_session("npm test");
}

#[test]
#[ignore = "needs npm"]
fn real_tools_an_npm_workspace() {
    let trial = workspace("*");
    trial.script("npm install --offline --no-audit --no-fund");
    trial.judges_a_session("npm test -w app");
}

#[test]
#[ignore = "needs pnpm"]
fn real_tools_a_pnpm_workspace() {
    let mut trial = workspace("workspace:*");
    trial.put_on_path(&tools().join("pnpm/node_modules/.bin"));
    trial.sandbox.write("pnpm-workspace.yaml", "packages: [packages/*]\n");
    trial.script("pnpm install --offline");
    trial.judges_a_session("pnpm --filter app test");
}

#[test]
#[ignore = "needs Jest, Vitest and ESLint"]
fn real_tools_javascript_runners_work_below_a_hidden_folder_with_linked_packages() {
    let trial = with_runners();
    let packages = tools().join("runners/node_modules");
    trial.script(&format!(
        "mkdir ../outside; cp -a '{}' ../outside; ln -s ../outside/node_modules .",
        packages.display()
    ));
    let rule = r#"{"no-restricted-syntax": ["error", {"selector": "Literal[value=2]", "message": "the_answer"}]}"#;
    trial.sandbox.write(
        "eslint.config.js",
        format!("module.exports = [{{files: ['index.js'], rules: {rule}}}];"),
    );
    for command in ["npx jest", "npx vitest run --globals", "npx eslint ."] {
        trial.runs_the_copys_code(command, command);
    }
}

#[test]
#[ignore = "needs Go"]
fn real_tools_go_works_below_a_hidden_folder() {
    let tests = r#"package answers

import "testing"

func Test_the_answer(t *testing.T) {
	if Answer != NUMBER {
		t.Fail()
	}
}
"#;
    let mut trial = Trial::new(
        ("lib/answers.go", "package answers\n\nconst Answer = NUMBER\n"),
        ("lib/answers_test.go", tests),
    );
    trial.sandbox.write("go.mod", "module answers\n\ngo 1.21\n");
    trial.put_on_path(&tools().join("go/bin"));
    // Otherwise each trial would compile the standard library.
    trial.set("GOCACHE", tools().join("go-cache"));
    trial.set("GOTOOLCHAIN", "local");
    trial.runs_the_copys_code("go test ./...", "go test ./...");
}
