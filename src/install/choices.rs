//! What the user chooses, and the settings that each level stands for.

use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::project::install_record::InstallRecord;
use ghost_runtime::project::{INSTALL_RECORD, Project};
use ghost_runtime::settings::keys::{self, Settings};
use ghost_runtime::settings::{Config, StoreKind};
use serde_json::Value;

use super::subfolders::Wish;
use crate::adopt::Offer;

pub const DEFAULT_LEVEL: u8 = 2;
/// From this level upwards, pressing Enter gives proofs, guards, the text of the rules, and hooks in subfolders.
pub const PROTECTING_LEVEL: u8 = 2;
pub const TOP_LEVEL: u8 = 4;
pub const STORES: [StoreKind; 2] = [StoreKind::Yaml, StoreKind::Sqlite];

#[derive(Clone)]
pub struct Choices {
    pub agents: Vec<&'static Agent>,
    pub level: u8,
    pub store: StoreKind,
    /// Whether to include the anti-hallucination rules. This and `backlog` affect only a new
    /// config.
    pub ah_rules: bool,
    pub backlog: bool,
    /// What this run adds to the config.
    pub adopted: Vec<Offer>,
    /// The user has asked that agents read the rules from their files.
    pub declines_delivery: bool,
    pub subfolders: Wish,
    pub get_with: Option<String>,
    /// The user sees the plan, and is asked before it is applied.
    pub is_reviewed: bool,
}

/// A setting that is turned on from `level` upwards. `on` and `off` are JSON, and so valid YAML
/// too.
pub struct Preset {
    pub key: &'static str,
    pub level: u8,
    on: &'static str,
    off: &'static str,
}

const fn switch(key: &'static str, level: u8) -> Preset {
    Preset { key, level, on: "true", off: "false" }
}

pub const PRESETS: [Preset; 11] = [
    switch("gates.block_until_tier1", 2),
    Preset { key: "gates.prompt_health_warnings", level: 2, on: "[40, 60, 80]", off: "[]" },
    switch("gates.tier2_keyword_scan", 3),
    switch("startup.parallel_checks", 4),
    Preset { key: "edits.save_reminder_every", level: 4, on: "15", off: "0" },
    switch("edits.log", 4),
    switch("edits.trace", 4),
    Preset {
        key: "rule_zero.consolidated_files",
        level: 4,
        on: r#"{"MEMORY.md": ["memory", "pointer", "reference", "project state"]}"#,
        off: "{}",
    },
    switch("stop.require_self_verification", 4),
    switch("stop.require_audit_pass", 4),
    switch("stop.require_completion_check", 4),
];

impl Preset {
    pub fn text_at(&self, level: u8) -> &'static str {
        if level >= self.level { self.on } else { self.off }
    }

    fn value_at(&self, level: u8) -> Value {
        keys::parse_value(self.text_at(level))
    }
}

/// The highest level for which `config` has a boolean preset turned on.
pub fn level_of(config: &Config) -> u8 {
    let current = keys::flatten(config);
    PRESETS
        .iter()
        .filter(|preset| current.get(preset.key) == Some(&Value::Bool(true)))
        .map(|preset| preset.level)
        .max()
        .unwrap_or(1)
}

/// The settings to change when going from one level to another, and the keys that are left alone
/// because they hold a value of the user's own.
pub fn level_change(current: &Settings, from: u8, to: u8) -> (Settings, Vec<&'static str>) {
    let mut changes = Settings::new();
    let mut own_keys = Vec::new();
    for preset in &PRESETS {
        let value = current.get(preset.key);
        let wanted = preset.value_at(to);
        if preset.text_at(from) == preset.text_at(to) || value == Some(&wanted) {
            continue;
        }
        if value == Some(&preset.value_at(from)) {
            changes.insert(preset.key.to_owned(), wanted);
        } else {
            own_keys.push(preset.key);
        }
    }
    (changes, own_keys)
}

pub fn store_named(name: &str) -> Option<StoreKind> {
    STORES.into_iter().find(|store| store_name(*store) == name)
}

pub fn store_name(store: StoreKind) -> &'static str {
    match store {
        StoreKind::Yaml => "yaml",
        StoreKind::Sqlite => "sqlite",
    }
}

impl Choices {
    pub fn new(agents: &[&'static Agent], level: u8, store: StoreKind) -> Self {
        Self {
            agents: Vec::new(),
            level,
            store,
            ah_rules: true,
            backlog: true,
            adopted: Vec::new(),
            declines_delivery: false,
            subfolders: Wish::Keep,
            get_with: None,
            is_reviewed: false,
        }
        .adding(agents)
    }

    pub fn recorded(project: &Project, record: &InstallRecord) -> Result<Self> {
        record.require_known_format(project)?;
        let Some(store) = store_named(&record.store) else {
            return Err(unknown_in_record(project, &format!("the store `{}`", record.store)));
        };
        if !(1..=TOP_LEVEL).contains(&record.level) {
            return Err(unknown_in_record(project, &format!("level {}", record.level)));
        }
        let mut agents = Vec::new();
        for id in &record.platforms {
            let Some(agent) = agents::named(id) else {
                return Err(unknown_in_record(project, &format!("the platform `{id}`")));
            };
            agents.push(agent);
        }
        Ok(Self { get_with: record.get_with.clone(), ..Self::new(&agents, record.level, store) })
    }

    /// Adds agents to the choice. They are kept in one fixed order, so that equal choices give
    /// equal files.
    pub fn adding(mut self, more: &[&'static Agent]) -> Self {
        self.agents = agents::ALL
            .into_iter()
            .filter(|agent| self.has(agent) || more.iter().any(|added| added.id == agent.id))
            .collect();
        self
    }

    pub fn has(&self, agent: &Agent) -> bool {
        self.agents.iter().any(|chosen| chosen.id == agent.id)
    }

    /// Whether this run adds something to the list with this dotted key.
    pub fn adopts_into(&self, key: &str) -> bool {
        let mut lists = self.adopted.iter().filter_map(|offer| offer.addition.items());
        lists.any(|(list, _)| list == key)
    }

    /// The chosen agents, and the custom agent, which is always wired.
    pub fn wired(&self) -> Vec<&'static Agent> {
        self.clone().adding(&[agents::MANUAL]).agents
    }

    pub fn agent_ids(&self) -> Vec<String> {
        self.agents.iter().map(|agent| agent.id.to_owned()).collect()
    }

    /// Whether a chosen agent's hooks run project commands only with the user's approval.
    pub fn needs_approvals(&self) -> bool {
        self.agents
            .iter()
            .filter_map(|agent| agent.dialect)
            .any(|dialect| dialect.capabilities().has_sandbox)
    }
}

fn unknown_in_record(project: &Project, what: &str) -> Problem {
    Problem::in_file(
        &project.path(INSTALL_RECORD),
        format!("{what} is not known"),
        "Install a newer ghost-setup, or restore the file from version control.",
    )
}
