//! Tasks and handoffs: what one session leaves for the next.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::document::parse_whole;
use crate::base::problem::{Problem, Result};
use crate::base::text::one_line;

pub const ACTIVE: &str = "active";
pub const COMPLETED: &str = "completed";
const STATUSES: [&str; 3] = [ACTIVE, COMPLETED, "deferred"];

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Task {
    pub id: Option<TaskId>,
    pub item: String,
    /// `active`, `completed` or `deferred`.
    #[serde(default = "active")]
    pub status: String,
    /// From 1, the most urgent, to 5.
    pub priority: Option<i64>,
    pub category: Option<String>,
    pub created: Option<String>,
    pub completed_at: Option<String>,
}

fn active() -> String {
    ACTIVE.to_owned()
}

/// A task's id. It is a number, unless someone wrote another kind of id by hand.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged, from = "String")]
pub enum TaskId {
    Number(i64),
    Text(String),
}

impl From<String> for TaskId {
    fn from(text: String) -> Self {
        parse_whole(&text).map_or(Self::Text(text), Self::Number)
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Text(text) => text.fmt(formatter),
        }
    }
}

impl Task {
    pub fn is_active(&self) -> bool {
        self.has_status(ACTIVE)
    }

    fn has_status(&self, status: &str) -> bool {
        self.status.trim().eq_ignore_ascii_case(status)
    }

    fn has_known_status(&self) -> bool {
        STATUSES.iter().any(|status| self.has_status(status))
    }

    pub fn number(&self) -> Option<i64> {
        match self.id {
            Some(TaskId::Number(number)) => Some(number),
            _ => None,
        }
    }

    /// The task on one line, as `[category] item (priority p)`.
    pub fn summary(&self) -> String {
        let category =
            self.category.as_deref().filter(|category| !category.is_empty()).unwrap_or("task");
        let mut summary = format!("[{category}] {}", self.item);
        if let Some(priority) = self.priority {
            summary += &format!(" (priority {priority})");
        }
        one_line(&summary)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Handoff {
    pub topic: Option<String>,
    pub completed: Vec<String>,
    pub next_items: Vec<String>,
    /// The user's local date.
    pub date: Option<String>,
    pub session_id: Option<String>,
    /// UTC, to the second.
    pub saved_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt_count: Option<i64>,
}

/// Sorts the most urgent tasks first. A task with no priority comes last.
pub fn sort_by_priority(tasks: &mut [Task]) {
    tasks.sort_by_key(|task| task.priority.unwrap_or(i64::MAX));
}

/// A note about the tasks with an unknown status, if there are any. A status typed by hand, such as
/// `in_progress`, must not hide a task silently.
pub fn note_of_odd_statuses(tasks: &[Task]) -> Option<String> {
    let odd: Vec<_> = tasks.iter().filter(|task| !task.has_known_status()).collect();
    let example = one_line(&odd.first()?.status);
    Some(format!(
        "Tasks left out because their status is not active, completed or deferred, such as \
         `{example}`: {}. See `ghost-runtime backlog list --all`.",
        odd.len()
    ))
}

pub(super) fn find<'a>(tasks: &'a [Task], id: &str) -> Result<(usize, &'a Task)> {
    let wanted = Some(TaskId::from(id.to_owned()));
    tasks.iter().enumerate().find(|(_, task)| task.id == wanted).ok_or_else(|| {
        Problem::new(
            format!("there is no task {id}"),
            "See the ids with `ghost-runtime backlog list --all`.",
        )
    })
}

/// Whether this text of the built-in rule tells the agent nothing.
pub fn is_empty(text: &str) -> bool {
    text == tier_file(Vec::new(), None)
}

pub(super) fn tier_file(mut tasks: Vec<Task>, last: Option<&Handoff>) -> String {
    let note = note_of_odd_statuses(&tasks);
    tasks.retain(Task::is_active);
    sort_by_priority(&mut tasks);

    let mut text = "# Active Backlog\n\n".to_owned();
    for task in &tasks {
        text += &format!("- {}\n", task.summary());
    }
    if tasks.is_empty() {
        text += "No active tasks.\n";
    }
    if let Some(note) = note {
        text += &format!("\n{note}\n");
    }

    if let Some(handoff) = last {
        let topic = handoff.topic.as_deref().filter(|topic| !topic.is_empty()).unwrap_or("unknown");
        text += &format!("\n## Continue From Last Session\n\nTopic: {}\n", one_line(topic));
        text += &titled_list("Completed", &handoff.completed);
        text += &titled_list("Next items", &handoff.next_items);
    }
    text
}

/// Without items, the title is left out too.
fn titled_list(title: &str, items: &[String]) -> String {
    if items.is_empty() {
        return String::new();
    }
    let mut text = format!("{title}:\n");
    for item in items {
        text += &format!("  - {}\n", one_line(item));
    }
    text
}
