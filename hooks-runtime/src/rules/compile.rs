//! Makes a session's catalogue of rules at its start.

use super::catalogue::{
    Catalogue, LOADED, LoadedRule, RuleFile, TIER2, Tier2Rule, generated_rule_name,
};
use super::imports::{ImportedRule, Imports};
use super::selection::Selection;
use super::sources::Sources;
use crate::base::problem::{Problem, Result};
use crate::base::{files, text};
use crate::checks::{Outcome, Runner};
use crate::project::rule_files::body;
use crate::session::context::HookContext;
use crate::settings::store::Store;
use crate::settings::{Config, RuleSource, backlog};

/// The room in the start message for the rules on request.
const ON_REQUEST_BYTES: usize = 3_000;

pub struct Compiled {
    pub catalogue: Catalogue,
    /// What is wrong with single rules.
    pub problems: Vec<Problem>,
}

/// `checks` are the outcomes of the startup checks, which a rule can report. The problems of `imports` are the
/// caller's to tell, and this may add to them. Only a failed write is an error.
pub fn compile(
    context: &HookContext<'_>,
    runner: &Runner<'_>,
    store: &dyn Store,
    config: &Config,
    imports: &mut Imports,
    checks: &[Outcome],
) -> Result<Compiled> {
    let selection = Selection::of(context, config, imports);
    let mut catalogue = Catalogue {
        gates: config.gates.clone(),
        imported: imports.rules.iter().map(|rule| format!("{}\n", rule.name)).collect(),
        on_request: offer(context, &selection.on_request)?,
        ..Catalogue::default()
    };
    for (name, globs) in &selection.loaded_on_read {
        catalogue.loaded_on_read.push(
            &RuleFile { name: name.clone(), ..RuleFile::default() },
            &[],
            globs,
        );
    }
    let mut compiled = Compiled { catalogue, problems: Vec::new() };
    let mut sources = Sources::new(context, runner, store, checks);
    compiled.add_tier1(&selection, &mut sources)?;
    compiled.add_tier2(context, &selection, &mut sources)?;
    compiled.add_loaded(context, selection)?;
    Ok(compiled)
}

impl Compiled {
    fn add_tier1(&mut self, selection: &Selection, sources: &mut Sources<'_>) -> Result<()> {
        for (position, rule) in selection.tier1.iter().enumerate() {
            match sources.resolve(rule, 1, position) {
                Ok((_, Some(text)))
                    if rule.source == RuleSource::Backlog && backlog::is_empty(&text) => {}
                Ok((file, text)) => {
                    if let Some(text) = text {
                        files::write_private(&file.path, text.as_bytes())?;
                    }
                    self.catalogue.tier1.push(file);
                }
                Err(problem) => self.problems.push(problem),
            }
        }
        let written =
            self.catalogue.tier1.iter().filter(|rule| !rule.is_regenerated).map(|rule| &rule.path);
        let loaded = selection.loaded_at_start.iter().map(|(_, path)| path);
        self.problems.extend(written.chain(loaded).filter_map(|path| body::conflict_in(path)));
        Ok(())
    }

    fn add_tier2(
        &mut self,
        context: &HookContext<'_>,
        selection: &Selection,
        sources: &mut Sources<'_>,
    ) -> Result<()> {
        let mut rules = Vec::new();
        for (position, triggered) in selection.tier2.iter().enumerate() {
            match sources.resolve(triggered, 2, position) {
                Ok((file, text)) => {
                    self.catalogue.tier2.push(&file, &triggered.triggers, &triggered.paths);
                    rules.push(Tier2Rule { file, text });
                }
                Err(problem) => self.problems.push(problem),
            }
        }
        if rules.is_empty() { Ok(()) } else { context.session.save(TIER2, &rules) }
    }

    fn add_loaded(&mut self, context: &HookContext<'_>, selection: Selection) -> Result<()> {
        let mut rules = Vec::new();
        for (name, path) in selection.loaded_at_start {
            let file = RuleFile { name, path: files::canonical(&path), ..RuleFile::default() };
            rules.push(LoadedRule::as_it_is_now(file));
        }
        self.catalogue.has_loaded_rules = !rules.is_empty();
        if rules.is_empty() { Ok(()) } else { context.session.save(LOADED, &rules) }
    }
}

/// One line for each rule, after a line break. What does not fit goes to a file, which the last line names.
fn offer(context: &HookContext<'_>, rules: &[ImportedRule]) -> Result<String> {
    let mut shown = String::new();
    let mut rest = String::new();
    for rule in rules {
        let list = if shown.len() < ON_REQUEST_BYTES { &mut shown } else { &mut rest };
        list.extend(["\n  ", &text::printable(&rule.name), ": ", &rule.description]);
    }
    if !rest.is_empty() {
        let path = context.session.path(&generated_rule_name(2, 0, "more-rules-on-request"));
        files::write_private(&path, rest.as_bytes())?;
        shown += &format!("\n  {}: a list of {} more", path.display(), rest.matches('\n').count());
    }
    Ok(shown)
}
