use std::fs;

use ghost_runtime::base::environment::Environment;
use ghost_runtime::project::Project;
use ghost_runtime::project::rule_files::search::Tree;

use super::*;
use crate::adopt::packages::Files;

const CASE: &str = "import unittest|class A(unittest.TestCase):|  def test_a(self): pass";

/// Asks about the package `app` if there is one, and otherwise about the root. `files` holds a line for each file, with
/// its name, `=`, and its text, in which `|` is a line break.
fn ask<T>(files: &str, question: impl Fn(Package<'_>, &[Package<'_>]) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let project = Project::at(folder.path());
    for line in files.lines() {
        let (name, text) = line.split_once('=').unwrap_or((line, ""));
        fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
        fs::write(project.path(name), text.replace('|', "\n")).unwrap();
    }
    let environment = Environment::default();
    let tree = Tree::new(&environment, &project);
    let files = Files::of(&tree);
    question(files.root().at("app").unwrap_or(files.root()), &files.packages())
}

fn assert_test_command(files: &str, wanted: &str) {
    let found = ask(files, |package, packages| command(package, Task::Test, packages));
    assert_eq!(found.as_deref().unwrap_or("none"), wanted, "{files}");
}

#[test]
fn uv_is_asked_for_the_group_or_extra_that_has_pytest() {
    let groups = "[dependency-groups]";
    let extras = "[project.optional-dependencies]";
    for (manifest, options) in [
        (format!("{groups}|dev = ['pytest>=8']"), ""),
        (format!("{groups}|dev = ['ruff']|unit = ['pytest-cov']"), " --group unit"),
        (format!("{groups}|all = ['pytest']|tests = ['pytest']"), " --group tests"),
        (format!("{groups}|dev = [{{include-group = 't'}}]|t = ['pytest']"), ""),
        (format!("{groups}|t = ['pytest']|[tool.uv]|default-groups = ['t']"), ""),
        (format!("{groups}|t = ['pytest']|[tool.uv]|default-groups = 'all'"), ""),
        (format!("{groups}|dev = ['pytest']|[tool.uv]|default-groups = []"), " --group dev"),
        (format!("{extras}|dev = ['PyTest']"), " --extra dev"),
        (
            format!("[project]|name = 'a_b'|{extras}|t = ['pytest']|{groups}|dev = ['a-b[x, t]']"),
            "",
        ),
        (format!("{groups}|a = [{{include-group = 'a'}}]|b = ['pytest']"), " --group b"),
    ] {
        let files = format!("uv.lock\ntests/test_a.py\npyproject.toml={manifest}");
        assert_test_command(&files, &format!("uv run --frozen{options} pytest"));
    }
    let workspace = format!(
        "uv.lock\npyproject.toml={groups}|dev = ['pytest']\napp/pyproject.toml=[tool.uv.sources]\napp/test_a.py"
    );
    assert_test_command(&workspace, "uv run --frozen --all-packages pytest");
}

#[test]
fn uv_is_asked_for_all_extras_where_the_project_tests_with_them() {
    let in_group = "[dependency-groups]|test = ['pytest']";
    let in_extra = "[project.optional-dependencies]|test = ['pytest']";
    for (manifest, file, options) in [
        (in_group, "Justfile=test:|  uv run --all-extras pytest", "--all-extras --group test"),
        (in_extra, ".github/workflows/ci.yml=uv sync --all-extras|uv run pytest", "--all-extras"),
        (in_extra, ".github/workflows/docs.yml=uv sync --all-extras", "--extra test"),
    ] {
        let files = format!("uv.lock\ntests/test_a.py\npyproject.toml={manifest}\n{file}");
        assert_test_command(&files, &format!("uv run --frozen {options} pytest"));
    }
}

#[test]
fn pytest_is_kept_from_benchmarks_and_examples() {
    for (files, wanted) in [
        ("bench/test_speed.py", "pytest tests"),
        ("examples/shop/test_cart.py", "pytest tests"),
        ("bench/speed.py\n.github/test_script.py", "pytest"),
        ("bench/test_speed.py\nshop/test_cart.py\nshop/__init__.py", "pytest"),
        ("bench/test_speed.py\npytest.ini=testpaths = tests", "pytest"),
    ] {
        assert_test_command(&format!("setup.py='pytest'\ntests/test_a.py\n{files}"), wanted);
    }
}

#[test]
fn a_manager_is_known_by_its_whole_name_and_writes_no_lock_file() {
    for (files, wanted) in [
        ("pyproject.toml=[tool.uvicorn]", "pytest"),
        ("pyproject.toml=[tool.pdm.build]|[tool.pdm.version]", "pytest"),
        ("pyproject.toml=[tool.poetry-dynamic-versioning]|# [tool.uv]", "pytest"),
        ("pyproject.toml=[tool.pdm.build]|[tool.pdm.scripts]", "pdm run pytest"),
        ("pyproject.toml=[tool.poetry.dependencies]", "poetry run pytest"),
        ("pyproject.toml=[tool.uv.sources]", "uv run --no-sync pytest"),
        ("pyproject.toml=[tool.uv]\n.gitignore=uv.lock", "uv run pytest"),
        ("Pipfile=[dev-packages]|pytest = '*'", "pipenv run pytest"),
    ] {
        assert_test_command(&format!("{files}\ntests/test_a.py"), wanted);
    }
}

#[test]
fn tests_are_adopted_only_with_a_command_that_finds_them() {
    let discover = "python -m unittest discover";
    for (files, wanted) in [
        (
            "pyproject.toml=[tool.pytest]\ntests/__init__.py\nconftest.py".to_owned(),
            "none".to_owned(),
        ),
        ("manage.py\nshop/tests.py=# Create your tests here.".into(), "none".into()),
        (format!("manage.py\nshop/tests.py={CASE}"), "python manage.py test".into()),
        (
            "pytest.ini=python_files = *.py\nsetup.py\nchecks/a.py=def test_a():".into(),
            "pytest".into(),
        ),
        (
            "requirements-dev.txt=pytest\nshop/a.py\ntests/test_a.py".into(),
            "python -m pytest".into(),
        ),
        (format!("tests/__init__.py\ntests/test_a.py={CASE}"), "python -m unittest".into()),
        (format!("tox.ini=pytest\ntests.py={CASE}"), "python -m unittest".into()),
        (
            format!("tests/__init__.py\ntests/unit/test_a.py={CASE}"),
            format!("{discover} -s tests/unit"),
        ),
        (
            format!("tests/unit/__init__.py\ntests/unit/test_a.py={CASE}"),
            format!("{discover} -s tests"),
        ),
        (
            format!("tests/test_a.py={CASE}\ntests/unit/b_test.py={CASE}"),
            format!(r#"{discover} -s tests && {discover} -s tests/unit -p "*_test.py""#),
        ),
        (format!("test_a.py={CASE}\nb_test.py={CASE}"), format!(r#"{discover} -p "*test*.py""#)),
        (format!("test_a.py={CASE}|def test_b(): pass"), "none".into()),
        (format!("test_a.py={CASE}|class TestB:"), "none".into()),
        (format!("test_a.py={CASE}|class TestB:|class C(TestB, A):"), "python -m unittest".into()),
        (
            "setup.py\ntest_a.py=from unittest import mock|async def test_a():".into(),
            "pytest".into(),
        ),
    ] {
        assert_test_command(&files, &wanted);
    }
}

#[test]
fn a_tool_counts_only_if_the_project_installs_it() {
    for (files, is_installed) in [
        ("pyproject.toml=[project.optional-dependencies]|lint = ['ruff==0.5']", true),
        ("pyproject.toml=[tool.poetry.group.lint.dependencies]|ruff = '^1'", true),
        ("pyproject.toml=[tool.pdm.dev-dependencies]|lint = ['ruff']", true),
        ("requirements/lint.in=ruff  # why", true),
        ("dev-requirements.txt=ruff>=1\napp/ruff.toml", true),
        ("setup.cfg=[options.extras_require]|dev =|  ruff>=1", true),
        ("setup.py=setup(extras_require={'dev': ['ruff']})", true),
        (".pre-commit-config.yaml=- id: ruff\nrequirements.txt=pre-commit|# ruff|ruff-lsp", false),
        ("tox.ini=[testenv]|deps = ruff\nsetup.cfg=[testenv]|deps =|  ruff", false),
        ("pyproject.toml=[tool.ruff]|[tool.hatch.envs.lint]|dependencies = ['ruff']", false),
        ("examples/requirements.txt=ruff", false),
        ("requirements.txt=ruff; python_version >= '3.9'", true),
        ("requirements.txt=ruff; python_version == '3.14'", false),
    ] {
        let files = format!("{files}\nruff.toml");
        let lint = ask(&files, |package, packages| command(package, Task::Lint, packages));
        assert_eq!(lint.is_some(), is_installed, "{files}");
    }
}

#[test]
fn a_type_check_gets_the_arguments_that_its_config_lacks() {
    let all = "requirements.txt=mypy|pyright|ty";
    for (files, wanted) in [
        (all.to_owned(), "none"),
        ("pyproject.toml=[tool.mypy]\nrequirements.txt=mypy-extensions".into(), "none"),
        (format!("{all}\npyproject.toml=[tool.mypy]|files = ['src']"), "mypy"),
        (format!("{all}\nsetup.cfg=[mypy]|packages = shop"), "mypy"),
        (format!("{all}\nmypy.ini=[mypy]|[other]|files = a\nsrc/shop/a.py"), "mypy src"),
        (format!("{all}\nmypy.ini=[mypy]\nshop/__init__.py\ntests/__init__.py\nrun.py"), "mypy shop"),
        (format!("{all}\nmypy.ini=[mypy]\nshop.py\nsetup.py\ntest_shop.py"), "mypy shop.py"),
        (format!("{all}\npyrightconfig.json"), "pyright"),
        (format!("{all}\npyproject.toml=[tool.ty.rules]"), "ty check"),
        (format!("{all}\npyproject.toml=[tool.typos]"), "none"),
        ("requirements.txt=basedpyright\npyrightconfig.json\n.basedpyright/baseline.json".into(), "none"),
        (
            "uv.lock\npyproject.toml=[dependency-groups]|typing = ['pyright']|[tool.mypy]|[tool.pyright]".into(),
            "uv run --frozen --group typing pyright",
        ),
    ] {
        assert_eq!(ask(&files, type_check).as_deref().unwrap_or("none"), wanted, "{files}");
    }
}
