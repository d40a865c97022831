//! Lists the functions that the frequent hooks run, for `build.rs` to link side by side.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use regex_lite::Regex;

use crate::project::Project;
use crate::timing::{Case, time};
use crate::{RULES, Result, guards, prompt, read_call};

const LIST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/hook-functions.txt");
const TRACER: &str = "valgrind -q --tool=callgrind --demangle=no --compress-strings=no \
                      --callgrind-out-file=../calls";
/// Valgrind hides the newest instructions, so it never sees the C library use these.
const FOR_NEWER_PROCESSORS: [&str; 2] = ["*-evex*.o", "mem*-avx512-unaligned-erms.o"];

/// The object that defines each function of the C library, which is linked by whole objects.
fn objects_of_libc(project: &Project) -> Result<HashMap<String, String>> {
    let listed = time(project.shell("nm -A --defined-only \"$(cc -print-file-name=libc.a)\""), "")?;
    let line = Regex::new(r"(?m):([^:]+\.o):\w+ [TtWi] (\w+)$")?;
    Ok(line
        .captures_iter(&listed.stdout)
        .map(|it| it.extract().1)
        .map(|[object, name]| (name.to_owned(), object.to_owned()))
        .collect())
}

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
    let changing = Regex::new(r"17h[0-9a-f]{16}E.*|Cs[0-9A-Za-z]{8,12}_|'.*|\.\d+$")?;
    let (objects, mut names) = (objects_of_libc(&project)?, BTreeSet::new());
    for case in cases {
        // The first run of its kind does more than the later ones.
        case.run(0)?;
        Case { script: format!("{TRACER} {}", case.script), ..case }.run(1)?;
        let calls = std::fs::read_to_string(project.root.join("../calls"))?;
        for name in calls.lines().filter_map(|line| line.strip_prefix("fn=")) {
            if name.starts_with("_ZN") || name.starts_with("_R") || name == "main" {
                names.insert(changing.replace_all(name, "*").into_owned());
            }
            names.extend(objects.get(name).cloned());
        }
    }
    if names.is_empty() {
        return Err("the build has no symbols; set CARGO_PROFILE_RELEASE_STRIP=false".into());
    }
    names.extend(FOR_NEWER_PROCESSORS.map(str::to_owned));
    Ok(std::fs::write(LIST, Vec::from_iter(names).join("\n") + "\n")?)
}
