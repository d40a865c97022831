//! Edit, read and text guards, before a tool runs.

use serde_json::{Value, json};

use super::guarded;
use crate::hooks::agent::Agent;
use crate::hooks::{HOOKED, committed};
use crate::support::fixture;

#[test]
fn every_agents_edit_and_read_tools_are_guarded() {
    let sandbox = guarded();
    for platform in HOOKED {
        let agent = Agent::working(&sandbox, platform);
        agent
            .ask_to_edit("src/generated/new.ts")
            .denies("GUARD: changing `src/generated/**`, `uv.lock` is not allowed. Run make gen.");
        agent
            .ask_to_write("src/b.ts", "  console.log(2)")
            .denies("Use the logger.\nIt matched: src/b.ts: console.log(2)");
        assert_eq!(agent.ask_to_write("docs/b.md", "console.log(2)").denial(), None);
        agent
            .ask_to_read(".env")
            .denies("GUARD: reading `.env*`, `~/.ssh/**` (except `.env.example`) is not");
        assert_eq!(agent.ask_to_read(".env.example").denial(), None);
    }
}

#[test]
fn only_a_line_that_the_edit_adds_counts() {
    let sandbox = guarded();
    let claude = Agent::working(&sandbox, "claude");
    let replace = |old, new| {
        claude.before(
            "Edit",
            json!({"file_path": "src/app.ts", "old_string": old, "new_string": new}),
        )
    };
    replace("a()\nconsole.log(1)", "if (b) {\n  console.log(1)\n}").is_silent();
    replace("console.log(1)", "log(1)").is_silent();
    replace("a()", "console.log(1)").denies("GUARD:");
    replace("(1)", " // console.log").is_silent();
    replace("a(", "a(); console.log(").denies("It matched: src/app.ts: a(); console.log()");
    claude.ask_to_write("src/app.ts", "b()\nconsole.log(1)\n").is_silent();
    claude.ask_to_write("src/app.ts", "console.log(1)\nconsole.log(1)\n").denies("GUARD:");

    let codex = Agent::working(&sandbox, "codex");
    let patch = |lines| {
        codex.before("apply_patch", json!({"command": format!("*** Begin Patch\n*** Update File: src/app.ts\n{lines}\n*** End Patch")}))
    };
    patch("@@\n console.log(1)\n-console.log(2)\n+b()").is_silent();
    patch("@@\n+console.log(3)").denies("GUARD:");
    patch("*** Move to: src/generated/app.ts").denies("GUARD: changing");
}

#[test]
fn the_shells_writers_and_readers_are_guarded() {
    let sandbox = guarded();
    let labelled: Value =
        serde_json::from_slice(&std::fs::read(fixture("guard-commands-files.json")).unwrap())
            .unwrap();
    let more = [
        ("rm -rf src", "edit"),
        ("rm src/gen*/*.ts", "edit"),
        ("mv src/{app,generated/app}.ts", "edit"),
        ("echo > link/api.ts", "edit"),
        ("cd \"$(git rev-parse --show-toplevel)\" && cat .e*", "read"),
        ("cd /tmp; rm $CLAUDE_PROJECT_DIR/src/generated/api.ts", "edit"),
        ("cp -r /tmp/out/. src/generated", "edit"),
        ("cp -r /tmp/generated src/", "edit"),
        ("cp -r /tmp/out src/", ""),
        ("rm link", ""),
        ("rm -rf node_modules docs /tmp/uv.lock", ""),
        ("cat .e*", "read"),
        ("cat * ../.env", ""),
        ("cat $HOME/.ssh/config", "read"),
        ("echo 'console.log(x)' >> src/app.ts", "text"),
        ("cd src && cat > b.ts <<'EOF'\nconsole.log(x)\nEOF", "text"),
        ("sed -i 's/a()/console.log(2)/' src/app.ts", "text"),
        ("sed -i 's/console.log(/log(/' src/app.ts; grep -r 'console.log(' src > src/found", ""),
    ];
    sandbox.write("node_modules/a/uv.lock", "").script("ln -s src/generated link");
    let agent = Agent::working(&sandbox, "claude");
    let cases = labelled["commands"].as_array().unwrap().iter();
    let cases = cases.map(|case| {
        (case["command"].as_str().unwrap(), case["breaks"].as_str().unwrap_or_default())
    });
    let is_wrong = |(command, kind): &(&str, &str)| {
        let denial = agent.shell(command).denial().unwrap_or_default();
        let openings =
            [("edit", "GUARD: changing"), ("read", "GUARD: reading"), ("text", "GUARD: adding")];
        let found = openings.iter().find(|(_, opening)| denial.starts_with(opening));
        found.map_or("", |(denied_kind, _)| denied_kind) != *kind
    };
    assert_eq!(Vec::from_iter(cases.chain(more).filter(is_wrong)), []);
}

#[test]
fn searches_and_mcp_tools_that_name_a_path_are_guarded() {
    let sandbox = guarded();
    let agent = Agent::working(&sandbox, "claude");
    let generated = sandbox.path("src/generated/api.ts");
    agent
        .before("mcp__fs__write_file", json!({"path": generated, "content": ""}))
        .denies("GUARD: changing");
    agent.before("mcp__fs__read_file", json!({ "path": generated })).is_silent();
    let edits =
        json!({"path": "src/app.ts", "edits": [{"oldText": "a()", "newText": "console.log(2)"}]});
    agent.before("mcp__fs__edit_file", edits).denies("GUARD: adding");
    agent.before("mcp__fs__read_file", json!({"path": ".env"})).denies("GUARD: reading");
    let search = json!({"pattern": "A", "path": ".env", "output_mode": "content"});
    agent.before("Grep", search).denies("GUARD: reading");
    agent.before("Grep", json!({"pattern": ".env", "path": "src"})).is_silent();
    agent.before("Monitor", json!({"command": "git push -f"})).denies("GUARD:");
    agent.before("mcp__fs__create_directory", json!({"path": "src"})).is_silent();
    agent.before("Glob", json!({"pattern": ".env*"})).is_silent();
}

#[test]
fn a_file_in_another_worktree_is_guarded_too() {
    let sandbox = guarded();
    sandbox.script("git worktree add -q .claude/worktrees/a && git worktree add -q ../b");
    let agent = Agent::working(&sandbox, "claude");
    agent
        .ask_to_edit(".claude/worktrees/a/src/generated/api.ts")
        .denies("It matched: src/generated/api.ts");
    agent.shell("cd ../b && rm src/generated/api.ts").denies("GUARD: changing");
}

#[test]
fn an_edit_is_judged_by_its_whole_lines_and_a_folder_by_all_that_it_holds() {
    let sandbox = committed("guards: [{text: ' $'}, {read: secrets/**}]");
    sandbox.write("a.md", "the old way\n").write("secrets/key", "");
    let agent = Agent::working(&sandbox, "claude");
    let replace = |old, new| {
        agent.before("Edit", json!({"file_path": "a.md", "old_string": old, "new_string": new}))
    };
    replace("the old ", "the new ").is_silent();
    replace("way", "way ").denies("GUARD:");
    agent.shell("grep -r a secrets/").denies("GUARD: reading");
    agent.shell("ls secrets").is_silent();
}

#[test]
fn a_replacement_is_judged_with_the_text_around_it() {
    let sandbox = guarded();
    let agent = Agent::working(&sandbox, "claude");
    let replace = |old, new| {
        agent.before("Edit", json!({"file_path": "src/b.ts", "old_string": old, "new_string": new}))
    };
    for content in [
        &b"console.info(1)\n"[..],
        b"// info\nconsole.info(1)\n",
        b"// caf\xE9\r\nconsole.info(1)\r\n",
    ] {
        sandbox.write("src/b.ts", content);
        replace("info", "log").denies("It matched: src/b.ts: console.log(1)");
        replace("info", "warn").is_silent();
    }
}

#[test]
fn git_and_find_change_files_too() {
    let sandbox = crate::hooks::committed("guards: [{edit: 'gen/**'}]");
    let agent = Agent::working(&sandbox, "claude");
    for command in [
        "git restore -s HEAD~1 gen/a.ts",
        "git checkout main -- gen/a.ts",
        "rm \"$(pwd)/gen/a.ts\"",
    ] {
        agent.shell(command).denies("GUARD");
    }
    for command in [
        "git checkout HEAD~1 -- .claude/settings.json",
        "find .tmp -delete",
        "find .tmp -name '*.json' -delete",
    ] {
        assert_eq!(agent.shell(command).decision().as_deref(), Some("ask"), "{command}");
    }
    for command in [
        "git restore gen/a.ts",
        "git checkout -- startup-config.yaml",
        "find . -name '*.orig' -delete",
    ] {
        agent.shell(command).is_silent();
    }
}
