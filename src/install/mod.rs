//! Plans an install, its upgrade, its repair and its removal.

mod adopted_proofs;
mod adoption;
mod agent_files;
pub mod approvals;
mod audit_excludes;
mod audit_place;
mod block_place;
pub mod choices;
pub mod client_version;
mod config_origin;
pub mod content;
mod database;
mod dropped_proofs;
mod formatters;
pub mod ignore_files;
pub mod left_store;
pub mod locate;
mod outside_backups;
mod ownership;
mod purge;
pub mod runtime;
mod starter;
mod store_edits;
pub mod subfolders;

mod scratch_copies;
#[cfg(test)]
mod tests;
pub mod undo_copies;
pub mod uninstall;
mod unrecorded_move;
mod whole_files;
mod yaml_move;

use std::collections::{BTreeMap, BTreeSet};

use approvals::Mandate;
use choices::Choices;
use ghost_runtime::VERSION;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::install_record::{FORMAT_VERSION, InstallRecord, SharedFile};
use ghost_runtime::project::{INSTALL_RECORD, Project};
use ghost_runtime::settings::Config;
use left_store::Left;

use crate::install::runtime::Comparison;
use crate::plan::{Care, Plan, Stage, Target};
use crate::takeover::{self, Harness};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Adds what is missing, and leaves what is there.
    Init,
    /// Also refreshes what nobody edited.
    Upgrade,
    /// Repairs only what is ours, and approves nothing.
    Repair,
}

/// Whose files a repair looks at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Only the files that a team commits.
    Committed,
    /// Also this user's runtime and their own wiring.
    Personal,
}

/// What a project holds before a command changes it.
pub struct Existing {
    pub project: Project,
    pub record: Option<InstallRecord>,
    pub harness: Option<Harness>,
}

/// A plan under way, with the record that it will leave.
struct Draft<'a> {
    plan: Plan,
    mode: Mode,
    environment: &'a Environment,
    /// This and the next three fields become those of the [`InstallRecord`].
    files: BTreeMap<String, String>,
    shared: BTreeMap<String, SharedFile>,
    found: BTreeSet<String>,
    left: Left,
    /// How the team gets ghost-setup, as the instructions will say it, and as they said it until now.
    get_with: Option<String>,
    earlier_get_with: Option<String>,
}

impl Existing {
    pub fn read(project: &Project) -> Result<Self> {
        let record = InstallRecord::load(project)?;
        if let Some(record) = &record {
            record.require_known_format(project)?;
        }
        Ok(Self { project: project.clone(), record, harness: Harness::find(project) })
    }

    pub fn recorded_choices(&self) -> Result<Option<Choices>> {
        self.record.as_ref().map(|record| Choices::recorded(&self.project, record)).transpose()
    }

    /// Plans everything in the project and the approvals, but not the runtime.
    fn plan_project(
        &self,
        choices: &Choices,
        mode: Mode,
        reach: Reach,
        environment: &Environment,
    ) -> Result<Plan> {
        let before = self.recorded_choices()?;
        let mut draft = Draft::new(self, mode, environment);
        draft.get_with.clone_from(&choices.get_with);
        let config = draft.content(self, choices)?;
        draft.ignore_private_folders()?;
        if let Some(harness) = &self.harness {
            takeover::retire(harness, &mut draft.plan)?;
        }

        draft.add_agents(choices, &config)?;
        if let Some(before) = &before {
            for agent in before.agents.iter().filter(|agent| !choices.has(agent)) {
                draft.remove_agent(agent)?;
            }
        }
        if mode == Mode::Upgrade {
            draft.remove_unclaimed_files()?;
        }

        if reach == Reach::Personal {
            subfolders::plan(&mut draft.plan, &choices.agents, choices.subfolders, environment)?;
            outside_backups::move_to_home(&mut draft.plan);
        }
        if choices.needs_approvals() && mode != Mode::Repair {
            self.approve_commands(&mut draft, choices, &config)?;
        } else if before.as_ref().is_some_and(Choices::needs_approvals) && mode == Mode::Upgrade {
            approvals::withdraw(&mut draft.plan, environment)?;
        }

        // A teammate's first run must leave the committed record as it is.
        let has_other_agents =
            before.is_none_or(|before| before.agent_ids() != choices.agent_ids());
        if has_other_agents || draft.refreshes_instructions() {
            draft.keep_formatters_off(choices)?;
            draft.rewrite_old_excludes(self.record.as_ref(), &config);
            draft.record(choices, self.record.as_ref())?;
        }
        Ok(draft.plan)
    }

    fn approve_commands(
        &self,
        draft: &mut Draft,
        choices: &Choices,
        config: &Config,
    ) -> Result<()> {
        // A script may run this after every pull, and a pull can bring any command. It can also
        // take the record away, but not the approvals.
        let is_first = self.record.is_none() && !approvals::exist(&self.project, draft.environment);
        let mandate = if is_first || choices.is_reviewed { Mandate::All } else { Mandate::Nothing };
        approvals::grant(&mut draft.plan, config, mandate, draft.environment)
    }

    /// Plans the whole install, with the runtime.
    pub fn plan(&self, choices: &Choices, mode: Mode, environment: &Environment) -> Result<Plan> {
        let version_check = match &self.record {
            Some(record) => record.require_new_enough(&self.project),
            None => Ok(()),
        };
        if mode == Mode::Upgrade {
            version_check.clone()?;
        }

        let mut plan = self.plan_project(choices, mode, Reach::Personal, environment)?;
        if let Err(problem) = version_check {
            plan.warnings.push(problem.to_string());
        }
        if mode != Mode::Repair {
            for leftover in takeover::ghost_alice_hooks(environment) {
                plan.warnings.push(leftover.to_string());
            }
        }

        let comparison = if mode == Mode::Init { Comparison::Quick } else { Comparison::Bytes };
        runtime::plan(&mut plan, environment, comparison)?;
        Ok(plan)
    }
}

/// Plans the repair of the wiring, the runtime and missing files of ours. It leaves alone the
/// user's content and anything of the Python harness.
pub fn repair(
    project: &Project,
    record: &InstallRecord,
    reach: Reach,
    environment: &Environment,
) -> Result<Plan> {
    let existing =
        Existing { project: project.clone(), record: Some(record.clone()), harness: None };
    let choices = Choices::recorded(project, record)?;
    match reach {
        Reach::Committed => existing.plan_project(&choices, Mode::Repair, reach, environment),
        Reach::Personal => existing.plan(&choices, Mode::Repair, environment),
    }
}

impl<'a> Draft<'a> {
    fn new(existing: &Existing, mode: Mode, environment: &'a Environment) -> Self {
        let mut draft = Self {
            plan: Plan::new(&existing.project),
            mode,
            environment,
            files: BTreeMap::new(),
            shared: BTreeMap::new(),
            found: BTreeSet::new(),
            left: Left::Nothing,
            get_with: None,
            earlier_get_with: None,
        };
        match &existing.record {
            Some(record) => draft.start_from(record),
            None => draft.start_without_record(),
        }
        draft
    }

    fn start_from(&mut self, record: &InstallRecord) {
        self.files = record.files.clone();
        self.shared = record.shared.clone();
        self.found = record.found.clone();
        self.left = Left::in_record(record);
        self.get_with = record.get_with.clone();
        self.earlier_get_with = record.get_with.clone();
    }

    fn start_without_record(&mut self) {
        if let Some(last) = ownership::last_record(&self.plan.project) {
            self.left = Left::in_record(&last);
            // Our blocks in the ignore files outlast an uninstall, and so must what it takes to undo them exactly.
            let ignore_files = ignore_files::names(&self.plan.project);
            self.shared = last.shared;
            self.shared.retain(|name, _| ignore_files.contains(name));
        }
        self.found = ownership::found_without_record(&self.plan);
    }

    fn refreshes_instructions(&self) -> bool {
        self.mode == Mode::Upgrade || self.get_with != self.earlier_get_with
    }

    fn record(&mut self, choices: &Choices, earlier: Option<&InstallRecord>) -> Result<()> {
        self.shared.retain(|_, shared| *shared != SharedFile::default());
        let runtime_version = match earlier {
            Some(earlier) if earlier.needs_newer_runtime() => earlier.runtime_version.clone(),
            _ => VERSION.to_owned(),
        };
        let (left_store, left_database) = self.left.for_record();
        let record = InstallRecord {
            format_version: FORMAT_VERSION,
            runtime_version,
            level: choices.level,
            store: choices::store_name(choices.store).to_owned(),
            platforms: choices.agent_ids(),
            get_with: self.get_with.clone(),
            left_store,
            left_database,
            files: self.files.clone(),
            shared: self.shared.clone(),
            found: self.found.clone(),
        };
        if Some(&record) == earlier {
            return Ok(());
        }
        let target =
            Target::new(INSTALL_RECORD, "what is installed", Stage::Record).with(Care::NoBackup);
        self.plan.put(target, Some(pretty_json(&record)?))
    }
}

fn pretty_json(record: &impl serde::Serialize) -> Result<Vec<u8>> {
    let mut bytes = serde_json::to_vec_pretty(record).map_err(|error| {
        Problem::new(
            format!("a record cannot be written as JSON: {error}"),
            "Use folders whose paths are valid Unicode.",
        )
    })?;
    bytes.push(b'\n');
    Ok(bytes)
}
