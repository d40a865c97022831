//! The user's approval of project commands, for agents that work in a sandbox.

use std::path::Path;

use ghost_runtime::base::checkout::{self, Checkout};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;
use ghost_runtime::checks::commands::commands_of;
use ghost_runtime::project::approvals::Approvals;
use ghost_runtime::project::{INSTALL_RECORD, Project};
use ghost_runtime::settings::Config;
use ghost_runtime::settings::audit_file::{self, AuditFile};

use crate::plan::{Care, Plan, Stage, Target};

/// Which commands a run may approve.
#[derive(Debug, Clone, Copy)]
pub enum Mandate {
    All,
    Nothing,
}

/// Whether this user has ever approved a command of this project, and not uninstalled it since.
pub fn exist(project: &Project, environment: &Environment) -> bool {
    Approvals::load(environment, project) != Approvals::default()
}

/// Plans approving the commands that are not approved yet, and lists them in the plan.
pub fn grant(
    plan: &mut Plan,
    config: &Config,
    mandate: Mandate,
    environment: &Environment,
) -> Result<()> {
    let project = &plan.project;
    let audit = required_audit(plan, config, environment)?;
    let Some(path) = Approvals::shared_path(environment, project) else { return Ok(()) };
    // Reading it through the plan makes an approval that is given meanwhile stop the run. A
    // file that cannot be read approves nothing, and is reported if it has to be written.
    let _ = plan.read(&path.to_string_lossy());

    let mut approvals = Approvals::load(environment, project);
    for found in commands_of(config, audit.as_ref()) {
        if approvals.allows(&found.command) {
            continue;
        }
        match mandate {
            Mandate::All => plan.approves.push(found),
            Mandate::Nothing => plan.unapproved.push(found),
        }
    }
    if plan.approves.is_empty() {
        return Ok(());
    }

    for found in &plan.approves {
        approvals.approve(&found.command);
    }
    write(plan, environment, &path, Some(super::pretty_json(&approvals)?))
}

/// The audit file as it will be, if a stop runs its checks.
fn required_audit(
    plan: &Plan,
    config: &Config,
    environment: &Environment,
) -> Result<Option<AuditFile>> {
    if !config.stop.require_audit_pass {
        return Ok(None);
    }
    let configured = config.stop.audit_checks_path.as_deref();
    let path = audit_file::locate(environment, &plan.project, configured);
    let text = plan.read_text(&plan.project.display(&path))?;
    text.map(|text| AuditFile::parse(&path, &text)).transpose()
}

pub fn withdraw(plan: &mut Plan, environment: &Environment) -> Result<()> {
    if !are_needed_elsewhere(&plan.project.root)
        && let Some(shared) = Approvals::shared_path(environment, &plan.project)
    {
        write(plan, environment, &shared, None)?;
    }
    if let Some(own) = Approvals::own_path(environment, &plan.project) {
        write(plan, environment, &own, None)?;
    }
    Ok(())
}

/// A repository's checkouts share their approvals, so a worktree leaves those to any other
/// checkout that still has an install, and to a main checkout that cannot be found.
fn are_needed_elsewhere(root: &Path) -> bool {
    let Some(worktree) = Checkout::around(root).filter(|checkout| checkout.is_linked) else {
        return false;
    };
    worktree.main_root().is_none()
        || checkout::in_other_checkouts(root)
            .iter()
            .any(|other| other.join(INSTALL_RECORD).is_file())
}

fn write(
    plan: &mut Plan,
    environment: &Environment,
    path: &Path,
    content: Option<Vec<u8>>,
) -> Result<()> {
    let name = path.to_string_lossy();
    plan.put(Target::new(&name, "approved commands", Stage::Content).with(Care::Private), content)?;
    // The file's own name is a long digest.
    plan.rename(&name, format!("{}/", environment.display(path.parent().unwrap_or(path))));
    Ok(())
}
