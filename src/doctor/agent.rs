//! Everything that stands between one agent and our gate.

use std::time::Duration;

use ghost_runtime::agents::Platform;
use ghost_runtime::agents::common::health::{self, Health, ObstacleKind, Site};
use ghost_runtime::agents::common::setup::Wiring;
use ghost_runtime::base::git;
use ghost_runtime::project::STATE_ROOT;
use ghost_runtime::session;

use super::entries::WiringFile;
use super::report::{Check, Finding, any_failed, counted};
use super::{Patient, live, replay};
use crate::wiring;

pub struct Agent<'a> {
    pub patient: &'a Patient<'a>,
    pub platform: &'static Platform,
    pub wiring: &'static Wiring,
    pub health: &'static dyn Health,
}

pub fn examine(patient: &Patient, platform: &'static Platform, is_live: bool) -> Vec<Finding> {
    let Some((wiring, health)) = platform.setup.wiring.as_ref().zip(platform.health) else {
        let message =
            format!("{} has no hooks: it gets the rules as advice, unenforced", platform.title);
        return Check::new(format!("{}.advice", platform.id)).or_ok(message);
    };
    let agent = Agent { patient, platform, wiring, health };
    let site = Site {
        project: &patient.project,
        environment: patient.environment,
        is_ours: &wiring::is_our_command,
    };
    let file = WiringFile::read(&agent);
    let settings = match &file {
        Ok(file) => file.loadable(&agent),
        Err(problem) => agent.check("settings").failed(problem.clone()),
    };
    let obstacles = agent.obstacles(&site);
    let is_inert = any_failed(&settings) || any_failed(&obstacles);

    let mut findings = settings;
    findings.extend(file.iter().flat_map(|file| file.complete(&agent)));
    findings.extend([obstacles, agent.folder(), agent.worktrees(), agent.copies(&site)].concat());
    findings.extend(file.iter().flat_map(|file| replay::examine(&agent, &file.entries)));
    findings.extend(agent.last_call());
    if is_live {
        let loaded = file.as_ref().ok().filter(|_| !is_inert);
        findings.extend(live::examine(&agent, loaded.map(|file| file.entries.as_slice())));
    }
    findings
}

impl Agent<'_> {
    pub fn check(&self, topic: &str) -> Check {
        Check::new(format!("{}.{topic}", self.platform.id))
    }

    fn obstacles(&self, site: &Site) -> Vec<Finding> {
        let (mut enabled, mut trust) = (self.check("enabled"), self.check("trust"));
        for obstacle in self.health.obstacles(site) {
            let message = format!("{}: {}", obstacle.file.display(), obstacle.cause);
            match obstacle.kind {
                ObstacleKind::SwitchedOff => enabled.fail(message, obstacle.fix),
                ObstacleKind::Untrusted => trust.warn(message, obstacle.fix),
            }
        }
        // Only for the clients that we can run do we know every switch and trust record.
        if self.platform.client.is_none() {
            return [enabled.faults(), trust.faults()].concat();
        }
        let trusted = format!("{} trusts this project", self.platform.title);
        [enabled.or_ok("no setting switches the hooks off"), trust.or_ok(trusted)].concat()
    }

    fn folder(&self) -> Vec<Finding> {
        let (mut check, Patient { project, folder, .. }) = (self.check("folder"), self.patient);
        if *folder != project.root && !self.health.looks_above_launch_folder() {
            let (title, subfolder) = (self.platform.title, project.display(folder));
            let message =
                format!("launched from the subfolder {subfolder}, {title} loads no hooks");
            check.warn(message, format!("Launch it from {}.", project.root.display()));
        }
        check.faults()
    }

    /// A worktree has only what is committed on its branch.
    fn worktrees(&self) -> Vec<Finding> {
        let (mut check, file) = (self.check("worktree"), self.wiring.file);
        let root = &self.patient.project.root;
        let commit = format!("Commit {file}, and bring that commit into the worktree.");
        let checkout = git::main_checkout(root);
        if !root.join(file).exists() && checkout.join(file).exists() {
            let message = format!("this worktree lacks {file}, which {} has", checkout.display());
            check.fail(message, commit);
            return check.faults();
        }
        if self.patient.git(&["check-ignore", "--", file]).is_some() {
            let message = format!("git ignores {file}, so a new worktree or clone has no gate");
            check.warn(message, format!("Run `git add --force {file}`, and commit."));
        }
        let others = self.patient.other_worktrees.iter();
        for worktree in
            others.filter(|other| root.join(file).exists() && !other.join(file).exists())
        {
            let message =
                format!("the worktree {} lacks {file}, so it has no gate", worktree.display());
            check.warn(message, &commit);
        }
        check.faults()
    }

    fn copies(&self, site: &Site) -> Vec<Finding> {
        let mut check = self.check("copies");
        for file in self.health.other_hook_files(site) {
            let entries = wiring::entries(&health::peek(&file));
            if entries.iter().any(|entry| entry.call().is_some()) {
                let message = format!("{} holds a second copy of our entries", file.display());
                check.warn(message, format!("Remove them there: {} is enough.", self.wiring.file));
            }
        }
        check.faults()
    }

    fn last_call(&self) -> Vec<Finding> {
        let (mut check, title) = (self.check("last-call"), self.platform.title);
        let root = self.patient.project.path(STATE_ROOT);
        if let Some(time) = session::last_call(&root, self.platform.id) {
            return check.or_ok(format!(
                "{title} last called us {}",
                ago(time.elapsed().unwrap_or_default())
            ));
        }
        let message = format!("{title} has never called us in this checkout");
        let mut programs = self.platform.setup.programs.iter();
        if programs.any(|name| self.patient.environment.find_program(name).is_some()) {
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
