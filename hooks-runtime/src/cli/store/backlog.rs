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
/// oldest are dropped once they are committed, while a database holds them all. The commands keep the file's layout
/// and your own keys.
///
/// A new task gets an id that no branch in your clone has used. When two new tasks conflict in a merge, keep both
/// lines, with a comma between them. If they have one id, the later one is renumbered.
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
        match self.action.unwrap_or(Action::List { all: false }) {
            Action::List { all: true } => list(opened.store.tasks()?, "tasks", &self.format),
            Action::List { all: false } => {
                list(active_tasks(opened)?, "active tasks", &self.format)
            }
            Action::Add { item, priority, category } => {
                let task = add(opened, &item, priority, category.as_deref())?;
                confirm("Added", &task, &self.format);
            }
            Action::Done { id } => {
                let task = opened.keeping_receipts(|| opened.store.complete_task(&id))?;
                confirm("Completed", &task, &self.format);
            }
        }
        Ok(())
    }
}

/// Remarks on the tasks that are left out only because their status is unknown.
fn active_tasks(opened: &Opened) -> Result<Vec<Task>> {
    let mut tasks = opened.store.tasks()?;
    if let Some(note) = backlog::note_of_odd_statuses(&tasks) {
        output::remark(printable(&note));
    }
    tasks.retain(Task::is_active);
    Ok(tasks)
}

fn list(mut tasks: Vec<Task>, noun: &str, format: &Format) {
    backlog::sort_by_priority(&mut tasks);
    format.list(&tasks, noun, |task| [id_of(task), task.status.clone(), task.summary()]);
}

fn add(opened: &Opened, item: &str, priority: i64, category: Option<&str>) -> Result<Task> {
    let mut secret_kinds = BTreeSet::new();
    let task = Task {
        item: secrets::redact(item, &mut secret_kinds),
        status: ACTIVE.to_owned(),
        priority: Some(priority),
        category: category.map(|name| secrets::redact(name, &mut secret_kinds)),
        created: Some(clock::local_date()),
        ..Task::default()
    };

    let added = opened.keeping_receipts(|| opened.store.add_task(task))?;
    output::warnings(secrets::warning(&secret_kinds).as_slice());
    opened.note_if_backlog_is_unread();
    Ok(added)
}

fn confirm(verb: &str, task: &Task, format: &Format) {
    if format.json {
        output::json(task);
    } else {
        output::line(printable(&format!("{verb} task {}: {}", id_of(task), task.summary())));
    }
}

fn id_of(task: &Task) -> String {
    match &task.id {
        Some(id) => id.to_string(),
        None => String::new(),
    }
}
