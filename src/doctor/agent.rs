//! Everything that stands between one agent and our gate.

use std::time::Duration;

use ghost_runtime::agents::Agent;
use ghost_runtime::agents::common::health::{self, ObstacleKind, Site};
use ghost_runtime::agents::common::setup::{Scope, Wiring};
use ghost_runtime::base::checkout;
use ghost_runtime::base::text::counted;
use ghost_runtime::project::STATE_ROOT;
use ghost_runtime::session;

use super::install::{Examined, Install, WiredAgent};
use super::report::{Check, Finding, RUN_FIX, Status, any_failed};
use super::{entries, live, plugin, replay};
use crate::install::client_version::Support;
use crate::install::subfolders;
use crate::wiring::{self, Entry};

pub fn examine(
    install: &Install,
    agent: &'static Agent,
    support: Support,
    is_live: bool,
) -> Vec<Finding> {
    let (Some(wiring), Some(health)) = (&agent.setup.wiring, agent.health) else {
        let message = format!(
            "{} has no hooks: it gets the rules as advice, and nothing enforces them",
            agent.title
        );
        return Check::new(format!("{}.advice", agent.id)).or_ok(message);
    };
    let wired = WiredAgent { install, agent, wiring, health, client_major: support.major() };
    let site = Site {
        project: &install.project,
        environment: install.environment,
        is_ours: &wiring::is_our_command,
    };

    let Examined { mut findings, is_loadable, runnable } = match wiring {
        Wiring::Entries(entries) => entries::examine(&wired, entries),
        Wiring::Plugin(_) => plugin::examine(&wired),
    };
    let obstacles = [wired.obstacles(&site), wired.version(support)].concat();
    let is_inert = !is_loadable || any_failed(&obstacles);
    findings.extend(obstacles);

    if install.is_personal() {
        findings.extend(wired.folder());
    }
    findings.extend(wired.worktrees());
    findings.extend(wired.copies(&site));
    if let Some(runnable) = &runnable {
        findings.extend(replay::examine(&wired, runnable));
    }
    if install.is_personal() {
        findings.extend(wired.last_call());
    }
    if is_live {
        let loaded = if is_inert { None } else { runnable.as_ref() };
        findings.extend(live::examine(&wired, loaded));
    }
    findings
}

impl WiredAgent<'_> {
    fn obstacles(&self, site: &Site) -> Vec<Finding> {
        let mut enabled = self.check("enabled");
        let mut trust = self.check("trust");
        for obstacle in self.health.obstacles(site) {
            if !self.install.covers(&obstacle.file) {
                continue;
            }
            let message = format!("{}: {}", obstacle.file.display(), obstacle.cause);
            match obstacle.kind {
                ObstacleKind::SwitchedOff => enabled.fail(message, obstacle.fix),
                ObstacleKind::Untrusted => trust.warn(message, obstacle.fix),
            }
        }

        // Only for the clients that we can run do we know the switches and the trust record.
        if self.agent.driver.is_none() {
            return [enabled.faults(), trust.faults()].concat();
        }
        let mut findings =
            enabled.or_ok("settings that switch the hooks off: none that we can see");
        if self.install.is_personal() {
            findings.extend(trust.or_ok(format!("{} trusts this project", self.agent.title)));
        }
        findings
    }

    fn version(&self, support: Support) -> Vec<Finding> {
        let mut check = self.check("version");
        match support {
            Support::NotInQuestion => {}
            Support::Supported { version, tested } => {
                return check.or_ok(format!("{} {version}; we tested {tested}", self.agent.title));
            }
            Support::InDoubt { problem, .. } => check.problem(Status::Warn, problem),
            Support::Unsupported(problem) => check.problem(Status::Fail, problem),
        }
        check.faults()
    }

    fn folder(&self) -> Vec<Finding> {
        if self.agent.setup.subfolders.is_none() {
            return Vec::new();
        }
        let mut check = self.check("folder");
        let title = self.agent.title;
        let Install { project, folder, environment, .. } = self.install;
        match subfolders::is_intact(self.agent, project, environment) {
            Ok(Some(true)) => {
                return check.or_ok(format!("{title} runs our hooks in subfolders too"));
            }
            Ok(Some(false)) => {
                check.fail(format!("the hooks for {title} in subfolders were altered"), RUN_FIX)
            }
            Ok(None) if *folder == project.root => {}
            Ok(None) => check.warn(
                format!(
                    "launched from the subfolder {}, {title} loads no hooks",
                    project.display(folder)
                ),
                format!(
                    "Run `ghost-setup init --subfolders`, or launch it from {}.",
                    project.root.display()
                ),
            ),
            Err(problem) => return check.failed(problem),
        }
        check.faults()
    }

    /// A worktree has only what is committed on its branch.
    fn worktrees(&self) -> Vec<Finding> {
        let mut check = self.check("worktree");
        let file = self.wiring.file();
        let root = &self.install.project.root;
        let commit = format!("Commit {file}, and bring that commit into the worktree.");
        let is_here = root.join(file).exists();

        let checkout = checkout::in_main_checkout(root);
        if !is_here && checkout.join(file).exists() {
            let message = format!("this worktree lacks {file}, which {} has", checkout.display());
            check.fail(message, commit);
            return check.faults();
        }

        if self.install.git_ignores(file) {
            self.install.report_ignored(&mut check, file, "runs no hooks");
        }
        for worktree in &self.install.other_worktrees {
            if is_here && !worktree.join(file).exists() {
                let message = format!(
                    "the worktree {} lacks {file}, so it runs no hooks",
                    worktree.display()
                );
                check.warn(message, &commit);
            }
        }
        check.faults()
    }

    fn copies(&self, site: &Site) -> Vec<Finding> {
        let mut check = self.check("copies");
        for file in self.health.other_hook_files(site) {
            if !self.install.covers(&file) {
                continue;
            }
            let entries = wiring::entries(&health::read_settings(&file));
            if entries.iter().filter_map(Entry::call).any(|call| call.scope == Scope::Project) {
                let message = format!("{} holds a second copy of our hooks", file.display());
                let fix = format!("Remove them there: {} is enough.", self.wiring.file());
                check.warn(message, fix);
            }
        }
        check.faults()
    }

    fn last_call(&self) -> Vec<Finding> {
        let mut check = self.check("last-call");
        let title = self.agent.title;
        let root = self.install.project.path(STATE_ROOT);
        if let Some(time) = session::last_call(&root, self.agent.id) {
            // The time lies in the future if the clock was set back since.
            let age = time.elapsed().unwrap_or(Duration::ZERO);
            return check.or_ok(format!("{title} last ran our hooks {}", ago(age)));
        }

        let message = format!("{title} has never run our hooks in this checkout");
        let mut programs = self.agent.setup.programs.iter();
        if programs.any(|name| self.install.environment.find_program(name).is_some()) {
            check.warn(&message, "Start it here, send a prompt, and run this again.");
        }
        check.or_ok(message)
    }
}

fn ago(age: Duration) -> String {
    let minutes = usize::try_from(age.as_secs() / 60).unwrap_or(usize::MAX);
    match minutes {
        0..2 => "just now".to_owned(),
        2..120 => counted(minutes, "minute") + " ago",
        120..2880 => counted(minutes / 60, "hour") + " ago",
        _ => counted(minutes / (24 * 60), "day") + " ago",
    }
}
