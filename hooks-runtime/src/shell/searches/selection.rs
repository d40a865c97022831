//! Which files a search takes up on its way down a folder.

use fancy_regex::Regex;

use super::Expression;
use super::rule::{self, Effect, Rule, Target};
use crate::patterns::globs;
use crate::patterns::wildcards::Options;
use crate::shell::is_among;

/// The file types that have other endings than their own name, or more. Each is as wide as the widest
/// that ripgrep, ag or ack gives it.
#[rustfmt::skip]
const TYPES: &[(&str, &str)] = &[
    ("all", "*"),
    ("c cc", "*.{c,h}"),
    ("config", "*.{cfg,conf,config,ini}"),
    ("cpp", "*.{cpp,cc,cxx,hpp,hh,hxx,h}"),
    ("csharp", "*.cs"),
    ("css", "*.{css,scss}"),
    ("docker", "*Dockerfile*"),
    ("go", "*.go"),
    ("html", "*.{html,htm,ejs}"),
    ("ini", "*.ini"),
    ("java", "*.{java,jsp,properties}"),
    ("js", "*.{js,jsx,mjs,cjs,vue}"),
    ("json", "{*.json,composer.lock}"),
    ("kotlin", "*.{kt,kts}"),
    ("md markdown", "*.{md,mdx,markdown}"),
    ("php", "*.{php,phtml}"),
    ("py python", "*.{py,pyi}"),
    ("ruby", "{*.rb,*.rake,*.gemspec,Gemfile,Rakefile}"),
    ("rust", "*.rs"),
    ("sh shell", "{*.sh,*.bash,*.zsh,*.env,.*shrc,.profile,.bash_profile,.zshenv}"),
    ("sql", "*.{sql,psql}"),
    ("tf terraform", "*.{tf,tfvars,tf.json,tfvars.json,terraformrc}"),
    ("toml", "{*.toml,Cargo.lock}"),
    ("ts typescript", "*.{ts,tsx,mts,cts}"),
    ("xml", "*.{xml,xsd,xsl}"),
    ("yaml", "*.{yaml,yml}"),
];

#[derive(Debug, Default)]
pub struct Selection {
    /// The rules of its options. The last one that matches overrides everything else.
    pub(super) rules: Vec<Rule>,
    /// A file that none of them matches is left out.
    pub(super) needs_rule: bool,
    /// They also apply to a file or folder that the command line names.
    pub rules_apply_to_roots: bool,
    /// No shell expands the wildcards in its roots.
    pub has_literal_roots: bool,
    /// Each line of these files is a glob to leave out.
    pub exclusion_files: Vec<String>,
    pub ignores: Ignores,
    pub skips_hidden: bool,
    pub follows_links: bool,
    /// How many levels below a root it goes.
    pub depth: Option<usize>,
    pub(super) types: Vec<Rule>,
    pub(super) needs_type: bool,
    pub(super) path_regex: Option<Regex>,
    pub(super) expression: Option<Expression>,
}

/// The ignore files that a search heeds.
#[derive(Debug, Default)]
pub struct Ignores {
    /// It looks for these in each folder, and a later one overrides an earlier one.
    pub names: Vec<&'static str>,
    /// It heeds `.gitignore`, and git's other lists.
    pub of_git: bool,
    /// It does so even outside a repository.
    pub of_git_anywhere: bool,
    /// It heeds those in the folders above its root.
    pub of_parents: bool,
    /// No rule of its options brings back what they leave out.
    pub override_rules: bool,
    /// A `!` line also brings back a hidden file.
    pub can_unhide: bool,
    /// Braces in a line give alternatives. Otherwise they are part of a name.
    pub expands_braces: bool,
}

/// A file or folder below the root of a search.
pub struct Entry<'a> {
    /// As the search would print it.
    pub path: &'a str,
    /// Relative to the folder in which the command runs, where it lies below that.
    pub relative: &'a str,
    pub is_folder: bool,
    /// What the ignore files say, if any has a line for it.
    pub by_ignore_files: Option<Effect>,
}

impl Selection {
    /// A glob that is not valid leaves nothing out.
    pub(super) fn exclude(&mut self, glob: &str) {
        self.rules.extend(Rule::new(glob, Effect::Exclude, Options::default()));
    }

    /// A type that is not listed is taken for an ending.
    pub(super) fn add_type(&mut self, name: &str, effect: Effect) {
        let listed = globs_of_type(name).map_or_else(|| format!("*.{name}"), str::to_owned);
        for glob in globs::alternatives(&listed).into_iter().flatten() {
            if let Some(rule) = Rule::new(&glob, effect, Options::default()) {
                self.types.push(rule.only_for(Target::Files));
            }
        }
        self.needs_type |= effect == Effect::Include;
    }

    /// Whether the search reads this file, or enters this folder.
    pub fn admits(&self, entry: &Entry<'_>) -> bool {
        if self.expression.as_ref().is_some_and(|expression| !expression.admits(entry)) {
            return false;
        }
        if self.ignores.override_rules && entry.by_ignore_files == Some(Effect::Exclude) {
            return false;
        }
        match rule::effect_on(entry, &self.rules) {
            Some(effect) => return effect == Effect::Include,
            None if self.needs_rule && !entry.is_folder => return false,
            None => {}
        }

        let by_type = rule::effect_on(entry, &self.types);
        if entry.by_ignore_files == Some(Effect::Exclude) || by_type == Some(Effect::Exclude) {
            return false;
        }
        let lacks_type = self.needs_type && by_type.is_none();
        if !entry.is_folder && (lacks_type || self.regex_rules_out(entry.path)) {
            return false;
        }

        let is_asked_for = self.ignores.can_unhide && entry.by_ignore_files.or(by_type).is_some();
        !self.skips_hidden || !entry.name().starts_with('.') || is_asked_for
    }

    /// A regex that gives up rules nothing out.
    fn regex_rules_out(&self, path: &str) -> bool {
        self.path_regex.as_ref().is_some_and(|regex| matches!(regex.is_match(path), Ok(false)))
    }
}

impl Entry<'_> {
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }
}

pub(super) fn globs_of_type(name: &str) -> Option<&'static str> {
    let row = TYPES.iter().find(|(names, _)| is_among(name, names));
    row.map(|(_, globs)| *globs)
}
