//! `doctor` reads the version of each real client, be it the pinned release or a newer one.

use std::fs;
use std::path::Path;

use ghost_runtime::agents;
use ghost_runtime::base::environment::Environment;
use semver::Version;
use serde_json::Value;

use super::harness::*;
use crate::doctor::{Report, snapshot};
use crate::support::{SETUP, run};

on_clients!(doctor_reads_the_version);
fn doctor_reads_the_version(client: &'static str) {
    let trial = Trial::new(client);
    let agent = agents::named(platform(client)).unwrap();
    let installed = version_of_package(&trial.program);
    let passed = agent.versions.unwrap().passed;
    let is_newer_major = passed.iter().all(|version| version.major < installed.major);

    let outside = Environment::of_process();
    let mut folders = vec![trial.program.parent().unwrap().to_owned()];
    folders.extend(std::env::split_paths(outside.get_os("PATH").unwrap()));
    let mut doctor = trial.sandbox.command(SETUP);
    doctor.args(["doctor", "--json"]).env("PATH", std::env::join_paths(folders).unwrap());

    let before = snapshot(&trial.sandbox);
    Report::of(&run(&mut doctor, "")).passes().has(
        &format!("{}.version", agent.id),
        if is_newer_major { "warn" } else { "ok" },
        &format!("{} {installed}", agent.title),
    );
    assert_eq!(snapshot(&trial.sandbox), before);
}

/// The version of the npm package that holds `program`.
fn version_of_package(program: &Path) -> Version {
    let target = ghost_runtime::base::files::canonical(program);
    for folder in target.ancestors() {
        let Ok(bytes) = fs::read(folder.join("package.json")) else { continue };
        let manifest: Value = serde_json::from_slice(&bytes).unwrap();
        if let Some(version) = manifest["version"].as_str() {
            return version.parse().unwrap();
        }
    }
    panic!("{} lies in no package", program.display());
}
