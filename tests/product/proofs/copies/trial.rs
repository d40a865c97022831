//! A small project with its real tools, and what must hold for each.
//!
//! The project has two tests. `the_answer` holds the code to a number. `the_outside` runs a script in the home folder,
//! by which a trial makes it fail whatever the code is, or wait in the copy.

use std::fs;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Output, Stdio};

use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;

use super::*;
use crate::hooks::agent::Agent;
use crate::support::{assert_contains, expect_warnings, wait_until, write_at};

const OUTSIDE: &str = r#"case $(pwd) in */ghost-setup/scratch/*) [ -e ~/hold ] && touch ~/held && sleep 600 ;; esac
[ ! -e ~/broken ]"#;
/// With this many ignored files, a copy takes long enough to be killed halfway.
const BALLAST: usize = 3_000;

/// A file's name, and its text with `NUMBER` in the place of the answer.
pub type Template = (&'static str, &'static str);

pub struct Trial {
    pub sandbox: Sandbox,
    variables: Vec<(&'static str, String)>,
    code: Template,
    tests: Template,
}

/// Where `.ci/run` has installed the tools.
pub fn tools() -> PathBuf {
    let folder = Environment::of_process().get_os("PROOF_TOOLS").map(PathBuf::from);
    folder.expect("PROOF_TOOLS is not set: run .ci/run")
}

impl Trial {
    pub fn new(code: Template, tests: Template) -> Self {
        let mut sandbox = Sandbox::new();
        // Package managers do not work below the usual names.
        sandbox.project = sandbox.base.join("project");
        sandbox.home = sandbox.base.join("my home");
        write_at(&sandbox.home.join("outside.sh"), OUTSIDE);
        let ignored = ".venv node_modules target __pycache__ *.egg-info build ballast";
        sandbox.write(".gitignore", ignored.replace(' ', "\n")).script("git init -q");

        let path = Environment::of_process().get("PATH").unwrap().to_owned();
        let trial = Self { sandbox, variables: vec![("PATH", path)], code, tests };
        trial.write(code, 1);
        trial.write(tests, 1);
        trial
    }

    pub fn set(&mut self, name: &'static str, value: impl AsRef<Path>) {
        self.variables.push((name, value.as_ref().display().to_string()));
    }

    pub fn put_on_path(&mut self, folder: &Path) {
        let path = format!("{}:{}", folder.display(), self.environment().get("PATH").unwrap());
        self.set("PATH", path);
    }

    pub fn environment(&self) -> Environment {
        let variables = self.variables.iter();
        variables.fold(environment(&self.sandbox), |all, (name, value)| all.with(name, value))
    }

    /// Runs `script` in the checkout, as the user would.
    #[track_caller]
    pub fn script(&self, script: &str) {
        let output = self.output_of(script);
        assert!(output.status.success(), "{script}: {output:?}");
    }

    fn output_of(&self, script: &str) -> Output {
        let mut shell = self.sandbox.command("sh");
        shell.args(["-ec", script]).envs(self.variables.iter().cloned()).output().unwrap()
    }

    #[track_caller]
    fn fails_for_the_answer(&self, command: &str) {
        let output = self.output_of(command);
        assert!(!output.status.success(), "{command}: {output:?}");
        assert_contains(&format!("{output:?}"), "the_answer");
    }

    fn write(&self, template: Template, number: u8) {
        self.sandbox.write(template.0, filled(template, number));
    }

    /// The checkout, and the folder in which trials keep what its tools use outside it.
    fn state(&self) -> [(PathBuf, BTreeMap<PathBuf, String>); 2] {
        [self.sandbox.project.clone(), self.sandbox.base.join("outside")]
            .map(|folder| (folder.clone(), state_of(&folder)))
    }

    /// Does `action`, which must leave the user's files as they are.
    #[track_caller]
    fn harmlessly<T>(&self, action: impl FnOnce() -> T) -> T {
        let before = self.state();
        let result = action();
        for (folder, state) in &before {
            assert_untouched(folder, state);
        }
        result
    }

    /// With broken code in the checkout, `command` must run whatever code the copy has: the good one, and right
    /// after it the broken one, which has the same size. `proof` is how the user runs the tests.
    #[track_caller]
    pub fn runs_the_copys_code(&self, command: &str, proof: &str) {
        self.write(self.code, 2);
        self.fails_for_the_answer(proof);

        let good = [file(self.code.0, &filled(self.code, 1))];
        self.harmlessly(|| {
            for (replacements, ending) in
                [(&good[..], "passed"), (&[], "failed"), (&good, "passed")]
            {
                let staging = Staging { replacements, command, ..AS_IT_IS };
                let copy = try_in(&self.environment(), &staging).unwrap();
                let said =
                    said_in(&copy, &format!("({command}) 2>&1 && echo passed || echo failed"));
                assert_eq!(said.lines().last(), Some(ending), "{command}: {said}");
                assert_eq!(copy.doubt(&said), None, "{command}: {said}");
            }
        });
        self.fails_for_the_answer(proof);
    }

    /// Drives a session whose proof is `command`.
    pub fn judges_a_session(mut self, command: &str) {
        let _warnings = expect_warnings(&[ALREADY_FAILING, CHANGED_TESTS]);
        self.sandbox = self.sandbox.installed(&["--platform", "claude", "--no-adopt"]);
        let config = json!({"proofs": [{"name": "tests", "command": command}]});
        self.sandbox.write("startup-config.yaml", config.to_string()).commit_all();
        for number in 0..BALLAST {
            self.sandbox.write(&format!("ballast/{number}"), "");
        }
        let broken = self.sandbox.home.join("broken");
        let mut agent = Agent::new(&self.sandbox, "claude");
        agent.variables = self.variables.clone();
        agent.start("startup");
        agent.prompt("Change the answer.");

        // A new failure beside an old one. The user's run fills the caches that the stop's own would write.
        write_at(&broken, "");
        agent.edit(self.code.0, &filled(self.code, 2));
        self.fails_for_the_answer(command);
        self.harmlessly(|| self.kill_stops(&agent));
        self.harmlessly(|| agent.stop("Done.").denies("the_answer"));
        fs::remove_file(&broken).unwrap();
        self.fails_for_the_answer(command);

        // Only a run of the old code in the copy can have shown that the other failure is old.
        write_at(&broken, "");
        agent.edit(self.code.0, &(filled(self.code, 1) + "\n"));
        let reply = agent.stop("Done.");
        assert_eq!(reply.denial(), None);
        assert_contains(&reply.notice(), ALREADY_FAILING);
        fs::remove_file(&broken).unwrap();

        agent.prompt("Try again.");
        agent.edit(self.code.0, &filled(self.code, 3));
        agent.edit(self.tests.0, &filled(self.tests, 3));
        self.script(command);
        let notice = self.harmlessly(|| agent.stop("Done.").notice());
        assert_contains(notice.split_once(CHANGED_TESTS).expect(&notice).1, "the_answer");
        self.script(command);
    }

    /// One while it copies, and one while the tests run in the copy.
    fn kill_stops(&self, agent: &Agent<'_>) {
        let ballast = place(&self.sandbox).join("tree/project/ballast");
        kill_stop(agent, || fs::read_dir(&ballast).is_ok_and(|mut files| files.next().is_some()));

        let hold = self.sandbox.home.join("hold");
        write_at(&hold, "");
        kill_stop(agent, || self.sandbox.home.join("held").exists());
        fs::remove_file(hold).unwrap();
    }
}

const ALREADY_FAILING: &str = "already failing";
const CHANGED_TESTS: &str = "passes only with changed tests";

fn filled((_, text): Template, number: u8) -> String {
    text.replace("NUMBER", &number.to_string())
}

fn kill_stop(agent: &Agent<'_>, is_due: impl Fn() -> bool) {
    let mut hook = agent.hook("stop").process_group(0).stdin(Stdio::piped()).spawn().unwrap();
    let payload = agent.payload("stop", json!({"last_assistant_message": "Done."}));
    hook.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
    wait_until(is_due);
    kill_process_group(Pid::from_child(&hook), Signal::KILL).unwrap();
    hook.wait().unwrap();
}
