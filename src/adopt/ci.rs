//! Finds the commands that GitHub's workflows and GitLab's pipeline run on each change.

use ghost_runtime::base::text::up_to;
use serde_json::Value;

use super::guides::{Mention, Stance, in_shell_line};
use super::packages::Package;

const TRIGGERS: [&str; 4] = ["pull_request", "push", "merge_group", "workflow_call"];
/// A workflow with one of these in its name is not where changes are checked.
const OTHER_PURPOSES: [&str; 7] =
    ["release", "publish", "deploy", "nightly", "bench", "e2e", "integration"];
/// A job that mentions one of these runs on what a contributor does not have.
const UNUSUAL_SETUPS: [&str; 4] = ["@nightly", "\"toolchain\":\"nightly", "--cfg", "miri"];

#[derive(Default)]
pub struct Jobs<'a> {
    pub plain: Vec<Mention<'a>>,
    /// The commands of the jobs that start a database or the like.
    pub with_services: Vec<Mention<'a>>,
}

pub fn jobs(root: Package<'_>) -> Jobs<'_> {
    let mut jobs = Jobs::default();
    for file in root.matching(".github/workflows/*.y*ml") {
        let workflow = root.document(file);
        let triggers = workflow["on"].to_string();
        if TRIGGERS.iter().any(|trigger| triggers.contains(trigger))
            && !OTHER_PURPOSES.iter().any(|purpose| file.contains(purpose))
        {
            jobs.add_workflow(root, &workflow);
        }
    }
    jobs.add_pipeline(root, &root.document(".gitlab-ci.yml"));
    jobs
}

impl<'a> Jobs<'a> {
    fn add_workflow(&mut self, root: Package<'a>, workflow: &Value) {
        for job in workflow["jobs"].as_object().into_iter().flat_map(|jobs| jobs.values()) {
            let setup = format!("{}{job}", workflow["env"]);
            if job["continue-on-error"] == true
                || UNUSUAL_SETUPS.iter().any(|sign| setup.contains(sign))
            {
                continue;
            }
            for step in job["steps"].as_array().into_iter().flatten() {
                let Some(script) = step["run"].as_str() else { continue };
                let settings = [step, &job["defaults"]["run"], &workflow["defaults"]["run"]];
                let folder = settings.iter().find_map(|keys| keys["working-directory"].as_str());
                if step["continue-on-error"] != true {
                    self.add_script(root.at(folder.unwrap_or(".")), script, &job["services"]);
                }
            }
        }
    }

    fn add_pipeline(&mut self, root: Package<'a>, pipeline: &Value) {
        for (name, job) in pipeline.as_object().into_iter().flatten() {
            if name.starts_with('.') || job["allow_failure"] == true || job["when"] == "manual" {
                continue;
            }
            let mut lines = Vec::new();
            for part in [&job["before_script"], &job["script"]] {
                lines.extend(part.as_str());
                lines.extend(part.as_array().into_iter().flatten().filter_map(Value::as_str));
            }
            let services =
                if job["services"].is_null() { &pipeline["services"] } else { &job["services"] };
            self.add_script(Some(root), &lines.join("\n"), services);
        }
    }

    fn add_script(&mut self, mut folder: Option<Package<'a>>, script: &str, services: &Value) {
        let list = if services.is_null() { &mut self.plain } else { &mut self.with_services };
        for line in script.replace("\\\n", " ").lines() {
            list.extend(in_shell_line(&mut folder, up_to(line, &['#']), Stance::Named));
        }
    }
}
