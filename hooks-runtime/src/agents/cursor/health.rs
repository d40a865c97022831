//! What makes Cursor drop its hooks file, and sample payloads, for `doctor`.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::setup::SETUP;
use crate::agents::common::health::{
    Flaw, Health, Obstacle, ObstacleKind, Sample, SampleSession, Site, Step,
};
use crate::agents::common::shape::{Expected, Inspection, NUMBER, Node, TIMEOUT};
use crate::base::text::is_among;
use crate::protocol::event::Hook;

pub struct Cursor;

const EVENTS: &str = "sessionStart sessionEnd beforeSubmitPrompt preToolUse postToolUse \
    postToolUseFailure preCompact stop subagentStart subagentStop beforeShellExecution \
    afterShellExecution beforeMCPExecution afterMCPExecution beforeReadFile afterFileEdit \
    afterAgentResponse afterAgentThought beforeTabFileRead afterTabFileEdit workspaceOpen";

const KNOWN_EVENT: Expected = Expected { words: "an event that Cursor knows", fits: |_| false };

/// Cursor strips comments without regard to strings, so a URL cuts its line short.
const NO_COMMENT: Expected = Expected {
    words: "free of `//`, even in a URL",
    fits: |value| value.as_str().is_none_or(|text| !text.contains("//")),
};

impl Health for Cursor {
    fn flaws(&self, settings: &Value) -> Vec<Flaw> {
        let root = Node::root(settings);
        let mut inspection = Inspection::new();

        inspection.require(&root.get("version"), NUMBER);
        for (event, handlers) in root.get("hooks").members() {
            if !is_among(event, EVENTS) {
                inspection.require(&handlers, KNOWN_EVENT);
            }
            for handler in inspection.objects_in(&handlers) {
                inspection.allow(&handler.get("timeout"), TIMEOUT);
            }
        }

        let mut pending = vec![root];
        while let Some(node) = pending.pop() {
            inspection.allow(&node, NO_COMMENT);
            pending.extend(node.members().map(|(_, member)| member).chain(node.items()));
        }
        inspection.flaws
    }

    fn obstacles(&self, site: &Site) -> Vec<Obstacle> {
        let paths = [".cursor", ".cursor/hooks.json"].map(|name| site.project.path(name));
        let Some(link) = paths.into_iter().find(|path| path.is_symlink()) else {
            return Vec::new();
        };
        vec![Obstacle {
            kind: ObstacleKind::SwitchedOff,
            file: link,
            cause: "Cursor loads no hooks through a symbolic link".to_owned(),
            fix: "Put a copy in its place.".to_owned(),
        }]
    }

    fn other_hook_files(&self, site: &Site) -> Vec<PathBuf> {
        vec![site.user_folder(&SETUP).join("hooks.json")]
    }

    fn sample(&self, step: Step, sample: &SampleSession) -> Sample {
        let mut read = json!({"tool_name": "Read", "tool_input": {"file_path": sample.rule_path}});
        let (hook, mut payload) = match step {
            Step::Start => (Hook::SessionStart, json!({})),
            Step::TryCommand => (
                Hook::BeforeTool,
                json!({"tool_name": "Shell", "tool_input": {"command": sample.command}}),
            ),
            Step::AskToRead => (Hook::BeforeTool, read),
            Step::FinishReading => {
                let length = sample.rule_text.encode_utf16().count();
                let output = json!({"file_path": sample.rule_path, "content_length": length});
                read["tool_output"] = output.to_string().into();
                (Hook::AfterTool, read)
            }
            Step::LoseContext => (Hook::Compact, json!({"trigger": "auto"})),
        };
        payload["conversation_id"] = sample.session.into();
        payload["cursor_version"] = "doctor".into();
        payload["workspace_roots"] = json!([sample.folder]);
        Sample::Call(hook, payload)
    }

    fn refusal<'a>(&self, reply: &'a Value) -> Option<&'a str> {
        if reply["permission"] == "deny" { reply["user_message"].as_str() } else { None }
    }
}
