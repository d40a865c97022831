//! Chooses the commands that test, lint and type-check a Python package.
//!
//! `requirements` tells what the project installs, and `manager` what must stand before a tool's name. The runtime finds
//! the virtual environment on each machine, so no command names one.

mod manager;
mod requirements;
#[cfg(test)]
mod tests;
mod type_checkers;
mod unittest;

use std::collections::BTreeSet;

use ghost_runtime::base::names;

use super::packages::{GRADLE_FILES, PYTHON_FILES, Package, Task, is_aside, is_in_test_folder};
use super::writing;

const PYTEST_CONFIGS: [&str; 4] = ["pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"];
/// Python code in these folders, or of these names, is not what the project offers.
const SIDE_MODULES: [&str; 8] =
    ["doc", "docs", "scripts", "tools", "setup", "conftest", "noxfile", "tasks"];

/// `packages` are all of the project's.
pub fn command(package: Package<'_>, task: Task, packages: &[Package<'_>]) -> Option<String> {
    let signs = Signs::of(package, packages);
    if task == Task::Test { signs.test_command() } else { signs.lint_command() }
}

/// The type check, if the project both installs and configures one.
pub fn type_check(package: Package<'_>, packages: &[Package<'_>]) -> Option<String> {
    if Signs::of(package, packages).is_only_for_tools() {
        return None;
    }
    type_checkers::command(package)
}

/// Whether the package, or a folder above it, has `tool` among its dependencies. What pre-commit, tox or Hatch install
/// lies in an environment of theirs, and does not count.
pub fn installs(package: Package<'_>, tool: &str) -> bool {
    package.and_above().any(|folder| !requirements::sources_of(folder, tool).is_empty())
}

/// The package's test files. Those in side folders and in the packages inside it do not count.
pub fn own_tests<'a>(package: Package<'a>, packages: &[Package<'_>]) -> Vec<&'a str> {
    let inner_folders: Vec<_> = packages
        .iter()
        .filter_map(|other| other.folder.strip_prefix(package.folder))
        .filter(|folder| !folder.is_empty())
        .collect();

    let mut tests = Vec::new();
    for name in package.names() {
        let (folder, file) = name.rsplit_once('/').unwrap_or(("", name));
        if is_aside(folder) || inner_folders.iter().any(|inner| name.starts_with(inner)) {
            continue;
        }
        // unittest also finds `tests.py`, but that may be a helper, or Django's empty start.
        let may_be_test = file.starts_with("test") && file.ends_with(".py");
        if is_found_by_pytest(file) || (may_be_test && package.text(name).contains("def test")) {
            tests.push(name);
        }
    }
    tests
}

fn is_found_by_pytest(name: &str) -> bool {
    let file = names::file(name);
    (file.starts_with("test_") && file.ends_with(".py")) || file.ends_with("_test.py")
}

/// The modules and packages that can be imported from `folder`, each by its path there.
fn top_modules(folder: Package<'_>) -> BTreeSet<&str> {
    let mut modules = BTreeSet::new();
    for name in folder.names().filter(|name| name.ends_with(".py")) {
        let top = name.split('/').next().unwrap_or(name);
        let module = top.trim_end_matches(".py");
        let is_test = is_in_test_folder(module) || is_found_by_pytest(top);
        if !is_test && !is_aside(module) && !SIDE_MODULES.contains(&module) {
            modules.insert(top);
        }
    }
    modules
}

/// The value at `keys` in one of the folder's TOML files. A file that is missing or damaged declares nothing.
fn setting(folder: Package<'_>, file: &str, keys: &[&str]) -> Option<toml::Value> {
    let whole = toml::Value::Table(folder.text(file).parse().ok()?);
    keys.iter().try_fold(&whole, |table, key| table.get(key)).cloned()
}

/// The table `[tool.NAME]` of `pyproject.toml`.
fn tool_table(folder: Package<'_>, name: &str) -> Option<toml::Value> {
    setting(folder, "pyproject.toml", &["tool", name])
}

/// What a package's files show of its Python code.
struct Signs<'a> {
    package: Package<'a>,
    tests: Vec<&'a str>,
    names_pytest: bool,
    has_other_language: bool,
}

impl<'a> Signs<'a> {
    fn of(package: Package<'a>, packages: &[Package<'_>]) -> Self {
        let mentions_pytest = |file: &&str| {
            package.text(file).lines().any(|line| {
                let code = line.split('#').next().unwrap_or(line);
                code.replace(".pytest_cache", "").contains("pytest")
            })
        };
        Self {
            package,
            tests: own_tests(package, packages),
            names_pytest: package.has_any(&["pytest.ini", "conftest.py", "tests/conftest.py"])
                || PYTHON_FILES.iter().any(mentions_pytest)
                || installs(package, "pytest"),
            has_other_language: package.has_any(&[
                "Cargo.toml",
                "go.mod",
                "pom.xml",
                "package.json",
            ]) || package.has_any(&GRADLE_FILES),
        }
    }

    /// Projects in other languages keep a manifest for their Python tools.
    fn is_only_for_tools(&self) -> bool {
        self.has_other_language && (self.tests.is_empty() || !self.names_pytest)
    }

    fn pytest_config_has(&self, text: &str) -> bool {
        PYTEST_CONFIGS.iter().any(|file| self.package.text(file).contains(text))
    }

    fn is_tested(&self) -> bool {
        if self.is_only_for_tools() {
            return false;
        }
        if self.tests.is_empty() {
            return self.has_tests_of_other_names();
        }
        // A stray test file does not tell a package from the sample project that a test works on.
        self.package.folder.is_empty()
            || self.names_pytest
            || self.tests.iter().any(|name| is_in_test_folder(name))
    }

    fn has_tests_of_other_names(&self) -> bool {
        let mut modules = self.package.names().filter(|name| name.ends_with(".py"));
        if self.pytest_config_has("--doctest-modules") {
            return modules.any(|name| self.package.text(name).contains(">>> "));
        }
        self.pytest_config_has("python_files")
            && modules.any(|name| self.package.text(name).contains("def test"))
    }

    fn test_command(&self) -> Option<String> {
        let package = self.package;
        if !self.names_pytest && package.has("manage.py") && !self.tests.is_empty() {
            return Some(manager::launch(package, "django", "python manage.py test"));
        }
        if !self.is_tested() {
            return None;
        }

        let pytest_finds_tests = self.pytest_config_has("python_files")
            || self.tests.is_empty()
            || self.tests.iter().any(|name| is_found_by_pytest(name));
        if !(self.names_pytest && pytest_finds_tests)
            && let Some(commands) = unittest::commands(package, &self.tests)
        {
            let launched: Vec<_> =
                commands.iter().map(|line| manager::launch(package, "unittest", line)).collect();
            return Some(launched.join(" && "));
        }

        if !pytest_finds_tests || !(self.names_pytest || package.has_any(&PYTHON_FILES)) {
            return None;
        }
        let pytest = if self.imports_from_its_folder() { "python -m pytest" } else { "pytest" };
        let command = match self.folder_for_pytest() {
            Some(folder) => format!("{pytest} {folder}"),
            None => pytest.to_owned(),
        };
        Some(manager::launch(package, "pytest", &command))
    }

    /// The folder of the tests, where pytest by itself would also run benchmarks or examples.
    fn folder_for_pytest(&self) -> Option<&'a str> {
        if self.pytest_config_has("testpaths") || self.pytest_config_has("--doctest-modules") {
            return None;
        }
        let (folder, _) = self.tests.first()?.split_once('/')?;
        let is_inside = |name: &str| name.split('/').next() == Some(folder);
        if !is_in_test_folder(folder) || !self.tests.iter().all(|name| is_inside(name)) {
            return None;
        }
        let mut collected = self.package.names().filter(|name| is_found_by_pytest(name));
        collected.any(|name| !is_inside(name) && !name.starts_with('.')).then_some(folder)
    }

    /// The code of an application is not installed, and only `python -m` lets the tests import it.
    fn imports_from_its_folder(&self) -> bool {
        let manifest = self.package.text("pyproject.toml");
        let is_installed = self.package.has("setup.py")
            || (manifest.contains("[build-system]") && !manifest.contains("package-mode = false"));
        !is_installed
            && !self.package.has("conftest.py")
            && !self.pytest_config_has("pythonpath")
            && !top_modules(self.package).is_empty()
    }

    fn lint_command(&self) -> Option<String> {
        let package = self.package;
        let is_configured =
            tool_table(package, "ruff").is_some() || package.has_any(&["ruff.toml", ".ruff.toml"]);
        if !is_configured || !installs(package, "ruff") || self.is_only_for_tools() {
            return None;
        }
        let ruff = if writing::fixes_by_config(package, "ruff") {
            "ruff check --no-fix --no-fix-only"
        } else {
            "ruff check"
        };
        Some(manager::launch(package, "ruff", ruff))
    }
}
