//! The install under examination, and the order of the checks.

use std::path::{Path, PathBuf};

use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::{files, git};
use ghost_runtime::project::install_record::InstallRecord;
use ghost_runtime::project::{INSTALL_RECORD, Location, Project};

use super::report::{Check, Finding, RUN_FIX, Status};
use super::{agent, contents, live, runtime, state};
use crate::import;
use crate::install::{self, locate};
use crate::plan::Plan;

pub struct Install<'a> {
    pub environment: &'a Environment,
    pub project: Project,
    /// Where the user would launch an agent.
    pub folder: PathBuf,
    pub record: InstallRecord,
    /// Those in the record that this version knows, and the one that is always wired.
    pub agents: Vec<&'static Agent>,
    /// The project's folder in each other worktree of its repository.
    pub other_worktrees: Vec<PathBuf>,
}

impl<'a> Install<'a> {
    pub fn find(environment: &'a Environment, dir: Option<&Path>) -> Result<Self> {
        let folder = locate::start(environment, dir)?;
        let location = locate::project(environment, &folder);
        let project = location.own.clone();
        let record = InstallRecord::load(&project)?;
        let record = record.ok_or_else(|| not_installed(&location))?;
        record.require_known_format(&project)?;
        let is_wired = |agent: &&Agent| {
            agent.id == agents::MANUAL.id || record.platforms.iter().any(|id| id == agent.id)
        };
        let agents = agents::ALL.into_iter().filter(is_wired).collect();
        let mut install =
            Self { environment, project, folder, record, agents, other_worktrees: Vec::new() };
        install.other_worktrees = install.list_other_worktrees().unwrap_or_default();
        Ok(install)
    }

    pub fn examine(&self, is_live: bool) -> Vec<Finding> {
        let mut findings = [
            self.install(),
            runtime::examine(&self.record, self.environment),
            contents::examine(self),
            state::examine(self),
            self.files(),
            self.leftovers(),
        ]
        .concat();
        for agent in agents::ALL {
            if self.agents.iter().any(|chosen| chosen.id == agent.id) {
                findings.extend(agent::examine(self, agent, is_live));
            } else if is_live {
                findings.extend(live::note_unwired(agent, self.environment));
            }
        }
        findings
    }

    pub fn plan_repair(&self) -> Result<Plan> {
        let mut plan = install::repair(&self.project, &self.record, self.environment)?;
        state::plan_ignore_files(&mut plan)?;
        Ok(plan)
    }

    /// What git prints in the project, if it succeeds.
    pub fn git(&self, arguments: &[&str]) -> Option<String> {
        let finished = git::run(self.environment, &self.project.root, arguments).ok()?;
        (finished.exit_code == Some(0)).then_some(finished.stdout)
    }

    fn list_other_worktrees(&self) -> Option<Vec<PathBuf>> {
        let root = &self.project.root;
        let inside = root.strip_prefix(git::root(root)?).ok()?;
        let list = self.git(&["worktree", "list", "--porcelain"])?;
        let folders = list.lines().filter_map(|line| line.strip_prefix("worktree ")).map(Path::new);
        let checkouts = folders.filter(|folder| folder.join(".git").exists());
        let projects = checkouts.map(|checkout| files::canonical(&checkout.join(inside)));
        Some(projects.filter(|project| project != root).collect())
    }

    fn install(&self) -> Vec<Finding> {
        let (mut check, record) = (Check::new("install"), &self.record);
        for id in record.platforms.iter().filter(|id| agents::named(id).is_none()) {
            let message =
                format!("this version does not know the platform `{id}`, and did not check it");
            check.warn(message, "Install a newer ghost-setup.");
        }
        let InstallRecord { level, store, platforms, .. } = record;
        let root = self.project.root.display();
        check.or_ok(format!("{root}: level {level}, {store} store, for {}", platforms.join(", ")))
    }

    fn files(&self) -> Vec<Finding> {
        let mut check = Check::new("files");
        match self.plan_repair() {
            Ok(plan) if plan.is_empty() => {}
            Ok(plan) => check.warn(format!("to be repaired: {}", changed_names(&plan)), RUN_FIX),
            Err(mut problem) => {
                problem.next_step.push_str(" Until then `--fix` can repair nothing.");
                check.problem(Status::Warn, problem);
            }
        }
        check.or_ok("everything that we installed is in place")
    }

    fn leftovers(&self) -> Vec<Finding> {
        let mut check = Check::new("leftovers");
        for leftover in import::leftovers(&self.project, self.environment) {
            check.warn(format!("{} {}", leftover.place, leftover.what), leftover.fix);
        }
        check.or_ok("nothing is left of the Python harness or of Ghost-ALICE")
    }
}

pub fn changed_names(plan: &Plan) -> String {
    let names: Vec<_> = plan.changes().iter().map(|change| change.name.as_str()).collect();
    names.join(", ")
}

fn not_installed(location: &Location) -> Problem {
    let project = &location.own;
    let checkout = git::main_checkout(&project.root);
    let (cause, next_step) = if checkout.join(INSTALL_RECORD).is_file() {
        (
            format!(
                "this worktree lacks the install that {} has, so it has no gate",
                checkout.display()
            ),
            "Commit the install there, and bring that commit into this worktree.",
        )
    } else if import::has_start_script(&project.root) {
        ("only the Python harness is installed here".to_owned(), "Run `ghost-setup upgrade`.")
    } else if let Some(outer) = location.surrounding_install() {
        (
            format!(
                "nothing is installed here, and an agent that is launched here does not load the hooks of {}",
                outer.root.display()
            ),
            "Launch the agent there, or run `ghost-setup init` here.",
        )
    } else {
        (
            format!("nothing is installed here: there is no {INSTALL_RECORD}"),
            "Run `ghost-setup init`.",
        )
    };
    Problem::in_file(&project.root, cause, next_step)
}
