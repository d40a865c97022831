//! Says what the project has that its config does not take up. That is a choice, and no fault.

use ghost_runtime::base::text::counted;
use ghost_runtime::settings::Config;

use super::install::Install;
use super::report::{Check, Finding};
use crate::adopt::{self, Addition};

pub fn examine(install: &Install, config: &Config) -> Vec<Finding> {
    if !install.is_personal() {
        return Vec::new();
    }
    let mut imports = 0;
    let mut proofs = 0;
    let mut guards = 0;
    let mut sends_rules = false;
    for offer in adopt::offers(install.environment, &install.project, config) {
        match offer.addition {
            Addition::Import(_) => imports += 1,
            Addition::Proofs(new) => proofs += new.len(),
            Addition::Guard(_) => guards += 1,
            Addition::Delivery => sends_rules = true,
        }
    }

    let counts = [(proofs, "proof"), (guards, "guard"), (imports, "rule source")];
    let present = counts.into_iter().filter(|(count, _)| *count > 0);
    let mut additions: Vec<_> = present.map(|(count, noun)| counted(count, noun)).collect();
    if sends_rules {
        additions.push("sending the rules as text".to_owned());
    }
    if additions.is_empty() {
        return Vec::new();
    }
    Check::new("adopt")
        .or_ok(format!("`ghost-setup upgrade --adopt` offers {}", additions.join(", ")))
}
