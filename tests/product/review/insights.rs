//! What `insights` finds across sessions, and the trace that it reads.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::with_suite;
use crate::hooks::agent::Agent;
use crate::hooks::{gated, installed};
use crate::support::{Sandbox, assert_contains, digests_under, expect_warnings};

#[track_caller]
fn insights(sandbox: &Sandbox, options: &[&str]) -> Value {
    sandbox.runtime(&[&["insights", "--json"], options].concat()).success().json()
}

/// Each instinct in a line, without the fields that follow from the others.
fn in_brief(found: &Value) -> Vec<String> {
    let brief = |instinct: &Value| {
        ["id", "scope", "confidence", "quality"]
            .map(|key| instinct[key].to_string())
            .join(" ")
            .replace('"', "")
    };
    found["instincts"].as_array().unwrap().iter().map(brief).collect()
}

#[test]
fn patterns_are_measured_as_ghost_alice_does() {
    let sandbox = installed("edits: {trace: true}");
    sandbox.write("docs/a.md", "text");
    let agent = Agent::new(&sandbox, "claude");
    let first = agent.in_session("s1");
    let second = agent.in_session("s2");
    // The two sessions take turns, and a sequence stays within each.
    first.read("docs/a.md");
    second.read("docs/a.md");
    first.edit("src/a.py", "");
    second.edit("src/a.py", "");
    first.reports("make", 0);
    second.reports("make", 0);
    for _ in 0..4 {
        agent.in_session("s3").reports("pytest -x", 0);
    }

    let before = digests_under(&sandbox.project);
    let found = insights(&sandbox, &[]);
    assert_eq!(digests_under(&sandbox.project), before);
    assert_eq!(
        in_brief(&found),
        [
            "workflow:read:docs docs 0.55 review",
            "workflow:write:python src 0.55 review",
            "sequence:bash-bash-bash project 0.64 reject",
            "sequence:read-write-bash project 0.64 review",
            "workflow:bash:shell global 0.75 review",
            "tool:bash global 0.75 review",
            "tool:read global 0.55 review",
            "tool:write global 0.55 review",
        ]
    );
    assert_eq!(
        found["instincts"][2],
        json!({
            "id": "sequence:bash-bash-bash", "trigger": "Bash -> Bash -> Bash", "confidence": 0.64, "domain": "sequence",
            "scope": "project", "evidence": "2 occurrences", "quality": "reject",
            "decision": "route-to-systematic-debugging", "session_count": 1,
            "quality_reasons": ["single-session-evidence", "low-occurrence-count", "debugging-or-test-loop"],
        })
    );
    assert_eq!(found["quality_summary"], json!({"review": 7, "watch": 0, "reject": 1}));
    assert_eq!(
        (&found["window"], &found["event_count"], &found["intent_context"]),
        (&json!(1000), &json!(10), &Value::Null)
    );

    assert_snapshot!(sandbox.transcript(&["insights"]), @"
    $ ghost-runtime insights
    ----- stdout
    Sequences of tools that repeat across sessions.
      Read -> Write -> Bash: 2 times in 2 sessions

    This is from 3 sessions and 10 tool calls. Nothing was changed.
    ----- exit code 0
    ");

    let newest = insights(&sandbox, &["--window", "4", "--min-count", "3"]);
    assert_eq!(
        in_brief(&newest),
        ["workflow:bash:shell global 0.95 reject", "tool:bash global 0.95 reject"]
    );
    sandbox.runtime(&["insights", "--window", "0"]).exits(2);
}

#[test]
fn the_trace_is_off_without_its_key_and_is_capped_with_it() {
    let _warnings = expect_warnings(&["the config has changed"]);
    let sandbox = gated("");
    let agent = Agent::working(&sandbox, "claude");
    assert_contains(&sandbox.runtime(&["insights"]).success().stdout, "and 0 tool calls");

    sandbox.write("startup-config.yaml", "edits: {trace: true}");
    agent.prompt("go on");
    let call = json!({"called": {"at": 1, "tool": "Edit", "extension": "rs", "folder": "src", "run": "nothing"}});
    let journal = agent.state_path("gate/journal.jsonl");
    std::fs::write(&journal, format!("\n{call}").repeat(20_000)).unwrap();
    agent.read("rules.md");
    assert!(journal.metadata().unwrap().len() < 1024 * 1024);
    assert_contains(&sandbox.runtime(&["report"]).success().stdout, "at least 7001 tool calls");
    assert_eq!(insights(&sandbox, &[])["event_count"], 1000);
    sandbox.runtime(&["prune", "--older-than", "0"]).success();
    assert!(!agent.state_path("").exists());
}

#[test]
fn a_named_ledger_adds_its_intent_and_changes_no_count() {
    let _warnings = expect_warnings(&["It is ignored"]);
    let sandbox = installed("{}");
    let agent = Agent::new(&sandbox, "claude");
    agent.ledger(&["--goal", "Ship", "--decision", "d=keep", "--correction", "docs=ship the docs"]);
    agent.ledger(&["--delta-json", r#"{"conduct_feedback": [{"id": "gap", "summary": "ask", "source": "inferred"}, {"id": "old", "status": "encoded"}]}"#]);
    let plain = insights(&sandbox, &[]);
    assert_eq!(
        in_brief(&plain),
        ["conduct:docs project 0.9 review", "conduct:gap project 0.6 review"]
    );

    let named =
        insights(&sandbox, &["--intent-ledger", ".tmp/session-intent/claude/s1/intent-state.json"]);
    assert_eq!(
        (&named["intent_context"]["current_goal"], &named["intent_context"]["decision_count"]),
        (&json!("Ship"), &json!(1))
    );
    assert_eq!(named["instincts"][0]["evidence"], "1 occurrence");
    assert_contains(
        &named["instincts"][0]["quality_reasons"].to_string(),
        "session-intent-context",
    );

    sandbox
        .write("other.json", r#"{"conduct_feedback": [{"id": "far", "summary": "away"}]}"#)
        .write("bad.json", "[");
    assert_contains(
        &in_brief(&insights(&sandbox, &["--intent-ledger", "other.json"])).concat(),
        "conduct:far",
    );
    for bad in ["bad.json", "absent.json"] {
        let ran = sandbox.runtime(&["insights", "--json", "--intent-ledger", bad]).success();
        assert_contains(&ran.stderr, bad);
        assert_eq!(ran.json(), plain);
    }
}

#[test]
fn the_lines_for_a_recurring_correction_work_when_pasted_and_settle_it() {
    const RULE: &str = "never run `npm install`: it's \"wrong\" # $(touch pwned) !!";
    for store in ["yaml", "sqlite"] {
        let sandbox = Sandbox::new().installed(&[
            "--platform",
            "claude",
            "--store",
            store,
            "--no-adopt",
            "--no-deliver-rules",
        ]);
        for id in ["s1", "s2"] {
            let agent = Agent::new(&sandbox, "claude").in_session(id);
            agent.ledger(&[
                "--correction",
                &format!("pnpm={RULE}"),
                "--correction",
                "docs=ship the docs",
            ]);
            agent.ledger(&[
                "--correction",
                &format!("once-{id}=rare"),
                "--constraint",
                "no tags",
                "--forbid",
                "git tag",
            ]);
        }
        if store == "yaml" {
            assert_snapshot!(sandbox.transcript(&["insights"]), @r#"
            $ ghost-runtime insights
            ----- stdout
            Corrections that keep coming back. Make each a rule or a guard.
              docs: ship the docs (2 times in 2 sessions)
                As a rule, in rules/core-rules.md:
                  - ship the docs
              pnpm: never run `npm install`: it's "wrong" # $(touch pwned) !! (2 times in 2 sessions)
                As a rule, in rules/core-rules.md:
                  - never run `npm install`: it's "wrong" # $(touch pwned) !!
                As a guard, under `guards:` in startup-config.yaml:
                  - { command: "npm install", reason: "never run `npm install`: it's \"wrong\" # $(touch pwned) !!" }
              no tags (2 times in 2 sessions)
                As a guard, under `guards:` in startup-config.yaml:
                  - { command: "git tag", reason: "no tags" }

            This is from 2 sessions and 0 tool calls. Nothing was changed.
            Tool calls are counted only with the setting `edits.trace`.
            ----- exit code 0
            "#);
        } else {
            assert_snapshot!(sandbox.transcript(&["insights"]), @r#"
            $ ghost-runtime insights
            ----- stdout
            Corrections that keep coming back. Make each a rule or a guard.
              docs: ship the docs (2 times in 2 sessions)
                As a rule, with this command:
                  ghost-runtime rule add --text 'ship the docs' -- 'docs'
              pnpm: never run `npm install`: it's "wrong" # $(touch pwned) !! (2 times in 2 sessions)
                As a rule, with this command:
                  ghost-runtime rule add --text 'never run `npm install`: it'\''s "wrong" # $(touch pwned) !!' -- 'pnpm'
                As a guard, with this command:
                  ghost-runtime config set guards '[{"action":"deny","command":"npm install","reason":"never run `npm install`: it'\''s \"wrong\" # $(touch pwned) !!"}]'
              no tags (2 times in 2 sessions)
                As a guard, with this command:
                  ghost-runtime config set guards '[{"action":"deny","command":"git tag","reason":"no tags"}]'

            This is from 2 sessions and 0 tool calls. Nothing was changed.
            Tool calls are counted only with the setting `edits.trace`.
            ----- exit code 0
            "#);
        }

        let mut pasted = 0;
        let next = || {
            insights(&sandbox, &[])["corrections"]
                .as_array()
                .unwrap()
                .iter()
                .find_map(|correction| correction["paste"].get(0).cloned())
        };
        while let Some(paste) = next() {
            let line = paste["line"].as_str().unwrap();
            assert_contains(&sandbox.runtime(&["insights"]).stdout, line);
            match paste["file"].as_str() {
                None => sandbox.script(&format!("~/.local/bin/{line}")),
                Some(file) => {
                    let text = sandbox.read(file);
                    let is_first_guard = paste["kind"] == "guard" && !text.contains("\nguards:");
                    sandbox.write(
                        file,
                        format!("{text}{}{line}\n", if is_first_guard { "guards:\n" } else { "" }),
                    );
                }
            }
            pasted += 1;
            assert!(pasted <= 4, "{paste}");
        }
        assert_eq!(pasted, 4);
        let fresh = Agent::started(&sandbox, "claude").in_session("s3");
        fresh.shell("npm install left-pad").denies(RULE);
        fresh.shell("git tag v1").denies("no tags");
        fresh.shell("~/.local/bin/ghost-runtime show").denies("ship the docs");
        assert!(!sandbox.path("pwned").exists());
    }
}

#[test]
fn guards_proofs_and_idle_rules_are_counted_across_sessions() {
    let _warnings = expect_warnings(&["is gone", "tests "]);
    let sandbox = with_suite();
    let tier2 = "  tier2: [{name: db, source: db.md, triggers: [sql]}, {name: ship, source: ship.md, triggers: [deploy]}]
  import: [.claude/rules]\n  tier1:";
    let config = sandbox
        .read("startup-config.yaml")
        .replace("  tier1:", tier2)
        .replace("gates:", "gates:\n  tier2_keyword_scan: true");
    sandbox.write("startup-config.yaml", config).write("db.md", "Db.").write("ship.md", "Ship.");
    sandbox.write(".claude/rules/web.md", "---\npaths: [web/**]\n---\nWeb.").commit_all();
    for (platform, content) in [("claude", "bad"), ("gemini", "good")] {
        assert_eq!(insights(&sandbox, &[])["unused_rules"], json!([]));
        let agent = Agent::working(&sandbox, platform);
        agent.shell("git push -f").denies("GUARD");
        agent.shell("sql").denies("db");
        agent.edit("src/a.txt", content);
        agent.stop("Done.");
        agent.start("compact");
    }
    let found = insights(&sandbox, &[]);
    assert_eq!(
        found["guards"],
        json!([{"guard": "git push --force|-f", "action": "deny", "count": 2, "session_count": 2}])
    );
    assert_eq!(found["unused_rules"], json!([".claude/rules/web.md", "ship"]));
    assert_snapshot!(sandbox.transcript(&["insights"]), @"
    $ ghost-runtime insights
    ----- stdout
    The guards that are hit most. A rule that says what to do instead can prevent the attempts.
      `git push --force|-f` (deny): 2 times in 2 sessions

    The proofs that fail most or take longest. Narrower `paths` make one run less often.
      tests: failed 1 of 2 runs, [N] s each

    Rules on demand that were never triggered. Fix their triggers or paths, or remove them.
      .claude/rules/web.md, ship

    This is from 2 sessions and 4 tool calls. Nothing was changed.
    ----- exit code 0
    ");
    assert_snapshot!(sandbox.transcript(&["insights --json --min-count 3"]), @r#"
    $ ghost-runtime insights --json --min-count 3
    ----- stdout
    {
      "window": 1000,
      "event_count": 4,
      "quality_summary": {
        "review": 0,
        "watch": 0,
        "reject": 0
      },
      "instincts": [],
      "intent_context": null,
      "session_count": 2,
      "corrections": [],
      "guards": [],
      "proofs": [
        {
          "name": "tests",
          "runs": 2,
          "failures": 1,
          "seconds": [N]
        }
      ],
      "unused_rules": []
    }
    ----- exit code 0
    "#);
}
