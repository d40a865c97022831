//! What one agent needs in a project: its wiring, instructions, skills and extras.

use ghost_runtime::agents::Agent;
use ghost_runtime::agents::common::health::{Health, ObstacleKind, Site};
use ghost_runtime::agents::common::setup::{Extra, Instructions, Scope};
use ghost_runtime::base::problem::Result;
use ghost_runtime::project::install_record::SharedFile;
use ghost_runtime::project::rule_files::scope::Applies;
use ghost_runtime::project::rule_files::search::Tree;
use ghost_runtime::rules::imports::{self, Imports};
use ghost_runtime::settings::{Config, RuleSource};

use super::choices::{Choices, TOP_LEVEL};
use super::whole_files::{self, WholeFile};
use super::{Draft, Mode, block_place, locate};
use crate::edit::block::{Block, Found};
use crate::edit::{Document, json, read_list};
use crate::plan::{Care, Stage, Target};
use crate::templates;
use crate::wiring::{self, Wires, plugin};

impl Draft<'_> {
    pub(super) fn add_agents(&mut self, choices: &Choices, config: &Config) -> Result<()> {
        let project = self.plan.project.clone();
        let tree = Tree::new(self.environment, &project);
        let likely = locate::likely_agents(self.environment, &project);
        let in_use = choices.clone().adding(&likely).agents;
        for agent in choices.wired() {
            self.add_skills(agent, choices.level)?;
            self.add_agent(agent, &in_use, config, &tree)?;
        }
        Ok(())
    }

    /// Loading a skill costs the agent a request, and below the top level our messages say all that it needs. A project
    /// keeps the skills that it has.
    fn add_skills(&mut self, agent: &Agent, level: u8) -> Result<()> {
        for file in whole_files::skill_files(agent) {
            if level == TOP_LEVEL || self.files.contains_key(&file.name) {
                self.provide(&file, Stage::Content)?;
            }
        }
        Ok(())
    }

    fn add_agent(
        &mut self,
        agent: &Agent,
        in_use: &[&Agent],
        config: &Config,
        tree: &Tree<'_>,
    ) -> Result<()> {
        let setup = agent.setup;
        if let Some(file) = whole_files::advice_file(agent, self.get_with.as_deref()) {
            self.provide(&file, Stage::Content)?;
        }
        self.add_hooks(agent, config)?;
        if let Some(file) = whole_files::plugin_file(agent) {
            self.add_plugin(&file, agent)?;
        }
        if self.mode != Mode::Repair {
            self.warn_of_obstacles(agent)?;
        }

        if let Instructions::Block(files) = setup.instructions {
            self.add_instructions(agent, files, in_use, tree)?;
        }
        for extra in setup.extras {
            match *extra {
                Extra::ListEntry { .. } | Extra::EntryForEachProof { .. } => {}
                Extra::Lines { file, lines } => {
                    let purpose = "lets the agent read generated rules";
                    self.add_block(file, purpose, Block::hash_commented(lines))?;
                }
                Extra::ReadList { file, key } => {
                    self.add_read_list(file, key, names_to_read(agent, config, tree))?;
                }
            }
        }
        Ok(())
    }

    fn add_hooks(&mut self, agent: &Agent, config: &Config) -> Result<()> {
        let Some(mut wires) = Wires::of(agent, Scope::Project) else { return Ok(()) };
        // Wiring is sound without these, so a new proof leaves nothing to repair.
        if self.mode != Mode::Repair {
            wires.allow_proofs(config.proofs.iter().map(|proof| proof.name.as_str()));
        }
        let file = wires.entries.file;
        self.plan.claim(file);
        let purpose = format!("hooks for {}", agent.title.replace("Your", "your"));
        self.edit_shared(Target::new(file, &purpose, Stage::Wire), |document, shared| {
            wires.install(document, shared)
        })
    }

    /// Puts our block into one of the `files`, which are those that the agent may load.
    fn add_instructions(
        &mut self,
        agent: &Agent,
        files: &[&'static str],
        in_use: &[&Agent],
        tree: &Tree<'_>,
    ) -> Result<()> {
        let Some(file) = block_place::choose(agent, files, in_use, self.environment, tree) else {
            if self.mode != Mode::Repair {
                self.plan.warnings.push(format!(
                    "{} gets no block of instructions, as writing it into {} would hide some of your own from an agent, or make that file too long for it. The hooks work without it.",
                    agent.title, files[0]
                ));
            }
            return Ok(());
        };
        let body = templates::instructions(templates::INSTRUCTIONS_BLOCK, self.get_with.as_deref());
        self.add_block(file, "a short block on startup", Block::markdown(&body))
    }

    /// Plans the removal of what was installed for `agent`, except from files that another agent
    /// has claimed. A file with no trace of us is not even parsed.
    pub(super) fn remove_agent(&mut self, agent: &Agent) -> Result<()> {
        let setup = agent.setup;
        self.remove_hooks(agent)?;
        if let Instructions::Block(files) = setup.instructions {
            let body = templates::instructions(
                templates::INSTRUCTIONS_BLOCK,
                self.earlier_get_with.as_deref(),
            );
            for file in files {
                self.remove_block(file, Block::markdown(&body))?;
            }
        }
        for extra in setup.extras {
            match *extra {
                Extra::Lines { file, lines } => {
                    self.remove_block(file, Block::hash_commented(lines))?;
                }
                Extra::ReadList { file, key } if self.shared.contains_key(file) => {
                    let target =
                        Target::new(file, "our entries", Stage::Content).with(Care::NoBackup);
                    self.edit_shared(target, |document, shared| {
                        read_list::remove(document, key, &[], shared)
                    })?;
                    self.shared.remove(file);
                }
                Extra::ListEntry { .. }
                | Extra::EntryForEachProof { .. }
                | Extra::ReadList { .. } => {}
            }
        }
        Ok(())
    }

    fn remove_hooks(&mut self, agent: &Agent) -> Result<()> {
        let Some(wires) = Wires::of(agent, Scope::Project) else { return Ok(()) };
        let file = wires.entries.file;
        if self.plan.is_claimed(file) {
            return Ok(());
        }

        let text = String::from_utf8_lossy(&self.bytes_of(file)?).to_lowercase();
        if text.contains("ghost-runtime") {
            let before = self.plan.document(file)?;
            let target = Target::new(file, "our hooks", Stage::Unwire);
            self.edit_shared(target, |document, shared| wires.uninstall(document, shared))?;
            self.warn_of_moved_entries(agent, file, &before)?;
        }
        self.shared.remove(file);
        Ok(())
    }

    /// A plugin that someone has changed may gate nothing, so a repair puts ours back.
    fn add_plugin(&mut self, file: &WholeFile, agent: &Agent) -> Result<()> {
        let name = &file.name;
        let is_sound = self.plan.read(name)?.is_none_or(|bytes| {
            plugin::is_same_code(&bytes, file.text.as_bytes()) || self.is_untouched(name, &bytes)
        });
        if is_sound {
            return self.provide(file, Stage::Wire);
        }

        self.plan.claim(name);
        if self.mode == Mode::Repair {
            let target = Target::new(name, file.purpose, Stage::Wire);
            return self.plan.put(target, Some(file.text.clone().into_bytes()));
        }
        self.plan.warnings.push(format!(
            "{name} is not the plugin that we wrote, so {} may not run our checks. `ghost-setup doctor --fix` backs it up and replaces it.",
            agent.title
        ));
        Ok(())
    }

    fn warn_of_moved_entries(
        &mut self,
        agent: &Agent,
        file: &str,
        before: &Document,
    ) -> Result<()> {
        let Some(advice) = agent.health.and_then(Health::after_entries_moved) else {
            return Ok(());
        };
        let after = wiring::entries(&json::value(&self.plan.document(file)?)?);
        for entry in wiring::entries(&json::value(before)?) {
            if entry.call().is_none() && !after.contains(&entry) {
                let event = &entry.event;
                let warning = format!("{file}: a {event} hook of yours moves up. {advice}");
                if !self.plan.warnings.contains(&warning) {
                    self.plan.warnings.push(warning);
                }
            }
        }
        Ok(())
    }

    /// The content of `file`, or nothing if it is not a regular file. For an agent that was never
    /// set up, the path may hold anything, such as a folder.
    pub(super) fn bytes_of(&self, file: &str) -> Result<Vec<u8>> {
        if self.plan.project.path(file).is_file()
            && let Some(bytes) = self.plan.read(file)?
        {
            return Ok(bytes);
        }
        Ok(Vec::new())
    }

    /// Warns of what would keep the agent from running our entries and only the user can change.
    fn warn_of_obstacles(&mut self, agent: &Agent) -> Result<()> {
        let Some(health) = agent.health else { return Ok(()) };
        let Some(file) = agent.setup.wiring_file() else { return Ok(()) };

        if agent.setup.entries().is_some() {
            let settings = json::value(&self.plan.document(file)?)?;
            for flaw in health.flaws(&settings).into_iter().filter(|flaw| flaw.fatal) {
                self.plan.warnings.push(format!(
                    "{file}: `{}` must be {}, or {} ignores the whole file.",
                    flaw.key, flaw.expected, agent.title
                ));
            }
        }

        let project = &self.plan.project;
        let site =
            Site { project, environment: self.environment, is_ours: &wiring::is_our_command };
        for obstacle in health.obstacles(&site) {
            if obstacle.kind == ObstacleKind::SwitchedOff {
                let place = project.display(&obstacle.file);
                self.plan.warnings.push(format!("{place}: {}. {}", obstacle.cause, obstacle.fix));
            }
        }
        Ok(())
    }

    pub(super) fn edit_shared(
        &mut self,
        target: Target,
        edit: impl FnOnce(&mut Document, &mut SharedFile) -> Result<()>,
    ) -> Result<()> {
        let shared = self.shared.entry(target.name.to_owned()).or_default();
        self.plan.edit(target, |document| edit(document, shared))
    }

    pub(super) fn add_block(&mut self, file: &str, purpose: &str, block: Block) -> Result<()> {
        if !self.plan.claim(file) {
            return Ok(());
        }
        let nothing_recorded = SharedFile::default();
        let shared = self.shared.get(file).unwrap_or(&nothing_recorded);
        let stage = match block.find(&self.plan.document(file)?, shared)? {
            Found::Absent | Found::Current => Stage::Wire,
            Found::Outdated | Found::Edited if !self.refreshes_instructions() => return Ok(()),
            // The block is written before the install record. If the run were killed between the
            // two in the other order, the record's new hash would make the old block look edited.
            Found::Outdated => Stage::Content,
            Found::Edited => {
                self.plan.keep(file, "our block in it was edited");
                return Ok(());
            }
        };
        self.edit_shared(Target::new(file, purpose, stage), |document, shared| {
            block.write(document, shared)
        })
    }

    pub(super) fn remove_block(&mut self, file: &str, block: Block) -> Result<()> {
        if self.plan.is_claimed(file) {
            return Ok(());
        }
        if block.is_in(&self.bytes_of(file)?) {
            let target = Target::new(file, "our block", Stage::Content);
            self.edit_shared(target, |document, shared| block.remove(document, shared))?;
        }
        self.shared.remove(file);
        Ok(())
    }

    fn add_read_list(&mut self, file: &str, key: &str, mut names: Vec<String>) -> Result<()> {
        let is_upgrade = self.mode == Mode::Upgrade;
        // A new entry must be noted as ours in the install record, which only an upgrade is sure to
        // rewrite. So other runs only restore the entries that the record already lists.
        if !is_upgrade && let Some(shared) = self.shared.get(file) {
            names.retain(|name| shared.added.contains(name));
        }

        // The file may hold API keys, so it is never backed up.
        let target = Target::new(file, "loads the rules", Stage::Wire).with(Care::NoBackup);
        self.edit_shared(target, |document, shared| {
            if is_upgrade {
                read_list::remove(document, key, &names, shared)?;
            }
            read_list::add(document, key, &names, shared)
        })
    }
}

/// The files for an agent's read list: its advice, the tier 1 rules, and the imported rules that always apply.
fn names_to_read(agent: &Agent, config: &Config, tree: &Tree<'_>) -> Vec<String> {
    let mut names = Vec::new();
    if let Instructions::Advice { file, .. } = agent.setup.instructions {
        names.push(file.to_owned());
    }
    for rule in &config.tier1 {
        if let RuleSource::File(source) = &rule.source {
            names.push(source.clone());
        }
    }

    let imported = Imports::read(tree, &config.import).rules;
    for rule in imports::distinct(imported, &Default::default()) {
        if rule.applies == Applies::Always && !names.contains(&rule.name) {
            names.push(rule.name);
        }
    }
    names
}
