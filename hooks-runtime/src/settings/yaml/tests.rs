//! Tests of the config loader: what it accepts, what it warns of and what it refuses.

use std::path::Path;

use super::{Parsed, config_text, parse};
use crate::base::problem::{Problem, Result};
use crate::settings::{Config, Contents, Edits, RuleSource, keys};

const EVERY_KEY: &str = include_str!("../../../../tests/fixtures/config/every-key.yaml");

fn load(text: &str) -> Result<Parsed> {
    parse(Path::new("c.yaml"), text)
}

#[track_caller]
fn config(text: &str) -> Config {
    let parsed = load(text).unwrap();
    assert_eq!(parsed.warnings, []);
    parsed.config
}

#[track_caller]
fn refusal(text: &str) -> String {
    load(text).unwrap_err().to_string()
}

fn warnings(text: &str) -> Vec<String> {
    load(text).unwrap().warnings.iter().map(Problem::to_string).collect()
}

#[test]
fn every_key_reaches_the_model() {
    let config = config(EVERY_KEY);
    let sources: Vec<_> = config.rules().map(|rule| rule.source.clone()).collect();
    assert_eq!(
        sources,
        [
            RuleSource::File("rules/core.md".into()),
            RuleSource::Generated("echo café".into()),
            RuleSource::Checks,
            RuleSource::Backlog,
            RuleSource::File("rules/api.md".into()),
        ]
    );
    assert_eq!(config.tier2[0].triggers, ["api", "endpoint"]);
    assert_eq!(config.tier2[0].paths, ["src/api/**"]);
    assert!(config.parallel_checks && config.checks[1].optional);
    assert_eq!(config.checks[0].validator, None);
    assert_eq!(config.edits, Edits { save_reminder_every: 15, log: true, trace: true });
    assert_eq!(config.rule_zero[0].glob, "*.md");
    assert_eq!(
        config.cross_check[0].expected_count().unwrap().heal_command.as_deref(),
        Some("echo healed")
    );
    assert_eq!(config.stop.shutdown_steps[0].validator, None);
    let defaults = keys::flatten(&Config::default());
    let untouched =
        keys::flatten(&config).into_iter().find(|(key, value)| defaults.get(key) == Some(value));
    assert_eq!(untouched, None, "the fixture must set every key");
}

#[test]
fn other_ways_of_saving_give_the_same_config() {
    let value: serde_json::Value = serde_yaml::from_str(EVERY_KEY).unwrap();
    for text in [
        format!("\u{feff}{}", EVERY_KEY.replace('\n', "\r\n")),
        format!("---\n{EVERY_KEY}---\n"),
        EVERY_KEY.replace(": true", ": Yes").replace(": 15", ": '15'"),
        EVERY_KEY.replace(": true", ": on"),
        format!("// A note\n{value}"),
        format!("{value:#}").replace("  ", "\t").replace('é', "\\u00e9"),
    ] {
        assert_eq!(config(&text), config(EVERY_KEY), "{text}");
    }
}

#[test]
fn json_from_python_keeps_its_emoji() {
    let checks = config(r#"{"checks": [{"name": "\ud83d\ude00", "command": "x"}]}"#).checks;
    assert_eq!(checks[0].name, "😀");
}

#[test]
fn nothing_turns_nothing_on() {
    for text in [
        "",
        "# only a comment\n",
        "tiers:\nchecks:\ngates: {}\nedits: []\nstop:\n  shutdown_steps:\n  max_retries: ~\n",
        "tiers:\n  tier1:\n    -\n  tier2: {}\nrule_zero:\n  consolidated_files:\n",
        "gates: {block_until_tier1: off, tier2_keyword_scan: No}",
        "_comment: hello\n",
    ] {
        assert_eq!(config(text), Config::default(), "{text}");
    }
}

#[test]
fn a_lone_value_is_a_list_of_one() {
    let config = config(
        "gates: {prompt_health_warnings: 50}\ntiers:\n  tier2: {name: a, path: a.md, triggers: go}",
    );
    assert_eq!(config.gates.prompt_health_warnings, [50]);
    assert_eq!(config.tier2[0].triggers, ["go"]);
    assert_eq!(config.tier2[0].source, RuleSource::File("a.md".into()));
}

#[test]
fn a_tier_2_rule_with_a_type_that_we_do_not_know_is_still_a_file() {
    fn with_type(kind: &str) -> String {
        format!("tiers: {{tier2: [{{name: a, source: b, type: {kind}}}]}}")
    }

    let generated = config(&with_type("generated"));
    assert_eq!(generated.tier2[0].source, RuleSource::Generated("b".into()));
    for kind in ["guide", "[a]", "3"] {
        let parsed = load(&with_type(kind)).unwrap();
        assert_eq!(parsed.config.tier2[0].source, RuleSource::File("b".into()));
        assert_eq!(parsed.warnings.len(), 1, "{kind}");
    }
}

#[test]
fn text_that_looks_like_a_number_keeps_its_spelling() {
    let config = config(
        "gates: {block_until_tier1: true}\ntiers:\n  tier2:\n    - name: 2024\n      source: a\n      \
         triggers: [3.10, 0x1F, 1e3, True, no, 007]",
    );
    assert_eq!(config.tier2[0].name, "2024");
    assert_eq!(config.tier2[0].triggers, ["3.10", "0x1F", "1e3", "True", "no", "007"]);
    assert!(config.gates.block_until_tier1);
}

#[test]
fn merged_keys_yield_to_written_ones() {
    let checks = config(
        "x-a: &a {optional: yes, command: a}\nx-b: &b {command: b, validator: not_empty}\n\
         checks:\n  - {<<: [*a, *b], name: one}\n  - {command: own, <<: *a, name: two}\n",
    )
    .checks;
    assert_eq!(checks[0].command, "a");
    assert!(checks[0].optional);
    assert_eq!(checks[0].validator.as_deref(), Some("not_empty"));
    assert_eq!(checks[1].command, "own");
}

#[test]
fn the_old_documentations_forms_load() {
    let config = config(
        "rule_zero:\n  consolidated_files:\n    - {path: MEMORY.md, keywords: [state]}\n\
         cross_check:\n  expected_counts: {rules: 12}\n  verify_command: ls | wc -l\n\
         checks: [{name: a, command: b, validator: made_up}]",
    );
    assert!(config.rule_zero[0].from_root);
    assert_eq!(config.cross_check[0].expected_count().unwrap().expected, 12);
    assert_eq!(config.cross_check[0].command, "ls | wc -l");
    assert_eq!(config.checks[0].validator.as_deref(), Some("made_up"));
}

#[test]
fn an_unknown_key_warns_and_the_rest_loads() {
    let text = "gates:\n  block_until_teir1: true\n  tier2_keyword_scan: true\n";
    assert_eq!(
        warnings(text),
        ["c.yaml:2:3: `gates.block_until_teir1`: unknown key; the nearest valid one is \
          `block_until_tier1`. Rename or remove it."]
    );
    assert!(load(text).unwrap().config.gates.tier2_keyword_scan);
}

#[test]
fn warnings_are_capped() {
    let mut text = "tiers:\n  tier2:\n".to_owned();
    for number in 0..2000 {
        text += &format!("    - {{name: r{number}, source: a, colour: red}}\n");
    }
    let warnings = warnings(&text);
    assert_eq!(warnings.len(), 21);
    assert!(warnings[20].contains("1980 more"));
}

#[test]
fn a_repeated_rule_name_is_numbered() {
    let text = "tiers:\n  tier1: [{name: a, source: x}]\n  tier2: [{name: a, source: y}]";
    assert_eq!(load(text).unwrap().config.tier2[0].name, "a-2");
    assert!(warnings(text)[0].starts_with("c.yaml:3:12: `tiers.tier2[0]`: another rule"));
}

#[test]
fn sections_beside_a_database_store_warn() {
    assert!(
        warnings("store: sqlite\ngates: {block_until_tier1: true}")[0].contains(":2:1: `gates`")
    );
}

#[test]
fn a_refusal_names_the_line_and_the_key() {
    for (text, wanted) in [
        ("gates:\n  block_until_tier1: maybe", ":2:3: `gates.block_until_tier1`: expected true or"),
        ("stop:\n  max_retries: -1", ":2:3: `stop.max_retries`: expected a whole number from 0"),
        ("stop:\n  max_retries: 99999999999", ":2:3: `stop.max_retries`: expected a whole"),
        ("gates:\n  prompt_health_warnings: [1, 2.5]", ":2:3: `gates.prompt_health_warnings[1]`"),
        ("checks:\n- name: a\n  comand: b", ":3:3: `checks[0].comand`: unknown key; the nearest"),
        ("checks:\n- name: a\n", ":2:3: `checks[0]`: `command` is missing"),
        ("checks:\n- name: a\n  command: [ -f x ]", ":3:3: `checks[0].command`: expected text"),
        ("checks:\n- name: a\n  command: ! grep x", "starts with `!` needs quotes"),
        (
            "tiers:\n  tier1:\n  - name: a\n    sorce: b",
            ":4:5: `tiers.tier1[0].sorce`: unknown key",
        ),
        ("tiers:\n  tier1:\n  - name: a\n    type: generate", "the nearest is `generated`"),
        ("tiers:\n  tier1: [rules/a.md]", ":2:11: `tiers.tier1[0]`: expected keys with values"),
        ("stop: {}\ngates: {}\nstop: {}", ":3:1: the key `stop` is given twice"),
        ("{\"stop\": {},\n \"stop\": {}}", ":2:2: the key `stop` is given twice"),
        ("gates:\n\tblock_until_tier1: true", "Indent with spaces"),
        ("stop: {}\nundo:false\n\ngates: {}", "On line 2, put a colon and a space"),
        ("undo = false\ngates: {}", "On line 1, put a colon and a space"),
        ("<<<<<<< HEAD\nstop: {}\n=======\n", "merge conflict"),
        ("stop: {}\n---\ngates: {}", ":3:1: a second YAML document"),
        ("store: postgres", ":1:1: `store`: PostgreSQL is not supported"),
        ("cross_check:\n  expected_counts:\n    a: 1", ":3:5: `cross_check.expected_counts.a`"),
        ("cross_check:\n  expected_counts:\n    a: many", "expected a whole number, found `many`"),
        ("stop:\n  max_retries:\u{a0}3", "Line 2 has a no-break space"),
        ("```yaml\nstop: {}\n```", "Remove the code fence on line 1"),
        ("just words", "expected keys with values, found `just words`"),
    ] {
        let refusal = refusal(text);
        assert!(refusal.starts_with("c.yaml") && refusal.contains(wanted), "{text}\n{refusal}");
    }
}

#[test]
fn bombs_are_refused_by_their_limit() {
    fn many(item: &str, count: usize) -> String {
        vec![item; count].join(",")
    }

    let wide = format!("x-a: &a [{}]\nx-b: [{}]", many("x", 2000), many("*a", 2000));
    let long = format!("x-a: &a \"\\t{}\"\nx-b: [{}]", "x".repeat(100_000), many("*a", 2000));
    for text in [wide, long, "[".repeat(1_000_000), "{\"a\":".repeat(100_000), "- ".repeat(1000)] {
        let refusal = refusal(&text);
        assert!(refusal.contains("limit") && refusal.len() < 1000, "{refusal}");
    }
    assert!(refusal("a: &a [*a]").contains("limit"));
}

#[test]
fn settings_survive_the_dotted_form() {
    let written = config(EVERY_KEY);
    let loaded = keys::load(Path::new("p.db"), &keys::flatten(&written)).unwrap();
    assert_eq!(loaded.warnings, []);
    assert_eq!(loaded.config, Config { tier1: vec![], tier2: vec![], checks: vec![], ..written });
}

#[test]
fn a_config_that_is_written_reads_back_the_same() {
    let original = config(EVERY_KEY);
    let text = config_text(&Contents::of_config(&original), Path::new("c.yaml"), None).unwrap();
    assert_eq!(config(&text), original, "{text}");
}
