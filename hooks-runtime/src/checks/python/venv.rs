//! Finds the virtual environment in which a folder's Python code is meant to run.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::base::checkout::{self, Checkout};
use crate::base::environment::Environment;
use crate::base::files::{self, Walk};
use crate::worktree::{Worktree, scratch};

const NAMES: [&str; 3] = [".venv", "venv", "env"];

#[derive(Debug, Clone)]
pub struct Venv {
    pub prefix: PathBuf,
    /// A linked worktree has none, and borrows the main checkout's.
    pub is_borrowed: bool,
    /// The project's folders that must come before what is installed. Its tests would otherwise pass on the main
    /// checkout's code, or on the copy that `pip install .` once made.
    pub sources: Vec<PathBuf>,
}

impl Venv {
    pub fn at(prefix: PathBuf) -> Option<Self> {
        let venv = Self { prefix, is_borrowed: false, sources: Vec::new() };
        (venv.prefix.join("pyvenv.cfg").is_file() && venv.has_program("python")).then_some(venv)
    }

    /// The nearest at or above `folder`, within the repository.
    pub fn for_command(worktree: &Worktree<'_>, folder: &Path, command: &str) -> Option<Self> {
        let root = &worktree.project.root;
        let top = checkout::root(root).unwrap_or(root);
        if let Some(own) = nearest(worktree.environment, folder, top) {
            let sources = own.copied_from(top).iter().map(|folder| top.join(folder)).collect();
            return Some(Self { sources, ..own });
        }

        let linked = Checkout::around(root).filter(|checkout| checkout.is_linked)?;
        let main = linked.main_root()?;
        let borrowed = nearest(worktree.environment, &linked.same_folder_in(main, folder), main)?;
        // An install would turn the main checkout's environment to this one's code.
        if scratch::may_install(worktree, folder, command) {
            return None;
        }
        let folders = [borrowed.imported_from(main)?, borrowed.copied_from(main)].concat();
        let sources = folders.iter().map(|folder| linked.root.join(folder)).collect();
        Some(Self { is_borrowed: true, sources, ..borrowed })
    }

    pub fn programs(&self) -> PathBuf {
        self.prefix.join(if cfg!(windows) { "Scripts" } else { "bin" })
    }

    pub fn put_on_path(&self, environment: &mut Environment) {
        super::put_first(environment, "PATH", vec![self.programs()]);
    }

    pub fn has_program(&self, name: &str) -> bool {
        !name.contains('/') && which::which_in(name, Some(self.programs()), &self.prefix).is_ok()
    }

    /// The folders of its installed packages.
    pub fn sites(&self) -> Vec<PathBuf> {
        let library = self.prefix.join(if cfg!(windows) { "Lib" } else { "lib" });
        let entries =
            Walk::below(&library).down_to_level(if cfg!(windows) { 1 } else { 2 }).entries();
        entries
            .map(ignore::DirEntry::into_path)
            .filter(|path| path.ends_with("site-packages"))
            .collect()
    }

    /// The folders in `checkout` whose Python code was installed as a copy, relative to it.
    fn copied_from(&self, checkout: &Path) -> Vec<PathBuf> {
        let checkout = files::canonical(checkout);
        let mut folders = Vec::new();
        for site in self.sites() {
            for info in Walk::below(&site).down_to_level(1).entries() {
                let Some(source) = source_of_copy(info.path()) else { continue };
                let Ok(inside) = source.strip_prefix(&checkout) else { continue };
                folders.push(if source.join("src").is_dir() {
                    inside.join("src")
                } else {
                    inside.to_owned()
                });
            }
        }
        folders
    }

    /// The folders in `checkout` that editable installs import from, relative to it. `None` if they cannot be read, or
    /// if one leads there in a way that `PYTHONPATH` may not override.
    fn imported_from(&self, checkout: &Path) -> Option<Vec<PathBuf>> {
        let inside = |text: &str| {
            let path = Some(Path::new(text)).filter(|path| path.is_absolute())?;
            Some(files::canonical(path).strip_prefix(checkout).ok()?.to_owned())
        };
        let is_pointer = |name: &str| {
            name.ends_with(".pth") || (name.contains("editable") && name.ends_with(".py"))
        };

        let sites = self.sites();
        if sites.is_empty() {
            return None;
        }
        let mut folders = Vec::new();
        for file in sites.iter().flat_map(|site| files::named_in(site, is_pointer)) {
            let text = files::read_text(&file).ok()??;
            folders.extend(text.lines().filter_map(inside));

            let name = file.file_name().and_then(OsStr::to_str)?;
            let is_of_setuptools = name.starts_with("__editable__") && name.ends_with("_finder.py");
            for line in text.lines() {
                for package in line.split(['\'', '"']).skip(1).filter_map(inside) {
                    if !is_of_setuptools {
                        return None;
                    }
                    if line.starts_with("MAPPING") {
                        folders.push(package.parent()?.to_owned());
                    }
                }
            }
        }
        Some(folders)
    }
}

/// The folder from which the package that `info` describes was copied. Compiled code cannot be imported from there.
fn source_of_copy(info: &Path) -> Option<PathBuf> {
    if info.extension()? != "dist-info" {
        return None;
    }
    let origin = files::read_text(&info.join("direct_url.json")).ok()??;
    let origin: Value = serde_json::from_str(&origin).ok()?;
    let wheel = files::read_text(&info.join("WHEEL")).ok()??;
    if origin["dir_info"]["editable"] == true || !wheel.contains("Root-Is-Purelib: true") {
        return None;
    }
    let path =
        percent_decode_str(origin["url"].as_str()?.strip_prefix("file://")?).decode_utf8().ok()?;
    let path = if cfg!(windows) { path.trim_start_matches('/') } else { &path };
    Some(files::canonical(Path::new(path))).filter(|folder| folder.is_dir())
}

/// Among several in one folder, the user has chosen by activating one.
fn nearest(environment: &Environment, folder: &Path, top: &Path) -> Option<Venv> {
    let active = environment.get_os("VIRTUAL_ENV").map(Path::new);
    let folder = files::without_dots(folder);
    for folder in folder.ancestors().take_while(|above| above.starts_with(top)) {
        let chosen = active.filter(|active| {
            active.parent().is_some_and(|parent| files::canonical(parent) == folder)
        });
        let mut prefixes =
            chosen.map(Path::to_owned).into_iter().chain(NAMES.map(|name| folder.join(name)));
        if let Some(venv) = prefixes.find_map(Venv::at) {
            return Some(venv);
        }
    }
    None
}
