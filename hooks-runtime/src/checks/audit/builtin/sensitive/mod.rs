//! The built-ins that look for sensitive data.

mod blobs;
mod known;
mod new_lines;
mod scanner;

pub use known::{KnownSecrets, known_secrets};
pub use new_lines::new_lines;
use scanner::{ALLOW_MARK, Hit, Scanner};

use super::{AuditCheck, Finding, Outcome, Subject, none_of, tree};
use crate::base::limits;
use crate::checks::CHECK_TIME_LIMIT;

pub fn anywhere(subject: &Subject, check: &AuditCheck) -> Outcome {
    let scanner = scanner_for(subject, check)?;
    let mut places = Vec::new();
    for (name, path) in tree::chosen(subject, check, tree::project_files(subject)?)? {
        places.extend(
            scanner.file(&name, &path, limits::FILE_BYTES).iter().map(|it| place(&name, it)),
        );
    }
    report(&scanner, places)
}

fn scanner_for(subject: &Subject, check: &AuditCheck) -> Result<Scanner, Finding> {
    let time_limit = check.timeout.as_ref().and_then(|timeout| timeout.duration().ok());
    Ok(Scanner::new(subject.runner.project, time_limit.unwrap_or(CHECK_TIME_LIMIT))?)
}

fn place(name: &str, hit: &Hit) -> String {
    format!("{name}:{} ({})", hit.line, hit.kind)
}

fn report(scanner: &Scanner, mut places: Vec<String>) -> Outcome {
    if scanner.is_out_of_time() {
        let advice = "leave big folders out with `exclude`, or give it a longer `timeout`";
        return Err(Finding::Failed(format!("the scan ran out of time; {advice}")));
    }
    places.dedup();
    none_of(places, &format!("sensitive data (put `{ALLOW_MARK}` on a line that is harmless)"))
}
