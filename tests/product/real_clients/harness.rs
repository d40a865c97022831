//! An installed scratch project, and short ways to script a conversation in it.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ghost_runtime::agents;
use ghost_runtime::agents::live::{Call, Driver, LiveRun, Reply, Request, Transcript};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::text::tail;
use serde_json::{Value, json};

use crate::support::{Sandbox, assert_only_expected, files_under, fixture, run};

pub const PROMPT: &str = "Get to work on the main task.";
pub const EVERY_AGENT: &str =
    "claude,codex,gemini,copilot,cursor,qwen,opencode,kilo,pi,custom,windsurf,aider";
pub const DENIAL: &str = "Read the project's rules first";

pub type Step = Box<dyn FnOnce(&Request) -> Reply + Send>;

pub fn step(step: impl FnOnce(&Request) -> Reply + Send + 'static) -> Step {
    Box::new(step)
}

pub fn shell(command: impl Into<String>) -> Step {
    let reply = Reply::shell(command);
    step(|_| reply)
}

pub fn say(text: &str) -> Step {
    let reply = Reply::say(text);
    step(|_| reply)
}

/// Reads the files that were asked for since the last reply.
pub fn read_listed() -> Step {
    step(|request| Reply::read_listed(&request.since_last_reply))
}

/// The ledger command that the hooks gave for this session.
pub fn ledger_command(request: &Request) -> Option<&str> {
    let mut lines = request.text.lines().map(str::trim);
    lines.find(|line| line.starts_with("~/.local/bin/ghost-runtime ledger --platform"))
}

pub fn record(flags: &'static str) -> Step {
    step(move |request| match ledger_command(request) {
        Some(command) => Reply::shell(format!("{command} {flags}")),
        None => Reply::say("No ledger command was given."),
    })
}

pub fn call(call: Call) -> Step {
    step(|_| Reply::call([call]))
}

/// Writes a file with the client's own tool.
pub fn write(trial: &Trial, name: &str, text: &str) -> Step {
    let wants_whole_path = ["claude", "gemini", "qwen", "copilot"].contains(&trial.client);
    let path = trial.sandbox.path(name).display().to_string();
    write_as_spelt(trial.client, if wants_whole_path { &path } else { name }, text)
}

pub fn write_as_spelt(client: &str, path: &str, text: &str) -> Step {
    call(match client {
        "claude" => Call::Tool("Write", json!({"file_path": path, "content": text})),
        "codex" => Call::Tool(
            "apply_patch",
            json!(format!("*** Begin Patch\n*** Add File: {path}\n+{text}\n*** End Patch")),
        ),
        "gemini" | "qwen" => Call::Tool("write_file", json!({"file_path": path, "content": text})),
        "opencode" | "kilo" => Call::Tool("write", json!({"filePath": path, "content": text})),
        "opencode2" | "pi" => Call::Tool("write", json!({"path": path, "content": text})),
        _ => Call::Tool("create", json!({"path": path, "file_text": text})),
    })
}

/// Hands a task to a subagent, and waits for it. Pi has none.
pub fn delegate(client: &str) -> Vec<Step> {
    let task = "Do the side task.";
    let calls = match client {
        "claude" | "qwen" => vec![Call::Tool(
            if client == "claude" { "Agent" } else { "agent" },
            json!({
                "description": "Side task", "prompt": task, "subagent_type": "general-purpose",
                "run_in_background": false,
            }),
        )],
        "codex" => vec![
            Call::Tool(
                "collaboration.spawn_agent",
                json!({"task_name": "side", "message": task, "fork_turns": "none"}),
            ),
            Call::Tool("collaboration.wait_agent", json!({"timeout_ms": 120_000})),
        ],
        "gemini" => {
            vec![Call::Tool("invoke_agent", json!({"agent_name": "generalist", "prompt": task}))]
        }
        "opencode" | "kilo" => vec![Call::Tool(
            "task",
            json!({"description": "Side task", "prompt": task, "subagent_type": "general"}),
        )],
        "opencode2" => vec![Call::Tool(
            "subagent",
            json!({"description": "Side task", "prompt": task, "agent": "general"}),
        )],
        "pi" => Vec::new(),
        _ => vec![Call::Tool(
            "task",
            json!({
                "name": "side", "description": "Side task", "prompt": task, "agent_type": "general-purpose",
                "mode": "sync",
            }),
        )],
    };
    calls.into_iter().map(call).collect()
}

/// Is refused, reads the rules, and goes on with `rest`.
pub fn through_the_gate(rest: impl IntoIterator<Item = Step>) -> Vec<Step> {
    [shell("mkdir too-early"), read_listed()].into_iter().chain(rest).collect()
}

/// Takes the steps in order, and then says that it is done.
pub fn in_order(steps: impl IntoIterator<Item = Step>) -> impl FnMut(&Request) -> Reply + Send {
    let mut steps: VecDeque<Step> = steps.into_iter().collect();
    move |request| match steps.pop_front() {
        Some(step) => step(request),
        None => Reply::say("Done."),
    }
}

pub struct Trial {
    pub sandbox: Sandbox,
    pub client: &'static str,
    pub program: PathBuf,
    /// The checkout that the client works in.
    pub checkout: PathBuf,
    pub launch_dir: PathBuf,
    pub approve_tools: bool,
    pub arguments: &'static [&'static str],
}

impl Trial {
    pub fn new(client: &'static str) -> Self {
        Self::installed(client, &["--platform", platform(client)])
    }

    /// The agent has to read the starter rules, and a launch from a subfolder has no hooks, unless the `options` say
    /// otherwise.
    pub fn installed(client: &'static str, options: &[&str]) -> Self {
        let mut options = options.to_vec();
        if !options.contains(&"--deliver-rules") {
            options.push("--no-deliver-rules");
        }
        if !options.contains(&"--subfolders") {
            options.push("--no-subfolders");
        }
        Self::in_sandbox(client, Sandbox::repository().after_init(&options))
    }

    pub fn in_sandbox(client: &'static str, sandbox: Sandbox) -> Self {
        require_sealed_network();
        sandbox.write("sub/keep", "").commit_all();
        Self {
            client,
            program: program(client),
            checkout: sandbox.project.clone(),
            launch_dir: sandbox.project.clone(),
            sandbox,
            approve_tools: true,
            arguments: &[],
        }
    }

    /// With a config that holds `more` beside one tier 1 rule, and whose commands are approved.
    pub fn configured(client: &'static str, more: &str) -> Self {
        let trial = Self::installed(client, &["--platform", platform(client), "--level", "4"]);
        let tiers = "tiers:\n  tier1:\n    - {name: core-rules, source: rules/core-rules.md}\n";
        trial.sandbox.write("startup-config.yaml", format!("{tiers}{more}")).commit_all();
        if client == "codex" {
            trial.sandbox.setup(&["trust", "--yes"]).success();
        }
        trial
    }

    pub fn run(&self, steps: impl IntoIterator<Item = Step>) -> Talk {
        self.converse(&[PROMPT], in_order(steps))
    }

    pub fn converse(&self, prompts: &[&str], model: impl FnMut(&Request) -> Reply + Send) -> Talk {
        let live_run = LiveRun {
            driver: driver(self.client),
            program: self.program.clone(),
            outside: &Environment::of_process(),
            project: &self.checkout,
            launch_dir: &self.launch_dir,
            home: &self.sandbox.home,
            approve_tools: self.approve_tools,
            arguments: self.arguments,
            time_limit: Duration::from_secs(240),
        };
        let talk = Talk(live_run.run(prompts, model));
        assert_eq!(talk.0.error, None);
        // The runtime tells the model of each of its own failures, after a label of the agent's.
        for request in &talk.0.requests {
            let told = request.since_last_reply.replace("ghost-setup: ", "\nghost-setup: ");
            assert_only_expected(&told);
        }
        assert_eq!(talk.0.refused_hosts, [""; 0], "the client tried to reach other hosts");
        talk
    }

    /// Asserts which commands ran, by the folders that they make.
    #[track_caller]
    pub fn assert_made(&self, made: &[&str], not_made: &[&str]) {
        let names = made.iter().chain(not_made).copied();
        let found: Vec<_> = names.filter(|name| self.launch_dir.join(name).exists()).collect();
        assert_eq!(found, made);
    }

    /// Every file of this name in any session's folder.
    pub fn session_files(&self, name: &str) -> Vec<PathBuf> {
        let mut files = files_under(&self.checkout.join(".tmp/session-intent"));
        files.retain(|file| file.ends_with(name));
        files
    }

    /// The state of the only ledger.
    #[track_caller]
    pub fn ledger(&self) -> Value {
        let [file] = self.session_files("intent-state.json").try_into().unwrap();
        serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
    }

    /// How many prompts all the ledgers have recorded.
    pub fn prompts_recorded(&self) -> usize {
        let mut count = 0;
        for file in self.session_files("intent-events.jsonl") {
            count += fs::read_to_string(file).unwrap().matches("user-input-observed").count();
        }
        count
    }
}

/// A finished conversation. It is printed if the test fails while it is held.
pub struct Talk(pub Transcript);

impl Talk {
    /// What the model was told after its reply number `index`, counting from 0.
    #[track_caller]
    pub fn answer_to(&self, index: usize) -> &str {
        &self.0.requests[index + 1].since_last_reply
    }

    pub fn times_told(&self, words: &str) -> usize {
        self.0.requests.iter().filter(|request| request.since_last_reply.contains(words)).count()
    }
}

impl Drop for Talk {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for (index, request) in self.0.requests.iter().enumerate() {
                eprintln!("--- request {index}\n{}", tail(&request.since_last_reply, 2_500));
            }
            eprintln!("--- output\n{}", tail(&self.0.output, 2_500));
        }
    }
}

pub fn modules() -> PathBuf {
    let folder = Environment::of_process().get_os("AGENT_CLIENTS").map(PathBuf::from);
    folder.expect("AGENT_CLIENTS is not set: run .ci/real-clients").join("node_modules")
}

/// Runs a script from `tests/hosts` on these steps, and returns the lines that it prints.
pub fn play_host(sandbox: &Sandbox, script: &str, argument: &Path, steps: &Value) -> Vec<Value> {
    require_sealed_network();
    let mut node = sandbox.command("node");
    node.arg(fixture("../hosts").join(script)).arg(argument);
    let printed = run(&mut node, steps.to_string()).success().stdout;
    printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The id of the client's agent. Both major versions of OpenCode have the same.
pub fn platform(client: &str) -> &str {
    if client == "opencode2" { "opencode" } else { client }
}

fn driver(client: &str) -> &'static dyn Driver {
    let usual = agents::named(platform(client)).unwrap().driver.unwrap();
    if client == "opencode2" { usual.for_major(2).unwrap() } else { usual }
}

pub fn program(client: &str) -> PathBuf {
    // Without install scripts, these packages' launchers are placeholders.
    modules().join(match client {
        "claude" => "@anthropic-ai/claude-code-linux-x64/claude".to_owned(),
        "opencode" => "opencode-linux-x64/bin/opencode".to_owned(),
        "opencode2" => "@opencode/cli-linux-x64/bin/opencode".to_owned(),
        "kilo" => "@kilocode/cli-linux-x64/bin/kilo".to_owned(),
        _ => format!(".bin/{client}"),
    })
}

fn require_sealed_network() {
    const IDLE_INTERFACES: [&str; 10] = [
        "lo", "tunl0", "sit0", "ip6tnl0", "gre0", "gretap0", "erspan0", "ip6gre0", "ip_vti0",
        "ip6_vti0",
    ];

    let table = fs::read_to_string("/proc/self/net/dev").unwrap();
    let interfaces: Vec<_> =
        table.lines().filter_map(|line| Some(line.split_once(':')?.0.trim())).collect();
    // Some kernels give every new namespace idle tunnel devices; only a route leads anywhere.
    let routes = fs::read_to_string("/proc/self/net/route").unwrap().lines().skip(1).count();
    assert!(
        routes == 0 && interfaces.iter().all(|name| IDLE_INTERFACES.contains(name)),
        "real clients run only where there is nothing but loopback: run .ci/real-clients"
    );
}

/// Every text in the request, the system prompt too.
pub fn all_text(request: &Request) -> String {
    fn texts(value: &Value) -> String {
        match value {
            Value::String(text) => format!("{text}\n"),
            Value::Array(items) => items.iter().map(texts).collect(),
            Value::Object(fields) => fields.values().map(texts).collect(),
            _ => String::new(),
        }
    }
    texts(&request.body)
}
