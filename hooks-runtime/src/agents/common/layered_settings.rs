//! The settings files and the folder trust of Gemini CLI, which its fork Qwen Code has kept.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::health::{self, Obstacle, Site};
use super::setup::Setup;
use crate::base::files;

pub struct Layers {
    pub setup: &'static Setup,
    /// How the names of the client's environment variables begin.
    pub variable_prefix: &'static str,
    /// The folder of the administrator's settings on Linux, macOS and Windows.
    pub system_folders: [&'static str; 3],
}

impl Layers {
    /// Every settings file, in order of precedence.
    pub fn all(&self, site: &Site) -> Vec<PathBuf> {
        let mut files = self.outside_project(site);
        files.splice(1..1, self.setup.wiring_file().map(|file| site.project.path(file)));
        files
    }

    /// The files that can say whether a project is trusted, in order of precedence.
    pub fn outside_project(&self, site: &Site) -> Vec<PathBuf> {
        let system = self.moved(site, "SYSTEM_SETTINGS_PATH");
        let system = system
            .unwrap_or_else(|| health::system_path(self.system_folders).join("settings.json"));
        let defaults = self.moved(site, "SYSTEM_DEFAULTS_PATH");
        let defaults = defaults.unwrap_or_else(|| system.with_file_name("system-defaults.json"));
        vec![system, self.of_user(site), defaults]
    }

    pub fn of_user(&self, site: &Site) -> PathBuf {
        site.user_folder(self.setup).join("settings.json")
    }

    fn moved(&self, site: &Site, variable: &str) -> Option<PathBuf> {
        site.path_in(&format!("{}_{variable}", self.variable_prefix))
    }

    /// For a client that has folder trust turned on.
    pub fn missing_trust(&self, site: &Site, fix: &str) -> Option<Obstacle> {
        let file = self
            .moved(site, "TRUSTED_FOLDERS_PATH")
            .unwrap_or_else(|| site.user_folder(self.setup).join("trustedFolders.json"));
        let rules = health::read_settings(&file);
        let applies = |(folder, level): &(&String, &Value)| match Path::new(folder).parent() {
            Some(parent) if *level == "TRUST_PARENT" => site.lies_in(parent),
            _ => site.lies_in(folder),
        };
        let matching = rules.as_object().into_iter().flatten().filter(applies);
        let longest = matching
            .max_by_key(|(folder, _)| files::canonical(Path::new(folder)).as_os_str().len());
        let cause = match longest.and_then(|(_, level)| level.as_str()) {
            Some("TRUST_FOLDER" | "TRUST_PARENT") => return None,
            Some("DO_NOT_TRUST") => "this folder is marked DO_NOT_TRUST, so its hooks do not load",
            _ => "this folder is not trusted yet, so its hooks do not load",
        };
        Some(Obstacle::untrusted(&file, cause, fix))
    }
}
