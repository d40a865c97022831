//! VS Code's own agent, which runs Copilot's entries, and Claude Code's if the user asks. This was written
//! from its source code, and has not been run against VS Code itself.

use serde_json::{Value, json};

use crate::agents::common::dialect::Dialect;
use crate::agents::common::health::{Health, Sample, SampleRead, SampleSession, Step};
use crate::agents::common::nested_hooks;
use crate::agents::common::payload::{self, FileKeys, count, object, reply, text_at};
use crate::agents::common::search_tools::{self, WITHOUT_GIT, is_on};
use crate::base::clock;
use crate::protocol::capabilities::{Capabilities, Delivery, ReadLimit};
use crate::protocol::event::{Action, Event, Hook, Kind, Received, ToolCall};
use crate::protocol::verdict::Verdict;
use crate::shell::searches::{IgnoredFiles, Query, QuerySyntax, ToolSearch};

pub struct VsCode;

const LINES_OF_A_READ: usize = 2_000;

const KEYS: FileKeys = FileKeys {
    path: &["filePath"],
    added: &["content", "newString", "code", "newCode"],
    range: &["startLine", "limit"],
};

static CAPABILITIES: Capabilities = Capabilities {
    hides_clear: true,
    // It does not always wait for the hook after a tool, and its subagents' calls look like the parent's.
    context_hooks: &[Hook::SessionStart, Hook::Prompt, Hook::BeforeTool],
    // How much of its added context arrives has not been measured.
    delivery: Delivery { may_lose: |_, _| true, ..Delivery::USUAL },
    read_limit: ReadLimit {
        bytes: u64::MAX,
        lines: LINES_OF_A_READ,
        advice: "in ranges of at most 2,000 lines",
    },
    can_ask: true,
    has_powershell_on_windows: true,
    // It writes its transcript before it calls a hook.
    reply_in_transcript: Some(super::transcript::last_reply),
    ..Capabilities::USUAL
};

impl Dialect for VsCode {
    fn capabilities(&self) -> &'static Capabilities {
        &CAPABILITIES
    }

    fn decode<'a>(&self, hook: Hook, payload: &'a Value) -> Event<'a> {
        let mut event =
            nested_hooks::decode(hook, payload, call, |call, _| outcome(call, payload), |_| None);
        if hook == Hook::Compact {
            event.kind = Kind::Compacting;
        }
        event
    }

    fn encode(&self, hook: Hook, verdict: &Verdict) -> String {
        let (Hook::Stop, Some(reason)) = (hook, verdict.denial()) else {
            return nested_hooks::encode(hook, verdict);
        };
        let block = object([
            ("hookEventName", Some("Stop".into())),
            ("decision", Some("block".into())),
            ("reason", Some(reason.into())),
        ]);
        reply([("hookSpecificOutput", block), ("systemMessage", verdict.notice().map(Value::from))])
    }
}

fn call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let action = match name {
        "read_file" => KEYS.read(input),
        "run_in_terminal" => payload::shell(input),
        "apply_patch" => {
            return payload::patch_call(name, input["input"].as_str().unwrap_or(""));
        }
        "create_file"
        | "replace_string_in_file"
        | "insert_edit_into_file"
        | "edit_notebook_file" => KEYS.edit(input),
        "multi_replace_string_in_file" => {
            KEYS.edit_each(input["replacements"].as_array().into_iter().flatten())
        }
        "grep_search" => return grep_call(name, input),
        "semantic_search"
        | "file_search"
        | "list_dir"
        | "get_errors"
        | "get_changed_files"
        | "read_project_structure"
        | "search_workspace_symbols"
        | "fetch_webpage"
        | "get_terminal_output"
        | "get_task_output" => Action::Search,
        "manage_todo_list" | "tool_search" | "skill" | "vscode_askQuestions" | "view_image" => {
            Action::Harmless
        }
        _ => Action::Other,
    };
    payload::tool_call(name, input, action)
}

/// Where the query finds nothing as a regex it is tried as text, and the other way round.
fn grep_call<'a>(name: &'a str, input: &'a Value) -> ToolCall<'a> {
    let text = input["query"].as_str().unwrap_or("");
    let query = Query {
        text,
        syntax: QuerySyntax::Either,
        ignores_case: true,
        spans_lines: text.contains('\n') || text.contains(r"\n"),
    };

    // The pattern may name a file or a folder, by its absolute path or at any depth.
    let mut globs = Vec::new();
    if let Some(pattern) = text_at(input, &["includePattern"]) {
        let pattern = pattern.replace('\\', "/");
        let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
        for glob in [pattern.to_owned(), format!("**/{pattern}")] {
            globs.push(format!("{glob}/**"));
            globs.push(glob);
        }
    }
    globs.push(WITHOUT_GIT.to_owned());

    let mut search =
        ToolSearch { query: Some(query), globs, follows_links: true, ..ToolSearch::default() };
    if is_on(&input["includeIgnoredFiles"]) {
        search.ignored = IgnoredFiles::Searched;
    } else {
        search.globs.push("!node_modules/".to_owned());
    }
    search_tools::printing(name, input, search)
}

fn outcome<'a>(call: &ToolCall<'_>, payload: &Value) -> Received<'a> {
    match call.action {
        Action::Read { .. } => lines_asked_for(&payload["tool_input"]),
        _ => Received::Ran,
    }
}

/// A read's text is not in the payload, but the hook runs only after a read that succeeded.
fn lines_asked_for<'a>(input: &Value) -> Received<'a> {
    let first = count(&input["startLine"]).or(count(&input["offset"])).unwrap_or(1).max(1);
    let limit = count(&input["limit"]).filter(|limit| *limit > 0).unwrap_or(LINES_OF_A_READ);
    let last = first.saturating_add(limit.min(LINES_OF_A_READ) - 1);
    Received::Lines(first..=count(&input["endLine"]).unwrap_or(last))
}

impl Health for VsCode {
    fn sample(&self, step: Step, sample: &SampleSession) -> Sample {
        let input = json!({"filePath": sample.rule_path, "startLine": 1, "endLine": 100});
        let read = SampleRead { tool: "read_file", input, response: "".into() };
        let call = match step {
            Step::LoseContext => {
                Sample::Call(Hook::Compact, sample.payload(json!({"trigger": "auto"})))
            }
            _ => sample.standard(step, "run_in_terminal", read),
        };

        let Sample::Call(hook, mut payload) = call else { return call };
        payload["hook_event_name"] = nested_hooks::event_name(hook).into();
        payload["timestamp"] = clock::utc_now().into();
        Sample::Call(hook, payload)
    }
}
