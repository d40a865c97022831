//! `ghost-runtime ledger`, and the ledger as the hooks call it.

mod choice;
mod completion;
mod context;
mod durability;
mod format;
mod privacy;
mod recording;
mod reports;
mod security;

use ghost_runtime::ledger::Ledger;
use ghost_runtime::session::Session;
use serde_json::Value;

use crate::support::{Ran, Sandbox, run};

const ROOT: &str = ".tmp/session-intent";
const THIS_SESSION: [&str; 5] = ["ledger", "--platform", "claude", "--session-id", "s1"];

fn installed() -> Sandbox {
    Sandbox::new().with_runtime("")
}

/// The ledger of one session in an installed project.
struct Recording {
    sandbox: Sandbox,
    ledger: Ledger,
}

impl Recording {
    fn new() -> Self {
        let sandbox = installed();
        let ledger = Ledger::of(&Session::new(&sandbox.path(ROOT), "claude", "s1"));
        Self { sandbox, ledger }
    }

    fn command(&self, flags: &[&str]) -> std::process::Command {
        let mut command = self.sandbox.command(self.sandbox.runtime_path());
        command.args(THIS_SESSION).args(flags);
        command
    }

    fn piped(&self, flags: &[&str], input: impl AsRef<[u8]>) -> Ran {
        run(&mut self.command(flags), input)
    }

    #[track_caller]
    fn run(&self, flags: &[&str]) -> Ran {
        self.piped(flags, "").success()
    }

    #[track_caller]
    fn send(&self, delta: Value) -> Ran {
        self.piped(&["--delta-json", "-"], delta.to_string()).success()
    }

    #[track_caller]
    fn snapshot(&self) -> Value {
        self.run(&["--snapshot"]).json()
    }

    #[track_caller]
    fn read(&self, file: &str) -> String {
        self.sandbox.read(&format!("{ROOT}/claude/s1/{file}"))
    }

    fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        self.sandbox.write(&format!("{ROOT}/claude/s1/{file}"), content);
    }

    #[track_caller]
    fn state(&self) -> Value {
        serde_json::from_str(&self.read("intent-state.json")).unwrap()
    }

    #[track_caller]
    fn rows(&self, file: &str) -> Vec<Value> {
        self.read(file).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    fn events(&self) -> Vec<Value> {
        self.rows("intent-events.jsonl")
    }
}

fn keys(object: &Value) -> Vec<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}
