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

use super::escaping::escaped;
use crate::adopt::Offer;
use crate::install::choices::{Choices, STORES};
use crate::install::locate;

const LEVELS: [(&str, &str); 4] = [
    ("1 Light", "undo and the ledger; the rules are listed, not enforced"),
    ("2 Standard", "also your rules, guards, and tests that must pass"),
    ("3 On demand", "also rules that wait until they are needed"),
    ("4 Everything", "also an audit, a task list, starter rules and skills"),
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
        let chosen = select("Where should rules and settings be kept?", &STORE_LINES, 0)?;
        choices.store = STORES[chosen];
    }
    if questions.agents || questions.level || questions.store {
        output::remark("");
    }
    Ok(())
}

fn show_detected(project: &Project, environment: &Environment) {
    let root = escaped(&project.root.to_string_lossy());
    output::remark(style(format!("Setting up {root}")).bold().for_stderr());
    output::remark("Nothing is written until you have seen the plan. Esc cancels.\n");

    let mut found_any = false;
    for agent in agents::ALL {
        let signs = locate::signs(environment, project, agent);
        if !signs.is_empty() {
            found_any = true;
            let signs = style(escaped(&signs.join(", "))).dim().for_stderr();
            output::remark(format_args!("Found {}: {signs}", agent.title));
        }
    }
    if !found_any {
        output::remark("No coding agent was found in this project, your home folder or PATH.");
    }
    output::remark("");
}

/// The list holds the preselected agents and the most used ones, until the user asks for all.
fn ask_agents(choices: &Choices) -> Result<Vec<&'static Agent>> {
    const QUESTION: &str = "Which agents work here?";
    const ALWAYS_LISTED: usize = 5;
    let mut listed = Vec::new();
    for (position, agent) in agents::ALL.into_iter().enumerate() {
        if position < ALWAYS_LISTED || choices.has(agent) {
            listed.push(agent);
        }
    }

    let mut chosen = choices.agents.clone();
    loop {
        let picked = select_several(QUESTION, agent_items(&listed, &chosen))?;
        chosen = picked.iter().filter_map(|index| listed.get(*index).copied()).collect();
        let wants_others = picked.contains(&listed.len());
        if wants_others {
            listed = agents::ALL.into();
        } else if chosen.is_empty() {
            output::remark("Select at least one, with Space.");
            chosen.clone_from(&choices.agents);
        } else {
            echo(QUESTION, &titles(&chosen));
            return Ok(chosen);
        }
    }
}

/// A line for each `listed` agent and a last one for all others, each with whether it is checked.
fn agent_items(listed: &[&Agent], chosen: &[&Agent]) -> Vec<(String, bool)> {
    let mut items = Vec::new();
    for agent in listed {
        let remark =
            if agent.dialect.is_none() { " (advice only, nothing is enforced)" } else { "" };
        items.push((format!("{}{remark}", agent.title), includes(chosen, agent)));
    }

    let others: Vec<_> = agents::ALL
        .into_iter()
        .filter(|agent| !includes(listed, agent))
        .map(|agent| agent.id)
        .collect();
    if !others.is_empty() {
        items.push((fitted(&format!("Others: {}", others.join(", "))), false));
    }
    items
}

fn includes(agents: &[&Agent], wanted: &Agent) -> bool {
    agents.iter().any(|agent| agent.id == wanted.id)
}

fn titles(agents: &[&Agent]) -> String {
    let titles: Vec<_> = agents.iter().map(|agent| agent.title).collect();
    titles.join(", ")
}

/// A line of a list that wraps would be drawn again below itself at each key.
fn fitted(line: &str) -> String {
    let room = usize::from(Term::stderr().size().1).saturating_sub("[x] ".len() + 1).max(20);
    console::truncate_str(&escaped(line), room, "…").into_owned()
}

/// Returns for each offer whether it is taken.
pub fn ask_offers(offers: &[Offer], preselected: &[bool]) -> Result<Vec<bool>> {
    const QUESTION: &str = "What should be set up?";
    let rows: Vec<_> = offers.iter().map(Offer::row).collect();
    let lines = layout::columns(&rows).into_iter().map(|line| fitted(&line));
    let picked = select_several(QUESTION, lines.zip(preselected.iter().copied()).collect())?;
    echo(QUESTION, &format!("{} of {}", picked.len(), offers.len()));
    output::remark("");
    Ok((0..offers.len()).map(|index| picked.contains(&index)).collect())
}

/// Each item is a line, with whether it starts out checked. Returns the positions of the checked ones.
fn select_several(question: &str, items: Vec<(String, bool)>) -> Result<Vec<usize>> {
    answer(|theme| {
        MultiSelect::with_theme(theme)
            .with_prompt(format!("{question} Space selects, Enter accepts"))
            .items_checked(items)
            .report(false)
            .interact_opt()
    })
}

/// Each option is a name, with what it gives. Returns the position of the chosen one.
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
    let (name, _) = options[chosen];
    echo(question, name);
    Ok(chosen)
}

fn echo(question: &str, answer: &str) {
    output::remark(format_args!(
        "{} {question} {}",
        style("✔").green().for_stderr(),
        style(answer).green().for_stderr()
    ));
}

pub fn agrees(question: &str, default: bool) -> Result<bool> {
    answer(|theme| Confirm::with_theme(theme).with_prompt(question).default(default).interact_opt())
}

pub fn confirm(question: &str, default: bool) -> Result<()> {
    if agrees(question, default)? { Ok(()) } else { Err(cancelled()) }
}

fn answer<T>(prompt: impl FnOnce(&ColorfulTheme) -> dialoguer::Result<Option<T>>) -> Result<T> {
    catch_interrupts();
    let theme = ColorfulTheme {
        checked_item_prefix: style("[x]".to_owned()).for_stderr().green(),
        unchecked_item_prefix: style("[ ]".to_owned()).for_stderr(),
        ..ColorfulTheme::default()
    };

    let answered = prompt(&theme);
    // If the terminal has gone, there is no cursor to bring back.
    let _ = Term::stderr().show_cursor();
    match answered {
        Ok(Some(answer)) => Ok(answer),
        Ok(None) => Err(cancelled()),
        // Ctrl-C arrives as an error, and leaves the question's line open.
        Err(_) => {
            output::remark("");
            Err(cancelled())
        }
    }
}

/// Without a handler, Ctrl-C would end the process with the cursor still hidden. That is no reason
/// not to ask, so a failure to set it is ignored.
fn catch_interrupts() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let _ = ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed));
    });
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
