use std::fs;

use super::*;
use crate::settings::guard::Guard;

fn scratch_session() -> (tempfile::TempDir, Session) {
    let root = tempfile::tempdir().unwrap();
    let session = Session::new(root.path(), "custom", "one");
    files::create_private_dir(session.gate_dir()).unwrap();
    (root, session)
}

fn call(at: i64, tool: &str) -> Event {
    let call = ToolUse {
        at,
        tool: tool.into(),
        extension: "rs".into(),
        folder: "src".into(),
        run: Run::Nothing,
    };
    Event::Called(call)
}

fn hit() -> Event {
    Event::hit_of(&Guard { name: Some("no-push".into()), ..Guard::default() })
}

#[test]
fn a_long_journal_drops_its_oldest_calls_and_nothing_that_lasts() {
    let (_root, session) = scratch_session();
    let mut bookmark = Bookmark::default();
    for round in 0..60 {
        let mut events: Vec<_> =
            (0..1_000).map(|number| call(round * 1_000 + number, "Edit")).collect();
        events.extend([hit(), Event::RuleMet(format!("rule-{round}"))]);
        append(&session, &mut bookmark, &events).unwrap();
    }
    let journal = Journal::read(&session, Calls::Read).unwrap();
    assert!(session.path(JOURNAL_FILE).metadata().unwrap().len() < 2 * LEAST_SHORTENED_BYTES);
    assert!(journal.has_lost_calls && journal.calls.len() >= KEPT_CALLS);
    assert_eq!(journal.calls.last().unwrap().at, 59_999);
    assert_eq!((journal.guards[0].count, journal.rules.len()), (60, 60));
    assert_eq!(journal.lasting_events, bookmark.lasting_events);
}

#[test]
fn a_lost_event_leaves_a_gap_for_good() {
    let (_root, session) = scratch_session();
    let mut bookmark = Bookmark::default();
    append(&session, &mut bookmark, &[hit()]).unwrap();
    assert!(!Journal::read(&session, Calls::Skip).unwrap().has_gap(&bookmark));

    fs::remove_file(session.path(JOURNAL_FILE)).unwrap();
    append(&session, &mut bookmark, &[hit(), hit()]).unwrap();
    shorten(&session).unwrap();
    assert!(Journal::read(&session, Calls::Skip).unwrap().has_gap(&bookmark));
}

#[test]
fn a_line_that_was_cut_short_spoils_no_other() {
    let (_root, session) = scratch_session();
    let mut bookmark = Bookmark::default();
    fs::write(session.path(JOURNAL_FILE), r#"{"called":{"at":1,"#).unwrap();
    append(&session, &mut bookmark, &[hit()]).unwrap();
    let journal = Journal::read(&session, Calls::Read).unwrap();
    assert_eq!((journal.damaged_lines, journal.guards.len()), (1, 1));
    assert!(!journal.has_gap(&bookmark));
}

#[test]
fn a_damaged_line_is_a_gap_even_if_the_state_never_counted_it() {
    let (_root, session) = scratch_session();
    let bookmark = Bookmark::default();
    fs::write(session.path(JOURNAL_FILE), r#"{"guard-hit":{"guard":"no-"#).unwrap();
    assert!(Journal::read(&session, Calls::Skip).unwrap().has_gap(&bookmark));
    shorten(&session).unwrap();
    assert!(Journal::read(&session, Calls::Skip).unwrap().has_gap(&bookmark));
}

#[test]
fn what_a_stop_left_holds_until_the_next_stop_with_changes() {
    let (_root, session) = scratch_session();
    let mut bookmark = Bookmark::default();
    let mut stop = |has_changes, unchecked: &[&str]| {
        let unchecked = unchecked.iter().map(ToString::to_string).collect();
        let leftovers = Leftovers { failing: Vec::new(), unchecked };
        append(&session, &mut bookmark, &[Event::Stopped { has_changes, leftovers }]).unwrap();
        shorten(&session).unwrap();
        let journal = Journal::read(&session, Calls::Skip).unwrap();
        assert_eq!(journal.lasting_events, bookmark.lasting_events);
        Vec::from_iter(journal.leftovers.unchecked)
    };
    assert_eq!(stop(true, &["Secrets"]), ["Secrets"]);
    assert_eq!(stop(false, &[]), ["Secrets"]);
    assert!(stop(true, &[]).is_empty());
}

#[test]
fn calls_can_be_skipped_and_their_names_cannot_act_on_a_terminal() {
    let (_root, session) = scratch_session();
    let long_name = format!("a\u{1b}b\n{}", "é".repeat(500));
    append(&session, &mut Bookmark::default(), &[call(7, &long_name)]).unwrap();
    assert_eq!(Journal::read(&session, Calls::Skip).unwrap().calls, []);
    let journal = Journal::read(&session, Calls::Read).unwrap();
    assert_eq!(journal.calls[0].tool, format!("ab{}", "é".repeat(60)));
}
