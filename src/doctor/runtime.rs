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
    let mut reach = Check::new("runtime.path");
    if !runtime::is_on_path(environment) {
        let message =
            "~/.local/bin is not on PATH; hooks do not need it, but typing `ghost-runtime` does";
        reach.warn(message, "Add ~/.local/bin to PATH in your shell's profile.");
    }
    findings.extend(reach.faults());
    let mut switch = Check::new("runtime.switch");
    if environment.get(SWITCH_VARIABLE).is_some_and(switches_off) {
        let message =
            format!("{SWITCH_VARIABLE}={OFF} is set, so an agent started here is not gated");
        switch.warn(message, format!("Run `unset {SWITCH_VARIABLE}`."));
    }
    findings.extend(switch.faults());
    findings
}

fn describe(
    record: &InstallRecord,
    environment: &Environment,
    check: &mut Check,
) -> Result<String> {
    let (path, name) = (runtime::path(environment)?, runtime::spelled());
    let broken = |cause: String| Problem::new(format!("{name} {cause}"), RUN_FIX);
    let Some(digest) = sha256(&path)? else {
        return Err(broken("is missing, so no hook can run".to_owned()));
    };
    let version =
        version_of(&path, environment).map_err(|why| broken(format!("does not run: {why}")))?;
    let is_below = |other: &str| Version::parse(other).is_ok_and(|other| version < other);
    if is_below(&record.runtime_version) {
        let needed = &record.runtime_version;
        let mut problem = broken(format!("is version {version}, and this install needs {needed}"));
        if record.needs_newer_runtime() {
            problem.next_step = format!("{} {RUN_FIX}", record.how_to_update());
        }
        return Err(problem);
    }
    if is_below(VERSION) {
        check.warn(format!("{name} is version {version}, older than this one, {VERSION}"), RUN_FIX);
    }
    let own = std::env::current_exe().ok().and_then(|own| sha256(&own).ok().flatten());
    if let Some(own) = own.filter(|own| version.to_string() == VERSION && *own != digest) {
        let (found, wanted) = (text::head(&digest, 12), text::head(&own, 12));
        return Err(broken(format!("differs from this executable: SHA-256 {found}, not {wanted}")));
    }
    Ok(format!("{name} runs: version {version}, SHA-256 {digest}"))
}

fn sha256(path: &Path) -> Result<Option<String>> {
    Ok(files::read_bytes(path, limits::BINARY_BYTES)?.map(text::sha256_hex))
}
