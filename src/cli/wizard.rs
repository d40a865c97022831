//! The interactive questions. Esc and Ctrl-C end any of them with nothing changed.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use console::{Term, style};
use dialoguer::theme::ColorfulTheme;
use dialoguer::{Confirm, MultiSelect, Select};
use ghost_runtime::agents::{self, Agent};
use ghost_runtime::base::environment::Environment;
use ghost_runtime::base::problem::{Problem, Result};
use ghost_runtime::base::{layout, output};
use ghost_runtime::project::Project;
use ghost_runtime::project::rule_files::search::Tree;

use super::escaping::escaped;
use crate::adopt::{self, Offer};
use crate::install::choices::{Choices, STORES};
use crate::install::{locate, subfolders};

const LEVELS: [(&str, &str); 4] = [
    ("1 Brief", "list the rules at each start, and remember your goal"),
    ("2 Gate", "also lock tools until the rules are read"),
    ("3 On demand", "also hold back some rules until they are needed"),
    ("4 Finish", "also require passing tests, and forbid a few commands"),
];
const STORE_LINES: [(&str, &str); STORES.len()] = [
    ("YAML", "plain files that you edit and review in git"),
    ("SQLite", "one database file, for large rule sets and facts"),
];

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Which choices the user still has to be asked about.
pub struct Questions {
    pub agents: bool,
    pub level: bool,
    pub store: bool,
    pub subfolders: bool,
}

/// Asks the open questions. `choices` supplies the default agents and level, and gets the answers.
pub fn ask(
    questions: &Questions,
    choices: &mut Choices,
    project: &Project,
    environment: &Environment,
) -> Result<()> {
    if questions.agents {
        show_detected(project, environment);
        choices.agents = ask_agents(choices)?;
    }
    if questions.level {
        let chosen =
            select("How much should be enforced?", &LEVELS, usize::from(choices.level) - 1)?;
        choices.level = chosen as u8 + 1;
    }
    if questions.store {
        choices.store =
            STORES[select("Where should rules and settings be kept?", &STORE_LINES, 0)?].1;
    }
    let offers_subfolders = questions.subfolders && needs_subfolders(choices, project, environment);
    if offers_subfolders && ask_subfolders(choices)? {
        choices.subfolders = subfolders::Wish::Add;
    }
    if questions.agents || questions.level || questions.store || offers_subfolders {
        output::remark("");
    }
    Ok(())
}

fn show_detected(project: &Project, environment: &Environment) {
    let root = escaped(&project.root.to_string_lossy());
    output::remark(style(format!("Setting up {root}")).bold().for_stderr());
    output::remark("Nothing is written until you have seen the plan. Esc cancels.\n");
    let found = agents::ALL.map(|agent| (agent.title, locate::signs(environment, project, agent)));
    if found.iter().all(|(_, signs)| signs.is_empty()) {
        output::remark("No coding agent was found in this project, your home folder or PATH.");
    }
    for (title, signs) in found.iter().filter(|(_, signs)| !signs.is_empty()) {
        output::remark(format_args!(
            "Found {title}: {}",
            style(escaped(&signs.join(", "))).dim().for_stderr()
        ));
    }
    output::remark("");
}

/// The list holds the preselected agents and the most used ones, until the user asks for all.
fn ask_agents(choices: &Choices) -> Result<Vec<&'static Agent>> {
    const QUESTION: &str = "Which agents work here?";
    const ALWAYS_LISTED: usize = 5;
    let is_listed = |(place, agent): &(usize, &Agent)| *place < ALWAYS_LISTED || choices.has(agent);
    let mut listed =
        Vec::from_iter(agents::ALL.into_iter().enumerate().filter(is_listed).map(|it| it.1));
    let mut chosen = choices.agents.clone();
    loop {
        let is_among = |agent: &Agent, all: &[&Agent]| all.iter().any(|it| it.id == agent.id);
        let mut items = Vec::from_iter(listed.iter().map(|agent| {
            let remark =
                if agent.dialect.is_none() { " (advice only, nothing is enforced)" } else { "" };
            (format!("{}{remark}", agent.title), is_among(agent, &chosen))
        }));
        let rest = agents::ALL.into_iter().filter(|agent| !is_among(agent, &listed));
        let rest = Vec::from_iter(rest.map(|agent| agent.id)).join(", ");
        items.extend((!rest.is_empty()).then(|| (fitted(&format!("Others: {rest}")), false)));
        let picked = answer(|theme| {
            let prompt = MultiSelect::with_theme(theme)
                .with_prompt(format!("{QUESTION} Space selects, Enter accepts"));
            prompt.items_checked(items).report(false).interact_opt()
        })?;
        chosen = picked.iter().filter_map(|index| listed.get(*index).copied()).collect();
        if picked.contains(&listed.len()) {
            listed = agents::ALL.into();
        } else if chosen.is_empty() {
            output::remark("Select at least one, with Space.");
            chosen.clone_from(&choices.agents);
        } else {
            echo(QUESTION, &Vec::from_iter(chosen.iter().map(|agent| agent.title)).join(", "));
            return Ok(chosen);
        }
    }
}

/// In a monorepo, people start their agent in the package that they work on.
fn needs_subfolders(choices: &Choices, project: &Project, environment: &Environment) -> bool {
    choices.agents.iter().any(|agent| agent.setup.subfolders.is_some())
        && subfolders::were_asked_for(project, environment) == Ok(false)
        && adopt::is_monorepo(&Tree::new(environment, project))
}

fn ask_subfolders(choices: &Choices) -> Result<bool> {
    let ungated = choices.agents.iter().filter(|agent| agent.setup.subfolders.is_some());
    let titles = Vec::from_iter(ungated.map(|agent| agent.title)).join(", ");
    let options = [
        ("No", "I start my agent in the project's root"),
        ("Yes", "add hooks to my own settings, for this checkout only"),
    ];
    Ok(select(&format!("Gate {titles} in subfolders too?"), &options, 0)? == 1)
}

/// A line of a list that wraps would be drawn again below itself at each key.
fn fitted(line: &str) -> String {
    let room = usize::from(Term::stderr().size().1).saturating_sub("[x] ".len() + 1).max(20);
    console::truncate_str(&escaped(line), room, "…").into_owned()
}

/// Returns for each offer whether it is taken.
pub fn ask_offers(offers: &[Offer], preselected: &[bool]) -> Result<Vec<bool>> {
    const QUESTION: &str = "What should be adopted?";
    let lines = layout::columns(&Vec::from_iter(offers.iter().map(Offer::row)));
    let lines = lines.iter().map(|line| fitted(line));
    let items = Vec::from_iter(lines.zip(preselected.iter().copied()));
    let picked = answer(|theme| {
        let prompt = MultiSelect::with_theme(theme)
            .with_prompt(format!("{QUESTION} Space selects, Enter accepts"));
        prompt.items_checked(items).report(false).interact_opt()
    })?;
    echo(QUESTION, &format!("{} of {}", picked.len(), offers.len()));
    output::remark("");
    Ok((0..offers.len()).map(|index| picked.contains(&index)).collect())
}

fn select(question: &str, options: &[(&str, &str)], default: usize) -> Result<usize> {
    let width = options.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    let items = options.iter().map(|(name, gives)| format!("{name:width$}  {gives}"));
    let chosen = answer(|theme| {
        Select::with_theme(theme)
            .with_prompt(question)
            .items(items)
            .default(default)
            .report(false)
            .interact_opt()
    })?;
    echo(question, options[chosen].0);
    Ok(chosen)
}

fn echo(question: &str, answer: &str) {
    output::remark(format_args!(
        "{} {question} {}",
        style("✔").green().for_stderr(),
        style(answer).green().for_stderr()
    ));
}

pub fn confirm(question: &str, default: bool) -> Result<()> {
    let agreed = answer(|theme| {
        Confirm::with_theme(theme).with_prompt(question).default(default).interact_opt()
    })?;
    if agreed { Ok(()) } else { Err(cancelled()) }
}

fn answer<T>(prompt: impl FnOnce(&ColorfulTheme) -> dialoguer::Result<Option<T>>) -> Result<T> {
    static CATCH_INTERRUPTS: Once = Once::new();
    // Without a handler, Ctrl-C would end the process with the cursor still hidden.
    CATCH_INTERRUPTS
        .call_once(|| drop(ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed))));
    let mark = |text: &str| style(text.to_owned()).for_stderr();
    let theme = ColorfulTheme {
        checked_item_prefix: mark("[x]").green(),
        unchecked_item_prefix: mark("[ ]"),
        ..ColorfulTheme::default()
    };
    let answered = prompt(&theme);
    let _ = Term::stderr().show_cursor();
    if answered.is_err() {
        output::remark("");
    }
    answered.ok().flatten().ok_or_else(cancelled)
}

pub fn require_no_interrupt() -> Result<()> {
    if INTERRUPTED.load(Ordering::Relaxed) {
        return Err(Problem::new("interrupted", "Run this again when you are ready."));
    }
    Ok(())
}

fn cancelled() -> Problem {
    Problem::new("cancelled", "Nothing was changed.")
}
