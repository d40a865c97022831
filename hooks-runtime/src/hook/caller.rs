//! The agent behind a hook call. It need not be the one that the stored command names, since some
//! agents also run another agent's entries.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::agents::common::dialect::Dialect;
use crate::agents::{self, Agent};
use crate::base::environment::Environment;
use crate::base::{output, text};
use crate::ledger;
use crate::project::Project;
use crate::project::install_record::InstallRecord;
use crate::protocol::event::{Hook, Origin};
use crate::protocol::verdict::Verdict;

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

    /// The agent that is really calling through an entry of `owner`.
    pub fn behind(owner: Self, environment: &Environment, payload: &Value) -> Self {
        let others = agents::ALL.into_iter().filter_map(Self::of);
        let mut others = others.filter(|_| owner.dialect.capabilities().others_run_its_entries);
        others
            .find(|it| it.dialect.is_calling_through_other_entry(environment, payload))
            .unwrap_or(owner)
    }

    /// An agent with entries of its own sends each event through those too, so the copy that comes
    /// through another agent's entry is dropped.
    pub fn has_own_entries(self, project: &Project) -> bool {
        let is_recorded = || {
            let record = InstallRecord::load(project).ok().flatten();
            record.is_some_and(|record| record.platforms.iter().any(|id| id == self.agent.id))
        };
        self.agent.setup.wiring_file().is_some_and(|file| project.path(file).is_file())
            && is_recorded()
    }

    /// Where to look for the project: where the agent was launched, and then where the hook runs.
    pub fn folders(self, environment: &Environment) -> impl Iterator<Item = PathBuf> {
        let variable = self.dialect.capabilities().project_variable;
        let launched_in = variable.and_then(|name| environment.get_os(name));
        let here = &environment.working_dir;
        launched_in.map(|folder| here.join(folder)).into_iter().chain([here.clone()])
    }

    /// The payload's session, or else a variable's, or else the one that wrote last.
    pub fn session_id(self, origin: &Origin<'_>, environment: &Environment, root: &Path) -> String {
        let variables =
            [Some(ledger::SESSION_VARIABLE), self.dialect.capabilities().hook_session_variable];
        let in_variables = variables.into_iter().filter_map(|name| environment.get(name?));
        let mut named = origin.session.into_iter().chain(in_variables);
        let usable = named.find(|id| !text::safe_name(id, "").is_empty()).map(str::to_owned);
        usable.or_else(|| ledger::current_session(root, self.agent.id)).unwrap_or_default()
    }

    pub fn reply(self, hook: Hook, verdict: &Verdict) {
        // With the agent gone there is nobody left to tell.
        let _ = std::io::stdout().lock().write_all(self.dialect.encode(hook, verdict).as_bytes());
        if let Some(notice) = verdict.notice() {
            output::remark(notice);
        }
    }
}
