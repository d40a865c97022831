//! Each command under a failure, a kill and a rival writer, at every one of its writes.

use std::fs;
use std::path::{Path, PathBuf};

use ghost_runtime::agents;

use ghost_runtime::settings::StoreKind;
use ghost_runtime::settings::sqlite::Database;
use ghost_runtime::undo::store::Store;

use super::uninstall::UserData;
use super::*;
use crate::plan::{BACKUPS, Backups};

struct Site {
    folder: tempfile::TempDir,
    project: Project,
    environment: Environment,
}

type Planner = fn(&Site) -> Plan;

struct Scenario {
    name: &'static str,
    prepare: fn() -> Site,
    planner: Planner,
}

/// Folders have no content. A database is shown by what it holds, which has no times in it.
type Snapshot = BTreeMap<PathBuf, (Option<String>, fs::Permissions)>;

impl Site {
    fn with_users_files() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let project = Project::at(&folder.path().join("project"));
        let home = project.root.with_file_name("home");
        fs::create_dir_all(home.join(".local/state/ghost-setup")).unwrap();
        let site = Self { folder, project, environment: Environment::default().with("HOME", home) };
        site.write(".git/HEAD", "");
        site.write(".claude/settings.json", "{\"model\": \"haiku\", \"hooks\": null}");
        site.write(".aider.conf.yml", "read: NOTES.md\n");
        site.write("CLAUDE.md", "# Mine\n");
        site
    }

    fn installed() -> Self {
        let site = Self::with_users_files();
        site.apply(init);
        let state = r#"{"schema_version": "session-intent-ledger.v1"}"#;
        site.write(".tmp/session-intent/.gitignore", "*\n");
        site.write(".tmp/session-intent/claude/one/intent-state.json", state);
        site.write(".tmp/session-intent/claude/one/ledger.lock", "");
        site
    }

    fn with_python_harness() -> Self {
        let site = Self::with_users_files();
        let start = python_hook("on_session_start.py");
        let gate = python_hook("gate_check.py");
        site.write(
            ".claude/settings.json",
            &format!(r#"{{"hooks": {{"SessionStart": {start}, "PreToolUse": {gate}}}}}"#),
        );
        site.write(".claude/hooks/on_session_start.py", "# tier1\n");
        site.write(".claude/hooks/gate_check.py", "# gate\n");
        site.write(
            "startup-config.yaml",
            "gates:\n  block_until_tier1: true\nstop:\n  require_clean_repos: true\n",
        );
        site
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.project.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn existing(&self) -> Existing {
        Existing::read(&self.project).unwrap()
    }

    fn plan(&self, ids: &[&str], level: u8, store: StoreKind, mode: Mode) -> Plan {
        let agents: Vec<_> = ids.iter().map(|id| agents::named(id).unwrap()).collect();
        let choices = Choices::new(&agents, level, store);
        self.existing().plan_project(&choices, mode, Reach::Personal, &self.environment).unwrap()
    }

    /// Returns the number of writes.
    fn apply(&self, planner: Planner) -> usize {
        let mut writes = 0;
        let mut count = |_: &str| {
            writes += 1;
            Ok(())
        };
        planner(self).apply(&self.environment, &mut count).unwrap();
        writes
    }

    /// Calls `stop` before the write with this number, which counts from 0.
    fn apply_until(
        &self,
        planner: Planner,
        write: usize,
        stop: fn() -> Result<()>,
    ) -> Result<Backups> {
        let mut writes = 0..;
        planner(self).apply(&self.environment, &mut |_| {
            if writes.next() == Some(write) { stop() } else { Ok(()) }
        })
    }

    /// The project and the home.
    fn snapshot(&self) -> Snapshot {
        snapshot_of(self.folder.path())
    }

    /// The project without its backups, whose names hold the time.
    fn result(&self) -> Snapshot {
        let mut found = snapshot_of(&self.project.root);
        found.retain(|path, _| !path.starts_with(BACKUPS));
        found
    }
}

fn snapshot_of(root: &Path) -> Snapshot {
    let mut found = Snapshot::new();
    let mut pending = vec![root.to_owned()];
    while let Some(path) = pending.pop() {
        let content = if path.is_dir() {
            pending.extend(fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
            None
        } else if path.extension().is_some_and(|extension| extension == "db") {
            Some(format!("{:?}", Database::read(&path).unwrap().load()))
        } else {
            fs::read_to_string(&path).ok()
        };
        let permissions = fs::metadata(&path).unwrap().permissions();
        found.insert(path.strip_prefix(root).unwrap().to_owned(), (content, permissions));
    }
    found
}

fn python_hook(script: &str) -> String {
    format!(
        r#"[{{"hooks": [{{"type": "command", "command": "python3 .claude/hooks/{script}"}}]}}]"#
    )
}

fn init(site: &Site) -> Plan {
    site.plan(&["claude", "codex", "aider"], 2, StoreKind::Yaml, Mode::Init)
}

fn scenarios() -> [Scenario; 6] {
    [
        Scenario { name: "init", prepare: Site::with_users_files, planner: init },
        Scenario {
            name: "init on SQLite",
            prepare: Site::with_users_files,
            planner: |site| site.plan(&["claude"], 4, StoreKind::Sqlite, Mode::Init),
        },
        Scenario {
            name: "upgrade",
            prepare: Site::installed,
            planner: |site| site.plan(&["gemini"], 4, StoreKind::Sqlite, Mode::Upgrade),
        },
        Scenario {
            name: "Python upgrade",
            prepare: Site::with_python_harness,
            planner: |site| site.plan(&["claude"], 3, StoreKind::Yaml, Mode::Upgrade),
        },
        Scenario {
            name: "uninstall",
            prepare: Site::installed,
            planner: |site| {
                site.existing().plan_uninstall(UserData::Keep, &site.environment).unwrap()
            },
        },
        Scenario { name: "purge", prepare: Site::installed, planner: plan_purge },
    ]
}

/// Unwinding skips the rollback, as a kill does.
fn kill() -> Result<()> {
    std::panic::resume_unwind(Box::new(()))
}

fn full_disk() -> Result<()> {
    Err(Problem::new("the disk is full", "Free some space."))
}

#[test]
fn a_failure_at_any_write_leaves_everything_as_it_was() {
    for Scenario { name, prepare, planner } in scenarios() {
        let site = prepare();
        let before = site.snapshot();
        for write in 0..prepare().apply(planner) {
            let problem = site.apply_until(planner, write, full_disk).unwrap_err();
            assert_eq!(
                problem.to_string(),
                "the disk is full. Nothing was changed. Free some space."
            );
            assert_eq!(site.snapshot(), before, "{name}, write {write}");
        }
    }
}

#[test]
fn after_a_kill_at_any_write_running_again_finishes_the_job() {
    for Scenario { name, prepare, planner } in scenarios() {
        let undisturbed = prepare();
        for write in 0..undisturbed.apply(planner) {
            let site = prepare();
            assert!(std::panic::catch_unwind(|| site.apply_until(planner, write, kill)).is_err());
            site.apply(planner);

            let found = site.result();
            let wanted = undisturbed.result();
            for path in found.keys().chain(wanted.keys()) {
                assert_eq!(found.get(path), wanted.get(path), "{name}, write {write}: {path:?}");
            }
        }
    }
}

#[test]
fn another_writers_change_stops_the_run_and_is_kept() {
    let site = Site::with_users_files();
    let plan = init(&site);
    site.write("CLAUDE.md", "# Mine, and more\n");
    let before = site.snapshot();
    let problem = plan.apply(&site.environment, &mut |_| Ok(())).unwrap_err();
    assert!(problem.to_string().contains("CLAUDE.md: another program changed"), "{problem}");
    assert_eq!(site.snapshot(), before);
}

#[test]
fn what_a_killed_write_had_begun_is_swept_away() {
    let site = Site::with_users_files();
    site.write("rules/.ghost-a1b2c3", "# Core");
    site.write("rules/.ghost-notes", "Someone else's");
    site.apply(init);
    assert!(!site.project.path("rules/.ghost-a1b2c3").exists());
    assert!(site.project.path("rules/.ghost-notes").exists());
}

#[cfg(unix)]
#[test]
fn the_old_runtime_outlasts_a_failure_and_a_copy_that_does_not_run() {
    use ghost_runtime::base::files::Stamp;

    use crate::plan::{Action, Change};

    fn swap(site: &Site) -> Plan {
        let mut plan = init(site);
        let source = site.project.path("new");
        let path = site.project.path("bin/ghost-runtime");
        let replaced = Stamp::of_entry(&path);
        let action = Action::InstallRuntime { source, replaced, needs_backup: false };
        plan.add(Change {
            name: "runtime".into(),
            path,
            purpose: String::new(),
            stage: Stage::Runtime,
            action,
        });
        plan
    }

    let site = Site::with_users_files();
    site.write("bin/ghost-runtime", "old");
    for (new, failing_write, cause) in
        [("echo ghost-runtime 1.0.0", 5, "disk is full"), ("exit 1", 99, "does not run")]
    {
        site.write("new", &format!("#!/bin/sh\n{new}\n"));
        let before = site.snapshot();
        let problem = site.apply_until(swap, failing_write, full_disk).unwrap_err();
        assert!(problem.cause.contains(cause), "{problem}");
        assert_eq!(site.snapshot(), before);
    }
}

/// An install with copies of undo's, and the folder of those.
fn with_copies() -> (Site, PathBuf) {
    let site = Site::installed();
    let store = Store::of(&site.environment, &site.project).unwrap().folder().to_owned();
    fs::create_dir_all(&store).unwrap();
    fs::write(store.join("copy"), "Uncommitted work").unwrap();
    (site, store)
}

fn plan_purge(site: &Site) -> Plan {
    site.existing().plan_uninstall(UserData::Purge, &site.environment).unwrap()
}

#[test]
fn a_purge_that_fails_at_any_write_keeps_the_copies() {
    let (site, store) = with_copies();
    let writes = site.apply(plan_purge);
    assert!(!store.exists());

    let (site, store) = with_copies();
    for write in 0..writes {
        let fail = || Err(Problem::new("the disk is full", "Free some space."));
        site.apply_until(plan_purge, write, fail).unwrap_err();
        assert!(store.join("copy").exists(), "write {write}");
    }
}

#[test]
fn copies_that_cannot_be_removed_are_an_error_once_all_else_is_done() {
    let (site, store) = with_copies();
    let plan = plan_purge(&site);
    fs::remove_dir_all(&store).unwrap();
    fs::write(&store, "Not a folder").unwrap();

    let problem = plan.apply(&site.environment, &mut |_| Ok(())).unwrap_err();
    let place = undo_copies::place(&site.environment, &store);
    assert_eq!(
        problem.next_step,
        format!("All else is done, but copies of your files remain. Delete {place} yourself.")
    );
    assert!(site.existing().record.is_none());
}
