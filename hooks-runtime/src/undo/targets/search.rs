//! What a search would find and remove.

use std::io::{self, BufRead};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::{Finder, Reach};
use crate::base::files::{self, Walk};
use crate::base::names;
use crate::base::process::{self, RunFailure};
use crate::base::text::is_among;
use crate::patterns::wildcards::{Options, Pattern};
use crate::shell::UNKNOWN;
use crate::shell::destruction::Depth;
use crate::undo::output::has_name_of_output;

const SEARCH_TIME: Duration = Duration::from_secs(5);

impl Finder<'_> {
    /// Only `find` itself knows all its tests, so it is asked.
    pub(super) fn add_found(&mut self, roots: &[String], expression: &[String], depth: Depth) {
        let mut folders = Vec::new();
        for root in roots {
            let paths = self.expanded(root).into_iter().map(|(path, _)| path);
            folders.extend(paths.filter(|path| path.exists()));
        }
        if folders.is_empty()
            || finds_only_output(expression)
            || expression.iter().any(|word| word.contains(UNKNOWN))
        {
            return;
        }

        // A test such as `-path './a/*'` needs the roots as they were written.
        let start = self.place(".");
        let is_plain = roots.iter().all(|root| folders.contains(&start.join(root)));
        let roots = if is_plain { roots.iter().map(PathBuf::from).collect() } else { folders };
        let Some(found) = self.run_find(&roots, expression) else {
            let seconds = SEARCH_TIME.as_secs();
            let unknown =
                format!("whatever this search finds, which takes over {seconds} s to list");
            self.targets.beyond_copies.push(unknown);
            return;
        };
        for name in found {
            self.add_removed(&start.join(names::path_of_bytes(&name)), Reach::Swept, depth);
        }
    }

    /// `None` if it takes too long.
    fn run_find(&self, roots: &[PathBuf], expression: &[String]) -> Option<Vec<Vec<u8>>> {
        let environment = self.site.environment;
        let mut command =
            Command::new(environment.find_program("find").unwrap_or_else(|| "find".into()));
        command.args(roots).args(expression).current_dir(self.place("."));

        let mut found = Vec::new();
        let ended = process::stream(command, None, SEARCH_TIME, |output| {
            found = output.split(0).collect::<io::Result<_>>()?;
            Ok(())
        });
        match ended {
            Err(RunFailure::TimedOut(_)) => None,
            // It also fails when one folder is closed to it, and has listed the others by then. If it does not start,
            // the agent's own `find` will not either.
            _ => Some(found),
        }
    }

    pub(super) fn add_picked(
        &mut self,
        word: &str,
        names: &[String],
        excluded: &[String],
        depth: Depth,
    ) {
        let names = patterns_of(names);
        let excluded = patterns_of(excluded);
        let looks_deep = depth == Depth::Trees && !names.is_empty();
        for (top, _) in self.expanded(word) {
            let candidates = if top.is_dir() {
                let mut walk = Walk::below(&files::canonical(&top));
                if !looks_deep {
                    walk = walk.down_to_level(1);
                }
                walk.entries().map(|entry| entry.into_path()).collect()
            } else {
                vec![top]
            };
            for path in candidates {
                let is_picked = names.is_empty() || has_name_among(&path, &names);
                // Without `-Force`, PowerShell does not list this hidden folder.
                let is_hidden = path.iter().any(|part| part == ".git");
                if is_picked && !has_name_among(&path, &excluded) && !is_hidden {
                    self.add_removed(&path, Reach::Swept, depth);
                }
            }
        }
    }
}

fn has_name_among(path: &Path, patterns: &[Pattern]) -> bool {
    let Some(name) = path.file_name() else { return false };
    let name = name.to_string_lossy();
    patterns.iter().any(|pattern| pattern.matches(&name))
}

/// As in `find . -name __pycache__ -delete`, which is then spared a second search.
fn finds_only_output(expression: &[String]) -> bool {
    if expression.iter().any(|word| is_among(word, "-o -or ! -not")) {
        return false;
    }
    expression
        .windows(2)
        .any(|pair| matches!(pair, [test, name] if test == "-name" && has_name_of_output(name)))
}

fn patterns_of(globs: &[String]) -> Vec<Pattern> {
    let options = Options { ignores_case: true, ..Options::default() };
    // PowerShell refuses a pattern that is not valid.
    globs.iter().filter_map(|glob| Pattern::new(glob, options).ok()).collect()
}
