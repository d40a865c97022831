//! Keeps `docs/settings.md` equal to what the JSON Schema says.

use ghost_runtime::settings::schema;
use serde_json::Value;

use super::{cell, require_current};

const OPENING: &str = "# Settings\n\nThis page is made from the JSON Schema. It lists the keys of the \
    [config](configuration.md), with `[]` for an entry of a list.\n";

/// The schemas of which a value may fit any one, including `schema` itself.
fn forms(schema: &Value) -> Vec<&Value> {
    let mut found = vec![schema];
    for key in ["anyOf", "oneOf"] {
        if let Some(choices) = schema[key].as_array() {
            found.extend(choices.iter().flat_map(forms));
        }
    }
    found
}

fn description(schema: &Value) -> String {
    schema["description"].as_str().unwrap_or("").replace('\n', " ")
}

/// The description of a setting, and then that of each value that it can have.
fn meaning(schema: &Value) -> String {
    let mut text = description(schema);
    for form in forms(schema) {
        if let Some(value) = form["const"].as_str() {
            text += &format!(" `{value}`: {}", description(form));
        }
    }
    text
}

/// An empty list or text is not worth showing.
fn default(schema: &Value) -> String {
    match schema.get("default").map(Value::to_string).as_deref() {
        None | Some("[]" | "\"\"") => String::new(),
        Some(value) => format!("`{value}`"),
    }
}

/// A row for each key below `name`.
fn rows(name: &str, schema: &Value) -> String {
    let mut text = String::new();
    for form in forms(schema) {
        if let Some(properties) = form["properties"].as_object() {
            for (key, inner) in properties {
                let key = format!("{name}.{key}");
                text += &format!("| `{key}` | {} | {} |\n", default(inner), cell(&meaning(inner)));
                text += &rows(&key, inner);
            }
        }
        if let Some(item) = form.get("items") {
            text += &rows(&format!("{name}[]"), item);
        }
        if let Some(entry) = form.get("additionalProperties") {
            text += &rows(&format!("{name}.NAME"), entry);
        }
    }
    text
}

#[test]
fn the_settings_reference_is_current() {
    let schema: Value = schema::json_schema().parse().unwrap();
    let mut page = OPENING.to_owned();
    for (key, section) in schema["properties"].as_object().unwrap() {
        page += &format!("\n## `{key}`\n\n{}\n", meaning(section));
        let rows = rows(key, section);
        if !rows.is_empty() {
            page += &format!("\n| Key | Default | Meaning |\n|---|---|---|\n{rows}");
        }
    }
    require_current("settings.md", &page);
}
