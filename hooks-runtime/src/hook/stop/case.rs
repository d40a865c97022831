//! The stop that is to be judged.

use crate::hook::manifest::Manifest;
use crate::session::context::HookContext;
use crate::session::state::State;
use crate::session::turn::Terms;

pub struct Case<'a> {
    pub context: &'a HookContext<'a>,
    pub manifest: &'a Manifest,
    pub state: &'a State,
    pub terms: &'a Terms,
    /// The model's final reply, if the payload carries it.
    pub reply: Option<&'a str>,
    /// The agent has done no work since its last stop was blocked.
    pub is_unanswered: bool,
}
