//! What keeps Codex from running our hooks, and sample payloads, for `doctor`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::setup::SETUP;
use super::trust;
use crate::agents::common::health::{
    self, Flaw, Health, Obstacle, ObstacleKind, Sample, SampleRead, SampleSession, Site, Step,
};
use crate::agents::common::shape::{Expected, Inspection, Node, SWITCH, TEXT};
use crate::base::environment::Environment;
use crate::base::{checkout, files};

pub struct Codex;

/// The events that Codex knows. It ignores entries under any other name.
const EVENTS: [&str; 11] = [
    "SessionStart",
    "SessionEnd",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PreCompact",
    "PostCompact",
    "SubagentStart",
    "SubagentStop",
    "Stop",
];

const WHOLE_NUMBER: Expected = Expected { words: "a whole number", fits: Value::is_u64 };

const HANDLER_TYPE: Expected = Expected {
    words: "`command`, `prompt`, `agent` or `mcp_tool`",
    fits: |value| ["command", "prompt", "agent", "mcp_tool"].iter().any(|name| value == name),
};

impl Health for Codex {
    fn flaws(&self, settings: &Value) -> Vec<Flaw> {
        let root = Node::root(settings);
        let mut inspection = Inspection::new();

        inspection.allow(&root.get("description").unless_null(), TEXT);
        for event in EVENTS {
            for group in inspection.objects_in(&root.get("hooks").get(event)) {
                inspection.allow(&group.get("matcher").unless_null(), TEXT);
                for handler in inspection.objects_in(&group.get("hooks")) {
                    inspect_handler(&handler, &mut inspection);
                }
            }
        }
        inspection.flaws
    }

    fn obstacles(&self, site: &Site) -> Vec<Obstacle> {
        let user_file = user_config(site);
        let own = [site.project.path(".codex/config.toml"), user_file.clone()];
        let mut obstacles = switches(&system_folder(site), &own);

        // In a linked worktree, Codex runs the main checkout's hooks and goes by whether that
        // checkout is trusted.
        let checkout = checkout::in_main_checkout(&site.project.root);
        let config = health::read_settings(&user_file);
        if !trusts_project(&config, &checkout) {
            let cause = "this project is not trusted yet, so its hooks do not load";
            let fix = "Start `codex` here and choose \"Trust and continue\".";
            obstacles.push(Obstacle::untrusted(&user_file, cause, fix));
        }
        obstacles.extend(hook_obstacles(site, &checkout, &user_file, &config));
        obstacles
    }

    fn other_hook_files(&self, site: &Site) -> Vec<PathBuf> {
        let user_hooks = site.user_folder(&SETUP).join("hooks.json");
        vec![site.project.path(".codex/config.toml"), user_hooks, user_config(site)]
    }

    fn shells(&self, environment: &Environment) -> Vec<PathBuf> {
        let mut shells = health::usual_shells("/bin/sh");
        if cfg!(unix)
            && let Some(own) = environment.get_os("SHELL")
        {
            shells.insert(0, PathBuf::from(own));
        }
        // Without PowerShell, Codex falls back to a shell that does not know `~`.
        if cfg!(windows) {
            shells.push("cmd".into());
        }
        shells
    }

    fn after_entries_moved(&self) -> Option<&'static str> {
        Some(
            "Codex approves a hook by its position, and silently skips one that has moved. Start `codex` here and approve it again with `/hooks`.",
        )
    }

    fn sample(&self, step: Step, sample: &SampleSession) -> Sample {
        let path = Path::new(sample.rule_path);
        let name = path.strip_prefix(sample.folder).unwrap_or(path);
        let input = json!({"command": format!("cat {}", name.display())});
        let read = SampleRead { tool: "Bash", input, response: sample.rule_text.into() };
        sample.standard(step, "Bash", read)
    }
}

fn inspect_handler(handler: &Node, inspection: &mut Inspection) {
    inspection.require(&handler.get("type"), HANDLER_TYPE);
    if handler.get("type").text() != Some("command") {
        return;
    }
    inspection.require(&handler.get("command"), TEXT);
    inspection.allow(&handler.get("async"), SWITCH);
    for (key, expected) in [
        ("timeout", WHOLE_NUMBER),
        ("additionalContextLimit", WHOLE_NUMBER),
        ("statusMessage", TEXT),
        ("commandWindows", TEXT),
    ] {
        inspection.allow(&handler.get(key).unless_null(), expected);
    }
}

fn system_folder(site: &Site) -> PathBuf {
    match site.path_in("ProgramData") {
        Some(data) if cfg!(windows) => data.join("OpenAI").join("Codex"),
        _ => PathBuf::from("/etc/codex"),
    }
}

/// `own` holds the project's and the user's config, in order of precedence.
fn switches(system_folder: &Path, own: &[PathBuf]) -> Vec<Obstacle> {
    let requirements = [system_folder.join("requirements.toml")];
    let layers = [&requirements, own, &[system_folder.join("config.toml")]].concat();
    // The older name counts only where the newer one is not used.
    let uses_newer_name =
        layers.iter().any(|file| health::read_settings(file)["features"]["hooks"].is_boolean());
    let feature = if uses_newer_name { "hooks" } else { "codex_hooks" };

    let mut obstacles = Vec::new();
    if let Some(file) = health::file_that_sets(&layers, &format!("/features/{feature}"), false) {
        obstacles.push(Obstacle::switched_off(file, &format!("{feature} = false")));
    }
    if let Some(file) = health::file_that_sets(&requirements, "/allow_managed_hooks_only", true) {
        obstacles.push(Obstacle::switched_off(file, "allow_managed_hooks_only = true"));
    }
    obstacles
}

fn user_config(site: &Site) -> PathBuf {
    site.user_folder(&SETUP).join("config.toml")
}

fn trusts_project(config: &Value, checkout: &Path) -> bool {
    let repository = checkout::root(checkout).unwrap_or(checkout);
    config["projects"].as_object().into_iter().flatten().any(|(folder, project)| {
        let folder = files::canonical(Path::new(folder));
        project["trust_level"] == "trusted" && (folder == checkout || folder == repository)
    })
}

fn hook_obstacles(site: &Site, checkout: &Path, user_file: &Path, config: &Value) -> Vec<Obstacle> {
    let hooks_file = trust::hooks_file(checkout);
    let settings = health::read_settings(&hooks_file);
    let mut approvals = trust::approvals(&hooks_file, &settings);
    approvals.retain(|approval| (site.is_ours)(approval.command));
    if approvals.is_empty() && checkout != site.project.root {
        return vec![Obstacle {
            kind: ObstacleKind::SwitchedOff,
            file: hooks_file,
            cause: "a worktree runs the main checkout's hooks, and ours are not among them".into(),
            fix: "Run `ghost-setup init --platform codex` in the main checkout.".into(),
        }];
    }
    approval_obstacles(&approvals, user_file, config)
}

/// Compares the approvals that our hooks need with those in `config`, which is the content of `user_file`.
fn approval_obstacles(
    approvals: &[trust::Approval],
    user_file: &Path,
    config: &Value,
) -> Vec<Obstacle> {
    let mut disabled = Vec::new();
    let mut unapproved = Vec::new();
    let mut changed = Vec::new();
    for approval in approvals {
        let state = &config["hooks"]["state"][&approval.key];
        match state["trusted_hash"].as_str() {
            _ if state["enabled"] == false => disabled.push(approval.event),
            None => unapproved.push(approval.event),
            Some(hash) if hash != approval.hash => changed.push(approval.event),
            Some(_) => {}
        }
    }

    let approve = "Start `codex` here and approve the hooks, at the start or with `/hooks`.";
    let findings = [
        (
            disabled,
            ObstacleKind::SwitchedOff,
            "are switched off by `enabled = false`",
            "Enable them with `/hooks` in `codex`.",
        ),
        (
            unapproved,
            ObstacleKind::Untrusted,
            "are not approved yet, so Codex silently skips them",
            approve,
        ),
        (
            changed,
            ObstacleKind::Untrusted,
            "seem to have changed or moved since their approval",
            approve,
        ),
    ];
    let mut obstacles = Vec::new();
    for (events, kind, state, fix) in findings {
        if !events.is_empty() {
            obstacles.push(Obstacle {
                kind,
                file: user_file.to_owned(),
                cause: format!("our hooks for {} {state}", events.join(", ")),
                fix: fix.to_owned(),
            });
        }
    }
    obstacles
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_switch_is_named_with_its_file() {
        let off = "features.hooks = false";
        let on = "features.hooks = true";
        let older = "features.codex_hooks = false";
        for (files, named) in [
            (
                vec![("requirements.toml", "allow_managed_hooks_only = true")],
                Some("requirements.toml"),
            ),
            (vec![("config.toml", off)], Some("config.toml")),
            (vec![("config.toml", off), ("user.toml", on)], None),
            (vec![("user.toml", older)], Some("user.toml")),
            (vec![("user.toml", "allow_managed_hooks_only = true")], None),
        ] {
            let folder = tempfile::tempdir().unwrap();
            for (name, text) in &files {
                std::fs::write(folder.path().join(name), text).unwrap();
            }

            let found: Vec<_> = switches(folder.path(), &[folder.path().join("user.toml")])
                .into_iter()
                .map(|obstacle| obstacle.file)
                .collect();
            let wanted = named.map(|name| folder.path().join(name));
            assert_eq!(found, wanted.as_slice(), "{files:?}");
        }
    }
}
