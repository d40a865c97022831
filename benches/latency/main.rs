//! Times the stored commands against the cost of starting a shell; see `docs/performance.md`.
//!
//! Usage: `cargo bench --bench latency -- [hooks] [guards] [scripts] [imports] [plugins] [review] [branch] [stops]
//! [copies] [undo] [undo-huge] [alarms] [PATH_TO_GHOST_SETUP]`. It needs `sh`, `git` and GNU `time`, for the plugins
//! the clients that `.ci/real-clients` installs in `AGENT_CLIENTS`,
//! and for the alarms a file of commands. `undo-huge` runs only when it is named.

mod alarms;
mod branch;
mod copies;
mod guards;
mod imports;
mod plugins;
mod project;
mod review;
mod scripts;
mod stops;
mod timing;
mod undo;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use project::Project;
use timing::{Case, Timing, interleaved};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const PARTS: [&str; 11] = [
    "hooks", "guards", "scripts", "imports", "plugins", "review", "branch", "stops", "copies",
    "undo", "alarms",
];
/// It writes half a million files.
const HUGE_PART: &str = "undo-huge";
const STORES: [&str; 2] = ["yaml", "sqlite"];
const RULES: usize = 200;
const RUNS: usize = 500;
const FEW_RUNS: usize = 40;
const MANY: usize = 10_000;

fn main() -> Result<()> {
    let arguments = std::env::args_os().skip(1).filter(|argument| argument != "--bench");
    let mut chosen = Vec::new();
    let mut paths = Vec::new();
    for argument in arguments {
        match PARTS.into_iter().chain([HUGE_PART]).find(|part| argument == *part) {
            Some(part) => chosen.push(part),
            None => paths.push(PathBuf::from(argument)),
        }
    }
    if chosen.is_empty() {
        chosen = PARTS.to_vec();
    }
    let setup = match paths.first() {
        Some(path) => std::path::absolute(path)?,
        None => std::path::absolute(env!("CARGO_BIN_EXE_ghost-setup"))?,
    };

    if chosen.contains(&"hooks") {
        measure_hooks(&setup)?;
    }
    if chosen.contains(&"guards") {
        guards::measure(&setup)?;
    }
    if chosen.contains(&"scripts") {
        scripts::growth(&setup)?;
        scripts::fuzz()?;
    }
    if chosen.contains(&"imports") {
        imports::measure(&setup)?;
    }
    if chosen.contains(&"plugins") {
        plugins::measure(&setup)?;
    }
    if chosen.contains(&"review") {
        review::measure(&setup)?;
    }
    if chosen.contains(&"branch") {
        branch::measure(&setup)?;
    }
    if chosen.contains(&"stops") {
        stops::measure(&setup)?;
    }
    if chosen.contains(&"copies") {
        copies::measure(&setup)?;
    }
    if chosen.contains(&"undo") {
        undo::measure(&setup)?;
    }
    if chosen.contains(&HUGE_PART) {
        undo::growth_of_repository(&setup)?;
    }
    if chosen.contains(&"alarms") {
        alarms::measure(&setup)?;
    }
    Ok(())
}

fn measure_hooks(setup: &Path) -> Result<()> {
    for store in STORES {
        println!("\n## {store}, level 4, {RULES} tier 2 rules");
        let project = Project::new(setup, store, RULES)?;
        everyday(&project, store)?;
        growth_of_history(&project, &Project::new(setup, store, RULES)?)?;
        growth_of_input(&project, &Project::new(setup, store, 10 * RULES)?)?;
    }
    Ok(())
}

fn shell_call() -> Value {
    json!({"tool_name": "Bash", "tool_input": {"command": "cargo test --workspace", "description": "Run the tests"},
           "tool_response": {"stdout": "test result: ok"}})
}

fn read_call(project: &Project) -> Value {
    json!({"tool_name": "Read", "tool_input": {"file_path": project.root.join("src/main.rs")},
           "tool_response": {"file": {"content": "fn main() {}", "startLine": 1, "numLines": 1}}})
}

fn edit_call(project: &Project, content: &str) -> Value {
    json!({"tool_name": "Write", "tool_input": {"file_path": project.root.join("src/main.rs"), "content": content},
           "tool_response": {"type": "update"}})
}

fn prompt<'a>(label: &str, project: &'a Project, session: &'static str) -> Case<'a> {
    project.case(
        label,
        "prompt",
        move |run| json!({"session_id": session, "prompt_id": run, "prompt": "Add an export."}),
    )
}

fn session_start<'a>(label: &str, project: &'a Project) -> Case<'a> {
    project.case(
        label,
        "session-start",
        |run| json!({"session_id": format!("new-{run}"), "source": "startup"}),
    )
}

fn everyday(project: &Project, store: &str) -> Result<()> {
    project.open_gate("main")?;
    let read = read_call(project);
    let edit = edit_call(project, "fn main() {}");
    let mut cases = Vec::new();
    for event in ["before-tool", "after-tool"] {
        for (tool, call) in
            [("shell", shell_call()), ("read", read.clone()), ("edit", edit.clone())]
        {
            cases.push(project.case(&format!("{event}, {tool}"), event, move |_| call.clone()));
        }
    }
    report(&interleaved(&cases, RUNS)?);
    report(&interleaved(
        &[prompt("prompt", project, "main"), session_start("session-start", project)],
        RUNS,
    )?);
    report(&interleaved(&[project.init_case(store)], RUNS / 5)?);
    Ok(())
}

fn growth_of_history(fresh: &Project, crowded: &Project) -> Result<()> {
    for (project, session) in [(fresh, "short"), (fresh, "long"), (crowded, "main")] {
        project.open_gate(session)?;
    }
    let filler = prompt("", fresh, "long");
    for run in 0..MANY {
        filler.run(RUNS * 2 + run)?;
        crowded.hook("prompt", json!({"session_id": format!("old-{run}"), "prompt": "Hello."}))?;
    }
    let cases = [
        prompt("prompt, fresh", fresh, "short"),
        prompt("prompt, after 10,000 prompts", fresh, "long"),
        prompt("prompt, among 10,000 sessions", crowded, "main"),
    ];
    report(&interleaved(&cases, RUNS)?);
    Ok(())
}

fn growth_of_input(project: &Project, large: &Project) -> Result<()> {
    large.open_gate("main")?;
    report(&interleaved(&[large_edit(project, 1), large_edit(project, 10)], FEW_RUNS)?);
    let cases = [
        large.case("before-tool, 2,000 rules", "before-tool", |_| shell_call()),
        session_start("session-start, 2,000 rules", large),
    ];
    report(&interleaved(&cases, FEW_RUNS)?);
    Ok(())
}

fn large_edit(project: &Project, megabytes: usize) -> Case<'_> {
    let call = edit_call(project, &"let x = \"1\";\n".repeat(megabytes * 1_000_000 / 16));
    let label = format!("before-tool, {megabytes} MB payload");
    project.case(&label, "before-tool", move |_| call.clone())
}

fn report<'a>(timings: impl IntoIterator<Item = &'a Timing>) {
    for Timing { label, median, floor, peak_kilobytes, median_output_bytes } in timings {
        println!(
            "{label:34} {:7.2} ms  {:6.2} x floor ({:.2} ms)  {:5.1} MB  {median_output_bytes} bytes out",
            median.as_secs_f64() * 1e3,
            median.div_duration_f64(*floor),
            floor.as_secs_f64() * 1e3,
            *peak_kilobytes as f64 / 1024.0,
        );
    }
}
