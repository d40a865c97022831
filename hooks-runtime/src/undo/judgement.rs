//! Decides on a call by what it would destroy, and copies that first.

use std::collections::BTreeMap;

use super::ages::{Ages, FileAtRisk};
use super::lines::Lines;
use super::notes::{Note, Notes};
use super::repository::Repository;
use super::running::RunningTurn;
use super::store::point::{Age, Cause, Content, Entry, NoCopyReason, Point};
use super::store::{Copier, Pace};
use super::targets::{DroppedStash, Effect, Move, Reach, Target, Targets};
use super::walk::TargetWalk;
use super::wording::{self, Danger};
use super::{UndoContext, held_work};
use crate::base::clock;
use crate::base::problem::Result;
use crate::protocol::verdict::{Decision, Verdict};

/// What is done with a call that is too dangerous to run unasked.
#[derive(Clone, Copy, PartialEq)]
pub enum Hold {
    Ask,
    /// The agent's client cannot put a question to the user.
    Deny,
}

/// What has become of the files that were to be copied.
#[derive(Default)]
struct Copies<'a> {
    /// `None` if no point was made.
    point: Option<String>,
    missing: BTreeMap<NoCopyReason, Vec<&'a FileAtRisk>>,
}

/// One call, while it is being judged.
struct Judgement<'a> {
    context: &'a UndoContext<'a>,
    /// `None` if the turn's start is not known.
    turn: Option<RunningTurn>,
    began_at: i64,
    walk: TargetWalk<'a>,
    danger: Danger,
}

/// `began_at` is when the session says that its turn began, for when the store does not.
pub fn judge(
    context: &UndoContext<'_>,
    targets: Targets,
    began_at: Option<i64>,
    hold: Hold,
    verdict: &mut Verdict,
) {
    let mut judgement = Judgement::new(context, began_at, verdict);
    let files = judgement.files_at_risk(targets.found, targets.beyond_copies);
    judgement.check_stashes(&targets.stashes);

    // After the user has agreed we are not asked again, so the copy is made now.
    if judgement.may_run(hold) {
        let copies = judgement.copy(&files);
        judgement.check_copies(&copies, verdict);
        if judgement.may_run(hold) {
            judgement.save_notes(&files, &targets.moves);
        }
        if judgement.danger.is_empty() {
            tell_of_copies(context, &files, &copies, verdict);
            return;
        }
    }
    verdict.decide(match hold {
        Hold::Ask => Decision::Ask(judgement.danger.question()),
        Hold::Deny => Decision::Deny(judgement.danger.denial()),
    });
}

impl<'a> Judgement<'a> {
    fn new(context: &'a UndoContext<'a>, began_at: Option<i64>, verdict: &mut Verdict) -> Self {
        let turn = context.running_turn().unwrap_or_else(|problem| {
            verdict.warn(problem);
            None
        });
        let began_at = match &turn {
            Some(turn) => turn.start.began_at,
            None => began_at.unwrap_or_else(clock::micros_now),
        };
        let walk = TargetWalk::new(context.worktree, began_at);
        Self { context, turn, began_at, walk, danger: Danger::default() }
    }

    fn may_run(&self, hold: Hold) -> bool {
        hold == Hold::Ask || self.danger.is_empty()
    }

    /// Returns the files that need a copy, and adds to the danger what a copy does not make up for.
    fn files_at_risk(
        &mut self,
        targets: Vec<Target>,
        beyond_copies: Vec<String>,
    ) -> Vec<FileAtRisk> {
        let found = self.walk.files_in(targets);
        let mut ages = Ages {
            context: self.context,
            walk: &self.walk,
            turn: self.turn.as_mut(),
            began_at: self.began_at,
        };
        let files = ages.of(found).unwrap_or_else(|problem| {
            let unknown = format!("files that could not be checked ({problem})");
            self.danger.beyond_copies.push(unknown);
            Vec::new()
        });
        self.danger.beyond_copies.extend(beyond_copies);
        self.danger.beyond_copies.append(&mut self.walk.beyond_copies);

        let swept =
            files.iter().filter(|file| is_older_work(file) && file.target.reach == Reach::Swept);
        self.danger.swept = names_of(self.context, swept);
        files
    }

    fn check_stashes(&mut self, stashes: &[DroppedStash]) {
        for stash in stashes {
            match self.older_work_in(stash) {
                Ok(names) => self.danger.stashed.extend(names),
                Err(problem) => {
                    let unknown = format!("a stash that cannot be read ({problem})");
                    self.danger.beyond_copies.push(unknown);
                }
            }
        }
    }

    /// The files whose older work only this stash holds.
    fn older_work_in(&mut self, stash: &DroppedStash) -> Result<Vec<String>> {
        let environment = self.context.worktree.environment;
        let repository = Repository { environment, root: stash.repository.clone() };
        let scope = &self.walk.scope;
        let mut names = Vec::new();
        for (path, work) in held_work::in_stash(&repository, &stash.commit)? {
            if Lines::at(&path).is_some_and(|present| work.is_left_in(&present)) {
                continue;
            }
            let name = scope.name_of(&path);
            let is_older = match &mut self.turn {
                Some(turn) if stash.repository == scope.root => {
                    turn.had_stash(&stash.commit) || turn.had_work_in(&name)?
                }
                _ => true,
            };
            if is_older {
                names.push(name);
            }
        }
        Ok(names)
    }

    fn copy<'f>(&self, files: &'f [FileAtRisk]) -> Copies<'f> {
        if files.is_empty() {
            return Copies::default();
        }
        let Some(turn) = &self.turn else {
            return Copies::failed(
                files,
                "the start of this turn could not be recorded".to_owned(),
            );
        };
        copy_into(self.context, turn, files)
            .unwrap_or_else(|problem| Copies::failed(files, problem.to_string()))
    }

    /// A missing copy holds the call only if its file is a loss. Otherwise a failure is still told.
    fn check_copies(&mut self, copies: &Copies<'_>, verdict: &mut Verdict) {
        for (why, files) in &copies.missing {
            let lost = names_of(self.context, files.iter().copied().filter(|file| is_a_loss(file)));
            if !lost.is_empty() {
                self.danger.uncopied.insert(why.clone(), lost);
            } else if matches!(why, NoCopyReason::Failed(_) | NoCopyReason::StoreFull) {
                let names = names_of(self.context, files.iter().copied());
                verdict.warn(wording::on_missing_copies(&names, why));
            }
        }
    }

    fn save_notes(&self, files: &[FileAtRisk], moves: &[Move]) {
        let Some(turn) = &self.turn else { return };
        // A call that the user is asked about may never run, so its files may stay what they are.
        let will_run = self.danger.is_empty();
        let mut notes = Vec::new();
        for file in files {
            let is_written = !matches!(file.target.effect, Effect::Removed | Effect::Moved);
            if is_written && !file.is_listed && file.age != Age::Own {
                let name = file.name.clone();
                let is_replaced = will_run && !file.is_kept;
                notes.push(if is_replaced { Note::Replaced(name) } else { Note::Altered(name) });
            }
        }
        let scope = &self.walk.scope;
        for Move { from, to } in moves {
            notes.push(Note::Moved { from: scope.name_of(from), to: scope.name_of(to) });
        }
        Notes::append(turn, &notes);
    }
}

impl<'a> Copies<'a> {
    fn failed(files: &'a [FileAtRisk], why: String) -> Self {
        let missing = BTreeMap::from([(NoCopyReason::Failed(why), files.iter().collect())]);
        Self { point: None, missing }
    }
}

fn is_older_work(file: &FileAtRisk) -> bool {
    matches!(file.age, Age::Older | Age::Renamed | Age::OtherSession) && !file.is_kept
}

/// Whether the call takes away something that was there before the turn.
fn is_a_loss(file: &FileAtRisk) -> bool {
    file.age != Age::Own && !file.is_kept
}

fn names_of<'a>(
    context: &UndoContext<'_>,
    files: impl Iterator<Item = &'a FileAtRisk>,
) -> Vec<String> {
    let mut names: Vec<_> =
        files.map(|file| wording::shown(context.worktree.environment, &file.name)).collect();
    names.sort();
    names
}

fn copy_into<'a>(
    context: &UndoContext<'_>,
    turn: &RunningTurn,
    files: &'a [FileAtRisk],
) -> Result<Copies<'a>> {
    let mut copier = Copier::new(&turn.store, context.is_guarded, Pace::Quick)?;
    let mut in_order: Vec<_> = files.iter().collect();
    // If a limit is met, it should be at the turn's own work.
    in_order.sort_by_key(|file| (file.age == Age::Own, &file.name));

    let mut copies = Copies::default();
    let mut entries = Vec::new();
    for file in in_order {
        let Target { path, metadata, .. } = &file.target;
        let Some(entry) = copier.copy(file.name.clone(), path, metadata, file.age) else {
            continue;
        };
        if let Content::NotCopied(why) = &entry.content {
            copies.missing.entry(why.clone()).or_default().push(file);
        }
        entries.push(Entry { stamp: None, ..entry });
    }
    let point = Point::new(Cause::Call, Some(context.session), entries);
    copies.point = Some(copier.save(Some(&turn.start.turn), &point)?);
    Ok(copies)
}

fn tell_of_copies(
    context: &UndoContext<'_>,
    files: &[FileAtRisk],
    copies: &Copies<'_>,
    verdict: &mut Verdict,
) {
    let lost = names_of(context, files.iter().filter(|file| is_a_loss(file)));
    if let Some(point) = &copies.point
        && !lost.is_empty()
    {
        verdict.warn(wording::on_copies(&lost, point));
    }
}
