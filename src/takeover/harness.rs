//! Finds an install of the Python harness, and infers its agents, its level and its store.

use std::collections::BTreeSet;
use std::path::Path;

use ghost_runtime::agents::common::setup::PythonHarness;
use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::files;
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::{CONFIG_FILE, Project};
use ghost_runtime::settings::store::{DATABASE_VARIABLE, DEFAULT_DATABASE};
use ghost_runtime::settings::{self, Parsed, StoreKind};

use super::published::{
    CROSS_CHECK_SCRIPT, DATABASE_START_SCRIPT, EDIT_SCRIPT, GATE_SCRIPT, PROMPT_SCRIPT, SCRIPTS,
    START_SCRIPT, START_SCRIPTS, STOP_SCRIPT,
};
use super::{Leftover, instructions};
use crate::edit::{Document, json};
use crate::wiring::{self, Entry};

pub struct Harness {
    pub level: u8,
    pub store: StoreKind,
    /// The database that the harness's hook commands name, if they name one.
    pub database: Option<String>,
    pub agents: Vec<&'static Agent>,
    /// The folders that hold the harness's scripts, or once held them.
    pub folders: Vec<&'static str>,
    pub settings_files: BTreeSet<&'static str>,
    /// The scripts that some entry runs.
    pub(super) wired: BTreeSet<&'static str>,
}

/// A handler that runs one of the harness's scripts and nothing else.
struct ScriptCall {
    folder: &'static str,
    script: &'static str,
    database: Option<String>,
}

/// A call of a script, and where it was found.
struct WiredCall {
    agent: &'static Agent,
    settings_file: &'static str,
    call: ScriptCall,
}

/// Where the harness put its files, for each agent that it supported.
pub fn layouts() -> impl Iterator<Item = (&'static Agent, &'static PythonHarness)> {
    agents::ALL.into_iter().filter_map(|agent| Some((agent, agent.setup.python_harness.as_ref()?)))
}

/// The text of a file that may be the harness's. One that cannot be read as text is not.
pub fn text_of(path: &Path) -> Option<String> {
    files::read_text(path).ok()?
}

pub fn has_start_script(root: &Path) -> bool {
    layouts().any(|(_, layout)| holds_start_script(&root.join(layout.scripts_folder)))
}

/// Whether `folder` holds one of the harness's start scripts. Their file names are common ones, so
/// the content is checked too.
fn holds_start_script(folder: &Path) -> bool {
    START_SCRIPTS
        .iter()
        .any(|name| text_of(&folder.join(name)).is_some_and(|text| text.contains("tier1")))
}

fn script_call(entry: &Entry) -> Option<ScriptCall> {
    let words = entry.words()?;
    let command_start = words.iter().position(|word| !word.contains('='))?;
    let (assignments, command) = words.split_at(command_start);
    let [interpreter, path] = command else { return None };
    let (folder, name) = path.rsplit_once('/')?;

    let is_python = interpreter.rsplit('/').next()?.starts_with("py");
    // A path into the home folder names someone's own hooks, whatever the folder is called.
    let is_in_home = folder.starts_with('~') || folder.contains("HOME");
    if !is_python || is_in_home {
        return None;
    }

    let folder = layouts()
        .map(|(_, layout)| layout.scripts_folder)
        .find(|known| Path::new(folder).ends_with(known))?;
    let script = SCRIPTS.iter().find(|script| script.name == name)?;
    let database =
        assignments.iter().find_map(|word| word.strip_prefix(DATABASE_VARIABLE)?.strip_prefix('='));
    Some(ScriptCall { folder, script: script.name, database: database.map(str::to_owned) })
}

/// The hook entries in a settings file. For one agent the harness's wizard appended its
/// instructions to that same file, so they are removed before it is parsed.
fn entries_in(path: &Path) -> Result<Vec<Entry>> {
    let mut document = Document::read(path)?;
    instructions::remove_unedited_blocks(&mut document);
    Ok(wiring::entries(&json::value(&document)?))
}

fn wired_calls(project: &Project) -> Vec<WiredCall> {
    let mut calls = Vec::new();
    for (agent, layout) in layouts() {
        for settings_file in layout.settings_files {
            let path = project.path(settings_file);
            if !path.exists() {
                continue;
            }
            // A file that does not parse runs no script.
            let Ok(entries) = entries_in(&path) else { continue };
            for call in entries.iter().filter_map(script_call) {
                calls.push(WiredCall { agent, settings_file, call });
            }
        }
    }
    calls
}

/// Whether the project has a harness's store, and calls a start script that is gone from `folder`.
fn has_lost_its_scripts(project: &Project, folder: &str, calls: &[WiredCall]) -> bool {
    let has_store = project.path(CONFIG_FILE).exists() || project.path(DEFAULT_DATABASE).exists();
    has_store
        && calls.iter().any(|WiredCall { call, .. }| {
            call.folder == folder
                && START_SCRIPTS.contains(&call.script)
                && !project.path(folder).join(call.script).exists()
        })
}

fn read_config(project: &Project) -> Result<Option<Parsed>> {
    let path = project.path(CONFIG_FILE);
    files::read_text(&path)?.map(|text| settings::parse(&path, &text)).transpose()
}

impl Harness {
    pub fn find(project: &Project) -> Option<Self> {
        let mut calls = wired_calls(project);
        let mut agents = Vec::new();
        let mut folders = Vec::new();
        for (agent, layout) in layouts() {
            let folder = layout.scripts_folder;
            if holds_start_script(&project.path(folder))
                || has_lost_its_scripts(project, folder, &calls)
            {
                agents.push(agent);
                folders.push(folder);
            }
        }
        if folders.is_empty() {
            return None;
        }

        calls.retain(|wired| folders.contains(&wired.call.folder));
        agents.extend(calls.iter().map(|wired| wired.agent));
        let mut harness = Self {
            level: 1,
            store: StoreKind::Yaml,
            database: calls.iter().find_map(|wired| wired.call.database.clone()),
            agents,
            settings_files: calls.iter().map(|wired| wired.settings_file).collect(),
            wired: calls.iter().map(|wired| wired.call.script).collect(),
            folders,
        };
        if harness.wired.is_empty() {
            // If no script is wired, the ones that were copied into the project count as wired.
            harness.wired = harness.copied_scripts(project);
        }
        harness.infer_store_and_level(project);
        Some(harness)
    }

    fn script_text(&self, project: &Project, name: &str) -> Option<String> {
        self.folders.iter().find_map(|folder| text_of(&project.path(folder).join(name)))
    }

    fn copied_scripts(&self, project: &Project) -> BTreeSet<&'static str> {
        SCRIPTS
            .iter()
            .map(|script| script.name)
            .filter(|name| self.script_text(project, name).is_some())
            .collect()
    }

    fn infer_store_and_level(&mut self, project: &Project) {
        let (has_config, parsed) = match read_config(project) {
            Ok(Some(parsed)) => (true, parsed),
            Ok(None) => (false, Parsed::default()),
            // The upgrade reads the config again, and reports what is wrong with it.
            Err(_) => (true, Parsed::default()),
        };

        let uses_database = if self.wired.contains(DATABASE_START_SCRIPT) {
            !self.wired.contains(START_SCRIPT) || !has_config
        } else {
            match self.script_text(project, START_SCRIPT) {
                Some(text) => text.contains("sqlite3"),
                None => !has_config,
            }
        };
        self.store = if uses_database { StoreKind::Sqlite } else { parsed.store };

        let has_level_3 = match self.store {
            StoreKind::Sqlite => self.script_text(project, CROSS_CHECK_SCRIPT).is_some(),
            StoreKind::Yaml => parsed.config.gates.tier2_keyword_scan,
        };
        self.level = if self.wired.contains(STOP_SCRIPT) || self.wired.contains(EDIT_SCRIPT) {
            4
        } else if !self.wired.contains(GATE_SCRIPT) && !self.wired.contains(PROMPT_SCRIPT) {
            1
        } else if has_level_3 {
            3
        } else {
            2
        };
    }

    pub fn leftovers(&self) -> Vec<Leftover> {
        let mut leftovers = Vec::new();
        for file in &self.settings_files {
            leftovers.push(to_upgrade(file, "runs the Python harness's scripts"));
        }
        for folder in &self.folders {
            leftovers.push(to_upgrade(folder, "is the Python harness's folder of scripts"));
        }
        leftovers
    }

    /// Whether `entry` runs one of this harness's scripts and nothing else.
    pub fn owns(&self, entry: &Entry) -> bool {
        script_call(entry).is_some_and(|call| self.folders.contains(&call.folder))
    }
}

fn to_upgrade(place: &str, what: &str) -> Leftover {
    Leftover { place: place.to_owned(), what: what.to_owned(), fix: "Run `ghost-setup upgrade`." }
}
