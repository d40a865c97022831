//! Finds the project that a folder belongs to. Hooks, commands and the installer all ask here.

use std::path::{Path, PathBuf};

use super::{INSTALL_RECORD, Project};
use crate::base::environment::Environment;
use crate::base::problem::{Problem, Result};
use crate::base::{checkout, files};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    /// The folder's own project, whether or not anything is installed there. It never lies beyond
    /// the folder's repository, so the installer cannot change a project that only surrounds it.
    pub own: Project,
    /// The nearest install, which gates the work in the folder. It differs from `own` in a
    /// repository that is nested in an installed project, such as a submodule that an agent enters.
    pub installed: Option<Project>,
}

impl Location {
    pub fn of(environment: &Environment, folder: &Path) -> Self {
        Self::with_traces(environment, folder, |_| false)
    }

    /// `has_traces` recognises the root of a project that has no install record, as after
    /// `uninstall`. Without such a root, the project is the repository, or else the folder itself.
    pub fn with_traces(
        environment: &Environment,
        folder: &Path,
        has_traces: impl Fn(&Path) -> bool,
    ) -> Self {
        let nearest = folder.ancestors().find(|above| above.join(INSTALL_RECORD).is_file());
        let installed = nearest.map(Project::at);
        if let Some(project) = &installed
            && nearest == Some(folder)
        {
            return Self { own: project.clone(), installed };
        }

        // The search stays inside the repository. Without one, it stays below the home folder.
        let repository = Self::repository(environment, folder);
        let home = if repository.is_none() { real_home(environment) } else { None };
        let root = folder
            .ancestors()
            .take_while(|above| match repository {
                Some(root) => above.starts_with(root),
                None => !home.as_ref().is_some_and(|home| home.starts_with(above)),
            })
            .find(|above| Some(*above) == nearest || has_traces(above));
        Self { own: Project::at(root.or(repository).unwrap_or(folder)), installed }
    }

    /// The root of the repository around `folder`. A home folder is never the project of something
    /// inside it, so it does not count even when it is a repository.
    pub fn repository<'a>(environment: &Environment, folder: &'a Path) -> Option<&'a Path> {
        checkout::root(folder).filter(|root| real_home(environment).as_deref() != Some(root))
    }

    /// The install around the folder's own project, when that project has none itself.
    pub fn surrounding_install(&self) -> Option<&Project> {
        self.installed.as_ref().filter(|installed| **installed != self.own)
    }
}

fn real_home(environment: &Environment) -> Option<PathBuf> {
    environment.home().map(|home| files::canonical(&home))
}

impl Project {
    /// Like [`Self::require`], but without an install it is the repository or the working directory.
    pub fn here(environment: &Environment) -> Self {
        let here = &environment.working_dir;
        let installed = Location::of(environment, here).installed;
        installed.unwrap_or_else(|| Self::at(checkout::root(here).unwrap_or(here)))
    }

    /// The install that gates the working directory.
    pub fn require(environment: &Environment) -> Result<Self> {
        Location::of(environment, &environment.working_dir).installed.ok_or_else(|| {
            Problem::in_file(
                &environment.working_dir,
                format!("there is no {INSTALL_RECORD} here or in any folder above"),
                "Change to your project, or run `ghost-setup init` there.",
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_folder_has_its_own_project_and_the_install_that_gates_it() {
        let scratch = tempfile::tempdir().unwrap();
        let home = files::canonical(scratch.path());
        let records = ["shop", "shop/api", "loose"].map(|root| format!("{root}/{INSTALL_RECORD}"));
        let others = [".git/HEAD", "shop/.git/HEAD", "shop/lib/.git", "shop/old/trace", "new/.git"];
        for name in records.iter().map(String::as_str).chain(others) {
            files::create_private_dir(home.join(name).parent().unwrap()).unwrap();
            std::fs::write(home.join(name), "").unwrap();
        }
        let environment = Environment::default().with("HOME", &home);
        for (folder, own, installed) in [
            ("shop", "shop", Some("shop")),
            ("shop/src/deep", "shop", Some("shop")),
            ("shop/api/src", "shop/api", Some("shop/api")),
            ("shop/lib/src", "shop/lib", Some("shop")),
            ("shop/old/src", "shop/old", Some("shop")),
            ("new/src", "new", None),
            ("loose/src", "loose", Some("loose")),
            ("notes/today", "notes/today", None),
        ] {
            let location = Location::with_traces(&environment, &home.join(folder), |above| {
                above.join("trace").exists()
            });
            assert_eq!(location.own, Project::at(&home.join(own)), "{folder}");
            let installed = installed.map(|name| Project::at(&home.join(name)));
            assert_eq!(location.installed, installed, "{folder}");
        }
    }
}
