//! `ghost-runtime handoff`.

use std::collections::BTreeSet;

use super::{Format, Opened, not_blank, without_blanks};
use crate::base::problem::Result;
use crate::base::{clock, output};
use crate::cli::ledger::SessionChoice;
use crate::patterns::secrets;
use crate::session::UNKNOWN;
use crate::settings::backlog::Handoff;

/// Tell the next session where this one left off; with no topic, list the handoffs, newest first
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  ghost-runtime handoff --topic 'Upload retries' --completed 'Backoff' --next 'Test timeouts'
  ghost-runtime handoff --json")]
pub struct HandoffCommand {
    /// What the session was about
    #[arg(long, value_name = "TEXT", value_parser = not_blank, allow_hyphen_values = true)]
    topic: Option<String>,
    /// Something that was finished; repeatable
    #[arg(long, value_name = "TEXT", requires = "topic", allow_hyphen_values = true)]
    completed: Vec<String>,
    /// Something to do next; repeatable
    #[arg(long, value_name = "TEXT", requires = "topic", allow_hyphen_values = true)]
    next: Vec<String>,
    #[command(flatten)]
    session: SessionChoice,
    #[command(flatten)]
    format: Format,
}

impl HandoffCommand {
    pub(super) fn run(self, opened: &Opened) -> Result<()> {
        let Some(topic) = &self.topic else {
            self.format.list(&opened.store.handoffs()?, "handoffs", cells);
            return Ok(());
        };
        let session = self.session.resolve(opened.environment)?;

        let mut secret_kinds = BTreeSet::new();
        let topic = secrets::redact(topic, &mut secret_kinds);
        let mut completed = without_blanks(&self.completed);
        let mut next_items = without_blanks(&self.next);
        for item in completed.iter_mut().chain(&mut next_items) {
            *item = secrets::redact(item, &mut secret_kinds);
        }

        let handoff = Handoff {
            topic: Some(topic),
            completed,
            next_items,
            date: Some(clock::local_date()),
            session_id: Some(session.id().to_owned()).filter(|id| id != UNKNOWN),
            saved_at: Some(clock::utc_now()),
            prompt_count: None,
        };
        opened.keeping_receipts(|| opened.store.add_handoff(&handoff))?;
        output::warnings(secrets::warning(&secret_kinds).as_slice());
        opened.note_if_backlog_is_unread();

        if self.format.json {
            output::json(&handoff);
        } else {
            output::line("Saved the handoff for the next session.");
        }
        Ok(())
    }
}

fn cells(handoff: &Handoff) -> [String; 3] {
    let date = handoff.date.as_deref().unwrap_or("");
    let topic = handoff.topic.as_deref().unwrap_or("");
    let mut next = handoff.next_items.join("; ");
    if !next.is_empty() {
        next.insert_str(0, "next: ");
    }
    [date.to_owned(), topic.to_owned(), next]
}
