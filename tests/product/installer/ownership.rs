//! What was there before us is neither adopted by mistake nor deleted.

use super::*;
use crate::support::{assert_contains, write_at};

const CLOUD_INIT: &str =
    "#cloud-config\npackages:\n  - nginx\nruncmd:\n  - systemctl start nginx\n";
const OWN_CONFIG: &str = "tiers:\n  tier1:\n    - {name: mine, source: MINE.md}\n";

#[test]
fn init_refuses_another_programs_config() {
    for config in [CLOUD_INIT, "- a list\n", "database: {host: db}\n"] {
        let sandbox = sandbox();
        sandbox.write(CONFIG, config);
        for line in ["init", "init --store sqlite --level 4"] {
            assert_refused(&sandbox, line, "another program's file");
        }
        setup(&sandbox, "uninstall --purge").success();
        assert_eq!(sandbox.read(CONFIG), config);
    }
}

#[test]
fn purge_leaves_a_foreign_config_that_an_earlier_release_adopted() {
    let sandbox = sandbox();
    setup(&sandbox, "init").success();
    sandbox.write(CONFIG, CLOUD_INIT);
    sandbox.edit_json(RECORD, |record| {
        record["files"].as_object_mut().unwrap().remove(CONFIG);
    });
    setup(&sandbox, "uninstall --purge").success();
    assert_eq!(sandbox.read(CONFIG), CLOUD_INIT);
}

#[test]
fn purge_leaves_the_config_that_the_user_wrote_before_init() {
    let moved = "startup-config.before-sqlite.yaml";
    for (between, name) in
        [("upgrade", CONFIG), ("uninstall", CONFIG), ("upgrade --store sqlite", moved)]
    {
        let sandbox = sandbox();
        sandbox.write(CONFIG, OWN_CONFIG).write("MINE.md", "Mine");
        for line in ["init", between, "uninstall --purge"] {
            setup(&sandbox, line).success();
        }
        let left = [("MINE.md", "Mine"), (name, OWN_CONFIG)];
        assert_eq!(snapshot(&sandbox), left.map(|(name, text)| (name.into(), text.into())).into());
    }
}

#[test]
fn purge_leaves_a_database_that_was_there_or_that_holds_the_users_own_tables() {
    let earlier = sandbox();
    setup(&earlier, "init --store sqlite").success();
    let copied = sandbox();
    let by_hand = sandbox();
    copied.write("project.db", fs::read(earlier.path("project.db")).unwrap());
    execute(&by_hand, "CREATE TABLE system_facts (fact_key TEXT PRIMARY KEY, fact_value TEXT)");
    execute(&earlier, "CREATE TABLE orders (id INTEGER)");
    for sandbox in [&copied, &by_hand] {
        setup(sandbox, "init --store sqlite").success();
    }
    // Without its record, the database itself has to show whose it is.
    fs::remove_file(by_hand.path(RECORD)).unwrap();
    for sandbox in [&earlier, &copied, &by_hand] {
        setup(sandbox, "uninstall --purge").success();
        assert_eq!(Vec::from_iter(snapshot(sandbox).keys()), ["project.db"]);
    }
}

#[test]
fn purge_leaves_what_was_copied_from_another_project() {
    let yaml = sandbox();
    let sqlite = sandbox();
    setup(&yaml, "init --platform claude --level 4").success();
    setup(&sqlite, "init --platform claude --store sqlite").success();
    let yaml_files = [CONFIG, "rules/core-rules.md", "backlog.json"];
    for (source, names, lines) in [
        (&yaml, &yaml_files[..], &[][..]),
        (&yaml, &yaml_files, &["init"]),
        (&yaml, &yaml_files, &["init", "uninstall"]),
        (&yaml, &yaml_files, &["init", "uninstall", "init"]),
        (&sqlite, &[CONFIG, "project.db"], &[]),
        (&sqlite, &[CONFIG, "project.db"], &["init", "uninstall"]),
        (&sqlite, &["project.db"], &["init", "upgrade --store sqlite"]),
    ] {
        let sandbox = sandbox();
        for name in names {
            sandbox.write(name, fs::read(source.path(name)).unwrap());
        }
        for line in lines.iter().chain(&["uninstall --purge"]) {
            setup(&sandbox, line).success();
        }
        assert!(names.iter().all(|name| sandbox.path(name).exists()), "{names:?}, {lines:?}");
    }
}

#[test]
fn purge_takes_all_that_began_with_us_however_often_it_was_installed() {
    for init in ["init", "init --store sqlite"] {
        let sandbox = sandbox();
        for line in [init, "uninstall", init, "uninstall", "uninstall --purge"] {
            setup(&sandbox, line).success();
        }
        assert_eq!(snapshot(&sandbox), [].into(), "{init}");
    }
}

#[test]
fn a_hard_link_to_a_file_of_ours_is_removed_under_each_name() {
    let sandbox = sandbox();
    setup(&sandbox, "init --platform claude,codex --level 4").success();
    let skills: Vec<_> =
        snapshot(&sandbox).into_keys().filter(|name| name.ends_with("SKILL.md")).collect();
    let first = &skills[0];
    let twin = skills[0].replacen(".agents", ".claude", 1);
    assert_ne!(*first, twin);
    fs::remove_file(sandbox.path(&twin)).unwrap();
    fs::hard_link(sandbox.path(first), sandbox.path(&twin)).unwrap();
    setup(&sandbox, "uninstall --purge").success();
    assert_eq!(snapshot(&sandbox), [].into());
}

#[test]
fn purge_leaves_other_peoples_files_and_ledgers_in_our_folders() {
    for is_ignored in [false, true] {
        let sandbox = sandbox();
        let ledger = r#"{"schema_version": "session-intent-ledger.v1", "current_goal": "older"}"#;
        let pointer = r#"{"schema_version": "session-intent-current.v1", "session_id": "old"}"#;
        sandbox
            .write(".tmp/session-intent/codex/old/intent-state.json", ledger)
            .write(".tmp/session-intent/codex/current-session.json", pointer)
            .write(".tmp/session-intent/claude/notes.md", "mine")
            .write(".agent/backups/claude/settings.json", "mine")
            .write("CLAUDE.md", "mine");
        if is_ignored {
            sandbox
                .write(".tmp/session-intent/.gitignore", "*\n")
                .write(".agent/backups/.gitignore", "*\n");
        }
        let before = snapshot(&sandbox);
        setup(&sandbox, "init --platform claude").success();
        sandbox.runtime(&["start", "--platform", "claude"]).success();
        assert_contains(
            &setup(&sandbox, "uninstall --purge").success().stdout,
            "not ours to delete",
        );
        assert_eq!(snapshot(&sandbox), before);
    }
}

#[test]
fn another_program_in_the_runtimes_place_is_backed_up_and_outlasts_a_purge() {
    let sandbox = Sandbox::new();
    write_at(&sandbox.runtime_path(), "someone else's tool");
    setup(&sandbox, "init").success();
    setup(&sandbox, "uninstall --purge").success();
    assert_eq!(snapshot(&sandbox), [].into());
    assert_eq!(kept_in_home(&sandbox), ["someone else's tool"]);
}

#[test]
fn a_hard_link_stays_one_file_from_init_to_uninstall() {
    let sandbox = sandbox();
    sandbox.write("CLAUDE.md", "# Ours\n");
    fs::hard_link(sandbox.path("CLAUDE.md"), sandbox.path("AGENTS.md")).unwrap();
    setup(&sandbox, "init --platform claude --level 4").success();
    assert_contains(&sandbox.read("AGENTS.md"), "ghost-setup:begin");
    setup(&sandbox, "upgrade --platform claude,codex").success();
    assert_eq!(sandbox.read("CLAUDE.md").matches("ghost-setup:begin").count(), 1);

    fs::hard_link(sandbox.path("backlog.json"), sandbox.path("tasks.json")).unwrap();
    sandbox.runtime(&["backlog", "add", "in both"]).success();
    assert_contains(&sandbox.read("tasks.json"), "in both");

    setup(&sandbox, "uninstall").success();
    assert_eq!(sandbox.read("AGENTS.md"), "# Ours\n");
    sandbox.write("AGENTS.md", "still one file");
    assert_eq!(sandbox.read("CLAUDE.md"), "still one file");
}

#[cfg(unix)]
mod on_unix {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};

    use super::*;

    #[test]
    fn purge_does_not_delete_through_a_link() {
        let sandbox = sandbox();
        setup(&sandbox, "init").success();
        sandbox.write("docs/RULES.md", "Older than the install");
        fs::remove_file(sandbox.path("rules/core-rules.md")).unwrap();
        symlink("../docs/RULES.md", sandbox.path("rules/core-rules.md")).unwrap();
        setup(&sandbox, "uninstall --purge").success();
        assert_eq!(sandbox.read("docs/RULES.md"), "Older than the install");
    }

    #[test]
    fn purge_leaves_sessions_behind_a_linked_folder() {
        let other = sandbox();
        let sandbox = sandbox();
        for each in [&sandbox, &other] {
            setup(each, "init --platform claude").success();
        }
        other.runtime(&["start", "--platform", "claude"]).success();
        symlink(other.path(".tmp"), sandbox.path(".tmp")).unwrap();
        let before = snapshot(&other);
        setup(&sandbox, "uninstall --purge").success();
        assert_eq!(snapshot(&other), before);
    }

    /// An earlier `sudo` leaves such files. Only root can set this up, so others just uninstall.
    #[test]
    fn roots_files_in_a_users_folders_do_not_lock_the_user_out() {
        use std::os::unix::process::CommandExt;

        let sandbox = sandbox();
        sandbox.write("CLAUDE.md", "# Ours\n");
        setup(&sandbox, "init --platform claude").success();
        // The user may not be able to reach the build folder.
        let program = sandbox.home.join("ghost-setup");
        fs::copy(sandbox.runtime_path(), &program).unwrap();
        let mut uninstall = sandbox.command(program);
        let top = sandbox.home.parent().unwrap();
        if chown(top, Some(4321), None).is_ok() {
            for file in files_under(top) {
                let folders = file.ancestors().skip(1).take_while(|part| *part != top);
                for folder in folders {
                    chown(folder, Some(4321), None).unwrap();
                }
            }
            uninstall.uid(4321);
        }
        crate::support::run(uninstall.args(["uninstall", "--yes"]), "").success();
        assert_eq!(sandbox.read("CLAUDE.md"), "# Ours\n");
        assert!(!sandbox.path(RECORD).exists());
    }

    /// Only root can give files away. Anyone else runs this on their own files, and tests the modes.
    #[test]
    fn what_root_writes_in_a_users_project_stays_the_users() {
        for store in ["yaml", "sqlite"] {
            let sandbox = sandbox();
            sandbox.write("CLAUDE.md", "# Ours\n").write(CLAUDE_SETTINGS, "{}");
            for name in ["", ".claude", "CLAUDE.md", CLAUDE_SETTINGS] {
                let _ = chown(sandbox.path(name), Some(4321), Some(8765));
            }
            let metadata = |path: &Path| fs::metadata(path).unwrap();
            let owner = |path: &Path| (metadata(path).uid(), metadata(path).gid());
            let make_private = |name| {
                fs::set_permissions(sandbox.path(name), PermissionsExt::from_mode(0o600)).unwrap();
            };
            make_private(CLAUDE_SETTINGS);
            setup(&sandbox, &format!("init --platform claude --level 4 --store {store}")).success();
            let backlog = if store == "yaml" { "backlog.json" } else { "project.db" };
            make_private(backlog);
            let _ = chown(sandbox.path("CLAUDE.md"), Some(1111), Some(2222));
            let others = owner(&sandbox.path("CLAUDE.md"));
            for line in ["backlog add task", "start", "ledger --goal mine", "verify"] {
                sandbox.runtime(&Vec::from_iter(line.split(' '))).success();
            }
            setup(&sandbox, "upgrade --level 4").success();
            for name in [CLAUDE_SETTINGS, backlog] {
                assert_eq!(metadata(&sandbox.path(name)).mode() & 0o777, 0o600, "{name}");
            }
            for file in
                files_under(&sandbox.project).iter().filter(|file| !file.ends_with("CLAUDE.md"))
            {
                for part in file.ancestors().take_while(|part| *part != sandbox.project) {
                    assert_eq!(owner(part), owner(&sandbox.project), "{part:?}");
                }
            }
            setup(&sandbox, "uninstall").success();
            assert_eq!(owner(&sandbox.path("CLAUDE.md")), others);
        }
    }
}
