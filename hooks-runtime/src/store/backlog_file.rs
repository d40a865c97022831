//! `backlog.json`. People and agents edit it too, so a change leaves the rest of its text alone.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::BACKLOG_FILE;
use super::backlog::{self, COMPLETED, Handoff, Task, TaskId};
use crate::base::environment::Environment;
use crate::base::files::{self, Lock};
use crate::base::problem::{Problem, Result};
use crate::base::{clock, git, limits};
use crate::config::document::{Document, json_options, json_problem};
use crate::config::{self, MapOr, StoreKind};
use crate::project::{CONFIG_FILE, Project};

const EMPTY: &str = include_str!("../../../templates/backlog.json");
const LAST: &str = "last_session";
const EARLIER: &str = "earlier_sessions";
/// Sessions that run side by side must each find their own handoff; older ones are in git.
const MOST_EARLIER: usize = 100;
const TASK_KEYS: [&str; 7] =
    ["id", "item", "status", "priority", "category", "created", "completed_at"];
const HANDOFF_KEYS: [&str; 7] =
    ["topic", "completed", "next_items", "date", "session_id", "saved_at", "prompt_count"];

pub(super) struct BacklogFile {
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
        Self::parse(&path, &files::read_text(&path)?.unwrap_or_default())
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let document = Document::of_json(path, text)?;
        let Written { mut tasks, last_session, earlier_sessions } = document.read()?;
        // Other keys are the user's own, but a slip in this one would hide every task.
        if tasks.is_empty()
            && document.keys().any(|key| {
                key != "tasks" && strsim::osa_distance(&key.to_lowercase(), "tasks") <= 1
            })
        {
            return Err(document.missing_key(&[], "tasks", "Rename that key."));
        }
        let mut next = next_number(&tasks);
        // Two branches may each have added a task under one id. The first in the file keeps it.
        let (mut taken, mut numbered) = (HashSet::new(), HashSet::new());
        for (index, task) in tasks.iter_mut().enumerate() {
            if !task.id.clone().is_some_and(|id| taken.insert(id)) {
                task.id = Some(TaskId::Number(next));
                numbered.insert(index);
                next = next.saturating_add(1);
            }
        }
        let handoffs = last_session.into_iter().chain(earlier_sessions).map(|it| match it {
            MapOr::Map(handoff) => handoff,
            MapOr::Other(date) => Handoff { date: Some(date), ..Handoff::default() },
        });
        Ok(Self { tasks, handoffs: handoffs.collect(), numbered })
    }

    pub fn add_task(environment: &Environment, project: &Project, mut task: Task) -> Result<Task> {
        let above_branches = highest_on_other_branches(environment, project).saturating_add(1);
        edit(project, |root, before| {
            task.id = Some(TaskId::Number(next_number(&before.tasks).max(above_branches)));
            let tasks = list(root, "tasks");
            if tasks.elements().is_empty() {
                tasks.ensure_multiline();
            }
            let fields = json!(task);
            let keys = TASK_KEYS.iter().filter(|key| !fields[key].is_null());
            tasks.append(on_one_line(keys.map(|key| format!("\"{key}\": {}", fields[key]))));
            Ok(task)
        })
    }

    pub fn complete_task(project: &Project, id: &str) -> Result<Task> {
        edit(project, |root, before| {
            let (index, task) = backlog::find(&before.tasks, id)?;
            let mut task = task.clone();
            if task.status != COMPLETED
                && let Some(written) = task_objects(root).get(index)
            {
                (task.status, task.completed_at) = (COMPLETED.into(), Some(clock::local_date()));
                let was_one_line = !written.to_string().contains('\n');
                set(written, "status", COMPLETED.into());
                set(written, "completed_at", input(&json!(task.completed_at)));
                if was_one_line {
                    written.clone().replace_with(on_one_line(
                        written.properties().iter().map(ToString::to_string),
                    ));
                }
            }
            Ok(task)
        })
    }

    pub fn add_handoff(project: &Project, handoff: &Handoff) -> Result<()> {
        edit(project, |root, _| {
            let previous = root.get(LAST).and_then(|it| it.value());
            if let Some(previous) = previous.filter(|it| it.as_null_keyword().is_none()) {
                let earlier = list(root, EARLIER);
                earlier.insert(0, copy(&previous));
                earlier.elements().into_iter().skip(MOST_EARLIER).for_each(CstNode::remove);
            }
            set(root, LAST, object(&json!(handoff), &HANDOFF_KEYS));
            Ok(())
        })
    }

    /// The text of a file with these tasks and handoffs. The keys of the user's own in the `earlier` text
    /// stay, also on each task that is still there.
    pub fn text(
        path: &Path,
        earlier: &str,
        tasks: &[Task],
        handoffs: &[Handoff],
    ) -> Result<String> {
        let earlier = if earlier.trim().is_empty() { EMPTY } else { earlier };
        let before = Self::parse(path, earlier)?;
        let tree =
            CstRootNode::parse(earlier, &json_options()).map_err(|it| json_problem(path, &it))?;
        let root = tree.object_value_or_set();
        let identities = before.tasks.iter().map(|task| (&task.item, &task.created));
        let written: HashMap<_, _> = identities.zip(task_objects(&root)).collect();
        let with_own_keys = |task: &Task| {
            let old = written.get(&(&task.item, &task.created)).into_iter().flat_map(properties);
            let own = old.filter(|(key, _)| !TASK_KEYS.contains(&key.as_str()));
            CstInputValue::Object(
                set_keys(&json!(task), &TASK_KEYS).into_iter().chain(own).collect(),
            )
        };
        if tasks != before.tasks {
            set(&root, "tasks", CstInputValue::Array(tasks.iter().map(with_own_keys).collect()));
        }
        if handoffs != before.handoffs {
            let mut sessions = handoffs.iter().map(|it| object(&json!(it), &HANDOFF_KEYS));
            set(&root, LAST, sessions.next().unwrap_or(CstInputValue::Null));
            set(&root, EARLIER, CstInputValue::Array(sessions.collect()));
        }
        require_room(path, tree.to_string())
    }
}

fn next_number(tasks: &[Task]) -> i64 {
    tasks.iter().filter_map(Task::number).fold(0, i64::max).saturating_add(1)
}

/// The highest number that was given to a task on a branch that is yet to be merged, or else 0. Staying above
/// it spares a task a new number after the merge.
fn highest_on_other_branches(environment: &Environment, project: &Project) -> i64 {
    let log = "log --branches --remotes --not HEAD --format= -p -U0 --no-color --no-ext-diff --no-textconv --";
    let arguments = Vec::from_iter(log.split(' ').chain([BACKLOG_FILE]));
    let offline = environment.clone().with("GIT_NO_LAZY_FETCH", "1");
    let changes =
        git::run(&offline, &project.root, &arguments).map(|it| it.stdout).unwrap_or_default();
    let number =
        |rest: &str| rest.trim_start().split(|it: char| !it.is_ascii_digit()).next()?.parse().ok();
    changes.split("\"id\":").skip(1).filter_map(number).max().unwrap_or(0)
}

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
    let tree = CstRootNode::parse(text, &json_options()).map_err(|it| json_problem(&path, &it))?;
    let root = tree.object_value_or_set();
    // An id that was only implied, as for a repeated one, would move to another task once a task is added.
    for (index, (written, task)) in task_objects(&root).iter().zip(&before.tasks).enumerate() {
        match written.get("id") {
            None => drop(written.insert(0, "id", input(&json!(task.id)))),
            Some(id) if before.numbered.contains(&index) => id.set_value(input(&json!(task.id))),
            Some(_) => {}
        }
    }
    let result = change(&root, &before)?;
    let after = require_room(&path, tree.to_string())?;
    match bytes {
        Some(bytes) => files::replace(&path, &bytes, after.as_bytes())?,
        None => files::create(&files::canonical(&path), after.as_bytes())?,
    }
    Ok(result)
}

fn require_room(path: &Path, text: String) -> Result<String> {
    if text.len() as u64 <= limits::FILE_BYTES {
        return Ok(text);
    }
    let limit = limits::describe(limits::FILE_BYTES);
    let cause = format!("this change would take the file over the {limit} limit");
    Err(Problem::in_file(path, cause, "Remove some completed tasks."))
}

/// The store may have changed since it was opened, and then nobody would read the file again.
fn require_yaml_store(project: &Project) -> Result<()> {
    let path = project.path(CONFIG_FILE);
    let text = files::read_text(&path)?.unwrap_or_default();
    if config::parse(&path, &text)?.store == StoreKind::Yaml {
        return Ok(());
    }
    let cause = "the project has just moved to the SQLite store, so nothing was saved";
    Err(Problem::in_file(&path, cause, "Run this again."))
}

fn task_objects(root: &CstObject) -> Vec<CstObject> {
    list(root, "tasks").elements().iter().filter_map(CstNode::as_object).collect()
}

/// The list under `key`, made from a lone value if that is what is there.
fn list(root: &CstObject, key: &str) -> CstArray {
    let value = root.get(key).and_then(|it| it.value());
    let is_lone = |value: &CstNode| match value.as_object() {
        Some(object) => !object.properties().is_empty(),
        None => value.as_array().is_none() && value.as_null_keyword().is_none(),
    };
    if let Some(lone) = value.filter(is_lone) {
        set(root, key, CstInputValue::Array(vec![copy(&lone)]));
    }
    root.array_value_or_set(key)
}

fn set(object: &CstObject, key: &str, value: CstInputValue) {
    match object.get(key) {
        Some(property) => property.set_value(value),
        None => drop(object.append(key, value)),
    }
}

/// Git would put the conflict between two new tasks of several lines inside one object, where keeping
/// both sides gives one task with every key twice.
fn on_one_line(pairs: impl Iterator<Item = String>) -> CstInputValue {
    // The text of a number is the only input that the editor writes as it is.
    CstInputValue::Number(format!("{{{}}}", Vec::from_iter(pairs).join(", ")))
}

fn object(value: &Value, order: &[&str]) -> CstInputValue {
    CstInputValue::Object(set_keys(value, order))
}

/// The keys of `value` that are set, in `order`.
fn set_keys(value: &Value, order: &[&str]) -> Vec<(String, CstInputValue)> {
    let keys = order.iter().filter(|key| !value[key].is_null());
    keys.map(|key| ((*key).to_owned(), input(&value[key]))).collect()
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(entries) => CstInputValue::Object(
            entries.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
        Value::Null => CstInputValue::Null,
    }
}

/// Keeps an object's keys in their order, which a `Value` would not.
fn copy(node: &CstNode) -> CstInputValue {
    match node.as_object() {
        Some(object) => CstInputValue::Object(properties(&object)),
        None => input(&node.to_serde_value().unwrap_or_default()),
    }
}

fn properties(object: &CstObject) -> Vec<(String, CstInputValue)> {
    let properties = object.properties().into_iter();
    properties.filter_map(|it| Some((it.decoded_name()?, copy(&it.value()?)))).collect()
}
