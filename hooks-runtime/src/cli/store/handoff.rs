//! `ghost-runtime handoff`.

use std::collections::BTreeSet;

use super::{Format, Opened, not_blank};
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
        if self.topic.is_none() {
            self.format.list(&opened.store.handoffs()?, "handoffs", |handoff| {
                let next = match handoff.next_items.join("; ") {
                    items if items.is_empty() => items,
                    items => format!("next: {items}"),
                };
                let [date, topic] = [&handoff.date, &handoff.topic].map(Clone::clone);
                [date.unwrap_or_default(), topic.unwrap_or_default(), next]
            });
            return Ok(());
        }
        let session = self.session.resolve(opened.environment)?;
        let mut kinds = BTreeSet::new();
        let mut redacted = |text: String| secrets::redact(&text, &mut kinds);
        let topic = self.topic.map(&mut redacted);
        let [completed, next_items] = [self.completed, self.next].map(|items| {
            items.iter().filter_map(|it| not_blank(it).ok()).map(&mut redacted).collect()
        });
        let handoff = Handoff {
            topic,
            completed,
            next_items,
            date: Some(clock::local_date()),
            session_id: Some(session.id().to_owned()).filter(|id| id != UNKNOWN),
            saved_at: Some(clock::utc_now()),
            prompt_count: None,
        };
        opened.keeping_receipts(|| opened.store.add_handoff(&handoff))?;
        output::warnings(secrets::warning(&kinds).as_slice());
        opened.note_if_backlog_is_unread();
        if self.format.json {
            output::json(&handoff);
        } else {
            output::line("Saved the handoff for the next session.");
        }
        Ok(())
    }
}
