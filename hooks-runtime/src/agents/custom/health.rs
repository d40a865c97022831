//! Sample payloads of a custom agent, for `doctor`.

use crate::agents::common::health::{Health, Sample, SampleSession, Step};

pub struct Custom;

impl Health for Custom {
    fn sample(&self, step: Step, sample: &SampleSession) -> Sample {
        sample.standard(step, "Bash", sample.standard_read())
    }
}
