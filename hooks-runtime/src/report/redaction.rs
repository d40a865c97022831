//! Takes the secrets out of a report, which is made to be pasted where others read it. They can lie in the name of a
//! file or a test, in a commit's subject, in a command, or in a guard's pattern.

use std::collections::BTreeSet;

use super::model::{BranchParts, Details, Report};
use crate::patterns::secrets;

pub fn redact(report: &mut Report) {
    let Details { deleted_files, guarded_files, hidden_edits, faults, notes, .. } =
        &mut report.details;
    let lists = [
        &mut report.changed_files,
        &mut report.commits,
        &mut report.changed_tests,
        &mut report.changed_settings,
        &mut report.missing,
        deleted_files,
        guarded_files,
        hidden_edits,
        faults,
        notes,
    ];
    let mut texts: Vec<&mut String> = lists.into_iter().flatten().collect();
    for proof in &mut report.proofs {
        texts.push(&mut proof.command);
        texts.extend(&mut proof.doubt);
        texts.extend(&mut proof.remark);
    }
    texts.extend(report.guards.iter_mut().map(|hits| &mut hits.guard));
    for loss in &mut report.losses {
        texts.push(&mut loss.file);
        texts.extend(&mut loss.command);
    }
    if let Some(BranchParts { base, findings, .. }) = &mut report.branch {
        texts.push(base);
        for finding in findings {
            texts.push(&mut finding.text);
            texts.extend(&mut finding.file);
            texts.extend(&mut finding.command);
        }
    }

    for text in texts {
        *text = secrets::redact(text, &mut BTreeSet::new());
    }
    // They are looked up by their names.
    report.details.deleted_files.sort();
}
