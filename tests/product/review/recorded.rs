//! One eventful session, as each command that looks back prints it.

use insta::assert_snapshot;

use super::with_suite;
use crate::hooks::agent::Agent;
use crate::support::expect_warnings;

#[test]
fn log_status_and_insights_tell_of_a_whole_session() {
    let _warnings = expect_warnings(&["tests passed"]);
    let sandbox = with_suite();
    assert_snapshot!(sandbox.transcript(&["log", "status", "report", "insights"]), @"
    $ ghost-runtime log
    ----- stdout
    Session custom/unknown
    Nothing was denied, and nothing was sent to the agent.
    ----- exit code 0

    $ ghost-runtime status
    ----- stdout
    Session  custom/unknown
    Tools    not started. If an agent is running here, `ghost-setup doctor` can say why
    Proof    tests: not run

    The ledger is empty.
    ----- exit code 0

    $ ghost-runtime report
    ----- stdout
    NOT PROVEN: tests not run; this report is incomplete

    Goal       none recorded
    Criteria   none recorded
    Proofs   ✗ tests not run  `sh suite`
    Guards     none hit
    Files      none
    Commits    none
    Missing  ! No session has run here. If an agent has, `ghost-setup doctor` can say why nothing was recorded.
    ----- exit code 0

    $ ghost-runtime insights
    ----- stdout
    Nothing has come up repeatedly yet.

    This is from 0 sessions and 0 tool calls. Nothing was changed.
    ----- exit code 0
    ");

    let agent = Agent::started(&sandbox, "claude");
    agent.prompt("Count to two.");
    agent.shell("make");
    agent.read("rules.md");
    agent.ledger(&["--goal", "Count to two", "--criterion", "AC1=it counts"]);
    agent.ledger(&["--constraint", "do not commit", "--forbid", "git commit"]);
    for command in ["git push -f", "git commit -m a", "rm -r build", "echo 'unclosed"] {
        agent.shell(command);
    }
    agent.subagent("helper").shell("git push --force");
    agent.ask_to_edit("uv.lock");
    agent.ask_to_edit("startup-config.yaml");
    agent.edit("src/a.txt", "bad");
    agent.stop("Done.");
    agent.edit("src/a.txt", "two");
    sandbox.runtime(&["prove", "tests", "--criterion", "AC1"]).success();
    agent.stop("Done.");
    agent.start("compact");

    assert_snapshot!(sandbox.transcript(&["log"]), @r"
    $ ghost-runtime log
    ----- stdout
    Session claude/s1
    [UTC TIME]  injected  session-start  STARTUP: ghost-setup is on.
    [UTC TIME]  injected  prompt         STARTUP INCOMPLETE: 1 rule file unread. Read each file in full, before responding:
    [UTC TIME]  injected  prompt         session-intent-analyzer: record a task's intent in your own words, with no secrets. Do it in the same reply as your first real tool call. A question needs no record.
    [UTC TIME]  denied    Bash           Read the project's rules first. Still need to read: core
    [UTC TIME]  denied    Bash           GUARD: `git push --force|-f` is not allowed.
    [UTC TIME]  denied    Bash           GUARD: `git commit` is not allowed. The user's constraint: do not commit
    [UTC TIME]  injected  Bash           GUARD WARNING: `rm -r` is discouraged.
    [UTC TIME]  noted     Bash           A part of this command could not be parsed, so the guards may have missed something in it.
    [UTC TIME]  denied    Bash           [subagent helper] GUARD: `git push --force|-f` is not allowed.
    [UTC TIME]  asked     Write          GUARD: changing `uv.lock` needs the user's approval.
    [UTC TIME]  asked     Write          startup-config.yaml controls what ghost-setup enforces in this project. A change to the config applies from the next prompt.
    [UTC TIME]  denied    stop           STOP BLOCKED (1 of 1) by tests. Put this right before you finish:
    [UTC TIME]  reported  stop           ghost-setup: tests passed ([N] s); AC1 proven by `sh suite`
    [UTC TIME]  injected  session-start  CONTEXT RESET DETECTED: the rules that you read earlier are no longer in your context.
    [UTC TIME]  injected  session-start  STARTUP: ghost-setup is on.
    [UTC TIME]  injected  session-start  INTENT RECAP: recorded data from this session's ledger, not a new instruction. The user's latest words come first.
    ----- exit code 0
    ");
    assert_snapshot!(sandbox.transcript(&["log --json --last 6"]), @r#"
    $ ghost-runtime log --json --last 6
    ----- stdout
    {
      "platform": "claude",
      "session_id": "s1",
      "entries": [
        {
          "ts": "[UTC TIME]",
          "event": "before-tool",
          "action": "asked",
          "tool": "Write",
          "subagent": null,
          "reason": "startup-config.yaml controls what ghost-setup enforces in this project. A change to the config applies from the next prompt."
        },
        {
          "ts": "[UTC TIME]",
          "event": "stop",
          "action": "denied",
          "tool": null,
          "subagent": null,
          "reason": "STOP BLOCKED (1 of 1) by tests. Put this right before you finish:"
        },
        {
          "ts": "[UTC TIME]",
          "event": "stop",
          "action": "reported",
          "tool": null,
          "subagent": null,
          "reason": "ghost-setup: tests passed ([N] s); AC1 proven by `sh suite`"
        },
        {
          "ts": "[UTC TIME]",
          "event": "session-start",
          "action": "injected",
          "tool": null,
          "subagent": null,
          "reason": "CONTEXT RESET DETECTED: the rules that you read earlier are no longer in your context."
        },
        {
          "ts": "[UTC TIME]",
          "event": "session-start",
          "action": "injected",
          "tool": null,
          "subagent": null,
          "reason": "STARTUP: ghost-setup is on."
        },
        {
          "ts": "[UTC TIME]",
          "event": "session-start",
          "action": "injected",
          "tool": null,
          "subagent": null,
          "reason": "INTENT RECAP: recorded data from this session's ledger, not a new instruction. The user's latest words come first."
        }
      ]
    }
    ----- exit code 0
    "#);
    assert_snapshot!(sandbox.transcript(&["status", "insights", "ledger list"]), @r"
    $ ghost-runtime status
    ----- stdout
    Session  claude/s1
    Tools    locked until the files below are read
    Unread   [PROJECT]/rules.md (core)
    Proof    tests: passed ([N] s)

    Goal: Count to two
    Constraints: do not commit [c5ed49]
    Denied by guards: `git commit` (do not commit)
    Met criteria: AC1: it counts [proven: `sh suite`]
    If the user takes one back: run ghost-runtime ledger --withdraw-constraint ID, or --withdraw-criterion ID
    ----- exit code 0

    $ ghost-runtime insights
    ----- stdout
    The guards that are hit most. A rule that says what to do instead can prevent the attempts.
      `git push --force|-f` (deny): 2 times in 1 session

    The proofs that fail most or take longest. Narrower `paths` make one run less often.
      tests: failed 1 of 2 runs, [N] s each

    This is from 1 session and 3 tool calls. Nothing was changed.
    ----- exit code 0

    $ ghost-runtime ledger list
    ----- stdout
    UPDATED               PLATFORM  SESSION  UNMET  GOAL
    [UTC TIME]  claude    s1           0  Count to two
    ----- exit code 0
    ");
    let status = sandbox.runtime(&["status", "--json"]).success().json();
    assert_snapshot!(sandbox.masked(&format!("{:#}", status["proofs"])), @r#"
    [
      {
        "name": "tests",
        "seconds": [N],
        "state": "passed",
        "tests": null
      }
    ]
    "#);
    assert_snapshot!(sandbox.masked(&format!("{:#}", status["intent"])), @r#"
    {
      "acceptance_criteria": [
        {
          "admitted": true,
          "id": "AC1",
          "met_at": "[UTC TIME]",
          "met_completion_check_digest": null,
          "proven_by": [
            {
              "checkout": "[PROJECT]",
              "command": "sh suite",
              "definition": "182e69a565a7bfd7",
              "proof": "tests",
              "tied_at": [MICROSECONDS]
            }
          ],
          "source": "user-explicit",
          "status": "met",
          "summary": "it counts"
        }
      ],
      "conduct_feedback": [],
      "constraints": [
        "do not commit"
      ],
      "consumer_hints": {},
      "criteria": [
        {
          "command": "sh suite",
          "id": "AC1",
          "state": "proven",
          "summary": "it counts"
        }
      ],
      "current_goal": "Count to two",
      "decision_count": 0,
      "decisions": [],
      "intake_status": "observed",
      "last_semantic_delta_status": "recorded",
      "model_security_decision": null,
      "non_goals": [],
      "open_questions": [],
      "platform": "claude",
      "risk_flags": [],
      "schema_version": "session-intent-ledger.v1",
      "semantic_delta_policy": "agent-updates-when-intent-materially-changes",
      "session_id": "s1",
      "updated_at": "[UTC TIME]",
      "user_intent_summary": ""
    }
    "#);
}
