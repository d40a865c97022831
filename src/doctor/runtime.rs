//! Checks the user's installed copy of the runtime.

use std::path::Path;

use ghost_runtime::VERSION;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::{files, limits, text};
use ghost_runtime::checks::{OFF, SWITCH_VARIABLE, switches_off};
use ghost_runtime::project::install_record::InstallRecord;
use semver::Version;

use super::report::{Check, Finding, RUN_FIX};
use crate::install::runtime;
use crate::plan::version_of;

pub fn examine(record: &InstallRecord, environment: &Environment) -> Vec<Finding> {
    let mut check = Check::new("runtime");
    let mut findings = match describe(record, environment, &mut check) {
        Ok(description) => check.or_ok(description),
        Err(problem) => return check.failed(problem),
    };
    findings.extend(on_path(environment));
    findings.extend(switched_off(environment));
    findings
}

fn on_path(environment: &Environment) -> Vec<Finding> {
    let mut check = Check::new("runtime.path");
    if !runtime::is_on_path(environment) {
        let message =
            "~/.local/bin is not on PATH; hooks do not need it, but typing `ghost-runtime` does";
        check.warn(message, "Add ~/.local/bin to PATH in your shell's profile.");
    }
    check.faults()
}

fn switched_off(environment: &Environment) -> Vec<Finding> {
    let mut check = Check::new("runtime.switch");
    if environment.get(SWITCH_VARIABLE).is_some_and(switches_off) {
        let message = format!(
            "{SWITCH_VARIABLE}={OFF} is set, so our hooks do nothing for an agent started here"
        );
        check.warn(message, format!("Run `unset {SWITCH_VARIABLE}`."));
    }
    check.faults()
}

/// Describes a runtime that works, and fails for one that does not.
fn describe(
    record: &InstallRecord,
    environment: &Environment,
    check: &mut Check,
) -> Result<String> {
    let path = runtime::path(environment)?;
    let name = runtime::spelled();
    let Some(digest) = sha256(&path)? else {
        return Err(broken("is missing, so no hook can run"));
    };
    let version =
        version_of(&path, environment).map_err(|why| broken(&format!("does not run: {why}")))?;

    let needed = &record.runtime_version;
    if is_older(&version, needed) {
        let mut problem = broken(&format!("is version {version}, and this install needs {needed}"));
        if record.needs_newer_runtime() {
            problem.next_step = format!("{} {RUN_FIX}", record.how_to_update());
        }
        return Err(problem);
    }
    if is_older(&version, VERSION) {
        check.warn(format!("{name} is version {version}, older than this one, {VERSION}"), RUN_FIX);
    }

    // If this executable cannot read itself, there is nothing to compare with.
    if version.to_string() == VERSION
        && let Ok(own_path) = std::env::current_exe()
        && let Ok(Some(own_digest)) = sha256(&own_path)
        && own_digest != digest
    {
        let found = text::head(&digest, 12);
        let wanted = text::head(&own_digest, 12);
        return Err(broken(&format!(
            "differs from this executable: SHA-256 {found}, not {wanted}"
        )));
    }
    Ok(format!("{name} runs: version {version}, SHA-256 {digest}"))
}

/// `fault` completes a sentence that starts with the runtime's name.
fn broken(fault: &str) -> Problem {
    Problem::new(format!("{} {fault}", runtime::spelled()), RUN_FIX)
}

fn is_older(version: &Version, other: &str) -> bool {
    Version::parse(other).is_ok_and(|other| *version < other)
}

fn sha256(path: &Path) -> Result<Option<String>> {
    Ok(files::read_bytes(path, limits::BINARY_BYTES)?.map(text::sha256_hex))
}
