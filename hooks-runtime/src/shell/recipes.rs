//! Reads the targets of a Makefile and the recipes of a justfile.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::text::up_to;

/// Variables that are defined by each other are followed this far.
const MOST_EXPANSIONS: usize = 6;
const MOST_INCLUDES: usize = 50;
const MOST_EXPANDED_BYTES: usize = 256 * 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum TaskRunner {
    Just,
    Make,
}

/// One folder's file, with those that it includes.
pub struct Recipes {
    runner: TaskRunner,
    variables: BTreeMap<String, String>,
    recipes: BTreeMap<String, Recipe>,
    /// What runs when no name is given.
    first: Option<String>,
}

#[derive(Default)]
struct Recipe {
    prerequisites: String,
    lines: String,
    needs_argument: bool,
}

impl TaskRunner {
    pub const ALL: [Self; 2] = [Self::Just, Self::Make];

    pub fn program(self) -> &'static str {
        match self {
            Self::Just => "just",
            Self::Make => "make",
        }
    }

    pub fn files(self) -> [&'static str; 3] {
        match self {
            Self::Just => ["justfile", "Justfile", ".justfile"],
            Self::Make => ["GNUmakefile", "Makefile", "makefile"],
        }
    }
}

impl Recipes {
    /// `texts_of` gives the texts of the files that a name or a glob stands for.
    pub fn in_file(
        runner: TaskRunner,
        file: &str,
        mut texts_of: impl FnMut(&str) -> Vec<String>,
    ) -> Self {
        let mut recipes =
            Self { runner, variables: BTreeMap::new(), recipes: BTreeMap::new(), first: None };
        recipes.variables.insert("MAKE".to_owned(), "make".to_owned());
        let mut files = vec![file.to_owned()];
        for _ in 0..MOST_INCLUDES {
            let Some(file) = files.pop() else { break };
            for text in texts_of(&file) {
                files.extend(recipes.read(&text));
            }
        }
        recipes
    }

    /// The shell of every recipe that runs when the program is given `words`.
    pub fn scripts_for(&self, words: &[String]) -> Vec<String> {
        let mut due: Vec<_> =
            words.iter().filter(|word| self.recipes.contains_key(*word)).cloned().collect();
        if due.is_empty() {
            due.extend(self.first.clone());
        }
        let mut done = BTreeSet::new();
        let mut scripts = Vec::new();
        while let Some(name) = due.pop() {
            if done.insert(name.clone()) {
                scripts.push(self.script(&name));
                due.extend(self.prerequisites(&name));
            }
        }
        scripts
    }

    /// Whether `name` can be run as it is.
    pub fn has(&self, name: &str) -> bool {
        self.recipes.get(name).is_some_and(|recipe| !recipe.needs_argument)
    }

    /// The names that run before or after `name`.
    fn prerequisites(&self, name: &str) -> Vec<String> {
        let Some(recipe) = self.recipes.get(name) else { return Vec::new() };
        let expanded = self.expanded(&recipe.prerequisites).replace(['(', ')'], " ");
        expanded.split_whitespace().map(str::to_owned).collect()
    }

    /// The recipe as shell, with the variables that the file defines filled in.
    fn script(&self, name: &str) -> String {
        let Some(recipe) = self.recipes.get(name) else { return String::new() };
        let expanded = self.expanded(&recipe.lines);
        let lines: Vec<_> = expanded
            .lines()
            .map(|line| line.trim_start().trim_start_matches(['@', '-', '+']))
            .collect();
        lines.join("\n")
    }

    /// Returns the files that `text` includes. Both sides of a condition count.
    fn read(&mut self, text: &str) -> Vec<String> {
        let text = text.replace("\r\n", "\n").replace("\\\n", " ");
        let mut included = Vec::new();
        let mut current: Vec<String> = Vec::new();
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            let is_body = line.starts_with('\t')
                || (self.runner == TaskRunner::Just && line.starts_with(' '));
            let words: Vec<_> = line.split_whitespace().collect();
            if is_body {
                self.add_line(&current, line);
            } else if line.trim_start().starts_with('#') {
                continue;
            } else if let ["include" | "-include" | "import" | "import?", files @ ..] = &words[..] {
                included.extend(files.iter().map(|file| self.expanded(unquoted(file))));
            } else if let ["define", name, ..] = words[..] {
                let body: Vec<_> =
                    lines.by_ref().take_while(|line| line.trim() != "endef").collect();
                self.define(name, &body.join("\n"));
            } else if let Some(names) = self.read_definition(line) {
                current = names;
            }
        }
        included
    }

    /// Reads a variable or the head of a recipe, and returns the names of the latter.
    fn read_definition(&mut self, line: &str) -> Option<Vec<String>> {
        let Some(colon) = self.recipe_colon(line) else {
            self.read_variable(line);
            return None;
        };

        let after = up_to(line[colon..].trim_start_matches(':'), &['#']);
        let (prerequisites, inline) = after.split_once(';').unwrap_or((after, ""));
        let head = self.expanded(line[..colon].trim_start_matches('@'));
        let mut names: Vec<_> = head.split_whitespace().map(str::to_owned).collect();

        let mut needs_argument = false;
        if self.runner == TaskRunner::Just {
            // The words after the name of a recipe are its parameters.
            for parameter in names.split_off(names.len().min(1)) {
                needs_argument |= !parameter.starts_with('*') && !parameter.contains('=');
                self.read_variable(parameter.trim_start_matches(['*', '+', '$']));
            }
        } else if prerequisites.contains('=') {
            // This gives the target a variable of its own.
            self.read_variable(prerequisites);
            return None;
        }

        for name in &names {
            let recipe = self.recipes.entry(name.clone()).or_default();
            recipe.prerequisites += &format!(" {prerequisites}");
            recipe.needs_argument = needs_argument;
            if self.first.is_none() && !name.starts_with('.') {
                self.first = Some(name.clone());
            }
        }
        self.add_line(&names, inline);
        Some(names)
    }

    /// The place of the colon that ends the head of a recipe. A variable's line may have a colon too, in
    /// `:=` or in its value.
    fn recipe_colon(&self, line: &str) -> Option<usize> {
        let colon = line.find(':')?;
        let is_assignment = line[colon..].trim_start_matches(':').starts_with('=');
        let is_in_value = self.runner == TaskRunner::Make && line[..colon].contains('=');
        (!is_assignment && !is_in_value).then_some(colon)
    }

    fn read_variable(&mut self, line: &str) {
        let Some((before, value)) = line.split_once('=') else { return };
        let before = before.trim_end_matches([':', '?', '+', '!']);
        let Some(name) = before.split_whitespace().last() else { return };
        let value = unquoted(value.trim());
        self.define(name, looked_up_program(value).unwrap_or(value));
    }

    /// A variable that is set twice has both values, since either may be the one in use.
    fn define(&mut self, name: &str, value: &str) {
        let known = self.variables.entry(name.to_owned()).or_default();
        *known = format!("{known} {value}").trim().to_owned();
    }

    fn add_line(&mut self, names: &[String], line: &str) {
        for name in names {
            self.recipes.entry(name.clone()).or_default().lines += &format!("{line}\n");
        }
    }

    fn expanded(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for _ in 0..MOST_EXPANSIONS {
            if !text.contains(['$', '{']) {
                break;
            }
            for (name, value) in &self.variables {
                // One round can follow a whole chain of variables, each of which multiplies the text.
                if text.len() > MOST_EXPANDED_BYTES {
                    break;
                }

                let spellings = match self.runner {
                    TaskRunner::Just => {
                        vec![format!("{{{{{name}}}}}"), format!("{{{{ {name} }}}}")]
                    }
                    TaskRunner::Make => vec![format!("$({name})"), format!("${{{name}}}")],
                };
                for spelling in spellings {
                    text = text.replace(&spelling, value);
                }
                text = text.replace(&format!("$(call {name})"), value);
                text = text.replace(&format!("$(call {name},"), &format!("{value} $(call "));
            }
        }
        text.replace("$$", "$")
    }
}

/// The program in a value such as `$(shell which black)`.
fn looked_up_program(value: &str) -> Option<&str> {
    let rest = value.strip_prefix("$(shell which ").or(value.strip_prefix("$(shell command -v "))?;
    Some(up_to(rest, &[' ', ')']))
}

fn unquoted(text: &str) -> &str {
    ['"', '\'']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_that_double_each_other_are_expanded_only_up_to_the_limit() {
        let mut recipes = Recipes {
            runner: TaskRunner::Make,
            variables: BTreeMap::new(),
            recipes: BTreeMap::new(),
            first: None,
        };
        for number in 10..30 {
            let next = number + 1;
            recipes.define(&format!("V{number}"), &format!("$(V{next}) $(V{next})"));
        }

        let length = recipes.expanded("$(V10)").len();
        assert!(length < 4 * MOST_EXPANDED_BYTES, "{length}");
    }
}
