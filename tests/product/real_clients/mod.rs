//! The pinned agent clients, run against a scripted model. `.ci/real-clients` runs these tests.

#![cfg(target_os = "linux")]

/// Makes one test of `scenario` for each named client, or else for all eight and OpenCode 2.
macro_rules! on_clients {
    ($scenario:ident) => {
        on_clients!($scenario: claude, codex, gemini, copilot, qwen, opencode, opencode2, kilo, pi);
    };
    ($scenario:ident: $($client:ident),+) => {
        mod $scenario {
            $(
                #[test]
                #[ignore = "needs the real clients: run .ci/real-clients"]
                fn $client() {
                    super::$scenario(stringify!($client));
                }
            )+
        }
    };
}

mod context;
mod cost;
mod cursor;
mod failed_calls;
mod forks;
mod gate;
mod guards;
mod harness;
mod ledger;
mod live;
mod opencode_versions;
mod plugins;
mod proofs;
mod report;
mod rules;
mod stop;
mod subfolders;
mod tool_paths;
mod undo;
mod versions;
