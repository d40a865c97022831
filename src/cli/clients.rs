//! What `init` and `upgrade` do about a client whose version is not supported.

use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::Result;

use crate::install::choices::Choices;
use crate::install::client_version::{self, Support};
use crate::plan::Plan;

/// Fails for a chosen agent whose client would not be gated, and warns where that is not known.
pub fn require_supported(
    plan: &mut Plan,
    choices: &Choices,
    environment: &Environment,
) -> Result<()> {
    for agent in &choices.agents {
        match client_version::support(agent, environment) {
            Support::NotInQuestion | Support::Supported(_) => {}
            Support::Unsupported(problem) => return Err(problem),
            Support::Unknown(problem) => plan.warnings.push(problem.to_string()),
        }
    }
    Ok(())
}
