//! `ghost-runtime backlog`.

use std::collections::BTreeSet;

use super::{Format, Opened, not_blank};
use crate::base::problem::Result;
use crate::base::text::printable;
use crate::base::{clock, output};
use crate::patterns::secrets;
use crate::settings::backlog::{self, ACTIVE, Task};

/// List, add and finish the tasks that every session starts with
///
/// In backlog.json a task needs only an `item`, and its `status` is active, completed or deferred. The
/// newest handoff is `last_session`, and those before it are `earlier_sessions`. Beyond 100 of these, the
/// oldest are dropped once they are committed.
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  ghost-runtime backlog add 'Retry failed uploads' --priority 2 --category bug
  ghost-runtime backlog done 4")]
pub struct BacklogCommand {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    format: Format,
}

#[derive(Debug, clap::Subcommand)]
enum Action {
    /// List the active tasks, most urgent first (the default)
    #[command(after_help = "Example:\n  ghost-runtime backlog list --all --json")]
    List {
        /// Include completed and deferred tasks
        #[arg(long)]
        all: bool,
    },
    /// Add a task
    #[command(after_help = "Example:\n  ghost-runtime backlog add 'Retry uploads' --priority 2")]
    Add {
        /// What is to be done
        #[arg(value_parser = not_blank)]
        item: String,
        /// From 1, the most urgent, to 5
        #[arg(long, value_name = "N", default_value_t = 3)]
        #[arg(value_parser = clap::value_parser!(i64).range(1..=5))]
        priority: i64,
        /// A label, such as bug or feature
        #[arg(long, value_name = "NAME", value_parser = not_blank)]
        category: Option<String>,
    },
    /// Mark a task as completed
    #[command(after_help = "Example:\n  ghost-runtime backlog done 4")]
    Done {
        /// As `backlog list` shows it
        id: String,
    },
}

impl BacklogCommand {
    pub(super) fn run(self, opened: &Opened) -> Result<()> {
        let store = &opened.store;
        let (verb, task) = match self.action.unwrap_or(Action::List { all: false }) {
            Action::List { all } => {
                let mut tasks = store.tasks()?;
                if let Some(note) = backlog::note_of_odd_statuses(&tasks).filter(|_| !all) {
                    output::remark(printable(&note));
                }
                tasks.retain(|task| all || task.is_active());
                backlog::sort_by_priority(&mut tasks);
                let noun = if all { "tasks" } else { "active tasks" };
                self.format.list(&tasks, noun, |it| [id_of(it), it.status.clone(), it.summary()]);
                return Ok(());
            }
            Action::Add { item, priority, category } => {
                let mut kinds = BTreeSet::new();
                let item = secrets::redact(&item, &mut kinds);
                let category = category.map(|name| secrets::redact(&name, &mut kinds));
                let (priority, created) = (Some(priority), Some(clock::local_date()));
                let status = ACTIVE.to_owned();
                let task = Task { item, status, priority, category, created, ..Task::default() };
                let added = opened.keeping_receipts(|| store.add_task(task))?;
                output::warnings(secrets::warning(&kinds).as_slice());
                opened.note_if_backlog_is_unread();
                ("Added", added)
            }
            Action::Done { id } => {
                ("Completed", opened.keeping_receipts(|| store.complete_task(&id))?)
            }
        };
        if self.format.json {
            output::json(&task);
        } else {
            output::line(printable(&format!("{verb} task {}: {}", id_of(&task), task.summary())));
        }
        Ok(())
    }
}

fn id_of(task: &Task) -> String {
    task.id.as_ref().map(ToString::to_string).unwrap_or_default()
}
