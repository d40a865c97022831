//! Runs cases in turn with the floor, so that both see the same machine.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::Result;
use crate::project::Project;

const FLOOR: &str = "/bin/true; exit 0";
const MOST_WARM_UP_RUNS: usize = 5;

type PerRun<'a, T> = Box<dyn Fn(usize) -> T + 'a>;
type Check<'a> = Box<dyn Fn(&Sample) -> Result<()> + 'a>;

pub struct Case<'a> {
    pub label: String,
    pub project: &'a Project,
    pub script: String,
    pub input: PerRun<'a, String>,
    /// Not timed.
    pub before_each: Option<PerRun<'a, Result<()>>>,
    /// Says whether a run did what it should, and is not timed. Without it, a run must only give no warning.
    pub check: Option<Check<'a>>,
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

/// One run of a case, and the run of the floor just before it.
#[derive(Clone)]
struct Round {
    floor: Duration,
    elapsed: Duration,
    output_bytes: usize,
}

impl Case<'_> {
    pub fn run(&self, number: usize) -> Result<Sample> {
        self.run_as(self.project.shell(&self.script), number)
    }

    fn run_as(&self, mut command: Command, number: usize) -> Result<Sample> {
        if let Some(prepare) = &self.before_each {
            prepare(number)?;
        }
        let input = (self.input)(number);
        let Some(check) = &self.check else { return time(command, &input) };
        let sample = time_despite_warnings(&mut command, &input)?;
        check(&sample).map_err(|error| format!("{}, run {number}: {error}", self.label))?;
        Ok(sample)
    }

    fn peak_kilobytes(&self, number: usize) -> Result<u64> {
        let mut command = self.project.command("/usr/bin/time");
        command.args(["--format=%M", "/bin/sh", "-c", &self.script]);
        let sample = self.run_as(command, number)?;
        let last_line = sample.stderr.lines().last().ok_or("`time` printed nothing")?;
        Ok(last_line.parse()?)
    }
}

pub fn time(mut command: Command, input: &str) -> Result<Sample> {
    let sample = time_despite_warnings(&mut command, input)?;
    // A hook that fails is quick, and must not be taken for a fast one.
    if sample.stderr.lines().any(is_warning) || sample.stdout.contains("STOP BLOCKED") {
        return Err(format!("{command:?} failed: {}{}", sample.stdout, sample.stderr).into());
    }
    Ok(sample)
}

fn time_despite_warnings(command: &mut Command, input: &str) -> Result<Sample> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let started = Instant::now();
    let mut child = command.spawn()?;
    child.stdin.take().ok_or("no pipe to the child")?.write_all(input.as_bytes())?;
    let output = child.wait_with_output()?;
    let elapsed = started.elapsed();
    let stdout = String::from_utf8(output.stdout)?;
    let stderr = String::from_utf8(output.stderr)?;
    if !output.status.success() {
        return Err(format!("{command:?} failed: {stdout}{stderr}").into());
    }
    Ok(Sample { elapsed, stdout, stderr })
}

fn is_warning(line: &str) -> bool {
    line.starts_with("ghost-setup:") && !line.contains("tests passed")
}

pub fn interleaved(cases: &[Case<'_>], runs: usize) -> Result<Vec<Timing>> {
    interleaved_with(FLOOR, cases, runs)
}

/// The script `floor` takes the place of the usual floor.
pub fn interleaved_with(floor: &str, cases: &[Case<'_>], runs: usize) -> Result<Vec<Timing>> {
    let warm_up_runs = runs.div_ceil(5).min(MOST_WARM_UP_RUNS);
    let mut rounds_by_case = vec![Vec::new(); cases.len()];
    for number in 0..warm_up_runs + runs {
        for (case, rounds) in cases.iter().zip(&mut rounds_by_case) {
            let floor = time(case.project.shell(floor), "")?.elapsed;
            let sample = case.run(number)?;
            if number >= warm_up_runs {
                rounds.push(Round {
                    floor,
                    elapsed: sample.elapsed,
                    output_bytes: sample.stdout.len(),
                });
            }
        }
    }

    let mut timings = Vec::new();
    for (case, rounds) in cases.iter().zip(rounds_by_case) {
        timings.push(Timing {
            label: case.label.clone(),
            floor: median(rounds.iter().map(|round| round.floor)),
            median: median(rounds.iter().map(|round| round.elapsed)),
            median_output_bytes: median(rounds.iter().map(|round| round.output_bytes)),
            peak_kilobytes: case.peak_kilobytes(warm_up_runs + runs)?,
        });
    }
    Ok(timings)
}

pub fn median<T: Ord>(values: impl Iterator<Item = T>) -> T {
    let mut values: Vec<T> = values.collect();
    values.sort();
    values.swap_remove(values.len() / 2)
}
