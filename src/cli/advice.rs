//! What the user is told after an install: what to do next, and what the install does not cover.

use ghost_runtime::agents::Agent;
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::git;
use ghost_runtime::base::text::{code_span, shell_word};
use ghost_runtime::project::CONFIG_FILE;
use ghost_runtime::settings::{IMPORT, StoreKind};

use crate::install::choices::{Choices, PROTECTING_LEVEL};
use crate::install::subfolders::Wish;
use crate::install::{Mode, runtime};
use crate::plan::{BACKUPS, Change, Plan};

pub fn next_steps(
    mode: Mode,
    plan: &Plan,
    choices: &Choices,
    environment: &Environment,
) -> Vec<String> {
    let mut steps = Vec::new();
    if mode == Mode::Init && creates_config(plan) && !choices.adopts_into(IMPORT) {
        let step = match choices.store {
            StoreKind::Yaml => "Put your project's rules in rules/core-rules.md.",
            StoreKind::Sqlite => "Add your project's rules with `ghost-runtime rule add`.",
        };
        steps.push(step.to_owned());
    }
    for agent in newly_wired(mode, plan, choices) {
        for step in agent.setup.next_steps {
            steps.push(format!("{}: {step}", agent.title));
        }
    }
    steps.push("Run `ghost-setup doctor` to check that it all works.".to_owned());
    if choices.adopts_into(IMPORT) {
        steps.push(
            "To enforce more of your rules, have your agent run `ghost-runtime guard propose`."
                .to_owned(),
        );
    }

    let to_commit = changes_to_commit(plan);
    if to_commit.is_empty() {
        return steps;
    }
    // Without these files, a clone has no gate.
    let ignored = ignored_new_files(&to_commit, plan, environment);
    if !ignored.is_empty() {
        let words: Vec<_> = ignored.iter().map(|name| shell_word(name)).collect();
        steps.push(format!(
            "Git ignores some files that teammates need. Run `git add --force {}`.",
            words.join(" ")
        ));
    }
    let commands = match &choices.get_with {
        Some(get_with) => format!("{} and `ghost-setup init`", code_span(get_with)),
        None => "`ghost-setup init`".to_owned(),
    };
    steps.push(format!("Commit the changes. Each teammate then runs {commands} once."));
    steps
}

pub fn limits(
    mode: Mode,
    plan: &Plan,
    choices: &Choices,
    environment: &Environment,
) -> Vec<String> {
    let mut limits = Vec::new();
    let mut ungated_in_subfolders = Vec::new();
    for agent in newly_wired(mode, plan, choices) {
        for limit in agent.setup.limits {
            limits.push(format!("{}: {limit}", agent.title));
        }
        if agent.setup.subfolders.is_some() {
            ungated_in_subfolders.push(agent.title);
        }
    }

    let has_personal_wiring = !plan.personal.is_empty() && choices.subfolders != Wish::Remove;
    if !ungated_in_subfolders.is_empty() && !has_personal_wiring {
        limits.push(format!(
            "{}: No hooks run when you start it in a subfolder, unless you run `ghost-setup init --subfolders`.",
            ungated_in_subfolders.join(", ")
        ));
    }
    if creates_config(plan) && choices.level >= PROTECTING_LEVEL && !choices.adopts_into("proofs") {
        limits.push(
            "There are no proofs yet, so nothing checks an agent's \"done\". Add your test command under `proofs`.".to_owned(),
        );
    }
    if choices.level == 1 {
        limits
            .push("Level 1 lists the rules for the start, but no tool waits for them.".to_owned());
    }
    if !runtime::is_on_path(environment) {
        limits.push(
            "~/.local/bin is not on your PATH. Hooks work anyway; add it to run `ghost-runtime` by name.".to_owned(),
        );
    }
    limits
}

fn creates_config(plan: &Plan) -> bool {
    plan.changes().iter().any(|change| change.name == CONFIG_FILE && change.verb() == "create")
}

/// After an upgrade, an agent whose hooks stayed as they were needs nothing new.
fn newly_wired(mode: Mode, plan: &Plan, choices: &Choices) -> Vec<&'static Agent> {
    let mut agents = choices.agents.clone();
    if mode != Mode::Init {
        let changes = plan.changes();
        agents.retain(|agent| match agent.setup.wiring_file() {
            Some(file) => changes.iter().any(|change| change.name == file),
            None => true,
        });
    }
    agents
}

fn changes_to_commit(plan: &Plan) -> Vec<&Change> {
    let mut changes = plan.changes();
    changes.retain(|change| {
        change.path.starts_with(&plan.project.root)
            && !plan.personal.contains(&change.path)
            && !change.name.starts_with(BACKUPS)
    });
    changes
}

/// Those of the files that the `changes` create which git ignores.
fn ignored_new_files(changes: &[&Change], plan: &Plan, environment: &Environment) -> Vec<String> {
    let created: Vec<_> = changes
        .iter()
        .filter(|change| change.verb() == "create" && !change.name.ends_with(".gitignore"))
        .map(|change| change.name.as_str())
        .collect();
    if created.is_empty() {
        return Vec::new();
    }

    let mut arguments = vec!["check-ignore", "--"];
    arguments.extend(created);
    match git::run(environment, &plan.project.root, &arguments) {
        Ok(finished) => finished.stdout.lines().map(str::to_owned).collect(),
        // A project does not need git, and this is only advice.
        Err(_) => Vec::new(),
    }
}
