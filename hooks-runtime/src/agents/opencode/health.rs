//! What keeps OpenCode from loading our plugin, and sample payloads, for `doctor`.

use serde_json::{Value, json};

use crate::agents::common::health::{
    Health, Obstacle, Sample, SampleRead, SampleSession, Site, Step,
};
use crate::agents::common::plugin;

pub static HEALTH: OpenCode =
    OpenCode { switches: &["OPENCODE_PURE", "OPENCODE_DISABLE_PROJECT_CONFIG"] };

pub struct OpenCode {
    /// The environment variables with which it loads none of a project's plugins.
    pub switches: &'static [&'static str],
}

impl Health for OpenCode {
    fn obstacles(&self, site: &Site) -> Vec<Obstacle> {
        site.switched_off_by(self.switches)
    }

    fn sample(&self, step: Step, sample: &SampleSession) -> Sample {
        let result = json!({"output": format!("<content>\n1: {}</content>", sample.rule_text)});
        let input = json!({"filePath": sample.rule_path});
        sample.standard(step, "bash", SampleRead { tool: "read", input, response: result })
    }

    fn refusal<'a>(&self, reply: &'a Value) -> Option<&'a str> {
        plugin::refusal(reply)
    }
}
