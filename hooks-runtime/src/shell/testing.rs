//! Recognises the files that hold tests, and the commands that run them, by the usual names.

use super::{Command, Script, is_among};

const FOLDERS: &str = "test tests __tests__ __test__ __snapshots__ __mocks__ __fixtures__ testdata test-data \
    test_data test-d e2e spec specs testsuite unittests integration-tests integration_tests";
/// These programs run tests whatever their arguments are.
const RUNNERS: [&str; 12] = [
    "pytest",
    "unittest",
    "tox",
    "nox",
    "jest",
    "vitest",
    "mocha",
    "rspec",
    "phpunit",
    "ctest",
    "bats",
    "gotestsum",
];
/// These run tests when one of their first operands says so.
const LAUNCHERS: [&str; 28] = [
    "cargo",
    "go",
    "npm",
    "pnpm",
    "yarn",
    "bun",
    "deno",
    "node",
    "make",
    "just",
    "task",
    "mvn",
    "mvnw",
    "gradle",
    "gradlew",
    "dotnet",
    "mix",
    "swift",
    "bazel",
    "rake",
    "sbt",
    "playwright",
    "python",
    "python3",
    "sh",
    "bash",
    "flutter",
    "ghost-runtime",
];

/// `name` is relative to the project, with `/`.
pub fn is_test_file(name: &str) -> bool {
    let (folders, file) = name.rsplit_once('/').unwrap_or(("", name));
    let (stem, extension) = file.rsplit_once('.').unwrap_or((file, ""));
    let is_prose = ["md", "rst", "txt"].contains(&extension);
    // A folder called `spec` holds a specification, or a package that models one, as often as it holds tests.
    let may_be_specification = is_prose || ["go", "rs"].contains(&extension);
    for folder in folders.split('/') {
        let folder = folder.to_ascii_lowercase();
        let is_specification = may_be_specification && folder.starts_with("spec");
        if (is_among(&folder, FOLDERS) || folder.ends_with(".tests")) && !is_specification {
            return true;
        }
    }
    if is_among(extension, "snap snapshot ambr golden") {
        return true;
    }
    // Go compiles every other file into the program, `test.go` and `api_spec.go` too.
    if extension == "go" {
        return stem.ends_with("_test");
    }

    // A workflow or a compose file is often named for the tests that it starts.
    let is_code = !is_prose && !["yml", "yaml", "json", "toml"].contains(&extension);
    is_code && is_named_for_tests(stem)
}

fn is_named_for_tests(stem: &str) -> bool {
    const ENDINGS: [&str; 10] = [
        "_test", "_tests", "-test", ".test", ".test-d", "_spec", ".spec", "-spec", "Test", "Tests",
    ];
    ["test", "tests", "conftest"].contains(&stem)
        || stem.starts_with("test_")
        || ENDINGS.iter().any(|ending| stem.ends_with(ending))
}

/// Only `false` is certain. This spares most commands from being parsed.
pub fn may_run_tests(script: &str) -> bool {
    ["test", "prove"].iter().chain(&RUNNERS).any(|word| script.contains(word))
}

pub fn runs_tests(script: &Script) -> bool {
    script.commands.iter().any(is_test_run)
}

pub fn is_test_run(command: &Command) -> bool {
    match command.program.as_str() {
        program if RUNNERS.contains(&program) => true,
        program if LAUNCHERS.contains(&program) => {
            let arguments = command.arguments();
            let task = match arguments.operand(0) {
                "run" | "clean" => arguments.operand(1),
                first => first,
            };
            arguments.has("--test") || (!task.contains(' ') && says_test(task))
        }
        // This is the shell's own command, which compares.
        "test" => false,
        program => says_test(program),
    }
}

/// Whether the name of a task or a program has a word for tests in it, as `test:unit` has.
fn says_test(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let mut words = name.split(|character: char| !character.is_ascii_alphabetic());
    words.any(|word| ["test", "tests", "nextest", "prove"].contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::Syntax;

    #[test]
    fn test_files_are_known_by_their_folder_or_name() {
        let tests = "tests/a.rs src/test/java/A.java a/__tests__/b.js test_a.py a/b_test.go a.test.tsx a.spec.ts \
                     spec/a.rb a_spec.rb ATest.kt App.Tests/A.cs conftest.py src/a/tests.rs test.sh tests/want.txt \
                     src/__mocks__/fs.js src/snapshots/a.snap a.ambr out.golden test-d/a.ts index.test-d.ts";
        let others = "src/a.rs latest.py contest/a.py src/attest.rs spec/api.md docs/testing.md testing.py \
                      .github/workflows/test.yml src/manifest.rs spec/schema.go api_spec.go";
        for name in tests.split_whitespace() {
            assert!(is_test_file(name), "{name}");
        }
        for name in others.split_whitespace() {
            assert!(!is_test_file(name), "{name}");
        }
    }

    fn is_run(script: &str) -> bool {
        may_run_tests(script) && runs_tests(&Script::parse(script, Syntax::Posix))
    }

    #[test]
    fn a_test_run_is_known_by_what_the_script_runs() {
        for script in [
            "pytest -k a",
            "cd web && npm run test:unit | tail",
            "python -m unittest",
            "uv run pytest",
            "cargo nextest run",
            "go test ./...",
            "npx vitest",
            "./gradlew clean test",
            "sh scripts/run_tests.sh",
            "./test.sh",
            "node --test",
            "~/.local/bin/ghost-runtime prove",
        ] {
            assert!(is_run(script), "{script}");
        }
        for script in [
            "echo pytest",
            "test -f a",
            "cat tests/test_a.py",
            "git commit -m 'npm test'",
            "npm install jest",
            "npm install test",
            "sh -c 'ls tests'",
            "make latest",
        ] {
            assert!(!is_run(script), "{script}");
        }
    }
}
