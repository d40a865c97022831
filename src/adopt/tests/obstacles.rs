//! Commands that could not pass, or not end, and what `upgrade` does about them.

use super::*;

fn with_vitest(version: &str, members: &str) -> String {
    format!(
        r#"package.json={{"scripts": {{{members}}}, "devDependencies": {{"vitest": "{version}"}}}}"#
    ) + "\na.test.js"
}

#[test]
fn a_proof_ends_by_itself() {
    assert_commands(&[
        (with_vitest("^2.1.0", r#""test": "vitest""#), "npm test -- --run"),
        (
            with_vitest("^1", r#""test": "vitest --coverage""#) + "\npnpm-lock.yaml",
            "pnpm test --run",
        ),
        (with_vitest("^3.0.0", r#""test": "vitest""#), "npm test"),
        (with_vitest("^2", r#""test": "vitest run""#), "npm test"),
        (with_vitest("^2", r#""test": "vitest && node b.js""#), "CI=true npm test"),
        (with_vitest("^2", r#""test": "npm run unit", "unit": "vitest""#), "CI=true npm test"),
        (
            scripts(r#""test": "run-s test:*", "test:jest": "jest", "test:watch": "jest --watch""#),
            "npm run test:jest",
        ),
        (scripts(r#""test": "nodemon -x mocha""#), ""),
        (format!("{RUST}\nMakefile=test:|\tcargo watch -x test"), "cargo test; cargo clippy"),
    ]);
}

#[test]
fn nothing_that_needs_a_service_is_adopted() {
    assert_commands(&[
        (scripts(r#""test": "playwright test""#), ""),
        (
            scripts(r#""test": "npm run test:unit && cypress run", "test:unit": "jest""#),
            "npm run test:unit",
        ),
        (scripts(r#""test": "jest -c e2e.config.js""#), ""),
        (
            scripts(r#""test": "vitest run --exclude e2e", "lint": "eslint src e2e""#),
            "npm test; npm run lint",
        ),
        (
            format!("{GO}\nMakefile=test: db|\tgo test ./...|db:|\tdocker compose up -d"),
            "go vet ./...",
        ),
    ]);
}

#[test]
fn a_program_that_is_not_installed_gives_way_to_the_command_that_works() {
    let just = format!("{RUST}\njustfile=test:|  cargo test --all-features");
    assert_commands(&[
        (just.clone(), "cargo test --all-features; cargo clippy"),
        #[cfg(unix)]
        (format!("{just}\n.bin/just=#!"), "just test; cargo clippy"),
        (
            format!("{GO}\n.golangci.yml\nMakefile=lint:|\tgolangci-lint run"),
            "go test ./...; go vet ./...",
        ),
        (
            format!("{GO}\nTaskfile.yml=tasks: {{test: {{cmds: [go test -race ./...]}}}}"),
            "go test -race ./...; go vet ./...",
        ),
        (format!("{RUST}\nMakefile=test:|\tcargo nextest run"), "cargo test; cargo clippy"),
        ("pyproject.toml=[tool.ruff]\nMakefile=lint:|\truff check".into(), ""),
        (with_vitest("3", r#""lint": "eslint .""#), ""),
    ]);
}

#[test]
fn a_project_without_tests_gets_no_proof_of_them() {
    assert_commands(&[
        ("Cargo.toml=[package]\nsrc/main.rs=fn main() {}", "cargo clippy"),
        ("go.mod\nmain.go\nMakefile=test:|\tgo test ./...", "go vet ./..."),
        (r#"package.json={"scripts": {"test": "jest"}}"#, ""),
        ("requirements.txt=pytest\nAGENTS.md=`pytest`", ""),
    ]);
}

#[test]
fn a_recipe_runs_beside_a_folder_of_its_name() {
    assert_commands(&[
        ("Makefile=test:|\tsh a\ntest/a", "GNUMAKEFLAGS='--eval=.PHONY:test' make test"),
        (
            "Makefile=.PHONY: all|all: test|test:|\tsh a\ntest/a",
            "GNUMAKEFLAGS='--eval=.PHONY:test' make test",
        ),
        (
            "Makefile=check: tests|tests:|\tsh a\ntests/a\nAGENTS.md=`make check`",
            "GNUMAKEFLAGS='--eval=.PHONY:tests' make check",
        ),
        (
            "Makefile=.PHONY: test|test:|\t$(MAKE) -C lib test\nlib/Makefile=test:|\tsh a\nlib/test/a",
            "GNUMAKEFLAGS='--eval=.PHONY:test' make test",
        ),
        ("Makefile=.PHONY: lint \\| test|test:|\tsh a\ntest/a", "make test"),
        ("Makefile=test:|\tsh a\ntests/a", "make test"),
    ]);
}

#[test]
fn a_makefile_that_is_not_utf8_is_read() {
    let found = in_project("", |environment, project| {
        fs::write(project.path("Makefile"), b"# Andr\xe9\ntest:\n\tsh a\n").unwrap();
        offers(environment, project, &Config::default())
    });
    assert_eq!(found[0].title, "make test");
}

#[test]
fn an_upgrade_changes_only_the_proofs_that_are_faulty() {
    let watching = r#""test": "run-s test:*", "test:unit": "jest", "test:watch": "jest --watch""#;
    for (files, command, wanted) in [
        (with_vitest("2", r#""test": "vitest""#), "npm test", "npm test -- --run"),
        (scripts(watching), "npm test", "npm run test:unit"),
        (
            "Makefile=test:|\tsh a\ntest/a".into(),
            "make test",
            "GNUMAKEFLAGS='--eval=.PHONY:test' make test",
        ),
        (format!("{RUST}\njustfile=test:|  cargo test"), "just test", "cargo test"),
        (format!("{RUST}\nREADME.md\nAGENTS.md=`cargo test --all-features`"), "cargo test", "kept"),
        (with_vitest("3", r#""test": "vitest""#), "npm test", "kept"),
        (scripts(r#""test": "playwright test""#), "npm test", "kept"),
        ("justfile=test:|  sh a".into(), "just test", "kept"),
    ] {
        let proof = Check {
            name: "tests".into(),
            command: command.into(),
            ..Check::of_kind(CheckKind::Proof)
        };
        let config = Config { proofs: vec![proof], ..Config::default() };
        let mut found =
            in_project(&files, |environment, project| outdated(environment, project, &config));
        let now = match found.pop().map(|outdated| outdated.remedy) {
            None => "kept".to_owned(),
            Some(Remedy::Replace(new)) => new.command,
            Some(Remedy::Remove | Remedy::ByHand) => "not replaced".to_owned(),
        };
        assert_eq!(now, wanted, "{files}");
    }
}

#[test]
fn a_manifest_that_does_not_parse_is_named() {
    for (files, name) in [
        (r#"package.json={"scripts": {"test": "jest",}}"#, "package.json"),
        ("api/pyproject.toml=[project|name = 'a'", "pyproject.toml"),
    ] {
        let notes = in_project(files, left_out);
        assert_eq!(notes.len(), 1, "{notes:?}");
        assert!(notes[0].contains(&format!("{name}: this file does not parse")), "{notes:?}");
    }
    assert_eq!(in_project("package.json={}\npyproject.toml", left_out), [""; 0]);
}
