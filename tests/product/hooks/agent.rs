//! Plays an agent: sends its payloads, built from the captured ones, to the stored commands.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::{Value, json};

use crate::support::{Ran, Sandbox, assert_contains, fixture, run, wiring_file};

#[derive(Clone)]
pub struct Agent<'a> {
    pub sandbox: &'a Sandbox,
    pub platform: &'static str,
    /// Fields set on every payload.
    pub fields: Value,
    pub variables: Vec<(&'static str, String)>,
    pub session: String,
}

impl<'a> Agent<'a> {
    pub fn new(sandbox: &'a Sandbox, platform: &'static str) -> Self {
        Self { sandbox, platform, fields: json!({}), variables: Vec::new(), session: "s1".into() }
    }

    /// With its session started.
    pub fn started(sandbox: &'a Sandbox, platform: &'static str) -> Self {
        let agent = Self::new(sandbox, platform);
        agent.start("startup");
        agent
    }

    /// With `rules.md` read and a first prompt sent.
    pub fn working(sandbox: &'a Sandbox, platform: &'static str) -> Self {
        let agent = Self::started(sandbox, platform);
        agent.prompt("begin");
        agent.read("rules.md");
        agent
    }

    pub fn in_session(&self, session: &str) -> Self {
        Self { session: session.into(), ..self.clone() }
    }

    pub fn with(&self, key: &str, value: impl Into<Value>) -> Self {
        let mut agent = self.clone();
        agent.fields[key] = value.into();
        agent
    }

    pub fn subagent(&self, id: &str) -> Self {
        match self.platform {
            "copilot" => self
                .with("sessionId", id)
                .with("agentId", id)
                .with("parentAgentId", self.session.clone()),
            _ => self.with("agent_id", id),
        }
    }

    pub fn state_path(&self, relative: &str) -> PathBuf {
        self.sandbox
            .path(&format!(".tmp/session-intent/{}/{}/{relative}", self.platform, self.session))
    }

    pub fn stored_command(&self, event: &str) -> String {
        let file = wiring_file(self.platform);
        let wanted = format!("hook {} {event} ", self.platform);
        find_text(&self.sandbox.read_json(file), &wanted)
            .unwrap_or_else(|| panic!("{file} has no {wanted}"))
    }

    pub fn hook(&self, event: &str) -> Command {
        let stored = self.stored_command(event);
        // This ending would hide a crash. The tests of the stored command cover it.
        let stored = stored.trim_end_matches("; exit 0");
        let mut command = if cfg!(unix) {
            let mut shell = self.sandbox.command("/bin/sh");
            shell.args(["-c", stored]);
            shell
        } else {
            let mut runtime = self.sandbox.command(self.sandbox.runtime_path());
            runtime.args(stored.split(' ').skip(1));
            runtime
        };
        command.envs(self.variables.iter().cloned());
        command
    }

    pub fn send_raw(&self, event: &str, payload: impl AsRef<[u8]>) -> Reply {
        let stored = self.stored_command(event);
        let payload = payload.as_ref();

        // Cursor appends the payload to the command. A released entry would lose it that way.
        if let Ok(line) = str::from_utf8(payload)
            && cfg!(unix)
            && self.platform == "cursor"
            && !stored.ends_with("; exit 0")
            && (1..100_000).contains(&line.len())
        {
            let mut hook = self.sandbox.command("/bin/sh");
            hook.args(["-c", &format!("{stored} <<'CURSOR_HOOK_EOF'\n{line}\nCURSOR_HOOK_EOF")]);
            hook.envs(self.variables.iter().cloned());
            return Reply(run(&mut hook, "").success());
        }
        Reply(run(&mut self.hook(event), payload).success())
    }

    pub fn send(&self, event: &str, fields: Value) -> Reply {
        self.send_raw(event, self.payload(event, fields).to_string())
    }

    pub fn payload(&self, event: &str, fields: Value) -> Value {
        static TURNS: AtomicU32 = AtomicU32::new(0);

        let mut payload = self.template(event);
        let (session_key, turn_key) = match self.platform {
            "copilot" => ("sessionId", "timestamp"),
            "cursor" => ("conversation_id", "generation_id"),
            "codex" => ("session_id", "turn_id"),
            "gemini" => ("session_id", "timestamp"),
            _ => ("session_id", "prompt_id"),
        };
        payload[session_key] = self.session.clone().into();
        payload[turn_key] = TURNS.fetch_add(1, Ordering::Relaxed).into();
        payload["cwd"] = json!(self.sandbox.project);

        for overrides in [&fields, &self.fields] {
            for (key, value) in overrides.as_object().unwrap() {
                payload[key] = value.clone();
            }
        }
        payload
    }

    /// A captured payload of this event, or an empty one for the agents that start from none.
    fn template(&self, event: &str) -> Value {
        let captured = match (self.platform, event) {
            ("claude" | "codex", "session-start") => Some("SessionStart-startup"),
            ("claude", "prompt") => Some("UserPromptSubmit-prompt"),
            ("claude", "before-tool") => Some("PreToolUse-bash"),
            ("claude", "after-tool") => Some("PostToolUse-bash"),
            ("claude" | "codex", "stop") => Some("Stop-first"),
            ("codex", "prompt") => Some("UserPromptSubmit-plain"),
            ("codex", "before-tool") => Some("PreToolUse-shell-read"),
            ("codex", "after-tool") => Some("PostToolUse-shell-read"),
            _ => None,
        };
        match captured {
            Some(name) => captured_payload(self.sandbox, self.platform, name),
            None => json!({}),
        }
    }

    pub fn start(&self, source: &str) -> Reply {
        self.send("session-start", json!({ "source": source }))
    }

    pub fn prompt(&self, text: &str) -> Reply {
        self.send("prompt", json!({ "prompt": text }))
    }

    pub fn stop(&self, reply: &str) -> Reply {
        let transcript = self.sandbox.base.join("transcript.jsonl");
        let record = match self.platform {
            "copilot" => json!({"type": "assistant.message", "data": {"content": reply}}),
            "cursor" => {
                json!({"role": "assistant", "message": {"content": [{"type": "text", "text": reply}]}})
            }
            "gemini" => return self.send("stop", json!({ "prompt_response": reply })),
            _ => return self.send("stop", json!({ "last_assistant_message": reply })),
        };
        std::fs::write(&transcript, format!("{record}\n")).unwrap();
        self.send("stop", json!({ "transcript_path": transcript }))
    }

    fn call(&self, name: &str, input: Value) -> Value {
        match self.platform {
            "copilot" => json!({"toolName": name, "toolArgs": input}),
            _ => json!({"tool_name": name, "tool_input": input}),
        }
    }

    pub fn before(&self, name: &str, input: Value) -> Reply {
        self.send("before-tool", self.call(name, input))
    }

    pub fn after(&self, name: &str, input: Value, result: Value) -> Reply {
        let mut fields = self.call(name, input);
        let key = match self.platform {
            "copilot" => "toolResult",
            "cursor" => "tool_output",
            _ => "tool_response",
        };
        fields[key] = result;
        self.send("after-tool", fields)
    }

    pub fn shell_tool(&self) -> &'static str {
        match self.platform {
            "gemini" | "qwen" => "run_shell_command",
            "copilot" => "bash",
            "cursor" => "Shell",
            _ => "Bash",
        }
    }

    /// Asks to run `command`.
    pub fn shell(&self, command: &str) -> Reply {
        self.before(self.shell_tool(), json!({ "command": command }))
    }

    /// Runs `script`, which must succeed. The client reports no end of it.
    #[cfg(unix)]
    #[track_caller]
    pub fn runs(&self, script: &str) {
        assert_eq!(self.shell(script).denial(), None);
        self.sandbox.script(script);
    }

    /// Reports that `command` has ended with `code`, in this agent's shape.
    #[cfg(unix)]
    pub fn reports(&self, command: &str, code: i32) -> Reply {
        let name = self.shell_tool();
        let input = json!({ "command": command });
        let result = match (self.platform, code) {
            ("codex", _) => {
                let transcript = self.write_codex_transcript(code);
                let agent = self.with("transcript_path", json!(transcript));
                return agent.after(name, input, "".into());
            }
            ("gemini", 0) => self.result("Output: ok\nProcess Group PGID: 7"),
            ("gemini", _) => self.result(&format!("Exit Code: {code}\nProcess Group PGID: 7")),
            ("copilot", _) => self.result(&format!("<shellId: 0 completed with exit code {code}>")),
            (_, 0) => json!({"stdout": "ok", "interrupted": false}),
            _ => {
                let agent = self.with("error", format!("Exit code {code}"));
                return agent.after(name, input, Value::Null);
            }
        };
        self.after(name, input, result)
    }

    /// Codex gives a command's exit code in its transcript, and not in the payload.
    #[cfg(unix)]
    fn write_codex_transcript(&self, code: i32) -> PathBuf {
        let item = json!({
            "type": "CommandExecution",
            "id": self.fields["tool_use_id"],
            "exit_code": code,
            "status": if code == 0 { "completed" } else { "failed" },
        });
        let record =
            json!({"type": "event_msg", "payload": {"type": "item_completed", "item": item}});
        let transcript = self.sandbox.base.join("rollout.jsonl");
        std::fs::write(&transcript, format!("{record}\n")).unwrap();
        transcript
    }

    pub fn is_locked(&self) -> bool {
        self.shell("touch x").denial().is_some()
    }

    /// A result that holds `text`, in this agent's shape.
    pub fn result(&self, text: &str) -> Value {
        let lines = text.split('\n').count();
        match self.platform {
            "codex" => text.into(),
            "cursor" => json!({"content_length": text.encode_utf16().count()}).to_string().into(),
            "gemini" => json!({ "llmContent": text }),
            "copilot" => json!({"resultType": "success", "textResultForLlm": text}),
            _ => {
                json!({"type": "text", "file": {"content": text, "startLine": 1, "numLines": lines, "totalLines": lines}})
            }
        }
    }

    /// Reads a whole file as this agent's model would. The reply is the one after the tool.
    pub fn read(&self, path: impl AsRef<Path>) -> Reply {
        let path = path.as_ref();
        let text = std::fs::read_to_string(self.sandbox.project.join(path)).unwrap();
        let (name, input) = self.read_call(path);
        assert_eq!(self.before(name, input.clone()).denial(), None);
        self.after(name, input, self.result(&text))
    }

    #[cfg(unix)]
    pub fn ask_to_read(&self, path: &str) -> Reply {
        let (name, input) = self.read_call(path.as_ref());
        self.before(name, input)
    }

    fn read_call(&self, path: &Path) -> (&'static str, Value) {
        match self.platform {
            "codex" => {
                let quoted = shlex::try_quote(path.to_str().unwrap()).unwrap();
                ("Bash", json!({"command": format!("cat {quoted}")}))
            }
            "gemini" => ("read_file", json!({ "file_path": path })),
            "copilot" => ("view", json!({ "path": path })),
            _ => ("Read", json!({ "file_path": path })),
        }
    }

    pub fn read_listed(&self, message: &str) {
        for file in listed(message) {
            self.read(file);
        }
    }

    fn edit_call(&self, path: &str, content: &str) -> (&'static str, Value) {
        match self.platform {
            "codex" => {
                let patch =
                    format!("*** Begin Patch\n*** Add File: {path}\n+{content}\n*** End Patch\n");
                ("apply_patch", json!({ "command": patch }))
            }
            "gemini" => ("write_file", json!({"file_path": path, "content": content})),
            "copilot" => ("create", json!({"path": self.sandbox.path(path), "file_text": content})),
            _ => ("Write", json!({"file_path": self.sandbox.path(path), "content": content})),
        }
    }

    /// Asks to write a file.
    pub fn ask_to_edit(&self, path: &str) -> Reply {
        self.ask_to_write(path, "text")
    }

    pub fn ask_to_write(&self, path: &str, content: &str) -> Reply {
        let (name, input) = self.edit_call(path, content);
        self.before(name, input)
    }

    /// Writes a file through the edit tool. The reply is the one after the tool.
    pub fn edit(&self, path: &str, content: &str) -> Reply {
        let (name, input) = self.edit_call(path, content);
        assert_eq!(self.before(name, input.clone()).denial(), None);
        self.sandbox.write(path, content);
        self.after(name, input, self.result("done"))
    }

    pub fn ledger(&self, arguments: &[&str]) -> Ran {
        let session = ["ledger", "--platform", self.platform, "--session-id", &self.session];
        self.sandbox.runtime(&[&session, arguments].concat()).success()
    }

    /// The whole of a hook's reply, for a snapshot.
    pub fn shown(&self, reply: &Reply) -> String {
        self.sandbox.shown_as_reply(&reply.0)
    }

    pub fn inputs_recorded(&self) -> usize {
        match std::fs::read_to_string(self.state_path("intent-events.jsonl")) {
            Ok(events) => events.matches("user-input-observed").count(),
            // There is no such file until something is recorded.
            Err(_) => 0,
        }
    }
}

/// The first string at any depth of `value` that holds `wanted`.
fn find_text(value: &Value, wanted: &str) -> Option<String> {
    match value {
        Value::String(text) if text.contains(wanted) => Some(text.clone()),
        Value::Array(items) => items.iter().find_map(|item| find_text(item, wanted)),
        Value::Object(fields) => fields.values().find_map(|field| find_text(field, wanted)),
        _ => None,
    }
}

pub fn captured_payload(sandbox: &Sandbox, platform: &str, name: &str) -> Value {
    let text =
        std::fs::read_to_string(fixture(&format!("payloads/{platform}/{name}.json"))).unwrap();
    let project = json!(sandbox.project).to_string();
    serde_json::from_str(&text.replace("/home/dev/project", project.trim_matches('"'))).unwrap()
}

#[derive(Debug)]
pub struct Reply(pub Ran);

impl Reply {
    fn text_at(&self, pointers: &[&str]) -> Option<String> {
        let reply: Value = serde_json::from_str(&self.0.stdout).ok()?;
        pointers.iter().find_map(|pointer| Some(reply.pointer(pointer)?.as_str()?.to_owned()))
    }

    pub fn decision(&self) -> Option<String> {
        self.text_at(&[
            "/hookSpecificOutput/permissionDecision",
            "/permissionDecision",
            "/permission",
            "/decision",
        ])
    }

    pub fn denial(&self) -> Option<String> {
        if self.decision().as_deref() == Some("ask") {
            return None;
        }
        let places = [
            "/hookSpecificOutput/permissionDecisionReason",
            "/permissionDecisionReason",
            "/user_message",
            "/reason",
            "/followup_message",
        ];
        self.text_at(&places)
    }

    #[track_caller]
    pub fn denies(&self, wanted: &str) -> String {
        let reason = self.denial().unwrap_or_else(|| panic!("no denial in {self:?}"));
        assert_contains(&reason, wanted);
        reason
    }

    /// What the model is told, or an empty text if it is told nothing.
    pub fn context(&self) -> String {
        if !self.0.stdout.starts_with('{') {
            return self.0.stdout.clone();
        }
        let places =
            ["/hookSpecificOutput/additionalContext", "/additionalContext", "/additional_context"];
        self.text_at(&places).unwrap_or_default()
    }

    #[track_caller]
    pub fn says(&self, wanted: &str) -> &Self {
        assert_contains(&self.context(), wanted);
        self
    }

    /// What the user is told, or an empty text if they are told nothing.
    pub fn notice(&self) -> String {
        self.text_at(&["/systemMessage"]).unwrap_or_default()
    }

    #[track_caller]
    pub fn is_silent(&self) {
        assert_eq!((self.0.stdout.as_str(), self.0.stderr.as_str()), ("", ""));
    }
}

/// The paths in a message's list of files to read.
pub fn listed(message: &str) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for line in message.lines() {
        if let Some(entry) = line.strip_prefix("  - ")
            && let Some((path, _)) = entry.rsplit_once(" (")
        {
            paths.push(PathBuf::from(path));
        }
    }
    paths
}
