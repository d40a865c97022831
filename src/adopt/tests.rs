use std::fs;

use super::*;

/// `files` holds a line for each file, with its name, `=`, and its text, in which `|` is a line break.
fn offered(files: &str, config: &Config) -> Vec<Offer> {
    let folder = tempfile::tempdir().unwrap();
    let project = Project::at(folder.path());
    for line in files.lines().map(str::trim) {
        let (name, text) = line.split_once('=').unwrap_or((line, ""));
        fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
        fs::write(project.path(name), text.replace('|', "\n")).unwrap();
        #[cfg(unix)]
        if text.starts_with("#!") {
            let mode = std::os::unix::fs::PermissionsExt::from_mode(0o755);
            fs::set_permissions(project.path(name), mode).unwrap();
        }
    }
    offers(&Environment::default(), &project, config)
}

fn commands(files: &str) -> String {
    let proofs =
        offered(files, &Config::default()).into_iter().flat_map(|offer| match offer.addition {
            Addition::Proofs(proofs) => proofs,
            _ => Vec::new(),
        });
    let describe =
        |it: Proof| it.cwd.map_or(it.command.clone(), |folder| format!("{folder}: {}", it.command));
    Vec::from_iter(proofs.map(describe)).join("; ")
}

const SCRIPTS: &str = r#"package.json={"scripts": {"test": "jest", "lint": "eslint ."}}"#;

#[test]
fn each_kind_of_project_gets_its_contributors_commands() {
    for (files, wanted) in [
        (SCRIPTS, "npm test; npm run lint"),
        (&format!("{SCRIPTS}\npnpm-lock.yaml"), "pnpm test; pnpm lint"),
        (&format!("{SCRIPTS}\nyarn.lock"), "yarn test; yarn lint"),
        (&format!("{SCRIPTS}\nbun.lock"), "bun run test; bun run lint"),
        (
            r#"package.json={"packageManager": "yarn@4", "scripts": {"lint": "a --fix", "check": "a"}}"#,
            "yarn run check",
        ),
        (
            r#"package.json={"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#,
            "",
        ),
        (
            r#"package.json={"scripts": {"test": "jest --watch", "test:ci": "jest"}}"#,
            "npm run test:ci",
        ),
        (
            r#"package.json={"scripts": {"test": "react-scripts test"}}"#,
            "npm test -- --watchAll=false",
        ),
        ("package.json={not json", ""),
        ("Cargo.toml=[workspace]\ncrates/a/Cargo.toml=[package]", "cargo test; cargo clippy"),
        (
            "Cargo.toml=[package]|[workspace]\nAGENTS.md=`cargo clippy -- -D warnings`",
            "cargo test --workspace; cargo clippy -- -D warnings",
        ),
        ("Cargo.toml\npyproject.toml=[tool.ruff]|pytest", "cargo test; cargo clippy"),
        (
            "Cargo.toml\npyproject.toml=pytest\na/resources/if_test.py\nb/truth/pyproject.toml\nb/truth/c/test_d.py",
            "cargo test; cargo clippy",
        ),
        ("lib/pyproject.toml\nlib/tests/test_a.py", "lib: pytest"),
        ("pyproject.toml=[tool.pytest]|[tool.ruff]\nuv.lock", "uv run pytest; uv run ruff check"),
        ("pyproject.toml=[tool.poetry]\ntests/test_a.py", "poetry run pytest"),
        ("requirements.txt=pytest", "pytest"),
        ("pyproject.toml=[project]", ""),
        ("go.mod", "go test ./...; go vet ./..."),
        ("go.mod\n.golangci.yml\nscript/test=#!", "script/test; golangci-lint run"),
        #[cfg(unix)]
        ("go.mod\nscripts/test", "go test ./...; go vet ./..."),
        ("Makefile=build test lint: deps", "make test; make lint"),
        ("manage.py\nrequirements.txt=django\nshop/tests.py", "python manage.py test"),
        ("setup.py\ntests/test_a.py=import unittest", "python -m unittest discover -s tests"),
        ("Pipfile=pytest\nconftest.py", "pipenv run pytest"),
        (
            "backend/requirements.txt\nbackend/tests/test_a.py\ndocs/requirements.txt",
            "backend: pytest",
        ),
        (r#"package.json={"scripts": {"test": "ng test"}}"#, "npm test -- --watch=false"),
        (r#"package.json={"scripts": {"test": "mocha -w", "test:ci": "cypress open"}}"#, ""),
        (r#"package.json={"scripts": {"lint": "npm run mend", "mend": "eslint --fix"}}"#, ""),
        ("gradlew\nsettings.gradle\napp/build.gradle", "./gradlew test"),
        ("build.gradle.kts\nCONTRIBUTING.md=gradle check", "gradle check"),
        ("pom.xml\nmvnw\ncore/pom.xml", "./mvnw test"),
        ("go.mod\nMakefile=lint := a|test-all:|test: build", "make test; go vet ./..."),
        ("Makefile=test:\njustfile=test *args:|lint file:", "just test"),
    ] {
        assert_eq!(commands(files), wanted, "{files}");
    }
}

#[test]
fn each_package_of_a_monorepo_gets_a_proof_of_its_own() {
    let turbo = r#"package.json={"scripts": {"test": "turbo test", "lint": "oxlint"}}"#;
    for (files, wanted) in [
        (
            format!(
                "{turbo}\npnpm-lock.yaml\na/{SCRIPTS}\nb/{SCRIPTS}\nc/package.json={{}}\nexamples/d/{SCRIPTS}"
            ),
            "pnpm lint; a: pnpm test; b: pnpm test",
        ),
        (
            format!("{SCRIPTS}\nweb/{SCRIPTS}\nweb/yarn.lock"),
            "npm test; npm run lint; web: yarn test",
        ),
        (
            "Makefile=test:\napi/go.mod\napi/a_test.go\nlib/pyproject.toml\nlib/Makefile=test:"
                .into(),
            "api: go test ./...; lib: make test; api: go vet ./...",
        ),
        (format!("Makefile=test:|lint:\ndocs/{SCRIPTS}"), "make test; make lint; docs: npm test"),
        (
            format!(
                "{turbo}\nhuman-resources/{SCRIPTS}\npackages/templates/{SCRIPTS}\ntemplates/{SCRIPTS}"
            ),
            "npm run lint; human-resources: npm test; packages/templates: npm test",
        ),
        (
            format!("{turbo}\na/{SCRIPTS}\napps/b/project.json"),
            "npm test; npm run lint; a: npm test",
        ),
        (
            format!("{}\na/{SCRIPTS}", turbo.replace("turbo", "jest && yarn workspace a")),
            "npm test; npm run lint; a: npm test",
        ),
    ] {
        assert_eq!(commands(&files), wanted, "{files}");
    }
}

#[test]
fn only_the_package_managers_without_a_lock_file_are_guarded_against() {
    for (files, wanted) in [
        ("package.json", ""),
        ("pnpm-lock.yaml", "installing with npm, yarn, bun"),
        ("pnpm-lock.yaml\nweb/package.json\nweb/package-lock.json", "installing with yarn, bun"),
        ("uv.lock\nrequirements.txt", "installing with pip, poetry, pdm"),
        ("requirements.txt\ntool/pyproject.toml\ntool/uv.lock", "installing with poetry, pdm"),
        ("package.json\ndocs/package.json\ndocs/yarn.lock", "installing with pnpm, bun"),
    ] {
        let titles = offered(files, &Config::default()).into_iter().map(|it| it.title);
        assert_eq!(String::from_iter(titles.filter(|it| it.starts_with("installing"))), wanted);
    }
}

#[test]
fn rules_are_offered_with_the_reading_that_they_add() {
    let files = "AGENTS.md=a||b\nCLAUDE.md=@AGENTS.md\napi/AGENTS.md=c\nweb/.cursor/rules/a.mdc=d\n.clinerules=e";
    let rows = |config| {
        Vec::from_iter(
            offered(files, config)
                .iter()
                .map(|it| it.row().join(" "))
                .filter(|it| it.starts_with("rules")),
        )
    };
    let fresh = Config::default();
    assert_eq!(
        rows(&fresh),
        [
            "rules **/AGENTS.md 2 lines at the start, 1 file by path",
            "rules **/.cursor/rules 1 file on request",
            "rules .clinerules 1 line at the start"
        ]
    );
    let chosen = Config {
        import: ["AGENTS.md", "!web", ".clinerules"].map(String::from).into(),
        ..Config::default()
    };
    assert_eq!(rows(&chosen), ["rules **/AGENTS.md 1 file by path"]);
}
