//! Finds an install of the Python harness, infers its choices, and plans its removal.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use ghost_runtime::agents::common::setup::{Extra, PythonHarness};
use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::files;
use ghost_runtime::base::problem::Result;
use ghost_runtime::config::StoreKind;
use ghost_runtime::project::install_record::SharedFile;
use ghost_runtime::project::{CONFIG_FILE, Project};
use ghost_runtime::store::{DATABASE_VARIABLE, DEFAULT_DATABASE};

use super::published::{
    self, CROSS_CHECK_SCRIPT, EDIT_SCRIPT, GATE_SCRIPTS, SCRIPTS, START_SCRIPTS, STOP_SCRIPT,
};
use super::{Leftover, instructions};
use crate::edit::{Document, json};
use crate::install::choices::Choices;
use crate::install::content;
use crate::plan::{BACKUPS, Care, Plan, Stage, Target};
use crate::wiring::{self, Entry};

const CONSISTENCY_CHECK: &str = "tests/consistency_check.py";

pub struct Harness {
    pub level: u8,
    pub store: StoreKind,
    /// A database that its hook commands name.
    pub database: Option<String>,
    agents: Vec<&'static Agent>,
    /// The folders that hold its scripts, or held them.
    folders: Vec<&'static str>,
    settings_files: BTreeSet<&'static str>,
    /// The scripts that some entry runs.
    pub(super) wired: BTreeSet<&'static str>,
}

/// A handler that runs one of the harness's scripts and nothing else.
struct ScriptCall {
    folder: &'static str,
    script: &'static str,
    database: Option<String>,
}

fn layouts() -> impl Iterator<Item = (&'static Agent, &'static PythonHarness)> {
    agents::ALL.into_iter().filter_map(|agent| Some((agent, agent.setup.python_harness.as_ref()?)))
}

fn text_of(path: &Path) -> Option<String> {
    files::read_text(path).ok()?
}

pub fn has_start_script(root: &Path) -> bool {
    layouts().any(|(_, layout)| holds_start_script(&root.join(layout.scripts_folder)))
}

/// The file names are common ones, so the content has to show whose they are.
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

/// The entries of a settings file, which for one agent has the instructions appended.
fn entries_in(plan: &Plan, file: &str) -> Vec<Entry> {
    let read = |mut document: Document| {
        instructions::remove_unedited_blocks(&mut document);
        json::value(&document)
    };
    plan.document(file)
        .and_then(read)
        .map(|settings| wiring::entries(&settings))
        .unwrap_or_default()
}

impl Harness {
    pub fn find(project: &Project) -> Option<Self> {
        let view = Plan::new(project);
        let mut calls = Vec::new();
        for (agent, layout) in layouts() {
            for file in layout.settings_files.iter().filter(|file| project.path(file).exists()) {
                calls.extend(
                    entries_in(&view, file)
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
        harness.infer(&view);
        Some(harness)
    }

    fn infer(&mut self, view: &Plan) {
        let script = |name: &str| {
            self.folders.iter().find_map(|folder| text_of(&view.project.path(folder).join(name)))
        };
        if self.wired.is_empty() {
            // Scripts that were copied but never wired are taken at their word.
            self.wired = SCRIPTS
                .iter()
                .map(|(name, _)| *name)
                .filter(|name| script(name).is_some())
                .collect();
        }
        let parsed = content::parsed(view);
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

    pub fn choices(&self) -> Choices {
        Choices::new(&self.agents, self.level, self.store)
    }

    pub(super) fn leftovers(&self) -> Vec<Leftover> {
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

    /// Plans the removal of its entries, instructions and scripts. It comes after the record, since
    /// until then they are what shows the level and the store.
    pub fn retire(&self, plan: &mut Plan) -> Result<()> {
        for file in layouts().map(|(_, layout)| layout.instructions_file) {
            if text_of(&plan.project.path(file)).is_some_and(|text| instructions::has_block(&text))
            {
                plan.edit(shared_file(file, "the Python harness's block"), |document| {
                    instructions::remove_unedited_blocks(document);
                    Ok(())
                })?;
                if plan.read_text(file)?.is_some_and(|text| instructions::has_block(&text)) {
                    plan.warnings.push(format!("{file}: the old `## Startup` section was edited, so it stays. Delete what no longer applies."));
                }
            }
        }
        for file in &self.settings_files {
            plan.edit(shared_file(file, "the Python harness's hooks"), |document| {
                let is_its = |entry: &Entry| {
                    script_call(entry).is_some_and(|call| self.folders.contains(&call.folder))
                };
                wiring::remove_entries(document, &SharedFile::default(), is_its)
            })?;
        }
        if text_of(&plan.project.path(CONSISTENCY_CHECK))
            .is_some_and(|text| text.contains("setup wizard"))
        {
            plan.put(Target::new(CONSISTENCY_CHECK, "to the backups", Stage::Wire), None)?;
        }
        self.folders.iter().try_for_each(|folder| retire_scripts(plan, folder))
    }
}

/// A file with a read list may hold API keys, so it is never copied.
fn shared_file<'a>(file: &'a str, purpose: &'a str) -> Target<'a> {
    let mut extras = agents::ALL.into_iter().flat_map(|agent| agent.setup.extras);
    let may_hold_keys = extras
        .any(|extra| matches!(extra, Extra::ReadList { file: listed, .. } if *listed == file));
    Target::new(file, purpose, Stage::Wire).with(if may_hold_keys {
        Care::NoBackup
    } else {
        Care::BackUp
    })
}

fn retire_scripts(plan: &mut Plan, folder: &str) -> Result<()> {
    // A hook whose script is gone exits with 2, which blocks the agent.
    let names_a_script = |file: &&&str| {
        let text = plan.read_text(file).ok().flatten().unwrap_or_default();
        SCRIPTS.iter().any(|(script, _)| text.contains(&format!("{folder}/{script}")))
    };
    if let Some(file) = layouts().flat_map(|(_, layout)| layout.settings_files).find(names_a_script)
    {
        let next_step = "Remove that entry, then run `ghost-setup upgrade` again.";
        plan.warnings.push(format!("{file} has an entry of your own that runs a script in {folder}, so the scripts stay. {next_step}"));
        return Ok(());
    }
    for compiled in
        fs::read_dir(plan.project.path(folder).join("__pycache__")).into_iter().flatten().flatten()
    {
        let name = compiled.file_name().to_string_lossy().into_owned();
        if SCRIPTS.iter().any(|(script, _)| name.starts_with(script.trim_end_matches("py"))) {
            let name = format!("{folder}/__pycache__/{name}");
            plan.put(
                Target::new(&name, "compiled Python", Stage::Cleanup).with(Care::NoBackup),
                None,
            )?;
        }
    }
    for (script, versions) in SCRIPTS {
        let name = format!("{folder}/{script}");
        let Some(content) = plan.read(&name)? else { continue };
        if !plan.resolve(&name).starts_with(&plan.project.root) {
            plan.keep(&name, "links to a file outside this project");
            continue;
        }
        if !versions.iter().any(|prefixes| published::is_among(prefixes, &content)) {
            plan.warnings.push(format!(
                "{name} was edited, and those edits no longer run. It goes to {BACKUPS}/."
            ));
        }
        plan.put(Target::new(&name, "scripts, to the backups", Stage::Cleanup), None)?;
    }
    Ok(())
}
