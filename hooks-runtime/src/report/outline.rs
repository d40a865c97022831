//! The words of a report for people. The terminal and Markdown differ only in how they set them.

use super::finding::{Finding, Weight};
use super::model::{BranchParts, Details, ProofResult, Report, Trust};
use crate::base::text::{self, counted, printable};
use crate::checks::ProofState;
use crate::ledger::{Criterion, CriterionState};
use crate::session::UNKNOWN;
use crate::session::journal::GuardHits;
use crate::settings::guard::Action;

pub(super) const SHORT_ID_CHARS: usize = 7;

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
    /// What stands for the background where that is folded away. It has nobody's words in it.
    pub extent: String,
}

pub struct Section {
    pub label: &'static str,
    pub items: Vec<Item>,
    pub kind: SectionKind,
    pub rank: Rank,
}

/// How soon a reviewer wants a section of a branch's report. A session's has only [`Rank::Plain`] ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rank {
    /// It belongs with the verdict.
    Attention,
    Evidence,
    Background,
    Plain,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SectionKind {
    /// Each item has a line.
    Lines,
    /// The items are names, and share a line.
    Names,
    /// Each item has a line that ends with what to do, and so must not be cut off.
    Advice,
}

/// Any of the texts may be empty. All are printable, and any may hold a user's or an agent's words.
#[derive(Debug, Default)]
pub struct Item {
    pub tone: Tone,
    /// A file, with its line if that is known.
    pub place: String,
    /// What the tone is about, such as `AC1 proven`.
    pub state: String,
    pub text: String,
    /// A command, a pattern or a file's name.
    pub code: String,
}

impl Item {
    fn new(tone: Tone, state: &str, text: &str, code: &str) -> Self {
        Self {
            tone,
            place: String::new(),
            state: printable(state),
            text: printable(text),
            code: printable(code),
        }
    }

    fn plain(text: &str) -> Self {
        Self::new(Tone::Plain, "", text, "")
    }
}

impl Section {
    fn lines(label: &'static str, items: impl IntoIterator<Item = Item>) -> Self {
        let mut items: Vec<_> = items.into_iter().collect();
        // Where there is no room for all, it is the good news that is left out.
        items.sort_by_key(|item| item.tone);
        Self { label, items, kind: SectionKind::Lines, rank: Rank::Plain }
    }

    fn files(label: &'static str, tone: Tone, names: &[String], details: &Details) -> Self {
        let mut items = Vec::new();
        for name in names {
            let is_deleted = details.deleted_files.binary_search(name).is_ok();
            items.push(Item::new(tone, "", if is_deleted { "deleted" } else { "" }, name));
        }
        Self { label, items, kind: SectionKind::Names, rank: Rank::Plain }
    }

    fn ranked(self, rank: Rank) -> Self {
        Self { rank, ..self }
    }

    /// Has an empty section say `words`, where it would otherwise be left out.
    fn or_say(self, words: &str) -> Self {
        if self.items.is_empty() { Self::lines(self.label, [Item::plain(words)]) } else { self }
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
                "every proof that the work needs has passed on the current files",
            ),
            Trust::NoChanges if report.branch.is_some() => (
                Tone::Plain,
                "NO CHANGES",
                "the base has all of this already. For a merge commit, use `--base HEAD^`",
            ),
            Trust::NoChanges => (Tone::Plain, "NO CHANGES", "this session changed no file"),
        };
        let why = if report.reasons.is_empty() {
            usual_reason.to_owned()
        } else {
            report.reasons.join("; ")
        };
        let mut sections = match &report.branch {
            Some(branch) => sections_of_branch(report, branch),
            None => sections_of_session(report),
        };
        sections.retain(|section| !section.items.is_empty());
        let commits = counted(report.commits.len(), "commit");
        let files = counted(report.changed_files.len(), "changed file");
        Self { tone, verdict, why, sections, extent: format!("{commits}, {files}") }
    }
}

fn sections_of_branch(report: &Report, branch: &BranchParts) -> Vec<Section> {
    let details = &report.details;
    let items = branch.findings.iter().map(finding).collect();
    let proofs = report.proofs.iter().map(|result| proof(result, "branch"));
    let goals = branch.sessions.iter().filter(|session| !session.goal.is_empty());
    let mut sections = vec![
        Section { label: "To review", items, kind: SectionKind::Advice, rank: Rank::Attention },
        missing(report).ranked(Rank::Attention),
        Section::lines("Proofs", proofs).or_say("none in the config").ranked(Rank::Evidence),
    ];
    let background = [
        Section::lines("Goals", goals.map(|session| Item::plain(&session.goal))),
        Section::lines("Constraints", constraints(report)),
        Section::lines("Criteria", report.criteria.iter().map(criterion)),
        Section::lines("Commits", commits(report)),
        Section::files("Files", Tone::Plain, &report.changed_files, details),
        Section::files("Changed tests", Tone::Plain, &report.changed_tests, details),
        Section::lines("Base", details.notes.iter().map(|note| Item::plain(note))),
    ];
    sections.extend(background.map(|section| section.ranked(Rank::Background)));
    sections
}

fn finding(finding: &Finding) -> Item {
    let tone = match finding.weight {
        Weight::Fault => Tone::Bad,
        Weight::Review => Tone::Doubtful,
        Weight::Note => Tone::Plain,
    };
    let place = match (&finding.file, finding.line) {
        (Some(file), Some(line)) => format!("{file}:{line}"),
        (Some(file), None) => file.clone(),
        (None, _) => String::new(),
    };
    let command = finding.command.as_deref().unwrap_or("");
    Item { place: printable(&place), ..Item::new(tone, "", &finding.text, command) }
}

fn sections_of_session(report: &Report) -> Vec<Section> {
    let details = &report.details;
    let is_in_doubt = !details.uncompared_tests.is_empty()
        || report.proofs.iter().any(|proof| proof.doubt.is_some());
    let tone_of_tests = if is_in_doubt { Tone::Doubtful } else { Tone::Plain };
    vec![
        losses(report),
        Section::lines("Goal", goal(report)).or_say("none recorded"),
        Section::lines("Constraints", constraints(report)),
        Section::lines("Criteria", report.criteria.iter().map(criterion)).or_say("none recorded"),
        Section::lines("Proofs", report.proofs.iter().map(|result| proof(result, "session")))
            .or_say("none in the config"),
        Section::lines("Guards", report.guards.iter().map(guard)).or_say("none hit"),
        Section::files("Files", Tone::Plain, &report.changed_files, details).or_say("none"),
        Section::lines("Commits", commits(report)).or_say("none"),
        Section::files("Changed tests", tone_of_tests, &report.changed_tests, details),
        Section::files("Changed settings", Tone::Doubtful, &report.changed_settings, details),
        Section::files("Guarded files", Tone::Doubtful, &details.guarded_files, details),
        missing(report),
        Section::lines("Session", session(report)),
    ]
}

fn goal(report: &Report) -> Option<Item> {
    if report.goal.is_empty() { None } else { Some(Item::plain(&report.goal)) }
}

fn constraints(report: &Report) -> Vec<Item> {
    let standing = report.constraints.iter().map(|text| Item::plain(text));
    let withdrawn =
        report.withdrawn.iter().map(|text| Item::new(Tone::Doubtful, "withdrawn", text, ""));
    standing.chain(withdrawn).collect()
}

fn losses(report: &Report) -> Section {
    let mut items = Vec::new();
    for loss in &report.losses {
        let remark = loss.why_no_copy.as_ref().map(|why| format!("no copy is kept, because {why}"));
        items.push(Item::new(
            Tone::Doubtful,
            &loss.file,
            remark.as_deref().unwrap_or(""),
            loss.command.as_deref().unwrap_or(""),
        ));
    }
    Section { label: "Lost work", items, kind: SectionKind::Advice, rank: Rank::Plain }
}

fn missing(report: &Report) -> Section {
    let items = report.missing.iter().map(|text| Item::new(Tone::Doubtful, "", text, "")).collect();
    Section { label: "Missing", items, kind: SectionKind::Advice, rank: Rank::Plain }
}

fn session(report: &Report) -> Option<Item> {
    let mut facts = Vec::new();
    if report.session_id != UNKNOWN {
        facts.push(format!("{}/{}", report.platform, report.session_id));
    }
    facts.extend_from_slice(&report.details.notes);
    if report.details.is_in_turn {
        facts.push("its last turn has not ended".to_owned());
    }
    if facts.is_empty() { None } else { Some(Item::plain(&facts.join(", "))) }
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
        criterion.command().as_deref().unwrap_or(""),
    )
}

/// `subject` is what the report is about.
fn proof(proof: &ProofResult, subject: &str) -> Item {
    let unconcerned = format!("the {subject} changed none of its files");
    let in_doubt = match &proof.remark {
        Some(remark) => format!("needs review; {remark}"),
        None => "needs review".to_owned(),
    };
    let figures = proof.standing.figures();
    let (tone, state, remark) = match proof.standing.state {
        ProofState::Passed => (Tone::Good, format!("passed ({figures})"), ""),
        ProofState::Failed => (Tone::Bad, proof.standing.to_string(), ""),
        ProofState::Stale => {
            (Tone::Bad, format!("stale ({figures})"), "files changed after it passed")
        }
        ProofState::NotRun => (Tone::Bad, "not run".to_owned(), ""),
    };
    let (tone, remark) = match tone {
        Tone::Bad if !proof.is_concerned => (Tone::Plain, unconcerned.as_str()),
        Tone::Bad if proof.is_optional => (Tone::Plain, "optional"),
        Tone::Good if proof.doubt.is_some() => (Tone::Doubtful, in_doubt.as_str()),
        _ => (tone, proof.remark.as_deref().unwrap_or(remark)),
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
    let mut items = Vec::new();
    for commit in &report.commits {
        let (id, subject) = commit.split_once(' ').unwrap_or((commit, ""));
        items.push(Item::new(tone, text::head(id, SHORT_ID_CHARS), subject, ""));
    }
    if details.dropped_commits > 0 {
        let dropped = counted(details.dropped_commits, "commit");
        let text = format!("{dropped} since amended, rebased or reset away");
        items.push(Item::new(tone, "", &text, ""));
    }
    items
}
