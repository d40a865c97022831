//! Runs cases in turn with the floor, so that both see the same machine.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::Result;
use crate::project::Project;

const FLOOR: &str = "/bin/true; exit 0";
const WARM_UP_RUNS: usize = 5;

type PerRun<'a, T> = Box<dyn Fn(usize) -> T + 'a>;

pub struct Case<'a> {
    pub label: String,
    pub project: &'a Project,
    pub script: String,
    pub input: PerRun<'a, String>,
    /// Not timed.
    pub before_each: Option<PerRun<'a, Result<()>>>,
}

pub struct Timing {
    pub label: String,
    pub median: Duration,
    pub floor: Duration,
    pub peak_kilobytes: u64,
    pub median_output_bytes: usize,
}

pub struct Sample {
    pub elapsed: Duration,
    pub stdout: String,
    pub stderr: String,
}

impl Case<'_> {
    pub fn run(&self, number: usize) -> Result<Sample> {
        self.run_as(self.project.shell(&self.script), number)
    }

    fn run_as(&self, command: Command, number: usize) -> Result<Sample> {
        self.before_each.as_ref().map_or(Ok(()), |prepare| prepare(number))?;
        time(command, &(self.input)(number))
    }

    fn peak_kilobytes(&self, number: usize) -> Result<u64> {
        let mut command = self.project.command("/usr/bin/time");
        command.args(["--format=%M", "/bin/sh", "-c", &self.script]);
        Ok(self.run_as(command, number)?.stderr.lines().last().unwrap_or_default().parse()?)
    }
}

pub fn time(mut command: Command, input: &str) -> Result<Sample> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let started = Instant::now();
    let mut child = command.spawn()?;
    child.stdin.take().ok_or("no pipe to the child")?.write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    let elapsed = started.elapsed();
    let (stdout, stderr) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
    // A hook that fails is quick, and must not be taken for a fast one.
    let is_warning =
        |line: &str| line.starts_with("ghost-setup:") && !line.contains("tests passed");
    if !output.status.success() || stderr.lines().any(is_warning) || stdout.contains("STOP BLOCKED")
    {
        return Err(format!("{command:?} failed: {stdout}{stderr}").into());
    }
    Ok(Sample { elapsed, stdout, stderr })
}

pub fn interleaved(cases: &[Case<'_>], runs: usize) -> Result<Vec<Timing>> {
    interleaved_with(FLOOR, cases, runs)
}

/// The script `floor` takes the place of the usual floor.
pub fn interleaved_with(floor: &str, cases: &[Case<'_>], runs: usize) -> Result<Vec<Timing>> {
    let mut samples = vec![Vec::new(); cases.len()];
    for number in 0..WARM_UP_RUNS + runs {
        for (case, samples) in cases.iter().zip(&mut samples) {
            let floor = time(case.project.shell(floor), "")?.elapsed;
            let sample = case.run(number)?;
            samples.extend((number >= WARM_UP_RUNS).then_some((
                floor,
                sample.elapsed,
                sample.stdout.len(),
            )));
        }
    }
    let summary = |(case, samples): (&Case<'_>, Vec<(Duration, Duration, usize)>)| {
        Ok(Timing {
            label: case.label.clone(),
            floor: median(samples.iter().map(|sample| sample.0)),
            median: median(samples.iter().map(|sample| sample.1)),
            median_output_bytes: median(samples.iter().map(|sample| sample.2)),
            peak_kilobytes: case.peak_kilobytes(WARM_UP_RUNS + runs)?,
        })
    };
    cases.iter().zip(samples).map(summary).collect()
}

pub fn median<T: Ord>(values: impl Iterator<Item = T>) -> T {
    let mut values: Vec<T> = values.collect();
    values.sort();
    values.swap_remove(values.len() / 2)
}
