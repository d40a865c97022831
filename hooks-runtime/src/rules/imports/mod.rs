//! Reads the rule files that the entries of `tiers.import` name.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::base::problem::{Problem, Result};
use crate::base::{files, text};
use crate::patterns::globs::Globs;
use crate::project::CONFIG_FILE;
use crate::project::rule_files::body;
use crate::project::rule_files::front_matter::FrontMatter;
use crate::project::rule_files::references::{self, Reach, Spelling};
use crate::project::rule_files::scope::{Applies, COPILOT_ENDING, Format, Place};
use crate::project::rule_files::search::Tree;

const TEXT_EXTENSIONS: [&str; 7] = ["md", "mdc", "mdx", "markdown", "txt", "rst", "adoc"];
/// The file that tells an agent without hooks how to start by hand.
const OUR_ADVICE: &str = "ghost-setup.md";
const REACH: Reach = Reach { spelling: Spelling::Any, hops: 10 };
const DESCRIPTION_CHARS: usize = 300;
const DATA_FILE_BYTES: usize = 32 * 1024;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ImportedRule {
    /// The file's path from the project's root, as it was found.
    pub name: String,
    /// The canonical path.
    pub path: PathBuf,
    /// See [`body::of`]. It is empty if the file says nothing of its own.
    pub body: String,
    pub applies: Applies,
    pub description: String,
    /// The name of the file that an entry matched, which is another if that one imports this.
    pub origin: String,
}

#[derive(Debug, Clone, Default)]
pub struct Imports {
    /// The same text can be here more than once.
    pub rules: Vec<ImportedRule>,
    /// The rules that are lost or misplaced.
    pub problems: Vec<Problem>,
    /// The files that were left out and are probably no rules, which is not worth saying at each start.
    pub passed_over: Vec<Problem>,
    exceptions: Vec<Globs>,
}

/// The entries that begin with `!`, which take files out of what the others name.
pub fn exceptions(entries: &[String]) -> impl Fn(&str) -> bool + use<> {
    let imports = Imports::excepting(entries);
    move |name| imports.is_excepted(name)
}

fn ask_to_decide(name: &str) -> String {
    format!("Add `{name}` to `tiers.import` if it is a rule, and `!{name}` if not.")
}

pub fn has_text_extension(path: &Path) -> bool {
    path.extension().is_none_or(|extension| {
        TEXT_EXTENSIONS.contains(&extension.to_string_lossy().to_lowercase().as_str())
    })
}

impl Imports {
    fn excepting(entries: &[String]) -> Self {
        let globs = entries.iter().filter_map(|entry| entry.strip_prefix('!'));
        // An exception that is not valid takes nothing out, so no rule is lost through it.
        let exceptions = globs.filter_map(|glob| Globs::new(&[glob]).ok()).collect();
        Self { exceptions, ..Self::default() }
    }

    fn is_excepted(&self, name: &str) -> bool {
        self.exceptions.iter().any(|glob| glob.cover(name))
    }

    pub fn read(tree: &Tree<'_>, entries: &[String]) -> Self {
        let mut imports = Self::excepting(entries);
        let mut seen = HashSet::new();
        for entry in entries.iter().filter(|entry| !entry.starts_with('!')) {
            for path in imports.matches(tree, entry) {
                let is_inside = files::canonical(&path).starts_with(&tree.project.root);
                let is_folder = is_inside && path.is_dir();
                for file in if is_folder { tree.below(&path) } else { vec![path] } {
                    let name = tree.project.display(&file);
                    let is_named = !is_folder && name == entry.trim_start_matches("./");
                    let is_wanted = !imports.is_excepted(&name) && !seen.contains(&name);
                    if is_wanted && (is_named || imports.may_be_rule(&name, &file)) {
                        seen.insert(name.clone());
                        imports.add(tree, &name, None);
                    }
                }
            }
        }

        // A later entry may have named a file that an earlier one passed over.
        imports.passed_over.retain(|note| {
            note.place
                .as_ref()
                .is_none_or(|place| !seen.contains(&tree.project.display(place.as_ref())))
        });
        imports
    }

    fn matches(&mut self, tree: &Tree<'_>, entry: &str) -> Vec<PathBuf> {
        let project = tree.project;
        let path = files::without_dots(&project.path(entry));
        // As in a glob, a leading slash can stand for the project's root.
        let mut places = [path, project.path(entry.trim_start_matches('/'))].into_iter();
        if let Some(path) = places.find(|path| path.symlink_metadata().is_ok()) {
            return vec![path];
        }
        let cause = match Globs::new(&[entry]) {
            Ok(glob) if entry.contains(['*', '?', '[', '{', ',']) => {
                let mut names: Vec<_> = tree.names().filter(|name| glob.cover(name)).collect();
                // People keep a root file out of git, and their agent loads it all the same.
                let at_root = entry.strip_prefix("**/").filter(|name| project.path(name).exists());
                names.extend(at_root);
                names.sort_unstable_by_key(|name| (name.matches('/').count(), *name));
                let paths = names.into_iter().map(|name| project.path(name));
                return paths.filter(|path| path.symlink_metadata().is_ok()).collect();
            }
            Ok(_) => format!("`tiers.import` names `{}`, which is missing", text::printable(entry)),
            Err(fault) => format!("in `tiers.import`, {fault}"),
        };
        self.problems.push(Problem::new(cause, "Correct that entry, or remove it."));
        Vec::new()
    }

    /// Rule folders also hold images, scripts and the hidden files of other programs.
    fn may_be_rule(&mut self, name: &str, path: &Path) -> bool {
        let place = Place::of(name);
        let file_name = name.rsplit('/').next().unwrap_or(name);
        let is_other_feature = place.format == Format::Cline
            && ["hooks/", "skills/"].iter().any(|folder| place.inside.starts_with(folder));
        let is_hidden = file_name.starts_with('.') && !place.inside.is_empty();
        // The other clients load a README among their rules as they do any file.
        let is_readme = file_name.eq_ignore_ascii_case("README.md")
            && [Format::Copilot, Format::Cursor].contains(&place.format);
        if is_other_feature || is_hidden || is_readme || file_name == OUR_ADVICE {
            return false;
        }
        if place.format == Format::Copilot && !file_name.ends_with(COPILOT_ENDING) {
            let cause = format!(
                "this is not imported, since only names that end in `{COPILOT_ENDING}` are rules there"
            );
            self.passed_over.push(Problem::in_file(path, cause, ask_to_decide(name)));
            return false;
        }
        let is_text = has_text_extension(path);
        if !is_text {
            self.passed_over.push(Problem::in_file(
                path,
                "this is not imported, since its name is not that of a Markdown or text file",
                ask_to_decide(name),
            ));
        }
        is_text
    }

    /// Adds one file and its imports. `applies` overrides what the file says.
    pub fn add(&mut self, tree: &Tree<'_>, name: &str, applies: Option<Applies>) {
        let project = tree.project;
        let (path, text) = match load(tree, &project.path(name)) {
            Ok(loaded) => loaded,
            Err(problem) => {
                self.problems.push(problem);
                return;
            }
        };
        let place = Place::of_link(name, &project.display(&path));
        let (front_matter, rest) = FrontMatter::split(&text);
        let applies = applies.map_or_else(|| place.applies(&front_matter), Ok);
        let applies = self.or_on_request(&project.path(name), applies);
        let mut description = front_matter.text("description");
        if description.is_empty() {
            description = first_words(rest).to_owned();
        }
        let rule = ImportedRule {
            name: name.to_owned(),
            path,
            // Some people write the whole rule as its description.
            body: if rest.trim().is_empty() { description.clone() } else { body::of(&text) },
            applies,
            description: text::shortened(&text::printable(&description), DESCRIPTION_CHARS),
            origin: name.to_owned(),
        };
        let has_no_prose = rule.body.split_whitespace().all(|word| word.starts_with('@'));
        // In the other tools' rules for certain files, an `@` amid prose mostly points to an example.
        let follows = rule.applies == Applies::Always
            || place.format == Format::Unconditional
            || (has_no_prose && rule.applies != Applies::OnRequest);
        let imported =
            if follows && text.contains('@') { self.imported_by(tree, &rule) } else { Vec::new() };
        let is_only_imports = has_no_prose && !imported.is_empty();
        self.rules.push(if is_only_imports {
            ImportedRule { body: String::new(), ..rule }
        } else {
            rule
        });
        self.rules.extend(imported);
    }

    /// A rule that cannot be placed is reported, and stays within the agent's reach.
    fn or_on_request(&mut self, path: &Path, applies: Result<Applies, String>) -> Applies {
        let globs = match applies {
            Ok(Applies::ToPaths(globs)) => globs,
            Ok(applies) => return applies,
            Err(cause) => {
                self.report_front_matter(
                    path,
                    &format!("{cause}, so this rule is only offered on request"),
                );
                return Applies::OnRequest;
            }
        };

        let mut valid = Vec::new();
        for glob in globs {
            match Globs::new(&[&glob]) {
                Ok(_) => valid.push(glob),
                Err(fault) => self.report_front_matter(path, &format!("{fault}, so it is ignored")),
            }
        }
        if valid.is_empty() { Applies::OnRequest } else { Applies::ToPaths(valid) }
    }

    fn report_front_matter(&mut self, path: &Path, cause: &str) {
        self.problems.push(Problem::in_file(
            path,
            text::printable(cause),
            "Correct its front matter.",
        ));
    }

    fn imported_by(&mut self, tree: &Tree<'_>, rule: &ImportedRule) -> Vec<ImportedRule> {
        let mut bodies = HashMap::new();
        let paths = REACH.imports(&rule.path, |importer, target| {
            let (path, text) = self.follow(tree, importer, target)?;
            bodies.insert(path.clone(), body::of(&text));
            Some(path)
        });

        let mut imported = Vec::new();
        for path in paths {
            let Some(body) = bodies.get(&path).cloned() else { continue };
            let name = tree.project.display(&path);
            imported.push(ImportedRule {
                name,
                path,
                body,
                description: String::new(),
                ..rule.clone()
            });
        }
        imported
    }

    /// The canonical path and the text of the file that `importer` names as `@target`, if it may be imported.
    fn follow(
        &mut self,
        tree: &Tree<'_>,
        importer: &Path,
        target: &str,
    ) -> Option<(PathBuf, String)> {
        // Some tools take the path from the project's root.
        let path = references::beside(importer, target)
            .or_else(|| references::beside(&tree.project.path(CONFIG_FILE), target))?;
        let holds_secrets = path.file_name()?.to_string_lossy().starts_with(".env");
        let name = tree.project.display(&path);
        if holds_secrets || self.is_excepted(&name) {
            return None;
        }

        let (path, text) = match load(tree, &path) {
            Ok(loaded) => loaded,
            Err(problem) => {
                self.passed_over.push(problem);
                return None;
            }
        };
        // Data that git ignores may be private, and a lock file is too long for anyone to read.
        if !has_text_extension(&path)
            && (text.len() > DATA_FILE_BYTES || tree.names().all(|listed| listed != name))
        {
            self.passed_over.push(Problem::in_file(
            &path,
            "a rule names this with `@`, but it is data that is large or that git ignores, so it is not imported",
            ask_to_decide(&name),
        ));
            return None;
        }
        Some((path, text))
    }
}

/// The canonical path and the text of a file that may be a rule.
fn load(tree: &Tree<'_>, path: &Path) -> Result<(PathBuf, String), Problem> {
    let real = files::canonical(path);
    if !real.starts_with(&tree.project.root) {
        return Err(refused(
            path,
            "it leads out of the project",
            "Copy it into the project, or name it in `tiers.tier1`.",
        ));
    }
    match files::read_text(path).map_err(left_out)? {
        None => Err(refused(path, "it is a link to nothing", "Fix the link, or remove it.")),
        Some(text) if text.contains('\0') => {
            Err(refused(path, "it is not text", "Save it as UTF-8, or move it away."))
        }
        Some(text) if !text.contains('\n') => Ok((real, text.replace('\r', "\n"))),
        Some(text) => Ok((real, text)),
    }
}

fn left_out(problem: Problem) -> Problem {
    Problem { cause: format!("this is not imported: {}", problem.cause), ..problem }
}

fn refused(path: &Path, cause: &str, next_step: &str) -> Problem {
    left_out(Problem::in_file(path, cause, next_step))
}

/// The first line of a rule, which is mostly its heading.
fn first_words(text: &str) -> &str {
    text.trim_start_matches(['#', ' ', '\r', '\n']).lines().next().unwrap_or("")
}

/// Each text once, in its widest scope, and none of the `known` ones.
pub fn distinct(mut rules: Vec<ImportedRule>, known: &HashSet<String>) -> Vec<ImportedRule> {
    rules.retain(|rule| !rule.body.is_empty() && !known.contains(&rule.body));
    rules.sort_by_key(|rule| match rule.applies {
        Applies::Always => 0,
        Applies::ToPaths(_) => 1,
        Applies::OnRequest => 2,
    });

    let mut kept: Vec<ImportedRule> = Vec::new();
    let mut positions = HashMap::<String, usize>::new();
    for rule in rules {
        let Some(&position) = positions.get(&rule.body) else {
            positions.insert(rule.body.clone(), kept.len());
            kept.push(rule);
            continue;
        };
        if let Applies::ToPaths(globs) = &mut kept[position].applies
            && let Applies::ToPaths(more) = &rule.applies
            && !globs.ends_with(more)
        {
            globs.extend_from_slice(more);
        }
    }
    kept
}

#[cfg(test)]
mod tests;
