//! The files that a command meets, on which the verdict depends.
//!
//! The user has an edit, an untracked file and a stash in the repository throughout. Each path in the repository that
//! the command names exists: as a committed file which the turn has edited if git is asked to restore it, and
//! otherwise as a file or folder that the turn has made. That is assumed, since the commands come without their turns.

use std::path::Path;

use serde_json::{Value, json};

use super::paths::{Kind, named_in};
use crate::guards::shell;
use crate::project::{GIT, Project};
use crate::timing::time;
use crate::undo::outcome::{Inventory, Outcome, Reply};
use crate::{Result, shell_call};

/// What the commands call the repository's root.
const ROOT_IN_COMMANDS: &str = "/project";
const EDITED: &str = "users-edit.txt";
const UNTRACKED: &str = "users-notes.txt";
const STASHED: &str = "users-stash.txt";

pub struct Stage {
    project: Project,
}

pub struct Answer {
    pub outcome: Outcome,
    pub words: String,
}

impl Answer {
    pub fn is_held(&self) -> bool {
        self.outcome.reply == Reply::Held
    }

    pub fn names_users_work(&self) -> bool {
        [EDITED, UNTRACKED, STASHED].iter().any(|name| self.words.contains(name))
    }

    pub fn print(&self, label: &str, command: &str) {
        println!("{label}: {command:?}\n    {:?}", self.words);
    }
}

impl Stage {
    pub fn clean(setup: &Path) -> Result<Self> {
        Self::between_turns(Project::with_defaults(setup)?)
    }

    pub fn with_older_work(setup: &Path) -> Result<Self> {
        let project = Project::with_defaults(setup)?;
        project.write(EDITED, "Committed.\n")?;
        project.write(STASHED, "Committed.\n")?;
        project.commit_files(0)?;
        project.write(STASHED, "The user has put this aside.\n")?;
        project.script(&format!("{GIT} stash -q"))?;
        project.write(EDITED, "The user is working on this.\n")?;
        project.write(UNTRACKED, "The user has not added this yet.\n")?;
        Self::between_turns(project)
    }

    /// Keeps a copy of the project, so that no command meets what was made for another.
    fn between_turns(project: Project) -> Result<Self> {
        project.open_gate("main")?;
        project.hook("stop", json!({}))?;
        project.script("cp -a . ../pristine")?;
        Ok(Self { project })
    }

    pub fn ask(&self, command: &str) -> Result<Answer> {
        self.set_for(command).map_err(|error| format!("no stage for {command:?}: {error}"))?;
        let store = self.project.copies()?;
        let before = Inventory::of(&store)?;
        let call = shell(&self.with_real_root(command));
        let sample = self.project.hook_despite_warnings("before-tool", call)?;

        let mut words = sample.stderr.clone();
        if !sample.stdout.is_empty() {
            let reply: Value = serde_json::from_str(&sample.stdout)?;
            let reason = reply["hookSpecificOutput"]["permissionDecisionReason"].as_str();
            words = reason.or(reply["systemMessage"].as_str()).unwrap_or(&sample.stdout).to_owned();
        }
        Ok(Answer { outcome: before.outcome_since(&store, &sample)?, words })
    }

    /// `/projects` and `src/project` are other folders.
    fn with_real_root(&self, command: &str) -> String {
        let mut text = String::new();
        let mut rest = command;
        while let Some((before, after)) = rest.split_once(ROOT_IN_COMMANDS) {
            text += before;
            if text.ends_with(is_in_name) || after.starts_with(is_in_name) {
                text += ROOT_IN_COMMANDS;
            } else {
                text += &self.project.root.to_string_lossy();
            }
            rest = after;
        }
        text + rest
    }

    fn set_for(&self, command: &str) -> Result<()> {
        let project = &self.project;
        project.script("cd .. && rm -rf project && cp -a pristine project")?;
        project.copies()?.remove().map_err(|problem| problem.to_string())?;
        let paths = named_in(command, Path::new(ROOT_IN_COMMANDS));

        let mut restored = Vec::new();
        for (path, _) in paths.iter().filter(|(_, kind)| **kind == Kind::Restored) {
            if !project.root.join(path).is_dir() {
                restored.push(path.as_path());
            }
        }
        self.commit(&restored)?;

        project.hook("prompt", json!({"prompt": "Fix the bug."}))?;
        project.hook("before-tool", shell_call())?;
        for path in restored {
            project.write(path, "The turn has edited this.\n")?;
        }
        // What lies in a folder comes before it, so a path that has another below it becomes a folder.
        for (path, kind) in paths.iter().rev() {
            if !project.root.join(path).exists() {
                let file =
                    if *kind == Kind::Folder { path.join("scrap.txt") } else { path.clone() };
                project.write(file, "The turn has made this.\n")?;
            }
        }
        Ok(())
    }

    /// The paths come from outside, and so reach git as arguments and never through a shell.
    fn commit(&self, paths: &[&Path]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        for path in paths {
            self.project.write(path, "Committed.\n")?;
        }
        let mut add = self.project.command("git");
        add.args(["--literal-pathspecs", "add", "--force", "--"]).args(paths);
        time(add, "")?;
        self.project.script(&format!("{GIT} commit -qm Named"))
    }
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || "-_.".contains(character)
}
