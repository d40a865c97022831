//! `backlog.json`. People and agents edit it too, so a change leaves the rest of its text alone.

mod rewrite;
mod tree;

use std::collections::HashSet;
use std::path::Path;

use jsonc_parser::cst::{CstInputValue, CstObject};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::environment::Environment;
use crate::base::files::{self, Lock};
use crate::base::problem::{Problem, Result};
use crate::base::{clock, git, limits};
use crate::project::{CONFIG_FILE, Project};
use crate::settings;
use crate::settings::backlog::{self, COMPLETED, Handoff, Task, TaskId};
use crate::settings::document::{Document, require_few_values};
use crate::settings::file::{MapOr, StoreKind};
use crate::settings::yaml::BACKLOG_FILE;
use tree::{EARLIER, LAST, TASKS};

pub use rewrite::rewritten;

const EMPTY: &str = include_str!("../../../../../templates/backlog.json");
/// Sessions that run side by side must each find their own handoff. One beyond this many is dropped
/// once git holds it.
const MOST_EARLIER: usize = 100;
const TASK_KEYS: [&str; 7] =
    ["id", "item", "status", "priority", "category", "created", "completed_at"];
const HANDOFF_KEYS: [&str; 7] =
    ["topic", "completed", "next_items", "date", "session_id", "saved_at", "prompt_count"];

pub struct BacklogFile {
    pub tasks: Vec<Task>,
    /// Newest first.
    pub handoffs: Vec<Handoff>,
    /// The positions of the tasks that got their id only when the file was read.
    numbered: HashSet<usize>,
}

/// A handoff, or just its date.
type Session = MapOr<Handoff, String>;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Written {
    tasks: Vec<Task>,
    last_session: Option<Session>,
    earlier_sessions: Vec<Session>,
}

impl BacklogFile {
    pub fn read(project: &Project) -> Result<Self> {
        let path = project.path(BACKLOG_FILE);
        let text = files::read_text(&path)?;
        Self::parse(&path, text.as_deref().unwrap_or(""))
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let document = Document::of_json(path, text)?;
        let Written { mut tasks, last_session, earlier_sessions } = document.read()?;
        // Other keys are the user's own, but a typo in this one would hide every task.
        if tasks.is_empty() && document.keys().any(is_typo_of_tasks) {
            return Err(document.missing_key(&[], TASKS, "Rename that key."));
        }

        let numbered = give_unique_ids(&mut tasks);
        let handoffs = last_session.into_iter().chain(earlier_sessions).map(into_handoff).collect();
        Ok(Self { tasks, handoffs, numbered })
    }

    pub fn add_task(environment: &Environment, project: &Project, mut task: Task) -> Result<Task> {
        let above_branches = highest_on_other_branches(environment, project).saturating_add(1);
        edit(project, |root, before| {
            task.id = Some(TaskId::Number(next_number(&before.tasks).max(above_branches)));
            append_task(root, &task);
            Ok(task)
        })
    }

    pub fn complete_task(project: &Project, id: &str) -> Result<Task> {
        edit(project, |root, before| {
            let (index, task) = backlog::find(&before.tasks, id)?;
            let mut task = task.clone();
            if task.status != COMPLETED
                && let Some(written) = tree::task_objects(root).into_iter().nth(index)
            {
                task.status = COMPLETED.to_owned();
                task.completed_at = Some(clock::local_date());
                write_status(written, &task);
            }
            Ok(task)
        })
    }

    pub fn add_handoff(
        environment: &Environment,
        project: &Project,
        handoff: &Handoff,
    ) -> Result<()> {
        edit(project, |root, _| {
            if let Some(previous) = tree::value_of(root, LAST)
                && !tree::is_null(&previous)
            {
                tree::list(root, EARLIER).insert(0, tree::copy(&previous));
                drop_old_handoffs(environment, project, root);
            }
            let properties = tree::filled_properties(&json!(handoff), &HANDOFF_KEYS);
            tree::set(root, LAST, CstInputValue::Object(properties));
            Ok(())
        })
    }

    /// Writes down the ids that were only implied, as for a repeated one. They would move to other tasks
    /// once a task is added.
    fn write_implied_ids(&self, root: &CstObject) {
        for (index, (written, task)) in tree::task_objects(root).iter().zip(&self.tasks).enumerate()
        {
            let id = tree::input(&json!(task.id));
            match written.get("id") {
                Some(property) if self.numbered.contains(&index) => property.set_value(id),
                Some(_) => {}
                None => {
                    written.insert(0, "id", id);
                }
            }
        }
    }
}

fn is_typo_of_tasks(key: &str) -> bool {
    key != TASKS && strsim::osa_distance(&key.to_lowercase(), TASKS) <= 1
}

fn into_handoff(session: Session) -> Handoff {
    match session {
        MapOr::Map(handoff) => handoff,
        MapOr::Other(date) => Handoff { date: Some(date), ..Handoff::default() },
    }
}

/// Returns the positions of the tasks that got a number. Two branches may each have added a task under
/// one id, and then the first in the file keeps it.
fn give_unique_ids(tasks: &mut [Task]) -> HashSet<usize> {
    let mut next = next_number(tasks);
    let mut taken = HashSet::new();
    let mut numbered = HashSet::new();
    for (index, task) in tasks.iter_mut().enumerate() {
        if let Some(id) = &task.id
            && taken.insert(id.clone())
        {
            continue;
        }
        task.id = Some(TaskId::Number(next));
        numbered.insert(index);
        next = next.saturating_add(1);
    }
    numbered
}

fn append_task(root: &CstObject, task: &Task) {
    let fields = json!(task);
    let filled = TASK_KEYS.iter().filter(|key| !fields[key].is_null());
    let properties: Vec<_> = filled.map(|key| format!("\"{key}\": {}", fields[key])).collect();

    let tasks = tree::list(root, TASKS);
    if tasks.elements().is_empty() {
        tasks.ensure_multiline();
    }
    tasks.append(tree::on_one_line(&properties));
}

fn write_status(written: CstObject, task: &Task) {
    let was_one_line = !written.to_string().contains('\n');
    tree::set(&written, "status", task.status.as_str().into());
    tree::set(&written, "completed_at", tree::input(&json!(task.completed_at)));

    // The editor puts each new key on a line of its own.
    if was_one_line {
        let properties: Vec<_> = written.properties().iter().map(ToString::to_string).collect();
        written.replace_with(tree::on_one_line(&properties));
    }
}

fn drop_old_handoffs(environment: &Environment, project: &Project, root: &CstObject) {
    let earlier = tree::list(root, EARLIER).elements();
    if earlier.len() <= MOST_EARLIER {
        return;
    }
    let Some(mut committed) = committed_handoffs(environment, project) else { return };
    for node in earlier.into_iter().skip(MOST_EARLIER).rev() {
        let written = node.to_serde_value();
        if let Some(index) = committed.iter().position(|held| Some(held) == written.as_ref()) {
            committed.swap_remove(index);
            node.remove();
        }
    }
}

/// The handoffs in the last commit, with the user's own keys. `None` if git cannot show them.
fn committed_handoffs(environment: &Environment, project: &Project) -> Option<Vec<Value>> {
    let arguments = ["cat-file", "blob", &format!("HEAD:./{BACKLOG_FILE}")];
    let text = git::answer(environment, &project.root, &arguments, "").ok()?;
    let path = project.path(BACKLOG_FILE);
    require_few_values(&path, &text).ok()?;
    let committed = tree::parse(&path, text.trim_start_matches('\u{feff}')).ok()?;
    let nodes = tree::handoff_nodes(&committed.object_value()?);
    nodes.iter().map(|node| node.to_serde_value()).collect()
}

fn next_number(tasks: &[Task]) -> i64 {
    tasks.iter().filter_map(Task::number).fold(0, i64::max).saturating_add(1)
}

/// The highest number that was given to a task on a branch that is yet to be merged, or else 0. Staying above
/// it spares a task a new number after the merge.
fn highest_on_other_branches(environment: &Environment, project: &Project) -> i64 {
    let log = "log --branches --remotes --not HEAD --format= -p -U0 --no-color --no-ext-diff --no-textconv --";
    let arguments: Vec<_> = log.split(' ').chain([BACKLOG_FILE]).collect();
    // If git cannot tell, the worst that follows is that new number.
    let Ok(changes) = git::run(environment, &project.root, &arguments) else { return 0 };
    changes.stdout.split("\"id\":").skip(1).filter_map(leading_number).max().unwrap_or(0)
}

fn leading_number(text: &str) -> Option<i64> {
    let digits = text.trim_start().split(|character: char| !character.is_ascii_digit()).next()?;
    digits.parse().ok()
}

/// `change` gets the file's syntax tree, and what the file held before.
fn edit<T>(
    project: &Project,
    change: impl FnOnce(&CstObject, &BacklogFile) -> Result<T>,
) -> Result<T> {
    // The installer holds the same lock while it moves the backlog into a database.
    let _lock = Lock::on_folder(&project.root)?;
    require_yaml_store(project)?;

    let path = project.path(BACKLOG_FILE);
    let bytes = files::read_bytes(&path, limits::FILE_BYTES)?;
    let text = bytes.clone().map(|bytes| files::decode(&path, bytes)).transpose()?;
    let text = text.filter(|text| !text.trim().is_empty());
    let text = text.as_deref().unwrap_or(EMPTY);
    let before = BacklogFile::parse(&path, text)?;

    let parsed = tree::parse(&path, text)?;
    let root = parsed.object_value_or_set();
    before.write_implied_ids(&root);
    let result = change(&root, &before)?;

    let after = require_room(&path, parsed.to_string())?;
    match bytes {
        Some(bytes) => files::replace(&path, &bytes, after.as_bytes())?,
        None => files::create(&files::canonical(&path), after.as_bytes())?,
    }
    Ok(result)
}

/// A file over a limit could not be read again.
fn require_room(path: &Path, text: String) -> Result<String> {
    const NEXT_STEP: &str = "Remove some completed tasks or old handoffs.";
    if text.len() as u64 > limits::FILE_BYTES {
        let limit = limits::describe(limits::FILE_BYTES);
        let cause = format!("this change would take the file over the {limit} limit");
        return Err(Problem::in_file(path, cause, NEXT_STEP));
    }
    if let Err(problem) = require_few_values(path, &text) {
        let cause = format!("with this change {}", problem.cause);
        return Err(Problem::in_file(path, cause, NEXT_STEP));
    }
    Ok(text)
}

/// The store may have changed since it was opened, and then nobody would read the file again.
fn require_yaml_store(project: &Project) -> Result<()> {
    let path = project.path(CONFIG_FILE);
    let text = files::read_text(&path)?;
    if settings::parse(&path, text.as_deref().unwrap_or(""))?.store == StoreKind::Yaml {
        return Ok(());
    }
    let cause = "the project has just moved to the SQLite store, so nothing was saved";
    Err(Problem::in_file(&path, cause, "Run this again."))
}
