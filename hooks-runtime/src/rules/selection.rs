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

/// The bodies of the files that the client has loaded, each with the text that it cut off.
struct Held(HashMap<String, String>);

impl Selection {
    pub fn of(context: &HookContext<'_>, config: &Config, imports: &mut Imports) -> Self {
        let launch = context.launch();
        let loaded = (context.capabilities.own_rules.at_start)(&launch);
        add_hidden_by_us(context, &launch, &loaded, imports);
        let held = Held::of(&loaded);
        let (mut chosen, mut names, mut known) =
            (Self::default(), UniqueNames::default(), HashSet::new());
        config.rules().for_each(|rule| drop(names.claim(&rule.name)));

        let path_of = |rule: &Rule| match &rule.source {
            RuleSource::File(source) => {
                Some(context.environment.resolve(&context.project.root, source))
            }
            _ => None,
        };
        for rule in &config.tier1 {
            match path_of(rule).map(|path| (body::text_at(&path), path)) {
                Some((text, _)) if body::is_only_our_block(&text) => {}
                Some((text, path)) => {
                    let body = body::of(&text);
                    let cut_off = held.0.get(&body);
                    if known.insert(body) || text.trim().is_empty() {
                        chosen.add_to_tier1(rule.clone(), path, cut_off);
                    }
                }
                None => chosen.tier1.push(rule.clone()),
            }
        }
        // There can be thousands of these, so they are not opened.
        let whole = Vec::from_iter(loaded.iter().filter(|it| it.cut.is_none()).map(|it| &it.path));
        let is_needed = |it: &&Rule| {
            config.gates.tier2_keyword_scan && path_of(it).is_none_or(|it| !whole.contains(&&it))
        };
        chosen.tier2.extend(config.tier2.iter().filter(is_needed).cloned());

        let sources = chosen.tier2.iter().enumerate().take_while(|_| !imports.rules.is_empty());
        let configured = HashMap::<_, _>::from_iter(
            sources.filter_map(|(number, it)| Some((files::without_dots(&path_of(it)?), number))),
        );
        let mut needless = Vec::new();
        let mut on_read = globs_that_load(context, &launch, &imports.rules);
        for imported in imports::distinct(imports.rules.clone(), &known) {
            let name = names.claim(&text::printable(&imported.name));
            let rule = Rule::new(name, RuleSource::File(format!("./{}", imported.name)));
            // A file that `tiers.tier2` names as well becomes one rule, with all of its triggers.
            let twin = configured.get(&imported.path).copied();
            match (imported.applies.clone(), held.0.get(&imported.body)) {
                (Applies::ToPaths(paths), None) if let Some(twin) = twin => {
                    chosen.tier2[twin].paths.extend(paths)
                }
                (Applies::OnRequest, None) if twin.is_some() => {}
                (Applies::ToPaths(paths), None) => {
                    chosen
                        .loaded_on_read
                        .extend(on_read.remove(&imported.body).map(|it| (rule.name.clone(), it)));
                    chosen.tier2.push(Rule { tier: Tier::Two, paths, ..rule });
                }
                (Applies::OnRequest, None) => chosen.on_request.push(imported),
                (_, cut_off) => {
                    needless.extend(twin.map(|twin| chosen.tier2[twin].name.clone()));
                    chosen.add_to_tier1(rule, imported.path, cut_off)
                }
            }
        }
        chosen.tier2.retain(|it| !needless.contains(&it.name));
        chosen
    }

    /// `cut_off` is there if the client has loaded this text, and holds what it left out.
    fn add_to_tier1(&mut self, rule: Rule, path: PathBuf, cut_off: Option<&String>) {
        let Some(cut_off) = cut_off else { return self.tier1.push(rule) };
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
        let entry = |file: &Loaded| {
            // A client takes every file for UTF-8, so one in another encoding has not really arrived.
            let bytes = files::read_bytes(&file.path, limits::FILE_BYTES).ok()??;
            let text = String::from_utf8(bytes).ok()?;
            let cut_off = file.cut.map(|cut| {
                let kept = &text[..text.floor_char_boundary(cut.at_byte)];
                body::from_byte(&text, kept.rfind('\n').map_or(0, |end| end + 1))
            });
            let body = body::of(text.trim_start_matches('\u{feff}'));
            (!body.is_empty()).then(|| (body, cut_off.unwrap_or_default()))
        };
        Self(loaded.iter().filter_map(entry).collect())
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
        if is_inside && loaded.iter().all(|it| it.path != file.path) {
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
            if Held::of(&loaded).0.contains_key(&rule.body) {
                found.entry(rule.body.clone()).or_default().extend_from_slice(globs);
            }
        }
    }
    found
}
