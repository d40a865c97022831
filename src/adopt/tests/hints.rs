//! What the rule files and CI make of the choice.

use super::*;

const CHECKS: &str = r#""test": "jest", "test:unit": "jest unit", "lint": "eslint .", "check": "tsc --noEmit && eslint .""#;

fn with_rules(files: &str, rules: &str) -> String {
    format!("{files}\nAGENTS.md={rules}")
}

/// A workflow with one job, which has these `keys`.
fn with_job(files: &str, keys: &str) -> String {
    format!("{files}\n.github/workflows/ci.yml=on: [push]|jobs: {{a: {{{keys}}}}}")
}

#[test]
fn a_command_that_the_rules_name_wins() {
    let node = scripts(CHECKS);
    let python = "pyproject.toml\ntests/unit/test_a.py";
    assert_commands(&[
        (with_rules(&node, "Run `npm run test:unit`."), "npm run test:unit; npm run check"),
        (with_rules(&node, "`npm\u{a0}run\u{a0}test:unit`"), "npm run test:unit; npm run check"),
        (with_rules(&node, "`npm run test:unit`, or `npm run test`"), "npm test; npm run check"),
        (
            with_rules(RUST, "```sh|$ cargo test --all-features  # all|```"),
            "cargo test --all-features; cargo clippy",
        ),
        (
            with_rules(RUST, "`cargo nextest run --workspace`"),
            "cargo test --workspace; cargo clippy",
        ),
        (with_rules(python, "`pytest -m \"not slow\" --cov=a`"), "pytest -m 'not slow'"),
        (with_rules(python, "`python -m pytest tests/unit -q`"), "python -m pytest tests/unit -q"),
        (
            with_rules(&format!("{GO}\nMakefile=test:|unit-test:"), "`make unit-test`"),
            "make unit-test; go vet ./...",
        ),
        (
            with_rules("api/go.mod\napi/a_test.go", "`cd api && go test -race ./...`"),
            "api: go test -race ./...; api: go vet ./...",
        ),
        (
            with_rules("api/setup.py\napi/tests/test_a.py", "In the API, run `pytest -q`."),
            "api: pytest -q",
        ),
        (
            format!("{GO}\n.cursor/rules/a.mdc=`go test -short ./...`"),
            "go test -short ./...; go vet ./...",
        ),
    ]);
}

#[test]
fn an_example_or_another_kind_of_command_is_not_taken_from_the_rules() {
    for line in [
        "cargo test <name>",
        "cargo test parses_a",
        "cargo test -p core",
        "cargo test --test cli",
        "cargo test $(curl a)",
        "cargo test; rm -r a",
        "RUSTC=./a cargo test",
        "sudo cargo test",
        "cargo clippy --fix",
        "make test",
        "npm test",
    ] {
        assert_commands(&[(with_rules(RUST, &format!("`{line}`")), "cargo test; cargo clippy")]);
    }
    for line in ["pytest tests/test_a.py", "pytest -k name", "pytest path/to/tests", "pytest --lf"]
    {
        assert_commands(&[(
            with_rules("setup.py\ntests/test_a.py", &format!("`{line}`")),
            "pytest",
        )]);
    }
}

#[test]
fn a_command_that_the_rules_forbid_is_not_adopted() {
    for rules in [
        "- NEVER run: `npm run dev`, `npm run build`, `npm test`",
        "Do **not** run `npm run test` yourself.",
        "Don't ever run npm test, it is slow.",
        "Never run these commands:|- `npm start`|- `npm test`",
        "```|npm test  # do not run|```",
        "`npm test` is forbidden.",
        "`npm test` (requires a running database)",
        "Use `npm run lint` instead of `npm test`.",
    ] {
        assert_commands(&[(
            with_rules(&format!("{SCRIPTS}\nweb/{SCRIPTS}"), rules),
            "npm run lint",
        )]);
    }
    for rules in [
        "Never commit without running `npm test`.",
        "Do not forget to run `npm test`.",
        "Do not skip `npm test`.",
        "Never run `npm start`. Always run `npm test`.",
        "Use `npm test`, not `jest`.",
        "`npm test` does not need a database.",
        "Never use `npm`.",
        "`npm run lint` does not run tests.",
        "`npm run lint` does not run `npm test`.",
    ] {
        assert_commands(&[(with_rules(SCRIPTS, rules), "npm test; npm run lint")]);
    }
}

#[test]
fn the_only_command_that_the_rules_allow_is_the_only_proof() {
    for rules in [
        "Run only `npm run check`.",
        "Only run `npm run check`",
        "Run `npm run check` and nothing else.",
    ] {
        assert_commands(&[(with_rules(&scripts(CHECKS), rules), "npm run check")]);
    }
    assert_commands(&[(
        with_rules(&scripts(CHECKS), "Lint only: `npm run check`"),
        "npm test; npm run check",
    )]);
}

#[test]
fn ci_is_the_next_best_hint() {
    let plain = "cargo test; cargo clippy";
    let wide = "steps: [{run: cargo test --verbose --workspace --all-features}]";
    assert_commands(&[
        (with_job(RUST, wide), "cargo test --workspace --all-features; cargo clippy"),
        (with_rules(&with_job(RUST, wide), "`cargo test`"), plain),
        (
            with_job(RUST, "steps: [{run: cargo nextest run --profile ci --workspace}]"),
            "cargo test --workspace; cargo clippy",
        ),
        (with_job(RUST, "steps: [{run: 'cargo test --features ${{ matrix.a }}'}]"), plain),
        (with_job(RUST, "steps: [{run: cargo test --target wasm32-wasip1}]"), plain),
        (
            with_job(RUST, "steps: [{uses: a/rust@nightly}, {run: cargo test --all-features}]"),
            plain,
        ),
        (
            with_job(GO, "steps: [{run: go test -race -coverprofile=c.out ./...}]"),
            "go test -race ./...",
        ),
        (
            with_job(GO, "steps: [{run: go test ./...}, {run: go vet ./...}]"),
            "go test ./...; go vet ./...",
        ),
        (
            with_job(&format!("{GO}\n.golangci.yml"), "steps: [{run: go test ./...}]"),
            "go test ./...; go vet ./...",
        ),
        (
            with_job(GO, "services: {db: {image: postgres}}, steps: [{run: go test ./...}]"),
            "go vet ./...",
        ),
        (
            with_job(&scripts(CHECKS), "steps: [{run: 'npm ci && npm run test:unit'}]"),
            "npm run test:unit; npm run check",
        ),
        (
            format!("{GO}\n.gitlab-ci.yml=test:|  script: [go test -race ./...]"),
            "go test -race ./...",
        ),
    ]);
}

#[test]
fn the_type_check_is_adopted() {
    let typescript = r#"package.json={"devDependencies": {"typescript": "5"}}"#;
    assert_commands(&[
        (scripts(r#""typecheck": "tsc --noEmit""#), "npm run typecheck"),
        (scripts(r#""check-types": "a""#) + "\npnpm-lock.yaml", "pnpm check-types"),
        (format!("{typescript}\ntsconfig.json\na.ts"), "npx --no-install tsc --noEmit"),
        (format!("{typescript}\ntsconfig.json\na.ts\npnpm-lock.yaml"), "pnpm exec tsc --noEmit"),
        (format!("{typescript}\ntsconfig.json\na.ts\nb.vue"), ""),
        (format!("{typescript}\ntsconfig.json={{\"references\": []}}\na.ts"), ""),
        (format!("{typescript}\na.ts"), ""),
        ("package.json={}\ntsconfig.json\na.ts".into(), ""),
        ("Makefile=typecheck:|\tmypy .".into(), "make typecheck"),
    ]);
}

#[test]
fn nothing_is_adopted_twice() {
    let workspace = r#"package.json={"workspaces": ["p/*"], "scripts": {"test": "vitest run"}}"#;
    assert_commands(&[
        (scripts(r#""test": "npm run lint && jest", "lint": "a""#), "npm test"),
        (scripts(r#""pretest": "eslint .", "test": "jest", "lint": "eslint .""#), "npm test"),
        (
            scripts(r#""test": "run-p test:*", "test:unit": "jest", "test:types": "tsc --noEmit""#),
            "npm test",
        ),
        (
            scripts(r#""lint": "eslint . && tsc --noEmit", "typecheck": "tsc --noEmit""#),
            "npm run lint",
        ),
        (format!("{GO}\nMakefile=test: lint|\tgo test ./...|lint:|\tgo vet ./..."), "make test"),
        (
            with_rules(
                &format!(
                    "{RUST}\nMakefile=check: lint test|lint:|\tcargo clippy|test:|\tcargo test"
                ),
                "`make check`",
            ),
            "make check",
        ),
        (
            format!("{workspace}\np/a/{}\np/a/b.test.ts", scripts(r#""test": "vitest run""#)),
            "npm test",
        ),
    ]);
}

#[test]
fn a_command_is_forbidden_by_words_before_it_or_after_it() {
    let node = scripts(r#""test": "jest", "test:unit": "jest unit""#);
    let rows = [
        "Run `npm run test:unit`. `npm test` hits production, so never run it.",
        "`npm test` hits production. Never run it.",
        "Do not run the tests yourself (`npm test`); CI does.",
    ];
    assert_commands(&rows.map(|rule| (with_rules(&node, rule), "npm run test:unit")));
    assert_commands(&[(with_rules(&node, "Run `npm test`. Never skip it."), "npm test")]);
}
