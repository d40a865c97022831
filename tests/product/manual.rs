//! Holds the README and the manual to the product: their samples load, their commands run, and their links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

use crate::support::{SETUP, Sandbox, files_under, run, write_script};

const GENERATED: [&str; 2] = ["commands.md", "settings.md"];
const MOST_WORDS: usize = 12_000;
/// Blocks that use these are tried by `.ci/run`, which has the tools.
const OTHER_TOOLS: [&str; 5] = ["cargo ", "pip ", "npm install --", "packaging/", ".ci/"];

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let files = files_under(&root.join("docs")).into_iter().chain([root.join("README.md")]);
    files
        .filter(|path| is_written_page(path))
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

fn is_written_page(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "md")
        && !GENERATED.iter().any(|name| path.ends_with(name))
}

/// The name by which a link refers to this line of heading.
fn anchor(heading: &str) -> String {
    let mut title = heading.trim_start_matches('#').trim().to_lowercase();
    title.retain(|character| character.is_alphanumeric() || " -_".contains(character));
    title.replace(' ', "-")
}

/// The language and the text of each block of code.
fn blocks(page: &str) -> Vec<(&str, String)> {
    let parts = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    parts.map(|(language, text)| (language, textwrap::dedent(text))).collect()
}

/// Each page begins in a new install. Its config samples become the config, and its commands run in order.
#[test]
fn the_samples_load_and_the_commands_succeed() {
    let mut samples = 0;
    let mut scripts = 0;
    for (path, page) in pages() {
        let sandbox = Sandbox::repository().installed(&["--platform", "claude,custom"]);
        let bin = sandbox.home.join(".local/bin");
        let consenting = format!(
            "case $1 in init|upgrade|uninstall|trust) set -- \"$@\" --yes;; esac; exec '{SETUP}' \"$@\""
        );
        write_script(&bin.join("ghost-setup"), &consenting);
        for tool in ["npm", "pytest"] {
            write_script(&bin.join(tool), "true");
        }
        sandbox.write("src/a.js", "").write("AGENTS.md", "Be brief.").commit_all();
        for (language, text) in blocks(&page) {
            if language == "yaml" && !text.contains("runs-on") {
                samples += 1;
                let parsed = ghost_runtime::settings::parse(&path, &text).unwrap();
                assert_eq!(parsed.warnings, [], "{text}");
                assert_ne!(parsed.config, Default::default(), "{text}");
                sandbox.write("startup-config.yaml", text);
            } else if language == "sh" && !OTHER_TOOLS.iter().any(|tool| text.contains(tool)) {
                scripts += 1;
                let script = format!("PATH=~/.local/bin:$PATH\n{text}");
                let ran = run(sandbox.command("sh").args(["-ec", &script]), "");
                assert_eq!(ran.code, Some(0), "{}:\n{text}{ran:#?}", path.display());
            }
        }
    }
    assert!(samples >= 5 && scripts >= 10, "{samples} samples and {scripts} scripts");
}

#[test]
fn each_command_in_a_sentence_exists_with_its_flags() {
    let sandbox = Sandbox::new();
    let spans = Regex::new("`ghost-(setup|runtime) ([^`\n]+)`").unwrap();
    for (path, page) in pages() {
        for found in spans.captures_iter(&page) {
            let words = shlex::split(&found[2]).unwrap();
            let mut command = sandbox.command(SETUP);
            if &found[1] == "runtime" {
                command.arg("runtime");
            }
            command.args(words.iter().map(|word| word.replace("SHELL", "bash")));
            let ran = run(command.arg("--help"), "");
            assert_eq!(ran.code, Some(0), "{}: {}: {}", path.display(), &found[0], ran.stderr);
        }
    }
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let links = Regex::new(r"\]\(([^)#:]*)(?:#([^)]+))?\)").unwrap();
    for (path, page) in pages() {
        for link in links.captures_iter(&page) {
            let target =
                if link[1].is_empty() { path.clone() } else { path.with_file_name(&link[1]) };
            let text = fs::read_to_string(target)
                .unwrap_or_else(|_| panic!("{}: {}", path.display(), &link[0]));
            let mut anchors = text.lines().filter(|line| line.starts_with('#')).map(anchor);
            assert!(
                link.get(2).is_none_or(|wanted| anchors.any(|name| name == wanted.as_str())),
                "{}: {}",
                path.display(),
                &link[0]
            );
        }
    }
}

#[test]
fn the_manual_stays_short() {
    let words: usize = pages().iter().map(|(_, page)| page.split_whitespace().count()).sum();
    assert!(words < MOST_WORDS, "{words} words");
}
