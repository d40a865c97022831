//! Replaces the stock audit checks that needed Python, and keeps the user's own.

use std::path::Path;

use ghost_runtime::base::checkout;
use ghost_runtime::base::problem::Result;
use ghost_runtime::checks::builtin;
use ghost_runtime::project::Project;
use ghost_runtime::settings::Config;
use ghost_runtime::settings::audit_file::{AUDIT_FILE, AuditFile};

use super::published::{self, SCRIPTS};
use crate::edit::{Step, yaml};
use crate::plan::{Plan, Stage, Target};
use crate::templates;

const DATABASE_AUDIT_FILE: &str = "checks/audit-checks-db.yaml";
/// Where the harness looked for its audit file when ours was absent, in its order.
const OTHER_PLACES: [&str; 3] =
    ["audit-checks.yaml", ".agent/checks/audit-checks.yaml", ".claude/checks/audit-checks.yaml"];
/// Outside git these stock checks printed nothing, and so passed. Our built-ins are skipped there.
const GIT_CHECKS: [&str; 2] = ["git-clean", "git-pushed"];

/// An audit file that the harness would have found, and that hooks find only once the config names it.
pub fn misplaced_audit_file(project: &Project, config: &Config) -> Option<&'static str> {
    let configured = config.stop.audit_checks_path.as_deref();
    if configured.is_some_and(|path| !path.trim().is_empty()) || project.path(AUDIT_FILE).exists() {
        return None;
    }
    OTHER_PLACES.into_iter().find(|name| project.path(name).is_file())
}

pub fn carry_over_audits(plan: &mut Plan, audit_path: &Path) -> Result<()> {
    let name = plan.project.display(audit_path);
    // Our one stock file has the database's checks too.
    carry_over(plan, &name, published::AUDIT_FILE, templates::text(AUDIT_FILE))?;
    carry_over(plan, DATABASE_AUDIT_FILE, published::DATABASE_AUDIT_FILE, None)
}

/// A file with one of the `stock` fingerprints gives way to its `successor`. Any other is converted.
fn carry_over(plan: &mut Plan, name: &str, stock: &str, successor: Option<&str>) -> Result<()> {
    let Some(text) = plan.read_text(name)? else { return Ok(()) };
    let target = Target::new(name, "stock checks give way to built-in ones", Stage::Content);
    if published::is_unedited(text.as_bytes(), stock) {
        return plan.put(target, successor.map(|text| text.as_bytes().to_vec()));
    }
    convert(plan, target, &text, published::AUDIT_COMMANDS)
}

fn convert(plan: &mut Plan, target: Target, text: &str, stock_commands: &str) -> Result<()> {
    let file = AuditFile::parse(&plan.project.path(target.name), text)?;
    let is_in_git = checkout::root(&plan.project.root).is_some();
    for (index, check) in file.checks.iter().enumerate() {
        let command = &check.command;
        let needs_git = GIT_CHECKS.contains(&check.name.as_str()) && command.starts_with("git ");
        let is_stock =
            published::is_unedited(command.as_bytes(), stock_commands) || (needs_git && !is_in_git);
        if is_stock && let Some(builtin) = builtin::stand_in_for(&check.name) {
            plan.edit(target, |document| {
                yaml::set(document, &check_field(index, "builtin"), &builtin.into())?;
                if check.validator.is_some() {
                    yaml::remove(document, &check_field(index, "validator"))?;
                }
                yaml::remove(document, &check_field(index, "command"))
            })?;
        } else if uses_a_script(command) {
            let next_step = "Change it, as those scripts are removed.";
            plan.warnings.push(format!(
                "{}: your check `{}` uses the harness's scripts. {next_step}",
                target.name, check.name
            ));
        }
    }
    Ok(())
}

fn check_field(index: usize, key: &str) -> [Step<'_>; 3] {
    [Step::Key("checks"), Step::Index(index), Step::Key(key)]
}

fn uses_a_script(command: &str) -> bool {
    command.contains("consistency_check.py")
        || SCRIPTS.iter().any(|script| command.contains(script.name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use ghost_runtime::project::install_record::fingerprint;

    #[test]
    fn only_an_unedited_stock_command_becomes_a_built_in() {
        let text = "checks:\n  - name: config-valid\n    command: \"python3 -c\n      stock\"\n    validator: empty_output\n    critical: true # mine\n\n  - name: cross-check-clean\n    command: python3 hooks/cross_check.py --mine\n";
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("audit.yaml"), text).unwrap();
        let mut plan = Plan::new(&Project::at(folder.path()));
        let target = Target::new("audit.yaml", "", Stage::Content);

        convert(&mut plan, target, text, &fingerprint(b"python3 -c stock")).unwrap();

        assert_eq!(
            plan.read_text("audit.yaml").unwrap().unwrap(),
            "checks:\n  - name: config-valid\n    critical: true # mine\n    builtin: config-valid\n\n  - name: cross-check-clean\n    command: python3 hooks/cross_check.py --mine\n"
        );
        assert!(plan.warnings[0].contains("your check `cross-check-clean`"), "{:?}", plan.warnings);
    }
}
