//! What a team needs beyond one person's checkout.

mod branches;
mod ci;
mod newcomers;

use crate::support::Sandbox;

/// A clone of all that is in `origin`, for someone who has never run ghost-setup.
fn clone_of(origin: &Sandbox) -> Sandbox {
    origin.commit_all();
    let clone = Sandbox::new();
    clone.git(&["clone", "-q", origin.project.to_str().unwrap(), "."]).success();
    clone
}
