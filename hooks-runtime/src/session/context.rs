//! What stays the same while one event is handled.

use std::path::{Path, PathBuf};

use super::Session;
use super::state::Turn;
use crate::base::environment::Environment;
use crate::base::{files, text};
use crate::project::Project;
use crate::project::rule_files::launch::Launch;
use crate::protocol::call::{Call, Site};
use crate::protocol::capabilities::Capabilities;
use crate::protocol::event::{Action, Origin, Prompt, ToolCall};
use crate::protocol::verdict::STOP_BLOCKED;
use crate::settings::own_files::OwnFiles;
use crate::worktree::Worktree;

/// Where an event happens, and for which agent.
pub struct HookContext<'a> {
    pub environment: &'a Environment,
    /// The checkout that the agent works in. That can be a worktree other than the session's.
    pub project: &'a Project,
    pub session: &'a Session,
    pub capabilities: &'static Capabilities,
    pub origin: Origin<'a>,
    /// The files in which any of the known agents keeps its hooks, relative to the project.
    pub wiring_files: &'a [&'static str],
    /// The other files that can turn hooks off, each with a word that such a setting holds.
    pub hook_switches: &'a [(&'static str, &'static str)],
    /// This is false for a session that was started by hand, where nothing is enforced.
    pub has_hooks: bool,
    /// When this process began, in microseconds since the Unix epoch.
    pub called_at: i64,
}

impl<'a> HookContext<'a> {
    /// The real file behind a path in a tool call.
    pub fn locate(&self, path: impl AsRef<Path>) -> PathBuf {
        files::canonical(&self.environment.resolve(&self.folder(), path))
    }

    /// The real file that a read tool takes `path` for.
    pub fn locate_read(&self, path: &str) -> PathBuf {
        files::canonical(&self.place_read(path))
    }

    /// The same as an absolute path, whose links are not resolved.
    pub fn place_read(&self, path: &str) -> PathBuf {
        let site = self.site();
        let places = site.meant_to_exist(path, self.capabilities.respellings);
        places.into_iter().next().unwrap_or_else(|| site.place(path))
    }

    fn site(&self) -> Site<'a> {
        Site { environment: self.environment, project: self.project, folder: self.folder() }
    }

    /// The folder that the agent is in.
    pub fn folder(&self) -> PathBuf {
        self.environment.working_dir.join(self.origin.working_dir.unwrap_or(""))
    }

    /// The client as it was started, which can be in another folder than the agent is in now.
    pub fn launch(&self) -> Launch<'a> {
        let named =
            self.capabilities.project_variable.and_then(|name| self.environment.get_os(name));
        Launch::new(self.environment, self.project, &self.locate(named.unwrap_or("".as_ref())))
    }

    pub fn is_subagent(&self) -> bool {
        self.origin.subagent.is_some()
    }

    /// Some agents make prompts themselves, and some send the reason for a blocked stop as one.
    pub fn is_from_user(&self, prompt: &Prompt<'_>, turn: &Turn) -> bool {
        let is_echo = self.capabilities.echoes_stop_reason
            && turn.blocked_stops > 0
            && prompt.text.contains(STOP_BLOCKED);
        !prompt.is_automatic && !is_echo && !self.is_subagent()
    }

    pub fn own_files(&self) -> OwnFiles<'a> {
        OwnFiles {
            environment: self.environment,
            project: self.project,
            wiring_files: self.wiring_files,
        }
    }

    pub fn worktree(&self) -> Worktree<'a> {
        Worktree::new(self.environment, self.project)
    }

    /// The flags that choose this session in a command of the agent's.
    pub fn session_flags(&self) -> String {
        self.session.flags(self.project, self.environment)
    }

    pub fn call(&self, tool: &'a ToolCall<'a>) -> Call<'a> {
        let mut folder = self.folder();
        if matches!(tool.action, Action::Shell(_))
            && let Some(own_folder) = tool.field("cwd")
        {
            folder = self.environment.resolve(&folder, own_folder);
        }
        let site = Site { folder: folder.components().collect(), ..self.site() };
        Call::new(site, tool, self.capabilities)
    }

    /// The canonical paths of the files that an edit tool changes.
    pub fn edited_files(&self, tool: &ToolCall<'_>) -> Vec<PathBuf> {
        let Action::Edit(edits) = &tool.action else { return Vec::new() };
        let site = self.site();
        let mut paths = Vec::new();
        for edit in edits {
            let mut places = site.meant_by_edit(edit, self.capabilities.respellings);
            // Once the tool has run, the disk shows which meanings it did not take.
            if places.iter().any(|place| place.exists()) {
                places.retain(|place| place.exists());
            }
            paths.extend(places.iter().map(|place| files::canonical(place)));
        }
        paths.dedup();
        paths
    }

    /// Identifies a call. It is the same before and after the tool.
    pub fn call_digest(&self, tool: &ToolCall<'_>) -> String {
        let parts =
            [self.origin.subagent, self.origin.call_id, Some(tool.name), tool.field("command")];
        text::short_digest(parts.map(|part| part.unwrap_or("")).join("\0"))
    }
}
