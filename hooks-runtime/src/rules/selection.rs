//! Chooses the rules that one agent is to get from us: the configured and the imported ones, less
//! those that its client has loaded already.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::imports::{self, ImportedRule, Imports};
use crate::base::{files, limits, text};
use crate::project::rule_files::body;
use crate::project::rule_files::launch::{Launch, Loaded, Supposition};
use crate::project::rule_files::scope::{Applies, Place};
use crate::project::rule_files::search::Tree;
use crate::session::context::HookContext;
use crate::settings::{Config, Rule, RuleSource, Tier, UniqueNames};

#[derive(Debug, Default)]
pub struct Selection {
    pub tier1: Vec<Rule>,
    pub tier2: Vec<Rule>,
    pub on_request: Vec<ImportedRule>,
    /// The name and path of each rule that is left out because the client has it.
    pub loaded_at_start: Vec<(String, PathBuf)>,
    /// The names of tier 2 rules, each with the globs for which the client adds it on a read.
    pub loaded_on_read: Vec<(String, Vec<String>)>,
}

/// What the client has loaded by itself.
struct Held {
    /// For each body, the text that the client cut off. That is empty if it has all of it.
    cut_off: HashMap<String, String>,
}

impl Selection {
    pub fn of(context: &HookContext<'_>, config: &Config, imports: &mut Imports) -> Self {
        let launch = context.launch();
        let loaded = (context.capabilities.own_rules.at_start)(&launch);
        add_hidden_by_us(context, &launch, &loaded, imports);
        let held = Held::of(&loaded);

        let mut chosen = Self::default();
        let bodies = chosen.add_configured_tier1(context, config, &held);
        if config.gates.tier2_keyword_scan {
            chosen.add_configured_tier2(context, config, &loaded);
        }
        if !imports.rules.is_empty() {
            let on_read = globs_that_load(context, &launch, &imports.rules);
            let imported = imports::distinct(imports.rules.clone(), &bodies);
            chosen.add_imported(context, config, imported, &held, on_read);
        }
        chosen
    }

    /// Returns the bodies of their files.
    fn add_configured_tier1(
        &mut self,
        context: &HookContext<'_>,
        config: &Config,
        held: &Held,
    ) -> HashSet<String> {
        let mut bodies = HashSet::new();
        for rule in &config.tier1 {
            let Some(path) = path_of(context, rule) else {
                self.tier1.push(rule.clone());
                continue;
            };
            let text = body::text_at(&path);
            if body::is_only_our_block(&text) {
                continue;
            }

            let body = body::of(&text);
            let cut_off = held.cut_off.get(&body);
            // A file that gave no text is no repeat of another, and what is wrong with it is reported later.
            if bodies.insert(body) || text.trim().is_empty() {
                self.add_to_tier1(rule.clone(), path, cut_off);
            }
        }
        bodies
    }

    /// There can be thousands of these, so they are not opened.
    fn add_configured_tier2(
        &mut self,
        context: &HookContext<'_>,
        config: &Config,
        loaded: &[Loaded],
    ) {
        for rule in &config.tier2 {
            let is_loaded_whole = path_of(context, rule).is_some_and(|path| {
                loaded.iter().any(|file| file.cut.is_none() && file.path == path)
            });
            if !is_loaded_whole {
                self.tier2.push(rule.clone());
            }
        }
    }

    /// `on_read` is what [`globs_that_load`] gave.
    fn add_imported(
        &mut self,
        context: &HookContext<'_>,
        config: &Config,
        rules: Vec<ImportedRule>,
        held: &Held,
        mut on_read: HashMap<String, Vec<String>>,
    ) {
        let mut names = UniqueNames::default();
        for rule in config.rules() {
            names.claim(&rule.name);
        }
        let mut tier2_positions = HashMap::new();
        for (position, rule) in self.tier2.iter().enumerate() {
            if let Some(path) = path_of(context, rule) {
                tier2_positions.insert(files::without_dots(&path), position);
            }
        }

        let mut moved_to_tier1 = Vec::new();
        for imported in rules {
            let name = names.claim(&text::printable(&imported.name));
            let rule = Rule::new(name, RuleSource::File(format!("./{}", imported.name)));
            // A file that `tiers.tier2` names as well becomes one rule, with all of its triggers.
            let twin =
                tier2_positions.get(&imported.path).map(|position| &mut self.tier2[*position]);

            match (imported.applies.clone(), held.cut_off.get(&imported.body), twin) {
                (Applies::ToPaths(paths), None, Some(twin)) => twin.paths.extend(paths),
                (Applies::ToPaths(paths), None, None) => {
                    if let Some(globs) = on_read.remove(&imported.body) {
                        self.loaded_on_read.push((rule.name.clone(), globs));
                    }
                    self.tier2.push(Rule { tier: Tier::Two, paths, ..rule });
                }
                (Applies::OnRequest, None, Some(_)) => {}
                (Applies::OnRequest, None, None) => self.on_request.push(imported),
                (_, cut_off, twin) => {
                    moved_to_tier1.extend(twin.map(|twin| twin.name.clone()));
                    self.add_to_tier1(rule, imported.path, cut_off);
                }
            }
        }
        self.tier2.retain(|rule| !moved_to_tier1.contains(&rule.name));
    }

    /// `cut_off` is there if the client has loaded this text, and holds what it left out.
    fn add_to_tier1(&mut self, rule: Rule, path: PathBuf, cut_off: Option<&String>) {
        let Some(cut_off) = cut_off else {
            self.tier1.push(rule);
            return;
        };
        if !cut_off.trim().is_empty() {
            let name = format!("the end of {}", rule.name);
            self.tier1.push(Rule {
                name,
                source: RuleSource::Text(cut_off.clone()),
                ..rule.clone()
            });
        }
        self.loaded_at_start.push((rule.name, path));
    }
}

impl Held {
    fn of(loaded: &[Loaded]) -> Self {
        let mut held = Self { cut_off: HashMap::new() };
        for file in loaded {
            let Ok(Some(bytes)) = files::read_bytes(&file.path, limits::FILE_BYTES) else {
                continue;
            };
            // A client takes every file for UTF-8, so one in another encoding has not really arrived.
            let Ok(text) = String::from_utf8(bytes) else { continue };
            let body = body::of(text.trim_start_matches('\u{feff}'));
            if body.is_empty() {
                continue;
            }

            let mut cut_off = String::new();
            if let Some(cut) = file.cut {
                let kept = &text[..text.floor_char_boundary(cut.at_byte)];
                cut_off = body::from_byte(&text, kept.rfind('\n').map_or(0, |end| end + 1));
            }
            held.cut_off.insert(body, cut_off);
        }
        held
    }
}

/// `None` for a rule that has no file of the user's.
fn path_of(context: &HookContext<'_>, rule: &Rule) -> Option<PathBuf> {
    match &rule.source {
        RuleSource::File(source) => {
            Some(context.environment.resolve(&context.project.root, source))
        }
        _ => None,
    }
}

/// A file that `init` made for its block can take the place of one that the team wrote later. The
/// team's file is then imported, whatever the config says.
fn add_hidden_by_us(
    context: &HookContext<'_>,
    launch: &Launch<'_>,
    loaded: &[Loaded],
    imports: &mut Imports,
) {
    if !loaded.iter().any(|file| body::is_only_our_block(&body::text_at(&file.path))) {
        return;
    }
    let without_us = launch.supposing(Supposition::OursAbsent);
    let tree = Tree::new(context.environment, context.project);
    for file in (context.capabilities.own_rules.at_start)(&without_us) {
        let is_inside = files::canonical(&file.path).starts_with(&context.project.root);
        if is_inside && loaded.iter().all(|other| other.path != file.path) {
            imports.add(&tree, &context.project.display(&file.path), Some(Applies::Always));
        }
    }
}

/// For each body that the client adds when a file is read, the globs of those files.
fn globs_that_load(
    context: &HookContext<'_>,
    launch: &Launch<'_>,
    rules: &[ImportedRule],
) -> HashMap<String, Vec<String>> {
    let mut found = HashMap::<String, Vec<String>>::new();
    for rule in rules {
        let Applies::ToPaths(globs) = &rule.applies else { continue };
        // Clients differ from us on a glob that names no folder, and on exceptions.
        if globs.iter().all(|glob| glob.contains("/*") || glob.starts_with("**/"))
            && !globs.concat().contains('!')
        {
            let loaded = (context.capabilities.own_rules.on_read)(launch, Place::of(&rule.origin));
            if Held::of(&loaded).cut_off.contains_key(&rule.body) {
                found.entry(rule.body.clone()).or_default().extend_from_slice(globs);
            }
        }
    }
    found
}
