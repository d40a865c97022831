//! The type checkers for Python, and the arguments that each needs beside its config.

use ghost_runtime::base::text::shell_word;

use super::{installs, manager, tool_table, top_modules};
use crate::adopt::packages::Package;

/// With one of these settings, mypy knows what to check.
const MYPY_TARGETS: [&str; 3] = ["files", "packages", "modules"];
const MOST_TARGETS: usize = 4;

pub fn command(package: Package<'_>) -> Option<String> {
    let is_configured =
        |tool: &str, file: &str| tool_table(package, tool).is_some() || package.has(file);
    let has_pyright_config = is_configured("pyright", "pyrightconfig.json");
    // It rewrites its baseline whenever an error has gone.
    let suits_basedpyright = (has_pyright_config || tool_table(package, "basedpyright").is_some())
        && !package.has(".basedpyright/baseline.json");

    let candidates = [
        ("mypy", mypy(package)),
        ("pyright", has_pyright_config.then(|| "pyright".to_owned())),
        ("basedpyright", suits_basedpyright.then(|| "basedpyright".to_owned())),
        ("ty", is_configured("ty", "ty.toml").then(|| "ty check".to_owned())),
        ("pyrefly", is_configured("pyrefly", "pyrefly.toml").then(|| "pyrefly check".to_owned())),
    ];
    let (tool, command) =
        candidates.into_iter().find(|(tool, line)| line.is_some() && installs(package, tool))?;
    Some(manager::launch(package, tool, &command?))
}

fn mypy(package: Package<'_>) -> Option<String> {
    let settings = mypy_settings(package)?;
    if settings.iter().any(|name| MYPY_TARGETS.contains(&name.as_str())) {
        return Some("mypy".to_owned());
    }

    // A project that checks its tests too says so in its config.
    let modules = top_modules(package);
    let packages: Vec<_> =
        modules.iter().copied().filter(|top| package.has(&format!("{top}/__init__.py"))).collect();
    let targets = if modules.contains("src") {
        vec!["src"]
    } else if packages.is_empty() {
        modules.into_iter().collect()
    } else {
        packages
    };
    if targets.is_empty() || targets.len() > MOST_TARGETS {
        return Some("mypy .".to_owned());
    }
    let words: Vec<_> = targets.into_iter().map(shell_word).collect();
    Some(format!("mypy {}", words.join(" ")))
}

/// The names of the settings in the config that mypy would read.
fn mypy_settings(package: Package<'_>) -> Option<Vec<String>> {
    let in_ini = |file: &str| {
        let text = package.text(file);
        let mut lines = text.lines().skip_while(|line| line.trim_end() != "[mypy]");
        lines.next()?;
        let section = lines.take_while(|line| !line.starts_with('['));
        Some(section.filter_map(|line| Some(line.split_once('=')?.0.trim().to_owned())).collect())
    };
    in_ini("mypy.ini")
        .or_else(|| in_ini(".mypy.ini"))
        .or_else(|| Some(tool_table(package, "mypy")?.as_table()?.keys().cloned().collect()))
        .or_else(|| in_ini("setup.cfg"))
}
