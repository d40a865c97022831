//! Decides on a call by what it would destroy, and copies that first.

use std::collections::BTreeMap;

use super::ages::{Ages, AtStake};
use super::lines::Lines;
use super::repository::Repository;
use super::running::{Note, RunningTurn};
use super::store::point::{Age, Cause, Content, Entry, Hindrance, Point};
use super::store::{Copier, Pace};
use super::targets::{DroppedStash, Fate, Reach, Targets};
use super::threatened::Threats;
use super::wording::{self, Danger};
use super::{UndoContext, stashes};
use crate::base::clock;
use crate::base::problem::Result;
use crate::protocol::verdict::{Decision, Verdict};

/// What has become of the files that were to be copied.
#[derive(Default)]
struct Copies {
    /// `None` if no point was made.
    point: Option<String>,
    /// The positions of the files that have no copy.
    missing: BTreeMap<Hindrance, Vec<usize>>,
}

/// `began_at` is when the session says that its turn began, for when the store does not.
pub fn judge(
    context: &UndoContext<'_>,
    targets: Targets,
    began_at: Option<i64>,
    can_ask: bool,
    verdict: &mut Verdict,
) {
    let worktree = context.worktree;
    let mut turn = RunningTurn::of(worktree.environment, worktree.project, context.session)
        .unwrap_or_else(|problem| {
            verdict.warn(problem);
            None
        });
    let began_at = turn
        .as_ref()
        .map(|turn| turn.start.began_at)
        .or(began_at)
        .unwrap_or_else(clock::micros_now);

    let mut threats = Threats::new(worktree.environment, worktree.project, began_at);
    let files = threats.files_in(targets.found);
    let mut danger = Danger::default();
    let at_stake = Ages { context, threats: &threats, turn: turn.as_mut(), began_at }
        .of(files)
        .unwrap_or_else(|problem| {
            danger
                .beyond_copies
                .push(format!("files of which it is not known what they hold ({problem})"));
            Vec::new()
        });
    danger.beyond_copies.extend(targets.beyond_copies);
    danger.beyond_copies.append(&mut threats.beyond_copies);
    danger.swept = names_of(
        context,
        at_stake.iter().filter(|file| is_older_work(file) && file.target.reach == Reach::Swept),
    );
    for stash in &targets.stashes {
        match older_work_in(context, stash, turn.as_mut(), &threats) {
            Ok(names) => danger.stashed.extend(names),
            Err(problem) => {
                danger.beyond_copies.push(format!("a stash that cannot be read ({problem})"))
            }
        }
    }

    // After the user has agreed we are not asked again, so the copy is made now.
    if can_ask || danger.is_empty() {
        let copies = copy(context, turn.as_ref(), &at_stake);
        note_missing(context, &at_stake, &copies, &mut danger, verdict);
        if let Some(turn) = &turn
            && (can_ask || danger.is_empty())
        {
            let territory = &threats.territory;
            let moves = targets.moves.iter().map(|(from, to)| Note::Moved {
                from: territory.name_of(from),
                to: territory.name_of(to),
            });
            turn.add_notes(&notes_on(&at_stake, &danger).chain(moves).collect::<Vec<_>>());
        }
        if danger.is_empty() {
            return tell_of_copies(context, &at_stake, &copies, verdict);
        }
    }
    verdict.decide(if can_ask {
        Decision::Ask(danger.question())
    } else {
        Decision::Deny(danger.denial())
    });
}

fn is_older_work(file: &AtStake) -> bool {
    matches!(file.age, Age::Older | Age::Renamed | Age::OtherSession) && !file.is_kept
}

/// Whether the call takes away something that was there before the turn.
fn is_a_loss(file: &AtStake) -> bool {
    file.age != Age::Own && !file.is_kept
}

fn names_of<'a>(
    context: &UndoContext<'_>,
    files: impl Iterator<Item = &'a AtStake>,
) -> Vec<String> {
    let mut names: Vec<_> =
        files.map(|file| wording::shown(context.worktree.environment, &file.name)).collect();
    names.sort();
    names
}

/// The files whose older work only this stash holds.
fn older_work_in(
    context: &UndoContext<'_>,
    stash: &DroppedStash,
    mut turn: Option<&mut RunningTurn>,
    threats: &Threats<'_>,
) -> Result<Vec<String>> {
    let repository =
        Repository { environment: context.worktree.environment, root: stash.repository.clone() };
    let mut names = Vec::new();
    for (path, work) in stashes::work_in(&repository, &stash.commit)? {
        if Lines::at(&path).is_some_and(|present| work.is_left_in(&present)) {
            continue;
        }
        let name = threats.territory.name_of(&path);
        let is_older =
            match turn.as_deref_mut().filter(|_| stash.repository == threats.territory.root) {
                Some(turn) => turn.had_stash(&stash.commit) || turn.had_work_in(&name)?,
                None => true,
            };
        if is_older {
            names.push(name);
        }
    }
    Ok(names)
}

fn copy(context: &UndoContext<'_>, turn: Option<&RunningTurn>, files: &[AtStake]) -> Copies {
    if files.is_empty() {
        return Copies::default();
    }
    let copied = match turn {
        Some(turn) => copy_into(context, turn, files).map_err(|problem| problem.to_string()),
        None => Err("the start of this turn could not be noted".to_owned()),
    };
    copied.unwrap_or_else(|why| Copies {
        point: None,
        missing: [(Hindrance::Failed(why), (0..files.len()).collect())].into(),
    })
}

fn copy_into(context: &UndoContext<'_>, turn: &RunningTurn, files: &[AtStake]) -> Result<Copies> {
    let mut copier = Copier::new(&turn.store, context.is_guarded, Pace::Quick)?;
    let mut in_order: Vec<_> = files.iter().enumerate().collect();
    // If a limit is met, it should be at the turn's own work.
    in_order.sort_by_key(|(_, file)| (file.age == Age::Own, &file.name));

    let mut copies = Copies::default();
    let mut entries: Vec<Entry> = Vec::new();
    for (position, AtStake { target, name, age, .. }) in in_order {
        let Some(entry) = copier.copy(name.clone(), &target.path, &target.metadata, *age) else {
            continue;
        };
        if let Content::NotCopied(why) = &entry.content {
            copies.missing.entry(why.clone()).or_default().push(position);
        }
        entries.push(Entry { stamp: None, ..entry });
    }
    copies.point =
        Some(copier.save(
            Some(&turn.start.turn),
            &Point::new(Cause::Call, Some(context.session), entries),
        )?);
    Ok(copies)
}

/// A file that is no loss holds no call up. That its copy has failed is still said.
fn note_missing(
    context: &UndoContext<'_>,
    files: &[AtStake],
    copies: &Copies,
    danger: &mut Danger,
    verdict: &mut Verdict,
) {
    for (why, positions) in &copies.missing {
        let missing = positions.iter().map(|position| &files[*position]);
        let lost = names_of(context, missing.clone().filter(|file| is_a_loss(file)));
        if !lost.is_empty() {
            danger.uncopied.push((why.clone(), lost));
        } else if matches!(why, Hindrance::Failed(_) | Hindrance::StoreFull) {
            verdict.warn(wording::on_missing_copies(&names_of(context, missing), why));
        }
    }
}

/// A call that is put to the user may never run, so its files may stay what they are.
fn notes_on<'a>(files: &'a [AtStake], danger: &Danger) -> impl Iterator<Item = Note> + use<'a> {
    let will_run = danger.is_empty();
    let unlisted = files.iter().filter(|file| !file.is_listed && file.age != Age::Own);
    unlisted.filter_map(move |file| match file.target.fate {
        Fate::Removed | Fate::Moved => None,
        _ if file.is_kept || !will_run => Some(Note::Altered(file.name.clone())),
        _ => Some(Note::Replaced(file.name.clone())),
    })
}

fn tell_of_copies(
    context: &UndoContext<'_>,
    files: &[AtStake],
    copies: &Copies,
    verdict: &mut Verdict,
) {
    let lost = names_of(context, files.iter().filter(|file| is_a_loss(file)));
    if let Some(point) = copies.point.as_deref().filter(|_| !lost.is_empty()) {
        verdict.warn(wording::on_copies(&lost, point));
    }
}
