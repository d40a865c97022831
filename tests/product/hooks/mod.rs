//! The runtime, driven through the commands that `init` stored.

pub mod agent;
mod captured;
#[cfg(unix)]
mod changes;
mod clearing;
mod commands;
mod dialects;
mod edits;
mod facts;
#[cfg(unix)]
mod failed_calls;
mod failures;
mod forks;
#[cfg(unix)]
mod gaps;
mod intent;
#[cfg(unix)]
mod lapses;
mod lifecycle;
#[cfg(unix)]
mod new_secrets;
mod originals;
mod parallel;
mod prompts;
mod pruning;
mod reading;
#[cfg(unix)]
mod shells;
#[cfg(unix)]
mod slow_commands;
mod startup;
#[cfg(unix)]
mod stop;
mod strangers;
mod tier2;
mod tool_gate;
mod vscode;
#[cfg(unix)]
mod worktrees;

use crate::support::Sandbox;

pub const HOOKED: [&str; 6] = ["claude", "codex", "gemini", "copilot", "cursor", "custom"];
pub const LOCKED: &str = "Read the project's rules first";
pub const RULES: &str = "# Rules\nline two\nline three\nline four\n";
const ONE_RULE: &str =
    "tiers:\n  tier1:\n    - {name: core, source: rules.md}\ngates:\n  block_until_tier1: true\n";

/// Every agent with hooks wired, `rules.md` written, and `config` in place of the starter one.
pub fn installed(config: &str) -> Sandbox {
    install_in(Sandbox::new(), config)
}

/// One rule behind the gate, and `more` config.
pub fn gated(more: &str) -> Sandbox {
    installed(&format!("{ONE_RULE}{more}"))
}

/// With these agents wired and no others, one rule behind the gate, and `more` config.
fn wired_for(agents: &str, more: &str) -> Sandbox {
    let sandbox = Sandbox::new().installed(&["--platform", agents]);
    sandbox.write("startup-config.yaml", format!("{ONE_RULE}{more}")).write("rules.md", RULES);
    sandbox
}

fn install_in(sandbox: Sandbox, config: &str) -> Sandbox {
    let sandbox = sandbox.installed(&[
        "--platform",
        &format!("{},qwen", HOOKED.join(",")),
        "--no-subfolders",
    ]);
    sandbox.write("startup-config.yaml", config).write("rules.md", RULES);
    sandbox
}

/// A committed repository with one rule behind the gate, and `more` config whose commands are approved.
#[cfg(unix)]
pub fn committed(more: &str) -> Sandbox {
    let sandbox = install_in(Sandbox::repository(), &format!("{ONE_RULE}{more}\n"));
    sandbox.setup(&["trust", "--yes"]).success();
    sandbox.commit_all();
    sandbox
}
