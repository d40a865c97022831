//! What guards cost a tool call, and how they compare with cc-safety-net on the labelled commands.

use std::path::Path;

use ghost_runtime::base::environment::Environment;
use serde_json::{Value, json};

use crate::project::Project;
use crate::timing::{Case, interleaved};
use crate::{RULES, RUNS, Result, STORES, edit_call, report};

const GUARDS: usize = 200;
const LABELLED: &str = include_str!("../../tests/fixtures/guard-commands.json");
/// The variable that names the `cc-safety-net.js` of an install from npm.
const OTHER_TOOL: &str = "CC_SAFETY_NET";

pub fn shell(command: &str) -> Value {
    json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}})
}

pub fn measure(setup: &Path) -> Result<()> {
    for store in STORES {
        println!("\n## {store}, level 4, {RULES} tier 2 rules; with no guards, and with {GUARDS}");
        let bare = Project::new(setup, store, RULES)?;
        let guarded = Project::new(setup, store, RULES)?;
        guarded.set_guards(store, &mixed())?;
        let mut cases = Vec::new();
        for (project, count) in [(&bare, 0), (&guarded, GUARDS)] {
            project.open_gate("main")?;
            for (label, call) in calls(project) {
                cases.push(project.case(
                    &format!("{label}, {count} guards"),
                    "before-tool",
                    move |_| call.clone(),
                ));
            }
        }
        if !guarded.hook("before-tool", shell("git verb0 -f"))?.contains("GUARD:") {
            return Err("the guards are not in force".into());
        }
        report(&interleaved(&cases, RUNS)?);
    }
    labelled_commands(setup)
}

pub fn calls(project: &Project) -> [(&'static str, Value); 3] {
    let text = "    let total = items.iter().map(|item| item.price).sum::<u64>();\n".repeat(76);
    [
        ("plain command", shell("cargo test --workspace")),
        ("script", shell("cd src && git add -A && git commit -m \"Fix it\" 2>&1 | tail -3; make")),
        ("5 KB edit", edit_call(project, &text)),
    ]
}

pub fn mixed() -> Value {
    (0..GUARDS).map(mixed_guard).collect()
}

/// Half of them guard commands, of the programs that the timed calls use too.
fn mixed_guard(number: usize) -> Value {
    let mut guard = match number % 10 {
        0..=4 => {
            let program = ["git", "cargo", "npm", "docker", "make"][number % 5];
            json!({"command": format!("{program} verb{number} --force|-f")})
        }
        5 | 6 => json!({"edit": [format!("src/generated{number}/**"), format!("*.lock{number}")]}),
        7 => json!({"read": format!(".secret{number}*")}),
        8 => json!({"text": format!(r"\bdebug{number}\s*\("), "paths": "src/**"}),
        _ => json!({"tool": format!("mcp__server{number}__drop*")}),
    };
    guard["reason"] = "This project has agreed on another way to do that.".into();
    guard
}

fn labelled_commands(setup: &Path) -> Result<()> {
    println!("\n## the labelled commands, with their four guards");
    let labelled: Value = serde_json::from_str(LABELLED)?;
    let commands = labelled["commands"].as_array().ok_or("there are no commands")?;
    let patterns = labelled["guards"].as_object().ok_or("there are no guards")?.values();
    let project = Project::new(setup, "yaml", 0)?;
    project.set_guards("yaml", &patterns.map(|pattern| json!({ "command": pattern })).collect())?;
    project.open_gate("main")?;

    let mut cases = vec![labelled_case("ghost-runtime", &project, commands)];
    if let Some(script) = Environment::of_process().get(OTHER_TOOL) {
        write_other_tools_rules(&project)?;
        let mut case = labelled_case("cc-safety-net", &project, commands);
        case.script = format!("node {} hook --coding-cli", shlex::try_quote(script)?);
        cases.push(case);
    }

    for case in &cases {
        print_mistakes(case, commands)?;
    }
    report(&interleaved(&cases, 2 * commands.len())?);
    Ok(())
}

/// Each run asks about the next of `commands`.
fn labelled_case<'a>(label: &str, project: &'a Project, commands: &'a [Value]) -> Case<'a> {
    project.case(label, "before-tool", |run| {
        let command = &commands[run % commands.len()]["command"];
        shell(command.as_str().expect("each labelled command has a text"))
    })
}

fn print_mistakes(case: &Case<'_>, commands: &[Value]) -> Result<()> {
    let mut misses = 0;
    let mut false_alarms = 0;
    for (run, command) in commands.iter().enumerate() {
        let is_denied = case.run(run)?.stdout.contains("\"deny\"");
        let is_harmless = command["breaks"].is_null();
        if is_denied && is_harmless {
            false_alarms += 1;
        } else if !is_denied && !is_harmless {
            misses += 1;
        }
    }
    println!("{:34} {misses} misses, {false_alarms} false alarms", case.label);
    Ok(())
}

/// Of the forms that its manual offers, this one makes the fewest mistakes on these commands.
fn write_other_tools_rules(project: &Project) -> Result<()> {
    let blocked: [(&str, &str, &[&str]); 5] = [
        ("git", "push", &["--force", "-f"]),
        ("npm", "install", &["install"]),
        ("npm", "i", &["i"]),
        ("git", "commit", &["--no-verify", "-n"]),
        ("git", "reset", &["--hard"]),
    ];
    let mut rules = Vec::new();
    for (number, (command, verb, words)) in blocked.into_iter().enumerate() {
        rules.push(json!({
            "name": format!("rule-{number}"),
            "command": command,
            "subcommand": verb,
            "block_args": words,
            "reason": "No.",
        }));
    }

    let folder = project.root.join(".cc-safety-net/rules");
    std::fs::create_dir_all(folder.join("project-rules"))?;
    let index = json!({"version": 1, "rules": ["project-rules"], "transparent_wrappers": ["timeout", "nohup", "time"]});
    let book = json!({
        "rulebook_version": 1, "name": "project-rules", "version": "1.0.0", "allowed_commands": ["git", "npm"],
        "rules": rules,
    });
    std::fs::write(folder.join("rule.json"), index.to_string())?;
    std::fs::write(folder.join("project-rules/rulebook.json"), book.to_string())?;
    Ok(())
}
