//! The words of a report for people. The terminal and Markdown differ only in how they set them.

use super::model::{ProofResult, Report, Trust};
use crate::base::text::{self, counted, printable};
use crate::checks::{ProofState, time_taken};
use crate::ledger::{Criterion, CriterionState};
use crate::session::UNKNOWN;
use crate::session::journal::GuardHits;
use crate::settings::guard::Action;

const SHORT_ID_CHARS: usize = 7;

/// The gravest comes first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Bad,
    Doubtful,
    Good,
    #[default]
    Plain,
}

pub struct Outline {
    pub tone: Tone,
    pub verdict: &'static str,
    pub why: String,
    pub sections: Vec<Section>,
}

pub struct Section {
    pub label: &'static str,
    pub items: Vec<Item>,
    /// The items are names, and share a line.
    pub is_list_of_names: bool,
}

/// Any of the texts may be empty. All are printable, and any may hold a user's or an agent's words.
#[derive(Debug, Default)]
pub struct Item {
    pub tone: Tone,
    /// What the tone is about, such as `AC1 proven`.
    pub state: String,
    pub text: String,
    /// A command, a pattern or a file's name.
    pub code: String,
}

impl Item {
    fn new(tone: Tone, state: &str, text: &str, code: &str) -> Self {
        Self { tone, state: printable(state), text: printable(text), code: printable(code) }
    }

    fn plain(text: &str) -> Self {
        Self::new(Tone::Plain, "", text, "")
    }
}

impl Outline {
    pub fn of(report: &Report) -> Self {
        let (tone, verdict, usual_reason) = match report.verdict {
            Trust::NotProven => (Tone::Bad, "NOT PROVEN", ""),
            Trust::NeedsReview => (Tone::Doubtful, "NEEDS REVIEW", ""),
            Trust::Proven => (
                Tone::Good,
                "PROVEN",
                "every proof that the work needs has passed on the files as they are now",
            ),
            Trust::NoChanges => (Tone::Plain, "NO CHANGES", "this session changed no file"),
        };
        let why = if report.reasons.is_empty() {
            usual_reason.to_owned()
        } else {
            report.reasons.join("; ")
        };
        let mut sections = sections_of(report);
        sections.retain(|section| !section.items.is_empty());
        Self { tone, verdict, why, sections }
    }
}

fn sections_of(report: &Report) -> Vec<Section> {
    let details = &report.details;
    let lines = |label, mut items: Vec<Item>, if_none: Option<&str>| {
        // Where there is no room for all, it is the good news that is left out.
        items.sort_by_key(|item| item.tone);
        items.extend(if_none.filter(|_| items.is_empty()).map(Item::plain));
        Section { label, items, is_list_of_names: false }
    };
    let files = |label, tone, names: &[String]| {
        let note =
            |name| if details.deleted_files.binary_search(name).is_ok() { "deleted" } else { "" };
        Section {
            label,
            items: names.iter().map(|name| Item::new(tone, "", note(name), name)).collect(),
            is_list_of_names: true,
        }
    };

    let mut constraints = Vec::from_iter(report.constraints.iter().map(|it| Item::plain(it)));
    constraints
        .extend(report.withdrawn.iter().map(|it| Item::new(Tone::Doubtful, "withdrawn", it, "")));
    let is_named = report.session_id != UNKNOWN;
    let mut session =
        Vec::from_iter(is_named.then(|| format!("{}/{}", report.platform, report.session_id)));
    session.extend(details.notes.iter().cloned());
    session.extend(details.is_in_turn.then(|| "its last turn has not ended".to_owned()));
    vec![
        lines(
            "Goal",
            Vec::from_iter((!report.goal.is_empty()).then(|| Item::plain(&report.goal))),
            Some("none recorded"),
        ),
        lines("Constraints", constraints, None),
        lines("Criteria", report.criteria.iter().map(criterion).collect(), Some("none recorded")),
        lines("Proofs", report.proofs.iter().map(proof).collect(), Some("none in the config")),
        lines("Guards", report.guards.iter().map(guard).collect(), Some("none hit")),
        match report.changed_files.as_slice() {
            [] => lines("Files", Vec::new(), Some("none")),
            names => files("Files", Tone::Plain, names),
        },
        lines("Commits", commits(report), Some("none")),
        files("Changed tests", Tone::Doubtful, &report.changed_tests),
        files("Changed settings", Tone::Doubtful, &report.changed_settings),
        files("Guarded files", Tone::Doubtful, &details.guarded_files),
        lines(
            "Missing",
            report.missing.iter().map(|it| Item::new(Tone::Doubtful, "", it, "")).collect(),
            None,
        ),
        lines(
            "Session",
            Vec::from_iter((!session.is_empty()).then(|| Item::plain(&session.join(", ")))),
            None,
        ),
    ]
}

fn criterion(criterion: &Criterion) -> Item {
    let (tone, state) = match criterion.state {
        CriterionState::Proven => (Tone::Good, "proven"),
        CriterionState::Attested => (Tone::Doubtful, "only claimed"),
        CriterionState::Stale => (Tone::Bad, "stale"),
        CriterionState::Failed => (Tone::Bad, "failed"),
        CriterionState::Open => (Tone::Bad, "open"),
    };
    let (tone, origin) =
        if criterion.admitted { (tone, "") } else { (Tone::Plain, " (the agent's own)") };
    Item::new(
        tone,
        &format!("{} {state}{origin}", criterion.id),
        &criterion.summary,
        &criterion.command().unwrap_or_default(),
    )
}

fn proof(proof: &ProofResult) -> Item {
    let time = time_taken(proof.standing.seconds.unwrap_or_default());
    let (tone, state, remark) = match proof.standing.state {
        ProofState::Passed => (Tone::Good, format!("passed ({time})"), ""),
        ProofState::Failed => (Tone::Bad, format!("failed ({time})"), ""),
        ProofState::Stale => {
            (Tone::Bad, format!("stale ({time})"), "files changed after it passed")
        }
        ProofState::NotRun => (Tone::Bad, "not run".to_owned(), ""),
    };
    let (tone, remark) = match tone {
        Tone::Bad if !proof.is_concerned => (Tone::Plain, "the session changed none of its files"),
        Tone::Bad if proof.is_optional => (Tone::Plain, "optional"),
        _ => (tone, remark),
    };
    Item::new(tone, &format!("{} {state}", proof.id), remark, &proof.command)
}

fn guard(hits: &GuardHits) -> Item {
    let (tone, verb) = match hits.action {
        Action::Deny => (Tone::Doubtful, "denied"),
        Action::Ask => (Tone::Plain, "asked"),
        Action::Warn => (Tone::Plain, "warned"),
    };
    let times = if hits.count == 1 { "once".to_owned() } else { format!("{} times", hits.count) };
    Item::new(tone, &format!("{verb} {times}"), "", &hits.guard)
}

fn commits(report: &Report) -> Vec<Item> {
    let details = &report.details;
    let tone = if details.are_commits_forbidden { Tone::Doubtful } else { Tone::Plain };
    let kept = report.commits.iter().map(|commit| {
        let (id, subject) = commit.split_once(' ').unwrap_or((commit, ""));
        Item::new(tone, text::head(id, SHORT_ID_CHARS), subject, "")
    });
    let dropped = format!(
        "{} since amended, rebased or reset away",
        counted(details.dropped_commits, "commit")
    );
    kept.chain((details.dropped_commits > 0).then(|| Item::new(tone, "", &dropped, ""))).collect()
}
