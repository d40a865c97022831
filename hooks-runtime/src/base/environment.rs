//! The process's surroundings as a value, so that nothing else reads them behind a test's back.

use std::env::JoinPathsError;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, Default)]
pub struct Environment {
    pub working_dir: PathBuf,
    pub variables: Vec<(OsString, OsString)>,
}

impl Environment {
    pub fn of_process() -> Self {
        Self {
            // The folder may have been deleted, and a hook must still answer.
            working_dir: std::env::current_dir().unwrap_or_default(),
            variables: std::env::vars_os().collect(),
        }
    }

    /// An empty variable counts as unset.
    pub fn get_os(&self, name: &str) -> Option<&OsStr> {
        let (_, value) = self
            .variables
            .iter()
            .rfind(|(key, _)| key == name || (cfg!(windows) && key.eq_ignore_ascii_case(name)))?;
        (!value.is_empty()).then_some(value.as_os_str())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.get_os(name)?.to_str()
    }

    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.set(name, value);
        self
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.push((name.into(), value.into()));
    }

    /// Adds `folders` at the start of the list of folders in the variable `name`.
    pub fn put_first(
        &mut self,
        name: &str,
        mut folders: Vec<PathBuf>,
    ) -> Result<(), JoinPathsError> {
        folders.extend(self.get_os(name).into_iter().flat_map(std::env::split_paths));
        self.set(name, std::env::join_paths(folders)?);
        Ok(())
    }

    /// The folder that `~` means in the stored hook command.
    pub fn home(&self) -> Option<PathBuf> {
        if cfg!(windows)
            && let Some(profile) = self.get_os("USERPROFILE")
        {
            return Some(profile.into());
        }
        self.get_os("HOME").map(PathBuf::from)
    }

    /// Expands a leading `~`, and anchors a relative path at `base`.
    pub fn resolve(&self, base: &Path, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        let anchored = match (path.strip_prefix("~"), self.home()) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => base.join(path),
        };
        anchored.components().collect()
    }

    /// A path as people would write it, with `~` for the home folder.
    pub fn display(&self, path: &Path) -> String {
        match self.home().and_then(|home| path.strip_prefix(home).ok()) {
            Some(inside) => {
                format!("~/{}", inside.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
            }
            None => path.display().to_string(),
        }
    }

    pub fn find_program(&self, name: &str) -> Option<PathBuf> {
        which::which_in(name, self.get_os("PATH"), &self.working_dir).ok()
    }
}
