use std::fs;

use super::*;

mod hints;
mod obstacles;
mod prose;

/// `files` holds a line for each file, with its name, `=`, and its text, in which `|` is a line break. Those in `.bin`
/// are the machine's programs.
fn in_project<T>(files: &str, look: impl FnOnce(&Environment, &Project) -> T) -> T {
    let folder = tempfile::tempdir().unwrap();
    let project = Project::at(folder.path());
    for line in files.lines().map(str::trim) {
        let (name, text) = line.split_once('=').unwrap_or((line, ""));
        let ending = if name.starts_with(".bin/") { std::env::consts::EXE_SUFFIX } else { "" };
        let name = &format!("{name}{ending}");
        fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
        fs::write(project.path(name), text.replace('|', "\n")).unwrap();
        #[cfg(unix)]
        if text.starts_with("#!") {
            let mode = std::os::unix::fs::PermissionsExt::from_mode(0o755);
            fs::set_permissions(project.path(name), mode).unwrap();
        }
    }
    look(&Environment::default().with("PATH", project.path(".bin")), &project)
}

fn offered(files: &str, config: &Config) -> Vec<Offer> {
    in_project(files, |environment, project| offers(environment, project, config))
}

fn proofs(files: &str) -> Vec<Check> {
    let mut proofs = Vec::new();
    for offer in offered(files, &Config::default()) {
        if let Addition::Proofs(more) = offer.addition {
            proofs.extend(more);
        }
    }
    proofs
}

fn commands(files: &str) -> String {
    let mut commands = Vec::new();
    for proof in proofs(files) {
        commands.push(match proof.cwd {
            Some(folder) => format!("{folder}: {}", proof.command),
            None => proof.command,
        });
    }
    commands.join("; ")
}

#[track_caller]
fn assert_commands(rows: &[(impl AsRef<str>, &str)]) {
    let mut wrong = Vec::new();
    for (files, wanted) in rows {
        let found = commands(files.as_ref());
        if found != *wanted {
            wrong.push(format!("{}\n  wanted: {wanted}\n  found:  {found}", files.as_ref()));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

/// A `Makefile` whose `lint` target runs `recipe`.
fn in_make(recipe: &str) -> String {
    format!("Makefile=lint:|\t@{recipe}\na.test.js")
}

/// A `package.json` with these members in its `scripts`, and a test.
fn scripts(members: &str) -> String {
    format!("package.json={{\"scripts\": {{{members}}}}}\na.test.js")
}

/// The `package.json` of the package `p/app`, with a test script and then `more`.
fn app(more: &str) -> String {
    format!(r#"p/app/package.json={{"scripts": {{"test": "t"}}{more}}}"#)
}

fn rule_rows(files: &str, config: &Config) -> Vec<String> {
    offered(files, config)
        .iter()
        .map(|offer| offer.row().join(" "))
        .filter(|row| row.starts_with("rules"))
        .collect()
}

const SCRIPTS: &str = r#"package.json={"scripts": {"test": "node t.js", "lint": "eslint ."}}"#;
const RUST: &str = "Cargo.toml=[package]\nsrc/lib.rs=#[test]";
const GO: &str = "go.mod\na_test.go";

#[test]
fn each_kind_of_project_gets_its_contributors_commands() {
    assert_commands(&[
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
            r#"package.json={"scripts": {"test": "jest --watch", "test:ci": "t"}}"#,
            "npm run test:ci",
        ),
        (
            r#"package.json={"scripts": {"test": "react-scripts test"}}"#,
            "npm test -- --watchAll=false",
        ),
        ("package.json={not json", ""),
        (
            "Cargo.toml=[workspace]\ncrates/a/Cargo.toml=[package]\ncrates/a/tests/a.rs",
            "cargo test; cargo clippy",
        ),
        (
            "Cargo.toml=[package]|[workspace]\ntests/a.rs\nAGENTS.md=`cargo clippy -- -D warnings`",
            "cargo test --workspace; cargo clippy -- -D warnings",
        ),
        ("Cargo.toml\ntests/a.rs\npyproject.toml=[tool.ruff]|pytest", "cargo test; cargo clippy"),
        (
            "Cargo.toml\ntests/a.rs\npyproject.toml=pytest\na/resources/if_test.py\nb/truth/pyproject.toml\nb/truth/c/test_d.py",
            "cargo test; cargo clippy",
        ),
        ("lib/pyproject.toml\nlib/tests/test_a.py", "lib: pytest"),
        (
            "pyproject.toml=[dependency-groups]|dev = ['pytest', 'ruff', 'mypy']|[tool.ruff]|[tool.mypy]|files = ['a']\nuv.lock\ntests/test_a.py",
            "uv run --frozen pytest; uv run --frozen ruff check; uv run --frozen mypy",
        ),
        ("pyproject.toml=[tool.poetry]\ntests/test_a.py", "poetry run pytest"),
        ("requirements.txt=pytest\ntest_a.py", "pytest"),
        ("pyproject.toml=[project]", ""),
        (GO, "go test ./...; go vet ./..."),
        #[cfg(unix)]
        (
            "go.mod\n.golangci.yml\n.bin/golangci-lint=#!\nscript/test=#!",
            "script/test; golangci-lint run",
        ),
        #[cfg(unix)]
        ("go.mod\na_test.go\nscripts/test", "go test ./...; go vet ./..."),
        ("Makefile=build test lint: deps", "make test; make lint"),
        (
            "manage.py\nrequirements.txt=django\nshop/tests.py=def test_a():",
            "python manage.py test",
        ),
        (
            "setup.py\ntests/test_a.py=import unittest|class A(unittest.TestCase):|  def test_a(self): pass",
            "python -m unittest discover -s tests",
        ),
        ("Pipfile=pytest\nconftest.py\ntest_a.py", "pipenv run pytest"),
        (
            "backend/requirements.txt\nbackend/tests/test_a.py\ndocs/requirements.txt",
            "backend: pytest",
        ),
        (r#"package.json={"scripts": {"test": "ng test"}}"#, "npm test -- --watch=false"),
        (r#"package.json={"scripts": {"test": "mocha -w", "test:ci": "cypress open"}}"#, ""),
        (r#"package.json={"scripts": {"lint": "npm run mend", "mend": "eslint --fix"}}"#, ""),
        ("gradlew\nsettings.gradle\napp/build.gradle\napp/ATest.java", "./gradlew test"),
        ("build.gradle.kts\nATest.kt\nCONTRIBUTING.md=`gradle check`", "gradle check"),
        ("pom.xml\nmvnw\ncore/pom.xml\ncore/ATest.java", "./mvnw test"),
        ("go.mod\nMakefile=lint := a|test-all:|test: build", "make test; go vet ./..."),
        #[cfg(unix)]
        ("Makefile=test:\n.bin/just=#!\njustfile=test *args:|lint file:", "just test"),
    ]);
}

#[test]
fn each_package_of_a_monorepo_gets_a_proof_of_its_own() {
    let turbo = r#"package.json={"scripts": {"test": "turbo test", "lint": "oxlint"}}"#;
    assert_commands(&[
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
        (format!("{turbo}\na/{SCRIPTS}\napps/b/project.json"), "npm test; npm run lint"),
        (
            format!("{}\na/{SCRIPTS}", turbo.replace("turbo", "node t.js && yarn workspace a")),
            "npm test; npm run lint",
        ),
    ]);
}

#[test]
fn nothing_that_writes_is_adopted() {
    for recipe in [
        "ruff check --fix .",
        "black .",
        "uv run python -m isort src",
        "$(BIN)/ruff format",
        "npx prettier -w .",
        "gofmt -s -w .",
        "go run mvdan.cc/gofumpt@latest -lw .",
        "cargo +nightly fmt --all",
        "find . -name '*.c' -exec clang-format -i {} +",
        "pre-commit run --all-files",
        "vue-cli-service lint",
        "remark . -qfo",
        "clang-format-14 -i *.c",
        "docker compose run --rm app sh -c 'black . && flake8'",
        "find . -name '*.py' -exec sed -i s/a/b/ {} +",
        "python gen.py > Makefile",
        "go mod tidy && git diff --exit-code",
        "go get -v ./...",
        "UPDATE_SNAPSHOTS=1 cargo test",
        "true; \\|\t  jest -u",
    ] {
        assert_eq!(commands(&in_make(recipe)), "", "{recipe}");
    }
}

#[test]
fn a_tool_that_only_checks_is_adopted() {
    for recipe in [
        "black --check .",
        "ruff format --diff && ruff check --no-fix",
        "prettier -c .",
        "sed -i s/a/b/ /tmp/cover.out coverage.xml > report.txt",
        "flake8 tests/blue --exclude pint",
        "uv run --with black flake8",
        "cargo fmt -- --check",
        "eslint --fix-dry-run .",
        "pip install black && echo run black . or --fix",
        "NO_UPDATE_NOTIFIER=1 jest -w 2",
        "golangci-lint run --fix=false",
    ] {
        let files = format!("{}\n.bin/golangci-lint=#!/bin/sh", in_make(recipe));
        assert_eq!(commands(&files), "make lint", "{recipe}");
    }
}

#[test]
fn a_writer_is_found_behind_scripts_recipes_and_configs() {
    assert_commands(&[
        ("Makefile=lint: tidy|\ttrue|tidy:|\tblack .|test:".to_owned(), "make test"),
        ("Makefile=BLACK := $(shell which black)|lint:|\t$(BLACK) .".into(), ""),
        (r#"package.json={"scripts": {"lint": "wireit"}, "wireit": {"lint": {"command": "eslint --fix"}}}"#.into(), ""),
        ("Makefile=FLAGS = -q|FLAGS += --fix|lint:|\truff $(FLAGS)".into(), ""),
        ("Makefile=include mk/*.mk|lint:|\t$(MAKE) tidy\nmk/a.mk=tidy: ; isort .".into(), ""),
        ("Makefile=lint:|\t$(MAKE) -C a tidy\na/Makefile=tidy:|\tblack .".into(), ""),
        ("Makefile=lint:|\tbash bin/lint.sh\nbin/lint.sh=set -e|black .".into(), ""),
        ("Makefile=lint:|\ttox -e lint\ntox.ini=commands = ruff check --fix".into(), ""),
        ("Makefile=lint:|\tpoe lint\npyproject.toml=[tool.poe.tasks]|lint = 'black .'".into(), ""),
        ("justfile=lint flags='--fix':|  ruff check {{flags}}".into(), ""),
        ("justfile=lint: fmt|  true|fmt:|  cargo fmt\nMakefile=lint:".into(), "make lint"),
        ("scripts/lint=#!/bin/sh|ruff format .".into(), ""),
        (
            "Makefile=lint:|\truff check\nruff.toml=fix = true\nrequirements.txt=ruff".into(),
            "ruff check --no-fix --no-fix-only",
        ),
        ("pyproject.toml=[tool.pytest]|addopts = '--snapshot-update'\ntest_a.py".into(), ""),
        ("pom.xml=<goal>apply</goal>\nATest.java".into(), ""),
        (
            scripts(r#""pretest": "eslint --fix", "test": "jest", "test:unit": "jest""#),
            "npm run test:unit",
        ),
        (
            scripts(r#""test": "jest", "posttest": "npm run tidy", "tidy": "prettier --write .""#),
            "",
        ),
        (
            scripts(
                r#""test": "vitest run -u", "lint": "run-p lint:*", "lint:a": "biome check --write""#,
            ),
            "",
        ),
        (scripts(r#""lint": "concurrently npm:a", "a": "oxlint --fix""#), ""),
        (
            scripts(r#""lint": "turbo run lint""#) + "\na/" + &scripts(r#""lint": "eslint --fix""#),
            "",
        ),
        (scripts(r#""lint": "eslint .", "lint:fix": "eslint --fix .""#), "npm run lint"),
    ]);
}

#[test]
fn a_packages_proof_depends_on_what_the_package_uses() {
    let others = r#"p/lib/package.json={"name": "@a/lib", "devDependencies": {"core": "*"}}
        p/core/package.json={"name": "core"}
        p/other/package.json={"name": "other"}"#;
    let python =
        "app/tests/test_a.py\nlib/pyproject.toml=name = 'My_Lib'\nlib/src/mylib/__init__.py";
    for (files, wanted) in [
        (
            app(r#", "dependencies": {"@a/lib": "*"}"#) + "\npackage.json={}\npackage-lock.json\nREADME.md",
            "p/app/** p/core/** p/lib/** /package-lock.json /package.json",
        ),
        (
            app(r#", "peerDependencies": {"x": "workspace:core@*"}"#) + "\npnpm-workspace.yaml\npnpm-lock.yaml",
            "p/app/** p/core/** /pnpm-lock.yaml /pnpm-workspace.yaml",
        ),
        (app(r#", "dependencies": {"x": "portal:../core"}"#) + "\nyarn.lock", "p/app/** p/core/** /yarn.lock"),
        (app("") + "\np/app/a.js=require('core/deep'); const name = 'other'", "p/app/** p/core/**"),
        (app("") + "\np/app/src/a.ts=import '../../../shared/b.js'\nshared/b.ts", "p/app/** shared/b.ts"),
        (
            app("") + "\np/app/a.ts=import a from '~ui/a'\nui/a.ts\n"
                + r#"tsconfig.json={"compilerOptions": {"paths": {"~ui/*": ["ui/*"],}}}"#,
            "p/app/** /tsconfig.json ui/**",
        ),
        (app(r#", "dependencies": {"top": "*"}"#) + "\npackage.json={\"name\": \"top\"}", ""),
        (format!("{python}\napp/pyproject.toml=dependencies = ['my-lib>=1']\nuv.lock"), "app/** lib/** /uv.lock"),
        (
            app("") + "\njest.preset.js=require('./setup/a')\nsetup/a.js=require('core')",
            "p/app/** /jest.preset.js p/core/** setup/a.js",
        ),
        (format!("{python}\napp/requirements.txt=-e ../lib"), "app/** lib/**"),
        (format!("{python}\napp/setup.py\napp/a.py=from mylib.a import b"), "app/** lib/**"),
        (
            "go.work\napp/go.mod=module a/app\napp/a_test.go=import \"a/lib/b\"\nlib/go.mod=module a/lib".into(),
            "app/** /go.work lib/**",
        ),
        ("app/Cargo.toml=lib = { path = '../lib' }\napp/tests/a.rs\nlib/Cargo.toml".into(), "app/** lib/**"),
    ] {
        let proofs = proofs(&format!("{files}\n{others}"));
        let of_app = proofs.iter().find(|proof| proof.name.starts_with("tests") && proof.name.ends_with("app"));
        assert_eq!(of_app.unwrap().paths.join(" "), wanted, "{files}");
    }
}

#[test]
fn what_a_package_imports_from_a_build_is_built_first() {
    let files = r#"apps/web/package.json={"scripts": {"test": "t"}, "dependencies": {"ui": "*", "plain": "*"}}
        apps/ui/package.json={"name": "ui", "main": "dist/a.js", "scripts": {"build": "b"}, "dependencies": {"core": "*"}}
        core/package.json={"name": "core", "exports": {".": {"import": "./out/a.js"}}, "scripts": {"build": "b"}}
        plain/package.json={"name": "plain", "main": "./a.js", "scripts": {"build": "b"}}
        plain/a.js"#;
    assert_eq!(
        commands(files),
        "apps/web: npm --prefix ../../core run build && npm --prefix ../ui run build && npm test"
    );
    let package = r#"a/package.json={"main": "dist/a.js", "scripts": {"build": "b", "test": "t"}}"#;
    for (import, wanted) in
        [("../dist/a.js", "a: npm run build && npm test"), ("../src/a.js", "a: npm test")]
    {
        assert_eq!(commands(&format!("{package}\na/test/a.test.js=import '{import}'")), wanted);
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
        let titles: String = offered(files, &Config::default())
            .into_iter()
            .map(|offer| offer.title)
            .filter(|title| title.starts_with("installing"))
            .collect();
        assert_eq!(titles, wanted, "{files}");
    }
}

#[test]
fn rules_are_offered_with_the_reading_that_they_add() {
    let files = "AGENTS.md=a||b\nCLAUDE.md=@AGENTS.md\napi/AGENTS.md=c\nweb/.cursor/rules/a.mdc=d\n.clinerules=e";
    let fresh = Config::default();
    assert_eq!(
        rule_rows(files, &fresh),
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
    assert_eq!(rule_rows(files, &chosen), ["rules **/AGENTS.md 1 file by path"]);
}
