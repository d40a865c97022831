//! Names files relative to the project, wherever their repository's root is.

use std::path::Path;

use crate::base::{checkout, names};

/// Names the files below one folder from the point of view of another.
pub struct Naming {
    /// The way down from the first folder to the project, when the project lies below it.
    down: Vec<String>,
    /// The way from the project to the first folder, when the project does not lie below it.
    prefix: String,
}

impl Naming {
    /// For the names that git gives from the root of the project's checkout.
    pub fn from_checkout(project: &Path) -> Self {
        Self::new(checkout::root(project).unwrap_or(project), project)
    }

    pub fn new(folder: &Path, project: &Path) -> Self {
        let shared = folder.iter().zip(project).take_while(|(one, other)| one == other).count();
        let to_folder = parts_after(folder, shared);
        let down = parts_after(project, shared);
        if to_folder.is_empty() {
            return Self { down, prefix: String::new() };
        }
        Self { prefix: "../".repeat(down.len()) + &to_folder.concat(), down: Vec::new() }
    }

    /// The project's name for the file that the first folder calls `name`.
    pub fn name_of(&self, name: &str) -> String {
        let mut text = String::with_capacity(name.len());
        self.write(name, &mut text);
        text
    }

    /// Adds that name to `text`.
    pub fn write(&self, mut name: &str, text: &mut String) {
        let mut down = self.down.as_slice();
        while let [part, below @ ..] = down
            && let Some(rest) = name.strip_prefix(part)
        {
            name = rest;
            down = below;
        }

        for _ in down {
            text.push_str("../");
        }
        text.push_str(&self.prefix);
        if cfg!(windows) { text.push_str(&name.replace('\\', "/")) } else { text.push_str(name) }
    }
}

/// Each part ends with a `/`.
fn parts_after(path: &Path, skipped: usize) -> Vec<String> {
    path.iter().skip(skipped).map(|part| format!("{}/", names::from_path(part.as_ref()))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_relative_to_the_project() {
        for (folder, project, name, wanted) in [
            ("/r", "/r", "a/b", "a/b"),
            ("/r", "/r/apps/shop", "apps/shop/a", "a"),
            ("/r", "/r/apps/shop", "apps/shopping/a", "../shopping/a"),
            ("/r", "/r/apps/shop", "lib/a", "../../lib/a"),
            ("/r/vendor/x", "/r", "a", "vendor/x/a"),
            ("/r/apps/x", "/r/apps/shop", "a", "../x/a"),
        ] {
            let mut text = String::new();
            Naming::new(folder.as_ref(), project.as_ref()).write(name, &mut text);
            assert_eq!(text, wanted);
        }
    }
}
