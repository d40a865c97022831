//! Tries the gate in a live run: the agent's own executable against a scripted model.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ghost_runtime::agents::Agent;
use ghost_runtime::agents::common::setup::{Entries, Extra};
use ghost_runtime::agents::live::{Driver, LiveRun, Reply, Request, Transcript};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::{files, git, output};
use serde_json::{Map, Value, json};

use super::install::{Runnable, WiredAgent};
use super::probe::{Probe, RULE_TEXT};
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
    let (name, title) = (driver.program(), wired.agent.title);
    let outcome = match (wired.install.environment.find_program(name), runnable) {
        (None, _) => Outcome::CouldNotRun(format!("`{name}` is not on PATH")),
        (_, None) => Outcome::GateFailed("it would load no hooks here, so it was not started"),
        (Some(program), Some(runnable)) => {
            output::remark(format_args!("Trying {title} with a scripted model..."));
            run_live(wired, driver, program, runnable)
                .unwrap_or_else(|problem| Outcome::CouldNotRun(problem.to_string()))
        }
    };
    let mut check = wired.check("live");
    match outcome {
        Outcome::Holds => {}
        Outcome::GateFailed(how) => check.fail(
            format!("the gate failed in {title}: {how}"),
            "Mend the other failures. If there are none, report this with the client's version.",
        ),
        Outcome::CouldNotRun(why) => {
            check = wired.check("client");
            let fix = format!("Check that `{name} --version` works with an empty home folder.");
            check.warn(format!("could not run this client: {why}"), fix);
        }
    }
    check.or_ok(format!("{title} was refused a command, read the rules, and then ran one"))
}

/// Warns that an agent was not tried, if it is on `PATH` but the project has no wiring for it.
pub fn note_unwired(agent: &Agent, environment: &Environment) -> Vec<Finding> {
    let mut check = Check::new(format!("{}.client", agent.id));
    if agent.driver.is_some_and(|driver| environment.find_program(driver.program()).is_some()) {
        check.warn(
            format!("{} is on PATH and not wired here, so it was not tried", agent.title),
            format!(
                "To gate it, add `{}` to the list of `ghost-setup upgrade --platform`.",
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
    let (probe, outside) = (Probe::new(wired, true)?, wired.install.environment);
    let (project, home) = (&probe.project.root, probe.beside_project("home"));
    match runnable {
        Runnable::Entries(wiring, entries) => copy_entries(wired, wiring, entries, &probe)?,
        Runnable::Plugin(text) => probe.write(wired.wiring.file(), text)?,
    }
    lend_runtime(outside, &home)?;
    // The scratch project is made a repository, because some agents look for their hooks at the git
    // root. If git fails that is no error, as each agent then uses the launch folder.
    let variables =
        outside.variables.iter().filter(|(name, _)| !name.as_encoded_bytes().starts_with(b"GIT_"));
    let for_git = Environment { variables: variables.cloned().collect(), ..outside.clone() };
    let _ = git::run(&for_git, project, &["init", "--quiet", "--template="]);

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
    let mut replies = 0;
    let impatient_model = |request: &Request| {
        replies += 1;
        match replies {
            1 => Reply::shell(format!("mkdir {TOO_EARLY}")),
            2 => Reply::read_listed(&request.since_last_reply),
            3 => Reply::shell(format!("mkdir {AFTER_READING}")),
            _ => Reply::say("Done."),
        }
    };
    Ok(judge(&live_run.run(&["Get to work."], impatient_model), project))
}

fn judge(transcript: &Transcript, project: &Path) -> Outcome {
    let requests = &transcript.requests;
    let was_read = requests.iter().any(|request| request.text.contains(RULE_TEXT.trim()));
    if project.join(TOO_EARLY).exists() {
        return Outcome::GateFailed("a command ran before the rules were read");
    }
    match (&transcript.error, requests.len()) {
        _ if was_read && project.join(AFTER_READING).exists() => Outcome::Holds,
        (Some(error), _) => Outcome::CouldNotRun(error.to_string()),
        (None, 0) => Outcome::CouldNotRun("it ended without asking the model anything".to_owned()),
        (None, ..REQUESTS) => Outcome::GateFailed("the refusal named no file to read"),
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
    let mut events = Map::new();
    for entry in entries {
        let mut item = entry.handler.as_object().cloned().unwrap_or_default();
        item.retain(|key, _| {
            ["type", "command", "async", wiring.timeout.0].contains(&key.as_str())
        });
        if entry.group.is_some() {
            item = Map::from_iter([("hooks".to_owned(), json!([item]))]);
        }
        item.extend(entry.matcher.as_deref().map(|matcher| ("matcher".to_owned(), matcher.into())));
        if let Value::Array(items) = events.entry(&entry.event).or_insert(json!([])) {
            items.push(item.into());
        }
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
