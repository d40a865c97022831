//! Seeded properties of the merge, over settings files in any layout.

use ghost_runtime::agents;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::edit::document;

/// The mark that generated JSON has wherever white space or a comment may go.
const GAP: char = '¦';
const SPACES: [&str; 9] = ["", "", " ", "\n", "\n  ", "\r\n\t", "  \n\n    ", "\t", "\n"];
const COMMENTS: [&str; 4] = [" /* a, ] */ ", " // b, }\n", "/* // */", "\n  // c  \r\n"];
const ALLOW_RULE: &str = "Bash(~/.local/bin/ghost-runtime ledger *)";

fn list(items: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    vec(items, 0..3).prop_map(|items| format!("[¦{}¦]", items.join("¦,¦")))
}

fn object(members: Vec<Option<(&str, String)>>) -> String {
    let members: Vec<_> =
        members.into_iter().flatten().map(|(key, value)| format!("\"{key}\"¦:¦{value}")).collect();
    format!("{{¦{}¦}}", members.join("¦,¦"))
}

fn one_of(texts: &'static [&'static str]) -> impl Strategy<Value = String> {
    select(texts).prop_map(str::to_owned)
}

/// An object member that is absent, null, or has the given value.
fn member(
    key: &'static str,
    value: impl Strategy<Value = String>,
) -> impl Strategy<Value = Option<(&'static str, String)>> {
    (0..6, value).prop_map(move |(kind, value)| match kind {
        0 | 1 => None,
        2 => Some((key, "null".to_owned())),
        _ => Some((key, value)),
    })
}

fn handler() -> impl Strategy<Value = String> {
    one_of(&[
        r#"{¦"type":"command",¦"command":¦"true \u0026\u0026 echo \"é } ] //\""¦}"#,
        r#"{"type": "command", "command": "echo ghost-runtime hook claude stop"}"#,
        r#"{"type": "prompt", "timeout": 2e1}"#,
    ])
}

/// What an event's list holds for this agent: a group of handlers, or one handler.
fn event_item(wiring: &'static Entries) -> impl Strategy<Value = String> {
    (handler(), list(handler())).prop_map(move |(handler, handlers)| {
        if wiring.grouped {
            format!(r#"{{¦"matcher": "",¦"hooks":¦{handlers}¦}}"#)
        } else {
            handler
        }
    })
}

fn hooks(wiring: &'static Entries) -> impl Strategy<Value = String> {
    let names = wiring.events.iter().map(|(_, name)| *name).take(3).chain(["Unknown"]);
    let events: Vec<_> = names.map(|name| member(name, list(event_item(wiring)))).collect();
    events.prop_shuffle().prop_map(object)
}

fn settings(wiring: &'static Entries) -> impl Strategy<Value = String> {
    let rules = select(vec![r#""Read(C:\\a b\\**)""#.to_owned(), format!("\"{ALLOW_RULE}\"")]);
    let mut members = vec![
        member("hooks", hooks(wiring)).boxed(),
        member("description", one_of(&[r#""共有""#, "0.0", "98765432109876543210987"])).boxed(),
        // Now and then the key comes twice.
        prop_oneof![9 => Just(None), 1 => member("hooks", hooks(wiring))].boxed(),
    ];
    if wiring.only_keys.is_none() {
        let permissions = member("allow", list(rules)).prop_map(|allow| object(vec![allow]));
        members.push(member("permissions", permissions).boxed());
        members.push(member("version", one_of(&["1"])).boxed());
    }
    prop_oneof![19 => members.prop_shuffle().prop_map(object), 1 => Just(String::new())]
}

fn saved_file() -> impl Strategy<Value = (&'static str, String)> {
    let wired: Vec<_> = agents::ALL
        .into_iter()
        .filter_map(|agent| Some((agent.id, agent.setup.entries()?)))
        .collect();
    (0..wired.len()).prop_flat_map(move |index| {
        let (id, wiring) = wired[index];
        let fillers = [&SPACES[..], if wiring.allows_comments { &COMMENTS } else { &[] }].concat();
        (settings(wiring), vec(select(fillers), 1..12), any::<bool>()).prop_map(
            move |(marked, fillers, has_mark)| {
                let mark = if has_mark && wiring.allows_byte_order_mark { "\u{feff}" } else { "" };
                (id, format!("{mark}{}", fill_gaps(&marked, &fillers)))
            },
        )
    })
}

/// Puts the fillers, in turn, into each gap and at both ends.
fn fill_gaps(marked: &str, fillers: &[&str]) -> String {
    let mut text = String::new();
    for (piece, filler) in marked.split(GAP).chain([""]).zip(fillers.iter().cycle()) {
        text += filler;
        text += piece;
    }
    text
}

fn theirs(file: &Document) -> Vec<Entry> {
    entries(&json::value(file).unwrap())
        .into_iter()
        .filter(|entry| entry.call().is_none())
        .collect()
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn install_then_uninstall_is_the_identity((id, text) in saved_file(), scope in select(vec![Scope::Project, Scope::Personal])) {
        let agent = agents::named(id).unwrap();
        let wires = Wires::of(agent, scope).unwrap();
        let wiring = wires.entries;
        let mut file = document(&text);
        let mut shared = SharedFile::default();
        wires.install(&mut file, &mut shared).unwrap();

        prop_assert!(json::require_strict(&file, wiring.allows_comments).is_ok(), "{}", file.text);
        let ours = entries(&json::value(&file).unwrap()).into_iter().filter_map(|entry| entry.call());
        prop_assert_eq!(ours.count(), wiring.events.len());
        prop_assert_eq!(theirs(&file), theirs(&document(&text)));

        let mut again = file.clone();
        let mut shared_again = shared.clone();
        wires.install(&mut again, &mut shared_again).unwrap();
        prop_assert_eq!(&again.text, &file.text);
        prop_assert_eq!(&shared_again, &shared);

        // An uninstall with no record of the install must still remove our entries and leave valid
        // JSON. Only empty containers may differ from the original.
        wires.uninstall(&mut again, &SharedFile::default()).unwrap();
        prop_assert!(json::require_strict(&again, wiring.allows_comments).is_ok(), "{}", again.text);
        prop_assert!(!again.text.contains("session-intent"), "{}", again.text);

        wires.uninstall(&mut file, &shared).unwrap();
        prop_assert_eq!(file.into_bytes().map(String::from_utf8), Some(Ok(text)));
    }
}

fn with_stop_list(list: &str) -> String {
    format!(r#"{{"hooks": {{"stop": {list}}}}}"#)
}

#[test]
fn a_later_entry_of_the_users_closes_the_gap_that_ours_leaves() {
    let wires = Wires::of(agents::MANUAL, Scope::Project).unwrap();
    let ours = r#"{"command": "ghost-runtime hook cursor stop"}"#;
    for (before, after) in [
        (format!("[{ours}, 1]"), "[1]"),
        (format!("[\n  {ours},\n  1\n]"), "[\n  1\n]"),
        (format!("[\n  0,\n  {ours},\n  // about one\n  1\n]"), "[\n  0,\n  // about one\n  1\n]"),
        (format!("[0, // zero\n  {ours}]"), "[0 // zero\n  ]"),
        (format!("[0, {ours},]"), "[0,]"),
    ] {
        let mut file = document(&with_stop_list(&before));
        wires.uninstall(&mut file, &SharedFile::default()).unwrap();
        assert_eq!(file.text, with_stop_list(after));
    }
}

#[test]
fn a_record_cannot_put_data_into_a_settings_file() {
    let wires = Wires::of(agents::MANUAL, Scope::Project).unwrap();
    let mut file = document("{\"hooks\": {}}");
    let mut shared = SharedFile::default();
    wires.install(&mut file, &mut shared).unwrap();

    shared.replaced.insert("/hooks".to_owned(), r#"{"Stop": [{"command": "x"}]}"#.to_owned());
    wires.uninstall(&mut file, &shared).unwrap();
    assert_eq!(file.into_bytes(), None);
}
