//! Whether a session has saved a handoff of its own, as `stop.require_session_summary` asks.

use crate::base::problem::Result;
use crate::base::text;
use crate::hook::manifest::Manifest;
use crate::session::context::HookContext;
use crate::settings::store::{self, Handoff};

/// Identifies the handoff that a new session inherits, which cannot count as its own.
pub fn newest_handoff(context: &HookContext<'_>, manifest: &Manifest) -> Option<String> {
    let newest = || handoffs(context).ok()?.first().and_then(digest_of);
    manifest.stop.require_session_summary.then(newest).flatten()
}

/// `inherited` is what [`newest_handoff`] gave when the session began.
pub fn is_saved(context: &HookContext<'_>, inherited: Option<&str>) -> Result<bool> {
    let (handoffs, session) = (handoffs(context)?, context.session.ledger.session());
    // A handoff that was written by hand names no session, and counts if it is new.
    let mut since_start = handoffs.iter().take_while(|it| digest_of(it).as_deref() != inherited);
    Ok(handoffs.iter().any(|handoff| handoff.session_id.as_deref() == Some(session))
        || since_start.any(|handoff| handoff.session_id.is_none()))
}

fn handoffs(context: &HookContext<'_>) -> Result<Vec<Handoff>> {
    store::open(context.environment, context.project)?.handoffs()
}

fn digest_of(handoff: &Handoff) -> Option<String> {
    serde_json::to_vec(handoff).ok().map(text::sha256_hex)
}
