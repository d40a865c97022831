//! What a hook has said and stored. A call that skips its copies is quick, and must not be taken for a fast one.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ffi::OsString;
use std::rc::Rc;
use std::time::SystemTime;

use ghost_runtime::undo::store::Store;
use ghost_runtime::undo::store::point::Content;
use serde_json::Value;

use crate::Result;
use crate::project::Project;
use crate::timing::{Case, Sample};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reply {
    Silence,
    /// The call may run, and the user is told of the copy.
    Copied,
    /// The call is put to the user, or denied.
    Held,
    /// The stop names a loss that an undo brings back.
    Loss,
    /// Any other words.
    Remark,
}

impl Reply {
    pub fn of(sample: &Sample) -> Result<Self> {
        if sample.stdout.is_empty() {
            let has_warned = sample.stderr.contains("ghost-setup:");
            return Ok(if has_warned { Self::Remark } else { Self::Silence });
        }
        let reply: Value = serde_json::from_str(&sample.stdout)?;
        let decision = reply["hookSpecificOutput"]["permissionDecision"].as_str();
        Ok(match (decision, reply["systemMessage"].as_str()) {
            (Some("ask" | "deny"), _) => Self::Held,
            (_, Some(message)) if message.contains("A copy is kept") => Self::Copied,
            (_, Some(message)) if message.contains("is gone; \"ghost-runtime undo") => Self::Loss,
            _ => Self::Remark,
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Outcome {
    pub reply: Reply,
    /// How many files the new points can bring back.
    pub copied_files: usize,
    /// How many contents were written to the store, whether or not it had them.
    pub written_objects: usize,
}

impl Outcome {
    pub const NOTHING: Self = Self { reply: Reply::Silence, copied_files: 0, written_objects: 0 };
}

/// What a store holds at one moment.
#[derive(Default)]
pub struct Inventory {
    /// Each is the id of a turn, and that of one of its points.
    points: HashSet<(String, String)>,
    objects: HashSet<(OsString, SystemTime)>,
}

impl Inventory {
    pub fn of(store: &Store) -> Result<Self> {
        let mut inventory = Self::default();
        for turn in store.turns() {
            for point in store.points_in(&turn) {
                inventory.points.insert((turn.clone(), point));
            }
        }
        if store.folder().exists() {
            for object in store.folder().join("objects").read_dir()? {
                let object = object?;
                inventory.objects.insert((object.file_name(), object.metadata()?.modified()?));
            }
        }
        Ok(inventory)
    }

    /// What the hook that gave `sample` has done since this was taken.
    pub fn outcome_since(&self, store: &Store, sample: &Sample) -> Result<Outcome> {
        let present = Self::of(store)?;
        let mut copied_files = 0;
        for (turn, point) in present.points.difference(&self.points) {
            let files = store.point(turn, point).map_err(|problem| problem.to_string())?.files;
            copied_files +=
                files.iter().filter(|file| matches!(file.content, Content::Copied { .. })).count();
        }
        let written_objects = present.objects.difference(&self.objects).count();
        Ok(Outcome { reply: Reply::of(sample)?, copied_files, written_objects })
    }
}

/// Makes `case` fail at any run that has another outcome.
pub fn expecting(expected: Outcome, mut case: Case<'_>) -> Case<'_> {
    let project: &Project = case.project;
    let prepare = case.before_each.take();
    let noted = Rc::new(RefCell::new(Inventory::default()));
    let before = Rc::clone(&noted);

    case.before_each = Some(Box::new(move |run| {
        if let Some(prepare) = &prepare {
            prepare(run)?;
        }
        noted.replace(Inventory::of(&project.copies()?)?);
        Ok(())
    }));
    case.check = Some(Box::new(move |sample| {
        let found = before.borrow().outcome_since(&project.copies()?, sample)?;
        if found == expected {
            return Ok(());
        }
        Err(format!("expected {expected:?}, found {found:?}: {}{}", sample.stdout, sample.stderr)
            .into())
    }));
    case
}
