//! The prefilter only saves time: with it or without it, the guards find the same.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;

use super::findings::{Findings, examine};
use super::set::GuardSet;
use crate::base::environment::Environment;
use crate::project::Project;
use crate::protocol::call::{Call, Site};
use crate::protocol::capabilities::Capabilities;
use crate::protocol::event::{Action, Added, FileEdit, ToolCall};
use crate::settings::Config;
use crate::settings::guard::{Guard, Texts};

const FILES: [&str; 5] = ["src/app.ts", "src/Gen/é.ts", ".env", "keys/a.pem", "a[1]/b"];
const CONTENT: &str = "console.info(1)\r\nlet Key = info\r\n";

const COMMAND_PATTERNS: &str = "((A=1 )?(git|npm|yarn|python|pip\\*|RM|\\*|docker)\
    ( (push|install|uninstall|\\./a/|a\\*b|compose|-f|–force|-n|--x\\|a)){0,2})";
const GLOBS: &str =
    r"!?(src|\*\*|\.env\*|keys|a\[1\]|\*\.\{pem,ts\}|~|\?rc)([/\\](\*\*|Gen|\*\.ts|é\.ts|b)){0,2}";
const REGEXES: &str =
    r"(\(\?i\))?(console\\\.|log|\\\(|key|KEY|s|é|\.\*|\(log\|warn\)|x\?|\\b){1,3}";
const TOOL_PATTERNS: &str = r"(mcp|\*|db|Drop|É|bash|m)((__|_|-|\|)?(db|drop|\*)){0,2}";

const SCRIPTS: &str = "(A=1 |sudo )?(git|npm|yarn|py|pip3|Rm|docker-compose|cat|grep -r Key|echo log >)\
    ( (push|i|rm|a|\\+a|axb|a@1|--force|-f|src|src/Gen/é\\.ts|\\.e\\*|keys|\\.|'|~/b)){0,3}";
const OLD_TEXTS: [&str; 5] = ["info", "(1)", "Key", "1)\nlet", "absent"];
const NEW_TEXTS: [&str; 6] = ["log", "warn", "", "\u{212a}ey", "\u{17f}", "É\nlog("];
const TOOLS: [&str; 6] = ["mcp__db__drop", "mcp_db_drop", "db-drop", "Drop", "É_db", "M"];

fn texts(regex: &'static str) -> impl Strategy<Value = Texts> {
    proptest::collection::vec(regex, 1..3).prop_map(Texts)
}

fn guard() -> impl Strategy<Value = Guard> {
    prop_oneof![
        texts(COMMAND_PATTERNS).prop_map(|command| Guard { command, ..Guard::default() }),
        texts(GLOBS).prop_map(|edit| Guard { edit, ..Guard::default() }),
        texts(GLOBS).prop_map(|read| Guard { read, ..Guard::default() }),
        texts(REGEXES).prop_map(|text| Guard { text, ..Guard::default() }),
        texts(TOOL_PATTERNS).prop_map(|tool| Guard { tool, ..Guard::default() }),
    ]
}

fn edit(path: &'static str, added: Added<'static>) -> ToolCall<'static> {
    ToolCall::new("Edit", Action::Edit(vec![FileEdit { path, added }]))
}

fn other_call() -> impl Strategy<Value = ToolCall<'static>> {
    let file = select(&FILES[..]);
    let old = select(&OLD_TEXTS[..]);
    let new = select(&NEW_TEXTS[..]);
    prop_oneof![
        (file.clone(), old, new.clone())
            .prop_map(|(path, old, new)| edit(path, Added::Replacement { old, new })),
        (file.clone(), new).prop_map(|(path, text)| edit(path, Added::Text(text))),
        file.prop_map(|path| ToolCall::new("Read", Action::Read { path, whole: true })),
        select(&TOOLS[..]).prop_map(|name| ToolCall::new(name, Action::Other)),
    ]
}

fn findings(
    set: &GuardSet,
    tool: &ToolCall<'_>,
    environment: &Environment,
    project: &Project,
) -> Findings {
    let site = Site { environment, project, folder: project.root.clone() };
    examine(set, &[], &Call::new(site, tool, &Capabilities::USUAL), |_, _| false)
}

#[test]
fn the_prefilter_never_changes_a_result() {
    let folder = tempfile::tempdir().unwrap();
    let project = Project::at(folder.path());
    let environment = Environment::default().with("HOME", project.path("a[1]"));
    for name in FILES {
        std::fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
        std::fs::write(project.path(name), CONTENT).unwrap();
    }

    let kinds_met = RefCell::new(BTreeSet::new());
    proptest!(ProptestConfig { cases: 150, ..crate::seeded() }, |(
        guards in proptest::collection::vec(guard(), 20),
        scripts in proptest::collection::vec(SCRIPTS, 10),
        others in proptest::collection::vec(other_call(), 6),
    )| {
        let filtered = GuardSet::of(&Config { guards, ..Config::default() });
        let unfiltered = filtered.without_needs();
        let shell_calls = scripts.iter().map(|script| ToolCall::new("Bash", Action::Shell(script)));
        for tool in others.iter().cloned().chain(shell_calls) {
            let found = findings(&filtered, &tool, &environment, &project);
            prop_assert_eq!(&found, &findings(&unfiltered, &tool, &environment, &project), "{:?}", tool);
            kinds_met.borrow_mut().extend(found.hits.iter().map(|hit| hit.guard.kind()));
        }
    });
    assert_eq!(kinds_met.take(), BTreeSet::from(["command", "edit", "read", "text", "tool"]));
}
