//! The install under examination.

use std::path::{Path, PathBuf};

use ghost_runtime::agents::common::health::Health;
use ghost_runtime::agents::common::setup::{Entries, Wiring};
use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::{checkout, files, git};
use ghost_runtime::project::install_record::InstallRecord;
use ghost_runtime::project::{INSTALL_RECORD, Location, Project};
use tempfile::TempDir;

use super::report::{Check, Finding};
use crate::install::{Reach, locate, runtime};
use crate::takeover;
use crate::wiring::Entry;

pub struct Install<'a> {
    pub environment: &'a Environment,
    pub project: Project,
    /// Where the user would launch an agent.
    pub folder: PathBuf,
    pub record: InstallRecord,
    /// The recorded agents that this version knows, and the custom one, which is always wired.
    pub agents: Vec<&'static Agent>,
    /// The project's folder in each other worktree of its repository.
    pub other_worktrees: Vec<PathBuf>,
    pub reach: Reach,
    /// A home with this executable as its runtime, where the user's own is not to be looked at.
    scratch_home: Option<TempDir>,
}

/// One of the install's agents that has hooks.
pub struct WiredAgent<'a> {
    pub install: &'a Install<'a>,
    pub agent: &'static Agent,
    pub wiring: &'static Wiring,
    pub health: &'static dyn Health,
    /// The major version of the client on `PATH`, if that is known.
    pub client_major: Option<u64>,
}

/// What was found in an agent's wiring file.
pub struct Examined {
    pub findings: Vec<Finding>,
    pub is_loadable: bool,
    pub runnable: Option<Runnable>,
}

/// The part of a wiring file that is safe to run, since it is exactly ours. What merely resembles that
/// could start any program.
pub enum Runnable {
    Entries(&'static Entries, Vec<Entry>),
    /// The plugin's text.
    Plugin(Vec<u8>),
}

impl WiredAgent<'_> {
    pub fn check(&self, topic: &str) -> Check {
        Check::new(format!("{}.{topic}", self.agent.id))
    }
}

impl<'a> Install<'a> {
    pub fn find(environment: &'a Environment, dir: Option<&Path>, reach: Reach) -> Result<Self> {
        let folder = locate::start(environment, dir)?;
        let location = locate::project(environment, &folder);
        let project = location.own.clone();
        let record = InstallRecord::load(&project)?;
        let record = record.ok_or_else(|| not_installed(&location))?;
        record.require_known_format(&project)?;

        let agents = agents::ALL
            .into_iter()
            .filter(|agent| agent.id == agents::MANUAL.id || is_chosen(&record, agent))
            .collect();
        let (other_worktrees, scratch_home) = match reach {
            Reach::Personal => (checkout::in_other_checkouts(&project.root), None),
            Reach::Committed => (Vec::new(), Some(runtime::in_scratch_home()?)),
        };
        Ok(Self {
            environment,
            project,
            folder,
            record,
            agents,
            other_worktrees,
            reach,
            scratch_home,
        })
    }

    pub fn is_personal(&self) -> bool {
        self.reach == Reach::Personal
    }

    /// Whether the examination covers this file.
    pub fn covers(&self, file: &Path) -> bool {
        if self.is_personal() {
            return true;
        }
        files::without_dots(file).starts_with(&self.project.root)
            && !self.git_ignores(&file.to_string_lossy())
    }

    /// The home whose runtime the stored commands are tried with.
    pub fn runtime_home(&self) -> PathBuf {
        match &self.scratch_home {
            Some(scratch) => scratch.path().to_owned(),
            // A missing home is reported by the check of the runtime.
            None => self.environment.home().unwrap_or_default(),
        }
    }

    /// False too where git fails, as outside a repository.
    pub fn git_ignores(&self, file: &str) -> bool {
        self.git(&["check-ignore", "--", file]).is_some()
    }

    /// What git prints in the project, if it succeeds.
    pub fn git(&self, arguments: &[&str]) -> Option<String> {
        let finished = git::run(self.environment, &self.project.root, arguments).ok()?;
        (finished.exit_code == Some(0)).then_some(finished.stdout)
    }
}

pub fn is_chosen(record: &InstallRecord, agent: &Agent) -> bool {
    record.platforms.iter().any(|id| id == agent.id)
}

fn not_installed(location: &Location) -> Problem {
    let root = &location.own.root;
    let checkout = checkout::in_main_checkout(root);
    if checkout.join(INSTALL_RECORD).is_file() {
        let cause = format!(
            "this worktree lacks the install that {} has, so it runs no hooks",
            checkout.display()
        );
        let next_step = "Commit the install there, and bring that commit into this worktree.";
        return Problem::in_file(root, cause, next_step);
    }
    if takeover::has_start_script(root) {
        let cause = "only the Python harness is installed here";
        return Problem::in_file(root, cause, "Run `ghost-setup upgrade`.");
    }
    if let Some(outer) = location.surrounding_install() {
        let cause = format!(
            "nothing is installed here, and an agent that is launched here does not load the hooks of {}",
            outer.root.display()
        );
        let next_step = "Launch the agent there, or run `ghost-setup init` here.";
        return Problem::in_file(root, cause, next_step);
    }
    let cause = format!("nothing is installed here: there is no {INSTALL_RECORD}");
    Problem::in_file(root, cause, "Run `ghost-setup init`.")
}
