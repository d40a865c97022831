//! How Codex records the user's approval of a hook. The format is internal to Codex.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::base::text;

const DEFAULT_TIMEOUT_SECONDS: u64 = 600;

/// What `[hooks.state."<key>"] trusted_hash` must hold for one handler to run.
pub struct Approval<'a> {
    pub key: String,
    pub hash: String,
    pub event: &'a str,
    pub command: &'a str,
}

pub fn hooks_file(checkout: &Path) -> PathBuf {
    checkout.join(".codex").join("hooks.json")
}

/// The approval that each command in `settings` needs. `settings` is the content of the hooks file
/// at `path`.
pub fn approvals<'a>(path: &Path, settings: &'a Value) -> Vec<Approval<'a>> {
    let mut approvals = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        let name = snake_case(event);
        for (group_index, group) in numbered(groups) {
            for (index, handler) in numbered(&group["hooks"]) {
                let Some(command) = handler["command"].as_str() else { continue };
                approvals.push(Approval {
                    key: format!("{}:{name}:{group_index}:{index}", path.display()),
                    hash: hash(&name, group, handler),
                    event,
                    command,
                });
            }
        }
    }
    approvals
}

fn numbered(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}

fn hash(event: &str, group: &Value, handler: &Value) -> String {
    let mut inner = json!({
        "async": handler["async"] == true,
        "command": handler["command"],
        "timeout": handler["timeout"].as_u64().unwrap_or(DEFAULT_TIMEOUT_SECONDS),
        "type": "command",
    });
    for key in ["statusMessage", "additionalContextLimit"] {
        if !handler[key].is_null() {
            inner[key] = handler[key].clone();
        }
    }
    let mut definition = json!({"event_name": event, "hooks": [inner]});
    if !group["matcher"].is_null() {
        definition["matcher"] = group["matcher"].clone();
    }
    definition.sort_all_objects();
    format!("sha256:{}", text::sha256_hex(definition.to_string()))
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for character in name.chars() {
        if character.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(character.to_ascii_lowercase());
    }
    snake
}
