//! What a proof runs in the copy, as far as its command, its recipes and its scripts show that.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::kinds;
use super::relocation::mentions;
use crate::base::environment::Environment;
use crate::base::files;
use crate::base::text::is_among;
use crate::project::Project;
use crate::shell::node_scripts::{self, Scope};
use crate::shell::recipes::{Recipes, TaskRunner};
use crate::shell::{Command, Script, Syntax};
use crate::worktree::snapshot::Snapshot;

const MOST_SCRIPTS: usize = 500;
const MANIFEST: &str = "package.json";
/// Each program, and a file of its own that may name a path.
const SETTINGS: [(&str, &str); 5] = [
    ("pdm", ".pdm-python"),
    ("tox", "tox.ini"),
    ("nox", "noxfile.py"),
    ("mise", "mise.toml"),
    ("task", "Taskfile.yml"),
];

#[derive(Default)]
pub struct Commands {
    commands: Vec<Command>,
    /// The proof's command, and the whole of each recipe's file, whose variables hold for all its recipes.
    texts: HashSet<String>,
}

struct Reader<'a> {
    project: &'a Project,
    snapshot: &'a Snapshot,
    /// Each script, with the folder in which it begins.
    waiting: Vec<(String, PathBuf)>,
    found: Commands,
}

impl Commands {
    /// `project` is the copy's, and `command` runs in `folder`.
    pub fn read(command: &str, folder: &Path, project: &Project, snapshot: &Snapshot) -> Self {
        let waiting = vec![(command.to_owned(), folder.to_owned())];
        let mut reader = Reader { project, snapshot, waiting, found: Self::default() };
        let mut done = HashSet::new();
        while let Some((script, folder)) = reader.waiting.pop()
            && done.len() < MOST_SCRIPTS
        {
            if done.insert((script.clone(), folder.clone())) {
                reader.read(script, &folder);
            }
        }
        reader.found
    }

    /// The first command with one of `programs` and, unless that is empty, one of `words`. Both are lists.
    pub fn find(&self, programs: &str, words: &str) -> Option<&Command> {
        self.commands.iter().find(|command| {
            let module = command.words.windows(2).find(|pair| pair[0] == "-m").map(|pair| &pair[1]);
            [&command.program].into_iter().chain(module).any(|name| is_among(name, programs))
                && (words.is_empty() || command.words.iter().any(|word| is_among(word, words)))
        })
    }

    pub fn has_text(&self, part: &str) -> bool {
        self.texts.iter().any(|text| text.contains(part))
    }

    /// Whether an argument names a folder or a file that is called `name`.
    pub fn has_part_of_path(&self, name: &str) -> bool {
        let arguments = self.commands.iter().flat_map(|command| command.words.iter().skip(1));
        arguments.flat_map(|word| word.split(['/', '='])).any(|part| part == name)
    }

    /// The paths from the root that they name.
    pub fn paths(&self, environment: &Environment) -> Vec<PathBuf> {
        let all = self.texts.iter().flat_map(|text| mentions(text, environment));
        all.map(|mention| mention.path).collect()
    }
}

impl Reader<'_> {
    fn read(&mut self, script: String, start: &Path) {
        for command in Script::parse(&script, Syntax::Posix).commands {
            // Scripts go to their own folder in ways that cannot be followed.
            let mut folder = files::canonical(&start.join(&command.folder));
            if !folder.is_dir() {
                folder = start.to_owned();
            }
            self.follow_recipes(&command, &folder);
            self.follow_package_scripts(&command, &folder);
            self.follow_files(&command, &folder);
            self.found.commands.push(command);
        }
        self.found.texts.insert(script);
    }

    fn follow_recipes(&mut self, command: &Command, folder: &Path) {
        let Some(runner) = TaskRunner::ALL.into_iter().find(|one| one.program() == command.program)
        else {
            return;
        };
        let value_of = |option: &str| {
            command.words.windows(2).find(|pair| pair[0] == option).map(|pair| pair[1].as_str())
        };
        let folder = folder.join(value_of("-C").unwrap_or(""));
        let usual = runner.files().into_iter().find(|name| folder.join(name).is_file());
        let Some(file) = value_of("-f").or(usual) else { return };

        let recipes = Recipes::in_file(runner, file, |name| {
            let texts = Vec::from_iter(text_of(&folder.join(name)));
            self.found.texts.extend(texts.clone());
            texts
        });
        let scripts = recipes.scripts_for(&command.words).into_iter();
        self.waiting.extend(scripts.map(|script| (script, folder.clone())));
    }

    fn follow_package_scripts(&mut self, command: &Command, folder: &Path) {
        let manifests: Vec<_> = match node_scripts::scope(command) {
            None => return,
            Some(Scope::Package) => {
                let mut above = folder.ancestors().map(|folder| folder.join(MANIFEST));
                above.find(|path| path.is_file()).into_iter().collect()
            }
            Some(Scope::Workspace) => {
                let all = self.snapshot.files().filter(|file| file.name.ends_with(MANIFEST));
                all.map(|file| self.project.path(file.name)).collect()
            }
        };
        for path in manifests {
            let Some(Ok(manifest)) = text_of(&path).map(|text| text.parse::<Value>()) else {
                continue;
            };
            let names = manifest["scripts"].as_object().into_iter().flat_map(|all| all.keys());
            for name in names {
                if command.words.iter().any(|word| node_scripts::starts(word, name)) {
                    let scripts = node_scripts::commands(&manifest, name).into_iter();
                    self.waiting.extend(scripts.map(|script| (script, path.with_file_name(""))));
                }
            }
        }
    }

    fn follow_files(&mut self, command: &Command, folder: &Path) {
        for (program, name) in SETTINGS {
            if command.program == program {
                self.found.texts.extend(text_of(&folder.join(name)));
            }
        }
        let is_shell = is_among(&command.program, "sh bash zsh dash source .");
        let named = command.words.iter().take(if is_shell { usize::MAX } else { 1 });
        for path in named.filter(|word| !word.starts_with('/')).map(|word| folder.join(word)) {
            let Some(text) = text_of(&path) else { continue };
            let first_line = text.lines().next().unwrap_or("");
            if is_shell
                || kinds::is_recipe(&path)
                || first_line.split(' ').any(|word| word.ends_with("sh"))
            {
                self.waiting.push((text, folder.to_owned()));
            } else {
                self.found.texts.insert(first_line.to_owned());
            }
        }
    }
}

/// Most words are no file, and a program is no text.
fn text_of(path: &Path) -> Option<String> {
    files::read_text(path).ok().flatten()
}
