//! Knows the programs that test, lint or check types.

use ghost_runtime::base::text::is_among;

use super::packages::{GRADLE_FILES, PYTHON_FILES, Package, Task};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    Rust,
    Go,
    Java,
    JavaScript,
    Python,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tool {
    /// The program, and the words that must follow it.
    pub start: &'static str,
    pub language: Language,
    pub task: Task,
}

/// A tool comes before any whose start is the beginning of its own.
#[rustfmt::skip]
const TOOLS: [(Language, Task, &[&str]); 11] = [
    (Language::Rust, Task::Test, &["cargo test", "cargo nextest run"]),
    (Language::Rust, Task::Lint, &["cargo clippy"]),
    (Language::Go, Task::Test, &["go test", "gotestsum"]),
    (Language::Go, Task::Lint, &["golangci-lint run", "go vet", "staticcheck"]),
    (Language::Java, Task::Test, &["gradle test", "gradle check", "gradlew test", "gradlew check", "mvn test", "mvnw test"]),
    (Language::JavaScript, Task::Test, &["vitest run", "vitest", "jest", "mocha", "ava", "tap", "uvu", "bun test", "node --test"]),
    (Language::JavaScript, Task::Lint, &["eslint", "oxlint", "biome check", "biome lint", "biome ci", "xo", "standard", "next lint"]),
    (Language::JavaScript, Task::Types, &["tsc", "tsgo", "vue-tsc", "svelte-check", "astro check", "nuxi typecheck", "nuxt typecheck"]),
    (Language::Python, Task::Test, &["pytest", "unittest discover", "unittest", "manage.py test"]),
    (Language::Python, Task::Lint, &["ruff check", "flake8", "pylint"]),
    (Language::Python, Task::Types, &["mypy", "pyright", "basedpyright", "ty check", "pyrefly check"]),
];

impl Tool {
    /// The tool that one command's `words` run.
    pub fn of(words: &[String]) -> Option<Self> {
        let (first, arguments) = words.split_first()?;
        // A folder may come from a variable, as in `${PREFIX}ruff`.
        let program = first.rsplit(['/', ghost_runtime::shell::UNKNOWN]).next()?;
        // Cargo takes a toolchain before its verb.
        let arguments = arguments.iter().map(String::as_str).filter(|word| !word.starts_with('+'));
        let words: Vec<_> = std::iter::once(program).chain(arguments).collect();

        for (language, task, starts) in TOOLS {
            for start in starts {
                if words.starts_with(&start.split(' ').collect::<Vec<_>>()) {
                    return Some(Self { start, language, task });
                }
            }
        }
        None
    }

    pub fn program(self) -> &'static str {
        self.start.split(' ').next().unwrap_or(self.start)
    }
}

impl Language {
    /// The language whose package manager `program` is.
    pub fn of_launcher(program: &str) -> Option<Self> {
        if is_among(program, "npm pnpm yarn bun npx bunx") {
            Some(Self::JavaScript)
        } else if is_among(program, "uv uvx poetry pdm pipenv rye poe python python3") {
            Some(Self::Python)
        } else {
            None
        }
    }

    pub fn has_manifest_in(self, package: Package<'_>) -> bool {
        match self {
            Self::Rust => package.has("Cargo.toml"),
            Self::Go => package.has("go.mod"),
            Self::Java => package.has("pom.xml") || package.has_any(&GRADLE_FILES),
            Self::JavaScript => package.has("package.json"),
            Self::Python => {
                package.has_any(&PYTHON_FILES)
                    || package.names().any(|name| name.ends_with(".py") && !name.contains('/'))
                    || package
                        .names()
                        .any(|name| name.starts_with("tests/") && name.ends_with(".py"))
            }
        }
    }
}
