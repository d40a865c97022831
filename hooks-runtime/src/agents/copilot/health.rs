//! What keeps Copilot from running our hooks, and sample payloads, for `doctor`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::setup::SETUP;
use crate::agents::common::health::{
    self, Flaw, Guest, Health, Obstacle, Sample, SampleSession, Site, Step,
};
use crate::agents::common::shape::{Expected, Inspection, LIST, Node};
use crate::base::environment::Environment;
use crate::project::RUNTIME_COMMAND;
use crate::project::rule_files::launch::Launch;
use crate::protocol::event::Hook;

pub struct Copilot;

const VERSION: Expected = Expected { words: "1", fits: |value| value == 1 };

/// The project settings that Copilot reads, Claude Code's among them, in order of precedence.
const PROJECT_SETTINGS: [&str; 4] = [
    ".github/copilot/settings.local.json",
    ".github/copilot/settings.json",
    ".claude/settings.local.json",
    ".claude/settings.json",
];

impl Health for Copilot {
    fn flaws(&self, settings: &Value) -> Vec<Flaw> {
        let root = Node::root(settings);
        let mut inspection = Inspection::new();

        inspection.allow(&root.get("version"), VERSION);
        for (_, handlers) in root.get("hooks").members() {
            inspection.require(&handlers, LIST);
        }
        inspection.flaws
    }

    fn obstacles(&self, site: &Site) -> Vec<Obstacle> {
        let own = SETUP.wiring_file().map(|file| site.project.path(file));
        let shared = PROJECT_SETTINGS.map(|file| site.project.path(file));

        let mut obstacles = Vec::new();
        for layers in [own.as_slice(), &shared] {
            if let Some(file) = health::file_that_sets(layers, "/disableAllHooks", true) {
                obstacles.push(Obstacle::switched_off(file, "\"disableAllHooks\": true"));
            }
        }
        obstacles.extend(missing_trust(site));
        obstacles
    }

    fn other_hook_files(&self, site: &Site) -> Vec<PathBuf> {
        let user = site.user_folder(&SETUP);
        let own = SETUP.wiring_file().map(|file| site.project.path(file));
        let mut files = health::json_files(&site.project.path(".github/hooks"));
        files.retain(|file| Some(file) != own.as_ref());
        files.extend(health::json_files(&user.join("hooks")));
        files.push(user.join("settings.json"));
        files
    }

    fn guest(&self) -> Option<Guest> {
        Some(Guest { id: "vscode", title: "VS Code", health: &super::vscode::VsCode })
    }

    fn shells(&self, _: &Environment) -> Vec<PathBuf> {
        health::usual_shells("bash")
    }

    fn sample(&self, step: Step, sample: &SampleSession) -> Sample {
        let read = json!({"path": sample.rule_path});
        let result = json!({"resultType": "success", "textResultForLlm": sample.rule_text});
        let (hook, mut payload) = match step {
            Step::Start => (Hook::SessionStart, json!({"source": "new"})),
            Step::TryCommand => (
                Hook::BeforeTool,
                json!({"toolName": "bash", "toolArgs": {"command": sample.command}}),
            ),
            Step::AskToRead => (Hook::BeforeTool, json!({"toolName": "view", "toolArgs": read})),
            Step::FinishReading => (
                Hook::AfterTool,
                json!({"toolName": "view", "toolArgs": read, "toolResult": result}),
            ),
            Step::LoseContext => (Hook::Compact, json!({"trigger": "auto"})),
        };
        payload["sessionId"] = sample.session.into();
        payload["cwd"] = sample.folder.into();
        Sample::Call(hook, payload)
    }

    fn refusal<'a>(&self, reply: &'a Value) -> Option<&'a str> {
        if reply["permissionDecision"] == "deny" {
            reply["permissionDecisionReason"].as_str()
        } else {
            None
        }
    }
}

/// Whether Copilot runs someone else's command at a prompt.
pub(super) fn has_other_prompt_hook(launch: &Launch<'_>) -> bool {
    let site =
        Site { project: launch.project, environment: launch.environment, is_ours: &|_| false };
    let of_project =
        PROJECT_SETTINGS.into_iter().chain(SETUP.wiring_file()).map(|file| site.project.path(file));
    of_project.chain(Copilot.other_hook_files(&site)).any(|file| {
        let hooks = &health::read_settings(&file)["hooks"];
        has_other_command(&hooks["userPromptSubmitted"])
            || has_other_command(&hooks["UserPromptSubmit"])
    })
}

/// `entry` is a handler, a group of handlers, or a list of either.
fn has_other_command(entry: &Value) -> bool {
    match entry {
        Value::Array(entries) => entries.iter().any(has_other_command),
        Value::Object(group) if group.contains_key("hooks") => has_other_command(&group["hooks"]),
        Value::Object(_) => !entry.to_string().contains(RUNTIME_COMMAND),
        _ => false,
    }
}

fn missing_trust(site: &Site) -> Option<Obstacle> {
    let file = site.user_folder(&SETUP).join("config.json");
    let config = health::read_settings(&file);
    let folders = config["trustedFolders"].as_array().into_iter().flatten();
    if folders.filter_map(Value::as_str).any(|folder| site.lies_in(folder)) {
        return None;
    }

    let cause = "this folder is not trusted yet, so `copilot -p` runs no hooks and does not say so";
    let fix = "Start `copilot` here, and have it remember the folder as trusted.";
    Some(Obstacle::untrusted(&file, cause, fix))
}
