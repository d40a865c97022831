//! Whether a session has saved a handoff of its own, as `stop.require_session_summary` asks.

use serde_json::json;

use super::ReminderMemory;
use crate::base::problem::Result;
use crate::base::text;
use crate::checks::{About, Objection, requirements};
use crate::project::RUNTIME_COMMAND;
use crate::session::Session;
use crate::session::context::HookContext;
use crate::settings::backlog::Handoff;
use crate::settings::store;

const SUBJECT: &str = "No session summary saved";

/// Notes the handoff that a new session inherits, which cannot count as its own. A store that cannot be read has
/// been reported by the start.
pub fn note_inherited(context: &HookContext<'_>, memory: &mut ReminderMemory) {
    if let Ok(handoffs) = handoffs(context) {
        memory.inherited_handoff = handoffs.first().map(digest_of);
    }
}

pub fn objection(context: &HookContext<'_>, memory: &ReminderMemory) -> Result<Option<Objection>> {
    let session = context.session;
    if is_saved(&handoffs(context)?, session, memory.inherited_handoff.as_deref()) {
        return Ok(None);
    }
    let message = format!(
        "{SUBJECT} ({} edits this session). Run: {RUNTIME_COMMAND} handoff --platform {} --session-id {} --topic \"…\" --completed \"…\" --next \"…\"",
        memory.edit_count,
        session.platform(),
        session.id()
    );
    Ok(Some(Objection { id: requirements::id(SUBJECT), message, about: About::Message }))
}

/// `handoffs` are newest first.
fn is_saved(handoffs: &[Handoff], session: &Session, inherited: Option<&str>) -> bool {
    if handoffs.iter().any(|handoff| handoff.session_id.as_deref() == Some(session.id())) {
        return true;
    }
    // A handoff that was written by hand names no session, and counts if it is new.
    handoffs
        .iter()
        .take_while(|handoff| Some(digest_of(handoff).as_str()) != inherited)
        .any(|handoff| handoff.session_id.is_none())
}

fn handoffs(context: &HookContext<'_>) -> Result<Vec<Handoff>> {
    store::open(context.environment, context.project)?.handoffs()
}

fn digest_of(handoff: &Handoff) -> String {
    text::sha256_hex(json!(handoff).to_string())
}
