//! What keeps Claude Code from running our hooks, and sample payloads, for `doctor`.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::setup::SETUP;
use super::{git_bash, switches};
use crate::agents::common::health::{
    self, Flaw, Health, Obstacle, Sample, SampleSession, Site, Step,
};
use crate::agents::common::shape::{
    Expected, Inspection, LIST, NUMBER, Node, OBJECT, SWITCH, TEXT, TIMEOUT,
};
use crate::base::checkout;
use crate::base::environment::Environment;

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
        let root = Node::root(settings);
        let mut inspection = Inspection::new();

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
        let own =
            [local_settings(site), site.project.path(".claude/settings.json"), user_settings(site)];
        let mut obstacles = switches::in_settings(&switches::MANAGED_FOLDER.path(), &own);
        obstacles.extend(site.switched_off_by(&[switches::BARE_MODE]));
        if cfg!(windows) {
            obstacles.extend(git_bash::lacks_runtime(site.environment));
        }
        obstacles.extend(missing_trust(site));
        obstacles
    }

    fn other_hook_files(&self, site: &Site) -> Vec<PathBuf> {
        vec![local_settings(site), user_settings(site)]
    }

    fn shells(&self, environment: &Environment) -> Vec<PathBuf> {
        let mut shells = health::usual_shells("/bin/sh");
        if cfg!(windows)
            && let Some(git_bash) = git_bash::program(environment)
        {
            shells.insert(0, git_bash);
        }
        shells
    }

    fn sample(&self, step: Step, sample: &SampleSession) -> Sample {
        sample.standard(step, "Bash", sample.standard_read())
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

fn missing_trust(site: &Site) -> Option<Obstacle> {
    let folder = site.path_in("CLAUDE_CONFIG_DIR").unwrap_or_else(|| site.home());
    let file = folder.join(".claude.json");
    let checkout = checkout::in_main_checkout(&site.project.root);
    let state = health::read_settings(&file);
    let trusted = state["projects"].as_object().into_iter().flatten().any(|(folder, project)| {
        project["hasTrustDialogAccepted"] == true && (site.lies_in(folder) || checkout == *folder)
    });
    if trusted {
        return None;
    }

    let cause =
        "this folder is not trusted yet, and an interactive session runs no hooks until it is";
    Some(Obstacle::untrusted(&file, cause, "Start `claude` here and trust the folder."))
}

/// The path of `settings.local.json`. A linked worktree without one uses the main checkout's.
fn local_settings(site: &Site) -> PathBuf {
    let file = Path::new(".claude").join("settings.local.json");
    let own = site.project.root.join(&file);
    if own.exists() { own } else { checkout::in_main_checkout(&site.project.root).join(file) }
}

fn user_settings(site: &Site) -> PathBuf {
    site.user_folder(&SETUP).join("settings.json")
}
