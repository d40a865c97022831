//! Finds an install of the Python harness, and infers its agents, its level and its store.

use std::collections::BTreeSet;
use std::path::Path;

use ghost_runtime::agents::common::setup::PythonHarness;
use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::files;
use ghost_runtime::project::{CONFIG_FILE, Project};
use ghost_runtime::settings::store::{DATABASE_VARIABLE, DEFAULT_DATABASE};
use ghost_runtime::settings::{self, StoreKind};

use super::published::{
    CROSS_CHECK_SCRIPT, EDIT_SCRIPT, GATE_SCRIPTS, SCRIPTS, START_SCRIPTS, STOP_SCRIPT,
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

pub fn layouts() -> impl Iterator<Item = (&'static Agent, &'static PythonHarness)> {
    agents::ALL.into_iter().filter_map(|agent| Some((agent, agent.setup.python_harness.as_ref()?)))
}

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
    let (assignments, command) = words.split_at(words.iter().position(|word| !word.contains('='))?);
    let [interpreter, path] = command else { return None };
    let (folder, name) = path.rsplit_once('/')?;
    // A path into the home folder names someone's own hooks, whatever the folder is called.
    let is_python = interpreter.rsplit('/').next()?.starts_with("py")
        && !folder.starts_with('~')
        && !folder.contains("HOME");
    let mut folders = layouts().map(|(_, layout)| layout.scripts_folder);
    let database =
        assignments.iter().find_map(|word| word.strip_prefix(DATABASE_VARIABLE)?.strip_prefix('='));
    Some(ScriptCall {
        folder: folders.find(|known| is_python && Path::new(folder).ends_with(known))?,
        script: SCRIPTS.iter().map(|(script, _)| *script).find(|script| *script == name)?,
        database: database.map(str::to_owned),
    })
}

/// The hook entries in a settings file. For one agent the harness's wizard appended its
/// instructions to that same file, so they are removed before it is parsed.
fn entries_in(path: &Path) -> Vec<Entry> {
    let read = |mut document: Document| {
        instructions::remove_unedited_blocks(&mut document);
        json::value(&document)
    };
    Document::read(path)
        .and_then(read)
        .map(|settings| wiring::entries(&settings))
        .unwrap_or_default()
}

impl Harness {
    pub fn find(project: &Project) -> Option<Self> {
        let mut calls = Vec::new();
        for (agent, layout) in layouts() {
            for file in layout.settings_files.iter().filter(|file| project.path(file).exists()) {
                calls.extend(
                    entries_in(&project.path(file))
                        .iter()
                        .filter_map(script_call)
                        .map(|call| (agent, *file, call)),
                );
            }
        }
        let has_store =
            [CONFIG_FILE, DEFAULT_DATABASE].iter().any(|name| project.path(name).exists());
        let lost_its_scripts = |folder: &str| {
            let mut starts = calls
                .iter()
                .filter(|(.., call)| call.folder == folder && START_SCRIPTS.contains(&call.script));
            has_store && starts.any(|(.., call)| !project.path(folder).join(call.script).exists())
        };
        let is_harness =
            |folder: &str| holds_start_script(&project.path(folder)) || lost_its_scripts(folder);
        let (homes, folders): (Vec<_>, Vec<_>) = layouts()
            .map(|(agent, layout)| (agent, layout.scripts_folder))
            .filter(|(_, folder)| is_harness(folder))
            .unzip();
        if folders.is_empty() {
            return None;
        }
        calls.retain(|(.., call)| folders.contains(&call.folder));
        let mut harness = Self {
            level: 1,
            store: StoreKind::Yaml,
            database: calls.iter().find_map(|(.., call)| call.database.clone()),
            agents: homes.into_iter().chain(calls.iter().map(|(agent, ..)| *agent)).collect(),
            settings_files: calls.iter().map(|(_, file, _)| *file).collect(),
            wired: calls.iter().map(|(.., call)| call.script).collect(),
            folders,
        };
        harness.infer(project);
        Some(harness)
    }

    fn infer(&mut self, project: &Project) {
        let script = |name: &str| {
            self.folders.iter().find_map(|folder| text_of(&project.path(folder).join(name)))
        };
        if self.wired.is_empty() {
            // If no script is wired, the ones that were copied into the project count as wired.
            self.wired = SCRIPTS
                .iter()
                .map(|(name, _)| *name)
                .filter(|name| script(name).is_some())
                .collect();
        }
        let path = project.path(CONFIG_FILE);
        let parsed = files::read_text(&path)
            .and_then(|text| text.map(|text| settings::parse(&path, &text)).transpose());
        let has_config = !matches!(parsed, Ok(None));
        let parsed = parsed.ok().flatten().unwrap_or_default();
        let uses_database = match START_SCRIPTS.map(|name| self.wired.contains(name)) {
            [true, false] => true,
            [true, true] => !has_config,
            _ => script(START_SCRIPTS[1]).map_or(!has_config, |text| text.contains("sqlite3")),
        };
        self.store = if uses_database { StoreKind::Sqlite } else { parsed.store };
        let has_level_3 = match self.store {
            StoreKind::Sqlite => script(CROSS_CHECK_SCRIPT).is_some(),
            StoreKind::Yaml => parsed.config.gates.tier2_keyword_scan,
        };
        self.level = match () {
            () if self.wired.contains(STOP_SCRIPT) || self.wired.contains(EDIT_SCRIPT) => 4,
            () if !GATE_SCRIPTS.iter().any(|name| self.wired.contains(name)) => 1,
            () if has_level_3 => 3,
            () => 2,
        };
    }

    pub fn leftovers(&self) -> Vec<Leftover> {
        let leftover = |place: &str, what: &str| Leftover {
            place: place.to_owned(),
            what: what.to_owned(),
            fix: "Run `ghost-setup upgrade`.",
        };
        let entries = self
            .settings_files
            .iter()
            .map(|file| leftover(file, "runs the Python harness's scripts"));
        entries
            .chain(
                self.folders
                    .iter()
                    .map(|folder| leftover(folder, "is the Python harness's folder of scripts")),
            )
            .collect()
    }

    /// Whether `entry` runs one of this harness's scripts and nothing else.
    pub fn owns(&self, entry: &Entry) -> bool {
        script_call(entry).is_some_and(|call| self.folders.contains(&call.folder))
    }
}
