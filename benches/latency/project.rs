//! A scratch install for Claude Code, with a throwaway home.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use ghost_runtime::agents::{self, common::setup::Scope};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::files;
use ghost_runtime::protocol::event::Hook;
use ghost_runtime::undo::store::Store;
use serde_json::{Value, json};

use crate::Result;
use crate::timing::{Case, Sample, time};

/// Git, ready to commit.
pub const GIT: &str = "git -c gc.auto=0 -c user.name=b -c user.email=b@example.invalid";

struct Rule {
    name: String,
    text: String,
    triggers: [String; 3],
}

impl Rule {
    fn numbered(number: usize) -> Self {
        Self {
            name: format!("rule-{number}"),
            text: format!("# Rule {number}\n{}", "Keep to the agreed way.\n".repeat(10)),
            triggers: ["topic", "service", "table"].map(|kind| format!("{kind}{number}")),
        }
    }
}

pub struct Project {
    pub root: PathBuf,
    scratch: tempfile::TempDir,
    setup: PathBuf,
}

impl Project {
    fn install(setup: &Path, options: &str) -> Result<Self> {
        let scratch = tempfile::tempdir()?;
        let project =
            Self { root: scratch.path().join("project"), scratch, setup: setup.to_owned() };
        fs::create_dir_all(project.root.join("src"))?;
        fs::write(project.root.join("src/main.rs"), "fn main() {}\n")?;
        project
            .script(&format!("git init -q && \"$SETUP\" init --yes --platform claude {options}"))?;
        Ok(project)
    }

    /// At the default level, with no proofs or guards yet.
    pub fn with_defaults(setup: &Path) -> Result<Self> {
        let project = Self::install(setup, "--no-adopt")?;
        project.commit_files(0)?;
        Ok(project)
    }

    /// At level 4, with `rules` tier 2 rules of three triggers each, and no startup checks.
    pub fn new(setup: &Path, store: &str, rules: usize) -> Result<Self> {
        let project = Self::install(setup, &format!("--level 4 --no-adopt --store {store}"))?;
        let rules = (0..rules).map(Rule::numbered);
        if store == "sqlite" {
            project.store_in_database(rules)?;
        } else {
            project.store_in_yaml(rules)?;
        }
        project.commit_files(0)?;
        Ok(project)
    }

    /// Also removes the startup checks.
    fn store_in_database(&self, rules: impl Iterator<Item = Rule>) -> Result<()> {
        let mut database = rusqlite::Connection::open(self.root.join("project.db"))?;
        let changes = database.transaction()?;
        changes.execute("DELETE FROM checks", [])?;
        for Rule { name, text, triggers } in rules {
            let insert = "INSERT INTO rules (name, content, tier, triggers) VALUES (?, ?, 2, ?)";
            changes.execute(insert, [name, text, json!(triggers).to_string()])?;
        }
        changes.commit()?;
        Ok(())
    }

    /// Also removes the startup checks.
    fn store_in_yaml(&self, rules: impl Iterator<Item = Rule>) -> Result<()> {
        let mut entries = Vec::new();
        for Rule { name, text, triggers } in rules {
            let source = format!("rules/{name}.md");
            fs::write(self.root.join(&source), text)?;
            entries.push(json!({"name": name, "source": source, "triggers": triggers}));
        }

        let path = self.root.join("startup-config.yaml");
        let mut config: Value = serde_yaml::from_str(&fs::read_to_string(&path)?)?;
        config["tiers"]["tier2"] = entries.into();
        config["checks"] = json!([]);
        fs::write(path, serde_yaml::to_string(&config)?)?;
        Ok(())
    }

    pub fn set_guards(&self, store: &str, guards: &Value) -> Result<()> {
        let guards = guards.to_string();
        let quoted = shlex::try_quote(&guards)?;
        self.script(&match store {
            "sqlite" => format!("~/.local/bin/ghost-runtime config set guards {quoted}"),
            _ => format!("printf 'guards: %s\\n' {quoted} >> startup-config.yaml"),
        })
    }

    pub fn commit_files(&self, count: usize) -> Result<()> {
        for number in 0..count {
            let folder = self.root.join(format!("src/part{}", number / 100));
            fs::create_dir_all(&folder)?;
            // Contents repeat, which spares git from writing an object for each file.
            fs::write(folder.join(format!("{number}.rs")), format!("// {}\n", number % 1_000))?;
        }
        // Git reads again every file that is as new as its index, so the index is refreshed later.
        self.script(&format!("git add -A && {GIT} commit -qm Files && sleep 1 && git status -s"))
    }

    /// Also makes the folders above the file.
    pub fn write(&self, name: impl AsRef<Path>, content: &str) -> Result<()> {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        fs::write(path, content)?;
        Ok(())
    }

    /// Where undo keeps this project's copies.
    pub fn copies(&self) -> Result<Store> {
        let environment = Environment::default().with("HOME", self.scratch.path());
        let project = ghost_runtime::project::Project { root: files::canonical(&self.root) };
        Ok(Store::of(&environment, &project).ok_or("there is no home folder")?)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().env("PATH", "/usr/local/bin:/usr/bin:/bin");
        command
            .env("HOME", self.scratch.path())
            .env("CLAUDE_PROJECT_DIR", &self.root)
            .env("SETUP", &self.setup);
        command
    }

    pub fn shell(&self, script: &str) -> Command {
        let mut command = self.command("/bin/sh");
        command.args(["-c", script]);
        command
    }

    pub fn script(&self, script: &str) -> Result<()> {
        time(self.shell(script), "")?;
        Ok(())
    }

    /// `fields` gives each run's payload, in the session `main` unless it names another.
    pub fn case<'a>(
        &'a self,
        label: &str,
        event: &str,
        fields: impl Fn(usize) -> Value + 'a,
    ) -> Case<'a> {
        let input = move |run| {
            let mut payload = fields(run);
            payload["cwd"] = json!(self.root);
            if payload["session_id"].is_null() {
                payload["session_id"] = "main".into();
            }
            payload.to_string()
        };
        let script = match (Hook::named(event), agents::DEFAULT.setup.entries()) {
            (Some(hook), Some(entries)) => entries.command("claude", hook, Scope::Project),
            // A case for an unknown event fails when it is run.
            _ => "false".to_owned(),
        };
        Case {
            label: label.to_owned(),
            project: self,
            script,
            input: Box::new(input),
            before_each: None,
            check: None,
        }
    }

    /// A first `init` of another repository, with this project's runtime in place.
    pub fn init_case(&self, store: &str) -> Case<'_> {
        Case {
            label: "init --yes".to_owned(),
            project: self,
            script: format!(
                "\"$SETUP\" init --yes --platform claude --level 4 --store {store} --dir ../new"
            ),
            input: Box::new(|_| String::new()),
            before_each: Some(Box::new(|_| self.script("rm -rf ../new && git init -q ../new"))),
            check: None,
        }
    }

    pub fn hook(&self, event: &str, payload: Value) -> Result<String> {
        Ok(self.case("", event, move |_| payload.clone()).run(0)?.stdout)
    }

    /// For a hook that may well warn.
    pub fn hook_despite_warnings(&self, event: &str, payload: Value) -> Result<Sample> {
        let mut case = self.case("", event, move |_| payload.clone());
        case.check = Some(Box::new(|_| Ok(())));
        case.run(0)
    }

    pub fn open_gate(&self, session: &str) -> Result<()> {
        let mut call = json!({"session_id": session, "tool_name": "Bash", "tool_input": {"command": "ghost-runtime show"}});
        self.hook("session-start", json!({ "session_id": session }))?;
        self.hook("before-tool", call.clone())?;
        call["tool_input"]["command"] = "make".into();
        match self.hook("before-tool", call)?.as_str() {
            "" => Ok(()),
            reply => Err(format!("the gate did not open: {reply}").into()),
        }
    }
}
