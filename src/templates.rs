//! The files that an install starts from.

use ghost_runtime::base::text::code_span;
use ghost_runtime::project::TEMPLATES;
use include_dir::DirEntry;

/// Where the JSON Schema goes, in a project whose config names it.
pub const SCHEMA_FILE: &str = ".agent/startup-config.schema.json";
pub const CONFIG: &str = include_str!("../templates/startup-config.yaml");
pub const DATABASE_CONFIG: &str = include_str!("../templates/startup-config.sqlite.yaml");
pub const INSTRUCTIONS_BLOCK: &str = include_str!("../templates/instructions/block.md");
pub const ADVICE: &str = include_str!("../templates/instructions/advice.md");

/// The instructions, and then how a user who lacks the runtime gets it, if the team has said so.
pub fn instructions(template: &str, get_with: Option<&str>) -> String {
    let Some(command) = get_with else { return template.to_owned() };
    // Formatters want an empty line before the marker that ends a block.
    let (text, ending) = template.split_at(template.trim_end().len());
    format!(
        "{text}\n\nIf that runtime is missing, tell the user to run {}, and then `ghost-setup init`.\nDo not install it yourself.{ending}",
        code_span(command)
    )
}

pub fn text(name: &str) -> Option<&'static str> {
    TEMPLATES.get_file(name)?.contents_utf8()
}

/// The name and text of every file at or below `folder`, in order.
pub fn under(folder: &str) -> Vec<(&'static str, &'static str)> {
    let mut pending: Vec<_> = TEMPLATES.get_dir(folder).into_iter().collect();
    let mut found = Vec::new();
    while let Some(folder) = pending.pop() {
        for entry in folder.entries() {
            match entry {
                DirEntry::Dir(inner) => pending.push(inner),
                DirEntry::File(file) => {
                    if let Some(name) = file.path().to_str()
                        && let Some(text) = file.contents_utf8()
                    {
                        found.push((name, text));
                    }
                }
            }
        }
    }
    found.sort_unstable();
    found
}

/// Replaces each `{{name}}` with its value. The lines between `{{#name}}` and `{{/name}}` are kept
/// only if `sections` turns that name on.
pub fn fill(template: &str, values: &[(&str, String)], sections: &[(&str, bool)]) -> String {
    let mut text = String::new();
    let mut is_on = true;
    for line in template.lines() {
        if let Some(name) = line.strip_prefix("{{#").and_then(|rest| rest.strip_suffix("}}")) {
            is_on = sections.contains(&(name, true));
        } else if line.starts_with("{{/") {
            is_on = true;
        } else if is_on {
            text.push_str(line);
            text.push('\n');
        }
    }

    for (name, value) in values {
        text = text.replace(&format!("{{{{{name}}}}}"), value);
    }
    text
}
