//! The files that an install starts from.

use ghost_runtime::base::text::code_span;
use include_dir::{Dir, DirEntry, include_dir};

static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

pub const CONFIG: &str = include_str!("../templates/startup-config.yaml");
pub const DATABASE_CONFIG: &str = include_str!("../templates/startup-config.sqlite.yaml");
pub const INSTRUCTIONS_BLOCK: &str = include_str!("../templates/instructions/block.md");
pub const ADVICE: &str = include_str!("../templates/instructions/advice.md");

/// The instructions, and then how a user who lacks the runtime gets it, if the team has said so.
pub fn instructions(template: &str, get_with: Option<&str>) -> String {
    let advice = |command| {
        format!(
            "\nIf that runtime is missing, tell the user to run {}, and then `ghost-setup init`.\nDo not install it yourself.\n",
            code_span(command)
        )
    };
    template.to_owned() + &get_with.map(advice).unwrap_or_default()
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
                    found.extend(file.path().to_str().zip(file.contents_utf8()))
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
        match line.strip_prefix("{{#").and_then(|rest| rest.strip_suffix("}}")) {
            Some(name) => is_on = sections.contains(&(name, true)),
            None if line.starts_with("{{/") => is_on = true,
            None if is_on => text.extend([line, "\n"]),
            None => {}
        }
    }
    values.iter().fold(text, |text, (name, value)| text.replace(&format!("{{{{{name}}}}}"), value))
}
