//! `--subfolders`: the user's own files, and where their entries act.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use serde_json::json;

use super::*;
use crate::doctor::Report;
use crate::support::{assert_contains, digests_under, expect_warnings, write_at};

const INIT: &str = "init --platform claude,codex,gemini,qwen,pi --no-deliver-rules --subfolders";
const LOCAL: &str = ".claude/settings.local.json";
const GEMINI: &str = ".gemini/settings.json";
const PI: &str = ".pi/agent/extensions/ghost-setup.js";
const USERS_OWN: &str =
    "// Mine\r\n{\r\n\t\"hooks\": {\"BeforeTool\": [ ]},\r\n\t\"key\": \"é\"\r\n}";

fn repository() -> Sandbox {
    let sandbox = Sandbox::repository().with_linked_runtime();
    sandbox.write("sub/keep", "").commit_all();
    sandbox
}

/// With git on `PATH`.
fn setup(sandbox: &Sandbox, line: &str) -> Ran {
    sandbox.setup(&Vec::from_iter(line.split(' ').chain(["--yes"])))
}

fn clone_of(sandbox: &Sandbox, name: &str) -> PathBuf {
    sandbox.commit_all();
    sandbox.git(&["clone", "-q", ".", name]).success();
    sandbox.project.join(name)
}

/// Whether the entry in the user's settings refuses a command to a Gemini that was launched in `folder`.
fn is_gated_in(sandbox: &Sandbox, folder: &Path) -> bool {
    let settings = ghost_runtime::agents::common::health::read_settings(&sandbox.home.join(GEMINI));
    let stored = settings["hooks"]["BeforeTool"][0]["hooks"][0]["command"].as_str().unwrap();
    let mut shell = sandbox.command("/bin/sh");
    shell.args(["-c", stored]).current_dir(folder).env("GEMINI_PROJECT_DIR", folder);
    let call = json!({"session_id": fastrand::u64(..).to_string(), "tool_name": "run_shell_command", "tool_input": {"command": "make"}});
    let reply = run(&mut shell, call.to_string()).success().stdout;
    assert!(reply.is_empty() || reply.contains("\"deny\""), "{reply}");
    !reply.is_empty()
}

#[test]
fn each_personal_file_is_backed_up_spliced_and_restored() {
    let sandbox = repository();
    write_at(&sandbox.home.join(GEMINI), USERS_OWN);
    fs::set_permissions(sandbox.home.join(GEMINI), fs::Permissions::from_mode(0o600)).unwrap();
    sandbox.write(LOCAL, "{ \"permissions\": { \"allow\": [\"Bash(ls)\"] } }\n");
    let before = digests_under(&sandbox.base);

    setup(&sandbox, &format!("{INIT} --dry-run")).success();
    assert_eq!(digests_under(&sandbox.base), before);
    let report = setup(&sandbox, &format!("{INIT} --json")).success().json();
    let backups = Path::new(report["backups_in_home"].as_str().unwrap());
    assert!(backups.starts_with(sandbox.home.join(HOME_BACKUPS)));
    assert_eq!(fs::read_to_string(backups.join("home").join(GEMINI)).unwrap(), USERS_OWN);
    assert!(!snapshot(&sandbox).values().any(|text| text.contains("// Mine")));
    assert_eq!(
        fs::metadata(sandbox.home.join(GEMINI)).unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert_eq!(
        sandbox.read_json(LOCAL)["permissions"]["additionalDirectories"],
        json!([sandbox.project])
    );
    sandbox.git(&["check-ignore", "-q", LOCAL]).success();
    assert!(sandbox.home.join(PI).is_file() && sandbox.home.join(".qwen/settings.json").is_file());
    for line in [INIT, "init", "upgrade"] {
        assert_contains(&setup(&sandbox, line).success().stdout, "Nothing to change.");
    }

    setup(&sandbox, "uninstall --purge").success();
    assert_eq!(kept_in_home(&sandbox), [USERS_OWN]);
    fs::remove_dir_all(sandbox.home.join(HOME_BACKUPS)).unwrap();
    assert_eq!(digests_under(&sandbox.base), before);
}

#[test]
fn backups_of_outside_files_that_an_earlier_release_left_move_to_the_home() {
    const RUN: &str = ".agent/backups/2026-01-31T090000Z";
    for line in ["upgrade", "init", "doctor --fix", "uninstall"] {
        let sandbox = repository();
        write_at(&sandbox.base.join("notes.md"), "");
        sandbox.script("ln -s ../notes.md CLAUDE.md");
        setup(&sandbox, "init --platform claude --no-adopt").success();
        let outside = ["home/.gemini/settings.json", "mnt/gone/qwen/settings.json", "CLAUDE.md"];
        for name in outside {
            sandbox.write(&format!("{RUN}/{name}"), "private token");
        }
        for name in [CLAUDE_SETTINGS, "tests/consistency_check.py"] {
            sandbox.write(&format!("{RUN}/{name}"), "the project's");
        }
        let said = setup(&sandbox, line).success().stdout;
        assert_contains(&said, "~/.local/state/ghost-setup/backups/");
        let left =
            Vec::from_iter(files_under(&sandbox.path(RUN)).iter().flat_map(fs::read_to_string));
        assert_eq!(left, ["the project's"; 2], "{line}");
        assert_eq!(
            kept_in_home(&sandbox).iter().filter(|text| *text == "private token").count(),
            3
        );
    }
}

#[test]
fn it_changes_nothing_that_is_committed_and_can_be_undone_alone() {
    let sandbox = repository();
    assert_contains(
        &setup(&sandbox, "init --platform claude,gemini,pi --no-subfolders").success().stdout,
        "init --subfolders",
    );
    sandbox.commit_all();
    let before = (digests_under(&sandbox.home), sandbox.read(".git/info/exclude"));
    let said = setup(&sandbox, "init --subfolders").success().stdout;
    assert!(!said.contains("Commit the changes") && !said.contains("No hooks run"), "{said}");
    assert_eq!(sandbox.git(&["status", "--porcelain"]).stdout, "");

    setup(&sandbox, "upgrade --platform claude,gemini").success();
    assert!(!sandbox.home.join(PI).exists() && sandbox.home.join(GEMINI).exists());
    setup(&sandbox, "upgrade --no-subfolders").success();
    fs::remove_dir_all(sandbox.home.join(HOME_BACKUPS)).unwrap();
    assert_eq!((digests_under(&sandbox.home), sandbox.read(".git/info/exclude")), before);
    assert!(!sandbox.path(LOCAL).exists());
}

#[test]
fn an_entry_acts_only_below_the_root_of_the_checkout_that_asked() {
    let sandbox = repository();
    setup(&sandbox, INIT).success();
    assert!(is_gated_in(&sandbox, &sandbox.path("sub")));
    // At the root, and where a link leads to the root's settings, the project's own entries are loaded.
    assert!(!is_gated_in(&sandbox, &sandbox.project));
    sandbox.script("mkdir linked && ln -s ../.gemini linked/.gemini");
    assert!(!is_gated_in(&sandbox, &sandbox.path("linked")));

    let beside = clone_of(&sandbox, "../beside");
    let inside = clone_of(&sandbox, "sub/inside");
    sandbox.git(&["worktree", "add", "-q", "../tree"]).success();
    for other in [beside, inside, sandbox.base.join("tree")] {
        assert!(!is_gated_in(&sandbox, &other.join("sub")) && !other.join(".tmp").exists());
    }
    assert!(!is_gated_in(&sandbox, &sandbox.home));
    sandbox.script("git init -q bare && cp -r . ../copy");
    assert!(
        !is_gated_in(&sandbox, &sandbox.path("bare"))
            && !is_gated_in(&sandbox, &sandbox.base.join("copy/sub"))
    );

    // Another clone takes the place of the one that asked.
    fs::remove_dir_all(&sandbox.project).unwrap();
    fs::rename(sandbox.base.join("beside"), &sandbox.project).unwrap();
    assert!(!is_gated_in(&sandbox, &sandbox.path("sub")));
    assert_contains(&setup(&sandbox, "doctor --dir sub").stdout, "init --subfolders");
}

#[test]
fn the_users_settings_are_restored_when_the_last_checkout_leaves() {
    let sandbox = repository();
    write_at(&sandbox.home.join(GEMINI), USERS_OWN);
    setup(&sandbox, "init --platform gemini --subfolders").success();
    let [second, deleted] = ["../second", "../deleted"].map(|name| {
        let clone = clone_of(&sandbox, name);
        setup(&sandbox, &format!("init --subfolders --dir {name}")).success();
        clone
    });
    fs::remove_dir_all(deleted).unwrap();

    setup(&sandbox, "uninstall").success();
    assert!(is_gated_in(&sandbox, &second.join("sub")));
    setup(&sandbox, "uninstall --dir ../second").success();
    assert_eq!(fs::read_to_string(sandbox.home.join(GEMINI)).unwrap(), USERS_OWN);
    fs::remove_dir_all(sandbox.home.join(HOME_BACKUPS)).unwrap();
    assert_eq!(files_under(&sandbox.home.join(".local/state")), [] as [PathBuf; 0]);
}

#[test]
fn what_the_user_adds_later_survives_and_stays_out_of_git() {
    let sandbox = repository();
    setup(&sandbox, "init --platform claude,pi --subfolders").success();
    sandbox.edit_json(LOCAL, |settings| settings["model"] = "mine".into());
    write_at(&sandbox.home.join(PI), "// Mine now\n");
    setup(&sandbox, "uninstall --purge").success();
    assert_eq!(sandbox.read_json(LOCAL), json!({"model": "mine"}));
    assert_eq!(sandbox.git(&["status", "--porcelain"]).stdout, "");
    assert!(sandbox.home.join(PI).exists());
}

#[test]
fn a_file_that_cannot_take_the_entries_is_named_and_left_alone() {
    let sandbox = repository();
    for (file, text, wanted) in [
        (GEMINI, "{\"a\": 1,}", "trailing comma"),
        (".local/state/ghost-setup/subfolders.json", "{", "this file is damaged"),
    ] {
        write_at(&sandbox.home.join(file), text);
        let before = digests_under(&sandbox.base);
        let said = setup(&sandbox, INIT).exits(1).stderr;
        assert!(said.contains(file) && said.contains(wanted), "{said}");
        assert_eq!(digests_under(&sandbox.base), before);
        let _warning = expect_warnings(&[wanted]);
        assert_contains(
            &setup(&sandbox, "init --platform gemini --dry-run").success().stderr,
            wanted,
        );
        fs::remove_file(sandbox.home.join(file)).unwrap();
    }
    let _warnings =
        expect_warnings(&["Claude Code gets no hooks when you start it in a subfolder"]);
    sandbox.write(LOCAL, "{}").commit_all();
    setup(&sandbox, INIT).success();
    assert_eq!(sandbox.read(LOCAL), "{}");
}

#[test]
fn doctor_names_the_flag_and_then_checks_and_mends_its_wiring() {
    let sandbox = repository();
    let doctor =
        |more: &str| Report::of(&setup(&sandbox, &format!("doctor --json --dir sub{more}")));
    let assert_all = |report: Report, status, words| {
        for agent in ["claude", "gemini", "qwen", "pi"] {
            report.has(&format!("{agent}.folder"), status, words);
        }
    };
    setup(&sandbox, &INIT.replace("--subfolders", "--no-subfolders")).success();
    assert_all(doctor(""), "warn", "ghost-setup init --subfolders");
    setup(&sandbox, INIT).success();
    assert_all(doctor(""), "ok", "in subfolders too");
    doctor("").lacks("claude.copies").lacks("gemini.copies");

    sandbox.write(LOCAL, "{}");
    for file in [GEMINI, ".qwen/settings.json", PI] {
        write_at(&sandbox.home.join(file), "{}");
    }
    assert_all(doctor(""), "fail", "were altered");
    assert_all(doctor(" --fix"), "ok", "in subfolders too");
}

#[test]
fn a_checkout_that_is_moved_stays_gated_and_can_still_be_restored() {
    let mut sandbox = repository();
    let own = "{\"permissions\": {\"allow\": [\"Bash(~/.local/bin/ghost-runtime ledger *)\"]}}";
    sandbox.write(LOCAL, own);
    let before = (digests_under(&sandbox.home), sandbox.read(".git/info/exclude"));
    setup(&sandbox, INIT).success();
    for (name, is_mended) in [("moved", true), ("moved again", false)] {
        fs::rename(&sandbox.project, sandbox.base.join(name)).unwrap();
        sandbox.project = sandbox.base.join(name);
        assert!(is_gated_in(&sandbox, &sandbox.path("sub")));
        Report::of(&setup(&sandbox, "doctor --json")).has("claude.folder", "fail", "--fix");
        if is_mended {
            setup(&sandbox, "doctor --fix").success();
            assert_eq!(
                sandbox.read_json(LOCAL)["permissions"]["additionalDirectories"],
                json!([sandbox.project])
            );
        }
    }
    setup(&sandbox, "uninstall").success();
    assert_eq!(sandbox.read(LOCAL), own);
    // Only backups, and Codex's approvals, which go by the first path, are left.
    fs::remove_dir_all(sandbox.home.join(HOME_BACKUPS)).unwrap();
    let mut home = digests_under(&sandbox.home);
    home.retain(|file, _| file.file_stem().unwrap().len() != 64);
    assert_eq!((home, sandbox.read(".git/info/exclude")), before);
}

#[test]
fn a_worktree_that_leaves_takes_nothing_from_the_main_checkout() {
    let link = "ln -s \"$PWD/.claude/settings.local.json\" ../tree/.claude/";
    for (prepare, is_deleted) in [
        ("true", false),
        ("true", true),
        ("echo {} > ../tree/.claude/settings.local.json", false),
        (link, false),
    ] {
        let sandbox = repository();
        let exclude = sandbox.read(".git/info/exclude");
        setup(&sandbox, "init --platform claude --subfolders").success();
        sandbox.commit_all();
        let local = sandbox.read(LOCAL);
        sandbox.script(&format!("git worktree add -q ../tree && {prepare}"));
        setup(&sandbox, "init --subfolders --dir ../tree").success();
        if is_deleted {
            sandbox.git(&["worktree", "remove", "--force", "../tree"]).success();
        } else {
            setup(&sandbox, "upgrade --no-subfolders --dir ../tree").success();
            assert_eq!(
                (sandbox.read(LOCAL), sandbox.git(&["status", "--porcelain"]).stdout),
                (local, "".into())
            );
        }
        setup(&sandbox, "uninstall").success();
        assert_eq!(
            (sandbox.path(LOCAL).exists(), sandbox.read(".git/info/exclude")),
            (false, exclude),
            "{prepare}"
        );
    }
}

#[test]
fn settings_that_a_variable_moved_are_remembered_without_it() {
    let sandbox = repository();
    let init = "init --platform gemini --subfolders";
    let moved = sandbox.base.join("moved");
    write_at(&moved.join(GEMINI), USERS_OWN);
    setup_with(&sandbox, init, &[("GEMINI_CLI_HOME", &moved)]).success();
    assert_contains(&setup(&sandbox, "upgrade").success().stdout, "Nothing to change.");
    Report::of(&setup(&sandbox, "doctor --json")).has("gemini.folder", "ok", "");
    setup(&sandbox, "uninstall --purge").success();
    assert_eq!(fs::read_to_string(moved.join(GEMINI)).unwrap(), USERS_OWN);
    assert!(!sandbox.home.join(GEMINI).exists() && !sandbox.path(".agent").exists());
}

#[test]
fn a_repository_of_dotfiles_is_not_the_projects_and_a_users_own_extension_stays() {
    let _warnings = expect_warnings(&["takes a git repository", "is a file of your own"]);
    let mut sandbox = sandbox();
    sandbox.script("git init -q ~ && mkdir -p ~/shop/sub");
    sandbox.project = sandbox.home.join("shop");
    write_at(&sandbox.home.join(PI), "// Mine\n");
    let before = [".git", ".claude", ".pi"].map(|folder| digests_under(&sandbox.home.join(folder)));
    setup(&sandbox, "init --platform claude,gemini,pi --subfolders").success();
    assert_eq!(
        [".git", ".claude", ".pi"].map(|folder| digests_under(&sandbox.home.join(folder))),
        before
    );
    assert!(is_gated_in(&sandbox, &sandbox.path("sub")));

    // Outside git too, another project in the same place gains nothing.
    sandbox.script("rm -r .agent .gemini");
    setup(&sandbox, "init --platform gemini").success();
    assert!(!is_gated_in(&sandbox, &sandbox.path("sub")));
    setup(&sandbox, "upgrade --no-subfolders").success();
    assert!(!sandbox.home.join(GEMINI).exists());
}
