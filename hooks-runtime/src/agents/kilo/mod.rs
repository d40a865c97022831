//! Kilo CLI. It is a fork of OpenCode, so only its differences are here.

mod setup;
mod versions;

use super::Agent;
use super::common::plugin::PluginDialect;
use super::opencode::{dialect, health, live, rules};
use crate::project::rule_files::launch::{Launch, Loaded, OwnRules};
use crate::protocol::capabilities::Capabilities;

pub static AGENT: Agent = Agent {
    id: "kilo",
    title: "Kilo CLI",
    dialect: Some(&PluginDialect {
        capabilities: &CAPABILITIES,
        other_major: None,
        ..dialect::DIALECT
    }),
    setup: &setup::SETUP,
    versions: Some(&versions::VERSIONS),
    health: Some(&health::OpenCode { switches: &["KILO_PURE", "KILO_DISABLE_PROJECT_CONFIG"] }),
    driver: Some(&live::OpenCode {
        program: "kilo",
        variables: &[("KILO_NO_DAEMON", "1"), ("KILO_TELEMETRY_LEVEL", "off")],
        ..live::VERSION_1
    }),
};

static CAPABILITIES: Capabilities = Capabilities {
    shell_session_variable: Some("GHOST_KILO_SESSION"),
    own_rules: OwnRules { at_start, ..rules::OWN_RULES },
    ..dialect::CAPABILITIES
};

fn at_start(launch: &Launch<'_>) -> Vec<Loaded> {
    let folder = launch.folder.join(".kilo").join("rules");
    let mut loaded = (rules::OWN_RULES.at_start)(launch);
    for path in launch.always_in(".kilo/rules", ".md") {
        if path.parent() == Some(&folder) {
            loaded.push(Loaded::whole(path));
        }
    }
    loaded
}
