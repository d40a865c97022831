//! `ghost-runtime guard propose`. Patterns cannot tell what a sentence forbids, so this only picks the
//! lines and briefs an agent, which can.

use std::collections::HashSet;
use std::fmt;

use serde::Serialize;

use super::rule_texts::{self, RuleText};
use crate::base::environment::Environment;
use crate::base::problem::Result;
use crate::base::text::{counted, cut, printable, some_of};
use crate::project::Project;
use crate::project::rule_files::hard_lines;
use crate::settings::Config;
use crate::settings::store::Store;

const BRIEF: &str = include_str!("brief.md");
const SAVE_IN_YAML: &str =
    "Add them under `guards:` and `proofs:` in startup-config.yaml, and keep what is there.";
const SAVE_IN_DATABASE: &str = "\
`ghost-runtime config get guards` prints the present list, and `config set` replaces all of it. So write the old and
   the new guards as one JSON list into a temporary file, and run `ghost-runtime config set guards \"$(cat FILE)\"`.
   The same goes for `proofs`. `ghost-runtime rule show NAME` prints a rule that is named below.";

/// Clients cut a command's output at about 30,000 characters, and all of these together stay below that.
const PAGE_BYTES: usize = 17_000;
const EXISTING_BYTES: usize = 2_000;
const LINE_BYTES: usize = 600;
const NAME_BYTES: usize = 200;
const HEADING_BYTES: usize = 100;
const MOST_HEADINGS: usize = 4;

#[derive(Serialize)]
pub struct Proposal {
    /// What the agent is to do, or why there is nothing to do.
    brief: String,
    lines: Vec<Line>,
    /// The `--skip` that shows the next lines, if there are more.
    next_skip: Option<usize>,
}

#[derive(Serialize)]
struct Line {
    file: String,
    line: usize,
    text: String,
    under: Vec<String>,
    paths: Vec<String>,
}

impl Proposal {
    pub fn of(
        environment: &Environment,
        project: &Project,
        store: &dyn Store,
        config: &Config,
        skip: usize,
    ) -> Result<Self> {
        let rules = rule_texts::gather(environment, project, store, config)?;
        let all = distinct_lines(&rules);
        let total = all.len();
        let lines = first_page(all.into_iter().skip(skip));
        let shown = skip + lines.len();

        let brief = if rules.is_empty() {
            "This project has no rules of its own to make guards from. Write them in AGENTS.md, \
            and run this again."
                .to_owned()
        } else if total == 0 {
            let places: Vec<_> = rules.iter().map(|rule| cut(&rule.place, NAME_BYTES)).collect();
            format!(
                "No line sounds like a hard rule, with a word such as \"never\", \"must\" or \"only\". Looked in: {}.",
                some_of(&places, 10)
            )
        } else if lines.is_empty() {
            format!(
                "Nothing is left after skipping {skip}: the rules have {}.",
                counted(total, "such line")
            )
        } else {
            brief(store, config)
        };
        Ok(Self { brief, lines, next_skip: (shown < total).then_some(shown) })
    }
}

/// Teams keep the same rule in the file of each tool.
fn distinct_lines(rules: &[RuleText]) -> Vec<Line> {
    let mut seen = HashSet::new();
    let mut lines = Vec::new();
    for rule in rules {
        for hard in hard_lines::of(&rule.text) {
            if !seen.insert((hard.text.clone(), hard.under.last().cloned(), &rule.paths)) {
                continue;
            }
            let nearest = &hard.under[hard.under.len().saturating_sub(MOST_HEADINGS)..];
            lines.push(Line {
                file: cut(&printable(&rule.place), NAME_BYTES),
                line: hard.number,
                text: cut(&printable(&hard.text), LINE_BYTES),
                under: nearest.iter().map(|text| cut(&printable(text), HEADING_BYTES)).collect(),
                paths: rule.paths.clone(),
            });
        }
    }
    lines
}

fn first_page(lines: impl Iterator<Item = Line>) -> Vec<Line> {
    let mut page: Vec<Line> = Vec::new();
    let mut bytes = 0;
    for line in lines {
        bytes += line.shown_after(page.last()).len();
        if bytes > PAGE_BYTES {
            break;
        }
        page.push(line);
    }
    page
}

fn brief(store: &dyn Store, config: &Config) -> String {
    let mut guards = Vec::new();
    for guard in &config.guards {
        let is_off = guard.verified(&config.proofs).is_err();
        let state = if is_off { "off" } else { guard.action.name() };
        guards.push(format!("{state}: {}{}", guard.subject(), guard.conditions()));
    }
    let proofs: Vec<_> =
        config.proofs.iter().map(|proof| format!("{}: `{}`", proof.name, proof.command)).collect();

    let how_to_save = if store.editable().is_ok() { SAVE_IN_DATABASE } else { SAVE_IN_YAML };
    format!(
        "{}\nThe guards that exist:{}\nThe proofs that exist:{}\n\nThe lines, which are quoted from the rules:",
        BRIEF.replace("{{how_to_save}}", how_to_save),
        listed(&guards, "ghost-runtime guard list"),
        listed(&proofs, "ghost-runtime config get proofs"),
    )
}

fn listed(entries: &[String], command_for_all: &str) -> String {
    if entries.is_empty() {
        return " none".to_owned();
    }
    let list: String = entries.iter().map(|entry| format!("\n- {}", printable(entry))).collect();
    if list.len() <= EXISTING_BYTES {
        return list;
    }
    format!("{}\nRun `{command_for_all}` to see them all.", cut(&list, EXISTING_BYTES))
}

impl Line {
    /// What it is about and what it stands under are said only where they change.
    fn shown_after(&self, previous: Option<&Self>) -> String {
        let mut shown = String::new();
        let is_in_same_section = previous
            .is_some_and(|previous| previous.file == self.file && previous.under == self.under);
        if !is_in_same_section {
            shown.push('\n');
            if !self.paths.is_empty() {
                shown += &format!("\nFor {}:", cut(&printable(&self.paths.join(", ")), NAME_BYTES));
            }
            if !self.under.is_empty() {
                shown += &format!("\nUnder \"{}\":", self.under.join("\" > \""));
            }
        }
        format!("{shown}\n{}:{}: {}", self.file, self.line, self.text)
    }
}

impl fmt::Display for Proposal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.brief)?;
        let mut previous = None;
        for line in &self.lines {
            formatter.write_str(&line.shown_after(previous))?;
            previous = Some(line);
        }
        if let Some(skip) = self.next_skip {
            write!(
                formatter,
                "\n\nThere are more. Run `ghost-runtime guard propose --skip {skip}` next."
            )?;
        }
        Ok(())
    }
}
