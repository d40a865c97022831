//! Hands the lines of one package to the readers.
//!
//! Each stream has readers of its own, since the order between streams is not certain. While a runner is running on a
//! stream, only its reader hears that stream: what looks like another runner there was printed by a test.

use super::cargo::Cargo;
use super::go::Go;
use super::jest::Jest;
use super::mocha::Mocha;
use super::nextest::Nextest;
use super::node::Node;
use super::pytest::Pytest;
use super::reader::Reader;
use super::runs::Runs;
use super::unittest::Unittest;
use super::vitest::Vitest;
use super::{Reading, cargo, go, vitest};
use crate::base::process::Stream;

#[derive(Debug, Default)]
pub struct Lane {
    output: Readers,
    error: Readers,
    pub runs: Runs,
}

#[derive(Debug, Default)]
struct Readers {
    /// The place in [`Self::all`] of the reader whose runner is running.
    running: Option<usize>,
    pytest: Pytest,
    unittest: Unittest,
    vitest: Vitest,
    jest: Jest,
    node: Node,
    mocha: Mocha,
    cargo: Cargo,
    nextest: Nextest,
    go: Go,
}

impl Readers {
    /// Vitest comes before Jest, whose `FAIL` lines look the same, and Node before Mocha, for its ticks.
    fn all(&mut self) -> [&mut dyn Reader; 9] {
        [
            &mut self.pytest,
            &mut self.unittest,
            &mut self.vitest,
            &mut self.jest,
            &mut self.node,
            &mut self.mocha,
            &mut self.cargo,
            &mut self.nextest,
            &mut self.go,
        ]
    }
}

impl Lane {
    pub fn hear(&mut self, stream: Stream, line: &str) {
        let (readers, running_beside) = match stream {
            Stream::Output => (&mut self.output, self.error.running),
            Stream::Error => (&mut self.error, self.output.running),
        };
        let was_running = readers.running;
        if was_running.is_none() && tells_of_failed_command(line) {
            self.runs.confirm_failures();
        }

        let mut running = None;
        for (place, reader) in readers.all().into_iter().enumerate() {
            if was_running.is_some_and(|other| other != place) {
                continue;
            }
            let count_before = self.runs.count();
            reader.hear(line, &mut self.runs);
            // A run that ends while another runner is running on the other stream may be a test's own.
            if self.runs.count() > count_before
                && running_beside.is_some_and(|other| other != place)
            {
                self.runs.doubt();
            }
            if reader.is_running() {
                running = Some(place);
                break;
            }
        }
        readers.running = running;
    }

    pub fn is_running(&self) -> bool {
        self.output.running.is_some() || self.error.running.is_some()
    }

    pub fn finish(mut self) -> Reading {
        let runs = &mut self.runs;
        vitest::join(&mut self.output.vitest, &mut self.error.vitest, runs);
        cargo::join(&mut self.output.cargo, &mut self.error.cargo, runs);
        go::join(&mut self.output.go, &mut self.error.go, runs);
        for reader in self.output.all().into_iter().chain(self.error.all()) {
            reader.finish(runs);
        }
        self.runs.finish()
    }
}

/// npm, make, tox and nox can go on after a command that failed, and say that it did.
fn tells_of_failed_command(line: &str) -> bool {
    const STARTS: [&str; 4] = ["npm error ", "npm ERR! ", "make: *** ", "  evaluation failed :("];
    STARTS.iter().any(|start| line.starts_with(start))
        || (line.starts_with("make[") && line.contains("]: *** "))
        || (line.starts_with("nox > Session ") && line.ends_with(" failed."))
}
