//! Checks that each proof has what it needs to start on this machine. None is run.

use ghost_runtime::checks::{Missing, Runner};
use ghost_runtime::settings::Config;

use super::install::Install;
use super::report::{Check, Finding};

pub fn examine(install: &Install, config: &Config) -> Vec<Finding> {
    let mut check = Check::new("proofs");
    // A CI job that checks the install need not have the project's tools.
    if !install.is_personal() {
        return check.faults();
    }
    let runner = Runner::new(install.environment, &install.project);
    for proof in &config.proofs {
        // The check of the config names a missing folder.
        if let Some(obstacle) = runner.foresee_obstacle(proof)
            && obstacle.missing != Missing::Folder
        {
            let message = format!("the proof `{}` cannot start: {}", proof.name, obstacle.missing);
            check.warn(message, obstacle.fix + ".");
        }
    }
    check.faults()
}
