//! The user's approval of project commands, for agents that work in a sandbox.

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::git;
use ghost_runtime::base::problem::Result;
use ghost_runtime::checks::audit::{self, AuditFile};
use ghost_runtime::checks::commands::commands_of;
use ghost_runtime::config::Config;
use ghost_runtime::project::approvals::Approvals;

use crate::plan::{Care, Plan, Stage, Target};

/// Plans approving each command that is not approved yet, and lists them in the plan.
pub fn grant(plan: &mut Plan, config: &Config, environment: &Environment) -> Result<()> {
    let project = &plan.project;
    let audit_path = audit::locate(environment, project, config.stop.audit_checks_path.as_deref());
    let audit_text = if config.stop.require_audit_pass {
        plan.read_text(&project.display(&audit_path))?
    } else {
        None
    };
    let audit = audit_text.map(|text| AuditFile::parse(&audit_path, &text)).transpose()?;
    let mut approvals = Approvals::load(environment, project);
    plan.approves = commands_of(config, audit.as_ref());
    plan.approves.retain(|found| !approvals.allows(&found.command));
    if plan.approves.is_empty() {
        return Ok(());
    }
    plan.approves.iter().for_each(|found| approvals.approve(&found.command));
    write(plan, environment, Some(super::pretty_json(&approvals)))
}

/// Worktrees share their checkout's approvals, so only that checkout gives them up.
pub fn withdraw(plan: &mut Plan, environment: &Environment) -> Result<()> {
    if git::main_checkout(&plan.project.root) != plan.project.root {
        return Ok(());
    }
    write(plan, environment, None)
}

fn write(plan: &mut Plan, environment: &Environment, content: Option<Vec<u8>>) -> Result<()> {
    let Some(path) = Approvals::path(environment, &plan.project) else { return Ok(()) };
    let name = path.to_string_lossy();
    plan.put(Target::new(&name, "approved commands", Stage::Content).with(Care::Private), content)?;
    // The file's own name is a long digest.
    plan.rename(&name, format!("{}/", environment.display(path.parent().unwrap_or(&path))));
    Ok(())
}
