//! What keeps Claude Code from running our hooks, and sample payloads, for `doctor`.

use std::path::PathBuf;

use serde_json::Value;

use super::setup::SETUP;
use crate::agents::common::health::{
    self, Flaw, Health, Obstacle, Sample, SampleSession, Site, Step,
};
use crate::agents::common::shape::{
    Expected, Inspection, LIST, NUMBER, Node, OBJECT, SWITCH, TEXT,
};
use crate::base::checkout;
use crate::base::environment::Environment;
use crate::checks::{SWITCH_VARIABLE, switches_off};

pub struct Claude;

/// The events under which a malformed entry makes Claude Code drop the whole settings file. Under
/// any other event it skips the entry and still loads the rest.
const GUARDING_EVENTS: [&str; 2] = ["PreToolUse", "PermissionRequest"];

/// The common settings and their types. A wrong type makes Claude Code drop the whole file. That is
/// also true of the rarer settings, which are not checked here.
const SETTINGS: [(&str, Expected); 7] = [
    ("model", TEXT),
    ("env", OBJECT),
    ("permissions", OBJECT),
    ("statusLine", OBJECT),
    ("disableAllHooks", SWITCH),
    ("includeCoAuthoredBy", SWITCH),
    ("cleanupPeriodDays", NUMBER),
];

const TIMEOUT: Expected = Expected {
    words: "a number above 0",
    fits: |value| value.as_f64().is_some_and(|seconds| seconds > 0.0),
};

const HANDLER_TYPE: Expected = Expected {
    words: "`command`, `prompt`, `agent`, `http` or `mcp_tool`",
    fits: |value| value.as_str().and_then(main_key).is_some(),
};

const PERMISSION_MODE: Expected = Expected {
    words: "a permission mode, such as `default`, `acceptEdits` or `plan`",
    fits: |value| {
        ["default", "manual", "acceptEdits", "plan", "auto", "dontAsk", "bypassPermissions"]
            .iter()
            .any(|mode| value == mode)
    },
};

/// The key that a handler of this type must have, or `None` for an unknown type.
fn main_key(handler_type: &str) -> Option<&'static str> {
    match handler_type {
        "command" => Some("command"),
        "prompt" | "agent" => Some("prompt"),
        "http" => Some("url"),
        "mcp_tool" => Some("tool"),
        _ => None,
    }
}

impl Health for Claude {
    fn flaws(&self, settings: &Value) -> Vec<Flaw> {
        let (root, mut inspection) = (Node::root(settings), Inspection::new());
        for (key, expected) in SETTINGS {
            inspection.allow(&root.get(key), expected);
        }
        let permissions = root.get("permissions");
        for key in ["allow", "ask", "deny"] {
            inspection.allow(&permissions.get(key), LIST);
        }
        inspection.allow(&permissions.get("defaultMode"), PERMISSION_MODE);
        for (event, groups) in root.get("hooks").members() {
            inspection.fatal = GUARDING_EVENTS.contains(&event);
            for group in inspection.objects_in(&groups) {
                inspect_group(&group, &mut inspection);
            }
        }
        inspection.flaws
    }

    fn obstacles(&self, site: &Site) -> Vec<Obstacle> {
        let layers = [
            managed_settings(),
            local_settings(site),
            site.project.path(".claude/settings.json"),
            user_settings(site),
        ];
        let switches = [("disableAllHooks", &layers[..]), ("allowManagedHooksOnly", &layers[..1])];
        let switched_off = switches.into_iter().filter_map(|(key, layers)| {
            let file = health::file_that_sets(layers, &format!("/{key}"), true)?;
            Some(Obstacle::switched_off(file, &format!("\"{key}\": true")))
        });
        switched_off.chain(switch_variable(&layers)).chain(missing_trust(site)).collect()
    }

    fn other_hook_files(&self, site: &Site) -> Vec<PathBuf> {
        vec![local_settings(site), user_settings(site)]
    }

    fn looks_above_launch_folder(&self) -> bool {
        false
    }

    fn shells(&self, environment: &Environment) -> Vec<PathBuf> {
        // On Windows, Claude Code prefers the bash that comes with git, which is in `bin` beside
        // git's `cmd` folder.
        let git = environment.find_program("git").filter(|_| cfg!(windows));
        let git_bash = git.and_then(|git| Some(git.parent()?.with_file_name("bin").join("bash")));
        git_bash.into_iter().chain(health::usual_shells("/bin/sh")).collect()
    }

    fn sample(&self, step: Step, sample: &SampleSession) -> Sample {
        sample.standard(step, sample.standard_read())
    }
}

fn inspect_group(group: &Node, inspection: &mut Inspection) {
    inspection.allow(&group.get("matcher"), TEXT);
    if !inspection.require(&group.get("hooks"), LIST) {
        return;
    }
    for handler in inspection.objects_in(&group.get("hooks")) {
        inspection.require(&handler.get("type"), HANDLER_TYPE);
        if let Some(key) = handler.get("type").text().and_then(main_key) {
            inspection.require(&handler.get(key), TEXT);
        }
        inspection.allow(&handler.get("timeout"), TIMEOUT);
        inspection.allow(&handler.get("async"), SWITCH);
    }
}

/// Claude Code passes the `env` of its settings on to hooks.
fn switch_variable(layers: &[PathBuf]) -> Option<Obstacle> {
    let (file, value) = layers.iter().find_map(|file| {
        Some((file, health::read_settings(file)["env"][SWITCH_VARIABLE].as_str()?.to_owned()))
    })?;
    let setting = format!("\"{SWITCH_VARIABLE}\": \"{value}\"");
    switches_off(&value).then(|| Obstacle::switched_off(file, &setting))
}

fn missing_trust(site: &Site) -> Option<Obstacle> {
    let folder = site.path_in("CLAUDE_CONFIG_DIR").unwrap_or_else(|| site.home());
    let file = folder.join(".claude.json");
    let checkout = checkout::in_main_checkout(&site.project.root);
    let state = health::read_settings(&file);
    let trusted = state["projects"].as_object().into_iter().flatten().any(|(folder, project)| {
        project["hasTrustDialogAccepted"] == true && (site.lies_in(folder) || checkout == *folder)
    });
    let cause =
        "this folder is not trusted yet, and an interactive session runs no hooks until it is";
    (!trusted)
        .then(|| Obstacle::untrusted(&file, cause, "Start `claude` here and trust the folder."))
}

/// The path of `settings.local.json`. A linked worktree without one uses the main checkout's.
fn local_settings(site: &Site) -> PathBuf {
    let in_folder = |folder: &std::path::Path| folder.join(".claude").join("settings.local.json");
    let own = in_folder(&site.project.root);
    if own.exists() { own } else { in_folder(&checkout::in_main_checkout(&site.project.root)) }
}

fn user_settings(site: &Site) -> PathBuf {
    site.user_folder(&SETUP).join("settings.json")
}

fn managed_settings() -> PathBuf {
    let folder = match std::env::consts::OS {
        "macos" => "/Library/Application Support/ClaudeCode",
        "windows" => r"C:\Program Files\ClaudeCode",
        _ => "/etc/claude-code",
    };
    PathBuf::from(folder).join("managed-settings.json")
}
