//! Adopted proofs in a workspace, and what `upgrade` does to those that an earlier release adopted.

use serde_json::{Value, json};

use crate::hooks::agent::Agent;
use crate::support::{Sandbox, assert_contains, assert_lacks, expect_warnings};

/// `app` uses what the build of `lib` makes, and `other` uses neither.
fn workspace() -> Sandbox {
    let sandbox = Sandbox::repository();
    let root = json!({"private": true, "workspaces": ["packages/*"], "scripts": {"test": "npm test --workspaces"}});
    let lib = json!({"name": "lib", "version": "1.0.0", "main": "dist/index.js",
        "scripts": {"build": "mkdir -p dist && cp index.js dist", "test": "node index.js"}});
    let app =
        json!({"name": "app", "dependencies": {"lib": "*"}, "scripts": {"test": "node test.js"}});
    let other = json!({"name": "other", "scripts": {"test": "exit 1"}});
    sandbox.write("package.json", root.to_string()).write(".gitignore", "node_modules\ndist\n");
    for (name, manifest) in [("lib", lib), ("app", app), ("other", other)] {
        sandbox.write(&format!("packages/{name}/package.json"), manifest.to_string());
    }
    sandbox.write("packages/lib/index.js", "exports.answer = 42;\n");
    sandbox.write("packages/app/test.js", "require('assert').equal(require('lib').answer, 42);\n");
    sandbox
}

fn proofs(sandbox: &Sandbox) -> Vec<Value> {
    let settings = sandbox.runtime(&["config", "list", "--json"]).success().json();
    let short = |proof: &Value| json!([proof["name"], proof["command"], proof["paths"]]);
    settings["proofs"].as_array().unwrap().iter().map(short).collect()
}

#[test]
#[ignore = "needs npm"]
fn real_tools_npm_an_edit_that_breaks_a_dependent_is_sent_back() {
    let sandbox = workspace();
    sandbox.script("npm install --offline --no-audit --no-fund; npm run build -w lib");
    let sandbox = sandbox.installed(&["--level", "4", "--platform", "claude"]);
    sandbox.commit_all();
    let agent = Agent::new(&sandbox, "claude");
    agent.read_listed(&agent.start("startup").context());
    agent.prompt("Change the answer.");
    agent.edit("packages/lib/index.js", "exports.answer = 43;\n");
    agent.stop("Done.").denies("STOP BLOCKED (1 of 8) by tests-packages-app.");
}

#[test]
#[cfg(unix)]
fn an_adopted_recipe_runs_after_a_change_to_code_and_not_after_one_to_prose() {
    let sandbox = Sandbox::repository();
    sandbox.write("Makefile", "test: .env\n\tsh test/run.sh\n.env:\n\techo new > .env\n");
    sandbox.write("test/run.sh", "exit 1\n").write(".gitignore", ".env\n").write(".env", "mine");
    sandbox.write("README.md", "Teh tool\n").write("tool.sh", "true\n");
    let sandbox = sandbox.installed(&["--level", "4", "--platform", "claude"]);
    sandbox.commit_all();
    let agent = Agent::new(&sandbox, "claude");
    agent.read_listed(&agent.start("startup").context());
    agent.prompt("Fix the typo, and then the tool.");
    agent.edit("README.md", "The tool\n");
    assert_lacks(&agent.stop("Done.").0.stdout, "make test");
    agent.edit("tool.sh", "false\n");
    agent.stop("Done.").denies("sh test/run.sh");
    assert_eq!(sandbox.read(".env"), "mine");
}

#[test]
fn init_names_the_tests_that_it_leaves_out_because_they_write() {
    let _warnings =
        expect_warnings(&["`cd packages/app && npm test` changes files, so it is not adopted"]);
    let sandbox = workspace();
    sandbox.edit_json("packages/app/package.json", |manifest| {
        manifest["scripts"]["pretest"] = "eslint --fix".into()
    });
    let sandbox = sandbox.installed(&["--level", "4", "--platform", "custom"]);
    let names: Vec<_> = proofs(&sandbox).into_iter().map(|proof| proof[0].clone()).collect();
    assert_eq!(names, ["tests-packages-lib", "tests-packages-other"]);
}

#[test]
fn upgrade_corrects_what_was_adopted_and_keeps_what_the_user_wrote() {
    let adopted = json!([
        {"name": "lint", "command": "make lint"},
        {"name": "tests-packages-app", "command": "npm test", "paths": ["packages/app/**"], "cwd": "packages/app", "timeout": "3m"},
        {"name": "tests-packages-app-2", "command": "node e2e.js", "paths": ["packages/app/*.js"], "cwd": "packages/app"},
        {"name": "format", "command": "make lint"},
    ]);
    let _warnings = expect_warnings(&[
        "changes files. It is removed",
        "It now runs",
        "leaves `packages/lib` out",
    ]);
    for store in ["yaml", "sqlite"] {
        let sandbox = workspace();
        sandbox.write("Makefile", "lint:\n\truff check --fix\n");
        let sandbox = sandbox.installed(&["--platform", "custom", "--store", store, "--no-adopt"]);
        if store == "yaml" {
            let config = sandbox.read("startup-config.yaml");
            let entries = serde_yaml::to_string(&json!({"proofs": adopted})).unwrap();
            sandbox.write("startup-config.yaml", format!("{config}\n{entries}"));
        } else {
            sandbox.runtime(&["config", "set", "proofs", &adopted.to_string()]).success();
        }
        assert_contains(&sandbox.setup(&["doctor"]).stdout, "`tests-packages-app` misses some");

        sandbox.setup(&["upgrade", "--yes"]).success();
        let wanted = [
            json!([
                "tests-packages-app",
                "npm --prefix ../lib run build && npm test",
                ["packages/app/**", "/package.json", "packages/lib/**"]
            ]),
            json!(["tests-packages-app-2", "node e2e.js", ["packages/app/*.js"]]),
            json!(["format", "make lint", []]),
        ];
        assert_eq!(proofs(&sandbox), wanted, "{store}");
        assert!(!sandbox.setup(&["doctor"]).stdout.contains("misses some"));
    }
}
