//! A live run: an agent's real client runs headless against a scripted model on loopback.
//!
//! The real client gets a throwaway home and a dummy key. Of the caller's environment it gets only
//! what it takes to start programs.

mod chat_completions;
mod driver;
mod script;
mod server;

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

pub(super) use chat_completions::{Chat, MODEL, SummaryRequest};
pub use driver::{Answer, DUMMY_KEY, Driver, Launch, ModelApi, ParsedRequest, SUMMARY, fresh_id};
pub use script::{Call, Reply, Request, listed_files};

use crate::base::environment::Environment;
use crate::base::problem::Problem;
use crate::base::{files, limits, process, text};

pub struct LiveRun<'a> {
    pub driver: &'a dyn Driver,
    pub program: PathBuf,
    /// The caller's environment, which supplies what it takes to start programs, such as `PATH`.
    pub outside: &'a Environment,
    /// The folder that the real client is told to trust.
    pub project: &'a Path,
    pub launch_dir: &'a Path,
    /// The home folder for the run. It must be a throwaway one, because the agent's settings in it
    /// are overwritten.
    pub home: &'a Path,
    /// Whether tools run without the agent asking for permission, so that only hooks decide.
    pub approve_tools: bool,
    pub arguments: &'a [&'a str],
    /// The time allowed for the whole conversation.
    pub time_limit: Duration,
}

#[derive(Debug, Default)]
pub struct Transcript {
    pub requests: Vec<Request>,
    /// All that the real client printed.
    pub output: String,
    /// The other network hosts that the real client tried to reach. Each was refused.
    pub refused_hosts: Vec<String>,
    /// Why the conversation did not reach its end.
    pub error: Option<LiveError>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LiveError {
    Preparation(Problem),
    Run(process::RunFailure),
    Exit { code: Option<i32>, last_words: String },
}

impl fmt::Display for LiveError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Preparation(problem) => formatter.write_str(&problem.cause),
            Self::Run(failure) => failure.fmt(formatter),
            Self::Exit { code: Some(code), last_words } => {
                write!(formatter, "it exited with code {code}: {last_words}")
            }
            Self::Exit { code: None, last_words } => {
                write!(formatter, "it was killed by a signal: {last_words}")
            }
        }
    }
}

impl LiveRun<'_> {
    /// Sends the prompts in order, as one conversation. `model` answers each request for a reply.
    pub fn run(&self, prompts: &[&str], model: impl FnMut(&Request) -> Reply + Send) -> Transcript {
        let mut output = String::new();
        let served = server::serve(self.driver.api(), model, |url, begin_turn| {
            let launch = Launch {
                project: self.project,
                home: self.home,
                url,
                approve_tools: self.approve_tools,
            };
            self.converse(&launch, prompts, begin_turn, &mut output)
        });
        match served {
            Ok((ended, log)) => Transcript {
                requests: log.requests,
                output,
                refused_hosts: log.refused_hosts,
                error: ended.err(),
            },
            Err(problem) => {
                Transcript { error: Some(LiveError::Preparation(problem)), ..Transcript::default() }
            }
        }
    }

    fn converse(
        &self,
        launch: &Launch,
        prompts: &[&str],
        begin_turn: &dyn Fn(usize),
        output: &mut String,
    ) -> Result<(), LiveError> {
        self.prepare_home(launch).map_err(LiveError::Preparation)?;
        let deadline = Instant::now() + self.time_limit;
        for (turn, prompt) in prompts.iter().enumerate() {
            begin_turn(turn);
            let mut command = self.sealed_command(launch);
            self.driver.configure(&mut command, launch);
            command.args(self.arguments);
            self.driver.add_prompt(&mut command, prompt, turn > 0);

            let time_left = deadline.saturating_duration_since(Instant::now());
            let finished = process::run(command, time_left, limits::COMMAND_OUTPUT_BYTES)
                .map_err(LiveError::Run)?;
            let printed = finished.stdout + &finished.stderr;
            output.push_str(&printed);
            if finished.exit_code != Some(0) {
                let last_words = text::tail(&text::one_line(&printed), 300).to_owned();
                return Err(LiveError::Exit { code: finished.exit_code, last_words });
            }
        }
        Ok(())
    }

    fn prepare_home(&self, launch: &Launch) -> Result<(), Problem> {
        files::create_private_dir(&self.temp_dir())?;
        for (name, content) in self.driver.home_files(launch) {
            let path = self.home.join(name);
            files::create_private_dir(path.parent().unwrap_or(self.home))?;
            files::write_private(&path, content.as_bytes())?;
        }
        Ok(())
    }

    /// The temp folder for the run. It is inside the home, since some agents object to a home that
    /// is inside the temp folder.
    fn temp_dir(&self) -> PathBuf {
        self.home.join("tmp")
    }

    fn sealed_command(&self, launch: &Launch) -> Command {
        let mut command = bare_command(&self.program, self.outside, self.home);
        command.current_dir(self.launch_dir).env("LANG", "C.UTF-8");
        for name in ["TMPDIR", "TEMP", "TMP"] {
            command.env(name, self.temp_dir());
        }
        if cfg!(windows) {
            for name in ["APPDATA", "LOCALAPPDATA"] {
                command.env(name, self.home.join(name));
            }
        }

        // The stand-in is also the proxy, so it gets whatever else the real client tries to fetch,
        // and refuses it.
        for (name, value) in [
            ("HTTP_PROXY", launch.url),
            ("HTTPS_PROXY", launch.url),
            ("ALL_PROXY", launch.url),
            ("NO_PROXY", "127.0.0.1"),
        ] {
            command.env(name, value).env(name.to_lowercase(), value);
        }
        command
    }
}

/// A command that runs `program` with the given home, and inherits only the variables that it takes
/// to start programs.
pub fn bare_command(program: &Path, outside: &Environment, home: &Path) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("HOME", home).env("USERPROFILE", home);
    for name in ["PATH", "PATHEXT", "SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PROGRAMFILES"] {
        if let Some(value) = outside.get_os(name) {
            command.env(name, value);
        }
    }
    command
}
