//! Keeps `docs/commands.md` equal to what `--help` says, and `docs/settings.md` to what the JSON Schema says.

use clap::{Arg, Command, CommandFactory};
use ghost_runtime::base::environment::Environment;
use serde_json::Value;

const OPENING: &str = "# Commands\n\nThis page is made from `--help`. Results go to standard output and \
    remarks to standard error. Exit codes are 0 for done, 1 for refused or failing, and 2 for bad usage.\n";

/// Every command with its full name, each before its own subcommands.
fn commands() -> Vec<(String, Command)> {
    fn collect(name: String, command: &Command, found: &mut Vec<(String, Command)>) {
        found.push((name.clone(), command.clone()));
        for inner in command.get_subcommands() {
            collect(format!("{name} {}", inner.get_name()), inner, found);
        }
    }
    let mut found = Vec::new();
    for program in [super::Cli::command(), ghost_runtime::cli::Cli::command()] {
        collect(program.get_name().to_owned(), &program, &mut found);
    }
    found
}

fn section(name: &str, command: &Command) -> String {
    let depth = "#".repeat(name.split(' ').count() + 1);
    let about = command.get_long_about().or(command.get_about()).unwrap().to_string();
    let mut text = format!("\n{depth} {name}\n\n{about}\n");
    let rows: String = command.get_arguments().map(row).collect();
    if !rows.is_empty() {
        text += &format!("\n| | |\n|---|---|\n{rows}");
    }
    let examples = examples(command).join("\n");
    format!("{text}\n```sh\n{examples}\n```\n")
}

fn row(argument: &Arg) -> String {
    let value = argument.get_value_names().map(|names| names[0].to_string());
    let value = value.filter(|_| argument.get_action().takes_values());
    let longs = argument.get_long_and_visible_aliases().unwrap_or_default();
    let mut names: Vec<_> = longs.iter().map(|long| format!("--{long}")).collect();
    names.extend(argument.get_short().map(|short| format!("-{short}")));
    let name = [names.join(", "), value.clone().unwrap_or_default()].join(" ");

    let mut help = argument.get_help().unwrap().to_string();
    let choices = argument.get_possible_values();
    if value.is_some() && !choices.is_empty() {
        let choices: Vec<_> = choices.iter().map(|choice| choice.get_name()).collect();
        help += &format!(": {}", choices.join(", "));
    }
    for default in argument.get_default_values() {
        help += &format!(" [default: {}]", default.display());
    }
    format!("| `{}` | {} |\n", name.trim(), help.replace('|', "\\|"))
}

fn examples(command: &Command) -> Vec<String> {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    help.lines().filter_map(|line| line.strip_prefix("  ")).map(str::to_owned).collect()
}

fn require_current(name: &str, page: &str) {
    let path = format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"));
    if Environment::of_process().get("UPDATE_GENERATED").is_some() {
        std::fs::write(&path, page).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page, "run `UPDATE_GENERATED=1 cargo test`");
}

#[test]
fn the_command_reference_is_current() {
    let sections: String = commands().iter().map(|(name, it)| section(name, it)).collect();
    require_current("commands.md", &format!("{OPENING}{sections}"));
}

/// The schemas of which a value may fit any one, including `schema` itself.
fn forms(schema: &Value) -> Vec<&Value> {
    let choices = ["anyOf", "oneOf"].into_iter().filter_map(|key| schema[key].as_array());
    [schema].into_iter().chain(choices.flatten().flat_map(forms)).collect()
}

fn meaning(schema: &Value) -> String {
    let described = |it: &Value| it["description"].as_str().unwrap_or_default().replace('\n', " ");
    let values = forms(schema)
        .into_iter()
        .filter_map(|it| Some(format!(" `{}`: {}", it["const"].as_str()?, described(it))));
    described(schema) + &values.collect::<String>()
}

/// A row for each key below `name`.
fn setting_rows(name: &str, schema: &Value) -> String {
    let mut rows = String::new();
    for form in forms(schema) {
        for (key, inner) in form["properties"].as_object().into_iter().flatten() {
            let key = format!("{name}.{key}");
            let default = inner.get("default").map(Value::to_string);
            let default = default.filter(|it| !["[]", "\"\""].contains(&it.as_str()));
            let default = default.map(|it| format!("`{it}`")).unwrap_or_default();
            rows += &format!("| `{key}` | {default} | {} |\n", meaning(inner).replace('|', "\\|"));
            rows += &setting_rows(&key, inner);
        }
        for (key, step) in [("items", "[]"), ("additionalProperties", ".NAME")] {
            rows.extend(form.get(key).map(|inner| setting_rows(&format!("{name}{step}"), inner)));
        }
    }
    rows
}

#[test]
fn the_settings_reference_is_current() {
    let schema: Value = ghost_runtime::settings::schema::json_schema().parse().unwrap();
    let mut page =
        "# Settings\n\nThis page is made from the JSON Schema. It lists the keys of the \
        [config](configuration.md), with `[]` for an entry of a list.\n"
            .to_owned();
    for (key, section) in schema["properties"].as_object().unwrap() {
        page += &format!("\n## `{key}`\n\n{}\n", meaning(section));
        let rows = setting_rows(key, section);
        if !rows.is_empty() {
            page += &format!("\n| Key | Default | Meaning |\n|---|---|---|\n{rows}");
        }
    }
    require_current("settings.md", &page);
}

#[test]
fn every_command_has_examples_that_parse() {
    let all = commands();
    for (name, command) in &all {
        assert_ne!(examples(command), [""; 0], "{name}");
        for example in examples(command) {
            let words = shlex::split(&example).unwrap();
            let start = words.iter().position(|word| word.starts_with("ghost-")).unwrap();
            let words: Vec<_> =
                words[start..].iter().take_while(|it| *it != "<" && *it != ">").collect();
            let (_, program) = all.iter().find(|(name, _)| name == words[0]).unwrap();
            program
                .clone()
                .try_get_matches_from(words)
                .unwrap_or_else(|it| panic!("{example}: {it}"));
        }
    }
}
