//! The settings files and the folder trust of Gemini CLI, which its fork Qwen Code has kept.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::health::{self, Obstacle, Site, SystemFolder};
use super::setup::Setup;
use crate::base::environment::Environment;
use crate::base::files;

pub struct Layers {
    pub setup: &'static Setup,
    /// How the names of the client's environment variables begin.
    pub variable_prefix: &'static str,
    pub system_folder: SystemFolder,
}

impl Layers {
    /// Every settings file, in order of precedence.
    pub fn all(&self, site: &Site) -> Vec<PathBuf> {
        let mut files = self.outside_project(site);
        if let Some(file) = self.setup.wiring_file() {
            // Only the administrator's settings override the project's.
            files.insert(1, site.project.path(file));
        }
        files
    }

    /// The files that can say whether a project is trusted, in order of precedence.
    pub fn outside_project(&self, site: &Site) -> Vec<PathBuf> {
        let system = self
            .moved(site, "SYSTEM_SETTINGS_PATH")
            .unwrap_or_else(|| self.system_folder.path().join("settings.json"));
        let defaults = self
            .moved(site, "SYSTEM_DEFAULTS_PATH")
            .unwrap_or_else(|| system.with_file_name("system-defaults.json"));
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
        let longest = rules
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(folder, level)| trust_rule_applies(site, Path::new(folder), level))
            .max_by_key(|(folder, _)| files::canonical(Path::new(folder)).as_os_str().len());

        let cause = match longest.and_then(|(_, level)| level.as_str()) {
            Some("TRUST_FOLDER" | "TRUST_PARENT") => return None,
            Some("DO_NOT_TRUST") => "this folder is marked DO_NOT_TRUST, so its hooks do not load",
            _ => "this folder is not trusted yet, so its hooks do not load",
        };
        Some(Obstacle::untrusted(&file, cause, fix))
    }
}

fn trust_rule_applies(site: &Site, folder: &Path, level: &Value) -> bool {
    match folder.parent() {
        Some(parent) if level == "TRUST_PARENT" => site.lies_in(parent),
        _ => site.lies_in(folder),
    }
}

/// The names of the rule files that `context.fileName` lists, in the project's settings or else in the
/// user's. `None` if neither has the setting.
pub fn context_file_names(
    setup: &Setup,
    environment: &Environment,
    project_settings: PathBuf,
) -> Option<Vec<String>> {
    let mut layers = vec![project_settings];
    layers.extend(setup.user_settings_path(environment).map(|folder| folder.join("settings.json")));

    for file in layers {
        let settings = health::read_settings(&file);
        let names = match &settings["context"]["fileName"] {
            Value::Null => continue,
            Value::Array(names) => names.as_slice(),
            name => std::slice::from_ref(name),
        };
        return Some(names.iter().filter_map(Value::as_str).map(str::to_owned).collect());
    }
    None
}
