//! Before version 0.2.0, a `*` in an audit's `exclude` reached into subfolders. This rewrites such globs
//! in an install of that time, so that they go on leaving out the same files.

use ghost_runtime::base::files;
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::install_record::InstallRecord;
use ghost_runtime::settings::{Config, audit_file};
use semver::Version;
use serde_yaml::Value;

use super::Draft;
use crate::edit::{Step, yaml};
use crate::plan::{Stage, Target};

const FIRST_WITH_ONE_DIALECT: Version = Version::new(0, 2, 0);
const PURPOSE: &str = "`exclude` globs, which leave out the same files as before";

struct Rewrite {
    /// Where the glob stands in the audit file.
    path: Vec<Step<'static>>,
    old: String,
    new: String,
}

impl Draft<'_> {
    /// This belongs with each run that writes the record, since nothing tells afterwards that the globs
    /// are old. What cannot be rewritten is left to the user, and does not hold up the rest.
    pub(super) fn rewrite_old_excludes(
        &mut self,
        earlier: Option<&InstallRecord>,
        config: &Config,
    ) {
        if !earlier.is_some_and(has_old_dialect) {
            return;
        }
        let project = &self.plan.project;
        let path =
            audit_file::locate(self.environment, project, config.stop.audit_checks_path.as_deref());
        // Other projects may share a file that lies outside this one.
        let is_in_project = files::canonical(&path).starts_with(&project.root);
        let name = project.display(&path);

        let Ok(rewrites) = self.rewrites_in(&name) else {
            self.plan.warnings.push(format!(
                "{name} cannot be read. If it has an `exclude`, write `**` where a `*` is to reach into subfolders."
            ));
            return;
        };
        for Rewrite { path, old, new } in rewrites {
            let target = Target::new(&name, PURPOSE, Stage::Content);
            let is_rewritten = is_in_project
                && self
                    .plan
                    .edit(target, |document| yaml::set(document, &path, &new.as_str().into()))
                    .is_ok();
            if !is_rewritten {
                self.plan.warnings.push(format!(
                    "{name}: a `*` in `exclude` no longer reaches into subfolders. Change `{old}` to `{new}`."
                ));
            }
        }
    }

    fn rewrites_in(&self, name: &str) -> Result<Vec<Rewrite>> {
        if self.plan.read(name)?.is_none() {
            return Ok(Vec::new());
        }
        let file = yaml::value(&self.plan.document(name)?)?;
        let Some(checks) = file["checks"].as_sequence() else { return Ok(Vec::new()) };

        let mut rewrites = Vec::new();
        for (index, check) in checks.iter().enumerate() {
            let path = vec![Step::Key("checks"), Step::Index(index), Step::Key("exclude")];
            match &check["exclude"] {
                Value::Sequence(globs) => {
                    for (position, glob) in globs.iter().enumerate() {
                        let mut path = path.clone();
                        path.push(Step::Index(position));
                        rewrites.extend(Rewrite::of(glob, path));
                    }
                }
                glob => rewrites.extend(Rewrite::of(glob, path)),
            }
        }
        Ok(rewrites)
    }
}

impl Rewrite {
    /// It is `None` if the value can stay as it is.
    fn of(value: &Value, path: Vec<Step<'static>>) -> Option<Self> {
        let old = value.as_str()?;
        let new = reaching_into_subfolders(old);
        if new == old { None } else { Some(Self { path, old: old.to_owned(), new }) }
    }
}

fn has_old_dialect(record: &InstallRecord) -> bool {
    Version::parse(&record.runtime_version).is_ok_and(|version| version < FIRST_WITH_ONE_DIALECT)
}

/// The glob that covers what `old` did.
fn reaching_into_subfolders(old: &str) -> String {
    // The stars of any other glob never reached further than they do now.
    let names_path = old.trim_end_matches('/').contains('/');
    if !names_path || old.contains(['!', '\\', '[']) {
        return old.to_owned();
    }

    let mut new = String::new();
    let mut rest = old;
    while let Some((before, after)) = rest.split_once('*') {
        new.push_str(before);
        if let Some(after) = after.strip_prefix('*') {
            new.push_str("**");
            rest = after;
        } else {
            new.push_str(reaching_star(&new, after));
            rest = after;
        }
    }
    new + rest
}

/// The simplest way to write a star that matches across folders, between these two texts.
fn reaching_star(before: &str, after: &str) -> &'static str {
    // A folder covers what it holds, so a star at the end needs no help. Nor does one beside a `**`.
    let is_last = after.trim_end_matches('/').is_empty();
    let follows_any_folders = before == "**/" || before.ends_with("/**/");
    let precedes_any_folders = after == "/**" || after.starts_with("/**/");
    let precedes_name = after.strip_prefix('/').is_some_and(|name| {
        name.starts_with(|first: char| first.is_alphanumeric() || "*?._".contains(first))
    });

    if is_last || follows_any_folders || precedes_any_folders {
        "*"
    } else if precedes_name {
        "*/**"
    } else if before.is_empty() || before.ends_with('/') {
        "**/*"
    } else {
        "{*,*/**/*}"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_changes_only_where_a_star_reached_further() {
        for (old, new) in [
            ("*/fixtures/*", "*/**/fixtures/*"),
            ("docs/*.md", "docs/**/*.md"),
            ("src/test_*.py", "src/test_{*,*/**/*}.py"),
            ("vendor/*", "vendor/*"),
            ("src/**/*.snap", "src/**/*.snap"),
            ("*.lock", "*.lock"),
            ("!docs/*.md", "!docs/*.md"),
        ] {
            assert_eq!(reaching_into_subfolders(old), new);
        }
    }
}
