//! Chooses the commands that test and lint a Python package.

use super::packages::{GRADLE_FILES, PYTHON_FILES, Package, Task, is_aside, is_in_test_folder};
use super::writing;

/// `packages` are all of the project's.
pub fn command(package: Package<'_>, task: Task, packages: &[Package<'_>]) -> Option<String> {
    let signs = Signs::of(package, packages);
    let tool = match task {
        Task::Test => signs.test_tool()?,
        Task::Lint => signs.lint_tool()?,
    };
    Some(match package.and_above().find_map(Package::python_manager) {
        Some(manager) => format!("{manager} run {tool}"),
        None => tool.to_owned(),
    })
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
        let is_test =
            (file.starts_with("test_") && file.ends_with(".py")) || file.ends_with("_test.py");
        if is_test
            && !is_aside(folder)
            && !inner_folders.iter().any(|inner| name.starts_with(inner))
        {
            tests.push(name);
        }
    }
    tests
}

/// What a package's files show of its Python code.
struct Signs<'a> {
    package: Package<'a>,
    /// The text of `pyproject.toml`.
    manifest: String,
    tests: Vec<&'a str>,
    names_pytest: bool,
    has_other_language: bool,
}

impl<'a> Signs<'a> {
    fn of(package: Package<'a>, packages: &[Package<'_>]) -> Self {
        Self {
            package,
            manifest: package.text("pyproject.toml"),
            tests: own_tests(package, packages),
            names_pytest: package.has_any(&["pytest.ini", "conftest.py"])
                || PYTHON_FILES.iter().any(|name| package.text(name).contains("pytest")),
            has_other_language: package.has_any(&[
                "Cargo.toml",
                "go.mod",
                "pom.xml",
                "package.json",
            ]) || package.has_any(&GRADLE_FILES),
        }
    }

    fn is_tested(&self) -> bool {
        let has_tests = !self.tests.is_empty();
        // Projects in other languages keep a manifest for their Python tools.
        if self.has_other_language {
            return has_tests && self.names_pytest;
        }
        if self.package.folder.is_empty() {
            return has_tests || self.names_pytest;
        }
        // A stray test file does not tell a package from the sample project that a test works on.
        self.manifest.contains("[tool.pytest")
            || (has_tests && self.names_pytest)
            || self.tests.iter().any(|name| is_in_test_folder(name))
    }

    fn test_tool(&self) -> Option<&'static str> {
        if !self.names_pytest && self.package.has("manage.py") {
            return Some("python manage.py test");
        }
        if !self.is_tested() {
            return None;
        }
        if self.names_pytest {
            return Some("pytest");
        }

        if let Some(first) = self.tests.first()
            && self.tests.iter().all(|name| self.is_for_unittest(name))
        {
            // Its search does not enter a folder that is no Python package.
            if first.starts_with("tests/") && !self.package.has("tests/__init__.py") {
                return Some("python -m unittest discover -s tests");
            }
            return Some("python -m unittest");
        }
        self.package.has_any(&PYTHON_FILES).then_some("pytest")
    }

    fn is_for_unittest(&self, test_file: &str) -> bool {
        let text = self.package.text(test_file);
        text.contains("unittest") && !text.contains("pytest")
    }

    fn lint_tool(&self) -> Option<&'static str> {
        let has_ruff = self.manifest.contains("[tool.ruff")
            || self.package.has_any(&["ruff.toml", ".ruff.toml"]);
        if !has_ruff || (self.has_other_language && !self.is_tested()) {
            return None;
        }
        if writing::fixes_by_config(self.package, "ruff") {
            return Some("ruff check --no-fix --no-fix-only");
        }
        Some("ruff check")
    }
}
