//! What `ghost-runtime undo --json` prints.

use serde::Serialize;

use crate::base::clock;
use crate::undo::restore::{Action, Applied, Choice, Listed, Plan};
use crate::undo::store::point::Cause;

#[derive(Default, Serialize)]
pub struct Undone<'a> {
    /// The point that the files go back to.
    id: Option<&'a str>,
    applied: bool,
    restored: Vec<&'a str>,
    deleted: Vec<&'a str>,
    skipped: Vec<SkippedFile<'a>>,
    commits_stay: bool,
    /// The point that holds what was replaced.
    redo_id: Option<&'a str>,
}

#[derive(Serialize)]
struct SkippedFile<'a> {
    file: &'a str,
    reason: &'a str,
}

#[derive(Serialize)]
pub struct ListedPoint<'a> {
    id: &'a str,
    time: String,
    session_id: Option<&'a str>,
    cause: Cause,
    files: Vec<&'a str>,
}

impl<'a> Undone<'a> {
    pub fn of(choice: &'a Choice, plan: &'a Plan, applied: Option<&'a Applied>) -> Self {
        let mut undone = Self {
            id: Some(&choice.id),
            applied: applied.is_some(),
            commits_stay: plan.has_later_commits,
            redo_id: applied.and_then(|applied| applied.point.as_deref()),
            ..Self::default()
        };
        for step in &plan.steps {
            match step.action {
                Action::BringBack | Action::Replace => undone.restored.push(&step.name),
                Action::Delete => undone.deleted.push(&step.name),
            }
        }
        for skipped in &plan.skipped {
            undone.skipped.push(SkippedFile { file: &skipped.name, reason: &skipped.reason });
        }
        undone
    }
}

impl<'a> ListedPoint<'a> {
    pub fn of(Listed { id, point, names }: &'a Listed) -> Self {
        Self {
            id,
            time: clock::utc_at(point.time),
            session_id: point.session.as_ref().map(|session| session.id.as_str()),
            cause: point.cause,
            files: names.iter().map(String::as_str).collect(),
        }
    }
}
