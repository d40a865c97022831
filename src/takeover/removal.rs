//! Removes the Python harness's entries, instructions and scripts.

use std::fs;

use ghost_runtime::agents;
use ghost_runtime::agents::common::setup::Extra;
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::install_record::SharedFile;

use super::harness::{Harness, layouts, text_of};
use super::instructions;
use super::published::SCRIPTS;
use crate::plan::{BACKUPS, Care, Plan, Stage, Target};
use crate::wiring;

const CONSISTENCY_CHECK: &str = "tests/consistency_check.py";

/// Plans the removal of its entries, instructions and scripts. It comes after the record, since
/// until then they are what shows the level and the store.
pub fn retire(harness: &Harness, plan: &mut Plan) -> Result<()> {
    for (_, layout) in layouts() {
        remove_instructions(plan, layout.instructions_file)?;
    }
    for file in &harness.settings_files {
        plan.edit(shared_file(file, "the Python harness's hooks"), |document| {
            wiring::remove_entries(document, &SharedFile::default(), |entry| harness.owns(entry))
        })?;
    }
    let consistency_check = text_of(&plan.project.path(CONSISTENCY_CHECK));
    if consistency_check.is_some_and(|text| text.contains("setup wizard")) {
        plan.put(Target::new(CONSISTENCY_CHECK, "to the backups", Stage::Wire), None)?;
    }
    for folder in &harness.folders {
        retire_folder(plan, folder)?;
    }
    Ok(())
}

fn remove_instructions(plan: &mut Plan, file: &str) -> Result<()> {
    if !text_of(&plan.project.path(file)).is_some_and(|text| instructions::has_block(&text)) {
        return Ok(());
    }
    plan.edit(shared_file(file, "the Python harness's block"), |document| {
        instructions::remove_unedited_blocks(document);
        Ok(())
    })?;
    if plan.read_text(file)?.is_some_and(|text| instructions::has_block(&text)) {
        plan.warnings.push(format!(
            "{file}: the old `## Startup` section was edited, so it stays. Delete what no longer applies."
        ));
    }
    Ok(())
}

/// A file with a read list may hold API keys, so it is never copied.
fn shared_file<'a>(file: &'a str, purpose: &'a str) -> Target<'a> {
    let may_hold_keys = agents::ALL
        .into_iter()
        .flat_map(|agent| agent.setup.extras)
        .any(|extra| matches!(extra, Extra::ReadList { file: listed, .. } if *listed == file));
    let care = if may_hold_keys { Care::NoBackup } else { Care::BackUp };
    Target::new(file, purpose, Stage::Wire).with(care)
}

fn retire_folder(plan: &mut Plan, folder: &str) -> Result<()> {
    // A hook whose script is gone exits with 2, which blocks the agent.
    let mut settings_files = layouts().flat_map(|(_, layout)| layout.settings_files);
    if let Some(file) = settings_files.find(|file| names_a_script(plan, file, folder)) {
        let next_step = "Remove that entry, then run `ghost-setup upgrade` again.";
        plan.warnings.push(format!(
            "{file} has an entry of your own that runs a script in {folder}, so the scripts stay. {next_step}"
        ));
        return Ok(());
    }
    remove_compiled_scripts(plan, folder)?;
    remove_scripts(plan, folder)
}

/// Whether `settings_file` will still name a script in `folder`. A file that is not text runs none.
fn names_a_script(plan: &Plan, settings_file: &str, folder: &str) -> bool {
    let Ok(Some(text)) = plan.read_text(settings_file) else { return false };
    SCRIPTS.iter().any(|script| text.contains(&format!("{folder}/{}", script.name)))
}

fn remove_compiled_scripts(plan: &mut Plan, folder: &str) -> Result<()> {
    // A compiled file does no harm if it stays, so what cannot be listed is passed over.
    let Ok(entries) = fs::read_dir(plan.project.path(folder).join("__pycache__")) else {
        return Ok(());
    };
    for entry in entries.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_of_a_script =
            SCRIPTS.iter().any(|script| name.starts_with(script.name.trim_end_matches("py")));
        if is_of_a_script && name.ends_with(".pyc") {
            let name = format!("{folder}/__pycache__/{name}");
            let target = Target::new(&name, "compiled Python", Stage::Cleanup);
            plan.put(target.with(Care::NoBackup), None)?;
        }
    }
    Ok(())
}

fn remove_scripts(plan: &mut Plan, folder: &str) -> Result<()> {
    for script in SCRIPTS {
        let name = format!("{folder}/{}", script.name);
        let Some(content) = plan.read(&name)? else { continue };
        if !plan.resolve(&name).starts_with(&plan.project.root) {
            plan.keep(&name, "links to a file outside this project");
            continue;
        }
        if !script.is_unedited(&content) {
            plan.warnings.push(format!(
                "{name} was edited, and those edits no longer run. It goes to {BACKUPS}/."
            ));
        }
        plan.put(Target::new(&name, "scripts, to the backups", Stage::Cleanup), None)?;
    }
    Ok(())
}
