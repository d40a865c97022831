//! The harness's example of a file of sensitive patterns. People copied it to make their own, so its
//! lines can match their patterns.

use ghost_runtime::base::limits;
use ghost_runtime::base::problem::Result;
use ghost_runtime::checks::builtin::SecretLines;
use ghost_runtime::settings::CheckKind;
use ghost_runtime::worktree::scan::Scanner;

use crate::plan::{Plan, Stage, Target};

const EXAMPLE: &str = "tests/sensitive-patterns.example.txt";

/// Moves the example to the backups if the secret scan would flag it.
pub fn retire_example_patterns(plan: &mut Plan) -> Result<()> {
    let path = plan.project.path(EXAMPLE);
    if !path.is_file() || plan.resolve(EXAMPLE) != path {
        return Ok(());
    }
    let secrets = match SecretLines::of(&plan.project) {
        Ok(secrets) => secrets,
        Err(problem) => {
            plan.warnings.push(problem.to_string());
            return Ok(());
        }
    };

    let scanner = Scanner::new(&secrets, CheckKind::Audit.usual_time_limit());
    if scanner.file(EXAMPLE, &path, limits::FILE_BYTES).is_empty() {
        return Ok(());
    }
    let purpose = "the secret scan would flag it; to the backups";
    plan.put(Target::new(EXAMPLE, purpose, Stage::Cleanup), None)
}
