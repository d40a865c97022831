//! Takes our files out of the reach of a project's formatter. No layout suits every formatter's settings, and a format
//! check that fails on our files would fail the project's CI and every proof that includes it.

use std::collections::BTreeSet;

use ghost_runtime::agents::common::setup::PersonalFile;
use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::{CONFIG_FILE, STATE_ROOT};
use serde_json::{Value, json};

use super::Draft;
use super::choices::Choices;
use crate::adopt::dependency_version;
use crate::edit::block::Block;
use crate::edit::{Document, Step, json, keys};
use crate::plan::{Care, Stage, Target};

const PURPOSE: &str = "keeps the formatter off our files";
const OWN_FOLDER: &str = ".agent";
/// oxfmt reads it too.
const PRETTIER_FILE: &str = ".prettierignore";
const BIOME_FILES: [&str; 2] = ["biome.json", "biome.jsonc"];
const OVERRIDES: &str = "overrides";

/// The agent's wiring in the project, the user's own included.
fn wiring_files(agent: &Agent) -> Vec<&str> {
    let mut names = Vec::from_iter(agent.setup.wiring_file());
    if let Some(PersonalFile::InRepository { file, .. }) = agent.setup.subfolders {
        names.push(file);
    }
    names.retain(|name| !name.starts_with(&format!("{OWN_FOLDER}/")));
    names
}

fn biome_glob(folder: &str) -> String {
    format!("**/{folder}/**")
}

/// It also names the wiring of every agent. That makes the list too long for one line, so Biome keeps its layout.
fn biome_override(own_files: &BTreeSet<String>, is_version_1: bool) -> Value {
    let mut names: BTreeSet<_> = own_files.iter().map(String::as_str).collect();
    for agent in agents::ALL {
        names.extend(wiring_files(agent));
    }
    let mut globs = vec![biome_glob(STATE_ROOT), biome_glob(OWN_FOLDER)];
    globs.extend(names.iter().map(|name| format!("**/{name}")));

    let off = json!({"enabled": false});
    if is_version_1 {
        json!({"include": globs, "formatter": off, "linter": off, "organizeImports": off})
    } else {
        json!({"includes": globs, "formatter": off, "linter": off, "assist": off})
    }
}

/// Biome refuses to run if it finds a second config among the backups.
fn biome_target<'a>(name: &'a str, purpose: &'a str) -> Target<'a> {
    Target::new(name, purpose, Stage::Wire).with(Care::NoBackup)
}

/// Where ours is among the overrides.
fn position_in_biome(document: &Document) -> Result<Option<usize>> {
    let config = json::value(document)?;
    let ours = biome_glob(STATE_ROOT);
    let is_ours = |entry: &Value| entry["includes"][0] == ours || entry["include"][0] == ours;
    Ok(config[OVERRIDES].as_array().and_then(|entries| entries.iter().position(is_ours)))
}

impl Draft<'_> {
    pub(super) fn keep_formatters_off(&mut self, choices: &Choices) -> Result<()> {
        // One that does not parse is reported where commands are adopted.
        let manifest =
            serde_json::from_slice(&self.bytes_of("package.json")?).unwrap_or(Value::Null);

        let own_files = self.own_files(choices);

        let hooks = self.bytes_of(".pre-commit-config.yaml")?;
        let uses_prettier = dependency_version(&manifest, "prettier").is_some()
            || dependency_version(&manifest, "oxfmt").is_some()
            || self.plan.project.path(PRETTIER_FILE).is_file()
            || String::from_utf8_lossy(&hooks).contains("prettier");
        if uses_prettier {
            // Session state needs no line, since Prettier reads `.gitignore`.
            let mut lines = format!("/{OWN_FOLDER}\n");
            lines.extend(own_files.iter().map(|name| format!("/{name}\n")));
            self.add_block(PRETTIER_FILE, PURPOSE, Block::hash_commented(&lines))?;
        }

        let is_version_1 = dependency_version(&manifest, "@biomejs/biome")
            .is_some_and(|version| version.trim_start_matches(['^', '~']).starts_with("1."));
        let entry = biome_override(&own_files, is_version_1);
        for name in BIOME_FILES {
            if self.plan.project.path(name).is_file()
                && let Err(problem) = self.put_biome_override(name, &entry)
            {
                self.plan.warnings.push(format!("Biome may complain of our files. {problem}"));
            }
        }
        Ok(())
    }

    /// What we have written outside our own folder.
    fn own_files(&self, choices: &Choices) -> BTreeSet<String> {
        let mut names: BTreeSet<_> = self.files.keys().cloned().collect();
        names.retain(|name| !name.starts_with(&format!("{OWN_FOLDER}/")));
        names.insert(CONFIG_FILE.to_owned());
        for agent in &choices.agents {
            names.extend(wiring_files(agent).into_iter().map(str::to_owned));
        }
        names
    }

    fn put_biome_override(&mut self, name: &str, entry: &Value) -> Result<()> {
        self.edit_shared(biome_target(name, PURPOSE), |document, shared| {
            match position_in_biome(document)? {
                None => json::push(document, &keys([OVERRIDES]), entry, &mut shared.replaced),
                Some(index) if json::value(document)?[OVERRIDES][index] == *entry => Ok(()),
                Some(index) => {
                    json::replace(document, &[Step::Key(OVERRIDES), Step::Index(index)], entry)
                }
            }
        })
    }

    pub(super) fn restore_formatters(&mut self) -> Result<()> {
        self.remove_block(PRETTIER_FILE, Block::hash_commented(""))?;
        for name in BIOME_FILES {
            if !String::from_utf8_lossy(&self.bytes_of(name)?).contains(&biome_glob(STATE_ROOT)) {
                continue;
            }
            self.edit_shared(biome_target(name, "our entry"), |document, shared| {
                let Some(index) = position_in_biome(document)? else { return Ok(()) };
                json::remove(
                    document,
                    &[Step::Key(OVERRIDES), Step::Index(index)],
                    &shared.replaced,
                )
            })?;
        }
        Ok(())
    }
}
