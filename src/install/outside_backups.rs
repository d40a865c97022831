//! Version 0.1.0 put its backups of files from outside a project, such as the user's own settings, among
//! the project's. This moves them to the home.

use std::path::{MAIN_SEPARATOR_STR, Path};

use ghost_runtime::agents;
use ghost_runtime::agents::common::setup::PersonalFile;
use ghost_runtime::base::files;
use ghost_runtime::project::USER_STATE;

use super::runtime;
use crate::plan::{BACKUPS, Plan, backup_runs, copies_in};

pub fn move_to_home(plan: &mut Plan) {
    let mut moved = Vec::new();
    for run in backup_runs(&plan.project) {
        // Behind a link, the backups may be other projects' too.
        if files::canonical(&run) != run {
            continue;
        }
        for (name, path) in copies_in(&run) {
            if is_from_outside(plan, &name) {
                moved.push(path);
            }
        }
    }
    let purpose = format!("only the backups of files outside this project, to {USER_STATE}");
    plan.remove_files(BACKUPS, &purpose, moved.clone(), moved);
}

/// A copy was named by the file's path in the project, by `home/` and its path there, or by its full
/// path without the root.
fn is_from_outside(plan: &Plan, name: &str) -> bool {
    let project = &plan.project;
    if !files::canonical(&project.path(name)).starts_with(&project.root) {
        return true;
    }
    let may_be_a_full_path = name.contains('/') && !name.starts_with('.');
    if !may_be_a_full_path || project.path(name).exists() {
        return false;
    }
    name.starts_with("home/")
        || is_named_like_a_personal_file(Path::new(name))
        || Path::new(MAIN_SEPARATOR_STR).join(name).is_file()
}

fn is_named_like_a_personal_file(path: &Path) -> bool {
    let mut names = vec![runtime::spelled()];
    for agent in agents::ALL {
        match agent.setup.subfolders {
            Some(PersonalFile::InRepository { file, .. } | PersonalFile::InUserSettings(file)) => {
                names.push(file.to_owned());
            }
            None => {}
        }
    }
    names.iter().any(|name| Path::new(name).file_name() == path.file_name())
}
