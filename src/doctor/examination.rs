//! The order of the checks, and those that are about the install as a whole.

use ghost_runtime::agents;
use ghost_runtime::base::conflict;
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::install_record::InstallRecord;

use super::install::Install;
use super::report::{Check, Finding, RUN_FIX, Status};
use super::{agent, conflicts, contents, live, moves, runtime, state};
use crate::install::client_version::{self, Support};
use crate::plan::Plan;
use crate::takeover::Harness;
use crate::{install, takeover};

impl Install<'_> {
    pub fn examine(&self, is_live: bool) -> Vec<Finding> {
        let mut findings = self.install();
        if self.is_personal() {
            findings.extend(runtime::examine(&self.record, self.environment));
        }
        findings.extend(moves::examine(self));
        findings.extend(contents::examine(self));
        findings.extend(state::examine(self));
        findings.extend(self.files());
        findings.extend(self.leftovers());

        // The clients on a CI machine say nothing about the team's.
        let asked = if self.is_personal() { self.agents.as_slice() } else { &[] };
        let mut answers = client_version::support_of_each(asked, self.environment);
        for agent in agents::ALL {
            if self.agents.iter().any(|chosen| chosen.id == agent.id) {
                let support = answers.remove(agent.id).unwrap_or(Support::NotInQuestion);
                findings.extend(agent::examine(self, agent, support, is_live));
            } else if is_live {
                findings.extend(live::note_unwired(agent, self.environment));
            }
        }

        // A conflict can explain the other faults, so it is shown near the top.
        let conflicts = conflicts::examine(self, &findings);
        findings.splice(1..1, conflicts);
        findings
    }

    pub fn plan_repair(&self) -> Result<Plan> {
        let mut plan = install::repair(&self.project, &self.record, self.reach, self.environment)?;
        if self.is_personal() {
            state::plan_ignore_files(&mut plan)?;
        }
        Ok(plan)
    }

    /// The user's own checkout still works, but CI answers for every clone.
    pub(super) fn report_ignored(&self, check: &mut Check, file: &str, effect: &str) {
        let message = format!("git ignores {file}, so a new worktree or clone {effect}");
        let fix = format!("Run `git add --force {file}`, and commit.");
        if self.is_personal() { check.warn(message, fix) } else { check.fail(message, fix) }
    }

    fn install(&self) -> Vec<Finding> {
        let mut check = Check::new("install");
        let record = &self.record;
        for id in record.platforms.iter().filter(|id| agents::named(id).is_none()) {
            let message =
                format!("this version does not know the agent `{id}`, and did not check it");
            check.warn(message, "Install a newer ghost-setup.");
        }
        // Otherwise the check of the runtime says this.
        if !self.is_personal()
            && let Err(problem) = record.require_new_enough(&self.project)
        {
            check.problem(Status::Fail, problem);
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
            // A conflict has a check of its own.
            Err(problem) if problem.cause == conflict::CAUSE => return Vec::new(),
            Err(mut problem) => {
                problem.next_step.push_str(" Until then `--fix` can repair nothing.");
                check.problem(Status::Warn, problem);
            }
        }
        check.or_ok("everything that we installed is in place")
    }

    fn leftovers(&self) -> Vec<Finding> {
        let mut check = Check::new("leftovers");
        let mut leftovers = Vec::new();
        if let Some(harness) = Harness::find(&self.project) {
            leftovers.extend(harness.leftovers());
        }
        if self.is_personal() {
            leftovers.extend(takeover::ghost_alice_hooks(self.environment));
        }
        for leftover in leftovers {
            check.warn(format!("{} {}", leftover.place, leftover.what), leftover.fix);
        }
        check.or_ok("nothing is left of the Python harness or of Ghost-ALICE")
    }
}

pub fn changed_names(plan: &Plan) -> String {
    let names: Vec<_> = plan.changes().iter().map(|change| change.name.as_str()).collect();
    names.join(", ")
}
