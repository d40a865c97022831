use std::collections::HashSet;
use std::fs;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::base::environment::Environment;
use crate::project::Project;
use crate::project::rule_files::body;
use crate::project::rule_files::front_matter::FrontMatter;
use crate::project::rule_files::scope::{Applies, Format, PLACES, Place};
use crate::project::rule_files::search::Tree;
use crate::rules::imports::{self, Imports};

fn samples() -> Value {
    serde_json::from_str(include_str!("../../../../tests/fixtures/rule-samples.json")).unwrap()
}

fn imported(files: &[(&str, &str)], entries: &[&str]) -> Imports {
    let folder = tempfile::tempdir().unwrap();
    let project = Project::at(&folder.path().join("project"));
    for (name, text) in files {
        fs::create_dir_all(project.path(name).parent().unwrap()).unwrap();
        fs::write(project.path(name), text).unwrap();
    }
    let entries: Vec<_> = entries.iter().map(|&entry| entry.to_owned()).collect();
    Imports::read(&Tree::new(&Environment::default(), &project), &entries)
}

fn names(imports: Imports) -> String {
    let rules = imports::distinct(imports.rules, &HashSet::new());
    let names: Vec<_> = rules.into_iter().map(|rule| rule.name).collect();
    names.join(" ")
}

fn applies(name: &str, front_matter: &str) -> Result<Applies, String> {
    Place::of(name).applies(&FrontMatter::split(&format!("---\n{front_matter}\n---\nText")).0)
}

fn as_labelled(sample: &Value) -> Applies {
    match sample["applies"].as_str().unwrap() {
        "always" => Applies::Always,
        "globs" => Applies::ToPaths(serde_json::from_value(sample["globs"].clone()).unwrap()),
        _ => Applies::OnRequest,
    }
}

#[test]
fn each_sample_file_applies_as_labelled() {
    let samples = samples();
    let samples = samples["files"].as_object().unwrap();
    let files: Vec<_> = samples
        .iter()
        .map(|(name, sample)| (name.as_str(), sample["text"].as_str().unwrap()))
        .collect();
    let mut entries: Vec<_> = PLACES
        .iter()
        .map(|(place, ..)| *place)
        .filter(|place| samples.keys().any(|name| name.starts_with(place)))
        .collect();
    entries.extend(["CLAUDE.md", "**/AGENTS.md"]);

    let imports = imported(&files, &entries);
    assert_eq!(imports.problems, []);
    assert_eq!(imports.rules.len(), samples.len());
    for rule in imports.rules {
        assert_eq!(rule.applies, as_labelled(&samples[&rule.name]), "{}", rule.name);
    }
}

#[test]
fn each_further_shape_applies_as_labelled() {
    for shape in samples()["more_shapes"].as_array().unwrap() {
        let text = shape["front_matter"]
            .as_str()
            .map_or("Text".into(), |front_matter| format!("---\n{front_matter}\n---\nText"));
        let name = format!("{}/a.md", shape["folder"].as_str().unwrap());
        assert_eq!(
            Place::of(&name).applies(&FrontMatter::split(&text).0),
            Ok(as_labelled(shape)),
            "{shape}"
        );
    }
}

#[test]
fn a_packages_rules_stay_within_that_package() {
    for (name, front_matter, globs) in [
        ("web/.cursor/rules/a.mdc", "alwaysApply: true", json!(["web/**"])),
        (
            "web/.cursor/rules/a.mdc",
            "globs: *.ts, src/*, web/b/*, !gen/*",
            json!(["web/**/*.ts", "web/src/*", "web/b/*", "!web/gen/*"]),
        ),
        ("web/.claude/CLAUDE.md", "", json!(["web/**"])),
        ("app/[id]/AGENTS.md", "paths: other", json!(["app/\\[id]/**"])),
        ("docs/rules/a.md", "applyTo: src/**", json!(["src/**"])),
    ] {
        assert_eq!(
            applies(name, front_matter),
            Ok(Applies::ToPaths(serde_json::from_value(globs).unwrap()))
        );
    }
}

#[test]
fn an_unusual_file_still_applies_where_it_says() {
    for text in [
        "---\n  description: A\n  globs:\n    - '*.py'\n---\nText",
        "<!-- licence -->\n---\nglobs: .py\n---\nText",
        "---\rglobs: *.py\r---\rText",
        "---\ndescription: Text\nglobs: *.py\n---\n",
        "---\nglobs: *.py\n---\n@docs/a.md",
    ] {
        let imports =
            imported(&[(".cursor/rules/a.mdc", text), ("docs/a.md", "Text")], &[".cursor"]);
        let [rule] = imports::distinct(imports.rules, &HashSet::new()).try_into().unwrap();
        assert_eq!((&*rule.body, rule.applies), ("Text", Applies::ToPaths(vec!["*.py".into()])));
    }
    let for_reviews = applies(".github/instructions/a.md", "excludeAgent: coding-agent");
    assert_eq!(for_reviews, Ok(Applies::OnRequest));
    assert_eq!(Place::of_link(".claude/rules/a.mdc", ".cursor/rules/a.mdc").format, Format::Cursor);
}

#[test]
fn an_import_of_long_data_or_of_an_excepted_file_is_not_followed() {
    let files = [
        ("AGENTS.md", "See @a.json @lock.json @old.md"),
        ("a.json", "A"),
        ("lock.json", &"x".repeat(40_000)),
        ("old.md", "O"),
    ];
    let imports = imported(&files, &["AGENTS.md", "!old.md"]);
    assert!(imports.passed_over[0].to_string().contains("lock.json"));
    assert_eq!(names(imports), "AGENTS.md a.json");
}

#[test]
fn what_cannot_be_understood_is_named_and_stays_on_request() {
    for (text, cause) in [
        ("---\nglobs: *.py\nText", "no closing `---`"),
        ("---\nalwaysApply: mostly\n---\nText", "`mostly`"),
        ("---\ntrigger: sometimes\n---\nText", "`sometimes`"),
        ("---\ninclusion: fileMatch\n---\nText", "names none"),
        ("---\nglobs: src/[a\n---\nText", "`src/[a` is not valid"),
        ("---\nglobs: src/!(a)\n---\nText", "is not understood"),
    ] {
        let imports = imported(&[(".windsurf/rules/odd.md", text)], &[".windsurf/rules"]);
        let said = imports.problems[0].to_string();
        assert!(said.contains("odd.md") && said.contains(cause), "{said}");
        assert_eq!(imports.rules[0].applies, Applies::OnRequest);
    }
}

#[test]
fn what_is_no_rule_is_left_out_and_named() {
    let files = [
        ("r/a.md", "A"),
        ("r/b.md", "\0"),
        ("r/c.png", "C"),
        ("r/.keep", "K"),
        ("r/f.json", "F"),
        ("r/d.md", "D"),
        ("r/target/e.md", "E"),
        ("../out.md", "O"),
    ];
    let imports =
        imported(&files, &["r", "!d.md", "gone", "../out.md", "none/**", "[", "r/f.json"]);
    let said: Vec<_> =
        imports.problems.iter().chain(&imports.passed_over).map(ToString::to_string).collect();
    let wanted = [
        "b.md: this is not imported",
        "`gone`, which is missing",
        "leads out of",
        "`[` is not valid",
        "c.png",
    ];
    assert_eq!(said.len(), wanted.len(), "{said:#?}");
    for (message, part) in said.iter().zip(wanted) {
        assert!(message.contains(part), "{said:#?}");
    }
    assert_eq!(names(imports), "r/a.md r/target/e.md r/f.json");
}

#[test]
fn imports_are_followed_within_the_project_and_each_text_is_kept_once() {
    let ours = format!("{}\nOurs\n{}\n", body::BLOCK_BEGIN, body::BLOCK_END);
    let files = [
        ("CLAUDE.md", &*format!("@AGENTS.md\n\n{ours}")),
        ("AGENTS.md", "Team @docs/a.md @../secret.md @.env"),
        ("GEMINI.md", &ours),
        ("docs/a.md", "A @b.md"),
        ("docs/b.md", "B @../AGENTS.md"),
        (".env", "KEY=1"),
        ("../secret.md", "Secret"),
        ("copy/AGENTS.md", "---\nx: y\n---\r\nA @b.md  \r\n"),
    ];
    assert_eq!(
        names(imported(&files, &["CLAUDE.md", "GEMINI.md", "**/AGENTS.md"])),
        "AGENTS.md docs/a.md docs/b.md"
    );
}

#[test]
fn one_text_in_two_folders_applies_to_both() {
    let imports = imported(
        &[("a/AGENTS.md", "Same"), ("a/CLAUDE.md", "Same"), ("b/AGENTS.md", "Same")],
        &["**/*.md"],
    );
    let [rule] = imports::distinct(imports.rules, &HashSet::new()).try_into().unwrap();
    assert_eq!(rule.applies, Applies::ToPaths(vec!["a/**".into(), "b/**".into()]));
}

#[test]
fn no_text_crashes_the_readers() {
    let pieces = prop::sample::select(vec![
        "---\n",
        "globs:",
        " [",
        "]",
        "é",
        "\"",
        "- ",
        "\n",
        "\r\n",
        "#",
        "{",
        ",",
        "`",
        "@",
        body::BLOCK_BEGIN,
        body::BLOCK_END,
    ]);
    proptest!(crate::seeded(), |(parts in prop::collection::vec(pieces, 0..20))| {
        let text = parts.concat();
        let (front_matter, rest) = FrontMatter::split(&text);
        let _ = Place::of("é/.cursor/rules/a.mdc").applies(&front_matter);
        prop_assert!(text.ends_with(rest) && body::of(&text).len() <= text.len());
    });
}

#[test]
fn a_generators_comments_make_no_second_rule() {
    let team = "Use pnpm.\nNever push.\n";
    for (copy, wanted) in [
        (format!("<!-- Generated by a tool -->\n\n<!-- Source: a.md -->\n{team}"), "AGENTS.md"),
        (format!("<!--\r\nDO NOT EDIT\r\n\r\nRun make.\r\n-->\r\n{team}"), "AGENTS.md"),
        (format!("# CLAUDE.md\n<!-- rules:begin -->\n{team}[//]: # (synced)\n"), "AGENTS.md"),
        (format!("{team}<!-- Never use npm -->\n"), "AGENTS.md CLAUDE.md"),
        (format!("{team}<!-- Generated --> Never use npm\n"), "AGENTS.md CLAUDE.md"),
        (format!("<!-- Generated\n{team}"), "AGENTS.md CLAUDE.md"),
    ] {
        let imports = imported(&[("AGENTS.md", team), ("CLAUDE.md", &copy)], &["*.md"]);
        assert_eq!(names(imports), wanted, "{copy}");
    }
    let example = "```\n<!-- Generated -->\n```";
    assert_eq!(body::of(example), example);
}

#[test]
fn a_rule_folder_holds_what_its_client_takes_from_it() {
    let files = [
        (".github/instructions/README.md", "A"),
        (".github/instructions/notes.md", "B"),
        (".github/instructions/named.md", "C"),
        (".github/instructions/web/a.instructions.md", "D"),
        (".cursor/rules/readme.md", "E"),
        (".claude/rules/README.md", "F"),
    ];
    let imports = imported(&files, &[".github", ".cursor", ".claude", files[2].0]);
    let [passed_over] = imports.passed_over.clone().try_into().unwrap();
    assert!(passed_over.to_string().contains("notes.md"));
    assert_eq!(names(imports), [files[3].0, files[5].0, files[2].0].join(" "));
}
