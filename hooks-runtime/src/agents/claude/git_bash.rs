//! Git Bash, in which Claude Code runs hooks on Windows.

use std::path::PathBuf;

use crate::agents::common::health::{Obstacle, ObstacleKind};
use crate::base::environment::Environment;
use crate::project::RUNTIME_COMMAND;

/// Unless the user names another, it is in `bin` beside git's `cmd` folder.
pub fn program(environment: &Environment) -> Option<PathBuf> {
    let beside_git =
        || Some(environment.find_program("git")?.parent()?.with_file_name("bin").join("bash"));
    environment.get_os("CLAUDE_CODE_GIT_BASH_PATH").map(PathBuf::from).or_else(beside_git)
}

/// The runtime is installed below `USERPROFILE`, which PowerShell takes for `~`. Git Bash prefers `HOME`,
/// and then the home drive, which many companies put on a file server.
pub fn lacks_runtime(environment: &Environment) -> Option<Obstacle> {
    program(environment)?;
    let on_drive = || {
        let home = [environment.get("HOMEDRIVE")?, environment.get("HOMEPATH")?].concat();
        Some(PathBuf::from(home)).filter(|home| home.is_dir())
    };
    // A path that starts with `/` comes from Git Bash itself, and means nothing to Windows.
    let home = environment.get("HOME").map(PathBuf::from).or_else(on_drive)?;
    let runtime = home.join(format!("{}.exe", RUNTIME_COMMAND.trim_start_matches("~/")));
    let profile = environment.get("USERPROFILE")?;
    (home.is_absolute() && home != *profile && !runtime.is_file()).then(|| Obstacle {
        kind: ObstacleKind::SwitchedOff,
        file: home,
        cause: format!("Git Bash takes this folder for `~`, so it does not find {RUNTIME_COMMAND}"),
        fix: format!("Set HOME to {profile}, or copy the runtime to {}.", runtime.display()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_home_than_the_profile_is_reported_until_it_has_the_runtime() {
        let (profile, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let plain = Environment::default()
            .with("CLAUDE_CODE_GIT_BASH_PATH", "bash")
            .with("USERPROFILE", profile.path());
        let (drive, path) = other.path().to_str().unwrap().split_at(2);
        let on_drive = plain.clone().with("HOMEDRIVE", drive).with("HOMEPATH", path);
        let named = |environment: &Environment| lacks_runtime(environment).map(|it| it.file);
        assert_eq!(named(&plain), None);
        assert_eq!(named(&on_drive).as_deref(), Some(other.path()));
        assert_eq!(named(&on_drive.clone().with("HOME", profile.path())), None);
        assert_eq!(named(&plain.with("HOME", other.path())).as_deref(), Some(other.path()));

        std::fs::create_dir_all(other.path().join(".local/bin")).unwrap();
        std::fs::write(other.path().join(".local/bin/ghost-runtime.exe"), "").unwrap();
        assert_eq!(named(&on_drive), None);
    }
}
