//! Files that we write whole. The record's hashes tell which of them someone has edited since.

use std::path::{Component, Path};

use ghost_runtime::agents::common::setup::{Instructions, Scope};
use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::install_record::fingerprint;
use ghost_runtime::settings::schema;

use super::{Draft, Mode};
use crate::plan::{Care, Stage, Target};
use crate::templates::{self, SCHEMA_FILE};
use crate::wiring::plugin;

pub struct WholeFile {
    pub name: String,
    pub purpose: &'static str,
    pub text: String,
}

pub fn schema_file() -> WholeFile {
    WholeFile {
        name: SCHEMA_FILE.to_owned(),
        purpose: "lets editors complete the config",
        text: schema::json_schema(),
    }
}

pub fn plugin_file(agent: &Agent) -> Option<WholeFile> {
    let name = agent.setup.plugin()?.file.to_owned();
    Some(WholeFile {
        name,
        purpose: "the plugin that calls the runtime",
        text: plugin::text(agent, Scope::Project)?,
    })
}

/// The instructions for an agent that has no hooks.
pub fn advice_file(agent: &Agent, get_with: Option<&str>) -> Option<WholeFile> {
    let Instructions::Advice { file, front_matter } = agent.setup.instructions else { return None };
    Some(WholeFile {
        name: file.to_owned(),
        purpose: "startup by hand, without hooks",
        text: front_matter.to_owned() + &templates::instructions(templates::ADVICE, get_with),
    })
}

pub fn skill_files(agent: &Agent) -> Vec<WholeFile> {
    let Some(folder) = agent.setup.skills_folder else { return Vec::new() };
    let mut files = Vec::new();
    for (name, text) in templates::under("skills") {
        let name = name.replacen("skills", folder, 1);
        files.push(WholeFile { name, purpose: "skill", text: text.to_owned() });
    }
    files
}

/// The record is anyone's to edit, so a name from it must not lead out of the project.
pub fn is_inside(name: &str) -> bool {
    Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}

/// Whether a recorded file stays ours, unlike the starter content that becomes the user's.
pub fn is_ours(name: &str) -> bool {
    is_inside(name) && (name == SCHEMA_FILE || is_advice(name) || is_skill_or_plugin(name))
}

fn is_advice(name: &str) -> bool {
    agents::ALL.into_iter().any(|agent| match agent.setup.instructions {
        Instructions::Advice { file, .. } => file == name,
        _ => false,
    })
}

fn is_skill_or_plugin(name: &str) -> bool {
    agents::ALL.into_iter().any(|agent| {
        agent.setup.skills_folder.is_some_and(|folder| Path::new(name).starts_with(folder))
            || agent.setup.plugin().is_some_and(|plugin| plugin.file == name)
    })
}

/// A plugin stays ours when the project's formatter has been over it.
fn is_our_plugin(name: &str, bytes: &[u8]) -> bool {
    agents::ALL
        .into_iter()
        .filter(|agent| agent.setup.wiring_file() == Some(name))
        .filter_map(plugin_file)
        .any(|file| plugin::is_same_code(bytes, file.text.as_bytes()))
}

impl Draft<'_> {
    pub(super) fn is_untouched(&self, name: &str, bytes: &[u8]) -> bool {
        self.files.get(name) == Some(&fingerprint(bytes))
    }

    /// Whether the file is there, and is not `text`.
    pub(super) fn holds_other_text(&self, name: &str, text: &str) -> Result<bool> {
        let wanted = fingerprint(text.as_bytes());
        Ok(self.plan.read(name)?.is_some_and(|bytes| fingerprint(&bytes) != wanted))
    }

    /// Creates the file if it is absent, and on an upgrade refreshes it if it is untouched.
    pub(super) fn provide(&mut self, file: &WholeFile, stage: Stage) -> Result<()> {
        let WholeFile { name, purpose, text } = file;
        if !self.plan.claim(name) {
            return Ok(());
        }

        let wanted = fingerprint(text.as_bytes());
        let needs_writing = match self.plan.read(name)? {
            None => true,
            Some(bytes) if fingerprint(&bytes) == wanted || is_our_plugin(name, &bytes) => false,
            Some(bytes) if self.refreshes(name) && self.is_untouched(name, &bytes) => true,
            Some(_) => {
                self.keep_users_version(name);
                return Ok(());
            }
        };
        if needs_writing {
            let target = Target::new(name, purpose, stage).with(Care::NoBackup);
            self.plan.put(target, Some(text.clone().into_bytes()))?;
        }
        self.files.insert(name.clone(), wanted);
        Ok(())
    }

    /// Whether this run brings the file up to date, unless someone has edited it.
    fn refreshes(&self, name: &str) -> bool {
        self.mode == Mode::Upgrade || (self.refreshes_instructions() && is_advice(name))
    }

    /// Says that the file stays, where the user might expect this run to write it.
    fn keep_users_version(&mut self, name: &str) {
        let was_written_by_us = self.files.contains_key(name);
        match self.mode {
            Mode::Upgrade if was_written_by_us => {
                self.plan.keep(name, "edited since it was written")
            }
            Mode::Init | Mode::Upgrade if !was_written_by_us => {
                self.plan.keep(name, "your own file")
            }
            _ => {}
        }
    }

    /// Removes the recorded files of ours that nothing in the plan wants.
    pub(super) fn remove_unclaimed_files(&mut self) -> Result<()> {
        let names: Vec<_> = self.files.keys().filter(|name| is_ours(name)).cloned().collect();
        for name in names {
            if self.plan.is_claimed(&name) {
                continue;
            }
            let is_edited = self.plan.read(&name)?.is_some_and(|bytes| {
                !self.is_untouched(&name, &bytes) && !is_our_plugin(&name, &bytes)
            });
            if is_edited {
                self.plan.keep(&name, "edited since it was written");
                continue;
            }
            self.plan.put(Target::new(&name, "", Stage::Content).with(Care::NoBackup), None)?;
            self.files.remove(&name);
        }
        Ok(())
    }
}
