//! All that the main commands print, on a machine with git and no agent's client.

use insta::assert_snapshot;

use super::CONFIG;
use crate::support::Sandbox;

fn repository() -> Sandbox {
    Sandbox::repository().with_linked_runtime()
}

fn shown(sandbox: &Sandbox, line: &str) -> String {
    let arguments: Vec<_> = line.split(' ').collect();
    sandbox.shown(&sandbox.setup_without_clients(&arguments))
}

#[test]
fn init_with_the_defaults_and_then_uninstall() {
    let sandbox = Sandbox::repository();
    assert_snapshot!(shown(&sandbox, "init --yes"), @r#"
    ----- stdout
    In [PROJECT]:
      create  ~/.local/bin/ghost-runtime         runtime [VERSION], shared by all your projects
      create  rules/anti-hallucination-rules.md  starter rules
      create  rules/core-rules.md                starter rules
      update  .git/info/exclude                  keeps personal settings out of git
      create  startup-config.yaml                settings, and what is adopted
      create  .git/ghost-setup-token             tells this clone from a later one
      create  ~/.local/state/ghost-setup/subfolders.json  where your own hooks act
      create  .agent/install.json                what is installed
      create  .gitignore                         keeps session state and backups out of packages
      create  .claude/settings.json              hooks for Claude Code
      create  CLAUDE.md                          a short block on startup
      create  .agent/settings.json               hooks for your own agent
      create  .claude/settings.local.json        your own hooks, for Claude Code in subfolders

    This adopts:
      guard  git push --force        is denied
      guard  git commit --no-verify  is denied
      guard  reading .env            is denied
      speed  send rules as text      saves a model request at each start

    Set up at level 2 with the yaml store, for: Claude Code.

    Next
      - Put your project's rules in rules/core-rules.md.
      - Claude Code: Start `claude` in this folder, and trust the folder if it asks.
      - Run `ghost-setup doctor` to check that it all works.
      - Commit the changes. Each teammate then runs `ghost-setup init` once.

    Good to know
      - There are no proofs yet, so nothing checks an agent's "done". Add your test command under `proofs`.
      - ~/.local/bin is not on your PATH. Hooks work anyway; add it to run `ghost-runtime` by name.
    ----- exit code 0
    "#);
    assert_snapshot!(shown(&sandbox, "upgrade --yes"), @"
    ----- stdout
    Nothing to change.
    ----- exit code 0
    ");
    assert_snapshot!(shown(&sandbox, "uninstall --yes"), @r"
    ----- stdout
    In [PROJECT]:
      remove  .claude/settings.json              our hooks
      remove  .agent/settings.json               our hooks
      remove  .claude/settings.local.json        our hooks
      remove  CLAUDE.md                          our block
      update  .git/info/exclude                  our block
      remove  .git/ghost-setup-token             tells this clone from a later one
      remove  ~/.local/state/ghost-setup/subfolders.json  where your own hooks act
      remove  .agent/install.json
      keep    rules/anti-hallucination-rules.md  starter content
      keep    rules/core-rules.md                starter content
      keep    startup-config.yaml                your config
      keep    .gitignore                         our block hides the state and backups that stay
      keep    ~/.local/bin/ghost-runtime         shared with your other projects

    Uninstalled.
    The files as they were are in .agent/backups/[RUN]/.

    Next
      - `ghost-setup uninstall --purge` also takes the config, ledgers and backups out of the project.
      - Once no project needs the runtime: rm ~/.local/bin/ghost-runtime
    ----- exit code 0
    ");
    assert_snapshot!(shown(&sandbox, "uninstall --purge --yes"), @r"
    ----- stdout
    In [PROJECT]:
      remove  .gitignore                         our block
      remove  rules/anti-hallucination-rules.md  starter content
      remove  rules/core-rules.md                starter content
      remove  startup-config.yaml                your config; moves to ~/.local/state/ghost-setup
      remove  .agent/backups/                    backups; what is yours moves to ~/.local/state/ghost-setup
      keep    ~/.local/bin/ghost-runtime         shared with your other projects

    Uninstalled.
    The files as they were are in ~/.local/state/ghost-setup/backups/it-s-my-proj-[PATH DIGEST]/[RUN]/.

    Next
      - Once no project needs the runtime: rm ~/.local/bin/ghost-runtime
    ----- exit code 0
    ");
}

#[test]
fn init_at_level_4_in_a_project_with_rules_and_tests() {
    let sandbox = repository();
    sandbox.write("AGENTS.md", "# Ours\n\nKeep money in cents.\n");
    sandbox.write("Cargo.toml", "[package]\nname = \"shop\"\n").write("Cargo.lock", "");
    sandbox.write("src/lib.rs", "#[test]\nfn adds() {}\n").commit_all();
    assert_snapshot!(shown(&sandbox, "init --yes --level 4 --platform claude,codex"), @r"
    ----- stdout
    In [PROJECT]:
      create  .agent/startup-config.schema.json  lets editors complete the config
      create  rules/anti-hallucination-rules.md  starter rules
      create  rules/core-rules.md                starter rules
      create  backlog.json                       tasks and handoffs
      create  checks/audit-checks.yaml           checks before a stop
      create  .claude/skills/ (4 files)          skill
      create  .agents/skills/ (4 files)          skill
      update  .git/info/exclude                  keeps personal settings out of git
      create  ~/.local/state/ghost-setup/        approved commands
      create  startup-config.yaml                settings, and what is adopted
      create  .git/ghost-setup-token             tells this clone from a later one
      create  ~/.local/state/ghost-setup/subfolders.json  where your own hooks act
      create  .agent/install.json                what is installed
      create  .gitignore                         keeps session state and backups out of packages
      create  .claude/settings.json              hooks for Claude Code
      update  AGENTS.md                          a short block on startup
      create  .codex/hooks.json                  hooks for Codex CLI
      create  .agent/settings.json               hooks for your own agent
      create  .claude/settings.local.json        your own hooks, for Claude Code in subfolders

    This adopts:
      rules  **/AGENTS.md            2 lines at the start
      proof  cargo test              must pass after a change
      proof  cargo clippy            must pass after a change
      guard  git push --force        is denied
      guard  git commit --no-verify  is denied
      guard  reading .env            is denied
      speed  send rules as text      saves a model request at each start

    This approves these commands, which hooks run outside the agent's sandbox:
      check `git-clean`: git --no-optional-locks status --porcelain
      proof `tests`: cargo test
      proof `lint`: cargo clippy

    Set up at level 4 with the yaml store, for: Claude Code, Codex CLI.
    The files as they were are in .agent/backups/[RUN]/.

    Next
      - Claude Code: Start `claude` in this folder, and trust the folder if it asks.
      - Codex CLI: Start `codex` here and give two approvals: trust the project, then its hooks. Until then it runs none.
      - Run `ghost-setup doctor` to check that it all works.
      - To enforce more of your rules, have your agent run `ghost-runtime guard propose`.
      - Commit the changes. Each teammate then runs `ghost-setup init` once.

    Good to know
      - Codex CLI: A project command that is added or changed later is skipped until you run `ghost-setup trust`.
      - Codex CLI: If you start it in a subfolder, its sandbox cannot write the ledger.
      - ~/.local/bin is not on your PATH. Hooks work anyway; add it to run `ghost-runtime` by name.
    ----- exit code 0
    ");
}

#[test]
fn init_on_sqlite() {
    assert_snapshot!(shown(&repository(), "init --yes --store sqlite"), @r#"
    ----- stdout
    In [PROJECT]:
      create  project.db                   settings, and what is adopted
      update  .git/info/exclude            keeps personal settings out of git
      create  startup-config.yaml          names the database
      create  .git/ghost-setup-token       tells this clone from a later one
      create  ~/.local/state/ghost-setup/subfolders.json  where your own hooks act
      create  .agent/install.json          what is installed
      create  .gitignore                   keeps session state and backups out of packages
      create  .claude/settings.json        hooks for Claude Code
      create  CLAUDE.md                    a short block on startup
      create  .agent/settings.json         hooks for your own agent
      create  .claude/settings.local.json  your own hooks, for Claude Code in subfolders

    This adopts:
      guard  git push --force        is denied
      guard  git commit --no-verify  is denied
      guard  reading .env            is denied
      speed  send rules as text      saves a model request at each start

    Set up at level 2 with the sqlite store, for: Claude Code.

    Next
      - Add your project's rules with `ghost-runtime rule add`.
      - Claude Code: Start `claude` in this folder, and trust the folder if it asks.
      - Run `ghost-setup doctor` to check that it all works.
      - Commit the changes. Each teammate then runs `ghost-setup init` once.

    Good to know
      - There are no proofs yet, so nothing checks an agent's "done". Add your test command under `proofs`.
      - ~/.local/bin is not on your PATH. Hooks work anyway; add it to run `ghost-runtime` by name.
    ----- exit code 0
    "#);
}

#[test]
fn a_dry_run_of_a_change_of_level() {
    let sandbox = repository().after_init(&["--platform", "claude"]);
    assert_snapshot!(shown(&sandbox, "upgrade --level 3 --dry-run"), @r#"
    ----- stdout
    In [PROJECT]:
      update  startup-config.yaml  level 3 settings
      update  .agent/install.json  what is installed

    --- startup-config.yaml
    +++ startup-config.yaml
    @@ -32,0 +32,1 @@
    +  tier2_keyword_scan: true

    --- .agent/install.json
    +++ .agent/install.json
    @@ -4,1 +4,1 @@
    -  "level": 2,
    +  "level": 3,
    @@ -12,1 +12,1 @@
    -    "startup-config.yaml": "[SHA-256]"
    +    "startup-config.yaml": "[SHA-256]"

    This was a dry run. Nothing was changed.
    ----- exit code 0
    "#);
    assert_snapshot!(shown(&sandbox, "upgrade --level 3 --dry-run --json"), @r#"
    ----- stdout
    {
      "adopts": [],
      "approves": [],
      "backups": null,
      "backups_in_home": null,
      "changes": [
        {
          "action": "update",
          "diff": "--- startup-config.yaml\n+++ startup-config.yaml\n@@ -32,0 +32,1 @@\n+  tier2_keyword_scan: true\n",
          "path": "startup-config.yaml"
        },
        {
          "action": "update",
          "diff": "--- .agent/install.json\n+++ .agent/install.json\n@@ -4,1 +4,1 @@\n-  \"level\": 2,\n+  \"level\": 3,\n@@ -12,1 +12,1 @@\n-    \"startup-config.yaml\": \"[SHA-256]\"\n+    \"startup-config.yaml\": \"[SHA-256]\"\n",
          "path": ".agent/install.json"
        }
      ],
      "command": "upgrade",
      "dry_run": true,
      "install": {
        "level": 3,
        "platforms": [
          "claude"
        ],
        "store": "yaml"
      },
      "kept": [],
      "limits": [
        "~/.local/bin is not on your PATH. Hooks work anyway; add it to run `ghost-runtime` by name."
      ],
      "next_steps": [
        "Run `ghost-setup doctor` to check that it all works.",
        "Commit the changes. Each teammate then runs `ghost-setup init` once."
      ],
      "root": "[PROJECT]",
      "unapproved": [],
      "warnings": []
    }
    ----- exit code 0
    "#);
}

#[test]
fn a_move_to_sqlite_and_back() {
    let sandbox = repository().after_init(&["--platform", "claude"]);
    assert_snapshot!(shown(&sandbox, "upgrade --yes --store sqlite"), @r"
    ----- stdout
    In [PROJECT]:
      create  startup-config.before-sqlite.yaml  your YAML config, no longer read
      create  project.db                         all that the YAML store held
      update  startup-config.yaml                names the database
      update  .agent/install.json                what is installed

    Set up at level 2 with the sqlite store, for: Claude Code.
    The files as they were are in .agent/backups/[RUN]/.

    Next
      - Run `ghost-setup doctor` to check that it all works.
      - Commit the changes. Each teammate then runs `ghost-setup init` once.

    Good to know
      - ~/.local/bin is not on your PATH. Hooks work anyway; add it to run `ghost-runtime` by name.
    ----- exit code 0
    ");
    assert_snapshot!(shown(&sandbox, "upgrade --yes --store yaml"), @r"
    ----- stdout
    In [PROJECT]:
      update  startup-config.yaml                the database's rules, checks and settings
      update  .agent/install.json                what is installed
      remove  startup-config.before-sqlite.yaml  is your config again
      keep    project.db                         no longer read

    Set up at level 2 with the yaml store, for: Claude Code.
    The files as they were are in .agent/backups/[RUN]/.

    Next
      - Run `ghost-setup doctor` to check that it all works.
      - Commit the changes. Each teammate then runs `ghost-setup init` once.

    Good to know
      - ~/.local/bin is not on your PATH. Hooks work anyway; add it to run `ghost-runtime` by name.
    ----- exit code 0
    ");
}

#[test]
fn trust_lists_each_kind_of_command() {
    let sandbox = repository().after_init(&["--platform", "codex"]);
    sandbox.write(CONFIG, include_str!("../../fixtures/config/every-key.yaml"));
    sandbox.write("checks/own.yaml", "checks: [{name: licences, command: make licences}]");
    assert_snapshot!(shown(&sandbox, "trust"), @r"
    ----- stdout
    In [PROJECT]:
      create  ~/.local/state/ghost-setup/  approved commands

    This approves these commands, which hooks run outside the agent's sandbox:
      check `builds`: echo built
      check `tidy`: echo tidy
      proof `tests`: echo passed
      generator of rule `today`: echo café
      count `docs.pages`: echo 3
      auto-heal of `docs.pages`: echo healed
      shutdown step `formatted`: echo formatted
      audit check `licences`: make licences

    ----- stderr
    error: there is no terminal to ask in, so nothing was changed. Add `--yes` to go ahead without questions.
    ----- exit code 1
    ");
    assert_snapshot!(shown(&sandbox, "trust --yes"), @r"
    ----- stdout
    In [PROJECT]:
      create  ~/.local/state/ghost-setup/  approved commands

    This approves these commands, which hooks run outside the agent's sandbox:
      check `builds`: echo built
      check `tidy`: echo tidy
      proof `tests`: echo passed
      generator of rule `today`: echo café
      count `docs.pages`: echo 3
      auto-heal of `docs.pages`: echo healed
      shutdown step `formatted`: echo formatted
      audit check `licences`: make licences

    Approved.
    ----- exit code 0
    ");
}
