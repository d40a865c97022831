//! `go test`. Its text reports one package after the other. Its JSON mixes them, and holds the text of `-v`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::cause::Cause;
use super::go_package::Package;
use super::reader::Reader;
use super::runs::Runs;
use super::{MAX_FAILURES, MAX_PACKAGES, Tally};

#[derive(Debug, Default)]
pub struct Go {
    package: Package,
    /// The packages that have begun in JSON, and not ended.
    open_packages: BTreeMap<String, Package>,
    is_after_package: bool,
    unbuilt_packages: Vec<String>,
    build_errors: BTreeMap<String, Cause>,
    /// The package that the compiler is speaking of.
    building: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: Option<String>,
    output: String,
}

impl Reader for Go {
    fn hear(&mut self, line: &str, runs: &mut Runs) {
        if line.starts_with("{\"Time\":") || line.starts_with("{\"ImportPath\":") {
            // A line that is too long to be whole holds only a test's output.
            if let Ok(event) = serde_json::from_str(line) {
                self.hear_event(event, runs);
            }
        } else if line == "FAIL" && self.is_after_package {
            // This ends a run of several packages, or the next package when nothing in it is named.
            runs.confirm_failures_so_far();
        } else {
            self.is_after_package = self.hear_build(line, runs) || self.package.hear(line, runs);
        }
    }

    fn is_running(&self) -> bool {
        self.package.has_begun() || !self.open_packages.is_empty()
    }
}

impl Go {
    fn hear_event(&mut self, event: Event, runs: &mut Runs) {
        let line = event.output.trim_end();
        match event.action.as_str() {
            "build-output" => {
                self.hear_build(line, runs);
            }
            "pass" | "fail" | "skip" if event.test.is_none() => {
                if event.action == "fail" {
                    runs.confirm_failures();
                }
                if self
                    .open_packages
                    .remove(&event.package)
                    .is_some_and(|package| package.has_begun())
                {
                    runs.doubt();
                }
            }
            "start" | "output" if self.open_packages.len() >= MAX_PACKAGES => runs.doubt(),
            "start" | "output" if !event.package.is_empty() => {
                if event.test.is_none() && self.hear_build(line, runs) {
                    return;
                }
                let package = self.open_packages.entry(event.package).or_default();
                package.speaker = event.test;
                package.hear(line, runs);
            }
            _ => {}
        }
    }

    /// Gives whether the line ends a package that could not be built.
    fn hear_build(&mut self, line: &str, runs: &mut Runs) -> bool {
        if let Some(heading) = line.strip_prefix("# ") {
            // The heading of a package's tests is `a_test [a.test]`.
            let tested = heading.strip_suffix(".test]").and_then(|rest| rest.rsplit_once('['));
            self.building = Some(
                tested.map_or(heading, |(_, package)| package).trim_matches(['[', ']']).to_owned(),
            );
        } else if let Some(package) = &self.building
            && line.contains(".go:")
            && self.build_errors.len() < MAX_PACKAGES
        {
            self.build_errors.entry(package.clone()).or_default().add(line);
        } else if !line.starts_with('\t') {
            self.building = None;
        }

        let Some(rest) = line.strip_prefix("FAIL\t") else { return false };
        let Some((package, "[build failed]" | "[setup failed]")) = rest.split_once(' ') else {
            return false;
        };
        if self.package.has_begun() {
            runs.doubt();
        }
        if self.unbuilt_packages.len() < MAX_FAILURES {
            self.unbuilt_packages.push(package.to_owned());
        }
        runs.add(Tally { failed: 1, ..Tally::default() });
        true
    }
}

/// Puts together what the two streams said.
pub fn join(output: &mut Go, error: &mut Go, runs: &mut Runs) {
    output.build_errors.append(&mut error.build_errors);
    let unsaid = Cause::default();
    for package in output.unbuilt_packages.iter().chain(&error.unbuilt_packages) {
        runs.name(output.build_errors.get(package).unwrap_or(&unsaid).failure(package, false));
    }
}
