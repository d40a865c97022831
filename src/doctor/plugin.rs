//! Checks that an agent's plugin is the one that we write.

use ghost_runtime::agents::common::setup::Scope;
use ghost_runtime::base::{files, limits};
use ghost_runtime::project::install_record::fingerprint;

use super::install::{Examined, Runnable, WiredAgent};
use super::report::{RUN_FIX, Status, any_failed};
use crate::wiring::plugin;

pub fn examine(wired: &WiredAgent) -> Examined {
    let mut check = wired.check("entries");
    let file = wired.wiring.file();
    let ours =
        plugin::text(wired.agent, Scope::Project).expect("each agent with a plugin has a template");
    let ours = ours.into_bytes();
    let recorded = wired.install.record.files.get(file);
    match files::read_bytes(&wired.install.project.path(file), limits::FILE_BYTES) {
        Err(problem) => check.problem(Status::Fail, problem),
        Ok(None) => check.fail(format!("{file} is missing"), RUN_FIX),
        Ok(Some(found)) if plugin::is_same_code(&found, &ours) => {}
        Ok(Some(found)) if recorded == Some(&fingerprint(&found)) && is_refused(wired, &found) => check.fail(
            format!("{file} is from an earlier ghost-setup, and this release of {} does not load it", wired.agent.title),
            "Run `ghost-setup upgrade`, and commit the result.",
        ),
        Ok(Some(found)) if recorded == Some(&fingerprint(&found)) => check.warn(
            format!("{file} is from another version of ghost-setup, so this version's is tried in its place"),
            "Run `ghost-setup upgrade` with the newest version that your team uses.",
        ),
        Ok(Some(_)) => {
            let title = wired.agent.title;
            check.fail(format!("{file} was altered, so it may not work in {title}"), RUN_FIX);
        }
    }

    let findings = check.or_ok(format!("{file} is our plugin"));
    let is_loadable = !any_failed(&findings);
    Examined { findings, is_loadable, runnable: is_loadable.then_some(Runnable::Plugin(ours)) }
}

fn is_refused(wired: &WiredAgent, plugin: &[u8]) -> bool {
    let required = wired.agent.setup.plugin().and_then(|plugin| plugin.required_since);
    required.zip(wired.client_major).is_some_and(|((first_major, text), major)| {
        major >= first_major && !String::from_utf8_lossy(plugin).contains(text)
    })
}
