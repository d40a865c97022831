//! The uncommitted work that a session has destroyed, and that has not been brought back.

use std::collections::HashSet;

use super::model::{LostFile, Report};
use crate::base::environment::Environment;
use crate::base::text;
use crate::project::Project;
use crate::session::journal::{Losses, Remedy};
use crate::undo;

/// `place` is the way to the checkout of `project`, if the reader stands in another.
pub fn add(
    report: &mut Report,
    environment: &Environment,
    project: &Project,
    place: Option<&str>,
    losses: &Losses,
) {
    let mut seen = HashSet::new();
    for loss in losses.files.iter().filter(|loss| !undo::is_back(project, loss)) {
        let mut file = undo::shown(environment, &loss.name);
        let mut command = undo::command_for(environment, loss);
        if let Some(place) = place {
            file = format!("{file} in {place}");
            command = command.map(|command| format!("cd {} && {command}", text::shell_word(place)));
        }
        let why_no_copy = match &loss.remedy {
            Remedy::None(why) => Some(why.clone()),
            Remedy::Undo(_) | Remedy::Stash(_) | Remedy::Commit(_) => None,
        };
        if seen.insert((file.clone(), command.clone())) {
            report.losses.push(LostFile { file, command, why_no_copy });
        }
    }
    if losses.is_incomplete {
        report.missing.push("One turn could not be checked for lost uncommitted work.".to_owned());
    }
}
