use crate::agents::common::health::{Health, Sample, Scene, Step};

pub struct Custom;

impl Health for Custom {
    fn sample(&self, step: Step, scene: &Scene) -> Sample {
        scene.standard(step, scene.standard_read())
    }
}
