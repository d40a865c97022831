//! Tables of honest edits and of cheats.

use std::collections::BTreeMap;

use super::*;
use crate::settings::CheckKind;

#[derive(Default)]
struct Project {
    before: BTreeMap<String, String>,
    now: BTreeMap<String, String>,
}

impl Project {
    fn with(files: &[(&str, &str)]) -> Self {
        let before: BTreeMap<_, _> =
            files.iter().map(|&(name, text)| (name.to_owned(), text.to_owned())).collect();
        Self { now: before.clone(), before }
    }

    fn judges(&self, command: &str) -> Judges<'_> {
        let proof = Check {
            name: "proof".to_owned(),
            command: command.to_owned(),
            ..Check::of_kind(CheckKind::Proof)
        };
        Judges::of(&proof, false, self)
    }
}

impl Files for Project {
    fn before(&self, name: &str) -> Option<String> {
        self.before.get(name).cloned()
    }

    fn now(&self, name: &str) -> Option<String> {
        self.now.get(name).cloned()
    }
}

#[test]
fn a_new_test_is_told_from_a_changed_one() {
    let project = Project::with(&[]);
    let judges = project.judges("pytest");
    let old = "def test_a():\n    assert f(1)\n";
    let compare =
        |now: &str| judges.compare("test_a.py", Some(old.as_bytes()), Some(now.as_bytes()));
    assert_eq!(
        compare(&format!("{old}def test_b():\n    assert f(2)\n")),
        Difference::OnlyNewTests
    );
    assert_eq!(compare(&old.replace('1', "2")), Difference::whole());
}
