//! The shell in which a project's command runs.

use std::path::PathBuf;
use std::process::Command;

use crate::base::environment::Environment;
use crate::base::problem::Result;
use crate::base::process::RunFailure;
use crate::shell::{is_one_chain, stopping_at_failure};

/// A stage that `head` has cut off ends with 141, which says nothing against the output.
const STOP_AT_ERROR: &str = "set -E; trap 'for code_ in ${PIPESTATUS[*]}; do \
                             case $code_ in 0|1|141) ;; *) exit $code_ ;; esac; done' ERR";
const FORGIVE_CUT_OFF: &str = "code_=$?; [ $code_ = 141 ] || exit $code_";

/// Which of a script's parts decide its exit code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Judging {
    /// The last one, as in any shell.
    LastCommand,
    /// Any line or stage of a pipe that fails.
    AnyFailure,
    /// Any that ends with a code over 1. `grep` ends with 1 when it finds nothing.
    AnyError,
}

pub fn running(
    environment: &Environment,
    script: &str,
    judging: Judging,
) -> Result<Command, RunFailure> {
    let is_as_written = judging == Judging::LastCommand || is_one_chain(script);
    let has_pipe = script.replace("||", "").contains('|');
    let Some(sh) = find_sh(environment) else {
        if judging == Judging::AnyFailure && (has_pipe || script.trim().contains('\n')) {
            let why = "`cmd` cannot tell which line or stage failed; install Git for Windows, or use `&&`";
            return Err(RunFailure::CannotRun(why.to_owned()));
        }
        return Ok(in_cmd(environment, script));
    };
    if is_as_written {
        let mut command = Command::new(sh);
        command.arg("-c").arg(script);
        return Ok(command);
    }
    // Debian's `sh` cannot tell how the stages of a pipe ended. Git's on Windows is Bash itself.
    let needs_bash = has_pipe || judging == Judging::AnyError;
    let bash = if !needs_bash {
        None
    } else if cfg!(windows) {
        Some(sh.clone())
    } else {
        environment.find_program("bash")
    };
    let mut command = Command::new(bash.as_ref().unwrap_or(&sh));
    if bash.is_some() {
        // With this, `echo` reads escapes as it does in `sh`.
        command.args(["-O", "xpg_echo"]);
    }
    if has_pipe {
        command.args(["-o", "pipefail"]);
    }
    command.arg("-c").arg(match judging {
        Judging::AnyFailure => stopping_at_failure(script),
        _ if bash.is_some() => format!("{STOP_AT_ERROR}; {script}\n{FORGIVE_CUT_OFF}"),
        _ => script.to_owned(),
    });
    Ok(command)
}

/// On Windows it is Git's where there is one, so that a team's checks mean the same everywhere.
fn find_sh(environment: &Environment) -> Option<PathBuf> {
    if !cfg!(windows) {
        return Some("/bin/sh".into());
    }
    if let Some(sh) = environment.find_program("sh") {
        return Some(sh);
    }
    let git = environment.find_program("git")?;
    let beside_git = git.parent()?.parent()?.join("bin").join("sh.exe");
    beside_git.is_file().then_some(beside_git)
}

fn in_cmd(environment: &Environment, script: &str) -> Command {
    let mut command = Command::new(environment.get_os("COMSPEC").unwrap_or("cmd.exe".as_ref()));
    command.args(["/d", "/s", "/c"]);
    let quoted = format!("\"{script}\"");
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(&mut command, quoted);
    #[cfg(not(windows))]
    command.arg(quoted);
    command
}
