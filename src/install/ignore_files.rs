//! Keeps session state and backups out of packages and images. Each of the two folders ignores itself,
//! which is enough for git, but a tool such as hatchling reads only one ignore file.

use ghost_runtime::base::checkout;
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::{INSTALL_RECORD, Project, STATE_ROOT};

use super::Draft;
use crate::edit::block::Block;
use crate::plan::BACKUPS;

pub const PRIVATE_FOLDERS: [&str; 2] = [STATE_ROOT, BACKUPS];
const GIT_FILE: &str = ".gitignore";
/// Their tools read these in the place of git's file. We create none of them.
const OTHER_FILES: [&str; 2] = [".npmignore", ".dockerignore"];

/// The ignore files that must name the private folders, relative to the project.
pub fn names(project: &Project) -> Vec<String> {
    let mut names = vec![git_file(project)];
    for name in OTHER_FILES {
        if project.path(name).is_file() {
            names.push(name.to_owned());
        }
    }
    names
}

/// Hatchling reads the nearest file in the repository, so a new one would put an outer one out of use.
fn git_file(project: &Project) -> String {
    let top = checkout::root(&project.root).unwrap_or(&project.root);
    let mut folders = project.root.ancestors().take_while(|folder| folder.starts_with(top));
    let levels_up = folders.position(|folder| folder.join(GIT_FILE).exists());
    "../".repeat(levels_up.unwrap_or(0)) + GIT_FILE
}

/// It means the same in every one of these files, and from any folder above the project.
pub fn line_for(folder: &str) -> String {
    format!("**/{folder}")
}

/// Whether an ignore file with this `text` leaves `folder` out by naming it or a folder above it.
pub fn leaves_out(text: &str, folder: &str) -> bool {
    let mut is_left_out = false;
    for line in text.lines().map(str::trim_end) {
        let pattern = line.strip_prefix('!').unwrap_or(line);
        let named = pattern.trim_start_matches("**").trim_matches('/');
        let named = named.trim_end_matches("/**").trim_end_matches("/*");
        let is_taken_back = line.starts_with('!');
        if named == folder {
            is_left_out = !is_taken_back;
        } else if !is_taken_back && folder.starts_with(&format!("{named}/")) {
            // Taking back a folder above it leaves the lines that name the folder itself in force.
            is_left_out = true;
        }
    }
    is_left_out
}

fn body() -> String {
    PRIVATE_FOLDERS.map(|folder| line_for(folder) + "\n").concat()
}

impl Draft<'_> {
    pub(super) fn ignore_private_folders(&mut self) -> Result<()> {
        let body = body();
        for name in names(&self.plan.project) {
            let purpose = "keeps session state and backups out of packages";
            self.add_block(&name, purpose, Block::hash_commented(&body))?;
        }
        Ok(())
    }

    /// Takes our block out, except from a file that an outer install needs too.
    pub(super) fn stop_ignoring_private_folders(&mut self) -> Result<()> {
        let body = body();
        for name in names(&self.plan.project) {
            let path = self.plan.project.path(&name);
            let serves_an_outer_install = name.starts_with("../")
                && path.parent().is_some_and(|folder| folder.join(INSTALL_RECORD).is_file());
            if serves_an_outer_install {
                self.keep_ignore_block(&name)?;
            } else {
                self.remove_block(&name, Block::hash_commented(&body))?;
            }
        }
        Ok(())
    }

    /// Leaves our block in, for an uninstall after which something that it hides stays.
    pub(super) fn keep_ignoring_private_folders(&mut self) -> Result<()> {
        for name in names(&self.plan.project) {
            self.keep_ignore_block(&name)?;
        }
        Ok(())
    }

    fn keep_ignore_block(&mut self, name: &str) -> Result<()> {
        if Block::hash_commented(&body()).is_in(&self.bytes_of(name)?) {
            self.plan.keep(name, "our block hides the state and backups that stay");
        }
        Ok(())
    }
}
