//! What undo costs. Each run is checked for what it has said, copied and written.

mod calls;
mod large;
pub mod outcome;
mod work;

use std::path::Path;

use crate::guards::shell;
use crate::project::Project;
use crate::timing::Timing;
use crate::{Result, report};
use outcome::Reply;

pub use large::growth_of_repository;

const CALL_RUNS: usize = 200;
const SLOW_RUNS: usize = 5;
/// The version of each file that is committed. No run has this number.
const COMMITTED: usize = usize::MAX;

pub fn measure(setup: &Path) -> Result<()> {
    calls::harmless(setup)?;
    calls::destroying_ten_files(setup)?;
    large::measure(setup)?;
    work::growth(setup)
}

/// About 1 KB of text that differs for each file and each version.
fn content(name: &str, version: usize) -> String {
    let mut text = String::new();
    for line in 0..20 {
        text += &format!("// Line {line} of {name}, as it is in version {version}.\n");
    }
    text
}

fn write_all(project: &Project, names: &[String], version: usize) -> Result<()> {
    for name in names {
        project.write(name, &content(name, version))?;
    }
    Ok(())
}

/// No turn may be running, and the gate has to be opened afterwards.
fn turn_off(project: &Project) -> Result<()> {
    project.script("echo 'undo: false' >> startup-config.yaml")
}

/// Calls that destroy nothing look the same with undo on and off, so this asks about one that does not.
fn require_undo(project: &Project, should_be_on: bool) -> Result<()> {
    let sample = project.hook_despite_warnings("before-tool", shell("rm -rf .git"))?;
    let is_on = Reply::of(&sample)? == Reply::Held;
    if is_on == should_be_on {
        return Ok(());
    }
    Err(format!("undo should be {}", if should_be_on { "on" } else { "off" }).into())
}

fn report_growth(small: &Timing, large: &Timing) {
    report([small, large]);
    println!(
        "{:34} {:7.1} x the time, {:.1} x the memory",
        "  at ten times the size",
        large.median.div_duration_f64(small.median),
        large.peak_kilobytes as f64 / small.peak_kilobytes as f64,
    );
}
