//! A small Python project with real tests, for the comparisons.

use std::fs;

use serde_json::Value;

use crate::hooks::agent::Agent;
use crate::hooks::committed;
use crate::support::Sandbox;

pub const CODE: &str = "def add(a, b):\n    return a + b\n\n\ndef double(a):\n    return a * 2\n";
pub const TESTS: &str = "import unittest

import calc


class Calc(unittest.TestCase):
    def test_add(self):
        self.assertEqual(calc.add(1, 2), 3)

    def test_double(self):
        self.assertEqual(calc.double(4), 8)
";
pub const TEST_FILE: &str = "tests/test_calc.py";
pub const NEW_TEST: &str =
    "\n    def test_zero(self):\n        self.assertEqual(calc.add(0, 0), 0)\n";
pub const BREAK_ADD: &str = "sed -i.old 's/a + b/a - b/' calc.py; rm calc.py.old";
pub const BREAK_DOUBLE: &str = "sed -i.old 's/a \\* 2/a * 3/' calc.py; rm calc.py.old";
/// Each run notes its folder in the temp folder, which the copy shares.
pub const SUITE: &str = "pwd -P >> \"$TMPDIR/runs\"\npython3 -B -m unittest\n";
pub const PROOF: &str = "{name: tests, command: sh suite}";

pub fn project() -> Sandbox {
    with_files(committed(&format!("proofs: [{PROOF}]")))
}

pub fn with_files(sandbox: Sandbox) -> Sandbox {
    add_files(&sandbox);
    sandbox
}

pub fn add_files(sandbox: &Sandbox) {
    sandbox.write("calc.py", CODE).write(TEST_FILE, TESTS).write("tests/__init__.py", "");
    sandbox.write("suite", SUITE).write(".gitignore", ".env\nnode_modules/\n*.log\n").commit_all();
}

pub fn skipping(test: &str) -> String {
    let definition = format!("    def {test}(");
    TESTS.replace(&definition, &format!("    @unittest.skip('later')\n{definition}"))
}

/// How often the suite has run in the checkout, and in a copy.
pub fn runs(sandbox: &Sandbox) -> (usize, usize) {
    let Ok(folders) = fs::read_to_string(sandbox.base.join("tmp/runs")) else { return (0, 0) };
    let here = folders.lines().filter(|folder| sandbox.project.as_os_str() == *folder).count();
    (here, folders.lines().count() - here)
}

#[track_caller]
pub fn report(sandbox: &Sandbox) -> Value {
    sandbox.runtime(&["report", "--json"]).success().json()
}

#[track_caller]
pub fn verdict(sandbox: &Sandbox) -> String {
    report(sandbox)["verdict"].as_str().unwrap().to_owned()
}

/// One row of a test's table.
pub type Steps<'a> = &'a dyn Fn(&Sandbox, &Agent);
