//! `uninstall --purge` loses nothing that the user wrote.

use super::*;
use crate::support::{assert_contains, write_at};

#[test]
fn what_the_user_wrote_moves_to_the_home_and_the_place_is_named() {
    for lines in [&["uninstall --purge"][..], &["uninstall", "uninstall --purge"]] {
        let sandbox = sandbox();
        setup(&sandbox, "init --level 4").success();
        for name in ["rules/core-rules.md", "checks/audit-checks.yaml", CONFIG] {
            sandbox.write(name, sandbox.read(name) + &format!("# Mine in {name}\n"));
        }
        run_lines(&sandbox, "backlog add 'My task'\nledger --goal 'My goal'");
        sandbox.write(".agent/backups/2026-01-31T090000Z/CLAUDE.md", "My first notes");
        let skill = ".claude/skills/jailbreak-detector/SKILL.md";
        sandbox.write(skill, "My skill");
        let mut said = String::new();
        for line in lines {
            said = setup(&sandbox, line).success().stdout;
        }
        assert_contains(&said, "are in ~/.local/state/ghost-setup/backups/");

        let everything = [kept_in_home(&sandbox), snapshot(&sandbox).into_values().collect()];
        for wanted in [
            "Mine in rules/core-rules.md",
            "Mine in checks/audit-checks.yaml",
            "Mine in startup-config.yaml",
            "My task",
            "My goal",
            "My first notes",
            "My skill",
        ] {
            assert_contains(&everything.concat().concat(), wanted);
        }
        if lines.len() == 1 {
            assert_eq!(Vec::from_iter(snapshot(&sandbox).into_keys()), [skill]);
        }
    }
}

#[test]
fn a_database_moves_whole_and_private() {
    let sandbox = sandbox();
    setup(&sandbox, "init --store sqlite").success();
    run_lines(&sandbox, "rule add mine --text Mine.");
    let database = fs::read(sandbox.path("project.db")).unwrap();
    let report = setup(&sandbox, "uninstall --purge --json").success().json();
    let folder = Path::new(report["backups_in_home"].as_str().unwrap());
    assert_eq!(files_under(folder), [folder.join("project.db")]);
    assert!(fs::read(folder.join("project.db")).unwrap() == database);
    assert_eq!(snapshot(&sandbox), [].into());
    #[cfg(unix)]
    for (path, mode) in [(folder.to_owned(), 0o700), (folder.join("project.db"), 0o600)] {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, mode);
    }
}

#[test]
fn a_database_that_a_move_left_goes_too_also_after_an_uninstall() {
    let sandbox = sandbox();
    for line in ["init --store sqlite", "upgrade --store yaml", "uninstall", "uninstall --purge"] {
        setup(&sandbox, line).success();
    }
    assert_eq!(snapshot(&sandbox), [].into());
    assert!(kept_in_home(&sandbox).iter().any(|text| text.starts_with("SQLite format")));
}

#[test]
fn an_untouched_install_leaves_nothing_in_the_home() {
    let sandbox = sandbox();
    sandbox.write(CLAUDE_SETTINGS, "{}").write(".gitignore", "dist");
    setup(&sandbox, "init --no-adopt").success();
    setup(&sandbox, "uninstall --purge").success();
    assert!(!sandbox.home.join(".local/state").exists());
}

#[test]
fn what_cannot_be_kept_is_not_deleted() {
    let sandbox = sandbox();
    setup(&sandbox, "init").success();
    sandbox.write("rules/core-rules.md", "Mine");
    let before = snapshot(&sandbox);
    let no_home = [("HOME", Path::new("")), ("USERPROFILE", Path::new(""))];
    assert_contains(
        &setup_with(&sandbox, "uninstall --purge", &no_home).exits(1).stderr,
        "Set HOME",
    );
    assert_eq!(snapshot(&sandbox), before);
    write_at(&sandbox.home.join(HOME_BACKUPS), "a file in the folder's place");
    assert_refused(&sandbox, "uninstall --purge", "Nothing was changed");
}

#[test]
fn a_database_with_writes_in_its_log_stays() {
    let sandbox = sandbox();
    setup(&sandbox, "init --store sqlite").success();
    let writer = rusqlite::Connection::open(sandbox.path("project.db")).unwrap();
    writer.pragma_update(None, "journal_mode", "WAL").unwrap();
    writer.execute_batch("INSERT INTO backlog (item) VALUES ('Only in the log')").unwrap();
    let said = setup(&sandbox, "uninstall --purge").success().stdout;
    assert_contains(&said, "open in another program");
    assert!(sandbox.path("project.db").exists());
}
