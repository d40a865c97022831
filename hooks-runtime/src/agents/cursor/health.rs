//! Checks of Cursor's hooks file, and sample payloads, for `doctor`. This was written from Cursor's
//! documentation, and has not been run against Cursor itself.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::setup::SETUP;
use crate::agents::common::health::{Flaw, Health, Sample, SampleSession, Site, Step};
use crate::agents::common::shape::{Inspection, NUMBER, Node};
use crate::protocol::event::Hook;

pub struct Cursor;

impl Health for Cursor {
    fn flaws(&self, settings: &Value) -> Vec<Flaw> {
        let root = Node::root(settings);
        // No flaw counts as fatal, since Cursor does not document what it does with a file that
        // departs from its schema.
        let mut inspection = Inspection { fatal: false, ..Inspection::new() };
        inspection.require(&root.get("version"), NUMBER);
        for (_, handlers) in root.get("hooks").members() {
            for handler in inspection.objects_in(&handlers) {
                inspection.allow(&handler.get("timeout"), NUMBER);
            }
        }
        inspection.flaws
    }

    fn other_hook_files(&self, site: &Site) -> Vec<PathBuf> {
        vec![site.user_folder(&SETUP).join("hooks.json")]
    }

    fn sample(&self, step: Step, sample: &SampleSession) -> Sample {
        let read = json!({"tool_name": "Read", "tool_input": {"file_path": sample.rule_path}});
        let (hook, mut payload) = match step {
            Step::Start => (Hook::SessionStart, json!({})),
            Step::TryCommand => (
                Hook::BeforeTool,
                json!({"tool_name": "Shell", "tool_input": {"command": sample.command}}),
            ),
            Step::AskToRead => (Hook::BeforeTool, read),
            Step::FinishReading => (Hook::AfterTool, read),
            Step::LoseContext => (Hook::Compact, json!({"trigger": "auto"})),
        };
        payload["conversation_id"] = sample.session.into();
        payload["workspace_roots"] = json!([sample.folder]);
        Sample::Call(hook, payload)
    }

    fn refusal<'a>(&self, reply: &'a Value) -> Option<&'a str> {
        reply["agent_message"].as_str().filter(|_| reply["permission"] == "deny")
    }
}
