//! Fails each write in turn, as a full disk would, and stops at each, as a kill would.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::rc::Rc;
use std::{fs, io};

use super::restore::{self, Restorer};
use super::store::Store;
use super::store::writes::INJECTED;
use super::*;
use crate::base::environment::Environment;
use crate::base::files::{self, Walk};
use crate::project::Project;
use crate::protocol::call::{Call, Site};
use crate::protocol::capabilities::Capabilities;
use crate::protocol::event::{Action, ToolCall};
use crate::protocol::verdict::Verdict;
use crate::session::journal::Remedy;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Fault {
    FailsOnce,
    FailsFromThenOn,
    Kills,
}

const FAULTS: [Fault; 3] = [Fault::FailsOnce, Fault::FailsFromThenOn, Fault::Kills];
const OLDER: [&str; 3] = ["a.txt", "deep/b.txt", "deep/er/c.txt"];

/// A project outside git, in which every file is older work.
struct Scene {
    environment: Environment,
    project: Project,
    session: Session,
    _folder: tempfile::TempDir,
}

impl Scene {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let base = files::canonical(folder.path());
        let project = Project { root: base.join("project") };
        let environment = Environment { working_dir: project.root.clone(), variables: Vec::new() }
            .with("HOME", base.join("home"));
        let scene = Self {
            environment,
            project,
            session: Session::new(&base.join("state"), "custom", "s"),
            _folder: folder,
        };
        for name in OLDER {
            scene.write(name, &format!("the work in {name}"));
        }
        scene
    }

    fn write(&self, name: &str, content: &str) {
        let path = self.project.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn files(&self) -> BTreeMap<PathBuf, String> {
        let paths = Walk::below(&self.project.root).paths().into_iter();
        paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
    }

    fn in_context<T>(&self, work: impl FnOnce(&UndoContext<'_>) -> T) -> T {
        let worktree = Worktree::new(&self.environment, &self.project);
        work(&UndoContext { worktree: &worktree, session: &self.session, is_guarded: &|_| false })
    }

    /// As the hook before a call does.
    fn before(&self, command: &str) -> Verdict {
        let mut verdict = Verdict::default();
        let tool = ToolCall::new("Bash", Action::Shell(command));
        let site = Site {
            environment: &self.environment,
            project: &self.project,
            folder: self.project.root.clone(),
        };
        let targets =
            Targets::of(&Call::new(site, &tool, &Capabilities::USUAL), &Capabilities::USUAL);
        self.in_context(|context| {
            if !is_running(&self.environment, &self.project, &self.session) {
                begin(context, Lateness::InTime, &mut verdict);
            }
            judge(context, targets, None, Hold::Deny, &mut verdict);
        });
        verdict
    }

    fn destroy(&self) {
        fs::remove_dir_all(self.project.path("deep")).unwrap();
        self.write("a.txt", "ruined");
        self.write("new/made.txt", "made");
    }

    fn stop(&self) -> Option<Settled> {
        let settled = self.in_context(|context| settle(context, Moment::Stop));
        finish(&self.environment, &self.project, &self.session);
        settled
    }

    fn store(&self) -> Store {
        Store::of(&self.environment, &self.project).unwrap()
    }

    /// Returns whether it says that all came back.
    fn undo(&self, id: Option<&str>) -> bool {
        let worktree = Worktree::new(&self.environment, &self.project);
        let restorer =
            Restorer { store: &self.store(), worktree: &worktree, is_guarded: &|_| false };
        let Some(choice) = restorer.choose(id, &[]).unwrap() else { return false };
        let mut plan = restorer.plan(&choice).unwrap();
        restorer.apply(&mut plan);
        plan.skipped.is_empty()
    }

    fn has_copy_of(&self, content: &str) -> bool {
        self.store().read_copy(&crate::base::text::sha256_hex(content), &mut io::sink()).is_ok()
    }
}

/// Calls `attempt` with a fault at each write in turn, until there is no write left to have one.
fn at_each_write(least_writes: usize, attempt: impl Fn(&Injection)) {
    for fault in FAULTS {
        for position in 0.. {
            println!("{fault:?} at write {position}");
            let injection = Injection { fault, position, writes: Rc::default() };
            attempt(&injection);
            if injection.writes.get() <= position {
                assert!(position >= least_writes, "only {position} writes");
                break;
            }
        }
    }
}

struct Injection {
    fault: Fault,
    position: usize,
    writes: Rc<Cell<usize>>,
}

impl Injection {
    /// `None` if `work` was killed.
    fn during<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let Self { fault, position, .. } = *self;
        let writes = Rc::clone(&self.writes);
        let _ = INJECTED.replace(Box::new(move || {
            let number = writes.replace(writes.get() + 1);
            match fault {
                Fault::Kills if number == position => resume_unwind(Box::new(())),
                Fault::FailsOnce if number == position => Err(io::ErrorKind::StorageFull.into()),
                Fault::FailsFromThenOn if number >= position => {
                    Err(io::ErrorKind::StorageFull.into())
                }
                _ => Ok(()),
            }
        }));
        let result = catch_unwind(AssertUnwindSafe(work));
        let _ = INJECTED.replace(Box::new(|| Ok(())));
        assert!(result.is_ok() || fault == Fault::Kills);
        result.ok()
    }
}

#[test]
fn a_failed_start_is_told_at_once_and_no_loss_passes_as_copied() {
    at_each_write(10, |injection| {
        let scene = Scene::new();
        let before = scene.files();
        let verdict = injection
            .during(|| scene.before("./script"))
            .unwrap_or_else(|| scene.before("./script"));
        scene.destroy();

        let is_told = !verdict.for_user.is_empty();
        let Some(Settled { losses, .. }) = scene.stop() else { return assert!(is_told) };
        assert!(losses.is_incomplete || losses.files.len() == OLDER.len(), "{losses:?}");
        scene.undo(None);
        for loss in losses.files {
            let path = scene.project.path(&loss.name);
            let is_back = scene.files().get(&path) == before.get(&path);
            assert!(is_back || matches!(loss.remedy, Remedy::None(_)), "{loss:?}");
            assert!(is_back || is_told);
        }
        assert!(is_told || scene.files() == before);
        assert_eq!(restore::list(&scene.store()).1, []);
    });
}

#[test]
fn a_call_whose_copy_fails_is_held() {
    at_each_write(4, |injection| {
        let scene = Scene::new();
        scene.before("./script");
        scene.write("a.txt", "the work in a.txt\nand more");
        let Some(verdict) = injection.during(|| scene.before("rm a.txt")) else { return };

        if let Some(denial) = verdict.denial() {
            return assert!(denial.contains("No copy is kept of a.txt"), "{denial}");
        }
        fs::remove_file(scene.project.path("a.txt")).unwrap();
        assert!(scene.undo(Some(&restore::list(&scene.store()).0[0].id)));
        assert_eq!(scene.files()[&scene.project.path("a.txt")], "the work in a.txt\nand more");
    });
}

#[test]
fn a_failed_stop_leaves_the_work_to_be_brought_back() {
    at_each_write(2, |injection| {
        let scene = Scene::new();
        let before = scene.files();
        scene.before("./script");
        scene.destroy();
        if let Some(settled) = injection.during(|| scene.stop()) {
            assert_eq!(settled.unwrap().losses.files.len(), OLDER.len());
        }
        assert!(scene.undo(None));
        let after = scene.files();
        assert!(before.iter().all(|(path, content)| after.get(path) == Some(content)), "{after:?}");
    });
}

#[test]
fn a_failed_undo_loses_nothing_and_the_next_one_finishes_it() {
    at_each_write(15, |injection| {
        let scene = Scene::new();
        let before = scene.files();
        scene.before("./script");
        scene.destroy();
        scene.stop();
        let damaged = scene.files();

        let is_done = injection.during(|| scene.undo(None));
        let between = scene.files();
        assert!(is_done != Some(true) || between == before, "{between:?}");
        for (path, content) in &damaged {
            let now = between.get(path);
            assert!(
                now == Some(content) || (now == before.get(path) && scene.has_copy_of(content)),
                "{path:?}: {now:?}"
            );
        }

        assert!(scene.undo(None));
        assert_eq!(scene.files(), before);
    });
}
