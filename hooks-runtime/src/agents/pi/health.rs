//! What keeps Pi from loading our extension, and sample payloads, for `doctor`.

use serde_json::{Value, json};

use super::setup::SETUP;
use crate::agents::common::health::{
    self, Health, Obstacle, Sample, SampleRead, SampleSession, Site, Step,
};
use crate::agents::common::plugin;

pub struct Pi;

impl Health for Pi {
    fn obstacles(&self, site: &Site) -> Vec<Obstacle> {
        missing_trust(site).into_iter().collect()
    }

    fn sample(&self, step: Step, sample: &SampleSession) -> Sample {
        let result =
            json!({"content": [{"type": "text", "text": sample.rule_text}], "isError": false});
        let input = json!({"path": sample.rule_path});
        sample.standard(step, "bash", SampleRead { tool: "read", input, response: result })
    }

    fn refusal<'a>(&self, reply: &'a Value) -> Option<&'a str> {
        plugin::refusal(reply)
    }
}

/// The choice that was saved for the nearest folder counts, and without one the user's default.
fn missing_trust(site: &Site) -> Option<Obstacle> {
    let folder = site.user_folder(&SETUP);
    let file = folder.join("trust.json");
    let choices = health::read_settings(&file);
    let choices = choices.as_object().into_iter().flatten();
    let nearest = choices
        .filter(|(path, choice)| choice.is_boolean() && site.lies_in(path))
        .max_by_key(|(path, _)| path.len());
    let is_trusted = match nearest {
        Some((_, choice)) => *choice == true,
        None => {
            health::read_settings(&folder.join("settings.json"))["defaultProjectTrust"] == "always"
        }
    };
    if is_trusted {
        return None;
    }

    let cause =
        "this folder is not trusted yet, so `pi --print` loads no extension and does not say so";
    Some(Obstacle::untrusted(&file, cause, "Start `pi` here and trust the folder."))
}
