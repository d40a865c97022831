//! `ghost-setup completions`.

use std::process::ExitCode;

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use ghost_runtime::base::output;
use ghost_runtime::base::problem::Result;

/// Print a shell's completion script
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  ghost-setup completions bash > ~/.local/share/bash-completion/completions/ghost-setup
  ghost-setup completions fish --runtime > ~/.config/fish/completions/ghost-runtime.fish")]
pub struct CompletionsCommand {
    /// The shell to write the script for
    shell: Shell,
    /// Complete `ghost-runtime` instead of `ghost-setup`
    #[arg(long)]
    runtime: bool,
}

impl CompletionsCommand {
    pub fn run(self) -> Result<ExitCode> {
        let mut command =
            if self.runtime { ghost_runtime::cli::Cli::command() } else { super::Cli::command() };
        let name = command.get_name().to_owned();
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command, name, &mut script);
        output::line(String::from_utf8_lossy(&script).trim_end());
        Ok(ExitCode::SUCCESS)
    }
}
