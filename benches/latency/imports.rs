//! What a session's start costs with many imported rules in a large repository, against one
//! `git status` there.

use std::fs;
use std::path::Path;

use crate::project::Project;
use crate::stops::{FILES, GIT_STATUS};
use crate::timing::interleaved_with;
use crate::{FEW_RUNS, RULES, Result, report, session_start};

pub fn measure(setup: &Path) -> Result<()> {
    println!("\n## {RULES} imported rules among {FILES} files; the floor is `git status`");
    let project = Project::new(setup, "yaml", 0)?;
    for number in 0..RULES {
        let (name, front_matter) = match number % 20 {
            0 => (format!(".cursor/rules/{number}.mdc"), "alwaysApply: true".to_owned()),
            1..4 => {
                (format!(".cursor/rules/{number}.mdc"), format!("description: Subject {number}"))
            }
            4..10 => (format!(".claude/rules/{number}.md"), format!("paths: src/part{number}/**")),
            _ => (format!("src/part{number}/AGENTS.md"), String::new()),
        };
        let path = project.root.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&project.root))?;
        let words = "Keep to the agreed way.\n".repeat(40);
        fs::write(path, format!("---\n{front_matter}\n---\n# Rule {number}\n{words}"))?;
    }
    // A new config brings back the starter check, which runs `git status` itself.
    project.script(
        "\"$SETUP\" uninstall --purge --yes && \"$SETUP\" init --yes --platform claude --level 4",
    )?;
    project.commit_files(FILES)?;
    let said = project.hook("session-start", serde_json::json!({}))?;
    if !said.contains("Rules on request") {
        return Err(format!("the rules were not imported: {said}").into());
    }
    report(&interleaved_with(GIT_STATUS, &[session_start("session-start", &project)], FEW_RUNS)?);
    Ok(())
}
