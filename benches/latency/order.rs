//! Lists the functions that the frequent hooks run, for `build.rs` to link side by side.

use std::collections::BTreeSet;
use std::path::Path;

use regex_lite::Regex;

use crate::project::Project;
use crate::timing::Case;
use crate::{RULES, Result, guards, prompt, read_call};

const LIST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/hook-functions.txt");
const TRACER: &str = "valgrind -q --tool=callgrind --demangle=no --compress-strings=no \
                      --callgrind-out-file=../calls";

pub fn write_list(setup: &Path) -> Result<()> {
    let project = Project::new(setup, "yaml", RULES)?;
    project.set_guards("yaml", &guards::mixed())?;
    project.open_gate("main")?;
    let mut cases = Vec::new();
    for call in guards::calls(&project).map(|it| it.1).into_iter().chain([read_call(&project)]) {
        for event in ["before-tool", "after-tool"] {
            let call = call.clone();
            cases.push(project.case("", event, move |_| call.clone()));
        }
    }
    cases.push(prompt("", &project, "main"));
    // The hashes in a name change with every build, and Callgrind numbers the levels of a recursion.
    let changing = Regex::new(r"17h[0-9a-f]{16}E.*|Cs[0-9A-Za-z]{8,12}_|'.*")?;
    let mut names = BTreeSet::new();
    for case in cases {
        // The first run of its kind does more than the later ones.
        case.run(0)?;
        Case { script: format!("{TRACER} {}", case.script), ..case }.run(1)?;
        let calls = std::fs::read_to_string(project.root.join("../calls"))?;
        let called = calls.lines().filter_map(|line| line.strip_prefix("fn="));
        let of_rust = called.filter(|name| name.starts_with("_ZN") || name.starts_with("_R"));
        names.extend(of_rust.map(|name| changing.replace_all(name, "*").into_owned() + "\n"));
    }
    if names.is_empty() {
        return Err("the build has no symbols; set CARGO_PROFILE_RELEASE_STRIP=false".into());
    }
    Ok(std::fs::write(LIST, String::from_iter(names))?)
}
