//! What an uninstall does with the content, the ledgers and the backups. It leaves them, or with
//! `--purge` takes them out of the project. All that the user may have written then moves to the home.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ghost_runtime::base::problem::Result;
use ghost_runtime::base::{files, limits};
use ghost_runtime::hook::removal;
use ghost_runtime::ledger::Ledger;
use ghost_runtime::project::sessions::SHARED_FOLDER;
use ghost_runtime::project::{
    CONFIG_FILE, IGNORE_EVERYTHING, INSTALL_RECORD, STATE_ROOT, USER_STATE,
};
use ghost_runtime::settings::{RuleSource, sqlite, store};

use super::ignore_files::PRIVATE_FOLDERS;
use super::{Draft, content, database, ownership};
use crate::plan::{BACKUPS, Care, Stage, Target, backup_runs, copies_in};

const IGNORE_FILE: &str = ".gitignore";
const LEDGERS: &str = "ledgers and session state";

/// What a file of content is to an uninstall.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Content {
    /// It was there before us, or the user has added it.
    Own,
    AsWritten,
    Edited,
    Config,
    EarlierConfig,
    Database,
}

impl Content {
    fn description(self) -> &'static str {
        match self {
            Self::Own => "your own file",
            Self::AsWritten => "starter content",
            Self::Edited => "with your edits",
            Self::Config => "your config",
            Self::EarlierConfig => "your earlier config",
            Self::Database => "your database",
        }
    }
}

impl Draft<'_> {
    pub(super) fn keep_content(&mut self) -> Result<()> {
        for (name, content) in self.content_files() {
            self.plan.keep(&name, content.description());
        }
        for (name, what) in [(STATE_ROOT, LEDGERS), (BACKUPS, "backups")] {
            if self.plan.project.path(name).is_dir() {
                self.plan.keep(&format!("{name}/"), what);
            }
        }
        self.keep_ignoring_private_folders()
    }

    pub(super) fn purge(&mut self) -> Result<()> {
        for (name, content) in self.content_files() {
            self.purge_file(&name, content)?;
        }

        // A folder behind a link stays, and so must the lines that hide it.
        if PRIVATE_FOLDERS.iter().any(|name| is_behind_link(&self.plan.project.path(name))) {
            self.keep_ignoring_private_folders()?;
        } else {
            self.stop_ignoring_private_folders()?;
        }
        self.purge_state();
        self.purge_backups();
        Ok(())
    }

    /// The files of content that exist.
    fn content_files(&self) -> Vec<(String, Content)> {
        let mut files = Vec::new();
        for name in content::starter_names() {
            let is_as_written =
                self.is_as_recorded(name) || ownership::looks_like_ours(&self.plan, name);
            let content = if is_as_written { Content::AsWritten } else { Content::Edited };
            files.push((name.to_owned(), content));
        }

        // A rule can be any file, so only those that we wrote are ever deleted. The rules of a store that
        // does not load are only missing from the list of what stays.
        let store = store::open(self.environment, &self.plan.project);
        if let Ok(loaded) = store.and_then(|store| store.load()) {
            for rule in loaded.config.rules() {
                if let RuleSource::File(name) = &rule.source
                    && files.iter().all(|(listed, _)| listed != name)
                {
                    files.push((name.clone(), Content::Own));
                }
            }
        }

        let left = self.left.database_name().map(str::to_owned);
        if let Some(name) = database::named_in_config(&self.plan).or(left) {
            files.push((name, Content::Database));
        }
        files.push((database::SOURCE_CONFIG.to_owned(), Content::EarlierConfig));
        files.push((CONFIG_FILE.to_owned(), Content::Config));

        files.retain(|(name, _)| self.plan.resolve(name).is_file());
        for (name, content) in &mut files {
            if !self.began_with_us(name) {
                *content = Content::Own;
            }
        }
        files
    }

    fn is_as_recorded(&self, name: &str) -> bool {
        matches!(self.plan.read(name), Ok(Some(bytes)) if self.is_untouched(name, &bytes))
    }

    fn began_with_us(&self, name: &str) -> bool {
        // The record is anyone's to edit, so it counts only for the names that we would write.
        let may_be_recorded = name == CONFIG_FILE || content::starter_names().contains(&name);
        let is_recorded = may_be_recorded && self.files.contains_key(name);
        (is_recorded || ownership::looks_like_ours(&self.plan, name))
            && !ownership::was_found(&self.plan, &self.found, name)
    }

    fn purge_file(&mut self, name: &str, content: Content) -> Result<()> {
        if let Some(reason) = self.reason_to_keep(name, content) {
            self.plan.keep(name, &reason);
            return Ok(());
        }
        let is_ours_alone = content == Content::AsWritten
            || (content == Content::Config && self.is_as_recorded(name));
        if is_ours_alone {
            let target = Target::new(name, Content::AsWritten.description(), Stage::Cleanup);
            return self.plan.put(target.with(Care::NoBackup), None);
        }
        let purpose = format!("{}; moves to {USER_STATE}", content.description());
        self.plan.put(Target::new(name, &purpose, Stage::Cleanup).with(Care::KeepInHome), None)
    }

    fn reason_to_keep(&self, name: &str, content: Content) -> Option<String> {
        let project = &self.plan.project;
        if content == Content::Own {
            return Some(content.description().to_owned());
        }
        // We write no links, and the file behind one is not the file that we wrote.
        if project.path(name).is_symlink() {
            return Some("your own link".to_owned());
        }
        if !self.plan.resolve(name).starts_with(&project.root) {
            return Some("outside this project".to_owned());
        }
        if content == Content::Database {
            // A copy of the file alone would not be the whole database.
            return sqlite::require_settled(&project.path(name)).err().map(|problem| problem.cause);
        }
        None
    }

    /// The rest of the state is a cache, or is about files as they are now.
    fn purge_state(&mut self) {
        let root = self.plan.project.path(STATE_ROOT);
        let mut own_files = removal::files_written_below(&root);
        let sessions = removal::sessions(&root);
        let of_ledgers: HashSet<_> =
            sessions.iter().flat_map(|session| Ledger::of(session).own_files()).collect();
        let kept = own_files
            .iter()
            .filter(|path| of_ledgers.contains(*path) && !files::is_empty_file(path))
            .cloned()
            .collect();

        // A proof's lock leaves this folder behind, which would keep the one above it in place.
        let shared = root.join(SHARED_FOLDER);
        if shared.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            own_files.push(shared);
        }
        self.purge_folder(STATE_ROOT, LEDGERS, own_files, kept);
    }

    fn purge_backups(&mut self) {
        let mut own_files = Vec::new();
        let mut kept = Vec::new();
        let runs = backup_runs(&self.plan.project);
        for (name, path) in runs.iter().flat_map(|run| copies_in(run)) {
            if name != INSTALL_RECORD && !self.is_restored(&name, &path) {
                kept.push(path.clone());
            }
            own_files.push(path);
        }

        for folder in runs.iter().chain([&self.plan.project.path(BACKUPS)]) {
            let ignore_file = folder.join(IGNORE_FILE);
            if matches!(files::read_text(&ignore_file), Ok(Some(text)) if text == IGNORE_EVERYTHING)
            {
                own_files.push(ignore_file);
            }
        }
        self.purge_folder(BACKUPS, "backups", own_files, kept);
    }

    /// Whether the project will have the content of this backup of the file `name` anyway.
    fn is_restored(&self, name: &str, copy: &Path) -> bool {
        let Ok(Some(content)) = files::read_bytes(copy, limits::FILE_BYTES) else { return false };
        self.plan.writes(&content)
            || matches!(self.plan.read_large(name), Ok(Some(present)) if present == content)
    }

    fn purge_folder(
        &mut self,
        name: &str,
        what: &str,
        mut own_files: Vec<PathBuf>,
        kept: Vec<PathBuf>,
    ) {
        let folder = self.plan.project.path(name);
        let shown = format!("{name}/");
        // Other projects may keep their sessions behind the same link.
        if is_behind_link(&folder) {
            self.plan.keep(&shown, "your own link");
            return;
        }

        let removed: HashSet<_> = own_files.iter().cloned().collect();
        if files::all_below(&folder).iter().any(|path| !removed.contains(path)) {
            // What stays must stay out of git too.
            own_files.retain(|path| *path != folder.join(IGNORE_FILE));
            self.plan.keep(&shown, "holds files that are not ours to delete");
        }
        let purpose = if kept.is_empty() {
            what.to_owned()
        } else {
            format!("{what}; what is yours moves to {USER_STATE}")
        };
        self.plan.remove_files(name, &purpose, own_files, kept);
    }
}

fn is_behind_link(folder: &Path) -> bool {
    folder.is_dir() && files::canonical(folder) != folder
}
