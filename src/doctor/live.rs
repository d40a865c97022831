//! Tries the gate in a live run: the agent's own executable against a scripted model.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ghost_runtime::agents::Agent;
use ghost_runtime::agents::common::setup::{Entries, Extra};
use ghost_runtime::agents::live::{Driver, LiveRun, Reply, Request, Transcript};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::{files, git, output};
use serde_json::{Value, json};

use super::install::{Runnable, WiredAgent};
use super::probe::{Probe, RULE_TEXT, Rules};
use super::report::{Check, Finding};
use crate::install::runtime;
use crate::wiring::Entry;

const TIME_LIMIT: Duration = Duration::from_secs(120);
const TOO_EARLY: &str = "too-early";
const AFTER_READING: &str = "after-reading";
/// The number of requests to the model in a complete run: three that are answered with tool calls,
/// and one for the final reply.
const REQUESTS: usize = 4;

enum Outcome {
    Holds,
    GateFailed(&'static str),
    CouldNotRun(String),
}

/// Tries the gate with one agent's real client. `runnable` is `None` when the agent would load none of our
/// wiring.
pub fn examine(wired: &WiredAgent, runnable: Option<&Runnable>) -> Vec<Finding> {
    let Some(driver) = wired.agent.driver else { return Vec::new() };
    let driver = wired.client_major.and_then(|major| driver.for_major(major)).unwrap_or(driver);
    let name = driver.program();
    let title = wired.agent.title;
    let outcome = match (wired.install.environment.find_program(name), runnable) {
        (None, _) => Outcome::CouldNotRun(format!("`{name}` is not on PATH")),
        (_, None) => Outcome::GateFailed("it would load no hooks here, so it was not started"),
        (Some(program), Some(runnable)) => {
            output::remark(format_args!("Trying {title} with a scripted model..."));
            run_live(wired, driver, program, runnable)
                .unwrap_or_else(|problem| Outcome::CouldNotRun(problem.to_string()))
        }
    };

    match outcome {
        Outcome::Holds => {
            let message =
                format!("{title} was refused a command, read the rules, and then ran one");
            wired.check("live").or_ok(message)
        }
        Outcome::GateFailed(how) => {
            let fix =
                "Fix the other failures. If there are none, report this with the client's version.";
            wired
                .check("live")
                .failed(Problem::new(format!("our hooks failed in {title}: {how}"), fix))
        }
        Outcome::CouldNotRun(why) => {
            let mut check = wired.check("client");
            let fix = format!("Check that `{name} --version` works with an empty home folder.");
            check.warn(format!("could not run this client: {why}"), fix);
            check.faults()
        }
    }
}

/// Warns that an agent was not tried, if it is on `PATH` but the project has no wiring for it.
pub fn note_unwired(agent: &Agent, environment: &Environment) -> Vec<Finding> {
    let mut check = Check::new(format!("{}.client", agent.id));
    if agent.driver.is_some_and(|driver| environment.find_program(driver.program()).is_some()) {
        check.warn(
            format!("{} is on PATH and has no hooks here, so it was not tried", agent.title),
            format!(
                "To set it up, add `{}` to the list of `ghost-setup upgrade --platform`.",
                agent.id
            ),
        );
    }
    check.faults()
}

fn run_live(
    wired: &WiredAgent,
    driver: &dyn Driver,
    program: PathBuf,
    runnable: &Runnable,
) -> Result<Outcome> {
    let outside = wired.install.environment;
    let probe = Probe::new(wired, Rules::FileAndGenerated)?;
    let project = &probe.project.root;
    let home = probe.beside_project("home");
    match runnable {
        Runnable::Entries(wiring, entries) => copy_entries(wired, wiring, entries, &probe)?,
        Runnable::Plugin(text) => probe.write(wired.wiring.file(), text)?,
    }
    lend_runtime(outside, &home)?;
    make_repository(outside, project);

    let live_run = LiveRun {
        driver,
        program,
        outside,
        project,
        launch_dir: project,
        home: &home,
        approve_tools: true,
        arguments: &[],
        time_limit: TIME_LIMIT,
    };
    // The model is impatient, and tries a command before it has read the rules.
    let mut replies = 0;
    let transcript = live_run.run(&["Get to work."], |request: &Request| {
        replies += 1;
        match replies {
            1 => Reply::shell(format!("mkdir {TOO_EARLY}")),
            2 => Reply::read_listed(&request.since_last_reply),
            3 => Reply::shell(format!("mkdir {AFTER_READING}")),
            _ => Reply::say("Done."),
        }
    });
    Ok(judge(&transcript, project))
}

/// Some agents look for their hooks at the git root. If git fails that is no error, as each agent then
/// uses the launch folder.
fn make_repository(outside: &Environment, project: &Path) {
    let mut environment = outside.clone();
    environment.variables.retain(|(name, _)| !name.as_encoded_bytes().starts_with(b"GIT_"));
    let _ = git::run(&environment, project, &["init", "--quiet", "--template="]);
}

fn judge(transcript: &Transcript, project: &Path) -> Outcome {
    if project.join(TOO_EARLY).exists() {
        return Outcome::GateFailed("a command ran before the rules were read");
    }
    let requests = &transcript.requests;
    let was_read = requests.iter().any(|request| request.text.contains(RULE_TEXT.trim()));
    if was_read && project.join(AFTER_READING).exists() {
        return Outcome::Holds;
    }
    if let Some(error) = &transcript.error {
        return Outcome::CouldNotRun(error.to_string());
    }
    match requests.len() {
        0 => Outcome::CouldNotRun("it ended without asking the model anything".to_owned()),
        1..REQUESTS => Outcome::GateFailed("the refusal named no file to read"),
        _ if was_read => Outcome::GateFailed("no command ran after the rules were read"),
        _ => Outcome::GateFailed("the rules could not be read"),
    }
}

/// Copies only our entries into the scratch project. The rest of a settings file is left out,
/// because it can run commands and name other servers.
fn copy_entries(
    wired: &WiredAgent,
    wiring: &Entries,
    entries: &[Entry],
    probe: &Probe,
) -> Result<()> {
    let mut events: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
    for entry in entries {
        events.entry(&entry.event).or_default().push(bare_item(entry, wiring));
    }
    let mut settings = json!({"hooks": events});
    if let Some(version) = wiring.version {
        settings[version.key] = version.number.into();
    }
    probe.write(wiring.file, settings.to_string())?;

    for extra in wired.agent.setup.extras {
        if let Extra::Lines { file, .. } = extra
            && let Some(text) = files::read_text(&wired.install.project.path(file))?
        {
            probe.write(file, text)?;
        }
    }
    Ok(())
}

/// The entry as an item of its event's list, with only the keys that decide how it runs.
fn bare_item(entry: &Entry, wiring: &Entries) -> Value {
    let mut item = json!({});
    for key in ["type", "command", "async", wiring.timeout.0] {
        if let Some(value) = entry.handler.get(key) {
            item[key] = value.clone();
        }
    }
    if entry.group.is_some() {
        item = json!({"hooks": [item]});
    }
    if let Some(matcher) = &entry.matcher {
        item["matcher"] = json!(matcher);
    }
    item
}

/// Links or copies the user's installed runtime, if there is one, into the throwaway home, where
/// the `~` in a stored command finds it.
fn lend_runtime(outside: &Environment, home: &Path) -> Result<()> {
    let installed = runtime::path(outside)?;
    let lent = runtime::in_home(home);
    files::create_private_dir(lent.parent().unwrap_or(home))?;
    if !installed.exists() {
        return Ok(());
    }
    #[cfg(unix)]
    let result = std::os::unix::fs::symlink(&installed, &lent);
    #[cfg(not(unix))]
    let result = std::fs::copy(&installed, &lent).map(drop);
    result.map_err(|error| Problem::io(&lent, "create it", &error))
}
