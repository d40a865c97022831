//! The agent behind a hook call. It need not be the one that the stored command names, since some
//! agents also run another agent's entries.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::common::dialect::Dialect;
use crate::agents::common::setup::WIRING_MARK;
use crate::agents::{self, Agent};
use crate::base::environment::Environment;
use crate::base::problem::Result;
use crate::base::{checkout, files, output, text};
use crate::project::Project;
use crate::project::install_record::InstallRecord;
use crate::project::personal::PersonalRecord;
use crate::protocol::event::{Hook, Origin};
use crate::protocol::verdict::Verdict;
use crate::session;

#[derive(Clone, Copy)]
pub struct Caller {
    pub agent: &'static Agent,
    pub dialect: &'static dyn Dialect,
}

impl Caller {
    /// `None` for an agent without hooks.
    pub fn of(agent: &'static Agent) -> Option<Self> {
        Some(Self { agent, dialect: agent.dialect? })
    }

    /// The agent that is really calling through an entry of `owner`. The error holds the title of an
    /// agent that we do not support.
    pub fn behind(
        owner: Self,
        environment: &Environment,
        payload: &Value,
    ) -> Result<Self, &'static str> {
        if let Some(dialect) = owner.dialect.of_release(payload) {
            return Ok(Self { dialect, ..owner });
        }
        if !owner.dialect.capabilities().others_run_its_entries {
            return Ok(owner);
        }

        // A guest is known only by the look of its payloads, so any other sign counts for more.
        let found = agents::ALL
            .into_iter()
            .filter_map(|agent| Self::recognised(agent, environment, payload))
            .min_by_key(|caller| caller.is_guest());
        match agents::stranger(environment) {
            Some(title) if found.is_none_or(Self::is_guest) => Err(title),
            _ => Ok(found.unwrap_or(owner)),
        }
    }

    fn recognised(
        agent: &'static Agent,
        environment: &Environment,
        payload: &Value,
    ) -> Option<Self> {
        Some(Self { agent, dialect: agent.dialect?.of_caller(environment, payload)? })
    }

    /// The same caller, in the dialect of the event that `payload` tells of.
    pub fn at_event(self, payload: &Value) -> Self {
        Self { dialect: self.dialect.of_event(payload).unwrap_or(self.dialect), ..self }
    }

    /// Whether this is a second client of its agent, with a dialect of its own.
    fn is_guest(self) -> bool {
        let own = self.agent.dialect.map(Dialect::capabilities);
        !own.is_some_and(|own| std::ptr::eq(own, self.dialect.capabilities()))
    }

    /// An agent with entries of its own sends each event through those too, so the copy that comes
    /// through another agent's entry is dropped.
    pub fn has_own_entries(self, project: &Project) -> bool {
        if !self.agent.setup.wiring_file().is_some_and(|file| project.path(file).is_file()) {
            return false;
        }
        match InstallRecord::load(project) {
            Ok(Some(record)) => record.platforms.iter().any(|id| id == self.agent.id),
            // It is better to handle an event twice than not at all.
            Ok(None) | Err(_) => false,
        }
    }

    /// Personal wiring fires in every folder, also where the user never trusted anything. It acts only in a
    /// checkout where they asked for it, and only if the project's own wiring is not loaded beside it.
    pub fn needs_personal_wiring(self, environment: &Environment, project: &Project) -> bool {
        let launched_in = files::canonical(
            &self.launch_folder(environment).unwrap_or_else(|| environment.working_dir.clone()),
        );
        let loads_own =
            self.agent.setup.wiring_file().is_some_and(|file| calls_us(&launched_in.join(file)));
        if loads_own || checkout::root(&launched_in) != checkout::root(&project.root) {
            return false;
        }
        match PersonalRecord::grant_for(environment, &project.root) {
            Ok(Some(grant)) => grant.agents.contains_key(self.agent.id),
            // A grant that cannot be read allows nothing.
            Ok(None) | Err(_) => false,
        }
    }

    /// Where to look for the project: where the agent was launched, and then where the hook runs.
    pub fn folders(self, environment: &Environment) -> impl Iterator<Item = PathBuf> {
        self.launch_folder(environment).into_iter().chain([environment.working_dir.clone()])
    }

    /// `None` if the agent does not say.
    fn launch_folder(self, environment: &Environment) -> Option<PathBuf> {
        let variable = self.dialect.capabilities().project_variable?;
        Some(environment.working_dir.join(environment.get_os(variable)?))
    }

    /// The payload's session, or else a variable's, or else the one that wrote last.
    pub fn session_id(self, origin: &Origin<'_>, environment: &Environment, root: &Path) -> String {
        let variables =
            [Some(session::SESSION_VARIABLE), self.dialect.capabilities().hook_session_variable];
        let in_variables = variables.into_iter().filter_map(|name| environment.get(name?));
        for id in origin.session.into_iter().chain(in_variables) {
            if !text::safe_name(id, "").is_empty() {
                return id.to_owned();
            }
        }
        session::current_session(root, self.agent.id).unwrap_or_else(|| session::UNKNOWN.to_owned())
    }

    pub fn reply(self, hook: Hook, verdict: &Verdict) {
        // With the agent gone there is nobody left to tell.
        let _ = std::io::stdout().lock().write_all(self.dialect.encode(hook, verdict).as_bytes());
        if let Some(notice) = verdict.notice() {
            output::remark(notice);
        }
    }
}

/// Whether this wiring file holds our entries, or is our plugin.
pub fn calls_us(file: &Path) -> bool {
    matches!(files::read_text(file), Ok(Some(text)) if text.contains(WIRING_MARK))
}
