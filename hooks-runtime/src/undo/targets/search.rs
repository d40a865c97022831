//! What a search would find and remove.

use std::io::{self, BufRead};
use std::path::PathBuf;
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
        match self.run_find(&roots, expression) {
            Ok(found) => {
                for name in found {
                    self.add_removed(&start.join(names::path_of_bytes(&name)), Reach::Swept, depth);
                }
            }
            Err(RunFailure::TimedOut(_)) => {
                let seconds = SEARCH_TIME.as_secs();
                self.targets.beyond_copies.push(format!(
                    "whatever this search finds, which takes over {seconds} s to list"
                ));
            }
            // The agent's own `find` will not start either.
            Err(_) => {}
        }
    }

    fn run_find(
        &self,
        roots: &[PathBuf],
        expression: &[String],
    ) -> Result<Vec<Vec<u8>>, RunFailure> {
        let environment = self.site.environment;
        let mut command =
            Command::new(environment.find_program("find").unwrap_or_else(|| "find".into()));
        command.args(roots).args(expression).current_dir(self.place("."));

        // It also ends in failure when one folder is closed to it, and has listed the others by then.
        let mut found = Vec::new();
        let ended = process::stream(command, None, SEARCH_TIME, |output| {
            found = output.split(0).collect::<io::Result<_>>()?;
            Ok(())
        });
        match ended {
            Err(failure @ RunFailure::TimedOut(_)) => Err(failure),
            _ => Ok(found),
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
        for (top, _) in self.expanded(word) {
            let mut candidates = vec![top.clone()];
            if top.is_dir() {
                let walk = Walk::below(&files::canonical(&top));
                let walk = if depth == Depth::Trees && !names.is_empty() {
                    walk
                } else {
                    walk.down_to_level(1)
                };
                candidates = walk.entries().map(|entry| entry.into_path()).collect();
            }
            for path in candidates {
                let name = path.file_name().map(|name| name.to_string_lossy());
                let is_match =
                    |pattern: &Pattern| name.as_ref().is_some_and(|name| pattern.matches(name));
                // Without `-Force`, PowerShell does not list this hidden folder.
                let is_hidden = path.iter().any(|part| part == ".git");
                if (names.is_empty() || names.iter().any(is_match))
                    && !excluded.iter().any(is_match)
                    && !is_hidden
                {
                    self.add_removed(&path, Reach::Swept, depth);
                }
            }
        }
    }
}

/// As in `find . -name __pycache__ -delete`, which is then spared a second search.
fn finds_only_output(expression: &[String]) -> bool {
    if expression.iter().any(|word| is_among(word, "-o -or ! -not")) {
        return false;
    }
    expression.windows(2).any(|pair| pair[0] == "-name" && has_name_of_output(&pair[1]))
}

fn patterns_of(globs: &[String]) -> Vec<Pattern> {
    let options = Options { ignores_case: true, ..Options::default() };
    // PowerShell refuses a pattern that is not valid.
    globs.iter().filter_map(|glob| Pattern::new(glob, options).ok()).collect()
}
