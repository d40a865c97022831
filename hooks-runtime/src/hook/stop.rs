//! A stop: a turn that changed something ends when its checks pass, or when sending the agent back would no longer
//! help. This is the whole of it, in order. What each check does is in its feature's folder.
//!
//! Each checkout that the turn worked in is compared with its baseline, which was taken before the turn's first tool
//! that may change files. The checks are those of the settings that the turn began with. Whatever fails gives an
//! objection, and `proofs::ruling` decides whether those send the agent back or the user is told.

mod checkout;
mod findings;
mod proofs;

use super::features::{Features, LockedSession, record};
use super::manifest::Manifest;
use super::turn_settings::TurnSettings;
use super::{undoing, work};
use crate::base::problem::Result;
use crate::checks::Runner;
use crate::ledger::{self, Ledger, safe_copy};
use crate::project::Project;
use crate::proofs::ruling::{self, Attempt, Ruling};
use crate::protocol::verdict::{Decision, STOP_BLOCKED, Verdict};
use crate::session::context::HookContext;
use crate::session::locked::{Job, Unlocked};
use crate::session::state::{Lasting, Turn};
use crate::session::turn::baseline;
use crate::settings::check::{Method, Requirement};
use crate::undo::Moment;
use checkout::Checkout;
use findings::Findings;

/// The stop that is being judged, with the state as it was when its checks began.
struct Stop<'a> {
    context: &'a HookContext<'a>,
    manifest: &'a Manifest,
    settings: TurnSettings,
    lasting: Lasting,
    turn: Turn,
    turn_id: Option<String>,
    features: Features,
    /// The model's final reply, if the payload carries it.
    reply: Option<&'a str>,
    /// The agent has done no work since its last stop was blocked.
    is_unanswered: bool,
}

pub fn handle(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    reply: Option<&str>,
    verdict: &mut Verdict,
) -> Result<()> {
    let context = session.context;
    let ledger = Ledger::of(context.session);
    safe_copy::keep(context, verdict);
    if context.is_subagent() {
        return Ok(());
    }
    ledger::stop::tell_of_withdrawals(&ledger, &mut session.features.ledger, verdict);

    // 1. Is there anything to judge? A turn that began with checks has them still, even if its config has lost them.
    let turn = &mut session.state.turn;
    let has_begun = turn.began_at.is_some();
    let is_checked =
        (has_begun && !turn.is_only_recorded) || manifest.has_stop_checks(context.session);
    if !(is_checked || has_begun || undoing::is_running(context)) || context.origin.plan_mode {
        return Ok(());
    }
    turn.awaits_subagent = context.origin.has_busy_subagent;
    if turn.awaits_subagent {
        if is_checked && has_begun {
            verdict.tell_user("nothing is checked yet, as a subagent is still at work.");
        }
        return Ok(());
    }
    if !is_checked {
        return end_unchecked(session, manifest, verdict);
    }
    // One stop can reach us through two sets of hook entries, and must not count as two blocks.
    let _claim = session.claim(Job::Stop)?;
    if session.state.is_duplicate(STOP_BLOCKED, context.called_at) {
        return Ok(());
    }

    // 2. Make the checks. They run commands, so other hooks go on meanwhile.
    let stop = Stop::begin(session, context, manifest, reply);
    let mut found = session.unlocked(|unlocked| stop.examine(unlocked, verdict))?;
    let is_same_turn = session.state.turn == stop.turn && session.state.turn_id == stop.turn_id;

    // 3. Keep what was found.
    record(session, &found.events, verdict);
    for (root, proof) in &found.owed_proofs {
        session.features.proofs.owe(root, proof);
    }
    if let Some(completion) = &found.completion
        && let Err(problem) = completion.record(&ledger, found.all_is_well())
    {
        verdict.warn(problem);
    }

    // 4. Send the agent back, or end the turn.
    let ruling = ruling::decide(&Attempt {
        failures: &found.failures,
        memory: &session.features.proofs,
        blocked_before: session.state.turn.blocked_stops,
        max_retries: stop.settings.stop.max_retries,
        are_tools_denied: ledger.active_block(context.environment).is_some(),
        reminders: &found.reminders(),
        room: context.capabilities.context_bytes,
    });
    match ruling {
        Ruling::Block { reason, blocks } => {
            session.state.turn.blocked_stops = session.state.turn.blocked_stops.saturating_add(1);
            session.state.note_handled(STOP_BLOCKED);
            found.note_block(blocks, &mut session.features, verdict);
            verdict.decide(Decision::Deny(reason));
            return Ok(());
        }
        Ruling::LetGo(notice) => verdict.tell_user(notice),
        Ruling::Pass => {}
    }
    record(session, found.ending().as_slice(), verdict);
    let undo = std::mem::take(&mut found.undo);
    found.tell_user(&mut session.features, verdict);
    // If a subagent went to work or a prompt came while the checks ran, the next stop judges that.
    if is_same_turn {
        undoing::finish(session, undo, verdict);
        end_turn(session);
    }
    Ok(())
}

impl<'a> Stop<'a> {
    fn begin(
        session: &mut LockedSession<'_>,
        context: &'a HookContext<'a>,
        manifest: &'a Manifest,
        reply: Option<&'a str>,
    ) -> Self {
        let turn = &mut session.state.turn;
        let is_unanswered = turn.is_idle && turn.blocked_stops > 0;
        // In a turn that has not begun to work, work that begins meanwhile shows by beginning it.
        turn.is_idle = turn.began_at.is_some();
        Self {
            context,
            manifest,
            settings: TurnSettings::of_turn(context.session, manifest, turn),
            turn: turn.clone(),
            lasting: session.state.lasting.clone(),
            turn_id: session.state.turn_id.clone(),
            features: session.features.clone(),
            reply,
            is_unanswered,
        }
    }

    /// The agent's own checkout comes last, so that the checks of the whole session know of all changes.
    fn examine(&self, unlocked: &Unlocked<'_>, verdict: &mut Verdict) -> Findings {
        let own = self.context.project;
        let mut found = Findings::default();
        for root in self.turn.checkouts.keys().filter(|root| **root != own.root && root.is_dir()) {
            let project = Project { root: root.clone() };
            let place = format!(" in {}", own.display(root));
            self.examine_checkout(
                Checkout::open(self, Runner::for_hook(unlocked, &project), &place),
                &mut found,
                verdict,
            );
        }
        self.examine_checkout(
            Checkout::open(self, Runner::for_hook(unlocked, own), ""),
            &mut found,
            verdict,
        );
        found
    }

    /// Makes each check that the settings turn on, and then asks the guards and the rules about the turn's changes.
    fn examine_checkout(
        &self,
        checkout: Checkout<'_>,
        found: &mut Findings,
        verdict: &mut Verdict,
    ) {
        if !checkout.note_changes(found, verdict) {
            return;
        }
        let files_before = checkout.files_if_changed();
        let mut objections = Vec::new();
        for check in self.settings.stop.checks(!self.settings.proofs.is_empty()) {
            let made = match check.method {
                Method::Requirement(requirement)
                    if requirement.is_about_session() && !checkout.is_the_agents() =>
                {
                    continue;
                }
                // These two decide for themselves whether a turn that changed nothing concerns them.
                Method::Requirement(Requirement::Proofs) => Ok(checkout.proofs(found)),
                Method::Requirement(Requirement::Completion) => {
                    Ok(checkout.criteria(found, verdict))
                }
                _ => checkout
                    .check(&check, found, verdict)
                    .map(|objection| objection.into_iter().collect()),
            };
            match made {
                Ok(more) => objections.extend(more),
                // A check that we could not make never blocks, and has not passed either.
                Err(problem) => found.note_unchecked(&check.name, problem, verdict),
            }
        }
        objections.extend(checkout.guards(found, verdict));
        objections.extend(checkout.unread_rules(verdict));
        checkout.add_failures(objections, files_before.as_deref(), found, verdict);
        // The proofs have run by now, and can destroy work too.
        checkout.losses(found);
    }
}

/// With no check to make, the turn's work is only recorded for the report.
fn end_unchecked(
    session: &mut LockedSession<'_>,
    manifest: &Manifest,
    verdict: &mut Verdict,
) -> Result<()> {
    session.state.turn.is_idle = true;
    let ending = session.state.turn.clone();
    let unchecked = work::record_unchecked_turn(session, manifest, Moment::Stop, verdict)?;
    if let Some(line) = findings::line_on_own_files(&unchecked.own_files) {
        verdict.tell_user(line);
    }
    // Otherwise work has begun meanwhile, and the next stop records it.
    if session.state.turn == ending {
        undoing::finish(session, unchecked.undo, verdict);
        end_turn(session);
    }
    Ok(())
}

fn end_turn(session: &mut LockedSession<'_>) {
    baseline::retire(session.context.session, &std::mem::take(&mut session.state.turn));
    session.features.end_turn();
}
