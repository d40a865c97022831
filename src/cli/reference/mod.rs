//! Tests that keep the generated pages of the manual current.

mod commands;
mod settings;

use std::fs;

use ghost_runtime::base::environment::Environment;

fn require_current(name: &str, page: &str) {
    let path = format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"));
    if Environment::of_process().get("UPDATE_GENERATED").is_some() {
        fs::write(&path, page).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == page, "run `UPDATE_GENERATED=1 cargo test`");
}

/// The text as it must be written in a cell of a Markdown table.
fn cell(text: &str) -> String {
    text.replace('|', "\\|")
}
