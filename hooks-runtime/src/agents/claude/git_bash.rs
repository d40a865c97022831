//! Git Bash, in which Claude Code runs hooks on Windows.

use std::path::PathBuf;

use crate::agents::common::health::{Obstacle, ObstacleKind};
use crate::base::environment::Environment;
use crate::project::RUNTIME_COMMAND;

/// Unless the user names another, it is in `bin` beside git's `cmd` folder.
pub fn program(environment: &Environment) -> Option<PathBuf> {
    if let Some(named) = environment.get_os("CLAUDE_CODE_GIT_BASH_PATH") {
        return Some(PathBuf::from(named));
    }
    let git = environment.find_program("git")?;
    Some(git.parent()?.with_file_name("bin").join("bash"))
}

/// The folder that Git Bash takes for `~`: `HOME`, or else the home drive, which many companies put on a
/// file server.
fn home(environment: &Environment) -> Option<PathBuf> {
    if let Some(home) = environment.get("HOME") {
        return Some(PathBuf::from(home));
    }
    let on_drive =
        PathBuf::from([environment.get("HOMEDRIVE")?, environment.get("HOMEPATH")?].concat());
    on_drive.is_dir().then_some(on_drive)
}

/// The runtime is installed below `USERPROFILE`, which PowerShell takes for `~`. Git Bash may not.
pub fn lacks_runtime(environment: &Environment) -> Option<Obstacle> {
    program(environment)?;
    let home = home(environment)?;
    let profile = environment.get("USERPROFILE")?;
    let runtime = home.join(format!("{}.exe", RUNTIME_COMMAND.trim_start_matches("~/")));
    // A path that starts with `/` comes from Git Bash itself, and means nothing to Windows.
    if !home.is_absolute() || home == *profile || runtime.is_file() {
        return None;
    }

    Some(Obstacle {
        kind: ObstacleKind::SwitchedOff,
        file: home,
        cause: format!("Git Bash uses this folder as `~`, so it does not find {RUNTIME_COMMAND}"),
        fix: format!("Set HOME to {profile}, or copy the runtime to {}.", runtime.display()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reported_home(environment: &Environment) -> Option<PathBuf> {
        lacks_runtime(environment).map(|obstacle| obstacle.file)
    }

    #[test]
    fn another_home_than_the_profile_is_reported_until_it_has_the_runtime() {
        let profile = tempfile::tempdir().unwrap();
        let other = tempfile::tempdir().unwrap();
        let plain = Environment::default()
            .with("CLAUDE_CODE_GIT_BASH_PATH", "bash")
            .with("USERPROFILE", profile.path());
        let (drive, path) = other.path().to_str().unwrap().split_at(2);
        let on_drive = plain.clone().with("HOMEDRIVE", drive).with("HOMEPATH", path);

        assert_eq!(reported_home(&plain), None);
        assert_eq!(reported_home(&on_drive).as_deref(), Some(other.path()));
        assert_eq!(reported_home(&on_drive.clone().with("HOME", profile.path())), None);
        assert_eq!(reported_home(&plain.with("HOME", other.path())).as_deref(), Some(other.path()));

        std::fs::create_dir_all(other.path().join(".local/bin")).unwrap();
        std::fs::write(other.path().join(".local/bin/ghost-runtime.exe"), "").unwrap();
        assert_eq!(reported_home(&on_drive), None);
    }
}
