//! The `backlog` and `session_summaries` tables.

use rusqlite::params;

use super::database::Database;
use super::row::json_list;
use crate::base::clock;
use crate::base::problem::Result;
use crate::settings::backlog::{self, ACTIVE, COMPLETED, Handoff, Task, TaskId};

impl Database {
    pub fn tasks(&self) -> Result<Vec<Task>> {
        self.all("backlog", |row| Task {
            id: row.number("id").map(TaskId::Number),
            item: row.text_or_empty("item"),
            status: row.text("status").unwrap_or_else(|| ACTIVE.to_owned()),
            priority: row.number("priority"),
            category: row.text("category"),
            created: row.text("created_at"),
            completed_at: row.text("completed_at"),
        })
    }

    /// Inserts a task. It keeps its number if that is free, and otherwise gets a new one.
    pub fn add_task(&self, task: Task) -> Result<Task> {
        let insert = "INSERT INTO backlog (id, item, status, priority, category, created_at, \
            completed_at) VALUES ((SELECT ?1 WHERE NOT EXISTS (SELECT 1 FROM backlog WHERE id = \
            ?1)), ?2, ?3, ?4, ?5, ?6, ?7)";
        let Task { item, status, priority, category, created, completed_at, .. } = &task;
        let values =
            params![task.number(), item, status, priority, category, created, completed_at];
        self.execute(insert, values)?;
        Ok(Task { id: Some(TaskId::Number(self.connection.last_insert_rowid())), ..task })
    }

    pub fn complete_task(&self, id: &str) -> Result<Task> {
        let tasks = self.tasks()?;
        let (_, found) = backlog::find(&tasks, id)?;
        let mut task = found.clone();
        if task.status != COMPLETED {
            task.status = COMPLETED.to_owned();
            task.completed_at = Some(clock::local_date());
            let update = "UPDATE backlog SET status = ?2, completed_at = ?3 WHERE id = ?1";
            self.execute(update, params![task.number(), task.status, task.completed_at])?;
        }
        Ok(task)
    }

    pub fn handoffs(&self) -> Result<Vec<Handoff>> {
        let mut handoffs = self.all("session_summaries", |row| Handoff {
            topic: row.text("topic"),
            completed: row.list("completed_items"),
            next_items: row.list("next_items"),
            date: row.text("session_date"),
            session_id: row.text("session_id"),
            saved_at: row.text("saved_at"),
            prompt_count: row.number("prompt_count"),
        })?;
        handoffs.reverse();
        Ok(handoffs)
    }

    pub fn add_handoff(&self, handoff: &Handoff) -> Result<()> {
        let insert = "INSERT INTO session_summaries (topic, completed_items, next_items, \
            session_date, session_id, saved_at, prompt_count) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)";
        let Handoff { topic, date, session_id, saved_at, prompt_count, .. } = handoff;
        let completed = json_list(&handoff.completed);
        let next = json_list(&handoff.next_items);
        let values = params![topic, completed, next, date, session_id, saved_at, prompt_count];
        self.execute(insert, values)?;
        Ok(())
    }
}
