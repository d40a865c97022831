//! Removes the Python harness's entries, instructions and scripts.

use std::fs;

use ghost_runtime::agents;
use ghost_runtime::agents::common::setup::Extra;
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::install_record::SharedFile;

use super::harness::{Harness, layouts, text_of};
use super::instructions;
use super::published::{self, SCRIPTS};
use crate::plan::{BACKUPS, Care, Plan, Stage, Target};
use crate::wiring;

const CONSISTENCY_CHECK: &str = "tests/consistency_check.py";

/// Plans the removal of its entries, instructions and scripts. It comes after the record, since
/// until then they are what shows the level and the store.
pub fn retire(harness: &Harness, plan: &mut Plan) -> Result<()> {
    for file in layouts().map(|(_, layout)| layout.instructions_file) {
        if text_of(&plan.project.path(file)).is_some_and(|text| instructions::has_block(&text)) {
            plan.edit(shared_file(file, "the Python harness's block"), |document| {
                instructions::remove_unedited_blocks(document);
                Ok(())
            })?;
            if plan.read_text(file)?.is_some_and(|text| instructions::has_block(&text)) {
                plan.warnings.push(format!("{file}: the old `## Startup` section was edited, so it stays. Delete what no longer applies."));
            }
        }
    }
    for file in &harness.settings_files {
        plan.edit(shared_file(file, "the Python harness's hooks"), |document| {
            wiring::remove_entries(document, &SharedFile::default(), |entry| harness.owns(entry))
        })?;
    }
    if text_of(&plan.project.path(CONSISTENCY_CHECK))
        .is_some_and(|text| text.contains("setup wizard"))
    {
        plan.put(Target::new(CONSISTENCY_CHECK, "to the backups", Stage::Wire), None)?;
    }
    harness.folders.iter().try_for_each(|folder| retire_scripts(plan, folder))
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
        let is_of = |script: &str| name.starts_with(script.trim_end_matches("py"));
        if name.ends_with(".pyc") && SCRIPTS.iter().any(|(script, _)| is_of(script)) {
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
