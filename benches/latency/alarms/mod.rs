//! How many commands of real agents a default install holds. **They are never run**, only shown to the hook.
//!
//! A hold is right if it names the user's work, and the same command passes where there is no such work. Any other
//! is a false alarm. The stage that each command meets is described in [`stage`].

mod paths;
mod stage;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use ghost_runtime::base::environment::Environment;
use serde::Deserialize;

use crate::Result;
use crate::undo::outcome::Reply;
use stage::{Answer, Stage};

/// The variable that names the file of [`Commands`].
const FILE_VARIABLE: &str = "REAL_COMMANDS";

/// Each kind has its commands by where they come from.
#[derive(Deserialize)]
struct Commands {
    ordinary: BTreeMap<String, Vec<String>>,
    discarding: BTreeMap<String, Vec<String>>,
}

struct Stages {
    with_older_work: Stage,
    without_older_work: Stage,
}

#[derive(Default)]
struct Tally {
    held: usize,
    noticed: usize,
    copied: usize,
}

impl Tally {
    fn add(&mut self, answer: &Answer) {
        match answer.outcome.reply {
            Reply::Silence => {}
            Reply::Held => self.held += 1,
            Reply::Copied | Reply::Loss | Reply::Remark => self.noticed += 1,
        }
        if answer.outcome.copied_files > 0 {
            self.copied += 1;
        }
    }

    fn print(&self, label: &str) {
        println!(
            "{label:34} {} held, {} with a notice, {} with a copy",
            self.held, self.noticed, self.copied
        );
    }
}

pub fn measure(setup: &Path) -> Result<()> {
    let environment = Environment::of_process();
    let Some(file) = environment.get_os(FILE_VARIABLE) else {
        println!(
            "\n## false alarms are not counted, since {FILE_VARIABLE} names no file of commands"
        );
        return Ok(());
    };
    let text = fs::read_to_string(file).map_err(|error| format!("{}: {error}", file.display()))?;
    let commands: Commands = serde_json::from_str(&text)?;

    let stages = Stages {
        with_older_work: Stage::with_older_work(setup)?,
        without_older_work: Stage::clean(setup)?,
    };
    stages.check()?;
    stages.count("discarding", &commands.discarding, 2.0)?;
    stages.count("ordinary", &commands.ordinary, 0.1)
}

impl Stages {
    /// On a stage where the hook sees nothing, there would be no alarms either.
    fn check(&self) -> Result<()> {
        for (stage, command, reply, copied_files) in [
            (&self.with_older_work, "git reset --hard", Reply::Held, 1),
            (&self.with_older_work, "git clean -fd", Reply::Held, 1),
            (&self.with_older_work, "git stash drop", Reply::Held, 0),
            (&self.with_older_work, "cd a && rm -rf b c.py /project/*.log", Reply::Silence, 3),
            (&self.with_older_work, "git checkout a/b.py", Reply::Silence, 1),
            (&self.without_older_work, "git reset --hard", Reply::Silence, 0),
        ] {
            let Answer { outcome, words } = stage.ask(command)?;
            if outcome.reply != reply || outcome.copied_files != copied_files {
                return Err(format!(
                    "the stage is wrong, since `{command}` gives {outcome:?}: {words}"
                )
                .into());
            }
        }
        Ok(())
    }

    fn count(
        &self,
        kind: &str,
        by_source: &BTreeMap<String, Vec<String>>,
        target_percent: f64,
    ) -> Result<()> {
        let commands: Vec<_> = by_source.values().flatten().collect();
        println!("\n## the defaults, and {} {kind} commands", commands.len());
        let mut with_older_work = Tally::default();
        let mut without_older_work = Tally::default();
        let mut right_holds = 0;
        let mut false_alarms = 0;

        for command in &commands {
            let over_work = self.with_older_work.ask(command)?;
            let on_clean_tree = self.without_older_work.ask(command)?;
            with_older_work.add(&over_work);
            without_older_work.add(&on_clean_tree);

            if over_work.is_held() && over_work.names_users_work() && !on_clean_tree.is_held() {
                right_holds += 1;
                over_work.print("right hold", command);
            } else if let Some(held) =
                [&over_work, &on_clean_tree].into_iter().find(|answer| answer.is_held())
            {
                false_alarms += 1;
                held.print("false alarm", command);
            } else if over_work.outcome.reply != Reply::Silence {
                over_work.print("notice", command);
            }
        }

        with_older_work.print("with older work");
        without_older_work.print("with no older work");
        for (label, count) in [("right holds", right_holds), ("false alarms", false_alarms)] {
            println!(
                "{label:34} {count}, or {:.2}%",
                100.0 * f64::from(count) / commands.len() as f64
            );
        }
        println!("The target is at most {target_percent}%.");
        Ok(())
    }
}
