//! What `init` and `upgrade` do about a client whose version is not supported.

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;

use crate::install::choices::Choices;
use crate::install::client_version::{self, Support};
use crate::plan::Plan;

/// Fails for a chosen agent whose client is not supported, and warns where that is in doubt. Starting a
/// client takes time, so only those are asked that could be refused.
pub fn require_supported(
    plan: &mut Plan,
    choices: &Choices,
    environment: &Environment,
) -> Result<()> {
    for agent in &choices.agents {
        if !client_version::has_unsupported_releases(agent) {
            continue;
        }
        match client_version::support(agent, environment) {
            Support::NotInQuestion | Support::Supported { .. } => {}
            Support::Unsupported(problem) => return Err(problem),
            Support::InDoubt { problem, .. } => plan.warnings.push(problem.to_string()),
        }
    }
    Ok(())
}
